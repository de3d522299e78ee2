{# The macros that look at a model, and at new rows beside it. #}

{% macro nb_check(a) -%}
{% set work %}WITH nbsql_model AS MATERIALIZED ({{ nbsql.runtime_checked('nbsql_model_table') }}),
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_readers('nbsql_model', []) }},
{{ nbsql.runtime_plan("reads <> 'members'", [], attended="reads = 'tokens'") }},
{{ nbsql.runtime_observations() }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) -}}
nbsql_checked AS (SELECT feature, kind, reads, missing AS counts_missing FROM nbsql_plan WHERE column_name IS NOT NULL),
{{ nbsql.check_select() }}{% endset -%}
WITH {{ nbsql.runtime_arguments(a, 'true') }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{% macro nb_importance(a) -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_given(a) }}
FROM query({{ nbsql.literal('WITH ' ~ nbsql.runtime_model('importance') ~ '\nFROM (') }} || {{ nbsql.choose(nbsql.per_column(a),
    nbsql.literal(nbsql.inspect_query('nbsql_model', 'importance', per='column')), nbsql.literal(nbsql.inspect_query('nbsql_model', 'importance', nbsql.given_number('top')))) }} || ')')
{%- endmacro %}

{% macro runtime_inspected(a, verb) -%}
WITH {{ nbsql.runtime_model_table(a.model) }}
{{ nbsql.shielded('WITH nbsql_model AS MATERIALIZED (' ~ nbsql.runtime_checked('nbsql_model_table') ~ ')\nFROM (' ~ nbsql.inspect_query('nbsql_model', verb) ~ ')') }}
{%- endmacro %}

{% macro nb_tables(a) %}{{ nbsql.runtime_inspected(a, 'tables') }}{% endmacro %}
{% macro nb_info(a) %}{{ nbsql.runtime_inspected(a, 'info') }}{% endmacro %}
