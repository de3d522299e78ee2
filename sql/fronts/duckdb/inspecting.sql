{# The macros that look at a model, and at new rows beside it. #}

{% macro nb_check(a) -%}
{% set work -%}
WITH {{ nbsql.runtime_model('check') }},
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_reader('nbsql_model', "reads <> 'members'", marks_presence="reads = 'tokens'") }},
{{ nbsql.runtime_observations('nbsql_segmented_rows', segment='nbsql__fold') }},
nbsql_reference AS ({{ nbsql.reference('nbsql_model') }}),
nbsql_checked AS (
    SELECT feature, column_name, kind, reads, missing AS counts_missing, CASE reads WHEN 'tokens' THEN ngrams WHEN 'number' THEN coalesce(dimension, 0) ELSE coalesce(edges, 0) END AS detail
    FROM nbsql_plan
    LEFT JOIN (SELECT feature, count(*) AS edges FROM nbsql_settings WHERE part = 'edge' GROUP BY feature) USING (feature)
    WHERE column_name IS NOT NULL
),
nbsql_segments AS (
    FROM {{ nbsql.segments('nbsql__fold', 'nbsql_segmented_rows') }}
    UNION ALL
    SELECT '', NULL WHERE NOT {{ nbsql.is_given('segment') }} AND NOT EXISTS (FROM nbsql_segmented_rows)
),
{{ nbsql.check_select('nbsql_segments', "EXISTS (FROM nbsql_given WHERE name = 'per' AND value = 'column')") }}
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a, 'true') }},
{{ nbsql.segmented_rows(a) }}
SELECT {{ nbsql.columns_asked_for({'segment': a.segment}) }}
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
{% macro nb_scorecard(a) %}{{ nbsql.runtime_inspect(a, 'scorecard') }}{% endmacro %}
{% macro nb_info(a) %}{{ nbsql.runtime_inspect(a, 'info') }}{% endmacro %}

{% macro runtime_inspect(a, verb) -%}
WITH {{ nbsql.runtime_model_table(a.model) }}
{{ nbsql.shielded('WITH nbsql_model AS MATERIALIZED (' ~ nbsql.runtime_checked('nbsql_model_table') ~ ')\nFROM (' ~ nbsql.inspect_query('nbsql_model', verb) ~ ')') }}
{%- endmacro %}
