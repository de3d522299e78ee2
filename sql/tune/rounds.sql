{# What each round fits. The first weighs the views of single columns. Each later one starts from the best round so far,
   and adds the interactions or the grids that its mistakes suggest. The last weighs the best round's candidates again,
   now on the held-out rows too, since those have done their judging. #}

{# Each round's task, and its title. #}
{% macro rounds() %}
    {{ return([
        ('views', 'Weighing features'),
        ('interaction', 'Trying interactions, round 1'),
        ('interaction', 'Trying interactions, round 2'),
        ('grid', 'Growing grids, round 1'),
        ('grid', 'Growing grids, round 2'),
        ('grid', 'Growing grids, round 3'),
        ('refit', 'Weighing the chosen features'),
    ]) }}
{% endmacro %}

{# The tasks that grow candidates. Each has a file with the macros grown_<kind>s and <kind>_value. #}
{% macro grown_kinds() %}{{ return(['interaction', 'grid']) }}{% endmacro %}

{# (round, task, is_repeat). #}
{% macro rounds_table() -%}
SELECT CAST(round AS INT) AS round, task, task IS NOT DISTINCT FROM lag(task) OVER (ORDER BY round) AS is_repeat
FROM unnest([{{ nbsql.literals(nbsql.rounds() | map('first')) }}]) WITH ORDINALITY AS nbsql_tasks(task, round)
{%- endmacro %}

{# The fit that this round starts from: the best so far or, while all have surplus features (see nbsql.with_surplus),
   the latest. The refit takes the simplest that is good enough. It has no rows if the round has nothing to gain. #}
{% macro leading_fit(round, fits, losses, candidates, size) -%}
WITH nbsql_leader AS (
    FROM {{ losses }}
    WHERE round > 0 AND ((SELECT task <> 'refit' FROM {{ round }}) OR round IN (FROM {{ nbsql.simplest_round(losses) }}))
    ORDER BY has_surplus, CASE WHEN has_surplus THEN -round ELSE loss END, round
    LIMIT 1
),
nbsql_promising AS (
    SELECT leader.round
    FROM nbsql_leader AS leader, {{ round }} AS this, {{ size }},
        (
            SELECT min(loss) AS earlier_loss
            FROM {{ losses }}
            WHERE round > 0 AND round < (SELECT round - 1 FROM {{ round }})
        )
    WHERE CASE
        {#- A final split has fitted the held-out rows already. #}
        WHEN task = 'refit' THEN NOT has_final_split
        WHEN has_surplus THEN true
        ELSE loss > 2e-3 AND (NOT is_repeat OR loss < 0.98 * earlier_loss)
    END
)
FROM ({{ nbsql.with_surplus('(FROM ' ~ fits ~ ' SEMI JOIN nbsql_promising USING (round))', candidates) }})
{%- endmacro %}

{# The candidates that this round adds:
     held_out_fold, candidate  the split that proposed it, and its number
     kind, settings            as for a view, less the settings that name its members
     members                   the candidates of the views that it is made of
     parts                     for each of those, its `member` number in a row's codes, and for a grid the question
                               about it #}
{% macro newly_grown(kinds, round, leading_fit, margins, earlier, candidates, codes, coded_rows, sample) -%}
{% if kinds -%}
WITH nbsql_residuals AS MATERIALIZED ({{ nbsql.residuals(leading_fit, margins) }}),
nbsql_ranked_members AS MATERIALIZED ({{ nbsql.few(nbsql.ranked_members(leading_fit, candidates, codes)) }})
{% endif -%}
{{ nbsql.nothing_grown() }}
{%- for kind in kinds %}
{% set members %}(FROM nbsql_ranked_members, {{ round }} WHERE task = '{{ kind }}'){% endset -%}
UNION ALL
FROM ({{ nbsql['grown_' ~ kind ~ 's'](members, 'nbsql_residuals', leading_fit, earlier, codes, coded_rows, sample) }})
{%- endfor %}
{%- endmacro %}

{% macro nothing_grown() -%}
SELECT
    0 AS held_out_fold,
    0 AS candidate,
    '' AS kind,
    [{{ nbsql.own_setting('') }}] AS settings,
    [0] AS members,
    [{'member': 0, 'low': 0, 'high': 0}] AS parts
WHERE false
{%- endmacro %}

{# The number of a grown candidate, which no other round uses. #}
{% macro grown_number(order) %}CAST(round * 1000000 + row_number() OVER (ORDER BY {{ order }}) AS INT){% endmacro %}

{% macro is_grown(candidate) %}{{ candidate }} > 1000000{% endmacro %}

{# (held_out_fold, candidate, weight): what this round fits, and the weights to start from. It is empty if that would
   only be the leading fit again. #}
{% macro pool(round, leading_fit, grown, candidates, splits, classes) -%}
WITH nbsql_first_pool AS (
    SELECT held_out_fold, candidate, 0 AS weight FROM {{ candidates }} WHERE list_contains(uses, 'alone')
    UNION ALL
    SELECT NULL, 0, 1
    UNION ALL
    SELECT NULL, -k, 0 FROM {{ classes }}
)
SELECT held_out_fold, candidate, weight
FROM {{ nbsql.in_splits('nbsql_first_pool', splits) }}, {{ round }}
WHERE task = 'views'
UNION ALL
SELECT held_out_fold, candidate, 0
FROM {{ grown }}
UNION ALL
{#- The smallest way to read a text gets another chance when a larger one is dropped. #}
SELECT held_out_fold, candidate, 0
FROM (SELECT candidate, column_name, is_smallest FROM {{ candidates }})
JOIN (SELECT DISTINCT held_out_fold, column_name FROM {{ leading_fit }} WHERE NOT pays_its_way) USING (column_name)
ANTI JOIN {{ leading_fit }} USING (held_out_fold, candidate)
WHERE is_smallest
UNION ALL
SELECT held_out_fold, candidate, weight
FROM {{ leading_fit }}, {{ round }}, (SELECT count(*) AS newcomers FROM {{ grown }})
QUALIFY NOT is_surplus AND (task = 'refit' OR newcomers > 0 OR bool_or(is_surplus) OVER ())
{%- endmacro %}

{# `fit`, unless it has seen the held-out rows. #}
{% macro to_be_judged(fit, round) %}(SELECT f.* FROM {{ fit }} AS f, {{ round }} WHERE task <> 'refit'){% endmacro %}

{# `fits`, with is_surplus for the features of a text that a model should not keep. Each must save enough loss to pay
   for the rows that it adds to the model, unless it reads single words. Of the rest, those with the most effect stay,
   as far as there is room.

   A weight alone saves half its squared effect, but the features of a text overlap, so a sixth is counted. A reading's
   best feature is credited with the effect of all its smoothings. Only the first two rounds charge the price, so that a
   later one is sure to have no surplus. #}
{% macro with_surplus(fits, candidates) -%}
{% set limits = nbsql.tune_limits() -%}
WITH nbsql_priced AS (
    SELECT
        f.*, column_name, model_rows,
        CASE row_number() OVER (same_reading ORDER BY effect DESC, candidate)
            WHEN 1 THEN sum(effect) OVER same_reading
            ELSE effect
        END AS credit,
        is_smallest
            OR round > 2
            OR credit * credit / 6 > {{ limits.price_of_a_row }} * model_rows * summed_loss AS pays_its_way
    FROM {{ fits }} AS f
    LEFT JOIN (SELECT * EXCLUDE (held_out_fold) FROM {{ candidates }}) USING (candidate)
    WINDOW same_reading AS (PARTITION BY round, held_out_fold, reading)
)
SELECT
    round, held_out_fold, candidate, weight, effect, column_name, pays_its_way,
    CASE
        WHEN model_rows IS NULL THEN false
        WHEN NOT pays_its_way OR row_number() OVER by_effect > {{ limits.text_features }} THEN true
        ELSE row_number() OVER by_effect > 1 AND sum(model_rows) OVER by_effect > {{ limits.text_model_rows }}
    END AS is_surplus
FROM nbsql_priced
WINDOW by_effect AS (PARTITION BY round, held_out_fold, column_name, pays_its_way ORDER BY effect DESC, candidate)
{%- endmacro %}

{# (round, loss, row_losses, has_surplus): how each round among `fits` did on the held-out rows, and each row's part in that.
   A row's log loss is capped, so that no one outlier chooses the model, and each round must gain a thousandth for its larger
   model. Round 0 pays for a weight that was chosen on these very rows. #}
{% macro round_losses(fits, margins, candidates, classes) -%}
SELECT
    round,
    round(sum(share * least(loss, 7)) * (1 + 1e-3 * round) + CASE WHEN round = 0 THEN 1 / count(*) ELSE 0 END, 5) AS loss,
    list(CAST(share * least(loss, 7) AS FLOAT) ORDER BY row_id) AS row_losses,
    round IN (SELECT round FROM ({{ nbsql.with_surplus(fits, candidates) }}) WHERE is_surplus) AS has_surplus
FROM ({{ nbsql.judged_rows(margins, classes, 'round') }})
GROUP BY round
{%- endmacro %}

{# (round): each round makes a larger model, so this is the first that the best does not beat by half a standard error of their difference. #}
{% macro simplest_round(losses) -%}
(
    WITH nbsql_fitted_rounds AS (FROM {{ losses }} WHERE round > 0 AND NOT has_surplus),
    nbsql_compared_rounds AS (
        SELECT round, list_transform(row_losses, lambda own, i: CAST(own - best[i] AS DOUBLE)) AS excesses
        FROM nbsql_fitted_rounds, (SELECT row_losses AS best FROM nbsql_fitted_rounds ORDER BY loss, round LIMIT 1)
    )
    SELECT round
    FROM nbsql_compared_rounds
    WHERE round(list_sum(excesses) - list_stddev_pop(excesses) * sqrt(len(excesses)) / 2, 5) <= 0
    ORDER BY round
    LIMIT 1
)
{%- endmacro %}

{# (held_out_fold, row_id, class, is_own, residual): the leading fit's mistakes on the rows that it was fitted to. A
   residual is 1 for the row's own class and 0 for another, less the class's probability, times the row's weight. #}
{% macro residuals(leading_fit, margins) -%}
WITH nbsql_rival_odds AS MATERIALIZED (
    SELECT held_out_fold, row_id, k, weight, rival, exp(least(margin, 80e0)) AS odds
    FROM {{ margins }}
    WHERE round = (SELECT max(round) FROM {{ leading_fit }}) AND {{ nbsql.may_be_counted('1 << held_out_fold') }}
),
nbsql_total_odds AS MATERIALIZED (
    SELECT held_out_fold, row_id, k, weight, 1 + sum(odds) AS total
    FROM nbsql_rival_odds
    GROUP BY ALL
)
SELECT held_out_fold, row_id, k AS class, true AS is_own, CAST(round(weight * (1 - 1 / total), 4) AS FLOAT) AS residual
FROM nbsql_total_odds
UNION ALL
SELECT held_out_fold, row_id, rival, false, CAST(round(-r.weight * odds / total, 4) AS FLOAT)
FROM nbsql_rival_odds AS r
JOIN nbsql_total_odds USING (held_out_fold, row_id)
{%- endmacro %}

{# (held_out_fold, use, candidate, member, reads, levels, rank): the views that may be members, ranked from 1 in each
   use by their column's effect in the leading fit. #}
{% macro ranked_members(leading_fit, candidates, codes) -%}
WITH nbsql_column_effects AS (
    SELECT held_out_fold, column_name, round(sum(effect), 3) AS effect
    FROM {{ leading_fit }}
    GROUP BY ALL
)
SELECT
    held_out_fold, use, candidate, member, reads, levels,
    row_number() OVER (PARTITION BY held_out_fold, use ORDER BY effect DESC NULLS LAST, candidate) AS rank
FROM (SELECT candidate, column_name, reads, levels, unnest(uses) AS use FROM {{ candidates }})
JOIN (SELECT DISTINCT candidate, member FROM {{ codes }}) USING (candidate)
CROSS JOIN (SELECT DISTINCT held_out_fold FROM {{ leading_fit }})
LEFT JOIN nbsql_column_effects USING (held_out_fold, column_name)
{%- endmacro %}
