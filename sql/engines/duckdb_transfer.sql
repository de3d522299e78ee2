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
