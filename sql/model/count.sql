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
{% if column.type == 'text' and column.wanted == 'text' %}{{ nbsql.plain_text(nbsql.nfc(column.sql)) }}
{%- elif nbsql.families()[column.type] == column.wanted %}{{ column.sql }}
{%- elif column.wanted == 'text' %}{{ nbsql.key(column) }}
{%- else %}CAST({{ column.sql }} AS BOOLEAN){% endif %}
{%- endmacro %}

{% macro has_label(column) %}{{ nbsql.number(column) if column.type == 'number' else column.sql }} IS NOT NULL{% endmacro %}

{% macro row_weight(source, spec) -%}
{% if spec.weight_column is none %}1
{%- else %}{{ nbsql.checked_weight(nbsql.number(nbsql.model_column(source, spec, spec.weight_column, 'the weight')), nbsql.literal(spec.weight_column)) }}{% endif %}
{%- endmacro %}

{# nbsql_labelled: the rows that count. A plain category stays raw, since its key is cheaper to make after grouping.
   Each aggregate scans the source again, unless that would draw another random sample. #}
{% macro labelled_rows(source, spec, features, batch=none) -%}
{% set label = nbsql.label_column(source, spec) -%}
nbsql_labelled AS {{ nbsql.stored(source.get('random', false)) }}(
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

{# The model table. `batch` is an expression to count separately by; it comes back as a first column, named batch.
   `sizes` are for nbsql.bundles. #}
{% macro count(source, spec, batch=none, sizes={}) -%}
{% set keys = ['nbsql__label'] + (['nbsql__group'] if spec.by else []) + (['nbsql__batch'] if batch else []) -%}
{% set by = keys | join(', ') -%}
{% set rows = nbsql.as_real('count(*)' if spec.weight_column is none else 'sum(nbsql__weight)') -%}
{% set nothing = nbsql.as_real('NULL') ~ ' AS mean, ' ~ nbsql.as_real('NULL') ~ ' AS m2' -%}
{% set label = dict(nbsql.label_column(source, spec), sql='nbsql__label') -%}
{% set branches = ['SELECT ' ~ by ~ ", 'class' AS part, '' AS feature, '' AS value, " ~ rows ~ ' AS n, ' ~ nothing ~ ' FROM nbsql_labelled GROUP BY ' ~ by] -%}
WITH {{ nbsql.labelled_rows(source, spec, spec.features | selectattr('column', 'string') | list, batch) }},
{%- for features in nbsql.bundles(spec.features, sizes) %}
{%- set name = 'nbsql_bundle_' ~ loop.index %}
{{ nbsql.count_bundle(name, source, spec, features, by, rows) }},
{%- do branches.append('SELECT ' ~ by ~ ", 'count', feature, value, n, " ~ nothing ~ ' FROM ' ~ name ~ ' WHERE value IS NOT NULL') %}
{%- endfor %}
{%- set discrete = spec.features | selectattr('discrete') | rejectattr('name', 'in', sizes) | list %}
{%- set stacking = nbsql.vectorised() and discrete | length > 200 %}
{#- GROUPING takes a limited number of columns, and an interaction brings up to three. #}
{%- for features in (nbsql.short_stacks(discrete) if stacking else discrete | batch(10 if 'interaction' in spec.kinds else 30)) %}
{%- set name = 'nbsql_values_' ~ loop.index %}
{{ (nbsql.count_stacked if stacking else nbsql.count_values)(name, source, spec, features, by, rows) }},
{%- do branches.append('SELECT ' ~ by ~ ", 'count', feature, value, n, " ~ nothing ~ ' FROM ' ~ name ~ ' WHERE value IS NOT NULL') %}
{%- endfor %}
{#- PostgreSQL allows 1,664 columns in a query. #}
{%- for features in spec.features | selectattr('kind', 'eq', 'gaussian') | batch(250) %}
{%- set name = 'nbsql_moments_' ~ loop.index %}
{{ nbsql.count_moments(name, features, keys, spec.weight_column is not none) }},
{%- do branches.append('SELECT ' ~ by ~ ", 'moments', feature, '', n, mean, m2 FROM " ~ name ~ ' WHERE n > 0') %}
{%- endfor %}
{%- for feature in spec.features if feature.tokens %}
{%- set type, head = nbsql.model_column(source, spec, feature.column).type, 'SELECT ' ~ by ~ ", 'count', " ~ nbsql.literal(feature.name) ~ ', value, ' %}
{%- if type not in ('list', 'map') and feature.token_pattern is none and nbsql.plain_tokens(feature) %}
{{ nbsql.count_chunks('nbsql_chunks_' ~ feature.i, feature, by, rows) }},
{{ nbsql.token_rows('nbsql_chunks_' ~ feature.i, keys + ['n'], feature, type, raw=true) }},
{%- do branches.append(head ~ 'n, ' ~ nothing ~ ' FROM nbsql_tokens_' ~ feature.i) %}
{%- else %}
{{ nbsql.token_rows('nbsql_labelled', keys + ['nbsql__weight'], feature, type, raw=true) }},
{%- do branches.append(head ~ (nbsql.as_real('sum(' ~ nbsql.raised('nbsql__weight') ~ ' * amount)') if feature.amount == 'unit' or type == 'map' else rows)
    ~ ', ' ~ nothing ~ ' FROM nbsql_tokens_' ~ feature.i ~ ' GROUP BY ' ~ by ~ ', value') %}
{%- endif %}
{%- if feature.kind == 'bernoulli' %}
{%- do branches.append('SELECT ' ~ by ~ ", 'rows', " ~ nbsql.literal(feature.name) ~ ", '', " ~ rows ~ ', ' ~ nothing ~ ' FROM nbsql_labelled WHERE ' ~ feature.input ~ ' IS NOT NULL GROUP BY ' ~ by) %}
{%- endif %}
{%- endfor %}
nbsql_counted AS (
    {{ branches | join('\n    UNION ALL\n    ') }}
),
nbsql_keyed AS (
    SELECT part, {{ nbsql.plain_text('nbsql__group') if spec.by else nbsql.as_text("''") }} AS group_key, feature,
        {{ nbsql.plain_text("CASE WHEN part = 'class' THEN " ~ nbsql.key(label) ~ ' ELSE value END') }} AS value,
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
{% set whole -%}
SELECT {{ 'batch, ' if batch else '' }}{{ nbsql.model_columns() }} FROM nbsql_added
    UNION ALL
    {% if batch -%}
    SELECT b.batch, s.part, '', s.feature, s.value, NULL, s.n, NULL, NULL
    FROM nbsql_given AS s CROSS JOIN (SELECT DISTINCT batch FROM nbsql_added) AS b
    {%- else %}{{ nbsql.setting_rows('nbsql_given') }}{% endif %}
{%- endset -%}
{{ nbsql.sealed(whole, batch) }}
{%- endmacro %}
