{% macro info(model) -%}
{{ nbsql.inspected('info', model) }}
{%- endmacro %}
