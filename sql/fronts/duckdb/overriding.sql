{# nb_override (see sql/scorecard/overriding.sql). As in combining.sql, the model is treated as if it had batches. #}
{% macro nb_override(a) -%}
{% set names = nbsql.override_columns() -%}
{% set asked -%}
SELECT
    {% for name in names %}CAST(nbsql_row.{{ name }} AS VARCHAR) AS {{ name }}, {% endfor %}
    (SELECT bool_or(caseless = 'band' AND family = 'text') FROM nbsql_columns) AS was_text,
    (SELECT '|' || string_agg(caseless, '|') || '|' FROM nbsql_columns) AS column_names
FROM (FROM nbsql_source_rows UNION ALL BY NAME SELECT NULL AS {{ names | join(', NULL AS ') }} WHERE false) AS nbsql_row
{%- endset -%}
{% set problems -%}
SELECT '{{ nbsql.no_column("' || name || '", nbsql.override_needs()) }}' AS message
FROM (SELECT unnest([{{ nbsql.literals(names[:-1]) }}]) AS name)
WHERE name NOT IN (SELECT caseless FROM nbsql_columns)
UNION ALL
SELECT value FROM nbsql_changes WHERE part = 'problem' AND [{{ nbsql.literals(names[:-1]) }}] <@ (SELECT list(caseless) FROM nbsql_columns)
{%- endset -%}
{% set work -%}
WITH nbsql_stored AS MATERIALIZED ({{ nbsql.runtime_checked('nbsql_model_table', batched=true) }}),
nbsql_model AS MATERIALIZED (FROM nbsql_stored UNION ALL BY NAME SELECT NULL AS batch WHERE false),
{{ nbsql.runtime_columns() }},
nbsql_changes AS MATERIALIZED ({{ nbsql.override_changes('nbsql_model', asked) }}),
{{ nbsql.raising('nbsql_allowed', problems) }},
nbsql_overridden AS (FROM ({{ nbsql.overridden('nbsql_model', 'nbsql_changes', true) }}) WHERE (FROM nbsql_allowed))
{{ nbsql.with_batch_only_like('nbsql_overridden', 'nbsql_stored') }}
{%- endset -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_source(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}
