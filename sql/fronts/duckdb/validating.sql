{# nb_cross_validate and nb_cross_predict. The parameter `folds` is a number, or the name of a column. #}

{% macro fold_column(folds) %}CASE WHEN TRY_CAST(CAST({{ folds }} AS VARCHAR) AS DOUBLE) IS NULL THEN CAST({{ folds }} AS VARCHAR) END{% endmacro %}

{# SQL for the text of nbsql.split_columns, from the parameters. #}
{% macro runtime_split_columns(a) -%}
{% set time = "CASE WHEN typeof(@) = 'VARCHAR' THEN " ~ nbsql.number({'sql': '@', 'type': 'text', 'wanted': 'time'}) ~ ' ELSE ' ~ nbsql.cell_real('@') ~ ' END' -%}
{% for name, text in [('split_by', nbsql.cell_text('@') ~ ' AS nbsql__entity, '), ('split_time', time ~ ' AS nbsql__time')] -%}
{{ '' if loop.first else ' || ' }}replace({{ nbsql.literal(text) }}, '@', coalesce({{ nbsql.runtime_identifier('CAST(' ~ a[name] ~ ' AS VARCHAR)') }}, 'CAST(NULL AS VARCHAR)'))
{%- endfor %}
{%- endmacro %}

{# SQL for a list of the columns that those parameters name, and of any `others`. #}
{% macro runtime_split_names(a, others=[]) -%}
[{% for name in [a.split_by, a.split_time] + others %}CAST({{ name }} AS VARCHAR){{ ', ' if not loop.last else '' }}{% endfor %}]
{%- endmacro %}

{# The CTEs that both start with. They end in nbsql_dealt_rows, with nbsql__row and nbsql__fold. Bad numbers are refused later. #}
{% macro runtime_dealt(a) -%}
{% set column = nbsql.fold_column(a.folds) -%}
{% set folds = 'CAST(least(greatest(coalesce(' ~ nbsql.given_number('folds') ~ ', 5), 1), 1000) AS INT)' -%}
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(dict(a, folds='CASE WHEN ' ~ column ~ ' IS NULL THEN ' ~ a.folds ~ ' END', fold_column=column)) }},
{{ nbsql.runtime_base(a.settings) }},
nbsql_dealing AS (SELECT {{ folds }} AS nbsql__folds, coalesce(max(value) FILTER (name = 'seed'), '0') AS nbsql__seed FROM nbsql_given),
nbsql_plain_folds AS NOT MATERIALIZED (
    FROM query('SELECT r.*, ' || coalesce({{ nbsql.runtime_identifier(column) }}, {{ nbsql.literal(nbsql.fold_of('(nbsql__row - 1)', 'nbsql__folds', 'nbsql__seed')) }})
        || ' AS nbsql__fold FROM (SELECT *, row_number() OVER () AS nbsql__row FROM '
        || {{ nbsql.runtime_padded('nbsql_source_rows', nbsql.runtime_split_names(a, [column])) }} || ') AS r, nbsql_dealing')
),
nbsql_split_rows AS NOT MATERIALIZED (FROM query('SELECT *, ' || {{ nbsql.runtime_split_columns(a) }} || ' FROM nbsql_plain_folds, nbsql_dealing')),
nbsql_dealt_rows AS MATERIALIZED (
    FROM query(CASE WHEN {{ column }} IS NOT NULL OR {{ a.split_by }} IS NULL AND {{ a.split_time }} IS NULL THEN 'FROM nbsql_plain_folds' ELSE {{ nbsql.literal('FROM ' ~ nbsql.split_folds(
        'FROM nbsql_split_rows', '* EXCLUDE (nbsql__fold, nbsql__entity, nbsql__time, nbsql__start, nbsql__folds, nbsql__seed)', 'nbsql__folds', 'nbsql__seed', nbsql.is_given('split_time'))) }} END)
)
{%- endmacro %}

{% macro runtime_fold_key() %}coalesce(CAST(nbsql__fold AS VARCHAR), {{ nbsql.missing_key() }}){% endmacro %}

{# A query for the model of nbsql.held_out_models. #}
{% macro runtime_held_out(verb) -%}
WITH {{ nbsql.runtime_settled(verb) }},
nbsql_fresh AS MATERIALIZED ({{ nbsql.runtime_count('nbsql_defined', '(SELECT *, ' ~ nbsql.runtime_fold_key() ~ ' AS nbsql__batch FROM nbsql_dealt_rows)', 'NOT ' ~ nbsql.reusing()) }})
FROM ({{ nbsql.held_out_models('(' ~ nbsql.runtime_checked('nbsql_fresh', fresh=true) ~ ')', nbsql.is_given('split_time')) }})
{%- endmacro %}

{% macro nb_cross_validate(a) -%}
{% set work %}WITH {{ nbsql.runtime_chosen('cross_validate', nbsql.runtime_held_out('cross_validate')) }},
{{ nbsql.runtime_outcomes(false, 'nbsql__fold', checked=false, rows='nbsql_dealt_rows', group=nbsql.fold_group(nbsql.runtime_fold_key(), 'nbsql__group')) }},
{{ nbsql.metrics_select(nbsql.chosen_class('positive'), 'fold') }}{% endset -%}
WITH {{ nbsql.runtime_dealt(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{# As in nbsql.cross_predict_query, a kept column that is the fold is not given twice. #}
{% macro nb_cross_predict(a) -%}
{% set work %}WITH nbsql_model AS MATERIALIZED ({{ nbsql.runtime_held_out('cross_predict') }}),
{{ nbsql.runtime_scored(false, false, clashing=true, rows='nbsql_dealt_rows', group=nbsql.fold_group(nbsql.runtime_fold_key(), 'nbsql__group')) }}
{{ nbsql.with_labels(false) }}{% endset -%}
{% set given = 'lower(' ~ nbsql.fold_column(a.folds) ~ ') = lower(' ~ a.prefix ~ " || 'fold') AND " ~ nbsql.runtime_keeps(a, 'lower(' ~ a.prefix ~ " || 'fold')") -%}
{% set outputs = {'prediction': 'nbsql__label', 'probability': 'nbsql__probability', 'fold': 'nbsql__fold'} -%}
WITH {{ nbsql.runtime_dealt(a) }},
{{ nbsql.runtime_outputs(a, nbsql.output_names(outputs, {'fold': given})) }},
nbsql_results AS ({{ nbsql.shielded(work) }})
{{ nbsql.runtime_output(a, outputs, "'nbsql__row'", {'fold': given}) }}
{%- endmacro %}
