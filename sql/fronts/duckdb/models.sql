{# A table that is said to be a model, checked before it is used. #}

{# `table` with a model's columns in their types, whatever it has. If `batched`, it keeps any column batch. #}
{% macro runtime_shaped(table, batched=false) -%}
SELECT {% for name in ['part', 'group_key', 'feature', 'value'] %}CAST({{ name }} AS VARCHAR) AS {{ name }}, {% endfor %}{{ "COLUMNS('(?i)^(batch|class_label)$')" if batched else 'class_label' }}
    {%- for name in ['n', 'mean', 'm2'] %}, TRY_CAST({{ name }} AS DOUBLE) AS {{ name }}{% endfor %}
    FROM (FROM {{ table }} UNION ALL BY NAME SELECT {% for name in nbsql.model_columns().split(', ') %}NULL AS {{ name }}{{ ', ' if not loop.last else '' }}{% endfor %} WHERE false)
{%- endmacro %}

{# The rows of `table`, or an error. The flags are those of nbsql.problems. #}
{% macro runtime_checked(table, may_be_empty='false', for_settings='false', fresh=false, batched=false) -%}
WITH nbsql_unchecked AS MATERIALIZED ({{ 'FROM ' ~ table if fresh else nbsql.runtime_shaped(table, batched) }}),
{{ 'nbsql_settings AS (' ~ nbsql.stored_settings('nbsql_unchecked') ~ ')' if fresh else nbsql.readings('nbsql_unchecked') }},
{{ nbsql.problems('nbsql_unchecked', may_be_empty, for_settings, fresh) }},
{{ nbsql.raising('nbsql_sound', 'FROM nbsql_problems') }}
SELECT m.* FROM nbsql_sound LEFT JOIN nbsql_unchecked AS m ON sound WHERE CASE WHEN sound THEN m.part IS NOT NULL ELSE false END
{%- endmacro %}

{# nbsql_choices, checked, and nbsql_model: `stored`, a query, with any new priors among the options of `verb`. #}
{% macro runtime_chosen(verb, stored) -%}
nbsql_stored AS MATERIALIZED ({{ stored }}),
nbsql_choices AS MATERIALIZED (
WITH {{ nbsql.choices('nbsql_stored', verb) }}
),
{{ nbsql.raising('nbsql_allowed', "SELECT value AS message FROM nbsql_choices WHERE part = 'problem'") }},
nbsql_model AS MATERIALIZED (
    SELECT m.* FROM nbsql_allowed LEFT JOIN ({{ nbsql.with_priors('nbsql_stored', 'nbsql_choices') }}) AS m ON sound
)
{%- endmacro %}

{% macro runtime_model(verb) %}{{ nbsql.runtime_chosen(verb, nbsql.runtime_checked('nbsql_model_table')) }}{% endmacro %}
