{% macro confusion_matrix(model, source, where=none) -%}
{{ nbsql.scoring('confusion_matrix', model, source, where, kwargs) }}
{%- endmacro %}
