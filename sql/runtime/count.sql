{# A query for the model of `rows`, which have a nbsql__batch. Its first column is batch. `defined` is a model, or
   settings. Under the SQL condition `finds_edges`, it first cuts their bins. It also reads nbsql_columns, and
   nbsql_label_sample, whose first column has the label's type. #}
{% macro runtime_count(defined, rows, finds_edges=false) -%}
{% set cells = nbsql.optional('decay', 'nbsql_decayed_cells', 'nbsql_row_cells') -%}
{% set by, roles = 'nbsql__batch, nbsql__group, nbsql__class', nbsql.counted_roles() -%}
WITH {{ nbsql.readings(defined) }},
{{ nbsql.runtime_readers(defined, roles) }},
{{ nbsql.runtime_plan('true', roles) }},
{{ nbsql.runtime_numbers(rows, 'nbsql__batch', labelled=true) }},
{%- if finds_edges %}
nbsql_numbers AS (
    SELECT feature, CASE WHEN nbsql__weight > 0 THEN nbsql__reals[x_at] END AS x, nbsql__weight AS n
    FROM nbsql_row_numbers
    CROSS JOIN (FROM nbsql_plan WHERE reads = 'bin' AND {{ finds_edges }})
),
{{ nbsql.quantile_edges('nbsql_numbers', nbsql.given_number('bins')) }},
{%- endif %}
{{ nbsql.runtime_cells(nbsql.runtime_edges() ~ (nbsql.optional('kinds', ' UNION ALL SELECT feature, edge FROM nbsql_edges') if finds_edges else ''), labelled=true) }},
{{ nbsql.runtime_decay(by) }},
nbsql_complete AS MATERIALIZED (
    FROM nbsql_settings WHERE part NOT IN ('format', 'newest')
    {{ nbsql.optional('decay', "UNION ALL SELECT 'newest', '', '', newest FROM nbsql_newest WHERE newest IS NOT NULL") }}
    UNION ALL {{ nbsql.next_format('nbsql_settings') }}
    {%- if finds_edges %}
    {{ nbsql.optional('kinds', "UNION ALL SELECT 'edge', feature, '', edge FROM nbsql_edges") }}
    {%- endif %}
),
{{ nbsql.runtime_document_tokens(nbsql.counted_documents(cells, by), by ~ ', nbsql__weight') }},
{{ nbsql.tallies(cells, 'nbsql_tokens', by) }},
nbsql_relabelled AS (
    SELECT *, {{ nbsql.runtime_label('nbsql__class', 'sample') }} AS nbsql__label
    FROM (FROM nbsql_tallies {{ nbsql.optional('decay', 'UNION ALL FROM nbsql_times') }})
    CROSS JOIN (SELECT first(#1) AS sample FROM (FROM nbsql_label_sample LIMIT 0))
    WHERE nbsql__class IS NOT NULL AND value IS NOT NULL
),
nbsql_counted AS (
    {#- A cast to the label's type would round a class in silence. #}
    SELECT * REPLACE (CASE
        WHEN (regexp_matches(typeof(nbsql__label), {{ nbsql.type_pattern(['integer']) }}) OR typeof(nbsql__label) = 'DATE')
                AND CAST(nbsql__label AS VARCHAR) <> nbsql__class
            OR starts_with(typeof(nbsql__label), 'DECIMAL') AND NOT contains(nbsql__class, 'e')
                AND length(split_part(nbsql__class, '.', 2)) > length(split_part(CAST(nbsql__label AS VARCHAR), '.', 2))
        THEN {{ nbsql.fail("'The class ' || nbsql__class || ' does not fit the type of the model''s classes.'") }}
        ELSE n
    END AS n)
    FROM nbsql_relabelled
),
nbsql_batches AS (
    SELECT DISTINCT nbsql__batch AS batch
    FROM (SELECT max(name) AS name FROM nbsql_mentioned WHERE role = 'named as batch')
    LEFT JOIN nbsql_tallies ON true
    WHERE CASE
        WHEN name IS NOT NULL AND nbsql__batch IS NULL AND part IS NOT NULL
            THEN {{ nbsql.fail("'" ~ nbsql.null_batch("' || name || '") ~ "'") }}
        ELSE true
    END
)
{{ nbsql.batched_model_of(nbsql.keyed('nbsql_counted', 'nbsql__group', 'nbsql__class', 'nbsql__label', 'any', batch=true), 'nbsql_complete', 'nbsql_batches') }}
{%- endmacro %}

{# The parts of a model, beside its features and groups, whose columns counting reads. #}
{% macro counted_roles() %}{{ return(['label', 'weight_column', 'decay_by']) }}{% endmacro %}

{# nbsql_times and nbsql_newest (see sql/count/decay.sql), and nbsql_decayed_cells: nbsql_row_cells with decayed weights. #}
{% macro runtime_decay(by) -%}
nbsql_decay_settings AS MATERIALIZED (
    SELECT name, half_life, wanted = 'time' AS is_time
    FROM nbsql_positions, (SELECT n AS half_life FROM nbsql_settings WHERE part = 'half_life')
    WHERE role = 'decay_by'
),
nbsql_timed_rows AS (
    SELECT
        {{ by }}, half_life, is_time,
        CASE
            WHEN nbsql__class IS NULL THEN NULL
            WHEN nbsql__reals[nbsql__decay_at] IS NOT NULL THEN nbsql__reals[nbsql__decay_at]
            ELSE {{ nbsql.fail("'" ~ nbsql.no_time("' || name || '") ~ "'") }}
        END AS nbsql__time
    FROM nbsql_row_cells, ({{ nbsql.few('FROM nbsql_decay_settings') }})
),
nbsql_times AS MATERIALIZED ({{ nbsql.count_times('nbsql_timed_rows', by, 'half_life', 'is_time') }}),
nbsql_newest AS MATERIALIZED (
    SELECT
        CASE
            WHEN (SELECT is_time FROM nbsql_decay_settings) AND {{ nbsql.has_stray_times('mean', 'n', '(SELECT half_life FROM nbsql_decay_settings)') }}
                THEN {{ nbsql.fail("'" ~ nbsql.stray_time("' || (SELECT name FROM nbsql_decay_settings) || '") ~ "'") }}
            ELSE max(mean)
        END AS newest,
        (SELECT half_life * {{ nbsql.day_length('is_time') }} FROM nbsql_decay_settings) AS half_life
    FROM nbsql_times
),
nbsql_decayed_cells AS NOT MATERIALIZED (
    SELECT c.* REPLACE (CASE
        WHEN newest IS NULL THEN nbsql__weight
        ELSE nbsql__weight * {{ nbsql.faded('(newest - nbsql__reals[nbsql__decay_at]) / half_life') }}
    END AS nbsql__weight)
    FROM nbsql_row_cells AS c, nbsql_newest
)
{%- endmacro %}

{# nbsql_tallies: the columns `by`, with part, feature, value, n, mean and m2.

   Grouping is what takes the time. So the n-th feature with values is paired with the n-th with numbers, and one
   grouping serves both. The first pair also counts the rows. Where rows have weights, numbers take two passes, and are
   not paired. #}
{% macro tallies(cells, tokens, by) -%}
{% set is_weighted, is_number = '(SELECT nbsql__weight_column IS NOT NULL OR nbsql__decay_at IS NOT NULL FROM nbsql_number_recipe)', "part IN ('moments', 'rows')" -%}
{% set count, mean, m2 = nbsql.quick_moments('x') -%}
nbsql_pairs AS MATERIALIZED (
    SELECT
        pair,
        {%- for name in ['feature', 'key_at', 'second_at', 'third_at'] %}
        first({{ name }}) FILTER (part = 'count') AS {{ name }},
        {%- endfor %}
        {%- for name in ['feature', 'part', 'x_at'] %}
        first({{ name }}) FILTER ({{ is_number }}) AS number_{{ name }},
        {%- endfor %}
    FROM (
        SELECT *, CAST(row_number() OVER (PARTITION BY part = 'count', part = 'class' ORDER BY i) AS INT) AS pair
        FROM nbsql_plan
        WHERE part IS NOT NULL AND NOT ({{ is_number }} AND {{ is_weighted }})
    )
    GROUP BY pair
),
nbsql_pair_cells AS (
    SELECT {{ by }}, nbsql__weight, pair, {{ nbsql.picked_value('p') }} AS value, nbsql__reals[number_x_at] AS x
    FROM {{ cells }}
    CROSS JOIN nbsql_pairs AS p
),
nbsql_pair_totals AS MATERIALIZED (
    FROM (
        SELECT
            {{ nbsql.optional('groups', by, "CAST(NULL AS BOOLEAN) AS nbsql__batch, '' AS nbsql__group, nbsql__class") }},
            pair, value, sum(nbsql__weight) AS weight, {{ count }} AS n, {{ mean }} AS mean, {{ m2 }} AS m2
        FROM nbsql_pair_cells
        GROUP BY ALL
    )
    JOIN nbsql_pairs USING (pair)
),
nbsql_pair_moments AS (
    SELECT {{ by }}, number_part AS part, number_feature AS feature, CAST(n AS DOUBLE) AS n, mean, m2
    FROM nbsql_pair_totals
    WHERE n > 0
),
nbsql_weighted_numbers AS NOT MATERIALIZED (
    SELECT {{ by }}, part, feature, nbsql__weight, nbsql__reals[x_at] AS x
    FROM {{ cells }}
    CROSS JOIN (FROM nbsql_plan WHERE {{ is_number }} AND {{ is_weighted }})
),
nbsql_tallies AS MATERIALIZED (
    SELECT {{ by }}, 'class' AS part, '' AS feature, '' AS value, sum(weight) AS n, NULL AS mean, NULL AS m2
    FROM nbsql_pair_totals
    WHERE pair = 1
    GROUP BY ALL
    UNION ALL
    SELECT {{ by }}, 'count', feature, value, weight, NULL, NULL
    FROM nbsql_pair_totals
    UNION ALL
    SELECT {{ by }}, 'count', feature, value, sum(nbsql__weight * amount), NULL, NULL
    FROM {{ tokens }}
    GROUP BY ALL
    UNION ALL
    SELECT
        {{ by }}, part, feature, '', n,
        CASE part WHEN 'moments' THEN mean END,
        CASE part WHEN 'moments' THEN greatest(m2, 0) END
    FROM (
        SELECT {{ by }}, part, feature, n, mean, m2
        FROM ({{ nbsql.pooled('nbsql_pair_moments', by ~ ', part, feature') }})
        {{ nbsql.optional('weights', 'UNION ALL ' ~ nbsql.weighted_moments('nbsql_weighted_numbers', by ~ ', part, feature', 'nbsql__weight')) }}
    )
)
{%- endmacro %}

{# nbsql.runtime_documents for counting. As in nbsql.count_tokens, where no token spans a space, the chunks between
   spaces stand for the documents, so that each distinct one is tokenised once. Only `kinds` makes tokens of a text. #}
{% macro counted_documents(cells, by) -%}
{% set is_simple = "type NOT IN ('list', 'map') AND token_pattern IS NULL AND counted_as = 'count' AND ngrams = 1 AND reading IS NULL" -%}
{% set chunks -%}
WITH nbsql_split AS (
    SELECT *, {{ nbsql.split('text', ' ') }} AS chunks
    FROM ({{ nbsql.runtime_documents(cells, by ~ ', nbsql__weight', is_simple) }})
),
nbsql_chunks AS (
    SELECT {{ by }}, i, chunk, sum(nbsql__weight) AS nbsql__weight
    FROM (SELECT {{ by }}, i, nbsql__weight, unnest(chunks) AS chunk FROM nbsql_split)
    GROUP BY ALL
)
SELECT {{ by }}, nbsql__weight, {{ nbsql.token_settings() }}, NULL AS list, NULL AS amounts, chunk AS text
FROM nbsql_chunks
JOIN nbsql_plan USING (i)
UNION ALL
{% endset -%}
{{ nbsql.optional('kinds', chunks) }}
{{ nbsql.runtime_documents(cells, by ~ ', nbsql__weight', 'NOT (' ~ is_simple ~ ')') }}
{%- endmacro %}
