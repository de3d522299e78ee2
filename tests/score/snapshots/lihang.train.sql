WITH nbsql_labelled AS NOT MATERIALIZED (
    SELECT nbsql_source."y" AS nbsql__label, 1 AS nbsql__weight,
        nbsql_source."x1" AS nbsql__v1,
        (nbsql_source."x2" COLLATE "C") AS nbsql__v2
    FROM "lihang" AS nbsql_source
    WHERE nbsql_source."y" IS NOT NULL
),
nbsql_values_1_sets AS (
    SELECT nbsql__label, nbsql__v1, nbsql__v2, GROUPING(nbsql__v1, nbsql__v2) AS set_id, CAST(count(*) AS DOUBLE) AS n
    FROM (
        SELECT nbsql__label, nbsql__weight, nbsql__v1, nbsql__v2
        FROM nbsql_labelled
    ) AS nbsql_discrete
    GROUP BY GROUPING SETS ((nbsql__label, nbsql__v1), (nbsql__label, nbsql__v2))
),
nbsql_values_1 AS (
    SELECT nbsql__label, n,
        CASE set_id WHEN 1 THEN 'x1' WHEN 2 THEN 'x2' END AS feature,
        CASE set_id
            WHEN 1 THEN CAST(nbsql__v1 AS VARCHAR)
            WHEN 2 THEN nfc_normalize(nbsql__v2) END AS value
    FROM nbsql_values_1_sets
),
nbsql_discrete_counts AS (
    SELECT nbsql__label, 'class' AS part, '' AS feature, '' AS value, CAST(count(*) AS DOUBLE) AS n FROM nbsql_labelled GROUP BY nbsql__label
    UNION ALL SELECT nbsql__label, 'count', feature, value, n FROM nbsql_values_1 WHERE value IS NOT NULL
),
nbsql_counted AS (
    SELECT *, CAST(NULL AS DOUBLE) AS mean, CAST(NULL AS DOUBLE) AS m2 FROM nbsql_discrete_counts
),
nbsql_keyed AS (
    SELECT part, decode(encode(CAST('' AS VARCHAR))) AS group_key, feature, decode(encode(CASE WHEN part = 'class' THEN CAST(nbsql__label AS VARCHAR) ELSE value END)) AS value,
        nbsql__label AS class_label, n,
        CASE WHEN part = 'class' THEN CAST(NULL AS DOUBLE) ELSE mean END AS mean, m2
    FROM nbsql_counted
),
nbsql_added AS (
    SELECT part, group_key, feature, value, class_label, sum(n) AS n, CASE part WHEN 'times' THEN max(mean) ELSE min(mean) END AS mean, CAST(NULL AS DOUBLE) AS m2
    FROM nbsql_keyed WHERE part IN ('class', 'count', 'rows', 'times') GROUP BY part, group_key, feature, value, class_label
    UNION ALL
    SELECT part, group_key, feature, value, class_label, n, mean, greatest(m2, 0) FROM (
    SELECT part, group_key, feature, value, class_label, n, gross, centre, centre + (shift / nullif(n, 0)) AS mean, m2 - shift * (shift / nullif(n, 0)) AS m2,
        1e-13 * (bulk + abs(shift * (shift / nullif(n, 0)))) + 2e-15 * abs((centre) * (shift / nullif(n, 0)) * (gross)) AS noise
    FROM (
        SELECT part, group_key, feature, value, class_label, min(centre) AS centre, sum(n) AS n, sum(abs(n)) AS gross, sum((n) * (mean - centre)) AS shift,
            sum((m2) + (n) * (mean - centre) * (mean - centre)) AS m2, sum(abs((m2)) + abs((n)) * (mean - centre) * (mean - centre)) AS bulk
        FROM (SELECT *, first_value(mean) OVER (PARTITION BY part, group_key, feature, value, class_label ORDER BY n DESC, mean) AS centre FROM (SELECT * FROM nbsql_keyed WHERE part = 'moments') AS nbsql_parts) AS nbsql_centred
        GROUP BY part, group_key, feature, value, class_label
    ) AS nbsql_summed
    ) AS nbsql_pooled
)
SELECT * FROM (
WITH nbsql_unsealed AS (
    SELECT part, group_key, feature, value, class_label, n, mean, m2 FROM nbsql_added
    UNION ALL
    SELECT part, '', feature, value, NULL, n, NULL, NULL FROM (SELECT part, feature, value, CAST(n AS DOUBLE) AS n FROM (VALUES
        ('format', '', '', '2.0'),
        ('label', '', 'y', NULL),
        ('type', 'x1', 'number', NULL),
        ('type', 'x2', 'text', NULL),
        ('type', 'y', 'number', NULL),
        ('alpha', '', '', '1.0'),
        ('prior_alpha', '', '', '0.0'),
        ('var_smoothing', '', '', '1e-09'),
        ('kind', 'x1', 'categorical', NULL),
        ('kind', 'x2', 'categorical', NULL),
        ('column', 'x1', 'x1', NULL),
        ('column', 'x2', 'x2', NULL)
    ) AS nbsql_values(part, feature, value, n)) AS nbsql_fetched
)
SELECT part, group_key, feature, value, class_label, n, mean, m2 FROM nbsql_unsealed WHERE part IS DISTINCT FROM 'format'
UNION ALL
SELECT part, group_key, feature, value, class_label, n, (SELECT count(class_label) FROM nbsql_unsealed), m2 FROM nbsql_unsealed WHERE part = 'format'
)
