{# With `focus`, a token's points are multiplied by how unevenly the classes use it: 1 - entropy(q) / ln(classes), where
   q is P(token | class) scaled to add up to 1 over the classes. A word that all use alike then counts for nothing.

   To stay sparse, the sums start from "no class has met the token" and are corrected for each that has. #}
{% macro focus_factors() -%}
nbsql_unmet AS (SELECT group_key, feature, k, probability AS p, probability * points AS p_ln_p FROM nbsql_terms WHERE focus AND value IS NULL),
nbsql_factors AS (
    SELECT group_key, feature, value,
        CASE WHEN classes > 1 THEN greatest(1 + ((u.p_ln_p + m.p_ln_p) / (u.p + m.p) - ln(u.p + m.p)) / ln(classes), 0) ELSE 1 END AS factor
    FROM (
        SELECT group_key, feature, value, sum(probability - p) AS p, sum(probability * points - p_ln_p) AS p_ln_p
        FROM nbsql_terms JOIN nbsql_unmet USING (group_key, feature, k) WHERE value IS NOT NULL GROUP BY group_key, feature, value
    ) AS m
    JOIN (
        SELECT group_key, feature, {{ nbsql.as_real('count(*)') }} AS classes, sum(p) AS p, sum(p_ln_p) AS p_ln_p FROM nbsql_unmet GROUP BY group_key, feature
    ) AS u USING (group_key, feature)
)
{%- endmacro %}
