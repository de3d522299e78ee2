{# Recalibration finds the `scale` and each class's `shift` that give labelled rows the least log loss, when each score becomes
   scale * score + shift. That is a small logistic regression. One portable query takes a step of Newton's method: DuckDB repeats it
   in a recursion, and dbt in a loop.

   The state of the fit has a row for each class k:
     step, is_done
     scale, shift                  the point to try next
     best_scale, best_shift, loss  the best point so far, and its loss #}

{% macro calibration_parts() %}'scale', 'shift'{% endmacro %}
{% macro calibration_columns() %}{{ return(['k', 'step', 'is_done', 'scale', 'shift', 'best_scale', 'best_shift', 'loss']) }}{% endmacro %}
{% macro most_calibration_steps() %}{{ return(60) }}{% endmacro %}

{# The model that gets the new settings. The rows decide the level of each class, so an earlier calibration and any priors give way.
   Tuning's score was of other probabilities. #}
{% macro uncalibrated(model) -%}
SELECT * FROM {{ model }} AS nbsql_part
WHERE part NOT IN ({{ nbsql.calibration_parts() }}, 'prior', 'priors', {{ nbsql.score_parts() }})
{%- endmacro %}

{# The model whose scores are fitted. An override is a decision that the rows are not asked about, so it neither moves nor moves the rest. #}
{% macro to_calibrate(model) %}{{ nbsql.uncalibrated(model) }} AND part <> 'override'{% endmacro %}

{# (nbsql__row, actual, k, copies, weight, score), from nbsql_scores with the columns `actual_key` and nbsql__weight. A score is measured from
   its row's highest. A class that is ruled out, though its points are not low, has no row; see sql/scorecard/limit.sql. Where rows
   share an id, as on Spark, they come as one with so many `copies`. #}
{% macro labelled_scores(actual_key) -%}
SELECT
    s.nbsql__row,
    l.k AS actual,
    s.nbsql__k AS k,
    count(*) AS copies,
    sum({{ nbsql.flushed('s.nbsql__weight', '1e-100') }}) AS weight,
    max(s.nbsql__class_points - s.nbsql__top) AS score
FROM nbsql_scores AS s
JOIN nbsql_labels AS l ON l.class_key = s.{{ actual_key }}
WHERE {{ nbsql.flushed('s.nbsql__weight', '1e-100') }} > 0
    AND (s.nbsql__class_odds > 0 OR s.nbsql__class_points - s.nbsql__top <= -700)
GROUP BY s.nbsql__row, l.k, s.nbsql__k
{%- endmacro %}

{# The same for a job. #}
{% macro labelled_scores_query(job) -%}
WITH {{ nbsql.scored(job, none, true, nbsql.truth(job.source, job.outline), numbered=true) }}
{{ nbsql.labelled_scores('nbsql__actual_key') }}
{%- endmacro %}

{# Those `scores`, ready to fit. Weights average 1, and a row whose own class is ruled out is left out. One wild score would flatten
   all the others, so none lies further below its row's highest than twenty times the `usual` distance. #}
{% macro calibration_cells(scores) -%}
SELECT nbsql__row, actual, k, weight / mean_weight AS weight, {{ nbsql.flushed('greatest(score, -20 * usual)') }} AS score, usual
FROM (
    SELECT *, max(CASE WHEN k = actual THEN 1 ELSE 0 END) OVER (PARTITION BY nbsql__row, actual) AS is_possible
    FROM {{ scores }} AS nbsql_scored
) AS nbsql_rows
CROSS JOIN (
    SELECT
        sum(weight) / sum(copies) AS mean_weight,
        exp(coalesce(sum(copies * ln(1 - score)) / sum(CASE WHEN score < 0 THEN copies END), 0)) AS usual
    FROM {{ scores }} AS nbsql_scored
) AS nbsql_sizes
WHERE is_possible = 1
{%- endmacro %}

{# A relation of each class's k, for a model whose outline is known. #}
{% macro class_numbers(outline) -%}
(SELECT * FROM (VALUES ({{ range(1, outline.classes | length + 1) | join('), (') }})) AS nbsql_values(k))
{%- endmacro %}

{# The first state, whose scale makes a usual distance 1. `labels` has each class's k. #}
{% macro calibration_start(cells, labels) -%}
SELECT
    k,
    0 AS step,
    false AS is_done,
    scale,
    {{ nbsql.real(0) }} AS shift,
    scale AS best_scale,
    {{ nbsql.real(0) }} AS best_shift,
    {{ nbsql.real(1.0e+300) }} AS loss
FROM {{ labels }} AS nbsql_classes
CROSS JOIN (
    SELECT CASE
        WHEN count(DISTINCT actual) < 2
            THEN {{ nbsql.fail("'Recalibration needs labelled rows of at least two of the classes of the model.'") }}
        ELSE 1 / max(usual)
    END AS scale
    FROM {{ cells }} AS nbsql_cells
) AS nbsql_first_scale
{%- endmacro %}

{# The next state. A light penalty draws the scale toward 1 and the shifts toward 0, which keeps them finite where the rows lack a
   class, or have no mistake.

   Newton's step takes each shift's curvature as if the others stood still, and doubles it. That is exact for two classes and safe for
   more, and leaves one equation to solve for the scale. A step that made the loss worse is halved. The scale stays above 0, so
   that the ranking holds. #}
{% macro calibration_step(cells, state) -%}
{% set in_row, penalty = 'OVER (PARTITION BY nbsql__row, actual)', '0.25e0' -%}
WITH nbsql_odds AS (
    SELECT *, exp(greatest(logit - max(logit) {{ in_row }}, -100)) AS odds
    FROM (
        SELECT c.*, s.scale * c.score + s.shift AS logit
        FROM {{ cells }} AS c
        JOIN {{ state }} AS s ON s.k = c.k
    ) AS nbsql_logits
),
nbsql_derivatives AS (
    SELECT
        k,
        max(usual) AS usual,
        sum(-weight * is_own * ln(p)) AS class_loss,
        sum(weight * (p - is_own)) AS shift_slope,
        sum(weight * p * (1 - p)) AS shift_curvature,
        sum(weight * (p - is_own) * score) AS scale_slope,
        sum(weight * p * distance * distance) AS scale_curvature,
        sum(weight * p * distance) AS joint_curvature
    FROM (
        SELECT
            k, weight, score, usual,
            CASE WHEN k = actual THEN 1 ELSE 0 END AS is_own,
            odds / sum(odds) {{ in_row }} AS p,
            {{ nbsql.distance('score', 'sum(odds * score) ' ~ in_row ~ ' / sum(odds) ' ~ in_row) }} AS distance
        FROM nbsql_odds
    ) AS nbsql_probabilities
    GROUP BY k
),
nbsql_penalised AS (
    SELECT
        s.*,
        1e-3 / max(usual) OVER () AS least_scale,
        sum(coalesce(class_loss, 0) + {{ penalty }} * shift * shift / 2) OVER () + {{ penalty }} * (scale - 1) * (scale - 1) / 2 AS new_loss,
        coalesce(shift_slope, 0) + {{ penalty }} * shift AS shift_slope,
        2 * coalesce(shift_curvature, 0) + {{ penalty }} AS shift_curvature,
        sum(scale_slope) OVER () + {{ penalty }} * (scale - 1) AS scale_slope,
        sum(scale_curvature) OVER () + {{ penalty }} AS scale_curvature,
        {{ nbsql.flushed('coalesce(joint_curvature, 0)') }} AS joint_curvature
    FROM {{ state }} AS s
    LEFT JOIN nbsql_derivatives AS d ON d.k = s.k
),
nbsql_moves AS (
    SELECT *, -(shift_slope + joint_curvature * scale_move) / shift_curvature AS shift_move, new_loss <= loss AS is_better
    FROM (
        SELECT *, greatest(
            -(scale_slope - sum(joint_curvature * shift_slope / shift_curvature) OVER ())
                / (scale_curvature - sum(joint_curvature * joint_curvature / shift_curvature) OVER ()),
            least_scale - scale
        ) AS scale_move
        FROM nbsql_penalised
    ) AS nbsql_scale_moves
)
SELECT
    k,
    step + 1 AS step,
    step + 1 >= {{ nbsql.most_calibration_steps() }} OR abs(loss - new_loss) < 1e-7 * new_loss AS is_done,
    CASE WHEN is_better THEN scale + scale_move ELSE (scale + best_scale) / 2 END AS scale,
    CASE WHEN is_better THEN shift + shift_move - avg(shift + shift_move) OVER () ELSE (shift + best_shift) / 2 END AS shift,
    CASE WHEN is_better THEN scale ELSE best_scale END AS best_scale,
    CASE WHEN is_better THEN shift ELSE best_shift END AS best_shift,
    least(loss, new_loss) AS loss
FROM nbsql_moves
{%- endmacro %}

{# The last state, from the query `scores`. DuckDB only. #}
{% macro fitted_calibration(scores, labels) -%}
WITH RECURSIVE nbsql_labelled_scores AS MATERIALIZED ({{ scores }}),
nbsql_calibration_cells AS MATERIALIZED ({{ nbsql.calibration_cells('nbsql_labelled_scores') }}),
nbsql_calibrating AS (
    ({{ nbsql.calibration_start('nbsql_calibration_cells', labels) }})
    UNION ALL
    ({{ nbsql.calibration_step('nbsql_calibration_cells', '(FROM nbsql_calibrating WHERE NOT is_done)') }})
)
FROM nbsql_calibrating WHERE is_done
{%- endmacro %}

{# Fetched rows of a state, as a relation. #}
{% macro calibration_table(state) -%}
(SELECT * FROM (VALUES
    {%- for row in state %}
    ({{ row[0] | int }}, {{ row[1] | int }}, {{ row[2] }}, {{ nbsql.each(row[3:], nbsql.real) | join(', ') }}){{ ',' if not loop.last else '' }}
    {%- endfor %}
) AS nbsql_values({{ nbsql.calibration_columns() | join(', ') }}))
{%- endmacro %}

{# The rows of `model`, which is from nbsql.uncalibrated, with the settings of the last `state`. #}
{% macro recalibrated(model, state, batched) -%}
WITH {{ nbsql.labels(model) }},
nbsql_calibration AS (
    SELECT 'scale' AS new_part, '' AS new_feature, '' AS new_value, max(best_scale) AS new_n FROM {{ state }} AS s
    UNION ALL
    SELECT 'shift', '', class_key, best_shift FROM {{ state }} AS s JOIN nbsql_labels AS l ON l.k = s.k
)
{{ nbsql.with_settings(model, 'nbsql_calibration', batched) }}
{%- endmacro %}
