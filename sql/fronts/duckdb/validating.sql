{# nb_cross_validate and nb_cross_predict (see sql/measure/folds.sql). The parameter `folds` is a number, or the name of a column. #}

{% macro nb_cross_validate(a) -%}
{% set work -%}
WITH {{ nbsql.runtime_model('cross_validate', nbsql.runtime_held_out('cross_validate', 'nbsql_dealt_rows')) }},
{{ nbsql.runtime_outcomes('nbsql_dealt_rows', fold='nbsql__fold', own_labels=true, group=nbsql.fold_group(nbsql.runtime_fold_key(), 'nbsql__group')) }},
{{ nbsql.metrics_select(nbsql.chosen_class('positive'), 'fold') }}
{%- endset -%}
WITH {{ nbsql.runtime_dealt(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{# As in nbsql.cross_predict_query, a kept column that is the fold is not given twice. #}
{% macro nb_cross_predict(a) -%}
{% set results -%}
WITH nbsql_model AS MATERIALIZED ({{ nbsql.runtime_held_out('cross_predict', 'nbsql_dealt_rows') }}),
{{ nbsql.gather('nbsql_model', 'nbsql_dealt_rows', false, group=nbsql.fold_group(nbsql.runtime_fold_key(), 'nbsql__group'), clashing=true) }}
{{ nbsql.with_labels(false) }}
{%- endset -%}
{% set name = nbsql.caseless(a.prefix ~ " || 'fold'") -%}
WITH {{ nbsql.runtime_dealt(a) }},
{{ nbsql.runtime_output(a, nbsql.literal(results),
    outputs={'prediction': 'nbsql__label', 'probability': 'nbsql__probability', 'fold': 'nbsql__fold'},
    left_out={'fold': nbsql.caseless(nbsql.fold_column(a.folds)) ~ ' = ' ~ name ~ ' AND ' ~ nbsql.is_kept(a, name)}) }}
{%- endmacro %}

{% macro fold_column(folds) %}CASE WHEN TRY_CAST(CAST({{ folds }} AS VARCHAR) AS DOUBLE) IS NULL THEN CAST({{ folds }} AS VARCHAR) END{% endmacro %}

{% macro runtime_fold_key() %}coalesce(CAST(nbsql__fold AS VARCHAR), {{ nbsql.missing_key() }}){% endmacro %}

{# A SELECT of `rows`, with the columns of nbsql.split_columns. #}
{% macro runtime_split_rows(rows, a) -%}
SELECT * REPLACE (
    {{ nbsql.cell_text('nbsql__entity') }} AS nbsql__entity,
    CASE
        WHEN typeof(nbsql__time) = 'VARCHAR' THEN {{ nbsql.number({'sql': 'nbsql__time', 'type': 'text', 'wanted': 'time'}) }}
        ELSE {{ nbsql.cell_real('nbsql__time') }}
    END AS nbsql__time)
FROM ({{ nbsql.runtime_with_columns(rows, {'nbsql__entity': a.split_by, 'nbsql__time': a.split_time}, 'NULL::VARCHAR') }})
{%- endmacro %}

{# The CTEs that both macros start with. They end in nbsql_dealt_rows, which has nbsql__row and nbsql__fold. Bad numbers are refused later. #}
{% macro runtime_dealt(a) -%}
{% set column = nbsql.fold_column(a.folds) -%}
{% set by_splits = nbsql.split_folds('FROM nbsql_split_rows', '* EXCLUDE (nbsql__fold, nbsql__entity, nbsql__time, nbsql__start, nbsql__folds, nbsql__seed)',
    'nbsql__folds', 'nbsql__seed', nbsql.is_given('split_time')) -%}
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(dict(a, folds='CASE WHEN ' ~ column ~ ' IS NULL THEN ' ~ a.folds ~ ' END', fold_column=column)) }},
{{ nbsql.runtime_base(a.settings) }},
nbsql_dealing AS (
    SELECT
        CAST(least(greatest(coalesce({{ nbsql.given_number('folds') }}, 5), 1), 1000) AS INT) AS nbsql__folds,
        coalesce(max(value) FILTER (name = 'seed'), '0') AS nbsql__seed
    FROM nbsql_given
),
nbsql_plain_folds AS NOT MATERIALIZED (
    {{ nbsql.runtime_with_columns('(SELECT *, row_number() OVER () AS nbsql__row FROM nbsql_source_rows), nbsql_dealing', {'nbsql__fold': column},
        nbsql.choose(column ~ ' IS NULL', nbsql.fold_of('(nbsql__row - 1)', 'nbsql__folds', 'nbsql__seed'), 'NULL')) }}
),
nbsql_split_rows AS NOT MATERIALIZED ({{ nbsql.runtime_split_rows('nbsql_plain_folds', a) }}),
nbsql_dealt_rows AS MATERIALIZED (
    FROM query(CASE
        WHEN {{ column }} IS NULL AND ({{ a.split_by }} IS NOT NULL OR {{ a.split_time }} IS NOT NULL) THEN {{ nbsql.literal('FROM ' ~ by_splits) }}
        ELSE 'SELECT * EXCLUDE (nbsql__folds, nbsql__seed) FROM nbsql_plain_folds'
    END)
)
{%- endmacro %}

{# A query for the model of nbsql.held_out_models. #}
{% macro runtime_held_out(verb, rows) -%}
WITH {{ nbsql.runtime_settled(verb) }},
nbsql_fresh AS MATERIALIZED (
    {{ nbsql.runtime_count('nbsql_defined', '(SELECT *, ' ~ nbsql.runtime_fold_key() ~ ' AS nbsql__batch FROM ' ~ rows ~ ')', 'NOT ' ~ nbsql.reusing()) }}
)
FROM ({{ nbsql.held_out_models('(' ~ nbsql.runtime_checked('nbsql_fresh', fresh=true) ~ ')', nbsql.is_given('split_time')) }})
{%- endmacro %}
