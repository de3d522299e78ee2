{# How the gather plan adds up a row's points, from the lists of nbsql_packed. packing.sql defines the words. #}

{# nbsql_row_sums: `rows`, with nbsql__sums, which are NULL past the columns of the row's group. #}
{% macro row_sums(rows) -%}
{% set singles = 'list_transform(nbsql__single_keys, lambda nbsql__i: nbsql__texts[nbsql__i])' -%}
{% set dense_points, feature = 'nbsql__dense_points[nbsql__start + nbsql__e]', 'nbsql__token_features[nbsql__j]' -%}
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
            nbsql__smooth_at, lambda nbsql__i, nbsql__j: coalesce(nbsql__reals[nbsql__i] - nbsql__anchors[nbsql__j], 0)
        ) AS nbsql__smooth_xs,
        list_transform(nbsql__smooth_at, lambda nbsql__i: CAST(nbsql__reals[nbsql__i] IS NOT NULL AS DOUBLE)) AS nbsql__smooth_ones,
        list_transform(nbsql__sharp_at, lambda nbsql__i: nbsql__reals[nbsql__i]) AS nbsql__sharp_xs
    FROM {{ rows }}
),
nbsql_row_lookups AS NOT MATERIALIZED (
    SELECT *, {{ nbsql.entries('nbsql__values', 'nbsql__addresses[nbsql__i]') }} AS nbsql__entries FROM nbsql_row_values
),
nbsql_row_entries AS NOT MATERIALIZED (
    SELECT
        * REPLACE (CASE WHEN nbsql__token_features IS NULL THEN nbsql__entries ELSE list_concat(
            nbsql__entries,
            flatten(list_transform(nbsql__docs, lambda nbsql__doc, nbsql__j:
                {{ nbsql.entries('nbsql__doc', '-1 - nbsql__g * nbsql__addresses_per_group - ' ~ feature ~ '.i') }}))
        ) END AS nbsql__entries),
        CASE WHEN nbsql__token_features IS NOT NULL OR nbsql__sparse_terms IS NOT NULL THEN list_concat(
            list_transform(nbsql__values, lambda nbsql__v: 1e0),
            flatten(list_transform(nbsql__docs, lambda nbsql__doc, nbsql__j: {{ nbsql.token_amounts(feature) }}))
        ) END AS nbsql__times,
        list_transform(nbsql__smooth_xs, lambda nbsql__x: nbsql__x * nbsql__x) AS nbsql__smooth_squares
    FROM nbsql_row_lookups
),
{{ nbsql.row_sparse_terms('nbsql_row_entries') }},
nbsql_row_sums AS NOT MATERIALIZED (
    SELECT *, list_transform(nbsql__column_starts, lambda nbsql__start, nbsql__c:
        nbsql__floors[nbsql__g * nbsql__width + nbsql__c]
        + coalesce(CASE
            WHEN nbsql__c = 1 THEN 0
            WHEN nbsql__times IS NULL THEN list_sum(list_transform(nbsql__entries, lambda nbsql__e: {{ dense_points }}))
            ELSE list_sum(list_transform(nbsql__entries, lambda nbsql__e, nbsql__i: nbsql__times[nbsql__i] * {{ dense_points }}))
        END, 0)
        + CASE
            WHEN nbsql__slots IS NULL THEN 0
            ELSE coalesce(nbsql__slot_sums[list_position(nbsql__slots, nbsql__c)], 0) + coalesce(list_sum(list_transform(
                nbsql__floor_slots, lambda nbsql__slot, nbsql__i: nbsql__slot_sums[nbsql__i] * nbsql__floors[nbsql__c - nbsql__slot]
            )), 0)
        END
        + CASE
            WHEN nbsql__smooth_at IS NULL OR nbsql__c = 1 THEN 0
            ELSE list_dot_product(nbsql__smooth_ones, nbsql__constants[nbsql__c])
                + list_dot_product(nbsql__smooth_xs, nbsql__slopes[nbsql__c])
                + list_dot_product(nbsql__smooth_squares, nbsql__squares[nbsql__c])
        END
        + CASE WHEN nbsql__sharp_at IS NULL THEN 0 ELSE coalesce(list_sum(list_transform(nbsql__sharp_xs, lambda nbsql__x, nbsql__j:
            {{ curve }}.points{{ nbsql.polynomial('nbsql__x', curve ~ '.centre', curve ~ '.slope', curve ~ '.curve') }})), 0) END
    ) AS nbsql__sums
    FROM nbsql_row_slots
)
{%- endmacro %}

