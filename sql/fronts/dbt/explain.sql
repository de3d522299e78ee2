{% macro explain(model, source, where=none) -%}
{{ nbsql.scoring('explain', model, source, where, kwargs) }}
{%- endmacro %}
