{% macro predict(model, source, where=none) -%}
{{ nbsql.scoring('predict', model, source, where, kwargs) }}
{%- endmacro %}
