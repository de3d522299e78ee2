{# Chooses the model by how each does on the held-out rows. The contenders are rounds of the search, and three that need
   no fit:
     round -2  the textbook model
     round -1  the same with one smaller weight on all its features, which cures its overconfidence even where they are
               too many and too weak to weigh one by one
     round 0   a projection alone, since on a few rows of many numbers any more weights would fit the noise #}

{# A difference of so many standard errors is clear. #}
{% macro clearly() %}1.5{% endmacro %}

{# The held-out rows among `margins`, with rare classes put back in their true proportion. #}
{% macro true_margins(margins, classes) -%}
SELECT m.* REPLACE (weight * own.stands_for AS weight, margin + ln(other.stands_for / own.stands_for) AS margin)
FROM {{ margins }} AS m
JOIN {{ classes }} AS own ON own.k = m.k
JOIN {{ classes }} AS other ON other.k = m.rival
WHERE fold = held_out_fold
{%- endmacro %}

{# (`by`, row_id, fold, share, hit, loss) for each of those rows. Shares add up to 1. As in any model, a tie goes to the
   first class. #}
{% macro judged_rows(margins, classes, by) -%}
SELECT
    {{ by }},
    row_id,
    fold,
    weight / sum(weight) OVER (PARTITION BY {{ by }}) AS share,
    NOT bool_or(margin > 0 OR margin = 0 AND rival < k) AS hit,
    least(ln(1 + sum(exp(least(margin, 80)))), -ln({{ nbsql.least_probability() }})) AS loss
FROM ({{ nbsql.true_margins(margins, classes) }})
GROUP BY {{ by }}, row_id, fold, weight
{%- endmacro %}

{% macro held_out_terms(terms, blocks) -%}
(SELECT t.* FROM {{ terms }} AS t JOIN {{ blocks }} AS b ON b.block = t.block AND b.fold = t.held_out_fold)
{%- endmacro %}

{# The fits (see fit.sql) of rounds -2 to 0. The one weight of the last two is the best of 16 on the held-out rows.
   A smaller weight also moves the level, which would suit a quiet period. So a period's rows choose at their own level. #}
{% macro simple_fits(candidates, terms, sample, scored, blocks, splits, classes, size) -%}
WITH nbsql_simple_models AS MATERIALIZED (
    SELECT candidate, CASE WHEN kind = 'projection' THEN candidate ELSE -1 END AS model
    FROM {{ candidates }}
    WHERE kind = 'projection' OR list_contains(uses, 'textbook')
),
nbsql_period_levels AS (
    {#- How much commoner each class is in a period than in the others. #}
    SELECT
        fold,
        list(CASE WHEN is_dated THEN ln((inside + 0.5) / (outside + 0.5)) ELSE 0 END ORDER BY k) AS levels
    FROM (
        SELECT
            f.fold, k,
            sum(CASE WHEN s.fold = f.fold THEN weight / usual_weight ELSE 0 END) AS inside,
            sum(CASE WHEN s.fold <> f.fold THEN weight / usual_weight ELSE 0 END) AS outside,
            bool_or(clock IS NOT NULL) AS is_dated
        FROM {{ sample }} AS s, (SELECT DISTINCT fold FROM {{ sample }}) AS f
        GROUP BY f.fold, k
    )
    GROUP BY fold
),
nbsql_unit_weights AS (
    SELECT model AS round, held_out_fold, candidate, CAST(1 AS FLOAT) AS weight
    FROM (FROM nbsql_simple_models UNION ALL SELECT 0, 0), {{ splits }}
),
nbsql_unit_margins AS MATERIALIZED (
    {{ nbsql.fitted_margins('nbsql_unit_weights', nbsql.held_out_terms(terms, blocks), scored, size) }}
),
nbsql_scaled_margins AS (
    SELECT m.* REPLACE (prior.margin + levels[m.rival] - levels[m.k] + factor * m.margin AS margin), m.round AS model, factor
    FROM nbsql_unit_margins AS m
    JOIN nbsql_unit_margins AS prior USING (row_id, rival)
    JOIN nbsql_period_levels AS l ON l.fold = m.fold
    CROSS JOIN (SELECT {{ nbsql.significant('power(0.7, range)', 2) }} AS factor FROM range(16))
    WHERE prior.round = 0 AND m.round <> 0
),
nbsql_mean_squares AS (
    SELECT round AS model, avg(margin * margin) AS mean_square
    FROM nbsql_unit_margins
    GROUP BY round
),
nbsql_best_factors AS (
    SELECT least(model, 0) AS round, model, factor
    FROM ({{ nbsql.judged_rows('nbsql_scaled_margins', classes, 'model, factor') }})
    JOIN nbsql_mean_squares USING (model)
    GROUP BY model, factor, mean_square
    QUALIFY row_number() OVER (
        PARTITION BY round
        ORDER BY round(sum(share * loss) + factor * {{ nbsql.price_of_boldness('mean_square', size) }} / count(*), 5), factor DESC, model
    ) = 1
),
nbsql_simple_rounds AS MATERIALIZED (FROM nbsql_best_factors UNION ALL SELECT -2, -1, 1)
SELECT round, held_out_fold, candidate, CAST(weight AS FLOAT) AS weight, 0e0 AS effect, 0e0 AS summed_loss
FROM {{ splits }}, (
    SELECT round, candidate, factor AS weight FROM nbsql_simple_rounds JOIN nbsql_simple_models USING (model)
    UNION ALL
    SELECT round, 0, 1 FROM nbsql_simple_rounds
)
{%- endmacro %}

{# (contender, round, portion, least_saving): the models that may be returned, each a weighted average of rounds.

   The `searched` one is the simplest round that is good enough. A few rows cannot tell which of two close rounds is better, so on a small
   sample it is an average of them all, in which the first round stands in for the later ones if it is good enough. The pruned ones are the same
   less each interaction or grid that saves under `least_saving` of the loss. #}
{% macro contenders(losses, size) -%}
WITH nbsql_closeness AS (
    SELECT
        CASE WHEN simplest = 1 THEN least(round, 1) ELSE round END AS kept_round,
        exp(5 * (1 - (loss + 1e-6) / min(loss + 1e-6) OVER ())) AS closeness
    FROM {{ losses }}, {{ size }}, (SELECT max(round) AS simplest FROM {{ nbsql.simplest_round(losses) }})
    WHERE NOT has_surplus AND (round IN (0, simplest) OR is_small AND round > 0)
    QUALIFY CASE WHEN is_small THEN closeness >= 0.05 ELSE row_number() OVER (ORDER BY loss, round) = 1 END
),
nbsql_portions AS (
    SELECT kept_round AS round, round(sum(closeness) / sum(sum(closeness)) OVER (), 4) AS portion, max(kept_round) OVER () AS last_round
    FROM nbsql_closeness
    GROUP BY kept_round
)
SELECT contender, round, portion, least_saving
FROM nbsql_portions
JOIN (VALUES ('searched', 0e0), ('lightly pruned', 3e-4), ('pruned', 1e-3), ('heavily pruned', 3e-3)) AS nbsql_prunings(contender, least_saving)
    ON least_saving = 0 OR last_round > 1
UNION ALL
VALUES ('softened', -1, 1, 0), ('textbook', -2, 1, 0)
UNION ALL
SELECT 'adjusted', 1, 1, 0 WHERE {{ nbsql.is_plain() }}
{%- endmacro %}

{# (contender, held_out_fold, candidate, weight), for `contenders`. A weight alone saves half its squared effect. #}
{% macro blended_weights(contenders, fits) -%}
SELECT contender, held_out_fold, candidate, sum(portion * weight) AS weight
FROM {{ fits }}
JOIN {{ contenders }} USING (round)
GROUP BY contender, least_saving, held_out_fold, candidate
HAVING NOT {{ nbsql.is_grown('candidate') }} OR power(sum(portion * effect), 2) / 2 >= least_saving * max(summed_loss)
{%- endmacro %}

{# (contender, held_out_fold, row_id, k, fold, reach, weight, rival, margin): each contender's margins on the held-out rows. #}
{% macro blended_margins(contenders, fits, terms, scored, blocks, size) -%}
{% set weights = '(SELECT contender AS round, held_out_fold, candidate, CAST(weight AS FLOAT) AS weight FROM (' ~ nbsql.blended_weights(contenders, fits) ~ '))' -%}
SELECT round AS contender, * EXCLUDE (round)
FROM ({{ nbsql.fitted_margins(weights, nbsql.held_out_terms(terms, blocks), scored, size) }})
{%- endmacro %}

{# The most pruned of the searched contenders whose log loss is within a standard error of the whole one's, or within 0.5%. #}
{% macro most_pruned(judged, contenders) -%}
(
    SELECT contender
    FROM (
        SELECT j.contender, whole.share * whole.loss AS whole_loss, j.share * j.loss - whole_loss AS excess
        FROM {{ judged }} AS j
        JOIN {{ judged }} AS whole ON whole.row_id = j.row_id AND whole.contender = 'searched'
    )
    JOIN (SELECT DISTINCT contender, least_saving FROM {{ contenders }}) USING (contender)
    WHERE least_saving > 0 OR contender = 'searched'
    GROUP BY contender, least_saving
    HAVING round(sum(excess) - greatest(stddev_pop(excess) * sqrt(count(*)), 0.005 * sum(whole_loss)), 5) <= 0
    ORDER BY least_saving DESC
    LIMIT 1
)
{%- endmacro %}

{# One row: the contender with the lowest log loss, among those whose accuracy is not clearly lower than the textbook model's.

   A plain model has no choice but whether to be adjusted. That nearly always pays, and a few held-out rows cannot tell when it does not.
   But adjustments would learn the quirks of an entity or a period, so with such folds they must win. #}
{% macro winner(judged, contenders, scheme) -%}
SELECT j.contender
FROM (FROM {{ judged }} WHERE contender IN ('textbook', 'softened', 'adjusted', {{ nbsql.most_pruned(judged, contenders) }})) AS j
JOIN {{ judged }} AS textbook ON textbook.row_id = j.row_id AND textbook.contender = 'textbook'
GROUP BY j.contender
HAVING CASE
    WHEN {{ nbsql.is_plain() }} THEN j.contender = 'adjusted'
        OR j.contender = 'searched' AND (SELECT clock IS NOT NULL OR split_by IS NOT NULL FROM {{ scheme }})
    ELSE sum(j.share * (CAST(textbook.hit AS INT) - CAST(j.hit AS INT)))
        <= {{ nbsql.clearly() }} * sqrt(sum(CASE WHEN j.hit <> textbook.hit THEN j.share * j.share ELSE 0 END)) + 1e-12
END
{#- The softened model's weight was chosen by the rows that judge it, so it must gain more than luck would give it. #}
ORDER BY
    round(sum(j.share * j.loss) + CASE WHEN j.contender = 'softened' THEN 2 / count(*) ELSE 0 END, 5),
    j.contender DESC
LIMIT 1
{%- endmacro %}

{# One row, with the winning contender. The latest fold alone speaks for it, `is_latest`, if that was asked for or if it
   does clearly worse there. #}
{% macro verdict(judged, contenders, scheme) -%}
WITH nbsql_winning_rows AS MATERIALIZED (FROM {{ judged }} WHERE contender = ({{ nbsql.winner(judged, contenders, scheme) }})),
nbsql_then_and_now AS (
    SELECT
        fold = 0 AS is_now,
        sum(share * loss) / sum(share) AS mean_loss,
        var_pop(loss) * sum(share * share) / power(sum(share), 2) AS variance
    FROM nbsql_winning_rows
    GROUP BY is_now
)
SELECT contender, clock IS NOT NULL AND (forward OR coalesce(excess > {{ nbsql.clearly() }} * error, true)) AS is_latest
FROM (SELECT DISTINCT contender FROM nbsql_winning_rows), {{ scheme }},
    (
        SELECT
            max(mean_loss) FILTER (is_now) - max(mean_loss) FILTER (NOT is_now) AS excess,
            sqrt(sum(variance)) AS error
        FROM nbsql_then_and_now
    )
{%- endmacro %}

{# (candidate, weight): those of the winner, in the split that held out least, or those of its refit. Where nothing can
   be tuned, every column has a weight of 1.

   A date's bins give every later row the level of the last bin. So they weigh no more than they did in the split that
   lacks the latest period, and a few quiet weeks cannot set the level. #}
{% macro winning_weights(verdict, contenders, fits, splits, candidates, columns, budget) -%}
WITH nbsql_winning_rounds AS (
    SELECT contender, CASE WHEN round > 0 THEN coalesce(refit_round, round) ELSE round END AS round, portion, least_saving
    FROM {{ contenders }}
    SEMI JOIN {{ verdict }} USING (contender)
    CROSS JOIN (SELECT max(round) AS refit_round FROM {{ fits }} WHERE round = {{ nbsql.rounds() | length }})
),
nbsql_split_weights AS (
    SELECT
        candidate,
        sum(weight) FILTER (held_out_fold = (SELECT max(held_out_fold) FROM {{ splits }})) AS final_weight,
        {#- In a plain model, each split has its own candidate of a column. #}
        max(sum(weight) FILTER (held_out_fold = 0)) OVER (PARTITION BY feature) AS earlier_weight
    FROM ({{ nbsql.blended_weights('nbsql_winning_rounds', fits) }})
    LEFT JOIN (SELECT candidate, feature FROM {{ candidates }}) USING (candidate)
    GROUP BY candidate, feature
)
SELECT candidate, CASE WHEN is_dated THEN least(final_weight, earlier_weight) ELSE final_weight END AS weight
FROM nbsql_split_weights
LEFT JOIN (
    SELECT candidate, is_dated
    FROM (FROM {{ candidates }} WHERE kind = 'binned')
    JOIN {{ columns }} USING (column_name)
) USING (candidate)
WHERE final_weight IS NOT NULL AND (earlier_weight IS NOT NULL OR is_dated IS NOT TRUE)
UNION ALL
SELECT candidate, 1
FROM {{ candidates }}, {{ budget }}
WHERE hopeless IS NOT NULL AND feature = column_name AND parent IS NULL
{%- endmacro %}
