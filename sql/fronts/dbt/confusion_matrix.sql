{% macro confusion_matrix(model, source) -%}
{{ nbsql.measured('confusion_matrix', 'confusion_matrix', model, source, kwargs) }}
{%- endmacro %}
