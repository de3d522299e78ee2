{# How well probabilities rank, and how true they are. Each reads nbsql_outcomes (see outcomes.sql). #}

{# Log odds that agree to nine decimals have one grade, because the last digits of a sum vary with its order. #}
{% macro grade(probability) -%}
CASE WHEN {{ probability }} <= 0 THEN -1e15 WHEN {{ probability }} >= 1 THEN 1e15 ELSE round(ln({{ probability }} / (1 - {{ probability }})) * 1e9) END
{%- endmacro %}

{# nbsql_steps: for each of `classes` against the rest, the positives and negatives at and above each grade of probability.
   If `lumped`, negatives with no positive near them share a step, which changes no area and leaves far fewer to sort where classes
   are many. The classes whose k is among `unlumped` keep every step. #}
{% macro roc_steps(classes, lumped=false, unlumped=[]) -%}
nbsql_graded AS {{ nbsql.stored(false) }}(
    SELECT o.fold, o.k, o.probability, o.weight, o.actual_key = l.class_key AS positive,
        {{ nbsql.grade('o.probability') }} AS grade
    FROM nbsql_outcomes AS o JOIN {{ classes }} AS l ON l.k = o.k
),
nbsql_steps AS (
    SELECT *, sum(positives) OVER (PARTITION BY fold, k ORDER BY probability DESC ROWS UNBOUNDED PRECEDING) AS true_positives,
        sum(negatives) OVER (PARTITION BY fold, k ORDER BY probability DESC ROWS UNBOUNDED PRECEDING) AS false_positives,
        sum(positives) OVER (PARTITION BY fold, k) AS all_positives, sum(negatives) OVER (PARTITION BY fold, k) AS all_negatives
    FROM (
        SELECT g.fold, g.k, min(probability) AS probability, sum(CASE WHEN positive THEN weight ELSE 0 END) AS positives, sum(CASE WHEN positive THEN 0 ELSE weight END) AS negatives
        FROM nbsql_graded AS g
        {%- if lumped %}
        LEFT JOIN (SELECT DISTINCT k, floor(grade / 3e7) AS band FROM nbsql_graded WHERE positive) AS b ON b.k = g.k AND b.band = floor(grade / 3e7)
        GROUP BY g.fold, g.k, floor(grade / 3e7), CASE WHEN b.k IS NOT NULL{{ ' OR g.k IN (' ~ unlumped | join(', ') ~ ')' if unlumped else '' }} THEN grade END
        {%- else %}
        GROUP BY g.fold, g.k, grade
        {%- endif %}
    ) AS nbsql_tied
)
{%- endmacro %}

{# A step's negatives, times the positives that outrank them. Tied probabilities count half. #}
{% macro ranked_pairs() %}negatives * (true_positives - positives / 2){% endmacro %}

{# The aggregate of a class's steps that is its area. A class with no positives or no negatives has none. #}
{% macro roc_area(pairs) %}sum({{ pairs }}) / nullif(sum(positives) * sum(negatives), 0){% endmacro %}

{% macro roc_areas(classes='nbsql_labels') -%}
{{ nbsql.roc_steps(classes, lumped=true) }},
nbsql_areas AS (
    SELECT fold, k, {{ nbsql.roc_area(nbsql.ranked_pairs()) }} AS roc_auc
    FROM nbsql_steps GROUP BY fold, k
)
{%- endmacro %}

{# The classes that a curve is drawn for: the positive one of two, or else each against the rest. #}
{% macro curve_classes(positive) -%}
(SELECT * FROM nbsql_labels WHERE k = coalesce({{ positive }}, CASE WHEN (SELECT count(*) FROM nbsql_labels) = 2 THEN 2 END, k))
{%- endmacro %}

{% macro roc_select(positive) -%}
{{ nbsql.roc_steps(nbsql.curve_classes(positive)) }},
{{ nbsql.roc_rows() }}
{%- endmacro %}

{# The rest of that query, from nbsql_steps. #}
{% macro roc_rows() -%}
nbsql_points AS (
    SELECT k, probability AS threshold, false_positives / all_negatives AS false_positive_rate, true_positives / all_positives AS true_positive_rate
    FROM nbsql_steps WHERE all_positives > 0 AND all_negatives > 0
    UNION ALL
    SELECT DISTINCT k, {{ nbsql.as_real("'Infinity'") }}, 0, 0 FROM nbsql_steps WHERE all_positives > 0 AND all_negatives > 0
)
SELECT l.class_label, p.threshold, p.false_positive_rate, p.true_positive_rate
FROM nbsql_points AS p JOIN nbsql_labels AS l ON l.k = p.k
ORDER BY p.k, p.threshold DESC
{%- endmacro %}

{# Equal-width bins, closed on the right. #}
{% macro probability_bin(probability, bins) %}CAST(greatest(ceil({{ probability }} * {{ bins }}), 1) AS INT){% endmacro %}

{% macro calibration_select(positive, bins) -%}
nbsql_placed AS (
    SELECT o.k, l.class_label, {{ nbsql.probability_bin('o.probability', bins) }} AS bin, o.weight, o.probability,
        CASE WHEN o.actual_key = l.class_key THEN o.weight ELSE 0 END AS positives
    FROM nbsql_outcomes AS o JOIN {{ nbsql.curve_classes(positive) }} AS l ON l.k = o.k
)
SELECT class_label, bin, sum(weight * {{ nbsql.flushed('probability', '1e-100') }}) / sum(weight) AS mean_probability, sum(positives) / sum(weight) AS observed_rate, sum(weight) AS n
FROM nbsql_placed GROUP BY k, class_label, bin ORDER BY k, bin
{%- endmacro %}

{# Flagging the rows whose probability is at least each threshold. nbsql_outcomes has the positive class alone. Without `costs`, which
   is a relation of choices, each mistake costs 1. `apart` is as in evaluate.sql. #}
{% macro thresholds_select(costs, apart) -%}
{{ nbsql.roc_steps('nbsql_labels') }},
{{ nbsql.threshold_rows(costs, apart) }}
{%- endmacro %}

{# The rest of that query, from nbsql_steps. #}
{% macro threshold_rows(costs=none, apart=none) -%}
{% set cells = {'hit': ['k', 'k', 0], 'miss': ['k', '3 - k', 1], 'false_alarm': ['3 - k', 'k', 1], 'pass': ['3 - k', '3 - k', 0]} -%}
nbsql_prices AS (
    SELECT k{% for name, (actual, predicted, usual) in cells.items() %},
        {{ 'coalesce(max(CASE WHEN actual = ' ~ actual ~ ' AND predicted = ' ~ predicted ~ ' THEN cost END), ' ~ usual ~ ')' if costs else usual }} AS {{ name }}{% endfor %}
    FROM nbsql_labels{{ ' LEFT JOIN (' ~ nbsql.cost_rows(costs) ~ ') AS c ON true GROUP BY k' if costs else '' }}
)
SELECT {{ 'fold AS ' ~ apart ~ ', ' if apart else '' }}probability AS threshold, flagged AS n_flagged, flagged / (all_positives + all_negatives) AS share_flagged,
    true_positives / flagged AS {{ nbsql.identifier('precision') }}, true_positives / nullif(all_positives, 0) AS recall, 2 * true_positives / (flagged + all_positives) AS f1,
    true_positives / flagged * (all_positives + all_negatives) / nullif(all_positives, 0) AS lift,
    hit * true_positives + miss * (all_positives - true_positives) + false_alarm * false_positives + pass * (all_negatives - false_positives) AS cost
FROM (SELECT *, true_positives + false_positives AS flagged FROM nbsql_steps) AS s JOIN nbsql_prices AS p ON p.k = s.k
ORDER BY {{ 'fold NULLS LAST, ' if apart else '' }}probability DESC
{%- endmacro %}
