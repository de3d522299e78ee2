{# A SQL macro's parameters, as CTEs. Throughout this folder, `a` maps each parameter's name to its SQL.

   A parameter hides any column of the same name, except in the text of a query(). So each macro first turns its parameters into
   these relations, and then does its work inside nbsql.shielded. No macro calls another, since DuckDB would not look for that one
   in an attached database. #}

{% macro shielded(query) %}FROM query({{ nbsql.literal(query) }}){% endmacro %}

{# SQL that quotes, as nbsql.identifier and nbsql.literal do. #}
{% macro runtime_identifier(name) %}('"' || replace({{ name }}, '"', '""') || '"'){% endmacro %}
{% macro runtime_literal(text) -%}
coalesce('''' || replace(replace({{ text }}, '''', ''''''), chr(0), ''' || chr(0) || ''') || '''', 'CAST(NULL AS VARCHAR)')
{%- endmacro %}

{# One name or several, as a list. #}
{% macro runtime_names(names) -%}
CASE WHEN ends_with(typeof({{ names }}), ']') THEN TRY_CAST({{ names }} AS VARCHAR[]) WHEN {{ names }} IS NOT NULL THEN [CAST({{ names }} AS VARCHAR)] END
{%- endmacro %}

{# A CTE of one row, which raises the `message` of the query `problems` if it has one. #}
{% macro raising(name, problems) -%}
{{ name }} AS MATERIALIZED (
    SELECT CASE WHEN count(*) > 0 THEN {{ nbsql.fail('min(message)') }} ELSE true END AS sound
    FROM ({{ problems }})
)
{%- endmacro %}

{# nbsql_mentioned (role, name): the columns that some parameters name. #}
{% macro runtime_mentioned(a) -%}
nbsql_mentioned AS (
    SELECT '' AS role, '' AS name WHERE false
    {%- for option, role in {'keep': 'in keep', 'segment': 'as segment', 'batch': 'as batch'}.items() if option in a %}
    UNION ALL SELECT 'named {{ role }}', unnest({{ nbsql.runtime_names(a[option]) }})
    {%- endfor %}
)
{%- endmacro %}

{# nbsql_given (see sql/settings/options.sql). An empty list or map has one row, with place 0. #}
{% macro runtime_given(a) -%}
nbsql_given AS MATERIALIZED (
    WITH nbsql_parameters(name, empty_shape, items) AS (
        VALUES
        {%- for name, rule in nbsql.option_rules('').items() if name in a %}
            ('{{ name }}', '{{ rule[0] if rule[0] in ('map', 'table') else 'list' }}', {{ nbsql.runtime_items(a[name], rule[0]) }}){{ ',' if not loop.last else '' }}
        {%- endfor %}
    ),
    nbsql_items AS (
        SELECT *, items[place] AS item
        FROM (SELECT *, unnest(range(least(len(items), 1), len(items) + 1)) AS place FROM nbsql_parameters WHERE items IS NOT NULL)
    )
    SELECT name, coalesce(item.shape, empty_shape) AS shape, place, item.key1, item.key2, item.value, TRY_CAST(item.value AS DOUBLE) AS number
    FROM nbsql_items
)
{%- endmacro %}

{# A parameter's items, as a list. A map may be written in any way that casts to one. #}
{% macro runtime_items(parameter, shape) -%}
coalesce(
    {%- if shape == 'map' %}
    list_transform(map_entries(TRY_CAST({{ parameter }} AS MAP(VARCHAR, VARCHAR))), lambda nbsql__e: {{ nbsql.runtime_item("'map'", 'nbsql__e.value', 'nbsql__e.key') }}),
    {%- elif shape == 'table' %}
    flatten(list_transform(map_entries(TRY_CAST({{ parameter }} AS MAP(VARCHAR, MAP(VARCHAR, VARCHAR)))), lambda nbsql__e:
        list_transform(map_entries(nbsql__e.value), lambda nbsql__f: {{ nbsql.runtime_item("'table'", 'nbsql__f.value', 'nbsql__e.key', 'nbsql__f.key') }}))),
    {%- endif %}
    list_transform({{ nbsql.runtime_names(parameter) }}, lambda nbsql__v: {{ nbsql.runtime_item(
        "CASE WHEN ends_with(typeof(" ~ parameter ~ "), ']') THEN 'list' WHEN typeof(" ~ parameter ~ ") = 'VARCHAR' THEN 'text' ELSE 'scalar' END", 'nbsql__v') }}))
{%- endmacro %}

{% macro runtime_item(shape, value, key1='NULL::VARCHAR', key2='NULL::VARCHAR') %}{'shape': {{ shape }}, 'key1': {{ key1 }}, 'key2': {{ key2 }}, 'value': {{ value }}}{% endmacro %}

{# The CTEs that a macro of a model and a source starts with. `copied` is for nbsql.runtime_numbered_source. #}
{% macro runtime_arguments(a, copied='false') -%}
{{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_numbered_source(a, copied) }}
{%- if a | length > 2 %},
{{ nbsql.runtime_given(a) }}{% endif %}
{%- endmacro %}

{% macro given_count(option) %}TRY_CAST({{ nbsql.given_number(option) }} AS BIGINT){% endmacro %}
