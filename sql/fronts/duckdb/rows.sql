{# Turns a source's rows into observations, by the plan of nbsql.runtime_plan. A row's cells become the lists nbsql__texts,
   nbsql__reals, nbsql__lists and nbsql__amounts, in the order of its columns. The readings that take more than picking a cell
   are added to the ends of the first two. So each formula of sql/read is in the query once, and runs only where it is needed.

   A lambda over an empty list still costs DuckDB a pass over the rows, so each is behind a test. #}

{# nbsql_row_numbers: the columns `keep` of `rows`, with all their lists but for the keys. If `labelled`, each row has nbsql__weight,
   and is read only if it counts. Nothing is filtered out here, since DuckDB would copy the lists' expressions into the filter. #}
{% macro runtime_numbers(rows, keep, labelled=false) -%}
{% set cell, t, x = 'COLUMNS(nbsql_row.*)', 'nbsql__texts[nbsql__r.place]', 'nbsql__reals[nbsql__r.place]' -%}
nbsql_row_lists AS NOT MATERIALIZED (
    SELECT {{ keep }}, nbsql_roles.*,
        list_value(UNPACK(CASE WHEN typeof({{ cell }}) = 'VARCHAR' OR contains(nbsql__spelt, {{ nbsql.cell_tag(cell) }}) THEN {{ nbsql.cell_text(cell) }} END)) AS nbsql__texts,
        list_value(UNPACK({{ nbsql.cell_real(cell) }})) AS nbsql__reals,
        CASE WHEN nbsql__listed THEN list_value(UNPACK({{ nbsql.cell_list(cell) }})) END AS nbsql__lists,
        CASE WHEN nbsql__listed THEN list_value(UNPACK({{ nbsql.cell_amounts(cell) }})) END AS nbsql__amounts
    FROM {{ rows }} AS nbsql_row CROSS JOIN nbsql_roles
),
nbsql_row_numbers AS NOT MATERIALIZED (
    SELECT * REPLACE (CASE WHEN nbsql__converted IS NULL{{ ' OR nbsql__weight = 0' if labelled else '' }} THEN nbsql__reals ELSE list_concat(nbsql__reals, list_transform(
        list_transform(nbsql__converted, lambda nbsql__r: CASE WHEN NOT nbsql__r.document THEN {{ nbsql.cell_number(t, x, nbsql.fields('nbsql__r')) }}
            WHEN {{ nbsql.cell_present('nbsql__r') }} THEN 0 END),
        lambda nbsql__x, nbsql__i: {{ nbsql.at_least(nbsql.clipped('nbsql__x', 'nbsql__converted[nbsql__i].low', 'nbsql__converted[nbsql__i].high'),
            'nbsql__converted[nbsql__i].lowest', 'nbsql__converted[nbsql__i].name', 'nbsql__converted[nbsql__i].kind') }}))
        END AS nbsql__reals)
    {%- if labelled %}
    FROM (
        SELECT *, CASE WHEN NOT {{ nbsql.cell_present('nbsql__labels') }} THEN 0
            WHEN nbsql__weights IS NULL THEN 1e0 ELSE coalesce({{ nbsql.checked_weight(nbsql.finite('nbsql__given'), 'nbsql__weights.name') }}, 0) END AS nbsql__weight
        FROM (
            SELECT *, CASE WHEN nbsql__weights IS NOT NULL
                THEN coalesce(nbsql__reals[nbsql__weights.place], {{ nbsql.as_real(nbsql.stated('nbsql__texts[nbsql__weights.place]')) }}) END AS nbsql__given
            FROM nbsql_row_lists
        )
    )
    {%- else %} FROM nbsql_row_lists{% endif %}
)
{%- endmacro %}

{% macro cell_present(r) %}CASE WHEN {{ r }}.numeric THEN nbsql__reals[{{ r }}.place] IS NOT NULL ELSE nbsql__texts[{{ r }}.place] IS NOT NULL END{% endmacro %}

{# nbsql_row_cells: nbsql_row_numbers with its keys, nbsql__group and, if `labelled`, nbsql__class, which is NULL in a row that
   does not count. `edges` is a SELECT of (feature, n). #}
{% macro runtime_cells(edges, labelled=false) -%}
{% set t, x = 'nbsql__texts[nbsql__r.place]', 'nbsql__reals[nbsql__r.x_at]' -%}
nbsql_keyers AS MATERIALIZED (
    SELECT list({'x_at': x_at, 'missing': missing, 'edges': coalesce(edges, []), 'strides': {{ nbsql.strides('edges') }}} ORDER BY key_at)
            FILTER (reads = 'bin') AS nbsql__binned,
        list({'place': place, 'x_at': x_at, 'plain': reading IS NULL AND type = 'text' AND wanted = 'text', 'reading': reading, 'zone': zone, 'type': type, 'wanted': wanted,
                'yes': yes, 'no': no, 'keeps_digits': keeps_digits AND declared <> 'DOUBLE'} ORDER BY key_at) FILTER (reads <> 'bin') AS nbsql__keyed,
        list({'boolean': wanted = 'boolean' AND reading IS NULL, 'missing': missing, 'member': role = 'member'} ORDER BY key_at) FILTER (reads <> 'bin') AS nbsql__respelt,
        min(key_at) AS nbsql__derived, (SELECT list(questions ORDER BY key_at) FROM nbsql_grids) AS nbsql__grids
    FROM nbsql_pickers LEFT JOIN (SELECT feature, list(n ORDER BY n) AS edges FROM ({{ edges }}) GROUP BY feature) USING (feature)
    WHERE key_at < 0
),
nbsql_row_cells AS NOT MATERIALIZED (
    SELECT * REPLACE (CASE WHEN nbsql__grids IS NULL{{ ' OR nbsql__weight = 0' if labelled else '' }} THEN nbsql__texts
        ELSE list_concat(nbsql__texts, {{ nbsql.grid_keys() }}, nbsql__texts[nbsql__derived:]) END AS nbsql__texts),
        CASE WHEN nbsql__by IS NULL THEN ''
        ELSE array_to_string(list_transform(nbsql__by, lambda nbsql__i: {{ nbsql.group_part('nbsql__texts[nbsql__i]') }}), '|') END AS nbsql__group
    {%- if labelled %},
        CASE WHEN nbsql__weight > 0 THEN nbsql__texts[nbsql__labels.key_at] END AS nbsql__class
    {%- endif %}
    FROM (
        SELECT * REPLACE (CASE WHEN nbsql__binned IS NULL AND nbsql__keyed IS NULL{{ ' OR nbsql__weight = 0' if labelled else '' }} THEN nbsql__texts ELSE list_concat(nbsql__texts,
            CASE WHEN nbsql__binned IS NOT NULL THEN list_transform(list_transform(nbsql__binned, lambda nbsql__r: {{ x }}),
                lambda nbsql__x, nbsql__i: CAST({{ nbsql.bin_among('nbsql__x', 'nbsql__binned[nbsql__i]') }} AS VARCHAR)) END,
            CASE WHEN nbsql__keyed IS NOT NULL THEN list_transform(list_transform(nbsql__keyed, lambda nbsql__r: CASE WHEN nbsql__r.plain THEN {{ t }}
                    WHEN nbsql__r.reading IS NOT NULL THEN {{ nbsql.runtime_time_part('nbsql__r.reading', x, 'nbsql__r.zone', t, 'nbsql__r.type') }}
                    ELSE {{ nbsql.cell_key(t, x, nbsql.fields('nbsql__r')) }} END),
                lambda nbsql__t, nbsql__i: CASE WHEN nbsql__t IS NULL THEN CASE WHEN nbsql__respelt[nbsql__i].missing THEN {{ nbsql.missing_key() }} END
                    WHEN nbsql__respelt[nbsql__i].boolean AND lower(nbsql__t) IN ({{ nbsql.true_words() }}, {{ nbsql.false_words() }}) THEN {{ nbsql.boolean_key('nbsql__t') }}
                    WHEN nbsql__respelt[nbsql__i].member THEN {{ nbsql.escaped('nbsql__t') }} ELSE nbsql__t END) END) END AS nbsql__texts)
        FROM nbsql_row_numbers CROSS JOIN nbsql_keyers
    )
)
{%- endmacro %}

{# nbsql.answers for each of nbsql__grids. A missing member makes the sum negative. #}
{% macro grid_keys() -%}
list_transform(list_transform(nbsql__grids, lambda nbsql__qs: list_sum(list_transform(nbsql__qs, lambda nbsql__q: coalesce(nbsql__q.bit * CAST(
            CASE WHEN nbsql__q.bin IS NULL THEN nbsql__texts[nbsql__q.key_at] = nbsql__q.key ELSE CAST(nbsql__texts[nbsql__q.key_at] AS INT) <= nbsql__q.bin END AS INT),
            -{{ 2 ** nbsql.most_questions() }})))), lambda nbsql__n: CASE WHEN nbsql__n >= 0 THEN CAST(CAST(nbsql__n AS INT) AS VARCHAR) END)
{%- endmacro %}

{# The value that `p`, a row of nbsql_plan, finds in a row. #}
{% macro picked_value(p) -%}
CASE WHEN {{ p }}.second_at IS NULL THEN nbsql__texts[{{ p }}.key_at] ELSE {{ nbsql.picked_joint(p) }} END
{%- endmacro %}

{% macro picked_joint(p) -%}
nbsql__texts[{{ p }}.key_at] || '|' || CASE WHEN {{ p }}.third_at IS NULL THEN nbsql__texts[{{ p }}.second_at]
            ELSE nbsql__texts[{{ p }}.second_at] || '|' || nbsql__texts[{{ p }}.third_at] END
{%- endmacro %}

{# The columns `keep` of `cells`, with i, feature and the settings of each `wanted` feature of tokens, and its text, list and amounts. #}
{% macro runtime_documents(cells, keep, wanted='true') -%}
SELECT {{ keep }}, {{ nbsql.token_settings() }}, nbsql__lists[place] AS list, nbsql__amounts[place] AS amounts,
        {{ nbsql.document_text('p') }} AS text
    FROM {{ cells }} CROSS JOIN (FROM nbsql_plan WHERE reads = 'tokens' AND {{ wanted }}) AS p
{%- endmacro %}

{% macro document_text(r) %}CASE WHEN {{ r }}.type NOT IN ('list', 'map') AND {{ nbsql.cell_present(r) }} THEN nbsql__texts[{{ r }}.place] END{% endmacro %}

{% macro token_settings() %}i, feature, type, token_pattern, reading, shortest, ngrams, counted_as{% endmacro %}

{# nbsql_tokens: the columns `keep` of `documents`, with i, feature, and each token's value and amount. #}
{% macro runtime_document_tokens(documents, keep) -%}
nbsql_documents AS NOT MATERIALIZED (
    {{ documents }}
),
{{ nbsql.runtime_tokens('nbsql_tokens', 'nbsql_documents', keep ~ ', ' ~ nbsql.token_settings(),
    {'type': 'type', 'token_pattern': 'token_pattern', 'reading': 'reading', 'shortest': 'shortest', 'ngrams': 'ngrams', 'amount': 'counted_as'}) }}
{%- endmacro %}

{# nbsql_shown: the observations that are no tokens, with the columns `keep` of `cells`. A cross join hands each feature
   the same chunk of rows without copying it. #}
{% macro runtime_shown(cells, keep) -%}
nbsql_shown AS NOT MATERIALIZED (
    SELECT {{ keep }}, part, feature, CASE WHEN part = 'count' THEN {{ nbsql.picked_value('p') }} WHEN part = 'class' OR nbsql__reals[x_at] IS NOT NULL THEN '' END AS value,
        CASE WHEN part = 'moments' THEN nbsql__reals[x_at] END AS x
    FROM {{ cells }} CROSS JOIN (FROM nbsql_plan WHERE part IS NOT NULL) AS p
)
{%- endmacro %}

{# From nbsql_numbered_rows to the relations of nbsql.observations. #}
{% macro runtime_observations(merged=false) -%}
{% set keep = 'nbsql__row, nbsql__group' -%}
{{ nbsql.runtime_numbers('nbsql_numbered_rows', 'nbsql__row') }},
{{ nbsql.runtime_cells(nbsql.runtime_edges()) }},
{{ nbsql.runtime_shown('nbsql_row_cells', keep) }},
{{ nbsql.runtime_document_tokens(nbsql.runtime_documents('nbsql_row_cells', keep), keep) }},
nbsql_shown_values AS NOT MATERIALIZED (
    SELECT {{ keep }}, feature, value, 1e0 AS amount FROM nbsql_shown WHERE part = 'count'
    UNION ALL
    SELECT {{ keep }}, feature, value, {{ 'sum(amount) FROM nbsql_tokens GROUP BY ALL' if merged else 'amount FROM nbsql_tokens' }}
),
nbsql_shown_numbers AS NOT MATERIALIZED (SELECT {{ keep }}, part, feature, CASE WHEN value IS NOT NULL THEN coalesce(x, 0) END AS x FROM nbsql_shown WHERE part <> 'count')
{%- endmacro %}
