{# The terms of the candidates that read tokens (see terms.sql). Text has many counts and few weights, so each row is
   scored by the model of all the other folds, whichever fold is held out. #}

{# The recursion is a loop over each reading and fold in turn, so that only one vocabulary is in memory at a time. #}
{% macro token_terms(candidates, tokens, cells, sample, scored, splits, classes, textbook) -%}
{% set points = nbsql.token_points(
    'nbsql_turn', 'nbsql_token_candidates', tokens, 'nbsql_documents_seen', sample, scored, classes, textbook
) -%}
WITH RECURSIVE nbsql_token_candidates AS MATERIALIZED (
    SELECT *, row_number() OVER (PARTITION BY reading ORDER BY candidate) AS smoothing
    FROM {{ candidates }}
    WHERE reading IS NOT NULL AND coalesce(held_out_fold, 0) IN (FROM {{ splits }})
),
nbsql_turns AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY reading, fold) AS turn
    FROM (SELECT DISTINCT reading, column_name FROM nbsql_token_candidates), (SELECT DISTINCT fold FROM {{ scored }})
),
nbsql_documents_seen AS MATERIALIZED (
    SELECT column_name, row_id
    FROM {{ cells }}
    WHERE value IS NOT NULL AND column_name IN (SELECT column_name FROM nbsql_token_candidates)
),
nbsql_token_loop(turn, candidate, block, margins) AS (
    SELECT CAST(0 AS BIGINT), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS FLOAT[])
    FROM {{ nbsql.idle_rows() }}
    UNION ALL
    (
        WITH nbsql_turn AS MATERIALIZED (FROM nbsql_turns WHERE turn = (SELECT max(turn) + 1 FROM nbsql_token_loop))
        SELECT turn, candidate, block, margins
        FROM ({{ nbsql.in_blocks(points, classes) }}), nbsql_turn
        UNION ALL
        SELECT turn, NULL, NULL, NULL
        FROM nbsql_turn, {{ nbsql.idle_rows() }}
    )
)
SELECT held_out_fold, candidate, block, margins
FROM nbsql_token_loop, {{ splits }}
WHERE candidate IS NOT NULL
{%- endmacro %}

