{# Columns of text that hold numbers, dates or times of day, as a frame does that was read from a file with markers of missing values. #}

{# From `cells` (name, cell), a row for each column that is nearly all of one of those: part is 'mistyped' if it can be read so, and
   otherwise 'misfit'; feature is its name, value its family, n the number of markers, and marker and stray are examples.
   Whole numbers with no marker, a few levels, and what is named like a code, may be text on purpose. With `so_far`, these are
   the first rows, and it gives the columns that the others could make so. #}
{% macro mistyped_columns(cells, so_far=false) -%}
SELECT CASE WHEN strays = 0 THEN 'mistyped' ELSE 'misfit' END AS part, name AS feature, CASE WHEN numbers > 0 THEN 'number' WHEN clocks > 0 THEN 'clock' ELSE 'time' END AS value,
    {{ nbsql.as_real('markers') }} AS n, marker, stray
FROM (
    SELECT name{% for form in ['number', 'time', 'clock', 'marker', 'stray'] %}, count(CASE WHEN form = '{{ form }}' THEN 1 END) AS {{ form }}s{% endfor %},
        min(CASE WHEN form = 'marker' THEN cell END) AS marker, min(CASE WHEN form = 'stray' THEN cell END) AS stray,
        count(CASE WHEN form = 'number' AND cell LIKE '%.%' THEN 1 END) AS fractions, {{ nbsql.about_distinct('cell') }} AS different
    FROM (
        SELECT name, cell, CASE WHEN cell = '' THEN 'marker' WHEN {{ nbsql.spelt_as('cell', nbsql.number_pattern()) }} THEN 'number'
            WHEN {{ nbsql.spelt_as('cell', nbsql.iso_pattern()) }} THEN 'time' WHEN {{ nbsql.spelt_as('cell', nbsql.clock_pattern()) }} THEN 'clock'
            WHEN {{ nbsql.unmarked('cell') }} IS NULL THEN 'marker' ELSE 'stray' END AS form
        FROM (SELECT name, trim(cell) AS cell FROM ({{ cells }}) AS nbsql_texts WHERE cell IS NOT NULL) AS nbsql_trimmed
    ) AS nbsql_forms GROUP BY name
) AS nbsql_tallies
WHERE greatest(numbers, times, clocks) = numbers + times + clocks AND 9 * strays <= numbers + times + clocks
    {%- if not so_far %} AND different > 12 AND (times + clocks > 0 OR fractions + markers > 0
        AND {{ nbsql.substitute('lower(name)', '(^|[^a-z])(id|no|nr|sku|phone|version)$|zip|code$', '') }} = lower(name)){% endif %}
{%- endmacro %}

{# What a message calls the values of a column that is read as numbers. #}
{% macro family_words(family) %}CASE {{ family }} WHEN 'time' THEN 'dates' WHEN 'clock' THEN 'times of day' ELSE 'numbers' END{% endmacro %}

{# A warning about a row of nbsql.mistyped_columns. If `tuning`, what can be read is. #}
{% macro mistyped_warning(tuning) -%}
{% set what = nbsql.family_words('value') -%}
CASE WHEN part = 'misfit' THEN 'Column "' || feature || '" is ' || {{ what }} || ' held as text, with others such as "' || stray || '", so each value is a category. '
            || 'Correct those and cast it or, if that is meant, give it the kind categorical.'
        {%- if tuning %}
        WHEN n > 0 THEN 'Column "' || feature || '" is read as ' || {{ what }} || '. It has ' || {{ nbsql.as_text('CAST(n AS BIGINT)') }} || ' cell(s) such as "' || marker || '", which count as missing.'
        {%- else %}
        ELSE 'Column "' || feature || '" is ' || {{ what }} || ' held as text' || coalesce(', with markers such as "' || marker || '"', '')
            || ', so each value is a category. Cast it, use tune, which reads it as ' || {{ what }} || ', or if that is meant, give it the kind categorical.'
        {%- endif %} END
{%- endmacro %}

{# The columns of a source that `options` would leave as categories of text. #}
{% macro text_columns(source, options) %}
    {% set taken = [] %}
    {% for option in ['label', 'weight', 'by', 'exclude', 'kinds', 'split_by', 'decay_by'] %}{% do taken.extend(nbsql.with_fields(source, nbsql.named_by(source, options.get(option))) | map(attribute='name')) %}{% endfor %}
    {% set chosen = nbsql.with_fields(source, nbsql.named_by(source, options.get('features'))) or nbsql.columns_and_fields(source).values() %}
    {{ return(chosen | selectattr('type', 'eq', 'text') | selectattr('family', 'eq', 'text') | map(attribute='name')
        | unique | reject('in', taken + source.categories | list) | list) }}
{% endmacro %}

{% macro first_rows() %}2000{% endmacro %}

{# Rows of (part, feature, value, n) about the columns `names` of a source: those that are mistyped, and warnings. The first rows are enough
   for a warning, and to tell which columns are worth a look at all of them. #}
{% macro mistyped_columns_query(source, names, rows, tuning=true) -%}
{% set cells = [] -%}
{% for name in names %}{% do cells.append(nbsql.readable(nbsql.column_or_none(source, name), 'text').sql) %}{% endfor -%}
{% set head = source.sql if rows == 'all' else '(SELECT * FROM ' ~ source.sql ~ ' AS nbsql_head LIMIT ' ~ nbsql.first_rows() ~ ')' -%}
{% set stacked = nbsql.stack('nbsql__one', {'name': nbsql.each(names, nbsql.literal), 'cell': cells}, '(SELECT 1 AS nbsql__one) AS nbsql_one CROSS JOIN ' ~ head ~ ' AS nbsql_source') -%}
SELECT * FROM (
    SELECT coalesce(said, part) AS part, feature, CASE WHEN said IS NULL THEN value ELSE {{ nbsql.mistyped_warning(tuning) }} END AS value, n
    FROM ({{ nbsql.mistyped_columns(stacked, tuning and rows != 'all') }}) AS nbsql_found
    CROSS JOIN (VALUES ({{ nbsql.as_text('NULL') }}){{ '' if tuning and rows != 'all' else ", ('warning')" }}) AS nbsql_parts(said)
) AS nbsql_findings WHERE value IS NOT NULL
{%- endmacro %}

{# The mistyped columns that tuning sees through. `fetch` runs a query. #}
{% macro found_mistyped_columns(source, options, fetch) %}
    {% set names = nbsql.text_columns(source, options) %}
    {% set names = names and fetch(nbsql.mistyped_columns_query(source, names, 'first')) | map(attribute='feature') | list %}
    {{ return(names and fetch(nbsql.mistyped_columns_query(source, names, 'all')) | selectattr('part', 'eq', 'mistyped') | list) }}
{% endmacro %}
