{# What the features see in a sample, as numbers that an array can hold. #}

{# A column for each feature: a Gaussian's number (NaN if missing), a bin, or a category's hash (0 if missing). #}
{% macro sample_values(source, spec) -%}
WITH {{ nbsql.inputs({'source': source, 'spec': spec, 'ordered': true}, spec.features, [], false) }}
SELECT {% for feature in spec.features -%}
    {% if feature.kind == 'gaussian' %}coalesce({{ feature.input }}, {{ nbsql.as_real("'nan'") }})
    {%- elif feature.kind == 'binned' %}coalesce({{ feature.input }}, -1)
    {%- else %}CAST(CASE WHEN {{ feature.input }} IS NULL THEN 0 ELSE hash({{ feature.input }}) END AS UBIGINT){% endif %} AS value{{ feature.i }}{{ ',\n    ' if not loop.last else '' }}
    {%- endfor %}
FROM nbsql_inputs
ORDER BY nbsql__row
{%- endmacro %}

{# The tokens of a spec's one feature, as hashes. Token 0, with no amount, marks each document that is not missing. #}
{% macro sample_tokens(source, spec) -%}
{% set feature = spec.features[0] -%}
WITH {{ nbsql.inputs({'source': source, 'spec': spec, 'ordered': true}, [feature], [], false) }},
{{ nbsql.token_rows('nbsql_inputs', ['nbsql__row'], feature, nbsql.model_column(source, spec, feature.column).type) }}
SELECT nbsql__row AS row, hash(value) AS token, {{ nbsql.as_real('amount') }} AS amount FROM nbsql_tokens_{{ feature.i }}
UNION ALL
SELECT nbsql__row, CAST(0 AS UBIGINT), 0 FROM nbsql_inputs WHERE {{ feature.input }} IS NOT NULL
{%- endmacro %}

{# Whether a column reads as language: two words or more on average, which a code such as AB-CD does not have. #}
{% macro is_prose(source, spec, name) -%}
SELECT coalesce(avg(len(list_filter(words, lambda nbsql__t: regexp_matches(nbsql__t, '^\pL')))) >= 2
    AND avg(CAST(regexp_matches(trim(doc), '[\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]') AS INT)) > 0.5, false) AS prose
FROM (
    SELECT doc, {{ nbsql.words('doc') }} AS words
    FROM (
        SELECT {{ nbsql.folded('left(' ~ nbsql.document(nbsql.model_column(source, spec, name)) ~ ', 200)') }} AS doc
        FROM {{ source.sql }} AS nbsql_source
    ) AS nbsql_folded
    WHERE trim(doc) <> ''
) AS nbsql_split
{%- endmacro %}

{# For each column, over the whole source: the values that it spans (a number) or has (a text), per row that has one.
   A sample cannot tell this, since a sample of IDs has gaps and a sample of a large category has no repeats. #}
{% macro values_per_row(source, spec, names) -%}
SELECT {% for name in names -%}
    {% set column = nbsql.model_column(source, spec, name) -%}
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
