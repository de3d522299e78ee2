{# A macro's parameters, as CTEs. `a` maps each parameter's name to its SQL.

   A parameter hides any column of the same name, except in the text of a query(). So each macro first turns its
   parameters into these relations, and then does its work inside nbsql.shielded. No macro calls another, since
   DuckDB would not look for that one in an attached database. #}

{% macro shielded(query) %}FROM query({{ nbsql.literal(query) }}){% endmacro %}

{# SQL that quotes, as nbsql.identifier and nbsql.literal do. #}
{% macro any_identifier(name) %}('"' || replace({{ name }}, '"', '""') || '"'){% endmacro %}
{% macro any_literal(text) -%}
coalesce('''' || replace(replace({{ text }}, '''', ''''''), chr(0), ''' || chr(0) || ''') || '''', 'CAST(NULL AS VARCHAR)')
{%- endmacro %}

{# One name or several, as a list. #}
{% macro any_names(names) %}CASE WHEN typeof({{ names }}) = 'VARCHAR' THEN [CAST({{ names }} AS VARCHAR)] ELSE TRY_CAST({{ names }} AS VARCHAR[]) END{% endmacro %}

{# A CTE of one row, which raises the `message` of the query `problems` if it has one. #}
{% macro raising(name, problems) -%}
{{ name }} AS MATERIALIZED (
    SELECT CASE WHEN count(*) > 0 THEN {{ nbsql.fail('min(message)') }} ELSE true END AS sound FROM (
    {{ problems }}
    )
)
{%- endmacro %}

{# nbsql_source_rows, and the CTEs of nbsql.any_csv. #}
{% macro any_source(source) -%}
nbsql_source_rows AS NOT MATERIALIZED (FROM query_table({{ source }})),
{{ nbsql.any_csv(source) }}
{%- endmacro %}

{# The same, and nbsql_numbered_rows, whose nbsql__row rises with the input's order. A Parquet file numbers its own rows, unless it
   has columns of those names. Any other source is numbered on one thread. Under the SQL condition `copied`, it is stored first, so
   that every reading has the same numbers and all the threads. Waiting for a count is what makes DuckDB 2.0 store it. #}
{% macro any_numbered_source(source, copied) -%}
{% set numbered = 'SELECT *, row_number() OVER () AS nbsql__row FROM nbsql_source_rows' -%}
{% set own %}SELECT *, CASE WHEN regexp_matches(lower(typeof(nbsql_source)), 'file_index|file_row_number') THEN row_number() OVER ()
        ELSE TRY_CAST(nbsql_source.file_index AS BIGINT) * {{ nbsql.rows_per_file() }} + TRY_CAST(nbsql_source.file_row_number AS BIGINT) END AS nbsql__row FROM read_parquet({% endset -%}
{{ nbsql.any_source(source) }},
nbsql_copied_rows AS MATERIALIZED ({{ numbered }}),
nbsql_numbered_rows AS NOT MATERIALIZED (
    FROM query(CASE WHEN ends_with({{ source }}, '.parquet') THEN {{ nbsql.literal(own) }} || {{ nbsql.any_literal(source) }} || ') AS nbsql_source'
        WHEN {{ copied }} THEN 'FROM nbsql_copied_rows WHERE (SELECT count(*) >= 0 FROM nbsql_copied_rows)' ELSE '{{ numbered }}' END)
)
{%- endmacro %}

{# The items of the parameter `p`, as a list. A map may be written in any way that casts to one. As elsewhere in SQL, a
   quoted number is a number. #}
{% macro any_items(p, shape) -%}
{% set single %}CASE WHEN ends_with(typeof({{ p }}), ']') THEN list_transform(TRY_CAST({{ p }} AS VARCHAR[]), lambda nbsql__v: {{ nbsql.any_item("'list'", 'nbsql__v') }})
                WHEN {{ p }} IS NOT NULL THEN [{{ nbsql.any_item(nbsql.choose('typeof(' ~ p ~ ") = 'VARCHAR'", "'text'", "'scalar'"), p) }}] END{% endset -%}
{% if shape == 'map' -%}
coalesce(list_transform(map_entries(TRY_CAST({{ p }} AS MAP(VARCHAR, VARCHAR))),
                lambda nbsql__e: {{ nbsql.any_item("'map'", 'nbsql__e.value', 'nbsql__e.key') }}), {{ single }})
{%- elif shape == 'table' -%}
coalesce(flatten(list_transform(map_entries(TRY_CAST({{ p }} AS MAP(VARCHAR, MAP(VARCHAR, VARCHAR)))), lambda nbsql__e: list_transform(map_entries(nbsql__e.value),
                lambda nbsql__f: {{ nbsql.any_item("'table'", 'nbsql__f.value', 'nbsql__e.key', 'nbsql__f.key') }}))), {{ single }})
{%- else %}{{ single }}{% endif %}
{%- endmacro %}

{% macro any_item(shape, value, key1='NULL', key2='NULL') -%}
{'shape': {{ shape }}, 'key1': CAST({{ key1 }} AS VARCHAR), 'key2': CAST({{ key2 }} AS VARCHAR), 'value': CAST({{ value }} AS VARCHAR)}
{%- endmacro %}

{# nbsql_given (see sql/settings/options.sql). The columns that the parameters `aside` name are excluded from the features. #}
{% macro any_given(a, aside=[]) -%}
nbsql_given AS MATERIALIZED (
    SELECT name, coalesce(item.shape, empty) AS shape, place, item.key1, item.key2, item.value, TRY_CAST(item.value AS DOUBLE) AS number
    FROM (
        SELECT name, empty, items[place] AS item, place FROM (SELECT *, unnest(range(least(len(items), 1), len(items) + 1)) AS place FROM (VALUES
        {%- for name, rule in nbsql.option_rules('').items() if name in a %}
            ('{{ name }}', '{{ rule[0] if rule[0] in ('map', 'table') else 'list' }}', {{ nbsql.any_items(a[name], rule[0]) }}){{ ',' if not loop.last else '' }}
        {%- endfor %}
        {%- for column in aside %},
            ('exclude', 'list', {{ nbsql.any_items(column, 'text') }})
        {%- endfor %}
        ) AS nbsql_values(name, empty, items) WHERE items IS NOT NULL)
    )
)
{%- endmacro %}

{# nbsql_model_table: the table that the parameter `model` names. #}
{% macro any_model_table(model) %}nbsql_model_table AS NOT MATERIALIZED (FROM query_table({{ model }})){% endmacro %}

{# nbsql_outputs (name): the lower-cased names of the new columns, where a kept column could clash with them. `outputs` is SQL for a list. #}
{% macro any_outputs(a, outputs) -%}
nbsql_outputs AS (
    SELECT name FROM (SELECT lower({{ a.prefix }} || unnest({{ outputs }})) AS name)
    WHERE name IS NOT NULL AND {{ nbsql.any_keeps(a, 'name') }}
)
{%- endmacro %}

{% macro output_names(outputs, unless) %}[{% for name in outputs %}{{ '' if loop.first else ', ' }}{{ nbsql.choose(unless.get(name, false), 'NULL', "'" ~ name ~ "'") }}{% endfor %}]{% endmacro %}

{% macro any_keeps(a, name) %}({{ a.keep }} IS NULL OR list_contains(list_transform({{ nbsql.any_names(a.keep) }}, lambda nbsql__k: lower(nbsql__k)), {{ name }})){% endmacro %}

{# The final SELECT from nbsql_results, of the kept columns and `outputs`, which maps a name to its column there.
   `order` is SQL for text. `unless` has a condition for any that may be left out. An alias cannot be an expression, so the prefix goes in through query(). #}
{% macro any_output(a, outputs, order, unless={}) -%}
FROM query('SELECT ' || CASE WHEN {{ a.keep }} IS NULL THEN {{ nbsql.literal(nbsql.carried_all('r') ~ ', ') }}
    ELSE coalesce(array_to_string(list_transform({{ nbsql.any_names(a.keep) }}, lambda nbsql__n: 'r.' || {{ nbsql.any_identifier('nbsql__n') }} || ', '), ''), '') END
    {%- for name, column in outputs.items() %}
    || {{ nbsql.choose(unless.get(name, false), "''", "'" ~ ('' if loop.first else ', ') ~ column ~ " AS ' || " ~ nbsql.any_identifier(a.prefix ~ " || '" ~ name ~ "'")) }}
    {%- endfor %}
    || ' FROM nbsql_results AS r' || CASE WHEN {{ a.ordered }} THEN ' ORDER BY ' || {{ order }} ELSE '' END)
{%- endmacro %}
