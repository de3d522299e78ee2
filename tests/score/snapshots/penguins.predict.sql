WITH nbsql_labels AS (SELECT * REPLACE (CAST(class_label AS VARCHAR) AS class_label) FROM nbsql_labels_data),
nbsql_lookups AS (SELECT * FROM nbsql_lookups_data),
nbsql_constants AS (SELECT * FROM nbsql_constants_data),
nbsql_inputs AS (
    SELECT nbsql_source."species", nbsql_source."island", nbsql_source."bill_length_mm", nbsql_source."bill_depth_mm", nbsql_source."flipper_length_mm", nbsql_source."body_mass_g", nbsql_source."sex", nbsql_source."year", nbsql_source.rowid AS nbsql__row, CAST('' AS VARCHAR) AS nbsql__group,
        (CASE WHEN isfinite(CAST(nbsql_source."bill_length_mm" AS DOUBLE)) AND CAST(nbsql_source."bill_length_mm" AS DOUBLE) BETWEEN -1e100 AND 1e100 THEN CAST(nbsql_source."bill_length_mm" AS DOUBLE) WHEN isfinite(CAST(nbsql_source."bill_length_mm" AS DOUBLE)) THEN sign(CAST(nbsql_source."bill_length_mm" AS DOUBLE)) * 1e100 END) AS nbsql__v1,
        nfc_normalize((nbsql_source."island" COLLATE "C")) AS nbsql__v2
    FROM "penguins" AS nbsql_source
),
nbsql_sums AS (
    SELECT i.*,
        c.points1
            + coalesce(c.points1_1 - c.curve1_1 * (i.nbsql__v1 - c.centre1_1) * (i.nbsql__v1 - c.centre1_1), 0) AS nbsql__points1,
        c.points2
            + coalesce(c.points2_1 - c.curve2_1 * (i.nbsql__v1 - c.centre2_1) * (i.nbsql__v1 - c.centre2_1), 0) + coalesce(l2.points2, 0) AS nbsql__points2,
        c.points3
            + coalesce(c.points3_1 - c.curve3_1 * (i.nbsql__v1 - c.centre3_1) * (i.nbsql__v1 - c.centre3_1), 0) + coalesce(l2.points3, 0) AS nbsql__points3
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_lookups AS l2 ON l2.lookup = 'island' AND l2.value = i.nbsql__v2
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
SELECT r."species", r."island", r."bill_length_mm", r."bill_depth_mm", r."flipper_length_mm", r."body_mass_g", r."sex", r."year", r.nbsql__label AS "prediction", r.nbsql__probability AS "probability"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
ORDER BY r.nbsql__row