{# The entry of each of the list `values`, or NULL. It is usually the first or second in its bucket. `address` may use nbsql__i, a
   value's place. #}
{% macro entries(values, address) -%}
list_transform(
    list_transform(
        {{ values }},
        lambda nbsql__v, nbsql__i: nbsql__first_entries[{{ nbsql.bucket('nbsql__v', address, 'nbsql__hash_mask') }}]
    ),
    lambda nbsql__e, nbsql__i: CASE
        WHEN nbsql__entry_values[nbsql__e] = {{ values }}[nbsql__i] THEN nbsql__e
        WHEN (nbsql__later_in_bucket[nbsql__e] > 0) IS NOT TRUE THEN NULL
        WHEN nbsql__entry_values[nbsql__e + 1] = {{ values }}[nbsql__i] THEN nbsql__e + 1
        ELSE nbsql__e + list_position(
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

{# nbsql_row_slots: `rows`, with the terms of their sparse entries sorted and added up by slot, as nbsql__slots and nbsql__slot_sums. The
   floors come first. Only the dense entries stay in nbsql__entries and nbsql__times, by their places among those. #}
{% macro row_sparse_terms(rows) -%}
{% set is_sparse = 'nbsql__sparse_terms IS NOT NULL' -%}
nbsql_row_terms AS NOT MATERIALIZED (
    SELECT
        *,
        CASE WHEN {{ is_sparse }} THEN list_sort(flatten(list_transform(nbsql__entries, lambda nbsql__e, nbsql__i: list_transform(
            nbsql__sparse_terms[nbsql__e],
            lambda nbsql__t: {'slot': nbsql__t.slot, 'amount': nbsql__t.amount * nbsql__times[nbsql__i]}
        )))) END AS nbsql__terms,
        CASE WHEN {{ is_sparse }} THEN list_transform(nbsql__entries, lambda nbsql__e: nbsql__dense_places[nbsql__e] IS NOT NULL) END AS nbsql__is_dense
    FROM {{ rows }}
),
nbsql_row_ends AS NOT MATERIALIZED (
    SELECT *, CASE WHEN {{ is_sparse }} THEN list_filter(
        range(1, len(nbsql__terms) + 1), lambda nbsql__i: nbsql__terms[nbsql__i].slot IS DISTINCT FROM nbsql__terms[nbsql__i + 1].slot
    ) END AS nbsql__ends
    FROM nbsql_row_terms
),
nbsql_row_slots AS NOT MATERIALIZED (
    SELECT
        * REPLACE (
            CASE WHEN {{ is_sparse }} THEN list_select(nbsql__dense_places, list_where(nbsql__entries, nbsql__is_dense)) ELSE nbsql__entries END AS nbsql__entries,
            CASE WHEN {{ is_sparse }} THEN list_where(nbsql__times, nbsql__is_dense) ELSE nbsql__times END AS nbsql__times
        ),
        list_transform(nbsql__ends, lambda nbsql__i: nbsql__terms[nbsql__i].slot) AS nbsql__slots,
        list_filter(nbsql__slots, lambda nbsql__slot: nbsql__slot < 0) AS nbsql__floor_slots,
        list_transform(nbsql__ends, lambda nbsql__end, nbsql__i: list_sum(list_transform(
            range(coalesce(nbsql__ends[nbsql__i - 1], 0), nbsql__end), lambda nbsql__j: nbsql__terms[nbsql__j + 1].amount
        ))) AS nbsql__slot_sums
    FROM nbsql_row_ends
)
{%- endmacro %}
