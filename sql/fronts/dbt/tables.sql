{% macro tables(model) -%}
{{ nbsql.inspected('tables', model) }}
{%- endmacro %}
