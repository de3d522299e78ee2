{# The fields of structs, as sql/read/fields.sql finds them for known columns. They take the struct's place among a row's cells. #}

{# For a select list on nbsql_row: each column, with a struct's fields in its place. Their names start with nbsql__cell and a dot. A struct of
   the whole row would do the same, but its planning grows with the square of the columns. #}
{% macro flat_cells() %}unnest({'nbsql__cell': struct_pack(COLUMNS(nbsql_row.*))}, recursive := true, keep_parent_names := true){% endmacro %}
{% macro every_cell() %}COLUMNS('^nbsql__cell[.]'){% endmacro %}
{% macro only_cells(rows) %}(SELECT {{ nbsql.flat_cells() }} FROM {{ rows }} AS nbsql_row){% endmacro %}

{# nbsql.column_declarations of those cells and of the structs, with is_field. #}
{% macro declarations_with_fields(rows) -%}
WITH nbsql_outer_columns AS MATERIALIZED ({{ nbsql.column_declarations(rows) }}),
nbsql_outer_names AS (SELECT name FROM nbsql_outer_columns)
SELECT *, name NOT IN (FROM nbsql_outer_names) AS is_field
FROM (
    {#- DuckDB numbers the later of a field and a column that have one name. #}
    SELECT * EXCLUDE (own, bare) REPLACE (CASE WHEN contains(own, '.') AND own NOT IN (FROM nbsql_outer_names)
        AND bare IN (FROM nbsql_outer_names) THEN bare ELSE own END AS name)
    FROM (
        SELECT *, substr(name, length('nbsql__cell.') + 1) AS own, regexp_replace(own, '_1$', '') AS bare
        FROM ({{ nbsql.column_declarations(nbsql.only_cells(rows)) }})
    )
)
{#- The column is read, and not the field. It is the earlier of the two if it comes before the struct. #}
QUALIFY place = CASE
    WHEN name IN (SELECT c.name FROM nbsql_outer_columns AS c JOIN nbsql_outer_columns AS s ON starts_with(c.name, s.name || '.') AND c.place < s.place)
        THEN min(place) OVER (PARTITION BY name)
    ELSE max(place) OVER (PARTITION BY name)
END
UNION ALL BY NAME
SELECT name, declared, false AS is_field
FROM nbsql_outer_columns
WHERE regexp_matches(declared, '^STRUCT[(].*[)]$')
{%- endmacro %}

{# The rows of the query `rows`. If one of `names`, which are SQL, has a dot, they also get a copy of each cell, under its name after
   nbsql__field. Other calls are spared the planning. #}
{% macro with_field_copies(rows, names) -%}
{% set copied -%}
SELECT COLUMNS(lambda nbsql__c: NOT starts_with(nbsql__c, 'nbsql__cell.')), COLUMNS('^nbsql__cell[.](.*)$') AS 'nbsql__field.\1'
FROM (SELECT *, {{ nbsql.flat_cells() }} FROM nbsql_holders AS nbsql_row)
{%- endset -%}
WITH nbsql_holders AS NOT MATERIALIZED ({{ rows }})
FROM query(CASE
    WHEN contains(concat({% for name in names %}CAST({{ name }} AS VARCHAR), {% endfor %}''), '.') THEN {{ nbsql.literal(copied) }}
    ELSE 'FROM nbsql_holders'
END)
{%- endmacro %}

{# `rows` with each field under its own name too, to follow FROM. DuckDB renames the second copy of any other column. #}
{% macro with_plain_fields(rows) -%}
(SELECT *, unnest(struct_pack(COLUMNS(*)), recursive := true, keep_parent_names := true) FROM {{ rows }})
{%- endmacro %}
