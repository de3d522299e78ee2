{% macro merge(models) -%}
{% set all = (models if models is sequence and models is not string and models is not mapping else [models]) | list + varargs | list -%}
{% if not nbsql.ready(all) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied(all) %}{{ nbsql.no_rows('model', all[0]) }}
{%- else -%}
    {% set parts = [] -%}
    {% for model in all %}{% do parts.append(nbsql.model_rows(model)) %}{% endfor -%}
    {% do nbsql.found_outline(parts) -%}
{{ nbsql.merge_query(parts) }}
{%- endif %}
{%- endmacro %}
