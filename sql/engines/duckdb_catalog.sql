{# What Python asks DuckDB about a connection, and about the tables and files that a name or a query means. #}

{# The settings that a cursor does not inherit, and can be given. #}
{% macro duck_cursor_settings() -%}
SELECT name, value FROM duckdb_settings() WHERE name IN ('search_path', 'TimeZone', 'Calendar')
{%- endmacro %}

{# Those, and whether the connection gives Arrow string views, and draws a progress bar that can be turned off. #}
{% macro duck_connection_settings() -%}
{{ nbsql.duck_cursor_settings() }}
UNION ALL
SELECT 'string views', CAST(current_setting('produce_arrow_string_view') AS VARCHAR)
UNION ALL
SELECT 'bar', CAST(
    current_setting('enable_progress_bar') AND current_setting('enable_progress_bar_print') AND NOT current_setting('lock_configuration')
    AS VARCHAR
)
{%- endmacro %}

{# Whether a query may name a Python object. #}
{% macro duck_sees_objects() -%}
SELECT current_setting('enable_external_access') AND current_setting('python_enable_replacements')
{%- endmacro %}

{# The database and schema in which CREATE TABLE would put a name of one or two parts. The first of two is a schema on the
   search path, or else a database, or else a schema of the current database. #}
{% macro duck_schema_for(parts) -%}
{% if parts | length == 1 -%}
SELECT current_database(), current_schema()
{%- else -%}
{% set first = nbsql.literal(parts[0] | lower) -%}
WITH nbsql_meanings AS (
    SELECT database_name, {{ first }} AS schema_name, CASE WHEN database_name = current_database() THEN 1 ELSE 2 END AS preference
    FROM duckdb_databases()
    WHERE NOT internal AND in_search_path(database_name, {{ first }})
    UNION ALL
    SELECT database_name, 'main', 3
    FROM duckdb_databases()
    WHERE lower(database_name) = {{ first }}
    UNION ALL
    SELECT current_database(), {{ first }}, 4
)
SELECT database_name, schema_name FROM nbsql_meanings ORDER BY preference ASC LIMIT 1
{%- endif %}
{%- endmacro %}

{% macro duck_table_macros(name) -%}
SELECT macro_definition, parameters
FROM duckdb_functions()
WHERE function_type = 'table_macro' AND lower(function_name) = {{ nbsql.literal(name) }}
{%- endmacro %}
