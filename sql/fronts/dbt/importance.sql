{% macro importance(model, top=10, per=none) -%}
{{ nbsql.inspected('importance', model, {'top': top, 'per': per}) }}
{%- endmacro %}
