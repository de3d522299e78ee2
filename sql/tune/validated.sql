{# The score that a tuned model claims: that of the winner on the held-out rows, under any priors that the user gave. #}

{# (k, prior_shift): how far those priors move each class's score from that under the classes' own shares. #}
{% macro prior_shifts(classes, sample, textbook) -%}
SELECT
    k,
    CASE
        WHEN EXISTS (FROM {{ textbook }} WHERE part IN ('prior', 'priors')) THEN ln(greatest(coalesce(p.n, 1), 1e-300) / (rows * stands_for))
        ELSE 0
    END AS prior_shift
FROM {{ classes }}
JOIN (SELECT k, sum(weight) AS rows FROM {{ sample }} GROUP BY k) USING (k)
LEFT JOIN {{ textbook }} AS p ON p.part = 'prior' AND p.value = class_key
{%- endmacro %}

{# One row: the `verdict`, with the winner's accuracy, log_loss and roc_auc on so many held_out_rows. Beside them are the
   textbook model's figures, and the majority_accuracy of always guessing the commonest class. Each fold is scored by a
   model of its own, so the AUC is the mean of the folds'. #}
{% macro validated_scores(verdict, blended, classes, sample, textbook) -%}
WITH nbsql_prior_shifts AS MATERIALIZED ({{ nbsql.prior_shifts(classes, sample, textbook) }}),
nbsql_reported_margins AS MATERIALIZED (
    SELECT m.* REPLACE (margin + other.prior_shift - own.prior_shift AS margin), m.contender = v.contender AS is_winner
    FROM {{ blended }} AS m
    JOIN nbsql_prior_shifts AS own ON own.k = m.k
    JOIN nbsql_prior_shifts AS other ON other.k = m.rival
    CROSS JOIN {{ verdict }} AS v
    WHERE m.contender IN (v.contender, 'textbook') AND (fold = 0 OR NOT is_latest)
),
nbsql_figures AS MATERIALIZED (
    SELECT contender, count(*) AS held_out_rows, sum(share * CAST(hit AS INT)) AS accuracy, sum(share * loss) AS log_loss
    FROM ({{ nbsql.judged_rows('nbsql_reported_margins', classes, 'contender') }})
    GROUP BY contender
),
nbsql_class_odds AS MATERIALIZED (
    SELECT fold, k AS actual_key, weight, [k] || list(rival) AS ks, [1e0] || list(exp(least(margin, 80))) AS odds
    FROM ({{ nbsql.true_margins('nbsql_reported_margins', classes) }})
    WHERE is_winner
    GROUP BY row_id, fold, k, weight
),
nbsql_labels AS MATERIALIZED (SELECT k, k AS class_key FROM {{ classes }}),
nbsql_outcomes AS (
    SELECT fold, actual_key, weight, unnest(ks) AS k, unnest(odds) / list_sum(odds) AS probability
    FROM nbsql_class_odds
),
{{ nbsql.roc_areas(nbsql.curve_classes('NULL')) }}
SELECT
    v.*,
    w.held_out_rows, w.accuracy, w.log_loss,
    (SELECT avg(roc_auc) FROM nbsql_areas) AS roc_auc,
    (SELECT max(n) / sum(n) FROM (SELECT sum(weight) AS n FROM nbsql_class_odds GROUP BY actual_key)) AS majority_accuracy,
    t.accuracy AS textbook_accuracy,
    t.log_loss AS textbook_log_loss
FROM {{ verdict }} AS v
JOIN nbsql_figures AS w USING (contender)
JOIN nbsql_figures AS t ON t.contender = 'textbook'
{%- endmacro %}

{# Rows of settings that record those scores and how they were `validated`, the `cautions`, and what the search was given. #}
{% macro validation_notes(validated, scheme, cautions, columns) -%}
WITH nbsql_score_notes AS (
    SELECT
        unnest([{{ nbsql.score_parts() }}]) AS part,
        '' AS feature,
        concat_ws(', ',
            CASE
                WHEN is_latest THEN format('the latest {:,} rows by {}', held_out_rows, clock)
                WHEN held_out_rows < rows THEN format('{:,} rows held out', held_out_rows)
                ELSE format('{}-fold cross-validation on {:,} rows', folds, held_out_rows)
            END,
            CASE WHEN NOT is_latest THEN 'in periods of ' || clock END,
            CASE WHEN has_gap THEN printf('with a gap of %g', {{ nbsql.given_number('gap') }}) END,
            'split by ' || split_by,
            format('without {:,} {}', nullif(copies, 0), CASE copies WHEN 1 THEN 'copy of a row' ELSE 'copies of rows' END)
        ) AS value,
        round(unnest([accuracy, log_loss, roc_auc, majority_accuracy]), 4) AS n
    FROM {{ validated }}, {{ scheme }}
)
FROM nbsql_score_notes
WHERE n IS NOT NULL
UNION ALL
FROM (FROM {{ cautions }} UNION ALL FROM ({{ nbsql.search_notes(columns) }}))
WHERE EXISTS (FROM {{ validated }})
{%- endmacro %}
