{# For exports only, and only what the wide plan needs for categories, numbers and times.
   It keeps to GoogleSQL's own names of types, such as INT64, since the reference engine that tests it lacks BigQuery's aliases. #}

{% macro bigquery_escaped(text, quote) -%}
{{ quote }}{{ nbsql.spelt_controls(text | replace('\\', '\\\\') | replace(quote, '\\' ~ quote) | replace('\n', '\\n'), '\\u%04x') }}{{ quote }}
{%- endmacro %}
{% macro bigquery__identifier(name) %}{{ nbsql.bigquery_escaped(name, '`') }}{% endmacro %}
{% macro bigquery__literal(text) %}{{ nbsql.bigquery_escaped(text, "'") }}{% endmacro %}
{% macro bigquery__as_text(x) %}CAST({{ x }} AS STRING){% endmacro %}
{% macro bigquery__as_integer(x) %}CAST({{ x }} AS INT64){% endmacro %}
{% macro bigquery__as_real(x) %}CAST({{ x }} AS FLOAT64){% endmacro %}
{% macro bigquery__bin_number(text) %}SAFE_CAST({{ text }} AS INT64){% endmacro %}

{# A cast writes 15 digits or else 17, where 16 may do. #}
{% macro bigquery__fewest_digits(text) -%}
{% set x = nbsql.as_real(text) -%}
{% set shorter = "FORMAT('%.16g', " ~ x ~ ')' -%}
CASE WHEN REGEXP_CONTAINS({{ text }}, '[1-9][0-9.]{17}|[.]0*[1-9][0-9]{16}') AND {{ nbsql.as_real(shorter) }} = {{ x }} THEN {{ shorter }} ELSE {{ text }} END
{%- endmacro %}

{# A cast takes no precision or scale. #}
{% macro bigquery__fixed_point(text) %}FORMAT('%.18f', CAST({{ text }} AS BIGNUMERIC)){% endmacro %}

{# A DATETIME has no zone. A cast between it and a TIMESTAMP uses the default zone, which is UTC unless a script or project sets another. #}
{% macro bigquery__utc(x, type) %}{{ 'DATETIME(CAST(' ~ x ~ " AS TIMESTAMP), 'UTC')" if type == 'instant' else 'CAST(' ~ x ~ ' AS DATETIME)' }}{% endmacro %}
{% macro bigquery__parsed_time(text, zoned) %}CAST({{ text }} AS {{ 'TIMESTAMP' if zoned else 'DATETIME' }}){% endmacro %}
{% macro bigquery__local(x, zone) %}DATETIME(TIMESTAMP({{ x }}, 'UTC'), {{ zone }}){% endmacro %}
{% macro bigquery__epoch(x) %}UNIX_MICROS(TIMESTAMP({{ x }}, 'UTC')) / 1e6{% endmacro %}
{% macro bigquery__from_epoch(x) %}DATETIME(TIMESTAMP_MICROS(CAST({{ x }} * 1e6 AS INT64)), 'UTC'){% endmacro %}
{% macro bigquery__time_text(x) %}RTRIM(RTRIM(FORMAT_DATETIME('%Y-%m-%d %H:%M:%E6S', {{ x }}), '0'), '.'){% endmacro %}

{# DAYOFWEEK would start from Sunday. #}
{% macro bigquery__time_part(part, x) -%}
{% if part == 'weekday' %}CAST(FORMAT_DATETIME('%u', {{ x }}) AS INT64){% else %}EXTRACT({{ part | upper }} FROM {{ x }}){% endif %}
{%- endmacro %}

{% macro bigquery__nfc(x) %}NORMALIZE({{ x }}, NFC){% endmacro %}
{% macro bigquery__piece(text, position) %}SPLIT({{ text }} || '||', '|')[SAFE_ORDINAL({{ position }})]{% endmacro %}
{% macro bigquery__substitute(x, pattern, replacement) %}REGEXP_REPLACE({{ x }}, {{ nbsql.literal(pattern) }}, {{ nbsql.literal(replacement) }}){% endmacro %}

{# There is no VALUES, and `lookup` is a reserved word. #}
{% macro bigquery__constant_rows(names, rows) -%}
SELECT * FROM UNNEST([
        STRUCT({% for name in names %}{{ '' if loop.first else ', ' }}{{ rows[0][loop.index0] }} AS {{ nbsql.identifier(name) }}{% endfor %})
        {%- for row in rows[1:] %},
        ({{ row | join(', ') }}){% endfor %}
    ])
{%- endmacro %}
{% macro bigquery__all_but(query, names) -%}
SELECT * EXCEPT ({{ names | join(', ') }}) FROM (
{{ query }}
)
{%- endmacro %}
{% macro bigquery__fail(message) %}CAST(ERROR('nbsql: ' || {{ message }}) AS FLOAT64){% endmacro %}
