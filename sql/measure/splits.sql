{# Folds that go by split_by or split_time. #}

{% macro periods() %}{{ return(['day', 'week', 'month', 'quarter', 'year']) }}{% endmacro %}

{# Faults (see nbsql.first_fault) in gap and period. It is part of nbsql.settle. #}
{% macro backtest_faults() -%}
SELECT 4, name || ' needs split_time, the column that dates the rows.', '', ''
    FROM nbsql_given
    WHERE name IN ('gap', 'period') AND (SELECT count(*) FROM nbsql_given WHERE name = 'split_time') = 0
    UNION ALL
    SELECT 4, 'period needs dates or times, but "' || n.found || '" holds numbers. Cast it, or use folds.', '', ''
    FROM nbsql_named AS n
    JOIN nbsql_given AS g ON g.name = 'period'
    WHERE n.role = 'split_time' AND n.family = 'number'
    UNION ALL
    SELECT 4, 'period makes a fold of each ' || g.value || ', which leaves nothing for folds to decide. Drop one of them.', '', ''
    FROM nbsql_given AS f
    JOIN nbsql_given AS g ON g.name = 'period'
    WHERE f.name = 'folds' AND f.number <> 5
{%- endmacro %}

{# Three columns for a source's rows, from the options: nbsql__entity, nbsql__time, and nbsql__gap in the same units. #}
{% macro split_columns(source, options) -%}
{% set by, time, gap = options.get('split_by'), options.get('split_time'), options.get('gap') -%}
{% set entity, clock = by and nbsql.column(source, by, 'named as split_by'), time and nbsql.column(source, time, 'named as split_time') -%}
{{ nbsql.key(nbsql.readable(entity, entity.family)) if by else nbsql.as_text('NULL') }} AS nbsql__entity,
    {{ nbsql.split_time(clock) if time else nbsql.as_real('NULL') }} AS nbsql__time,
    {{ nbsql.real(gap) ~ ' * ' ~ nbsql.day_length(clock.family != 'number') if gap else nbsql.as_real('NULL') }} AS nbsql__gap
{%- endmacro %}

{% macro split_time(column) %}{{ nbsql.number(nbsql.readable(column, 'number' if column.family == 'number' else 'time')) }}{% endmacro %}

{# From 0: entities are shuffled, and dealt to the folds in turn. NULL for a row that has none. #}
{% macro entity_fold(entity, folds, seed) -%}
CASE WHEN {{ entity }} IS NOT NULL THEN (dense_rank() OVER (ORDER BY {{ nbsql.entity_order(entity, seed) }}) - 1) % {{ folds }} END
{%- endmacro %}

{% macro entity_order(entity, seed) %}{{ nbsql.bytewise(nbsql.md5_hex(entity ~ " || '/' || " ~ nbsql.as_text(seed))) }} NULLS LAST{% endmacro %}

{# An entity's rows all go by its earliest time. #}
{% macro entity_start(entity, time) %}CASE WHEN {{ entity }} IS NULL THEN {{ time }} ELSE min({{ time }}) OVER (PARTITION BY {{ entity }}) END{% endmacro %}

{# From 0, which of so many `periods` of equal size holds the middle one of the rows that start with this one. No time is earliest.
   A row's `size` is 1, unless older rows count for less. #}
{% macro equal_period(start, entity, periods, seed, size='1') -%}
{% set over = 'OVER (ORDER BY ' ~ start ~ ' NULLS FIRST, ' ~ nbsql.entity_order(entity, seed) ~ ')' -%}
{% set twice_before = '2 * sum(' ~ size ~ ') ' ~ over ~ ' - sum(' ~ size ~ ') OVER (PARTITION BY ' ~ start ~ ', ' ~ entity ~ ')' -%}
CASE WHEN rank() {{ over }} = 1 THEN 0
            ELSE CAST(floor({{ nbsql.as_real(twice_before) }} * ({{ periods }}) / 2 / sum({{ size }}) OVER ()) AS INT) END
{%- endmacro %}

{# The first day of the calendar `period` that holds a time, in UTC. A week starts on Monday. #}
{% macro period_start(period, time) %}CAST(date_trunc({{ period }}, {{ nbsql.from_epoch(time) }}) AS DATE){% endmacro %}

{% macro midnight(day) %}{{ nbsql.epoch(nbsql.utc(day, 'time')) }}{% endmacro %}

{# `rows` have nbsql__fold and the columns of nbsql.split_columns. This is their `columns`, in any `order`, and then:
     nbsql__fold          the fold that those give. If `forward`, the rows before the first fold are in fold 0.
     nbsql__period_start  only with a `period`, which is SQL for its name or for NULL: the first day of that fold
     nbsql__last_unknown  only if `gapped`: the last fold that starts before the row's label is known #}
{% macro split_folds(rows, columns, folds, seed, forward, period=none, gapped=false, order=none) -%}
{% set equal = nbsql.equal_period('nbsql__start', 'nbsql__entity', folds ~ ' + 1', seed) -%}
{% set calendar %}dense_rank() OVER (PARTITION BY nbsql__period_start IS NULL ORDER BY nbsql__period_start) - 1{% endset -%}
{% set known_at = 'nbsql__time + nbsql__gap' -%}
(
    WITH nbsql_started AS (
        SELECT *{% if period %}, {{ nbsql.period_start(period, 'nbsql__start') }} AS nbsql__period_start{% endif %}
        FROM (SELECT *, {{ nbsql.entity_start('nbsql__entity', 'nbsql__time') }} AS nbsql__start FROM ({{ rows }}) AS nbsql_split) AS nbsql_timed
    ),
    nbsql_folded AS (
        SELECT *, CAST({{ nbsql.choose(forward, nbsql.choose(period and period ~ ' IS NOT NULL', calendar, equal),
            'coalesce(' ~ nbsql.entity_fold('nbsql__entity', folds, seed) ~ ' + 1, nbsql__fold)') }} AS INT) AS nbsql__new_fold
        FROM nbsql_started
    )
    SELECT {{ columns }}, nbsql__new_fold AS nbsql__fold
        {%- if period %}, nbsql__period_start{% endif %}
        {%- if gapped %}, greatest(nbsql__new_fold, coalesce(nbsql__later_fold, 0)) AS nbsql__last_unknown{% endif %}
    FROM nbsql_folded
    {%- if gapped %}
    LEFT JOIN (
        SELECT fold AS nbsql__later_fold, begins AS nbsql__begins, coalesce(lead(begins) OVER (ORDER BY fold), 1e300) AS nbsql__ends
        FROM (
            SELECT nbsql__new_fold AS fold, min({{ 'coalesce(' ~ nbsql.midnight('nbsql__period_start') ~ ', nbsql__start)' if period else 'nbsql__start' }}) AS begins
            FROM nbsql_folded
            WHERE nbsql__gap IS NOT NULL
            GROUP BY nbsql__new_fold
        ) AS nbsql_fold_starts
    ) AS nbsql_spans ON {{ known_at }} > nbsql__begins AND {{ known_at }} <= nbsql__ends
    {%- endif %}
    {%- if order %}
    ORDER BY {{ order }}
    {%- endif %}
)
{%- endmacro %}

{# A source's rows with the columns of nbsql.split_folds, as the options of cross_validate ask. `ordered` rows are DuckDB's. #}
{% macro dealt_source(source, options, ordered) -%}
{% set folds, seed, forward = (options.get('folds') or 5) | int, (options.get('seed') or 0) | int, options.get('split_time') is not none -%}
{% set rows = nbsql.with_folds(source, folds, seed) if ordered else nbsql.with_unordered_folds(source, options.label, folds, seed) -%}
{% if not forward and options.get('split_by') is none %}{{ rows }}{% else -%}
{{ nbsql.split_folds(
    'SELECT *, ' ~ nbsql.split_columns(source, options) ~ (', row_number() OVER () AS nbsql__order' if ordered else '') ~ ' FROM ' ~ rows ~ ' AS nbsql_source',
    nbsql.all_but_split_columns() if ordered else nbsql.quoted_names(source), folds, seed, forward,
    period=options.get('period') and nbsql.literal(options.period | lower), gapped=options.get('gap'), order='nbsql__order' if ordered else none) }}
{%- endif %}
{%- endmacro %}

{# For the `columns` of nbsql.split_folds. DuckDB only. #}
{% macro all_but_split_columns() -%}
COLUMNS(lambda nbsql__c: NOT regexp_full_match(
    nbsql__c, 'nbsql__(fold|folds|new_fold|later_fold|seed|order|entity|time|gap|start|period|period_start|begins|ends)'))
{%- endmacro %}

{# The rows of `metrics`, a query with a row for each fold of `rows`, with a last column period_start. #}
{% macro with_period_starts(metrics, rows) -%}
SELECT m.*, p.nbsql__period_start AS period_start
FROM ({{ metrics }}) AS m
JOIN (SELECT nbsql__fold, min(nbsql__period_start) AS nbsql__period_start FROM {{ rows }} AS nbsql_dated GROUP BY nbsql__fold) AS p ON p.nbsql__fold = m.fold
ORDER BY m.fold
{%- endmacro %}
