{# (name, zone) for each column among `cells` (name, cell) whose times are written with offsets from UTC: a time zone
   that gives them all, or else `written` (see nbsql.wall_clock). #}
{% macro written_zones(cells) -%}
{% set offset = nbsql.offset_pattern() -%}
WITH nbsql_stamps AS MATERIALIZED (
    {#- The first and last of each month under each offset show when the clocks change. #}
    SELECT name, unnest([min(cell), max(cell)]) AS cell
    FROM {{ cells }}
    WHERE regexp_matches(cell, '^[0-9]{4}-.*{{ offset }}')
        AND NOT regexp_matches(cell, ' [-+]')  {#- DuckDB cannot cast an offset after a space, so those times stay in UTC. #}
    GROUP BY name, left(cell, 7), regexp_extract(cell, '{{ offset }}', 2)
),
nbsql_local_columns AS (
    SELECT name
    FROM nbsql_stamps
    GROUP BY name
    HAVING NOT bool_and(regexp_matches(cell, '([-+]00(:?00)?|Z)$'))
),
nbsql_fitting_zones AS (
    SELECT s.name, z.name AS zone
    FROM nbsql_stamps AS s, pg_timezone_names() AS z
    WHERE regexp_matches(z.name, '^(Etc/GMT[-+][1-9]|(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/)')
    GROUP BY ALL
    HAVING bool_and(timezone(z.name, TRY_CAST(cell AS TIMESTAMPTZ)) = TRY_CAST({{ nbsql.without_offset('cell') }} AS TIMESTAMP))
)
SELECT name, coalesce(first(zone ORDER BY NOT starts_with(zone, 'Etc/'), zone), 'written') AS zone
FROM nbsql_local_columns
LEFT JOIN nbsql_fitting_zones USING (name)
GROUP BY name
{%- endmacro %}

{# The same for the zones that columns' types declare, from the query `declared` (name, zone, utc_offset). A zone may be
   a name, or a fixed offset. #}
{% macro declared_zones(declared) -%}
WITH nbsql_declared AS ({{ declared }}),
nbsql_offset_cells AS (
    SELECT name, unnest(['2025-01-15 12:00:00', '2025-07-15 12:00:00']) || utc_offset AS cell
    FROM nbsql_declared
)
SELECT name, zone
FROM nbsql_declared
WHERE contains(zone, '/') AND zone IN (SELECT name FROM pg_timezone_names())
UNION ALL
FROM ({{ nbsql.written_zones('nbsql_offset_cells') }})
WHERE zone <> 'written'
{%- endmacro %}
