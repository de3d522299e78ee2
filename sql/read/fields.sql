{# The fields of a struct or of a JSON object are columns, named like device.os. A struct's are known from its type. An object's are found
   by reading it when a model is trained (see objects.sql), and after that by their names alone. #}

{# A column's value in the row nbsql_source. #}
{% macro cell(column) %}
    {% set steps = ['nbsql_source.' ~ nbsql.identifier(column.path[0])] %}
    {% for name in column.path[1:] %}{% do steps.append(nbsql.struct_field(steps[-1], name)) %}{% endfor %}
    {{ return(steps[-1] if column.pointer is none else nbsql.json_cell(steps[-1], column)) }}
{% endmacro %}

{# The columns `names` of a source, each under its name, for a select list. #}
{% macro named_cells(source, names) -%}
{% for name in names %}{{ '' if loop.first else ', ' }}{{ nbsql.cell(nbsql.column(source, name, 'the model needs it')) }} AS {{ nbsql.identifier(name) }}{% endfor %}
{%- endmacro %}

{% macro is_struct(column) %}{{ return(column.declared.startswith(('STRUCT(', 'STRUCT<', 'ROW(')) and column.declared.endswith((')', '>'))) }}{% endmacro %}

{# Pairs of a name and a type, from a struct's type: STRUCT(os VARCHAR, "a b" INT) in DuckDB, row(os varchar) in Trino, or struct<os:string>
   in Spark. #}
{% macro struct_members(declared) %}
    {% set is_spark, members = declared.endswith('>'), [] %}
    {% set at = namespace(depth=0, quote='', member='') %}
    {% for character in declared.partition('<' if is_spark else '(')[2][:-1] ~ ',' %}
        {% if character == ',' and not at.depth and not at.quote %}
            {% do members.append(nbsql.struct_member(at.member | trim, ':' if is_spark else ' ')) %}
            {% set at.member = '' %}
        {% else %}
            {% set at.member = at.member ~ character %}
            {% if at.quote %}{% set at.quote = '' if character == at.quote else at.quote %}
            {% elif character in ('`' if is_spark else '"\'') %}{% set at.quote = character %}
            {% else %}{% set at.depth = at.depth + (character in '(<') | int - (character in ')>') | int %}{% endif %}
        {% endif %}
    {% endfor %}
    {{ return(members | selectattr(1) | list) }}
{% endmacro %}

{% macro struct_member(text, separator) %}
    {% if not text.startswith(('"', '`')) %}{{ return(text.partition(separator)[::2]) }}{% endif %}
    {% set name, _, declared = text[1:].replace(text[0] * 2, '\u0000').partition(text[0]) %}
    {{ return((name.replace('\u0000', text[0]), declared[1:].replace('\u0000', text[0] * 2))) }}
{% endmacro %}

{# Every field within these columns, at any depth. #}
{% macro struct_fields(columns) %}
    {% set fields = [] %}
    {% for column in columns if column.type == 'unusable' and nbsql.is_struct(column) %}
        {% for name, declared in nbsql.struct_members(column.spelt) %}
            {% set field = dict(nbsql.described_column(column.name ~ '.' ~ name, declared), path=column.path + (name,)) %}
            {% do fields.extend([field] + nbsql.struct_fields([field])) %}
        {% endfor %}
    {% endfor %}
    {{ return(fields) }}
{% endmacro %}

{# The field of that name, or none. An object may have any, which is text until a model says otherwise. #}
{% macro field_or_none(source, name) %}
    {% set wanted, holders = nbsql.caseless_name(name), [] %}
    {% for column in source.columns.values() if wanted.startswith(nbsql.caseless_name(column.name) ~ '.') %}{% do holders.append(column) %}{% endfor %}
    {% for column in holders + nbsql.struct_fields(holders) %}
        {% if nbsql.caseless_name(column.name) == wanted %}{{ return(column) }}{% endif %}
        {% if nbsql.is_object(column) and wanted.startswith(nbsql.caseless_name(column.name) ~ '.') %}
            {{ return(nbsql.object_field(column, name[column.name | length + 1:], 'text')) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{# A source's `fields`, for training under `options`: each field by its lower-cased name, and each column that holds them, which has the
   family `object`. `learnt` is the outline of a model whose features are reused, or none. `fetch` runs a query. #}
{% macro found_fields(source, options, fetch, learnt=none) %}
    {% set columns, fields = source.columns.values() | list, {} %}
    {% set within = nbsql.struct_fields(columns) %}
    {% for column in columns + within %}
        {% if column.type == 'unusable' and nbsql.is_struct(column) %}{% do fields.update({column.name | lower: nbsql.redescribed(column, family='object')}) %}
        {% elif column.name | lower not in source.columns %}{% do fields.update({column.name | lower: column}) %}{% endif %}
    {% endfor %}
    {% for field in (nbsql.learnt_fields(source, learnt) if learnt else []) %}{% do fields.setdefault(field.name | lower, field) %}{% endfor %}
    {% for field in ([] if learnt else nbsql.object_fields(source, columns + within, options, fetch)) %}
        {% if not (field.pointer and field.name | lower in source.columns) %}{% do fields.update({field.name | lower: field}) %}{% endif %}
    {% endfor %}
    {{ return(fields) }}
{% endmacro %}

{% macro learnt_fields(source, outline) %}
    {% set fields = [] %}
    {% for name, wanted in outline.types.items() if '.' in name %}
        {% set field = nbsql.column_or_none(source, name) %}
        {% if field and field.pointer %}{% do fields.append(nbsql.as_learnt(field, wanted, name == outline.label)) %}{% endif %}
    {% endfor %}
    {{ return(fields) }}
{% endmacro %}

{# A source's columns and its `fields`. #}
{% macro columns_and_fields(source) %}{{ return(dict(source.columns, **source.fields) if source.fields else source.columns) }}{% endmacro %}

{# These columns, and the source's `fields` within them. #}
{% macro with_fields(source, columns) %}
    {% set starts, within = [], [] %}
    {% for column in columns if column.family == 'object' %}{% do starts.append(column.name ~ '.') %}{% endfor %}
    {% for start in starts %}{% for field in source.fields.values() if field.name.startswith(start) %}{% do within.append(field) %}{% endfor %}{% endfor %}
    {{ return(columns + within) }}
{% endmacro %}

{# A column with some of what describes it changed. #}
{% macro redescribed(column) %}
    {% set own = {} %}
    {% for key in ['name', 'declared', 'spelt', 'type', 'family', 'path', 'pointer'] %}{% do own.update({key: kwargs.get(key, column[key])}) %}{% endfor %}
    {{ return(own) }}
{% endmacro %}
