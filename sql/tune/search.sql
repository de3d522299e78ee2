{# The search that runs in one DuckDB statement: weigh the views of single columns, add interactions in rounds, and let unseen
   rows pick a round. Python searches deeper with the same sample, views and terms (see nbsql/tuning).

   It runs the same steps on several parts of the sample side by side. Part m leaves out fold m. On a small sample every fold
   takes a turn, and one more part has all the rows; otherwise there is only the first. Every row is counted, but a weight needs
   few, so only some are `scored`. Candidates are numbered by f.

   A counted row is scored without itself or, where the folds are `apart`, without its `lot`, which is its whole fold. #}

{% macro search_limits() %}{{ return({
    'small': 2500, 'terms': 12000000, 'rounds': 2, 'added': 40, 'steps': 35, 'biases': 100, 'pairings': 8000000, 'token_work': 40000000,
}) }}{% endmacro %}

{# The chosen settings. It reads nbsql_given, nbsql_defined, nbsql_budget, nbsql_shares, nbsql_sample, nbsql_scheme, nbsql_cautions, nbsql_views, nbsql_ways,
   and what the views and the ways see in the sample: nbsql_sights (feature, row, value, x) and nbsql_held (way, row, token, amount). #}
{% macro search() -%}
{% set limits = nbsql.search_limits() -%}
{% set last = limits.rounds -%}
WITH nbsql_texts AS MATERIALIZED ({{ nbsql.few(nbsql.text_views()) }}),
{{ nbsql.search_space() }},
nbsql_single_terms AS MATERIALIZED ({{ nbsql.single_terms() }}),
nbsql_pool_0 AS MATERIALIZED (SELECT m, f, block, terms, low AS start FROM nbsql_single_terms JOIN nbsql_singles USING (f) WHERE single),
nbsql_fit_0 AS MATERIALIZED ({{ nbsql.fitted('nbsql_pool_0') }}),
{%- for round in range(1, last + 1) %}
nbsql_joints_{{ round }} AS MATERIALIZED ({{ nbsql.few(nbsql.shortlist(round)) }}),
nbsql_pool_{{ round }} AS MATERIALIZED (
    SELECT m, f, block, terms, weight AS start FROM nbsql_pool_{{ round - 1 }} JOIN ({{ nbsql.survivors('nbsql_fit_' ~ (round - 1)) }}) USING (m, f)
    UNION ALL
    SELECT *, 0 FROM ({{ nbsql.joint_terms('(FROM nbsql_joints_' ~ round ~ ' WHERE added)') }})
),
nbsql_fit_{{ round }} AS MATERIALIZED ({{ nbsql.fitted('nbsql_pool_' ~ round) }}),
{%- endfor %}
nbsql_fits AS MATERIALIZED (
    FROM ({{ nbsql.textbook_fits() }}){% for round in range(last + 1) %} UNION ALL SELECT {{ round }}, * FROM nbsql_fit_{{ round }}{% endfor %}
),
{{ nbsql.winner() }},
nbsql_candidates AS (
    SELECT feature, column_name, kind, settings, spare, f FROM nbsql_singles WHERE feature IS NOT NULL
    UNION ALL
    SELECT {{ nbsql.unique_name('wanted', 'j.f') }}, NULL, 'interaction', settings, NULL, f FROM (
        SELECT j.f, string_agg(s.feature, ' & ' ORDER BY place) AS wanted,
            list({{ nbsql.own_setting('member', 's.feature', 'place') }} ORDER BY place) || {{ nbsql.row_smoothing() }} AS settings
        FROM (
            SELECT f, unnest(members) AS member, generate_subscripts(members, 1) AS place
            FROM ({% for round in range(1, last + 1) %}FROM nbsql_joints_{{ round }}{{ ' UNION ALL ' if not loop.last else '' }}{% endfor %}) SEMI JOIN nbsql_won USING (f)
        ) AS j JOIN nbsql_singles AS s USING (member) GROUP BY j.f
    ) AS j
),
nbsql_weights AS (
    SELECT feature, {{ nbsql.significant('weight', 4) }} AS weight FROM nbsql_won JOIN nbsql_candidates USING (f) WHERE weight > 0
    UNION ALL
    SELECT feature, 1 FROM nbsql_views, nbsql_budget WHERE hopeless IS NOT NULL AND feature = column_name
),
nbsql_extras AS (
    SELECT 'bias', '', class_key, round(weight, 4) FROM nbsql_won JOIN (SELECT DISTINCT -2 - k AS f, class_key FROM nbsql_sample) USING (f)
    UNION ALL {{ nbsql.validation_rows('(' ~ nbsql.reported('(FROM nbsql_judged SEMI JOIN nbsql_winner USING (round))') ~ ')') }}
    UNION ALL SELECT c.* FROM nbsql_cautions AS c, nbsql_winner
)
FROM ({{ nbsql.chosen_settings() }})
{%- endmacro %}

{# nbsql_singles: the candidates, with the bounds and the penalties of their weights. The prior is f = -1, and the bias of class k
   is f = -2 - k. nbsql_scale is one row of sizes; nbsql_parts and nbsql_rows follow; nbsql_pairs says, for each block of scored
   rows, where to find each row's own class and its rivals. #}
{% macro search_space() -%}
{% set limits, folds = nbsql.search_limits(), nbsql.tune_folds() -%}
nbsql_classes AS MATERIALIZED (SELECT k, any_value(stands_for) AS stands_for FROM nbsql_sample JOIN nbsql_shares USING (class_key) GROUP BY k),
nbsql_singles AS MATERIALIZED (
    SELECT *, CAST(row_number() OVER (ORDER BY feature) AS INT) AS f, CASE WHEN coarse OR fine THEN count(*) FILTER (coarse OR fine) OVER (ORDER BY feature) END AS member,
        0e0 AS low, 1e9 AS high, CASE WHEN way IS NULL THEN 1 ELSE 3e-1 END AS l1,
        CASE WHEN way IS NULL THEN greatest(1, count(*) FILTER (single AND way IS NULL) OVER () / {{ nbsql.views_per_ridge() }}) ELSE 3e-2 END AS l2
    FROM (
        SELECT *, CASE WHEN feature IN (SELECT way FROM nbsql_held) THEN feature END AS way FROM nbsql_views
        UNION ALL BY NAME SELECT * EXCLUDE (alpha, focus), true AS single FROM nbsql_texts
    )
    UNION ALL BY NAME SELECT -1 AS f, true AS single, true AS textbook, 1 AS low, 1 AS high, 0 AS l1, 0 AS l2
    UNION ALL BY NAME
    {#- With only a few rows to a class, a free bias would learn which classes the sample happened to draw. #}
    SELECT -2 - k AS f, true AS single, 0 AS low, 1e9 AS high, 0 AS l1, 1e-1 + 20 * power(count(*) OVER () / (SELECT count(*) FROM nbsql_sample), 2) AS l2
    FROM nbsql_classes QUALIFY count(*) OVER () <= {{ limits.biases }}
),
nbsql_scale AS MATERIALIZED (
    {#- A rival costs about 15 terms of its own. A token costs a sixth of one, for each class that it is likely to have met. #}
    SELECT *, rivals * (features + 15 + CASE WHEN members > 1 THEN {{ limits.added }} ELSE 0 END) + tokens * least(classes, 20) / 6 / greatest(rows, 1) AS per_row,
        rows <= {{ limits.small }} AND {{ folds + 1 }} * rows * per_row <= {{ limits.terms }} AS small,
        least(1, least({{ limits.terms }} / per_row, 20000) / greatest(rows, 1)) AS share, greatest(1, 256 // rivals) AS block_rows
    FROM (SELECT count(*) AS rows, max(k) + 1 AS classes, greatest(classes - 1, 1) AS rivals, max(g) + 1 AS groups FROM nbsql_sample),
        (SELECT count(*) FILTER (single) AS features, count(member) AS members FROM nbsql_singles), (SELECT count(*) AS tokens FROM nbsql_held)
),
nbsql_parts AS MATERIALIZED (
    SELECT CAST(unnest(range(CASE WHEN small THEN {{ folds + 1 }} ELSE 1 END)) AS INT) AS m FROM nbsql_scale, nbsql_budget WHERE hopeless IS NULL
),
nbsql_lots AS MATERIALIZED (SELECT CAST(unnest(CASE WHEN apart THEN range({{ folds }}) ELSE [{{ folds }}] END) AS INT) AS lot FROM nbsql_scheme),
nbsql_rows AS MATERIALIZED (
    SELECT row, k, g, fold, weight, CASE WHEN apart THEN fold ELSE {{ folds }} END AS own_lot, floor((row // {{ folds }} + 1) * share) > floor(row // {{ folds }} * share) AS scored,
        CASE WHEN scored THEN CAST(count(*) FILTER (scored) OVER (ORDER BY row) - 1 AS INT) END AS place, CAST(place // block_rows AS INT) AS block
    FROM nbsql_sample, nbsql_scale, (SELECT apart FROM nbsql_scheme)
),
nbsql_pairs AS MATERIALIZED (
    SELECT block, flatten(list([offset_ + c + 1 FOR c IN range(classes) IF c <> k] ORDER BY place)) AS rivals,
        flatten(list([offset_ + k + 1 FOR c IN range(classes - 1)] ORDER BY place)) AS owns
    FROM (SELECT *, place % block_rows * classes AS offset_ FROM nbsql_rows, nbsql_scale WHERE scored) GROUP BY block
),
nbsql_codes AS MATERIALIZED (
    SELECT f, member, row, code FROM nbsql_sights JOIN nbsql_singles USING (feature) LEFT JOIN (
        SELECT feature, value, CAST(row_number() OVER (PARTITION BY feature ORDER BY value) - 1 AS INT) AS code FROM nbsql_sights WHERE value IS NOT NULL GROUP BY feature, value
    ) USING (feature, value)
    WHERE kind IN ({{ nbsql.literals(nbsql.kinds_that_read(['category', 'bin'])) }}) AND (single OR textbook OR member IS NOT NULL)
),
nbsql_members AS MATERIALIZED (
    FROM nbsql_rows JOIN (SELECT row, list(code ORDER BY member) AS codes FROM nbsql_codes WHERE member IS NOT NULL GROUP BY row) USING (row)
)
{%- endmacro %}

{# (m, f, weight) of what stays in the pool after the result `fit`. Only a few features of a text stay. #}
{% macro survivors(fit) -%}
SELECT m, f, w.weight FROM (SELECT m, unnest(fs) AS f, unnest(weights) AS weight, unnest(effects) AS effect FROM {{ fit }} WHERE fs IS NOT NULL) AS w
    LEFT JOIN nbsql_singles USING (f) WHERE w.weight > 0 OR f < 0
    QUALIFY way IS NULL OR row_number() OVER (PARTITION BY m, column_name ORDER BY effect DESC, f) <= min(room) OVER (PARTITION BY m, column_name)
{%- endmacro %}

{# nbsql_winner, the verdict on the best round, and nbsql_won (f, weight). To win, a round must have a lower log loss than the
   textbook model, and an accuracy that is not clearly lower. Rare classes are put back in their true proportion. Round 0 only
   sorts out the pool: it may hold more features of a text than a model has room for. #}
{% macro winner() -%}
nbsql_judged AS MATERIALIZED (
    SELECT round, row, fold, weight * stands_for / sum(weight * stands_for) OVER (PARTITION BY round) AS share, list_position(scores, top) = k + 1 AS hit,
        least(top - scores[k + 1] + ln(list_sum([exp(x - top) FOR x IN scores])), -ln({{ nbsql.least_probability() }})) AS loss
    FROM (SELECT *, list_max(scores) AS top FROM (
        SELECT round, row, fold, weight, k, stands_for, list_transform(shifts, lambda x, c: x + CASE WHEN c = k + 1 THEN 0 ELSE margins[c - CAST(c > k + 1 AS INT)] END) AS scores
        FROM nbsql_fits JOIN nbsql_rows USING (place) JOIN nbsql_classes USING (k), (SELECT list(ln(stands_for) ORDER BY k) AS shifts FROM nbsql_classes) WHERE fold = m
    ))
),
nbsql_winner AS MATERIALIZED (
    SELECT round, count(*) AS held, sum(j.share * CAST(j.hit AS INT)) AS accuracy, sum(j.share * j.loss) AS log_loss
    FROM nbsql_judged AS j JOIN (SELECT * EXCLUDE (round) FROM nbsql_judged WHERE round = -1) AS t USING (row)
    WHERE round <> 0 GROUP BY round
    HAVING accuracy >= sum(t.share * CAST(t.hit AS INT)) - {{ nbsql.clearly() }} * sqrt(sum(CASE WHEN j.hit <> t.hit THEN j.share * j.share ELSE 0 END)) - 1e-12
    {#- A shared weight is chosen by the rows that judge it, so it must gain more than chance would give it. #}
    ORDER BY round(CASE WHEN round > 0 AND log_loss < sum(t.share * t.loss) THEN sum(j.share * least(j.loss, {{ nbsql.harshest_loss() }})) ELSE log_loss END
        + CASE WHEN round < -1 THEN 2 / held ELSE 0 END, 5), round <> -1, round LIMIT 1
),
nbsql_won AS MATERIALIZED (
    SELECT unnest(fs) AS f, unnest(weights) AS weight FROM nbsql_fits SEMI JOIN nbsql_winner USING (round) WHERE m = (SELECT max(m) FROM nbsql_parts)
)
{%- endmacro %}
