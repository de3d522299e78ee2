{% macro predict(model, source, where=none) -%}
{{ nbsql.scoring('predict', 'predict', model, source, where, kwargs) }}
{%- endmacro %}
