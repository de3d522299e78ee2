-- A year of synthetic orders, for docs/year.md. From July, gadgets are sent back more often than clothes.
WITH draws AS (
    SELECT id, [(CAST('0x' || md5(id || '/' || salt)[:8] AS BIGINT) + 0.5) / 2 ** 32 FOR salt IN range(5)] AS draw
    FROM range(1, 7301) AS t(id)
),
orders AS (
    SELECT
        id,
        DATE '2025-01-01' + CAST((id - 1) // 20 AS INT) AS ordered_on,
        ['books', 'clothes', 'gadgets', 'garden'][CAST(ceil(4 * draw[1]) AS INT)] AS department,
        CASE WHEN draw[2] < 0.3 THEN 'invoice' ELSE 'card' END AS payment,
        CAST(ceil(4 * draw[3] ** 2) AS INT) AS items,
        round(items * (10 + 60 * draw[4]), 2) AS total,
        -3 + 0.5 * items + 0.8 * CAST(payment = 'invoice' AS INT)
            + 1.8 * CAST(department = CASE WHEN month(ordered_on) < 7 THEN 'clothes' ELSE 'gadgets' END AS INT) AS log_odds,
        draw[5] < 1 / (1 + exp(-log_odds)) AS returned
    FROM draws
)
SELECT * EXCLUDE (log_odds) FROM orders ORDER BY id
