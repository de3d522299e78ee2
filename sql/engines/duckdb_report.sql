{# What the report asks the local DuckDB about a model's evidence and its mistakes. Most cut a verb's rows, nbsql_result, down to a
   page's worth. Classes are fetched as text, which is how the page shows them. Where the result also has the user's columns,
   `own` is a prefix that none of theirs has. #}

{% macro text_among(column, texts) -%}
{% if texts %}CAST({{ column }} AS VARCHAR) IN ({{ nbsql.literals(texts) }}){% else %}false{% endif %}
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
{{ nbsql.number(nbsql.readable(nbsql.redescribed(nbsql.column(source, name, 'the model needs it'), path=[name], pointer=none), outline.types[name])) }}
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

{# Of `outcomes` that are held (see duckdb_report_outcomes.sql): the `columns` of the 4 surest mistakes, each with its place, actual class, chosen class and probability.
   Pairs of classes take turns, so that no one mix-up fills the page. Labels are compared by their keys, as evaluate
   compares them: a file may spell 1 as 1.0, or Yes as true. #}
{% macro report_mistakes(outcomes, source, columns, own) -%}
{% set most = 4 -%}
WITH {{ outcomes }},
nbsql_wrong AS (
    SELECT o.actual_key, o.k, min(DISTINCT {'doubt': -round(o.probability, 12), 'row_hash': o.row_hash}, {{ most }}) AS surest
    FROM nbsql_outcomes AS o
    JOIN nbsql_labels AS l ON l.k = o.k
    WHERE o.k = o.chosen AND o.actual_key <> l.class_key
    GROUP BY o.actual_key, o.k
),
nbsql_turns AS MATERIALIZED (
    SELECT
        row_hash AS {{ own }}hash,
        coalesce(CAST(a.class_label AS VARCHAR), actual_key) AS {{ own }}actual,
        CAST(p.class_label AS VARCHAR) AS {{ own }}chosen,
        -doubt AS {{ own }}sure
    FROM (SELECT actual_key, k, unnest(surest, recursive := true), generate_subscripts(surest, 1) AS turn FROM nbsql_wrong) AS w
    JOIN nbsql_labels AS p ON p.k = w.k
    LEFT JOIN nbsql_labels AS a ON a.class_key = w.actual_key
    ORDER BY turn, doubt, row_hash, {{ own }}actual
    LIMIT {{ most }}
),
nbsql_found AS (
    SELECT DISTINCT ON ({{ own }}hash)
        {{ nbsql.named_cells(source, columns) ~ ',' if columns else '' }}
        {{ nbsql.cells_hash(source, columns) }} AS {{ own }}hash,
        true AS {{ own }}is_found
    FROM {{ source.sql }} AS nbsql_source
    WHERE list_contains((SELECT list({{ own }}hash) FROM nbsql_turns), {{ own }}hash)
)
SELECT *, row_number() OVER (ORDER BY {{ own }}sure DESC, {{ own }}hash, {{ own }}actual) AS {{ own }}place
FROM nbsql_turns
LEFT JOIN nbsql_found USING ({{ own }}hash)
{%- endmacro %}

{# Of those: a row for each, with its `cells` as text that is short enough to show. #}
{% macro report_mistake_cells(columns, own) -%}
SELECT
    {{ own }}place AS place,
    {{ own }}actual AS actual,
    {{ own }}chosen AS prediction,
    {{ own }}sure AS probability,
    {{ own }}is_found AS is_found,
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
