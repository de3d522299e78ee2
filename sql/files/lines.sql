{# The lines of a delimited file that are not data. `layout` is a Layout of nbsql/files/delimited.py. Each query gives
   (kind, count, place, text) for each kind of line, with the first of them. #}

{# The lines that DuckDB cannot split into the header's cells: spaces, notes, or else its own name for the fault. #}
{% macro rejected_lines(scan, layout, most) -%}
{% set gap = '\\x{%x}' | format(layout.header.delimiter.encode('utf-32-be').hex() | int(base=16)) -%}
CREATE TEMP TABLE nbsql_height AS SELECT count(*) AS n, count(COLUMNS(*)) FROM {{ scan }};
SELECT CASE WHEN error_type <> 'MISSING COLUMNS' OR (SELECT count(*) FROM reject_errors) >= {{ most }} THEN CAST(error_type AS VARCHAR)
        WHEN regexp_full_match(text, '[\s\x1a\xa0{{ gap }}]*') THEN 'spaces'
        WHEN regexp_matches(text, '^(# |```)') OR line > n + {{ layout.header.skip }}
            AND regexp_matches(lower(text), {{ nbsql.literal('^"?([#*]|[^' ~ gap ~ ']*(: |:' ~ gap ~ '| [^' ~ gap ~ ']*$)|' ~ nbsql.total_pattern() ~ '"?' ~ gap ~ ')') }}) THEN 'notes'
        ELSE 'MISSING COLUMNS' END AS kind, count(DISTINCT line), min(line) AS first, arg_min(text, line)
FROM (SELECT *, trim(left(csv_line, 1000), chr(10) || chr(13)) AS text FROM reject_errors), nbsql_height GROUP BY kind ORDER BY first, kind DESC
{%- endmacro %}

{# What a row seems to be, or NULL for data. In a file of one column, any line may be a document. A row of numbers may equal a
   numbered header by chance. #}
{% macro row_kind(layout) -%}
{% set cells, names = layout.cells | join(', '), nbsql.literals(layout.header.names) -%}
{% if layout.cells | length == 1 %}CAST(NULL AS VARCHAR){% else -%}
CASE WHEN CASE WHEN coalesce({{ cells }}, '') < '!' THEN trim(concat({{ cells }}), ' ' || chr(9) || chr(160)) = '' END THEN 'separators'
    WHEN regexp_full_match(CASE WHEN strlen(coalesce({{ cells }})) BETWEEN 3 AND 40 THEN coalesce({{ cells }}) END, {{ nbsql.literal('(?i) *' ~ nbsql.total_pattern() ~ ' *') }}) THEN 'totals'
    WHEN contains(coalesce(c0, ''), [{{ names }}][1]) AND contains(coalesce(c1, ''), [{{ names }}][2]) AND regexp_matches(concat({{ names }}), '[^-0-9.]')
        THEN CASE WHEN list_transform([{{ cells }}], lambda c: trim(coalesce(c, ''))) = [{{ names }}] THEN 'column names' END END
{%- endif %}
{%- endmacro %}

{# The rows to skip. The word Total alone may be a value, so it takes a number that is its column's sum, or a last row with gaps.
   Notes are rows of one cell, below the table and apart from it. #}
{% macro odd_rows(scan, layout) -%}
WITH nbsql_lines AS NOT MATERIALIZED (
    SELECT row_number() OVER () AS place, {{ nbsql.row_kind(layout) }} AS kind, [{{ layout.cells | join(', ') }}] AS cells, len(list_filter(cells, lambda c: trim(c) <> '')) AS filled FROM {{ scan }}
),
nbsql_table AS MATERIALIZED (
    SELECT coalesce(max(place) FILTER (kind IS NULL AND (filled > 1 OR len(cells) < 3)), 0) AS last, count(*) FILTER (kind = 'totals') AS named FROM nbsql_lines
),
nbsql_numbers AS (
    SELECT kind = 'totals' AS is_total, unnest([i, -i]) AS place, TRY_CAST(unnest([{{ nbsql.undressed('cell', '.') }}, {{ nbsql.undressed('cell', ',') }}]) AS DOUBLE) AS x
    FROM (SELECT kind, unnest(cells) AS cell, generate_subscripts(cells, 1) AS i FROM nbsql_lines, (FROM nbsql_table WHERE named > 0))
),
nbsql_odd AS MATERIALIZED (
    SELECT * REPLACE (CASE WHEN kind <> 'totals' OR named = 1 AND place > last AND filled < len(cells) OR EXISTS (
        FROM (
            SELECT sum(x) FILTER (is_total IS NULL) AS rest, list(x) FILTER (is_total) || [sum(x) FILTER (is_total)] AS totals FROM nbsql_numbers WHERE isfinite(x)
            GROUP BY place HAVING count(*) FILTER (is_total IS NULL AND x <> 0) > 1
        ) WHERE list_min([abs(t - rest) FOR t IN totals]) < 0.001 * abs(rest)
    ) THEN kind END AS kind)
    FROM nbsql_lines, nbsql_table WHERE kind IS NOT NULL OR place > last
)
SELECT coalesce(kind, CASE WHEN place > (SELECT min(place) FROM nbsql_odd WHERE place > last AND kind IS NOT NULL) AND filled = 1 THEN 'notes' END) AS what,
    count(*), min(place), arg_min(array_to_string(list_transform(cells, lambda c: coalesce(c, '')), {{ nbsql.literal(layout.header.delimiter) }}), place)
FROM nbsql_odd GROUP BY what HAVING what IS NOT NULL ORDER BY what
{%- endmacro %}

{# A clause that skips the rows that nbsql.odd_rows `found` or, before it has looked, stops at any that may not be data. #}
{% macro only_data(layout, found) -%}
{% if found is none %}WHERE CASE WHEN ({{ nbsql.row_kind(layout) }}) IS NULL THEN true ELSE error('Not data') END
{%- elif found %}{% for row in found if row[0] == 'notes' %}QUALIFY row_number() OVER () < {{ row[2] }} AND{% else %}WHERE{% endfor %}
    ({{ nbsql.row_kind(layout) }}) IN ({{ nbsql.literals(found | map('first') | list) }}) IS NOT TRUE{% endif %}
{%- endmacro %}
