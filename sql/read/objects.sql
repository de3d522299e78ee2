{# JSON objects, whose fields are known only by reading them. Maps and PostgreSQL's composite types are read as JSON too. A field's `pointer`
   is its name within the object, or '' for the whole. Its value is text, unless it is a list or a map, or a label that is a number. #}

{% macro is_object(column) %}
    {{ return(column.pointer is none and column.declared.startswith(('JSON', 'RECORD', 'MAP(')) and column.type != 'list' and nbsql.json_spellings() is not none) }}
{% endmacro %}

{% macro object_field(column, pointer, family, type=none) %}
    {% set type = type or {'list': 'list', 'embedding': 'list', 'map': 'map'}.get(family, 'text') %}
    {{ return(nbsql.redescribed(column, name=column.name ~ ('.' ~ pointer if pointer else ''), pointer=pointer, type=type, family=family, declared=nbsql.unusable_json() if family == 'unusable' else 'JSON')) }}
{% endmacro %}

{% macro unusable_json() %}a list of objects or lists, or a mix of objects and other values,{% endmacro %}

{# A field, or a whole object, as a model that has `wanted` of it reads it. Any other column stays as it is. #}
{% macro as_learnt(column, wanted, is_label) %}
    {% set is_nested = wanted in ('list', 'embedding', 'map') %}
    {% if column.pointer and column.family == 'text' %}
        {% set whole = nbsql.redescribed(column, name=column.name.removesuffix('.' ~ column.pointer)) %}
        {{ return(nbsql.object_field(whole, column.pointer, wanted, 'number' if is_label and wanted == 'number' else none)) }}
    {% endif %}
    {% if wanted == 'map' and nbsql.is_struct(column) and nbsql.json_spellings() %}{{ return(nbsql.object_field(column, '', wanted)) }}{% endif %}
    {{ return(nbsql.object_field(column, '', wanted) if is_nested and column.declared.startswith('JSON') and column.family != wanted and nbsql.is_object(column) else column) }}
{% endmacro %}

{# The text of the field `pointer` of the JSON `object`. The last key may itself hold dots, as http.method does, so each place where it might
   start is tried. #}
{% macro text_of_field(object, pointer) -%}
{% set keys = pointer.split('.') -%}
coalesce({% for start in range(keys | length) | reverse %}{{ nbsql.json_spellings().text_at(object, keys[:start] + [keys[start:] | join('.')]) }}, {% endfor %}NULL)
{%- endmacro %}

{# The same, with keys matched in any letter case, as columns are. Where the field is not found but its last word is somewhere in the text,
   the object's keys are respelt as in `pointer`, and it is looked for again. A field that is there and holds null counts as found. #}
{% macro text_of_field_in_any_case(object, pointer) -%}
{% set texts, keys = [nbsql.as_text(object)], pointer.split('.') -%}
{% for start in range(keys | length) -%}
    {% for key in [keys[start], keys[start:] | join('.')] | unique(case_sensitive=true) if '"' not in key and '\\' not in key -%}
        {% do texts.append(nbsql.substitute(texts[-1], '(?i)"' ~ nbsql.escaped_pattern(key) ~ '"(\\s*:)', '"' ~ key ~ '"\\1')) -%}
    {% endfor -%}
{% endfor -%}
coalesce({{ nbsql.text_of_field(object, pointer) }}, CASE
            WHEN {{ nbsql.json_spellings().has(object, keys) }} THEN NULL
            WHEN strpos(lower({{ texts[0] }}), lower({{ nbsql.literal(keys[-1] ~ '"') }})) > 0
            THEN {{ nbsql.text_of_field(nbsql.json_spellings().parse | format(texts[-1]), pointer) }} END)
{%- endmacro %}

{% macro escaped_pattern(text) %}{% for character in text %}{{ '\\' if character in '.^$*+?()[]{}|' else '' }}{{ character }}{% endfor %}{% endmacro %}

{# The value of a `field` of `object`. #}
{% macro json_cell(object, field) %}
    {% set json = nbsql.json_spellings() %}
    {% set whole = json.cast | format(object) %}
    {% set text = nbsql.text_of_field_in_any_case(whole, field.pointer) if field.pointer else json.text_at(whole, []) %}
    {{ return({
        'list': json.list.replace('%s', text), 'map': json.map | format(text), 'number': nbsql.as_real(text), 'integer': 'CAST(' ~ text ~ ' AS BIGINT)',
    }.get(field.type, text)) }}
{% endmacro %}

{# The options that name a column in order to read it whole. #}
{% macro reading_options() %}'label', 'weight', 'by', 'decay_by', 'kinds', 'monotone', {{ nbsql.split_options() }}, {{ nbsql.key_options() }}{% endmacro %}

{# (holder, name, family, is_whole, dimensions): each of `objects` (holder, name, node, is_record), and each field that is to be a column.
   `holder` is carried along. It reads nbsql_given.

   An object is opened, and has the family `object`, if it holds anything but numbers in any row, or if an option names a field of it. Any
   other is a map of tokens to counts. The first walk finds those to open, and the second looks at their fields. One under a key that
   holds a dot stays shut, since nbsql.json_cell could not find its fields. #}
{% macro object_fields_query(objects) -%}
{% set json = nbsql.json_spellings() -%}
{% set is_mixed %}CASE WHEN {{ json.is_object | format('node') }} THEN is_record OR NOT {{ json.has_only_numbers | format('node') }} ELSE false END{% endset -%}
WITH RECURSIVE nbsql_named_columns AS (
    SELECT name AS role, {{ nbsql.caseless('coalesce(key1, value)') }} AS caseless
    FROM nbsql_given
    WHERE name IN ('features', 'exclude', {{ nbsql.reading_options() }}) AND place > 0
),
{{ nbsql.object_walk('nbsql_mixed_nodes', objects, is_mixed) }},
nbsql_mixed AS (SELECT DISTINCT name, can_open FROM nbsql_mixed_nodes WHERE {{ is_mixed }}),
{% set is_opened -%}
{{ json.is_object | format('node') }}
            AND {{ nbsql.caseless('name') }} NOT IN (SELECT caseless FROM nbsql_named_columns WHERE role IN ({{ nbsql.reading_options() }}))
            AND (name IN (SELECT name FROM nbsql_mixed) OR {{ nbsql.caseless('name') }} IN (SELECT holder FROM nbsql_named_holders))
{%- endset -%}
nbsql_named_holders AS (
    SELECT substr(caseless, 1, i - 1) AS holder
    FROM nbsql_named_columns
    JOIN generate_series(1, 1000) AS nbsql_places(i) ON substr(caseless, i, 1) = '.'
),
{{ nbsql.object_walk('nbsql_nodes', objects, is_opened) }},
nbsql_field_forms AS (
    SELECT holder, name, form, bool_or(is_opened) AS is_opened, bool_and(text NOT LIKE '%.%' AND length(text) < 19) AS is_whole,
        min(CASE WHEN form IN ('list', 'embedding') AND text <> '[]' THEN length(text) - length(replace(text, ',', '')) + 1 END) AS dimensions
    FROM (
        SELECT holder, name, text, can_open AND {{ is_opened }} AS is_opened, {{ nbsql.json_form('text') }} AS form
        FROM (
            SELECT *, CASE WHEN {{ json.is_object | format('node') }} THEN '{' ELSE replace({{ nbsql.as_text('node') }}, 'e-', '.') END AS text FROM nbsql_nodes
        ) AS nbsql_spelt
    ) AS nbsql_formed
    GROUP BY holder, name, form
)
SELECT
    holder, name,
    CASE
        WHEN bool_or(is_opened) THEN CASE WHEN count(form) = 1 THEN 'object' ELSE 'unusable' END
        WHEN count(form) = 1 THEN CASE WHEN min(form) = 'map' AND name IN (SELECT name FROM nbsql_mixed) THEN 'unusable' ELSE min(form) END
        WHEN count(form) = 2 AND min(form) = 'embedding' AND max(form) = 'list' THEN 'embedding'
        ELSE 'text'
    END AS family,
    bool_and(is_whole) AS is_whole,
    min(dimensions) AS dimensions
FROM nbsql_field_forms
GROUP BY holder, name
ORDER BY name
LIMIT {{ 2 * nbsql.limits().features }}
{%- endmacro %}

{# A recursive CTE (holder, name, node, is_record, can_open): `objects`, and the fields of each node that is `opened`. #}
{% macro object_walk(walk, objects, opened) -%}
{% set json = nbsql.json_spellings() -%}
{{ walk }} AS (
    SELECT holder, {{ nbsql.as_text('name') }} AS name, node, is_record, true AS can_open FROM ({{ objects }}) AS nbsql_objects
    UNION ALL
    SELECT holder, name || '.' || field, node, false, field NOT LIKE '%.%'
    FROM (
        SELECT holder, name, {{ nbsql.unnest(['field', 'node'], [json.fields | format('node'), json.nodes | format('node')]) }}
        FROM {{ walk }} AS nbsql_walked
        WHERE can_open AND {{ opened }}
    ) AS nbsql_fields
)
{%- endmacro %}

{# The family that one JSON value suggests, from its `text`. It is NULL for null. #}
{% macro json_form(text) -%}
CASE substr({{ text }}, 1, 1)
            WHEN 'n' THEN NULL
            WHEN 't' THEN 'boolean'
            WHEN 'f' THEN 'boolean'
            WHEN '{' THEN 'map'
            WHEN '[' THEN CASE
                WHEN substr({{ text }}, 2, 1) IN ('[', '{') THEN 'unusable'
                WHEN {{ text }} LIKE '%.%' AND {{ text }} NOT LIKE '%"%' THEN 'embedding'
                ELSE 'list'
            END
            WHEN '"' THEN CASE
                WHEN {{ nbsql.spelt_as(text, '"(' ~ nbsql.iso_pattern() ~ ')"') }} THEN 'time'
                WHEN {{ nbsql.spelt_as(text, '"(' ~ nbsql.clock_pattern() ~ ')"') }} THEN 'clock'
                ELSE 'text'
            END
            ELSE CASE WHEN {{ text }} IS NOT NULL THEN 'number' END
        END
{%- endmacro %}

{# Those fields, for the objects among `columns` of a source. An object that is itself plain text or a map is left out, as is one that
   `options` do not use. #}
{% macro object_fields(source, columns, options, fetch) %}
    {% set objects, selects, fields, seen = [], [], [], {} %}
    {% for column in columns if column.type in ('other', 'map') and nbsql.is_object(column) and nbsql.may_have_fields(column, options) %}
        {% do selects.append('SELECT ' ~ objects | length ~ ' AS holder, ' ~ nbsql.literal(column.name) ~ ' AS name, ' ~ nbsql.json_spellings().cast | format(nbsql.cell(column))
            ~ ' AS node, ' ~ (column.declared == 'RECORD') ~ ' AS is_record FROM ' ~ source.sql ~ ' AS nbsql_source') %}
        {% do objects.append(column) %}
    {% endfor %}
    {% set query = objects and 'WITH ' ~ nbsql.given(options) ~ ' SELECT * FROM (' ~ nbsql.object_fields_query(selects | join('\n    UNION ALL ')) ~ ') AS nbsql_found' %}
    {% for holder, name, family, is_whole, _ in (fetch(query) if objects else []) %}
        {% set column = objects[holder | int] %}
        {% if seen.setdefault(nbsql.caseless_name(name), name) != name %}{{ nbsql.refuse(nbsql.named_twice(name)) }}{% endif %}
        {% set is_label = family == 'number' and nbsql.caseless_name(name) == nbsql.caseless_name(options.label | string) %}
        {% if name != column.name %}
            {% do fields.append(nbsql.object_field(column, name[column.name | length + 1:], family, ('integer' if is_whole else 'number') if is_label else none)) %}
        {% elif family == 'object' %}{% do fields.append(nbsql.redescribed(column, family=family)) %}
        {% elif family in ('list', 'embedding', 'map') %}{% do fields.append(nbsql.as_learnt(column, family, false)) %}{% endif %}
    {% endfor %}
    {{ return(fields) }}
{% endmacro %}

{# Whether an object is worth reading for its fields: an option names one, or else it may be a feature, and is no map of numbers. #}
{% macro may_have_fields(column, options) %}
    {% set own, named = nbsql.caseless_name(column.name), nbsql.named_columns_of(options) %}
    {% for name in named.values() | sum(start=[]) if name.startswith(own ~ '.') %}{{ return(true) }}{% endfor %}
    {% set is_counts = column.declared.startswith('MAP(') and nbsql.column_type(column.declared.rpartition(', ')[2][:-1] | lower) in ('integer', 'number') %}
    {{ return(not is_counts and own not in named.exclude and (not named.features or own in named.features or column.path | length > 1)) }}
{% endmacro %}
