{% macro cross_validate(source, label, where=none) -%}
{{ nbsql.across_folds('cross_validate', source, label, where, kwargs) }}
{%- endmacro %}
