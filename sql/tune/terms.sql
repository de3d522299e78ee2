{# Terms of candidate features, for many small models at once, from rows that are already numbers. The formulas are
   those of sql/kinds. A slot is one candidate in one group of one model; classes are numbered by k from 0.

   A row that a model has counted must be scored without itself, or the candidates that memorise most would win. #}

{% macro every_class(classes) %}(SELECT CAST(unnest(range({{ classes }})) AS INT) AS k) AS nbsql_every_class{% endmacro %}

{# From nbsql_seen (slot, k, weight). A class that the slot lacks gets no row. #}
{% macro prior_terms() -%}
SELECT slot, k, ln({{ nbsql.laplace() }}) AS points
FROM (
    SELECT slot, k, sum(weight) AS n, sum(sum(weight)) OVER (PARTITION BY slot) AS class_total, count(*) OVER (PARTITION BY slot) AS vocabulary,
        (SELECT max(n) FROM nbsql_defined WHERE part = 'prior_alpha') AS alpha
    FROM nbsql_seen GROUP BY slot, k
) AS nbsql_classes
{%- endmacro %}

{# Categories and bins, or else interactions (`joint`), from nbsql_seen (cell, k, weight) and nbsql_keys (cell, slot,
   alpha, key1, key2, key3), where a cell is one value in one slot. Gives `term` for each cell and class that met, and
   `left_out`, the same without one of their rows. Cell -1 - slot holds the term of a class that never met the value. #}
{% macro discrete_terms(joint, classes) -%}
{% set members = [1, 2, 3] if joint else [] -%}
WITH nbsql_cells AS MATERIALIZED (
    SELECT * FROM (SELECT cell, k, sum(weight) AS n, avg(weight) AS own FROM nbsql_seen GROUP BY cell, k) AS nbsql_counted
    JOIN nbsql_keys USING (cell)
),
nbsql_totals AS MATERIALIZED (
    SELECT * REPLACE (coalesce(class_total, 0) AS class_total)
    FROM (
        SELECT slot, min(alpha) AS alpha, {{ nbsql.as_real('count(DISTINCT cell)') }} AS vocabulary
            {%- for i in members %}, count(DISTINCT key{{ i }}) AS values{{ i }}{% endfor %}
        FROM nbsql_cells GROUP BY slot
    ) AS nbsql_sizes
    CROSS JOIN {{ nbsql.every_class(classes) }}
    LEFT JOIN (SELECT slot, k, sum(n) AS class_total FROM nbsql_cells GROUP BY slot, k) AS nbsql_sums USING (slot, k)
),
nbsql_known AS (
    SELECT * FROM (SELECT * EXCLUDE (alpha) FROM nbsql_cells) AS nbsql_own
    JOIN nbsql_totals USING (slot, k)
    {%- for i in members %}
    JOIN (SELECT slot, k, key{{ i }}, sum(n) AS n{{ i }} FROM nbsql_cells GROUP BY ALL) AS nbsql_margin{{ i }} USING (slot, k, key{{ i }})
    {%- endfor %}
)
SELECT cell, k, {{ nbsql.discrete_term(joint, 'n', '0') }} AS term, {{ nbsql.discrete_term(joint, 'n', 'own') }} AS left_out
FROM nbsql_known
UNION ALL
SELECT -1 - slot, k, {{ nbsql.beyond_apart('0', 'class_total', '1') if joint else nbsql.discrete_term(false, '0', '0') }}, 0
FROM nbsql_totals
{%- endmacro %}

{% macro discrete_term(joint, n, gone) -%}
{% set rest, total = 'greatest(' ~ n ~ ' - ' ~ gone ~ ', 0)', 'greatest(class_total - ' ~ gone ~ ', 0)' -%}
{% set shares = [] -%}
{% for i in [1, 2, 3] %}{% do shares.append(nbsql.laplace('greatest(n' ~ i ~ ' - ' ~ gone ~ ', 0)', total, 'values' ~ i)) %}{% endfor -%}
{{ nbsql.beyond_apart(rest, total, shares | join(' * ')) if joint else 'ln(' ~ nbsql.laplace(rest, total) ~ ')' }}
{%- endmacro %}

{# Kinds that read a number, from nbsql_seen (place, feature, group_key, x, k, weight) and nbsql_curved (feature, kind,
   alpha, var_smoothing). Rows of weight 0 are not counted, and those with no place are not scored. Gives a term for each place and class. #}
{% macro number_terms(names, classes) -%}
{% set kinds = nbsql.kinds() | selectattr('name', 'in', names) | list -%}
{% set term = nbsql.single('points' ~ nbsql.polynomial('x', 'centre', 'slope', 'curve')) -%}
WITH nbsql_features AS (SELECT *, 1 AS weight FROM nbsql_curved),
nbsql_class_moments AS MATERIALIZED ({{ nbsql.weighted_moments('nbsql_seen', 'group_key, feature, k', 'weight') }}),
nbsql_priors AS (SELECT * FROM (SELECT DISTINCT group_key FROM nbsql_class_moments) AS nbsql_groups CROSS JOIN {{ nbsql.every_class(classes) }}),
{{ nbsql.curves(kinds) }},
nbsql_without AS NOT MATERIALIZED (
    {#- Each counted row's own class without it. A class left with no values takes the pooled moments. #}
    SELECT * REPLACE (CASE WHEN rest > 0 THEN rest ELSE n END AS n, CASE WHEN rest > 0 THEN mean - own * (x - mean) / rest ELSE overall_mean END AS mean,
        CASE WHEN rest > 0 THEN greatest(n * (variance - own * (x - mean) * (x - mean) / rest) / rest, 1e-12 * variance) ELSE overall_variance END AS variance)
    FROM (
        SELECT m.*, s.place, s.x, s.weight AS own, {{ nbsql.remainder('m.n', 's.weight') }} AS rest
        FROM nbsql_seen AS s JOIN nbsql_moments AS m USING (group_key, feature, k) WHERE s.weight > 0 AND s.place IS NOT NULL
    ) AS nbsql_own
)
SELECT s.place, c.k, {{ term }} AS term FROM nbsql_seen AS s JOIN nbsql_curves AS c USING (group_key, feature)
WHERE s.place IS NOT NULL AND (s.weight = 0 OR s.k <> c.k)
UNION ALL
{{ nbsql.by_formula(kinds, 'nbsql_without', 'place, k, ' ~ term) }}
{%- endmacro %}

{# A term in single precision, which halves the memory of a search. #}
{% macro single(x) %}CAST(greatest({{ x }}, -1e30) AS FLOAT){% endmacro %}

{# Token features that share their counts, from nbsql_seen (group_key, token, k, amount), nbsql_documents (group_key, k,
   weight) and nbsql_wanted (token), the tokens to be scored. Tokens are numbered apart in each group. nbsql_estimators
   (feature, group_key, kind, alpha, focus) are the features of each group, of the kinds `names`. Gives their scorecard, with token -1
   for any value and -2 for a document's presence. #}
{% macro token_terms(names) -%}
{% set kinds = nbsql.kinds() | selectattr('name', 'in', names) | list -%}
WITH nbsql_shared AS MATERIALIZED (SELECT group_key, token AS value, k, sum(amount) AS n FROM nbsql_seen GROUP BY ALL),
nbsql_scored AS MATERIALIZED (
    SELECT * FROM nbsql_shared WHERE value IN (SELECT token FROM nbsql_wanted)
    {%- for kind in kinds | selectattr('absences') %} OR group_key IN (SELECT group_key FROM nbsql_estimators WHERE kind = '{{ kind.name }}'){% endfor %}
),
nbsql_counts AS NOT MATERIALIZED (SELECT 'count' AS part, * FROM nbsql_scored JOIN (SELECT feature, group_key FROM nbsql_estimators) AS nbsql_each USING (group_key)),
nbsql_totals AS MATERIALIZED (
    SELECT * REPLACE (coalesce(class_total, 0) AS class_total, coalesce(met, 0) AS met)
    FROM (SELECT group_key, count(DISTINCT value) AS vocabulary, sum(n) AS total FROM nbsql_shared GROUP BY ALL) AS nbsql_sizes
    JOIN (SELECT group_key, k, sum(weight) AS documents FROM nbsql_documents GROUP BY ALL) AS nbsql_classes USING (group_key)
    LEFT JOIN (SELECT group_key, k, sum(n) AS class_total, count(*) AS met FROM nbsql_shared GROUP BY ALL) AS nbsql_sums USING (group_key, k)
    JOIN (SELECT * REPLACE (CAST(focus AS BOOLEAN) AS focus), 1 AS weight FROM nbsql_estimators) AS nbsql_features USING (group_key)
),
{{ nbsql.terms(kinds, true) }}
SELECT feature, group_key, coalesce(value, CASE part WHEN 'count' THEN -1 ELSE -2 END) AS token, k, points, {{ nbsql.single('factor') }} AS factor
FROM ({{ nbsql.counted_points(kinds, false, true) }}) AS nbsql_scorecard
{%- endmacro %}
