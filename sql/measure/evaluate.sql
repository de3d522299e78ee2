{# Metrics, as scikit-learn defines them. Each reads nbsql_outcomes (see outcomes.sql). `positive` is SQL for the position of the
   class that was named as positive, or NULL. `apart` names the column for the outcomes' `fold`, if they are measured apart. `covered` says that nbsql_offered
   has more rows, and adds `coverage`. #}

{# nbsql_confusion, and nbsql_seen: the classes that occur or are predicted. An actual class may be new to the model.
   `unanswered` adds those that occur only in nbsql_offered. #}
{% macro confusion(unanswered=false) -%}
nbsql_confusion AS (
    SELECT o.fold, o.actual_key, o.actual_label, l.class_key AS predicted_key, l.class_label AS predicted_label, sum(o.weight) AS n
    FROM nbsql_outcomes AS o JOIN nbsql_labels AS l ON l.k = o.k
    WHERE o.k = o.chosen
    GROUP BY o.fold, o.actual_key, o.actual_label, l.class_key, l.class_label
),
nbsql_seen AS (
    SELECT fold, class_key, class_label, k, support, predicted, hits,
        coalesce(hits / nullif(predicted, 0), 0) AS class_precision, coalesce(hits / nullif(support, 0), 0) AS class_recall,
        coalesce(2 * hits / nullif(support + predicted, 0), 0) AS class_f1
    FROM (
        SELECT s.fold, s.class_key, coalesce(l.class_label, s.class_label) AS class_label, l.k,
            sum(s.support) AS support, sum(s.predicted) AS predicted, sum(s.hits) AS hits
        FROM (
            SELECT fold, predicted_key AS class_key, predicted_label AS class_label, 0 * n AS support, n AS predicted, 0 * n AS hits FROM nbsql_confusion
            UNION ALL
            SELECT fold, actual_key, actual_label, n, 0, CASE WHEN actual_key = predicted_key THEN n ELSE 0 END FROM nbsql_confusion
            {%- if unanswered %}
            UNION ALL
            SELECT DISTINCT fold, actual_key, actual_label, 0, 0, 0 FROM nbsql_offered WHERE NOT answered
            {%- endif %}
        ) AS s
        LEFT JOIN nbsql_labels AS l ON l.class_key = s.class_key
        GROUP BY s.fold, s.class_key, coalesce(l.class_label, s.class_label), l.k
    ) AS nbsql_tallied
)
{%- endmacro %}

{% macro least_probability() %}2.220446049250313e-16{% endmacro %}

{# The aggregates of nbsql_losses, over outcomes `o` and their labels `l`. As in scikit-learn, probabilities are clipped at the double's
   epsilon. A class new to the model has p = 0, which is why each row starts from the loss of p = 0, and the row of its own class corrects that. #}
{% macro loss_sums() -%}
sum(CASE WHEN o.k = o.chosen THEN o.weight END) AS n,
        sum(o.weight * (CASE WHEN o.k = o.chosen THEN 1 ELSE 0 END - CASE WHEN o.actual_key = l.class_key THEN 1 ELSE 0 END)) AS unknown,
        sum(CASE WHEN o.actual_key = l.class_key THEN -o.weight * ln(greatest(o.probability, {{ nbsql.least_probability() }})) ELSE 0 END) AS log_loss,
        sum(o.weight * power(CASE WHEN o.actual_key = l.class_key THEN 1 - o.probability ELSE {{ nbsql.flushed('o.probability') }} END, 2)) AS squares
{%- endmacro %}

{# With no labelled rows it is an error, unless it `may_be_empty`. #}
{% macro metrics_select(positive, apart=none, covered=false, may_be_empty=false) -%}
{{ nbsql.confusion() }},
{{ nbsql.roc_areas(nbsql.curve_classes(positive)) }},
nbsql_losses AS (
    SELECT o.fold, {{ nbsql.loss_sums() }}
    FROM nbsql_outcomes AS o JOIN nbsql_labels AS l ON l.k = o.k
    GROUP BY o.fold
),
{{ nbsql.metric_rows(positive, apart, covered, may_be_empty) }}
{%- endmacro %}

{# The rest of that query, from nbsql_seen, nbsql_areas and nbsql_losses. #}
{% macro metric_rows(positive, apart=none, covered=false, may_be_empty=false) -%}
nbsql_task AS (
    {#- With no positive class, the classes' figures are averaged. #}
    SELECT count(*) = 2 AS two_classes, coalesce({{ positive }}, CASE WHEN count(*) = 2 THEN 2 END) AS positive FROM nbsql_labels
),
nbsql_metrics AS (
    SELECT s.fold, max(l.n) AS n, sum(s.hits) / max(l.n) AS accuracy, max(s.support) / max(l.n) AS majority_accuracy,
        {%- for metric in ['precision', 'recall', 'f1'] %}
        coalesce(avg(CASE WHEN t.positive IS NULL OR s.k = t.positive THEN s.class_{{ metric }} END), 0) AS {{ nbsql.identifier(metric) }},
        {%- endfor %}
        max((l.log_loss - l.unknown * ln({{ nbsql.real(nbsql.least_probability()) }})) / l.n) AS log_loss,
        avg(CASE WHEN t.positive IS NULL OR s.k = t.positive THEN a.roc_auc END) AS roc_auc,
        max((l.squares + l.unknown) / l.n / CASE WHEN t.two_classes THEN 2 ELSE 1 END) AS brier
    FROM nbsql_seen AS s
    JOIN nbsql_losses AS l ON l.fold IS NOT DISTINCT FROM s.fold
    LEFT JOIN nbsql_areas AS a ON a.fold IS NOT DISTINCT FROM s.fold AND a.k = s.k
    CROSS JOIN nbsql_task AS t
    GROUP BY s.fold
)
{%- set all = 'c' if covered else 'm' %}
SELECT {{ all ~ '.fold AS ' ~ apart ~ ', ' if apart else '' }}m.accuracy, m.{{ nbsql.identifier('precision') }}, m.recall, m.f1, m.log_loss, m.roc_auc, m.brier, m.majority_accuracy,
    coalesce(m.n, {{ '0 * c.coverage, ' if covered else '' }}{{ 0 if may_be_empty else nbsql.fail("'There are no labelled rows to evaluate.'") }}) AS n{{ ', c.coverage' if covered else '' }}
FROM nbsql_task
{%- if covered %} LEFT JOIN {{ nbsql.coverage('fold') }} AS c ON true{% endif %} LEFT JOIN nbsql_metrics AS m ON {{ 'm.fold IS NOT DISTINCT FROM c.fold' if covered else 'true' }}
{%- if apart %}
ORDER BY {{ all }}.fold NULLS LAST
{%- endif %}
{%- endmacro %}

{# The share of the rows that were answered, for each value of `keys`. #}
{% macro coverage(keys) -%}
(SELECT {{ keys }}, sum(CASE WHEN answered THEN weight ELSE 0 END) / sum(weight) AS coverage FROM nbsql_offered WHERE k = chosen GROUP BY {{ keys }})
{%- endmacro %}

{% macro per_class_select(apart=none, covered=false) -%}
{{ nbsql.confusion(covered) }},
{{ nbsql.roc_areas() }}
{{ nbsql.per_class_rows(apart, covered) }}
{%- endmacro %}

{# The rest of that query, from nbsql_seen and nbsql_areas. #}
{% macro per_class_rows(apart=none, covered=false) -%}
SELECT {{ 's.fold AS ' ~ apart ~ ', ' if apart else '' }}s.class_label, s.class_precision AS {{ nbsql.identifier('precision') }}, s.class_recall AS recall, s.class_f1 AS f1,
    a.roc_auc, s.support AS n{{ ', c.coverage' if covered else '' }}
FROM nbsql_seen AS s LEFT JOIN nbsql_areas AS a ON a.fold IS NOT DISTINCT FROM s.fold AND a.k = s.k
{%- if covered %}
LEFT JOIN {{ nbsql.coverage('fold, actual_key') }} AS c ON c.fold IS NOT DISTINCT FROM s.fold AND c.actual_key = s.class_key
{%- endif %}
ORDER BY s.fold NULLS LAST, s.k NULLS LAST, s.class_key
{%- endmacro %}

{% macro confusion_select() -%}
{{ nbsql.confusion() }}
SELECT a.class_label AS actual, p.class_label AS prediction, coalesce(c.n, 0) AS n
FROM nbsql_seen AS a CROSS JOIN nbsql_seen AS p
LEFT JOIN (SELECT actual_key, predicted_key, sum(n) AS n FROM nbsql_confusion GROUP BY actual_key, predicted_key) AS c
    ON c.actual_key = a.class_key AND c.predicted_key = p.class_key
ORDER BY a.k NULLS LAST, a.class_key, p.k NULLS LAST, p.class_key
{%- endmacro %}

{# `what` is a verb, or per_class. `costs` is for nbsql.thresholds_select. #}
{% macro measure_select(what, positive, bins=none, costs=none, apart=none, covered=false, may_be_empty=false) -%}
{% if what == 'evaluate' %}{{ nbsql.metrics_select(positive, apart, covered, may_be_empty) }}
{%- elif what == 'per_class' %}{{ nbsql.per_class_select(apart, covered) }}
{%- elif what == 'confusion_matrix' %}{{ nbsql.confusion_select() }}
{%- elif what == 'roc_curve' %}{{ nbsql.roc_select(positive) }}
{%- elif what == 'thresholds' %}{{ nbsql.thresholds_select(costs, apart) }}
{%- else %}{{ nbsql.calibration_select(positive, bins) }}{% endif %}
{%- endmacro %}

{% macro measure_query(job, verb, options, least, may_be_empty) -%}
{% set truth, segment = nbsql.truth(job.source, job.outline), options.get('segment') -%}
{% if segment is not none %}{% do truth.update({'nbsql__fold': nbsql.cell(nbsql.column(job.source, segment, 'named as segment'))}) %}{% endif -%}
{% set scored = nbsql.scored(job, none, true, truth) if verb != 'thresholds'
    else nbsql.scored(job, none, false, truth, [{'k': job.positive or 2}]) ~ ',\n' ~ nbsql.picked_scores(job.positive or 2, truth) -%}
{% set outcomes = nbsql.outcomes(nbsql.label_keys(job.source, job.outline) if job.stored else none, '0' if segment is none else 'nbsql__fold', least=least) -%}
WITH {{ nbsql.job_steps(job, [[scored], (['nbsql_offered'] if least else []) + ['nbsql_outcomes', outcomes]]) }},
{{ nbsql.measure_select('per_class' if options.get('per_class') else verb, job.positive or 'CAST(NULL AS INT)', (options.get('bins') or 10) | int,
    job.costs and nbsql.settings_table(job.costs), none if segment is none else 'segment', least is not none, may_be_empty) }}
{%- endmacro %}
