{# DuckDB scores a report's rows once, and holds their outcomes in a temporary table. #}

{% macro cells_hash(source, columns) %}hash({{ nbsql.each(nbsql.named_by(source, columns), nbsql.cell) | join(', ') or 0 }}){% endmacro %}

{# A job's nbsql_outcomes, to be held in a table. A hash of the `columns` finds a row in the source again. #}
{% macro report_outcomes(job, columns) -%}
WITH {{ nbsql.job_outcomes(job, nbsql.cells_hash(job.source, columns)) }}
SELECT fold AS row_hash, * EXCLUDE (fold)
FROM nbsql_outcomes
{%- endmacro %}

{# The CTEs of nbsql.job_outcomes, from that table. #}
{% macro report_held_outcomes(table, labels) -%}
nbsql_labels AS ({{ labels }}),
nbsql_outcomes AS NOT MATERIALIZED (SELECT 0 AS fold, * FROM {{ table }})
{%- endmacro %}

{# The rows of nbsql.steps_query for one class, of which `totals` is a row of nbsql.report_totals. DuckDB takes running sums over
   rows that are already in order as they stream past, in a quarter of the time that a window with its own order takes. #}
{% macro streamed_steps(totals) -%}
SELECT
    {{ totals.k }} AS k,
    probability,
    true_positives - lag(true_positives, 1, 0) OVER () AS positives,
    false_positives - lag(false_positives, 1, 0) OVER () AS negatives,
    true_positives,
    false_positives,
    {{ nbsql.real(totals.all_positives) }} AS all_positives,
    {{ nbsql.real(totals.all_negatives) }} AS all_negatives
FROM (
    SELECT
        probability,
        fsum(CASE WHEN positive THEN weight ELSE 0 END) OVER (ROWS UNBOUNDED PRECEDING) AS true_positives,
        fsum(CASE WHEN positive THEN 0 ELSE weight END) OVER (ROWS UNBOUNDED PRECEDING) AS false_positives,
        grade IS DISTINCT FROM lead(grade) OVER () AS ends_a_step
    FROM (
        SELECT *, {{ nbsql.grade('probability') }} AS grade
        FROM (
            SELECT probability, weight, actual_key = {{ nbsql.literal(totals.class_key) }} AS positive
            FROM nbsql_outcomes
            WHERE k = {{ totals.k }}
            ORDER BY probability DESC
        )
    )
)
WHERE ends_a_step
{%- endmacro %}

{# The steps of all the classes, from their `totals`. A stream takes a scan of the table. So of very many classes, only those that are
   `curved` have one. #}
{% macro report_held_steps(totals, curved) -%}
{% set are_many = totals | length > 100 -%}
{% for own in totals if not are_many or own.k in curved -%}
({{ nbsql.streamed_steps(own) }})
UNION ALL
{% endfor -%}
({{ nbsql.steps_query('(SELECT * FROM nbsql_labels WHERE ' ~ ('k NOT IN (' ~ (curved or [0]) | join(', ') ~ ')' if are_many else 'false') ~ ')', true) }})
{%- endmacro %}
