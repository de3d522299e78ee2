{# Model tables add and subtract. #}

{% macro model_columns() %}part, group_key, feature, value, class_label, n, mean, m2{% endmacro %}

{# One row for each key of `relation`, whose class is in `class` (one or more columns). #}
{% macro added(relation, class) -%}
{% set keys = 'part, group_key, feature, value, ' ~ class -%}
SELECT {{ keys }}, sum(n) AS n, min(mean) AS mean, {{ nbsql.as_real('NULL') }} AS m2
    FROM {{ relation }} WHERE part IN ('class', 'count', 'rows') GROUP BY {{ keys }}
    UNION ALL
    SELECT {{ keys }}, n, mean, greatest(m2, 0) FROM (
    {{ nbsql.pooled('(SELECT * FROM ' ~ relation ~ " WHERE part = 'moments') AS nbsql_parts", keys) }}
    ) AS nbsql_pooled
{%- endmacro %}

{# The rows of `settings` (part, feature, value, n), to follow counts in a UNION ALL. #}
{% macro setting_rows(settings) -%}
SELECT part, '', feature, value, NULL, n, NULL, NULL FROM {{ settings }}
{%- endmacro %}

{# The settings of `model`, which may be a stack, once each. To follow counts in a UNION ALL. #}
{% macro carried_settings(model) -%}
SELECT DISTINCT part, '', feature, value, class_label, n, mean, m2 FROM {{ model }} WHERE part NOT IN ('format', {{ nbsql.count_parts() }})
    UNION ALL
    {{ nbsql.setting_rows('(' ~ nbsql.next_format(model) ~ ') AS nbsql_next') }}
{%- endmacro %}

{% macro stacked(models) -%}
{% for model in models %}SELECT {{ nbsql.model_columns() }} FROM {{ model }} AS nbsql_part{{ '\n    UNION ALL\n    ' if not loop.last else '' }}{% endfor %}
{%- endmacro %}

{# `other`, whose label came in another type, with the class values and the enum order that `model` has. #}
{% macro aligned(model, other) -%}
WITH nbsql_known AS (SELECT value, min(class_label) AS class_label, min(mean) AS place FROM {{ model }} WHERE part = 'class' GROUP BY value)
SELECT o.part, o.group_key, o.feature, o.value, coalesce(b.class_label, o.class_label) AS class_label, o.n,
    CASE WHEN o.part <> 'class' THEN o.mean WHEN b.value IS NOT NULL OR (SELECT count(*) > count(place) FROM nbsql_known) THEN b.place ELSE o.mean END AS mean, o.m2
FROM {{ other }} AS o
LEFT JOIN (SELECT DISTINCT class_label, value FROM {{ other }} WHERE part = 'class') AS c ON c.class_label = o.class_label
LEFT JOIN nbsql_known AS b ON b.value = c.value
{%- endmacro %}

{# `model` is several models stacked, whose settings are known to be equal. #}
{% macro merged(model) -%}
{{ nbsql.added(model, 'class_label') }}
    UNION ALL
    {{ nbsql.carried_settings(model) }}
{%- endmacro %}

{# `model` less the counts in `gone`. What is within rounding of zero is zero, so vanished values and classes leave. #}
{% macro subtracted(model, gone) -%}
{% set keys = 'part, group_key, feature, value, class_label' -%}
{% set nothing = 'abs(n) <= least(1e-9 * gross, 1e-3)' -%}
WITH nbsql_signed AS (
    {{ nbsql.added(model, 'class_label') }}
    UNION ALL
    SELECT {{ keys }}, -n, mean, -m2 FROM {{ gone }} WHERE part IN ({{ nbsql.count_parts() }})
),
nbsql_rest AS (
    SELECT {{ keys }}, n, mean, {{ nbsql.as_real('NULL') }} AS m2, n < 0 AS overdrawn
    FROM (
        SELECT {{ keys }}, sum(n) AS n, sum(abs(n)) AS gross, min(mean) AS mean
        FROM nbsql_signed WHERE part <> 'moments' GROUP BY {{ keys }}
    ) AS nbsql_sums
    WHERE NOT {{ nothing }}
    UNION ALL
    {#- Where no spread is left, the mean sheds its rounding error too, or equal classes would seem to differ. #}
    SELECT {{ keys }}, n, CASE WHEN m2 <= noise AND grid > 1e-200 THEN round(mean * (1 / grid)) / (1 / grid) ELSE mean END,
        CASE WHEN m2 > noise THEN m2 ELSE 0 END, n < 0 OR m2 < -1e6 * noise - 1e-18 * gross * (1 + centre * centre)
    FROM (
        SELECT *, CASE WHEN noise > 0 THEN power(1e1, ceil(log10(1e-14 * (abs(mean) + abs(centre)) * gross / abs(n)))) END AS grid
        FROM (
    {{ nbsql.pooled("(SELECT * FROM nbsql_signed WHERE part = 'moments') AS nbsql_parts", keys) }}
        ) AS nbsql_pooled
        WHERE NOT {{ nothing }}
    ) AS nbsql_gridded
)
SELECT r.part, r.group_key, r.feature, r.value, r.class_label,
    CASE WHEN r.overdrawn OR c.class_label IS NULL THEN {{ nbsql.fail("'These rows cannot be forgotten, because the model does not hold them: '
        || CASE WHEN r.part = 'class' THEN 'the rows' ELSE 'the count of \"' || r.feature || '\"' END
        || CASE WHEN r.part = 'count' THEN ' = \"' || r.value || '\"' ELSE '' END
        || ' in class \"' || " ~ nbsql.as_text('r.class_label') ~ " || '\" would go below zero.'") }} ELSE r.n END AS n,
    r.mean, r.m2
FROM nbsql_rest AS r
LEFT JOIN (SELECT DISTINCT group_key, class_label FROM nbsql_rest WHERE part = 'class') AS c ON c.group_key = r.group_key AND c.class_label = r.class_label
UNION ALL
{{ nbsql.carried_settings(model) }}
{%- endmacro %}

{# Features that kept so little of their spread that subtraction cannot have been exact. #}
{% macro blurred(before, after) -%}
SELECT DISTINCT a.feature
FROM {{ after }} AS a
JOIN {{ before }} AS b ON b.part = a.part AND b.group_key = a.group_key AND b.feature = a.feature AND b.class_label = a.class_label
WHERE a.part = 'moments' AND a.n > 1 AND a.m2 < 1e-7 * b.m2 AND sqrt(b.m2 / b.n) > 1e-14 * abs(b.mean)
ORDER BY 1
{%- endmacro %}

{# Whole queries over relations. #}

{# One model from two that counted the same rows under the same settings, but each only some of the features. #}
{% macro side_by_side(first, second, batch) -%}
{{ nbsql.sealed('SELECT * FROM ' ~ first ~ ' UNION ALL SELECT * FROM ' ~ second ~ " WHERE class_label IS NOT NULL AND part <> 'class'", batch) }}
{%- endmacro %}

{% macro merge_query(models) -%}
WITH {{ nbsql.ctes({'nbsql_stacked': nbsql.stacked(models)}) }}nbsql_merged AS (
    {{ nbsql.merged('nbsql_stacked') }}
)
{{ nbsql.sealed('SELECT * FROM nbsql_merged') }}
{%- endmacro %}

{% macro forget_query(model, gone) -%}
WITH {{ nbsql.ctes({'nbsql_before': nbsql.stacked([model]), 'nbsql_gone': nbsql.stacked([gone])}) }}nbsql_after AS (
{{ nbsql.subtracted('nbsql_before', 'nbsql_gone') }}
)
{{ nbsql.sealed('SELECT * FROM nbsql_after') }}
{%- endmacro %}