{# The points of the candidates of one reading, for the rows of one fold. `turn` is one row that names the two.

   Most classes have never met most tokens. So a row's sum starts as if no class had met its tokens, and each pair of
   token and class that did meet adds its `lift` over that. The candidates of a reading share one join, with a column
   each. #}
{% macro token_points(turn, candidates, tokens, documents, sample, scored, classes, textbook) -%}
{% set kinds = nbsql.kinds() | selectattr('name', 'in', nbsql.kinds_that_read(['tokens'])) | list -%}
{% set smoothings = range(1, nbsql.most_smoothings() + 1) -%}
{% set other_folds %}
    SELECT row_id, group_number AS group_key, k, weight
    FROM {{ sample }}
    WHERE {{ nbsql.may_be_counted('SELECT 1 << fold FROM ' ~ turn) }}
{% endset -%}
{% set this_fold %}
    SELECT row_id, group_number AS group_key, block, k AS own_k
    FROM {{ scored }}
    SEMI JOIN {{ turn }} USING (fold)
{% endset -%}
WITH nbsql_smoothed AS MATERIALIZED ({{ nbsql.few('FROM ' ~ candidates ~ ' SEMI JOIN ' ~ turn ~ ' USING (reading)') }}),
nbsql_features AS MATERIALIZED (
    {{ nbsql.candidate_features('(SELECT smoothing AS candidate, kind, settings FROM nbsql_smoothed)', textbook) }}
),
nbsql_counted_rows AS MATERIALIZED ({{ nbsql.few(other_folds) }}),
nbsql_wanted_rows AS MATERIALIZED ({{ nbsql.few(this_fold) }}),
nbsql_own_tokens AS MATERIALIZED (FROM {{ tokens }} SEMI JOIN {{ turn }} USING (reading)),
nbsql_own_documents AS MATERIALIZED (
    SELECT row_id, true AS has_document
    FROM {{ documents }}
    SEMI JOIN {{ turn }} USING (column_name)
),
nbsql_token_counts AS MATERIALIZED (
    SELECT group_key, value, k, sum({{ nbsql.as_float('amount * weight') }}) AS n
    FROM (
        SELECT group_key, k, weight, unnest(tokens) AS value, unnest(amounts) AS amount
        FROM nbsql_own_tokens
        JOIN nbsql_counted_rows USING (row_id)
    )
    GROUP BY ALL
),
nbsql_wanted_tokens AS MATERIALIZED (
    FROM (
        SELECT row_id, group_key, unnest(tokens) AS value, unnest(amounts) AS amount
        FROM nbsql_own_tokens
        JOIN nbsql_wanted_rows USING (row_id)
    )
    WHERE value <> {{ nbsql.unlisted_token() }}
),
nbsql_totals AS MATERIALIZED (
    SELECT * REPLACE (coalesce(class_total, 0) AS class_total, coalesce(met, 0) AS met)
    FROM (
        SELECT group_key, count(DISTINCT value) AS vocabulary, sum(n) AS total
        FROM nbsql_token_counts
        GROUP BY group_key
    )
    JOIN (
        SELECT group_key, k, coalesce(sum(weight) FILTER (has_document), 0) AS documents
        FROM nbsql_counted_rows
        LEFT JOIN nbsql_own_documents USING (row_id)
        GROUP BY group_key, k
    ) USING (group_key)
    LEFT JOIN (
        SELECT group_key, k, sum(n) AS class_total, count(*) AS met
        FROM nbsql_token_counts
        GROUP BY group_key, k
    ) USING (group_key, k)
    CROSS JOIN nbsql_features
),
nbsql_needed_counts AS MATERIALIZED (
    FROM nbsql_token_counts
    WHERE value IN (SELECT value FROM nbsql_wanted_tokens)
        OR EXISTS (FROM nbsql_features JOIN {{ nbsql.kinds_table() }} USING (kind) WHERE absences)
),
nbsql_counts AS NOT MATERIALIZED (
    SELECT 'count' AS part, *
    FROM nbsql_needed_counts, (SELECT feature FROM nbsql_features)
),
{{ nbsql.terms(kinds, true) }},
nbsql_token_scorecard AS MATERIALIZED (
    SELECT
        group_key, part, value, k
        {%- for i in smoothings %},
        max(CASE WHEN feature = {{ i }} THEN {{ nbsql.as_float('points') }} END) AS points{{ i }},
        max(CASE WHEN feature = {{ i }} THEN {{ nbsql.as_float('factor') }} END) AS factor{{ i }}
        {%- endfor %}
    FROM ({{ nbsql.counted_points(kinds, false, true) }})
    GROUP BY group_key, part, value, k
),
nbsql_unmet_points AS MATERIALIZED (FROM nbsql_token_scorecard WHERE part = 'count' AND value IS NULL),
nbsql_lifts AS (
    SELECT
        group_key, m.value, k
        {%- for i in smoothings %},
        m.factor{{ i }} * (m.points{{ i }} - u.points{{ i }}) AS lift{{ i }}
        {%- endfor %}
    FROM nbsql_token_scorecard AS m
    JOIN nbsql_unmet_points AS u USING (group_key, k)
    WHERE m.value IS NOT NULL
),
nbsql_lift_sums AS (
    SELECT row_id, k{% for i in smoothings %}, sum(amount * lift{{ i }}) AS lift{{ i }}{% endfor %}
    FROM nbsql_lifts
    JOIN nbsql_wanted_tokens USING (group_key, value)
    GROUP BY row_id, k
),
nbsql_known_amounts AS (
    SELECT row_id{% for i in smoothings %}, sum(amount * factor{{ i }}) AS known{{ i }}{% endfor %}
    FROM nbsql_wanted_tokens
    JOIN (SELECT DISTINCT group_key, value, COLUMNS('^factor') FROM nbsql_token_scorecard) USING (group_key, value)
    GROUP BY row_id
),
nbsql_row_points AS (
    SELECT
        row_id,
        block,
        own_k,
        list_grade_up(list(k)) AS class_order,
        [{% for i in smoothings %}
            list(
                coalesce(known{{ i }} * u.points{{ i }}, 0)
                + coalesce(lift{{ i }}, 0)
                + coalesce(CASE WHEN has_document THEN d.points{{ i }} END, 0)
            ){{ ',' if not loop.last else '' }}
        {%- endfor %}
        ] AS points
    FROM nbsql_wanted_rows
    LEFT JOIN nbsql_own_documents USING (row_id)
    LEFT JOIN nbsql_known_amounts USING (row_id)
    CROSS JOIN (SELECT k FROM {{ classes }})
    LEFT JOIN nbsql_lift_sums USING (row_id, k)
    LEFT JOIN nbsql_unmet_points AS u USING (group_key, k)
    LEFT JOIN (FROM nbsql_token_scorecard WHERE part = 'rows') AS d USING (group_key, k)
    GROUP BY row_id, block, own_k
)
SELECT 0 AS held_out_fold, candidate, block, row_id, own_k AS k, list_select(points[smoothing], class_order) AS points
FROM nbsql_row_points, nbsql_smoothed
{%- endmacro %}
