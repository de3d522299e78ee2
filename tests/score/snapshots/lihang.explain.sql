WITH nbsql_labels AS (SELECT * REPLACE (CAST(class_label AS BIGINT) AS class_label) FROM nbsql_labels_data),
nbsql_settings AS (SELECT * FROM nbsql_settings_data),
nbsql_readings AS (SELECT * FROM nbsql_readings_data),
nbsql_unmet_points AS (SELECT * FROM nbsql_unmet_points_data),
nbsql_entries AS (SELECT * FROM nbsql_entries_data),
nbsql_met_points AS (SELECT * FROM nbsql_met_points_data),
nbsql_inputs AS NOT MATERIALIZED (
    SELECT nbsql_source."x1", nbsql_source."x2", nbsql_source."y", nbsql_source.rowid AS nbsql__row, CAST('' AS VARCHAR) AS nbsql__group,
        CAST(nbsql_source."x1" AS VARCHAR) AS nbsql__v1,
        nfc_normalize((nbsql_source."x2" COLLATE "C")) AS nbsql__v2
    FROM "lihang" AS nbsql_source
),
nbsql_observations AS NOT MATERIALIZED (
    SELECT nbsql__row, nbsql__group, part, feature, value, CAST(1 AS DOUBLE) AS amount, x FROM (
        SELECT nbsql__row, nbsql__group,
        unnest(ARRAY['class', 'count', 'count']) AS part,
        unnest(ARRAY['', 'x1', 'x2']) AS feature,
        unnest(ARRAY[CAST('' AS VARCHAR), CAST(nbsql__v1 AS VARCHAR), CAST(nbsql__v2 AS VARCHAR)]) AS value,
        unnest(ARRAY[CAST(NULL AS DOUBLE), CAST(NULL AS DOUBLE), CAST(NULL AS DOUBLE)]) AS x
        FROM nbsql_inputs AS nbsql_once
    ) AS nbsql_stacked
),
nbsql_sums AS (
    SELECT o.nbsql__row, u.k, sum(o.amount * e.factor * (coalesce(m.points, u.points) + u.slope * (coalesce(o.x, 0)) - u.curve * (coalesce(o.x, 0) - u.centre) * (coalesce(o.x, 0) - u.centre))) AS score,
        0 AS zeros
    FROM nbsql_observations AS o
    JOIN nbsql_entries AS e ON e.group_key = o.nbsql__group AND e.part = o.part AND e.lookup = o.feature AND e.value = o.value
    JOIN nbsql_unmet_points AS u ON u.slot = CASE WHEN o.value IS NOT NULL THEN e.slot END
    LEFT JOIN nbsql_met_points AS m ON m.entry = e.entry AND m.k = u.k
    GROUP BY o.nbsql__row, u.k
),
nbsql_limits AS (
    SELECT s.nbsql__row, s.k, s.score AS score, s.score AS finite_score, s.zeros
    FROM nbsql_sums AS s
),
nbsql_peaks AS (
    SELECT s.nbsql__row, t.top, sum(exp(s.score - t.top)) AS total, min(CASE WHEN s.score >= t.top - 1e-9 THEN s.k END) AS k
    FROM nbsql_limits AS s
    JOIN (SELECT nbsql__row, max(score) AS top FROM nbsql_limits GROUP BY nbsql__row) AS t ON t.nbsql__row = s.nbsql__row
    GROUP BY s.nbsql__row, t.top
),
nbsql_probabilities AS (
    SELECT s.nbsql__row, s.k, exp(s.score - p.top) / p.total AS probability, p.k AS likeliest, p.total
    FROM nbsql_limits AS s JOIN nbsql_peaks AS p ON p.nbsql__row = s.nbsql__row
),
nbsql_predictions AS (
    SELECT i.*, p.k AS nbsql__k, 1 / p.total AS nbsql__probability
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_peaks AS p ON p.nbsql__row = i.nbsql__row
),
nbsql_edge_texts AS (
    SELECT s.feature, row_number() OVER (PARTITION BY s.feature ORDER BY s.n) AS position,
        CASE WHEN f.family = 'time' THEN replace(replace(CAST(make_timestamp(CAST(round(s.n) * 1e6 AS BIGINT)) AS VARCHAR) || '|', ' 00:00:00|', ''), '|', '')
            ELSE CASE WHEN NOT isfinite(s.n) THEN NULL WHEN s.n = 0 THEN '0'
            WHEN abs(s.n) >= 1e-6 AND abs(s.n) < 1e20
                THEN regexp_replace(CAST(CAST(CAST(CASE WHEN abs(s.n) BETWEEN 1e-3 AND 1e6 THEN round(s.n * 1e9) / 1e9 ELSE s.n END AS VARCHAR) AS DECIMAL(38, 18)) AS VARCHAR), '[.]?0*$', '', 'g')
            ELSE regexp_replace(regexp_replace(lower(CAST(s.n AS VARCHAR)), '([.]0)?e[+]?0*', 'e', 'g'), 'e-0+', 'e-', 'g') END END AS edge
    FROM nbsql_settings AS s JOIN nbsql_readings AS f ON f.feature = s.feature
    WHERE s.part = 'edge'
),
nbsql_bins AS (
    SELECT *, CASE WHEN value = '-1' THEN '(missing)' ELSE coalesce(nullif(concat_ws(', ', '> ' || above, '<= ' || upto), ''), 'any') END AS description
    FROM (
        SELECT feature, CAST(position AS VARCHAR) AS value, edge AS above, lead(edge) OVER (PARTITION BY feature ORDER BY position) AS upto FROM nbsql_edge_texts
        UNION ALL
        SELECT f.feature, b.value, NULL, CASE b.value WHEN '0' THEN e.edge END
        FROM nbsql_readings AS f LEFT JOIN nbsql_edge_texts AS e ON e.feature = f.feature AND e.position = 1 CROSS JOIN (VALUES ('0'), ('-1')) AS b(value)
        WHERE f.reads = 'bin'
    ) AS nbsql_ranges
),
nbsql_answers AS (
    SELECT feature, max(CASE n WHEN 1 THEN yes_text END) AS yes1, max(CASE n WHEN 1 THEN no_text END) AS no1, max(CASE n WHEN 2 THEN yes_text END) AS yes2, max(CASE n WHEN 2 THEN no_text END) AS no2, max(CASE n WHEN 3 THEN yes_text END) AS yes3, max(CASE n WHEN 3 THEN no_text END) AS no3, max(CASE n WHEN 4 THEN yes_text END) AS yes4, max(CASE n WHEN 4 THEN no_text END) AS no4, max(CASE n WHEN 5 THEN yes_text END) AS yes5, max(CASE n WHEN 5 THEN no_text END) AS no5, max(CASE n WHEN 6 THEN yes_text END) AS yes6, max(CASE n WHEN 6 THEN no_text END) AS no6, max(CASE n WHEN 7 THEN yes_text END) AS yes7, max(CASE n WHEN 7 THEN no_text END) AS no7, max(CASE n WHEN 8 THEN yes_text END) AS yes8, max(CASE n WHEN 8 THEN no_text END) AS no8, max(CASE n WHEN 9 THEN yes_text END) AS yes9, max(CASE n WHEN 9 THEN no_text END) AS no9, max(CASE n WHEN 10 THEN yes_text END) AS yes10, max(CASE n WHEN 10 THEN no_text END) AS no10, max(CASE n WHEN 11 THEN yes_text END) AS yes11, max(CASE n WHEN 11 THEN no_text END) AS no11, max(CASE n WHEN 12 THEN yes_text END) AS yes12, max(CASE n WHEN 12 THEN no_text END) AS no12, max(CASE n WHEN 13 THEN yes_text END) AS yes13, max(CASE n WHEN 13 THEN no_text END) AS no13, max(CASE n WHEN 14 THEN yes_text END) AS yes14, max(CASE n WHEN 14 THEN no_text END) AS no14, max(CASE n WHEN 15 THEN yes_text END) AS yes15, max(CASE n WHEN 15 THEN no_text END) AS no15, max(CASE n WHEN 16 THEN yes_text END) AS yes16, max(CASE n WHEN 16 THEN no_text END) AS no16
    FROM (
        SELECT feature, n, subject || coalesce(' <= ' || edge || or_missing, ' = ' || level) AS yes_text, subject || coalesce(' > ' || edge, ' <> ' || level) AS no_text
        FROM (
            SELECT q.feature, q.n, concat_ws(' ', r.column_name, r.reading) AS subject, e.edge, CASE WHEN r.missing THEN ' or missing' ELSE '' END AS or_missing,
                CASE r.reads WHEN 'bin' THEN '(missing)' ELSE q.level END AS level
            FROM (SELECT feature, n, value AS level FROM nbsql_settings WHERE part = 'level') AS q
    JOIN (SELECT feature, n, value AS member FROM nbsql_settings WHERE part = 'member') AS m ON m.feature = q.feature AND m.n = q.n
    JOIN nbsql_readings AS r ON r.feature = m.member
            LEFT JOIN nbsql_edge_texts AS e ON e.feature = r.feature AND CAST(e.position - 1 AS VARCHAR) = q.level
        ) AS nbsql_asked
    ) AS nbsql_worded GROUP BY feature
),
nbsql_rivals AS (
    SELECT nbsql__row, winner, subject, k AS rival, CASE WHEN abs(zeros - subject_zeros) <= 1e-9 THEN 0 WHEN zeros > subject_zeros THEN 1 ELSE -1 END AS certainty
    FROM (
        SELECT s.nbsql__row, p.winner, p.subject, s.k, s.zeros, max(CASE WHEN s.k = p.subject THEN s.zeros END) OVER (PARTITION BY s.nbsql__row) AS subject_zeros,
            row_number() OVER (PARTITION BY s.nbsql__row
                ORDER BY CASE WHEN s.k = p.subject THEN 1 ELSE 0 END, round(s.zeros * 1e6), round((p.top - s.finite_score) * 1e9), s.k) AS place
        FROM nbsql_limits AS s JOIN (
            SELECT p.nbsql__row, p.top, p.k AS winner, coalesce(CAST(NULL AS INT), p.k) AS subject
            FROM nbsql_peaks AS p
        ) AS p ON p.nbsql__row = s.nbsql__row
    ) AS nbsql_ranked
    WHERE place = 1
),
nbsql_differences AS (
    SELECT nbsql__row, part, feature, value, x, known,
        CASE WHEN certainty * coalesce(zeros, CASE part WHEN 'class' THEN -1 END) > 1e-9 THEN certainty * CAST('infinity' AS DOUBLE) ELSE difference END AS contribution
    FROM (
        SELECT o.nbsql__row, o.part, o.feature, o.value, r.certainty, max(o.x) AS x, count(e.entry) AS known,
            coalesce(sum(o.amount * e.factor * (coalesce(la.points, a.points) + a.slope * (coalesce(o.x, 0)) - a.curve * (coalesce(o.x, 0) - a.centre) * (coalesce(o.x, 0) - a.centre))
                - o.amount * e.factor * (coalesce(lb.points, b.points) + b.slope * (coalesce(o.x, 0)) - b.curve * (coalesce(o.x, 0) - b.centre) * (coalesce(o.x, 0) - b.centre))), 0) AS difference,
            sum(o.amount * e.factor * coalesce(lb.zeros, b.zeros) - o.amount * e.factor * coalesce(la.zeros, a.zeros)) AS zeros
        FROM nbsql_observations AS o
        JOIN nbsql_rivals AS r ON r.nbsql__row = o.nbsql__row
        LEFT JOIN nbsql_entries AS e ON e.group_key = o.nbsql__group AND e.part = o.part AND e.lookup = o.feature AND e.value = o.value
        LEFT JOIN nbsql_unmet_points AS a ON a.slot = e.slot AND a.k = r.subject
        LEFT JOIN nbsql_unmet_points AS b ON b.slot = e.slot AND b.k = r.rival
        LEFT JOIN nbsql_met_points AS la ON la.entry = e.entry AND la.k = r.subject
        LEFT JOIN nbsql_met_points AS lb ON lb.entry = e.entry AND lb.k = r.rival
        GROUP BY o.nbsql__row, o.part, o.feature, o.value, r.certainty
    ) AS nbsql_compared
),
nbsql_contributions AS (
    SELECT d.nbsql__row, CASE WHEN d.part = 'class' THEN '(prior)' ELSE d.feature END AS feature, d.contribution,
        CASE WHEN d.part = 'class' OR d.value IS NULL THEN NULL WHEN d.part = 'rows' THEN '(absent tokens)'
            WHEN d.part = 'moments' THEN CASE d.x WHEN nbsql_named.low THEN '<= ' WHEN nbsql_named.high THEN '>= ' ELSE '' END || CASE WHEN nbsql_named.family = 'time' THEN replace(replace(CAST(make_timestamp(CAST(d.x * 1e6 AS BIGINT)) AS VARCHAR) || '|', ' 00:00:00|', ''), '|', '') ELSE CASE WHEN NOT isfinite(d.x) THEN NULL WHEN d.x = 0 THEN '0'
            WHEN abs(d.x) >= 1e-6 AND abs(d.x) < 1e20
                THEN regexp_replace(CAST(CAST(CAST(CASE WHEN abs(d.x) BETWEEN 1e-3 AND 1e6 THEN round(d.x * 1e9) / 1e9 ELSE d.x END AS VARCHAR) AS DECIMAL(38, 18)) AS VARCHAR), '[.]?0*$', '', 'g')
            ELSE regexp_replace(regexp_replace(lower(CAST(d.x AS VARCHAR)), '([.]0)?e[+]?0*', 'e', 'g'), 'e-0+', 'e-', 'g') END END ELSE CASE WHEN nbsql_answers.feature IS NOT NULL THEN concat_ws(' & ',
                CASE WHEN (CAST(d.value AS INT) & 1) > 0 THEN yes1 ELSE no1 END,
                CASE WHEN (CAST(d.value AS INT) & 2) > 0 THEN yes2 ELSE no2 END,
                CASE WHEN (CAST(d.value AS INT) & 4) > 0 THEN yes3 ELSE no3 END,
                CASE WHEN (CAST(d.value AS INT) & 8) > 0 THEN yes4 ELSE no4 END,
                CASE WHEN (CAST(d.value AS INT) & 16) > 0 THEN yes5 ELSE no5 END,
                CASE WHEN (CAST(d.value AS INT) & 32) > 0 THEN yes6 ELSE no6 END,
                CASE WHEN (CAST(d.value AS INT) & 64) > 0 THEN yes7 ELSE no7 END,
                CASE WHEN (CAST(d.value AS INT) & 128) > 0 THEN yes8 ELSE no8 END,
                CASE WHEN (CAST(d.value AS INT) & 256) > 0 THEN yes9 ELSE no9 END,
                CASE WHEN (CAST(d.value AS INT) & 512) > 0 THEN yes10 ELSE no10 END,
                CASE WHEN (CAST(d.value AS INT) & 1024) > 0 THEN yes11 ELSE no11 END,
                CASE WHEN (CAST(d.value AS INT) & 2048) > 0 THEN yes12 ELSE no12 END,
                CASE WHEN (CAST(d.value AS INT) & 4096) > 0 THEN yes13 ELSE no13 END,
                CASE WHEN (CAST(d.value AS INT) & 8192) > 0 THEN yes14 ELSE no14 END,
                CASE WHEN (CAST(d.value AS INT) & 16384) > 0 THEN yes15 ELSE no15 END,
                CASE WHEN (CAST(d.value AS INT) & 32768) > 0 THEN yes16 ELSE no16 END)
            WHEN nbsql_named.reads = 'members' THEN concat_ws(' & ',
                CASE WHEN nbsql_named.member1 IS NOT NULL THEN coalesce(nbsql_bin1.description, replace(replace(replace(replace(split_part(d.value, '|', 1), '\\', '|b'), '\p', '|p'), '|b', '\'), '|p', '|')) END,
                CASE WHEN nbsql_named.member2 IS NOT NULL THEN coalesce(nbsql_bin2.description, replace(replace(replace(replace(split_part(d.value, '|', 2), '\\', '|b'), '\p', '|p'), '|b', '\'), '|p', '|')) END,
                CASE WHEN nbsql_named.member3 IS NOT NULL THEN coalesce(nbsql_bin3.description, replace(replace(replace(replace(split_part(d.value, '|', 3), '\\', '|b'), '\p', '|p'), '|b', '\'), '|p', '|')) END)
            ELSE coalesce(nbsql_bin1.description, d.value) END END AS value
    FROM nbsql_differences AS d
    LEFT JOIN nbsql_readings AS nbsql_named ON nbsql_named.feature = d.feature
    LEFT JOIN nbsql_answers ON nbsql_answers.feature = d.feature
    LEFT JOIN nbsql_bins AS nbsql_bin1 ON nbsql_bin1.value = split_part(d.value, '|', 1)
        AND nbsql_bin1.feature = coalesce(nbsql_named.member1, d.feature)
    LEFT JOIN nbsql_bins AS nbsql_bin2 ON nbsql_bin2.value = split_part(d.value, '|', 2)
        AND nbsql_bin2.feature = nbsql_named.member2
    LEFT JOIN nbsql_bins AS nbsql_bin3 ON nbsql_bin3.value = split_part(d.value, '|', 3)
        AND nbsql_bin3.feature = nbsql_named.member3
    WHERE d.known > 0 OR nbsql_named.scored AND nbsql_named.reads <> 'tokens'
),
nbsql_folded AS (
    SELECT nbsql__row, min(place) AS place, CASE WHEN min(place) > CAST(NULL AS BIGINT) THEN '(other)' ELSE min(feature) END AS feature,
        CASE WHEN min(place) > CAST(NULL AS BIGINT) THEN NULL ELSE min(value) END AS value, sum(contribution) AS contribution
    FROM (
        SELECT *, row_number() OVER (PARTITION BY nbsql__row
            ORDER BY round(abs(contribution) * 1e9) DESC, feature, value) AS place
        FROM nbsql_contributions
    ) AS nbsql_placed
    GROUP BY nbsql__row, least(place, coalesce(CAST(NULL AS BIGINT), place) + 1)
),
nbsql_explained AS (
    SELECT i.*, t.place AS nbsql__place, w.class_label AS nbsql__prediction, v.class_label AS nbsql__versus,
        t.feature AS nbsql__feature, t.value AS nbsql__value, t.contribution AS nbsql__contribution
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_rivals AS r ON r.nbsql__row = i.nbsql__row
    LEFT JOIN nbsql_folded AS t ON t.nbsql__row = i.nbsql__row
    LEFT JOIN nbsql_labels AS w ON w.k = r.winner
    LEFT JOIN nbsql_labels AS v ON v.k = r.rival AND r.rival <> r.subject
)
SELECT r."x1", r."x2", r."y", r.nbsql__prediction AS "prediction", r.nbsql__versus AS "versus", r.nbsql__feature AS "feature", r.nbsql__value AS "value", r.nbsql__contribution AS "contribution"
FROM nbsql_explained AS r
ORDER BY r.nbsql__row, r.nbsql__place
