{# The two small relations from which a report takes every measure. The engine that has the rows makes them, each from `outcomes`:
   CTEs that end in nbsql_labels and nbsql_outcomes. #}

{% macro job_outcomes(job, fold='0') -%}
{{ nbsql.scored(job, none, true, dict(nbsql.truth(job.source, job.outline), nbsql__fold=fold)) }},
{{ nbsql.outcomes(fold='nbsql__fold') }}
{%- endmacro %}

{# The outcomes, pooled wherever that changes no cell of the confusion matrix and none of so many `bins` of a calibration curve.
   They also have the sums of nbsql_losses. The actual label is named class_label, so that it is fetched in its own type.
   Rounding must not move a mean probability out of its bin. #}
{% macro pooled_outcomes(outcomes, bins) -%}
WITH {{ outcomes }}
SELECT
    o.k,
    {{ nbsql.probability_bin('o.probability', bins) }} AS bin,
    CASE WHEN o.k = o.chosen THEN o.k END AS chosen,
    CASE WHEN o.k = o.chosen OR o.actual_key = l.class_key THEN o.actual_key END AS actual_key,
    CASE WHEN o.k = o.chosen THEN o.actual_label END AS class_label,
    sum(o.weight) AS weight,
    least(greatest(sum(o.weight * {{ nbsql.flushed('o.probability', '1e-100') }}) / sum(o.weight), min(o.probability)), max(o.probability)) AS probability,
    {{ nbsql.loss_sums() }}
FROM nbsql_outcomes AS o
JOIN nbsql_labels AS l ON l.k = o.k
GROUP BY 1, 2, 3, 4, 5
{%- endmacro %}

{# The steps of `classes`, with every one of those that are `curved`. #}
{% macro steps_query(classes, lumped, curved=[]) -%}
WITH {{ nbsql.roc_steps(classes, lumped, curved) }}
SELECT k, probability, positives, negatives, true_positives, false_positives, all_positives, all_negatives
FROM nbsql_steps
{%- endmacro %}

{# The rows of `steps`, a query like that one, with those merged that begin and end in one square of a grid. So a step that crosses a
   line of the grid stays as it is.
     curved   the k of each class whose ROC curve is drawn. Any other keeps only its sums.
     ranked   none, or the totals of a class whose gains curve is drawn too: its k, its `cases`, and all the `rows`
   Three sums keep what merging would lose:
     pairs       of nbsql.ranked_pairs
     expected    of each row's probability
     precisions  of the precision at each positive #}
{% macro thinned_steps(outcomes, steps, curved, grid, ranked) -%}
{% set is_curved = 'k IN (' ~ (curved or [0]) | join(', ') ~ ') AND all_positives > 0 AND all_negatives > 0' -%}
WITH {{ outcomes }}
SELECT
    k,
    min(probability) AS probability,
    sum(positives) AS positives,
    sum(negatives) AS negatives,
    max(true_positives) AS true_positives,
    max(false_positives) AS false_positives,
    sum({{ nbsql.ranked_pairs() }}) AS pairs,
    sum((positives + negatives) * {{ nbsql.flushed('probability', '1e-100') }}) AS expected,
    sum(positives * (true_positives / (true_positives + false_positives))) AS precisions
FROM ({{ steps }}) AS nbsql_all_steps
GROUP BY k, probability > 0
    {%- for positives, negatives in [('(true_positives - positives)', '(false_positives - negatives)'), ('true_positives', 'false_positives')] %},
    {#- Every rate only rises, so the sum of their squares' numbers tells the squares apart. #}
    CASE WHEN {{ is_curved }} THEN ceil({{ positives }} / all_positives * {{ grid }}) + ceil({{ negatives }} / all_negatives * {{ grid }}) ELSE 0 END
    {%- if ranked %}
        + CASE WHEN k = {{ ranked.k }} THEN ceil({{ positives }} / {{ nbsql.real(ranked.cases) }} * {{ grid }})
            + ceil(({{ positives }} + {{ negatives }}) / {{ nbsql.real(ranked.rows) }} * {{ grid }}) ELSE 0 END
    {%- endif %}
    {%- endfor %}
{%- endmacro %}
