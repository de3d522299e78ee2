{# (name, zone): for each column among `cells` (name, cell) whose times are written with offsets, a time zone that gives them all. #}
{% macro written_zones(cells) -%}
{% set offset = ' ?[-+][0-9]{2}(:?[0-9]{2})?$' -%}
SELECT name, first(zone ORDER BY NOT starts_with(zone, 'Etc/'), zone) AS zone FROM (
    SELECT s.name, z.name AS zone FROM (
        {#- The first and last of each month under each offset show when the clocks change. #}
        SELECT name, unnest([min(cell), max(cell)]) AS cell FROM {{ cells }} WHERE regexp_matches(cell, '^[0-9]{4}-.*:[0-9.]+{{ offset }}')
        GROUP BY name, left(cell, 7), regexp_extract(cell, '{{ offset }}')
    ) AS s, (FROM pg_timezone_names() WHERE regexp_matches(name, '^(Etc/GMT[-+][1-9]|(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/)')) AS z
    GROUP BY ALL
    HAVING bool_and(timezone(z.name, TRY_CAST(cell AS TIMESTAMPTZ)) = TRY_CAST(regexp_replace(cell, '{{ offset }}', '') AS TIMESTAMP))
        AND NOT bool_and(regexp_matches(cell, '[-+]00(:?00)?$'))
) GROUP BY name
{%- endmacro %}
