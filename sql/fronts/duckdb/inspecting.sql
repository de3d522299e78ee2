{# The macros that look at a model, and at new rows beside it. #}

{% macro nb_check(a) -%}
{% set work %}WITH nbsql_model AS MATERIALIZED ({{ nbsql.any_checked('nbsql_model_table') }}),
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.any_columns() }},
{{ nbsql.any_readers('nbsql_model', []) }},
{{ nbsql.any_plan("reads <> 'members'", [], attended="reads = 'tokens'") }},
{{ nbsql.any_observations() }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) -}}
nbsql_present AS (
    SELECT feature, kind, reads, p.missing, CAST((SELECT count(*) FROM nbsql_source_rows) AS DOUBLE) AS all_rows,
        coalesce(sum(n) FILTER (value IS DISTINCT FROM p.missing), 0) AS present
    FROM (SELECT feature, kind, reads, {{ nbsql.missing_value('missing', "reads = 'bin'") }} AS missing FROM nbsql_plan WHERE column_name IS NOT NULL) AS p
    LEFT JOIN (SELECT feature, value, count(*) AS n FROM nbsql_shown WHERE value IS NOT NULL GROUP BY ALL) USING (feature)
    GROUP BY feature, kind, reads, p.missing
),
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
