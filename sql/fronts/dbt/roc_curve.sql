{% macro roc_curve(model, source, where=none) -%}
{{ nbsql.scoring('roc_curve', model, source, where, kwargs) }}
{%- endmacro %}
