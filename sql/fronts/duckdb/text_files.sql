{# A CSV or JSON file is read by DuckDB's own reader. These macros find where that reads it otherwise than sql/files would. #}

{# Three relations, which are empty for any other source:
     nbsql_file_lines (place, line)  the first lines of a CSV file
     nbsql_file_cells (name, cell)   every cell as it was typed, less the spaces around it
     nbsql_file_verdicts             for each column, what sql/files would make of those cells #}
{% macro text_file(source) -%}
{% set path, empty = nbsql.runtime_literal(source), nbsql.no_file_relations() -%}
{% set tidied = nbsql.literal('SELECT nbsql__name AS name, ' ~ nbsql.tidied('nbsql__cell', {}) ~ ' AS cell FROM (') -%}
nbsql_file_lines AS (
    FROM query(CASE
        WHEN {{ nbsql.is_csv(source) }} THEN 'SELECT row_number() OVER () AS place, lower(line) AS line FROM (FROM read_csv(' || {{ path }} || ',
            columns = {''line'': ''VARCHAR''}, header = false, auto_detect = false, delim = chr(31), quote = '''', strict_mode = false, hive_partitioning = false) LIMIT 200)'
        ELSE {{ nbsql.literal(empty.lines) }}
    END)
),
nbsql_file_cells AS NOT MATERIALIZED (
    FROM query(CASE
        WHEN {{ nbsql.is_csv(source) }} THEN {{ tidied }} || 'UNPIVOT read_csv(' || {{ path }} || '{{ nbsql.csv_options() }}, all_varchar = true)
            ON COLUMNS(*) INTO NAME nbsql__name VALUE nbsql__cell)'
        WHEN {{ nbsql.is_json(source) }} THEN {{ tidied }} || 'SELECT e.key AS nbsql__name, e.value ->> ''$'' AS nbsql__cell
            FROM read_json_objects(' || {{ path }} || ', format = ''auto'', hive_partitioning = false) AS o, json_each(o.json) AS e
            WHERE e.type NOT IN (''ARRAY'', ''OBJECT'', ''NULL''))'
        ELSE {{ nbsql.literal(empty.cells) }}
    END)
),
nbsql_file_verdicts AS (
    FROM query(CASE WHEN {{ nbsql.is_text_file(source) }} THEN {{ nbsql.literal(nbsql.file_verdicts()) }} ELSE {{ nbsql.literal(empty.verdicts) }} END)
)
{%- endmacro %}

{% macro no_file_relations() %}
    {{ return({
        'lines': "SELECT 0 AS place, '' AS line WHERE false",
        'cells': "SELECT '' AS name, '' AS cell WHERE false",
        'verdicts': "SELECT '' AS name, '' AS family, '' AS unit, '' AS example, '' AS unmarked, false AS point_is_unsure, false AS has_misfits,
            false AS can_be_cast, false AS order_is_unsure, false AS zone_is_unsure, false AS has_subheading WHERE false",
    }) }}
{% endmacro %}

{# The same for a source that is known to be no file. #}
{% macro no_text_file() -%}
{% for name, select in nbsql.no_file_relations().items() %}nbsql_file_{{ name }} AS ({{ select }}){{ ',\n' if not loop.last else '' }}{% endfor %}
{%- endmacro %}

{% macro file_verdicts() -%}
{% set has_local_dates = "list_has_any(shapes, ['local date', 'short date', 'dotted date'])" -%}
{% set is_plain -%}
name NOT IN (SELECT name FROM nbsql_declared WHERE declared IN ('VARCHAR', 'JSON'))
    AND regexp_full_match(cell, '-?(0|[1-9]\d{0,14})([.]\d+)?|\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?')
{%- endset -%}
WITH nbsql_declared AS MATERIALIZED ({{ nbsql.column_declarations('nbsql_source_rows') }}),
nbsql_judged_cells AS NOT MATERIALIZED (
    {#- Plain numbers and days that DuckDB has read as such need no second look, so the first of them stand for the rest. #}
    FROM nbsql_file_cells WHERE NOT ({{ is_plain }})
    UNION ALL
    FROM (FROM nbsql_file_cells LIMIT 200000) WHERE {{ is_plain }}
),
nbsql_date_parts AS (
    SELECT name, TRY_CAST(regexp_split_to_array(cell, '[-/. T]')[:3] AS INT[]) AS parts,
        regexp_matches(cell, ':.*{{ nbsql.zone_pattern() }}$') AS is_zoned
    FROM nbsql_file_cells
    WHERE name IN (SELECT name FROM nbsql_declared WHERE regexp_matches(declared, '^(DATE|TIMESTAMP)'))
),
nbsql_date_orders AS (
    {#- DuckDB takes 13/02/24 to start with its year if it can. #}
    SELECT name, bool_and(parts[1] <= 12 AND parts[2] <= 12) OR bool_and(parts[1] <= 31 AND parts[2] <= 12 AND parts[3] <= 31) AS either_order,
        bool_or(is_zoned) AS has_zones
    FROM nbsql_date_parts
    GROUP BY name
)
SELECT
    place AS name, family, unit,
    coalesce(stray, marker, example) AS example,
    coalesce(unmarked, example) AS unmarked,
    point IS DISTINCT FROM '.' AS point_is_unsure,
    strays IS NOT NULL OR list_has_any(sorts, ['word', 'odd']) AS has_misfits,
    strays IS NULL AND 'amount' NOT IN sorts AND NOT {{ has_local_dates }} AND 'twelve-hour clock' NOT IN shapes AS can_be_cast,
    {{ has_local_dates }} AND either_order IS TRUE AS order_is_unsure,
    {{ has_local_dates }} AND has_zones IS TRUE AS zone_is_unsure,
    ({{ nbsql.has_subheading() }}) AS has_subheading
FROM ({{ nbsql.column_types(
    'SELECT name AS place, cell AS raw FROM nbsql_judged_cells',
    'SELECT name AS place, NULL::VARCHAR AS required, true AS used, true AS needed, false AS is_code FROM nbsql_declared',
    {},
    "(SELECT coalesce(avg(CAST(contains(line, ';') AS INT)) > 0.8, false) FROM nbsql_file_lines)") }})
LEFT JOIN nbsql_date_orders ON nbsql_date_orders.name = place
{%- endmacro %}

{# Whether the first row of a CSV file is more of a survey's header, by the signs that nbsql/files/header.py looks for. #}
{% macro has_subheading() -%}
{% set is_number = "regexp_full_match(cell, '[-+$£€]*[0-9.,]*[0-9]')" -%}
WITH nbsql_first_cells AS (
    SELECT line, unnest(cells) AS cell, generate_subscripts(cells, 1) AS place
    FROM (
        SELECT row_number() OVER () AS line, list_value(UNPACK(CAST(COLUMNS(*) AS VARCHAR))) AS cells
        FROM (FROM nbsql_source_rows LIMIT 200)
    )
),
nbsql_headings AS (
    SELECT
        place, name,
        NOT regexp_full_match(name, 'column\d+') AS is_named,
        any_value(cell) FILTER (line = 1) AS heading,
        coalesce(list(cell) FILTER (line > 1 AND cell IS NOT NULL), []) AS answers,
        bool_or({{ is_number }}) FILTER (line = 1) IS TRUE AS is_number,
        avg(CAST({{ is_number }} AS INT)) FILTER (line > 1) > 0.5 AS is_above_numbers,
        bool_or(regexp_matches(cell, '^[{].ImportId')) FILTER (line <= 2) AS has_import_id
    FROM nbsql_first_cells
    JOIN nbsql_declared USING (place)
    GROUP BY place, name
),
nbsql_signs AS (
    SELECT *,
        NOT is_named AND heading IS NOT NULL AND bool_or(is_named) OVER (ORDER BY place ASC) AS is_spanned,
        is_named AND lead(NOT is_named AND heading IS NOT NULL, 1, false) OVER (ORDER BY place ASC) = false AS is_single,
        regexp_matches(heading, '\pL') AND NOT list_contains(answers, heading) AS is_unique_text,
        is_above_numbers AND NOT regexp_matches(heading, {{ nbsql.literal('(?i)^(\\W*\\d|(' ~ nbsql.marker_pattern() ~ ')$)') }})
            OR contains(heading, '?') AND len(answers) > 0 AND NOT contains(array_to_string(answers, ''), '?')
            OR heading <> name AND lower(replace(heading, ' ', '')) = lower(name) AS is_question
    FROM nbsql_headings
)
SELECT EXISTS (FROM nbsql_file_lines) AND (
    bool_or(has_import_id)
    OR count(*) FILTER (is_single AND is_unique_text AND suffix(heading, 'Response')) + max(CAST(is_spanned AS INT))
        + max(CAST(is_single AND coalesce(heading, name) = name AS INT)) - max(CAST(is_single AND is_number AS INT)) > 1
    OR count(*) > 1 AND bool_and(is_unique_text IS TRUE OR NOT is_named)
        AND count(*) FILTER (is_question) + max(CAST(regexp_matches(name, '^[QV]\d') AS INT)) > 1)
FROM nbsql_signs
{%- endmacro %}

{% macro other_ways(options) %}' the file in a view, with read_csv and {{ options }}, or use Python or the command line.'{% endmacro %}

{# A message for each column that `settings` would misread. `meant_as_text` is SQL for whether the user wants the column c.name as
   text, and `is_new` for whether its type is being learnt from this file. #}
{% macro misread_columns(settings, meant_as_text, is_new) -%}
SELECT 'Column "' || c.name || '" ' || CASE
    WHEN c.family = 'text'
        THEN 'holds ' || {{ nbsql.family_words('v.family') }} || ', but DuckDB reads it as text, because of cells such as "' || example || '". '
            || CASE WHEN t.value = 'text' THEN 'To count them as categories, give it that kind. Otherwise read' ELSE 'Read' END
    WHEN has_misfits OR v.family <> c.family THEN 'has cells such as "' || example || '", which DuckDB reads as ' || c.declared || ' though they may be codes. Read'
    WHEN zone_is_unsure THEN 'has times like "' || example || '", whose zone DuckDB may misread. Read'
    WHEN point_is_unsure THEN 'has numbers like "' || unmarked || '", whose point may separate thousands. Read'
    ELSE 'has dates like "' || example || '", whose order DuckDB would guess. Read'
END || {{ nbsql.other_ways('its options (types, nullstr, decimal_separator, thousands, dateformat)') }} AS message
FROM nbsql_file_verdicts AS v
JOIN nbsql_columns AS c USING (name)
JOIN {{ settings }} AS t ON t.part = 'type' AND {{ nbsql.caseless('t.feature') }} = c.caseless
WHERE CASE
    WHEN c.family IN ('number', 'time')
        THEN t.value <> 'text' AND (has_misfits OR {{ is_new }} AND v.family <> c.family OR point_is_unsure AND c.family = 'number' OR order_is_unsure OR zone_is_unsure)
    WHEN c.family <> 'text' OR v.family = 'text' THEN false
    WHEN t.value = 'text' AND v.family = 'clock' AND t.feature IN (SELECT value FROM {{ settings }} WHERE part IN ('label', 'by')) THEN false
    WHEN t.value = 'text' THEN NOT ({{ meant_as_text }})
    ELSE NOT can_be_cast
END
UNION ALL
{#- DuckDB numbers the later columns of one name, and a second copy of the label would pass for a feature. #}
SELECT 'The file has two columns named "' || {{ nbsql.first_twin('c.name') }} || '". Rename one, or exclude that name.'
FROM nbsql_columns AS c
JOIN {{ settings }} AS t ON t.part = 'type' AND {{ nbsql.caseless('t.feature') }} = {{ nbsql.caseless(nbsql.first_twin('c.name')) }}
WHERE {{ nbsql.is_twin('c.name') }}
{%- endmacro %}

{% macro first_twin(name) %}regexp_replace({{ name }}, '_\d+$', ''){% endmacro %}
{% macro is_twin(name) %}regexp_matches({{ name }}, '_\d+$') AND {{ nbsql.is_made_up(name) }}{% endmacro %}

{# Whether DuckDB made up a column's name, which is then nowhere in the first lines of the CSV file. #}
{% macro is_made_up(name) %}(SELECT bool_and(NOT contains(replace(line, '""', '"'), lower({{ name }}))) FROM nbsql_file_lines) IS TRUE{% endmacro %}

{# nbsql_columns, less those that a header leaves unnamed, as pandas does its index, unless an option names them, and
   less the later ones of a name that is excluded. DuckDB leaves times of day as text, so that a category keeps its spelling. #}
{% macro named_columns() -%}
SELECT * REPLACE (
    CASE WHEN c.name IN (SELECT name FROM nbsql_file_verdicts WHERE family = 'clock' AND can_be_cast) THEN 'clock' ELSE c.family END AS family
)
FROM nbsql_columns AS c
WHERE NOT (
    regexp_full_match(c.name, 'column\d+') AND {{ nbsql.is_made_up('c.name') }}
    AND EXISTS (FROM nbsql_columns WHERE NOT regexp_full_match(name, 'column\d+'))
    AND c.name NOT IN (SELECT lower(coalesce(key1, value, '')) FROM nbsql_given)
) AND NOT (
    {{ nbsql.is_twin('c.name') }}
    AND {{ nbsql.named_in('exclude', nbsql.first_twin('c.name')) }}
    AND NOT {{ nbsql.named_in('exclude', 'c.name') }}
)
{%- endmacro %}

{# A message if one of the columns in the query `names` is missing because DuckDB has not found the file's table, or if it would
   take some of the header for data. #}
{% macro misread_layout(names) -%}
WITH nbsql_lost AS (
    SELECT
        min(place) FILTER (regexp_matches(line, '\S')) AS top,
        min(place) FILTER (list_contains(list_transform(regexp_split_to_array(line, '[,;|\t]'), lambda nbsql__c: trim(nbsql__c, ' "')), lower(name))) AS header
    FROM ({{ names }}) AS nbsql_wanted(name)
    LEFT JOIN nbsql_file_lines ON true
    WHERE {{ nbsql.caseless('name') }} NOT IN (SELECT caseless FROM nbsql_columns)
    GROUP BY name
)
SELECT CASE
    WHEN header IS NULL THEN 'The file is empty.'
    WHEN header > top THEN 'DuckDB has taken a title for the header, which is on line ' || header || '. Read' || {{ nbsql.other_ways("skip = ' || (header - 1) || '") }}
    ELSE 'DuckDB cannot find the columns of the file, since some line has too few or too many cells, as a line of spaces or a note has. Delete that line, read'
        || {{ nbsql.other_ways('its options (delim, null_padding)') }}
END AS message
FROM nbsql_lost
WHERE header IS NOT NULL OR top IS NULL AND (SELECT list(name) = ['column0'] FROM nbsql_columns) AND EXISTS (FROM nbsql_file_verdicts)
UNION ALL
SELECT DISTINCT 'The header seems to have several rows, as a survey''s does, and DuckDB would take all but one for data. Read'
    || {{ nbsql.other_ways('its options (skip, names)') }}
FROM nbsql_file_verdicts
WHERE has_subheading
{%- endmacro %}

{# (place, message) for each way in which a file's columns in nbsql_needed would be misread for `model`. #}
{% macro text_file_faults(model, labelled) -%}
{% set remedy %}'. Read the file with read_csv(..., types = {' || {{ nbsql.runtime_literal('name') }} || ': ''VARCHAR''}), in a view or a table.'{% endset -%}
{% set cells = 'nbsql_needed JOIN nbsql_file_cells USING (name)' -%}
SELECT 0 AS place, message FROM ({{ nbsql.misread_layout('SELECT column_name FROM nbsql_needed') }})
UNION ALL
SELECT 6, message FROM ({{ nbsql.misread_columns('(FROM nbsql_settings WHERE feature IN (SELECT column_name FROM nbsql_needed))', 'true', 'false') }})
UNION ALL
{#- The model learnt the column as text, but DuckDB reads it as something that it spells otherwise. #}
SELECT 5, 'Column "' || name || '" holds "' || min(cell) || '", which DuckDB reads as ' || declared || ' and would respell' || {{ remedy }}
FROM (SELECT DISTINCT name, type, declared, cell FROM {{ cells }} WHERE wanted = 'text' AND type IN ('integer', 'number', 'time', 'instant', 'other'))
WHERE CASE type
    WHEN 'integer' THEN regexp_full_match(cell, '0|-?[1-9]\d*')
    WHEN 'number' THEN regexp_full_match(cell, '0|-?[1-9]\d*|-?(0|[1-9]\d*)[.]\d*[1-9]') AND length(cell) <= 15 AND NOT contains(cell, '.00000')
    WHEN 'time' THEN cell = {{ nbsql.time_key('TRY_CAST(cell AS TIMESTAMP)') }}
    WHEN 'other' THEN declared <> 'JSON' AND regexp_full_match(cell, '\d\d:\d\d:\d\d|[-0-9a-f]{36}')
END IS NOT TRUE
GROUP BY name, declared
UNION ALL
SELECT DISTINCT 5, 'Column "' || name || '" holds "' || cell || '", which the model knows as "' || word || '". Spell them alike, or use Python or the command line.'
FROM {{ cells }}
JOIN (FROM nbsql_words WHERE lower(word) IN ('true', 'false')) AS w ON w.column_name = nbsql_needed.column_name AND lower(word) = lower(cell) AND word <> cell
WHERE wanted = 'text' AND type = 'text' AND cell NOT IN (SELECT value FROM {{ model }} WHERE lower(value) IN ('true', 'false'))
{%- if labelled %}
UNION ALL
{#- Two spellings of a class, a group or a category would become one number. #}
SELECT 5, 'Column "' || name || '" holds "' || arg_max(cell, length(cell)) || '", which DuckDB reads as the number ' || CAST(x AS VARCHAR) || {{ remedy }}
FROM (
    SELECT DISTINCT name, cell, TRY_CAST(cell AS DOUBLE) AS x
    FROM {{ cells }}
    WHERE type = 'number' AND (part IN ('label', 'by') OR feature IN (SELECT feature FROM nbsql_readings WHERE reads = 'category'))
)
WHERE isfinite(x)
GROUP BY name, x
HAVING count(DISTINCT {{ nbsql.spelling('cell') }}) > 1
UNION ALL
{#- A row of totals, a note or a repeated header would become a class. #}
SELECT 6, 'The one row with "' || cell || '" in column "' || name || '" seems to be a row of totals, notes or names. Delete it or, if it is data, read the file in a view.'
FROM (SELECT name, cell, count(*) AS n, max(count(*)) OVER () AS most FROM {{ cells }} WHERE part = 'label' GROUP BY name, cell)
WHERE n = 1 AND most > 1 AND EXISTS (FROM nbsql_file_lines) AND (
    cell = name AND length(cell) > 1
    OR regexp_full_match(lower(cell), '{{ nbsql.total_pattern() }}|{{ nbsql.note_pattern() }}') AND lower(cell) NOT IN ('average', 'mean', '*'))
{%- endif %}
{%- endmacro %}
