{# How a weight is picked. A row's score for a class is the sum of each candidate's weight times its points, and the
   class's bias. The weights and biases are those that minimise

       the rows' summed log loss  +  sum(l1 * weight + l2 * weight^2 / 2)

   with no weight below 0. That is a logistic regression whose inputs are the candidates' terms. Candidates that repeat
   one another share one weight between them, and one that does not pay for its l1 gets exactly 0. A weight may not be
   negative, because a useless candidate that has not counted a row tends to point away from the row's class, and a
   negative weight would exploit that.

   A fit is a relation (round, held_out_fold, candidate, weight, effect, summed_loss). The effect is the weight in units
   of its standard error, were it alone, and ranks the candidates. #}

{# What bold evidence costs, from the mean square of some margins. A few rows seldom hold the outlier on which a curve is
   confidently wrong, so the loss is charged as if a row or two were wrong by a usual margin. Beyond 40 rows to a class,
   the rows speak more and more for themselves. #}
{% macro price_of_boldness(mean_square, size) -%}
{{ nbsql.significant('1.5 * (SELECT least(40 / rows_per_class, 1) FROM ' ~ size ~ ') * sqrt(' ~ mean_square ~ ')', 3) }}
{%- endmacro %}

{# (held_out_fold, candidate, boldness): that price at a weight of 1, for the curves and projections. What a count says is
   bounded by its rows already. #}
{% macro boldness(terms, candidates, size) -%}
SELECT
    held_out_fold,
    candidate,
    {{ nbsql.price_of_boldness('sum(list_dot_product(margins, margins)) / sum(len(margins))', size) }} AS boldness
FROM {{ terms }}
SEMI JOIN (FROM {{ candidates }} WHERE reads IN ('number', 'embedding') OR kind = 'projection') USING (candidate)
GROUP BY held_out_fold, candidate
{%- endmacro %}

{# (held_out_fold, candidate, weight, lowest, highest, l1, l2): where each weight starts, its bounds and its penalties,
   for the query `pool` (held_out_fold, candidate, weight). The prior is held at 1. The bias of a class that is in only
   one or two folds is held at 0: its own rows are scored by models that lack it, so the fit would see it only as a
   rival that is always wrong. The penalties were chosen by trial on public tables and texts. #}
{% macro penalised(pool, candidates, grown, boldness, sample) -%}
WITH nbsql_ridges AS (
    SELECT
        {#- The more views there are to choose from, the smaller each weight should be. #}
        (
            SELECT greatest(count(*) / 5, 1)
            FROM {{ candidates }}
            WHERE list_contains(uses, 'alone') AND reads <> 'tokens' AND coalesce(held_out_fold, 0) = 0
        ) AS usual_l2,
        {#- With only a few rows to a class, a free bias would learn which classes the sample happened to draw. #}
        (SELECT 0.1 + 20 * power(max(k) / count(*), 2) FROM {{ sample }}) AS bias_l2
)
SELECT
    held_out_fold,
    candidate,
    CAST(weight AS DOUBLE) AS weight,
    CASE WHEN candidate = 0 THEN 1 WHEN candidate < 0 AND NOT is_scarce THEN -1e9 ELSE 0 END AS lowest,
    CASE WHEN candidate = 0 THEN 1 WHEN is_scarce THEN 0 ELSE 1e9 END AS highest,
    {#- A grid's questions were chosen to suit some of these rows, so it has more to prove. #}
    CASE WHEN candidate <= 0 THEN 0 WHEN kind = 'grid' THEN 5 ELSE 1 + coalesce(boldness, 0) END AS l1,
    {#- A text has few candidates, which need larger weights, and so does a projection. #}
    CASE
        WHEN candidate <= 0 THEN bias_l2
        WHEN reads = 'tokens' THEN 3e-2
        WHEN kind = 'projection' THEN 1
        ELSE usual_l2
    END AS l2
FROM ({{ pool }})
LEFT JOIN (
    SELECT candidate, kind, reads
    FROM {{ candidates }}
    UNION ALL
    SELECT candidate, kind, NULL
    FROM {{ grown }}
) USING (candidate)
LEFT JOIN (SELECT -k AS candidate, count(DISTINCT fold) < 3 AS is_scarce FROM {{ sample }} GROUP BY k) USING (candidate)
LEFT JOIN {{ boldness }} USING (held_out_fold, candidate)
CROSS JOIN nbsql_ridges
{%- endmacro %}

{# The terms of the candidates in `pool`, on the rows that the `round` fits. Each block has them twice over, so that
   both products that a step needs are dot products of lists:
     by_candidate  [candidate][row and rival]
     by_row        [row][rival][candidate]
   A row whose class the prior rules out has no weight, since no weight could help it. #}
{% macro design_matrix(round, pool, terms, blocks) -%}
WITH nbsql_pooled_blocks AS (
    SELECT held_out_fold, block, {{ nbsql.ordered_list('margins', 'candidate') }} AS by_candidate
    FROM {{ terms }}
    SEMI JOIN {{ pool }} USING (held_out_fold, candidate)
    JOIN (SELECT block, reach FROM {{ blocks }}) USING (block)
    WHERE {{ nbsql.may_be_counted('1 << held_out_fold') }} OR (SELECT task = 'refit' FROM {{ round }})
    GROUP BY held_out_fold, block
),
nbsql_transposed AS (
    SELECT
        held_out_fold, block, k, rivals, row_weights, by_candidate,
        [
            [[margins[before + rival] FOR margins IN by_candidate] FOR rival IN range(1, len(rivals) + 1)]
            FOR before IN range(0, len(by_candidate[1]), len(rivals))
        ] AS by_row
    FROM nbsql_pooled_blocks
    JOIN {{ blocks }} USING (block)
)
SELECT * REPLACE (
    list_transform(
        by_row, lambda own, i: CASE WHEN list_max([terms[1] FOR terms IN own]) > 1e5 THEN 0 ELSE row_weights[i] END
    ) AS row_weights
)
FROM nbsql_transposed
{%- endmacro %}

{# (held_out_fold, loss, slopes, curvatures): the summed log loss at `state` (held_out_fold, step, weights), with its
   first and second derivative in each weight. Such lists go in the order of the candidates' numbers: the biases, then
   the prior and the rest. Curvatures are dear and change slowly, so they are NULL but in every fourth step. #}
{% macro loss_derivatives(design, state) -%}
WITH nbsql_all_weights AS (
    {#- As one row, so that DuckDB never builds a hash table of the design. #}
    SELECT
        list(held_out_fold) AS splits,
        list(CAST(weights AS FLOAT[])) AS weights_by_split,
        max(step) % 4 = 0 AS with_curvatures
    FROM {{ state }}
    HAVING count(*) > 0
),
nbsql_weighted_blocks AS (
    SELECT
        d.*,
        with_curvatures,
        weights_by_split[list_position(splits, held_out_fold)] AS weights,
        weights[len(rivals) + 2:] AS term_weights,
        list_reverse(weights[:len(rivals) + 1]) AS biases
    FROM {{ design }} AS d, nbsql_all_weights
    WHERE list_contains(splits, held_out_fold)
),
nbsql_odds AS (
    {#- For each row, the odds of each rival against its own class. #}
    SELECT
        held_out_fold, k, rivals, row_weights, by_candidate, with_curvatures,
        [
            list_transform(
                own,
                lambda terms, j: exp(least(greatest(list_dot_product(terms, term_weights) + bias_gaps[j], -40), 600))
            )
            FOR own IN by_row
        ] AS odds
    FROM (
        SELECT *, [CAST(biases[rival] - biases[k] AS DOUBLE) FOR rival IN rivals] AS bias_gaps
        FROM nbsql_weighted_blocks
    )
),
nbsql_probabilities AS (
    SELECT
        held_out_fold, k, rivals, by_candidate, with_curvatures,
        list_sum(list_transform(totals, lambda total, i: row_weights[i] * ln(total))) AS loss,
        flatten(list_transform(odds, lambda own, i: [CAST(x / totals[i] AS FLOAT) FOR x IN own])) AS probabilities,
        flatten([[weight FOR rival IN rivals] FOR weight IN row_weights]) AS pair_weights
    FROM (SELECT *, [1 + list_sum(own) FOR own IN odds] AS totals FROM nbsql_odds)
),
nbsql_pair_derivatives AS (
    {#- As a margin grows, the loss has a slope of p, the rival's probability, and a curvature of p (1 - p). #}
    SELECT
        held_out_fold, k, rivals, by_candidate, with_curvatures, loss,
        list_transform(probabilities, lambda p, i: pair_weights[i] * p) AS residuals,
        list_transform(probabilities, lambda p, i: CAST(pair_weights[i] * (p * (1 - p) + 1e-4 / len(rivals)) AS FLOAT)) AS variances
    FROM nbsql_probabilities
),
nbsql_block_derivatives AS (
    SELECT
        held_out_fold,
        loss,
        {{ nbsql.sums_by_class('residuals', '-') }}
            || [list_dot_product(margins, residuals) FOR margins IN by_candidate] AS slopes,
        CASE WHEN with_curvatures THEN
            {{ nbsql.sums_by_class('variances', '+') }}
                || [list_dot_product([x * x FOR x IN margins], variances) FOR margins IN by_candidate]
        END AS curvatures
    FROM nbsql_pair_derivatives
),
nbsql_summed_derivatives AS (
    SELECT
        held_out_fold, position,
        sum(CAST(loss AS FLOAT)) AS loss,
        CAST(sum(slope) AS FLOAT) AS slope,
        CAST(sum(curvature) AS FLOAT) AS curvature
    FROM (
        SELECT
            held_out_fold, loss,
            generate_subscripts(slopes, 1) AS position,
            unnest(slopes) AS slope,
            unnest(curvatures) AS curvature
        FROM nbsql_block_derivatives
    )
    GROUP BY held_out_fold, position
)
SELECT
    held_out_fold,
    any_value(loss) AS loss,
    list(slope ORDER BY position) AS slopes,
    list(curvature ORDER BY position) AS curvatures
FROM nbsql_summed_derivatives
GROUP BY held_out_fold
{%- endmacro %}

{# A block's derivatives in the biases, from the last class to the first. A class's bias adds to the margins in which it
   is the rival, and takes away from all the margins of its own rows, which gives their sum its `own_sign`. #}
{% macro sums_by_class(pairs, own_sign) -%}
[
            CASE
                WHEN class = k THEN {{ own_sign }}list_sum({{ pairs }})
                ELSE list_sum([{{ pairs }}[i] FOR i IN range(list_position(rivals, class), len({{ pairs }}) + 1, len(rivals))])
            END
            FOR class IN range(len(rivals) + 1, 0, -1)
        ]
{%- endmacro %}

{# The fit of `pool`, which is as nbsql.penalised gives it, by spectral projected gradient descent.

   In each step, every weight moves against its slope, divided by its curvature, and is then put back within its bounds.
   The size of the step is learnt from how the last move changed the slopes (Barzilai and Borwein). The loss may rise
   for a few steps, so the best point so far is kept, and a move that raises it far is taken back and tried smaller. #}
{% macro fit(round, pool, terms, blocks) -%}
WITH RECURSIVE nbsql_design AS MATERIALIZED ({{ nbsql.design_matrix(round, pool, terms, blocks) }}),
nbsql_problems AS MATERIALIZED (
    SELECT
        held_out_fold,
        list(candidate ORDER BY candidate) AS candidates,
        list(weight ORDER BY candidate) AS first_weights,
        list(lowest ORDER BY candidate) AS lowest,
        list(highest ORDER BY candidate) AS highest,
        list(l1 ORDER BY candidate) AS l1,
        list(l2 ORDER BY candidate) AS l2
    FROM {{ pool }}
    GROUP BY held_out_fold
),
nbsql_descent(held_out_fold, step, idle_steps, step_size, weights, last, best) AS (
    SELECT
        held_out_fold, 0, 0, 1e-1, first_weights,
        CAST(NULL AS STRUCT(loss DOUBLE, weights DOUBLE[], slopes DOUBLE[], curvatures DOUBLE[])) AS nowhere,
        nowhere
    FROM nbsql_problems
    UNION ALL
    (
        WITH nbsql_unfinished AS MATERIALIZED (
            FROM nbsql_descent
            WHERE step < {{ nbsql.tune_limits().fit_steps }} AND idle_steps < 4
        ),
        nbsql_points AS (
            SELECT
                held_out_fold, step, idle_steps, step_size, last, best, lowest, highest,
                {
                    'loss': loss + list_sum(list_transform(weights, lambda w, j: l1[j] * w + l2[j] * w * w / 2)),
                    'weights': weights,
                    'slopes': list_transform(slopes, lambda slope, j: slope + l1[j] + l2[j] * weights[j]),
                    'curvatures': list_transform(curvatures, lambda curvature, j: coalesce(curvature + l2[j], last.curvatures[j]))
                } AS here
            FROM nbsql_unfinished
            JOIN ({{ nbsql.loss_derivatives('nbsql_design', 'nbsql_unfinished') }}) USING (held_out_fold)
            JOIN nbsql_problems USING (held_out_fold)
        ),
        nbsql_last_moves AS (
            SELECT
                *,
                here.loss > 1.3 * best.loss + 1 AS overshot,
                list_sum(list_transform(moves, lambda move, j: move * move * here.curvatures[j])) AS expected_gradient_change,
                list_sum(list_transform(moves, lambda move, j: move * (here.slopes[j] - last.slopes[j]))) AS gradient_change
            FROM (SELECT *, list_transform(here.weights, lambda w, j: w - last.weights[j]) AS moves FROM nbsql_points)
        ),
        nbsql_next_moves AS (
            SELECT
                *,
                CASE WHEN overshot THEN last ELSE here END AS origin,
                CASE
                    WHEN overshot THEN step_size / 4
                    WHEN gradient_change > 1e-12 THEN least(expected_gradient_change / gradient_change, 1e3)
                    ELSE step_size
                END AS next_size
            FROM nbsql_last_moves
        )
        SELECT
            held_out_fold,
            step + 1,
            CASE WHEN overshot THEN idle_steps WHEN here.loss > 0.9999 * best.loss THEN idle_steps + 1 ELSE 0 END,
            next_size,
            list_transform(
                origin.weights,
                lambda w, j: least(greatest(w - next_size * origin.slopes[j] / origin.curvatures[j], lowest[j]), highest[j])
            ),
            origin,
            CASE WHEN here.loss > best.loss THEN best ELSE here END
        FROM nbsql_next_moves
    )
),
nbsql_fitted_weights AS (
    SELECT
        held_out_fold,
        unnest(candidates) AS candidate,
        unnest(best.weights) AS weight,
        unnest(best.curvatures) AS curvature,
        unnest(lowest) < 0 AS is_free_bias,
        best.loss AS summed_loss
    FROM (SELECT held_out_fold, arg_max(best, step) AS best FROM nbsql_descent GROUP BY held_out_fold)
    JOIN nbsql_problems USING (held_out_fold)
)
SELECT
    round,
    held_out_fold,
    candidate,
    {#- The free biases are centred, so that a class whose bias is held at 0 stands level with them. #}
    CAST(
        weight - CASE
            WHEN is_free_bias THEN round(avg(weight) OVER (PARTITION BY held_out_fold, is_free_bias), 6)
            ELSE 0
        END AS FLOAT
    ) AS weight,
    weight * sqrt(curvature) AS effect,
    summed_loss
FROM nbsql_fitted_weights, {{ round }}
WHERE weight > 0 OR candidate <= 0
{%- endmacro %}

{# (round, held_out_fold, row_id, k, fold, reach, weight, rival, margin): by how much each rival outscores each row's own
   class, under the weights of `fits`. #}
{% macro fitted_margins(fits, terms, scored, size) -%}
WITH nbsql_fitted AS MATERIALIZED ({{ nbsql.few('FROM ' ~ fits) }}),
nbsql_weighted_terms AS (
    SELECT
        round, held_out_fold, block,
        {{ nbsql.ordered_list('[weight * margin FOR margin IN margins]', 'candidate') }} AS by_candidate
    FROM {{ terms }}
    JOIN nbsql_fitted USING (held_out_fold, candidate)
    GROUP BY round, held_out_fold, block
),
nbsql_summed_margins AS (
    SELECT round, held_out_fold, block, generate_subscripts(sums, 1) - 1 AS pair, unnest(sums) AS margin
    FROM (
        SELECT *, list_reduce(by_candidate, lambda total, more: list_transform(total, lambda x, i: x + more[i])) AS sums
        FROM nbsql_weighted_terms
    )
),
nbsql_biases AS (
    SELECT round, held_out_fold, list(weight ORDER BY -candidate) FILTER (candidate < 0) AS biases
    FROM nbsql_fitted
    GROUP BY round, held_out_fold
)
SELECT
    round, held_out_fold, row_id, k, fold, reach, weight,
    {#- The rivals are the classes in order, less the row's own. #}
    CAST(nth_rival + CAST(nth_rival >= k AS INT) AS INT) AS rival,
    margin + coalesce(biases[rival] - biases[k], 0) AS margin
FROM (SELECT *, pair // rivals AS place, pair % rivals + 1 AS nth_rival FROM nbsql_summed_margins, {{ size }})
JOIN {{ scored }} USING (block, place)
JOIN nbsql_biases USING (round, held_out_fold)
{%- endmacro %}
