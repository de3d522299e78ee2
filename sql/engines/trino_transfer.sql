{# Rows of constants, from a JSON list for each. Trino analyses each cell of a VALUES, but takes JSON as one constant.
   The LIMIT tells it that the rows are few. `types` maps each column's name to its type. #}
{% macro trino_json_rows(types, lines) -%}
{% set fields = [] -%}
{% for name in types %}{% do fields.append('c' ~ loop.index0) %}{% endfor -%}
{% set json = nbsql.spelt_controls('[' ~ lines | join(',') ~ ']', '\\u%04x') -%}
SELECT {% for name, type in types.items() -%}
    CAST({{ 'json_parse(' ~ fields[loop.index0] ~ ')' if type.startswith('ARRAY') else fields[loop.index0] }} AS {{ type }}) AS {{ nbsql.identifier(name) }}{{ ', ' if not loop.last else '' }}
{%- endfor %} FROM UNNEST(CAST(json_parse({{ nbsql.default__literal(json) }}) AS ARRAY(ROW({{ fields | join(' VARCHAR, ') }} VARCHAR)))) AS nbsql_values({{ fields | join(', ') }}) LIMIT {{ lines | length }}
{%- endmacro %}
