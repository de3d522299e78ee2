{# nb_recalibrate (see sql/measure/recalibration.sql). As in combining.sql, the model is treated as if it had batches. #}
{% macro nb_recalibrate(a) -%}
{% set scores -%}
WITH nbsql_to_calibrate AS MATERIALIZED ({{ nbsql.to_calibrate('nbsql_stored') }}),
{{ nbsql.gather('nbsql_to_calibrate', 'nbsql_numbered_rows', true, labelled=true) }}
{{ nbsql.labelled_scores('nbsql__class') }}
{%- endset -%}
{% set work -%}
WITH nbsql_stored AS MATERIALIZED ({{ nbsql.runtime_checked('nbsql_model_table', batched=true) }}),
nbsql_model AS MATERIALIZED (
    FROM ({{ nbsql.uncalibrated('nbsql_stored') }})
    UNION ALL BY NAME
    SELECT NULL AS batch WHERE false
),
nbsql_fitted AS MATERIALIZED (
    {{ nbsql.fitted_calibration(scores, '(WITH ' ~ nbsql.labels('nbsql_model') ~ ' SELECT k FROM nbsql_labels)') }}
),
nbsql_recalibrated AS ({{ nbsql.recalibrated('nbsql_model', 'nbsql_fitted', true) }})
{{ nbsql.with_batch_only_like('nbsql_recalibrated', 'nbsql_stored') }}
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}
