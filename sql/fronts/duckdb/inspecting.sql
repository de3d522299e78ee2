{# The macros that look at a model, and at new rows beside it. #}

{% macro nb_check(a) -%}
{% set work -%}
WITH nbsql_model AS MATERIALIZED ({{ nbsql.runtime_checked('nbsql_model_table') }}),
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_reader('nbsql_model', "reads <> 'members'", marks_presence="reads = 'tokens'") }},
{{ nbsql.runtime_observations('nbsql_numbered_rows') }},
nbsql_reference AS ({{ nbsql.reference('nbsql_model') }}),
nbsql_checked AS (SELECT feature, kind, reads, missing AS counts_missing FROM nbsql_plan WHERE column_name IS NOT NULL),
{{ nbsql.check_select() }}
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a, 'true') }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{% macro nb_importance(a) -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_given(a) }}
FROM query({{ nbsql.literal('WITH ' ~ nbsql.runtime_model('importance')) }} || ' FROM (' || CASE
    WHEN {{ nbsql.per_column(a) }} THEN {{ nbsql.literal(nbsql.inspect_query('nbsql_model', 'importance', per='column')) }}
    ELSE {{ nbsql.literal(nbsql.inspect_query('nbsql_model', 'importance', nbsql.given_number('top'))) }}
END || ')')
{%- endmacro %}

{% macro nb_tables(a) %}{{ nbsql.runtime_inspect(a, 'tables') }}{% endmacro %}
{% macro nb_info(a) %}{{ nbsql.runtime_inspect(a, 'info') }}{% endmacro %}

{% macro runtime_inspect(a, verb) -%}
WITH {{ nbsql.runtime_model_table(a.model) }}
{{ nbsql.shielded('WITH nbsql_model AS MATERIALIZED (' ~ nbsql.runtime_checked('nbsql_model_table') ~ ')\nFROM (' ~ nbsql.inspect_query('nbsql_model', verb) ~ ')') }}
{%- endmacro %}
