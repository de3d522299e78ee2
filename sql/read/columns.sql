{# A source's columns, where the front has looked them up. A source has:
     sql         what follows FROM
     columns     each column by its lower-cased name, from nbsql.describe; empty if unknown, as in an exported query
     fields      those within its structs and objects, once nbsql.found_fields has looked for them
     row_id      an expression that rises with the input's order and is the same on every scan, if it has one
     may_change  whether each scan may give other rows, if the front has asked (see steadiness.sql)
     categories  the columns that are categorical unless the user says otherwise
     as_typed    for some columns, another that is returned in its place #}

{% macro refuse(message) %}{{ exceptions.raise_compiler_error(message) }}{% endmacro %}

{# Each type of column, with its names in every engine, by their first word. Any other scalar (UUID, JSON, ...) has the
   type `other`, and is read through its text. #}
{% macro type_names() %}{{ return({
    'text': ['varchar', 'text', 'string'],
    'enum': ['enum'],
    'boolean': ['boolean', 'bool'],
    'integer': ['tinyint', 'smallint', 'int', 'integer', 'bigint', 'hugeint', 'long', 'short', 'byte',
                'utinyint', 'usmallint', 'uinteger', 'ubigint', 'uhugeint'],
    'number': ['float', 'real', 'double', 'decimal', 'numeric'],
    'time': ['date', 'timestamp', 'timestamp_s', 'timestamp_ms', 'timestamp_ns', 'timestamp_ntz'],
    'instant': ['timestamptz', 'timestamp_ltz'],
    'clock': ['time', 'timetz', 'time_ns'],
    'list': ['array'],
    'map': ['map'],
    'unusable': ['struct', 'union', 'blob', 'bytea', 'binary', 'variant', 'geometry', 'interval'],
}) }}{% endmacro %}

{# What a model remembers of a column's type: enough to read a later file the same way.
   either_time is a date or timestamp that may or may not have a zone, and a clock is a time of day.
   A clock and a list of fractions are read as numbers unless a model says otherwise, so their columns have the families clock and embedding. #}
{% macro families() %}{{ return({
    'text': 'text', 'enum': 'text', 'other': 'text', 'boolean': 'boolean', 'integer': 'number', 'number': 'number',
    'time': 'time', 'instant': 'time', 'either_time': 'time', 'clock': 'text', 'list': 'list', 'map': 'map', 'unusable': 'unusable',
}) }}{% endmacro %}

{# Numbers pass everywhere because a column of nothing but missing values usually arrives as numbers. #}
{% macro readable_as() %}{{ return({
    'text': ['text', 'number', 'boolean', 'time', 'clock', 'list', 'embedding', 'map'],
    'number': ['number', 'text', 'boolean'],
    'boolean': ['boolean', 'text', 'number'],
    'time': ['time', 'text', 'number'],
    'clock': ['clock', 'text', 'number'],
    'list': ['list', 'embedding', 'map', 'text', 'number'],
    'map': ['list', 'embedding', 'map', 'text', 'number'],
    'embedding': ['embedding', 'list', 'text', 'number'],
}) }}{% endmacro %}

{% macro column_type(declared) %}
    {% set word = declared.split('(')[0].split('<')[0].split(' ')[0] %}
    {% if declared.endswith(']') or word == 'array' %}
        {{ return('unusable' if declared.startswith(('struct', 'map', 'array<struct', 'array<array', 'array(row', 'array(array')) or '][' in declared else 'list') }}
    {% endif %}
    {% if nbsql.is_pgvector(word) %}{{ return('list') }}{% endif %}
    {% if word == 'timestamp' and declared.endswith('with time zone') %}{{ return('instant') }}{% endif %}
    {% for type, names in nbsql.type_names().items() if word in names %}{{ return(nbsql.type_aliases().get(word, type)) }}{% endfor %}
    {{ return(nbsql.type_aliases().get(word, 'other')) }}
{% endmacro %}

{# Columns are matched by these forms of their names, in SQL and in Jinja. Lower case alone will not do: engines and Python differ
   over a final Σ and over İ, and DuckDB's own names ignore the case of ASCII letters only. #}
{% macro caseless(name) %}replace({{ nbsql.lower_case(name) }}, 'ς', 'σ'){% endmacro %}
{% macro caseless_name(name) %}{{ name | replace('İ', 'i') | lower | replace('ς', 'σ') }}{% endmacro %}

{# A column. Its type is `declared` in capitals, and `spelt` as the engine does. `path` and `pointer` say where a field is: see nbsql.cell. #}
{% macro described_column(name, declared) %}
    {% set type = nbsql.column_type(declared | lower) %}
    {% set family = 'embedding' if type == 'list' and nbsql.lists_fractions(declared | lower) else type if type == 'clock' else nbsql.families()[type] %}
    {{ return({'name': name, 'declared': declared | upper, 'spelt': declared, 'type': type, 'family': family, 'path': (name,), 'pointer': none}) }}
{% endmacro %}

{# A source's `columns`, from pairs of a name and the engine's name for its type. #}
{% macro describe(pairs) %}
    {% set found, seen, alike = {}, {}, {} %}
    {% for name, declared in pairs %}
        {% if seen.setdefault(name | lower if name.isascii() else nbsql.caseless_name(name), loop.index) != loop.index %}{{ nbsql.refuse(nbsql.named_twice(name)) }}{% endif %}
        {% if (name | lower).startswith('nbsql__') %}{{ nbsql.refuse(nbsql.reserved(name)) }}{% endif %}
        {% do found.update({name | lower: dict(alike.get(declared) or alike.setdefault(declared, nbsql.described_column(name, declared)), name=name, path=(name,))}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# What every front says when a source does not fit a model. #}
{% macro reserved(name) %}Column names that start with nbsql__ are reserved. Rename "{{ name }}".{% endmacro %}
{% macro named_twice(name) %}Two columns are named "{{ name }}", ignoring case. Rename one.{% endmacro %}
{% macro no_column(name, role) %}There is no column "{{ name }}" ({{ role }}).{% endmacro %}
{% macro wrong_type(name, declared, wanted) %}Column "{{ name }}" is {{ declared }}, but the model learnt it as {{ wanted }}. Cast it.{% endmacro %}
{% macro not_single(name) %}Column "{{ name }}" holds several values a row, but the model learnt it as a category.{% endmacro %}
{% macro clash(name) %}The input already has a column "{{ name }}". Pass prefix (--prefix), such as nb_, to rename the new columns.{% endmacro %}

{# The column or field of that name, ignoring case, or none. #}
{% macro column_or_none(source, name) %}
    {% if name | lower in source.fields %}{{ return(source.fields[name | lower]) }}{% endif %}
    {% if name | lower in source.columns %}{{ return(source.columns[name | lower]) }}{% endif %}
    {% set wanted = nbsql.caseless_name(name) %}
    {% for column in nbsql.columns_and_fields(source).values() if nbsql.caseless_name(column.name) == wanted %}{{ return(column) }}{% endfor %}
    {{ return(nbsql.field_or_none(source, name) if '.' in wanted else none) }}
{% endmacro %}

{# The same, or an error, in which `role` says what the column was wanted for. #}
{% macro column(source, name, role) %}
    {{ return(nbsql.column_or_none(source, name)
        or nbsql.refuse(nbsql.no_column(name, role) ~ nbsql.nearest(name, source.columns.values() | map(attribute='name') | list))) }}
{% endmacro %}

{# A column as the macros of values.sql take it, to be read as the family `wanted`. #}
{% macro readable(column, wanted, words={}, rounded=false) %}
    {% set sql = nbsql.cell(column) %}
    {% set sql = nbsql.uncollated(sql, column.declared) if column.type == 'text' else sql %}
    {% set sql = 'CAST(' ~ sql ~ ' AS REAL[])' if column.type == 'list' and nbsql.is_pgvector(column.declared | lower) else sql %}
    {{ return({'name': column.name, 'family': column.family, 'sql': nbsql.no_number(sql, column.name) if wanted in ('time', 'clock') and column.type in ('integer', 'number') else sql,
        'type': column.type, 'wanted': wanted, 'words': words, 'digits': none if rounded else nbsql.long_digits(column.declared)}) }}
{% endmacro %}

{# A column that a model uses. Where the source's columns are unknown, it is taken to have the type that the model learnt. #}
{% macro model_column(source, outline, name, role='the model needs it') %}
    {% set wanted = outline.types[name] %}
    {% set found = nbsql.as_learnt(nbsql.column(source, name, role), wanted, name == outline.label) if source.columns else
        {'name': name, 'path': [name], 'pointer': none, 'declared': '', 'type': {'time': 'either_time', 'text': 'other', 'embedding': 'list'}.get(wanted, wanted), 'family': wanted} %}
    {% if found.family not in nbsql.readable_as()[wanted] %}{{ nbsql.refuse(nbsql.wrong_type(found.name, found.declared, wanted)) }}{% endif %}
    {{ return(nbsql.readable(found, wanted, outline.words.get(name, {}), outline.rounded)) }}
{% endmacro %}

{# The input columns to return beside `outputs`: their `names`, or else `all` of them, unnamed. That is for columns that are
   unknown, or so many that PostgreSQL would have no room for the features' own beside them. #}
{% macro kept(job, outputs) %}
    {% set found = [] %}
    {% for name in (job.source.columns if job.keep is none else nbsql.listed(job.keep) | map('string')) %}
        {% do found.append(nbsql.column(job.source, name, 'named in keep').name if job.source.columns else name) %}
    {% endfor %}
    {% set names = found | unique | list %}
    {% set taken = nbsql.each(names, nbsql.caseless_name) %}
    {% for output in outputs if nbsql.caseless_name(job.prefix ~ output) in taken %}{{ nbsql.refuse(nbsql.clash(job.prefix ~ output)) }}{% endfor %}
    {{ return({'names': names, 'all': job.keep is none and (not names or nbsql.crowded(names | length))}) }}
{% endmacro %}

{# SQL for those of the `kept` columns that are not simply read by their names: fields, and cells that are returned as they were typed. #}
{% macro stand_ins(source, kept) %}
    {% set cells = {} %}
    {% for name in kept.names if source.columns %}
        {% if name in source.as_typed %}{% do cells.update({name: 'nbsql_source.' ~ source.as_typed[name]}) %}
        {% elif name | lower not in source.columns %}{% do cells.update({name: nbsql.cell(nbsql.column(source, name, 'named in keep'))}) %}{% endif %}
    {% endfor %}
    {{ return(cells) }}
{% endmacro %}

{# The columns that an option names, of those that the source has. #}
{% macro named_by(source, names) %}{{ return(nbsql.each(nbsql.listed(names), nbsql.column_or_none, [source]) | select | list) }}{% endmacro %}

{# For each option that names columns, those names as nbsql.caseless_name gives them. #}
{% macro named_columns_of(options) %}
    {% set named = {} %}
    {% for option, rule in nbsql.option_rules('').items() if 'column' in rule[1] %}
        {% do named.update({option: nbsql.each(nbsql.listed(options.get(option)) | map('string'), nbsql.caseless_name)}) %}
    {% endfor %}
    {{ return(named) }}
{% endmacro %}

{# One name or several, as a list. #}
{% macro listed(names) %}{{ return([] if names is none else [names] if names is string or names is not iterable else names | list) }}{% endmacro %}

{% macro quoted_names(source) %}{{ nbsql.each(source.columns.values() | map(attribute='name'), nbsql.identifier) | join(', ') }}{% endmacro %}

{# A join's condition. #}
{% macro same_keys(one, other, keys, equals='=') -%}
{% for key in keys %}{{ '' if loop.first else ' AND ' }}{{ one }}.{{ key }} {{ equals }} {{ other }}.{{ key }}{% endfor %}
{%- endmacro %}

{# Constants for an IN list. #}
{% macro literals(texts) %}{{ nbsql.each(texts, nbsql.literal) | join(', ') }}{% endmacro %}

{# `then` or `otherwise`, by a condition that is known now, or is SQL for one that will be known when the query runs. #}
{% macro choose(condition, then, otherwise) -%}
{% if condition is string %}CASE WHEN {{ condition }} THEN {{ then }} ELSE {{ otherwise }} END{% else %}{{ then if condition else otherwise }}{% endif %}
{%- endmacro %}
