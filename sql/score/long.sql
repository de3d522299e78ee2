{# The long plan: a row for each observation and block of classes (see blocks.sql), summed by input row. Its text grows with
   neither the number of classes nor much with that of the columns, so it is also the quickest to plan. #}

{% macro same_group(alias, grouped) %}{{ ' AND ' ~ alias ~ '.group_key = o.nbsql__group' if grouped else '' }}{% endmacro %}

{# A term to the nearest 2^-44. Sums of such terms are exact up to 512, so equal rows get equal bits in whatever order theirs are added. #}
{% macro on_grid(shape, term) %}{{ term }}{{ ' + 384e0 - 384e0' if shape.whole else '' }}{% endmacro %}

{# nbsql_sums (nbsql__row, block, points<j>, zeros<j>), from relations like those of nbsql.observations. Unseen and missing values
   find no row to join, and so contribute nothing. #}
{% macro long_sums(shape, grouped, values='nbsql_shown_values', numbers='nbsql_shown_numbers') -%}
{% set places, columns = range(1, shape.width + 1), nbsql.summed_columns(shape) -%}
{% set sums %}SELECT nbsql__row, block{% for name in columns %}, sum({{ name }}) AS {{ name }}{% endfor %}{% endset -%}
{% set curves %}SELECT {{ nbsql.small(['b']) }}o.nbsql__row, b.block{% for j in places %},
            {{ nbsql.on_grid(shape, 'b.points' ~ j ~ nbsql.polynomial('o.x', 'b.centre' ~ j, 'slope' in shape.terms and 'b.slope' ~ j, 'curve' in shape.terms and 'b.curve' ~ j)) }} AS points{{ j }}{% endfor %}
            {%- for name in columns[shape.width:] %}, b.{{ name }}{% endfor %}
        FROM {{ numbers }} AS o
        JOIN nbsql_floors AS b ON b.part <> 'count' AND b.lookup = CASE WHEN o.x IS NOT NULL THEN o.feature END{{ nbsql.same_group('b', grouped) }}{% endset -%}
nbsql_sums AS (
    {{ sums }}
    FROM (
        {#- DuckDB gives a small file one thread. With a sum of their own the curves get another, which is worth it where sums are narrow. #}
        {{ sums ~ ' FROM (' ~ curves ~ ') AS nbsql_curved GROUP BY nbsql__row, block' if shape.apart else curves }}
        UNION ALL
        SELECT {{ nbsql.small(['b']) }}o.nbsql__row, b.block{% for name in columns %}, {{ nbsql.on_grid(shape, 'o.amount * b.' ~ name) }}{% endfor %}
        {%- if shape.sparse %}
        FROM (
            SELECT {{ nbsql.small(['e']) }}o.nbsql__row, o.nbsql__group, e.feature, e.dense, CASE WHEN e.dense THEN o.value ELSE '' END AS value,
                CASE WHEN e.dense THEN o.amount ELSE o.amount * e.factor END AS amount
            FROM {{ values }} AS o JOIN nbsql_entries AS e ON e.part = 'count' AND e.lookup = o.feature AND e.value = o.value{{ nbsql.same_group('e', grouped) }}
        ) AS o
        JOIN nbsql_blocks AS b ON b.feature = o.feature AND b.dense = o.dense AND b.value = o.value{{ nbsql.same_group('b', grouped) }}
        UNION ALL
        SELECT {{ nbsql.small(['b']) }}o.nbsql__row, b.block{% for channel in shape.channels %}{% for j in places %},
            CASE b.place WHEN {{ j }} THEN {{ nbsql.on_grid(shape, 'o.amount * b.' ~ channel) }} ELSE 0 END{% endfor %}{% endfor %}
        FROM {{ values }} AS o JOIN nbsql_lifts AS b
        {%- else %}
        FROM {{ values }} AS o JOIN nbsql_blocks AS b
        {%- endif %} ON b.lookup = o.feature AND b.value = o.value{{ nbsql.same_group('b', grouped) }}
    ) AS nbsql_terms
    GROUP BY nbsql__row, block
)
{%- endmacro %}

{# An aggregate of x over all an input row's blocks. #}
{% macro across(shape, aggregate, x) %}{{ x if shape.whole else aggregate ~ '(' ~ x ~ ') OVER (PARTITION BY nbsql__row)' }}{% endmacro %}

{# `keep`, k, and each of the columns `names` for that class, from a relation of blocks. A class that a row's group lacks gets no row. #}
{% macro unblocked(shape, keep, names, relation) -%}
{% set lists = {'place': range(shape.width) | list} -%}
{% for name in names %}{% do lists.update({name: nbsql.block_columns(name, shape)}) %}{% endfor -%}
SELECT {{ keep }}, block + place AS k, {{ names | join(', ') }} FROM (
    {{ nbsql.stack(keep ~ ', block', lists, relation) }}
    ) AS nbsql_unblocked WHERE points > {{ nbsql.absent() }} / 2
{%- endmacro %}

{# From nbsql_sums to nbsql_shares, which adds each class's odds<j>, their `total` and the `likeliest` class. `picked` is as in nbsql.scored. #}
{% macro long_shares(shape, picked=[]) -%}
{% set has_zero_probabilities, places = 'zeros' in shape.channels, range(1, shape.width + 1) -%}
{% set score = 'score' if has_zero_probabilities else 'points' -%}
{% set scores, odds = nbsql.block_columns(score, shape), nbsql.block_columns('odds', shape) -%}
{% set likeliest %}CASE{% for name in scores %} WHEN {{ nbsql.ties(name, 'top') }} THEN block + {{ loop.index0 }}{% endfor %} END{% endset -%}
{% if has_zero_probabilities -%}
nbsql_limits AS (
    SELECT *{% for j in places %}, {{ nbsql.in_the_limit('points' ~ j, 'zeros' ~ j, 'fewest') }} AS score{{ j }}{% endfor %}
    FROM (SELECT *, {{ nbsql.across(shape, 'min', 'least(zeros1, ' ~ nbsql.block_columns('zeros', shape) | join(', ') ~ ')') }} AS fewest FROM nbsql_sums{{ nbsql.fence() }}) AS nbsql_counted{{ nbsql.fence() }}
),
{% endif -%}
nbsql_odds AS (
    SELECT *{% for name in scores %}, {{ nbsql.odds(name, 'top') }} AS odds{{ loop.index }}{% endfor %}, {{ likeliest }} AS first_tied
    FROM (
        SELECT *, {{ nbsql.across(shape, 'max', 'greatest(' ~ (scores[:1] + scores) | join(', ') ~ ')') }} AS top FROM {{ 'nbsql_limits' if has_zero_probabilities else 'nbsql_sums' }}{{ nbsql.fence() }}
    ) AS nbsql_topped{{ nbsql.fence() }}
),
nbsql_shares AS (
    SELECT *, {{ nbsql.across(shape, 'sum', odds | join(' + ')) }} AS total, {{ nbsql.across(shape, 'min', 'first_tied') }} AS likeliest
    {%- for class in picked %},
        {{ nbsql.across(shape, 'sum', nbsql.column_of(class.k, odds)) }} AS picked{{ loop.index }}{% endfor %}
    FROM nbsql_odds
)
{%- endmacro %}

{# Class k's column among a block's `columns`, or 0 if it is in another block. k is known, or is SQL. #}
{% macro column_of(k, columns) -%}
{% if k is string %}CASE {{ k }} - block{% for name in columns %} WHEN {{ loop.index0 }} THEN {{ name }}{% endfor %}
{%- else %}{% set place = (k - 1) % columns | length %}CASE block WHEN {{ k - place }} THEN {{ columns[place] }}{% endif %} ELSE 0 END
{%- endmacro %}

{# Ends in nbsql_scores if `long`, and otherwise in nbsql_predictions (see nbsql.scored). `costs` is a SQL condition under
   which nbsql_costs applies, or false. #}
{% macro long_results(shape, long, costs, picked=[]) -%}
{% if costs -%}
nbsql_probabilities AS (
    SELECT nbsql__row, k, odds / total AS probability FROM (
    {{ nbsql.unblocked(shape, 'nbsql__row, total', ['points', 'odds'], 'nbsql_shares') }}
    ) AS nbsql_classes WHERE {{ costs }}
),
nbsql_risks AS (
    SELECT p.nbsql__row, p.k, p.probability, 1 - p.probability + coalesce(x.extra, 0) AS risk
    FROM nbsql_probabilities AS p
    LEFT JOIN (
        SELECT q.nbsql__row, c.predicted, sum({{ nbsql.extra_cost('q.probability', 'c.actual', 'c.predicted', 'c.cost') }}) AS extra
        FROM nbsql_probabilities AS q JOIN nbsql_costs AS c ON c.actual = q.k GROUP BY q.nbsql__row, c.predicted
    ) AS x ON x.nbsql__row = p.nbsql__row AND x.predicted = p.k
),
nbsql_cheapest AS (
    SELECT nbsql__row, k, probability FROM (
        SELECT *, row_number() OVER (PARTITION BY nbsql__row ORDER BY k) AS place
        FROM (SELECT *, min(risk) OVER (PARTITION BY nbsql__row) AS lowest FROM nbsql_risks) AS nbsql_compared
        WHERE {{ nbsql.cheapest('risk', 'lowest') }}
    ) AS nbsql_tied WHERE place = 1
),
{% endif -%}
{% set chosen, sure = ['coalesce(c.k, p.likeliest)', 'coalesce(c.probability, 1 / p.total)'] if costs else ['p.likeliest', '1 / p.total'] -%}
{% set joined %}nbsql_inputs AS i
    LEFT JOIN nbsql_shares AS p ON p.nbsql__row = i.nbsql__row{{ '' if long else ' AND p.block = 1' }}
    {%- if costs %}
    LEFT JOIN nbsql_cheapest AS c ON c.nbsql__row = i.nbsql__row
    {%- endif %}{% endset -%}
{% if long -%}
nbsql_decided AS (
    SELECT i.*, p.block AS nbsql__block, p.total AS nbsql__total, {{ chosen }} AS nbsql__chosen, {{ sure }} AS nbsql__sure
    {%- for name in ['points', 'odds'] %}, {{ nbsql.listing('p.' ~ nbsql.block_columns(name, shape) | join(', p.')) }} AS nbsql__block_{{ name }}{% endfor %}
    FROM {{ joined }}
),
nbsql_scores AS (
    {#- A group's absent classes get no row, but a row of an unknown group keeps one. #}
    SELECT *, nbsql__block + nbsql__place AS nbsql__k, nbsql__odds / nbsql__total AS nbsql__probability FROM (
    {{ nbsql.stack('*', {'nbsql__place': range(shape.width) | list, 'nbsql__points': 'nbsql__block_points', 'nbsql__odds': 'nbsql__block_odds'}, 'nbsql_decided') }}
    ) AS nbsql_stacked
    WHERE nbsql__points > {{ nbsql.absent() }} / 2 OR nbsql__block IS NULL AND nbsql__place = 0
)
{%- else -%}
nbsql_predictions AS (
    SELECT i.*, {{ chosen }} AS nbsql__k, {{ sure }} AS nbsql__probability
    {%- for _ in picked %}, p.picked{{ loop.index }} / p.total AS nbsql__picked{{ loop.index }}{% endfor %}
    FROM {{ joined }}
)
{%- endif %}
{%- endmacro %}
