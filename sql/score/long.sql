{# The long plan: a row for each observation and class, summed by input row. Its text does not grow with the number of
   classes, and it needs nothing of the model at rendering time. #}

{# The scorecard, numbered so that one join on text is left. A slot is one view in one group, an entry is one value in a
   slot, and `unmet` has a slot's rows that hold for any value. #}
{% macro long_tables() %}
    {% set unmet %}SELECT dense_rank() OVER (ORDER BY group_key, part, feature) AS slot, group_key, part, lookup, feature, k, points, zeros, centre, slope, curve
    FROM nbsql_scorecard WHERE value IS NULL{% endset %}
    {% set entries %}SELECT row_number() OVER (ORDER BY s.slot, v.value) AS entry, s.slot, s.group_key, s.part, s.lookup, coalesce(v.value, '') AS value,
        coalesce(v.factor, 1) AS factor
    FROM (SELECT DISTINCT slot, group_key, part, lookup, feature FROM nbsql_unmet_points) AS s
    LEFT JOIN (SELECT group_key, feature, value, max(factor) AS factor FROM nbsql_scorecard WHERE value IS NOT NULL GROUP BY group_key, feature, value) AS v
        ON s.part = 'count' AND v.group_key = s.group_key AND v.feature = s.feature{% endset %}
    {% set met %}SELECT e.entry, t.k, t.points, t.zeros
    FROM nbsql_scorecard AS t
    JOIN (SELECT DISTINCT slot, group_key, feature FROM nbsql_unmet_points WHERE part = 'count') AS s ON s.group_key = t.group_key AND s.feature = t.feature
    JOIN nbsql_entries AS e ON e.slot = s.slot AND e.value = t.value{% endset %}
    {{ return({'nbsql_unmet_points': unmet, 'nbsql_entries': entries, 'nbsql_met_points': met}) }}
{% endmacro %}

{# Unseen and missing values find no entry, and so contribute nothing. #}
{% macro entry_join() -%}
nbsql_entries AS e ON e.group_key = o.nbsql__group AND e.part = o.part AND e.lookup = o.feature AND e.value = o.value
{%- endmacro %}

{# Joins each known observation to its points for every class. Naming o keeps a planner from first joining every entry
   to every class. #}
{% macro observed_points() -%}
nbsql_observations AS o
    JOIN {{ nbsql.entry_join() }}
    JOIN nbsql_unmet_points AS u ON u.slot = CASE WHEN o.value IS NOT NULL THEN e.slot END
    LEFT JOIN nbsql_met_points AS m ON m.entry = e.entry AND m.k = u.k
{%- endmacro %}

{% macro term(unmet='u', met='m') -%}
o.amount * e.factor * (coalesce({{ met }}.points, {{ unmet }}.points){{ nbsql.polynomial('coalesce(o.x, 0)', unmet ~ '.centre', unmet ~ '.slope', unmet ~ '.curve') }})
{%- endmacro %}
{% macro term_zeros(unmet='u', met='m') %}o.amount * e.factor * coalesce({{ met }}.zeros, {{ unmet }}.zeros){% endmacro %}

{# nbsql_limits (nbsql__row, k, score) and nbsql_peaks. `exact` is a SQL condition under which zeros can occur, or false.
   `picked` is as in nbsql.scored. #}
{% macro long_sums(exact, picked=[]) -%}
nbsql_sums AS (
    SELECT {{ nbsql.small(['e', 'u', 'm']) }}o.nbsql__row, u.k, sum({{ nbsql.term() }}) AS score,
        {{ 'sum(' ~ nbsql.term_zeros() ~ ')' if exact else '0' }} AS zeros
    FROM {{ nbsql.observed_points() }}
    GROUP BY o.nbsql__row, u.k
),
nbsql_limits AS (
    SELECT s.nbsql__row, s.k, {{ nbsql.in_the_limit('s.score', 's.zeros', 'z.fewest') if exact else 's.score' }} AS score, s.score AS finite_score, s.zeros
    FROM nbsql_sums AS s
    {%- if exact %}
    LEFT JOIN (SELECT nbsql__row, min(zeros) AS fewest FROM nbsql_sums WHERE {{ exact }} GROUP BY nbsql__row) AS z ON z.nbsql__row = s.nbsql__row
    {%- endif %}
),
nbsql_peaks AS (
    SELECT s.nbsql__row, t.top, sum({{ nbsql.odds('s.score', 't.top') }}) AS total, min(CASE WHEN {{ nbsql.ties('s.score', 't.top') }} THEN s.k END) AS k
    {%- for class in picked %}, sum(CASE WHEN s.k = {{ class.k }} THEN {{ nbsql.odds('s.score', 't.top') }} ELSE 0 END) AS picked{{ loop.index }}{% endfor %}
    FROM nbsql_limits AS s
    JOIN (SELECT nbsql__row, max(score) AS top FROM nbsql_limits GROUP BY nbsql__row) AS t ON t.nbsql__row = s.nbsql__row
    GROUP BY s.nbsql__row, t.top
)
{%- endmacro %}

{# Ends in nbsql_scores if `long`, and otherwise in nbsql_predictions (see nbsql.scored). `costs` is a SQL condition under
   which nbsql_costs applies, or false. #}
{% macro long_results(long, costs, picked=[]) -%}
nbsql_probabilities AS (
    SELECT s.nbsql__row, s.k, {{ nbsql.odds('s.score', 'p.top') }} / p.total AS probability, p.k AS likeliest, p.total
    FROM nbsql_limits AS s JOIN nbsql_peaks AS p ON p.nbsql__row = s.nbsql__row
),
{% if costs -%}
nbsql_risks AS (
    SELECT p.nbsql__row, p.k, p.probability, 1 - p.probability + coalesce(x.extra, 0) AS risk
    FROM nbsql_probabilities AS p
    LEFT JOIN (
        SELECT q.nbsql__row, c.predicted, sum({{ nbsql.extra_cost('q.probability', 'c.actual', 'c.predicted', 'c.cost') }}) AS extra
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
{% set sure = 'coalesce(c.probability, 1 / p.total)' if costs else '1 / p.total' -%}
{% if long -%}
nbsql_scores AS (
    SELECT i.*, p.k AS nbsql__k, p.probability AS nbsql__probability, {{ 'coalesce(c.k, p.likeliest)' if costs else 'p.likeliest' }} AS nbsql__chosen, {{ sure }} AS nbsql__sure
{%- else -%}
nbsql_predictions AS (
    SELECT i.*, {{ 'coalesce(c.k, p.k)' if costs else 'p.k' }} AS nbsql__k, {{ sure }} AS nbsql__probability
    {%- for _ in picked %}, p.picked{{ loop.index }} / p.total AS nbsql__picked{{ loop.index }}{% endfor %}
{%- endif %}
    FROM nbsql_inputs AS i
    LEFT JOIN {{ 'nbsql_probabilities' if long else 'nbsql_peaks' }} AS p ON p.nbsql__row = i.nbsql__row
    {%- if costs %}
    LEFT JOIN nbsql_cheapest AS c ON c.nbsql__row = i.nbsql__row
    {%- endif %}
)
{%- endmacro %}
