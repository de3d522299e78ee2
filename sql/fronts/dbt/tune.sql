{# The search runs just before dbt runs the model. The query that it returns counts every row under the chosen settings. #}
{% macro tune(source, label, where=none) -%}
{% if 'settings' in kwargs %}{{ nbsql.refuse(nbsql.no_settings_to_tune()) }}{% endif -%}
{% do nbsql.check_names('tune', kwargs, ['label', 'where']) -%}
{% if execute and target.type != 'duckdb' -%}
    {% do nbsql.check_adapter() -%}
    {{ nbsql.refuse('nbsql.tune searches in DuckDB, so on ' ~ target.type ~ ' it takes two steps. Tune once, into a table: '
        ~ ('nbsql tune TABLE --label ' ~ label ~ ' --db ' ~ {'postgres': 'postgresql'}.get(target.type, target.type) ~ '://... --out tuned_model' if target.type != 'spark'
            else 'nbsql.tune(TABLE, "' ~ label ~ '", con=spark).save("tuned_model") in Python, or nbsql tune on the command line for Parquet files')
        ~ ". Then declare that table as a source, and recount it here: nbsql.train(..., settings=source(..., 'tuned_model')).") }}
{%- endif -%}
{% if not nbsql.ready([source]) %}{{ nbsql.placeholder() }}
{%- else -%}
    {% set rows, options = nbsql.counted_source(source, where), dict(kwargs, label=label) -%}
    {% if nbsql.emptied([source]) %}{{ nbsql.no_counts('model', rows, options, tuning=true) }}
    {%- elif nbsql.skips_fitting() -%}
        {% do nbsql.textbook_to_tune(rows, options) -%}
{{ nbsql.unfitted() }}
    {%- else -%}
        {% set textbook = nbsql.textbook_to_tune(rows, options) -%}
        {% do nbsql.fetched(nbsql.census(rows, nbsql.surveyed(rows, textbook, complete=true), false)) -%}
        {% set settings = nbsql.fetched(nbsql.tuning_query(rows, options, textbook)) -%}
        {% for row in settings if row.part == 'caution' %}{% do exceptions.warn('nbsql: ' ~ row.value) %}{% endfor -%}
{{ nbsql.count(rows, nbsql.surveyed(rows, settings, complete=true)) }}
    {%- endif -%}
{% endif %}
{%- endmacro %}

{# The settings that the search starts from. #}
{% macro textbook_to_tune(source, options) %}
    {% do nbsql.find_fields(source, options) %}
    {{ return(nbsql.found_settings(source, options, tuning=true, mistyped_columns=nbsql.found_mistyped_columns(source, options, nbsql.fetched))) }}
{% endmacro %}
