{# dbt holds a package's macros in a dict, so nbsql.update would be that dict's own method. #}
{% macro update_model(model, source, where=none) -%}
{% if nbsql.ready([model, source]) -%}
{% set spec = nbsql.found_spec([model], may_be_empty=true) -%}
{{ nbsql.merge_query([nbsql.still_read_as(nbsql.model_rows(model), spec), '(' ~ nbsql.counting(nbsql.found_source(source, where), spec.label, {}, spec) ~ ')']) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
