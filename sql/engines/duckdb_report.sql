{# What the report asks the local DuckDB. The model's verbs measure, and these cut a verb's rows, nbsql_result, down to a
   page's worth. Classes are fetched as text, which is how the page shows them. Where the result also has the user's columns,
   `own` is a prefix that none of theirs has. #}

{% macro text_among(column, texts) -%}
{% if texts %}CAST({{ column }} AS VARCHAR) IN ({{ nbsql.literals(texts) }}){% else %}false{% endif %}
{%- endmacro %}

{# Of confusion_matrix: the cells to draw, in which a NULL prediction stands for all the classes that are not `drawn`,
   and then the largest cells off the diagonal. #}
{% macro report_confusion(drawn) -%}
WITH nbsql_cells AS MATERIALIZED (
    SELECT
        CAST(actual AS VARCHAR) AS actual,
        CAST(prediction AS VARCHAR) AS prediction,
        n,
        n / nullif(sum(n) OVER (PARTITION BY actual), 0) AS share
    FROM nbsql_result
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

{# Of roc_curve, for so many classes: one point for each square of a grid that a curve crosses. Both rates only rise, so
   their maxima are a point. #}
{% macro report_roc(classes) -%}
{% set grid = 300 if classes <= 3 else 100 -%}
SELECT CAST(class_label AS VARCHAR) AS class_label, max(false_positive_rate) AS x, max(true_positive_rate) AS y
FROM nbsql_result
GROUP BY 1, ceil(false_positive_rate * {{ grid }}), ceil(true_positive_rate * {{ grid }})
ORDER BY ALL
{%- endmacro %}

{# Of calibration_curve: the positive class's curve, or else all the classes' bins pooled. #}
{% macro report_calibration() -%}
SELECT sum(n * mean_probability) / sum(n) AS x, sum(n * observed_rate) / sum(n) AS y, sum(n) AS n
FROM nbsql_result
GROUP BY bin
ORDER BY bin
{%- endmacro %}

{# Of thresholds: each threshold's own rows, beside the totals down to it. #}
{% macro report_threshold_steps() -%}
nbsql_steps AS (
    SELECT *,
        n_flagged - lag(n_flagged, 1, 0) OVER downward AS n,
        share_flagged - lag(share_flagged, 1, 0) OVER downward AS share,
        recall - lag(recall, 1, 0) OVER downward AS found,
        precision * n_flagged - lag(precision * n_flagged, 1, 0) OVER downward AS hits
    FROM nbsql_result
    WINDOW downward AS (ORDER BY threshold DESC)
)
{%- endmacro %}

{% macro report_ranking() -%}
WITH {{ nbsql.report_threshold_steps() }}
SELECT sum(hits) / sum(n) AS prevalence, sum(found * precision) AS average_precision
FROM nbsql_steps
{%- endmacro %}

{# What flagging the top 1%, 2% and so on would give. A list that ends among equal scores takes its share of them. #}
{% macro report_tops(prevalence) -%}
WITH {{ nbsql.report_threshold_steps() }},
nbsql_tops AS (
    SELECT top, max(threshold) AS threshold, arg_max(recall - found * (share_flagged - top) / share, threshold) AS recall
    FROM nbsql_steps
    JOIN unnest(CAST([0.01, 0.02, 0.05, 0.1, 0.2, 0.5] AS DOUBLE[])) AS t(top) ON share_flagged >= top - 1e-12
    GROUP BY top
)
SELECT *, recall / top AS lift, recall / top * {{ nbsql.real(prevalence) }} AS precision
FROM nbsql_tops
ORDER BY top
{%- endmacro %}

{# The gains and precision-recall curves, with one point for each square of a grid. #}
{% macro report_ranking_points() -%}
SELECT share_flagged, precision, recall
FROM nbsql_result
QUALIFY threshold = min(threshold) OVER (PARTITION BY ceil(recall * 300), ceil(share_flagged * 300))
ORDER BY threshold DESC
{%- endmacro %}

{# A calibration curve whose 12 bins hold equally many rows, which suits a rare class. #}
{% macro report_quantile_calibration() -%}
WITH {{ nbsql.report_threshold_steps() }}
SELECT sum(n * threshold) / sum(n) AS x, greatest(sum(hits), 0) / sum(n) AS y, sum(n) AS n
FROM nbsql_steps
GROUP BY floor((share_flagged - share / 2) * 12)
ORDER BY x
{%- endmacro %}

{# Of importance per column: the 12 columns with the largest shares. A grouped model's are pooled. #}
{% macro report_columns() -%}
SELECT feature, coalesce(sum(information) / nullif(sum(sum(information)) OVER (), 0), 0) AS share
FROM nbsql_result
GROUP BY feature
ORDER BY round(share, 12) DESC, feature
LIMIT 12
{%- endmacro %}

{# A number that a result has kept, under its own name even if it was a field. #}
{% macro kept_number(source, outline, name) -%}
{{ nbsql.number(nbsql.readable(nbsql.retyped(nbsql.column(source, name, 'the model needs it'), path=[name], pointer=none), outline.types[name])) }}
{%- endmacro %}

{# Of explain per column, for the class `label`: the median contribution, y, of each of the `columns`. That is in 24
   quantiles of x for those among `numbers`, and otherwise for each of the 8 commonest values. #}
{% macro report_effects(source, outline, label, columns, numbers, own) -%}
WITH nbsql_terms AS (
    SELECT
        {{ own }}feature AS name,
        CASE {{ own }}feature WHEN '' THEN 0e0
            {%- for name in numbers %}
            WHEN {{ nbsql.literal(name) }} THEN {{ nbsql.kept_number(source, outline, name) }}
            {%- endfor %}
        END AS x,
        CASE WHEN NOT {{ nbsql.text_among(own ~ 'feature', numbers) }} THEN {{ own }}value END AS value,
        greatest(least({{ own }}contribution, 1e6), -1e6) AS y
    FROM nbsql_result AS nbsql_source
    WHERE {{ nbsql.text_among(own ~ 'feature', columns) }}
),
nbsql_binned AS (
    SELECT *, floor(percent_rank() OVER (PARTITION BY name ORDER BY x) * 24 * 0.999) AS bin
    FROM nbsql_terms
    WHERE x IS NOT NULL OR value IS NOT NULL
)
SELECT {{ nbsql.literal(label) }} AS class_label, name, median(x) AS x, value, median(y) AS y
FROM nbsql_binned
GROUP BY name, bin, value
QUALIFY value IS NULL OR row_number() OVER (PARTITION BY name ORDER BY count(*) DESC, value) <= 8
ORDER BY x, round(median(y), 9) DESC, value
{%- endmacro %}

{# Of predict with reasons: for each of `classes`, the 5 commonest reasons where it is predicted. A `rare` class is seldom
   predicted, so it has the tenth of the rows that score highest.

   The reasons of a column among `numbers`, such as "age = 23", seldom recur, so they are counted as one range. A class may lie at both
   ends of a curve, so the range is split wherever it passes over a quarter of the rows. #}
{% macro report_reasons(source, outline, classes, numbers, rare, own) -%}
WITH nbsql_predicted AS (
    SELECT
        {{ nbsql.literal(classes[0]) if rare else 'CAST(' ~ own ~ 'prediction AS VARCHAR)' }} AS class_label,
        {{ 'percent_rank() OVER (ORDER BY round(' ~ own ~ 'score, 12) DESC NULLS LAST) <= 0.1' if rare else 'true' }} AS is_chosen,
        {{ own }}reasons AS reasons,
        CAST([{% for name in numbers %}{{ nbsql.kept_number(source, outline, name) }}{{ ', ' if not loop.last else '' }}{% endfor %}] AS DOUBLE[]) AS xs
    FROM nbsql_result AS nbsql_source
),
nbsql_numbers AS (
    SELECT i, name FROM unnest(CAST([{{ nbsql.literals(numbers) if numbers else '' }}] AS VARCHAR[])) WITH ORDINALITY AS t(name, i)
),
nbsql_spread AS (
    SELECT i, x, sum(count(*)) OVER (PARTITION BY i ORDER BY x) / sum(count(*)) OVER (PARTITION BY i) AS upto,
        upto - count(*) / sum(count(*)) OVER (PARTITION BY i) AS below
    FROM (SELECT i, xs[i] AS x FROM nbsql_predicted, nbsql_numbers)
    WHERE x IS NOT NULL
    GROUP BY i, x
),
nbsql_given AS (
    SELECT class_label, total, reason, name, s.x, substr(reason, length(name) + 4) AS written,
        s.below - lag(s.upto) OVER (PARTITION BY class_label, name ORDER BY s.x) > 0.25 AS is_apart
    FROM (
        SELECT class_label, xs, unnest(reasons) AS reason, count(*) OVER (PARTITION BY class_label) AS total
        FROM nbsql_predicted
        WHERE is_chosen AND {{ nbsql.text_among('class_label', classes) }}
    ) AS r
    LEFT JOIN nbsql_numbers AS n ON starts_with(reason, name || ' = ') AND NOT regexp_matches(substr(reason, length(name) + 4), '[=&]')
    LEFT JOIN nbsql_spread AS s ON s.i = n.i AND s.x = r.xs[n.i]
),
nbsql_counted AS (
    SELECT
        class_label,
        CASE WHEN min(reason) = max(reason) THEN min(reason) ELSE concat_ws(' ≤ ', arg_min(written, x), name, arg_max(written, x)) END AS words,
        count(*) / max(total) AS share
    FROM (SELECT *, count(*) FILTER (is_apart) OVER (PARTITION BY class_label, name ORDER BY x) AS stretch FROM nbsql_given)
    GROUP BY class_label, name, stretch, CASE WHEN name IS NULL THEN reason END
)
SELECT class_label, words AS reason, share
FROM nbsql_counted
QUALIFY row_number() OVER (PARTITION BY class_label ORDER BY share DESC, words) <= 5
ORDER BY share DESC, words
{%- endmacro %}

{# The `columns` of so many rows of a source, the same ones each time. #}
{% macro report_sample(source, columns, size) -%}
FROM (
    SELECT {{ nbsql.named_cells(source, columns) }}
    FROM {{ source.sql }} AS nbsql_source
)
USING SAMPLE reservoir({{ size }} ROWS) REPEATABLE (1)
{%- endmacro %}

{# Of predict: the `columns` of the 4 surest mistakes, each with its place, actual class, chosen class and probability.
   Pairs of classes take turns, so that no one mix-up fills the page. Labels are compared by their keys, as evaluate
   compares them: a file may spell 1 as 1.0, or Yes as true. `labels` is a query of nbsql_labels. #}
{% macro report_mistakes(source, outline, labels, columns, own) -%}
{% set truth, most = nbsql.truth(source, outline), 4 -%}
{% set cells = nbsql.each(nbsql.named_by(source, columns), nbsql.cell) | join(', ') -%}
WITH nbsql_labels AS ({{ labels }}),
nbsql_wrong AS (
    SELECT DISTINCT
        {{ nbsql.named_cells(source, columns) ~ ',' if columns else '' }}
        hash({{ cells or 0 }}) AS {{ own }}hash,
        coalesce(CAST(a.class_label AS VARCHAR), {{ truth.nbsql__actual_key }}) AS {{ own }}actual,
        CAST(p.class_label AS VARCHAR) AS {{ own }}chosen,
        round(nbsql_source.{{ own }}probability, 12) AS {{ own }}sure
    FROM nbsql_result AS nbsql_source
    JOIN nbsql_labels AS p ON p.class_label = nbsql_source.{{ own }}prediction
    LEFT JOIN nbsql_labels AS a ON a.class_key = {{ truth.nbsql__actual_key }}
    WHERE p.class_key <> {{ truth.nbsql__actual_key }} AND {{ truth.nbsql__weight }} > 0
),
nbsql_turns AS (
    SELECT *, row_number() OVER (PARTITION BY {{ own }}actual, {{ own }}chosen ORDER BY {{ own }}sure DESC, {{ own }}hash) AS {{ own }}turn
    FROM nbsql_wrong
    QUALIFY {{ own }}turn <= {{ most }}
    ORDER BY {{ own }}turn, {{ own }}sure DESC, {{ own }}hash, {{ own }}actual
    LIMIT {{ most }}
)
SELECT *, row_number() OVER (ORDER BY {{ own }}sure DESC, {{ own }}hash, {{ own }}actual) AS {{ own }}place
FROM nbsql_turns
{%- endmacro %}

{# Of those: a row for each, with its `cells` as text that is short enough to show. #}
{% macro report_mistake_cells(columns, own) -%}
SELECT
    {{ own }}place AS place,
    {{ own }}actual AS actual,
    {{ own }}chosen AS prediction,
    {{ own }}sure AS probability,
    [{% for name in columns %}left(CAST(r.{{ nbsql.identifier(name) }} AS VARCHAR), 600){{ ', ' if not loop.last else '' }}{% endfor %}] AS cells
FROM nbsql_result AS r
ORDER BY 1
{%- endmacro %}

{# Of explain on those: their terms, the weightiest first. #}
{% macro report_mistake_terms(own) -%}
SELECT {{ own }}place AS place, CAST(versus AS VARCHAR) AS versus, feature, value, contribution
FROM nbsql_result
ORDER BY feature = '(other)', round(abs(contribution), 9) DESC, feature, value
{%- endmacro %}
