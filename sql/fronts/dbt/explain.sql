{% macro explain(model, source) -%}
{% if nbsql.ready_to_score(model, source) -%}
{{ nbsql.explain_query(nbsql.found_job('explain', model, source, kwargs), kwargs.get('top')) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
