SELECT * EXCLUDE (nbsql__chosen, nbsql__group, nbsql__k, nbsql__label, nbsql__likeliest, nbsql__odds1, nbsql__odds2, nbsql__odds3, nbsql__points1, nbsql__points2, nbsql__points3, nbsql__probability, nbsql__sure, nbsql__top, nbsql__total, nbsql__v1, nbsql__v10, nbsql__v2, nbsql__v3, nbsql__v4, nbsql__v7, nbsql__v8, nbsql__v9, nbsql__x3, nbsql__x9) FROM (
WITH nbsql_labels AS (
    SELECT * FROM (VALUES
        (1, 'Z', 'Z'),
        (2, 'a', 'a'),
        (3, 'b', 'b')
    ) AS nbsql_values(k, class_key, class_label)
),
nbsql_lookups AS (
    SELECT * FROM (VALUES
        ('', 'colour', '(missing)', CAST('-0.306049' AS DOUBLE), CAST('1.079500' AS DOUBLE)),
    ) AS nbsql_values(group_key, lookup, value, points2, points3)
),
nbsql_constants AS (
    SELECT * FROM (VALUES
        ('', CAST('-1.047968' AS DOUBLE), CAST('-10.481474' AS DOUBLE), CAST('6.120481e-09' AS DOUBLE), CAST('-0.150153' AS DOUBLE), CAST('0.064221' AS DOUBLE), CAST('-0.351889' AS DOUBLE), CAST('0.116113' AS DOUBLE), CAST('0.866622' AS DOUBLE), CAST('0.337849' AS DOUBLE), CAST('-1.558898' AS DOUBLE), CAST('-138.001899' AS DOUBLE), CAST('8.052992e-08' AS DOUBLE), CAST('-1.813392' AS DOUBLE), CAST('0.595504' AS DOUBLE), CAST('-0.802856' AS DOUBLE), CAST('0.529827' AS DOUBLE), CAST('1.508309' AS DOUBLE), CAST('0.405976' AS DOUBLE), CAST('-0.906219' AS DOUBLE), CAST('45.355635' AS DOUBLE), CAST('-2.650714e-08' AS DOUBLE), CAST('0.478975' AS DOUBLE), CAST('-0.228557' AS DOUBLE), CAST('-0.153259' AS DOUBLE), CAST('-0.304566' AS DOUBLE), CAST('0.177578' AS DOUBLE), CAST('0.306456' AS DOUBLE))
    ) AS nbsql_values(group_key, points1, points1_1, slope1_1, points1_4, slope1_4, points1_10, slope1_10, centre1_10, curve1_10, points2, points2_1, slope2_1, points2_4, slope2_4, points2_10, slope2_10, centre2_10, curve2_10, points3, points3_1, slope3_1, points3_4, slope3_4, points3_10, slope3_10, centre3_10, curve3_10)
),
nbsql_unbinned AS (
    SELECT nbsql_source.*, CAST('' AS VARCHAR) AS nbsql__group,
        (CAST(DATE_PART(EPOCH_MICROSECOND, TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, nbsql_source."AT")), 6)) AS DOUBLE) / 1e6) AS nbsql__v1,
        coalesce(CAST(nbsql_source."COLOUR" AS VARCHAR), '(missing)') AS nbsql__v2,
        CASE WHEN abs(CAST(nbsql_source."COUNT" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."COUNT" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."COUNT" AS DOUBLE) WHEN abs(CAST(nbsql_source."COUNT" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."COUNT" AS DOUBLE)) * 1e100 END AS nbsql__x3,
        (CASE WHEN abs(CAST(nbsql_source."COUNT" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."COUNT" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."COUNT" AS DOUBLE) WHEN abs(CAST(nbsql_source."COUNT" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."COUNT" AS DOUBLE)) * 1e100 END) AS nbsql__v4,
        CAST(HOUR(CONVERT_TIMEZONE('UTC', 'America/New_York', TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, nbsql_source."INSTANT")), 6))) AS VARCHAR) AS nbsql__v7,
        (CASE WHEN CASE WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."SIZE" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."SIZE" AS DOUBLE) WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."SIZE" AS DOUBLE)) * 1e100 END IS NOT NULL THEN least(greatest(CASE WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."SIZE" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."SIZE" AS DOUBLE) WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."SIZE" AS DOUBLE)) * 1e100 END, CAST('-0.5' AS DOUBLE)), CAST('2.0' AS DOUBLE)) END) AS nbsql__v10,
        CASE WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 AND CAST(nbsql_source."SIZE" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."SIZE" AS DOUBLE) WHEN abs(CAST(nbsql_source."SIZE" AS DOUBLE)) <= 1.797693e308 THEN sign(CAST(nbsql_source."SIZE" AS DOUBLE)) * 1e100 END AS nbsql__x9,
        CAST(nbsql_source."SELECT" AS VARCHAR) AS nbsql__v8
    FROM shop.customers AS nbsql_source
),
nbsql_inputs AS (
    SELECT *,
        CASE WHEN nbsql__x3 IS NULL THEN NULL
            WHEN nbsql__x3 <= CAST('3.5' AS DOUBLE) THEN CASE WHEN nbsql__x3 <= CAST('0.5' AS DOUBLE) THEN 0 WHEN nbsql__x3 <= CAST('2.5' AS DOUBLE) THEN 1 WHEN nbsql__x3 <= CAST('3.5' AS DOUBLE) THEN 2 END ELSE 3 END AS nbsql__v3,
        CASE WHEN nbsql__x9 IS NULL THEN -1
            WHEN nbsql__x9 <= CAST('1.0' AS DOUBLE) THEN CASE WHEN nbsql__x9 <= CAST('0.0' AS DOUBLE) THEN 0 WHEN nbsql__x9 <= CAST('1.0' AS DOUBLE) THEN 1 END ELSE 2 END AS nbsql__v9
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
    LEFT JOIN nbsql_lookups AS l3 ON l3.lookup = 'count (4 bins)' AND TRY_CAST(l3.value AS INT) = i.nbsql__v3
    LEFT JOIN nbsql_lookups AS l5 ON l5.lookup = 'grid 1' AND TRY_CAST(l5.value AS INT) = (1 * CAST(i.nbsql__v9 <= TRY_CAST('1' AS INT) AS INT) + 2 * CAST(i.nbsql__v2 = 'é' AS INT) + 2 * CAST(i.nbsql__v2 = 'é' AS INT) + 4 * CAST(i.nbsql__v9 <= TRY_CAST('-1' AS INT) AS INT) + 8 * CAST(i.nbsql__v3 <= TRY_CAST('1' AS INT) AS INT) + 16 * CAST(i.nbsql__v8 = 'a|b' AS INT))
    LEFT JOIN nbsql_lookups AS l6 ON l6.lookup = 'grid 2' AND TRY_CAST(l6.value AS INT) = (1 * CAST(i.nbsql__v2 = '(missing)' AS INT) + 2 * CAST(i.nbsql__v7 = '3' AS INT) + 4 * CAST(i.nbsql__v9 <= TRY_CAST('0' AS INT) AS INT) + 8 * CAST(i.nbsql__v8 = 'it''s' AS INT))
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
SELECT r.*, r.nbsql__label AS "PREDICTION", r.nbsql__probability AS "PROBABILITY"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
)
