{# nb_cross_validate and nb_cross_predict (see sql/measure/folds.sql). The parameter `folds` is a number, or the name of a column. #}

{% macro nb_cross_validate(a) -%}
{% set metrics -%}
WITH {{ nbsql.runtime_model('cross_validate', nbsql.runtime_held_out()) }},
{{ nbsql.runtime_outcomes('nbsql_dealt_rows', fold='nbsql__fold', own_labels=true, group=nbsql.fold_group(nbsql.runtime_fold_key(), 'nbsql__group')) }},
{{ nbsql.metrics_select(nbsql.chosen_class('positive'), 'fold') }}
{%- endset -%}
WITH {{ nbsql.runtime_dealt(a, 'cross_validate') }}
SELECT {{ nbsql.columns_asked_for({'period_start': a.period}) }}
{{ nbsql.shielded(nbsql.with_period_starts(metrics, 'nbsql_dealt_rows')) }}
{%- endmacro %}

{# As in nbsql.cross_predict_query, a kept column that is the fold is not given twice. #}
{% macro nb_cross_predict(a) -%}
{% set results -%}
WITH nbsql_model AS MATERIALIZED ({{ nbsql.runtime_held_out() }}),
{{ nbsql.gather('nbsql_model', 'nbsql_dealt_rows', false, group=nbsql.fold_group(nbsql.runtime_fold_key(), 'nbsql__group'), clashing=true) }}
{{ nbsql.with_labels(false) }}
{%- endset -%}
{% set name = nbsql.caseless(a.prefix ~ " || 'fold'") -%}
WITH {{ nbsql.runtime_dealt(a, 'cross_predict') }},
{{ nbsql.runtime_output(a, nbsql.literal(results),
    outputs={'prediction': 'nbsql__label', 'probability': 'nbsql__probability', 'fold': 'nbsql__fold'},
    left_out={'fold': nbsql.caseless(nbsql.fold_column(a.folds)) ~ ' = ' ~ name ~ ' AND ' ~ nbsql.is_kept(a, name)}) }}
{%- endmacro %}

{% macro fold_column(folds) %}CASE WHEN TRY_CAST(CAST({{ folds }} AS VARCHAR) AS DOUBLE) IS NULL THEN CAST({{ folds }} AS VARCHAR) END{% endmacro %}

{% macro runtime_fold_key(fold='nbsql__fold') %}coalesce(CAST({{ fold }} AS VARCHAR), {{ nbsql.missing_key() }}){% endmacro %}

{# A SELECT of `rows`, with the columns of nbsql.split_columns, and `more` as nbsql.runtime_with_columns takes them. #}
{% macro runtime_split_rows(rows, a, more={}) -%}
{% set is_time = 'NOT regexp_matches(typeof(nbsql__time), ' ~ nbsql.type_pattern(['integer', 'number']) ~ ')' -%}
SELECT
    * REPLACE (
        {{ nbsql.cell_text('nbsql__entity') }} AS nbsql__entity,
        CASE
            WHEN typeof(nbsql__time) = 'VARCHAR' THEN {{ nbsql.number({'sql': 'nbsql__time', 'type': 'text', 'wanted': 'time'}) }}
            ELSE {{ nbsql.cell_real('nbsql__time') }}
        END AS nbsql__time
    ),
    nullif(TRY_CAST(CAST({{ a.gap }} AS VARCHAR) AS DOUBLE), 0) * {{ nbsql.day_length(is_time) }} AS nbsql__gap
FROM ({{ nbsql.runtime_with_columns(rows, dict(more, nbsql__entity=a.split_by, nbsql__time=a.split_time), 'NULL::VARCHAR') }})
{%- endmacro %}

{# The CTEs that both macros start with. nbsql_dealt_rows has nbsql__row and the columns of nbsql.split_folds. Bad numbers are refused later.
   nbsql_asked has the settings that the options of `verb` ask for, and nbsql_searches and nbsql_searched are empty unless those
   were tuned. The search takes seconds to plan, so it is left out where there are no `settings`. #}
{% macro runtime_dealt(a, verb) -%}
{% set column = nbsql.fold_column(a.folds) -%}
{% set by_splits = nbsql.split_folds('FROM nbsql_split_rows', nbsql.all_but_split_columns(),
    'nbsql__folds', 'nbsql__seed', nbsql.is_given('split_time'), period='nbsql__period', gapped=true) -%}
{% set unsplit = 'SELECT * EXCLUDE (nbsql__folds, nbsql__seed, nbsql__period), CAST(NULL AS DATE) AS nbsql__period_start, nbsql__fold AS nbsql__last_unknown FROM nbsql_plain_folds' -%}
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(dict(a, folds='CASE WHEN ' ~ column ~ ' IS NULL THEN ' ~ a.folds ~ ' END', fold_column=column)) }},
{{ nbsql.runtime_base(a.settings) }},
nbsql_dealing AS (
    SELECT
        CAST(least(greatest(coalesce({{ nbsql.given_number('folds') }}, 5), 1), 1000) AS INT) AS nbsql__folds,
        coalesce(max(value) FILTER (name = 'seed'), '0') AS nbsql__seed,
        {{ nbsql.given_period() }} AS nbsql__period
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
        ELSE '{{ unsplit }}'
    END)
),
nbsql_asked AS MATERIALIZED ({{ nbsql.shielded('WITH ' ~ nbsql.runtime_settled(verb) ~ ' FROM nbsql_defined') }}),
nbsql_searches AS MATERIALIZED ({{ nbsql.shielded(nbsql.runtime_searches()) }}),
nbsql_searched AS MATERIALIZED (
    FROM query(CASE
        WHEN {{ a.settings }} IS NULL THEN {{ nbsql.literal("SELECT '' AS prefix, * FROM (" ~ nbsql.no_settings() ~ ')') }}
        ELSE {{ nbsql.literal(nbsql.runtime_searched()) }}
    END)
)
{%- endmacro %}

{% macro runtime_batch() %}{{ nbsql.runtime_fold_key('nbsql__last_unknown') }}{% endmacro %}

{# nbsql.fold_searches, once the source is known to have the columns that the tuned model reads. #}
{% macro runtime_searches() -%}
WITH {{ nbsql.readings('nbsql_asked') }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_readers('nbsql_asked', []) }},
nbsql_batches AS MATERIALIZED (
    SELECT DISTINCT {{ nbsql.runtime_batch() }} AS batch
    FROM nbsql_dealt_rows
    WHERE EXISTS (FROM nbsql_asked WHERE part IN ({{ nbsql.tuned_parts() }})) AND (FROM nbsql_matching)
)
FROM ({{ nbsql.fold_searches('nbsql_batches', nbsql.is_given('split_time')) }})
{%- endmacro %}

{# (prefix, part, feature, value, n): the settings that each search chooses. The recursion is a loop over the searches. #}
{% macro runtime_searched() -%}
WITH RECURSIVE nbsql_fold_options AS MATERIALIZED ({{ nbsql.runtime_options_within_fold() }}),
nbsql_fold_textbook AS MATERIALIZED (
    WITH nbsql_given AS MATERIALIZED (FROM nbsql_fold_options),
    nbsql_base AS ({{ nbsql.no_settings() }}),
    {{ nbsql.runtime_columns() }},
    {{ nbsql.runtime_mistyped_columns() }}
    FROM (
        WITH nbsql_columns AS ({{ nbsql.columns_to_train_on(nbsql.named_columns()) }}),
        {{ nbsql.settle(nbsql.verbs().tune + ['label'], true) }}
        FROM nbsql_settled
    )
),
nbsql_turns AS MATERIALIZED (
    SELECT dense_rank() OVER (ORDER BY prefix) AS turn, prefix, batch
    FROM nbsql_searches
    WHERE NOT is_scored
),
nbsql_timed_source AS MATERIALIZED (
    SELECT s.*, {{ nbsql.runtime_batch() }} AS nbsql__batch
    FROM nbsql_split_rows AS s
    JOIN (SELECT nbsql__row, nbsql__last_unknown FROM nbsql_dealt_rows WHERE EXISTS (FROM nbsql_turns)) USING (nbsql__row)
),
nbsql_search_loop(turn, prefix, part, feature, value, n) AS (
    SELECT CAST(0 AS BIGINT), '', '', '', '', CAST(NULL AS DOUBLE)
    FROM {{ nbsql.idle_rows() }}
    UNION ALL
    (
        WITH nbsql_this_search AS MATERIALIZED (FROM nbsql_turns WHERE turn = (SELECT max(turn) + 1 FROM nbsql_search_loop)),
        nbsql_given AS MATERIALIZED (FROM nbsql_fold_options),
        nbsql_defined AS MATERIALIZED (FROM nbsql_fold_textbook),
        nbsql_split_rows AS MATERIALIZED (
            SELECT
                *,
                row_number() OVER (ORDER BY nbsql__row) AS nbsql__place
                {%- for alias in nbsql.excluded_columns() %}, NULL AS {{ alias }}{% endfor %}
            FROM nbsql_timed_source
            WHERE nbsql__batch IN (SELECT batch FROM nbsql_this_search)
        ),
        {{ nbsql.runtime_columns() }}
        FROM (SELECT DISTINCT turn, prefix FROM nbsql_this_search), (
            FROM ({{ nbsql.few(nbsql.runtime_tuned_settings()) }})
            UNION ALL
            SELECT '', '', '', NULL FROM {{ nbsql.idle_rows() }}
        )
    )
)
SELECT * EXCLUDE (turn) FROM nbsql_search_loop WHERE part <> ''
{%- endmacro %}

{# As nbsql.options_within_fold, in the columns of nbsql_given. #}
{% macro runtime_options_within_fold() -%}
SELECT
    part AS name,
    CASE WHEN part IN ('kinds', 'monotone') THEN 'map' WHEN part IN ('features', 'by') THEN 'list' WHEN part = 'plain' THEN 'scalar' ELSE 'text' END AS shape,
    row_number() OVER (PARTITION BY part ORDER BY n, feature, value) AS place,
    nullif(feature, '') AS key1,
    CAST(NULL AS VARCHAR) AS key2,
    value,
    n AS number
FROM ({{ nbsql.search_options('nbsql_asked') }})
UNION ALL
FROM nbsql_given WHERE name IN ({{ nbsql.literals(nbsql.inherited_options()) }})
UNION ALL
{#- With this item, untuned settings leave the search no features to read. #}
VALUES ('within_fold', 'scalar', 1, NULL, NULL, 'true', NULL), ('features', 'list', 0, NULL, NULL, NULL, NULL)
{%- endmacro %}

{# A query for the model of nbsql.held_out_models. #}
{% macro runtime_held_out() -%}
WITH {{ nbsql.runtime_columns() }},
nbsql_defined AS MATERIALIZED (
    FROM nbsql_asked WHERE NOT EXISTS (FROM nbsql_searched)
    UNION ALL
    FROM ({{ nbsql.settings_of_searches('nbsql_searched', 'nbsql_asked') }}) WHERE EXISTS (FROM nbsql_searched)
),
nbsql_fresh AS MATERIALIZED (
    {{ nbsql.runtime_count('nbsql_defined', '(SELECT *, ' ~ nbsql.runtime_batch() ~ ' AS nbsql__batch FROM nbsql_dealt_rows)', 'NOT ' ~ nbsql.reusing()) }}
)
FROM ({{ nbsql.held_out_models('(' ~ nbsql.runtime_checked('nbsql_fresh', fresh=true) ~ ')', nbsql.is_given('split_time'),
    "EXISTS (FROM nbsql_asked WHERE part = 'decay_by')", 'nbsql_searches') }})
{%- endmacro %}
