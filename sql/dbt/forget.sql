{% macro forget(model, source, where=none) -%}
{% if nbsql.ready([model, source]) -%}
{% set spec = nbsql.found_spec([model]) -%}
{{ nbsql.forget_query(nbsql.model_rows(model), '(' ~ nbsql.counting(nbsql.found_source(source, where), spec.label, {}, spec) ~ ')') }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
