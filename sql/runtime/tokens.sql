{# The steps of sql/read/tokens.sql, for a `feature` whose settings are SQL (see nbsql.fields). #}

{% macro runtime_words(folded, list, feature) -%}
CASE
    WHEN {{ feature.type }} IN ('list', 'map') THEN {{ list }}
    WHEN {{ feature.token_pattern }} IS NULL THEN {{ nbsql.words(folded) }}
    WHEN {{ feature.token_pattern }} = '{{ nbsql.symbols_pattern() }}' THEN {{ nbsql.words_and_symbols(folded) }}
    ELSE {{ nbsql.matches(folded, feature.token_pattern) }}
END
{%- endmacro %}

{# The arguments of nbsql.token_steps that follow the document. #}
{% macro token_choices(feature) %}
    {% set reading = 'coalesce(' ~ feature.reading ~ ", '')" %}
    {{ return([reading ~ " = 'characters'", reading ~ " = 'ends'", feature.shortest, feature.ngrams, feature.counted_as ~ " <> 'count'"]) }}
{% endmacro %}

{# As nbsql.feature_tokens. `documents` has the columns `keep`, text, list and amounts. #}
{% macro runtime_tokens(name, documents, keep, feature) -%}
{{ name }}_words AS (
    SELECT {{ keep }}, amounts, {{ nbsql.runtime_words('folded', 'list', feature) }} AS doc
    FROM (SELECT *, {{ nbsql.folded('text') }} AS folded FROM {{ documents }})
),
{{ nbsql.token_rows(name, keep, '(' ~ feature.type ~ " = 'map')", *(nbsql.token_choices(feature) + [feature.counted_as ~ " = 'unit'"])) }}
{%- endmacro %}

{% macro token_settings() %}i, feature, type, token_pattern, reading, shortest, ngrams, counted_as{% endmacro %}

{# A reader's text, which needs only lower-casing to be folded. `raw` leaves its invisible characters to nbsql.folded. #}
{% macro document_text(reader, raw=false) -%}
{% set text = 'nbsql__texts[' ~ reader ~ '.place]' -%}
CASE
    WHEN {{ reader }}.type NOT IN ('list', 'map') AND {{ nbsql.cell_present(reader) }}
        THEN {{ text if raw else nbsql.as_seen(text, is_nfc=true) }}
END
{%- endmacro %}

{# A SELECT of the documents in `cells`: the columns `keep`, once for each feature of tokens that is `wanted`. #}
{% macro runtime_documents(cells, keep, wanted='true') -%}
SELECT
    {{ keep }},
    {{ nbsql.token_settings() }},
    nbsql__lists[place] AS list,
    nbsql__amounts[place] AS amounts,
    {{ nbsql.document_text('p', raw=true) }} AS text
FROM {{ cells }}
CROSS JOIN (FROM nbsql_plan WHERE reads = 'tokens' AND {{ wanted }}) AS p
{%- endmacro %}

{# nbsql_tokens: the columns `keep` of such a SELECT, with i, feature, and each token's value and amount. #}
{% macro runtime_document_tokens(documents, keep) -%}
nbsql_documents AS NOT MATERIALIZED ({{ documents }}),
{{ nbsql.runtime_tokens('nbsql_tokens', 'nbsql_documents', keep ~ ', ' ~ nbsql.token_settings(), nbsql.fields('')) }}
{%- endmacro %}

{# nbsql_row_tokens: `rows`, with nbsql__docs, which has a list of tokens for each of nbsql__token_features that is `wanted`. #}
{% macro row_tokens(rows, wanted='true') -%}
{% set feature = nbsql.fields('nbsql__token_features[nbsql__j]') -%}
nbsql_token_recipe AS MATERIALIZED (
    SELECT
        list({{ nbsql.struct_of('i place type numeric token_pattern reading shortest ngrams counted_as') }}) AS nbsql__token_features,
        bool_or(reading IS NOT NULL OR ngrams > 1 OR counted_as <> 'count') AS nbsql__has_token_steps
    FROM nbsql_plan
    WHERE reads = 'tokens' AND {{ wanted }}
),
nbsql_row_words AS NOT MATERIALIZED (
    SELECT *, CASE WHEN nbsql__token_features IS NOT NULL THEN list_transform(
        list_transform(nbsql__token_features, lambda nbsql__r: {{ nbsql.lower_case(nbsql.document_text('nbsql__r')) }}),
        lambda nbsql__doc, nbsql__j: {{ nbsql.runtime_words('nbsql__doc', 'nbsql__lists[' ~ feature.place ~ ']', feature) }}
    ) END AS nbsql__docs
    FROM {{ rows }}
    CROSS JOIN nbsql_token_recipe
),
nbsql_row_tokens AS NOT MATERIALIZED (
    SELECT * REPLACE (CASE WHEN nbsql__has_token_steps THEN (nbsql__docs)
        {%- for _, expression, wanted in nbsql.token_steps('nbsql__doc', *nbsql.token_choices(feature)) %}
        .list_transform(
            lambda nbsql__doc, nbsql__j: CASE
                WHEN {{ feature.type }} <> 'map' AND ({{ wanted }}) THEN {{ expression }}
                ELSE nbsql__doc
            END
        )
        {%- endfor %}
    ELSE nbsql__docs END AS nbsql__docs)
    FROM nbsql_row_words
)
{%- endmacro %}
