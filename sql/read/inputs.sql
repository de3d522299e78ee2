{# From a source's rows to what each feature sees in them. #}

{# A number, a key, or a token column as it is. #}
{% macro feature_input(source, outline, feature) -%}
{% set column = nbsql.model_column(source, outline, feature.column) -%}
{% if feature.reads == 'tokens' %}{{ nbsql.document(column) }}
{%- elif feature.reads == 'category' or column.type in ('list', 'map') %}{{ nbsql.category(column, feature) }}
{%- else -%}
{% set x = nbsql.number(column) if feature.low is none else nbsql.clipped(nbsql.number(column), nbsql.real(feature.low), nbsql.real(feature.high)) -%}
{{ x if feature.lowest is none else nbsql.at_least(x, nbsql.real(feature.lowest), nbsql.literal(column.name), nbsql.literal(feature.kind)) }}
{%- endif %}
{%- endmacro %}

{% macro category(column, feature) -%}
{% set key = nbsql.as_text(nbsql.time_part(feature.reading, nbsql.wall_clock(column, feature.zone))) if feature.reading else nbsql.key(column) -%}
{{ 'coalesce(' ~ key ~ ', ' ~ nbsql.missing_key() ~ ')' if feature.missing else key }}
{%- endmacro %}

{# least and greatest would skip a NULL. #}
{% macro clipped(x, low, high) %}CASE WHEN {{ x }} IS NOT NULL THEN least(greatest({{ x }}, {{ low }}), {{ high }}) END{% endmacro %}

{% macro at_least(x, lowest, name, kind) -%}
CASE WHEN {{ x }} < {{ lowest }} THEN {{ nbsql.fail("'Column \"' || " ~ name ~ " || '\" holds ' || " ~ nbsql.as_text(x) ~ " || ', which is too low for the kind ' || " ~ kind ~ " || '.'") }} ELSE {{ x }} END
{%- endmacro %}

{% macro group_key(source, outline) -%}
{% for name in outline.by -%}
{{ nbsql.group_part(nbsql.key(nbsql.model_column(source, outline, name, 'the model is grouped by it'))) }}{{ " || '|' || " if not loop.last else '' }}
{%- else %}{{ nbsql.as_text("''") }}{% endfor %}
{%- endmacro %}

{# The columns that nbsql.kept chose, each followed by a comma. #}
{% macro returned(kept, alias, stand_ins={}) -%}
{% if kept.all %}{{ nbsql.carry_all(alias) if alias == 'nbsql_source' else nbsql.carried_all(alias) }}, {% else -%}
{% for name in kept.names %}{{ alias }}.{{ stand_ins[name] ~ ' AS ' if name in stand_ins else '' }}{{ nbsql.identifier(name) }}, {% endfor %}{% endif %}
{%- endmacro %}

{# nbsql_inputs: each row's kept columns, its group, and the input of each of `features`, less those with members. `extra` maps
   more columns to expressions. `shared` says that later steps read it more than once, and so need row ids that cannot
   change between reads. #}
{% macro inputs(job, features, kept=none, shared=true, extra={}, row_id='') -%}
{% set source, binned = job.source, features | selectattr('reads', 'eq', 'bin') | list -%}
{% set stored = nbsql.stored(not source.row_id) if shared else '' -%}
{{ 'nbsql_unbinned AS ' if binned else 'nbsql_inputs AS ' ~ stored }}(
    SELECT {{ nbsql.returned(kept, 'nbsql_source', source.as_typed) if kept is not none else '' }}
        {%- if shared or job.ordered %}{{ source.row_id or row_id or nbsql.row_id(job, features) }} AS nbsql__row, {% endif %}
        {{- job.group or nbsql.group_key(source, job.outline) }} AS nbsql__group
    {%- for name, expression in extra.items() %}, {{ expression }} AS {{ name }}{% endfor %}
    {%- for feature in features | selectattr('reads', 'ne', 'members') %},
        {%- set seen = nbsql.feature_input(source, job.outline, feature) %}
        {%- set prose = nbsql.nfc_up_front() and feature.reads == 'tokens' and nbsql.model_column(source, job.outline, feature.column).type not in ('list', 'map') %}
        {{ nbsql.nfc(seen) if prose else seen }} AS nbsql__{{ 'x' if feature.reads == 'bin' else 'v' }}{{ feature.i }}
    {%- endfor %}
    FROM {{ source.sql }} AS nbsql_source{{ nbsql.fence() }}
)
{%- if binned %},
nbsql_inputs AS {{ stored }}(
    SELECT *{% for feature in binned %},
        {{ nbsql.bin_of('nbsql__x' ~ feature.i, feature) }} AS nbsql__v{{ feature.i }}{% endfor %}
    FROM nbsql_unbinned{{ nbsql.fence() }}
)
{%- endif %}
{%- endmacro %}

{% macro with_members(features) %}{{ return((features + features | map(attribute='members') | sum(start=[])) | unique(attribute='i') | list) }}{% endmacro %}

{# The key of a category, a bin, a grid or an interaction, from the inputs. #}
{% macro discrete_key(feature) -%}
{% set keys = [] -%}
{% for member in feature.members %}{% do keys.append(nbsql.discrete_key(member)) %}{% endfor -%}
{{ nbsql.as_text(nbsql.answers(feature, 'nbsql__v')) if feature.questions else nbsql.joint_key(keys) if keys else nbsql.as_text('nbsql__v' ~ feature.i) }}
{%- endmacro %}

{# nbsql_observations (nbsql__row, nbsql__group, part, feature, value, amount, x): a row for each thing that an input row
   shows. Every row shows the prior, so none is lost. value is NULL where the feature is missing. #}
{% macro observations(job, features, relation) -%}
{% set no_x, texts = nbsql.as_real('NULL'), features | selectattr('reads', 'eq', 'tokens') | list -%}
{% set rows = [["'class'", "''", nbsql.as_text("''"), no_x]] -%}
{% for feature in features -%}
    {% set name, present = nbsql.literal(feature.name), 'CASE WHEN nbsql__v' ~ feature.i ~ " IS NOT NULL THEN '' END" -%}
    {% if feature.reads == 'number' %}{% do rows.append(["'moments'", name, present, 'nbsql__v' ~ feature.i]) -%}
    {% elif feature.absences %}{% do rows.append(["'rows'", name, present, no_x]) -%}
    {% elif feature.reads != 'tokens' %}{% do rows.append(["'count'", name, nbsql.discrete_key(feature), no_x]) -%}
    {% endif -%}
{% endfor -%}
{% for feature in texts -%}
{{ nbsql.feature_tokens(job.source, job.outline, feature, relation, 'nbsql__row, nbsql__group') }},
{% endfor -%}
nbsql_observations AS {{ nbsql.stored(false) }}(
    {%- for some in nbsql.short_stacks(rows) %}{% if not loop.first %}
    UNION ALL{% endif %}
    SELECT nbsql__row, nbsql__group, part, feature, value, {{ nbsql.as_real('1') }} AS amount, x FROM (
        SELECT nbsql__row, nbsql__group,
        {{ nbsql.stack(['part', 'feature', 'value', 'x'], some) }}
        FROM {{ relation }} AS nbsql_once
    ) AS nbsql_stacked
    {%- endfor %}
    {%- for feature in texts %}
    UNION ALL
    SELECT nbsql__row, nbsql__group, 'count', {{ nbsql.literal(feature.name) }}, value, amount, NULL FROM nbsql_tokens_{{ feature.i }}
    {%- endfor %}
)
{%- endmacro %}

{# Rows for nbsql.stack, in batches: in DuckDB, the cost of each stacked value grows with the height of the stack. #}
{% macro short_stacks(rows) %}{{ return(rows | batch(64) | list) }}{% endmacro %}
