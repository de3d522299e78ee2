{# A SELECT of at most one message: the first of `faults` (place, message, among, name). It suggests the name in `candidates`
   (among, name) that shares most of the first `pairs` pairs of letters in the fault's, if it is more than `least` alike. #}
{% macro first_fault(faults, candidates, least=0.3, pairs=32) -%}
SELECT message || CASE WHEN likeness > {{ least }} THEN ' Did you mean "' || name || '"?' ELSE '' END AS message
    FROM (
        SELECT f.message, c.name, 2e0 * least(count(p.i), length(c.name) + 1) / (length(f.name) + length(c.name) + 2) AS likeness
        FROM (SELECT * FROM ({{ faults }}) AS nbsql_faults ORDER BY place, message LIMIT 1) AS f
        LEFT JOIN ({{ candidates }}) AS c ON c.among = f.among
        LEFT JOIN (VALUES ({{ range(1, pairs + 1) | join('), (') }})) AS p(i)
            ON p.i <= length(f.name) + 1 AND position(substr(' ' || lower(f.name) || ' ', p.i, 2) IN ' ' || lower(c.name) || ' ') > 0
        GROUP BY f.message, f.name, c.name
    ) AS nbsql_compared
    ORDER BY likeness DESC NULLS LAST, name LIMIT 1
{%- endmacro %}

{# The suggestion alone, for a mistake that is found before any query runs. Each front runs this in its nbsql.nearest. #}
{% macro suggestion_query(name, candidates, least=0.3) -%}
{{ nbsql.first_fault("SELECT 1 AS place, '' AS message, '' AS among, " ~ nbsql.literal(name) ~ ' AS name',
    "SELECT '' AS among, name FROM (VALUES (" ~ nbsql.each(candidates, nbsql.literal) | join('), (') ~ ')) AS nbsql_candidates(name)', least, [name | length + 1, 256] | min) }}
{%- endmacro %}
