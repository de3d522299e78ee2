{# For exports only, and only what the wide plan needs for categories, numbers and times. Written from Snowflake's manual. #}

{# A name that was created without quotes is held in upper case. #}
{% macro snowflake__identifier(name) %}{{ nbsql.default__identifier(name | upper if name.isidentifier() and name.isascii() else name) }}{% endmacro %}
{% macro snowflake__literal(text) %}{{ nbsql.default__literal(nbsql.spelt_controls(text | replace('\\', '\\\\'), '\\u%04x')) }}{% endmacro %}

{# Bare constants in VALUES would be given one fixed-point type, which may not hold them all. #}
{% macro snowflake__real(digits) %}CAST('{{ digits }}' AS DOUBLE){% endmacro %}
{% macro snowflake__bin_number(text) %}TRY_CAST({{ text }} AS INT){% endmacro %}

{# Adding nothing turns a DATE into a timestamp, and leaves any other as it is. #}
{% macro snowflake__utc(x, type) %}TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, {{ x }})), 6){% endmacro %}
{% macro snowflake__parsed_time(text, zoned) %}CAST({{ text }} AS {{ 'TIMESTAMP_TZ' if zoned else 'TIMESTAMP_NTZ' }}){% endmacro %}
{% macro snowflake__local(x, zone) %}CONVERT_TIMEZONE('UTC', {{ zone }}, {{ x }}){% endmacro %}
{% macro snowflake__epoch(x) %}CAST(DATE_PART(EPOCH_MICROSECOND, {{ x }}) AS DOUBLE) / 1e6{% endmacro %}
{% macro snowflake__from_epoch(x) %}TO_TIMESTAMP_NTZ(CAST({{ x }} * 1e6 AS BIGINT), 6){% endmacro %}
{% macro snowflake__time_text(x) %}RTRIM(RTRIM(TO_CHAR({{ x }}, 'YYYY-MM-DD HH24:MI:SS.FF6'), '0'), '.'){% endmacro %}
{% macro snowflake__time_part(part, x) %}{{ 'DAYOFWEEKISO' if part == 'weekday' else part | upper }}({{ x }}){% endmacro %}

{# No function normalises Unicode, so an export lists each category in both forms. #}
{% macro snowflake__nfc(x) %}{{ x }}{% endmacro %}

{# Every match is replaced unless it is told otherwise. A pattern cannot hold flags. #}
{% macro snowflake__substitute(x, pattern, replacement) -%}
REGEXP_REPLACE({{ x }}, {{ nbsql.literal(pattern.removeprefix('(?i)')) }}, {{ nbsql.literal(replacement) }}{{ ", 1, 0, 'i'" if pattern.startswith('(?i)') else '' }})
{%- endmacro %}

{% macro snowflake__all_but(query, names) -%}
SELECT * EXCLUDE ({{ names | join(', ') }}) FROM (
{{ query }}
)
{%- endmacro %}

{% macro snowflake__struct_field(struct, name) %}{{ nbsql.refuse('A field of a struct cannot be translated to snowflake. Select it as a column, under its dotted name.') }}{% endmacro %}
