{# The macros that look at a model, and at new rows beside it. #}

{% macro nb_check(a) -%}
{% set work %}WITH nbsql_model AS MATERIALIZED ({{ nbsql.any_checked('nbsql_model_table') }}),
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.any_columns() }},
{{ nbsql.any_readers('nbsql_model', []) }},
{{ nbsql.any_plan("reads <> 'members'", [], attended="reads = 'tokens'") }},
{{ nbsql.any_observations() }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) -}}
nbsql_checked AS (SELECT feature, kind, reads, missing AS counts_missing FROM nbsql_plan WHERE column_name IS NOT NULL),
{{ nbsql.check_select() }}{% endset -%}
WITH {{ nbsql.any_arguments(a, 'true') }}
{{ nbsql.shielded(work) }}
{%- endmacro %}

{% macro nb_importance(a) -%}
WITH {{ nbsql.any_model_table(a.model) }},
{{ nbsql.any_given(a) }}
FROM query({{ nbsql.literal('WITH ' ~ nbsql.any_model('importance') ~ '\nFROM (') }} || {{ nbsql.choose(nbsql.per_column(a),
    nbsql.literal(nbsql.inspect_query('nbsql_model', 'importance', per='column')), nbsql.literal(nbsql.inspect_query('nbsql_model', 'importance', nbsql.given_number('top')))) }} || ')')
{%- endmacro %}

{% macro any_inspected(a, verb) -%}
WITH {{ nbsql.any_model_table(a.model) }}
{{ nbsql.shielded('WITH nbsql_model AS MATERIALIZED (' ~ nbsql.any_checked('nbsql_model_table') ~ ')\nFROM (' ~ nbsql.inspect_query('nbsql_model', verb) ~ ')') }}
{%- endmacro %}

{% macro nb_tables(a) %}{{ nbsql.any_inspected(a, 'tables') }}{% endmacro %}
{% macro nb_info(a) %}{{ nbsql.any_inspected(a, 'info') }}{% endmacro %}
