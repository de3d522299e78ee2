{# nb_train, and the count that other macros share. Each takes `a`, as in arguments.sql. #}

{# nbsql_batched_rows: the source with nbsql__batch, from the column that the parameter `batch` names, or else from the SQL `otherwise`. #}
{% macro runtime_batched_rows(batch, otherwise='CAST(NULL AS BOOLEAN)') -%}
nbsql_batched_rows AS NOT MATERIALIZED (
    FROM query('SELECT *, ' || coalesce({{ nbsql.runtime_identifier('CAST(' ~ batch ~ ' AS VARCHAR)') }}, {{ nbsql.literal(otherwise) }}) || ' AS nbsql__batch FROM '
        || {{ nbsql.runtime_padded('nbsql_steady_rows', nbsql.runtime_names(batch)) }})
)
{%- endmacro %}

{# nbsql_label_sample, whose first column has the label's type. The spare column keeps this valid when the label is misspelt,
   so that a better message gets through. #}
{% macro runtime_label_sample(label) -%}
nbsql_label_sample AS (
    SELECT COLUMNS(lambda nbsql__c: lower(nbsql__c) = lower(CAST({{ label }} AS VARCHAR)) OR nbsql__c = 'nbsql__spare')
    FROM (SELECT *, '' AS nbsql__spare FROM nbsql_source_rows LIMIT 0)
)
{%- endmacro %}

{# nbsql_base, for nbsql.settle, from the table that the parameter `settings` names, if it does. #}
{% macro runtime_base(settings) -%}
{% set checked = nbsql.runtime_checked('nbsql_settings_table', 'true', 'true') -%}
nbsql_settings_table AS NOT MATERIALIZED (FROM query(CASE WHEN {{ settings }} IS NULL THEN 'SELECT 1' ELSE 'FROM ' || {{ nbsql.runtime_scan(settings) }} END)),
nbsql_base AS MATERIALIZED (
    FROM query(CASE WHEN {{ settings }} IS NULL THEN {{ nbsql.literal(nbsql.no_settings()) }}
        ELSE {{ nbsql.literal('SELECT DISTINCT part, feature, value, n FROM (' ~ checked ~ ') WHERE class_label IS NULL') }} END)
)
{%- endmacro %}

{# nbsql_defined: the settings that the options of `verb` ask for, checked. They have no edges yet. #}
{% macro runtime_settled(verb) -%}
{% set meant = nbsql.reusing() ~ ' OR ' ~ nbsql.has_kind('c.name') ~ " OR unit IS NOT NULL AND t.feature NOT IN (SELECT feature FROM nbsql_settled WHERE part = 'kind')" -%}
{{ nbsql.runtime_columns() }},
{% if verb == 'tune' %}{{ nbsql.runtime_mistyped_columns() }},
{% endif -%}
nbsql_defined AS MATERIALIZED (
WITH nbsql_columns AS ({{ nbsql.named_columns() }}),
{{ nbsql.settle(nbsql.verbs()[verb] + ['label'], verb == 'tune') }},
{% set faults %}SELECT message FROM (
        SELECT 1 AS place, message FROM ({{ nbsql.misread_layout("SELECT value FROM nbsql_given WHERE name = 'label'") }})
        UNION ALL SELECT 2, message FROM nbsql_problems
        UNION ALL SELECT 3, message FROM ({{ nbsql.misread_columns('nbsql_settled', meant, 'NOT ' ~ nbsql.reusing()) }})
    ) ORDER BY place, message LIMIT 1{% endset -%}
{{ nbsql.raising('nbsql_valid', faults) }}
SELECT s.* FROM nbsql_valid LEFT JOIN nbsql_settled AS s ON sound
)
{%- endmacro %}

{# A query for the model of `rows`, with a first column, batch. It reads nbsql_columns and nbsql_label_sample. `defined` is a
   model, or settings. Under the SQL condition `cutting`, it first finds the edges of their bins. #}
{% macro runtime_count(defined, rows='nbsql_batched_rows', cutting=false) -%}
{% set by = 'nbsql__batch, nbsql__group, nbsql__class' -%}
{% set weighted = '(SELECT nbsql__weights IS NOT NULL FROM nbsql_roles)' -%}
{% set count, mean, m2 = nbsql.quick_moments('x') -%}
WITH {{ nbsql.readings(defined) }},
{{ nbsql.runtime_readers(defined, ['label', 'weight_column']) }},
{{ nbsql.runtime_plan('true', ['label', 'weight_column']) }},
{{ nbsql.runtime_numbers(rows, 'nbsql__batch', labelled=true) }},
{% if cutting -%}
nbsql_numbers AS (
    SELECT feature, CASE WHEN nbsql__weight > 0 THEN nbsql__reals[x_at] END AS x, nbsql__weight AS n
    FROM nbsql_row_numbers CROSS JOIN (FROM nbsql_plan WHERE reads = 'bin' AND {{ cutting }})
),
{{ nbsql.quantile_edges('nbsql_numbers', nbsql.given_number('bins')) }},
{% endif -%}
nbsql_complete AS MATERIALIZED (
    SELECT * FROM nbsql_settings WHERE part <> 'format' UNION ALL {{ nbsql.next_format('nbsql_settings') }}
    {%- if cutting %}
    UNION ALL SELECT 'edge', feature, '', edge FROM nbsql_edges
    {%- endif %}
),
{{ nbsql.runtime_cells("SELECT feature, n FROM nbsql_complete WHERE part = 'edge'", labelled=true) }},
nbsql_pairs AS MATERIALIZED (
    {#- A number rides along with a value, since it is the grouping that costs. The first pair also counts the rows. #}
    SELECT pair{% for name in ['feature', 'key_at', 'second_at', 'third_at'] %}, first({{ name }}) FILTER (part = 'count') AS {{ name }}{% endfor %}
        {%- for name in ['feature', 'part', 'x_at'] %}, first({{ name }}) FILTER (part IN ('moments', 'rows')) AS {{ name if name.endswith('_at') else 'rider_' ~ name }}{% endfor %}
    FROM (
        SELECT *, CASE WHEN part = 'class' THEN 1 ELSE CAST(row_number() OVER (PARTITION BY part = 'count', part = 'class' ORDER BY i) AS INT) END AS pair
        FROM nbsql_plan WHERE part IS NOT NULL AND (part NOT IN ('moments', 'rows') OR NOT {{ weighted }})
    ) GROUP BY pair
),
nbsql_paired AS MATERIALIZED (
    SELECT * FROM (
        SELECT {{ by }}, pair, value, sum(nbsql__weight) AS weight, {{ count }} AS n, {{ mean }} AS mean, {{ m2 }} AS m2
        FROM (SELECT {{ by }}, nbsql__weight, pair, {{ nbsql.picked_value('p') }} AS value, nbsql__reals[x_at] AS x FROM nbsql_row_cells CROSS JOIN nbsql_pairs AS p)
        GROUP BY ALL
    ) JOIN nbsql_pairs USING (pair)
),
{{ nbsql.runtime_document_tokens(nbsql.runtime_pieces(by), by ~ ', nbsql__weight') }},
nbsql_weighted AS NOT MATERIALIZED (
    SELECT {{ by }}, part, feature, nbsql__weight, nbsql__reals[x_at] AS x FROM nbsql_row_cells CROSS JOIN (FROM nbsql_plan WHERE part IN ('moments', 'rows') AND {{ weighted }})
),
nbsql_tallied AS MATERIALIZED (
    SELECT {{ by }}, 'class' AS part, '' AS feature, '' AS value, sum(weight) AS n, NULL AS mean, NULL AS m2 FROM nbsql_paired WHERE pair = 1 GROUP BY ALL
    UNION ALL
    SELECT {{ by }}, 'count', feature, value, weight, NULL, NULL FROM nbsql_paired
    UNION ALL
    SELECT {{ by }}, 'count', feature, value, sum(nbsql__weight * amount), NULL, NULL FROM nbsql_tokens GROUP BY ALL
    UNION ALL
    SELECT {{ by }}, part, feature, '', n, CASE part WHEN 'moments' THEN mean END, CASE part WHEN 'moments' THEN greatest(m2, 0) END FROM (
        SELECT {{ by }}, part, feature, n, mean, m2 FROM (
    {{ nbsql.pooled('(SELECT ' ~ by ~ ', rider_part AS part, rider_feature AS feature, CAST(n AS DOUBLE) AS n, mean, m2 FROM nbsql_paired WHERE n > 0)', by ~ ', part, feature') }}
        )
        UNION ALL
        {#- Numbers in rows that have weights take two passes. #}
        {{ nbsql.weighted_moments('nbsql_weighted', by ~ ', part, feature', 'nbsql__weight') }}
    )
),
nbsql_counted AS (
    {#- A cast to the label's type would round a class in silence. #}
    SELECT * REPLACE (CASE WHEN (regexp_matches(typeof(nbsql__label), {{ nbsql.type_pattern(['integer']) }}) OR typeof(nbsql__label) = 'DATE') AND CAST(nbsql__label AS VARCHAR) <> nbsql__class
            OR starts_with(typeof(nbsql__label), 'DECIMAL') AND NOT contains(nbsql__class, 'e')
                AND length(split_part(nbsql__class, '.', 2)) > length(split_part(CAST(nbsql__label AS VARCHAR), '.', 2))
        THEN {{ nbsql.fail("'The class ' || nbsql__class || ' does not fit the type of the model''s classes.'") }} ELSE n END AS n)
    FROM (
        SELECT *, {{ nbsql.runtime_label('nbsql__class', 'sample') }} AS nbsql__label
        FROM nbsql_tallied CROSS JOIN (SELECT first(#1) AS sample FROM (FROM nbsql_label_sample LIMIT 0)) WHERE nbsql__class IS NOT NULL AND value IS NOT NULL
    )
),
nbsql_batches AS (
    SELECT DISTINCT nbsql__batch AS batch
    FROM (SELECT max(name) AS name FROM nbsql_mentioned WHERE role = 'named as batch') LEFT JOIN nbsql_tallied ON true
    WHERE CASE WHEN name IS NOT NULL AND nbsql__batch IS NULL AND part IS NOT NULL THEN {{ nbsql.fail("'" ~ nbsql.null_batch("' || name || '") ~ "'") }} ELSE true END
)
{{ nbsql.batched_model_of(nbsql.keyed('nbsql_counted', 'nbsql__group', 'nbsql__class', 'nbsql__label', 'any', batch=true), 'nbsql_complete', 'nbsql_batches') }}
{%- endmacro %}

{# nbsql.runtime_documents for counting. Where no token spans a space, the pieces between spaces stand for the documents, as in
   nbsql.count_tokens, so that each distinct one is tokenised once. #}
{% macro runtime_pieces(by) -%}
{% set simple = "type NOT IN ('list', 'map') AND token_pattern IS NULL AND counted_as = 'count' AND ngrams = 1 AND reading IS NULL" -%}
SELECT {{ by }}, nbsql__weight, {{ nbsql.token_settings() }}, NULL AS list, NULL AS amounts, piece AS text
    FROM (
        SELECT {{ by }}, i, piece, sum(nbsql__weight) AS nbsql__weight
        FROM (
            SELECT {{ by }}, i, nbsql__weight, unnest(pieces) AS piece
            FROM (SELECT *, {{ nbsql.split('text', ' ') }} AS pieces FROM ({{ nbsql.runtime_documents('nbsql_row_cells', by ~ ', nbsql__weight', simple) }}))
        ) GROUP BY ALL
    ) JOIN nbsql_plan USING (i)
    UNION ALL
    {{ nbsql.runtime_documents('nbsql_row_cells', by ~ ', nbsql__weight', 'NOT (' ~ simple ~ ')') }}
{%- endmacro %}

{# The rows of `model`, with its batch column only if the parameter `batch` was given. #}
{% macro runtime_unbatched(model, batch) %}FROM query('SELECT * ' || CASE WHEN {{ batch }} IS NULL THEN 'EXCLUDE (batch) ' ELSE '' END || 'FROM {{ model }}'){% endmacro %}

{% macro reusing() %}EXISTS (FROM nbsql_base){% endmacro %}

{% macro nb_train(a) -%}
{% set work %}WITH {{ nbsql.runtime_settled('train') }},
nbsql_fresh AS ({{ nbsql.runtime_count('nbsql_defined', cutting='NOT ' ~ nbsql.reusing()) }})
FROM ({{ nbsql.runtime_checked('nbsql_fresh', nbsql.reusing(), fresh=true) }}){% endset -%}
WITH {{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_steady_rows(a.source) }},
{{ nbsql.runtime_batched_rows(a.batch) }},
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(a) }},
{{ nbsql.runtime_base(a.settings) }},
nbsql_trained AS ({{ nbsql.shielded(work) }})
{{ nbsql.runtime_unbatched('nbsql_trained', a.batch) }}
{%- endmacro %}
