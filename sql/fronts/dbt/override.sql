{# The rows are matched to the scorecard's lines as dbt compiles the model. The query that it returns adds the result to the model. #}
{% macro override(model, source, where=none) -%}
{% if not nbsql.ready_to_score([model, source]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model, source]) %}{{ nbsql.no_rows('model', model, own=nbsql.no_batch([model])) }}
{%- else -%}
    {% set stored = nbsql.model_part(model) -%}
    {% do nbsql.must_be_table() %}{% do nbsql.found_outline(stored.rows) -%}
    {% set changes = nbsql.fetched(nbsql.override_changes(stored.rows, nbsql.asked_overrides(nbsql.found_source(source, where)), nbsql.stage)) -%}
SELECT * FROM ({{ nbsql.overridden(stored.sql, nbsql.settings_table(changes), stored.batch) if changes else stored.sql }}) AS nbsql_overridden
{%- endif %}
{%- endmacro %}
