{# The scorecard as the long plan reads it. Classes are columns, in blocks of a bounded width, so that one join brings many
   terms. A block is named by its first class, and the last is padded. #}

{# For a known model, or with no outline for any: the number of `classes`, the blocks' `width`, the `channels` that are summed, the `terms` of a curve,
   whether one block is the `whole`, whether curves are summed `apart`, and whether any value can be sparse. #}
{% macro block_shape(outline=none) %}
    {% if outline is none %}{{ return({'classes': '(SELECT count(*) FROM nbsql_labels)', 'width': 8, 'channels': ['points', 'zeros'], 'terms': ['slope', 'centre', 'curve'], 'whole': false, 'apart': false, 'sparse': true}) }}{% endif %}
    {% set classes = [outline.classes | length, 1] | max %}
    {{ return({'classes': classes, 'width': (classes / (classes / 32) | round(0, 'ceil')) | round(0, 'ceil') | int, 'channels': nbsql.channels(outline),
        'whole': classes <= 32, 'apart': classes <= nbsql.sparseness() and outline.features | length > 100, 'sparse': classes > nbsql.sparseness(),
        'terms': (['slope'] if outline.features | selectattr('sloped') | list else []) + (['centre', 'curve'] if outline.features | selectattr('curved') | list else [])}) }}
{% endmacro %}

{# A value is sparse if fewer than one class in so many met it. #}
{% macro sparseness() %}{{ return(8) }}{% endmacro %}

{#   nbsql_floors   the rows that hold for any value: priors, curves, and what a value adds to a class that never met it
     nbsql_entries  each value of each view, and whether it is dense. A number has the value ''.
     nbsql_blocks   all that a dense value adds. A view's sparse values share its floor, in a row that is not `dense`.
     nbsql_lifts    what a sparse value adds beyond the floor, to each class that met it
   If `explained`, nbsql_points is the scorecard's own rows. #}
{% macro long_tables(shape, explained=false) %}
    {% set tables = {'nbsql_floors': nbsql.floors(shape)} %}
    {% if shape.sparse or explained %}{% do tables.update({'nbsql_entries': nbsql.scorecard_entries(shape)}) %}{% endif %}
    {% do tables.update({'nbsql_blocks': nbsql.dense_blocks(shape)}) %}
    {% if shape.sparse %}{% do tables.update({'nbsql_lifts': nbsql.lifts(shape)}) %}{% endif %}
    {% if explained %}{% do tables.update({'nbsql_points': 'SELECT group_key, part, feature, value, k, points, zeros, centre, slope, curve FROM nbsql_scorecard'}) %}{% endif %}
    {{ return(tables) }}
{% endmacro %}

{% macro block_of(shape, k='k') %}{{ k }} - ({{ k }} - 1) % {{ shape.width }} AS block, ({{ k }} - 1) % {{ shape.width }} + 1 AS place{% endmacro %}

{# A column's name for each place in a block. #}
{% macro block_columns(name, shape) %}{{ return(nbsql.prefixed(name, range(1, shape.width + 1))) }}{% endmacro %}

{% macro summed_columns(shape) %}{{ return(nbsql.block_columns('points', shape) + (nbsql.block_columns('zeros', shape) if 'zeros' in shape.channels else [])) }}{% endmacro %}

{% macro floors(shape) -%}
SELECT group_key, part, lookup, feature, block
    {%- for name in shape.channels + shape.terms %}{% for j in range(1, shape.width + 1) %},
        coalesce(max(CASE place WHEN {{ j }} THEN {{ name }} END), {{ "CASE part WHEN 'class' THEN " ~ nbsql.absent(name) ~ ' ELSE 0 END' if name in shape.channels else 0 }}) AS {{ name }}{{ j }}
    {%- endfor %}{% endfor %}
    FROM (SELECT *, {{ nbsql.block_of(shape) }} FROM nbsql_scorecard WHERE value IS NULL) AS nbsql_placed GROUP BY group_key, part, lookup, feature, block
{%- endmacro %}

{% macro scorecard_entries(shape) -%}
SELECT group_key, part, lookup, feature, coalesce(value, '') AS value, max(factor) AS factor,
        {{ nbsql.sparseness() }} * count(*) >= {{ shape.classes }} AS dense
    FROM nbsql_scorecard WHERE value IS NOT NULL OR part <> 'count' GROUP BY group_key, part, lookup, feature, value
{%- endmacro %}

{% macro dense_entries() %}(SELECT * FROM nbsql_entries WHERE dense AND part = 'count'){% endmacro %}

{% macro dense_blocks(shape) -%}
{% set columns, e = nbsql.summed_columns(shape), 'e' if shape.sparse else 'm' -%}
{% set met -%}
(
        SELECT group_key, feature, value, block, max(factor) AS factor
        {%- for channel in shape.channels %}{% for j in range(1, shape.width + 1) %}, sum(CASE place WHEN {{ j }} THEN {{ channel }} END) AS {{ channel }}{{ j }}{% endfor %}{% endfor %}
        FROM (
            SELECT s.*, {{ nbsql.block_of(shape) }} FROM nbsql_scorecard AS s
            {{ 'JOIN ' ~ nbsql.dense_entries() ~ ' AS d ON ' ~ nbsql.same_entry('d', 's') if shape.sparse else 'WHERE value IS NOT NULL' }}
        ) AS nbsql_placed GROUP BY group_key, feature, value, block
    ) AS m
{%- endset -%}
SELECT u.group_key, u.lookup, u.feature, true AS dense, {{ e }}.value, u.block{% for name in columns %},
        {{ e }}.factor * coalesce(m.{{ name }}, u.{{ name }}) AS {{ name }}{% endfor %}
    FROM {{ nbsql.dense_entries() ~ ' AS e' if shape.sparse else met }}
    JOIN nbsql_floors AS u ON u.part = 'count' AND u.group_key = {{ e }}.group_key AND u.feature = {{ e }}.feature
    {%- if shape.sparse %}
    LEFT JOIN {{ met }} ON {{ nbsql.same_entry('m', 'e') }} AND m.block = u.block
    UNION ALL
    SELECT group_key, lookup, feature, false, '', block, {{ columns | join(', ') }} FROM nbsql_floors WHERE part = 'count'
    {%- endif %}
{%- endmacro %}

{% macro same_entry(one, other) %}{{ nbsql.same_keys(one, other, ['group_key', 'feature', 'value']) }}{% endmacro %}

{% macro lifts(shape) -%}
SELECT s.group_key, s.lookup, s.value, {{ nbsql.block_of(shape, 's.k') }}{% for channel in shape.channels %}, s.factor * (s.{{ channel }} - u.{{ channel }}) AS {{ channel }}{% endfor %}
    FROM nbsql_scorecard AS s
    JOIN (SELECT * FROM nbsql_scorecard WHERE part = 'count' AND value IS NULL) AS u ON u.group_key = s.group_key AND u.feature = s.feature AND u.k = s.k
    WHERE s.value IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {{ nbsql.dense_entries() }} AS d WHERE {{ nbsql.same_entry('d', 's') }})
{%- endmacro %}
