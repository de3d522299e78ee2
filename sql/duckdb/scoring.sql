{# The macros that score, measure and explain, on the general plan. #}

{# CTEs that read the model and end in nbsql_observations. nbsql_inputs has the source's columns only if `whole`. #}
{% macro any_inputs(needs, outputs='CAST([] AS VARCHAR[])', priors='nbsql__priors', wanted='scored') -%}
nbsql_model AS MATERIALIZED (FROM nbsql_opened(nbsql__model, {{ priors }})),
{{ nbsql.read_model('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.any_plan('nbsql_model', 'nbsql__source', needs, outputs) }},
nbsql_numbered_rows AS MATERIALIZED (SELECT *, row_number() OVER () AS nbsql__row FROM query_table(nbsql__source)),
nbsql_row_cells AS NOT MATERIALIZED (
    SELECT *, {{ nbsql.any_group() }} AS nbsql__group
    FROM (SELECT nbsql__row, {{ nbsql.cell_lists() }} FROM nbsql_numbered_rows) CROSS JOIN nbsql_roles
),
{{ nbsql.any_observations('nbsql_row_cells', 'nbsql__row, nbsql__group', wanted) }}
{%- endmacro %}

{% macro any_scores() -%}
nbsql_terms AS MATERIALIZED (FROM nbsql_smoothed('nbsql_model')),
{{ nbsql.ctes(nbsql.general_tables()) }}{{ nbsql.general_scores('(SELECT bool_or(zeros <> 0) FROM nbsql_terms)') }}
{%- endmacro %}

{% macro named_positive(model) -%}
nbsql_named_positive AS MATERIALIZED (
    SELECT nbsql_class_key(name, family) AS class_key FROM (SELECT CAST(nbsql__positive AS VARCHAR) AS name, {{ nbsql.label_family(model) }} AS family)
)
{%- endmacro %}

{# nbsql_costs, as nbsql.decision makes it, and nbsql_positive (one row). #}
{% macro any_decision(costs='nbsql__costs', threshold='nbsql__threshold', needs_threshold=true) -%}
{% set mistakes %}SELECT 1, 'Give costs or threshold, not both.' WHERE {{ costs }} IS NOT NULL AND {{ threshold }} IS NOT NULL
    UNION ALL
    SELECT 2, 'threshold and positive go together: positive names the class that the threshold applies to.'
    WHERE {{ threshold }} IS NOT NULL AND nbsql__positive IS NULL{% if needs_threshold %} OR {{ threshold }} IS NULL AND nbsql__positive IS NOT NULL{% endif %}
    UNION ALL
    SELECT 3, 'threshold must be from 0 to 1, on a model of two classes. With more classes, use costs.'
    FROM nbsql_labels HAVING {{ threshold }} IS NOT NULL AND NOT (count(*) = 2 AND coalesce({{ nbsql.option_number(threshold) }} BETWEEN 0 AND 1, false))
    UNION ALL
    SELECT 4, 'costs must be a MAP of actual class to a MAP of predicted class to cost.'
    FROM nbsql_stated HAVING {{ costs }} IS NOT NULL AND NOT coalesce(bool_and(coalesce(abs(cost) <= 1e15, false)) AND {{ nbsql.no_booleans(costs) }}, false)
    UNION ALL
    SELECT 5, '"' || name || '" is not a class of the model.' || nbsql_nearest(name, nbsql_keys.names)
    FROM (SELECT unnest([actual, predicted]) AS name FROM nbsql_stated UNION ALL SELECT class_key FROM nbsql_named_positive),
        (SELECT list(class_key) AS names FROM nbsql_labels) AS nbsql_keys
    WHERE NOT list_contains(nbsql_keys.names, name)
{%- endset -%}
nbsql_stated AS MATERIALIZED (
    SELECT nbsql_class_key(key, family) AS actual, nbsql_class_key(inner_key, family) AS predicted, cost
    FROM (
        SELECT key, unnest(map_keys(value)) AS inner_key, unnest(map_values(value)) AS cost, {{ nbsql.label_family('nbsql_settings') }} AS family
        FROM (SELECT unnest(map_entries(TRY_CAST({{ costs }} AS MAP(VARCHAR, MAP(VARCHAR, DOUBLE)))), max_depth := 2))
    )
),
{{ nbsql.named_positive('nbsql_settings') }},
{{ nbsql.raising('nbsql_decidable', mistakes) }},
nbsql_positive AS MATERIALIZED (
    SELECT max(k) AS k FROM nbsql_labels JOIN nbsql_named_positive USING (class_key) HAVING (FROM nbsql_decidable)
),
nbsql_costs AS (
    SELECT a.k AS actual, p.k AS predicted, s.cost
    FROM nbsql_stated AS s JOIN nbsql_labels AS a ON a.class_key = s.actual JOIN nbsql_labels AS p ON p.class_key = s.predicted
    UNION ALL
    FROM ({{ nbsql.threshold_costs('TRY_CAST(' ~ threshold ~ ' AS DOUBLE)', '(FROM nbsql_positive)') }}) WHERE {{ threshold }} IS NOT NULL
)
{%- endmacro %}

{# The lower-cased names that the new columns would clash with. #}
{% macro output_names(outputs) -%}
list_filter(list_transform([{{ nbsql.literals(outputs) }}], lambda nbsql__n: lower(nbsql__prefix || nbsql__n)),
        lambda nbsql__n: nbsql__keep IS NULL OR list_contains(list_transform(nbsql_names(nbsql__keep), lambda nbsql__k: lower(nbsql__k)), nbsql__n))
{%- endmacro %}

{# SQL for the text of the input columns to return, each followed by a comma. #}
{% macro kept_text() -%}
CASE WHEN nbsql__keep IS NULL THEN {{ nbsql.literal(nbsql.carried_all('r') ~ ', ') }}
    ELSE coalesce(array_to_string(list_transform(nbsql_names(nbsql__keep), lambda nbsql__n: 'r.' || nbsql_identifier(nbsql__n) || ', '), ''), '') END
{%- endmacro %}

{# The final SELECT. An alias cannot be an expression, so the prefix goes in through query(). #}
{% macro any_output(relation, outputs, order) -%}
FROM query('SELECT ' || {{ nbsql.kept_text() }}
    {%- for name, column in outputs.items() %}
    || '{{ '' if loop.first else ', ' }}{{ column }} AS ' || nbsql_identifier(nbsql__prefix || '{{ name }}')
    {%- endfor %}
    || ' FROM {{ relation }} AS r' || nbsql_if(nbsql__ordered, ' ORDER BY {{ order }}', ''))
{%- endmacro %}

{% macro scoring_macros() -%}
{% set by_cost = '(nbsql__costs IS NOT NULL OR nbsql__threshold IS NOT NULL)' -%}
CREATE OR REPLACE MACRO nbsql_smoothed(nbsql__table) AS TABLE
WITH nbsql_to_smooth AS (FROM query_table(nbsql__table)),
{{ nbsql.smooth('nbsql_to_smooth') }}
FROM nbsql_terms;
{% for name, label, long in [['predict', 'prediction', false], ['predict_proba', 'class_label', true]] %}
{{ nbsql.worker(name) }}
WITH {{ nbsql.any_inputs([], nbsql.output_names([label, 'probability'])) }},
{% if not long %}{{ nbsql.any_decision() }},
{% endif -%}
nbsql_inputs AS (FROM nbsql_numbered_rows WHERE (FROM nbsql_matching){{ '' if long else ' AND (FROM nbsql_decidable)' }}),
{{ nbsql.any_scores() }},
{{ nbsql.general_results(long, none if long else by_cost) }},
nbsql_results AS ({{ nbsql.with_labels('nbsql_classed' if long else 'nbsql_decided') }})
{{ nbsql.any_output('nbsql_results', {label: 'nbsql__label', 'probability': 'nbsql__probability'}, 'nbsql__row, nbsql__k' if long else 'nbsql__row') }};
{% endfor %}
{% set outputs = {} -%}
{% for name in nbsql.explain_columns() %}{% do outputs.update({name: 'nbsql__' ~ name}) %}{% endfor -%}
{{ nbsql.worker('explain') }}
WITH {{ nbsql.any_inputs([], nbsql.output_names(outputs)) }},
{{ nbsql.raising('nbsql_top', nbsql.number_mistake(1, 'top', 1, whole=true)) }},
nbsql_inputs AS (FROM nbsql_numbered_rows WHERE (FROM nbsql_matching) AND (FROM nbsql_top)),
{{ nbsql.any_scores() }},
{{ nbsql.explanations('TRY_CAST(nbsql__top AS BIGINT)') }}
{{ nbsql.any_output('nbsql_explained', outputs, 'nbsql__row, nbsql__place') }};

{# nbsql_outcomes, with the position of the positive class and each row's own class beside it. #}
CREATE OR REPLACE MACRO nbsql_outcomes_of(nbsql__model, nbsql__source, nbsql__costs, nbsql__threshold, nbsql__positive, nbsql__priors) AS TABLE
WITH {{ nbsql.any_inputs(['label']) }},
{{ nbsql.any_decision(needs_threshold=false) }},
nbsql_inputs AS (
    SELECT *, try({{ nbsql.any_label('nbsql__actual_key', 'sample') }}) AS nbsql__actual
    FROM (SELECT nbsql__row, {{ nbsql.cell_key('nbsql__labels') }} AS nbsql__actual_key, {{ nbsql.any_weight() }} AS nbsql__weight FROM nbsql_row_cells)
    CROSS JOIN (SELECT first(class_label) AS sample FROM nbsql_labels) WHERE (FROM nbsql_decidable)
),
{{ nbsql.any_scores() }},
{{ nbsql.general_results(true, by_cost) }},
{{ nbsql.outcomes('SELECT nbsql__actual_key AS class_key FROM nbsql_inputs') }}
FROM nbsql_outcomes;
{% for what in ['overall', 'per_class', 'confusion_matrix', 'roc_curve', 'calibration_curve'] %}
{{ nbsql.worker(what, 'evaluate' if what in ('overall', 'per_class') else what) }}
WITH {% if what == 'calibration_curve' %}{{ nbsql.raising('nbsql_bins', nbsql.number_mistake(1, 'bins', 1, whole=true)) }},
{% endif %}nbsql_outcomes AS MATERIALIZED (
    FROM nbsql_outcomes_of(nbsql__model, nbsql__source, {{ 'nbsql__costs, nbsql__threshold' if not what.endswith('curve') else 'NULL, NULL' }}, nbsql__positive, nbsql__priors)
    {{- ' WHERE (FROM nbsql_bins)' if what == 'calibration_curve' else '' }}
),
nbsql_measured AS (FROM nbsql_shaped(nbsql__model)),
{{ nbsql.labels('nbsql_measured') }},
{{ nbsql.named_positive('nbsql_measured') }},
{{ nbsql.measure_select(what, '(SELECT k FROM nbsql_labels JOIN nbsql_named_positive USING (class_key))', nbsql.option_number('nbsql__bins')) }};
{% endfor %}
{# The two forms have different columns, so the choice is made in the query's text. #}
{{ nbsql.worker('evaluate') }}
FROM query(nbsql_if(nbsql__per_class, 'FROM nbsql_per_class(', 'FROM nbsql_overall(') || concat_ws(', '
    {%- for name in ['model', 'source'] + nbsql.signatures().evaluate[1] | list %}, nbsql_literal(CAST(nbsql__{{ name }} AS VARCHAR)){% endfor %}) || ')');

{{ nbsql.worker('check') }}
WITH {{ nbsql.any_inputs([], priors='NULL', wanted="kind IS DISTINCT FROM 'interaction'") }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) -}}
nbsql_present AS (
    SELECT p.feature, CAST((SELECT count(*) FROM nbsql_numbered_rows) AS DOUBLE) AS all_rows, coalesce(c.present, 0) AS present
    FROM nbsql_plan AS p LEFT JOIN (
        SELECT feature, count(*) AS present FROM nbsql_row_cells CROSS JOIN (FROM nbsql_plan WHERE kind <> 'interaction')
        WHERE CASE WHEN has_tokens THEN {{ nbsql.any_text('m1') }} IS NOT NULL OR nbsql__lists[m1.place] IS NOT NULL
            WHEN kind = 'categorical' THEN {{ nbsql.cell_key('m1') }} IS NOT NULL ELSE {{ nbsql.cell_number('m1') }} IS NOT NULL END
        GROUP BY feature
    ) AS c ON c.feature = p.feature
    WHERE p.kind <> 'interaction'
),
{{ nbsql.check_select() }};
{% for what in ['importance', 'tables'] %}
{{ nbsql.worker(what) }}
WITH {% if what == 'importance' %}{{ nbsql.raising('nbsql_top', nbsql.number_mistake(1, 'top', 0, whole=true)) }},
{% endif %}nbsql_model AS MATERIALIZED (FROM nbsql_checked(nbsql__model){{ ' WHERE (FROM nbsql_top)' if what == 'importance' else '' }})
FROM ({{ nbsql.inspect_query('nbsql_model', what, nbsql.option_number('nbsql__top')) }});
{% endfor %}
{%- endmacro %}
