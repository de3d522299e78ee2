{# From the name of a table or a file to its rows. `name` and `source` are SQL for that name. #}

{% macro has_ending(name, endings) %}regexp_matches(lower({{ name }}), '[.]({{ endings }})([?].*)?$'){% endmacro %}
{% macro is_path(name) %}{{ nbsql.has_ending(name, '(parquet|parq|pq|[ct]sv|json|jsonl|ndjson|xls[xmb]?|ods)([.](gz|zst))?') }}{% endmacro %}
{% macro runtime_is_parquet(name) %}{{ nbsql.has_ending(name, 'parquet|parq|pq') }}{% endmacro %}
{% macro is_csv(name) %}{{ nbsql.has_ending(name, '[ct]sv([.](gz|zst))?') }}{% endmacro %}
{% macro is_json(name) %}{{ nbsql.has_ending(name, '(json|jsonl|ndjson)([.](gz|zst))?') }}{% endmacro %}
{% macro is_text_file(name) %}{{ nbsql.is_csv(name) }} OR {{ nbsql.is_json(name) }}{% endmacro %}

{# Impala and old Hive do not mark Parquet's text as UTF-8, so DuckDB gives it as bytes. A macro cannot look at them while it is
   planned, and binary_as_string would fail on a picture that is only passed through. So they are decoded where they are used. #}
{% macro unmarked_text(cell) -%}
{% set bytes = 'TRY_CAST(' ~ cell ~ ' AS BLOB)' -%}
CASE
    WHEN encode(decode({{ bytes }}, 'replace')) <> {{ bytes }}
        THEN {{ nbsql.fail("'Column \"' || replace(alias(" ~ cell ~ "), 'nbsql__cell.', '') || '\" is BLOB, and holds bytes that are not text. Exclude it.'") }}
    ELSE decode({{ bytes }})
END
{%- endmacro %}

{# DuckDB would otherwise guess at a header, a quote and a sign for comments, and take a folder's name for a column. #}
{% macro csv_options() %}, header = true, quote = ''"'', comment = '''', union_by_name = true, hive_partitioning = false{% endmacro %}

{# SQL for the text that reads a name, to follow FROM. Types come from every row of every file, or a later 0.4 would be rounded to fit
   earlier whole numbers. As in Python, yes stays text, and 10:30 is text that is then read as a time of day. #}
{% macro runtime_scan(name) -%}
{% set path = nbsql.runtime_literal(name) -%}
CASE
    WHEN {{ nbsql.runtime_is_parquet(name) }} THEN 'read_parquet(' || {{ path }}
        || CASE WHEN regexp_matches({{ name }}, '[*?[]') THEN ', union_by_name = true)' ELSE ', hive_partitioning = false)' END
    WHEN {{ nbsql.is_csv(name) }} THEN 'read_csv(' || {{ path }} || '{{ nbsql.csv_options() }}, sample_size = -1,
        auto_type_candidates = [''BIGINT'', ''DOUBLE'', ''DATE'', ''TIMESTAMP'', ''TIMESTAMPTZ''])'
    WHEN {{ nbsql.is_json(name) }} THEN 'read_json(' || {{ path }} || ', sample_size = -1, union_by_name = true, hive_partitioning = false)'
    WHEN {{ nbsql.has_ending(name, 'xlsx|xlsm|xlsb|xls|ods') }}
        THEN {{ nbsql.fail("'The SQL macros do not read workbooks. Use Python or the command line, or save the sheet as CSV.'") }}
    ELSE 'query_table(' || {{ path }} || ')'
END
{%- endmacro %}

{# The same for a user's rows. As in Python, the text of a text file is trimmed, and a line of bare separators is no row. #}
{% macro runtime_rows_scan(source) -%}
{% set trimmed = "(SELECT CASE WHEN typeof(COLUMNS(*)) = 'VARCHAR' THEN cast_to_type(" ~ nbsql.tidied('CAST(COLUMNS(*) AS VARCHAR)', {}) ~ ', COLUMNS(*)) ELSE COLUMNS(*) END FROM ' -%}
CASE WHEN {{ nbsql.is_text_file(source) }} THEN {{ nbsql.literal(trimmed) }} ELSE '' END
    || {{ nbsql.runtime_scan(source) }}
    || CASE
        WHEN {{ nbsql.is_csv(source) }} THEN ' WHERE list_bool_or(list_value(UNPACK(COLUMNS(*) = COLUMNS(*)))) OR len(list_value(UNPACK(typeof(COLUMNS(*))))) = 1)'
        WHEN {{ nbsql.is_json(source) }} THEN ')'
        ELSE ''
    END
{%- endmacro %}

{# nbsql_source_rows, and the CTEs of nbsql.text_file and nbsql.runtime_mentioned. #}
{% macro runtime_source(a) -%}
nbsql_stored_rows AS MATERIALIZED (FROM query_table({{ a.source }})),
nbsql_source_rows AS NOT MATERIALIZED (
    FROM query(CASE
        WHEN {{ nbsql.is_path(a.source) }} THEN 'FROM ' || {{ nbsql.runtime_rows_scan(a.source) }}
        ELSE {{ nbsql.stored_if_sqlite(a.source, nbsql.table_query(a.source)) }}
    END)
    WHERE {{ nbsql.is_narrow_enough(a) }}
),
{{ nbsql.text_file(a.source) }},
{{ nbsql.runtime_mentioned(a) }}
{%- endmacro %}

{% macro table_query(source) %}'FROM query_table(' || {{ nbsql.runtime_literal(source) }} || ')'{% endmacro %}

{# DuckDB 1.5 fails when it copies a scan of SQLite to each use of a CTE. So this is SQL for the text of a query that reads such rows
   from nbsql_stored_rows, and any others by `query`. Only a plan in JSON tells in time, and only these two clients are sure to have JSON. #}
{% macro stored_if_sqlite(source, query) -%}
CASE
    WHEN starts_with(version(), 'v1.') AND regexp_matches(current_setting('duckdb_api'), '^(python|cli)')
    THEN 'FROM query(CASE WHEN contains(json_serialize_plan(' || {{ nbsql.runtime_literal(nbsql.table_query(source)) }}
        || '), ''"sqlite_scan"'') THEN ''FROM nbsql_stored_rows'' ELSE ' || {{ nbsql.runtime_literal(query) }} || ' END)'
    ELSE {{ query }}
END
{%- endmacro %}

{# True, or an error if there are too many columns. Planning takes time and memory for each, so the error must come before that.
   DuckDB works out the digits of round as it reads the query, and a failed cast quotes its input. #}
{% macro is_narrow_enough(a) -%}
{% set width, most = 'len(list_value(UNPACK(typeof(COLUMNS(*)))))', nbsql.limits().features -%}
round(1.0, CAST(CASE
    {%- if 'features' in a %}
    {#- Up to a hundred columns may have other roles, and so be no features. IS NULL cannot stand beside UNPACK. #}
    WHEN concat(CAST({{ a.features }} AS VARCHAR), CAST({{ a.get('settings', 'NULL') }} AS VARCHAR)) = ''
        AND {{ width }} - greatest(len(TRY_CAST({{ a.exclude }} AS VARCHAR[])), 0) > {{ most + 100 }}
        THEN 'nbsql: {{ nbsql.too_many_features('These') }}'
    {%- endif %}
    WHEN {{ width }} > {{ 2 * most }} THEN 'nbsql: The SQL macros read at most {{ 2 * most }} columns, used or not. Select fewer in a view.'
    ELSE '0'
END AS INT)) = 1
{%- endmacro %}

{# nbsql_steady_rows: the source's rows, the same at every reading. A view may draw other rows each time, so all but files and tables
   are stored.

   Only a table has a rowid. In anything else, that name means the alias before it, which is a boolean. The test is a constant, so
   DuckDB plans only one side of the union. It needs the table by its own name, so one whose name needs quotes is stored too. #}
{% macro runtime_steady_rows(source) -%}
{% set tested -%}
SELECT nbsql_source AS nbsql__whole, false AS rowid, typeof(rowid) = 'BOOLEAN' OR regexp_matches(typeof(nbsql_source), '(?i)[( ]rowid ') AS nbsql__may_change
{%- endset -%}
{% set either = 'FROM nbsql_drawn_rows UNION ALL SELECT nbsql__whole.* FROM nbsql_tested WHERE NOT nbsql__may_change' -%}
nbsql_tested AS NOT MATERIALIZED (FROM query({{ nbsql.literal(tested) }} || ' FROM "' || replace({{ source }}, '.', '"."') || '" AS nbsql_source')),
nbsql_drawn_rows AS MATERIALIZED (SELECT nbsql__whole.* FROM nbsql_tested WHERE nbsql__may_change),
nbsql_steady_rows AS NOT MATERIALIZED (
    FROM query(CASE
        WHEN {{ nbsql.is_path(source) }} THEN 'FROM nbsql_source_rows'
        WHEN NOT regexp_full_match({{ source }}, '[\pL\pN_]+([.][\pL\pN_]+)*') THEN 'FROM nbsql_stored_rows'
        ELSE {{ nbsql.stored_if_sqlite(source, nbsql.literal(either)) }}
    END)
)
{%- endmacro %}

{# The CTEs of nbsql.runtime_source, and nbsql_numbered_rows, whose nbsql__row rises with the input's order. A Parquet file numbers its
   own rows, unless it has columns of those names. Any other source is numbered on one thread. Under the SQL condition `copied`, it is
   stored first, so that every reading has the same numbers and all the threads. Waiting for a count makes DuckDB 2.0 store it. #}
{% macro runtime_numbered_source(a, copied) -%}
{% set numbered = 'SELECT *, row_number() OVER () AS nbsql__row FROM nbsql_source_rows' -%}
{% set self_numbered -%}
SELECT *, CASE
    WHEN regexp_matches(lower(typeof(nbsql_source)), 'file_index|file_row_number') THEN row_number() OVER ()
    ELSE TRY_CAST(nbsql_source.file_index AS BIGINT) * {{ nbsql.rows_per_file() }} + TRY_CAST(nbsql_source.file_row_number AS BIGINT)
END AS nbsql__row
{%- endset -%}
{{ nbsql.runtime_source(a) }},
nbsql_copied_rows AS MATERIALIZED ({{ numbered }}),
nbsql_numbered_rows AS NOT MATERIALIZED (
    FROM query(CASE
        WHEN {{ nbsql.runtime_is_parquet(a.source) }} THEN {{ nbsql.literal(self_numbered ~ ' FROM ') }} || {{ nbsql.runtime_scan(a.source) }} || ' AS nbsql_source'
        WHEN {{ copied }} THEN 'FROM nbsql_copied_rows WHERE (SELECT count(*) >= 0 FROM nbsql_copied_rows)'
        ELSE '{{ numbered }}'
    END)
)
{%- endmacro %}
