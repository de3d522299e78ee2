{# An `adjustment` setting adds to the points of one band and class (see sql/tune/adjustments.sql). Its value joins the two. #}

{# nbsql_adjustments (feature, value, k, adjustment). #}
{% macro adjustments() -%}
nbsql_adjustments AS (
    SELECT s.feature, {{ nbsql.member_key('s.value', 2) }} AS value, l.k, s.n * scale AS adjustment
    FROM nbsql_settings AS s
    JOIN nbsql_labels AS l ON {{ nbsql.escaped('l.class_key') }} = {{ nbsql.piece('s.value', 1) }}
    CROSS JOIN nbsql_options
    WHERE s.part = 'adjustment'
)
{%- endmacro %}

{# Rows like those of nbsql.counts. A class that never met a band has no count there, so it gets one of 0 to carry its adjustment. #}
{% macro unmet_bands(model) -%}
SELECT 'count', m.group_key, a.feature, a.value, a.k, 0
    FROM nbsql_adjustments AS a
    JOIN {{ model }} AS m ON m.part = 'count' AND m.feature = a.feature AND m.value = a.value
    JOIN nbsql_labels AS l ON l.class_label = m.class_label
    GROUP BY m.group_key, a.feature, a.value, a.k
    HAVING NOT bool_or(l.k = a.k)
{%- endmacro %}
