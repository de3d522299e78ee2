{% macro importance(model, top=10) -%}
{{ nbsql.inspected('importance', model, {'top': top}) }}
{%- endmacro %}
