{# Model tables add and subtract. #}

{% macro model_columns() %}part, group_key, feature, value, class_label, n, mean, m2{% endmacro %}

{# The aggregate for `mean` in a row that is not of moments: a class's rank, or the newest time in a slot. #}
{% macro rank_or_newest() %}CASE part WHEN 'times' THEN max(mean) ELSE min(mean) END{% endmacro %}

{# One row for each key of `relation`, whose class is in `class` (one or more columns). #}
{% macro added(relation, class) -%}
{% set keys = 'part, group_key, feature, value, ' ~ class -%}
SELECT {{ keys }}, sum(n) AS n, {{ nbsql.rank_or_newest() }} AS mean, {{ nbsql.as_real('NULL') }} AS m2
    FROM {{ relation }} WHERE part IN ('class', 'count', 'rows', 'times') GROUP BY {{ keys }}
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

{# `other`, whose label came in another type, with the class values and the enum order that `model` has. DuckDB only. #}
{% macro aligned(model, other) -%}
WITH nbsql_known AS (SELECT value, min(class_label) AS class_label, min(mean) AS place FROM {{ model }} WHERE part = 'class' GROUP BY value)
SELECT o.* REPLACE (
    coalesce(b.class_label, o.class_label) AS class_label,
    CASE WHEN o.part <> 'class' THEN o.mean WHEN b.value IS NOT NULL OR (SELECT count(*) > count(place) FROM nbsql_known) THEN b.place ELSE o.mean END AS mean)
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

{# The counts of `model` less those in `gone`. What is within rounding of zero is zero, so vanished values and classes leave.
   If `batched`, both have a column batch_key, and so has the result. If `strict`, a variance that has lost its digits is an error.
   If it `decays`, which may be SQL, far smaller counts are real, and the least weight (see decay.sql) may be taken away more than once. #}
{% macro remaining(model, gone, batched=false, strict=true, decays=false) -%}
{% set batch = ', batch_key' if batched else '' -%}
{% set keys = 'part, group_key, feature, value, class_label' ~ batch -%}
{% set nothing = nbsql.choose(decays, '(n BETWEEN -1e-11 * gross - 1e-80 AND 1e-11 * gross)', 'abs(n) <= least(1e-9 * gross, 1e-3)') -%}
WITH nbsql_signed AS (
    {{ nbsql.added(model, 'class_label' ~ batch) }}
    UNION ALL
    SELECT {{ keys }}, -n, mean, -m2 FROM {{ gone }} WHERE part IN ({{ nbsql.count_parts() }})
),
nbsql_rest_moments AS (
    {#- Where no spread is left, the mean sheds its rounding error too, or equal classes would seem to differ. #}
    SELECT {{ keys }}, n, noise, grid,
        CASE WHEN m2 <= noise AND grid > 1e-200 THEN round(mean * (1 / grid)) / (1 / grid) ELSE mean END AS mean,
        CASE WHEN m2 > noise THEN m2 ELSE 0 END AS m2,
        n < 0 OR m2 < -1e6 * noise - 1e-18 * gross * (1 + centre * centre) AS overdrawn
    FROM (
        SELECT *, CASE WHEN noise > 0 THEN power(1e1, ceil(log10(1e-14 * (abs(mean) + abs(centre)) * gross / abs(n)))) END AS grid
        FROM (
    {{ nbsql.pooled("(SELECT * FROM nbsql_signed WHERE part = 'moments') AS nbsql_parts", keys) }}
        ) AS nbsql_pooled
        WHERE NOT {{ nothing }}
    ) AS nbsql_gridded
),
nbsql_rest AS (
    SELECT {{ keys }}, n, mean, {{ nbsql.as_real('NULL') }} AS m2, n < 0 AS overdrawn, false AS blurred
    FROM (
        SELECT {{ keys }}, sum(n) AS n, sum(abs(n)) AS gross, {{ nbsql.rank_or_newest() }} AS mean
        FROM nbsql_signed WHERE part <> 'moments' GROUP BY {{ keys }}
    ) AS nbsql_sums
    WHERE NOT {{ nothing }}
    UNION ALL
    SELECT {{ keys }}, n, mean, m2, overdrawn, {{ nbsql.is_blurred() if strict else 'false' }} FROM nbsql_rest_moments
)
SELECT r.{{ keys.split(', ') | join(', r.') }},
    CASE WHEN r.overdrawn OR c.class_label IS NULL THEN {{ nbsql.fail("'These rows cannot be forgotten, because the model does not hold them: '
        || CASE WHEN r.part = 'class' THEN 'the rows' WHEN r.part = 'times' THEN 'the rows of that time' ELSE 'the count of \"' || r.feature || '\"' END
        || CASE WHEN r.part = 'count' THEN ' = \"' || r.value || '\"' ELSE '' END
        || ' in class \"' || " ~ nbsql.as_text('r.class_label') ~ " || '\" would go below zero.'"
        ~ (" || ' If the model has batches, each row is taken from its own, so name that column as batch.'" if batched else '')) }}
    {%- if strict %}
        WHEN r.blurred THEN {{ nbsql.fail("'These rows cannot be forgotten: in \"' || r.feature || '\" they lie so far from the rest of class \"' || "
        ~ nbsql.as_text('r.class_label') ~ " || '\" that the model has not kept the digits of its variance. Train again without them.'") }}
    {%- endif %}
        ELSE r.n END AS n,
    r.mean, r.m2
FROM nbsql_rest AS r
LEFT JOIN (SELECT DISTINCT group_key, class_label{{ batch }} FROM nbsql_rest WHERE part = 'class') AS c
    ON c.group_key = r.group_key AND c.class_label = r.class_label{{ ' AND c.batch_key = r.batch_key' if batched else '' }}
{%- endmacro %}

{# Whether rounding could hide a spread that matters in a row of nbsql_rest_moments. A class may really be constant, so the error is
   held against what is left of the feature in all classes. If that is constant too, it is held against the value, or against 1 if the value is 0 or larger.
   A single row has no spread, and only its mean can be in doubt. #}
{% macro is_blurred() -%}
{% set feature = 'OVER (PARTITION BY group_key, feature)' -%}
{% set spread = '(max(sqrt(m2 / abs(n))) ' ~ feature ~ ' + max(mean) ' ~ feature ~ ' - min(mean) ' ~ feature ~ ')' -%}
1e4 * noise > m2 AND 1e4 * CASE WHEN abs(n - 1) < 1e-9 THEN 1e2 * grid ELSE sqrt(noise / abs(n)) END
        > CASE WHEN 1e12 * {{ spread }} > abs(mean) THEN {{ spread }} WHEN mean = 0 THEN 1 ELSE least(abs(mean), 1) END
{%- endmacro %}

{# The model that is left, with its settings. #}
{% macro subtracted(model, gone, strict) -%}
{{ nbsql.remaining(model, gone, strict=strict) }}
UNION ALL
{{ nbsql.carried_settings(model) }}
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
{{ nbsql.subtracted('nbsql_before', 'nbsql_gone', strict=true) }}
)
{{ nbsql.sealed('SELECT * FROM nbsql_after') }}
{%- endmacro %}
