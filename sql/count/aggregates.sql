{# The aggregates that nbsql.count is built from, where the source's columns are known.
   Each reads nbsql_labelled; `rows` is the aggregate that counts. #}

{# Several discrete features in one scan. Each grouping set has its own bit pattern, which tells its rows apart. #}
{% macro count_values(name, source, outline, features, by, rows) -%}
{% set inputs, sets = nbsql.discrete_inputs(features), [] -%}
{% set columns = inputs | list -%}
{% for feature in features -%}
    {% set own, bits = nbsql.discrete_inputs([feature]) | list, [] -%}
    {% for column in columns %}{% do bits.append('0' if column in own else '1') %}{% endfor -%}
    {% do sets.append({'feature': feature, 'columns': own, 'id': bits | join | int(base=2)}) -%}
{% endfor -%}
{{ name }}_sets AS (
    SELECT {{ by }}, {{ columns | join(', ') }}, {{ nbsql.set_id(columns) }} AS set_id, {{ rows }} AS n
    FROM {{ nbsql.binned_rows(source, outline, by, inputs) }}
    GROUP BY GROUPING SETS ({% for set in sets %}({{ by }}, {{ set.columns | join(', ') }}){{ ', ' if not loop.last else '' }}{% endfor %})
),
{{ name }} AS (
    SELECT {{ by }}, n,
        CASE set_id{% for set in sets %} WHEN {{ set.id }} THEN {{ nbsql.literal(set.feature.name) }}{% endfor %} END AS feature,
        CASE set_id{% for set in sets %}
            WHEN {{ set.id }} THEN {{ nbsql.grouped_key(source, outline, set.feature) }}{% endfor %} END AS value
    FROM {{ name }}_sets
)
{%- endmacro %}

{# The same with one hash table for all the features. DuckDB holds a table of a megabyte or more for each grouping
   set and thread, all at once, so hundreds of sets would not fit in a small memory limit. #}
{% macro count_stacked(name, source, outline, features, by, rows) -%}
{{ name }} AS (
    SELECT {{ by }}, {{ rows }} AS n, feature, value
    FROM (
    {{ nbsql.stack(by ~ ', nbsql__weight', nbsql.keys_of(source, outline, features), nbsql.binned_rows(source, outline, by, nbsql.discrete_inputs(features))) }}
    ) AS nbsql_stacked
    GROUP BY {{ by }}, feature, value
)
{%- endmacro %}

{% macro keys_of(source, outline, features) %}{{ return({'feature': nbsql.feature_names(features), 'value': nbsql.each(features, nbsql.grouped_key, [source, outline])}) }}{% endmacro %}

{# The columns that `features` read, each with its feature. An interaction reads its members'. #}
{% macro discrete_inputs(features) %}
    {% set columns = {} %}
    {% for feature in features %}{% for member in (feature.members if feature.members and not feature.questions else [feature]) %}{% do columns.update({'nbsql__v' ~ member.i: member}) %}{% endfor %}{% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# nbsql_labelled with each of `columns` (from nbsql.discrete_inputs) ready to group by. #}
{% macro binned_rows(source, outline, by, columns) -%}
{% set asked = columns.values() | map(attribute='members') | sum(start=[]) | unique(attribute='i') | list -%}
(
        SELECT {{ by }}, nbsql__weight
        {%- for column, feature in columns.items() %}, {{ nbsql.bin_of(column, feature) ~ ' AS ' if feature.reads == 'bin'
            else nbsql.answers(feature, 'nbsql__m') ~ ' AS ' if feature.questions else '' }}{{ column }}{% endfor %}
        FROM {% if asked %}(
            SELECT *{% for member in asked %},
                {{ nbsql.bin_of('nbsql__v' ~ member.i, member) if member.reads == 'bin' else nbsql.grouped_key(source, outline, member) }} AS nbsql__m{{ member.i }}{% endfor %}
            FROM nbsql_labelled{{ nbsql.fence() }}
        ) AS nbsql_asked{% else %}nbsql_labelled{% endif %}
    ) AS nbsql_discrete
{%- endmacro %}

{% macro count_moments(name, features, keys, weighted, rows='nbsql_labelled') -%}
{% set by, lists = keys | join(', '), {'feature': nbsql.feature_names(features), 'n': [], 'mean': [], 'm2': []} -%}
{% set quick, centres = not weighted and nbsql.quick_moments('x'), [] -%}
{% if not quick -%}
{{ name }}_centres AS (
    SELECT {{ by }}{% for feature in features %}{% set x = 'nbsql__v' ~ feature.i %}{% do centres.append('centre' ~ feature.i) %},
        {{ nbsql.first_mean(x, 'nbsql__weight') if weighted else 'avg(' ~ x ~ ')' }} AS centre{{ feature.i }}{% endfor %}
    FROM {{ rows }} GROUP BY {{ by }}
),
{% endif -%}
{{ name }}_wide AS (
    SELECT r.{{ keys | join(', r.') }}
    {%- for feature in features %}{% set x, centre = 'nbsql__v' ~ feature.i, 'c.centre' ~ feature.i %}
    {%- set n, mean, m2 = nbsql.quick_moments(x) if quick else nbsql.moment_sums(x, 'nbsql__weight', centre) if weighted else nbsql.centred_moments(x, centre) %},
        {{ nbsql.as_real(n) }} AS n{{ feature.i }}, {{ mean }} AS mean{{ feature.i }}, {{ m2 }} AS m2{{ feature.i }}
    {%- for column in ['n', 'mean', 'm2'] %}{% do lists[column].append(column ~ feature.i) %}{% endfor %}
    {%- endfor %}
    FROM {{ rows }} AS r
    {%- if not quick %}
    JOIN {{ nbsql.for_workers(name ~ '_centres', keys + centres, 'c') }} ON {{ nbsql.same_keys('c', 'r', keys) }}
    {%- endif %}
    GROUP BY r.{{ keys | join(', r.') }}
),
{{ name }} AS (
    {{ nbsql.stack(by, lists, name ~ '_wide') }}
)
{%- endmacro %}

{# The same for the features of an embedding. It is counted as one number, by dimension. #}
{% macro count_dimensions(name, embedding, keys, weighted) -%}
{% set by = keys | join(', ') -%}
{{ name }}_numbers AS {{ nbsql.stored(false) }}(
    SELECT {{ by }}, nbsql__weight, dimension, x AS nbsql__v{{ embedding.i }}
    FROM ({{ nbsql.embedded_numbers(by ~ ', nbsql__weight', embedding, 'nbsql_labelled') }}) AS nbsql_numbers
),
{{ nbsql.count_moments(name ~ '_moments', embedding.features[:1], keys + ['dimension'], weighted, name ~ '_numbers') }},
{{ name }} AS (
    SELECT {{ by }}, nbsql_dimension_features.feature, n, mean, m2
    FROM {{ name }}_moments
    JOIN {{ nbsql.dimension_features(embedding) }} USING (dimension)
)
{%- endmacro %}

{# The same for unweighted rows whose numbers come as a list. #}
{% macro count_listed(name, features, by) -%}
{% set n, mean, m2 = nbsql.quick_moments('x') -%}
{{ name }} AS (
    SELECT {{ by }}, feature, {{ nbsql.as_real(n) }} AS n, {{ mean }} AS mean, {{ m2 }} AS m2
    FROM ({{ nbsql.stacked_numbers(by, features, 'nbsql_labelled') }}) AS nbsql_numbers GROUP BY {{ by }}, feature
)
{%- endmacro %}

{# Where columns are stored apart, a scan for each costs nothing extra, and grouping by a few small ones costs little more
   than by one. A value comes back once for each combination that it occurs in, to be added up later. #}
{% macro count_bundle(name, source, outline, features, by, rows) -%}
{% set columns = by ~ ', ' ~ nbsql.discrete_inputs(features) | join(', ') -%}
{{ name }}_combinations AS (SELECT {{ columns }}, {{ rows }} AS n FROM nbsql_labelled GROUP BY {{ columns }}),
{{ name }} AS (
    {{ nbsql.stack(by ~ ', n', nbsql.keys_of(source, outline, features), name ~ '_combinations') }}
)
{%- endmacro %}

{# No token spans a space. So where each simply counts, the pieces between spaces are counted first, and each distinct one is
   tokenised once. The split is a step of its own: inside unnest, DuckDB takes time that grows with the square of a length. #}
{% macro count_tokens(name, source, outline, feature, by, rows) -%}
{% set type, input = nbsql.model_column(source, outline, feature.column).type, 'nbsql__v' ~ feature.i -%}
{% if type not in ('list', 'map') and feature.token_pattern is none and feature.amount == 'count' and feature.ngrams == 1 and not feature.reading -%}
{{ name }}_chunks AS (
    SELECT {{ by }}, chunk AS {{ input }}, {{ rows }} AS n
    FROM (
        SELECT {{ by }}, nbsql__weight, {{ nbsql.unnest(['chunk'], ['chunks']) }}
        FROM (SELECT {{ by }}, nbsql__weight, {{ nbsql.split(input, ' ') }} AS chunks FROM nbsql_labelled) AS nbsql_split{{ nbsql.unnesting(['chunk'], ['chunks']) }}
    ) AS nbsql_each
    GROUP BY {{ by }}, chunk
),
{{ nbsql.feature_tokens(source, outline, feature, name ~ '_chunks', by ~ ', n', raw=true) }},
{{ name }} AS (SELECT * FROM nbsql_tokens_{{ feature.i }})
{%- else -%}
{{ nbsql.feature_tokens(source, outline, feature, 'nbsql_labelled', by ~ ', nbsql__weight', raw=true) }},
{{ name }} AS (
    SELECT {{ by }}, value, {{ nbsql.as_real('sum(' ~ nbsql.raised('nbsql__weight') ~ ' * amount)') if feature.amount == 'unit' or type == 'map' else rows }} AS n
    FROM nbsql_tokens_{{ feature.i }} GROUP BY {{ by }}, value
)
{%- endif %}
{%- endmacro %}
