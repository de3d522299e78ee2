{# The model in readable rows: each kind's formula, for every value and class. Follows nbsql.scorecard_steps with every kind.
   Feature weights are not applied. #}
{% macro tables_select() -%}
{{ nbsql.bin_descriptions() }},
nbsql_every_cell AS (
    SELECT t.*, v.value, coalesce(c.n, 0) AS n, 1 AS times
    FROM nbsql_totals AS t
    JOIN (SELECT DISTINCT group_key, feature, value FROM nbsql_counts WHERE part = 'count') AS v ON v.group_key = t.group_key AND v.feature = t.feature
    LEFT JOIN nbsql_counts AS c ON c.part = 'count' AND c.group_key = t.group_key AND c.feature = t.feature AND c.value = v.value AND c.k = t.k
),
nbsql_readable AS (
    SELECT c.group_key, c.feature, c.kind, {{ nbsql.description('c') }} AS value, c.k, c.n,
        CASE WHEN c.probability < sqrt({{ nbsql.least_alpha() }}) AND c.alpha <= {{ nbsql.least_alpha() }} THEN 0 ELSE c.probability END AS probability,
        {{ nbsql.as_real('NULL') }} AS mean, {{ nbsql.as_real('NULL') }} AS std, CASE WHEN nbsql_named.reads = 'bin' THEN CAST(c.value AS INT) ELSE 0 END AS place
    FROM (
    {{ nbsql.by_formula(nbsql.kinds() | rejectattr('reads', 'in', ['number', 'members']) | list, 'nbsql_every_cell', 'group_key, feature, kind, value, k, n, alpha, probability') }}
    ) AS c
    {{ nbsql.description_joins('c') }}
    UNION ALL
    SELECT group_key, '(prior)', 'prior', NULL, k, n, prior, NULL, NULL, 0 FROM nbsql_priors
    UNION ALL
    SELECT group_key, feature, kind, NULL, k, own_n, NULL, centre, std, 0 FROM nbsql_curves
)
SELECT r.feature, r.kind, r.value, l.class_label, r.n, r.probability, r.mean, r.std, r.group_key
FROM nbsql_readable AS r JOIN nbsql_labels AS l ON l.k = r.k
ORDER BY r.group_key, r.kind <> 'prior', r.feature, r.place, r.value, r.k
{%- endmacro %}
