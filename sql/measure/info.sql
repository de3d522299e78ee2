{# One row that says what a model is. Where merged models were validated apart, it gives the worse scores. `validation` ends with up to
   two cautions. majority_accuracy is that of the validated rows, or else of all the rows counted. #}
{% macro info_query(model) -%}
WITH nbsql_inspected AS ({{ nbsql.stacked([model]) }}),
{{ nbsql.features('nbsql_inspected') }}
SELECT {{ nbsql.digest(nbsql.contents('nbsql_inspected')) }} AS model_id, label, classes, CAST((
        SELECT count(*) FROM nbsql_features
        WHERE weight <> 0 AND feature NOT IN (SELECT feature FROM nbsql_settings WHERE part = 'dimension' AND n > 1)
    ) AS INT) AS features,
    n, coalesce(how || '. ' || cautions, how, cautions) AS validation, validated_accuracy, validated_log_loss,
    coalesce(majority_accuracy, largest / n) AS majority_accuracy, validated_roc_auc
FROM (
    SELECT {{ nbsql.setting('label', 'value') }} AS label, CAST(count(DISTINCT class_label) AS INT) AS classes, coalesce(sum(CASE part WHEN 'class' THEN n END), 0) AS n,
        {{ nbsql.setting('validated_accuracy', 'value') }} || coalesce({{ nbsql.setting('override', "', before overrides'") }}, '') AS how,
        {{ nbsql.setting('caution', 'value') }} || coalesce(' ' || nullif(min(CASE part WHEN 'caution' THEN value END), {{ nbsql.setting('caution', 'value') }}), '') AS cautions,
        min(CASE part WHEN 'validated_accuracy' THEN n END) AS validated_accuracy,
        {{ nbsql.setting('validated_log_loss') }} AS validated_log_loss,
        {{ nbsql.setting('majority_accuracy') }} AS majority_accuracy,
        min(CASE part WHEN 'validated_roc_auc' THEN n END) AS validated_roc_auc
    FROM nbsql_inspected
) AS nbsql_summary
CROSS JOIN (
    SELECT max(n) AS largest FROM (SELECT sum(n) AS n FROM nbsql_inspected WHERE part = 'class' GROUP BY class_label) AS nbsql_class_sizes
) AS nbsql_commonest
{%- endmacro %}
