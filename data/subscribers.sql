-- Synthetic subscribers on the first day of each month of 2025, and whether each left within four weeks. In July yearly
-- contracts get dearer, and a rival opens in the north.
WITH draws AS (
    SELECT
        id,
        month,
        [(CAST('0x' || md5(id || '/' || salt)[:8] AS BIGINT) + 0.5) / 2 ** 32 FOR salt IN range(4)] AS lasting,
        [(CAST('0x' || md5(id || '/' || month || '/' || salt)[:8] AS BIGINT) + 0.5) / 2 ** 32 FOR salt IN range(2)] AS monthly
    FROM range(1, 4001) AS people(id), range(-23, 13) AS months(month)
),
months AS (
    SELECT
        id,
        month,
        ['north', 'south', 'east', 'west'][CAST(ceil(4 * lasting[1]) AS INT)] AS region,
        CASE WHEN lasting[2] < 0.5 THEN 'monthly' ELSE 'yearly' END AS contract,
        month - CAST(floor(36 * lasting[3]) - 23 AS INT) AS tenure,
        CAST(20 + 90 * lasting[4] AS INT) AS monthly_fee,
        CAST(floor(-0.9 * ln(monthly[1])) AS INT) AS support_calls,
        -5.6 + 1.2 * CAST(contract = 'monthly' AS INT) + 0.8 * CAST(tenure < 3 AS INT) + 0.015 * monthly_fee + 0.6 * support_calls
            + CASE WHEN month >= 7 THEN 2 * CAST(contract = 'yearly' AS INT) + 1.3 * CAST(region = 'north' AS INT) - 0.8 ELSE 0 END AS log_odds,
        monthly[2] < 1 / (1 + exp(-log_odds)) AS churned
    FROM draws
),
until_they_leave AS (
    FROM months
    WHERE tenure >= 0
    QUALIFY month <= coalesce(min(month) FILTER (churned) OVER (PARTITION BY id), 12)
)
SELECT id, make_date(2025, CAST(month AS INT), 1) AS seen_on, region, contract, tenure, monthly_fee, support_calls, churned
FROM until_they_leave
WHERE month >= 1
ORDER BY seen_on, id
