{# One row that says what a model is. Where merged models were validated apart, it gives the worse scores. `validation` ends with up to two cautions. #}
{% macro info_query(model) -%}
WITH nbsql_inspected AS ({{ nbsql.stacked([model]) }}),
{{ nbsql.features('nbsql_inspected') }}
SELECT {{ nbsql.digest(nbsql.contents('nbsql_inspected')) }} AS model_id, label, classes, CAST((SELECT count(*) FROM nbsql_features WHERE weight <> 0) AS INT) AS features,
    n, validation, validated_accuracy, validated_log_loss
FROM (
    SELECT {{ nbsql.setting('label', 'value') }} AS label, CAST(count(DISTINCT class_label) AS INT) AS classes, coalesce(sum(CASE part WHEN 'class' THEN n END), 0) AS n,
        {{ nbsql.setting('validated_accuracy', 'value') }} || coalesce('. ' || {{ nbsql.setting('caution', 'value') }}, '')
            || coalesce(' ' || nullif(min(CASE part WHEN 'caution' THEN value END), {{ nbsql.setting('caution', 'value') }}), '') AS validation,
        min(CASE part WHEN 'validated_accuracy' THEN n END) AS validated_accuracy,
        {{ nbsql.setting('validated_log_loss') }} AS validated_log_loss
    FROM nbsql_inspected
) AS nbsql_summary
{%- endmacro %}
