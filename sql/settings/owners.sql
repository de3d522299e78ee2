{# nbsql_owners (feature, reads, reading, dimension, column_name, share, speaker): the input columns that each feature's evidence belongs to. One of
   several columns is shared equally among them. Needs nbsql_settings and nbsql_readings.

   Of the features that see the same side of a column, the `speaker` puts it in words: the coarsest bins if any are scored, or else the
   number itself. A number that is also read as a code speaks as one only if that view weighs most.
   A time has a side for its month, its weekday and its hour. #}
{% macro owners() -%}
nbsql_speakers AS (
    SELECT r.feature, r.column_name, first_value(r.feature) OVER (
        PARTITION BY r.column_name, CASE r.reads WHEN 'tokens' THEN r.reads WHEN 'category' THEN r.reading END
        ORDER BY NOT r.scored, r.reads = 'category' AND NOT r.is_heaviest, r.reads = 'number', r.reads = 'bin' AND e.edges IS NULL, coalesce(e.edges, 0), r.i) AS speaker
    FROM nbsql_readings AS r
    LEFT JOIN (SELECT feature, count(*) AS edges FROM nbsql_settings WHERE part = 'edge' GROUP BY feature) AS e ON e.feature = r.feature
    WHERE r.reads <> 'members' AND (r.scored OR r.is_member)
),
nbsql_owners AS (
    SELECT feature, reads, reading, dimension, column_name, speaker, 1 / (sides * sum(1 / sides) OVER (PARTITION BY feature)) AS share
    FROM (
        SELECT f.feature, f.reads, f.reading, f.dimension, s.column_name, s.speaker, {{ nbsql.as_real('count(*) OVER (PARTITION BY f.feature, s.column_name)') }} AS sides
        FROM nbsql_readings AS f
        LEFT JOIN nbsql_settings AS m ON m.part = 'member' AND m.feature = f.feature
        JOIN nbsql_speakers AS s ON s.feature = coalesce(m.value, f.feature)
        GROUP BY f.feature, f.reads, f.reading, f.dimension, s.column_name, s.speaker
    ) AS nbsql_sides
)
{%- endmacro %}
