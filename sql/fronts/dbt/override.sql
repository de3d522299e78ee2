{# The rows are matched to the scorecard's lines as dbt compiles the model. The query that it returns adds the result to the model.
   A view stops once the model has other bands. #}
{% macro override(model, source, where=none) -%}
{% if not nbsql.ready_to_score([model, source]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model, source]) %}{{ nbsql.no_rows('model', model, own=nbsql.no_batch([model])) }}
{%- else -%}
    {% set stored = nbsql.model_part(model) -%}
    {% do nbsql.must_be_table() -%}
    {% set outline = nbsql.found_outline(stored.rows) -%}
    {% set rows = nbsql.still_read_as(stored.sql, outline, stored.batch) if nbsql.is_view() else stored.sql -%}
    {% set changes = nbsql.fetched(nbsql.override_changes(stored.rows, nbsql.asked_overrides(nbsql.found_source(source, where)), nbsql.stage)) -%}
SELECT * FROM ({{ nbsql.overridden(rows, nbsql.settings_table(changes), stored.batch) if changes else stored.sql }}) AS nbsql_overridden
{%- endif %}
{%- endmacro %}
