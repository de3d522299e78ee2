{# A feature with `band` settings gives points to the values that they list, and counts all its others as one value, (other). The model
   still counts each value apart, so a value that it has never met says nothing. #}

{% macro other_key() %}'(other)'{% endmacro %}

{# The least share of the rows, and the fewest rows, that a band should have. #}
{% macro band_limits() %}{{ return({'least_share': 0.01, 'least_rows': 20}) }}{% endmacro %}

{% macro listed_bands() %}(SELECT feature, value FROM nbsql_settings WHERE part = 'band'){% endmacro %}

{# nbsql_pooled_model: `model` with (other) in place of each such value, which moves to `pooled_value`.
   nbsql_pools (group_key, feature, has_points): a pool has points if it is listed too, or if it is of categories and has grown as large as a
   band must be. Tuning makes alpha worth one row. #}
{% macro pooled_model(model) -%}
{% set limits = nbsql.band_limits() -%}
{% set bands = 'SELECT * FROM ' ~ nbsql.listed_bands() ~ ' AS nbsql_listed' -%}
nbsql_listed_bands AS ({{ nbsql.few(bands) if nbsql.vectorised() else bands }}),
nbsql_pooled_features AS (SELECT DISTINCT feature FROM nbsql_listed_bands),
nbsql_pooled_model AS {{ nbsql.stored(false) }}(
    SELECT
        m.part, m.group_key, m.feature, m.class_label, m.n,
        CASE WHEN f.feature IS NOT NULL AND b.value IS NULL THEN {{ nbsql.other_key() }} ELSE m.value END AS value,
        CASE WHEN f.feature IS NOT NULL AND b.value IS NULL THEN m.value END AS pooled_value
    FROM {{ model }} AS m
    LEFT JOIN nbsql_pooled_features AS f ON f.feature = m.feature
    LEFT JOIN nbsql_listed_bands AS b ON b.feature = m.feature AND b.value = m.value
    WHERE m.part IN ('count', 'rows')
),
nbsql_pools AS (
    SELECT
        group_key, feature,
        bool_or(is_listed) OR max(kind) = 'categorical'
            AND sum(CASE WHEN pooled_value IS NOT NULL THEN n ELSE 0 END) >= greatest({{ limits.least_share }} * sum(n), {{ limits.least_rows }} * max(alpha)) AS has_points
    FROM nbsql_pooled_model
    JOIN (SELECT feature, bool_or(value = {{ nbsql.other_key() }}) AS is_listed FROM nbsql_settings WHERE part = 'band' GROUP BY feature) AS nbsql_banded USING (feature)
    JOIN nbsql_features USING (feature)
    GROUP BY group_key, feature
)
{%- endmacro %}

{# (group_key, feature, value) for each value in a pool that has points. #}
{% macro pooled_values() -%}
(
        SELECT DISTINCT group_key, feature, pooled_value AS value
        FROM nbsql_pooled_model
        JOIN nbsql_pools USING (group_key, feature)
        WHERE pooled_value IS NOT NULL AND has_points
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
