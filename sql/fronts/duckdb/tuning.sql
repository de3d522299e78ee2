{# nb_tune: makes the relations of sql/tune/search.sql that need the whole source, as sql/tune/source.sql does for known
   columns. #}

{# A query for the settings of a tuned model. It reads nbsql_given, nbsql_columns, nbsql_defined, and the source as
   nbsql_source_rows and as nbsql_split_rows, which adds nbsql__place (from 1) and the columns of
   nbsql.split_columns and nbsql.excluded_columns. #}
{% macro runtime_tuned_settings() -%}
{% set keep = 'struct_pack(UNPACK(' ~ nbsql.carried_all('') ~ ')) AS nbsql__source_row, nbsql__place, nbsql__entity, nbsql__time, nbsql__gap, '
    ~ nbsql.excluded_columns() | join(', ') -%}
WITH nbsql_lengths AS MATERIALIZED ({{ nbsql.few(nbsql.runtime_lengths()) }}),
nbsql_source_settings AS MATERIALIZED (
    {{ nbsql.raw_settings('(' ~ nbsql.searched_textbook('nbsql_defined', 'nbsql_lengths') ~ ')') }}
),
{{ nbsql.readings('nbsql_source_settings') }},
{{ nbsql.runtime_readers('nbsql_source_settings', ['label']) }},
{{ nbsql.runtime_plan('true', nbsql.counted_roles()) }},
{{ nbsql.runtime_numbers('nbsql_split_rows', keep, true) }},
{{ nbsql.runtime_cells(nbsql.runtime_edges(), true) }}
FROM ({{ nbsql.chained_search({
    'nbsql_class_sizes': nbsql.sizes_of_classes(nbsql.runtime_eras()),
    'nbsql_drawn': nbsql.runtime_drawn(),
    'nbsql_ratios': nbsql.runtime_ratios(),
    'nbsql_zones': nbsql.runtime_zones(),
    'nbsql_source_counts': nbsql.runtime_category_counts(),
}) }})
{%- endmacro %}

{% macro runtime_lengths() -%}
{% set is_number = 'regexp_matches(typeof(COLUMNS(*)), ' ~ nbsql.type_pattern(['number']) ~ " || '[^\\]]*$')" -%}
WITH nbsql_mean_lengths AS (
    SELECT {{ nbsql.mean_length(nbsql.as_text('COLUMNS(*)'), is_number) }}
    FROM {{ nbsql.only_cells('(FROM nbsql_source_rows LIMIT ' ~ nbsql.measured_rows() ~ ')') }}
)
{#- The fields of an object share its length. #}
SELECT
    t.feature AS column_name,
    t.value AS family,
    CASE WHEN c.place IS NOT NULL THEN lengths[c.place] WHEN t.value <> 'number' THEN coalesce(lengths[o.place] / count(*) OVER (PARTITION BY o.place), 100) END AS length
FROM nbsql_defined AS t
LEFT JOIN nbsql_columns AS c ON c.caseless = {{ nbsql.caseless('t.feature') }}
LEFT JOIN (FROM nbsql_columns AS o WHERE {{ nbsql.is_runtime_object('o') }}) AS o ON starts_with(t.feature, o.name || '.')
CROSS JOIN (SELECT list_value(UNPACK(COLUMNS(*))) AS lengths FROM nbsql_mean_lengths)
WHERE t.part = 'type' AND t.feature IN (SELECT value FROM nbsql_defined WHERE part = 'column')
{%- endmacro %}

{% macro runtime_era() %}{{ nbsql.era('nbsql__reals[nbsql__decay_at]', 'SELECT half_life FROM ' ~ nbsql.decay_of('nbsql_defined')) }}{% endmacro %}

{% macro runtime_eras() -%}
SELECT nbsql__class AS class_key, {{ nbsql.runtime_era() }} AS era, count(*) AS n
FROM nbsql_row_cells
GROUP BY class_key, era
HAVING count(nbsql__class) > 0
{%- endmacro %}

{% macro runtime_drawn() -%}
SELECT
    nbsql__place AS drawn_id,
    class_key,
    nbsql__group AS group_key,
    nbsql__weight AS weight,
    nbsql__entity AS entity,
    nbsql__time AS time,
    nbsql__gap AS gap,
    nbsql__reals[nbsql__decay_at] AS decay_time,
    [{% for alias in nbsql.excluded_columns() %}CAST({{ alias }} AS VARCHAR), {% endfor %}] AS excluded,
    nbsql__source_row AS source_row
FROM nbsql_row_cells
JOIN nbsql_draw_shares ON class_key = nbsql__class
WHERE {{ nbsql.draw({'row_id': 'nbsql__place'}, nbsql.tune_seed()) }} <= CASE WHEN {{ nbsql.runtime_era() }} < recent_from THEN faded_share ELSE share END
{%- endmacro %}

{% macro runtime_ratios() -%}
{% set suspects = 'SELECT column_name, place FROM nbsql_profiles JOIN nbsql_readers USING (column_name) WHERE is_suspect' -%}
SELECT
    column_name,
    CASE
        WHEN count(x) > 0 THEN {{ nbsql.value_ratio('x', true) }}
        ELSE {{ nbsql.value_ratio('text', false) }}
    END AS ratio
FROM (
    SELECT column_name, nbsql__reals[place] AS x, nbsql__texts[place] AS text
    FROM nbsql_row_lists, ({{ nbsql.few(suspects) }})
)
GROUP BY column_name
{%- endmacro %}

{# A macro cannot read a column of times again as text, so it has no use for the zone `written`. #}
{% macro runtime_zones() -%}
{% set is_time = "name IN (SELECT feature FROM nbsql_defined WHERE part = 'type' AND value = 'time')" -%}
WITH nbsql_written_times AS (
    FROM nbsql_file_cells SEMI JOIN (FROM nbsql_columns WHERE type = 'instant') USING (name)
    UNION ALL
    {{ nbsql.runtime_texts('(SELECT source_row.* FROM nbsql_drawn)', is_time) }}
)
FROM ({{ nbsql.written_zones('nbsql_written_times') }})
WHERE zone <> 'written'
{%- endmacro %}

{% macro runtime_category_counts() -%}
{% set wanted %}
    SELECT
        column_name, key_at, period_starts,
        (SELECT any_value(x_at) FROM nbsql_plan WHERE column_name = clock) AS clock_at
    FROM nbsql_plan, nbsql_counting_plan
    WHERE list_contains(names, column_name)
{% endset -%}
SELECT
    column_name,
    CAST(
        len([start FOR start IN period_starts IF (coalesce(nbsql__time, nbsql__reals[clock_at]) >= start) IS NOT TRUE]) AS INT
    ) AS period,
    nbsql__group AS group_key,
    nbsql__texts[key_at] AS value,
    nbsql__class AS class_key,
    sum(nbsql__weight) AS n
FROM nbsql_row_cells, ({{ nbsql.few(wanted) }})
GROUP BY ALL
{%- endmacro %}

{# (name, cell) for the columns of text in `rows` that meet `wanted`. #}
{% macro runtime_texts(rows, wanted) -%}
SELECT name, texts[place] AS cell
    FROM (
        SELECT
            list_value(
                UNPACK(CASE WHEN typeof(COLUMNS(*)) = 'VARCHAR' THEN {{ nbsql.plain_text('CAST(COLUMNS(*) AS VARCHAR)') }} END)
            ) AS texts
        FROM {{ nbsql.only_cells(rows) }}
    ),
        ({{ nbsql.few("SELECT name, place FROM nbsql_columns WHERE type = 'text' AND " ~ wanted) }})
{%- endmacro %}

{# nbsql_mistyped_columns, for nbsql.settle. It follows nbsql.runtime_columns. #}
{% macro runtime_mistyped_columns() -%}
nbsql_suspects AS MATERIALIZED (
    {{ nbsql.mistyped_columns(nbsql.runtime_texts('(FROM nbsql_source_rows LIMIT ' ~ nbsql.first_rows() ~ ')', 'true'), true) }}
),
nbsql_mistyped_columns AS MATERIALIZED (
    FROM (
        {{ nbsql.mistyped_columns(nbsql.runtime_texts('nbsql_source_rows', 'name IN (SELECT feature FROM nbsql_suspects)')) }}
    )
    WHERE part = 'mistyped'
)
{%- endmacro %}

{# nbsql.runtime_tuned_settings for dbt, which has looked up the source and settled the `textbook` settings. #}
{% macro tuning_query(source, options, textbook) -%}
WITH nbsql_source_rows AS NOT MATERIALIZED {{ source.sql }},
{{ nbsql.no_text_file() }},
{{ nbsql.runtime_mentioned({}) }},
nbsql_split_rows AS NOT MATERIALIZED (
    SELECT *, row_number() OVER () AS nbsql__place, {{ nbsql.split_columns(source, options) }}, {{ nbsql.excluded_cells(source, options) }}
    FROM nbsql_source_rows AS nbsql_source
),
{{ nbsql.given(options) }},
{{ nbsql.runtime_columns() }},
nbsql_defined AS MATERIALIZED (FROM {{ nbsql.settings_table(textbook) }})
FROM ({{ nbsql.runtime_tuned_settings() }})
{%- endmacro %}

{% macro nb_tune(a) -%}
{% set excluded = {} -%}
{% for alias in nbsql.excluded_columns() %}{% do excluded.update({alias: '(' ~ nbsql.runtime_names(a.exclude) ~ ')[' ~ loop.index ~ ']'}) %}{% endfor -%}
{% set work %}WITH nbsql_base AS ({{ nbsql.no_settings() }}),
{{ nbsql.runtime_settled('tune') }},
nbsql_tuned AS MATERIALIZED ({{ nbsql.few(nbsql.runtime_tuned_settings()) }}),
nbsql_fresh AS (
    {{ nbsql.runtime_count('nbsql_tuned', '(SELECT *, CAST(NULL AS BOOLEAN) AS nbsql__batch FROM nbsql_steady_rows)') }}
)
SELECT * EXCLUDE (batch) FROM ({{ nbsql.runtime_checked('nbsql_fresh', fresh=true) }}){% endset -%}
WITH {{ nbsql.runtime_numbered_source(a, 'false') }},
{{ nbsql.runtime_steady_rows(a.source) }},
{#- A Parquet file numbers its rows from 0, and any other source is numbered from 1. #}
nbsql_row_offset AS (SELECT CAST({{ nbsql.runtime_is_parquet(a.source) }} AS INT) AS nbsql__offset),
nbsql_split_rows AS NOT MATERIALIZED (
    SELECT *, nbsql__row + nbsql__offset AS nbsql__place
    FROM ({{ nbsql.runtime_split_rows('nbsql_numbered_rows', a, excluded) }}), nbsql_row_offset
),
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}
