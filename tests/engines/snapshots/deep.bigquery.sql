SELECT * EXCEPT (nbsql__chosen, nbsql__group, nbsql__k, nbsql__label, nbsql__likeliest, nbsql__odds1, nbsql__odds2, nbsql__odds3, nbsql__points1, nbsql__points2, nbsql__points3, nbsql__probability, nbsql__sure, nbsql__top, nbsql__total, nbsql__v1, nbsql__v10, nbsql__v2, nbsql__v3, nbsql__v4, nbsql__v7, nbsql__v8, nbsql__v9, nbsql__x3, nbsql__x9) FROM (
WITH nbsql_labels AS (
    SELECT * FROM UNNEST([
        STRUCT(1 AS `k`, 'Z' AS `class_key`, 'Z' AS `class_label`),
        (2, 'a', 'a'),
        (3, 'b', 'b')
    ])
),
nbsql_lookups AS (
    SELECT * FROM UNNEST([
        STRUCT('' AS `group_key`, 'colour' AS `lookup`, '(missing)' AS `value`, -0.306049e0 AS `points2`, 1.079500e0 AS `points3`),
        ('', 'colour', 'blue', 0.245870e0, -0.312748e0),
    ])
),
nbsql_constants AS (
    SELECT * FROM UNNEST([
        STRUCT('' AS `group_key`, -1.047968e0 AS `points1`, -10.481474e0 AS `points1_1`, 6.120481e-09 AS `slope1_1`, -0.150153e0 AS `points1_4`, 0.064221e0 AS `slope1_4`, -0.351889e0 AS `points1_10`, 0.116113e0 AS `slope1_10`, 0.866622e0 AS `centre1_10`, 0.337849e0 AS `curve1_10`, -1.558898e0 AS `points2`, -138.001899e0 AS `points2_1`, 8.052992e-08 AS `slope2_1`, -1.813392e0 AS `points2_4`, 0.595504e0 AS `slope2_4`, -0.802856e0 AS `points2_10`, 0.529827e0 AS `slope2_10`, 1.508309e0 AS `centre2_10`, 0.405976e0 AS `curve2_10`, -0.906219e0 AS `points3`, 45.355635e0 AS `points3_1`, -2.650714e-08 AS `slope3_1`, 0.478975e0 AS `points3_4`, -0.228557e0 AS `slope3_4`, -0.153259e0 AS `points3_10`, -0.304566e0 AS `slope3_10`, 0.177578e0 AS `centre3_10`, 0.306456e0 AS `curve3_10`)
    ])
),
nbsql_unbinned AS (
    SELECT nbsql_source.*, CAST('' AS STRING) AS nbsql__group,
        (UNIX_MICROS(TIMESTAMP(CAST(nbsql_source.`at` AS DATETIME), 'UTC')) / 1e6) AS nbsql__v1,
        coalesce(NORMALIZE(CAST(nbsql_source.`colour` AS STRING), NFC), '(missing)') AS nbsql__v2,
        CASE WHEN abs(CAST(nbsql_source.`count` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`count` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`count` AS FLOAT64) WHEN abs(CAST(nbsql_source.`count` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`count` AS FLOAT64)) * 1e100 END AS nbsql__x3,
        (CASE WHEN abs(CAST(nbsql_source.`count` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`count` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`count` AS FLOAT64) WHEN abs(CAST(nbsql_source.`count` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`count` AS FLOAT64)) * 1e100 END) AS nbsql__v4,
        CAST(EXTRACT(HOUR FROM DATETIME(TIMESTAMP(CAST(nbsql_source.`instant` AS DATETIME), 'UTC'), 'America/New_York')) AS STRING) AS nbsql__v7,
        (CASE WHEN CASE WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`size` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`size` AS FLOAT64) WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`size` AS FLOAT64)) * 1e100 END IS NOT NULL THEN least(greatest(CASE WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`size` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`size` AS FLOAT64) WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`size` AS FLOAT64)) * 1e100 END, -0.5e0), 2.0e0) END) AS nbsql__v10,
        CASE WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`size` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`size` AS FLOAT64) WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`size` AS FLOAT64)) * 1e100 END AS nbsql__x9,
        NORMALIZE(CAST(nbsql_source.`select` AS STRING), NFC) AS nbsql__v8
    FROM shop.customers AS nbsql_source
),
nbsql_inputs AS (
    SELECT *,
        CASE WHEN nbsql__x3 IS NULL THEN NULL
            WHEN nbsql__x3 <= 3.5e0 THEN CASE WHEN nbsql__x3 <= 0.5e0 THEN 0 WHEN nbsql__x3 <= 2.5e0 THEN 1 WHEN nbsql__x3 <= 3.5e0 THEN 2 END ELSE 3 END AS nbsql__v3,
        CASE WHEN nbsql__x9 IS NULL THEN -1
            WHEN nbsql__x9 <= 1.0e0 THEN CASE WHEN nbsql__x9 <= 0.0e0 THEN 0 WHEN nbsql__x9 <= 1.0e0 THEN 1 END ELSE 2 END AS nbsql__v9
    FROM nbsql_unbinned
),
nbsql_sums AS (
    SELECT i.*,
        c.points1
            + coalesce(c.points1_1 + c.slope1_1 * i.nbsql__v1, 0)
            + coalesce(c.points1_4 + c.slope1_4 * i.nbsql__v4, 0)
            + coalesce(c.points1_10 + c.slope1_10 * i.nbsql__v10 - c.curve1_10 * (i.nbsql__v10 - c.centre1_10) * (i.nbsql__v10 - c.centre1_10), 0) AS nbsql__points1,
        c.points2
            + coalesce(c.points2_1 + c.slope2_1 * i.nbsql__v1, 0)
            + coalesce(c.points2_4 + c.slope2_4 * i.nbsql__v4, 0)
            + coalesce(c.points2_10 + c.slope2_10 * i.nbsql__v10 - c.curve2_10 * (i.nbsql__v10 - c.centre2_10) * (i.nbsql__v10 - c.centre2_10), 0) + coalesce(l2.points2, 0) + coalesce(l3.points2, 0) + coalesce(l5.points2, 0) + coalesce(l6.points2, 0) + coalesce(l7.points2, 0) AS nbsql__points2,
        c.points3
            + coalesce(c.points3_1 + c.slope3_1 * i.nbsql__v1, 0)
            + coalesce(c.points3_4 + c.slope3_4 * i.nbsql__v4, 0)
            + coalesce(c.points3_10 + c.slope3_10 * i.nbsql__v10 - c.curve3_10 * (i.nbsql__v10 - c.centre3_10) * (i.nbsql__v10 - c.centre3_10), 0) + coalesce(l2.points3, 0) + coalesce(l3.points3, 0) + coalesce(l5.points3, 0) + coalesce(l6.points3, 0) + coalesce(l7.points3, 0) AS nbsql__points3
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_lookups AS l2 ON l2.lookup = 'colour' AND l2.value = i.nbsql__v2
    LEFT JOIN nbsql_lookups AS l3 ON l3.lookup = 'count (4 bins)' AND SAFE_CAST(l3.value AS INT64) = i.nbsql__v3
    LEFT JOIN nbsql_lookups AS l5 ON l5.lookup = 'grid 1' AND SAFE_CAST(l5.value AS INT64) = (1 * CAST(i.nbsql__v9 <= SAFE_CAST('1' AS INT64) AS INT64) + 2 * CAST(i.nbsql__v2 = 'é' AS INT64) + 4 * CAST(i.nbsql__v9 <= SAFE_CAST('-1' AS INT64) AS INT64) + 8 * CAST(i.nbsql__v3 <= SAFE_CAST('1' AS INT64) AS INT64) + 16 * CAST(i.nbsql__v8 = 'a|b' AS INT64))
    LEFT JOIN nbsql_lookups AS l6 ON l6.lookup = 'grid 2' AND SAFE_CAST(l6.value AS INT64) = (1 * CAST(i.nbsql__v2 = '(missing)' AS INT64) + 2 * CAST(i.nbsql__v7 = '3' AS INT64) + 4 * CAST(i.nbsql__v9 <= SAFE_CAST('0' AS INT64) AS INT64) + 8 * CAST(i.nbsql__v8 = 'it\'s' AS INT64))
    LEFT JOIN nbsql_lookups AS l7 ON l7.lookup = 'hour' AND l7.value = i.nbsql__v7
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
