{# dbt holds a package's macros in a dict, so nbsql.update would be that dict's own method. #}
{% macro update_model(model, source, where=none, batch=none) -%}
{{ nbsql.recounting('update', model, source, where, batch) }}
{%- endmacro %}
