{# A few rows show few of a large model's tokens, and the others need no points. Finding those reads the first rows once more. #}

{% macro narrowing_limits() %}{{ return({'rows': 1000, 'counts': 20000}) }}{% endmacro %}

{# nbsql_narrowed lists the features whose other tokens are left out, and nbsql_shown_tokens has those that `rows` show. Both are empty
   beyond the limits. Follows nbsql.runtime_numbers. #}
{% macro narrowing(model, rows) -%}
{% set limits = nbsql.narrowing_limits() -%}
nbsql_narrowed AS MATERIALIZED (
    SELECT feature, lookup
    FROM nbsql_readings
    WHERE reads = 'tokens' AND NOT absences
        AND (SELECT count(*) FROM {{ model }}) > {{ limits.counts }}
        AND (SELECT count(*) FROM (FROM {{ rows }} LIMIT {{ limits.rows + 1 }})) <= {{ limits.rows }}
),
nbsql_shown_tokens AS MATERIALIZED (
    WITH {{ nbsql.row_tokens('(FROM nbsql_row_lists LIMIT ' ~ limits.rows ~ ')', 'feature IN (SELECT lookup FROM nbsql_narrowed)') }}
    SELECT unnest(flatten(nbsql__docs)) FROM nbsql_row_tokens
)
{%- endmacro %}

{# For nbsql.counts: whether those rows need the count `m`. #}
{% macro is_shown() -%}
{% set is_needed %}m.feature NOT IN (SELECT feature FROM nbsql_narrowed) OR m.value = {{ nbsql.other_key() }} OR m.value IN (FROM nbsql_shown_tokens){% endset -%}
{{ nbsql.optional('narrowing', is_needed, 'true') }}
{%- endmacro %}
