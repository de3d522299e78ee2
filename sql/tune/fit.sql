{# Fits a weight to each candidate of a pool (see pools.sql), by penalised log loss.

   A result has two sorts of row for each part m: one with the lists fs, weights and effects, and one for each scored row, with
   its place and its `margins`: how much each rival class outscores its own. #}

{# nbsql_by_row (m, place, block, weight, terms): the pool turned round, with a list over its candidates for each rival. A row's
   weight is 0 where it is held out, or where its part lacks its class. nbsql_by_feature is the pool, its candidates numbered by j. #}
{% macro laid_out(pool) -%}
nbsql_by_feature AS MATERIALIZED (SELECT *, dense_rank() OVER (PARTITION BY m ORDER BY f = -1 DESC, f) AS j FROM {{ pool }}),
nbsql_by_row AS MATERIALIZED (
    SELECT m, place, block, terms, CASE WHEN fold <> m AND list_max([t[1] FOR t IN terms]) < 1e5 THEN weight / (SELECT avg(weight) FROM nbsql_rows) ELSE 0 END AS weight
    FROM (
        SELECT m, block, CAST(block * block_rows + i AS INT) AS place, [[cells[o + p] FOR o IN starts] FOR p IN range(i * rivals + 1, (i + 1) * rivals + 1)] AS terms
        FROM (
            SELECT *, range(0, len(cells), size) AS starts, unnest(range(size // rivals)) AS i
            FROM (SELECT m, block, flatten(list(terms ORDER BY j)) AS cells, max(len(terms)) AS size FROM nbsql_by_feature GROUP BY m, block), nbsql_scale
        )
    ) JOIN nbsql_rows USING (place, block)
)
{%- endmacro %}

{# The rows of nbsql_by_row, with their `margins` under the weights `w` of each part in `state`. #}
{% macro margins(state) -%}
SELECT m, place, block, weight, [list_dot_product(t, own) FOR t IN terms] AS margins
    FROM (SELECT *, ws[m + 1] AS own FROM nbsql_by_row, (SELECT list(CAST(w AS FLOAT[]) ORDER BY m) AS ws FROM {{ state }} HAVING count(*) > 0))
{%- endmacro %}

{# The same with each rival's probability, `shares`, and the row's loss. #}
{% macro rival_shares(margins) -%}
SELECT *, [x / total FOR x IN odds] AS shares, top + ln(total) AS loss
    FROM (
        SELECT *, list_sum(odds) + exp(-top) AS total
        FROM (SELECT *, [exp(greatest(x - top, -40)) FOR x IN margins] AS odds FROM (SELECT *, CAST(greatest(list_max(margins), 0) AS DOUBLE) AS top FROM ({{ margins }})))
    )
{%- endmacro %}

{# (m, block, pulls, loss): for each block, each row's weight times `pull`, an expression of a rival's probability p. #}
{% macro pulls(state, pull='p') -%}
SELECT m, block, flatten(list(pulls ORDER BY place)) AS pulls, sum(weight * loss) AS loss
    FROM (SELECT m, block, place, weight, loss, [CAST(weight * {{ pull }} AS FLOAT) FOR p IN shares] AS pulls FROM ({{ nbsql.rival_shares(nbsql.margins(state)) }})) GROUP BY m, block
{%- endmacro %}

{# Spectral projected gradient. Each weight moves against its slope, over its curvature at the start, times a step that is learnt from
   the last move (Barzilai and Borwein). Weights stay at zero or above: leaving a row out makes a useless feature point away from the
   row's class, and a negative weight would profit from that. The loss may rise for a while, so the best weights are kept, and a
   move that raises it far is taken back. #}
{% macro fitted(pool) -%}
WITH RECURSIVE {{ nbsql.laid_out(pool) }},
nbsql_start AS MATERIALIZED (
    SELECT m, list(f ORDER BY j) AS fs, list(CAST(start AS DOUBLE) ORDER BY j) AS w, list(CASE WHEN f < -1 THEN -1e9 ELSE coalesce(low, 0) END ORDER BY j) AS lows,
        list(coalesce(high, 1e9) ORDER BY j) AS highs, list(coalesce(l1, 1) ORDER BY j) AS l1s, list(coalesce(l2, 1) ORDER BY j) AS l2s
    FROM (FROM nbsql_by_feature WHERE block = 0) LEFT JOIN (SELECT f, low, high, l1, l2 FROM nbsql_singles) USING (f) GROUP BY m
),
nbsql_bounds AS MATERIALIZED (
    SELECT m, fs, lows, highs, l1s, l2s, list_transform(bends, lambda x, j: x + l2s[j] + 1e-6) AS bends FROM nbsql_start JOIN (
        SELECT m, list(bend ORDER BY j) AS bends FROM (
            SELECT m, j, sum(list_dot_product([x * x FOR x IN terms], pulls)) AS bend FROM nbsql_by_feature JOIN ({{ nbsql.pulls('nbsql_start', '(p * (1 - p) + 1e-2 / len(shares))') }}) USING (m, block) GROUP BY m, j
        ) GROUP BY m
    ) USING (m)
),
nbsql_steps(m, step, w, size, last_w, last_slopes, best_w, best_loss) AS (
    SELECT m, 0, w, 1e-1, w, CAST(NULL AS DOUBLE[]), w, CAST('infinity' AS DOUBLE) FROM nbsql_start
    UNION ALL
    (
        WITH nbsql_state AS MATERIALIZED (FROM nbsql_steps WHERE step <= {{ nbsql.search_limits().steps }}),
        nbsql_slopes AS (
            SELECT m, list(slope ORDER BY j) AS slopes, any_value(loss) AS loss FROM (
                SELECT m, j, sum(list_dot_product(terms, pulls)) AS slope, sum(loss) AS loss FROM nbsql_by_feature JOIN ({{ nbsql.pulls('nbsql_state') }}) USING (m, block) GROUP BY m, j
            ) GROUP BY m
        ),
        nbsql_moved AS (
            SELECT *, list_transform(w, lambda x, j: x - last_w[j]) AS moves, list_transform(full_slopes, lambda x, j: x - last_slopes[j]) AS turns,
                full_loss > 1.3 * best_loss + 1 AS wild
            FROM (
                SELECT *, list_transform(slopes, lambda x, j: x + l1s[j] + l2s[j] * w[j]) AS full_slopes,
                    loss + list_sum(list_transform(w, lambda x, j: x * (l1s[j] + l2s[j] * x / 2))) AS full_loss
                FROM nbsql_state JOIN nbsql_slopes USING (m) JOIN nbsql_bounds USING (m)
            )
        ),
        nbsql_sized AS (
            SELECT *, CASE WHEN wild THEN last_w ELSE w END AS from_w, CASE WHEN wild THEN last_slopes ELSE full_slopes END AS from_slopes,
                CASE WHEN wild THEN size / 4 WHEN bent > 1e-12 THEN least(list_sum(list_transform(moves, lambda x, j: x * x * bends[j])) / bent, 1e3) ELSE size END AS next_size
            FROM (SELECT *, list_sum(list_transform(moves, lambda x, j: x * turns[j])) AS bent FROM nbsql_moved)
        )
        SELECT m, step + 1, list_transform(from_w, lambda x, j: least(greatest(x - next_size * from_slopes[j] / bends[j], lows[j]), highs[j])), next_size, from_w, from_slopes,
            CASE WHEN full_loss < best_loss THEN w ELSE best_w END, least(full_loss, best_loss)
        FROM nbsql_sized
    )
),
nbsql_end AS MATERIALIZED (SELECT m, arg_max(best_w, step) AS w FROM nbsql_steps GROUP BY m)
SELECT m, fs, w AS weights, list_transform(w, lambda x, j: x * sqrt(bends[j])) AS effects, NULL AS place, NULL AS margins FROM nbsql_end JOIN nbsql_bounds USING (m)
UNION ALL
SELECT m, NULL, NULL, NULL, place, margins FROM ({{ nbsql.margins('nbsql_end') }})
{%- endmacro %}

{# The textbook model as such a result, of `round` -1. In the rounds below that, all its features share one ever smaller weight, which
   cures its overconfidence even where they are too many and too weak to weigh one by one. #}
{% macro textbook_fits() -%}
WITH {{ nbsql.laid_out('(FROM nbsql_single_terms WHERE f IN (SELECT f FROM nbsql_singles WHERE textbook))') }},
nbsql_softened AS (SELECT -1 - i AS round, {{ nbsql.significant('power(0.7, i)', 2) }} AS soft FROM range(16) AS nbsql_steps(i))
SELECT round, m, list(f) AS fs, list(soft) AS weights, NULL AS effects, NULL AS place, NULL AS margins FROM nbsql_by_feature, nbsql_softened WHERE block = 0 GROUP BY round, m
UNION ALL
SELECT round, m, NULL, NULL, NULL, place, [CAST(t.prior + soft * t.rest AS FLOAT) FOR t IN sums]
FROM (SELECT m, place, [{'prior': t[1], 'rest': list_sum(t) - t[1]} FOR t IN terms] AS sums FROM nbsql_by_row JOIN nbsql_rows USING (place) WHERE fold = m), nbsql_softened
{%- endmacro %}
