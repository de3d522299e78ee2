{% macro thresholds(model, source, where=none) -%}
{{ nbsql.scoring('thresholds', model, source, where, kwargs) }}
{%- endmacro %}
