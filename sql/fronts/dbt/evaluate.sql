{% macro evaluate(model, source, per_class=false) -%}
{{ nbsql.measured('evaluate', 'per_class' if per_class else 'overall', model, source, kwargs) }}
{%- endmacro %}
