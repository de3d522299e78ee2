{# p = P(token in row | class) = (n + alpha) / (documents + 2 * alpha)

   A document starts from "no token is present", the sum of ln(1 - p) over the vocabulary. Each token that it does
   hold then adds ln(p / (1 - p)). So scoring never visits the absent tokens. #}
{% macro bernoulli_terms() -%}
{% set absent = nbsql.remainder('documents', 'n') -%}
{% set cells = "(SELECT c.*, t.documents FROM nbsql_cells AS c JOIN nbsql_totals AS t
            ON t.group_key = c.group_key AND t.feature = c.feature AND t.k = c.k WHERE c.kind = 'bernoulli') AS nbsql_bernoulli" -%}
SELECT group_key, 'rows' AS part, feature, '' AS value, k, sum(times * log_p) AS log_p, sum(times * zeros) AS zeros
    FROM (
        {#- Every token as if this class had never seen it, then a correction for each that it has. #}
        SELECT group_key, feature, k, vocabulary AS times,
        {{ nbsql.log_fraction(over=[['documents', '1']], under=[['documents', '2']]) }}
        FROM nbsql_totals WHERE kind = 'bernoulli'
        UNION ALL
        SELECT group_key, feature, k, 1,
        {{ nbsql.log_fraction(over=[[absent, '1']], under=[['documents', '1']]) }}
        FROM {{ cells }}
    ) AS nbsql_absences
    GROUP BY group_key, feature, k
    UNION ALL
    SELECT group_key, 'count', feature, '', k,
        {{ nbsql.log_fraction(over=[['0', '1']], under=[['documents', '1']]) }}
    FROM nbsql_totals WHERE kind = 'bernoulli'
    UNION ALL
    SELECT group_key, 'lift', feature, value, k,
        {{ nbsql.log_fraction(over=[['n', '1'], ['documents', '1']], under=[['0', '1'], [absent, '1']]) }}
    FROM {{ cells }}
{%- endmacro %}
