{% macro evaluate(model, source, per_class=false, where=none) -%}
{{ nbsql.scoring('evaluate', model, source, where, dict(kwargs, per_class=per_class)) }}
{%- endmacro %}
