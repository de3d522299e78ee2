{# What the search chooses among, and the rows on which it does so. #}

{# Every candidate of the first round: the views of views.sql, texts.sql and plain.sql, and the projections. Weights are kept
   for two more sorts of candidate, which have no row here: the prior is candidate 0, and the bias of class k is
   candidate -k. One that has a held_out_fold belongs to that split alone. #}
{% macro first_candidates(views, text_views, plain_views, text_readings, sample) -%}
WITH nbsql_all_candidates AS (
    SELECT v.*, reading
    FROM {{ views }} AS v
    LEFT JOIN (SELECT feature, reading FROM {{ text_readings }} WHERE place IS NULL) USING (feature)
    UNION ALL BY NAME
    FROM {{ text_views }}
    UNION ALL BY NAME
    FROM {{ plain_views }}
    UNION ALL BY NAME
    FROM ({{ nbsql.projection_candidates(views, sample) }})
)
SELECT * REPLACE (CAST(row_number() OVER (ORDER BY candidate NULLS LAST, feature, shrinkage, held_out_fold) AS INT) AS candidate)
FROM nbsql_all_candidates
{%- endmacro %}

{# Each of `candidates` with the held_out_fold of each split that may use it. #}
{% macro in_splits(candidates, splits) -%}
(
    SELECT c.* REPLACE (s.held_out_fold AS held_out_fold)
    FROM {{ candidates }} AS c
    JOIN {{ splits }} AS s ON s.held_out_fold = coalesce(c.held_out_fold, s.held_out_fold)
)
{%- endmacro %}

{# One row of sizes:
     classes, rivals    a row's rivals are the classes other than its own
     rows_per_class     on average, in the sample
     is_small           whether every fold can take a turn at being held out
     has_final_split    whether a split of its own makes the model (see nbsql.splits)
     has_rows_to_spare  whether there are 50 rows for each weight that may be fitted
     fitted_rows        how many rows the weights are fitted to. All the rows are counted, but a weight needs few. #}
{% macro search_size(sample, candidates, tokens, scheme) -%}
{% set limits = nbsql.tune_limits() -%}
WITH nbsql_counted_sizes AS (
    SELECT count(*) AS rows, max(k) AS classes, greatest(classes - 1, 1) AS rivals
    FROM {{ sample }}
),
nbsql_row_cost AS (
    {#- Interactions and grids add about 30 candidates. A token costs a sixth of a term for each class that it is likely
        to have met. #}
    SELECT
        *,
        rivals * (weighed + CASE WHEN members > 1 THEN 30 ELSE 5 END)
            + tokens / greatest(rows, 1) * least(classes, 20) / 6 AS terms_per_row
    FROM nbsql_counted_sizes,
        (
            SELECT
                count(*) FILTER (list_contains(uses, 'alone')) AS weighed,
                count(*) FILTER (list_contains(uses, 'asked')) AS members
            FROM {{ candidates }}
            WHERE coalesce(held_out_fold, 0) = 0
        ),
        (SELECT coalesce(sum(len(tokens)), 0) AS tokens FROM {{ tokens }})
)
SELECT
    classes,
    rivals,
    rows / greatest(classes, 1) AS rows_per_class,
    rows <= {{ limits.small_rows }}
        AND {{ nbsql.tune_folds() + 1 }} * rows * terms_per_row <= {{ limits.small_terms }} AS is_small,
    is_small OR (SELECT clock IS NOT NULL OR {{ nbsql.is_plain() }} FROM {{ scheme }}) AS has_final_split,
    rows >= 50 * (weighed + 60) AS has_rows_to_spare,
    CASE
        WHEN is_small THEN rows
        ELSE least({{ limits.fitted_rows }}, 5000 + 250 * (CASE WHEN {{ nbsql.is_plain() }} THEN {{ limits.bands }} ELSE 1 END * weighed + classes),
            ceil({{ limits.fitted_terms }} / terms_per_row))
    END AS fitted_rows
FROM nbsql_row_cost
{%- endmacro %}

{# The search runs once for each row of this relation, side by side, and fits and grows nothing on the rows of its
   held_out_fold, which judge it. On a small sample each fold takes a turn, and a final run, of a fold that does not
   exist, makes the model itself. Dated rows have that run too: weights and biases that were fitted to counts without the
   latest period would set the wrong level for counts that have it. So has a plain model, whose bands are better for all the rows. #}
{% macro splits(size, budget) -%}
{% set final = nbsql.tune_folds() -%}
SELECT CAST(unnest(CASE WHEN is_small THEN range({{ final + 1 }}) WHEN has_final_split THEN [0, {{ final }}] ELSE [0] END) AS INT) AS held_out_fold
FROM {{ size }}, {{ budget }}
WHERE hopeless IS NULL
{%- endmacro %}

{# The rows that get terms: all of fold 0, and fitted_rows more. Those fill one fold after another, since each fold
   needs counts of its own. If the folds are periods, they are spread over them all, and the rest of fold 0 only judges.
   A row's `reach` now has the splits that must not be fitted to it. A usual row weighs 1.

   DuckDB is quick on long lists, so rows of one fold, reach and class are put in numbered blocks, each row at a `place`
   from 0. #}
{% macro scored_rows(sample, size, scheme) -%}
WITH nbsql_picked_rows AS (
    SELECT
        row_id, k, group_number, fold, rivals,
        weight / usual_weight AS weight,
        {#- Multiples of the golden ratio spread the rows evenly over the classes. #}
        fitted_rows >= row_number() OVER (
            ORDER BY
                CASE WHEN NOT is_dated THEN nullif(fold, 0) END NULLS LAST,
                row_id // {{ nbsql.tune_folds() }} * 0.6180339887 % 1,
                row_id
        ) AS is_fitted,
        reach | CASE WHEN is_dated AND NOT is_fitted THEN {{ 2 ** nbsql.tune_folds() }} ELSE 0 END AS reach
    FROM {{ sample }}, {{ size }}, (SELECT clock IS NOT NULL AS is_dated FROM {{ scheme }})
    QUALIFY fold = 0 OR is_fitted
),
nbsql_ranked_rows AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY fold, reach, k ORDER BY row_id) - 1 AS rank,
        greatest(256 // rivals, 1) AS block_size
    FROM nbsql_picked_rows
)
SELECT
    row_id, k, group_number, fold, reach,
    {{ nbsql.as_float('weight') }} AS weight,
    CAST(dense_rank() OVER (ORDER BY fold, reach, k, rank // block_size) AS INT) AS block,
    CAST(rank % block_size AS INT) AS place
FROM nbsql_ranked_rows
{%- endmacro %}

{# A row for each block: its fold, its reach, its class k, the list of that class's rivals, and its rows' weights. #}
{% macro row_blocks(scored, size) -%}
SELECT
    block, fold, reach, k,
    [rival FOR rival IN range(1, classes + 1) IF rival <> k] AS rivals,
    list(weight ORDER BY place) AS row_weights
FROM {{ scored }}, (SELECT classes FROM {{ size }})
GROUP BY block, fold, reach, k, classes
{%- endmacro %}

{# (candidate, member, value, code) for the views that may be members of an interaction or a grid. Members are numbered
   from 1, and each one's values from 0: bins in their own order. #}
{% macro member_codes(observed, candidates) -%}
SELECT
    candidate,
    CAST(dense_rank() OVER (ORDER BY candidate) AS INT) AS member,
    value,
    CAST(
        row_number() OVER (PARTITION BY candidate ORDER BY CASE WHEN reads = 'bin' THEN CAST(value AS INT) END, value) - 1 AS INT
    ) AS code
FROM (
    SELECT DISTINCT candidate, value
    FROM {{ observed }}
    SEMI JOIN (FROM {{ candidates }} WHERE list_has_any(uses, ['coarse', 'fine', 'asked'])) USING (candidate)
)
JOIN {{ candidates }} USING (candidate)
{%- endmacro %}

{# (row_id, reach, codes): each row's code in every member, as one list. #}
{% macro coded_rows(observed, codes, sample) -%}
SELECT row_id, reach, codes
FROM (
    SELECT row_id, list(code ORDER BY member) AS codes
    FROM {{ observed }} AS o
    JOIN {{ codes }} AS c ON c.candidate = o.candidate AND c.value IS NOT DISTINCT FROM o.value
    GROUP BY row_id
)
JOIN {{ sample }} USING (row_id)
{%- endmacro %}
