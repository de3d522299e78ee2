{# How nbsql/files has DuckDB read files. `files` are of its class File, and `layout` is a Layout. #}

{# Nothing is left for DuckDB to guess, and a line may have `longest` bytes. #}
{% macro plain_csv_options(file, longest) -%}
auto_detect = false, header = false, hive_partitioning = false, compression = {{ file.compression }},
    max_line_size = {{ longest }}, buffer_size = {{ 2 * longest }}
{%- endmacro %}

{# Rows of text cells. It is strict, because otherwise DuckDB drops surplus cells and lets an open quote swallow the rows after it.
   So does parallel = false, which null_padding needs for a cell of two lines, and store_rejects can miss the end of a large file. #}
{% macro read_cells(files, layout, longest) -%}
read_csv(
    [{{ files | map(attribute='sql') | join(', ') }}],
    columns = {{ nbsql.declared_columns({}.fromkeys(layout.cells, 'VARCHAR')) }},
    skip = {{ layout.skip }},
    delim = {{ nbsql.default__literal(layout.delimiter) }},
    quote = {{ nbsql.default__literal(layout.quote) }},
    escape = {{ nbsql.default__literal(layout.escape) }},
    strict_mode = true,
    {{ nbsql.plain_csv_options(files[0], longest) }}
)
{%- endmacro %}

{% macro read_lines(file, longest, count='100%') -%}
SELECT concat(line, chr(10))
FROM read_csv(
    {{ file.sql }}, columns = {'line': 'VARCHAR'}, delim = chr(31), quote = '', strict_mode = false,
    {{ nbsql.plain_csv_options(file, longest) }}
)
LIMIT {{ count }}
{%- endmacro %}

{# The footers of so many columns of row groups take about 0.2 GB in training. #}
{% macro few_column_chunks() %}25000{% endmacro %}

{# Whether to read a list of Parquet files with union_by_name. They need it if their columns differ in name, type or order. It also
   gives DuckDB their statistics, which saves a sixth of the time to train. But each scan then holds every footer, outside the memory limit. #}
{% macro unites_parquet(paths) -%}
SELECT count(DISTINCT columns) > 1
    OR max(len(columns)) * (SELECT sum(num_row_groups) FROM parquet_file_metadata({{ paths }})) <= {{ nbsql.few_column_chunks() }}
FROM (
    SELECT list((name, type, repetition_type, num_children, converted_type, logical_type, duckdb_type) ORDER BY column_id) AS columns
    FROM parquet_schema({{ paths }})
    GROUP BY file_name
)
{%- endmacro %}
