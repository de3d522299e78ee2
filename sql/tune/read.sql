{# Reads the drawn rows with the same macros that read any row at run time (sql/runtime), so that the search sees
   exactly what a model will. A row travels as one struct, source_row, since planning time grows with the square of the
   columns. #}

{# CTEs that end in nbsql_row_cells: `rows`, which are numbered by nbsql__row, under `settings`. #}
{% macro read_rows(rows, settings) -%}
{{ nbsql.readings(settings) }},
{{ nbsql.runtime_plan('true', []) }},
{{ nbsql.runtime_numbers(rows, 'nbsql__row') }},
{{ nbsql.runtime_cells(nbsql.runtime_edges()) }}
{%- endmacro %}

{# nbsql_readers, for a front that has fetched the drawn `rows`. #}
{% macro drawn_readers(rows, settings) -%}
WITH nbsql_source_rows AS (SELECT {{ nbsql.carried_all('') }} FROM {{ rows.sql }}),
{{ nbsql.no_text_file() }},
{{ nbsql.runtime_mentioned({}) }},
{{ nbsql.runtime_columns() }},
{{ nbsql.readings(settings) }},
{{ nbsql.runtime_readers(settings, []) }}
FROM nbsql_readers
{%- endmacro %}

{# The `textbook` settings as the search sees them. A column of whole numbers with about 16 digits or more is a code, and so a
   category. An embedding is one feature, that of its last dimension, under the column's name. #}
{% macro searched_textbook(textbook, lengths) -%}
SELECT
    part,
    coalesce(embedding, feature) AS feature,
    CASE
        WHEN part = 'kind'
            AND NOT {{ nbsql.is_fixed('feature') }}
            AND feature IN (SELECT column_name FROM {{ lengths }} WHERE family = 'number' AND length > 15.5)
        THEN 'categorical'
        ELSE value
    END AS value,
    n
FROM {{ textbook }}
LEFT JOIN (
    SELECT
        feature,
        {{ nbsql.setting('column', 'value') }} AS embedding,
        {{ nbsql.setting('dimension') }} < max({{ nbsql.setting('dimension') }}) OVER (PARTITION BY embedding) AS is_earlier
    FROM {{ textbook }}
    GROUP BY feature
    HAVING {{ nbsql.setting('dimension') }} IS NOT NULL
) USING (feature)
WHERE part <> 'edge' AND is_earlier IS NOT TRUE
{%- endmacro %}

{# `settings` under which each number and each text is read as it stands, with no bins and no tokens. #}
{% macro raw_settings(settings) -%}
SELECT
    part,
    feature,
    CASE
        WHEN part <> 'kind' THEN value
        WHEN value = 'binned' THEN 'gaussian'
        WHEN value IN ({{ nbsql.literals(nbsql.kinds_that_read(['tokens'])) }})
            AND feature IN (SELECT feature FROM {{ settings }} WHERE part = 'type' AND value = 'text')
        THEN 'categorical'
        ELSE value
    END AS value,
    n
FROM {{ settings }}
{%- endmacro %}

{# A row for each drawn row and column:
     value          its text, or '' for a number or a time; NULL if it is missing
     x              the number, or the time in seconds
     list, amounts  the items of a list or a map, and the counts of a map or the numbers of an embedding, whose value is their hash #}
{% macro drawn_cells(drawn, raw_settings) -%}
WITH {{ nbsql.read_rows('(SELECT source_row.*, drawn_id AS nbsql__row FROM ' ~ drawn ~ ')', raw_settings) }},
{{ nbsql.runtime_shown('nbsql_row_cells', 'nbsql__row') }}
SELECT nbsql__row AS drawn_id, feature AS column_name, value, x, NULL AS list, NULL AS amounts
FROM nbsql_shown
WHERE part IN ('count', 'moments') AND feature NOT IN (SELECT feature FROM nbsql_plan WHERE dimension IS NOT NULL)
UNION ALL
SELECT nbsql__row, feature, CASE WHEN list_count(numbers) > 0 THEN CAST(hash(numbers) AS VARCHAR) END, NULL, NULL, numbers
FROM (
    SELECT nbsql__row, feature, nbsql__reals[x_at - dimension + 1:x_at] AS numbers
    FROM nbsql_row_cells, (FROM nbsql_plan WHERE dimension IS NOT NULL)
)
UNION ALL
SELECT nbsql__row, feature, coalesce(CAST(list AS VARCHAR), text), NULL, list, amounts
FROM ({{ nbsql.runtime_documents('nbsql_row_cells', 'nbsql__row') }})
{%- endmacro %}

{# The same for the rows of the sample. #}
{% macro sample_cells(drawn_cells, sample) -%}
SELECT row_id, column_name, value, x, list, amounts
FROM {{ drawn_cells }}
JOIN {{ sample }} USING (drawn_id)
{%- endmacro %}

{# (candidate, row_id, value, x): what each view that reads no tokens and no embedding sees in each row of the sample. #}
{% macro observed_values(views, drawn, sample, textbook) -%}
{% set rows %}(SELECT source_row.*, row_id AS nbsql__row FROM {{ drawn }} JOIN {{ sample }} USING (drawn_id)){% endset -%}
WITH nbsql_read_views AS MATERIALIZED (FROM {{ views }} WHERE reads NOT IN ('tokens', 'embedding') AND uses NOT IN ([], ['landmark'])),
nbsql_view_settings AS MATERIALIZED ({{ nbsql.settings_of('nbsql_read_views', textbook) }}),
{{ nbsql.read_rows(rows, 'nbsql_view_settings') }},
nbsql_numbered_plan AS MATERIALIZED (
    {{ nbsql.few('SELECT nbsql_plan.*, candidate FROM nbsql_plan JOIN nbsql_read_views USING (feature)') }}
)
SELECT
    candidate,
    nbsql__row AS row_id,
    CASE WHEN part = 'count' THEN nbsql__texts[key_at] END AS value,
    CASE WHEN part = 'moments' THEN nbsql__reals[x_at] END AS x
FROM nbsql_row_cells
CROSS JOIN nbsql_numbered_plan
{%- endmacro %}

{# (reading, row_id, tokens, amounts): lists of the tokens that each of `text_readings` finds in a row, as hashes, and
   of what each adds. A plain model must name its tokens, so for that they are also listed as `words`. #}
{% macro observed_tokens(text_readings, cells, textbook) -%}
{% set numbered %}
    SELECT nbsql_readings.*, t.reading AS number
    FROM nbsql_readings
    JOIN {{ text_readings }} AS t USING (feature)
    WHERE fits_memory
{% endset -%}
{% set documents %}
    SELECT
        number, row_id, i, feature,
        family AS type,
        token_pattern, reading, shortest, ngrams,
        amount AS counted_as,
        value AS text,
        list, amounts
    FROM {{ cells }}
    JOIN nbsql_numbered_readings USING (column_name)
    WHERE value IS NOT NULL
{% endset -%}
WITH nbsql_reading_settings AS MATERIALIZED ({{ nbsql.settings_of(text_readings, textbook) }}),
{{ nbsql.readings('nbsql_reading_settings') }},
nbsql_numbered_readings AS MATERIALIZED (
    {{ nbsql.few(numbered) }}
),
{{ nbsql.runtime_document_tokens(documents, 'number, row_id') }}
SELECT
    number AS reading,
    row_id,
    list(CAST(hash(value) >> 32 AS UINTEGER)) AS tokens,
    list({{ nbsql.as_float('amount') }}) AS amounts,
    list(value) FILTER ({{ nbsql.is_plain() }}) AS words
FROM nbsql_tokens
GROUP BY number, row_id
{%- endmacro %}
