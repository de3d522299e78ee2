WITH nbsql_labels AS (SELECT * REPLACE (CAST(class_label AS BIGINT) AS class_label) FROM nbsql_labels_data),
nbsql_lookups AS (SELECT * FROM nbsql_lookups_data),
nbsql_constants AS (SELECT * FROM nbsql_constants_data),
nbsql_inputs AS (
    SELECT nbsql_source."x1", nbsql_source."x2", nbsql_source."y", nbsql_source.rowid AS nbsql__row, CAST('' AS VARCHAR) AS nbsql__group,
        CAST(nbsql_source."x1" AS VARCHAR) AS nbsql__v1,
        nfc_normalize((nbsql_source."x2" COLLATE "C")) AS nbsql__v2
    FROM "lihang" AS nbsql_source
),
nbsql_sums AS (
    SELECT i.*,
        c.points1 AS nbsql__points1,
        c.points2 + coalesce(l1.points2, 0) + coalesce(l2.points2, 0) AS nbsql__points2
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_lookups AS l1 ON l1.lookup = 'x1' AND l1.value = i.nbsql__v1
    LEFT JOIN nbsql_lookups AS l2 ON l2.lookup = 'x2' AND l2.value = i.nbsql__v2
    CROSS JOIN nbsql_constants AS c
),
nbsql_peaks AS (
    SELECT *, greatest(nbsql__points1, nbsql__points2) AS nbsql__top
    FROM nbsql_sums
),
nbsql_odds AS (
    SELECT *, exp(nbsql__points1 - nbsql__top) AS nbsql__odds1,
        exp(nbsql__points2 - nbsql__top) AS nbsql__odds2
    FROM nbsql_peaks
),
nbsql_totalled AS (
    SELECT *, nbsql__odds1 + nbsql__odds2 AS nbsql__total,
        CASE WHEN nbsql__points1 >= nbsql__top - 1e-9 THEN 1 WHEN nbsql__points2 >= nbsql__top - 1e-9 THEN 2 END AS nbsql__likeliest
    FROM nbsql_odds
),
nbsql_decided AS (
    SELECT *, nbsql__likeliest AS nbsql__chosen, 1 / nbsql__total AS nbsql__sure
    FROM nbsql_totalled
),
nbsql_predictions AS (SELECT *, nbsql__chosen AS nbsql__k, nbsql__sure AS nbsql__probability FROM nbsql_decided)
SELECT r."x1", r."x2", r."y", r.nbsql__label AS "prediction", r.nbsql__probability AS "probability"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
ORDER BY r.nbsql__row
