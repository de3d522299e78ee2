{# The format row. Its n is the version. From format 2, `mean` is the number of rows of counts that came with it, and
   `value` says whether the model keeps format 1's keys, in which long decimals are rounded. #}

{# The newest format. A model that has none of its new kinds of row is written in format 2, which older releases can open. #}
{% macro format_version() %}{{ return(3) }}{% endmacro %}

{# The settings that format 2 lacks. #}
{% macro format_3_parts() -%}
'batch_column', 'decay_by', 'scale', 'validated_roc_auc', 'majority_accuracy', 'considered', 'tuned_with', 'band', 'adjustment', 'monotone', 'override', 'landmark', 'dimension'
{%- endmacro %}

{# A condition on a model's rows: true of some row if its keys are rounded. #}
{% macro rounds_keys() %}(part = 'format' AND (n < 2 OR value = 'rounded')){% endmacro %}

{# The format row (part, feature, value, n) of a model that goes on from the rows of `model`. #}
{% macro next_format(model) -%}
SELECT 'format' AS part, '' AS feature, CASE WHEN count(CASE part WHEN 'format' THEN 1 END) > 0 THEN 'rounded' ELSE '' END AS value,
        CASE WHEN count(CASE WHEN part <> 'format' THEN 1 END) > 0 THEN {{ nbsql.real(3) }} ELSE {{ nbsql.real(2) }} END AS n
    FROM {{ model }} WHERE {{ nbsql.rounds_keys() }} OR part IN ({{ nbsql.format_3_parts() }}) OR part = 'type' AND value = 'clock'
{%- endmacro %}

{# The rows of `select`, a model with one format row (in each batch), with their number written into that row.
   Spark warns of a window with no partitions, so a model without batches is one partition. In DuckDB that would hold all the rows. #}
{% macro sealed(select, batch=false) -%}
{% if nbsql.vectorised() and not batch -%}
SELECT * FROM (
WITH nbsql_unsealed AS (
    {{ select }}
)
SELECT {{ nbsql.model_columns() }} FROM nbsql_unsealed WHERE part IS DISTINCT FROM 'format'
UNION ALL
SELECT part, group_key, feature, value, class_label, n, (SELECT count(class_label) FROM nbsql_unsealed), m2 FROM nbsql_unsealed WHERE part = 'format'
)
{%- else -%}
SELECT {{ 'batch, ' if batch else '' }}part, group_key, feature, value, class_label, n,
    CASE WHEN part = 'format' THEN count(class_label) OVER (PARTITION BY {{ 'batch' if batch else "part = ''" }}) ELSE mean END AS mean, m2
FROM (
    {{ select }}
) AS nbsql_unsealed
{%- endif %}
{%- endmacro %}

{# (place, message) if `model` joins rounded keys to keys that rounding would change. Follows nbsql.model_summaries.
   Integer types were never rounded. That shows where a long key has more rows than the exact models could have given. #}
{% macro mixed_keys(model, place) -%}
SELECT {{ place }}, 'These models cannot be combined: one holds the number ' || min(value)
        || ', and another rounds such numbers, as format 1 did. Train that one again, or pass it as the settings of the others.'
    FROM (
        SELECT m.part, m.feature, m.value, count(*) AS copies, max(k.exact) AS exact
        FROM {{ model }} AS m
        JOIN (
            SELECT part, feature, family, exact
            FROM {{ nbsql.category_columns() }} AS nbsql_categories
            CROSS JOIN nbsql_stack
            WHERE exact BETWEEN 1 AND models - 1
        ) AS k ON k.part = m.part AND k.feature = m.feature
        {#- This names both sides, so it comes after the join. DuckDB then stops reading the model at once if k is empty. #}
        WHERE CASE k.family WHEN 'number' THEN {{ nbsql.is_long('m.value') }} END
        GROUP BY m.part, m.feature, m.value, m.group_key, m.class_label
    ) AS nbsql_long
    GROUP BY part, feature
    HAVING max(copies) <= max(exact)
{%- endmacro %}

{# The model table of `counts`, a SELECT of a model's columns, under `settings`: (part, feature, value, n) to follow FROM. #}
{% macro model_of(counts, settings) -%}
{{ nbsql.sealed(counts ~ '\n    UNION ALL\n    ' ~ nbsql.setting_rows(settings)) }}
{%- endmacro %}

{# The same with a first column, batch: a stack of a model for each row of `batches`. #}
{% macro batched_model_of(counts, settings, batches) -%}
{{ nbsql.sealed('SELECT batch, ' ~ nbsql.model_columns() ~ ' FROM (' ~ counts ~ ") AS nbsql_batched\n    UNION ALL SELECT batch, part, '', feature, value, NULL, n, NULL, NULL FROM "
    ~ settings ~ ' CROSS JOIN ' ~ batches, true) }}
{%- endmacro %}

{# The rows of `model`, in format 3, with more `settings` (new_part, new_feature, new_value, new_n) to follow FROM. Each model of a stack
   gets a copy, and if it is `batched`, they keep that column. #}
{% macro with_settings(model, settings, batched) -%}
{% set batch = 'batch, ' if batched else '' -%}
SELECT {{ batch }}part, group_key, feature, CASE WHEN {{ nbsql.rounds_keys() }} THEN 'rounded' ELSE value END AS value, class_label,
    CASE part WHEN 'format' THEN {{ nbsql.real(3) }} ELSE n END AS n,
    CASE WHEN part = 'format' AND n < 2 THEN 0 ELSE mean END AS mean, m2
FROM {{ model }}
UNION ALL
SELECT {{ batch }}new_part, '', new_feature, new_value, NULL, new_n, NULL, NULL
FROM {{ model }}
CROSS JOIN {{ settings }}
WHERE part = 'format'
{%- endmacro %}
