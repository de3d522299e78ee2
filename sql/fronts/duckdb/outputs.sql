{# The columns that a macro returns for each input row: those that it keeps, as nbsql.kept chooses them, and then its new ones. #}

{# SQL for the names in the parameter `keep`, each once and as nbsql.caseless gives it. It is NULL if all are kept. #}
{% macro kept_names(a) -%}
{% set names %}list_transform({{ nbsql.runtime_names(a.keep) }}, lambda nbsql__k: {{ nbsql.caseless('nbsql__k') }}){% endset -%}
list_filter({{ names }}, lambda nbsql__n, nbsql__i: list_position({{ names }}, nbsql__n) = nbsql__i)
{%- endmacro %}

{% macro is_kept(a, name) %}coalesce(list_contains({{ nbsql.kept_names(a) }}, {{ name }}), true){% endmacro %}

{# All the columns, less the optional ones that were not asked for. `parameters` maps each of those to the parameter that asks for it. #}
{% macro columns_asked_for(parameters) -%}
COLUMNS(lambda nbsql__c: {% for name, parameter in parameters.items() -%}
    {{ '' if loop.first else ' AND ' }}(nbsql__c <> '{{ name }}' OR {{ parameter }} IS NOT NULL)
{%- endfor %})
{%- endmacro %}

{# nbsql_outputs (name): the new columns with which a kept one would clash. `names` is SQL for a list, without the prefix. #}
{% macro runtime_outputs(a, names) -%}
nbsql_outputs AS (
    FROM (SELECT {{ nbsql.caseless(a.prefix ~ ' || unnest(' ~ names ~ ')') }} AS name)
    WHERE name IS NOT NULL AND {{ nbsql.is_kept(a, 'name') }}
)
{%- endmacro %}

{# The end of a macro, from after its arguments. `results` is SQL for the text of a query that has the input's columns and
   nbsql__row, and `outputs` maps the name of each new column to its column there. `left_out` has a SQL condition for any that
   may be left out. `then_by` is SQL for text that orders the results of one input row.

   An alias cannot be an expression, so the prefix goes in through query(). #}
{% macro runtime_output(a, results, outputs, left_out={}, then_by="''") -%}
{% set names = [] -%}
{% for name in outputs %}{% do names.append(nbsql.choose(left_out.get(name, false), 'NULL', nbsql.literal(name))) %}{% endfor -%}
{% set before, _, after = nbsql.column_or_spare('@', 'nbsql__row').partition('@') -%}
{{ nbsql.runtime_outputs(a, nbsql.list_of(names)) }},
nbsql_results AS (FROM query({{ results }}))
FROM query(
    {{ nbsql.literal("SELECT COLUMNS(lambda nbsql__c: NOT starts_with(nbsql__c, 'nbsql__row')) FROM (SELECT ") }}
    || CASE
        WHEN {{ a.keep }} IS NULL THEN {{ nbsql.literal(nbsql.carried_all('r') ~ ', ') }}
        ELSE concat(array_to_string(list_transform({{ nbsql.kept_names(a) }}, lambda nbsql__name:
            {{ nbsql.literal(before) }} || {{ nbsql.runtime_literal('nbsql__name') }} || {{ nbsql.literal(after ~ ', ') }}), ''))
    END
    {%- for name, column in outputs.items() %}
    || {{ nbsql.choose(left_out.get(name, false), "''", nbsql.literal(column ~ ' AS ') ~ ' || ' ~ nbsql.runtime_identifier(a.prefix ~ ' || ' ~ nbsql.literal(name)) ~ " || ', '") }}
    {%- endfor %}
    || CASE WHEN contains(CAST({{ a.keep }} AS VARCHAR), '.') THEN {{ nbsql.literal('FROM ' ~ nbsql.with_plain_fields('nbsql_results')) }} ELSE 'FROM nbsql_results' END
    || ' AS r' || CASE WHEN {{ a.ordered }} THEN ' ORDER BY r.nbsql__row' || {{ then_by }} ELSE '' END || ')')
{%- endmacro %}
