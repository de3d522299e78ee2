{# The gather plan: its text does not depend on the model, and it holds no rows. Each row meets nbsql_packed (see
   packing.sql), finds the entries of its values, and adds up each class's points in a list. #}

{# The scorecard of `model`, and then the relations of nbsql.results, with the columns of `rows`. `costs` says to read
   nbsql_costs. `group` is SQL for a row's group. `labelled` and `clashing` are for nbsql.runtime_reader. `steady` says that
   nbsql_steadiness tells whether `rows` are the same at every reading. #}
{% macro gather(model, rows, long, costs=false, picked=[], group='nbsql__group', labelled=false, clashing=false, steady=false) -%}
{% set layout = {'in_lists': true, 'in_blocks': false, 'prefix': 'nbsql__', 'has_zero_probabilities': true} -%}
{{ nbsql.chained(nbsql.class_steps(model, true)) }},
{{ nbsql.pack_sizes() }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_reader(model, 'owns_lookup', labelled, clashing) }},
{{ nbsql.runtime_numbers(rows, 'nbsql_row.*', labelled) }},
{%- if steady %}
{{ nbsql.narrowing(model, rows) }},
{%- endif %}
{#- These steps are nested, since DuckDB loses track of sizes below a long chain of CTEs. It takes their result to be a few rows. #}
nbsql_scorecard AS MATERIALIZED (
    WITH {{ nbsql.chained(nbsql.point_steps(model, folded=false, name='nbsql_unfolded', wanted=steady and nbsql.is_shown())) }},
    nbsql_views AS MATERIALIZED ({{ nbsql.seemingly_large('FROM nbsql_unfolded') }}),
    {{ nbsql.fold('nbsql_views', 'nbsql_folded') }}
    {{ nbsql.seemingly_large('FROM nbsql_folded') }}
),
{{ nbsql.packed('nbsql_scorecard') }},
{{ nbsql.runtime_cells(nbsql.runtime_edges(folded=true), labelled) }},
{{ nbsql.row_tokens('nbsql_row_cells') }},
nbsql_row_model AS NOT MATERIALIZED (
    SELECT *, CAST([{% for class in picked %}{{ class.k }}, {% endfor %}NULL] AS INT[]) AS nbsql__picked_ks
    FROM nbsql_row_tokens
    LEFT JOIN (
        {{ nbsql.few('SELECT group_key AS nbsql__group_key, g AS nbsql__g, ks AS nbsql__ks FROM nbsql_groups') }}
    )
        ON nbsql__group_key = {{ group }}
    CROSS JOIN nbsql_packed
),
{{ nbsql.row_sums('nbsql_row_model') }},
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

{# A few rows show few of a large model's tokens, and the others need no points. nbsql_narrowed lists the features whose other tokens
   are left out, and nbsql_shown_tokens has those that `rows` show. Both are empty unless that is quicker. #}
{% macro narrowing(model, rows) -%}
{% set limits = nbsql.narrowing_limits() -%}
nbsql_narrowed AS MATERIALIZED (
    SELECT feature, lookup
    FROM nbsql_readings
    WHERE reads = 'tokens' AND NOT absences AND (FROM nbsql_steadiness)
        AND (SELECT count(*) FROM {{ model }}) > {{ limits.counts }}
        AND (SELECT count(*) FROM (FROM {{ rows }} LIMIT {{ limits.rows + 1 }})) <= {{ limits.rows }}
),
nbsql_shown_tokens AS MATERIALIZED (
    WITH {{ nbsql.row_tokens('(FROM nbsql_row_lists LIMIT ' ~ limits.rows ~ ')', 'feature IN (SELECT lookup FROM nbsql_narrowed)') }}
    SELECT unnest(flatten(nbsql__docs)) FROM nbsql_row_tokens
)
{%- endmacro %}

{% macro narrowing_limits() %}{{ return({'rows': 1000, 'counts': 20000}) }}{% endmacro %}

{% macro is_shown() -%}
m.feature NOT IN (SELECT feature FROM nbsql_narrowed) OR m.value = {{ nbsql.other_key() }} OR m.value IN (FROM nbsql_shown_tokens)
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

{# For nbsql.decision. nbsql__costs lists the stated costs of predicting each class. #}
{% macro gathered_costs(layout) %}{{ nbsql.optional('costs', nbsql.stated_costs(layout), 'SELECT *, CAST(NULL AS DOUBLE[]) AS nbsql__extra FROM nbsql_totalled') }}{% endmacro %}

{% macro stated_costs(layout) -%}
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
