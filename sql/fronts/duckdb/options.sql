{# Hands a macro's parameters to the shared checks, and raises what they find. #}

{# A CTE of one row, which raises the `message` of the query `problems` if it has one. #}
{% macro raising(name, problems) -%}
{{ name }} AS MATERIALIZED (
    SELECT CASE WHEN count(*) > 0 THEN {{ nbsql.fail('min(message)') }} ELSE true END AS sound FROM (
    {{ problems }}
    )
)
{%- endmacro %}

{# The items of a parameter, as a list. A map may be written in any way that casts to one. As elsewhere in SQL, a quoted
   number is a number. #}
{% macro option_macros() -%}
CREATE OR REPLACE MACRO nbsql_item(nbsql__shape, nbsql__key1, nbsql__key2, nbsql__value) AS
    {'shape': nbsql__shape, 'key1': CAST(nbsql__key1 AS VARCHAR), 'key2': CAST(nbsql__key2 AS VARCHAR), 'value': CAST(nbsql__value AS VARCHAR)};

CREATE OR REPLACE MACRO nbsql_items(nbsql__p) AS CASE
    WHEN ends_with(typeof(nbsql__p), ']') THEN list_transform(TRY_CAST(nbsql__p AS VARCHAR[]), lambda nbsql__v: nbsql_item('list', NULL, NULL, nbsql__v))
    WHEN nbsql__p IS NOT NULL THEN [nbsql_item(nbsql_if(typeof(nbsql__p) = 'VARCHAR', 'text', 'scalar'), NULL, NULL, nbsql__p)] END;

CREATE OR REPLACE MACRO nbsql_map_items(nbsql__p) AS coalesce(list_transform(map_entries(TRY_CAST(nbsql__p AS MAP(VARCHAR, VARCHAR))),
    lambda nbsql__e: nbsql_item('map', nbsql__e.key, NULL, nbsql__e.value)), nbsql_items(nbsql__p));

CREATE OR REPLACE MACRO nbsql_table_items(nbsql__p) AS coalesce(flatten(list_transform(map_entries(TRY_CAST(nbsql__p AS MAP(VARCHAR, MAP(VARCHAR, VARCHAR)))),
    lambda nbsql__e: list_transform(map_entries(nbsql__e.value), lambda nbsql__f: nbsql_item('table', nbsql__e.key, nbsql__f.key, nbsql__f.value)))), nbsql_items(nbsql__p));
{%- endmacro %}

{# nbsql_given (see sql/settings/options.sql), from the parameters `names`. #}
{% macro any_given(names) -%}
nbsql_given AS MATERIALIZED (
    SELECT name, coalesce(item.shape, empty) AS shape, place, item.key1, item.key2, item.value, TRY_CAST(item.value AS DOUBLE) AS number
    FROM (
        SELECT name, empty, items[place] AS item, place FROM (SELECT *, unnest(range(least(len(items), 1), len(items) + 1)) AS place FROM (VALUES
        {%- for name, rule in nbsql.option_rules('').items() if name in names %}{% set mapped = rule[0] in ('map', 'table') %}
            ('{{ name }}', '{{ rule[0] if mapped else 'list' }}', nbsql_{{ rule[0] ~ '_' if mapped else '' }}items(nbsql__{{ name }})){{ ',' if not loop.last else '' }}
        {%- endfor %}
        ) AS nbsql_values(name, empty, items) WHERE items IS NOT NULL)
    )
)
{%- endmacro %}

{# nbsql_choices, checked, and nbsql_model: the model that the macro `verb` was given, with any new priors. #}
{% macro any_model(verb, names=none) -%}
nbsql_stored AS MATERIALIZED (FROM nbsql_checked(nbsql__model)),
nbsql_choices AS MATERIALIZED (
WITH {{ nbsql.any_given(names or nbsql.verbs()[verb]) }},
{{ nbsql.choices('nbsql_stored', verb) }}
),
{{ nbsql.raising('nbsql_allowed', "SELECT value AS message FROM nbsql_choices WHERE part = 'problem'") }},
nbsql_model AS MATERIALIZED (
    SELECT m.* FROM nbsql_allowed LEFT JOIN ({{ nbsql.with_priors('nbsql_stored', 'nbsql_choices') }}) AS m ON sound
)
{%- endmacro %}
