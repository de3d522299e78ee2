{% macro forget(model, source, where=none) -%}
{% if nbsql.ready([model, source]) -%}
{% set spec = nbsql.found_spec([model]) -%}
{{ nbsql.forget_query(nbsql.still_read_as(nbsql.model_rows(model), spec), '(' ~ nbsql.counting(nbsql.found_source(source, where), spec.label, {}, spec) ~ ')') }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
