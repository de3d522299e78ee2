{# A source is a relation and its columns. The caller finds the columns; nothing here runs a query. #}

{% macro refuse(message) %}{{ exceptions.raise_compiler_error(message) }}{% endmacro %}

{# Type names of every engine, by their first word. Any other scalar (UUID, TIME, ...) is read through its text. #}
{% macro type_names() %}{{ return({
    'text': ['varchar', 'text', 'string'],
    'enum': ['enum'],
    'boolean': ['boolean', 'bool'],
    'integer': ['tinyint', 'smallint', 'int', 'integer', 'bigint', 'hugeint', 'long', 'short', 'byte',
                'utinyint', 'usmallint', 'uinteger', 'ubigint', 'uhugeint'],
    'number': ['float', 'real', 'double', 'decimal', 'numeric'],
    'time': ['date', 'timestamp', 'timestamp_s', 'timestamp_ms', 'timestamp_ns', 'timestamp_ntz'],
    'instant': ['timestamptz', 'timestamp_ltz'],
    'list': ['array'],
    'map': ['map'],
    'unusable': ['struct', 'union', 'blob', 'bytea', 'binary', 'variant', 'geometry', 'interval'],
}) }}{% endmacro %}

{# What a model remembers of a column's type: enough to read a later file the same way.
   either_time is a date or timestamp that may or may not have a zone. #}
{% macro families() %}{{ return({
    'text': 'text', 'enum': 'text', 'other': 'text', 'boolean': 'boolean', 'integer': 'number', 'number': 'number',
    'time': 'time', 'instant': 'time', 'either_time': 'time', 'list': 'list', 'map': 'map', 'unusable': 'unusable',
}) }}{% endmacro %}

{# columns: [name, the engine's type name] pairs, or none when they are unknown (an exported query).
   row_id: an expression that rises with the input's order and is the same on every scan, if the source has one.
   The caller may fill in categories, the columns that are categorical unless the user says otherwise, and as_typed,
   which maps a column to another that is returned in its place. #}
{% macro describe(sql, columns, row_id=none) %}
    {% set types = {} %}
    {% for type, names in nbsql.type_names().items() %}{% for name in names %}{% do types.update({name: type}) %}{% endfor %}{% endfor %}
    {% do types.update(nbsql.type_aliases()) %}
    {% set found = {} %}
    {% for name, declared in columns or [] %}
        {% set declared = declared | lower %}
        {% set type = types.get(declared.split('(')[0].split('<')[0].split(' ')[0], 'other') %}
        {% if declared.endswith(']') %}{% set type = 'list' %}{% endif %}
        {% if type == 'list' and (declared.startswith(('struct', 'array<struct', 'array<array')) or '][' in declared) %}{% set type = 'unusable' %}{% endif %}
        {% if type == 'time' and declared.endswith('with time zone') %}{% set type = 'instant' %}{% endif %}
        {% if name | lower in found %}{{ nbsql.refuse('Two columns are named "' ~ name ~ '", ignoring case. Rename one.') }}{% endif %}
        {% if (name | lower).startswith('nbsql__') %}{{ nbsql.refuse('Column names that start with nbsql__ are reserved. Rename "' ~ name ~ '".') }}{% endif %}
        {% set cell = 'nbsql_source.' ~ nbsql.identifier(name) %}
        {% do found.update({name | lower: {'name': name, 'sql': nbsql.uncollated(cell, declared) if type == 'text' else cell, 'type': type, 'declared': declared,
            'digits': nbsql.long_digits(declared)}}) %}
    {% endfor %}
    {{ return({'sql': sql | string, 'columns': found, 'known': columns is not none, 'row_id': row_id, 'categories': [], 'as_typed': {}}) }}
{% endmacro %}

{# The column of that name, ignoring case. `role` says in the error what it was wanted for. #}
{% macro column(source, name, role) %}
    {% if name | lower not in source.columns %}
        {{ nbsql.refuse('There is no column "' ~ name ~ '" (' ~ role ~ ').' ~ nbsql.nearest(name, source.columns.values() | map(attribute='name') | list)) }}
    {% endif %}
    {{ return(source.columns[name | lower]) }}
{% endmacro %}

{# A column that a model uses, with the type that the model learnt it as (`wanted`). #}
{% macro model_column(source, spec, name, role='the model needs it') %}
    {% set wanted = spec.types[name] %}
    {% set found = nbsql.column(source, name, role) if source.known else
        {'name': name, 'sql': 'nbsql_source.' ~ nbsql.identifier(name), 'type': {'time': 'either_time', 'text': 'other'}.get(wanted, wanted), 'declared': wanted} %}
    {% set family = nbsql.families()[found.type] %}
    {% if family not in nbsql.readable_as()[wanted] %}
        {{ nbsql.refuse('Column "' ~ found.name ~ '" is ' ~ found.declared | upper ~ ', but the model learnt it as ' ~ wanted ~ '. Cast it.') }}
    {% endif %}
    {% set sql = nbsql.no_number(found) if wanted == 'time' and family == 'number' else found.sql %}
    {{ return({'name': found.name, 'sql': sql, 'type': found.type, 'wanted': wanted, 'words': spec.words.get(name, {}),
        'digits': none if spec.rounded else nbsql.long_digits(found.declared)}) }}
{% endmacro %}

{# 20240101 could be a day or a count of seconds, so where a time is wanted, a number must be missing. #}
{% macro no_number(column) -%}
CASE WHEN {{ nbsql.is_finite(nbsql.as_real(column.sql)) }} THEN {{ nbsql.as_real(nbsql.fail(nbsql.literal('Column "' ~ column.name ~ '" holds numbers, but the model learnt it as time. Cast it.'))) }} END
{%- endmacro %}

{# Numbers pass everywhere because a column of nothing but missing values usually arrives as numbers. #}
{% macro readable_as() %}{{ return({
    'text': ['text', 'number', 'boolean', 'time', 'list', 'map'],
    'number': ['number', 'text', 'boolean'],
    'boolean': ['boolean', 'text', 'number'],
    'time': ['time', 'text', 'number'],
    'list': ['list', 'map', 'text', 'number'],
    'map': ['list', 'map', 'text', 'number'],
}) }}{% endmacro %}

{# The candidate that shares most letter pairs with the name. Python replaces this with difflib. #}
{% macro nearest(name, candidates) -%}
    {%- set best = {'score': 0.3, 'name': none} -%}
    {%- set padded = ' ' ~ name | lower ~ ' ' -%}
    {%- for candidate in candidates -%}
        {%- set shared = [] -%}
        {%- for i in range(padded | length - 1) if padded[i:i + 2] in ' ' ~ candidate | lower ~ ' ' %}{% do shared.append(i) %}{% endfor -%}
        {%- set score = 2 * shared | length / (padded | length + candidate | length) -%}
        {%- if score > best.score %}{% do best.update({'score': score, 'name': candidate}) %}{% endif -%}
    {%- endfor -%}
    {%- if best.name is not none %} Did you mean "{{ best.name }}"?{% endif -%}
{%- endmacro %}

{# One name or several, as a list. #}
{% macro listed(names) %}{{ return([] if names is none else [names] if names is string else names | list) }}{% endmacro %}

{# Constants for an IN list. #}
{% macro literals(texts) %}{% for text in texts %}{{ nbsql.literal(text) }}{{ ', ' if not loop.last else '' }}{% endfor %}{% endmacro %}
