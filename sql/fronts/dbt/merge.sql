{% macro merge(models) -%}
{% set all = (models if models is sequence and models is not string and models is not mapping else [models]) | list + varargs | list -%}
{% if not nbsql.ready(all) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied(all) %}{{ nbsql.no_rows('model', all[0], own=nbsql.no_batch(all)) }}
{%- else -%}
    {% set parts = nbsql.each(all, nbsql.model_part) -%}
    {% set outline = nbsql.found_outline('(' ~ nbsql.stacked_to_merge(parts | map(attribute='rows') | list) ~ ')') -%}
{{ nbsql.combination('add', parts, outline.decay) }}
{%- endif %}
{%- endmacro %}
