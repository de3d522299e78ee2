{# An `override` setting holds the points of one line (see lines.sql). Its feature is the line's side, and its value joins the
   line's group, class, part and value. The group is NULL in a model that has none. #}

{% macro override_key(group, class_key, part, value) -%}
{{ nbsql.group_part(group) }} || '|' || {{ nbsql.joint_key([class_key]) }} || '|' || {{ part }} || '|' || {{ nbsql.joint_key([value]) }}
{%- endmacro %}

{# nbsql_overrides (group_key, side, part, value, k, points), for the classes that each group has. #}
{% macro overrides() -%}
nbsql_overrides AS (
    SELECT p.group_key, s.feature AS side, {{ nbsql.piece('s.value', 3) }} AS part, {{ nbsql.member_key('s.value', 4) }} AS value, l.k, s.n AS points
    FROM nbsql_settings AS s
    JOIN nbsql_labels AS l ON {{ nbsql.escaped('l.class_key') }} = {{ nbsql.piece('s.value', 2) }}
    JOIN nbsql_priors AS p ON p.k = l.k
    WHERE s.part = 'override' AND {{ nbsql.piece('s.value', 1) }} IN ({{ nbsql.escaped('p.group_key') }}, {{ nbsql.literal('\\N') }})
)
{%- endmacro %}

{# The bands that an override may move: its own, and every band of a monotone feature. #}
{% macro overridden_bands() -%}
(
                SELECT DISTINCT o.group_key, o.side, o.part, coalesce(f.bin, o.value) AS value
                FROM nbsql_overrides AS o
                LEFT JOIN (
                    SELECT * FROM nbsql_side_bins WHERE bin <> '-1' AND side IN (SELECT feature FROM nbsql_settings WHERE part = 'monotone')
                ) AS f ON f.side = o.side AND o.value <> '-1'
            )
{%- endmacro %}

{# For nbsql.chained: the steps that make the relation `name` of `counted`. The first feature that counts a band whole is its carrier. That takes
   up the whole change to each of its lines, so every plan scores an override as it does any other points.

   If `nested` they are one CTE, since DuckDB stops estimating sizes after a long chain of them, and may then hold the source in memory. #}
{% macro override_steps(counted, name, nested) %}
    {% set corrected -%}
nbsql_corrections AS (
    SELECT
        s.group_key, s.part, s.feature, CASE s.part WHEN 'count' THEN s.own_value END AS value, s.k,
        s.own_points + (l.points - l.counted_points) AS points,
        s.own_zeros + (l.zeros - l.counted_zeros) AS zeros,
        s.own_centre, s.own_slope, s.own_curve
    FROM (
        SELECT *, min(CASE WHEN is_whole THEN {{ nbsql.bytewise('feature') }} END) OVER (PARTITION BY group_key, side, part, value) AS carrier
        FROM nbsql_shares
    ) AS s
    JOIN nbsql_lines AS l ON {{ nbsql.same_keys('l', 's', ['group_key', 'side', 'part', 'value', 'k']) }}
    WHERE s.feature = s.carrier
)
    {%- endset %}
    {% set replaced -%}
SELECT v.*
    FROM {{ counted }} AS v
    LEFT JOIN nbsql_corrections AS c
        ON {{ nbsql.same_keys('c', 'v', ['group_key', 'part', 'feature', 'k']) }}
        AND coalesce('=' || c.value, '') = coalesce('=' || v.value, '')
    WHERE c.k IS NULL
    UNION ALL
    SELECT group_key, part, feature, feature, value, k, points, zeros, 1, own_centre, own_slope, own_curve FROM nbsql_corrections
    {%- endset %}
    {% set steps = [
        ['nbsql_overrides', nbsql.overrides()],
        ['nbsql_side_bins', nbsql.side_bins()],
        ['nbsql_shares', nbsql.band_shares(nbsql.overridden_bands(), counted)],
        [nbsql.lines()],
        ['nbsql_corrections', corrected],
    ] %}
    {% set last = name ~ ' AS (\n    ' ~ ('WITH ' ~ nbsql.chained(steps) ~ '\n    ' if nested else '') ~ replaced ~ '\n)' %}
    {{ return(([] if nested else steps) + [[name, last]]) }}
{% endmacro %}
