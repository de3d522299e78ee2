{% macro train(source, label, batch=none, where=none) -%}
{% do nbsql.check_names('train', kwargs, ['label', 'where']) -%}
{% set relations = [source, kwargs.get('settings')] -%}
{% if not nbsql.ready(relations) %}{{ nbsql.placeholder() }}
{%- else -%}
    {% set rows, options = nbsql.found_source(source, where), dict(kwargs if batch is none else nbsql.excluding(kwargs, batch), label=label) -%}
    {% set key = none if batch is none else nbsql.readable(nbsql.column(rows, batch, 'named as batch'), none).sql -%}
    {% if nbsql.emptied(relations) %}{{ nbsql.no_counts('model', rows, options, key) }}
    {#- dbt matches a unique_key with =, so a NULL batch would be added again on every run. #}
    {%- elif key and run_query('SELECT count(*) FROM ' ~ rows.sql ~ ' AS nbsql_source WHERE ' ~ key ~ ' IS NULL').rows[0][0] %}{{ nbsql.refuse(nbsql.null_batch(batch)) }}
    {%- else %}{% set outline = nbsql.training_outline(rows, options) %}{{ nbsql.count(rows, outline, key, size=outline.rows) }}{% endif -%}
{% endif %}
{%- endmacro %}
