{# The gather plan: its text does not depend on the model, and it holds no rows. Each row meets nbsql_packed (see
   packing.sql), finds the entries of its values, and adds up each class's points in a list. #}

{# The scorecard of `model`, and then the relations of nbsql.results, with the columns of `rows`. `costs` says to read
   nbsql_costs. `group` is SQL for a row's group. `labelled` and `clashing` are for nbsql.runtime_reader. #}
{% macro gather(model, rows, long, costs=false, picked=[], group='nbsql__group', labelled=false, clashing=false) -%}
{% set layout = {'in_lists': true, 'in_blocks': false, 'prefix': 'nbsql__', 'has_zero_probabilities': true} -%}
{{ nbsql.scorecard_steps(model, readings=true, nested=true) }},
{{ nbsql.pack_sizes() }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_reader(model, "(owns_lookup OR scored AND reads IN ('category', 'tokens') AND (SELECT sparse FROM nbsql_pack_sizes))", labelled, clashing) }},
{{ nbsql.packed('nbsql_scorecard') }},
{{ nbsql.runtime_numbers(rows, 'nbsql_row.*', labelled) }},
{{ nbsql.runtime_cells(nbsql.runtime_edges(folded=true), labelled) }},
nbsql_row_model AS NOT MATERIALIZED (
    SELECT *, CAST([{% for class in picked %}{{ class.k }}, {% endfor %}NULL] AS INT[]) AS nbsql__picked_ks
    FROM nbsql_row_cells
    LEFT JOIN (
        {{ nbsql.few('SELECT group_key AS nbsql__group_key, g AS nbsql__g, ks AS nbsql__ks FROM nbsql_groups') }}
    )
        ON nbsql__group_key = {{ group }}
    CROSS JOIN nbsql_packed
),
{{ nbsql.row_tokens('nbsql_row_model') }},
{{ nbsql.row_sums('nbsql_row_tokens') }},
nbsql_gathered AS (
    SELECT
        *,
        CASE WHEN nbsql__has_zero_probabilities THEN nbsql__sums[:nbsql__classes] ELSE nbsql__sums END AS nbsql__points,
        CASE WHEN nbsql__has_zero_probabilities THEN nbsql__sums[nbsql__classes + 1:] END AS nbsql__zeros,
        {#- One list holds the places of all the picked classes, since DuckDB takes a minute to plan a CASE for each of
            thousands. #}
        CASE
            WHEN nbsql__ks IS NULL THEN nbsql__picked_ks
            ELSE list_transform(nbsql__picked_ks, lambda nbsql__c: list_position(nbsql__ks, nbsql__c))
        END AS nbsql__picks
    FROM nbsql_row_sums
),
{{ nbsql.decision(layout, 'nbsql_gathered', long, picked, costs and nbsql.gathered_costs(layout)) }},
{{ nbsql.results(layout, 'nbsql_decided', long) }}
{%- endmacro %}

{# nbsql_row_tokens: `rows`, with nbsql__docs, which has a list of tokens for each of nbsql__token_features. #}
{% macro row_tokens(rows) -%}
{% set feature = nbsql.fields('nbsql__token_features[nbsql__j]') -%}
nbsql_row_words AS NOT MATERIALIZED (
    SELECT *, CASE WHEN nbsql__token_features IS NOT NULL THEN list_transform(
        list_transform(nbsql__token_features, lambda nbsql__r: {{ nbsql.lower_case(nbsql.document_text('nbsql__r')) }}),
        lambda nbsql__doc, nbsql__j: {{ nbsql.runtime_words('nbsql__doc', 'nbsql__lists[' ~ feature.place ~ ']', feature) }}
    ) END AS nbsql__docs
    FROM {{ rows }}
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

{# nbsql_row_sums: `rows`, with nbsql__sums, which are NULL past the columns of the row's group. #}
{% macro row_sums(rows) -%}
{% set singles = 'list_transform(nbsql__single_keys, lambda nbsql__i: nbsql__texts[nbsql__i])' -%}
{% set dense_points, feature = 'nbsql__entry_points[nbsql__start + nbsql__e]', 'nbsql__token_features[nbsql__j]' -%}
{% set curve = 'nbsql__sharp_curves[((nbsql__j - 1) * nbsql__groups + nbsql__g) * nbsql__width + nbsql__c]' -%}
nbsql_row_values AS NOT MATERIALIZED (
    SELECT
        *,
        CASE
            WHEN nbsql__joint_keys IS NULL THEN {{ singles }}
            ELSE list_concat(
                {{ singles }}, list_transform(nbsql__joint_keys, lambda nbsql__r: {{ nbsql.picked_joint('nbsql__r') }})
            )
        END AS nbsql__values,
        CASE
            WHEN nbsql__groups = 1 THEN nbsql__first_addresses
            ELSE list_transform(nbsql__first_addresses, lambda nbsql__i: nbsql__i - nbsql__g * nbsql__addresses_per_group)
        END AS nbsql__addresses,
        list_transform(
            nbsql__smooth_at, lambda nbsql__i, nbsql__j: nbsql__reals[nbsql__i] - nbsql__anchors[nbsql__j]
        ) AS nbsql__smooth_xs,
        list_transform(nbsql__sharp_at, lambda nbsql__i: nbsql__reals[nbsql__i]) AS nbsql__sharp_xs
    FROM {{ rows }}
),
nbsql_row_entries AS NOT MATERIALIZED (
    SELECT
        *,
        list_concat(
            {{ nbsql.entries('nbsql__values', 'nbsql__addresses[nbsql__i]') }},
            CASE WHEN nbsql__token_features IS NOT NULL THEN flatten(list_transform(nbsql__docs, lambda nbsql__doc, nbsql__j:
                {{ nbsql.entries('nbsql__doc', '-1 - nbsql__g * nbsql__addresses_per_group - ' ~ feature ~ '.i') }})) END
        ) AS nbsql__entries,
        CASE WHEN nbsql__token_features IS NOT NULL OR nbsql__sparse THEN list_concat(
            list_transform(nbsql__values, lambda nbsql__v: 1e0),
            flatten(list_transform(nbsql__docs, lambda nbsql__doc, nbsql__j: {{ nbsql.token_amounts(feature) }}))
        ) END AS nbsql__times,
        list_concat(
            list_transform(nbsql__smooth_xs, lambda nbsql__x: CAST(nbsql__x IS NOT NULL AS DOUBLE)),
            list_transform(nbsql__smooth_xs, lambda nbsql__x: coalesce(nbsql__x, 0)),
            list_transform(nbsql__smooth_xs, lambda nbsql__x: coalesce(nbsql__x * nbsql__x, 0))
        ) AS nbsql__powers
    FROM nbsql_row_values
),
nbsql_row_sums AS NOT MATERIALIZED (
    SELECT *, list_transform(nbsql__column_starts, lambda nbsql__start, nbsql__c:
        nbsql__floors[nbsql__g * nbsql__width + nbsql__c]
        + coalesce(CASE
            WHEN nbsql__sparse
                THEN list_sum(
                    list_transform(nbsql__entries, lambda nbsql__e, nbsql__i: nbsql__times[nbsql__i] * {{ nbsql.sparse_points() }})
                )
            WHEN nbsql__c = 1 THEN 0
            WHEN nbsql__token_features IS NULL
                THEN list_sum(list_transform(nbsql__entries, lambda nbsql__e: {{ dense_points }}))
            ELSE list_sum(list_transform(nbsql__entries, lambda nbsql__e, nbsql__i: nbsql__times[nbsql__i] * {{ dense_points }}))
        END, 0)
        + CASE
            WHEN nbsql__smooth_at IS NULL THEN 0
            ELSE list_dot_product(nbsql__powers, nbsql__polynomials[nbsql__c])
        END
        + CASE WHEN nbsql__sharp_at IS NULL THEN 0 ELSE coalesce(list_sum(list_transform(nbsql__sharp_xs, lambda nbsql__x, nbsql__j:
            {{ curve }}.points{{ nbsql.polynomial('nbsql__x', curve ~ '.centre', curve ~ '.slope', curve ~ '.curve') }})), 0) END
    ) AS nbsql__sums
    FROM nbsql_row_entries
)
{%- endmacro %}

{# The entry of each of the list `values`, or NULL. It is usually the first in its bucket. `address` may use nbsql__i, a
   value's place. #}
{% macro entries(values, address) -%}
list_transform(
    list_transform(
        {{ values }},
        lambda nbsql__v, nbsql__i: nbsql__first_entries[{{ nbsql.bucket('nbsql__v', address, 'nbsql__hash_mask') }}]
    ),
    lambda nbsql__e, nbsql__i: CASE
        WHEN nbsql__entry_values[nbsql__e] = {{ values }}[nbsql__i] THEN nbsql__e
        WHEN nbsql__later_in_bucket[nbsql__e] > 0 THEN nbsql__e + list_position(
            list_transform(
                range(nbsql__e + 1, nbsql__e + nbsql__later_in_bucket[nbsql__e] + 1),
                lambda nbsql__n: nbsql__entry_values[nbsql__n]
            ),
            {{ values }}[nbsql__i])
    END)
{%- endmacro %}

{# How much each token of nbsql__doc counts. #}
{% macro token_amounts(feature) -%}
{% set counting = [feature ~ ".counted_as <> 'count'", feature ~ ".counted_as = 'unit'", 'len(nbsql__doc)'] -%}
CASE
    WHEN {{ feature }}.type = 'map' THEN list_transform(nbsql__amounts[{{ feature }}.place], lambda nbsql__x:
        CASE WHEN {{ nbsql.checked_count('nbsql__x') }} > 0 THEN {{ nbsql.token_amount(*counting, times=nbsql.finite('nbsql__x')) }} END)
    ELSE list_resize(CAST([] AS DOUBLE[]), coalesce(len(nbsql__doc), 0), {{ nbsql.token_amount(*counting, times=1) }})
END
{%- endmacro %}

{# What the entry nbsql__e of a sparse model adds to the column nbsql__c. #}
{% macro sparse_points() -%}
{% set bitmap, bit = 'nbsql__bitmaps[(nbsql__e - 1) * nbsql__bitmaps_per_entry + (nbsql__c - 1) // 63 + 1]', '(CAST(1 AS BIGINT) << ((nbsql__c - 1) % 63))' -%}
CASE
    WHEN {{ bitmap }}.met & {{ bit }} > 0
        THEN nbsql__entry_points[{{ bitmap }}.first + bit_count({{ bitmap }}.met & ({{ bit }} - 1))]
    ELSE nbsql__sparse_entries[nbsql__e].factor * nbsql__floors[nbsql__sparse_entries[nbsql__e].floor + nbsql__c]
END
{%- endmacro %}

{# For nbsql.decision. nbsql__costs lists the stated costs of predicting each class. #}
{% macro gathered_costs(layout) -%}
{% set predicted = nbsql.class_at(layout, 'nbsql__c') -%}
{% set odds = 'nbsql__odds[CASE WHEN nbsql__ks IS NULL THEN nbsql__r.actual ELSE list_position(nbsql__ks, nbsql__r.actual) END]' -%}
SELECT *, CASE WHEN nbsql__costs IS NOT NULL THEN list_transform(nbsql__odds, lambda nbsql__x, nbsql__c: coalesce(list_sum(
    list_transform(
        nbsql__costs[{{ predicted }}],
        lambda nbsql__r: {{ nbsql.extra_cost(odds ~ ' / nbsql__total', 'nbsql__r.actual', predicted, 'nbsql__r.cost') }}
    )
), 0)) END AS nbsql__extra
FROM nbsql_totalled
CROSS JOIN (
    SELECT CASE WHEN count(costs) > 0 THEN list(costs ORDER BY k) END AS nbsql__costs
    FROM nbsql_labels
    LEFT JOIN (
        SELECT predicted AS k, list({{ nbsql.struct_of('actual cost') }}) AS costs
        FROM nbsql_costs
        GROUP BY predicted
    ) USING (k)
)
{%- endmacro %}
