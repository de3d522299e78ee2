{# What each candidate says about each row. A candidate that has counted a row would recognise it, so each row is scored
   by a model that lacks both the row's own fold and the held-out one (but see nbsql.fold_models and tokens.sql). These
   small models are counted side by side, as the groups of one model, and smoothed by the same formulas as any other
   (sql/kinds and sql/scorecard).

   The macros that end in _points give (held_out_fold, candidate, block, row_id, k, points), where `points` lists what
   the candidate adds to each class, and is NULL if it adds nothing. nbsql.in_blocks turns those into terms. #}

{# A set of folds is a number, with a bit for each. #}
{% macro left_out_folds(held_out_fold, fold) -%}
(((1 << {{ held_out_fold }}) | (1 << {{ fold }})) & {{ 2 ** nbsql.tune_folds() - 1 }})
{%- endmacro %}

{# Whether the model that lacks the folds `left_out` counts a row, by the row's `reach` (see nbsql.dealt_rows). #}
{% macro may_be_counted(left_out) %}({{ left_out }}) & reach = 0{% endmacro %}

{# The group_key of one of the user's groups, in the model that lacks the folds `left_out`. #}
{% macro model_group(left_out) %}group_number * {{ 2 ** nbsql.tune_folds() }} + {{ left_out }}{% endmacro %}

{# (held_out_fold, fold, left_out): the model that scores each fold in each split. Counting the held-out fold cannot
   teach a model that fold's own labels, but it lets the weights lean toward the candidates that happen to suit them.
   With 50 independent rows for each weight, that flatters the log loss by a few thousandths at most, and the weights
   gain more from counts that are nearer to the final ones. Of only two folds, too, a model can lack but one. #}
{% macro fold_models(splits, scored, scheme, size) -%}
SELECT
    held_out_fold,
    fold,
    CASE
        WHEN has_rows_to_spare AND clock IS NULL AND split_by IS NULL OR folds = 2 THEN 1 << fold
        ELSE {{ nbsql.left_out_folds('held_out_fold', 'fold') }}
    END AS left_out
FROM {{ splits }}, (SELECT DISTINCT fold FROM {{ scored }}), {{ scheme }}, {{ size }}
{%- endmacro %}

{# Terms: (held_out_fold, candidate, block, margins). A margin is how much more the candidate gives a rival class than
   the row's own. The list has one for each rival of the block's first row, then those of its second row, and so on. #}
{% macro in_blocks(points, classes) -%}
WITH nbsql_block_points AS (
    SELECT held_out_fold, candidate, block, k, {{ nbsql.ordered_list('points', 'row_id') }} AS rows
    FROM ({{ points }})
    GROUP BY held_out_fold, candidate, block, k
)
SELECT
    held_out_fold, candidate, block,
    flatten([
        [CAST(least(greatest(coalesce(points[rival] - points[k], 0), -1e6), 1e6) AS FLOAT) FOR rival IN rivals]
        FOR points IN rows
    ]) AS margins
FROM (
    SELECT *, [rival FOR rival IN every_class IF rival <> k] AS rivals
    FROM nbsql_block_points, (SELECT list(k ORDER BY k) AS every_class FROM {{ classes }})
)
{%- endmacro %}

{# nbsql_features, as the formulas want it, for `candidates` (candidate, kind, settings). #}
{% macro candidate_features(candidates, textbook) -%}
SELECT
    candidate AS feature,
    kind,
    1 AS weight,
    {{ nbsql.setting_number('focus') }} IS NOT NULL AS focus,
    {%- for name in ['alpha', 'var_smoothing'] %}
    coalesce(
        {{ nbsql.setting_number(name) }}, (SELECT max(n) FROM {{ textbook }} WHERE part = '{{ name }}')
    ) AS {{ name }}{{ ',' if not loop.last else '' }}
    {%- endfor %}
FROM {{ candidates }}
{%- endmacro %}

{# nbsql_labels and nbsql_priors, as the formulas want them: every class, in every group of `model`. #}
{% macro every_class(model, classes) -%}
nbsql_labels AS MATERIALIZED (SELECT k, k AS class_label FROM {{ classes }}),
nbsql_priors AS MATERIALIZED (FROM (SELECT DISTINCT group_key FROM {{ model }}), (SELECT k FROM {{ classes }}))
{%- endmacro %}

{# The prior. A class that a model lacks is all but ruled out. A model that leaves the prior out will not make up for
   the way that rare classes were drawn, so that is done here. #}
{% macro class_points(sample, scored, models, classes, textbook) -%}
WITH nbsql_class_counts AS MATERIALIZED (
    SELECT {{ nbsql.model_group('left_out') }} AS group_key, k, sum(weight) AS n
    FROM {{ sample }}
    JOIN (SELECT DISTINCT left_out FROM {{ models }}) ON {{ nbsql.may_be_counted('left_out') }}
    GROUP BY ALL
),
nbsql_class_shares AS (
    SELECT group_key, k, {{ nbsql.laplace('n', 'sum(n) OVER own_group', 'count(*) OVER own_group') }} AS prior
    FROM nbsql_class_counts, (SELECT max(n) AS alpha FROM {{ textbook }} WHERE part = 'prior_alpha')
    WINDOW own_group AS (PARTITION BY group_key)
),
nbsql_class_lookup AS (
    SELECT
        group_key,
        list(
            CASE
                WHEN prior IS NULL THEN -1e6
                WHEN {{ nbsql.uses_prior(textbook) }} THEN ln(prior)
                ELSE -ln(stands_for)
            END
            ORDER BY k
        ) AS points
    FROM (SELECT DISTINCT group_key FROM nbsql_class_counts)
    CROSS JOIN {{ classes }}
    LEFT JOIN nbsql_class_shares USING (group_key, k)
    GROUP BY group_key
)
SELECT held_out_fold, 0 AS candidate, block, row_id, k, points
FROM {{ scored }}
JOIN {{ models }} USING (fold)
LEFT JOIN nbsql_class_lookup ON group_key = {{ nbsql.model_group('left_out') }}
{%- endmacro %}

{# (candidate, reach, group_number, value, k, n), from `observed` (candidate, row_id, value). #}
{% macro fold_counts(observed, sample) -%}
SELECT candidate, reach, group_number, value, k, sum(weight) AS n
FROM {{ observed }}
JOIN (SELECT row_id, reach, group_number, k, weight FROM {{ sample }}) USING (row_id)
GROUP BY ALL
HAVING count(value) > 0
{%- endmacro %}

{# Candidates that see one value in a row: categories, bins, interactions and grids, whose kinds are among `names`.
     tried     (held_out_fold, candidate, kind, settings)
     observed  (candidate, row_id, value)
     counts    as nbsql.fold_counts gives them #}
{% macro value_points(names, tried, observed, counts, scored, models, classes, textbook) -%}
{% set monotone_bins -%}
(
    SELECT DISTINCT candidate AS feature, k AS subject, unnest(range(len([s FOR s IN settings IF s.part = 'edge']) + 1)) AS bin
    FROM {{ tried }}
    JOIN {{ classes }} ON class_key = list_filter(settings, lambda s: s.part = 'monotone')[1].value
)
{%- endset -%}
WITH nbsql_tried_models AS MATERIALIZED (
    {{ nbsql.few('SELECT held_out_fold, candidate, fold, left_out FROM ' ~ tried ~ ' JOIN ' ~ models ~ ' USING (held_out_fold)') }}
),
nbsql_fold_counts AS MATERIALIZED ({{ counts }}),
nbsql_fold_model AS MATERIALIZED (
    SELECT
        'count' AS part,
        {{ nbsql.model_group('left_out') }} AS group_key,
        candidate AS feature,
        value,
        k AS class_label,
        sum(n) AS n
    FROM nbsql_fold_counts
    JOIN (SELECT DISTINCT candidate, left_out FROM nbsql_tried_models) USING (candidate)
    WHERE {{ nbsql.may_be_counted('left_out') }}
    GROUP BY ALL
),
nbsql_features AS MATERIALIZED (
    {{ nbsql.candidate_features('(SELECT DISTINCT candidate, kind, settings FROM ' ~ tried ~ ')', textbook) }}
),
{{ nbsql.every_class('nbsql_fold_model', classes) }},
nbsql_counts AS NOT MATERIALIZED (SELECT *, class_label AS k FROM nbsql_fold_model),
{{ nbsql.totals('nbsql_fold_model', []) }},
{{ nbsql.terms(nbsql.kinds() | selectattr('name', 'in', names) | list, false) }},
{%- if 'binned' in names %}
nbsql_monotone_bins AS MATERIALIZED {{ monotone_bins }},
{%- endif %}
nbsql_met AS MATERIALIZED (
    SELECT group_key, feature AS candidate, value, list(k) AS ks, list(points) AS points
    {%- if 'binned' in names %}
    FROM (
        SELECT group_key, feature, value, k, points
        FROM nbsql_terms
        WHERE coalesce(value, '-1') = '-1' OR feature NOT IN (SELECT feature FROM nbsql_monotone_bins)
        UNION ALL
        {{ nbsql.monotone_points('nbsql_terms', 'nbsql_monotone_bins') }}
    )
    {%- else %}
    FROM nbsql_terms
    {%- endif %}
    GROUP BY group_key, feature, value
),
nbsql_unmet AS MATERIALIZED (
    {#- The row with no value has the points of each class that never met a value. #}
    SELECT group_key, candidate, list_select(points, list_grade_up(ks)) AS unmet_points
    FROM nbsql_met
    WHERE value IS NULL
),
nbsql_value_lookup AS (
    SELECT
        group_key, candidate, value,
        list_transform(unmet_points, lambda unmet, k: coalesce(points[list_position(ks, k)], unmet)) AS points
    FROM nbsql_met
    JOIN nbsql_unmet USING (group_key, candidate)
    WHERE value IS NOT NULL
)
SELECT held_out_fold, candidate, block, row_id, k, points
FROM (
    SELECT held_out_fold, candidate, block, row_id, k, value, {{ nbsql.model_group('left_out') }} AS group_key
    FROM {{ observed }}
    JOIN {{ scored }} USING (row_id)
    JOIN nbsql_tried_models USING (candidate, fold)
)
LEFT JOIN nbsql_value_lookup USING (group_key, candidate, value)
{%- endmacro %}

{# CTEs that end in nbsql_curves, for the `features` of nbsql.candidate_features, from the query `moments` (feature, reach, group_number, k,
   n, mean, m2). #}
{% macro fold_curves(features, moments, models, classes) -%}
nbsql_fold_model AS MATERIALIZED (
    SELECT 'moments' AS part, {{ nbsql.model_group('left_out') }} AS group_key, feature, k AS class_label, n, mean, m2
    FROM ({{ moments }})
    JOIN (SELECT DISTINCT left_out FROM {{ models }}) ON {{ nbsql.may_be_counted('left_out') }}
),
nbsql_features AS MATERIALIZED ({{ features }}),
{{ nbsql.every_class('nbsql_fold_model', classes) }},
{{ nbsql.class_moments('nbsql_fold_model') }},
{{ nbsql.curves(nbsql.kinds() | selectattr('name', 'in', nbsql.kinds_that_read(['number'])) | list) }}
{%- endmacro %}

{# Candidates that read a number, from `observed` (candidate, row_id, x). #}
{% macro number_points(candidates, observed, sample, scored, models, classes, textbook) -%}
{% set moments = nbsql.weighted_moments('nbsql_sample_numbers', 'feature, reach, group_number, k', 'weight') -%}
WITH nbsql_sample_numbers AS NOT MATERIALIZED (
    SELECT candidate AS feature, reach, group_number, k, weight, x
    FROM {{ observed }}
    JOIN {{ sample }} USING (row_id)
    WHERE x IS NOT NULL
),
{{ nbsql.fold_curves(nbsql.candidate_features(candidates, textbook), moments, models, classes) }},
nbsql_curve_lookup AS (
    SELECT
        group_key,
        feature AS candidate,
        {{ nbsql.ordered_list('struct_pack(points, centre, slope, curve)', 'k') }} AS curves
    FROM nbsql_curves
    GROUP BY group_key, feature
)
SELECT
    held_out_fold, candidate, block, row_id, k,
    [c.points{{ nbsql.polynomial('x', 'c.centre', 'c.slope', 'c.curve') }} FOR c IN curves] AS points
FROM (
    SELECT held_out_fold, candidate, block, row_id, k, x, {{ nbsql.model_group('left_out') }} AS group_key
    FROM {{ observed }}
    SEMI JOIN {{ candidates }} USING (candidate)
    JOIN {{ scored }} USING (row_id)
    JOIN {{ models }} USING (fold)
)
LEFT JOIN nbsql_curve_lookup USING (group_key, candidate)
{%- endmacro %}

{# Candidates that read a list of numbers. `lines` has a row for each candidate, group_key and class k, and `rows` one for each candidate
   and row_id. `formula` makes that class's points of the two. #}
{% macro class_points_of(lines, rows, formula, scored, models) -%}
SELECT held_out_fold, candidate, block, row_id, r.k, {{ nbsql.ordered_list(formula, 'l.k') }} AS points
FROM (
    SELECT *, {{ nbsql.model_group('left_out') }} AS group_key
    FROM (FROM {{ rows }})
    JOIN {{ scored }} USING (row_id)
    JOIN {{ models }} USING (fold)
) AS r
LEFT JOIN {{ lines }} AS l USING (group_key, candidate)
GROUP BY held_out_fold, candidate, block, row_id, r.k
{%- endmacro %}

{# The terms of the prior, and of each view that is no text and may have a weight. #}
{% macro view_terms(candidates, observed, unsampled, sample, scored, splits, models, classes, textbook) -%}
{% set names = nbsql.kinds_that_read(['category', 'bin']) -%}
{% set counts = nbsql.fold_counts('nbsql_weighable_values', sample) ~ '\nUNION ALL\nFROM ' ~ unsampled -%}
{% set points %}
FROM ({{ nbsql.class_points(sample, scored, models, classes, textbook) }})
UNION ALL
FROM (
    {{ nbsql.value_points(names, 'nbsql_tried_views', 'nbsql_weighable_values', counts, scored, models, classes, textbook) }}
)
UNION ALL
FROM ({{ nbsql.number_points('nbsql_weighable_curves', observed, sample, scored, models, classes, textbook) }})
{% endset -%}
WITH nbsql_weighable AS MATERIALIZED (
    {{ nbsql.few('FROM ' ~ candidates ~ " WHERE list_has_any(uses, ['alone', 'textbook'])") }}
),
nbsql_weighable_curves AS MATERIALIZED (FROM nbsql_weighable WHERE reads = 'number'),
nbsql_tried_views AS MATERIALIZED (FROM {{ nbsql.in_splits('nbsql_weighable', splits) }} WHERE reads IN ('category', 'bin')),
nbsql_weighable_values AS NOT MATERIALIZED (
    SELECT candidate, row_id, value
    FROM {{ observed }}
    SEMI JOIN nbsql_tried_views USING (candidate)
)
FROM ({{ nbsql.in_blocks(points, classes) }})
{%- endmacro %}

{# The terms of the `grown` candidates, whose kinds are among `kinds`. #}
{% macro grown_terms(kinds, grown, coded_rows, sample, scored, models, classes, textbook) -%}
{% set counts = nbsql.fold_counts('nbsql_grown_values', sample) -%}
{% set points = nbsql.value_points(kinds, grown, 'nbsql_grown_values', counts, scored, models, classes, textbook) -%}
WITH nbsql_grown_values AS MATERIALIZED (
    SELECT
        candidate,
        row_id,
        CASE kind
            {%- for kind in kinds %}
            WHEN '{{ kind }}' THEN {{ nbsql[kind ~ '_value']() }}
            {%- endfor %}
        END AS value
    FROM {{ coded_rows }}, {{ grown }}
)
FROM ({{ nbsql.in_blocks(points, classes) }})
{%- endmacro %}
