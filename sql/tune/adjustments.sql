{# A band's counts say how common each class is there, but not how much of that the other columns have said already. One weight for the
   whole column cannot mend that band by band. So a plain model may add a small `adjustment` to each band and class, which is fitted once,
   as the weights are. It is one pass of backfitting: each column in turn, the strongest first, takes a Newton step on the mistakes that
   are left.

   A monotone column gets none, since it could undo the order, and nor does a date, whose last band would learn one period's level. #}

{# (held_out_fold, candidate, turn): the candidates to adjust, as far as there is room. #}
{% macro adjusting_turns(fits, candidates, columns, margins) -%}
SELECT held_out_fold, candidate, row_number() OVER (PARTITION BY held_out_fold ORDER BY round(effect, 3) DESC, candidate) AS turn
FROM {{ fits }}
JOIN (SELECT candidate, column_name FROM {{ candidates }} WHERE parent > 0) USING (candidate)
SEMI JOIN (FROM {{ columns }} WHERE subject_key IS NULL AND NOT is_dated) USING (column_name)
QUALIFY turn <= least(30, {{ nbsql.tune_limits().adjusted_terms }} / (SELECT count(*) FROM {{ margins }} WHERE round = 1))
{%- endmacro %}

{# (held_out_fold, turn, row_id, class, band, step): what each turn adds to each row's score for each class. `margins` are those of the
   first round's fit, and `observed` has each row's band. The 20 in the denominator shrinks the step of a band that has few rows. #}
{% macro adjusting_steps(turns, margins, observed) -%}
WITH RECURSIVE nbsql_row_bands AS MATERIALIZED (
    SELECT held_out_fold, turn, row_id, value AS band
    FROM {{ observed }}
    JOIN {{ turns }} USING (candidate)
),
nbsql_first_margins AS MATERIALIZED (
    SELECT *, CASE WHEN {{ nbsql.may_be_counted('1 << held_out_fold') }} THEN weight ELSE 0 END AS fitted_weight
    FROM {{ margins }}
    WHERE round = 1 AND EXISTS (FROM {{ turns }})
),
nbsql_backfitting(held_out_fold, turn, row_id, class, is_own, weight, score, band, step) AS (
    SELECT held_out_fold, 0, row_id, class, class = k, fitted_weight, CAST(margin AS FLOAT), CAST(NULL AS VARCHAR), CAST(0 AS FLOAT)
    FROM (
        SELECT held_out_fold, row_id, k, fitted_weight, rival AS class, margin FROM nbsql_first_margins
        UNION
        SELECT held_out_fold, row_id, k, fitted_weight, k, 0 FROM nbsql_first_margins
    )
    UNION ALL
    SELECT held_out_fold, turn, row_id, class, is_own, weight, score + step, band, step
    FROM (
        SELECT
            *,
            {#- The classes all move at once, so with two each takes half the step. #}
            CASE WHEN band IS NULL THEN 0 ELSE round(
                (1 - 1 / classes) * sum({{ nbsql.as_float('weight * (CAST(is_own AS INT) - probability)') }}) OVER same_line
                    / (sum({{ nbsql.as_float('weight * probability * (1 - probability)') }}) OVER same_line + 20),
                3
            ) END AS step
        FROM (
            SELECT
                s.* REPLACE (s.turn + 1 AS turn, b.band AS band),
                exp(least(score, 80)) / sum(CAST(exp(least(score, 80)) AS DOUBLE)) OVER same_row AS probability,
                count(*) OVER same_row AS classes
            FROM (SELECT * EXCLUDE (step) FROM nbsql_backfitting) AS s
            JOIN nbsql_row_bands AS b ON b.held_out_fold = s.held_out_fold AND b.row_id = s.row_id AND b.turn = s.turn + 1
            WINDOW same_row AS (PARTITION BY s.held_out_fold, s.row_id)
        )
        WINDOW same_line AS (PARTITION BY held_out_fold, band, class)
    )
)
SELECT held_out_fold, turn, row_id, class, band, step
FROM nbsql_backfitting
WHERE step <> 0
{%- endmacro %}

{# The rows of `blended` (see nbsql.blended_margins), with those steps added to the contender 'adjusted'. #}
{% macro adjusted_margins(blended, steps) -%}
WITH nbsql_shifts AS MATERIALIZED (SELECT held_out_fold, row_id, class, sum(step) AS shift FROM {{ steps }} GROUP BY ALL)
SELECT m.* REPLACE (margin + CASE contender WHEN 'adjusted' THEN coalesce(other.shift, 0) - coalesce(own.shift, 0) ELSE 0 END AS margin)
FROM ({{ blended }}) AS m
LEFT JOIN nbsql_shifts AS own ON {{ nbsql.same_keys('own', 'm', ['held_out_fold', 'row_id']) }} AND own.class = m.k
LEFT JOIN nbsql_shifts AS other ON {{ nbsql.same_keys('other', 'm', ['held_out_fold', 'row_id']) }} AND other.class = m.rival
{%- endmacro %}

{# Rows of settings for the final split's steps, if the adjusted model won. #}
{% macro adjustment_settings(steps, turns, verdict, candidates, classes) -%}
SELECT DISTINCT 'adjustment', feature, {{ nbsql.joint_key(['class_key', 'band']) }}, round(CAST(step AS DOUBLE), 3)
FROM {{ steps }}
JOIN {{ turns }} USING (held_out_fold, turn)
JOIN {{ candidates }} USING (held_out_fold, candidate)
JOIN {{ classes }} ON k = class
WHERE held_out_fold = {{ nbsql.tune_folds() }} AND (SELECT contender = 'adjusted' FROM {{ verdict }})
{%- endmacro %}
