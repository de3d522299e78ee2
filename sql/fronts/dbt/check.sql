{% macro check(model, source, where=none) -%}
{% do nbsql.check_names('check', kwargs, ['where']) -%}
{{ nbsql.checking(model, source, where, kwargs) }}
{%- endmacro %}

{% macro checking(model, source, where, options, test=false) -%}
{% if not nbsql.ready([model, source]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model, source]) %}{{ nbsql.no_rows('check', model, nbsql.found_source(source, where), options) }}
{%- else -%}
    {% set stored = nbsql.model_rows(model) -%}
    {% set outline = nbsql.found_outline(stored) -%}
    {% do nbsql.found_choices('check', stored, options) -%}
    {% if nbsql.stages_more() %}{% do nbsql.must_be_table() %}{% endif -%}
{{ nbsql.check_query({'source': nbsql.found_source(source, where), 'outline': outline,
    'tables': nbsql.check_tables_from(stored, none if nbsql.stages_more() else outline)}, options, test=test) }}
{%- endif %}
{%- endmacro %}

{# dbt calls the table under test `model`, so the classifier goes by `against`. max_missing is a share of the values that the rate in
   training would leave present, and the loss must be more than three standard errors, or a small batch of a sparse column would fail. #}
{% test check(model, against, max_missing=0.5, max_unseen=0.5, max_drift=0.3) %}
{% if nbsql.ready([against, model]) and not nbsql.emptied([against, model]) -%}
SELECT feature, kind, missing, unseen, drift, trained_missing, unseen_example, near_miss FROM (
    SELECT *, coalesce(trained_missing, 0) AS usual FROM (
{{ nbsql.checking(against, model, none, {'per': 'column'}, test=true) }}
    ) AS nbsql_found
) AS nbsql_checked
WHERE missing - usual > greatest({{ nbsql.real(max_missing) }} * (1 - usual), 3 * sqrt(usual * (1 - usual) / nullif(all_rows, 0))) + 1e-12
    OR unseen > {{ nbsql.real(max_unseen) }} OR drift > {{ nbsql.real(max_drift) }}
{%- else %}{{ nbsql.placeholder() }} WHERE false{% endif %}
{% endtest %}
