nbsql_lookups AS (
    WITH nbsql_pivoted AS (
        SELECT group_key, lookup, feature, value, max(factor) AS factor, max(CASE k WHEN 1 THEN points END) AS points1, max(CASE k WHEN 2 THEN points END) AS points2
        FROM nbsql_scorecard WHERE part = 'count' GROUP BY 1, 2, 3, 4
    )
    SELECT v.group_key, v.lookup, v.value,
        v.factor * (coalesce(v.points2, u.points2, 0) - coalesce(v.points1, u.points1, 0)) AS points2
    FROM nbsql_pivoted AS v JOIN nbsql_pivoted AS u ON u.group_key = v.group_key AND u.feature = v.feature AND u.value IS NULL
    WHERE v.value IS NOT NULL
),
nbsql_constants AS (
    SELECT group_key,
        coalesce(max(CASE WHEN part = 'class' AND k = 1 THEN points END), -1e305) AS points1,
        coalesce(max(CASE WHEN part = 'class' AND k = 2 THEN points END), -1e305) AS points2
    FROM nbsql_scorecard WHERE part <> 'count' GROUP BY group_key
),
nbsql_inputs AS (
    SELECT nbsql_source.*, '' AS nbsql__group,
        nfc_normalize((CASE WHEN typeof(nbsql_source."x1") = 'BLOB' THEN CASE
    WHEN encode(decode(TRY_CAST(nbsql_source."x1" AS BLOB), 'replace')) <> TRY_CAST(nbsql_source."x1" AS BLOB)
        THEN error('nbsql: ' || 'Column "' || replace(alias(nbsql_source."x1"), 'nbsql__cell.', '') || '" is BLOB, and holds bytes that are not text. Exclude it.')
    ELSE decode(TRY_CAST(nbsql_source."x1" AS BLOB))
END ELSE CAST(nbsql_source."x1" AS VARCHAR) END COLLATE "C")) AS nbsql__v1,
        nfc_normalize((CASE WHEN typeof(nbsql_source."x2") = 'BLOB' THEN CASE
    WHEN encode(decode(TRY_CAST(nbsql_source."x2" AS BLOB), 'replace')) <> TRY_CAST(nbsql_source."x2" AS BLOB)
        THEN error('nbsql: ' || 'Column "' || replace(alias(nbsql_source."x2"), 'nbsql__cell.', '') || '" is BLOB, and holds bytes that are not text. Exclude it.')
    ELSE decode(TRY_CAST(nbsql_source."x2" AS BLOB))
END ELSE CAST(nbsql_source."x2" AS VARCHAR) END COLLATE "C")) AS nbsql__v2
    FROM "lihang" AS nbsql_source
),
nbsql_sums AS (
    SELECT i.*,
        c.points1 AS nbsql__points1,
        c.points2 + coalesce(l1.points2 + l2.points2, coalesce(l1.points2, 0) + coalesce(l2.points2, 0)) AS nbsql__points2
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
SELECT COLUMNS(lambda nbsql__c: NOT starts_with(nbsql__c, 'nbsql__')), r.nbsql__label AS "prediction", r.nbsql__probability AS "probability"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
