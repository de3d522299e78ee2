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

{# `keep`, k, and each of the columns `names` for that class, from a relation of blocks. A class that a row's group lacks gets no row. #}
{% macro unblocked(shape, keep, names, relation) -%}
{% set lists = {'place': range(shape.width) | list} -%}
{% for name in names %}{% do lists.update({name: nbsql.block_columns(name, shape)}) %}{% endfor -%}
SELECT {{ keep }}, block + place AS k, {{ names | join(', ') }} FROM (
    {{ nbsql.stack(keep ~ ', block', lists, relation) }}
    ) AS nbsql_unblocked WHERE points > {{ nbsql.absent() }} / 2
{%- endmacro %}

{# Class k's column among a block's `columns`, or 0 if it is in another block. k is known, or is SQL. #}
{% macro column_of(k, columns) -%}
{% if k is string %}CASE {{ k }} - block{% for name in columns %} WHEN {{ loop.index0 }} THEN {{ name }}{% endfor %}
{%- else %}{% set place = (k - 1) % columns | length %}CASE block WHEN {{ k - place }} THEN {{ columns[place] }}{% endif %} ELSE 0 END
{%- endmacro %}

{% macro block_layout(shape) %}
    {{ return(dict(shape, in_lists=false, in_blocks=true, columns=range(shape.width), prefix='', has_zero_probabilities='zeros' in shape.channels)) }}
{% endmacro %}

{# From nbsql_sums to the relations of nbsql.results, with the columns of `inputs`. `costs` says to read nbsql_costs. #}
{% macro long_results(shape, inputs, long, costs, picked=[]) -%}
{% set layout = nbsql.block_layout(shape) -%}
{{ nbsql.decision(layout, 'nbsql_sums', long, picked, costs and nbsql.long_costs(shape)) }},
nbsql_rejoined AS (
    SELECT i.*, d.nbsql__chosen, d.nbsql__sure{% for _ in picked %}, d.nbsql__picked{{ loop.index }}{% endfor %}
    {%- if long %}, d.block AS nbsql__block, d.nbsql__top, d.nbsql__total
        {%- for j in range(1, shape.width + 1) %}, d.points{{ j }} AS nbsql__points{{ j }}, d.nbsql__odds{{ j }}{% endfor %}
    {%- endif %}
    FROM {{ inputs }} AS i
    LEFT JOIN nbsql_decided AS d ON d.nbsql__row = i.nbsql__row{{ '' if long else ' AND d.block = 1' }}
),
{{ nbsql.results(layout, 'nbsql_rejoined', long) }}
{%- endmacro %}

{# A stated cost may be of a class in another block, so this goes through a row for each class. With no costs, `zero` is NULL. #}
{% macro long_costs(shape) -%}
{% set places = range(1, shape.width + 1) -%}
SELECT t.*{% for j in places %}, coalesce(x.extra{{ j }}, zero) AS nbsql__extra{{ j }}{% endfor %}
    FROM nbsql_totalled AS t
    CROSS JOIN (SELECT max(0 * cost) AS zero FROM nbsql_costs) AS nbsql_stated
    LEFT JOIN (
        SELECT nbsql__row, block{% for j in places %},
            sum(CASE place WHEN {{ j }} THEN {{ nbsql.extra_cost('nbsql__odds / nbsql__total', 'actual', 'predicted', 'cost') }} END) AS extra{{ j }}{% endfor %}
        FROM ({{ nbsql.unblocked(shape, 'nbsql__row, nbsql__total', ['points', 'nbsql__odds'], 'nbsql_totalled') }}) AS nbsql_classes
        JOIN (SELECT *, {{ nbsql.block_of(shape, 'predicted') }} FROM nbsql_costs) AS nbsql_placed ON actual = k
        GROUP BY nbsql__row, block
    ) AS x ON x.nbsql__row = t.nbsql__row AND x.block = t.block
{%- endmacro %}
