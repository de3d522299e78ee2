{% macro evaluate(model, source, per_class=false, where=none) -%}
{{ nbsql.scoring('evaluate', 'per_class' if per_class else 'overall', model, source, where, kwargs) }}
{%- endmacro %}
