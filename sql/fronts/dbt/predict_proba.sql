{% macro predict_proba(model, source, where=none) -%}
{{ nbsql.scoring('predict_proba', model, source, where, kwargs) }}
{%- endmacro %}
