{# Terms of candidate features, for many small models at once, from rows that are already numbers. The formulas are
   those of sql/kinds. A slot is one candidate in one group of one model; classes are numbered by k from 0.

   A row that a model has counted must be scored without itself, or the candidates that memorise most would win. #}

{% macro every_class(classes) %}(SELECT CAST(unnest(range({{ classes | int }})) AS INT) AS k) AS nbsql_every_class{% endmacro %}

{# From nbsql_seen (slot, k, weight). A class that the slot lacks gets no row. #}
{% macro prior_terms(prior_alpha) -%}
SELECT slot, k, {{ nbsql.log_fraction(over=[['n', '1']], under=[['total', 'classes']]) }}
FROM (
    SELECT slot, k, sum(weight) AS n, sum(sum(weight)) OVER (PARTITION BY slot) AS total, count(*) OVER (PARTITION BY slot) AS classes,
        {{ nbsql.real(prior_alpha) }} AS alpha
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
SELECT -1 - slot, k, {{ nbsql.interaction_floor('class_total') if joint else nbsql.discrete_term(false, '0', '0') }}, 0
FROM nbsql_totals
{%- endmacro %}

{% macro discrete_term(joint, n, gone) -%}
{% set rest, total = 'greatest(' ~ n ~ ' - ' ~ gone ~ ', 0)', 'greatest(class_total - ' ~ gone ~ ', 0)' -%}
{% set shares = [] -%}
{% if joint -%}
    {% for i in [1, 2, 3] %}{% do shares.append(nbsql.member_share('greatest(n' ~ i ~ ' - ' ~ gone ~ ', 0)', total, 'values' ~ i)) %}{% endfor -%}
{{ nbsql.interaction_floor(total) }} + {{ nbsql.interaction_lift(rest, shares | join(' * ')) }}
{%- else %}{{ nbsql.log_fraction(over=[[rest, '1']], under=[[total, 'vocabulary']]).split(' AS log_p')[0] }}{% endif %}
{%- endmacro %}

{# Gaussians, from nbsql_seen (place, feature, group_key, x, k, weight) and nbsql_features (feature, var_smoothing).
   Rows of weight 0 are scored but not counted. Gives a term for each place and class. #}
{% macro normal_terms(classes) -%}
{% set n, mean, m2 = nbsql.moment_sums('x', 'weight', 'centre') -%}
WITH nbsql_counts AS MATERIALIZED (
    SELECT 'moments' AS part, group_key, feature, k, {{ n }} AS n, {{ mean }} AS mean, {{ m2 }} AS m2
    FROM nbsql_seen
    JOIN (
        SELECT group_key, feature, k, {{ nbsql.first_mean('x', 'weight') }} AS centre FROM nbsql_seen WHERE weight > 0 GROUP BY ALL
    ) AS nbsql_centres USING (group_key, feature, k)
    GROUP BY group_key, feature, k
),
nbsql_classes AS (SELECT * FROM (SELECT DISTINCT group_key FROM nbsql_counts) AS nbsql_groups CROSS JOIN {{ nbsql.every_class(classes) }}),
{{ nbsql.gaussian_shapes() }},
nbsql_without AS (
    {#- Each counted row's own class without it. A class left with no values takes the pooled moments. #}
    SELECT place AS group_key, x AS feature, k, CASE WHEN rest > 0 THEN own_mean - weight * gap / rest ELSE pooled_mean END AS mean,
        greatest(variance - m2 / n + CASE WHEN rest > 0 THEN greatest(m2 - weight * gap * gap * n / rest, 0) / rest ELSE pooled_variance END,
            1e-12 * variance) AS variance
    FROM (
        SELECT s.place, s.x, s.weight, k, c.n, c.m2, c.mean AS own_mean, s.x - c.mean AS gap, {{ nbsql.remainder('c.n', 's.weight') }} AS rest,
            v.variance, o.mean AS pooled_mean, o.m2 / o.n AS pooled_variance
        FROM nbsql_seen AS s
        JOIN nbsql_counts AS c USING (group_key, feature, k)
        JOIN nbsql_normals AS v USING (group_key, feature, k)
        JOIN nbsql_overall AS o USING (group_key, feature)
        WHERE s.weight > 0
    ) AS nbsql_own
)
SELECT s.place, t.k, {{ nbsql.single(nbsql.gaussian_score('s.x', 't.log_p', 't.mean', 't.curve')) }} AS term
FROM nbsql_seen AS s JOIN ({{ nbsql.gaussian_terms() }}) AS t USING (group_key, feature)
WHERE s.weight = 0 OR s.k <> t.k
UNION ALL
{#- gaussian_terms passes on group_key and feature, which here carry the row's place and its number. #}
SELECT group_key, k, {{ nbsql.single(nbsql.gaussian_score('feature', 'log_p', 'mean', 'curve')) }}
FROM (WITH nbsql_normals AS (SELECT * FROM nbsql_without) {{ nbsql.gaussian_terms() }}) AS nbsql_left_out
{%- endmacro %}

{# A term in single precision, which halves the memory of a search. #}
{% macro single(x) %}CAST(greatest({{ x }}, -1e30) AS FLOAT){% endmacro %}

{# Token features that share their counts, from nbsql_seen (group_key, token, k, amount), nbsql_documents (group_key, k,
   weight) and nbsql_wanted (token), the tokens to be scored. Tokens are numbered apart in each group. `features` are
   [kind, alpha, focus]. Gives the rows of nbsql_terms, with token -1 for part count and -2 for part rows. #}
{% macro token_terms(features) -%}
{% set kinds = features | map('first') | list -%}
WITH nbsql_features AS (
    SELECT * FROM (VALUES {% for kind, alpha, focus in features -%}
        ({{ loop.index0 }}, {{ nbsql.literal(kind) }}, {{ nbsql.real(alpha) }}, {{ focus | int }}){{ ', ' if not loop.last else '' }}
    {%- endfor %}) AS nbsql_values(feature, kind, alpha, focus)
),
nbsql_counts AS MATERIALIZED (SELECT group_key, token AS value, k, sum(amount) AS n FROM nbsql_seen GROUP BY ALL),
nbsql_scored AS MATERIALIZED (
    {#- Bernoulli scores the absent tokens too. #}
    SELECT * FROM nbsql_counts{% if 'bernoulli' not in kinds %} WHERE value IN (SELECT token FROM nbsql_wanted){% endif %}
),
nbsql_cells AS NOT MATERIALIZED (SELECT * FROM nbsql_scored CROSS JOIN nbsql_features),
nbsql_totals AS MATERIALIZED (
    SELECT * REPLACE (coalesce(class_total, 0) AS class_total)
    FROM (SELECT group_key, {{ nbsql.as_real('count(DISTINCT value)') }} AS vocabulary, sum(n) AS total FROM nbsql_counts GROUP BY ALL) AS nbsql_sizes
    JOIN (SELECT group_key, k, sum(weight) AS documents FROM nbsql_documents GROUP BY ALL) AS nbsql_classes USING (group_key)
    LEFT JOIN (SELECT group_key, k, sum(n) AS class_total FROM nbsql_counts GROUP BY ALL) AS nbsql_sums USING (group_key, k)
    CROSS JOIN nbsql_features
),
nbsql_textbook AS MATERIALIZED (
    SELECT group_key, part, feature, CASE part WHEN 'count' THEN -1 WHEN 'rows' THEN -2 ELSE CAST(value AS INT) END AS value, k, log_p, zeros
    FROM (
    {{ nbsql.categorical_terms() }}
    {%- if 'complement' in kinds %}
    UNION ALL
    {{ nbsql.complement_terms() }}
    {%- endif %}
    {%- if 'bernoulli' in kinds %}
    UNION ALL
    {{ nbsql.bernoulli_terms() }}
    {%- endif %}
    ) AS nbsql_kinds
),
{{ nbsql.focus_factors() }}
SELECT feature, group_key, value AS token, k, {{ nbsql.single('log_p') }} AS term, {{ nbsql.single('coalesce(factor, 1)') }} AS factor
FROM nbsql_textbook LEFT JOIN nbsql_factors USING (group_key, feature, value)
{%- endmacro %}

{# Each feature's term for each row and class of a sample, under a real model whose tables are in job.tables, with
   nbsql_places (feature, place) and nbsql_columns (class_key, column_k) to number them. The prior is feature ''. #}
{% macro feature_terms(job) -%}
{% set features = job.spec.features | selectattr('scored') | list -%}
WITH {{ job.tables }}{{ nbsql.inputs(job, features, [], true) }},
{{ nbsql.observations(job.source, job.spec, features, 'nbsql_inputs') }}
SELECT p.place, o.nbsql__row AS row, c.column_k AS k, {{ nbsql.single('sum(' ~ nbsql.term('f', 'l') ~ ')') }} AS term
FROM nbsql_observations AS o
JOIN {{ nbsql.entry_join() }}
JOIN (SELECT DISTINCT slot, place FROM nbsql_floors JOIN nbsql_places USING (feature)) AS p ON p.slot = e.slot
JOIN nbsql_floors AS f ON f.slot = {{ nbsql.observed_slot() }}
JOIN (SELECT k, column_k FROM nbsql_labels JOIN nbsql_columns USING (class_key)) AS c ON c.k = f.k
LEFT JOIN nbsql_lifts AS l ON l.entry = e.entry AND l.k = f.k
GROUP BY ALL
{%- endmacro %}

{# The counts in `model` of the features that `settings` define, under those settings. #}
{% macro resettled(model, settings) -%}
WITH nbsql_given AS (
    {{ nbsql.settings_table(settings) }}
),
nbsql_resettled AS (
    SELECT {{ nbsql.model_columns() }} FROM {{ model }}
    WHERE part = 'class' OR part IN ({{ nbsql.literals(nbsql.count_parts()) }}) AND feature IN (SELECT feature FROM nbsql_given WHERE part = 'kind')
    UNION ALL
    {{ nbsql.setting_rows('nbsql_given') }}
)
{{ nbsql.sealed('SELECT * FROM nbsql_resettled') }}
{%- endmacro %}
