{# nb_update, nb_forget and nb_merge. A macro cannot know whether a model has batches, so these treat every model as if it had, and
   leave the column out at the end if none did. #}

{% macro nb_update(a) %}{{ nbsql.runtime_recount(a, 'add', 'replace') }}{% endmacro %}
{% macro nb_forget(a) %}{{ nbsql.runtime_recount(a, 'forget', 'forget') }}{% endmacro %}

{# Counts the source under the old model's settings, and combines the two. The verbs are those of nbsql.combination, without the
   parameter `batch` and with it. Without it, batches are read as text from the column that the model records, if there is one. #}
{% macro runtime_recount(a, verb, verb_with_batch) -%}
{% set recorded_tag -%}
SELECT max(c.tag) AS tag
FROM nbsql_old AS m
JOIN ({{ nbsql.column_declarations('nbsql_source_rows') }}) AS c ON {{ nbsql.caseless('c.name') }} = {{ nbsql.caseless('m.value') }}
WHERE m.part = 'batch_column' AND regexp_matches(typeof(m), '(?i)[( ]batch ')
{%- endset -%}
{% set recorded_batch -%}
list_any_value(list_value(UNPACK(CASE
    WHEN concat({{ a.batch }}) = '' AND {{ nbsql.column_tag('COLUMNS(*)') }} = (SELECT tag FROM nbsql_recorded) THEN CAST(COLUMNS(*) AS VARCHAR)
END)))
{%- endset -%}
{% set counting -%}
WITH nbsql_label_sample AS (SELECT class_label FROM nbsql_old),
{{ nbsql.runtime_columns() }},
nbsql_recounted AS MATERIALIZED ({{ nbsql.runtime_count('nbsql_old', 'nbsql_batched_rows') }}),
{% endset -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_steady_rows(a.source) }},
nbsql_old AS MATERIALIZED ({{ nbsql.shielded(nbsql.runtime_checked('nbsql_model_table', 'true', batched=true)) }}),
nbsql_recorded AS MATERIALIZED ({{ nbsql.shielded(recorded_tag) }}),
nbsql_batched_rows AS NOT MATERIALIZED ({{ nbsql.runtime_with_columns('nbsql_steady_rows', {'nbsql__batch': a.batch}, recorded_batch) }})
FROM query({{ nbsql.literal(counting) }} || CASE
    WHEN {{ a.batch }} IS NULL THEN {{ nbsql.literal(nbsql.runtime_combined(verb, 'nbsql_old', nbsql.with_batches_typed_like('nbsql_recounted', 'nbsql_old'))
        ~ nbsql.with_batch_only_like('nbsql_combined', 'nbsql_old')) }}
    ELSE {{ nbsql.literal(nbsql.runtime_combined(verb_with_batch, 'nbsql_old', nbsql.with_named_batch_column('nbsql_recounted')) ~ 'FROM nbsql_combined') }}
END)
{%- endmacro %}

{# nbsql_combined: the model `old` combined with the query `new`, and checked. #}
{% macro runtime_combined(verb, old, new) -%}
nbsql_new AS ({{ new }}),
nbsql_both AS ({{ nbsql.combined_batches(verb, nbsql.as_side(old, 1) ~ ' UNION ALL BY NAME ' ~ nbsql.as_side('nbsql_new', 2), nbsql.any_side_decays()) }}),
nbsql_combined AS ({{ nbsql.runtime_checked('nbsql_both', fresh=true) }})
{% endmacro %}

{% macro any_side_decays() %}(SELECT half_life IS NOT NULL FROM nbsql_decay){% endmacro %}

{# The rows of `model`, as one side for nbsql.combined_batches. `side` is SQL. #}
{% macro as_side(model, side) -%}
SELECT {{ side }} AS side, NOT regexp_matches(typeof(nbsql_side), '(?i)[( ]batch VARCHAR') AS typed, *
FROM {{ model }} AS nbsql_side
{%- endmacro %}

{% macro with_named_batch_column(model) -%}
FROM {{ model }}
WHERE part <> 'batch_column'
UNION ALL BY NAME
SELECT 'batch_column' AS part, '' AS feature, c.name AS value
FROM nbsql_mentioned AS m
JOIN nbsql_columns AS c ON c.caseless = {{ nbsql.caseless('m.name') }}
{%- endmacro %}

{# No rows, with the column batch of `model` if it has one, and then a spare one. #}
{% macro batch_sample(model) %}(SELECT {{ nbsql.column_or_spare("'batch'") }} FROM (SELECT *, '' AS nbsql__spare FROM {{ model }} WHERE false)){% endmacro %}

{% macro with_batches_typed_like(model, other) -%}
WITH nbsql_cast_batches AS (
    SELECT batch, try(cast_to_type(batch, sample)) AS own
    FROM (SELECT DISTINCT batch FROM {{ model }})
    CROSS JOIN (SELECT first(#1) AS sample FROM {{ nbsql.batch_sample(other) }})
),
nbsql_fitted_batches AS (
    SELECT *, {{ nbsql.batch_key('batch', 'true') }} = {{ nbsql.batch_key('CAST(own AS VARCHAR)', 'true') }} AS fits
    FROM nbsql_cast_batches
)
SELECT m.* REPLACE (CASE
    WHEN m.batch IS NULL OR fits THEN own
    ELSE {{ nbsql.fail("'The batch ' || m.batch || ' does not fit the type of the model''s batches. Cast it, or name its column as batch.'") }}
END AS batch)
FROM {{ model }} AS m
JOIN nbsql_fitted_batches AS b ON b.batch IS NOT DISTINCT FROM m.batch
{%- endmacro %}

{# The rows of `model`, with their column batch only if `other` has one. An expression of COLUMNS takes the name of each column. #}
{% macro with_batch_only_like(model, other) -%}
SELECT * EXCLUDE (nbsql__spare)
FROM (
    SELECT CASE WHEN COLUMNS(nbsql_shape.*) IS NULL THEN m.batch END, m.* EXCLUDE (batch)
    FROM {{ model }} AS m
    LEFT JOIN {{ nbsql.batch_sample(other) }} AS nbsql_shape ON false
)
{%- endmacro %}

{# query_table stacks tables by position, and only some models may have batches, so the text of the stack is built here. Each model is
   checked alone, since in a stack one could make up for the rows that another has lost. #}
{% macro nb_merge(a) -%}
{% set side = nbsql.as_side('(' ~ nbsql.runtime_checked('nbsql_one', 'true', batched=true) ~ ')', '@side') -%}
{% set stack %}
    FROM (FROM nbsql_given_models UNION ALL BY NAME SELECT NULL AS batch WHERE false)
    WHERE (SELECT count(*) > 0 FROM nbsql_compatible)
{% endset -%}
{% set work -%}
WITH nbsql_compatible AS MATERIALIZED ({{ nbsql.runtime_checked('(' ~ nbsql.stacked_to_merge(['nbsql_given_models']) ~ ')') }}),
nbsql_merged AS ({{ nbsql.combined_batches('add', stack, nbsql.any_side_decays()) }})
{{ nbsql.with_batch_only_like('nbsql_merged', 'nbsql_given_models') }}
{%- endset -%}
WITH nbsql_given_models AS (
    FROM query(array_to_string(
        list_transform(list_concat({{ nbsql.runtime_names(a.models) }}, {{ nbsql.runtime_names(a.other) }}), lambda nbsql__name, nbsql__i:
            '(WITH nbsql_one AS (FROM ' || {{ nbsql.runtime_scan('nbsql__name') }} || ') ' || replace({{ nbsql.literal(side) }}, '@side', CAST(nbsql__i AS VARCHAR)) || ')'),
        ' UNION ALL BY NAME '))
)
{{ nbsql.shielded(work) }}
{%- endmacro %}
