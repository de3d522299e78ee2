{# The general plan: a row for each observation and class, summed by input row. Its text does not grow with the
   number of classes, and it needs nothing of the model at rendering time. #}

{# The small tables that it joins, made from nbsql_terms. A slot is one feature's terms in one group; an entry is one
   value in a slot. Numbering them leaves a single join on text. #}
{% macro general_tables() %}
    {% set floors %}SELECT dense_rank() OVER (ORDER BY group_key, part, feature) AS slot, group_key, part, feature, k, log_p, zeros, mean, curve
    FROM nbsql_terms WHERE part <> 'lift'{% endset %}
    {% set entries %}SELECT row_number() OVER (ORDER BY s.slot, v.value) AS entry, s.slot, s.group_key, s.part, s.feature, coalesce(v.value, '') AS value,
        coalesce(v.factor, 1) AS factor
    FROM (SELECT DISTINCT slot, group_key, part, feature FROM nbsql_floors) AS s
    LEFT JOIN (SELECT group_key, feature, value, max(factor) AS factor FROM nbsql_terms WHERE part = 'lift' GROUP BY group_key, feature, value) AS v
        ON s.part = 'count' AND v.group_key = s.group_key AND v.feature = s.feature{% endset %}
    {% set lifts %}SELECT e.entry, t.k, t.log_p, t.zeros
    FROM nbsql_terms AS t
    JOIN nbsql_entries AS e ON e.part = 'count' AND e.group_key = t.group_key AND e.feature = t.feature AND e.value = t.value
    WHERE t.part = 'lift'{% endset %}
    {{ return({'nbsql_floors': floors, 'nbsql_entries': entries, 'nbsql_lifts': lifts}) }}
{% endmacro %}

{# nbsql_observations (nbsql__row, nbsql__group, part, feature, value, amount, x), from nbsql_inputs. Every row observes
   the prior, so none is lost. value is NULL where the feature is missing. #}
{% macro observations(source, spec, features, relation) -%}
{% set no_x = nbsql.as_real('NULL') -%}
{% set rows = [["'class'", "''", nbsql.as_text("''"), no_x]] -%}
{% for feature in features -%}
    {% set name, present = nbsql.literal(feature.name), 'CASE WHEN ' ~ feature.input ~ " IS NOT NULL THEN '' END" -%}
    {% if feature.kind == 'gaussian' %}{% do rows.append(["'moments'", name, present, feature.input]) -%}
    {% elif feature.kind == 'bernoulli' %}{% do rows.append(["'rows'", name, present, no_x]) -%}
    {% elif feature.members -%}
        {% set keys = [] -%}
        {% for member in feature.members %}{% do keys.append(nbsql.as_text(member.input)) %}{% endfor -%}
        {% do rows.append(["'count'", name, nbsql.joint_key(keys), no_x]) -%}
    {% elif feature.discrete %}{% do rows.append(["'count'", name, nbsql.as_text(feature.input), no_x]) -%}
    {% endif -%}
{% endfor -%}
{% for feature in features if feature.tokens -%}
{{ nbsql.token_rows(relation, ['nbsql__row', 'nbsql__group'], feature, nbsql.model_column(source, spec, feature.column).type) }},
{% endfor -%}
nbsql_observations AS {{ nbsql.stored(false) }}(
    {%- for some in nbsql.short_stacks(rows) %}{% if not loop.first %}
    UNION ALL{% endif %}
    SELECT nbsql__row, nbsql__group, part, feature, value, {{ nbsql.as_real('1') }} AS amount, x FROM (
        SELECT nbsql__row, nbsql__group,
        {{ nbsql.stack(['part', 'feature', 'value', 'x'], some) }}
        FROM {{ relation }} AS nbsql_once
    ) AS nbsql_stacked
    {%- endfor %}
    {%- for feature in features if feature.tokens %}
    UNION ALL
    SELECT nbsql__row, nbsql__group, 'count', {{ nbsql.literal(feature.name) }}, value, amount, NULL FROM nbsql_tokens_{{ feature.i }}
    {%- endfor %}
)
{%- endmacro %}

{# Unseen and missing values find no entry, and so contribute nothing. #}
{% macro entry_join() -%}
nbsql_entries AS e ON e.group_key = o.nbsql__group AND e.part = o.part AND e.feature = o.feature AND e.value = o.value
{%- endmacro %}

{# The slot of a known observation. Naming o keeps a planner from first joining every entry to every class. #}
{% macro observed_slot() %}CASE WHEN o.value IS NOT NULL THEN e.slot END{% endmacro %}

{% macro term(floor, lift) -%}
o.amount * e.factor * ({{ nbsql.gaussian_score('coalesce(o.x, 0)', floor ~ '.log_p', floor ~ '.mean', floor ~ '.curve') }} + coalesce({{ lift }}.log_p, 0))
{%- endmacro %}
{% macro term_zeros(floor, lift) %}o.amount * e.factor * ({{ floor }}.zeros + coalesce({{ lift }}.zeros, 0)){% endmacro %}

{# nbsql_scores (nbsql__row, k, score). `exact` is a SQL condition under which zeros can occur, or none if they cannot. #}
{% macro general_scores(exact) -%}
nbsql_sums AS (
    SELECT {{ nbsql.small(['e', 'f', 'l']) }}o.nbsql__row, f.k, sum({{ nbsql.term('f', 'l') }}) AS score,
        {{ 'sum(' ~ nbsql.term_zeros('f', 'l') ~ ')' if exact else '0' }} AS zeros
    FROM nbsql_observations AS o
    JOIN {{ nbsql.entry_join() }}
    JOIN nbsql_floors AS f ON f.slot = {{ nbsql.observed_slot() }}
    LEFT JOIN nbsql_lifts AS l ON l.entry = e.entry AND l.k = f.k
    GROUP BY o.nbsql__row, f.k
),
nbsql_scores AS (
{%- if exact %}
    SELECT s.nbsql__row, s.k, {{ nbsql.in_the_limit('s.score', 's.zeros', 'z.fewest') }} AS score, s.score AS finite_score, s.zeros
    FROM nbsql_sums AS s
    LEFT JOIN (SELECT nbsql__row, min(zeros) AS fewest FROM nbsql_sums WHERE {{ exact }} GROUP BY nbsql__row) AS z ON z.nbsql__row = s.nbsql__row
{%- else %}
    SELECT nbsql__row, k, score, score AS finite_score, zeros FROM nbsql_sums
{%- endif %}
),
nbsql_peaks AS (
    SELECT s.nbsql__row, t.top, sum({{ nbsql.odds('s.score', 't.top') }}) AS total, min(CASE WHEN {{ nbsql.ties('s.score', 't.top') }} THEN s.k END) AS k
    FROM nbsql_scores AS s
    JOIN (SELECT nbsql__row, max(score) AS top FROM nbsql_scores GROUP BY nbsql__row) AS t ON t.nbsql__row = s.nbsql__row
    GROUP BY s.nbsql__row, t.top
)
{%- endmacro %}

{# Ends in nbsql_decided or nbsql_classed (see nbsql.scored). `costs` is a SQL condition under which nbsql_costs
   applies, or none. #}
{% macro general_results(long, costs) -%}
nbsql_probabilities AS (
    SELECT s.nbsql__row, s.k, {{ nbsql.odds('s.score', 'p.top') }} / p.total AS probability, p.k AS likeliest
    FROM nbsql_scores AS s JOIN nbsql_peaks AS p ON p.nbsql__row = s.nbsql__row
),
{% if costs -%}
nbsql_risks AS (
    SELECT p.nbsql__row, p.k, p.probability, 1 - p.probability + coalesce(x.extra, 0) AS risk
    FROM nbsql_probabilities AS p
    LEFT JOIN (
        SELECT q.nbsql__row, c.predicted, sum({{ nbsql.expected('q.probability', nbsql.extra_cost('c.actual', 'c.predicted', 'c.cost')) }}) AS extra
        FROM nbsql_probabilities AS q JOIN nbsql_costs AS c ON c.actual = q.k GROUP BY q.nbsql__row, c.predicted
    ) AS x ON x.nbsql__row = p.nbsql__row AND x.predicted = p.k
    WHERE {{ costs }}
),
nbsql_cheapest AS (
    SELECT nbsql__row, k, probability FROM (
        SELECT *, row_number() OVER (PARTITION BY nbsql__row ORDER BY k) AS place
        FROM (SELECT *, min(risk) OVER (PARTITION BY nbsql__row) AS lowest FROM nbsql_risks) AS nbsql_compared
        WHERE {{ nbsql.cheapest('risk', 'lowest') }}
    ) AS nbsql_tied WHERE place = 1
),
{% endif -%}
{% if long -%}
nbsql_classed AS (
    SELECT i.*, p.k AS nbsql__k, p.probability AS nbsql__probability, {{ 'coalesce(c.k, p.likeliest)' if costs else 'p.likeliest' }} AS nbsql__chosen
{%- else -%}
nbsql_decided AS (
    SELECT i.*, {{ 'coalesce(c.k, p.k)' if costs else 'p.k' }} AS nbsql__k, {{ 'coalesce(c.probability, 1 / p.total)' if costs else '1 / p.total' }} AS nbsql__probability
{%- endif %}
    FROM nbsql_inputs AS i
    LEFT JOIN {{ 'nbsql_probabilities' if long else 'nbsql_peaks' }} AS p ON p.nbsql__row = i.nbsql__row
    {%- if costs %}
    LEFT JOIN nbsql_cheapest AS c ON c.nbsql__row = i.nbsql__row
    {%- endif %}
)
{%- endmacro %}
