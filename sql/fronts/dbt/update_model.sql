{# dbt holds a package's macros in a dict, so nbsql.update would be that dict's own method. #}
{% macro update_model(model, source, where=none) -%}
{% if nbsql.ready([model, source]) -%}
{{ nbsql.merge_query(nbsql.recounting(model, source, where, true)) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
