{# P(value | class) = (n + alpha) / (class_total + alpha * vocabulary)

   This serves four kinds, which differ only in what was counted: categorical (values), binned (bins), multinomial
   (tokens) and presence (tokens, once a row). #}
{% macro categorical_terms() -%}
SELECT group_key, 'count' AS part, feature, '' AS value, k,
        {{ nbsql.log_fraction(over=[['0', '1']], under=[['class_total', 'vocabulary']]) }}
    FROM nbsql_totals WHERE kind IN ('categorical', 'binned', 'multinomial', 'presence')
    UNION ALL
    SELECT group_key, 'lift', feature, value, k,
        {{ nbsql.log_fraction(over=[['n', '1']], under=[['0', '1']]) }}
    FROM nbsql_cells WHERE kind IN ('categorical', 'binned', 'multinomial', 'presence')
{%- endmacro %}
