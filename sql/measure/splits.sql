{# Folds that go by split_by or split_time. #}

{# The columns nbsql__entity and nbsql__time for a source's rows, from those options. #}
{% macro split_columns(source, options) -%}
{% set by, time = options.get('split_by'), options.get('split_time') -%}
{% set entity, clock = by and nbsql.column(source, by, 'named as split_by'), time and nbsql.column(source, time, 'named as split_time') -%}
{{ nbsql.key(nbsql.readable(entity, entity.family)) if by else nbsql.as_text('NULL') }} AS nbsql__entity,
    {{ nbsql.split_time(clock) if time else nbsql.as_real('NULL') }} AS nbsql__time
{%- endmacro %}

{% macro split_time(column) %}{{ nbsql.number(nbsql.readable(column, 'number' if column.family == 'number' else 'time')) }}{% endmacro %}

{# From 0: entities are shuffled, and dealt to the folds in turn. NULL for a row that has none. #}
{% macro entity_fold(entity, folds, seed) -%}
CASE WHEN {{ entity }} IS NOT NULL THEN (dense_rank() OVER (ORDER BY {{ nbsql.entity_order(entity, seed) }}) - 1) % {{ folds }} END
{%- endmacro %}

{% macro entity_order(entity, seed) %}{{ nbsql.bytewise(nbsql.md5_hex(entity ~ " || '/' || " ~ nbsql.as_text(seed))) }} NULLS LAST{% endmacro %}

{# An entity's rows all go by its earliest time. #}
{% macro entity_start(entity, time) %}CASE WHEN {{ entity }} IS NULL THEN {{ time }} ELSE min({{ time }}) OVER (PARTITION BY {{ entity }}) END{% endmacro %}

{# From 0, which of so many `periods` of equal size holds the middle one of the rows that start with this one. No time is earliest. #}
{% macro period(start, entity, periods, seed) -%}
{% set over = 'OVER (ORDER BY ' ~ start ~ ' NULLS FIRST, ' ~ nbsql.entity_order(entity, seed) ~ ')' -%}
CASE WHEN rank() {{ over }} = 1 THEN 0
            ELSE CAST(floor({{ nbsql.as_real('rank() ' ~ over ~ ' - 1 + count(*) ' ~ over) }} * ({{ periods }}) / 2 / count(*) OVER ()) AS INT) END
{%- endmacro %}

{# `rows` have nbsql__fold and the columns of nbsql.split_columns. This is their `columns`, in any `order`, with the fold that those
   give. If `forward`, the rows before the first fold are in fold 0. #}
{% macro split_folds(rows, columns, folds, seed, forward, order=none) -%}
(SELECT {{ columns }}, CAST({{ nbsql.choose(forward, nbsql.period('nbsql__start', 'nbsql__entity', folds ~ ' + 1', seed),
        'coalesce(' ~ nbsql.entity_fold('nbsql__entity', folds, seed) ~ ' + 1, nbsql__fold)') }} AS INT) AS nbsql__fold
    FROM (SELECT *, {{ nbsql.entity_start('nbsql__entity', 'nbsql__time') }} AS nbsql__start FROM ({{ rows }}) AS nbsql_split) AS nbsql_started{{ ' ORDER BY ' ~ order if order else '' }})
{%- endmacro %}

{# A source's rows with nbsql__fold, as the options of cross_validate ask. `ordered` rows are DuckDB's. #}
{% macro dealt_source(source, options, ordered) -%}
{% set folds, seed, forward = (options.get('folds') or 5) | int, (options.get('seed') or 0) | int, options.get('split_time') is not none -%}
{% set rows = nbsql.with_folds(source, folds, seed) if ordered else nbsql.with_unordered_folds(source, options.label, folds, seed) -%}
{% if not forward and options.get('split_by') is none %}{{ rows }}{% else -%}
{{ nbsql.split_folds('SELECT *, ' ~ nbsql.split_columns(source, options) ~ (', row_number() OVER () AS nbsql__order' if ordered else '') ~ ' FROM ' ~ rows ~ ' AS nbsql_source',
    '* EXCLUDE (nbsql__fold, nbsql__entity, nbsql__time, nbsql__start, nbsql__order)' if ordered else nbsql.quoted_names(source), folds, seed, forward, 'nbsql__order' if ordered else none) }}
{%- endif %}
{%- endmacro %}
