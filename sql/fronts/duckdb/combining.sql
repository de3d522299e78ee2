{# nb_update, nb_forget and nb_merge. Each takes `a`, as in arguments.sql. A macro cannot know whether a model has batches, so
   these treat every model as if it had, and leave the column out at the end if none did. #}

{# The rows of `model`, as one side for nbsql.combined_batches. `side` is SQL. #}
{% macro runtime_side(model, side) -%}
SELECT {{ side }} AS side, NOT regexp_matches(typeof(nbsql_side), '(?i)[( ]batch VARCHAR') AS typed, * FROM {{ model }} AS nbsql_side
{%- endmacro %}

{# The rows of `model`, with its column batch only if `shape` has such a column. An expression of COLUMNS takes each one's name. #}
{% macro runtime_shaped_like(model, shape) -%}
SELECT * EXCLUDE (nbsql__spare) FROM (
    SELECT CASE WHEN COLUMNS(nbsql_shape.*) IS NULL THEN m.batch END, m.* EXCLUDE (batch)
    FROM {{ model }} AS m
    LEFT JOIN (SELECT COLUMNS('(?i)^(batch|nbsql__spare)$') FROM (SELECT *, 0 AS nbsql__spare FROM {{ shape }} WHERE false)) AS nbsql_shape ON false
)
{%- endmacro %}

{# SQL for a row's batch as text, from the column that the model records. It is NULL if the source or the model lacks that. #}
{% macro runtime_recorded_batch() -%}
list_any_value(list_value(UNPACK(CASE WHEN lower({{ nbsql.cell_tag('COLUMNS(*)') }}) = (SELECT tag FROM nbsql_recorded) THEN CAST(COLUMNS(*) AS VARCHAR) END)))
{%- endmacro %}

{# The text of the CTEs up to nbsql_counted_rows, the model of the source's rows under the old model's settings. #}
{% macro runtime_recount() -%}
WITH nbsql_label_sample AS (SELECT class_label FROM nbsql_old),
{{ nbsql.runtime_columns() }},
nbsql_counted_rows AS MATERIALIZED ({{ nbsql.runtime_count('nbsql_old') }}),
{% endmacro %}

{# The text that goes on from there to the result. `named` says that the parameter batch was given. #}
{% macro runtime_recombined(verb, named) -%}
{% if named -%}
nbsql_new AS (
    FROM nbsql_counted_rows WHERE part <> 'batch_column'
    UNION ALL BY NAME
    SELECT 'batch_column' AS part, '' AS feature, c.name AS value FROM nbsql_mentioned AS m JOIN nbsql_columns AS c ON lower(c.name) = lower(m.name)
),
{%- else -%}
nbsql_new AS (
    {#- The batches were read as text, and take the type of the model's own. #}
    SELECT r.* REPLACE (CASE WHEN r.batch IS NULL OR fits THEN own
        ELSE {{ nbsql.fail("'The batch ' || r.batch || ' does not fit the type of the model''s batches. Cast it, or name its column as batch.'") }} END AS batch)
    FROM nbsql_counted_rows AS r
    JOIN (
        SELECT batch, own, {{ nbsql.batch_key('batch', 'true') }} = {{ nbsql.batch_key('CAST(own AS VARCHAR)', 'true') }} AS fits
        FROM (
            SELECT batch, try(cast_to_type(batch, sample)) AS own
            FROM (SELECT DISTINCT batch FROM nbsql_counted_rows),
                (SELECT first(#1) AS sample FROM (SELECT COLUMNS('(?i)^(batch|nbsql__spare)$') FROM (SELECT *, '' AS nbsql__spare FROM nbsql_old WHERE false)))
        )
    ) AS b ON b.batch IS NOT DISTINCT FROM r.batch
),
{%- endif %}
nbsql_both AS (
    {{ nbsql.combined_batches(verb, nbsql.runtime_side('nbsql_old', 1) ~ ' UNION ALL BY NAME ' ~ nbsql.runtime_side('nbsql_new', 2)) }}
),
nbsql_result AS ({{ nbsql.runtime_checked('nbsql_both', fresh=true) }})
{{ 'FROM nbsql_result' if named else nbsql.runtime_shaped_like('nbsql_result', 'nbsql_old') }}
{%- endmacro %}

{# `plain` and `named` are the verbs of nbsql.combination, without the parameter batch and with it. #}
{% macro runtime_recounting(a, plain, named) -%}
{% set recorded %}WITH {{ nbsql.runtime_columns() }}
SELECT max(lower(c.tag)) AS tag
FROM nbsql_old AS m JOIN nbsql_columns AS c ON lower(c.name) = lower(m.value)
WHERE m.part = 'batch_column' AND regexp_matches(typeof(m), '(?i)[( ]batch '){% endset -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_steady_rows(a.source) }},
nbsql_old AS MATERIALIZED ({{ nbsql.shielded(nbsql.runtime_checked('nbsql_model_table', 'true', batched=true)) }}),
nbsql_recorded AS MATERIALIZED ({{ nbsql.shielded(recorded) }}),
{{ nbsql.runtime_batched_rows(a.batch, nbsql.runtime_recorded_batch()) }}
FROM query({{ nbsql.literal(nbsql.runtime_recount()) }}
    || {{ nbsql.choose(a.batch ~ ' IS NULL', nbsql.literal(nbsql.runtime_recombined(plain, false)), nbsql.literal(nbsql.runtime_recombined(named, true))) }})
{%- endmacro %}

{% macro nb_update(a) %}{{ nbsql.runtime_recounting(a, 'add', 'replace') }}{% endmacro %}
{% macro nb_forget(a) %}{{ nbsql.runtime_recounting(a, 'forget', 'forget') }}{% endmacro %}

{# query_table stacks a list of tables by position, and only some models may have batches, so the text is built here. Each is
   checked alone, since in a stack one could make up for the rows that another has lost. #}
{% macro nb_merge(a) -%}
{% set side = ') ' ~ nbsql.runtime_side('(' ~ nbsql.runtime_checked('nbsql_one', 'true', batched=true) ~ ')', '@side') ~ ')' -%}
{% set work %}WITH nbsql_equal AS MATERIALIZED ({{ nbsql.runtime_checked('nbsql_parts_given') }}),
nbsql_merged AS (
    {{ nbsql.combined_batches('add', 'FROM (FROM nbsql_parts_given UNION ALL BY NAME SELECT NULL AS batch WHERE false) WHERE (SELECT count(*) > 0 FROM nbsql_equal)') }}
)
{{ nbsql.runtime_shaped_like('nbsql_merged', 'nbsql_parts_given') }}{% endset -%}
WITH nbsql_parts_given AS (
    FROM query(array_to_string(list_transform(list_concat({{ nbsql.runtime_names(a.models) }}, {{ nbsql.runtime_names(a.other) }}),
        lambda nbsql__n, nbsql__i: '(WITH nbsql_one AS (FROM ' || {{ nbsql.runtime_scan('nbsql__n') }}
            || replace({{ nbsql.literal(side) }}, '@side', CAST(nbsql__i AS VARCHAR))), ' UNION ALL BY NAME '))
)
{{ nbsql.shielded(work) }}
{%- endmacro %}
