{% macro explain(model, source, where=none) -%}
{{ nbsql.scoring('explain', 'explain', model, source, where, kwargs) }}
{%- endmacro %}
