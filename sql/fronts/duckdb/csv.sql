{# A CSV path is read by DuckDB's own reader. These find the columns that it reads otherwise than sql/files would. #}

{# nbsql_csv_cells (name, cell): the cells as they were typed. nbsql_csv_doubts: a row for each column that does not read as text,
   judged by as many rows as DuckDB's reader looks at. Neither is planned for any other source. #}
{% macro any_csv(source) -%}
{% set is_csv, path = 'regexp_matches(lower(' ~ source ~ "), '[.][ct]sv([.](gz|zst))?$')", nbsql.any_literal(source) -%}
{% set local = "list_has_any(shapes, ['local date', 'short date', 'dotted date'])" -%}
{% set doubts %}nbsql_head AS MATERIALIZED (UNPIVOT (FROM nbsql_typed LIMIT 20480) ON COLUMNS(*) INTO NAME nbsql__name VALUE nbsql__cell)
SELECT place AS name, family, unit, coalesce(stray, marker, example) AS example, point IS DISTINCT FROM '.' AS unsure, coalesce(unmarked, example) AS unmarked,
    strays IS NULL AND 'amount' NOT IN sorts AND NOT {{ local }} AS readable,
    {{ local }} AND (
        SELECT bool_and(a <= 12 AND b <= 12) OR bool_and(a <= 31) AND (SELECT starts_with(coalesce(DateFormat, TimestampFormat), '%y') FROM nbsql_sniffed)
        FROM (SELECT TRY_CAST(parts[1] AS INT) AS a, TRY_CAST(parts[2] AS INT) AS b FROM (SELECT regexp_split_to_array(trim(nbsql__cell), '[-/.]') AS parts FROM nbsql_head WHERE nbsql__name = place))
    ) AS guessed
FROM ({{ nbsql.column_types('SELECT nbsql__name AS place, nbsql__cell AS raw FROM nbsql_head',
    'SELECT DISTINCT nbsql__name AS place, NULL::VARCHAR AS required, true AS used, true AS needed, false AS is_code FROM nbsql_head', {}, "(SELECT Delimiter = ';' FROM nbsql_sniffed)") }})
WHERE family <> 'text'{% endset -%}
nbsql_csv_cells AS (
    SELECT nbsql__name AS name, trim(nbsql__cell) AS cell FROM query(CASE WHEN {{ is_csv }}
        THEN 'UNPIVOT read_csv(' || {{ path }} || ', all_varchar = true) ON COLUMNS(*) INTO NAME nbsql__name VALUE nbsql__cell'
        ELSE 'SELECT NULL::VARCHAR AS nbsql__name, NULL::VARCHAR AS nbsql__cell WHERE false' END)
),
nbsql_csv_doubts AS (
    FROM query(CASE WHEN {{ is_csv }}
        THEN 'WITH nbsql_typed AS (FROM read_csv(' || {{ path }} || ', all_varchar = true)), nbsql_sniffed AS MATERIALIZED (FROM sniff_csv(' || {{ path }} || {{ nbsql.literal(')),\n' ~ doubts) }}
        ELSE {{ nbsql.literal(nbsql.no_doubts()) }} END)
)
{%- endmacro %}

{% macro no_doubts() -%}
SELECT '' AS name, '' AS family, '' AS unit, '' AS example, false AS unsure, '' AS unmarked, false AS readable, false AS guessed WHERE false
{%- endmacro %}

{# The same for a source that is known to be no file. #}
{% macro no_csv() %}nbsql_csv_cells AS (SELECT '' AS name, '' AS cell WHERE false), nbsql_csv_doubts AS ({{ nbsql.no_doubts() }}){% endmacro %}

{# A message for each column that `settings` would misread. `meant` is SQL for whether the user wants the column c.name as text. #}
{% macro csv_faults(settings, meant) -%}
SELECT 'Column "' || c.name || '" ' || CASE WHEN c.family = 'text'
        THEN 'holds ' || CASE d.family WHEN 'time' THEN 'dates' ELSE 'numbers' END || ', but DuckDB reads it as text, because of cells such as "' || example || '". '
            || CASE WHEN t.value = 'text' THEN 'To count them as categories, give it that kind. Otherwise read' ELSE 'Read' END
        WHEN unsure THEN 'has numbers like "' || unmarked || '", whose point may separate thousands. Read' ELSE 'has dates like "' || example || '", whose order DuckDB would guess. Read' END
        || ' the file in a view, with read_csv and its options (nullstr, decimal_separator, thousands, dateformat), or use Python or the command line.' AS message
    FROM nbsql_csv_doubts AS d JOIN nbsql_columns AS c USING (name) JOIN {{ settings }} AS t ON t.part = 'type' AND lower(t.feature) = lower(c.name)
    WHERE CASE WHEN c.family <> 'text' THEN t.value <> 'text' AND (unsure AND c.family = 'number' OR guessed AND c.family = 'time')
        WHEN t.value = 'text' THEN NOT ({{ meant }}) ELSE NOT readable END
{%- endmacro %}

{# A fault for a label, group or category that DuckDB's reader would respell as a number: where the model learnt it as text or, if
   `counting`, where two spellings would become one. #}
{% macro respelt_codes(counting) -%}
SELECT 5, 'Column "' || name || '" holds "' || arg_max(cell, length(cell)) || '", which DuckDB reads as the number ' || CAST(x AS VARCHAR)
        || '. Read the file with read_csv(..., types = {' || {{ nbsql.any_literal('name') }} || ': ''VARCHAR''}), in a view or a table.', '', ''
    FROM (
        SELECT DISTINCT c.name, t.value AS wanted, cell, TRY_CAST(cell AS DOUBLE) AS x, {{ nbsql.spelling('cell') }} AS spelling
        FROM nbsql_needed AS s
        JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.value{{ '' if counting else " AND t.value = 'text'" }}
        JOIN nbsql_columns AS c ON lower(c.name) = lower(s.value) AND c.type = 'number'
        JOIN nbsql_csv_cells AS typed ON typed.name = c.name
        WHERE s.part IN ('label', 'by') OR s.feature IN (SELECT feature FROM nbsql_readings WHERE reads = 'category')
    )
    WHERE isfinite(x) GROUP BY name, wanted, x
    HAVING count(DISTINCT spelling) > 1 OR wanted = 'text' AND bool_or(regexp_matches(spelling, '[.].*0$|[eE]|[0-9]{17}'))
{%- endmacro %}

{# A fault for a row of totals, a note or a repeated header that would become a class. #}
{% macro counted_totals() -%}
SELECT 6, 'The one row with "' || cell || '" in column "' || name || '" seems to be a row of totals, notes or names. Delete it or, if it is data, read the file in a view.', '', ''
    FROM (SELECT name, cell, count(*) AS n, max(count(*)) OVER () AS most FROM nbsql_csv_cells WHERE lower(name) IN (SELECT lower(value) FROM nbsql_needed WHERE part = 'label') GROUP BY name, cell)
    WHERE n = 1 AND most > 1 AND (cell = name AND length(cell) > 1 OR regexp_full_match(lower(cell), '{{ nbsql.total_pattern() }}|{{ nbsql.note_pattern() }}') AND lower(cell) NOT IN ('average', 'mean', '*'))
{%- endmacro %}
