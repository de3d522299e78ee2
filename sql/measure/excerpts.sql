{# The little that a report fetches from a server. #}

{# The wrong predictions that a model is surest of, as the source's columns job.keep. Pairs of classes take turns. #}
{% macro surest_mistakes(job, most) -%}
{% set kept = nbsql.kept(job, []) -%}
WITH {{ nbsql.scored(job, kept, false, nbsql.truth(job.source, job.outline)) }}
SELECT {{ nbsql.returned(kept, 'r') | trim | trim(',') }} FROM (
    SELECT d.*, row_number() OVER (PARTITION BY d.nbsql__actual_key, d.nbsql__k ORDER BY d.nbsql__probability DESC) AS nbsql__turn
    FROM nbsql_predictions AS d JOIN nbsql_labels AS l ON l.k = d.nbsql__k
    WHERE l.class_key <> d.nbsql__actual_key AND d.nbsql__weight > 0
) AS r
ORDER BY r.nbsql__turn, r.nbsql__probability DESC LIMIT {{ most }}
{%- endmacro %}

{# The columns `names` of so many rows, drawn at random. #}
{% macro some_rows(source, names, most) -%}
{% set columns = nbsql.each(names, nbsql.identifier) | join(', ') -%}
SELECT {{ columns }} FROM (SELECT {{ nbsql.named_cells(source, names) }}, {{ nbsql.draw(source, 1) }} AS nbsql__draw FROM {{ source.sql }} AS nbsql_source) AS nbsql_drawn
ORDER BY nbsql__draw LIMIT {{ most }}
{%- endmacro %}
