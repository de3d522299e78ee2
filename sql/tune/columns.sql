{# What each column is: a number, a category, free text, or nothing to learn from. #}

{# The textbook settings in `defined`, less any binning, so that each number is read as it is. #}
{% macro unbinned(defined) -%}
SELECT part, feature, CASE WHEN part = 'kind' AND value = 'binned' THEN 'gaussian' ELSE value END AS value, n FROM {{ defined }} WHERE part <> 'edge'
{%- endmacro %}

{# A row for each feature column. It reads nbsql_given, nbsql_defined (the textbook settings), nbsql_budget, and nbsql_cells
   (feature, value, x): the sample's observations under nbsql.unbinned. A column is
     fixed    if the user gave its kind
     prose    if it reads as language: two words or more on average, which a code such as AB-CD does not have
     lone     if, as a category or a number, it could only memorise rows
     suspect  if only the whole source can confirm that (see nbsql.values_per_row) #}
{% macro studied() -%}
WITH {{ nbsql.readings('nbsql_defined') }},
nbsql_profiles AS MATERIALIZED (
    SELECT feature AS name, kind, reads, family, coalesce(present, 0) AS present, coalesce(different, 0) AS different, coalesce(present < rows, false) AS gappy,
        family = 'number' AND reads IN ('number', 'bin') AND whole IS NOT false AS whole,
        list_contains(with_kinds, lower(feature)) IS TRUE AS fixed, list_contains(listed, lower(feature)) IS TRUE AS chosen,
        NOT fixed AND family = 'text' AND different > least(greatest({{ nbsql.few_values() }}, present / 10), present / 2, 500) AS varied
    FROM nbsql_readings LEFT JOIN (
        SELECT feature, count(*) AS rows, count(value) AS present, count(DISTINCT x) + count(DISTINCT value) FILTER (x IS NULL) AS different, bool_and(x % 1 = 0) AS whole
        FROM nbsql_cells GROUP BY feature
    ) USING (feature), (SELECT list(lower(key1)) FILTER (name = 'kinds') AS with_kinds, list(lower(value)) FILTER (name = 'features') AS listed FROM nbsql_given)
),
nbsql_prose AS (
    SELECT feature AS name, avg(len(list_filter(words, lambda nbsql__t: regexp_matches(nbsql__t, '^\pL')))) >= 2
        AND avg(CAST(regexp_matches(trim(doc), '[\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]') AS INT)) > 0.5 AS reads_well
    FROM (
        SELECT *, {{ nbsql.words('doc') }} AS words
        FROM (SELECT feature, {{ nbsql.lower_case('left(value, 200)') }} AS doc FROM nbsql_cells WHERE feature IN (SELECT name FROM nbsql_profiles WHERE varied))
    ) WHERE trim(doc) <> '' GROUP BY feature
)
SELECT name, kind, reads, family, fixed, present, different, gappy, whole, reads_well IS TRUE AS prose,
    CASE WHEN fixed OR chosen AND NOT prose THEN false WHEN varied THEN different > greatest(0.9 * present, CASE WHEN prose THEN 0 ELSE 20 END)
        ELSE whole AND different = present AND present >= 50 END AS lone,
    lone AND NOT prose AND (family = 'number' OR total > rows) AS suspect
FROM nbsql_profiles LEFT JOIN nbsql_prose USING (name), nbsql_budget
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
