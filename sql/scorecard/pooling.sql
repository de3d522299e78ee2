{# A feature with `band` settings gives points to the values that they list, and counts all its others as one value, (other). That has
   points only if it is listed too. The model still counts each value apart, so a value that it has never met says nothing. #}

{% macro other_key() %}'(other)'{% endmacro %}

{% macro listed_bands() %}(SELECT feature, value FROM nbsql_settings WHERE part = 'band'){% endmacro %}

{# nbsql_pooled_model: `model` with (other) in place of each such value, which moves to `pooled_value`. #}
{% macro pooled_model(model) -%}
nbsql_pooled_model AS {{ nbsql.stored(false) }}(
    SELECT
        m.part, m.group_key, m.feature, m.class_label, m.n,
        CASE WHEN f.feature IS NOT NULL AND b.value IS NULL THEN {{ nbsql.other_key() }} ELSE m.value END AS value,
        CASE WHEN f.feature IS NOT NULL AND b.value IS NULL THEN m.value END AS pooled_value
    FROM {{ model }} AS m
    LEFT JOIN (SELECT DISTINCT feature FROM nbsql_settings WHERE part = 'band') AS f ON f.feature = m.feature
    LEFT JOIN {{ nbsql.listed_bands() }} AS b ON b.feature = m.feature AND b.value = m.value
    WHERE m.part IN ('count', 'rows')
)
{%- endmacro %}

{# A condition on a feature and a value: it is a pool that has no points. #}
{% macro is_silent_pool() -%}
value = {{ nbsql.other_key() }} AND feature IN (
            SELECT feature FROM nbsql_settings WHERE part = 'band' GROUP BY feature HAVING count(CASE value WHEN {{ nbsql.other_key() }} THEN 1 END) = 0)
{%- endmacro %}

{# (group_key, feature, value) for each value in a pool that has points. #}
{% macro pooled_values() -%}
(
        SELECT DISTINCT group_key, feature, pooled_value AS value
        FROM nbsql_pooled_model
        WHERE pooled_value IS NOT NULL AND feature IN (SELECT feature FROM nbsql_settings WHERE part = 'band' AND value = {{ nbsql.other_key() }})
    )
{%- endmacro %}

{# The relation `name`: `scorecard`, in which each of those values has its pool's rows too. #}
{% macro unpooled(scorecard, name) -%}
{{ name }} AS (
    SELECT s.group_key, s.part, s.lookup, s.feature, coalesce(p.value, s.value) AS value, s.k, s.points, s.zeros, s.factor, s.centre, s.slope, s.curve
    FROM {{ scorecard }} AS s
    LEFT JOIN (
        SELECT DISTINCT group_key, feature, CASE WHEN is_member THEN value ELSE {{ nbsql.other_key() }} END AS value, {{ nbsql.other_key() }} AS pool
        FROM {{ nbsql.pooled_values() }} AS nbsql_members
        CROSS JOIN (VALUES (true), (false)) AS nbsql_either(is_member)
    ) AS p ON p.group_key = s.group_key AND p.feature = s.feature AND p.pool = s.value
)
{%- endmacro %}
