{% macro forget(model, source, where=none) -%}
{% if nbsql.ready([model, source]) -%}
{{ nbsql.forget_query(*nbsql.recounting(model, source, where, false)) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
