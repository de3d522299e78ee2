{# Grows grids: a few yes-or-no questions, whose answers together tell apart the rows that the leading fit gets wrong.

   Each grid is offered 62 random questions, and a row's answers to them are the bits of one number. A set of questions
   is a mask of those bits, so a row's cell in the grid is `answers & mask`. A question is a struct: is the code of
   `member` from `low` to `high`? #}

{% macro answer_bits(questions) -%}
list_bit_or(list_transform({{ questions }}, lambda q, i: CAST(codes[q.member] BETWEEN q.low AND q.high AS BIGINT) << (i - 1)))
{%- endmacro %}

{# A whole number from 0 to below `size`, which depends only on the seed and the `keys`. #}
{% macro random_below(size, keys) -%}
CAST(hash(hash({{ keys }}, {{ nbsql.tune_seed() }})) % CAST({{ size }} AS UBIGINT) AS INT)
{%- endmacro %}

{# (held_out_fold, candidate, questions): the new grids, each with the questions that it may choose from. One is about a
   view of a column that matters, at the value of a random row. #}
{% macro offered_questions(members, coded_rows, sample) -%}
{% set limits = nbsql.tune_limits() -%}
WITH nbsql_askable AS (
    SELECT round, held_out_fold, list(struct_pack(member, reads) ORDER BY rank) AS views
    FROM {{ members }}
    WHERE use = 'asked' AND rank <= 40
    GROUP BY round, held_out_fold
    HAVING count(*) >= 2
),
nbsql_new_grids AS (
    {#- Where several splits grow grids, each grows fewer. #}
    SELECT *, unnest(range(CASE WHEN splits > 1 THEN {{ limits.small_grids }} ELSE {{ limits.grids }} END))
    FROM (SELECT *, count(*) OVER () AS splits FROM nbsql_askable)
),
nbsql_sample_size AS MATERIALIZED (SELECT count(*) AS rows FROM {{ sample }}),
nbsql_random_choices AS (
    SELECT
        held_out_fold, candidate, position,
        views[1 + {{ nbsql.random_below('len(views)', "hash(candidate), position, 'view'") }}] AS view,
        {{ nbsql.random_below('rows', "hash(candidate), position, 'row'") }} AS row_id
    FROM (SELECT *, {{ nbsql.grown_number('held_out_fold') }} AS candidate FROM nbsql_new_grids),
        range(62) AS nbsql_positions(position),
        nbsql_sample_size
)
SELECT
    held_out_fold,
    candidate,
    list(
        {'member': view.member, 'low': CASE WHEN view.reads = 'bin' THEN 0 ELSE codes[view.member] END, 'high': codes[view.member]}
        ORDER BY position
    ) AS questions
FROM {{ coded_rows }}
JOIN nbsql_random_choices USING (row_id)
GROUP BY held_out_fold, candidate
{%- endmacro %}

{# (candidate, answers, k, weight, target): what each grid is grown on, which is at most half of the rows, picked at
   random.

   A row counts for more where the leading fit is wrong. Its target for a class is 1 if that is its own and otherwise 0,
   less half the probability that the fit gives it, times that weight. A row has one line for its own class, and one
   without weight for each likely rival. A row that was not scored is taken to be of the usual difficulty. #}
{% macro grid_targets(offers, residuals, coded_rows, sample) -%}
WITH nbsql_grid_rows AS MATERIALIZED (
    SELECT
        candidate, held_out_fold, row_id, k,
        {{ nbsql.answer_bits('questions') }} AS answers,
        coalesce(residual, 0) AS error,
        0.4 + coalesce(residual, (SELECT round(avg(residual), 2) FROM {{ residuals }} WHERE is_own)) AS weight
    FROM {{ coded_rows }}
    JOIN (
        SELECT
            row_id, k,
            least(count(*) OVER () // 2, {{ nbsql.tune_limits().grid_rows }}) AS wanted,
            count(*) OVER () AS rows
        FROM {{ sample }}
    ) USING (row_id)
    JOIN {{ offers }} ON {{ nbsql.may_be_counted('1 << held_out_fold') }}
        AND {{ nbsql.random_below('rows', 'hash(candidate), row_id') }} < wanted
    LEFT JOIN (FROM {{ residuals }} WHERE is_own) USING (held_out_fold, row_id)
)
SELECT candidate, answers, k, CAST(weight AS FLOAT) AS weight, CAST(weight * (1 + error) / 2 AS FLOAT) AS target
FROM nbsql_grid_rows
UNION ALL
SELECT candidate, answers, class, 0, CAST(weight * residual / 2 AS FLOAT)
FROM nbsql_grid_rows
JOIN {{ residuals }} USING (held_out_fold, row_id)
WHERE residual < -5e-2
{%- endmacro %}

{# The new grids, for nbsql.newly_grown. All the grids grow at once, by a question in each step. Of a quarter of those
   on offer, it is the one whose cells explain most of the targets' variance, as in a regression tree. A cell's mean is
   shrunk toward the overall one, so that nothing is gained by cutting the rows into cells of one. #}
{% macro grown_grids(members, residuals, leading_fit, earlier, codes, coded_rows, sample) -%}
WITH RECURSIVE nbsql_offers AS MATERIALIZED (
    {{ nbsql.few(nbsql.offered_questions(members, coded_rows, sample)) }}
),
nbsql_targets AS MATERIALIZED ({{ nbsql.grid_targets('nbsql_offers', residuals, coded_rows, sample) }}),
nbsql_mean_targets AS MATERIALIZED (
    SELECT candidate, k, CAST(sum(target) / sum(sum(weight)) OVER (PARTITION BY candidate) AS FLOAT) AS mean
    FROM nbsql_targets
    GROUP BY candidate, k
),
nbsql_targets_and_means AS MATERIALIZED (
    SELECT candidate, answers, k, weight, target, target * mean AS target_by_mean
    FROM nbsql_targets
    JOIN nbsql_mean_targets USING (candidate, k)
),
nbsql_growing(candidate, step, mean_squares, mask, explained) AS (
    SELECT candidate, 0, sum(mean * mean), CAST(0 AS BIGINT), -1e0
    FROM nbsql_mean_targets
    GROUP BY candidate
    UNION ALL
    (
        WITH nbsql_tried_masks AS MATERIALIZED (
            SELECT
                * REPLACE (mask | (CAST(1 AS BIGINT) << position) AS mask),
                CAST(row_number() OVER () AS INT) AS trial
            FROM nbsql_growing, range(62) AS nbsql_positions(position)
            WHERE step < {{ nbsql.most_questions() }} AND (mask >> position) & 1 = 0 AND (position + step) % 4 = 0
        ),
        nbsql_class_cells AS (
            SELECT
                trial,
                answers & mask AS cell,
                k,
                sum(target) AS target,
                sum(weight) AS weight,
                sum(target_by_mean) AS target_by_mean
            FROM nbsql_targets_and_means
            JOIN nbsql_tried_masks USING (candidate)
            GROUP BY trial, cell, k
        ),
        nbsql_cell_squares AS (
            SELECT trial, sum(target * target) AS squares, sum(weight) AS weight, sum(target_by_mean) AS target_by_mean
            FROM nbsql_class_cells
            GROUP BY trial, cell
        ),
        nbsql_trials AS (
            {#- A cell explains the sum over every class of (target - weight * mean)^2. That is multiplied out here,
                since a cell has rows for only some of the classes. #}
            SELECT
                candidate, step, mean_squares, mask, explained,
                round(
                    sum((squares - 2 * weight * target_by_mean + weight * weight * mean_squares) / (weight + 1.2)), 3
                ) AS now_explained
            FROM nbsql_cell_squares
            JOIN nbsql_tried_masks USING (trial)
            GROUP BY ALL
        )
        SELECT candidate, step + 1, mean_squares, first(mask ORDER BY now_explained DESC, mask), max(now_explained)
        FROM nbsql_trials
        WHERE now_explained > explained
        GROUP BY candidate, step, mean_squares
        UNION ALL
        SELECT NULL, NULL, NULL, NULL, NULL
        FROM {{ nbsql.idle_rows() }}
        WHERE EXISTS (FROM nbsql_tried_masks)
    )
),
nbsql_asked AS (
    SELECT held_out_fold, candidate, unnest(list_filter(questions, lambda q, i: (mask >> (i - 1)) & 1 = 1)) AS question
    FROM nbsql_offers
    JOIN (
        SELECT candidate, arg_max(mask, step) AS mask
        FROM nbsql_growing
        WHERE step >= 2
        GROUP BY candidate
    ) USING (candidate)
)
SELECT
    held_out_fold,
    candidate,
    'grid' AS kind,
    list_transform(list(value ORDER BY question), lambda level, place: {{ nbsql.own_setting('level', 'level', 'place') }})
        || {{ nbsql.row_smoothing(sample, '0.4 / max(k)') }} AS settings,
    list(view ORDER BY question) AS members,
    list(question ORDER BY question) AS parts
FROM nbsql_asked
JOIN (SELECT candidate AS view, member, code, value FROM {{ codes }})
    ON member = question.member AND code = question.high
GROUP BY held_out_fold, candidate
{%- endmacro %}

{# What a grid sees in a row: its answers. #}
{% macro grid_value() %}CAST({{ nbsql.answer_bits('parts') }} AS VARCHAR){% endmacro %}
