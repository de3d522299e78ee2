{# The gather plan: its text does not depend on the model, and it holds no rows. Each row meets nbsql_packed (see
   packing.sql), finds the entries of its values, and adds up each class's points in a list (see sums.sql). #}

{# The scorecard of `model`, and then the relations of nbsql.results, with the columns of `rows`. `costs` says to read
   nbsql_costs. `group` is SQL for a row's group. `labelled` and `clashing` are for nbsql.runtime_reader. `narrows` asks for
   the steps of narrowing.sql. #}
{% macro gather(model, rows, long, costs=false, picked=[], group='nbsql__group', labelled=false, clashing=false, narrows=false) -%}
{% set layout = {'in_lists': true, 'in_blocks': false, 'prefix': 'nbsql__', 'has_zero_probabilities': true} -%}
{{ nbsql.chained(nbsql.class_steps(model, true)) }},
{{ nbsql.pack_sizes() }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_reader(model, 'owns_lookup', labelled, clashing) }},
{{ nbsql.runtime_numbers(rows, 'nbsql_row.*', labelled) }},
{%- if narrows %}
{{ nbsql.narrowing(model, rows) }},
{%- endif %}
{#- These steps are nested, since DuckDB loses track of sizes below a long chain of CTEs. It takes their result to be a few rows. #}
nbsql_scorecard AS MATERIALIZED (
    WITH {{ nbsql.chained(nbsql.point_steps(model, folded=false, name='nbsql_unfolded', wanted=narrows and nbsql.is_shown())) }},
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
