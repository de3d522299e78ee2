{# What each column is: a number, a category, free text, or nothing to learn from. #}

{# A category of up to so many values can be a member of an interaction or a grid. #}
{% macro few_values() %}64{% endmacro %}

{% macro named_in(option, name) -%}
{{ nbsql.caseless(name) }} IN (
    SELECT {{ nbsql.caseless("coalesce(key1, value, '')") }}
    FROM nbsql_given AS nbsql_naming
    WHERE nbsql_naming.name = '{{ option }}'
)
{%- endmacro %}

{% macro has_kind(name) %}{{ nbsql.named_in('kinds', name) }}{% endmacro %}

{# Whether the user has decided how a column is read. #}
{% macro is_fixed(name) %}({{ nbsql.has_kind(name) }} OR {{ nbsql.named_in('monotone', name) }}){% endmacro %}

{% macro named_like_id(name) -%}
regexp_matches({{ name }}, '(?i:(^|[^a-z])(id|uuid|guid)$|^id[^a-z])|[a-z]I[dD]$')
{%- endmacro %}

{% macro named_like_serial(name) -%}
(
    {{ nbsql.named_like_id(name) }}
        OR regexp_matches(lower({{ name }}), '(^|[^a-z])(no|nr|number|invoice|serial|seq|row|ref|key)$')
)
{%- endmacro %}

{# The span of x, less what a placeholder such as 1970-01-01 would add. #}
{% macro usual_span() %}(quantile_disc(x, 0.95) - quantile_disc(x, 0.05)) / 0.9{% endmacro %}

{# Whether a column is a time whose later rows will lie beyond its `span` of seconds. Dates of birth will not. #}
{% macro is_dated(name, span) -%}
(CASE
        WHEN {{ nbsql.is_fixed(name) }} THEN false
        WHEN {{ nbsql.named_in('split_time', name) }} THEN family IN ('number', 'time')
        ELSE family = 'time'
            AND {{ span }} < 30 * 365 * 86400
            AND NOT regexp_matches(lower({{ name }}), 'birth|(^|[^a-z])(dob|born)([^a-z]|$)')
    END) IS TRUE
{%- endmacro %}

{# A row for each feature column, with its textbook kind, what that reads, and its family. Then:
     dimensions          those of an embedding, whose `reads` is then embedding
     present, different  the rows that have a value, and the values that they have
     has_gaps            some rows have none
     is_fixed            the user gave its kind, or made it monotone
     is_whole            it holds whole numbers
     is_dated, span      see nbsql.is_dated
     is_prose            it is text to be read as tokens
     is_unique           as a category or a number, it could only memorise rows
     is_suspect          only the whole source can confirm that (see nbsql.values_per_row) #}
{% macro column_profiles(cells, textbook, budget) -%}
WITH {{ nbsql.readings(textbook) }},
nbsql_column_statistics AS (
    SELECT
        column_name,
        count(*) AS rows,
        count(value) AS present,
        count(DISTINCT x) + count(DISTINCT value) FILTER (x IS NULL) AS different,
        bool_and(x % 1 = 0) AS all_whole,
        max(x) - min(x) AS extent,
        {{ nbsql.usual_span() }} AS span
    FROM {{ cells }}
    GROUP BY column_name
),
nbsql_described_columns AS MATERIALIZED (
    SELECT
        column_name, kind, family, span, extent, dimension AS dimensions,
        CASE WHEN dimension IS NULL THEN reads ELSE 'embedding' END AS reads,
        coalesce(present, 0) AS present,
        coalesce(different, 0) AS different,
        coalesce(present < rows, false) AS has_gaps,
        family = 'number' AND reads IN ('number', 'bin') AND all_whole IS NOT false AS is_whole,
        {{ nbsql.is_dated('column_name', 'span') }} AS is_dated,
        {{ nbsql.is_fixed('column_name') }} AS is_fixed,
        {{ nbsql.named_in('features', 'column_name') }} AS is_named,
        reads = 'category'
            AND family IN ('text', 'number')
            AND different > least(greatest({{ nbsql.few_values() }}, present / 10), present / 2, 500) AS is_varied
    FROM nbsql_readings
    LEFT JOIN nbsql_column_statistics USING (column_name)
),
nbsql_varied_cells AS (
    FROM {{ cells }}
    WHERE column_name IN (SELECT column_name FROM nbsql_described_columns WHERE is_varied AND NOT is_fixed)
)
SELECT
    column_name, kind, reads, family, dimensions, present, different, has_gaps, is_fixed, is_whole, is_dated, span,
    (reads_as_language OR shares_words AND different > present / 2) IS TRUE AS is_prose,
    {#- A serial number never repeats, though so many numbers within so short a span would by luck. #}
    is_whole AND different = present AND present >= 10
        AND (extent + 1 = present OR present * present >= 14 * extent OR {{ nbsql.named_like_serial('column_name') }}) AS is_serial,
    CASE
        WHEN is_fixed OR is_dated OR is_named AND NOT is_prose THEN false
        WHEN is_varied THEN different > greatest(0.9 * present, CASE WHEN is_prose THEN 0 ELSE 20 END)
        ELSE is_serial OR is_whole AND different = present AND total > rows
    END AS is_unique,
    is_unique AND NOT is_prose AND total > rows AND (family = 'text' OR is_whole AND NOT is_serial) AS is_suspect
FROM nbsql_described_columns
LEFT JOIN ({{ nbsql.signs_of_prose('nbsql_varied_cells') }}) USING (column_name)
CROSS JOIN (SELECT total, rows FROM {{ budget }})
{%- endmacro %}

{# For each column among `cells`, from the starts of 2,000 of its texts:
     reads_as_language  it has two words or more on average, which a code such as AB-CD does not
     shares_words       some of its words recur in several rows, as those of URLs and paths do #}
{% macro signs_of_prose(cells) -%}
WITH nbsql_openings AS (
    SELECT column_name, trim({{ nbsql.lower_case('left(value, 200)') }}) AS opening
    FROM {{ cells }}
    QUALIFY row_number() OVER (PARTITION BY column_name ORDER BY opening = '' NULLS LAST, hash(row_id)) <= 2000
),
nbsql_opening_words AS MATERIALIZED (
    SELECT
        column_name,
        opening,
        list_filter({{ nbsql.words_and_symbols('opening') }}, lambda nbsql__t: regexp_matches(nbsql__t, '^[\pL\p{So}]')) AS words,
        count(*) OVER (PARTITION BY column_name) AS texts
    FROM nbsql_openings
    WHERE opening <> ''
),
nbsql_recurring_words AS (
    SELECT column_name, texts, count(*) AS n
    FROM (SELECT column_name, texts, unnest(list_distinct(words)) AS word FROM nbsql_opening_words)
    WHERE NOT regexp_matches(word, '[0-9]|^[a-z]$')
    GROUP BY column_name, texts, word
    HAVING n BETWEEN 3 AND 0.95 * texts
)
SELECT
    column_name,
    avg(len(words)) >= 2
        AND avg(
            CAST(regexp_matches(opening, '[\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}{{ nbsql.unspaced_scripts() }}]') AS INT)
        ) > 0.5 AS reads_as_language,
    column_name IN (
        SELECT column_name
        FROM nbsql_recurring_words
        GROUP BY column_name
        HAVING sum(n) > max(texts) / 5
    ) AS shares_words
FROM nbsql_opening_words
GROUP BY column_name
{%- endmacro %}

{# The `profiles`, confirmed by `ratios` (column_name, ratio), with why a column is `dropped` if it is. A whole number
   is an ID only if it runs with few gaps, and a text only if it rarely repeats. `directions` is from nbsql.directions. #}
{% macro sorted_columns(profiles, ratios, directions) -%}
WITH nbsql_confirmed AS (
    SELECT * REPLACE (
        CASE
            WHEN NOT is_suspect THEN is_unique
            WHEN family = 'number' THEN ratio > 0.999 AND ratio < 2
            ELSE ratio > 0.5
        END AS is_unique
    )
    FROM {{ profiles }}
    LEFT JOIN {{ ratios }} USING (column_name)
)
SELECT
    *,
    CASE
        WHEN reads <> 'tokens' AND different + CAST(has_gaps AS INT) < 2 THEN 'constant'
        WHEN is_unique AND NOT is_prose THEN 'ID'
        WHEN is_contradicted THEN 'contradicted'
    END AS dropped
FROM nbsql_confirmed
LEFT JOIN {{ directions }} USING (column_name)
{%- endmacro %}
