{# Reads a source's rows by nbsql_plan. A row's cells become the lists nbsql__texts, nbsql__reals, nbsql__lists and
   nbsql__amounts, in the order of its columns. Each row then meets a recipe: one row, which lists the numbers or keys
   that must be worked out from the cells. So each formula of sql/read is in the query once, and runs only where it is
   needed.

   A lambda over an empty list still costs DuckDB a pass over the rows, so each is behind a test. No row is filtered
   out, since DuckDB would copy the lists' expressions into the filter. #}

{% macro number_recipe(roles) -%}
SELECT
    coalesce(string_agg(DISTINCT tag) FILTER (CASE
        WHEN type IN ('list', 'map') THEN marks_presence OR dimension IS NOT NULL AND declared = 'VARCHAR[]'
        WHEN NOT "numeric" OR reads = 'tokens' THEN true
        ELSE reads = 'category' AND type IN ('integer', 'number')
    END), '') AS nbsql__tags_needing_text,
    bool_or(type IN ('list', 'map')) AS nbsql__has_lists,
    coalesce(string_agg(DISTINCT tag) FILTER (type IN ('list', 'map') AND reads = 'tokens'), '') AS nbsql__tags_of_lists,
    (
        SELECT list({{ nbsql.struct_of('place name dimensions') }} ORDER BY place DESC) FROM nbsql_readers WHERE wanted = 'embedding'
    ) AS nbsql__embeddings,
    (SELECT list({{ nbsql.struct_of('pointers type') }} ORDER BY place) FROM nbsql_readers WHERE pointers IS NOT NULL) AS nbsql__fields,
    (SELECT min(place) - 1 FROM nbsql_readers WHERE pointers IS NOT NULL) AS nbsql__own_cells,
    list(
        {{ nbsql.struct_of('place name type numeric wanted reads kind lowest low high') }} ORDER BY x_at
    ) FILTER (derives_number) AS nbsql__numbers,
    {%- if roles %}
    first({{ nbsql.struct_of('place numeric key_at') }}) FILTER (role = 'label') AS nbsql__label_column,
    first({{ nbsql.struct_of('place name') }}) FILTER (role = 'weight_column') AS nbsql__weight_column,
    first(x_at) FILTER (role = 'decay_by') AS nbsql__decay_at,
    {%- endif %}
    list(key_at ORDER BY n) FILTER (role = 'by') AS nbsql__by
FROM nbsql_positions
HAVING (FROM nbsql_matching)
{%- endmacro %}

{# nbsql_row_numbers: the columns `keep` of `rows`, with their lists and all their numbers. If `labelled`, each row has
   a nbsql__weight, and nothing is worked out where that is 0. #}
{% macro runtime_numbers(rows, keep, labelled=false) -%}
{% set cell, number = nbsql.every_cell(), 'nbsql__numbers[nbsql__i]' -%}
{% set lists %}
        COLUMNS(lambda nbsql__c: NOT starts_with(nbsql__c, 'nbsql__cell.')),
        list_value(UNPACK(CASE
            WHEN typeof({{ cell }}) = 'VARCHAR' OR contains(nbsql__tags_needing_text, {{ nbsql.column_tag(cell) }})
                THEN {{ nbsql.cell_text(cell) }}
        END)) AS nbsql__texts,
        list_value(UNPACK({{ nbsql.cell_real(cell) }})) AS nbsql__reals,
        CASE WHEN nbsql__tags_of_lists <> '' THEN list_value(UNPACK(
            CASE WHEN contains(nbsql__tags_of_lists, {{ nbsql.column_tag(cell) }}) THEN {{ nbsql.cell_list(cell) }} END
        )) END AS nbsql__lists,
        CASE WHEN nbsql__has_lists THEN list_value(UNPACK({{ nbsql.cell_amounts(cell) }})) END AS nbsql__amounts
{%- endset -%}
{% set cells -%}
(SELECT {{ keep }}, {'nbsql__cell': nbsql_row} AS nbsql__whole, {{ nbsql.flat_cells() }} FROM {{ rows }} AS nbsql_row)
    CROSS JOIN nbsql_number_recipe
{%- endset -%}
nbsql_row_lists AS NOT MATERIALIZED ({{ nbsql.with_object_fields(lists, cells) }}),
{%- if labelled %}
nbsql_row_weights AS NOT MATERIALIZED (
    SELECT *, CASE
        WHEN NOT {{ nbsql.cell_present('nbsql__label_column') }} THEN 0
        WHEN nbsql__weight_column IS NULL THEN 1e0
        ELSE coalesce({{ nbsql.checked_weight(nbsql.finite('nbsql__given_weight'), 'nbsql__weight_column.name') }}, 0)
    END AS nbsql__weight
    FROM (
        SELECT *, CASE WHEN nbsql__weight_column IS NOT NULL THEN coalesce(
            nbsql__reals[nbsql__weight_column.place],
            {{ nbsql.as_real(nbsql.stated('nbsql__texts[nbsql__weight_column.place]')) }}
        ) END AS nbsql__given_weight
        FROM nbsql_row_lists
    )
),
{%- endif %}
{% set reader, text = nbsql.fields(number), 'nbsql__texts[' ~ number ~ '.place]' -%}
{% set unbounded %}list_transform(
    list_transform(nbsql__numbers, lambda nbsql__r: CASE WHEN nbsql__r.reads <> 'tokens' THEN {{ nbsql.stated('nbsql__texts[nbsql__r.place]') }} END),
    lambda nbsql__stated, nbsql__i: CASE
        WHEN {{ number }}.reads <> 'tokens' THEN {{ nbsql.cell_number(text, 'nbsql__stated', 'nbsql__reals[' ~ number ~ '.place]', reader) }}
        WHEN {{ nbsql.cell_present(number) }} THEN 0
    END){% endset -%}
{% set bounded = nbsql.at_least(nbsql.clipped('nbsql__x', number ~ '.low', number ~ '.high'), number ~ '.lowest', number ~ '.name', number ~ '.kind') -%}
nbsql_row_numbers AS NOT MATERIALIZED (
    SELECT * REPLACE (CASE
        WHEN nbsql__numbers IS NULL AND nbsql__embeddings IS NULL{{ ' OR nbsql__weight = 0' if labelled else '' }} THEN nbsql__reals
        ELSE list_concat(
            nbsql__reals,
            CASE WHEN nbsql__embeddings IS NOT NULL THEN {{ nbsql.embedded_reals() }} END,
            list_transform({{ unbounded }}, lambda nbsql__x, nbsql__i: {{ bounded }}))
    END AS nbsql__reals)
    FROM {{ 'nbsql_row_weights' if labelled else 'nbsql_row_lists' }}
)
{%- endmacro %}

{# The numbers of all a row's embeddings, one after another. #}
{% macro embedded_reals() -%}
{% set list = 'coalesce(nbsql__amounts[nbsql__r.place], ' ~ nbsql.real_list(nbsql.filled('nbsql__texts[nbsql__r.place]'), '', 'text') ~ ')' -%}
list_transform(
    flatten(list_transform(
        list_transform(nbsql__embeddings, lambda nbsql__r: {{ list }}),
        lambda nbsql__e, nbsql__i: list_resize(
            coalesce({{ nbsql.checked_embedding('nbsql__e', 'nbsql__embeddings[nbsql__i].name', 'nbsql__embeddings[nbsql__i].dimensions') }}, []),
            nbsql__embeddings[nbsql__i].dimensions))),
    lambda nbsql__x: {{ nbsql.finite('nbsql__x') }})
{%- endmacro %}

{% macro cell_present(reader) -%}
CASE
    WHEN {{ reader }}.numeric THEN nbsql__reals[{{ reader }}.place] IS NOT NULL
    ELSE nbsql__texts[{{ reader }}.place] IS NOT NULL
END
{%- endmacro %}

{# nbsql_row_cells: nbsql_row_numbers with all its keys, and nbsql__group. If `labelled`, it has nbsql__class, which is
   NULL in a row that does not count. `edges` is a SELECT of (feature, n). #}
{% macro runtime_cells(edges, labelled=false) -%}
{% set or_uncounted = ' OR nbsql__weight = 0' if labelled else '' -%}
nbsql_key_recipe AS MATERIALIZED (
    SELECT
        list({'x_at': x_at, 'missing': missing, 'edges': coalesce(edges, []), 'strides': {{ nbsql.strides('edges') }}} ORDER BY key_at)
            FILTER (reads = 'bin') AS nbsql__bins,
        list(
            {{ nbsql.struct_of('place x_at is_plain reading zone type wanted yes no keeps_digits') }} ORDER BY key_at
        ) FILTER (reads <> 'bin') AS nbsql__keys,
        list({'boolean': wanted = 'boolean' AND reading IS NULL, 'missing': missing, 'member': role = 'member'} ORDER BY key_at)
            FILTER (reads <> 'bin') AS nbsql__spellings,
        min(key_at) AS nbsql__first_key,
        (SELECT list(questions ORDER BY key_at) FROM nbsql_grids) AS nbsql__grids
    FROM (
        SELECT *, reading IS NULL AND type = 'text' AND wanted = 'text' AS is_plain
        FROM nbsql_positions
        WHERE derives_key
    )
    LEFT JOIN (SELECT feature, list(n ORDER BY n) AS edges FROM ({{ edges }}) GROUP BY feature) USING (feature)
),
nbsql_row_keys AS NOT MATERIALIZED (
    SELECT * REPLACE (CASE
        WHEN nbsql__first_key IS NULL{{ or_uncounted }} THEN nbsql__texts
        ELSE list_concat(
            nbsql__texts,
            CASE WHEN nbsql__bins IS NOT NULL THEN {{ nbsql.bin_keys() }} END,
            CASE WHEN nbsql__keys IS NOT NULL THEN {{ nbsql.category_keys() }} END)
    END AS nbsql__texts)
    FROM nbsql_row_numbers
    CROSS JOIN nbsql_key_recipe
),
nbsql_row_cells AS NOT MATERIALIZED (
    SELECT
        {#- Grids are made of other keys. Those are repeated after them, and so keep their places from the end. #}
        * REPLACE (CASE
            WHEN nbsql__grids IS NULL{{ or_uncounted }} THEN nbsql__texts
            ELSE list_concat(nbsql__texts, {{ nbsql.grid_keys() }}, nbsql__texts[nbsql__first_key:])
        END AS nbsql__texts),
        CASE
            WHEN nbsql__by IS NULL THEN ''
            ELSE array_to_string(list_transform(nbsql__by, lambda nbsql__i: {{ nbsql.group_part('nbsql__texts[nbsql__i]') }}), '|')
        END AS nbsql__group
        {%- if labelled %},
        CASE WHEN nbsql__weight > 0 THEN nbsql__texts[nbsql__label_column.key_at] END AS nbsql__class
        {%- endif %}
    FROM nbsql_row_keys
)
{%- endmacro %}

{% macro bin_keys() -%}
list_transform(
    list_transform(nbsql__bins, lambda nbsql__r: nbsql__reals[nbsql__r.x_at]),
    lambda nbsql__x, nbsql__i: CAST({{ nbsql.bin_among('nbsql__x', 'nbsql__bins[nbsql__i]') }} AS VARCHAR))
{%- endmacro %}

{# As nbsql.category. A member's key is escaped, ready to be joined to others. #}
{% macro category_keys() -%}
{% set text, x, spelling = 'nbsql__texts[nbsql__r.place]', 'nbsql__reals[nbsql__r.x_at]', 'nbsql__spellings[nbsql__i]' -%}
list_transform(
    list_transform(nbsql__keys, lambda nbsql__r: CASE
        WHEN nbsql__r.is_plain THEN {{ text }}
        WHEN nbsql__r.reading IS NOT NULL
            THEN {{ nbsql.runtime_time_part('nbsql__r.reading', x, 'nbsql__r.zone', text, 'nbsql__r.type') }}
        ELSE {{ nbsql.cell_key(text, nbsql.stated(text), x, nbsql.fields('nbsql__r')) }}
    END),
    lambda nbsql__key, nbsql__i: CASE
        WHEN nbsql__key IS NULL THEN CASE WHEN {{ spelling }}.missing THEN {{ nbsql.missing_key() }} END
        WHEN {{ spelling }}.boolean AND lower(nbsql__key) IN ({{ nbsql.true_words() }}, {{ nbsql.false_words() }})
            THEN {{ nbsql.boolean_key('nbsql__key') }}
        WHEN {{ spelling }}.member THEN {{ nbsql.escaped('nbsql__key') }}
        ELSE nbsql__key
    END)
{%- endmacro %}

{# As nbsql.answers. A missing member makes the sum negative. #}
{% macro grid_keys() -%}
{% set key = 'nbsql__texts[nbsql__q.key_at]' -%}
{% set answer %}CASE WHEN nbsql__q.bin IS NULL THEN {{ key }} = nbsql__q.key ELSE CAST({{ key }} AS INT) <= nbsql__q.bin END{% endset -%}
list_transform(
    list_transform(nbsql__grids, lambda nbsql__questions: list_sum(
        list_transform(nbsql__questions, lambda nbsql__q: coalesce(nbsql__q.bit * CAST({{ answer }} AS INT), -{{ 2 ** nbsql.most_questions() }})))),
    lambda nbsql__n: CASE WHEN nbsql__n >= 0 THEN CAST(CAST(nbsql__n AS INT) AS VARCHAR) END)
{%- endmacro %}

{# The value that a row of nbsql_plan, `p`, finds in a row of nbsql_row_cells. #}
{% macro picked_value(p) -%}
CASE WHEN {{ p }}.second_at IS NULL THEN nbsql__texts[{{ p }}.key_at] ELSE {{ nbsql.picked_joint(p) }} END
{%- endmacro %}

{% macro picked_joint(p) -%}
nbsql__texts[{{ p }}.key_at] || '|' || CASE
    WHEN {{ p }}.third_at IS NULL THEN nbsql__texts[{{ p }}.second_at]
    ELSE nbsql__texts[{{ p }}.second_at] || '|' || nbsql__texts[{{ p }}.third_at]
END
{%- endmacro %}

{# nbsql_shown: the columns `keep` of `cells`, with all that they show but tokens. A cross join hands each feature the
   same chunk of rows without copying it. #}
{% macro runtime_shown(cells, keep) -%}
nbsql_shown AS NOT MATERIALIZED (
    SELECT
        {{ keep }}, part, feature,
        CASE
            WHEN part = 'count' THEN {{ nbsql.picked_value('p') }}
            WHEN part = 'class' OR nbsql__reals[x_at] IS NOT NULL THEN ''
        END AS value,
        CASE WHEN part = 'moments' THEN nbsql__reals[x_at] END AS x
    FROM {{ cells }}
    CROSS JOIN (FROM nbsql_plan WHERE part IS NOT NULL) AS p
)
{%- endmacro %}

{# As nbsql.observations, for `rows` that have a nbsql__row. Their column `segment`, if one is named, takes the place of the group. #}
{% macro runtime_observations(rows, merged=false, segment=none) -%}
{% set keep = 'nbsql__row, nbsql__group' -%}
{% set cells = '(SELECT * REPLACE (' ~ nbsql.segment_group(segment) ~ ' AS nbsql__group) FROM nbsql_row_cells)' if segment else 'nbsql_row_cells' -%}
{{ nbsql.runtime_numbers(rows, 'nbsql__row, ' ~ segment if segment else 'nbsql__row') }},
{{ nbsql.runtime_cells(nbsql.runtime_edges()) }},
{{ nbsql.runtime_shown(cells, keep) }},
{{ nbsql.runtime_document_tokens(nbsql.runtime_documents(cells, keep), keep) }},
nbsql_shown_values AS NOT MATERIALIZED (
    SELECT {{ keep }}, feature, value, 1e0 AS amount FROM nbsql_shown WHERE part = 'count'
    UNION ALL
    SELECT
        {{ keep }},
        feature, value,
        {{ 'sum(amount) FROM nbsql_tokens GROUP BY ALL' if merged else 'amount FROM nbsql_tokens' }}
),
nbsql_shown_numbers AS NOT MATERIALIZED (
    SELECT {{ keep }}, part, feature, CASE WHEN value IS NOT NULL THEN coalesce(x, 0) END AS x
    FROM nbsql_shown
    WHERE part <> 'count'
)
{%- endmacro %}
