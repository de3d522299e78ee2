{# A binned feature with a `monotone` setting names a class, the subject, whose odds against every other class never fall from one bin
   to the next. Neighbouring bins whose counts say otherwise are pooled. That is isotonic regression, which needs no loop in this form:

       log ratio of bin b = max over first <= b of min over last >= b of ln(P(first..last | subject) / P(first..last | class))

   It is worked out whenever the model is read, so it holds for any counts. A missing value is in no order, and keeps its own points. #}

{# (feature, subject): the k of each such feature's class, which is NULL if the model no longer has that class. #}
{% macro monotone_features() -%}
(SELECT s.feature, l.k AS subject FROM nbsql_settings AS s LEFT JOIN nbsql_labels AS l ON l.class_key = s.value WHERE s.part = 'monotone')
{%- endmacro %}

{# (feature, subject, bin), for each of their bins. There is one more bin than there are edges. #}
{% macro monotone_bins() -%}
(
            SELECT feature, subject, row_number() OVER (PARTITION BY feature ORDER BY n) - 1 AS bin
            FROM {{ nbsql.monotone_features() }} AS nbsql_directed
            JOIN (SELECT feature, n FROM nbsql_settings WHERE part IN ('edge', 'monotone')) AS nbsql_bounds USING (feature)
        )
{%- endmacro %}

{# (group_key, feature, value, k, points) for each of `bins` and each class, from the probabilities in `terms`. The subject gets 0. A bin
   with no counts takes a neighbour's points. #}
{% macro monotone_points(terms, bins) -%}
{% set same_bin, run = 'OVER (PARTITION BY group_key, feature, bin)', 'PARTITION BY group_key, feature, k, first_bin ORDER BY bin' -%}
SELECT group_key, feature, {{ nbsql.as_text('bin') }} AS value, k, -coalesce(max(least_ratio), 0) AS points
    FROM (
        SELECT *, min(log_ratio) OVER ({{ run }} DESC ROWS UNBOUNDED PRECEDING) AS least_ratio
        FROM (
            SELECT
                group_key, feature, k, first_bin, bin,
                ln(sum(CASE WHEN is_counted THEN subject_probability END) OVER ({{ run }} ROWS UNBOUNDED PRECEDING))
                    - ln(sum(CASE WHEN is_counted THEN probability END) OVER ({{ run }} ROWS UNBOUNDED PRECEDING)) AS log_ratio
            FROM (
                SELECT
                    *,
                    count(met) {{ same_bin }} > 0 AS is_counted,
                    max(CASE WHEN k = subject THEN probability END) {{ same_bin }} AS subject_probability
                FROM (
                    SELECT u.group_key, u.feature, u.k, b.subject, b.bin, m.value AS met, coalesce(m.probability, u.probability) AS probability
                    FROM {{ bins }} AS b
                    JOIN {{ terms }} AS u ON u.feature = b.feature AND u.value IS NULL
                    LEFT JOIN {{ terms }} AS m
                        ON m.group_key = u.group_key AND m.feature = u.feature AND m.k = u.k AND m.value = {{ nbsql.as_text('b.bin') }}
                ) AS nbsql_every_bin
            ) AS nbsql_compared
            JOIN (SELECT feature, bin AS first_bin FROM {{ bins }} AS b) AS nbsql_starts USING (feature)
            WHERE first_bin <= bin
        ) AS nbsql_runs
    ) AS nbsql_least
    GROUP BY group_key, feature, bin, k
{%- endmacro %}
