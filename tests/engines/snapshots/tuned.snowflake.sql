SELECT * EXCLUDE (nbsql__chosen, nbsql__group, nbsql__k, nbsql__label, nbsql__likeliest, nbsql__odds1, nbsql__odds2, nbsql__odds3, nbsql__points1, nbsql__points2, nbsql__points3, nbsql__probability, nbsql__sure, nbsql__top, nbsql__total, nbsql__v1, nbsql__v2, nbsql__v3, nbsql__v5, nbsql__v6, nbsql__v7, nbsql__v8, nbsql__x7, nbsql__x8) FROM (
WITH nbsql_labels AS (
    SELECT * FROM (VALUES
        (1, 'Z', 'Z'),
        (2, 'a', 'a'),
        (3, 'b', 'b')
    ) AS nbsql_values(k, class_key, class_label)
),
nbsql_lookups AS (
    SELECT * FROM (VALUES
        ('', 'at (month)', '(missing)', CAST('-0.538996' AS DOUBLE), CAST('0.574004' AS DOUBLE)),
|-1|blue', CAST('-1.273853' AS DOUBLE), CAST('-1.506424' AS DOUBLE)),
        ('', 'triple', '«é»
|-1|blue', CAST('-1.273853' AS DOUBLE), CAST('-1.506424' AS DOUBLE)),
        ('', 'triple', '«é»
|-1|only0', CAST('0.118734' AS DOUBLE), CAST('1.331188' AS DOUBLE)),
        ('', 'triple', '«é»
|-1|only0', CAST('0.118734' AS DOUBLE), CAST('1.331188' AS DOUBLE)),
        ('', 'triple', '«é»
|0|blue', CAST('0.118734' AS DOUBLE), CAST('1.010553' AS DOUBLE)),
        ('', 'triple', '«é»
|0|blue', CAST('0.118734' AS DOUBLE), CAST('1.010553' AS DOUBLE)),
        ('', 'triple', '«é»
|0|é', CAST('0.118734' AS DOUBLE), CAST('0.913826' AS DOUBLE)),
        ('', 'triple', '«é»
|0|é', CAST('0.118734' AS DOUBLE), CAST('0.913826' AS DOUBLE)),
        ('', 'triple', '«é»
|1|new1', CAST('0.118734' AS DOUBLE), CAST('1.596285' AS DOUBLE)),
        ('', 'triple', '«é»
|1|new1', CAST('0.118734' AS DOUBLE), CAST('1.596285' AS DOUBLE)),
        ('', 'triple', '«é»
|2|blue', CAST('-0.768937' AS DOUBLE), CAST('-1.001507' AS DOUBLE)),
        ('', 'triple', '«é»
|2|blue', CAST('-0.768937' AS DOUBLE), CAST('-1.001507' AS DOUBLE))
    ) AS nbsql_values(group_key, lookup, value, points2, points3)
),
nbsql_constants AS (
    SELECT * FROM (VALUES
        ('', CAST('-1.047968' AS DOUBLE), CAST('-0.235496' AS DOUBLE), CAST('0.784677' AS DOUBLE), CAST('0.059625' AS DOUBLE), CAST('-1.558898' AS DOUBLE), CAST('-0.244851' AS DOUBLE), CAST('1.831537' AS DOUBLE), CAST('0.054300' AS DOUBLE), CAST('-0.906219' AS DOUBLE), CAST('-0.244564' AS DOUBLE), CAST('-0.019946' AS DOUBLE), CAST('0.054456' AS DOUBLE))
    ) AS nbsql_values(group_key, points1, points1_6, centre1_6, curve1_6, points2, points2_6, centre2_6, curve2_6, points3, points3_6, centre3_6, curve3_6)
),
nbsql_unbinned AS (
    SELECT nbsql_source.*, CAST('' AS VARCHAR) AS nbsql__group,
        coalesce(CAST(MONTH(TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, nbsql_source."AT")), 6)) AS VARCHAR), '(missing)') AS nbsql__v1,
        CAST(DAYOFWEEKISO(TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, nbsql_source."AT")), 6)) AS VARCHAR) AS nbsql__v2,
        coalesce(CAST(nbsql_source."COLOUR" AS VARCHAR), '(missing)') AS nbsql__v3,
        (CASE WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."SIZE" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."SIZE" AS DOUBLE) WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."SIZE" AS DOUBLE)) * 1e100 END) AS nbsql__v6,
        CASE WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."SIZE" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."SIZE" AS DOUBLE) WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."SIZE" AS DOUBLE)) * 1e100 END AS nbsql__x8,
        CASE WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."SIZE" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."SIZE" AS DOUBLE) WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."SIZE" AS DOUBLE)) * 1e100 END AS nbsql__x7,
        CAST(nbsql_source."SELECT" AS VARCHAR) AS nbsql__v5
    FROM shop.customers AS nbsql_source
),
nbsql_inputs AS (
    SELECT *,
        CASE WHEN nbsql__x8 IS NULL THEN NULL
            WHEN nbsql__x8 <= CAST('0.2' AS DOUBLE) THEN CASE WHEN nbsql__x8 <= CAST('-1.2' AS DOUBLE) THEN 0 WHEN nbsql__x8 <= CAST('-1.0' AS DOUBLE) THEN 1 WHEN nbsql__x8 <= CAST('-0.8' AS DOUBLE) THEN 2 WHEN nbsql__x8 <= CAST('-0.6' AS DOUBLE) THEN 3 WHEN nbsql__x8 <= CAST('-0.4' AS DOUBLE) THEN 4 WHEN nbsql__x8 <= CAST('-0.2' AS DOUBLE) THEN 5 WHEN nbsql__x8 <= CAST('0.0' AS DOUBLE) THEN 6 WHEN nbsql__x8 <= CAST('0.2' AS DOUBLE) THEN 7 END
            WHEN nbsql__x8 <= CAST('1.8' AS DOUBLE) THEN CASE WHEN nbsql__x8 <= CAST('0.4' AS DOUBLE) THEN 8 WHEN nbsql__x8 <= CAST('0.6' AS DOUBLE) THEN 9 WHEN nbsql__x8 <= CAST('0.8' AS DOUBLE) THEN 10 WHEN nbsql__x8 <= CAST('1.0' AS DOUBLE) THEN 11 WHEN nbsql__x8 <= CAST('1.2' AS DOUBLE) THEN 12 WHEN nbsql__x8 <= CAST('1.4' AS DOUBLE) THEN 13 WHEN nbsql__x8 <= CAST('1.6' AS DOUBLE) THEN 14 WHEN nbsql__x8 <= CAST('1.8' AS DOUBLE) THEN 15 END
            WHEN nbsql__x8 <= CAST('2.0' AS DOUBLE) THEN CASE WHEN nbsql__x8 <= CAST('2.0' AS DOUBLE) THEN 16 END ELSE 17 END AS nbsql__v8,
        CASE WHEN nbsql__x7 IS NULL THEN -1
            WHEN nbsql__x7 <= CAST('1.0' AS DOUBLE) THEN CASE WHEN nbsql__x7 <= CAST('0.0' AS DOUBLE) THEN 0 WHEN nbsql__x7 <= CAST('1.0' AS DOUBLE) THEN 1 END ELSE 2 END AS nbsql__v7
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
    LEFT JOIN nbsql_lookups AS l4 ON l4.lookup = 'pair' AND TRY_CAST(replace(replace(replace(replace(split_part(l4.value, '|', 1), '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') AS INT) = i.nbsql__v7 AND replace(replace(replace(replace(split_part(l4.value, '|', 2), '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') = i.nbsql__v3
    LEFT JOIN nbsql_lookups AS l8 ON l8.lookup = 'size (fine)' AND TRY_CAST(l8.value AS INT) = i.nbsql__v8
    LEFT JOIN nbsql_lookups AS l9 ON l9.lookup = 'triple' AND replace(replace(replace(replace(split_part(l9.value, '|', 1), '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') = i.nbsql__v5 AND TRY_CAST(replace(replace(replace(replace(split_part(l9.value, '|', 2), '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') AS INT) = i.nbsql__v7 AND replace(replace(replace(replace(split_part(l9.value, '|', 3), '\\\\', '|b'), '\\p', '|p'), '|b', '\\'), '|p', '|') = i.nbsql__v3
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
SELECT r.*, r.nbsql__label AS "PREDICTION", r.nbsql__probability AS "PROBABILITY"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
)
