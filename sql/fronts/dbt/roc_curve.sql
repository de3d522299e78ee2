{% macro roc_curve(model, source) -%}
{{ nbsql.measured('roc_curve', 'roc_curve', model, source, kwargs) }}
{%- endmacro %}
