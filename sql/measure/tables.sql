{# The model in readable rows. Follows nbsql.smooth with every kind. Feature weights are not applied. #}
{% macro tables_select() -%}
{{ nbsql.bin_descriptions() }},
nbsql_conditional AS (
    SELECT v.group_key, v.feature, v.value, t.k, t.kind, coalesce(c.n, 0) AS n, v.value_total + t.alpha AS smoothed_total,
        f.log_p + coalesce(l.log_p, 0) AS log_p, f.zeros + coalesce(l.zeros, 0) AS zeros
    FROM (SELECT group_key, feature, value, sum(n) AS value_total FROM nbsql_cells WHERE kind <> 'interaction' GROUP BY group_key, feature, value) AS v
    JOIN nbsql_totals AS t ON t.group_key = v.group_key AND t.feature = v.feature
    JOIN nbsql_textbook AS f ON f.part = 'count' AND f.group_key = v.group_key AND f.feature = v.feature AND f.k = t.k
    LEFT JOIN nbsql_textbook AS l ON l.part = 'lift' AND l.group_key = v.group_key AND l.feature = v.feature AND l.value = v.value AND l.k = t.k
    LEFT JOIN nbsql_cells AS c ON c.group_key = v.group_key AND c.feature = v.feature AND c.value = v.value AND c.k = t.k
),
nbsql_readable AS (
    SELECT c.group_key, c.feature, c.kind, {{ nbsql.description('c') }} AS value, c.k, c.n,
        CASE WHEN c.kind = 'bernoulli' THEN CASE WHEN c.zeros > 0 THEN 0 WHEN c.zeros < 0 THEN 1 ELSE 1 / (1 + {{ nbsql.exponential('least(-c.log_p, 700)') }}) END
            WHEN c.kind = 'complement' THEN c.smoothed_total * {{ nbsql.probability('-c.log_p', '-c.zeros') }}
            ELSE {{ nbsql.probability('c.log_p', 'c.zeros') }} END AS probability,
        {{ nbsql.as_real('NULL') }} AS mean, {{ nbsql.as_real('NULL') }} AS std,
        CASE WHEN c.kind = 'binned' THEN CAST(c.value AS INT) ELSE 0 END AS place
    FROM nbsql_conditional AS c
    {{ nbsql.description_joins('c') }}
    UNION ALL
    SELECT p.group_key, '(prior)', 'prior', NULL, p.k, c.n, p.prior, NULL, NULL, 0
    FROM nbsql_priors AS p JOIN nbsql_classes AS c ON c.group_key = p.group_key AND c.k = p.k
    UNION ALL
    SELECT g.group_key, g.feature, 'gaussian', NULL, g.k, coalesce(m.n, 0), NULL, g.mean, sqrt(g.variance), 0
    FROM nbsql_normals AS g LEFT JOIN nbsql_moments AS m ON m.group_key = g.group_key AND m.feature = g.feature AND m.k = g.k
)
SELECT r.feature, r.kind, r.value, l.class_label, r.n, r.probability, r.mean, r.std, r.group_key
FROM nbsql_readable AS r JOIN nbsql_labels AS l ON l.k = r.k
ORDER BY r.group_key, r.kind <> 'prior', r.feature, r.place, r.value, r.k
{%- endmacro %}
