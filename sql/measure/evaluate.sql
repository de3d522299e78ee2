{# Metrics, as scikit-learn defines them. Each reads nbsql_outcomes, a row for each labelled input row and class:
     fold, weight, actual_key, actual_label, k, probability, chosen
   `positive` is SQL for the position of a two-class model's positive class. #}

{# `keys` is for nbsql.measurable, where the labels are not the model's own. #}
{% macro outcomes(keys=none, fold='0', scores='nbsql_scores') -%}
nbsql_outcomes AS (
    SELECT {{ fold }} AS fold, {{ nbsql.flushed('nbsql__weight', '1e-100') }} AS weight, nbsql__actual_key AS actual_key, nbsql__actual AS actual_label,
        nbsql__k AS k, nbsql__probability AS probability, nbsql__chosen AS chosen
    FROM {{ scores }}
    WHERE nbsql__actual_key IS NOT NULL AND {{ nbsql.flushed('nbsql__weight', '1e-100') }} > 0 AND nbsql__k IS NOT NULL
    {%- if keys %} AND ({{ nbsql.measurable(keys) }}) = 0{% endif %}
)
{%- endmacro %}

{# 0, or an error if the labels in `keys`, a SELECT of class_key, cannot be matched to nbsql_labels. #}
{% macro measurable(keys) -%}
SELECT CASE WHEN count(a.class_key) > 0 AND count(a.class_key || l.class_key) = 0
        THEN {{ nbsql.fail("'No label is a class of the model. The rows have labels such as ' || " ~ nbsql.examples('a.class_key')
            ~ " || ', and the model has classes such as ' || " ~ nbsql.examples('l.class_key') ~ " || '. Spell them alike.'") }}
        WHEN count(l.class_key) > count(DISTINCT l.class_key)
        THEN {{ nbsql.fail("'The model holds classes that differ only in digits that it rounds away, so it cannot be measured. Train it again, with the label cast to text if it is a double or a time.'") }}
        ELSE 0 END
    FROM (SELECT DISTINCT class_key FROM ({{ keys }}) AS nbsql_keys) AS a FULL JOIN nbsql_labels AS l ON l.class_key = a.class_key
{%- endmacro %}

{% macro examples(key) %}'"' || min({{ key }}) || CASE WHEN min({{ key }}) <> max({{ key }}) THEN '" and "' || max({{ key }}) ELSE '' END || '"'{% endmacro %}

{% macro label_keys(source, outline) -%}
{% set label = nbsql.label_column(source, outline) -%}
SELECT {{ nbsql.key(dict(label, sql='nbsql__label')) }} AS class_key
    FROM (SELECT DISTINCT {{ label.sql }} AS nbsql__label FROM {{ source.sql }} AS nbsql_source) AS nbsql_given_labels
{%- endmacro %}

{# nbsql_confusion, and nbsql_seen: the classes that occur or are predicted. An actual class may be new to the model. #}
{% macro confusion() -%}
nbsql_confusion AS (
    SELECT o.fold, o.actual_key, o.actual_label, l.class_key AS predicted_key, l.class_label AS predicted_label, sum(o.weight) AS n
    FROM nbsql_outcomes AS o JOIN nbsql_labels AS l ON l.k = o.k
    WHERE o.k = o.chosen
    GROUP BY o.fold, o.actual_key, o.actual_label, l.class_key, l.class_label
),
nbsql_seen AS (
    SELECT fold, class_key, class_label, k, support, predicted, hits,
        coalesce(hits / nullif(predicted, 0), 0) AS class_precision, coalesce(hits / nullif(support, 0), 0) AS class_recall,
        2 * hits / (support + predicted) AS class_f1
    FROM (
        SELECT s.fold, s.class_key, coalesce(l.class_label, s.class_label) AS class_label, l.k,
            sum(s.support) AS support, sum(s.predicted) AS predicted, sum(s.hits) AS hits
        FROM (
            SELECT fold, predicted_key AS class_key, predicted_label AS class_label, 0 * n AS support, n AS predicted, 0 * n AS hits FROM nbsql_confusion
            UNION ALL
            SELECT fold, actual_key, actual_label, n, 0, CASE WHEN actual_key = predicted_key THEN n ELSE 0 END FROM nbsql_confusion
        ) AS s
        LEFT JOIN nbsql_labels AS l ON l.class_key = s.class_key
        GROUP BY s.fold, s.class_key, coalesce(l.class_label, s.class_label), l.k
    ) AS nbsql_tallied
)
{%- endmacro %}

{# nbsql_steps: for each class against the rest, the positives and negatives at and above each distinct probability.
   Log odds that agree to nine decimals are one step, because the last digits of a sum vary with its order. #}
{% macro roc_steps() -%}
nbsql_steps AS (
    SELECT *, sum(positives) OVER (PARTITION BY fold, k ORDER BY probability DESC ROWS UNBOUNDED PRECEDING) AS true_positives,
        sum(negatives) OVER (PARTITION BY fold, k ORDER BY probability DESC ROWS UNBOUNDED PRECEDING) AS false_positives,
        sum(positives) OVER (PARTITION BY fold, k) AS all_positives, sum(negatives) OVER (PARTITION BY fold, k) AS all_negatives
    FROM (
        SELECT o.fold, o.k, min(o.probability) AS probability,
            sum(CASE WHEN o.actual_key = l.class_key THEN o.weight ELSE 0 END) AS positives,
            sum(CASE WHEN o.actual_key = l.class_key THEN 0 ELSE o.weight END) AS negatives
        FROM nbsql_outcomes AS o JOIN nbsql_labels AS l ON l.k = o.k
        GROUP BY o.fold, o.k, o.probability = 0,
            CASE WHEN o.probability > 0 AND o.probability < 1 THEN round(ln(o.probability / (1 - o.probability)) * 1e9) END
    ) AS nbsql_tied
)
{%- endmacro %}

{# Tied probabilities count half. A class with no positives or no negatives has no area. #}
{% macro roc_areas() -%}
{{ nbsql.roc_steps() }},
nbsql_areas AS (
    SELECT fold, k, sum(negatives * (true_positives - positives / 2)) / nullif(max(all_positives) * max(all_negatives), 0) AS roc_auc
    FROM nbsql_steps GROUP BY fold, k
)
{%- endmacro %}

{% macro least_probability() %}2.220446049250313e-16{% endmacro %}

{# With no labelled rows it is an error, unless it `may_be_empty`. #}
{% macro metrics_select(positive, by_fold=false, may_be_empty=false) -%}
{{ nbsql.confusion() }},
{{ nbsql.roc_areas() }},
nbsql_losses AS (
    {#- As in scikit-learn, probabilities are clipped at the double's epsilon. A class new to the model has p = 0, which
        is why each row starts from the loss of p = 0, and the row of its own class corrects that. #}
    SELECT o.fold, sum(CASE WHEN o.k = o.chosen THEN o.weight END) AS n,
        sum(o.weight * (CASE WHEN o.k = o.chosen THEN 1 ELSE 0 END - CASE WHEN o.actual_key = l.class_key THEN 1 ELSE 0 END)) AS unknown,
        sum(CASE WHEN o.actual_key = l.class_key THEN -o.weight * ln(greatest(o.probability, {{ nbsql.least_probability() }})) ELSE 0 END) AS log_loss,
        sum(o.weight * power(CASE WHEN o.actual_key = l.class_key THEN 1 - o.probability ELSE {{ nbsql.flushed('o.probability') }} END, 2)) AS squares
    FROM nbsql_outcomes AS o JOIN nbsql_labels AS l ON l.k = o.k
    GROUP BY o.fold
),
nbsql_task AS (SELECT count(*) = 2 AS two_classes, coalesce({{ positive }}, 2) AS positive FROM nbsql_labels),
nbsql_metrics AS (
    SELECT s.fold, max(l.n) AS n, sum(s.hits) / max(l.n) AS accuracy, max(s.support) / max(l.n) AS majority_accuracy,
        {%- for metric in ['precision', 'recall', 'f1'] %}
        coalesce(avg(CASE WHEN NOT t.two_classes OR s.k = t.positive THEN s.class_{{ metric }} END), 0) AS {{ nbsql.identifier(metric) }},
        {%- endfor %}
        max((l.log_loss - l.unknown * ln({{ nbsql.real(nbsql.least_probability()) }})) / l.n) AS log_loss,
        avg(CASE WHEN NOT t.two_classes OR s.k = t.positive THEN a.roc_auc END) AS roc_auc,
        max((l.squares + l.unknown) / l.n / CASE WHEN t.two_classes THEN 2 ELSE 1 END) AS brier
    FROM nbsql_seen AS s
    JOIN nbsql_losses AS l ON l.fold = s.fold
    LEFT JOIN nbsql_areas AS a ON a.fold = s.fold AND a.k = s.k
    CROSS JOIN nbsql_task AS t
    GROUP BY s.fold
)
SELECT {{ 'm.fold, ' if by_fold else '' }}m.accuracy, m.{{ nbsql.identifier('precision') }}, m.recall, m.f1, m.log_loss, m.roc_auc, m.brier, m.majority_accuracy,
    coalesce(m.n, {{ 0 if may_be_empty else nbsql.fail("'There are no labelled rows to evaluate.'") }}) AS n
FROM nbsql_task LEFT JOIN nbsql_metrics AS m ON true{{ '\nORDER BY m.fold' if by_fold else '' }}
{%- endmacro %}

{% macro per_class_select() -%}
{{ nbsql.confusion() }},
{{ nbsql.roc_areas() }}
SELECT s.class_label, s.class_precision AS {{ nbsql.identifier('precision') }}, s.class_recall AS recall, s.class_f1 AS f1, a.roc_auc, s.support AS n
FROM nbsql_seen AS s LEFT JOIN nbsql_areas AS a ON a.k = s.k
ORDER BY s.k NULLS LAST, s.class_key
{%- endmacro %}

{% macro confusion_select() -%}
{{ nbsql.confusion() }}
SELECT a.class_label AS actual, p.class_label AS prediction, coalesce(c.n, 0) AS n
FROM nbsql_seen AS a CROSS JOIN nbsql_seen AS p
LEFT JOIN (SELECT actual_key, predicted_key, sum(n) AS n FROM nbsql_confusion GROUP BY actual_key, predicted_key) AS c
    ON c.actual_key = a.class_key AND c.predicted_key = p.class_key
ORDER BY a.k NULLS LAST, a.class_key, p.k NULLS LAST, p.class_key
{%- endmacro %}

{# The classes that a curve is drawn for: the positive one of two, or else each against the rest. #}
{% macro curve_classes(positive) -%}
(SELECT * FROM nbsql_labels WHERE k = coalesce({{ positive }}, CASE WHEN (SELECT count(*) FROM nbsql_labels) = 2 THEN 2 END, k))
{%- endmacro %}

{% macro roc_select(positive) -%}
{{ nbsql.roc_steps() }},
nbsql_points AS (
    SELECT k, probability AS threshold, false_positives / all_negatives AS false_positive_rate, true_positives / all_positives AS true_positive_rate
    FROM nbsql_steps WHERE all_positives > 0 AND all_negatives > 0
    UNION ALL
    SELECT DISTINCT k, {{ nbsql.as_real("'infinity'") }}, 0, 0 FROM nbsql_steps WHERE all_positives > 0 AND all_negatives > 0
)
SELECT l.class_label, p.threshold, p.false_positive_rate, p.true_positive_rate
FROM nbsql_points AS p JOIN {{ nbsql.curve_classes(positive) }} AS l ON l.k = p.k
ORDER BY p.k, p.threshold DESC
{%- endmacro %}

{# Equal-width bins, closed on the right. #}
{% macro calibration_select(positive, bins) -%}
nbsql_placed AS (
    SELECT o.k, l.class_label, CAST(greatest(ceil(o.probability * {{ bins }}), 1) AS INT) AS bin, o.weight, o.probability,
        CASE WHEN o.actual_key = l.class_key THEN o.weight ELSE 0 END AS positives
    FROM nbsql_outcomes AS o JOIN {{ nbsql.curve_classes(positive) }} AS l ON l.k = o.k
)
SELECT class_label, bin, sum(weight * {{ nbsql.flushed('probability', '1e-100') }}) / sum(weight) AS mean_probability, sum(positives) / sum(weight) AS observed_rate, sum(weight) AS n
FROM nbsql_placed GROUP BY k, class_label, bin ORDER BY k, bin
{%- endmacro %}

{# `what` is overall, per_class, confusion_matrix, roc_curve or calibration_curve. #}
{% macro measure_select(what, positive, bins, may_be_empty=false) -%}
{% if what == 'overall' %}{{ nbsql.metrics_select(positive, may_be_empty=may_be_empty) }}
{%- elif what == 'per_class' %}{{ nbsql.per_class_select() }}
{%- elif what == 'confusion_matrix' %}{{ nbsql.confusion_select() }}
{%- elif what == 'roc_curve' %}{{ nbsql.roc_select(positive) }}
{%- else %}{{ nbsql.calibration_select(positive, bins) }}{% endif %}
{%- endmacro %}

{# Rows count by the model's weight column if the source has it. #}
{% macro truth(source, outline) %}
    {% set label = nbsql.label_column(source, outline) %}
    {% set weighted = outline.weight_column is not none and outline.weight_column | lower in source.columns %}
    {{ return({'nbsql__actual': nbsql.label_value(label), 'nbsql__actual_key': nbsql.key(label),
        'nbsql__weight': nbsql.as_real(nbsql.row_weight(source, outline) if weighted else '1')}) }}
{% endmacro %}

{% macro measure_query(job, what, bins=10, may_be_empty=false) -%}
WITH {{ nbsql.scored(job, none, true, nbsql.truth(job.source, job.outline)) }},
{{ nbsql.outcomes(nbsql.label_keys(job.source, job.outline) if job.stored else none) }},
{{ nbsql.measure_select(what, job.positive or 'CAST(NULL AS INT)', bins | int, may_be_empty) }}
{%- endmacro %}
