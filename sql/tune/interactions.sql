{# Proposes pairs and triples of views, where the leading fit's mistakes gather in their cells. #}

{# The new interactions, for nbsql.newly_grown. `earlier` are the candidates that the rounds so far have grown. #}
{% macro grown_interactions(members, residuals, leading_fit, earlier, codes, coded_rows, sample) -%}
{% set limits = nbsql.tune_limits() -%}
WITH nbsql_mistakes AS MATERIALIZED (
    {#- With two classes, one's residuals mirror the other's. With more, most residuals are too small to matter. #}
    FROM {{ residuals }}
    WHERE CASE WHEN (SELECT max(k) FROM {{ sample }}) = 2 THEN class = 1 ELSE abs(residual) > 2e-2 END
        AND EXISTS (FROM {{ members }})
),
nbsql_partners AS MATERIALIZED (
    FROM {{ members }}
    WHERE use IN ('coarse', 'fine') AND rank <= 64
),
nbsql_kept_interactions AS MATERIALIZED (
    SELECT
        held_out_fold, members,
        row_number() OVER (PARTITION BY held_out_fold, len(members) ORDER BY effect DESC, members) AS rank
    FROM {{ earlier }}
    JOIN {{ leading_fit }} USING (held_out_fold, candidate)
),
nbsql_combinations AS (
    SELECT
        a.round,
        held_out_fold,
        [a.candidate, b.candidate] AS members,
        [a.member, b.member] AS member_numbers,
        a.rank * b.rank AS rank
    FROM nbsql_partners AS a
    JOIN nbsql_partners AS b USING (held_out_fold, use)
    WHERE a.candidate < b.candidate
    UNION ALL
    {#- A pair that has earned a weight is tried with a third member. #}
    SELECT
        a.round,
        held_out_fold,
        list_sort(members || [c.candidate]),
        list_sort([a.member, b.member, c.member]),
        pair.rank * c.rank
    FROM nbsql_kept_interactions AS pair
    JOIN nbsql_partners AS a USING (held_out_fold)
    JOIN nbsql_partners AS b USING (held_out_fold, use)
    JOIN nbsql_partners AS c USING (held_out_fold, use)
    WHERE members = [a.candidate, b.candidate]
        AND NOT list_contains(members, c.candidate)
        AND a.levels * b.levels * c.levels <= 5000
),
nbsql_affordable AS (
    SELECT {{ nbsql.grown_number('held_out_fold, members') }} AS candidate, held_out_fold, members, member_numbers
    FROM nbsql_combinations
    ANTI JOIN nbsql_kept_interactions USING (held_out_fold, members)
    GROUP BY round, held_out_fold, members, member_numbers
    {#- Pairs and triples share what the round can afford. #}
    QUALIFY row_number() OVER (
        PARTITION BY held_out_fold, len(members) ORDER BY min(rank), members
    ) * (max(len(members)) OVER () - 1)
        <= least(greatest({{ limits.tried_cells }} / (SELECT count(*) + 1 FROM nbsql_mistakes), 100), 800)
),
nbsql_tried AS MATERIALIZED ({{ nbsql.few('FROM nbsql_affordable') }}),
nbsql_coded_mistakes AS MATERIALIZED (
    {#- Many groups would leave the cells empty, so those are taken together. #}
    SELECT
        held_out_fold, class, residual, codes,
        CASE WHEN (SELECT max(group_number) FROM {{ sample }}) < 20 THEN group_number ELSE 0 END AS group_number
    FROM {{ coded_rows }}
    JOIN nbsql_mistakes USING (row_id)
    JOIN {{ sample }} USING (row_id)
),
nbsql_cell_residuals AS (
    SELECT
        candidate,
        hash(group_number, class, codes[first], codes[second], codes[third]) AS cell,
        sum(residual) AS total,
        sum(residual * residual) AS squares
    FROM nbsql_coded_mistakes
    JOIN (
        SELECT
            held_out_fold, candidate,
            member_numbers[1] AS first,
            member_numbers[2] AS second,
            member_numbers[3] AS third
        FROM nbsql_tried
    ) USING (held_out_fold)
    GROUP BY candidate, cell
),
nbsql_evidence AS (
    {#- How far the residuals of different rows in one cell agree, in standard errors. #}
    SELECT
        candidate,
        round(sum((total * total - squares) / (squares + 1)) / sqrt(2 * sum(power(squares / (squares + 1), 2)) + 1), 2) AS evidence
    FROM nbsql_cell_residuals
    GROUP BY candidate
)
SELECT
    held_out_fold,
    candidate,
    'interaction' AS kind,
    {{ nbsql.row_smoothing(sample) }} AS settings,
    members,
    [{'member': number, 'low': 0, 'high': 0} FOR number IN member_numbers] AS parts
FROM nbsql_tried
JOIN nbsql_evidence USING (candidate)
WHERE evidence > 2
QUALIFY row_number() OVER (PARTITION BY held_out_fold ORDER BY evidence DESC, members) <= {{ limits.interactions }}
{%- endmacro %}

{# What an interaction sees in a row. A pair has no third part. #}
{% macro interaction_value() -%}
concat_ws('|', codes[parts[1].member], codes[parts[2].member], codes[parts[3].member])
{%- endmacro %}
