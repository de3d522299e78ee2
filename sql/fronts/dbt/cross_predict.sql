{% macro cross_predict(source, label, where=none) -%}
{{ nbsql.across_folds('cross_predict', source, label, where, kwargs) }}
{%- endmacro %}
