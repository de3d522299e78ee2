{% macro check(model, source) -%}
{% if nbsql.ready([model, source]) -%}
{% set outline = nbsql.found_outline([model]) -%}
{{ nbsql.check_query({'source': nbsql.found_source(source), 'outline': outline, 'ordered': false, 'group': none,
    'tables': nbsql.check_tables_from(nbsql.model_rows(model), outline)}) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}

{# dbt calls the table under test `model`, so the classifier goes by `against`. #}
{% test check(model, against, max_missing=0.5, max_unseen=0.5, max_drift=0.3) %}
{% if nbsql.ready([against, model]) -%}
SELECT * FROM (
{{ nbsql.check(against, model) }}
) AS nbsql_checked
WHERE missing > {{ nbsql.real(max_missing) }} OR unseen > {{ nbsql.real(max_unseen) }} OR drift > {{ nbsql.real(max_drift) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{% endtest %}
