WITH nbsql_model AS (SELECT part, group_key, feature, value, class_label, n, mean, m2 FROM "lihang_model" AS nbsql_part),
nbsql_settings AS (SELECT DISTINCT part, feature, value, n FROM nbsql_model WHERE part NOT IN ('class', 'count', 'moments', 'rows', 'times')),
nbsql_options AS (
    SELECT max(CASE part WHEN 'alpha' THEN n END) AS alpha, max(CASE part WHEN 'prior_alpha' THEN n END) AS prior_alpha,
        max(CASE part WHEN 'var_smoothing' THEN n END) AS var_smoothing, max(CASE part WHEN 'priors' THEN 1 END) AS uniform, coalesce(max(CASE part WHEN 'scale' THEN n END), 1) AS scale
    FROM nbsql_settings WHERE feature = ''
),
nbsql_features AS (
    SELECT feature, max(CASE part WHEN 'kind' THEN value END) AS kind, coalesce(max(CASE part WHEN 'weight' THEN n END), 1) * max(scale) AS weight,
        coalesce(max(CASE part WHEN 'focus' THEN n END), 0) <> 0 AS focus, greatest(coalesce(max(CASE part WHEN 'alpha' THEN n END), max(alpha)), 1e-200) AS alpha,
        coalesce(max(CASE part WHEN 'var_smoothing' THEN n END), max(var_smoothing)) AS var_smoothing
    FROM nbsql_settings CROSS JOIN nbsql_options GROUP BY feature HAVING max(CASE part WHEN 'kind' THEN value END) IS NOT NULL
),
nbsql_labels AS (
    SELECT CAST(row_number() OVER (ORDER BY min(mean) NULLS LAST, CASE family WHEN 'text' THEN min(value) END, class_label) AS INT) AS k,
        min(value) AS class_key, class_label
    FROM nbsql_model CROSS JOIN (SELECT max(t.value) AS family FROM nbsql_model AS t JOIN nbsql_model AS l ON l.value = t.feature WHERE l.part = 'label' AND t.part = 'type') AS nbsql_label_type
    WHERE part = 'class' GROUP BY class_label, family
),
nbsql_priors AS (
    SELECT group_key, k, n, share / nullif(sum(share) OVER (PARTITION BY group_key), 0) AS prior,
        scale * bias + shift AS bias, (scale - 1) * (ln(counted) - ln(sum(counted) OVER (PARTITION BY group_key))) AS prior_bias
    FROM (
        SELECT m.group_key, l.k, sum(m.n) AS n, sum(m.n) + max(prior_alpha) AS counted, coalesce(max(uniform), max(s.prior), sum(m.n) + max(prior_alpha)) AS share,
            coalesce(max(b.n), 0) AS bias, max(scale) AS scale, coalesce(max(s.shift), 0) AS shift
        FROM nbsql_model AS m JOIN nbsql_labels AS l ON l.class_label = m.class_label CROSS JOIN nbsql_options
        LEFT JOIN (
            SELECT value, max(CASE part WHEN 'prior' THEN n END) AS prior, max(CASE part WHEN 'shift' THEN n END) AS shift FROM nbsql_settings WHERE part IN ('prior', 'shift') GROUP BY value
        ) AS s ON s.value = l.class_key
        LEFT JOIN nbsql_settings AS b ON b.part = 'bias' AND b.value = l.class_key AND b.feature IN ('', m.group_key)
        WHERE m.part = 'class' GROUP BY m.group_key, l.k
    ) AS nbsql_classes
),
nbsql_counts AS (
    SELECT m.part, m.group_key, m.feature, m.value, l.k, sum(m.n) AS n
    FROM nbsql_model AS m JOIN nbsql_labels AS l ON l.class_label = m.class_label
    WHERE m.part IN ('count', 'rows') GROUP BY 1, 2, 3, 4, 5
),
nbsql_totals AS (
    SELECT group_key, feature, k, kind, weight, focus, alpha, vocabulary, sum(class_total) OVER (PARTITION BY group_key, feature) AS total,
        coalesce(class_total, 0) AS class_total, coalesce(met, 0) AS met, coalesce(documents, 0) AS documents
    FROM (SELECT group_key, feature, count(DISTINCT value) AS vocabulary FROM nbsql_model WHERE part = 'count' GROUP BY 1, 2) AS v
    JOIN nbsql_features USING (feature) JOIN nbsql_priors USING (group_key)
    LEFT JOIN (
        SELECT group_key, feature, k, class_total, met, documents FROM (
            SELECT group_key, feature, class_label, sum(CASE part WHEN 'count' THEN n END) AS class_total, sum(CASE part WHEN 'rows' THEN n END) AS documents,
                0 AS met
            FROM nbsql_model WHERE part IN ('count', 'rows') GROUP BY 1, 2, 3
        ) AS nbsql_summed JOIN nbsql_labels USING (class_label)
    ) AS t USING (group_key, feature, k)
),
nbsql_cells AS NOT MATERIALIZED (
    SELECT t.*, c.value, c.n, 1 AS times FROM nbsql_totals AS t JOIN nbsql_counts AS c
        ON c.part = 'count' AND c.group_key = t.group_key AND c.feature = t.feature AND c.k = t.k
    UNION ALL SELECT *, NULL, 0, vocabulary - met FROM nbsql_totals
),
nbsql_terms AS (
    SELECT group_key, feature, value, k, weight, focus, alpha, probability, points FROM (
        SELECT *, ln(probability) AS points FROM (SELECT *, (n + alpha) / (class_total + alpha * vocabulary) AS probability FROM nbsql_cells) AS nbsql_smoothed
    ) AS nbsql_categorical
),
nbsql_unchecked AS (
    SELECT group_key, 'class' AS part, '' AS lookup, '' AS feature, CAST(NULL AS VARCHAR) AS value, k,
        ln(prior) + bias + prior_bias AS points, 0.0e0 AS zeros, 1.0e0 AS factor, 0.0e0 AS centre, 0.0e0 AS slope, 0.0e0 AS curve
    FROM nbsql_priors
    UNION ALL
    SELECT group_key, 'count' AS part, feature AS lookup, feature, value, k, weight * points AS points,
        0 AS zeros, 1 AS factor, 0, 0, 0
    FROM nbsql_terms
    WHERE weight <> 0
),
nbsql_scorecard AS (
    SELECT * FROM nbsql_unchecked WHERE (SELECT CASE WHEN (SELECT md5(CAST(coalesce(sum(CAST('0x' || substr(md5(entry), 1, 15) AS BIGINT)), 0) AS VARCHAR)) FROM (
        SELECT DISTINCT CASE WHEN part IN ('format', 'adjustment', 'override') THEN part ELSE concat_ws('|', part, CAST(length(feature) AS VARCHAR), feature, value, CAST(CAST(n AS INT) AS VARCHAR)) END AS entry
        FROM nbsql_settings WHERE part NOT IN ('format', 'edge', 'alpha', 'weight', 'prior', 'priors', 'prior_alpha', 'var_smoothing', 'bias', 'loading',
            'half_life', 'scale', 'shift', 'validated_accuracy', 'validated_log_loss', 'validated_roc_auc', 'majority_accuracy', 'caution', 'considered', 'tuned_with', 'landmark', 'batch_column', 'newest')
            OR part IN ('alpha', 'weight', 'prior') AND n = 0 OR (part = 'format' AND (n < 2 OR value = 'rounded'))
    ) AS nbsql_digested) <> 'cedd0b73fc696df44284e32a6eb2b7e1' OR (SELECT md5(CAST(coalesce(sum(CAST('0x' || substr(md5(entry), 1, 15) AS BIGINT)), 0) AS VARCHAR)) FROM (
        SELECT concat_ws('|', CAST(k AS VARCHAR), class_key) AS entry FROM nbsql_labels
    ) AS nbsql_digested) <> 'bd72b2cf517d46553c80ea462771358d'
    THEN error('nbsql: ' || 'The model has changed since this query was made. Make it again.') ELSE 0 END) = 0
),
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
    SELECT nbsql_source."x1", nbsql_source."x2", nbsql_source."y", nbsql_source.rowid AS nbsql__row, CAST('' AS VARCHAR) AS nbsql__group,
        CAST(nbsql_source."x1" AS VARCHAR) AS nbsql__v1,
        nfc_normalize((nbsql_source."x2" COLLATE "C")) AS nbsql__v2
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
SELECT r."x1", r."x2", r."y", r.nbsql__label AS "prediction", r.nbsql__probability AS "probability"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
ORDER BY r.nbsql__row
