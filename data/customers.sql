-- Makes customers.csv. From this folder: duckdb < customers.sql
CREATE MACRO draw(id, salt) AS (CAST('0x' || md5(id || salt)[:8] AS BIGINT) + 0.5) / 2 ** 32;
COPY (
    SELECT id, region, contract, tenure, monthly_fee, support_calls, autopay,
        CASE WHEN draw(id, 'churn') < 1 / (1 + exp(-log_odds)) THEN 'yes' ELSE 'no' END AS churned
    FROM (
        SELECT id, ['north', 'south', 'east', 'west'][CAST(ceil(4 * draw(id, 'region')) AS INT)] AS region,
            CASE WHEN draw(id, 'contract') < 0.5 THEN 'monthly' WHEN draw(id, 'contract') < 0.8 THEN 'one year' ELSE 'two years' END AS contract,
            CAST(ceil(CASE contract WHEN 'monthly' THEN 48 ELSE 72 END * draw(id, 'tenure') ** 1.5) AS INT) AS tenure,
            CAST(20 + 90 * draw(id, 'fee') AS INT) AS monthly_fee,
            CAST(floor(-1.4 * ln(draw(id, 'calls'))) AS INT) AS support_calls,
            draw(id, 'autopay') < 0.55 AS autopay,
            -5.3 + 1.6 * CAST(contract = 'monthly' AS INT) + 1.8 * exp(-tenure / 8) + 0.022 * (monthly_fee - 20) + 0.55 * support_calls
                - 0.7 * CAST(autopay AS INT) AS log_odds
        FROM range(1, 2001) AS t(id)
    ) ORDER BY id
) TO 'customers.csv';
