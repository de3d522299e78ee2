{% macro predict(model, source) -%}
{% if nbsql.ready_to_score(model, source) -%}
{{ nbsql.predict_query(nbsql.found_job('predict', model, source, kwargs)) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
