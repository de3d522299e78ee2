-- Makes applicants.csv. From this folder: duckdb < applicants.sql
CREATE MACRO draw(id, salt) AS (CAST('0x' || md5(id || salt)[:8] AS BIGINT) + 0.5) / 2 ** 32;
COPY (
    SELECT id, age, years_in_job, home, purpose, branch,
        CASE WHEN draw(id, 'stated') > 0.06 THEN income END AS income, debt, late_payments,
        CASE WHEN draw(id, 'outcome') < 1 / (1 + exp(-log_odds)) THEN 'bad' ELSE 'good' END AS outcome
    FROM (
        SELECT id, CAST(19 + 48 * draw(id, 'age') ** 1.4 AS INT) AS age,
            CAST(floor((age - 18) * draw(id, 'job') ** 2) AS INT) AS years_in_job,
            CASE WHEN draw(id, 'home') < age / 90 THEN 'own' WHEN draw(id, 'home') < 0.88 THEN 'rent' ELSE 'with parents' END AS home,
            CASE WHEN draw(id, 'purpose') < 0.97
                THEN ['car', 'car', 'furniture', 'repairs', 'refinancing'][CAST(ceil(5 * draw(id, 'use')) AS INT)]
                ELSE ['boat', 'holiday', 'medical', 'moving', 'studies', 'wedding'][CAST(ceil(6 * draw(id, 'use')) AS INT)]
            END AS purpose,
            ['north', 'south', 'east', 'west'][CAST(ceil(4 * draw(id, 'branch')) AS INT)] AS branch,
            CAST(round((14000 + 300 * age) * exp(1.1 * (draw(id, 'pay') + draw(id, 'bonus') - 1)), -1) AS INT) AS income,
            CAST(CASE WHEN draw(id, 'owes') < 0.3 THEN 0 ELSE round(-4000 * ln(draw(id, 'debt')), -1) END AS INT) AS debt,
            CAST(floor(-0.7 * ln(draw(id, 'late'))) AS INT) AS late_payments,
            -2.4 + 1.4 * exp(-years_in_job / 3) + 0.6 * CAST(home = 'rent' AS INT) + 0.7 * CAST(purpose = 'refinancing' AS INT)
                - 1.3 * ln(income / 25000) + debt / 6000 + 0.8 * late_payments - 0.5 * CAST(home = 'with parents' AS INT) AS log_odds
        FROM range(1, 3001) AS t(id)
    ) ORDER BY id
) TO 'applicants.csv';
