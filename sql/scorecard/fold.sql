{# Folds the views of a column into one lookup. `views` is a scorecard with a lookup for each feature.

   Sets of bins become one, cut at all their edges, and curves add up to one curve. Views of tokens or categories join
   one lookup but keep their own rows, since their sum would need a row for every token and class. #}
{% macro fold(views, name) -%}
{% set curves, shift = 'OVER (PARTITION BY group_key, lookup, k)', nbsql.distance('centre', 'anchor') -%}
nbsql_finer AS (
    {{ nbsql.finer_bins("(SELECT lookup, feature FROM nbsql_readings WHERE shares_lookup AND reads = 'bin')", 'nbsql_cuts') }}
),
nbsql_assigned AS {{ nbsql.stored(false) }}(
    SELECT v.group_key, v.part, coalesce(r.lookup, v.lookup) AS lookup, v.feature, v.value, v.k, v.points, v.zeros, v.factor, v.centre, v.slope, v.curve,
        coalesce(r.reads, '') AS folded
    FROM {{ views }} AS v LEFT JOIN nbsql_readings AS r ON r.feature = v.feature AND r.shares_lookup
),
{{ name }} AS (
    SELECT group_key, part, lookup, feature, value, k, points, zeros, factor, centre, slope, curve FROM nbsql_assigned
    WHERE folded NOT IN ('bin', 'number') AND part <> 'rows'
    UNION ALL
    SELECT group_key, part, lookup, lookup, NULL, k, sum(points), sum(zeros), 1, 0, 0, 0 FROM nbsql_assigned
    WHERE part = 'rows' OR folded = 'bin' AND value IS NULL GROUP BY group_key, part, lookup, k
    UNION ALL
    SELECT m.group_key, 'count', b.lookup, b.lookup, b.bin, u.k, sum(coalesce(v.points, u.points)), sum(coalesce(v.zeros, u.zeros)), 1, 0, 0, 0
    FROM nbsql_finer AS b
    JOIN (SELECT DISTINCT group_key, feature, value FROM nbsql_assigned WHERE folded = 'bin') AS m ON m.feature = b.feature AND m.value = b.own_bin
    JOIN {{ views }} AS u ON u.group_key = m.group_key AND u.feature = m.feature AND u.value IS NULL
    LEFT JOIN (SELECT * FROM nbsql_assigned WHERE folded = 'bin') AS v ON v.group_key = m.group_key AND v.feature = m.feature AND v.value = m.value AND v.k = u.k
    GROUP BY m.group_key, b.lookup, b.bin, u.k
    UNION ALL
    {#- Completing the square, with centres measured from one of them so that a large offset cancels first. #}
    SELECT group_key, 'moments', lookup, lookup, NULL, k, sum(points - curve * shift * shift) + coalesce(sum(curve * shift) / nullif(sum(curve), 0) * sum(curve * shift), 0),
        0, 1, min(anchor) + coalesce(sum(curve * shift) / nullif(sum(curve), 0), 0), sum(slope), sum(curve)
    FROM (
        SELECT *, {{ shift }} AS shift FROM (SELECT *, min(centre) {{ curves }} AS anchor FROM nbsql_assigned WHERE folded = 'number') AS nbsql_anchored
    ) AS nbsql_shifted
    GROUP BY group_key, lookup, k
)
{%- endmacro %}

{# (lookup, feature, bin, own_bin): each bin of a lookup, which is cut at all its `cuts`, lies within one bin of each of its `views`. #}
{% macro finer_bins(views, cuts) -%}
{% set in_order = 'PARTITION BY r.feature ORDER BY c.edge' -%}
SELECT
        r.lookup, r.feature,
        {{ nbsql.as_text('row_number() OVER (' ~ in_order ~ ')') }} AS bin,
        {{ nbsql.as_text('count(e.n) OVER (' ~ in_order ~ ' ROWS UNBOUNDED PRECEDING)') }} AS own_bin
    FROM {{ views }} AS r
    JOIN {{ cuts }} AS c ON c.lookup = r.lookup
    LEFT JOIN nbsql_settings AS e ON e.part = 'edge' AND e.feature = r.feature AND e.n = c.edge
    UNION ALL
    SELECT lookup, feature, bin, bin FROM {{ views }} AS r CROSS JOIN (VALUES ('0'), ('-1')) AS nbsql_first(bin)
{%- endmacro %}
