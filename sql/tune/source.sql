{# What the search asks of the whole source, where its columns are known. These run on the source's own engine, and the
   rest of this folder on DuckDB. sql/fronts/duckdb/tuning.sql asks the same of columns that it finds at run time. #}

{# nbsql.sizes_of_classes. #}
{% macro class_sizes(source, outline) -%}
{% set counted %}
    SELECT {{ nbsql.key(dict(nbsql.label_column(source, outline), sql='nbsql__label')) }} AS class_key, era, count(*) AS n
    FROM (SELECT nbsql__label, {{ nbsql.known_era('nbsql__time', outline) }} AS era FROM nbsql_labelled) AS nbsql_aged
    GROUP BY nbsql__label, era
{% endset -%}
WITH {{ nbsql.labelled_rows(source, outline, []) }}
{{ nbsql.sizes_of_classes(counted) }}
{%- endmacro %}

{% macro known_era(time, outline) -%}
{{ nbsql.era(time, nbsql.real(outline.decay.half_life) ~ ' * ' ~ nbsql.day_length(nbsql.decays_by_time(outline))) if outline.decay else nbsql.as_real('NULL') }}
{%- endmacro %}

{# One row, with roughly how many characters each of these columns holds. #}
{% macro mean_lengths(source, outline, names) -%}
SELECT
{%- for name in names %}
    {%- set column = nbsql.model_column(source, outline, name) %}
    {%- set length = nbsql.mean_length(nbsql.any_text(column.sql, column.type), outline.types[name] == 'number') %}
    {{ nbsql.as_real(length) }} AS length{{ loop.index }}{{ ',' if not loop.last else '' }}
{%- endfor %}
FROM (SELECT * FROM {{ source.sql }} AS nbsql_head LIMIT {{ nbsql.measured_rows() }}) AS nbsql_source
{%- endmacro %}

{# Whether that is worth asking of a column. #}
{% macro has_length(column) %}{{ return(column.family in ('text', 'list', 'map') or column.family == 'number' and nbsql.long_digits(column.declared)) }}{% endmacro %}

{% macro measured_rows() %}2000{% endmacro %}

{# Among numbers, only whole ones have a length: a very long one is a code. #}
{% macro mean_length(text, is_number) -%}
{% set digits %}CASE WHEN {{ text }} LIKE '%.%' THEN 0 ELSE length({{ text }}) END{% endset -%}
avg({{ nbsql.choose(is_number, digits, 'length(' ~ text ~ ')') }})
{%- endmacro %}

{# The names of the columns in which the first few excluded ones are drawn too, since one may be the key of an entity. #}
{% macro excluded_columns() %}{{ return(['nbsql__excluded1', 'nbsql__excluded2', 'nbsql__excluded3']) }}{% endmacro %}

{% macro excluded_cells(source, options) -%}
{% set names = nbsql.listed(options.get('exclude')) -%}
{% for alias in nbsql.excluded_columns() -%}
{% set column = names[loop.index0] is defined and nbsql.column_or_none(source, names[loop.index0]) -%}
{{ nbsql.as_text(nbsql.readable(column, 'text').sql if column and column.family in ('text', 'number') else 'NULL') }} AS {{ alias }}{{ ', ' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}

{# The model's columns, and those of nbsql.split_columns and nbsql.excluded_columns, in about `usual_share` of the rows that count. `rare_shares`
   maps a class to a larger share. Rows from before the era `recent_from` are drawn by `faded_share` instead, unless that is none. #}
{% macro drawn_rows(source, outline, usual_share, rare_shares, recent_from, faded_share, seed, options) -%}
{% set label = nbsql.label_column(source, outline) -%}
{#- Rows are drawn by their place from 1. A Parquet file knows that, from 0, without being read in order. -#}
{% set place = source.row_id ~ ' + 1' if source.is_file and source.row_id else none -%}
SELECT {% for name in outline.types %}{{ nbsql.identifier(name) }}, {% endfor %}nbsql__entity, nbsql__time, nbsql__gap,
    {{ nbsql.excluded_columns() | join(', ') }}
FROM (
    SELECT
        {%- for name in outline.types %}
        {{ nbsql.model_column(source, outline, name).sql }} AS {{ nbsql.identifier(name) }},
        {%- endfor %}
        {{ nbsql.draw({'row_id': place}, seed | int) if usual_share < 1 or faded_share is not none else '0' }} AS nbsql__draw,
        {%- if faded_share is not none %}
        {{ nbsql.known_era(nbsql.decay_time(source, outline), outline) }} AS nbsql__era,
        {%- endif %}
        {{ nbsql.split_columns(source, options) }},
        {{ nbsql.excluded_cells(source, options) }}
    FROM {{ source.sql }} AS nbsql_source
) AS nbsql_source
WHERE {{ nbsql.has_label(dict(label, sql='nbsql_source.' ~ nbsql.identifier(outline.label))) }}
    AND nbsql__draw <= {% if rare_shares or faded_share is not none %}CASE
        {%- if faded_share is not none %}
        WHEN nbsql__era < {{ nbsql.real(recent_from) }} THEN {{ nbsql.real(faded_share) }}
        {%- endif %}
        {%- for class, share in rare_shares.items() %}
        WHEN {{ nbsql.key(dict(label, sql='nbsql_source.' ~ nbsql.identifier(outline.label))) }} = {{ nbsql.literal(class) }} THEN {{ nbsql.real(share) }}
        {%- endfor %}
        ELSE {{ nbsql.real(usual_share) }}
    END{% else %}{{ nbsql.real(usual_share) }}{% endif %}
{%- endmacro %}

{# The rows of nbsql.drawn_rows, once they are in DuckDB, as the relation nbsql_drawn (see search.sql). #}
{% macro packed_rows(source, outline) -%}
SELECT
    row_number() OVER () AS drawn_id,
    {{ nbsql.key(nbsql.label_column(source, outline)) }} AS class_key,
    {{ nbsql.group_key(source, outline) }} AS group_key,
    {{ nbsql.as_real(nbsql.row_weight(source, outline)) }} AS weight,
    nbsql__entity AS entity,
    nbsql__time AS time,
    nbsql__gap AS gap,
    {{ nbsql.decay_time(source, outline) if outline.decay else nbsql.as_real('NULL') }} AS decay_time,
    {{ nbsql.list_of(nbsql.excluded_columns()) }} AS excluded,
    struct_pack(UNPACK({{ nbsql.carried_all('') }})) AS source_row
FROM {{ source.sql }} AS nbsql_source
WHERE {{ nbsql.row_weight(source, outline) }} > 0
{%- endmacro %}

{# A number from 0 to 1 for each row, from the seed and the row's place in the source. #}
{% macro draw(source, seed) %}{{ adapter.dispatch('draw', 'nbsql')(source, seed) }}{% endmacro %}

{% macro default__draw(source, seed) %}rand({{ seed }}){% endmacro %}

{% macro duckdb__draw(source, seed) -%}
hash(xor(hash({{ source.row_id or 'row_number() OVER ()' }}), hash(CAST({{ seed }} AS BIGINT), 'draw'))) / 18446744073709551616e0
{%- endmacro %}

{% macro postgres__draw(source, seed) -%}
(hashint8extended(row_number() OVER (), {{ seed }}) & 4294967295) / CAST(4294967296 AS DOUBLE PRECISION)
{%- endmacro %}

{% macro trino__draw(source, seed) -%}
bitwise_and(
    from_big_endian_64(xxhash64(to_big_endian_64(row_number() OVER ()) || to_big_endian_64({{ seed }}))), 4294967295
) / 4294967296e0
{%- endmacro %}

{# One row. For each of these columns, the values that it spans (a number) or has (a text), for each row that has one. A
   sample cannot tell this, since a sample of IDs has gaps and a sample of a large category has no repeats. #}
{% macro values_per_row(source, outline, names) -%}
SELECT
{%- for name in names %}
    {%- set column = nbsql.model_column(source, outline, name) %}
    {%- set is_number = column.wanted == 'number' %}
    {%- set value = nbsql.number(column) if is_number else nbsql.as_text(column.sql) %}
    {{ nbsql.value_ratio(value, is_number) }} AS ratio{{ loop.index }}{{ ',' if not loop.last else '' }}
{%- endfor %}
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{% macro value_ratio(x, is_number) -%}
{{ nbsql.as_real('max(' ~ x ~ ') - min(' ~ x ~ ') + 1' if is_number else nbsql.about_distinct(x)) }} / count({{ x }})
{%- endmacro %}

{# (column_name, period, group_key, value, class_key, n): the whole source's counts of these columns, read as
   categories. A row's period is the number of `period_starts` that its `clock` has not reached. #}
{% macro category_counts(source, outline, names, clock, period_starts) -%}
{% set time = nbsql.split_time(nbsql.column(source, clock, 'the time')) if clock else none -%}
{% for name in names -%}
SELECT
    {{ nbsql.literal(name) }} AS column_name,
    period, group_key, value, class_key,
    {{ nbsql.as_real('sum(weight)') }} AS n
FROM (
    SELECT
        0{% for start in period_starts %} + CASE WHEN {{ time }} >= {{ nbsql.real(start) }} THEN 0 ELSE 1 END{% endfor %} AS period,
        {{ nbsql.group_key(source, outline) }} AS group_key,
        {{ nbsql.key(nbsql.model_column(source, outline, name)) }} AS value,
        {{ nbsql.key(nbsql.label_column(source, outline)) }} AS class_key,
        {{ nbsql.row_weight(source, outline) }} AS weight
    FROM {{ source.sql }} AS nbsql_source
    WHERE {{ nbsql.has_label(nbsql.label_column(source, outline)) }}
) AS nbsql_categories
WHERE weight > 0
GROUP BY period, group_key, value, class_key
{{ 'UNION ALL\n' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}

{% macro no_category_counts() -%}
SELECT '' AS column_name, 0 AS period, '' AS group_key, '' AS value, '' AS class_key, 0e0 AS n WHERE false
{%- endmacro %}
