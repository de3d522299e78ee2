{% macro predict_proba(model, source) -%}
{% if nbsql.ready_to_score(model, source) -%}
{{ nbsql.predict_query(nbsql.found_job('predict_proba', model, source, kwargs), long=true) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
