WITH nbsql_labels AS (SELECT * REPLACE (CAST(class_label AS BIGINT) AS class_label) FROM nbsql_labels_data),
nbsql_settings AS (SELECT * FROM nbsql_settings_data),
nbsql_readings AS (SELECT * FROM nbsql_readings_data),
nbsql_floors AS (SELECT * FROM nbsql_floors_data),
nbsql_entries AS (SELECT * FROM nbsql_entries_data),
nbsql_blocks AS (SELECT * FROM nbsql_blocks_data),
nbsql_points AS (SELECT * FROM nbsql_points_data),
nbsql_inputs AS NOT MATERIALIZED (
    SELECT nbsql_source."x1", nbsql_source."x2", nbsql_source."y", nbsql_source.rowid AS nbsql__row, CAST('' AS VARCHAR) AS nbsql__group, [CAST(nbsql_source."x1" AS VARCHAR), nfc_normalize((nbsql_source."x2" COLLATE "C"))] AS nbsql__category
    FROM "lihang" AS nbsql_source
),
nbsql_shown_values AS NOT MATERIALIZED (
    SELECT nbsql__row, nbsql__group, feature, value, CAST(1 AS DOUBLE) AS amount FROM (
    SELECT nbsql__row, nbsql__group, unnest(nbsql__every_feature) AS feature, unnest(nbsql__every_value) AS value
    FROM (
        SELECT nbsql__row, nbsql__group,
            ['x1', 'x2'] AS nbsql__every_feature,
            nbsql__category AS nbsql__every_value
        FROM nbsql_inputs AS nbsql_once
    ) AS nbsql_listed
    ) AS nbsql_stacked
),
nbsql_shown_numbers AS NOT MATERIALIZED (
    SELECT nbsql__row, nbsql__group, 'class' AS part, '' AS feature, 0.0e0 AS x FROM nbsql_inputs AS nbsql_once
),
nbsql_sums AS (
    SELECT nbsql__row, block, sum(points1) AS points1, sum(points2) AS points2
    FROM (
        SELECT o.nbsql__row, b.block,
            b.points1 + 384e0 - 384e0 AS points1,
            b.points2 + 384e0 - 384e0 AS points2
        FROM nbsql_shown_numbers AS o
        JOIN nbsql_floors AS b ON b.part <> 'count' AND b.lookup = CASE WHEN o.x IS NOT NULL THEN o.feature END
        UNION ALL
        SELECT o.nbsql__row, b.block, o.amount * b.points1 + 384e0 - 384e0, o.amount * b.points2 + 384e0 - 384e0
        FROM nbsql_shown_values AS o JOIN nbsql_blocks AS b ON b.lookup = o.feature AND b.value = o.value
    ) AS nbsql_terms
    GROUP BY nbsql__row, block
),
nbsql_peaks AS (
    SELECT *, greatest(points1, points2) AS nbsql__top
    FROM nbsql_sums
),
nbsql_odds AS (
    SELECT *, exp(points1 - nbsql__top) AS nbsql__odds1,
        exp(points2 - nbsql__top) AS nbsql__odds2
    FROM nbsql_peaks
),
nbsql_totalled AS (
    SELECT *, nbsql__odds1 + nbsql__odds2 AS nbsql__total,
        CASE WHEN points1 >= nbsql__top - 1e-9 THEN block + 0 WHEN points2 >= nbsql__top - 1e-9 THEN block + 1 END AS nbsql__likeliest
    FROM nbsql_odds
),
nbsql_decided AS (
    SELECT *, nbsql__likeliest AS nbsql__chosen, 1 / nbsql__total AS nbsql__sure
    FROM nbsql_totalled
),
nbsql_rejoined AS (
    SELECT i.*, d.nbsql__chosen, d.nbsql__sure
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_decided AS d ON d.nbsql__row = i.nbsql__row AND d.block = 1
),
nbsql_predictions AS (SELECT *, nbsql__chosen AS nbsql__k, nbsql__sure AS nbsql__probability FROM nbsql_rejoined),
nbsql_observations AS NOT MATERIALIZED (
    SELECT nbsql__row, nbsql__group, 'count' AS part, feature, value, amount, CAST(NULL AS DOUBLE) AS x FROM nbsql_shown_values
    UNION ALL
    SELECT nbsql__row, nbsql__group, part, feature, CASE WHEN x IS NOT NULL THEN '' END, 1, CASE part WHEN 'moments' THEN x END FROM nbsql_shown_numbers
),
nbsql_edge_texts AS (
    SELECT s.feature, row_number() OVER (PARTITION BY s.feature ORDER BY s.n) AS position, s.n,
        CASE WHEN f.family = 'time' THEN replace(replace(CAST(make_timestamp(CAST(round(s.n) * 1e6 AS BIGINT)) AS VARCHAR) || '|', ' 00:00:00|', ''), '|', '')
            WHEN f.family = 'clock' THEN regexp_replace(substr(CAST(make_timestamp(CAST((least(round(s.n * 3600), 86399) + 0.5) * 1e6 AS BIGINT)) AS VARCHAR), 12, 8), ':00$', '', 'g')
            ELSE CASE WHEN abs(s.n) BETWEEN 1e-3 AND 1e6 THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(CAST(round(s.n * 1e9) / 1e9 AS DECIMAL(18, 9)) AS VARCHAR)))
            ELSE CASE WHEN NOT isfinite(s.n) THEN NULL WHEN s.n = 0 THEN '0'
            WHEN abs(s.n) >= 1e-6 AND abs(s.n) < 1e20
                THEN regexp_replace(CAST(CAST(CAST(s.n AS VARCHAR) AS DECIMAL(38, 18)) AS VARCHAR), '[.]?0*$', '', 'g')
            ELSE regexp_replace(regexp_replace(lower(CAST(s.n AS VARCHAR)), '([.]0)?e[+]?0*', 'e', 'g'), 'e-0+', 'e-', 'g') END END END AS edge
    FROM nbsql_settings AS s JOIN nbsql_readings AS f ON f.feature = s.feature
    WHERE s.part = 'edge'
),
nbsql_bins AS (
    SELECT *, CASE WHEN value = '-1' THEN '(missing)' ELSE coalesce(nullif(concat_ws(', ', '> ' || above, '<= ' || upto), ''), 'any') END AS description
    FROM (
        SELECT feature, CAST(position AS VARCHAR) AS value, n AS low_edge, lead(n) OVER (PARTITION BY feature ORDER BY position) AS high_edge,
            edge AS above, lead(edge) OVER (PARTITION BY feature ORDER BY position) AS upto
        FROM nbsql_edge_texts
        UNION ALL
        SELECT f.feature, b.value, NULL, CASE b.value WHEN '0' THEN e.n END, NULL, CASE b.value WHEN '0' THEN e.edge END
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
nbsql_subjects AS (
    SELECT *, CASE nbsql__subject - block WHEN 0 THEN points1 WHEN 1 THEN points2 ELSE 0 END AS nbsql__own_points
    FROM (SELECT *, coalesce(CAST(NULL AS INT), nbsql__chosen) AS nbsql__subject FROM nbsql_decided) AS nbsql_chosen
),
nbsql_others AS (
    SELECT *, greatest(NULL, nbsql__other1, nbsql__other2) AS nbsql__rival_points
    FROM (
        SELECT *, CASE WHEN block - 1 + 1 <> nbsql__subject AND points1 > -1e305 / 2 THEN points1 END AS nbsql__other1,
        CASE WHEN block - 1 + 2 <> nbsql__subject AND points2 > -1e305 / 2 THEN points2 END AS nbsql__other2
        FROM nbsql_subjects
    ) AS nbsql_possible
),
nbsql_opposed AS (
    SELECT
        *,
        coalesce(CASE WHEN nbsql__other1 >= nbsql__rival_points - 1e-9 THEN block + 0 WHEN nbsql__other2 >= nbsql__rival_points - 1e-9 THEN block + 1 END, nbsql__subject) AS nbsql__rival,
        CASE
            WHEN nbsql__own_points < -1e305 / 2 THEN -1
            ELSE 0
        END AS nbsql__certainty
    FROM nbsql_others
),
nbsql_rivals AS (SELECT nbsql__row, nbsql__likeliest, nbsql__subject, nbsql__rival, nbsql__certainty FROM nbsql_opposed WHERE block = 1),
nbsql_differences AS (
    SELECT nbsql__row, part, feature, value, x, known,
        CASE
            WHEN nbsql__certainty * coalesce(zeros, CASE WHEN part = 'class' THEN -1 ELSE 0 END) > 1e-9 THEN nbsql__certainty * CAST('Infinity' AS DOUBLE)
            ELSE coalesce(points, 0)
        END AS contribution
    FROM (
        SELECT o.nbsql__row, o.part, o.feature, o.value, r.nbsql__certainty, o.x, e.value IS NOT NULL AS known,
            o.amount * e.factor * ((coalesce(la.points, a.points) + a.slope * (coalesce(o.x, 0)) - a.curve * (coalesce(o.x, 0) - a.centre) * (coalesce(o.x, 0) - a.centre))
                - (coalesce(lb.points, b.points) + b.slope * (coalesce(o.x, 0)) - b.curve * (coalesce(o.x, 0) - b.centre) * (coalesce(o.x, 0) - b.centre))) AS points,
            o.amount * e.factor * (coalesce(lb.zeros, b.zeros) - coalesce(la.zeros, a.zeros)) AS zeros
        FROM nbsql_observations AS o
        JOIN nbsql_rivals AS r ON r.nbsql__row = o.nbsql__row
        LEFT JOIN nbsql_entries AS e ON e.part = o.part AND e.feature = o.feature AND e.value = o.value
        LEFT JOIN (SELECT * FROM nbsql_points WHERE value IS NULL) AS a
            ON a.part = o.part AND a.feature = o.feature AND a.k = r.nbsql__subject
        LEFT JOIN nbsql_points AS la ON la.feature = e.feature AND la.value = CASE o.part WHEN 'count' THEN o.value END AND la.k = r.nbsql__subject
        LEFT JOIN (SELECT * FROM nbsql_points WHERE value IS NULL) AS b
            ON b.part = o.part AND b.feature = o.feature AND b.k = r.nbsql__rival
        LEFT JOIN nbsql_points AS lb ON lb.feature = e.feature AND lb.value = CASE o.part WHEN 'count' THEN o.value END AND lb.k = r.nbsql__rival
    ) AS nbsql_compared
),
nbsql_contributions AS (
    SELECT d.nbsql__row, CASE WHEN d.part = 'class' THEN '(prior)' ELSE CASE WHEN nbsql_named.dimension IS NULL THEN nbsql_named.feature ELSE nbsql_named.column_name END END AS feature, d.contribution,
        CASE WHEN d.part = 'class' OR d.value IS NULL THEN NULL WHEN d.part = 'rows' THEN '(absent tokens)'
            WHEN d.part = 'moments' THEN CASE WHEN nbsql_named.dimension IS NOT NULL THEN '(embedding)'
            ELSE CASE d.x WHEN nbsql_named.low THEN '<= ' WHEN nbsql_named.high THEN '>= ' ELSE '' END || CASE nbsql_named.family WHEN 'time' THEN replace(replace(CAST(make_timestamp(CAST(d.x * 1e6 AS BIGINT)) AS VARCHAR) || '|', ' 00:00:00|', ''), '|', '') WHEN 'clock' THEN regexp_replace(substr(CAST(make_timestamp(CAST((least(round(d.x * 3600), 86399) + 0.5) * 1e6 AS BIGINT)) AS VARCHAR), 12, 8), ':00$', '', 'g') ELSE CASE WHEN abs(d.x) BETWEEN 1e-3 AND 1e6 THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM CAST(CAST(round(d.x * 1e9) / 1e9 AS DECIMAL(18, 9)) AS VARCHAR)))
            ELSE CASE WHEN NOT isfinite(d.x) THEN NULL WHEN d.x = 0 THEN '0'
            WHEN abs(d.x) >= 1e-6 AND abs(d.x) < 1e20
                THEN regexp_replace(CAST(CAST(CAST(d.x AS VARCHAR) AS DECIMAL(38, 18)) AS VARCHAR), '[.]?0*$', '', 'g')
            ELSE regexp_replace(regexp_replace(lower(CAST(d.x AS VARCHAR)), '([.]0)?e[+]?0*', 'e', 'g'), 'e-0+', 'e-', 'g') END END END END ELSE CASE WHEN qa.feature IS NOT NULL THEN concat_ws(' & ',
        CASE WHEN CAST(d.value AS INT) % 2 >= 1 THEN qa.yes1 ELSE qa.no1 END,
        CASE WHEN CAST(d.value AS INT) % 4 >= 2 THEN qa.yes2 ELSE qa.no2 END,
        CASE WHEN CAST(d.value AS INT) % 8 >= 4 THEN qa.yes3 ELSE qa.no3 END,
        CASE WHEN CAST(d.value AS INT) % 16 >= 8 THEN qa.yes4 ELSE qa.no4 END,
        CASE WHEN CAST(d.value AS INT) % 32 >= 16 THEN qa.yes5 ELSE qa.no5 END,
        CASE WHEN CAST(d.value AS INT) % 64 >= 32 THEN qa.yes6 ELSE qa.no6 END,
        CASE WHEN CAST(d.value AS INT) % 128 >= 64 THEN qa.yes7 ELSE qa.no7 END,
        CASE WHEN CAST(d.value AS INT) % 256 >= 128 THEN qa.yes8 ELSE qa.no8 END,
        CASE WHEN CAST(d.value AS INT) % 512 >= 256 THEN qa.yes9 ELSE qa.no9 END,
        CASE WHEN CAST(d.value AS INT) % 1024 >= 512 THEN qa.yes10 ELSE qa.no10 END,
        CASE WHEN CAST(d.value AS INT) % 2048 >= 1024 THEN qa.yes11 ELSE qa.no11 END,
        CASE WHEN CAST(d.value AS INT) % 4096 >= 2048 THEN qa.yes12 ELSE qa.no12 END,
        CASE WHEN CAST(d.value AS INT) % 8192 >= 4096 THEN qa.yes13 ELSE qa.no13 END,
        CASE WHEN CAST(d.value AS INT) % 16384 >= 8192 THEN qa.yes14 ELSE qa.no14 END,
        CASE WHEN CAST(d.value AS INT) % 32768 >= 16384 THEN qa.yes15 ELSE qa.no15 END,
        CASE WHEN CAST(d.value AS INT) % 65536 >= 32768 THEN qa.yes16 ELSE qa.no16 END)
            WHEN nbsql_named.reads = 'members' THEN concat_ws(' & ',
                CASE WHEN nbsql_named.member1 IS NOT NULL THEN coalesce(nbsql_bin1.description, replace(replace(replace(replace(split_part(d.value, '|', 1), '\\', '|b'), '\p', '|p'), '|b', '\'), '|p', '|')) END,
                CASE WHEN nbsql_named.member2 IS NOT NULL THEN coalesce(nbsql_bin2.description, replace(replace(replace(replace(split_part(d.value, '|', 2), '\\', '|b'), '\p', '|p'), '|b', '\'), '|p', '|')) END,
                CASE WHEN nbsql_named.member3 IS NOT NULL THEN coalesce(nbsql_bin3.description, replace(replace(replace(replace(split_part(d.value, '|', 3), '\\', '|b'), '\p', '|p'), '|b', '\'), '|p', '|')) END)
            ELSE coalesce(nbsql_bin1.description, d.value) END END AS value
    FROM nbsql_differences AS d
    LEFT JOIN nbsql_readings AS nbsql_named ON nbsql_named.feature = d.feature
    LEFT JOIN nbsql_answers AS qa ON qa.feature = d.feature
    LEFT JOIN nbsql_bins AS nbsql_bin1 ON nbsql_bin1.value = split_part(d.value, '|', 1)
        AND nbsql_bin1.feature = coalesce(nbsql_named.member1, d.feature)
    LEFT JOIN nbsql_bins AS nbsql_bin2 ON nbsql_bin2.value = split_part(d.value, '|', 2)
        AND nbsql_bin2.feature = nbsql_named.member2
    LEFT JOIN nbsql_bins AS nbsql_bin3 ON nbsql_bin3.value = split_part(d.value, '|', 3)
        AND nbsql_bin3.feature = nbsql_named.member3
),
nbsql_explained AS (
    SELECT i.*, r.nbsql__prediction, r.nbsql__versus,
        t.feature AS nbsql__feature, t.value AS nbsql__value, t.contribution AS nbsql__contribution
    FROM nbsql_inputs AS i
    LEFT JOIN (
        SELECT r.*, w.class_label AS nbsql__prediction, v.class_label AS nbsql__versus
        FROM nbsql_rivals AS r
        LEFT JOIN nbsql_labels AS w ON w.k = r.nbsql__likeliest
        LEFT JOIN nbsql_labels AS v ON v.k = nullif(r.nbsql__rival, r.nbsql__subject)
    ) AS r ON r.nbsql__row = i.nbsql__row
    LEFT JOIN nbsql_contributions AS t ON t.nbsql__row = i.nbsql__row
)
SELECT r."x1", r."x2", r."y", r.nbsql__prediction AS "prediction", r.nbsql__versus AS "versus", r.nbsql__feature AS "feature", r.nbsql__value AS "value", r.nbsql__contribution AS "contribution"
FROM nbsql_explained AS r
ORDER BY r.nbsql__row, round(abs(r.nbsql__contribution) * 1e9) DESC, r.nbsql__feature, r.nbsql__value
