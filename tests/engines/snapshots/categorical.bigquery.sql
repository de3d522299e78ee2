SELECT * EXCEPT (nbsql__chosen, nbsql__group, nbsql__k, nbsql__label, nbsql__likeliest, nbsql__odds1, nbsql__odds2, nbsql__odds3, nbsql__points1, nbsql__points2, nbsql__points3, nbsql__probability, nbsql__sure, nbsql__top, nbsql__total, nbsql__v1, nbsql__v2, nbsql__v3, nbsql__v4, nbsql__v5, nbsql__v6) FROM (
WITH nbsql_labels AS (
    SELECT * FROM UNNEST([
        STRUCT(1 AS `k`, '-1' AS `class_key`, -1 AS `class_label`),
        (2, '2', 2),
        (3, '10', 10)
    ])
),
nbsql_lookups AS (
    SELECT * FROM UNNEST([
        STRUCT('' AS `group_key`, 'at' AS `lookup`, '2024-01-13 09:00:00' AS `value`, -0.179048e0 AS `points2`, 0.810930e0 AS `points3`),
        ('', 'at', '2024-01-17 11:00:00', -0.179048e0, 0.810930e0),
    ])
),
nbsql_constants AS (
    SELECT * FROM UNNEST([
        STRUCT('' AS `group_key`, -1.632694e0 AS `points1`, -1.064710e0 AS `points2`, -0.777028e0 AS `points3`)
    ])
),
nbsql_inputs AS (
    SELECT nbsql_source.*, CAST('' AS STRING) AS nbsql__group,
        replace(replace(RTRIM(RTRIM(FORMAT_DATETIME('%Y-%m-%d %H:%M:%E6S', CAST(nbsql_source.`at` AS DATETIME)), '0'), '.') || '|', ' 00:00:00|', ''), '|', '') AS nbsql__v1,
        coalesce(CASE WHEN length(CAST(nbsql_source.`code` AS STRING)) > 17 THEN CASE WHEN REGEXP_REPLACE(CAST(nbsql_source.`code` AS STRING), '^-?[0-9]+([.][0-9]+)?$', '') = ''
                AND (abs(CAST(nbsql_source.`code` AS FLOAT64)) >= 1e20 OR length(REGEXP_REPLACE(replace(CAST(nbsql_source.`code` AS STRING), '.', ''), '^[-0]+|0+$', '')) > 17)
            THEN REGEXP_REPLACE(CAST(nbsql_source.`code` AS STRING) || CASE WHEN CAST(nbsql_source.`code` AS STRING) LIKE '%.%' THEN '' ELSE '.' END, '[.]?0*$', '') END END,
            CASE WHEN NOT abs(CAST(nbsql_source.`code` AS FLOAT64)) <= 1.797693e308 THEN NULL WHEN CAST(nbsql_source.`code` AS FLOAT64) = 0 THEN '0'
            WHEN abs(CAST(nbsql_source.`code` AS FLOAT64)) >= 1e-6 AND abs(CAST(nbsql_source.`code` AS FLOAT64)) < 1e20
                THEN REGEXP_REPLACE(FORMAT('%.18f', CAST(CASE WHEN REGEXP_CONTAINS(CAST(nbsql_source.`code` AS STRING), '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND CAST(FORMAT('%.16g', CAST(CAST(nbsql_source.`code` AS STRING) AS FLOAT64)) AS FLOAT64) = CAST(CAST(nbsql_source.`code` AS STRING) AS FLOAT64) THEN FORMAT('%.16g', CAST(CAST(nbsql_source.`code` AS STRING) AS FLOAT64)) ELSE CAST(nbsql_source.`code` AS STRING) END AS BIGNUMERIC)), '[.]?0*$', '')
            ELSE REGEXP_REPLACE(REGEXP_REPLACE(lower(CASE WHEN REGEXP_CONTAINS(CAST(CAST(nbsql_source.`code` AS FLOAT64) AS STRING), '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND CAST(FORMAT('%.16g', CAST(CAST(CAST(nbsql_source.`code` AS FLOAT64) AS STRING) AS FLOAT64)) AS FLOAT64) = CAST(CAST(CAST(nbsql_source.`code` AS FLOAT64) AS STRING) AS FLOAT64) THEN FORMAT('%.16g', CAST(CAST(CAST(nbsql_source.`code` AS FLOAT64) AS STRING) AS FLOAT64)) ELSE CAST(CAST(nbsql_source.`code` AS FLOAT64) AS STRING) END), '([.]0)?e[+]?0*', 'e'), 'e-0+', 'e-') END) AS nbsql__v2,
        coalesce(CASE WHEN length(CAST(nbsql_source.`count` AS STRING)) > 17 THEN CASE WHEN REGEXP_REPLACE(CAST(nbsql_source.`count` AS STRING), '^-?[0-9]+([.][0-9]+)?$', '') = ''
                AND (abs(CAST(nbsql_source.`count` AS FLOAT64)) >= 1e20 OR length(REGEXP_REPLACE(replace(CAST(nbsql_source.`count` AS STRING), '.', ''), '^[-0]+|0+$', '')) > 17)
            THEN REGEXP_REPLACE(CAST(nbsql_source.`count` AS STRING) || CASE WHEN CAST(nbsql_source.`count` AS STRING) LIKE '%.%' THEN '' ELSE '.' END, '[.]?0*$', '') END END,
            CASE WHEN NOT abs(CAST(nbsql_source.`count` AS FLOAT64)) <= 1.797693e308 THEN NULL WHEN CAST(nbsql_source.`count` AS FLOAT64) = 0 THEN '0'
            WHEN abs(CAST(nbsql_source.`count` AS FLOAT64)) >= 1e-6 AND abs(CAST(nbsql_source.`count` AS FLOAT64)) < 1e20
                THEN REGEXP_REPLACE(FORMAT('%.18f', CAST(CASE WHEN REGEXP_CONTAINS(CAST(nbsql_source.`count` AS STRING), '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND CAST(FORMAT('%.16g', CAST(CAST(nbsql_source.`count` AS STRING) AS FLOAT64)) AS FLOAT64) = CAST(CAST(nbsql_source.`count` AS STRING) AS FLOAT64) THEN FORMAT('%.16g', CAST(CAST(nbsql_source.`count` AS STRING) AS FLOAT64)) ELSE CAST(nbsql_source.`count` AS STRING) END AS BIGNUMERIC)), '[.]?0*$', '')
            ELSE REGEXP_REPLACE(REGEXP_REPLACE(lower(CASE WHEN REGEXP_CONTAINS(CAST(CAST(nbsql_source.`count` AS FLOAT64) AS STRING), '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND CAST(FORMAT('%.16g', CAST(CAST(CAST(nbsql_source.`count` AS FLOAT64) AS STRING) AS FLOAT64)) AS FLOAT64) = CAST(CAST(CAST(nbsql_source.`count` AS FLOAT64) AS STRING) AS FLOAT64) THEN FORMAT('%.16g', CAST(CAST(CAST(nbsql_source.`count` AS FLOAT64) AS STRING) AS FLOAT64)) ELSE CAST(CAST(nbsql_source.`count` AS FLOAT64) AS STRING) END), '([.]0)?e[+]?0*', 'e'), 'e-0+', 'e-') END) AS nbsql__v3,
        replace(replace(RTRIM(RTRIM(FORMAT_DATETIME('%Y-%m-%d %H:%M:%E6S', CAST(nbsql_source.`day` AS DATETIME)), '0'), '.') || '|', ' 00:00:00|', ''), '|', '') AS nbsql__v4,
        replace(replace(RTRIM(RTRIM(FORMAT_DATETIME('%Y-%m-%d %H:%M:%E6S', CAST(nbsql_source.`instant` AS DATETIME)), '0'), '.') || '|', ' 00:00:00|', ''), '|', '') AS nbsql__v5,
        coalesce(CASE WHEN length(CAST(nbsql_source.`price` AS STRING)) > 17 THEN CASE WHEN REGEXP_REPLACE(CAST(nbsql_source.`price` AS STRING), '^-?[0-9]+([.][0-9]+)?$', '') = ''
                AND (abs(CAST(nbsql_source.`price` AS FLOAT64)) >= 1e20 OR length(REGEXP_REPLACE(replace(CAST(nbsql_source.`price` AS STRING), '.', ''), '^[-0]+|0+$', '')) > 17)
            THEN REGEXP_REPLACE(CAST(nbsql_source.`price` AS STRING) || CASE WHEN CAST(nbsql_source.`price` AS STRING) LIKE '%.%' THEN '' ELSE '.' END, '[.]?0*$', '') END END,
            CASE WHEN NOT abs(CAST(nbsql_source.`price` AS FLOAT64)) <= 1.797693e308 THEN NULL WHEN CAST(nbsql_source.`price` AS FLOAT64) = 0 THEN '0'
            WHEN abs(CAST(nbsql_source.`price` AS FLOAT64)) >= 1e-6 AND abs(CAST(nbsql_source.`price` AS FLOAT64)) < 1e20
                THEN REGEXP_REPLACE(FORMAT('%.18f', CAST(CASE WHEN REGEXP_CONTAINS(CAST(nbsql_source.`price` AS STRING), '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND CAST(FORMAT('%.16g', CAST(CAST(nbsql_source.`price` AS STRING) AS FLOAT64)) AS FLOAT64) = CAST(CAST(nbsql_source.`price` AS STRING) AS FLOAT64) THEN FORMAT('%.16g', CAST(CAST(nbsql_source.`price` AS STRING) AS FLOAT64)) ELSE CAST(nbsql_source.`price` AS STRING) END AS BIGNUMERIC)), '[.]?0*$', '')
            ELSE REGEXP_REPLACE(REGEXP_REPLACE(lower(CASE WHEN REGEXP_CONTAINS(CAST(CAST(nbsql_source.`price` AS FLOAT64) AS STRING), '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND CAST(FORMAT('%.16g', CAST(CAST(CAST(nbsql_source.`price` AS FLOAT64) AS STRING) AS FLOAT64)) AS FLOAT64) = CAST(CAST(CAST(nbsql_source.`price` AS FLOAT64) AS STRING) AS FLOAT64) THEN FORMAT('%.16g', CAST(CAST(CAST(nbsql_source.`price` AS FLOAT64) AS STRING) AS FLOAT64)) ELSE CAST(CAST(nbsql_source.`price` AS FLOAT64) AS STRING) END), '([.]0)?e[+]?0*', 'e'), 'e-0+', 'e-') END) AS nbsql__v6
    FROM shop.customers AS nbsql_source
),
nbsql_sums AS (
    SELECT i.*,
        c.points1 AS nbsql__points1,
        c.points2 + coalesce(l1.points2, 0) + coalesce(l2.points2, 0) + coalesce(l3.points2, 0) + coalesce(l4.points2, 0) + coalesce(l5.points2, 0) + coalesce(l6.points2, 0) AS nbsql__points2,
        c.points3 + coalesce(l1.points3, 0) + coalesce(l2.points3, 0) + coalesce(l3.points3, 0) + coalesce(l4.points3, 0) + coalesce(l5.points3, 0) + coalesce(l6.points3, 0) AS nbsql__points3
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_lookups AS l1 ON l1.lookup = 'at' AND l1.value = i.nbsql__v1
    LEFT JOIN nbsql_lookups AS l2 ON l2.lookup = 'code' AND l2.value = i.nbsql__v2
    LEFT JOIN nbsql_lookups AS l3 ON l3.lookup = 'count' AND l3.value = i.nbsql__v3
    LEFT JOIN nbsql_lookups AS l4 ON l4.lookup = 'day' AND l4.value = i.nbsql__v4
    LEFT JOIN nbsql_lookups AS l5 ON l5.lookup = 'instant' AND l5.value = i.nbsql__v5
    LEFT JOIN nbsql_lookups AS l6 ON l6.lookup = 'price' AND l6.value = i.nbsql__v6
    CROSS JOIN nbsql_constants AS c
),
nbsql_peaks AS (
    SELECT *, greatest(nbsql__points1, nbsql__points2, nbsql__points3) AS nbsql__top
    FROM nbsql_sums
),
nbsql_odds AS (
    SELECT *, exp(nbsql__points1 - nbsql__top) AS nbsql__odds1,
        exp(nbsql__points2 - nbsql__top) AS nbsql__odds2,
        exp(nbsql__points3 - nbsql__top) AS nbsql__odds3
    FROM nbsql_peaks
),
nbsql_totalled AS (
    SELECT *, nbsql__odds1 + nbsql__odds2 + nbsql__odds3 AS nbsql__total,
        CASE WHEN nbsql__points1 >= nbsql__top - 1e-9 THEN 1 WHEN nbsql__points2 >= nbsql__top - 1e-9 THEN 2 WHEN nbsql__points3 >= nbsql__top - 1e-9 THEN 3 END AS nbsql__likeliest
    FROM nbsql_odds
),
nbsql_decided AS (
    SELECT *, nbsql__likeliest AS nbsql__chosen, 1 / nbsql__total AS nbsql__sure
    FROM nbsql_totalled
),
nbsql_predictions AS (SELECT *, nbsql__chosen AS nbsql__k, nbsql__sure AS nbsql__probability FROM nbsql_decided)
SELECT r.*, r.nbsql__label AS `prediction`, r.nbsql__probability AS `probability`
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
)
