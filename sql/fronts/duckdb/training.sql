{# nb_train, and the steps before counting that other macros share. #}

{% macro nb_train(a) -%}
{% set work -%}
WITH {{ nbsql.runtime_settled('train') }},
nbsql_fresh AS ({{ nbsql.runtime_count('nbsql_defined', 'nbsql_batched_rows', 'NOT ' ~ nbsql.reusing()) }})
FROM ({{ nbsql.runtime_checked('nbsql_fresh', nbsql.reusing(), fresh=true) }})
{%- endset -%}
WITH {{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_steady_rows(a.source) }},
nbsql_batched_rows AS NOT MATERIALIZED ({{ nbsql.runtime_with_columns('nbsql_steady_rows', {'nbsql__batch': a.batch}, 'NULL::BOOLEAN') }}),
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(a) }},
{{ nbsql.runtime_base(a.settings) }},
nbsql_trained AS ({{ nbsql.shielded(work) }})
SELECT {{ nbsql.columns_asked_for({'batch': a.batch}) }}
FROM nbsql_trained
{%- endmacro %}

{# nbsql_label_sample, whose first column has the label's type. #}
{% macro runtime_label_sample(label) -%}
nbsql_label_sample AS (
    SELECT {{ nbsql.column_or_spare(label) }}
    FROM (SELECT *, '' AS nbsql__spare FROM ({{ nbsql.with_field_copies('FROM nbsql_source_rows', [label]) }}) LIMIT 0)
)
{%- endmacro %}

{# nbsql_base, for nbsql.settle: the settings of the model that the parameter `settings` names, if it does. #}
{% macro runtime_base(settings) -%}
{% set checked %}SELECT DISTINCT part, feature, value, n FROM ({{ nbsql.runtime_checked('nbsql_settings_table', 'true', 'true') }}) WHERE class_label IS NULL{% endset -%}
nbsql_settings_table AS NOT MATERIALIZED (
    FROM query(CASE WHEN {{ settings }} IS NULL THEN 'SELECT 1' ELSE 'FROM ' || {{ nbsql.runtime_scan(settings) }} END)
),
nbsql_base AS MATERIALIZED (
    FROM query(CASE WHEN {{ settings }} IS NULL THEN {{ nbsql.literal(nbsql.no_settings()) }} ELSE {{ nbsql.literal(checked) }} END)
)
{%- endmacro %}

{% macro reusing() %}EXISTS (FROM nbsql_base){% endmacro %}

{# nbsql_columns, and nbsql_defined: the settings that the options of `verb` ask for, checked. They have no edges yet. #}
{% macro runtime_settled(verb) -%}
{% set meant_as_text = nbsql.reusing() ~ ' OR ' ~ nbsql.has_kind('c.name')
    ~ " OR unit IS NOT NULL AND t.feature NOT IN (SELECT feature FROM nbsql_settled WHERE part = 'kind')" -%}
{% set file_faults %}
    UNION ALL SELECT 1, message FROM ({{ nbsql.misread_layout("SELECT value FROM nbsql_given WHERE name = 'label'") }})
    UNION ALL SELECT 3, message FROM ({{ nbsql.misread_columns('nbsql_settled', meant_as_text, 'NOT ' ~ nbsql.reusing()) }})
{% endset -%}
{% set first_fault %}
    SELECT 2 AS place, message FROM nbsql_problems{{ nbsql.optional('text_file', file_faults) }}
    ORDER BY place, message
    LIMIT 1
{% endset -%}
{{ nbsql.runtime_columns() }},
{%- if verb == 'tune' %}
{{ nbsql.runtime_mistyped_columns() }},
{%- endif %}
nbsql_defined AS MATERIALIZED (
    WITH nbsql_columns AS ({{ nbsql.columns_to_train_on(nbsql.optional('text_file', nbsql.named_columns(), 'FROM nbsql_columns')) }}),
    {{ nbsql.settle(nbsql.verbs()[verb] + ['label'], verb == 'tune') }},
    {{ nbsql.raising('nbsql_valid', first_fault) }}
    SELECT s.*
    FROM nbsql_valid
    LEFT JOIN nbsql_settled AS s ON sound
)
{%- endmacro %}
