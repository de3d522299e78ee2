{# How a cell becomes a number or a category. Each macro takes a column from nbsql.readable. #}

{% macro true_words() %}'true', 't', 'yes', 'y', '1'{% endmacro %}
{% macro false_words() %}'false', 'f', 'no', 'n', '0'{% endmacro %}

{# NaN and infinity are missing. The cap keeps squares from overflowing. #}
{% macro finite(x) -%}
CASE WHEN {{ nbsql.is_usual(x) }} THEN {{ x }} WHEN {{ nbsql.is_finite(x) }} THEN sign({{ x }}) * 1e100 END
{%- endmacro %}

{% macro filled(x) %}nullif(trim({{ nbsql.as_text(x) }}), ''){% endmacro %}

{# The same where a number or a time is wanted, so that n/a and its like are missing too. #}
{% macro stated(x) %}{{ nbsql.unmarked('trim(' ~ nbsql.as_text(x) ~ ')') }}{% endmacro %}

{# A column may bring that ready made, as `stated`, where the formulas below would repeat it too often. #}
{% macro stated_cell(column) %}{{ column.get('stated') or nbsql.stated(column.sql) }}{% endmacro %}

{# A date or time, as a UTC timestamp without a zone. #}
{% macro moment(column) -%}
{% if nbsql.families()[column.type] == 'time' %}{{ nbsql.utc(column.sql, column.type) }}
{%- elif column.type in ('integer', 'number') %}{{ nbsql.from_epoch(nbsql.finite(nbsql.as_real(column.sql))) }}
{%- else %}{{ nbsql.written_moment(nbsql.stated_cell(column), column.get('name')) }}{% endif %}
{%- endmacro %}

{# Only ISO text is a time: a bare cast would read 13/02/24 as the year 13, and drop an offset. #}
{% macro written_moment(text, name) -%}
{% set start = nbsql.literal(('Column "' ~ name ~ '"' if name else 'A column') ~ ' must hold times like 2024-12-31 10:30, but holds "') -%}
CASE WHEN {{ nbsql.substitute(text, '^[0-9]{4}-[0-9]{1,2}-[0-9]', '') }} = {{ text }}
                THEN {{ nbsql.from_epoch(nbsql.as_real(nbsql.fail(start ~ ' || ' ~ text ~ " || '\". Cast it.'"))) }}
            WHEN {{ nbsql.substitute(text, ':[0-9.]+ *[-+A-Za-z]', '') }} <> {{ text }} THEN {{ nbsql.utc(nbsql.parsed_time(text, true), 'instant') }}
            ELSE {{ nbsql.utc(nbsql.parsed_time(text, false), 'time') }} END
{%- endmacro %}

{# A time of day, as the hours since midnight on its own clock. #}
{% macro clock_hours(column) -%}
{% set text = nbsql.without_offset(nbsql.as_text(column.sql) if column.type == 'clock' else nbsql.stated_cell(column)) -%}
{% set hours = nbsql.epoch(nbsql.parsed_time("'1970-01-01 ' || " ~ text ~ " || CASE WHEN " ~ text ~ " LIKE '%:%:%' THEN '' ELSE ':00' END", false)) ~ ' / 3600' -%}
{% set start = nbsql.literal(('Column "' ~ column.name ~ '"' if column.get('name') else 'A column') ~ ' must hold times of day like 14:35, but holds "') -%}
{% if column.type == 'clock' %}{{ hours }}{% else -%}
CASE WHEN NOT {{ nbsql.spelt_as(text, nbsql.clock_pattern() ~ '|24:00(:00)?') }}
                THEN {{ nbsql.as_real(nbsql.fail(start ~ ' || ' ~ text ~ " || '\". Cast it.'")) }} ELSE {{ hours }} END
{%- endif %}
{%- endmacro %}

{# 20240101 could be a day or a count of seconds, so where a time is wanted, a number must be missing. #}
{% macro no_number(x, name) -%}
CASE WHEN {{ nbsql.is_finite(nbsql.as_real(x)) }} THEN {{ nbsql.as_real(nbsql.fail(nbsql.literal(
    ('Column "' ~ name ~ '"' if name else 'A column') ~ ' holds numbers, but the model learnt it as time. Cast it.'))) }} END
{%- endmacro %}

{% macro number(column) -%}
{% if column.type == 'integer' %}{{ nbsql.as_real(column.sql) }}
{%- elif column.type == 'number' %}{{ nbsql.finite(nbsql.as_real(column.sql)) }}
{%- elif column.type == 'boolean' %}{{ nbsql.as_real(nbsql.as_integer(column.sql)) }}
{%- elif column.wanted == 'clock' %}{{ nbsql.clock_hours(column) }}
{%- elif column.wanted == 'time' %}{{ nbsql.epoch(nbsql.moment(column)) }}
{%- elif column.wanted == 'boolean' %}{{ nbsql.as_real(nbsql.as_integer('CAST(' ~ nbsql.filled(column.sql) ~ ' AS BOOLEAN)')) }}
{%- else %}{{ nbsql.finite(nbsql.parsed_real(nbsql.stated_cell(column), column.get('name'))) }}{% endif %}
{%- endmacro %}

{# 1, 1.0 and 1.00 are one key. Going through text keeps a FLOAT's 0.1 at 0.1, and the decimal evens out the
   engines' notations. Outside its range, the exponent form is evened out instead. #}
{% macro number_key(text, x) -%}
CASE WHEN NOT {{ nbsql.is_finite(x) }} THEN NULL WHEN {{ x }} = 0 THEN '0'
            WHEN abs({{ x }}) >= 1e-6 AND abs({{ x }}) < 1e20
                THEN {{ nbsql.substitute(nbsql.fixed_point(nbsql.fewest_digits(text)), '[.]?0*$', '') }}
            ELSE {{ nbsql.exponent_key(nbsql.fewest_digits(nbsql.as_text(x))) }} END
{%- endmacro %}

{% macro exponent_key(text) %}{{ nbsql.substitute(nbsql.substitute('lower(' ~ text ~ ')', '([.]0)?e[+]?0*', 'e'), 'e-0+', 'e-') }}{% endmacro %}

{# The key of a decimal that nbsql.number_key might round: one with more than `digits` digits that matter, or of 1e20
   or more. NULL for any other. #}
{% macro long_key(text, x, digits) -%}
CASE WHEN length({{ text }}) > {{ digits }} THEN CASE WHEN {{ nbsql.substitute(text, '^-?[0-9]+([.][0-9]+)?$', '') }} = ''
                AND (abs({{ x }}) >= 1e20 OR length({{ nbsql.substitute("replace(" ~ text ~ ", '.', '')", '^[-0]+|0+$', '') }}) > {{ digits }})
            THEN {{ nbsql.substitute(text ~ ' || CASE WHEN ' ~ text ~ " LIKE '%.%' THEN '' ELSE '.' END", '[.]?0*$', '') }} END END
{%- endmacro %}

{# Whether a number's key has digits that nbsql.number_key would have rounded away. #}
{% macro is_long(key) %}length({{ key }}) > 20 AND {{ nbsql.substitute(key, '^-?([0-9]{21}|[0-9]*[.][0-9]{19})', '') }} <> {{ key }}{% endmacro %}

{# `digits` for nbsql.long_key. A key always holds 12. Other text may be a double's, which has up to 17 and must
   get the double's key. #}
{% macro long_digits(declared) %}
    {{ return(12 if declared.startswith(('DECIMAL', 'NUMERIC', 'NUMBER')) else none if declared.startswith(('DOUBLE', 'FLOAT', 'REAL')) else 17) }}
{% endmacro %}

{% macro exact_key(text, x, digits) -%}
{{ 'coalesce(' ~ nbsql.long_key(text, x, digits) ~ ',\n            ' ~ nbsql.number_key(text, x) ~ ')' if digits else nbsql.number_key(text, x) }}
{%- endmacro %}

{# A number's text in a file, less what cannot tell two codes apart: +01.0 is 1, but 1.10 is not 1.1. DuckDB only. #}
{% macro spelling(text) %}regexp_replace(regexp_replace({{ text }}, '[.]0*$', ''), '^[-+]?0*$|^[+]?0*|^(-)0*', '\1'){% endmacro %}

{% macro time_key(moment) %}replace(replace({{ nbsql.time_text(moment) }} || '|', ' 00:00:00|', ''), '|', ''){% endmacro %}

{# The text under which a category or class is counted: the same on every engine. NULL when missing. #}
{% macro key(column) -%}
{% set text = nbsql.as_text(column.sql) -%}
{% if column.type in ('list', 'map') %}{{ nbsql.refuse(nbsql.not_single(column.name)) }}
{%- elif column.wanted == 'time' or column.type in ('time', 'instant') %}{{ nbsql.time_key(nbsql.moment(column)) }}
{%- elif column.type == 'boolean' -%}
    {#- A CSV reader may have turned the model's Yes and No into booleans. -#}
    CASE WHEN {{ column.sql }} THEN {{ nbsql.literal(column.words.get('true', 'true')) }} WHEN NOT {{ column.sql }} THEN {{ nbsql.literal(column.words.get('false', 'false')) }} END
{%- elif column.wanted == 'boolean' %}{{ nbsql.boolean_key(nbsql.key(dict(column, wanted='text'))) }}
{%- elif column.type == 'integer' %}{{ text }}
{%- elif column.type == 'number' %}{{ nbsql.exact_key(text, nbsql.as_real(column.sql), column.get('digits')) }}
{%- elif column.wanted == 'number' %}{{ nbsql.exact_key(nbsql.stated_cell(column), nbsql.as_real(nbsql.stated_cell(column)), column.get('digits')) }}
{%- else %}{{ nbsql.nfc(column.sql if column.type == 'text' else nbsql.uncollated(text, '')) }}{% endif %}
{%- endmacro %}

{% macro boolean_key(text) -%}
CASE WHEN lower({{ text }}) IN ({{ nbsql.true_words() }}) THEN 'true' WHEN lower({{ text }}) IN ({{ nbsql.false_words() }}) THEN 'false' ELSE {{ text }} END
{%- endmacro %}

{# What is left of a category without its letter case, width, outer spaces, leading zeros and closing period. #}
{% macro loosely(key) -%}
{% set narrow = 'CASE WHEN ' ~ nbsql.is_ascii(key) ~ ' THEN ' ~ key ~ ' ELSE translate(lower(' ~ key ~ "), 'ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ０１２３４５６７８９', 'abcdefghijklmnopqrstuvwxyz0123456789') END" -%}
{{ nbsql.substitute("trim(TRAILING '.' FROM lower(trim(" ~ narrow ~ ')))', '^0+([0-9])', '\\1') }}
{%- endmacro %}

{% macro missing_key() %}'(missing)'{% endmacro %}

{# Several keys in one text, joined by |. Inside a key, \ is written \\ and | is written \p; NULL is \N. #}
{% macro escaped(key) -%}
replace(replace({{ key }}, {{ nbsql.literal('\\') }}, {{ nbsql.literal('\\\\') }}), '|', {{ nbsql.literal('\\p') }})
{%- endmacro %}

{% macro group_part(key) %}coalesce({{ nbsql.escaped(key) }}, {{ nbsql.literal('\\N') }}){% endmacro %}

{# An interaction's value: NULL unless every member is present. #}
{% macro joint_key(keys) %}{{ nbsql.each(keys, nbsql.escaped) | join(" || '|' || ") }}{% endmacro %}

{# One member's key (1, 2 or 3) in an interaction's value. It holds no |, so | can stand in for \ meanwhile. #}
{% macro member_key(value, position) -%}
replace(replace(replace(replace({{ nbsql.piece(value, position) }}, {{ nbsql.literal('\\\\') }}, '|b'), {{ nbsql.literal('\\p') }}, '|p'), '|b', {{ nbsql.literal('\\') }}), '|p', '|')
{%- endmacro %}

{# A missing weight equals no row, as any missing value contributes nothing. #}
{% macro checked_weight(x, name) -%}
CASE WHEN {{ x }} < 0 THEN {{ nbsql.fail("'The weight column \"' || " ~ name ~ " || '\" holds a negative number.'") }} ELSE {{ x }} END
{%- endmacro %}
