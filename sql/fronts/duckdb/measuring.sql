{# The macros that measure a model on labelled rows. #}

{% macro nb_confusion_matrix(a) %}{{ nbsql.runtime_measure(a, 'confusion_matrix', costs=true) }}{% endmacro %}
{% macro nb_roc_curve(a) %}{{ nbsql.runtime_measure(a, 'roc_curve') }}{% endmacro %}
{% macro nb_calibration_curve(a) %}{{ nbsql.runtime_measure(a, 'calibration_curve') }}{% endmacro %}

{% macro runtime_measure(a, verb, costs=false) -%}
{% set work -%}
WITH {{ nbsql.runtime_model(verb) }},
{{ nbsql.runtime_outcomes('nbsql_numbered_rows', costs) }},
{{ nbsql.measure_select(verb, nbsql.chosen_class('positive'), 'CAST(' ~ nbsql.given_count('bins') ~ ' AS INT)') }}
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{# nbsql_segmented_rows: nbsql_numbered_rows with nbsql__fold, the column that the parameter `segment` names. #}
{% macro segmented_rows(a) -%}
nbsql_segmented_rows AS NOT MATERIALIZED ({{ nbsql.runtime_with_columns('nbsql_numbered_rows', {'nbsql__fold': a.segment}, 0) }})
{%- endmacro %}

{% macro nb_thresholds(a) -%}
{% set work -%}
WITH {{ nbsql.runtime_model('thresholds') }},
{{ nbsql.runtime_outcomes('nbsql_segmented_rows', fold='nbsql__fold', only_class='coalesce(' ~ nbsql.chosen_class('positive') ~ ', 2)') }},
{{ nbsql.thresholds_select('nbsql_choices', 'segment') }}
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a) }},
{{ nbsql.segmented_rows(a) }}
SELECT {{ nbsql.columns_asked_for({'segment': a.segment}) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{% macro nb_evaluate(a) -%}
{% set outcomes -%}
WITH {{ nbsql.runtime_model('evaluate') }},
{{ nbsql.runtime_outcomes('nbsql_segmented_rows', costs=true, fold='nbsql__fold', least=nbsql.given_number('min_probability')) }},
{% endset -%}
WITH {{ nbsql.runtime_arguments(a) }},
{{ nbsql.segmented_rows(a) }}
SELECT {{ nbsql.columns_asked_for({'segment': a.segment, 'coverage': a.min_probability}) }}
FROM query({{ nbsql.literal(outcomes) }} || {{ nbsql.choose(a.per_class,
    nbsql.literal(nbsql.per_class_select('segment', covered=true)), nbsql.literal(nbsql.metrics_select(nbsql.chosen_class('positive'), 'segment', covered=true))) }})
{%- endmacro %}

{# nbsql.outcomes, for `rows` under nbsql_model. `only_class` is SQL for the k of the one class that is wanted, if only one is.
   `own_labels` says that the model was counted from these rows. `costs` and `group` are for nbsql.gather. #}
{% macro runtime_outcomes(rows, costs=false, fold='0', least=none, only_class=none, own_labels=false, group='nbsql__group') -%}
{{ nbsql.gather('nbsql_model', rows, not only_class, costs, [{'k': only_class}] if only_class else [], group, labelled=true) }},
{%- if only_class %}
{{ nbsql.picked_scores(only_class, ['nbsql__weight', 'nbsql__class', fold]) }},
{%- endif %}
nbsql_judged AS MATERIALIZED (
    SELECT
        {{ fold }} AS nbsql__fold, nbsql__weight, nbsql__k, nbsql__probability, nbsql__chosen{{ ', nbsql__sure' if least else '' }},
        nbsql__class AS nbsql__actual_key,
        try({{ nbsql.runtime_label('nbsql__class', 'nbsql__sample') }}) AS nbsql__actual
    FROM nbsql_scores
    CROSS JOIN (SELECT first(class_label) AS nbsql__sample FROM nbsql_labels)
),
{{ nbsql.outcomes(none if own_labels else 'SELECT nbsql__actual_key AS class_key FROM nbsql_judged', 'nbsql__fold', 'nbsql_judged', least) }}
{%- endmacro %}
