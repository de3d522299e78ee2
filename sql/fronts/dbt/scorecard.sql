{% macro scorecard(model) -%}
{{ nbsql.inspected('scorecard', model) }}
{%- endmacro %}
