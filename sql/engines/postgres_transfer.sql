{# Rows on their way between PostgreSQL and the local DuckDB. `types` maps each column's name to its type. #}

{# For DuckDB: one row, which has each column of `select` as the text of a PostgreSQL array. An array cannot hold lists of unequal
   length, so a column whose type is text[] goes as JSON. #}
{% macro pg_array_texts(select, types) -%}
SELECT {% for name, type in types.items() %}
    {%- set cell = 'to_json(' ~ nbsql.identifier(name) ~ ')' if type == 'text[]' else nbsql.identifier(name) %}
    '{' || coalesce(string_agg(
        coalesce('"' || regexp_replace(CAST({{ cell }} AS VARCHAR), '(["\\])', '\\\1', 'g') || '"', 'NULL'),
        ',' ORDER BY nbsql__i
    ), '') || '}'{{ ',' if not loop.last else '' }}
{%- endfor %}
FROM (SELECT *, row_number() OVER () AS nbsql__i FROM ({{ select }}))
{%- endmacro %}

{# The rows of those arrays. Without a FROM, the planner would keep whatever joins these rows from its workers. #}
{% macro pg_unnested(types, arrays) -%}
SELECT {% for name, type in types.items() %}{% set cell = nbsql.identifier(name) -%}
    {{ 'CASE WHEN ' ~ cell ~ ' IS NOT NULL THEN ARRAY(SELECT json_array_elements_text(' ~ cell ~ ')) END AS ' if type == 'text[]' else '' }}{{ cell }}{{ ', ' if not loop.last else '' }}
{%- endfor %} FROM unnest(
    {%- for type in types.values() -%}
        CAST({{ nbsql.literal(arrays[loop.index0]) }} AS {{ 'json' if type == 'text[]' else type }}[]){{ ', ' if not loop.last else '' }}
    {%- endfor -%}
) AS nbsql_given({% for name in types %}{{ nbsql.identifier(name) }}{{ ', ' if not loop.last else '' }}{% endfor %})
{%- endmacro %}

{# A single row, from its cells as text. The planner writes it into the expressions that use it. #}
{% macro pg_one_row(types, cells) -%}
SELECT {% for name, type in types.items() -%}
    {% set cell = cells[loop.index0] -%}
    CAST({{ 'NULL' if cell is none else nbsql.literal(cell) }} AS {{ type }}) AS {{ nbsql.identifier(name) }}{{ ', ' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}

{# The rows of `query` as CSV, with the `nested` columns as JSON. JSON also spells dates in ISO form, whatever the DateStyle. #}
{% macro pg_copy_out(query, types, nested) -%}
COPY (
    SELECT {% for name, type in types.items() %}
        {% if name in nested or type.startswith(('date', 'timestamp')) %}to_json({{ nbsql.identifier(name) }}) #>> '{}'
        {%- else %}{{ nbsql.identifier(name) }}{% endif %}{{ ',' if not loop.last else '' }}
    {%- endfor %}
    FROM ({{ query }}) AS nbsql_copied
) TO STDOUT (FORMAT csv, HEADER, ENCODING 'UTF8')
{%- endmacro %}

{# For DuckDB: the rows of that file, in `types`. `nested` gives the type to make of each column of JSON. #}
{% macro pg_read_copy(path, types, nested={}) -%}
SELECT *{% for name, type in nested.items() %}{{ ' REPLACE (' if loop.first else '' }}
    TRY_CAST(TRY_CAST({{ nbsql.identifier(name) }} AS JSON) AS {{ type }}) AS {{ nbsql.identifier(name) }}{{ ')' if loop.last else ',' }}
{%- endfor %}
FROM read_csv(
    {{ nbsql.default__literal(path) }}, columns = {{ nbsql.declared_columns(types) }},
    header = true, auto_detect = false, allow_quoted_nulls = false,
    quote = '"', escape = '"', new_line = '\n', max_line_size = 100000000
)
{%- endmacro %}

{# For DuckDB: whether a class of a model table has lost digits on becoming a DOUBLE. #}
{% macro pg_has_rounded_class(model) -%}
SELECT count({{ nbsql.long_key('value', 'class_label', 17) }}) > 0
FROM ({{ model }})
WHERE part = 'class'
{%- endmacro %}
