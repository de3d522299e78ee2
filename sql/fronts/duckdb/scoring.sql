{# The macros that score, measure and explain. Each takes `a`, as in arguments.sql. #}

{# From nbsql_model to nbsql_scores if `long`, and otherwise to nbsql_predictions, with the columns of `rows`. `group` is SQL
   for a row's group. If `labelled`, each row has its nbsql__class and nbsql__weight. #}
{% macro any_scored(long, costs, labelled=false, clashing=false, rows='nbsql_numbered_rows', group='nbsql__group') -%}
{% if costs %}{{ nbsql.costs('nbsql_choices') }},
{% endif -%}
{{ nbsql.scorecard('nbsql_model', readings=true) }},
{{ nbsql.layout() }},
{{ nbsql.any_columns() }},
{{ nbsql.any_readers('nbsql_model', ['label'] if labelled else [], clashing) }},
{{ nbsql.any_plan(nbsql.packed_features(), ['label', 'weight_column'] if labelled else []) }},
{{ nbsql.packed() }},
{{ nbsql.any_numbers(rows, 'nbsql_row.*', labelled) }},
{{ nbsql.any_cells(nbsql.any_edges(folded=true), labelled) }},
{{ nbsql.gathered_scores(group) }},
{{ nbsql.gathered_results(long, costs) }}
{%- endmacro %}

{# The CTEs that a macro of a model and a source starts with. `copied` is for nbsql.any_numbered_source. #}
{% macro any_arguments(a, copied='false') -%}
{{ nbsql.any_model_table(a.model) }},
{{ nbsql.any_numbered_source(a.source, copied) }}
{%- if a | length > 2 %},
{{ nbsql.any_given(a) }}{% endif %}
{%- endmacro %}

{# A macro that gives the kept columns and `outputs` (see nbsql.any_output) of the query `work`. #}
{% macro any_rows(a, work, outputs, order, copied=none) -%}
WITH {{ nbsql.any_arguments(a, copied or a.ordered) }},
{{ nbsql.any_outputs(a, nbsql.literals(outputs)) }},
nbsql_results AS ({{ nbsql.shielded(work) }})
{{ nbsql.any_output(a, outputs, order) }}
{%- endmacro %}

{% macro nb_predict(a) -%}
{% set work %}WITH {{ nbsql.any_model('predict') }},
{{ nbsql.any_scored(false, true, clashing=true) }}
{{ nbsql.with_labels('nbsql_predictions') }}{% endset -%}
{{ nbsql.any_rows(a, work, {'prediction': 'nbsql__label', 'probability': 'nbsql__probability'}, 'nbsql__row') }}
{%- endmacro %}

{% macro nb_predict_proba(a) -%}
{% set work %}WITH {{ nbsql.any_model('predict_proba') }},
{{ nbsql.any_scored(true, false, clashing=true) }}
{{ nbsql.with_labels('nbsql_scores') }}{% endset -%}
{{ nbsql.any_rows(a, work, {'class_label': 'nbsql__label', 'probability': 'nbsql__probability'}, 'nbsql__row, nbsql__k') }}
{%- endmacro %}

{% macro nb_explain(a) -%}
{% set outputs = {} -%}
{% for name in nbsql.explain_columns() %}{% do outputs.update({name: 'nbsql__' ~ name}) %}{% endfor -%}
{% set work %}WITH {{ nbsql.any_model('explain') }},
{{ nbsql.scorecard('nbsql_model', folded=false, readings=true) }},
{{ nbsql.any_columns() }},
{{ nbsql.any_readers('nbsql_model', [], clashing=true) }},
{{ nbsql.any_plan('scored', []) }},
{{ nbsql.any_observations() }},
{{ nbsql.ctes(nbsql.long_tables()) }}{{ nbsql.long_sums('(SELECT exact FROM ' ~ nbsql.facts() ~ ')') }},
nbsql_inputs AS (FROM nbsql_numbered_rows WHERE (FROM nbsql_matching)),
{{ nbsql.explanations('TRY_CAST(' ~ nbsql.given_number('top') ~ ' AS BIGINT)') }}
FROM nbsql_explained{% endset -%}
{{ nbsql.any_rows(a, work, outputs, 'nbsql__row, nbsql__place', 'true') }}
{%- endmacro %}

{# From nbsql_model and nbsql_choices to nbsql_outcomes. Any other arguments are for nbsql.any_scored. #}
{% macro any_outcomes(costs, fold='0') -%}
{{ nbsql.any_scored(true, costs, labelled=true, **kwargs) }},
nbsql_judged AS MATERIALIZED (
    SELECT {{ fold }} AS nbsql__fold, nbsql__weight, nbsql__class AS nbsql__actual_key, try({{ nbsql.any_label('nbsql__class', 'nbsql__sample') }}) AS nbsql__actual,
        nbsql__k, nbsql__probability, nbsql__chosen
    FROM nbsql_scores CROSS JOIN (SELECT first(class_label) AS nbsql__sample FROM nbsql_labels)
),
{{ nbsql.outcomes('SELECT nbsql__actual_key AS class_key FROM nbsql_judged' if fold == '0' else none, 'nbsql__fold', 'nbsql_judged') }}
{%- endmacro %}

{% macro chosen_positive() %}(SELECT n FROM nbsql_choices WHERE part = 'positive'){% endmacro %}

{# `what` is for nbsql.measure_select. It gives the text that follows nbsql.measuring. #}
{% macro any_measure(what) %}{{ nbsql.measure_select(what, nbsql.chosen_positive(), 'TRY_CAST(' ~ nbsql.given_number('bins') ~ ' AS INT)') }}{% endmacro %}

{% macro measuring(verb) -%}
WITH {{ nbsql.any_model(verb) }},
{{ nbsql.any_outcomes('costs' in nbsql.verbs()[verb]) }},
{% endmacro %}

{% macro any_measured(a, verb) -%}
WITH {{ nbsql.any_arguments(a) }}
{{ nbsql.shielded(nbsql.measuring(verb) ~ nbsql.any_measure(verb)) }}
{%- endmacro %}

{% macro nb_confusion_matrix(a) %}{{ nbsql.any_measured(a, 'confusion_matrix') }}{% endmacro %}
{% macro nb_roc_curve(a) %}{{ nbsql.any_measured(a, 'roc_curve') }}{% endmacro %}
{% macro nb_calibration_curve(a) %}{{ nbsql.any_measured(a, 'calibration_curve') }}{% endmacro %}

{# The two forms have different columns, so the choice is made in the query's text. #}
{% macro nb_evaluate(a) -%}
WITH {{ nbsql.any_arguments(a) }}
FROM query({{ nbsql.literal(nbsql.measuring('evaluate')) }}
    || {{ nbsql.choose(a.per_class, nbsql.literal(nbsql.any_measure('per_class')), nbsql.literal(nbsql.any_measure('overall'))) }})
{%- endmacro %}
