{# A macro's parameters, as CTEs. `a` maps each parameter's name to its SQL.

   A parameter hides any column of the same name, except in the text of a query(). So each macro first turns its
   parameters into these relations, and then does its work inside nbsql.shielded. No macro calls another, since
   DuckDB would not look for that one in an attached database. #}

{% macro shielded(query) %}FROM query({{ nbsql.literal(query) }}){% endmacro %}

{# SQL that quotes, as nbsql.identifier and nbsql.literal do. #}
{% macro runtime_identifier(name) %}('"' || replace({{ name }}, '"', '""') || '"'){% endmacro %}
{% macro runtime_literal(text) -%}
coalesce('''' || replace(replace({{ text }}, '''', ''''''), chr(0), ''' || chr(0) || ''') || '''', 'CAST(NULL AS VARCHAR)')
{%- endmacro %}

{# One name or several, as a list. #}
{% macro runtime_names(names) %}CASE WHEN typeof({{ names }}) = 'VARCHAR' THEN [CAST({{ names }} AS VARCHAR)] ELSE TRY_CAST({{ names }} AS VARCHAR[]) END{% endmacro %}

{# A CTE of one row, which raises the `message` of the query `problems` if it has one. #}
{% macro raising(name, problems) -%}
{{ name }} AS MATERIALIZED (
    SELECT CASE WHEN count(*) > 0 THEN {{ nbsql.fail('min(message)') }} ELSE true END AS sound FROM (
    {{ problems }}
    )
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

{# SQL for the text of `rows`, to follow FROM, with a column of NULLs for each of `names` that they lack. A misspelt name would
   otherwise fail while DuckDB plans the query, before a better message could be given. #}
{% macro runtime_padded(rows, names) -%}
'(FROM {{ rows }}' || coalesce(' UNION ALL BY NAME SELECT ' || nullif(array_to_string(list_transform(list_distinct(list_transform({{ names }},
        lambda nbsql__n: lower(nbsql__n))), lambda nbsql__n: 'NULL AS ' || {{ nbsql.runtime_identifier('nbsql__n') }}), ', '), '') || ' WHERE false', '') || ')'
{%- endmacro %}

{# The items of the parameter `p`, as a list. A map may be written in any way that casts to one. As elsewhere in SQL, a
   quoted number is a number. #}
{% macro runtime_items(p, shape) -%}
{% set single %}CASE WHEN ends_with(typeof({{ p }}), ']') THEN list_transform(TRY_CAST({{ p }} AS VARCHAR[]), lambda nbsql__v: {{ nbsql.runtime_item("'list'", 'nbsql__v') }})
                WHEN {{ p }} IS NOT NULL THEN [{{ nbsql.runtime_item(nbsql.choose('typeof(' ~ p ~ ") = 'VARCHAR'", "'text'", "'scalar'"), p) }}] END{% endset -%}
{% if shape == 'map' -%}
coalesce(list_transform(map_entries(TRY_CAST({{ p }} AS MAP(VARCHAR, VARCHAR))),
                lambda nbsql__e: {{ nbsql.runtime_item("'map'", 'nbsql__e.value', 'nbsql__e.key') }}), {{ single }})
{%- elif shape == 'table' -%}
coalesce(flatten(list_transform(map_entries(TRY_CAST({{ p }} AS MAP(VARCHAR, MAP(VARCHAR, VARCHAR)))), lambda nbsql__e: list_transform(map_entries(nbsql__e.value),
                lambda nbsql__f: {{ nbsql.runtime_item("'table'", 'nbsql__f.value', 'nbsql__e.key', 'nbsql__f.key') }}))), {{ single }})
{%- else %}{{ single }}{% endif %}
{%- endmacro %}

{% macro runtime_item(shape, value, key1='NULL', key2='NULL') -%}
{'shape': {{ shape }}, 'key1': CAST({{ key1 }} AS VARCHAR), 'key2': CAST({{ key2 }} AS VARCHAR), 'value': CAST({{ value }} AS VARCHAR)}
{%- endmacro %}

{# nbsql_given (see sql/settings/options.sql). #}
{% macro runtime_given(a) -%}
nbsql_given AS MATERIALIZED (
    SELECT name, coalesce(item.shape, empty) AS shape, place, item.key1, item.key2, item.value, TRY_CAST(item.value AS DOUBLE) AS number
    FROM (
        SELECT name, empty, items[place] AS item, place FROM (SELECT *, unnest(range(least(len(items), 1), len(items) + 1)) AS place FROM (VALUES
        {%- for name, rule in nbsql.option_rules('').items() if name in a %}
            ('{{ name }}', '{{ rule[0] if rule[0] in ('map', 'table') else 'list' }}', {{ nbsql.runtime_items(a[name], rule[0]) }}){{ ',' if not loop.last else '' }}
        {%- endfor %}
        ) AS nbsql_values(name, empty, items) WHERE items IS NOT NULL)
    )
)
{%- endmacro %}

{# nbsql_model_table: the table that the parameter `model` names. #}
{% macro runtime_model_table(model) %}nbsql_model_table AS (FROM query('FROM ' || {{ nbsql.runtime_scan(model) }})){% endmacro %}

{# nbsql_outputs (name): the lower-cased names of the new columns, where a kept column could clash with them. `outputs` is SQL for a list. #}
{% macro runtime_outputs(a, outputs) -%}
nbsql_outputs AS (
    SELECT name FROM (SELECT lower({{ a.prefix }} || unnest({{ outputs }})) AS name)
    WHERE name IS NOT NULL AND {{ nbsql.runtime_keeps(a, 'name') }}
)
{%- endmacro %}

{% macro output_names(outputs, unless) %}[{% for name in outputs %}{{ '' if loop.first else ', ' }}{{ nbsql.choose(unless.get(name, false), 'NULL', "'" ~ name ~ "'") }}{% endfor %}]{% endmacro %}

{% macro runtime_keeps(a, name) %}({{ a.keep }} IS NULL OR list_contains(list_transform({{ nbsql.runtime_names(a.keep) }}, lambda nbsql__k: lower(nbsql__k)), {{ name }})){% endmacro %}

{# The final SELECT from nbsql_results, of the kept columns and `outputs`, which maps a name to its column there.
   `order` is SQL for text. `unless` has a condition for any that may be left out. An alias cannot be an expression, so the prefix goes in through query(). #}
{% macro runtime_output(a, outputs, order, unless={}) -%}
FROM query('SELECT ' || CASE WHEN {{ a.keep }} IS NULL THEN {{ nbsql.literal(nbsql.carried_all('r') ~ ', ') }}
    ELSE coalesce(array_to_string(list_transform({{ nbsql.runtime_names(a.keep) }}, lambda nbsql__n: 'r.' || {{ nbsql.runtime_identifier('nbsql__n') }} || ', '), ''), '') END
    {%- for name, column in outputs.items() %}
    || {{ nbsql.choose(unless.get(name, false), "''", "'" ~ ('' if loop.first else ', ') ~ column ~ " AS ' || " ~ nbsql.runtime_identifier(a.prefix ~ " || '" ~ name ~ "'")) }}
    {%- endfor %}
    || ' FROM ' || {{ nbsql.runtime_padded('nbsql_results', nbsql.runtime_names(a.keep)) }} || ' AS r' || CASE WHEN {{ a.ordered }} THEN ' ORDER BY ' || {{ order }} ELSE '' END)
{%- endmacro %}
