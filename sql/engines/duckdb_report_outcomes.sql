{# DuckDB scores a report's rows once, and holds their outcomes in a temporary table. #}

{% macro cells_hash(source, columns) %}hash({{ nbsql.each(nbsql.named_by(source, columns), nbsql.cell) | join(', ') or 0 }}){% endmacro %}

{# A job's nbsql_outcomes, to be held in a table. A hash of the `columns` finds a row in the source again. #}
{% macro report_outcomes(job, columns) -%}
WITH {{ nbsql.job_outcomes(job, nbsql.cells_hash(job.source, columns)) }}
SELECT fold AS row_hash, * EXCLUDE (fold)
FROM nbsql_outcomes
{%- endmacro %}

{# The CTEs of nbsql.job_outcomes, from that table and one of the labels. #}
{% macro report_held_outcomes(table, labels) -%}
nbsql_labels AS NOT MATERIALIZED (SELECT * FROM {{ labels }}),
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

{# A list of queries that together give the steps of all the classes, from their `totals`. A stream holds buffers, so a query has only a
   few. It also takes a scan of the table, so of very many classes only those that are `curved` have one. #}
{% macro report_held_steps(totals, curved) %}
    {% set are_many, queries = totals | length > 100, [] %}
    {% for some in (totals | selectattr('k', 'in', curved) if are_many else totals) | batch(4) %}
        {% do queries.append(nbsql.each(some, nbsql.streamed_steps) | join('\nUNION ALL\n')) %}
    {% endfor %}
    {% set others = '(SELECT * FROM nbsql_labels WHERE k NOT IN (' ~ (curved or [0]) | join(', ') ~ '))' %}
    {{ return(queries + [nbsql.steps_query(others, true)] if are_many or not totals else queries) }}
{% endmacro %}
