{# The options of a verb that uses a model, checked against its classes. It reads nbsql_given (see options.sql), and
   gives rows of (part, feature, value, n):
     problem          a message, in value
     positive, score  that class's k, in n
     cost             the actual class's k in feature, the predicted one's in value, and the cost in n
     prior, priors    settings that replace the model's #}
{% macro choices(model, verb) -%}
{% set faults -%}
{{ nbsql.option_faults(verb, nbsql.verbs()[verb]) }}
    UNION ALL
    SELECT 3, CASE WHEN costs AND threshold IS NOT NULL THEN 'Give costs or threshold, not both.'
        WHEN (threshold IS NOT NULL) <> positive THEN 'threshold and positive go together: positive names the class that the threshold applies to.'
        ELSE 'threshold needs two classes, and this model has ' || {{ nbsql.as_text('classes') }} || '. Use costs.' END, '', ''
    FROM nbsql_decision
    WHERE threshold IS NOT NULL AND (costs OR NOT positive OR classes <> 2)
        {%- if verb in ('predict', 'confusion_matrix', 'evaluate') %}
        OR threshold IS NULL AND positive{{ ' AND per_class' if verb == 'evaluate' else '' }}
        {%- endif %}
    {%- if 'priors' in nbsql.verbs()[verb] %}
    UNION ALL
    SELECT 3, {{ nbsql.no_use_for_priors() }}, '', '' FROM nbsql_given
    WHERE name = 'priors' AND (SELECT count(*) FROM {{ model }} WHERE part = 'kind' AND value IN ({{ nbsql.prior_kinds() }})) = 0
    UNION ALL
    SELECT 3, {{ nbsql.base_is_overridden() }}, '', '' FROM nbsql_given
    WHERE name = 'priors' AND (SELECT count(*) FROM {{ model }} WHERE part = 'override' AND feature = '') > 0
    {%- endif %}
    {%- if verb == 'importance' %}
    UNION ALL
    SELECT 3, 'top limits the values of each class, and per="column" lists none. Drop one of them.', '', '' FROM nbsql_given
    WHERE name = 'per' AND value = 'column' AND {{ nbsql.given_number('top') }} <> 10
    {%- elif verb == 'thresholds' %}
    UNION ALL
    SELECT 3, 'This model has ' || {{ nbsql.as_text('classes') }} || ' classes, ' || CASE WHEN costs THEN 'and costs needs two.' ELSE 'so name one as positive.' END, '', ''
    FROM nbsql_decision WHERE classes <> 2 AND (costs OR NOT positive)
    {%- elif 'wide' in nbsql.verbs()[verb] %}
    UNION ALL
    SELECT 3, 'Give top or wide, not both.', '', '' FROM nbsql_decision WHERE wide AND {{ nbsql.given_number('top') }} IS NOT NULL
    UNION ALL
    SELECT 3, 'The classes "' || min(class_key) || '" and "' || max(class_key) || '" would name the same column. Leave wide out.', '', ''
    FROM nbsql_labels CROSS JOIN nbsql_decision WHERE wide GROUP BY {{ nbsql.caseless('class_key') }} HAVING count(*) > 1
    {%- endif %}
    UNION ALL
    SELECT 4, name || ' names "' || class_key || '", which is not a class of the model.', 'classes', class_key FROM nbsql_mentions
    {#- Priors may name more classes than the model has, so a stranger among them is at fault only if a class goes without. #}
    WHERE k IS NULL AND (name <> 'priors' OR (SELECT count(DISTINCT k) FROM nbsql_mentions WHERE name = 'priors') < (SELECT count(*) FROM nbsql_labels))
    UNION ALL
    SELECT 5, {{ nbsql.no_prior('class_key') }}, '', '' FROM nbsql_labels AS l JOIN nbsql_given AS g ON g.name = 'priors' AND g.shape = 'map' AND g.place = 1
    WHERE l.k NOT IN (SELECT k FROM nbsql_mentions WHERE name = 'priors')
{%- endset -%}
{{ nbsql.labels(model) }},
nbsql_mentions AS (
    SELECT m.name, m.key1, m.key2, m.side, m.number, coalesce(l.class_key, m.class_key) AS class_key, l.k
    FROM (
        SELECT *, {{ nbsql.named_class('written', 'family', 'long_keys > 0') }} AS class_key
        FROM (
            SELECT *, CASE WHEN name IN ('positive', 'score') THEN value WHEN side = 1 THEN key1 ELSE key2 END AS written
            FROM nbsql_given CROSS JOIN (VALUES (1), (2)) AS nbsql_sides(side) WHERE name IN ('positive', 'score', 'priors', 'costs')
        ) AS nbsql_written CROSS JOIN {{ nbsql.label_family(model) }} AS nbsql_label_type
        CROSS JOIN (SELECT count(*) AS long_keys FROM nbsql_labels WHERE {{ nbsql.is_long('class_key') }}) AS nbsql_long
        WHERE written IS NOT NULL AND (side = 1 OR name = 'costs')
    ) AS m LEFT JOIN nbsql_labels AS l ON l.class_key IN (m.written, m.class_key)
),
nbsql_decision AS (
    SELECT count(CASE WHEN name = 'costs' THEN 1 END) > 0 AS costs, count(CASE WHEN name = 'positive' THEN 1 END) > 0 AS positive,
        {%- for switch in ['wide', 'per_class'] %}
        count(CASE WHEN name = '{{ switch }}' AND value IN ('true', '1') THEN 1 END) > 0 AS {{ switch }},
        {%- endfor %}
        max(CASE WHEN name = 'threshold' THEN number END) AS threshold,
        (SELECT count(*) FROM nbsql_labels) AS classes
    FROM nbsql_given
),
nbsql_problems AS (
    {{ nbsql.first_fault(faults, "SELECT 'classes' AS among, class_key AS name FROM nbsql_labels") }}
)
SELECT 'problem' AS part, '' AS feature, message AS value, {{ nbsql.as_real('NULL') }} AS n FROM nbsql_problems
UNION ALL
SELECT 'priors', '', value, NULL FROM nbsql_given WHERE name = 'priors' AND shape = 'text'
UNION ALL
SELECT CASE name WHEN 'priors' THEN 'prior' ELSE name END, '', class_key, CASE name WHEN 'priors' THEN number ELSE k END FROM nbsql_mentions WHERE name <> 'costs'
UNION ALL
SELECT 'cost', {{ nbsql.as_text('max(CASE side WHEN 1 THEN k END)') }}, {{ nbsql.as_text('max(CASE side WHEN 2 THEN k END)') }}, max(number)
FROM nbsql_mentions WHERE name = 'costs' GROUP BY key1, key2
UNION ALL
{#- A threshold is a cost matrix. It is shaved so that a probability equal to it counts as positive. #}
SELECT 'cost', {{ nbsql.as_text('actual') }}, {{ nbsql.as_text('3 - actual') }},
    CASE WHEN actual = k THEN 1 - threshold * (1 - 1e-9) ELSE threshold * (1 - 1e-9) - 1e-15 END
FROM nbsql_mentions CROSS JOIN nbsql_decision CROSS JOIN (VALUES (1), (2)) AS nbsql_classes(actual) WHERE name = 'positive' AND threshold IS NOT NULL
{%- endmacro %}

{% macro no_use_for_priors() %}'priors would have no effect: a model whose only kind is complement leaves the prior out.'{% endmacro %}
{% macro base_is_overridden() %}'priors would change the (base) line of the scorecard, which is overridden. Lift that override first.'{% endmacro %}
{% macro no_prior(class_key) %}'priors gives no probability for class "' || {{ class_key }} || '".'{% endmacro %}

{# Empty if there is nothing to check. `ctes` may define `model`. #}
{% macro choices_query(model, verb, options, ctes='') -%}
{% set rules, given = nbsql.option_rules(verb), {} -%}
{% for name, value in options.items() if name in rules and value is not none and [name, value] != ['prefix', ''] %}{% do given.update({name: value}) %}{% endfor -%}
{% set plainly_right = given.items() | selectattr(0, 'in', ['per_class', 'ordered']) | selectattr(1, 'boolean') | list -%}
{% if given | length > plainly_right | length or verb == 'thresholds' -%}
WITH {{ ctes }}{{ nbsql.given(given) }},
{{ nbsql.choices(model, verb) }}
{%- endif %}
{%- endmacro %}

{# What fetched rows of choices mean for a job (see sql/score/queries.sql). #}
{% macro chosen(choices) %}
    {% set found = {'costs': choices | selectattr('part', 'eq', 'cost') | list, 'positive': none, 'score': none} %}
    {% for row in choices if row.part in ('positive', 'score') %}{% do found.update({row.part: row.n | int}) %}{% endfor %}
    {{ return(found) }}
{% endmacro %}

{# nbsql_costs (actual, predicted, cost), from a relation of choices. #}
{% macro costs(choices) %}nbsql_costs AS ({{ nbsql.cost_rows(choices) }}){% endmacro %}
{% macro cost_rows(choices) %}SELECT CAST(feature AS INT) AS actual, CAST(value AS INT) AS predicted, n AS cost FROM {{ choices }} WHERE part = 'cost'{% endmacro %}

{# `model` with the priors in a relation of choices in place of its own, if there are any. #}
{% macro with_priors(model, choices) -%}
SELECT {{ nbsql.model_columns() }} FROM {{ model }} AS nbsql_part
    WHERE part NOT IN ('prior', 'priors') OR (SELECT count(*) FROM {{ choices }} WHERE part IN ('prior', 'priors')) = 0
    UNION ALL
    {#- Once for each stacked model, as every setting is. #}
    SELECT nbsql_new.part, '', nbsql_new.feature, nbsql_new.value, NULL, nbsql_new.n, NULL, NULL
    FROM (SELECT * FROM {{ choices }} WHERE part IN ('prior', 'priors')) AS nbsql_new CROSS JOIN {{ model }} AS nbsql_part WHERE nbsql_part.part = 'format'
{%- endmacro %}

{# Fetched rows of (part, feature, value, n), as a relation to follow FROM. A tuned model has thousands, and in dbt each call of a
   macro is slow. So each text is quoted once, and the numbers go as text. #}
{% macro settings_table(rows) -%}
{% set quoted = {} -%}
{% for row in rows %}{% for text in [row.part, row.feature, row.value] if text not in quoted %}{% do quoted.update({text: nbsql.literal(text)}) %}{% endfor %}{% endfor -%}
(SELECT part, feature, value, {{ nbsql.as_real('n') }} AS n FROM (VALUES
    {%- for row in rows %}
        ({{ quoted[row.part] }}, {{ quoted[row.feature] }}, {{ quoted[row.value] }}, {{ 'NULL' if row.n is none else "'" ~ row.n | float ~ "'" }}){{ ',' if not loop.last else '' }}
    {%- endfor %}
    ) AS nbsql_values(part, feature, value, n)) AS nbsql_fetched
{%- endmacro %}
