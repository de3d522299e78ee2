WITH nbsql_labels AS (SELECT * REPLACE (CAST(class_label AS VARCHAR) AS class_label) FROM nbsql_labels_data),
nbsql_lookups AS (SELECT * FROM nbsql_lookups_data),
nbsql_constants AS (SELECT * FROM nbsql_constants_data),
nbsql_inputs AS NOT MATERIALIZED (
    SELECT nbsql_source."id", nbsql_source."channel", nbsql_source."plan", nbsql_source."message", nbsql_source."team", nbsql_source.rowid AS nbsql__row, CAST('' AS VARCHAR) AS nbsql__group,
        nfc_normalize((nbsql_source."channel" COLLATE "C")) AS nbsql__v1,
        (nbsql_source."message" COLLATE "C") AS nbsql__v2
    FROM "tickets" AS nbsql_source
),
nbsql_tokens_2_folded AS (
    SELECT nbsql__row, lower(CASE
        WHEN strlen(nbsql__v2) = length(nbsql__v2) THEN nbsql__v2
        WHEN regexp_replace(nbsql__v2, '[\x{ad}\x{34f}\x{61c}\x{115f}-\x{1160}\x{17b4}-\x{17b5}\x{200e}-\x{200f}\x{202a}-\x{202e}\x{2060}-\x{206f}\x{3164}\x{fe00}-\x{fe0d}\x{feff}\x{ffa0}\x{fff0}-\x{fff8}\x{1bca0}-\x{1bca3}\x{1d173}-\x{1d17a}\x{e0000}-\x{e001f}\x{e0080}-\x{e0fff}\x{180b}-\x{180f}\x{200b}-\x{200d}\x{fe0e}-\x{fe0f}\x{e0020}-\x{e007f}]', '', 'g') = nbsql__v2
            THEN nfc_normalize(nbsql__v2)
        ELSE nfc_normalize(regexp_replace(regexp_replace(nbsql__v2, '[\x{ad}\x{34f}\x{61c}\x{115f}-\x{1160}\x{17b4}-\x{17b5}\x{200e}-\x{200f}\x{202a}-\x{202e}\x{2060}-\x{206f}\x{3164}\x{fe00}-\x{fe0d}\x{feff}\x{ffa0}\x{fff0}-\x{fff8}\x{1bca0}-\x{1bca3}\x{1d173}-\x{1d17a}\x{e0000}-\x{e001f}\x{e0080}-\x{e0fff}]', '', 'g'), '([\x{600}-\x{dff}\x{1800}-\x{18af}\x{a840}-\x{a8ff}\x{fb50}-\x{fdff}\x{fe70}-\x{fefc}\x{11000}-\x{11fff}\x{1e900}-\x{1e95f}][\x{180b}-\x{180f}\x{200c}-\x{200d}]+|[\x{e00}-\x{109f}\x{1780}-\x{17ff}\x{1950}-\x{19ff}\x{1a20}-\x{1aaf}\x{1b00}-\x{1b7f}\x{a980}-\x{a9ff}\x{aa60}-\x{aadf}][\x{200b}\x{180b}-\x{180f}\x{200c}-\x{200d}]+|[\x{200b}][\x{e00}-\x{109f}\x{1780}-\x{17ff}\x{1950}-\x{19ff}\x{1a20}-\x{1aaf}\x{1b00}-\x{1b7f}\x{a980}-\x{a9ff}\x{aa60}-\x{aadf}][\x{200b}\x{180b}-\x{180f}\x{200c}-\x{200d}]*|[\x{a9}\x{ae}\x{203c}\x{2049}\x{2122}\x{2139}\x{2194}-\x{2199}\x{21a9}-\x{21aa}\x{231a}-\x{2328}\x{23cf}-\x{23fa}\x{24c2}\x{25aa}-\x{27bf}\x{2934}-\x{2935}\x{2b05}-\x{2b55}\x{3030}\x{303d}\x{3297}\x{3299}\x{1f000}-\x{1faff}][\x{200d}\x{fe0e}-\x{fe0f}\x{e0020}-\x{e007f}]+|[0-9#*][\x{200d}\x{fe0e}-\x{fe0f}\x{e0020}-\x{e007f}][\x{20e3}])|[\x{180b}-\x{180f}\x{200b}-\x{200d}\x{fe0e}-\x{fe0f}\x{e0020}-\x{e007f}]', '\1', 'g'))
    END) AS doc FROM nbsql_inputs AS nbsql_documents WHERE nbsql__v2 IS NOT NULL
),
nbsql_tokens_2_words AS (
    SELECT nbsql__row, CASE WHEN strlen(doc) = length(doc) THEN string_split(regexp_replace(doc, '[^a-z0-9 ]+', ' ', 'g'), ' ')
        ELSE regexp_extract_all(doc, '[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\P{M}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\P{N}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])+') END AS doc
    FROM nbsql_tokens_2_folded
),
nbsql_tokens_2 AS (
    SELECT nbsql__row, value,
        1 AS amount
    FROM (
        SELECT nbsql__row, unnest(doc) AS value
        FROM nbsql_tokens_2_words
    ) AS nbsql_each
),
nbsql_text_2 AS (
    SELECT t.nbsql__row, sum(t.amount * l.points2) AS points2, sum(t.amount * l.points3) AS points3
    FROM nbsql_tokens_2 AS t
    JOIN nbsql_lookups AS l ON l.lookup = 'message' AND l.value = t.value
    GROUP BY t.nbsql__row
),
nbsql_sums AS (
    SELECT i.*,
        c.points1 AS nbsql__points1,
        c.points2 + coalesce(l1.points2, 0) + coalesce(l2.points2, 0) AS nbsql__points2,
        c.points3 + coalesce(l1.points3, 0) + coalesce(l2.points3, 0) AS nbsql__points3
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_lookups AS l1 ON l1.lookup = 'channel' AND l1.value = i.nbsql__v1
    LEFT JOIN nbsql_text_2 AS l2 ON l2.nbsql__row = i.nbsql__row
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
SELECT r."id", r."channel", r."plan", r."message", r."team", r.nbsql__label AS "prediction", r.nbsql__probability AS "probability"
FROM (SELECT d.*, l.class_label AS nbsql__label FROM nbsql_predictions AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k) AS r
ORDER BY r.nbsql__row
