{# The type of each column of text, from the shapes of its cells. #}

{% macro typing_rows() %}{{ return(10000) }}{% endmacro %}

{# nbsql.column_types for the columns `cells` of `rows`: in the first rows or, given what was found there, in all. A cell that is like those
   of the first rows is several times cheaper to check than to shape, so they stand for it. The last column counts the rows. #}
{% macro typed_file(rows, cells, wanted, options, sampled=[]) -%}
{% set unlike, alike, patterns = [], [], {} -%}
{% for shape in nbsql.shapes(options) %}{% do patterns.update({shape[0]: shape[3]}) %}{% endfor -%}
{% for cell in cells -%}
    {% set place, groups, own = loop.index0, sampled and sampled[loop.index0].groups or [], [] -%}
    {% for g in groups %}{% do own.append(patterns[g.shape]) %}{% do alike.append([place, nbsql.literal(g.shape), g.n, g.different, nbsql.literal(g.example)] | join(', ')) %}{% endfor -%}
    {% set test = cell ~ " >= 'A' AND NOT " ~ nbsql.is_spaced(cell) if own == [patterns.word] else 'regexp_full_match(' ~ cell ~ ', ' ~ nbsql.literal(own | join('|')) ~ ')' -%}
    {% do unlike.append('CASE WHEN NOT (' ~ test ~ (' AND ' ~ cell ~ ' NOT IN (' ~ nbsql.literals(options.missing) ~ ')' if options.get('missing') else '') ~ ') THEN ' ~ cell ~ ' END' if groups else cell) -%}
{% endfor -%}
{#- Stacking the columns keeps the plan the same size for any width. -#}
{% set stacked %}SELECT unnest({{ range(cells | length + 1) | list }}) AS place, unnest([{{ unlike | join(', ') }}, '0']) AS raw
    FROM (FROM {{ rows }}{{ '' if sampled else ' LIMIT ' ~ nbsql.typing_rows() }}){% endset -%}
{% set own %}FROM (VALUES {% for column in wanted + [['text', false, false, false]] %}({{ loop.index0 }}, {{ nbsql.literal(column[0]) if column[0] else 'NULL' }}, {{ column[1:] | join(', ') }}){{ ', ' if not loop.last else '' }}{% endfor %})
    AS nbsql_values(place, required, used, needed, is_code){% endset -%}
{{ nbsql.column_types(stacked, own, options, options.get('delimiter') == ';', alike) }}
{%- endmacro %}

{# A row for each column, with the fields of Verdict in nbsql/files/columns.py. `cells` is a query of (place, raw), and `wanted` one of
   (place, required, used, needed, is_code). `semicolons` is SQL for whether they separate the cells: a point then often separates thousands.
   `alike` are groups of cells in the first rows that stand for others. #}
{% macro column_types(cells, wanted, options, semicolons, alike=[]) -%}
{% set form = nbsql.literal(options.get('date_format', '%Y')) -%}
{% set given = options.get('decimal', '.' if options.get('thousands') == ',' else none) -%}
WITH nbsql_wanted AS MATERIALIZED ({{ wanted }}),
nbsql_shaped AS (
    SELECT place, shape, CASE WHEN shape IN ({{ nbsql.literals(nbsql.shapes(options) | selectattr(1, 'eq', 'amount') | map('first') | list) }})
            THEN regexp_extract(cell, {{ nbsql.literal(nbsql.unit_pattern()) }}) ELSE '' END AS unit,
        {#- strptime would read the number 1234 as a date in %Y%m%d. #}
        CASE WHEN list_contains((SELECT list(place) FROM nbsql_wanted WHERE required = 'boolean'), place) THEN lower(cell) IN ({{ nbsql.true_words() }}, {{ nbsql.false_words() }}, '1.0', '0.0')
            WHEN {{ 'date_format' in options }} THEN try_strptime(cell, {{ form }}) IS NOT NULL AND (regexp_matches(cell, '\D') OR strftime(try_strptime(cell, {{ form }}), {{ form }}) = cell) END IS TRUE AS fits,
        count(*) AS n, approx_count_distinct(cell) AS different, min(cell) AS example, max(cell) AS last, bool_or(cell IS DISTINCT FROM raw) AS untidy, false AS stands_in,
        bool_and(strlen(cell) < 6 AND lower(cell) IN ('true', 'false')) AS is_truth,
        bool_and(CASE WHEN shape IN ('comma', 'either mark')
            THEN regexp_full_match(cell, '[1-9]\d*,[1-9]\d*') AND split_part(cell, ',', 1) <> split_part(cell, ',', 2)
            ELSE shape = 'whole' AND cell >= '0' END) AS fits_code_list
    FROM (SELECT *, {{ nbsql.shape_of('cell', options) }} AS shape FROM (SELECT *, {{ nbsql.tidied('raw', options) }} AS cell FROM ({{ cells }}) WHERE raw IS NOT NULL))
    GROUP BY 1, 2, 3, 4
    {%- if alike %}
    UNION ALL BY NAME SELECT *, '' AS unit, false AS fits, false AS is_truth, true AS stands_in FROM (VALUES ({{ alike | join('), (') }})) AS nbsql_values(place, shape, n, different, example)
    {%- endif %}
),
nbsql_groups AS MATERIALIZED (
    SELECT * REPLACE (CASE WHEN stands_in THEN n * max(n) OVER () // {{ nbsql.typing_rows() }} ELSE n END AS n), sort IN ('plain', 'amount', 'odd') AS numeric
    FROM nbsql_shaped LEFT JOIN (VALUES {% for shape in nbsql.shapes(options) %}('{{ shape[0] }}', '{{ shape[1] }}', {{ nbsql.literal(shape[2]) if shape[2] else 'NULL' }}){{ ', ' if not loop.last else '' }}{% endfor %})
        AS nbsql_shapes(shape, sort, mark) USING (shape)
),
nbsql_tallies AS (
    SELECT w.*, bool_or(untidy) IS TRUE AS untidy, coalesce(list(DISTINCT shape) FILTER (sort <> 'absent'), []) AS shapes, coalesce(list(DISTINCT sort) FILTER (sort IS NOT NULL), []) AS sorts,
        {%- for name, test in {'cells': 'sort IS NOT NULL', 'present': "sort NOT IN ('absent', 'infinite')", 'numbers': 'numeric', 'times': "sort = 'time' OR fits", 'clocks': "sort = 'clock'", 'markers': "shape = 'marker'",
            'words': "sort = 'word'", 'worded': "sort = 'word' OR shape = 'measure' OR is_code AND unit <> ''", 'others': "NOT numeric AND shape <> 'not available'"}.items() %}
        coalesce(sum(n) FILTER ({{ test }}), 0) AS {{ name }},
        {%- if name in ['cells', 'numbers', 'words', 'others'] %} coalesce(sum(different) FILTER ({{ test }}), 0) AS different_{{ name }},{% endif %}
        {%- endfor %}
        'comma' IN list(shape) AND bool_and(fits_code_list) FILTER (sort <> 'absent') AS may_list_codes, bool_and(is_truth) IS TRUE AS is_truth,
        bool_and(fits) FILTER (sort <> 'absent') IS TRUE AS all_fit, first(example ORDER BY n DESC, example) FILTER (sort <> 'absent') AS example, first(example ORDER BY shape, example) FILTER (sort = 'absent') AS marker,
        first(shape ORDER BY n DESC, shape) FILTER (sort = 'time') AS usual, first(unit ORDER BY n DESC, unit) FILTER (unit <> '') AS unit,
        first(mark ORDER BY n DESC, mark) FILTER (mark IS NOT NULL) AS own_mark,
        first(example ORDER BY shape) FILTER (shape IN ('either mark', 'three places')) AS unmarked, list({'shape': shape, 'n': n, 'different': different, 'example': example}) AS parts
    FROM nbsql_wanted AS w LEFT JOIN nbsql_groups USING (place) GROUP BY ALL
),
nbsql_families AS (
    {#- A column is what most of its cells are. A few strays do not make it text: they are reported. #}
    SELECT *, coalesce(required, CASE WHEN NOT needed AND (markers > 0 OR 'amount' IN sorts) THEN 'text'
        WHEN needed AND shapes = ['embedding'] AND NOT is_code THEN 'embedding' WHEN 'dotted date' IN shapes AND 'version' IN shapes THEN 'text' WHEN 2 * times > present THEN 'time'
        WHEN 'padded' IN sorts AND NOT (list_has_any(shapes, ['fraction', 'odd number']) AND list_has_any(sorts, ['word', 'odd']) OR 'amount' IN sorts) THEN 'text'
        {#- Identifiers, which a DOUBLE would round or respell: 20 digits, +4930123456, 12E345. #}
        WHEN 'huge' IN shapes AND NOT list_has_any(shapes, ['fraction', 'three places']) THEN 'text'
        WHEN NOT used AND NOT list_has_all(['whole', 'long'], shapes) AND list_has_any(shapes, ['long', 'huge', 'signed', 'exponent']) THEN 'text'
        {#- A few levels that repeat throughout, as 2, 4, "more" do. Or many codes among numbers, as in ticket numbers. #}
        WHEN different_cells <= least(12, cells / 5) AND 20 * worded >= cells OR different_words >= 20 AND 10 * words >= cells THEN 'text'
        WHEN 2 * clocks > present AND needed AND NOT is_code AND 'duration' NOT IN shapes THEN 'clock'
        {#- One word, however common, stands for something among numbers that vary. #}
        WHEN 2 * numbers > present OR different_others = 1 AND different_numbers > 2 THEN 'number' ELSE 'text' END) AS family
    FROM nbsql_tallies
),
nbsql_marked AS (
    {#- Where 1,234 or 1.234 is all that a column shows, the file's other numbers may tell. #}
    SELECT *, coalesce({{ nbsql.literal(given) if given else 'NULL' }}, own_mark, CASE WHEN unmarked IS NULL THEN '.'
        WHEN 'either mark' NOT IN shapes AND NOT (needed AND elsewhere = [',']) AND NOT ({{ semicolons }} AND {{ 'thousands' not in options }}) THEN '.'
        WHEN needed AND len(elsewhere) = 1 THEN elsewhere[1] END) AS point
    FROM (SELECT *, coalesce(list_distinct(list(own_mark) FILTER (needed AND family = 'number') OVER ()), []) AS elsewhere FROM nbsql_families)
),
nbsql_strays AS (
    SELECT place, sum(n) AS strays, first(g.example ORDER BY n DESC, g.example) AS stray, first(shape ORDER BY n DESC, g.example) AS stray_shape
    FROM nbsql_groups AS g JOIN nbsql_marked AS m USING (place)
    WHERE sort <> 'absent' AND CASE family WHEN 'boolean' THEN NOT fits WHEN 'clock' THEN sort <> 'clock'
        WHEN 'number' THEN sort IN ('word', 'odd', 'time', 'clock') OR mark <> point OR g.unit <> m.unit AND (g.unit <> '' OR m.unit = '%' AND last <> '0')
        WHEN 'time' THEN NOT all_fit AND NOT list_has_all(['date', 'timestamp'], shapes) AND shapes <> [coalesce(usual, '')]
            AND {{ 'NOT fits' if 'date_format' in options else 'shape IS DISTINCT FROM usual' }} END
    GROUP BY place
)
SELECT place, family, shapes, sorts, cells, example, untidy, all_fit, is_truth, markers, marker, unit, point,
    {{ not given }} AND own_mark IS NULL AND (point = ',' OR 'either mark' IN shapes) AS borrowed, unmarked, strays, stray, stray_shape,
    CASE WHEN NOT untidy AND NOT is_truth AND times = 0 AND 2 * cells >= {{ nbsql.typing_rows() }} AND 'absent' NOT IN sorts AND required IS DISTINCT FROM 'boolean'
        AND (shapes = ['word'] AND example >= 'A' OR list_has_all(['whole', 'three places', 'fraction'], shapes)) THEN parts END AS "groups",
    may_list_codes IS TRUE AS may_list_codes,
    bool_or(needed AND family = 'number' AND own_mark = ',' AND NOT may_list_codes) OVER () IS TRUE AS file_has_decimal_commas
FROM nbsql_marked LEFT JOIN nbsql_strays USING (place) ORDER BY place ASC
{%- endmacro %}

{# For dates such as 13/02/2024, a row for each format of the day: a `misfit` if there is one, the years that it gives, whether
   there are times too, and any zone that has several meanings. #}
{% macro date_trials(rows, cell, days, zoned) -%}
WITH nbsql_dates AS MATERIALIZED (SELECT DISTINCT {{ cell }} AS cell FROM {{ rows }} WHERE cell IS NOT NULL)
{% for day in days -%}
SELECT '{{ day }}', min(cell) FILTER (year IS NULL), count(DISTINCT year), min(year), max(year), bool_or(contains(cell, ':')), max(regexp_extract(cell, '\b[ABCI]ST$'))
FROM (SELECT cell, year({{ nbsql.local_time('cell', day, zoned) }}) AS year FROM nbsql_dates){{ ' UNION ALL ' if not loop.last else '' }}
{% endfor -%}
{% endmacro %}

{# A day in the format `day`, with any time after it, or a time alone if that is empty. If `zoned`, it is in UTC, or NULL without a known zone. #}
{% macro local_time(cell, day, zoned=false) -%}
{% set local = "regexp_replace(" ~ cell ~ ", '" ~ nbsql.zone_pattern() ~ "$', '')" if zoned else cell -%}
try_strptime(regexp_replace(regexp_replace({{ local }}, '{{ nbsql.at_pattern() }}(\d+:)', ' \1'), '(?i){{ nbsql.gap_pattern() }}([ap]m)$', '\1'), [
    {%- for own in [day, day | replace('%b', '%B')] | unique(true) %}{% for clock in ['', '%H:%M', '%H:%M:%S', '%H:%M:%S.%n', '%I:%M%p', '%I:%M:%S%p', '%I:%M:%S.%n%p'] if own or clock -%}
    '{{ (own ~ ' ' ~ clock) | trim }}', {% endfor %}{% endfor %}])
{%- if zoned %} - to_minutes(CAST(list_transform([regexp_extract({{ cell }}, ':.*?{{ nbsql.zone_pattern() }}$', ['sign', 'hours', 'minutes', 'name'])], lambda z: coalesce(
        60 * MAP {{ nbsql.zone_hours() }}[z.name], TRY_CAST(right(z.sign, 1) || '1' AS INT) * (60 * TRY_CAST(z.hours AS INT) + CAST('0' || z.minutes AS INT))))[1] AS INT)){% endif %}
{%- endmacro %}

{# For a column of whole numbers and pairs such as 1,2: an example of each sign that the pairs are lists of codes and not decimals.
   Two pairs are one number, as 1,2 and 1,20 are. Or the codes after the comma vary, and each also starts a cell. Or they
   vary, and are small and in ascending order, as the boxes of a questionnaire are. #}
{% macro code_list_signs(rows, cell) -%}
WITH nbsql_codes AS MATERIALIZED (
    SELECT cell, split_part(cell, ',', 1) AS first, nullif(split_part(cell, ',', 2), '') AS second
    FROM (SELECT DISTINCT {{ cell }} AS cell FROM {{ rows }})
),
nbsql_pairs AS (
    SELECT *,
        count(*) OVER (PARTITION BY first, rtrim(second, '0')) > 1 AS collides,
        second IN (SELECT first FROM nbsql_codes WHERE first IS NOT NULL) AS recurs,
        CAST(first AS DOUBLE) < CAST(second AS DOUBLE) AND CAST(second AS DOUBLE) <= 20 AS ascends
    FROM nbsql_codes
    WHERE second IS NOT NULL
)
SELECT max(cell) FILTER (collides),
    CASE WHEN count(DISTINCT second) > 1 AND bool_and(recurs) THEN min(cell) END,
    CASE WHEN count(DISTINCT second) > 1 AND bool_and(ascends) THEN min(cell) END
FROM nbsql_pairs
{%- endmacro %}

{# For numbers that name things: the most digits in one, and two cells that a DOUBLE would make one, as with 1.1 and 1.10. #}
{% macro code_trial(rows, cell, number) -%}
SELECT max(digits), min(pair) FILTER (spellings > 1) FROM (
    SELECT max(length(ltrim(number, '-'))) AS digits, count(DISTINCT spelling) AS spellings, [arg_min(cell, spelling), arg_max(cell, spelling)] AS pair
    FROM (SELECT DISTINCT {{ cell }} AS cell, {{ number }} AS number, {{ nbsql.spelling('number') }} AS spelling FROM {{ rows }})
    WHERE isfinite(CAST(number AS DOUBLE)) GROUP BY CAST(number AS DOUBLE)
)
{%- endmacro %}
