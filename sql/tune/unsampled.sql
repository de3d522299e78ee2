{# A category of very many values says little in a sample and much in millions of rows, so the sample's counts would
   sell it short. Its terms therefore come from the counts of the whole source. #}

{# One row, for the front that counts the source:
     names                 the columns to count, if any
     clock, period_starts  the column that dates the rows, and the first time of each fold but the earliest
   Nothing is counted where a sampled row may have its like among the others: with split_by or a gap, or with many
   copies, whose share in a sample shrinks with the sample. Nor is it where rows decay, or for a plain model,
   which keeps only common values. #}
{% macro counting_plan(columns, sample, scheme, budget) -%}
WITH nbsql_fold_starts AS (
    SELECT min(time) AS start
    FROM {{ sample }}
    WHERE fold < (SELECT max(fold) FROM {{ sample }})
    GROUP BY fold
)
SELECT
    CASE
        WHEN total > 2 * (s.rows + copies)
            AND split_by IS NULL
            AND NOT has_gap
            AND NOT {{ nbsql.is_plain() }}
            AND (SELECT min(decay) = 1 FROM {{ sample }})
            AND tests_trends
            AND (copies < 10 OR copies * total / s.rows / s.rows < 0.1)
        THEN (
            SELECT list(column_name ORDER BY column_name)
            FROM {{ columns }}
            WHERE kind = 'categorical' AND NOT is_unique AND different > {{ nbsql.few_values() }}
        )
    END AS names,
    clock,
    (SELECT coalesce(list(start) FILTER (start IS NOT NULL), []) FROM nbsql_fold_starts) AS period_starts
FROM {{ scheme }} AS s, {{ budget }}
{%- endmacro %}

{# The counts of the rows that are not in the sample, as nbsql.fold_counts gives them, from `source_counts` (see
   nbsql.category_counts). Dated rows go to the fold of their period, and others are never left out. #}
{% macro unsampled_counts(source_counts, candidates, observed, sample, scheme) -%}
WITH nbsql_counted_views AS MATERIALIZED (
    SELECT candidate, column_name, {{ nbsql.setting_number('missing') }} IS NOT NULL AS counts_missing
    FROM {{ candidates }}
    WHERE kind = 'categorical' AND column_name IN (SELECT column_name FROM {{ source_counts }})
),
nbsql_differences AS (
    SELECT
        candidate,
        1 << period AS reach,
        group_number,
        coalesce(value, CASE WHEN counts_missing THEN {{ nbsql.missing_key() }} END) AS value,
        k, n
    FROM {{ source_counts }}
    JOIN nbsql_counted_views USING (column_name)
    JOIN (SELECT DISTINCT group_key, group_number FROM {{ sample }}) USING (group_key)
    JOIN (SELECT DISTINCT class_key, k FROM {{ sample }}) USING (class_key)
    UNION ALL
    SELECT * REPLACE (-n AS n)
    FROM ({{ nbsql.fold_counts('(FROM ' ~ observed ~ ' SEMI JOIN nbsql_counted_views USING (candidate))', sample) }})
)
SELECT
    candidate,
    CAST(CASE WHEN clock IS NULL THEN 0 ELSE reach END AS INT) AS reach,
    group_number, value, k,
    sum(n) AS n
FROM nbsql_differences, (SELECT clock FROM {{ scheme }})
WHERE value IS NOT NULL
GROUP BY ALL
HAVING sum(n) > 1e-2 * max(n)
{%- endmacro %}
