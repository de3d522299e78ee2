{# How much a model leans on each input column, in the columns of nbsql.importance_select. Follows nbsql.scorecard_steps with every kind.

   A feature's `information` here is between what it sees and the class that it would pick alone, by its points in the scorecard. So it
   follows the weights, and for a textbook category is the usual mutual information. It grows as the square of the points, so a column
   adds up the roots of its features'. The dimensions of an embedding are different numbers, so theirs is added as it is. #}
{% macro leaning_select(stage, earlier) -%}
{% set each = 'PARTITION BY group_key, feature' -%}
{% set shares %}{{ nbsql.owners() }},
nbsql_met AS (
    SELECT *, sum(n) OVER ({{ each }}) AS total, sum(n) OVER ({{ each }}, value) AS value_total, sum(n) OVER ({{ each }}, k) AS class_total
    FROM nbsql_counts WHERE part = 'count' AND n > 1e-100
),
nbsql_class_shares AS ({{ nbsql.class_shares() }}){% endset -%}
{% set observed %}nbsql_observed_values AS (
    {#- What a row may show, and how often. A number is at 16 quantiles of each class, and a dimension of an embedding at those of all the classes.
        Where there are many values, neighbours share a bucket, and one of them stands for it. #}
    SELECT group_key, feature, min(value) AS value, min(x) AS x, sum(n) AS n
    FROM (
        SELECT *, CASE WHEN count(*) OVER ({{ each }}) <= most THEN row_number() OVER ({{ each }} ORDER BY n, value, x)
            ELSE floor(most * sum(n) OVER ({{ each }} ORDER BY n, value, x ROWS UNBOUNDED PRECEDING) / sum(n) OVER ({{ each }}) + 1e-6) END AS bucket
        FROM (
            SELECT group_key, feature, {{ nbsql.bytewise('value') }} AS value, {{ nbsql.as_real('NULL') }} AS x, sum(n) AS n FROM nbsql_met GROUP BY 1, 2, 3
            UNION ALL
            SELECT group_key, feature, NULL, centre + std * ln((i + 0.5) / (15.5 - {{ nbsql.as_real('i') }})) / 1.7, n / 16
            FROM (
                SELECT group_key, c.feature, sum(own_n) AS n,
                    max(CASE WHEN dimension IS NULL THEN centre ELSE overall_mean END) AS centre,
                    max(CASE WHEN dimension IS NULL THEN std ELSE sqrt(overall_variance) END) AS std
                FROM nbsql_curves AS c
                JOIN nbsql_readings AS r ON r.feature = c.feature
                WHERE own_n > 1e-100
                GROUP BY group_key, c.feature, CASE WHEN dimension IS NULL THEN k END
            ) AS nbsql_spreads
            CROSS JOIN (VALUES ({{ range(16) | join('), (') }})) AS q(i)
        ) AS nbsql_every CROSS JOIN (SELECT least(greatest(floor(1e5 / greatest(count(*), 1)), 100), 1000) AS most FROM nbsql_labels) AS nbsql_room
    ) AS nbsql_dealt
    GROUP BY group_key, feature, bucket
){% endset -%}
{{ nbsql.chained([[shares], ['nbsql_observed_values', observed]], stage, earlier) }},
nbsql_seen AS (
    {#- A row shows a feature `times` times, each of an `amount`. `real_share` is the share of Pearson's chi-square that chance would not give. #}
    SELECT s.group_key, s.feature, CASE WHEN r.amount = 'unit' THEN least(all_rows / total, 1) ELSE 1 END AS amount,
        CASE WHEN r.amount = 'unit' THEN power(total / all_rows, 2) ELSE total / all_rows END AS times, coalesce(real_share, 1) AS real_share, total
    FROM (SELECT group_key, feature, sum(n) AS total FROM nbsql_observed_values GROUP BY 1, 2) AS s
    JOIN nbsql_readings AS r ON r.feature = s.feature JOIN (SELECT DISTINCT group_key, all_rows FROM nbsql_class_shares) AS g ON g.group_key = s.group_key
    LEFT JOIN (
        SELECT group_key, feature, greatest(1 - least(min(n), 1) * (count(DISTINCT value) - 1) * (count(DISTINCT k) - 1)
            / greatest(max(total) * (sum(n / value_total * n / class_total) - 1), 1e-100), 0) AS real_share
        FROM nbsql_met GROUP BY 1, 2
    ) AS c ON c.group_key = s.group_key AND c.feature = s.feature
),
nbsql_alone AS (
    SELECT v.group_key, v.feature, v.value, v.x, v.n / s.total AS often, u.k, ln(p.share) + s.amount * coalesce(f.factor, 1)
        * (coalesce(m.points - 50 * m.zeros, u.points - 50 * u.zeros){{ nbsql.polynomial('coalesce(v.x, 0)', 'u.centre', 'u.slope', 'u.curve') }}) AS score
    FROM nbsql_observed_values AS v JOIN nbsql_seen AS s ON s.group_key = v.group_key AND s.feature = v.feature
    JOIN nbsql_scorecard AS u ON u.group_key = v.group_key AND u.feature = v.feature AND u.value IS NULL AND u.part <> 'rows'
    JOIN nbsql_class_shares AS p ON p.group_key = u.group_key AND p.k = u.k
    LEFT JOIN nbsql_scorecard AS m ON m.group_key = v.group_key AND m.feature = v.feature AND m.value = v.value AND m.k = u.k
    LEFT JOIN (SELECT DISTINCT group_key, feature, value, factor FROM nbsql_scorecard WHERE factor <> 1) AS f ON f.group_key = v.group_key AND f.feature = v.feature AND f.value = v.value
),
nbsql_leaning AS (
    SELECT group_key, feature, greatest(sum(often * p * ln(p / usual)), 0) AS information
    FROM (
        SELECT *, sum(often * p) OVER ({{ each }}, k) AS usual
        FROM (
            SELECT *, odds / sum(odds) OVER ({{ each }}, value, x) * count(*) OVER ({{ each }}, value, x, k) AS p
            FROM (SELECT *, exp(greatest(score - max(score) OVER ({{ each }}, value, x), -50)) AS odds FROM nbsql_alone) AS nbsql_odds
        ) AS nbsql_probable
    ) AS nbsql_compared
    GROUP BY group_key, feature
),
nbsql_columns_leant_on AS (
    SELECT g.group_key, w.column_name, CASE WHEN min(f.kind) = max(f.kind) THEN min(f.kind) ELSE 'several' END AS kind,
        sum(w.share * f.weight) / greatest(count(DISTINCT w.dimension), 1) AS weight,
        least(coalesce(CASE WHEN count(w.dimension) > 0 THEN sum(l.information * s.times)
            ELSE power(sum(w.share * sqrt({{ nbsql.flushed('l.information * s.times * s.real_share') }})), 2) END, 0), max(g.entropy)) AS information
    FROM nbsql_owners AS w JOIN nbsql_features AS f ON f.feature = w.feature AND f.weight <> 0
    CROSS JOIN ({{ nbsql.class_entropy('nbsql_class_shares') }}) AS g
    LEFT JOIN nbsql_leaning AS l ON l.group_key = g.group_key AND l.feature = w.feature
    LEFT JOIN nbsql_seen AS s ON s.group_key = g.group_key AND s.feature = w.feature
    GROUP BY g.group_key, w.column_name
)
SELECT c.column_name AS feature, c.kind, c.information, c.weight, l.class_label, {{ nbsql.as_text('NULL') }} AS value,
    {{ nbsql.as_real('NULL') }} AS log_ratio, {{ nbsql.as_real('NULL') }} AS n, c.group_key
FROM nbsql_columns_leant_on AS c LEFT JOIN nbsql_labels AS l ON l.k = 0
ORDER BY c.group_key, round(c.information * 1e12) DESC, c.column_name
{%- endmacro %}
