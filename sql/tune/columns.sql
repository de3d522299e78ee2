{# What the features see in a sample, as numbers that an array can hold. #}

{# A column for each feature: a number (NaN if missing), a bin, or a category's hash (0 if missing). #}
{% macro sample_values(job) -%}
WITH {{ nbsql.inputs(job, job.outline.features, shared=false) }}
SELECT {% for feature in job.outline.features %}{% set input = 'nbsql__v' ~ feature.i -%}
    {% if feature.reads == 'number' %}coalesce({{ input }}, {{ nbsql.as_real("'nan'") }})
    {%- elif feature.reads == 'bin' %}coalesce({{ input }}, -1)
    {%- else %}CAST(CASE WHEN {{ input }} IS NULL THEN 0 ELSE hash({{ input }}) END AS UBIGINT){% endif %} AS value{{ feature.i }}{{ ',\n    ' if not loop.last else '' }}
    {%- endfor %}
FROM nbsql_inputs
ORDER BY nbsql__row
{%- endmacro %}

{# The tokens of an outline's one feature, as hashes. Token 0, with no amount, marks each document that is not missing. #}
{% macro sample_tokens(job) -%}
WITH {{ nbsql.inputs(job, job.outline.features, shared=false) }},
{{ nbsql.feature_tokens(job.source, job.outline, job.outline.features[0], 'nbsql_inputs', 'nbsql__row') }}
SELECT nbsql__row AS row, hash(value) AS token, {{ nbsql.as_real('amount') }} AS amount FROM nbsql_tokens_1
UNION ALL
SELECT nbsql__row, CAST(0 AS UBIGINT), 0 FROM nbsql_inputs WHERE nbsql__v1 IS NOT NULL
{%- endmacro %}

{# Whether a column reads as language: two words or more on average, which a code such as AB-CD does not have. #}
{% macro is_prose(source, outline, name) -%}
SELECT coalesce(avg(len(list_filter(words, lambda nbsql__t: regexp_matches(nbsql__t, '^\pL')))) >= 2
    AND avg(CAST(regexp_matches(trim(doc), '[\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]') AS INT)) > 0.5, false) AS prose
FROM (
    SELECT doc, {{ nbsql.words('doc') }} AS words
    FROM (
        SELECT {{ nbsql.folded('left(' ~ nbsql.document(nbsql.model_column(source, outline, name)) ~ ', 200)') }} AS doc
        FROM {{ source.sql }} AS nbsql_source
    ) AS nbsql_folded
    WHERE trim(doc) <> ''
) AS nbsql_split
{%- endmacro %}

{# For each column, over the whole source: the values that it spans (a number) or has (a text), per row that has one.
   A sample cannot tell this, since a sample of IDs has gaps and a sample of a large category has no repeats. #}
{% macro values_per_row(source, outline, names) -%}
SELECT {% for name in names -%}
    {% set column = nbsql.model_column(source, outline, name) -%}
    {% set x = nbsql.number(column) if column.wanted == 'number' else nbsql.as_text(column.sql) -%}
    {{ nbsql.as_real('max(' ~ x ~ ') - min(' ~ x ~ ') + 1' if column.wanted == 'number' else nbsql.about_distinct(x)) }} / count({{ x }}) AS ratio{{ loop.index }}{{ ',\n    ' if not loop.last else '' }}
    {%- endfor %}
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{# Edges for each size of nbsql_numbers (number, x), as (number, bins, edge). A dominant value such as zero counts as
   one bin's worth of rows, so that the spare bins go to the other values. #}
{% macro candidate_edges(sizes) -%}
{% set most = nbsql.limits().bins + 1 -%}
WITH nbsql_tallied AS (
    SELECT number, bins, x, n, n > sum(n) OVER (PARTITION BY number, bins) / bins AS dominant
    FROM (SELECT number, x, count(*) AS n FROM nbsql_numbers WHERE NOT isnan(x) GROUP BY number, x) AS nbsql_values
    CROSS JOIN (SELECT unnest([{{ sizes | map('int') | join(', ') }}]) AS bins) AS nbsql_sizes
),
nbsql_capped AS (
    SELECT CAST(number AS BIGINT) * {{ most }} + bins AS feature, x,
        CASE WHEN count(*) OVER own <= bins THEN 1
            ELSE least(n, ceil(sum(CASE WHEN dominant THEN 0 ELSE n END) OVER own / (bins - sum(CAST(dominant AS INT)) OVER own))) END AS n
    FROM nbsql_tallied
    WINDOW own AS (PARTITION BY number, bins)
),
{{ nbsql.quantile_edges('nbsql_capped', 'feature % ' ~ most) }}
SELECT feature // {{ most }} AS number, feature % {{ most }} AS bins, edge FROM nbsql_edges ORDER BY ALL
{%- endmacro %}
