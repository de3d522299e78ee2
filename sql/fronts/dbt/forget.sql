{% macro forget(model, source, where=none, batch=none) -%}
{{ nbsql.recounting('forget', model, source, where, batch) }}
{%- endmacro %}
