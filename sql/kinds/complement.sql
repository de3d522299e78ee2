{# A token scores -ln P(token | every other class), where
   P(token | every other class) = (value_total - n + alpha) / (total - class_total + alpha * vocabulary).

   ln(value_total + alpha) is added for every class alike. That changes no probability, and leaves the classes that
   never saw a token with one shared term. #}
{% macro complement_terms() -%}
SELECT group_key, 'count' AS part, feature, '' AS value, k,
        {{ nbsql.log_fraction(over=[[nbsql.remainder('total', 'class_total'), 'vocabulary']], under=[]) }}
    FROM nbsql_totals WHERE kind = 'complement'
    UNION ALL
    SELECT group_key, 'lift', feature, value, k,
        {{ nbsql.log_fraction(over=[['value_total', '1']], under=[[nbsql.remainder('value_total', 'n'), '1']]) }}
    FROM (
        SELECT *, sum(n) OVER (PARTITION BY group_key, feature, value) AS value_total
        FROM nbsql_cells WHERE kind = 'complement'
    ) AS nbsql_complement
{%- endmacro %}
