{# (name, zone) for each column among `cells` (name, cell) whose times are written with offsets from UTC: a time zone that gives them
   all, or else `written` (see nbsql.wall_clock). #}
{% macro written_zones(cells) -%}
{% set offset = nbsql.offset_pattern() -%}
WITH nbsql_stamps AS MATERIALIZED (
    {#- The first and last of each month under each offset show when the clocks change. #}
    SELECT name, unnest([min(cell), max(cell)]) AS cell FROM {{ cells }} WHERE regexp_matches(cell, '^[0-9]{4}-.*{{ offset }}')
    GROUP BY name, left(cell, 7), regexp_extract(cell, '{{ offset }}', 2)
)
SELECT name, coalesce(first(zone ORDER BY NOT starts_with(zone, 'Etc/'), zone), 'written') AS zone
FROM (SELECT name FROM nbsql_stamps GROUP BY name HAVING NOT bool_and(regexp_matches(cell, '([-+]00(:?00)?|Z)$'))) LEFT JOIN (
    SELECT s.name, z.name AS zone
    FROM nbsql_stamps AS s, (FROM pg_timezone_names() WHERE regexp_matches(name, '^(Etc/GMT[-+][1-9]|(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/)')) AS z
    GROUP BY ALL HAVING bool_and(timezone(z.name, TRY_CAST(cell AS TIMESTAMPTZ)) = TRY_CAST({{ nbsql.without_offset('cell') }} AS TIMESTAMP))
) USING (name) GROUP BY name
{%- endmacro %}
