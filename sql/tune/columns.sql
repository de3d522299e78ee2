{# What each column is: a number, a category, free text, or nothing to learn from. #}

{# The textbook settings, nbsql_defined, in which a whole number too long for a double is a code. It reads nbsql_lengths. #}
{% macro with_codes() -%}
SELECT part, feature, CASE WHEN part = 'kind' AND NOT {{ nbsql.has_kind('feature') }}
        AND feature IN (SELECT column_name FROM nbsql_lengths WHERE family = 'number' AND length > 15.5) THEN 'categorical' ELSE value END AS value, n
    FROM nbsql_defined
{%- endmacro %}

{# The same, less any binning or tokenising, so that each number and text is read as it is. #}
{% macro unbinned() -%}
SELECT part, feature, CASE WHEN part <> 'kind' THEN value WHEN value = 'binned' THEN 'gaussian'
        WHEN value IN ({{ nbsql.literals(nbsql.kinds_that_read(['tokens'])) }}) AND feature IN (SELECT feature FROM nbsql_defined WHERE part = 'type' AND value = 'text')
        THEN 'categorical' ELSE value END AS value, n
    FROM ({{ nbsql.with_codes() }}) WHERE part <> 'edge'
{%- endmacro %}

{% macro named_in(option, name) %}lower({{ name }}) IN (SELECT lower(coalesce(key1, value, '')) FROM nbsql_given AS nbsql_naming WHERE nbsql_naming.name = '{{ option }}'){% endmacro %}
{% macro has_kind(name) %}{{ nbsql.named_in('kinds', name) }}{% endmacro %}
{% macro named_like_id(name) %}regexp_matches({{ name }}, '(?i:(^|[^a-z])(id|uuid|guid)$|^id[^a-z])|[a-z]I[dD]$'){% endmacro %}
{% macro named_like_serial(name) %}({{ nbsql.named_like_id(name) }} OR regexp_matches(lower({{ name }}), '(^|[^a-z])(no|nr|number|invoice|serial|seq|row|ref|key)$')){% endmacro %}

{# The span of x, less what a placeholder such as 1970-01-01 would add. #}
{% macro usual_span() %}(quantile_disc(x, 0.95) - quantile_disc(x, 0.05)) / 0.9{% endmacro %}

{# Whether a column is a time whose later rows will lie beyond its `span` of seconds. Dates of birth will not. #}
{% macro is_dated(name, span) -%}
(NOT {{ nbsql.has_kind(name) }} AND ({{ nbsql.named_in('split_time', name) }} AND family = 'number'
            OR family = 'time' AND ({{ nbsql.named_in('split_time', name) }} OR {{ span }} < 30 * 365 * 86400 AND NOT regexp_matches(lower({{ name }}), 'birth|(^|[^a-z])(dob|born)([^a-z]|$)')))) IS TRUE
{%- endmacro %}

{# A row for each feature column. It reads nbsql_given, nbsql_defined (the textbook settings), nbsql_budget, and nbsql_cells
   (feature, value, x): the sample's observations under nbsql.unbinned. A column is
     fixed    if the user gave its kind
     prose    if it reads as language: two words or more on average, which a code such as AB-CD does not have. Or it is
              unique, as a URL is, but has words that some rows share.
     dated    see nbsql.is_dated
     lone     if, as a category or a number, it could only memorise rows
     suspect  if only the whole source can confirm that (see nbsql.values_per_row) #}
{% macro studied() -%}
WITH {{ nbsql.readings('(' ~ nbsql.with_codes() ~ ')') }},
nbsql_profiles AS MATERIALIZED (
    SELECT feature AS name, kind, reads, family, coalesce(present, 0) AS present, coalesce(different, 0) AS different, coalesce(present < rows, false) AS gappy,
        family = 'number' AND reads IN ('number', 'bin') AND whole IS NOT false AS whole, span, extent, {{ nbsql.is_dated('feature', 'span') }} AS dated,
        {{ nbsql.has_kind('feature') }} AS fixed, {{ nbsql.named_in('features', 'feature') }} AS chosen,
        different > least(greatest({{ nbsql.few_values() }}, present / 10), present / 2, 500) AND reads = 'category' AND family IN ('text', 'number') AS varied
    FROM nbsql_readings LEFT JOIN (
        SELECT feature, count(*) AS rows, count(value) AS present, count(DISTINCT x) + count(DISTINCT value) FILTER (x IS NULL) AS different, bool_and(x % 1 = 0) AS whole,
            max(x) - min(x) AS extent, {{ nbsql.usual_span() }} AS span
        FROM nbsql_cells GROUP BY feature
    ) USING (feature)
),
nbsql_worded AS MATERIALIZED (
    SELECT feature AS name, row, doc, list_filter(words, lambda nbsql__t: regexp_matches(nbsql__t, '^[\pL\p{So}]')) AS words, count(*) OVER (PARTITION BY feature) AS rows
    FROM (
        SELECT *, {{ nbsql.words_and_symbols('doc') }} AS words FROM (
            SELECT feature, row, trim({{ nbsql.lower_case('left(value, 200)') }}) AS doc FROM nbsql_cells WHERE feature IN (SELECT name FROM nbsql_profiles WHERE varied AND NOT fixed)
            QUALIFY row_number() OVER (PARTITION BY feature ORDER BY doc = '' NULLS LAST, hash(row)) <= 2000
        )
    ) WHERE doc <> ''
),
nbsql_prose AS (
    SELECT name, avg(len(words)) >= 2 AND avg(CAST(regexp_matches(doc, '[\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}{{ nbsql.unspaced_scripts() }}]') AS INT)) > 0.5 AS reads_well
    FROM nbsql_worded GROUP BY name
),
nbsql_shared AS (
    SELECT name, sum(n) > max(rows) / 5 AS shares_words FROM (
        SELECT name, rows, count(*) AS n FROM (SELECT name, rows, unnest(list_distinct(words)) AS word FROM nbsql_worded)
        WHERE NOT regexp_matches(word, '[0-9]|^[a-z]$') GROUP BY name, rows, word
    ) WHERE n BETWEEN 3 AND 0.95 * rows GROUP BY name
)
SELECT name, kind, reads, family, fixed, dated, span, present, different, gappy, whole, (reads_well OR shares_words AND different > present / 2) IS TRUE AS prose,
    {#- Whole numbers that never repeat, though so many within so short a span would by chance. #}
    whole AND different = present AND present >= 10 AND (extent + 1 = present OR present * present >= 14 * extent OR {{ nbsql.named_like_serial('name') }}) AS serial,
    CASE WHEN fixed OR dated OR chosen AND NOT prose THEN false WHEN varied THEN different > greatest(0.9 * present, CASE WHEN prose THEN 0 ELSE 20 END)
        ELSE serial OR whole AND different = present AND total > rows END AS lone,
    lone AND NOT prose AND total > rows AND (family = 'text' OR whole AND NOT serial) AS suspect
FROM nbsql_profiles LEFT JOIN nbsql_prose USING (name) LEFT JOIN nbsql_shared USING (name), (SELECT total, rows FROM nbsql_budget)
{%- endmacro %}

{% macro few_values() %}64{% endmacro %}

{# For each column, over the whole source: the values that it spans (a number) or has (a text), per row that has one.
   A sample cannot tell this, since a sample of IDs has gaps and a sample of a large category has no repeats. #}
{% macro values_per_row(source, outline, names) -%}
SELECT {% for name in names -%}
    {% set column = nbsql.model_column(source, outline, name) -%}
    {% set x = nbsql.number(column) if column.wanted == 'number' else nbsql.as_text(column.sql) -%}
    {{ nbsql.value_ratio(x, column.wanted == 'number') }} AS ratio{{ loop.index }}{{ ',\n    ' if not loop.last else '' }}
    {%- endfor %}
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{% macro value_ratio(x, number) %}{{ nbsql.as_real('max(' ~ x ~ ') - min(' ~ x ~ ') + 1' if number else nbsql.about_distinct(x)) }} / count({{ x }}){% endmacro %}

{# nbsql_studied, confirmed by nbsql_ratios (name, ratio), with why a column is `dropped` if it is. An integer is an ID only if
   it runs with few gaps, and a string only if it rarely repeats. #}
{% macro verdicts() -%}
SELECT *, CASE WHEN reads <> 'tokens' AND different + CAST(gappy AS INT) < 2 THEN 'constant' WHEN lone AND NOT prose THEN 'ID' END AS dropped
FROM (
    SELECT s.* REPLACE (CASE WHEN NOT suspect THEN lone WHEN family = 'number' THEN ratio > 0.999 AND ratio < 2 ELSE ratio > 0.5 END AS lone)
    FROM nbsql_studied AS s LEFT JOIN nbsql_ratios USING (name)
)
{%- endmacro %}
