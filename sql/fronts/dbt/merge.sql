{% macro merge(models) -%}
{% set all = (models if models is sequence and models is not string and models is not mapping else [models]) | list + varargs | list -%}
{% if nbsql.ready(all) -%}
{% do nbsql.found_outline(all) -%}
{% set parts = [] -%}
{% for model in all %}{% do parts.append(nbsql.model_rows(model)) %}{% endfor -%}
{{ nbsql.merge_query(parts) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
