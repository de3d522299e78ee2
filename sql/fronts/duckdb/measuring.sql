{# The macros that measure a model on labelled rows. Each takes `a`, as in arguments.sql. #}

{# From nbsql_model and nbsql_choices to nbsql_outcomes. `alone` is SQL for the one class that is wanted, if only one is. `checked` says
   that the labels may not be the model's own. Any other arguments are for nbsql.runtime_scored. #}
{% macro runtime_outcomes(costs, fold='0', least=none, alone=none, checked=true) -%}
{{ nbsql.runtime_scored(not alone, costs, labelled=true, picked=[{'k': alone}] if alone else [], **kwargs) }},
{% if alone %}{{ nbsql.picked_scores(alone, ['nbsql__weight', 'nbsql__class']) }},
{% endif -%}
nbsql_judged AS MATERIALIZED (
    SELECT {{ fold }} AS nbsql__fold, nbsql__weight, nbsql__class AS nbsql__actual_key, try({{ nbsql.runtime_label('nbsql__class', 'nbsql__sample') }}) AS nbsql__actual,
        nbsql__k, nbsql__probability, nbsql__chosen{{ ', nbsql__sure' if least else '' }}
    FROM nbsql_scores CROSS JOIN (SELECT first(class_label) AS nbsql__sample FROM nbsql_labels)
),
{{ nbsql.outcomes('SELECT nbsql__actual_key AS class_key FROM nbsql_judged' if checked else none, 'nbsql__fold', 'nbsql_judged', least) }}
{%- endmacro %}

{# Any other arguments are for nbsql.runtime_outcomes. #}
{% macro runtime_measured(a, verb, costs=false) -%}
{% set work %}WITH {{ nbsql.runtime_model(verb) }},
{{ nbsql.runtime_outcomes(costs, **kwargs) }},
{{ nbsql.measure_select(verb, nbsql.chosen_class('positive'), 'CAST(' ~ nbsql.given_count('bins') ~ ' AS INT)', 'nbsql_choices') }}{% endset -%}
WITH {{ nbsql.runtime_arguments(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{% macro nb_confusion_matrix(a) %}{{ nbsql.runtime_measured(a, 'confusion_matrix', true) }}{% endmacro %}
{% macro nb_roc_curve(a) %}{{ nbsql.runtime_measured(a, 'roc_curve') }}{% endmacro %}
{% macro nb_calibration_curve(a) %}{{ nbsql.runtime_measured(a, 'calibration_curve') }}{% endmacro %}
{% macro nb_thresholds(a) %}{{ nbsql.runtime_measured(a, 'thresholds', alone='coalesce(' ~ nbsql.chosen_class('positive') ~ ', 2)') }}{% endmacro %}

{# Its forms have different columns, so the choice is made in the query's text. #}
{% macro nb_evaluate(a) -%}
{% set start %}WITH {{ nbsql.runtime_model('evaluate') }},
{{ nbsql.runtime_outcomes(true, 'nbsql__fold', nbsql.given_number('min_probability'), rows='nbsql_segmented_rows') }},
{% endset -%}
{% set forms = [] -%}
{% for what in ['per_class', 'evaluate'] %}{% do forms.append(nbsql.literal(nbsql.measure_select(what, nbsql.chosen_class('positive'), apart='segment', covered=true))) %}{% endfor -%}
WITH {{ nbsql.runtime_arguments(a) }},
nbsql_segmented_rows AS NOT MATERIALIZED (
    FROM query('SELECT *, ' || coalesce({{ nbsql.runtime_identifier('CAST(' ~ a.segment ~ ' AS VARCHAR)') }}, '0') || ' AS nbsql__fold FROM '
        || {{ nbsql.runtime_padded('nbsql_numbered_rows', nbsql.runtime_names(a.segment)) }})
)
FROM query('SELECT COLUMNS(lambda c: true' || {{ nbsql.choose(a.segment ~ ' IS NULL', nbsql.literal(" AND c <> 'segment'"), "''") }}
    || {{ nbsql.choose(a.min_probability ~ ' IS NULL', nbsql.literal(" AND c <> 'coverage'"), "''") }}
    || {{ nbsql.literal(') FROM (' ~ start) }} || {{ nbsql.choose(a.per_class, *forms) }} || ')')
{%- endmacro %}
