{# With `focus`, a token's term is multiplied by how unevenly the classes use it: 1 - entropy(q) / ln(classes), where
   q is P(token | class) scaled to add up to 1 over the classes. A word that all use alike then counts for nothing.

   To stay sparse, the sums start from "no class has seen the token" and are corrected for each that has. #}
{% macro focus_factors() -%}
nbsql_unseen AS (
    SELECT t.group_key, t.feature, t.k, t.log_p, t.zeros, {{ nbsql.probability('t.log_p', 't.zeros') }} AS p
    FROM nbsql_textbook AS t JOIN nbsql_features AS f ON f.feature = t.feature
    WHERE t.part = 'count' AND f.focus <> 0
),
nbsql_factors AS (
    SELECT s.group_key, s.feature, s.value,
        CASE WHEN u.classes > 1 THEN greatest(1 + ((u.p_log_p + s.p_log_p) / (u.p + s.p) - ln(u.p + s.p)) / ln(u.classes), 0) ELSE 1 END AS factor
    FROM (
        SELECT l.group_key, l.feature, l.value, sum({{ nbsql.exponential('u.log_p + l.log_p') }} - u.p) AS p,
            sum({{ nbsql.exponential('u.log_p + l.log_p') }} * (u.log_p + l.log_p) - u.p * u.log_p) AS p_log_p
        FROM nbsql_textbook AS l JOIN nbsql_unseen AS u ON u.group_key = l.group_key AND u.feature = l.feature AND u.k = l.k
        WHERE l.part = 'lift' GROUP BY l.group_key, l.feature, l.value
    ) AS s
    JOIN (
        SELECT group_key, feature, {{ nbsql.as_real('count(*)') }} AS classes, sum(p) AS p, sum(p * log_p) AS p_log_p
        FROM nbsql_unseen GROUP BY group_key, feature
    ) AS u ON u.group_key = s.group_key AND u.feature = s.feature
)
{%- endmacro %}
