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
{% for name in kept.names %}{{ stand_ins[name] ~ ' AS ' if name in stand_ins else alias ~ '.' }}{{ nbsql.identifier(name) }}, {% endfor %}{% endif %}
{%- endmacro %}

{# nbsql_inputs: each row's kept columns, its group, and the input of each of `features`, less those with members. `extra` maps
   more columns to expressions. `shared` says that later steps read it more than once, and so need row ids that cannot
   change between reads. `held` has it stored even so, which lets all of DuckDB's threads share the rows of a small file. #}
{% macro inputs(job, features, kept=none, shared=true, extra={}, row_id='', held=false) -%}
{% set source, binned = job.source, features | selectattr('reads', 'eq', 'bin') | list -%}
{% set stored = nbsql.stored(held or not source.row_id) if shared else nbsql.stored(true) if source.may_change else '' -%}
{{ 'nbsql_unbinned AS ' if binned else 'nbsql_inputs AS ' ~ stored }}(
    SELECT {{ nbsql.returned(kept, 'nbsql_source', nbsql.stand_ins(source, kept)) if kept is not none else '' }}
        {%- if shared or job.ordered %}{{ source.row_id or row_id or nbsql.row_id(job, features) }} AS nbsql__row, {% endif %}
        {{- job.group or nbsql.group_key(source, job.outline) }} AS nbsql__group
    {%- for name, expression in extra.items() %}, {{ expression }} AS {{ name }}{% endfor %}
    {%- for feature in features | selectattr('reads', 'ne', 'members') %},
        {%- set seen = nbsql.feature_input(source, job.outline, feature) %}
        {%- set prose = nbsql.nfc_up_front() and feature.reads == 'tokens' and nbsql.model_column(source, job.outline, feature.column).type not in ('list', 'map') %}
        {{ nbsql.as_seen(seen) if prose else nbsql.flushed(seen) if feature.reads == 'number' else seen }} AS nbsql__{{ 'x' if feature.reads == 'bin' else 'v' }}{{ feature.i }}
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
