{# Training, for a source whose columns are known: an aggregate for each column, and no unpivoting of rows. #}

{% macro label_column(source, spec) %}
    {% set column = nbsql.model_column(source, spec, spec.label, 'the label') %}
    {% set family = nbsql.families()[column.type] %}
    {% if family != column.wanted and (column.wanted not in ('text', 'boolean') or family not in ('text', 'boolean', 'number')) %}
        {{ nbsql.refuse('The label "' ~ column.name ~ '" holds ' ~ family ~ ' values, but the model\'s classes are ' ~ column.wanted ~ ' values. Cast it.') }}
    {% endif %}
    {{ return(column) }}
{% endmacro %}

{# A label as the model keeps it: in its own type where the families agree. #}
{% macro label_value(column) -%}
{% if column.type == 'text' and column.wanted == 'text' %}{{ nbsql.nfc(column.sql) }}
{%- elif nbsql.families()[column.type] == column.wanted %}{{ column.sql }}
{%- elif column.wanted == 'text' %}{{ nbsql.key(column) }}
{%- else %}CAST({{ column.sql }} AS BOOLEAN){% endif %}
{%- endmacro %}

{% macro has_label(column) %}{{ nbsql.number(column) if column.type == 'number' else column.sql }} IS NOT NULL{% endmacro %}

{% macro row_weight(source, spec) -%}
{% if spec.weight_column is none %}1
{%- else %}{{ nbsql.checked_weight(nbsql.number(nbsql.model_column(source, spec, spec.weight_column, 'the weight')), nbsql.literal(spec.weight_column)) }}{% endif %}
{%- endmacro %}

{# nbsql_labelled: the rows that count. A plain category stays raw, since its key is cheaper to make after grouping. #}
{% macro labelled_rows(source, spec, features, batch=none) -%}
{% set label = nbsql.label_column(source, spec) -%}
nbsql_labelled AS {{ nbsql.stored(false) }}(
    SELECT {{ label.sql }} AS nbsql__label, {{ nbsql.row_weight(source, spec) }} AS nbsql__weight
    {%- if spec.by %}, {{ nbsql.group_key(source, spec) }} AS nbsql__group{% endif %}
    {%- if batch %}, {{ batch }} AS nbsql__batch{% endif %}
    {%- for feature in features %},
        {{ nbsql.model_column(source, spec, feature.column).sql if nbsql.counted_raw(feature) else nbsql.feature_input(source, spec, feature) }} AS {{ feature.input }}
    {%- endfor %}
    FROM {{ source.sql }} AS nbsql_source
    WHERE {{ nbsql.has_label(label) }}{% if spec.weight_column is not none %} AND {{ nbsql.row_weight(source, spec) }} > 0{% endif %}
)
{%- endmacro %}

{% macro counted_raw(feature) %}{{ return(feature.kind == 'categorical' and not feature.reading) }}{% endmacro %}

{# The key of a discrete feature, from its column in a grouped result. #}
{% macro grouped_key(source, spec, feature) -%}
{% set keys = [] -%}
{% for member in feature.members %}{% do keys.append(nbsql.grouped_key(source, spec, member)) %}{% endfor -%}
{% if keys %}{{ nbsql.joint_key(keys) }}
{%- elif nbsql.counted_raw(feature) %}{{ nbsql.category(dict(nbsql.model_column(source, spec, feature.column), sql=feature.input), feature) }}
{%- else %}{{ nbsql.as_text(feature.input) }}{% endif %}
{%- endmacro %}

{# The model table. `batch` is an expression to count separately by; it comes back as a first column, named batch. #}
{% macro count(source, spec, batch=none) -%}
{% set keys = ['nbsql__label'] + (['nbsql__group'] if spec.by else []) + (['nbsql__batch'] if batch else []) -%}
{% set by = keys | join(', ') -%}
{% set rows = nbsql.as_real('count(*)' if spec.weight_column is none else 'sum(nbsql__weight)') -%}
{% set nothing = nbsql.as_real('NULL') ~ ' AS mean, ' ~ nbsql.as_real('NULL') ~ ' AS m2' -%}
{% set label = dict(nbsql.label_column(source, spec), sql='nbsql__label') -%}
{% set branches = ['SELECT ' ~ by ~ ", 'class' AS part, '' AS feature, '' AS value, " ~ rows ~ ' AS n, ' ~ nothing ~ ' FROM nbsql_labelled GROUP BY ' ~ by] -%}
WITH {{ nbsql.labelled_rows(source, spec, spec.features | selectattr('column', 'string') | list, batch) }},
{#- GROUPING takes a limited number of columns, and an interaction brings up to three. #}
{%- for features in spec.features | selectattr('discrete') | batch(10 if 'interaction' in spec.kinds else 30) %}
{%- set name = 'nbsql_values_' ~ loop.index %}
{{ nbsql.count_values(name, source, spec, features, by, rows) }},
{%- do branches.append('SELECT ' ~ by ~ ", 'count', feature, value, n, " ~ nothing ~ ' FROM ' ~ name ~ ' WHERE value IS NOT NULL') %}
{%- endfor %}
{#- PostgreSQL allows 1,664 columns in a query. #}
{%- for features in spec.features | selectattr('kind', 'eq', 'gaussian') | batch(250) %}
{%- set name = 'nbsql_moments_' ~ loop.index %}
{{ nbsql.count_moments(name, features, keys, spec.weight_column is not none) }},
{%- do branches.append('SELECT ' ~ by ~ ", 'moments', feature, '', n, mean, m2 FROM " ~ name ~ ' WHERE n > 0') %}
{%- endfor %}
{%- for feature in spec.features if feature.tokens %}
{{ nbsql.token_rows('nbsql_labelled', keys + ['nbsql__weight'], feature, nbsql.model_column(source, spec, feature.column).type) }},
{%- set amount = nbsql.as_real('sum(nbsql__weight * amount)') if feature.amount == 'unit' or nbsql.model_column(source, spec, feature.column).type == 'map' else rows %}
{%- do branches.append('SELECT ' ~ by ~ ", 'count', " ~ nbsql.literal(feature.name) ~ ', value, ' ~ amount ~ ', ' ~ nothing ~ ' FROM nbsql_tokens_' ~ feature.i ~ ' GROUP BY ' ~ by ~ ', value') %}
{%- if feature.kind == 'bernoulli' %}
{%- do branches.append('SELECT ' ~ by ~ ", 'rows', " ~ nbsql.literal(feature.name) ~ ", '', " ~ rows ~ ', ' ~ nothing ~ ' FROM nbsql_labelled WHERE ' ~ feature.input ~ ' IS NOT NULL GROUP BY ' ~ by) %}
{%- endif %}
{%- endfor %}
nbsql_counted AS (
    {{ branches | join('\n    UNION ALL\n    ') }}
),
nbsql_keyed AS (
    SELECT part, {{ 'nbsql__group' if spec.by else nbsql.as_text("''") }} AS group_key, feature,
        CASE WHEN part = 'class' THEN {{ nbsql.key(label) }} ELSE value END AS value,
        {{ nbsql.label_value(label) }} AS class_label,{{ ' nbsql__batch AS batch,' if batch else '' }} n,
        CASE WHEN part = 'class' THEN {{ nbsql.label_rank('nbsql__label', label.type) }} ELSE mean END AS mean, m2
    FROM nbsql_counted
),
nbsql_added AS (
    {{ nbsql.added('nbsql_keyed', 'class_label, batch' if batch else 'class_label') }}
),
nbsql_given AS (
    {{ nbsql.settings_table(spec.settings) }}
)
SELECT {{ 'batch, ' if batch else '' }}{{ nbsql.model_columns() }} FROM nbsql_added
UNION ALL
{% if batch -%}
SELECT b.batch, s.part, '', s.feature, s.value, NULL, s.n, NULL, NULL
FROM nbsql_given AS s CROSS JOIN (SELECT DISTINCT batch FROM nbsql_added) AS b
{%- else %}{{ nbsql.setting_rows('nbsql_given') }}{% endif %}
{%- endmacro %}

{# Several discrete features in one scan. Each grouping set has its own bit pattern, which tells its rows apart. #}
{% macro count_values(name, source, spec, features, by, rows) -%}
{% set columns, sets = {}, [] -%}
{% for feature in features %}{% for member in feature.members or [feature] %}{% do columns.update({member.input: member}) %}{% endfor %}{% endfor -%}
{% for feature in features -%}
    {% set own, bits = (feature.members or [feature]) | map(attribute='input') | list, [] -%}
    {% for column in columns %}{% do bits.append('0' if column in own else '1') %}{% endfor -%}
    {% do sets.append({'feature': feature, 'columns': own, 'id': bits | join | int(base=2)}) -%}
{% endfor -%}
{{ name }}_sets AS (
    SELECT {{ by }}, {{ columns | join(', ') }}, {{ nbsql.set_id(columns | list) }} AS set_id, {{ rows }} AS n
    FROM (
        SELECT {{ by }}, nbsql__weight
        {%- for column, feature in columns.items() %}, {{ nbsql.bin_of(column, feature) ~ ' AS ' if feature.kind == 'binned' else '' }}{{ column }}{% endfor %}
        FROM nbsql_labelled
    ) AS nbsql_discrete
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

{# Rows, labelled rows and (roughly) classes: enough to refuse a hopeless label before counting by it. #}
{% macro census(source, spec) -%}
{% set label = nbsql.label_column(source, spec) -%}
SELECT count(*) AS all_rows, count(CASE WHEN {{ nbsql.has_label(label) }} THEN 1 END) AS labelled, {{ nbsql.about_distinct(label.sql) }} AS classes
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{# Refuses what the census shows to be hopeless, and returns a warning if there is one. The estimate of the classes is
   rough; the exact limit is checked on the model. #}
{% macro check_census(spec, rows, labelled, classes, may_be_empty) %}
    {% if not labelled and not may_be_empty %}
        {{ nbsql.refuse('There are no rows to train on' ~ (': "' ~ spec.label ~ '" is missing in all ' ~ rows ~ '.' if rows else '.')) }}
    {% endif %}
    {% if classes > 2 * nbsql.limits().classes %}{{ nbsql.refuse('The label "' ~ spec.label ~ '" ' ~ nbsql.too_many_classes()) }}{% endif %}
    {% set skipped = (rows - labelled) | int %}
    {{ return('Skipped ' ~ skipped ~ (' row' if skipped == 1 else ' rows') ~ ' with no label in "' ~ spec.label ~ '".' if skipped else none) }}
{% endmacro %}

{% macro too_many_classes() -%}
has more distinct values than the limit of {{ '{:,}'.format(nbsql.limits().classes) }} classes. If it is a continuous number, cut it into ranges first.
{%- endmacro %}
