{# The rows of a delimited file that are not data. `layout` is a Layout of nbsql/files/header.py. #}

{# In lower case, the start of a short line below the table that is a note. `gap` is a pattern for the delimiter. #}
{% macro footer_pattern(gap) %}"?([#*]|[^{{ gap }}]*(: |:{{ gap }}| [^{{ gap }}]*$)|{{ nbsql.note_pattern() }}|{{ nbsql.total_pattern() }}"?{{ gap }}){% endmacro %}

{# What a row seems to be, or NULL for data. In a file of one column, any line may be a document. A row of numbers may equal a
   numbered header by chance. #}
{% macro row_kind(layout) -%}
{% set cells, names = layout.cells | join(', '), nbsql.literals(layout.names) -%}
{% if layout.cells | length == 1 %}CAST(NULL AS VARCHAR){% else -%}
CASE WHEN CASE WHEN coalesce({{ cells }}, '') < '!' THEN trim(concat({{ cells }}), ' ' || chr(9) || chr(160)) = '' END THEN 'separators'
    WHEN regexp_full_match(CASE WHEN strlen(coalesce({{ cells }})) BETWEEN 3 AND 40 THEN coalesce({{ cells }}) END, {{ nbsql.literal('(?i) *(' ~ nbsql.loose_total_pattern() ~ ') *') }}) THEN 'totals'
    WHEN CASE WHEN {{ layout.cells[-1] }} IS NULL THEN regexp_full_match(coalesce({{ cells }}), {{ nbsql.literal('(?is)' ~ nbsql.note_pattern()) }}) END THEN 'notes'
    WHEN contains(coalesce(c0, ''), [{{ names }}][1]) AND contains(coalesce(c1, ''), [{{ names }}][2]) AND regexp_matches(concat({{ names }}), '[^-0-9.]')
        THEN CASE WHEN list_transform([{{ cells }}], lambda c: trim(coalesce(c, ''))) = [{{ names }}] THEN 'column names' END END
{%- endif %}
{%- endmacro %}

{# (kind, count, places, first text) for each kind of row to skip. The word Total may be a value. So every row with that first cell must hold
   the sum of a column above it, or of its section. Or else it is the only one, below the table, and has nothing but numbers and gaps.
   Notes are rows of one cell below the table, which start as notes do or follow another odd row. #}
{% macro odd_rows(scan, layout) -%}
WITH nbsql_lines AS NOT MATERIALIZED (
    SELECT row_number() OVER () AS place, {{ nbsql.row_kind(layout) }} AS kind, [{{ layout.cells | join(', ') }}] AS cells, list_filter(cells, lambda c: trim(c) <> '') AS filled FROM {{ scan }}
),
nbsql_table AS MATERIALIZED (
    SELECT coalesce(max(place) FILTER (kind IS NULL AND (len(filled) > 1 OR len(cells) < 3) OR kind = 'notes' AND len(filled) > 1), 0) AS last,
        arg_max(len(filled), place) FILTER (kind IS NULL AND len(filled) > 1) AS usual, count(*) FILTER (kind = 'totals') AS named
    FROM nbsql_lines
),
nbsql_sections AS (
    SELECT section, i, way, any_value(x) FILTER (is_named) AS stated, any_value(place) FILTER (is_named) AS place,
        coalesce(sum(x) FILTER (NOT is_named), 0) AS own, count(*) FILTER (NOT is_named AND x <> 0) AS terms
    FROM (
        SELECT *, unnest([1, 2]) AS way, unnest([{% for point in '.,' %}TRY_CAST(CASE WHEN regexp_full_match(cell, '[-0-9.]*')
            THEN {{ 'cell' if point == '.' else "replace(cell, '.', '')" }} ELSE {{ nbsql.undressed('cell', point) }} END AS DOUBLE){{ ', ' if loop.first else '' }}{% endfor %}]) AS x
        FROM (
            SELECT place, is_named, section, unnest(cells) AS cell, generate_subscripts(cells, 1) AS i FROM (
                SELECT *, kind IS NOT NULL AS is_named, count(kind) OVER (ORDER BY place ASC) - CAST(is_named AS INT) AS section
                FROM nbsql_lines, (FROM nbsql_table WHERE named BETWEEN 1 AND 1000) WHERE coalesce(kind, 'totals') = 'totals'
            )
        ) WHERE regexp_matches(cell, '^\D{0,5}\d') AND NOT regexp_matches(cell, '^[a-z]+\d')
    ) WHERE isfinite(x) GROUP BY section, i, way
),
nbsql_summing AS (
    SELECT place FROM nbsql_sections WINDOW above AS (PARTITION BY i, way ORDER BY section ASC)
    QUALIFY terms > 1 AND abs(stated - own) < 0.001 * abs(own) OR sum(terms) OVER above > 1 AND abs(stated - sum(own) OVER above) < 0.001 * abs(stated)
),
nbsql_odd AS MATERIALIZED (
    SELECT place, last, cells, filled, CASE kind WHEN 'notes' THEN CASE WHEN place > last AND last > 0 THEN kind END
        WHEN 'totals' THEN CASE WHEN bool_and(sums) OVER alike OR count(*) OVER alike = 1 AND place > last AND len(filled) < usual
            AND regexp_full_match(lower(trim(filled[1])), '{{ nbsql.total_pattern() }}') AND NOT regexp_matches(array_to_string(filled[2:], ''), '\pL') THEN kind END
        ELSE kind END AS kind
    FROM (SELECT *, place IN (SELECT place FROM nbsql_summing WHERE place IS NOT NULL) AS sums FROM nbsql_lines, nbsql_table WHERE kind IS NOT NULL OR place > last)
    WINDOW alike AS (PARTITION BY filled[1])
)
SELECT coalesce(kind, CASE WHEN place > (SELECT min(place) FROM nbsql_odd WHERE place > last AND kind IS NOT NULL) AND len(filled) = 1 AND contains(filled[1], ' ') THEN 'notes' END) AS what,
    count(*), CASE WHEN what IN ('totals', 'notes') THEN list(place) END, arg_min(array_to_string(list_transform(cells, lambda c: coalesce(c, '')), {{ nbsql.literal(layout.delimiter) }}), place)
FROM nbsql_odd GROUP BY what HAVING what IS NOT NULL ORDER BY what
{%- endmacro %}

{# A clause that skips the rows that nbsql.odd_rows `found` or, before it has looked, stops at any that may not be data. #}
{% macro only_data(layout, found) -%}
{% set places = found | map(attribute=2) | select | sum(start=[]) if found else [] -%}
{% if found is none %}WHERE CASE WHEN ({{ nbsql.row_kind(layout) }}) IS NULL THEN true ELSE error('Not data') END
{%- elif found %}{{ 'QUALIFY NOT list_contains(' ~ places ~ ', row_number() OVER ()) AND' if places else 'WHERE' }}
    ({{ nbsql.row_kind(layout) }}) IN ('separators', 'column names') IS NOT TRUE{% endif %}
{%- endmacro %}
