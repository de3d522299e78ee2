SELECT * EXCEPT (nbsql__chosen, nbsql__group, nbsql__k, nbsql__label, nbsql__likeliest, nbsql__odds1, nbsql__odds2, nbsql__odds3, nbsql__points1, nbsql__points2, nbsql__points3, nbsql__probability, nbsql__sure, nbsql__top, nbsql__total, nbsql__v1, nbsql__v2, nbsql__v3, nbsql__v5, nbsql__v6, nbsql__v7, nbsql__v8, nbsql__x7, nbsql__x8) FROM (
WITH nbsql_labels AS (
    SELECT * FROM UNNEST([
        STRUCT(1 AS `k`, 'Z' AS `class_key`, 'Z' AS `class_label`),
        (2, 'a', 'a'),
        (3, 'b', 'b')
    ])
),
nbsql_lookups AS (
    SELECT * FROM UNNEST([
        STRUCT('' AS `group_key`, 'at (month)' AS `lookup`, '(missing)' AS `value`, -0.538996e0 AS `points2`, 0.574004e0 AS `points3`),
        ('', 'at (month)', '1', 0.559615e0, 1.518466e0),
    ])
),
nbsql_constants AS (
    SELECT * FROM UNNEST([
        STRUCT('' AS `group_key`, -1.047968e0 AS `points1`, -0.235496e0 AS `points1_6`, 0.784677e0 AS `centre1_6`, 0.059625e0 AS `curve1_6`, -1.558898e0 AS `points2`, -0.244851e0 AS `points2_6`, 1.831537e0 AS `centre2_6`, 0.054300e0 AS `curve2_6`, -0.906219e0 AS `points3`, -0.244564e0 AS `points3_6`, -0.019946e0 AS `centre3_6`, 0.054456e0 AS `curve3_6`)
    ])
),
nbsql_unbinned AS (
    SELECT nbsql_source.*, CAST('' AS STRING) AS nbsql__group,
        coalesce(CAST(EXTRACT(MONTH FROM CAST(nbsql_source.`at` AS DATETIME)) AS STRING), '(missing)') AS nbsql__v1,
        CAST(CAST(FORMAT_DATETIME('%u', CAST(nbsql_source.`at` AS DATETIME)) AS INT64) AS STRING) AS nbsql__v2,
        coalesce(NORMALIZE(CAST(nbsql_source.`colour` AS STRING), NFC), '(missing)') AS nbsql__v3,
        (CASE WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`size` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`size` AS FLOAT64) WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`size` AS FLOAT64)) * 1e100 END) AS nbsql__v6,
        CASE WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`size` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`size` AS FLOAT64) WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`size` AS FLOAT64)) * 1e100 END AS nbsql__x8,
        CASE WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 AND CAST(nbsql_source.`size` AS FLOAT64) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source.`size` AS FLOAT64) WHEN abs(CAST(nbsql_source.`size` AS FLOAT64)) <= 1.797693e308 THEN sign(CAST(nbsql_source.`size` AS FLOAT64)) * 1e100 END AS nbsql__x7,
        NORMALIZE(CAST(nbsql_source.`select` AS STRING), NFC) AS nbsql__v5
    FROM shop.customers AS nbsql_source
),
nbsql_inputs AS (
    SELECT *,
        CASE WHEN nbsql__x8 IS NULL THEN NULL
            WHEN nbsql__x8 <= 0.2e0 THEN CASE WHEN nbsql__x8 <= -1.2e0 THEN 0 WHEN nbsql__x8 <= -1.0e0 THEN 1 WHEN nbsql__x8 <= -0.8e0 THEN 2 WHEN nbsql__x8 <= -0.6e0 THEN 3 WHEN nbsql__x8 <= -0.4e0 THEN 4 WHEN nbsql__x8 <= -0.2e0 THEN 5 WHEN nbsql__x8 <= 0.0e0 THEN 6 WHEN nbsql__x8 <= 0.2e0 THEN 7 END
            WHEN nbsql__x8 <= 1.8e0 THEN CASE WHEN nbsql__x8 <= 0.4e0 THEN 8 WHEN nbsql__x8 <= 0.6e0 THEN 9 WHEN nbsql__x8 <= 0.8e0 THEN 10 WHEN nbsql__x8 <= 1.0e0 THEN 11 WHEN nbsql__x8 <= 1.2e0 THEN 12 WHEN nbsql__x8 <= 1.4e0 THEN 13 WHEN nbsql__x8 <= 1.6e0 THEN 14 WHEN nbsql__x8 <= 1.8e0 THEN 15 END
            WHEN nbsql__x8 <= 2.0e0 THEN CASE WHEN nbsql__x8 <= 2.0e0 THEN 16 END ELSE 17 END AS nbsql__v8,
        CASE WHEN nbsql__x7 IS NULL THEN -1
            WHEN nbsql__x7 <= 1.0e0 THEN CASE WHEN nbsql__x7 <= 0.0e0 THEN 0 WHEN nbsql__x7 <= 1.0e0 THEN 1 END ELSE 2 END AS nbsql__v7
    FROM nbsql_unbinned
),
nbsql_sums AS (
    SELECT i.*,
        c.points1
            + coalesce(c.points1_6 - c.curve1_6 * (i.nbsql__v6 - c.centre1_6) * (i.nbsql__v6 - c.centre1_6), 0) AS nbsql__points1,
        c.points2
            + coalesce(c.points2_6 - c.curve2_6 * (i.nbsql__v6 - c.centre2_6) * (i.nbsql__v6 - c.centre2_6), 0) + coalesce(l1.points2, 0) + coalesce(l2.points2, 0) + coalesce(l3.points2, 0) + coalesce(l4.points2, 0) + coalesce(l8.points2, 0) + coalesce(l9.points2, 0) AS nbsql__points2,
        c.points3
            + coalesce(c.points3_6 - c.curve3_6 * (i.nbsql__v6 - c.centre3_6) * (i.nbsql__v6 - c.centre3_6), 0) + coalesce(l1.points3, 0) + coalesce(l2.points3, 0) + coalesce(l3.points3, 0) + coalesce(l4.points3, 0) + coalesce(l8.points3, 0) + coalesce(l9.points3, 0) AS nbsql__points3
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_lookups AS l1 ON l1.lookup = 'at (month)' AND l1.value = i.nbsql__v1
    LEFT JOIN nbsql_lookups AS l2 ON l2.lookup = 'at (weekday)' AND l2.value = i.nbsql__v2
    LEFT JOIN nbsql_lookups AS l3 ON l3.lookup = 'colour' AND l3.value = i.nbsql__v3
    LEFT JOIN nbsql_lookups AS l4 ON l4.lookup = 'pair' AND SAFE_CAST(replace(replace(replace(replace(SPLIT(l4.value || '||', '|')[SAFE_ORDINAL(1)], '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') AS INT64) = i.nbsql__v7 AND replace(replace(replace(replace(SPLIT(l4.value || '||', '|')[SAFE_ORDINAL(2)], '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') = i.nbsql__v3
    LEFT JOIN nbsql_lookups AS l8 ON l8.lookup = 'size (fine)' AND SAFE_CAST(l8.value AS INT64) = i.nbsql__v8
    LEFT JOIN nbsql_lookups AS l9 ON l9.lookup = 'triple' AND replace(replace(replace(replace(SPLIT(l9.value || '||', '|')[SAFE_ORDINAL(1)], '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') = i.nbsql__v5 AND SAFE_CAST(replace(replace(replace(replace(SPLIT(l9.value || '||', '|')[SAFE_ORDINAL(2)], '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') AS INT64) = i.nbsql__v7 AND replace(replace(replace(replace(SPLIT(l9.value || '||', '|')[SAFE_ORDINAL(3)], '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') = i.nbsql__v3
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
