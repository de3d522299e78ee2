{# A report's measures. The local DuckDB takes them, by the verbs' own macros, from the relations of sql/measure/summaries.sql:
   nbsql_pooled and nbsql_thinned. nbsql_classes has the model's labels. Classes are text here, which is how the page shows them. #}

{% macro report_bins() %}{{ return(10) }}{% endmacro %}

{# The squares across a chart of so many curves. A gains curve has one class, and its lines fall on every whole percent and every twelfth. #}
{% macro report_grid(curves=1) %}{{ return(300 if curves <= 3 else 100) }}{% endmacro %}

{% macro report_labels() -%}
nbsql_labels AS (SELECT k, class_key, CAST(class_label AS VARCHAR) AS class_label FROM nbsql_classes)
{%- endmacro %}

{% macro report_pooled() -%}
{{ nbsql.report_labels() }},
nbsql_outcomes AS (
    SELECT 0 AS fold, weight, actual_key, CAST(class_label AS VARCHAR) AS actual_label, k, probability, chosen
    FROM nbsql_pooled
)
{%- endmacro %}

{% macro report_areas() -%}
nbsql_areas AS (SELECT 0 AS fold, k, {{ nbsql.roc_area('pairs') }} AS roc_auc FROM nbsql_thinned GROUP BY k)
{%- endmacro %}

{# What decides which curves are drawn: the rows and the recall of each class that occurs or is predicted. #}
{% macro report_classes() -%}
WITH {{ nbsql.report_pooled() }},
{{ nbsql.confusion() }}
SELECT class_label, support AS n, class_recall AS recall
FROM nbsql_seen
ORDER BY k NULLS LAST, class_key
{%- endmacro %}

{# The weights of each class's positive and negative outcomes. #}
{% macro report_totals() -%}
SELECT
    k,
    class_key,
    sum(CASE WHEN actual_key = class_key THEN weight ELSE 0 END) AS all_positives,
    sum(CASE WHEN actual_key = class_key THEN 0 ELSE weight END) AS all_negatives
FROM nbsql_pooled
JOIN nbsql_classes USING (k)
GROUP BY ALL
{%- endmacro %}

{% macro report_per_class() -%}
WITH {{ nbsql.report_pooled() }},
{{ nbsql.confusion() }},
{{ nbsql.report_areas() }}
{{ nbsql.per_class_rows() }}
{%- endmacro %}

{# `positive`, here and below, is the k of that class, or none. #}
{% macro report_metrics(positive) -%}
WITH {{ nbsql.report_pooled() }},
{{ nbsql.confusion() }},
{{ nbsql.report_areas() }},
nbsql_losses AS (
    SELECT 0 AS fold, sum(n) AS n, sum(unknown) AS unknown, sum(log_loss) AS log_loss, sum(squares) AS squares
    FROM nbsql_pooled
),
{{ nbsql.metric_rows(positive or 'CAST(NULL AS INT)') }}
{%- endmacro %}

{# The cells of the confusion matrix to draw, in which a NULL prediction stands for all the classes that are not `drawn`,
   and then the largest cells off the diagonal. #}
{% macro report_confusion(drawn) -%}
WITH {{ nbsql.report_pooled() }},
nbsql_cells AS MATERIALIZED (
    SELECT actual, prediction, n, n / nullif(sum(n) OVER (PARTITION BY actual), 0) AS share
    FROM (WITH {{ nbsql.confusion_select() }})
)
SELECT
    true AS drawn,
    actual,
    CASE WHEN {{ nbsql.text_among('prediction', drawn) }} THEN prediction END AS prediction,
    sum(n) AS n,
    coalesce(sum(share), 0) AS share
FROM nbsql_cells
WHERE {{ nbsql.text_among('actual', drawn) }}
GROUP BY ALL
UNION ALL (
    SELECT false, *
    FROM nbsql_cells
    WHERE actual <> prediction AND n > 0
    ORDER BY n DESC, actual, prediction
    LIMIT {{ [drawn | length + 1, 12] | min }}
)
ORDER BY n DESC, actual, prediction
{%- endmacro %}

{# The positive class's calibration curve, or else all the classes' bins pooled. #}
{% macro report_calibration(positive) -%}
WITH {{ nbsql.report_pooled() }}
SELECT sum(n * mean_probability) / sum(n) AS x, sum(n * observed_rate) / sum(n) AS y, sum(n) AS n
FROM (WITH {{ nbsql.calibration_select(positive or 'CAST(NULL AS INT)', nbsql.report_bins()) }})
GROUP BY bin
ORDER BY bin
{%- endmacro %}

{% macro report_step_totals() -%}
max(true_positives) OVER (PARTITION BY k) AS all_positives, max(false_positives) OVER (PARTITION BY k) AS all_negatives
{%- endmacro %}

{# The ROC curves of the classes whose k is among `curved`: one point for each square that a curve crosses. Both rates only rise, so
   their maxima are a point. #}
{% macro report_roc(curved, grid) -%}
WITH {{ nbsql.report_labels() }},
nbsql_steps AS (
    SELECT *, {{ nbsql.report_step_totals() }}
    FROM nbsql_thinned
    WHERE k IN ({{ (curved or [0]) | join(', ') }})
)
SELECT class_label, max(false_positive_rate) AS x, max(true_positive_rate) AS y
FROM (WITH {{ nbsql.roc_rows() }})
GROUP BY class_label, ceil(false_positive_rate * {{ grid }}), ceil(true_positive_rate * {{ grid }})
ORDER BY ALL
{%- endmacro %}

{# nbsql_cuts: the rows of thresholds for the class `ranked`, which has its k and the totals of nbsql.thinned_steps. Each cut also has
   its own rows, as n, `share` and `found`, and the columns of its step.

   A row whose group lacks the class has no outcome for it, but a threshold of 0 flags it. So the last step is all the rows that are left. #}
{% macro report_cuts(ranked) -%}
{% set cases, rows = nbsql.real(ranked.cases), nbsql.real(ranked.rows) -%}
{{ nbsql.report_labels() }},
nbsql_above_zero AS (
    SELECT k, probability, positives, negatives, true_positives, false_positives, expected, precisions
    FROM nbsql_thinned
    WHERE k = {{ ranked.k }} AND probability > 0
),
nbsql_left AS (
    SELECT
        greatest({{ cases }} - coalesce(max(true_positives), 0), 0) AS positives,
        greatest({{ rows }} - {{ cases }} - coalesce(max(false_positives), 0), 0) AS negatives
    FROM nbsql_above_zero
),
nbsql_steps AS (
    SELECT *, {{ nbsql.report_step_totals() }}
    FROM (
        SELECT * FROM nbsql_above_zero
        UNION ALL
        SELECT {{ ranked.k }}, 0, positives, negatives, {{ cases }}, {{ rows }} - {{ cases }}, 0, positives * {{ cases }} / {{ rows }}
        FROM nbsql_left
        WHERE positives > 1e-11 * {{ cases }} OR negatives > 1e-11 * {{ rows }}
    )
),
nbsql_cuts AS (
    SELECT *, positives + negatives AS n, n / (all_positives + all_negatives) AS share, positives / all_positives AS found
    FROM (WITH {{ nbsql.threshold_rows() }})
    JOIN nbsql_steps ON probability = threshold
)
{%- endmacro %}

{% macro report_average_precision(ranked) -%}
WITH {{ nbsql.report_cuts(ranked) }}
SELECT sum(precisions) / sum(positives) AS average_precision
FROM nbsql_steps
{%- endmacro %}

{# What flagging the top 1%, 2% and so on would give. A list that ends among equal scores takes its share of them. #}
{% macro report_tops(ranked) -%}
WITH {{ nbsql.report_cuts(ranked) }},
nbsql_tops AS (
    SELECT top, max(threshold) AS threshold, arg_max(recall - found * (share_flagged - top) / share, threshold) AS recall
    FROM nbsql_cuts
    JOIN unnest(CAST([0.01, 0.02, 0.05, 0.1, 0.2, 0.5] AS DOUBLE[])) AS t(top) ON share_flagged >= top - 1e-12
    GROUP BY top
)
SELECT *, recall / top AS lift, recall / top * {{ nbsql.real(ranked.cases / ranked.rows) }} AS precision
FROM nbsql_tops
ORDER BY top
{%- endmacro %}

{# The gains and precision-recall curves, with one point for each square. #}
{% macro report_ranking_points(ranked) -%}
{% set grid = nbsql.report_grid() -%}
WITH {{ nbsql.report_cuts(ranked) }}
SELECT share_flagged, precision, recall
FROM nbsql_cuts
QUALIFY threshold = min(threshold) OVER (PARTITION BY ceil(recall * {{ grid }}), ceil(share_flagged * {{ grid }}))
ORDER BY threshold DESC
{%- endmacro %}

{# A calibration curve whose 12 bins hold equally many rows, which suits a rare class. #}
{% macro report_quantile_calibration(ranked) -%}
WITH {{ nbsql.report_cuts(ranked) }}
SELECT sum(expected) / sum(n) AS x, sum(positives) / sum(n) AS y, sum(n) AS n
FROM nbsql_cuts
GROUP BY floor((share_flagged - share / 2) * 12)
ORDER BY x
{%- endmacro %}
