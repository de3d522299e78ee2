{# How the local DuckDB reads a server's rows, and writes results. #}

{# The argument `columns` of read_csv and read_json, from a map of names to types. #}
{% macro declared_columns(types) -%}
{ {%- for name, type in types.items() -%}
    {{ nbsql.default__literal(name) }}: {{ nbsql.default__literal(type) }}{{ ', ' if not loop.last else '' }}
{%- endfor -%} }
{%- endmacro %}

{% macro read_json_lines(path, types) -%}
FROM read_json({{ nbsql.default__literal(path) }}, format = 'newline_delimited', columns = {{ nbsql.declared_columns(types) }})
{%- endmacro %}

{# PostgreSQL's numeric and Trino's number have no fixed precision or scale, so only their values can say what type they need.
   `rows` has the columns `names` as text. For each:
     decimal_type  the DECIMAL that holds every value, or NULL
     rounds        whether a DOUBLE would change some value
     has_long_key  whether some value, as a class or a category, needs its own digits (see nbsql.long_key) #}
{% macro exact_number_types(rows, names) -%}
WITH nbsql_cells AS (
    SELECT
        unnest([{{ nbsql.literals(names) }}]) AS name,
        unnest([{% for name in names %}{{ nbsql.identifier(name) }}{{ ', ' if not loop.last else '' }}{% endfor %}]) AS cell
    FROM ({{ rows }})
),
nbsql_digits AS (
    SELECT *,
        TRY_CAST(cell AS DOUBLE) AS x,
        regexp_full_match(cell, '-?[0-9.]+') AS is_finite,
        length(ltrim(split_part(cell, '.', 1), '-0')) AS whole,
        length(split_part(cell, '.', 2)) AS scale,
        length(trim(replace(cell, '.', ''), '-0')) AS significant
    FROM nbsql_cells
)
SELECT
    name,
    CASE WHEN bool_and(is_finite) AND max(whole) + max(scale) <= 38 THEN 'DECIMAL(38, ' || max(scale) || ')' END AS decimal_type,
    bool_or(is_finite AND (significant > 15 OR significant > 0 AND coalesce(abs(x), 0) NOT BETWEEN 1e-307 AND 1e308)) AS rounds,
    bool_or({{ nbsql.long_key('cell', 'x', 15) }} IS NOT NULL) AS has_long_key
FROM nbsql_digits
GROUP BY name
{%- endmacro %}

{# The rows of `select` as text that any engine can cast back. `columns` are pairs of a name and a type. A list goes as JSON. #}
{% macro rows_as_text(select, columns, sorted) -%}
SELECT {% for name, type in columns %}
    {% if type == 'TIMESTAMP WITH TIME ZONE' %}CAST({{ nbsql.identifier(name) }} AT TIME ZONE 'UTC' AS VARCHAR) || '+00:00'
    {%- elif type == 'VARCHAR[]' %}CAST(to_json({{ nbsql.identifier(name) }}) AS VARCHAR)
    {%- else %}CAST({{ nbsql.identifier(name) }} AS VARCHAR){% endif %}{{ ',' if not loop.last else '' }}
{%- endfor %}
FROM ({{ select }})
{{ 'ORDER BY ALL' if sorted else '' }}
{%- endmacro %}

{# The text that a spreadsheet would run. A formula can call a function or a program, or read another sheet, only by way
   of ( | or !. With `every_sign`, it is all text that starts as a formula does. #}
{% macro formula_pattern(every_sign) -%}
{% if every_sign %}^(\s*[-=+@]|[\t\r]){% else %}^\s*(=|[-+@][^(|!]*[(|!]){% endif %}
{%- endmacro %}

{# The rows of `query` under new `headers`, with a ' before each cell that matches `pattern`. The columns named in
   `numbers` hold numbers as they were typed, and those stay numbers. #}
{% macro without_formulas(query, columns, headers, pattern, numbers) -%}
{% set number = " *[-+][.,]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+)? *" -%}
SELECT {% for name, type in columns %}
    {%- set text = nbsql.as_text(nbsql.identifier(name)) %}
    {% if type.startswith(('VARCHAR', 'ENUM', 'JSON', 'BLOB', 'UNION', 'VARIANT')) -%}
    CASE
        WHEN regexp_matches({{ text }}, {{ nbsql.literal(pattern) }})
            {%- if name in numbers %} AND NOT regexp_full_match({{ text }}, {{ nbsql.literal(number) }}){% endif %}
        THEN '''' || {{ text }}
        ELSE {{ text }}
    END
    {%- else %}{{ nbsql.identifier(name) }}{% endif %} AS {{ nbsql.identifier(headers[loop.index0]) }}{{ ',' if not loop.last else '' }}
{%- endfor %}
FROM ({{ query }})
{%- endmacro %}

{# The rows of `relation`, to follow FROM, with the columns `names` taken from the same rows of `other`. #}
{% macro with_columns_from(relation, other, names) -%}
(
    SELECT r.* REPLACE ({% for name in nbsql.each(names, nbsql.identifier) %}{{ '' if loop.first else ', ' }}o.{{ name }} AS {{ name }}{% endfor %})
    FROM {{ relation }} AS r
    POSITIONAL JOIN {{ other }} AS o
)
{%- endmacro %}
