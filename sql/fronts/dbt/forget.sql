{% macro forget(model, source, where=none) -%}
{{ nbsql.recounting('forget', model, source, where) }}
{%- endmacro %}
