{# An interaction adds what two or three features say together beyond what they say apart:
   ln P(a, b | class) - ln(apart), where apart = P(a | class) * P(b | class), and
   P(a, b | class) = (n + vocabulary * apart) / (class_total + vocabulary) is a count shrunk toward independence.
   The members' probabilities are smoothed from the interaction's own counts. An absent third member has p = 1. #}
{% macro interaction_terms() -%}
SELECT group_key, 'count' AS part, feature, '' AS value, k, {{ nbsql.interaction_floor('class_total') }} AS log_p, 0 AS zeros
    FROM nbsql_totals WHERE kind = 'interaction'
    UNION ALL
    SELECT group_key, 'lift', feature, value, k, {{ nbsql.interaction_lift('n', 'p1 * p2 * p3') }}, 0
    FROM (
        SELECT *
        {%- for i in [1, 2, 3] %},
            {{ nbsql.member_share('sum(n) OVER (PARTITION BY group_key, feature, k, key' ~ i ~ ')', 'class_total',
                'max(rank' ~ i ~ ') OVER (PARTITION BY group_key, feature)') }} AS p{{ i }}
        {%- endfor %}
        FROM (
            SELECT c.*, t.class_total, t.vocabulary
            {%- for i in [1, 2, 3] %}, split_part(c.value, '|', {{ i }}) AS key{{ i }},
                dense_rank() OVER (PARTITION BY c.group_key, c.feature ORDER BY split_part(c.value, '|', {{ i }})) AS rank{{ i }}
            {%- endfor %}
            FROM nbsql_cells AS c JOIN nbsql_totals AS t ON t.group_key = c.group_key AND t.feature = c.feature AND t.k = c.k
            WHERE c.kind = 'interaction'
        ) AS nbsql_members
    ) AS nbsql_interactions
{%- endmacro %}

{% macro interaction_floor(class_total) %}ln(vocabulary / ({{ class_total }} + vocabulary)){% endmacro %}
{% macro interaction_lift(n, apart) %}ln(1 + {{ n }} / (vocabulary * {{ apart }})){% endmacro %}
{% macro member_share(n, class_total, values) %}({{ n }} + alpha) / ({{ class_total }} + alpha * {{ values }}){% endmacro %}
