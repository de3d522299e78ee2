{# The steps of search.sql as one query, for nb_tune and dbt. #}

{# A query for the tuned settings. `supplied` maps the relations that the front makes to their queries.

   The rounds are a recursion, because the time that DuckDB takes to plan a query grows with the square of its length. A
   recursion has only one relation, so each row of the history travels in it as a struct, in a column named for the
   relation it belongs to. #}
{% macro chained_search(supplied) -%}
{% set history = nbsql.round_history() -%}
WITH RECURSIVE {{ nbsql.as_ctes(nbsql.opening_steps(), supplied) }},
nbsql_history AS (
    (
        SELECT 0 AS rounds_done
        {%- for relation in history %}
        UNION ALL BY NAME
        SELECT 0 AS rounds_done, packed AS {{ relation }} FROM {{ relation }} AS packed
        {%- endfor %}
    )
    UNION ALL
    (
        WITH nbsql_round AS MATERIALIZED (
            FROM nbsql_rounds
            WHERE round = (SELECT max(rounds_done) + 1 FROM nbsql_history)
        ),
        {{ nbsql.unpacked_history('nbsql_history') }},
        {{ nbsql.as_ctes(nbsql.round_steps(nbsql.grown_kinds()), {}) }}
        SELECT round, {{ history | join(', ') }}
        FROM nbsql_round, (
            FROM nbsql_history
            {%- for relation, addition in history.items() %}
            UNION ALL BY NAME
            SELECT packed AS {{ relation }} FROM {{ addition }} AS packed
            {%- endfor %}
        )
    )
),
nbsql_whole_history AS MATERIALIZED (FROM nbsql_history WHERE rounds_done = {{ nbsql.rounds() | length }})
FROM (
    WITH {{ nbsql.unpacked_history('nbsql_whole_history') }},
    {{ nbsql.as_ctes(nbsql.closing_steps(), {}) }}
    FROM nbsql_tuned_settings
)
{%- endmacro %}

{% macro unpacked_history(packed) -%}
{% for relation in nbsql.round_history() -%}
{{ relation }} AS NOT MATERIALIZED (
    SELECT {{ relation }}.*
    FROM {{ packed }}
    WHERE {{ relation }} IS NOT NULL
){{ ',\n' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}

{# DuckDB cannot tell the size of a CTE, so it is told which are small and which large, or it would build its hash
   tables on the large ones. #}
{% macro as_ctes(steps, supplied) -%}
{% for step in steps -%}
{% set query = step.query or supplied[step.relation] -%}
{{ step.relation }} AS MATERIALIZED (
{{ nbsql.seemingly_large(query) if step.large else nbsql.few(query) }}
){{ ',\n' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}
