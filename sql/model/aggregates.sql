{# The aggregates that nbsql.count is built from. Each reads nbsql_labelled; `rows` is the aggregate that counts. #}

{# Several discrete features in one scan. Each grouping set has its own bit pattern, which tells its rows apart. #}
{% macro count_values(name, source, spec, features, by, rows) -%}
{% set columns, sets = nbsql.discrete_inputs(features), [] -%}
{% for feature in features -%}
    {% set own, bits = (feature.members or [feature]) | map(attribute='input') | list, [] -%}
    {% for column in columns %}{% do bits.append('0' if column in own else '1') %}{% endfor -%}
    {% do sets.append({'feature': feature, 'columns': own, 'id': bits | join | int(base=2)}) -%}
{% endfor -%}
{{ name }}_sets AS (
    SELECT {{ by }}, {{ columns | join(', ') }}, {{ nbsql.set_id(columns | list) }} AS set_id, {{ rows }} AS n
    FROM {{ nbsql.binned_rows(by, columns) }}
    GROUP BY GROUPING SETS ({% for set in sets %}({{ by }}, {{ set.columns | join(', ') }}){{ ', ' if not loop.last else '' }}{% endfor %})
),
{{ name }} AS (
    SELECT {{ by }}, n,
        CASE set_id{% for set in sets %} WHEN {{ set.id }} THEN {{ nbsql.literal(set.feature.name) }}{% endfor %} END AS feature,
        CASE set_id{% for set in sets %}
            WHEN {{ set.id }} THEN {{ nbsql.grouped_key(source, spec, set.feature) }}{% endfor %} END AS value
    FROM {{ name }}_sets
)
{%- endmacro %}

{# The same with one hash table for all the features. DuckDB holds a table of a megabyte or more for each grouping
   set and thread, all at once, so hundreds of sets would not fit in a small memory limit. #}
{% macro count_stacked(name, source, spec, features, by, rows) -%}
{% set columns, pairs = nbsql.discrete_inputs(features), [] -%}
{% for feature in features -%}
    {% do pairs.append([nbsql.literal(feature.name), nbsql.grouped_key(source, spec, feature)]) -%}
{% endfor -%}
{{ name }} AS (
    SELECT {{ by }}, {{ rows }} AS n, feature, value
    FROM (
        SELECT {{ by }}, nbsql__weight,
        {{ nbsql.stack(['feature', 'value'], pairs) }}
        FROM {{ nbsql.binned_rows(by, columns) }}
    ) AS nbsql_stacked
    GROUP BY {{ by }}, feature, value
)
{%- endmacro %}

{# The columns that `features` read, each with its feature. An interaction reads its members'. #}
{% macro discrete_inputs(features) %}
    {% set columns = {} %}
    {% for feature in features %}{% for member in feature.members or [feature] %}{% do columns.update({member.input: member}) %}{% endfor %}{% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# nbsql_labelled with each of `columns` (from nbsql.discrete_inputs) ready to group by. #}
{% macro binned_rows(by, columns) -%}
(
        SELECT {{ by }}, nbsql__weight
        {%- for column, feature in columns.items() %}, {{ nbsql.bin_of(column, feature) ~ ' AS ' if feature.kind == 'binned' else '' }}{{ column }}{% endfor %}
        FROM nbsql_labelled
    ) AS nbsql_discrete
{%- endmacro %}

{% macro count_moments(name, features, keys, weighted) -%}
{% set by, rows = keys | join(', '), [] -%}
{% set quick = not weighted and nbsql.quick_moments('x') -%}
{{ name }}_wide AS (
    SELECT {% for key in keys %}r.{{ key }}{{ ', ' if not loop.last else '' }}{% endfor %}
    {%- for feature in features %}
    {%- set n, mean, m2 = nbsql.quick_moments(feature.input) if quick else nbsql.moment_sums(feature.input, 'nbsql__weight', 'c.centre' ~ feature.i) %},
        {{ nbsql.as_real(n) }} AS n{{ feature.i }}, {{ mean }} AS mean{{ feature.i }}, {{ m2 }} AS square{{ feature.i }}
    {%- do rows.append([nbsql.literal(feature.name), 'n' ~ feature.i, 'mean' ~ feature.i, 'square' ~ feature.i]) %}
    {%- endfor %}
    FROM nbsql_labelled AS r
    {%- if not quick %}
    JOIN (
        SELECT {{ by }}{% for feature in features %},
            {{ nbsql.first_mean(feature.input, 'nbsql__weight') }} AS centre{{ feature.i }}{% endfor %}
        FROM nbsql_labelled GROUP BY {{ by }}
    ) AS c ON {% for key in keys %}c.{{ key }} = r.{{ key }}{{ ' AND ' if not loop.last else '' }}{% endfor %}
    {%- endif %}
    GROUP BY {% for key in keys %}r.{{ key }}{{ ', ' if not loop.last else '' }}{% endfor %}
),
{{ name }} AS (
    SELECT {{ by }},
        {{ nbsql.stack(['feature', 'n', 'mean', 'm2'], rows) }}
    FROM {{ name }}_wide
)
{%- endmacro %}

{# Where columns are stored apart, a scan for each costs nothing extra, and grouping by two costs little more than by
   one. `sizes` maps categorical features to their rough number of values. Each large one takes small ones along. #}
{% macro bundles(features, sizes) %}
    {% set bundles = [] %}
    {% for name, size in sizes | dictsort(by='value', reverse=true) %}
        {% set roomy = bundles | selectattr('cells', 'le', 2000 / ([size, 1] | max)) | sort(attribute='cells') %}
        {% if not roomy %}{% do bundles.append({'cells': 1, 'features': []}) %}{% endif %}
        {% set bundle = roomy[0] if roomy else bundles[-1] %}
        {% do bundle.update({'cells': bundle.cells * ([size, 1] | max)}) %}
        {% do bundle.features.extend(features | selectattr('name', 'eq', name)) %}
    {% endfor %}
    {{ return(bundles | map(attribute='features') | list) }}
{% endmacro %}

{# A value comes back once for each combination that it occurs in, to be added up later. #}
{% macro count_bundle(name, source, spec, features, by, rows) -%}
{% set columns, pairs = features | map(attribute='input') | join(', '), [] -%}
{% for feature in features %}{% do pairs.append([nbsql.literal(feature.name), nbsql.grouped_key(source, spec, feature)]) %}{% endfor -%}
{{ name }} AS (
    SELECT {{ by }}, n,
        {{ nbsql.stack(['feature', 'value'], pairs) }}
    FROM (SELECT {{ by }}, {{ columns }}, {{ rows }} AS n FROM nbsql_labelled GROUP BY {{ by }}, {{ columns }}) AS nbsql_combinations
)
{%- endmacro %}

{# No token spans a space, so the pieces between spaces are counted first, and each distinct one is tokenised once.
   The split is a step of its own: inside unnest, DuckDB takes time that grows with the square of a document's length. #}
{% macro count_chunks(name, feature, by, rows) -%}
{{ name }} AS (
    SELECT {{ by }}, chunk AS {{ feature.input }}, {{ rows }} AS n
    FROM (
        SELECT {{ by }}, nbsql__weight, {{ nbsql.unnest(['chunk'], ['chunks']) }}
        FROM (SELECT {{ by }}, nbsql__weight, {{ nbsql.split(feature.input, ' ') }} AS chunks FROM nbsql_labelled) AS nbsql_split
    ) AS nbsql_each
    GROUP BY {{ by }}, chunk
)
{%- endmacro %}
