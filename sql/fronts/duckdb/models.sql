{# A table that is said to be a model, checked before it is used. #}

{% macro runtime_model_table(model) %}nbsql_model_table AS (FROM query('FROM ' || {{ nbsql.runtime_scan(model) }})){% endmacro %}

{# `table` with a model's columns in their types, whatever it has. If `batched`, it keeps any column batch. #}
{% macro as_model(table, batched=false) -%}
SELECT
    {% for name in ['part', 'group_key', 'feature', 'value'] %}CAST({{ name }} AS VARCHAR) AS {{ name }}, {% endfor %}
    {{ "COLUMNS('(?i)^(batch|class_label)$')" if batched else 'class_label' }}
    {% for name in ['n', 'mean', 'm2'] %}, TRY_CAST({{ name }} AS DOUBLE) AS {{ name }}{% endfor %}
FROM (
    FROM {{ table }}
    UNION ALL BY NAME
    SELECT NULL AS {{ nbsql.model_columns() | replace(', ', ', NULL AS ') }} WHERE false
)
{%- endmacro %}

{# The rows of `table`, or an error. The flags are those of nbsql.problems. #}
{% macro runtime_checked(table, may_be_empty='false', for_settings='false', fresh=false, batched=false) -%}
WITH nbsql_unchecked AS MATERIALIZED ({{ 'FROM ' ~ table if fresh else nbsql.as_model(table, batched) }}),
{% if not fresh -%}
nbsql_settings AS ({{ nbsql.stored_settings('nbsql_unchecked') }}),
{{ nbsql.described() }},
{% endif -%}
{{ nbsql.problems('nbsql_unchecked', may_be_empty, for_settings, fresh) }},
{{ nbsql.raising('nbsql_sound', 'FROM nbsql_problems') }}
SELECT m.*
FROM nbsql_sound
LEFT JOIN nbsql_unchecked AS m ON sound
WHERE CASE WHEN sound THEN m.part IS NOT NULL ELSE false END
{%- endmacro %}

{# nbsql_choices and nbsql_costs, from the options of `verb`, and nbsql_model with any new priors. The model comes from the query
   `stored`, or else from nbsql_model_table. #}
{% macro runtime_model(verb, stored=none) -%}
nbsql_stored AS MATERIALIZED ({{ stored or nbsql.runtime_checked('nbsql_model_table') }}),
nbsql_choices AS MATERIALIZED (WITH {{ nbsql.choices('nbsql_stored', verb) }}),
{{ nbsql.costs('nbsql_choices') }},
{{ nbsql.raising('nbsql_allowed', "SELECT value AS message FROM nbsql_choices WHERE part = 'problem'") }},
nbsql_model AS MATERIALIZED (
    SELECT m.*
    FROM nbsql_allowed
    LEFT JOIN ({{ nbsql.with_priors('nbsql_stored', 'nbsql_choices') }}) AS m ON sound
)
{%- endmacro %}

{% macro chosen_class(option) %}(SELECT CAST(n AS INT) FROM nbsql_choices WHERE part = '{{ option }}'){% endmacro %}
