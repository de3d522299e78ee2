{# The gather plan: its text does not depend on the model, and it holds no rows. Each row meets nbsql_packed, finds the entries
   of its values, and adds up each class's points in a list. #}

{# The entry of `value`, or NULL. `first` is the first entry of its bucket. #}
{% macro entry(value, first) -%}
CASE WHEN nbsql__values[{{ first }}] = {{ value }} THEN {{ first }}
            WHEN nbsql__others[{{ first }}] > 0 THEN {{ first }} + list_position(
                list_transform(range({{ first }} + 1, {{ first }} + nbsql__others[{{ first }}] + 1), lambda nbsql__n: nbsql__values[nbsql__n]), {{ value }}) END
{%- endmacro %}

{# The entries of the list `values`. `address` may use nbsql__i, a value's position. #}
{% macro entries(values, address) -%}
list_transform(list_transform({{ values }}, lambda nbsql__v, nbsql__i: nbsql__firsts[{{ nbsql.bucket('nbsql__v', address, 'nbsql__mask') }}]),
        lambda nbsql__e, nbsql__i: {{ nbsql.entry(values ~ '[nbsql__i]', 'nbsql__e') }})
{%- endmacro %}

{# What the entry nbsql__e adds to the column nbsql__c. A sparse entry has a bit for each class that met it. #}
{% macro dense_points() %}nbsql__entry_points[nbsql__o + nbsql__e]{% endmacro %}

{% macro sparse_points() -%}
{% set mask, bit = 'nbsql__masks[(nbsql__e - 1) * nbsql__words + (nbsql__c - 1) // 63 + 1]', '(CAST(1 AS BIGINT) << ((nbsql__c - 1) % 63))' -%}
CASE WHEN {{ mask }}.met & {{ bit }} > 0 THEN nbsql__entry_points[{{ mask }}.first + bit_count({{ mask }}.met & ({{ bit }} - 1))]
                    ELSE nbsql__entries[nbsql__e].factor * nbsql__floors[nbsql__entries[nbsql__e].floor + nbsql__c] END
{%- endmacro %}

{# nbsql_row_tokens: `rows`, with nbsql__docs, which has a list of tokens for each of nbsql__readers. #}
{% macro row_tokens(rows) -%}
{% set f = {} -%}
{% for name in ['type', 'token_pattern', 'reading', 'shortest', 'ngrams', 'amount', 'place'] %}{% do f.update({name: 'nbsql__readers[nbsql__j].' ~ name}) %}{% endfor -%}
{% set steps = nbsql.token_steps('nbsql__d', nbsql.reads_as(f, 'characters'), nbsql.reads_as(f, 'ends'), f.shortest, f.ngrams, f.amount ~ " <> 'count'") -%}
nbsql_row_words AS NOT MATERIALIZED (
    SELECT *, CASE WHEN nbsql__readers IS NOT NULL THEN list_transform(
        list_transform(nbsql__readers, lambda nbsql__r: {{ nbsql.lower_case(nbsql.document_text('nbsql__r')) }}),
        lambda nbsql__d, nbsql__j: {{ nbsql.runtime_words('nbsql__d', 'nbsql__lists[' ~ f.place ~ ']', f) }}) END AS nbsql__docs
    FROM {{ rows }}
),
{%- for step, expression, wanted in steps %}
nbsql_row_{{ 'tokens' if loop.last else step }} AS NOT MATERIALIZED (
    SELECT * REPLACE (CASE WHEN nbsql__reworded THEN list_transform(nbsql__docs, lambda nbsql__d, nbsql__j:
        CASE WHEN {{ f.type }} <> 'map' AND ({{ wanted }}) THEN {{ expression }} ELSE nbsql__d END) ELSE nbsql__docs END AS nbsql__docs)
    FROM nbsql_row_{{ 'words' if loop.first else loop.previtem[0] }}
){{ ',' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}

{# nbsql_gathered: nbsql_row_cells with nbsql__scores, which are NULL past the classes of the row's group. `group` is SQL for that. #}
{% macro gathered_scores(group) -%}
{% set reader, curve = 'nbsql__readers[nbsql__j]', 'nbsql__curves[((nbsql__j - 1) * nbsql__groups + nbsql__g) * nbsql__width + nbsql__c]' -%}
nbsql_met AS NOT MATERIALIZED (
    SELECT * FROM nbsql_row_cells LEFT JOIN ({{ nbsql.few('SELECT group_key AS nbsql__known, g AS nbsql__g, ks AS nbsql__ks FROM nbsql_groups') }}) ON nbsql__known = {{ group }} CROSS JOIN nbsql_packed
),
{{ nbsql.row_tokens('nbsql_met') }},
nbsql_picked AS NOT MATERIALIZED (
    SELECT *, CASE WHEN nbsql__groups = 1 THEN nbsql__lookups ELSE list_transform(nbsql__lookups, lambda nbsql__i: nbsql__i - nbsql__g * nbsql__stride) END AS nbsql__addresses,
        CASE WHEN nbsql__joints IS NULL THEN list_transform(nbsql__singles, lambda nbsql__i: nbsql__texts[nbsql__i])
            ELSE list_concat(list_transform(nbsql__singles, lambda nbsql__i: nbsql__texts[nbsql__i]),
                list_transform(nbsql__joints, lambda nbsql__r: {{ nbsql.picked_joint('nbsql__r') }})) END AS nbsql__shown,
        list_transform(nbsql__smooth, lambda nbsql__i, nbsql__j: nbsql__reals[nbsql__i] - nbsql__anchors[nbsql__j]) AS nbsql__shifts,
        list_transform(nbsql__sharp, lambda nbsql__i: nbsql__reals[nbsql__i]) AS nbsql__xs
    FROM nbsql_row_tokens
),
nbsql_found AS NOT MATERIALIZED (
    SELECT *, list_concat({{ nbsql.entries('nbsql__shown', 'nbsql__addresses[nbsql__i]') }},
            CASE WHEN nbsql__readers IS NOT NULL THEN flatten(list_transform(nbsql__docs, lambda nbsql__d, nbsql__j:
                {{ nbsql.entries('nbsql__d', '-1 - nbsql__g * nbsql__stride - ' ~ reader ~ '.i') }})) END) AS nbsql__all,
        CASE WHEN nbsql__readers IS NOT NULL OR nbsql__sparse THEN list_concat(list_transform(nbsql__shown, lambda nbsql__v: 1e0),
            flatten(list_transform(nbsql__docs, lambda nbsql__d, nbsql__j: CASE WHEN {{ reader }}.type = 'map'
                THEN list_transform(nbsql__amounts[{{ reader }}.place], lambda nbsql__x: CASE WHEN {{ nbsql.checked_count('nbsql__x') }} > 0 THEN {{ nbsql.runtime_amount(reader, nbsql.finite('nbsql__x')) }} END)
                ELSE list_resize(CAST([] AS DOUBLE[]), coalesce(len(nbsql__d), 0), {{ nbsql.runtime_amount(reader, '1') }}) END))) END AS nbsql__times,
        list_concat({% for power in ['CAST(nbsql__x IS NOT NULL AS DOUBLE)', 'coalesce(nbsql__x, 0)', 'coalesce(nbsql__x * nbsql__x, 0)'] -%}
            list_transform(nbsql__shifts, lambda nbsql__x: {{ power }}){{ ',\n            ' if not loop.last else '' }}{% endfor %}) AS nbsql__powers
    FROM nbsql_picked
),
nbsql_summed AS NOT MATERIALIZED (
    SELECT *, list_transform(nbsql__offsets, lambda nbsql__o, nbsql__c: nbsql__floors[nbsql__g * nbsql__width + nbsql__c]
            + coalesce(CASE WHEN nbsql__sparse THEN list_sum(list_transform(nbsql__all, lambda nbsql__e, nbsql__i: nbsql__times[nbsql__i] * {{ nbsql.sparse_points() }}))
                WHEN nbsql__c = 1 THEN 0
                WHEN nbsql__readers IS NULL THEN list_sum(list_transform(nbsql__all, lambda nbsql__e: {{ nbsql.dense_points() }}))
                ELSE list_sum(list_transform(nbsql__all, lambda nbsql__e, nbsql__i: nbsql__times[nbsql__i] * {{ nbsql.dense_points() }})) END, 0)
            + CASE WHEN nbsql__smooth IS NULL THEN 0 ELSE list_dot_product(nbsql__powers, nbsql__polynomials[nbsql__c]) END
            + CASE WHEN nbsql__sharp IS NULL THEN 0 ELSE coalesce(list_sum(list_transform(nbsql__xs, lambda nbsql__x, nbsql__j:
                {{ curve }}.points{{ nbsql.polynomial('nbsql__x', curve ~ '.centre', curve ~ '.slope', curve ~ '.curve') }})), 0) END) AS nbsql__sums
    FROM nbsql_found
)
{%- endmacro %}

{% macro runtime_amount(reader, times) %}{{ nbsql.token_amount(reader ~ ".amount <> 'count'", reader ~ ".amount = 'unit'", 'len(nbsql__d)', times) }}{% endmacro %}

{# From nbsql_summed to the relations of nbsql.results. `costs` says to read nbsql_costs. #}
{% macro gathered_results(long, costs, picked) -%}
{% set layout = {'in_lists': true, 'in_blocks': false, 'prefix': 'nbsql__', 'has_zero_probabilities': true} -%}
nbsql_gathered AS (
    SELECT *, CASE WHEN nbsql__has_zero_probabilities THEN nbsql__sums[:nbsql__classes] ELSE nbsql__sums END AS nbsql__points,
        CASE WHEN nbsql__has_zero_probabilities THEN nbsql__sums[nbsql__classes + 1:] END AS nbsql__zeros,
        CASE WHEN nbsql__ks IS NULL THEN nbsql__picked_ks
            ELSE list_transform(nbsql__picked_ks, lambda nbsql__c: list_position(nbsql__ks, nbsql__c)) END AS nbsql__picks
    {#- One list holds the places of all the picked classes, since DuckDB takes a minute to plan a CASE for each of thousands. #}
    FROM (SELECT *, CAST([{% for class in picked %}{{ class.k }}, {% endfor %}NULL] AS INT[]) AS nbsql__picked_ks FROM nbsql_summed)
),
{{ nbsql.decision(layout, 'nbsql_gathered', long, picked, costs and nbsql.gathered_costs(layout)) }},
{{ nbsql.results(layout, 'nbsql_decided', long) }}
{%- endmacro %}

{% macro gathered_costs(layout) -%}
{% set predicted = nbsql.class_at(layout, 'nbsql__c') -%}
{% set odds = 'nbsql__odds[CASE WHEN nbsql__ks IS NULL THEN nbsql__r.actual ELSE list_position(nbsql__ks, nbsql__r.actual) END]' -%}
SELECT *, CASE WHEN nbsql__costs IS NOT NULL THEN list_transform(nbsql__odds, lambda nbsql__x, nbsql__c:
        coalesce(list_sum(list_transform(nbsql__costs[{{ predicted }}], lambda nbsql__r:
            {{ nbsql.extra_cost(odds ~ ' / nbsql__total', 'nbsql__r.actual', predicted, 'nbsql__r.cost') }})), 0)) END AS nbsql__extra
    FROM nbsql_totalled
    CROSS JOIN (
        SELECT CASE WHEN count(costs) > 0 THEN list(costs ORDER BY k) END AS nbsql__costs
        FROM nbsql_labels
        LEFT JOIN (SELECT predicted AS k, list({'actual': actual, 'cost': cost}) AS costs FROM nbsql_costs GROUP BY predicted) USING (k)
    )
{%- endmacro %}
