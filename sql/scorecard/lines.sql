{# A line is what one band adds to one class. A band is one value of a side (see nbsql.readings): a category, a token, a cell of an
   interaction, or a range between two neighbouring edges of any of the side's views. The base, a curve, and having a document at all
   are bands too, and their value is ''.

   These macros follow nbsql.counted_steps with nbsql_readings. A relation of bands has (group_key, side, part, value). #}

{# nbsql_side_bins (side, feature, bin, own_bin, is_whole). `is_whole` says that the feature's own bin is no wider than the band. #}
{% macro side_bins() -%}
{% set views = "(SELECT side AS lookup, feature FROM nbsql_readings WHERE scored AND reads = 'bin')" -%}
nbsql_side_bins AS (
    SELECT lookup AS side, feature, bin, own_bin, count(*) OVER (PARTITION BY feature, own_bin) = 1 AS is_whole
    FROM ({{ nbsql.finer_bins(views, '(' ~ nbsql.cuts(views) ~ ')') }}) AS nbsql_finer_bins
)
{%- endmacro %}

{# nbsql_shares: what each feature of a side gives each class in each of `bands`, by its rows in `counted`. A curve is restated about a
   centre that all its side shares, so that curves add up. `own_points` and the other own_ columns are those of the feature's own row.
   Where several features have a band whole, the first is its `carrier`. #}
{% macro band_shares(bands, counted) -%}
{% set band, own_value = 'PARTITION BY group_key, side, part, value', 'coalesce(f.own_bin, b.value)' -%}
nbsql_shares AS (
    SELECT
        *,
        own_points{{ nbsql.polynomial('centre', 'own_centre', 'own_slope', 'own_curve') }} AS points,
        own_slope - 2 * own_curve * {{ nbsql.distance('centre', 'own_centre') }} AS slope
    FROM (
        SELECT
            *,
            (min(own_centre) OVER ({{ band }}) + max(own_centre) OVER ({{ band }})) / 2 AS centre,
            min(CASE WHEN is_whole THEN {{ nbsql.bytewise('feature') }} END) OVER ({{ band }}) AS carrier
        FROM (
            SELECT
                b.group_key, b.side, b.part, b.value, u.feature, u.k,
                {{ own_value }} AS own_value,
                coalesce(f.is_whole, true) AS is_whole,
                {%- for name in ['points', 'zeros'] %}
                CASE b.part WHEN 'count' THEN coalesce(max(v.factor) OVER (PARTITION BY b.group_key, u.feature, b.value), 0) ELSE 1 END
                    * coalesce(v.{{ name }}, u.{{ name }}) AS own_{{ name }},
                {%- endfor %}
                u.centre AS own_centre, u.slope AS own_slope, u.curve AS own_curve
            FROM {{ bands }} AS b
            JOIN (SELECT side, feature FROM nbsql_readings UNION ALL SELECT '', '') AS r ON r.side = b.side
            LEFT JOIN nbsql_side_bins AS f ON f.feature = r.feature AND f.bin = b.value
            JOIN {{ counted }} AS u ON u.group_key = b.group_key AND u.part = b.part AND u.feature = r.feature AND u.value IS NULL
            LEFT JOIN {{ counted }} AS v
                ON v.group_key = u.group_key AND v.part = u.part AND v.feature = u.feature AND v.k = u.k AND v.value = {{ own_value }}
        ) AS nbsql_looked_up
    ) AS nbsql_centred
)
{%- endmacro %}

{# nbsql_lines (group_key, side, part, value, k, points, zeros, centre, slope, curve, is_overridden), from nbsql_shares and
   nbsql_overrides. Each number is centred on its mean over the classes, so that 0 says nothing. Overrides then replace some points.
   `counted_points` and `counted_zeros` are those that they replaced.

   An override of a monotone feature was in order when it was made, but later counts may move its neighbours past it. So the subject's
   `advantage` over each class is held below that of any later band that is overridden, and then above that of every earlier band. A band whose
   two lines are both overridden `is_firm`, and gives way last. #}
{% macro lines() -%}
{% set band = 'OVER (PARTITION BY group_key, side, part, value)' -%}
{% set along = 'PARTITION BY group_key, side, k, bin IS NULL ORDER BY bin' -%}
{% set later = 'OVER (' ~ along ~ ' DESC ROWS UNBOUNDED PRECEDING)' -%}
nbsql_set_lines AS (
    SELECT
        c.*, m.subject,
        CASE WHEN m.subject IS NOT NULL THEN nullif({{ nbsql.bin_number('c.value') }}, -1) END AS bin,
        o.points IS NOT NULL AS is_overridden,
        coalesce(o.points, c.counted_points) AS points
    FROM (
        SELECT
            group_key, side, part, value, k,
            sum(points) - avg(sum(points)) {{ band }} AS counted_points,
            sum(own_zeros) - min(sum(own_zeros)) {{ band }} AS counted_zeros,
            max(centre) AS centre,
            sum(slope) - avg(sum(slope)) {{ band }} AS slope,
            avg(sum(own_curve)) {{ band }} - sum(own_curve) AS curve
        FROM nbsql_shares
        GROUP BY group_key, side, part, value, k
    ) AS c
    LEFT JOIN nbsql_overrides AS o ON {{ nbsql.same_keys('o', 'c', ['group_key', 'side', 'part', 'value', 'k']) }}
    LEFT JOIN {{ nbsql.monotone_features() }} AS m ON m.feature = c.side
),
nbsql_advantages AS (
    SELECT *, CASE WHEN advantage IS NOT NULL THEN max(capped_advantage) OVER ({{ along }} ROWS UNBOUNDED PRECEDING) - advantage END AS shortfall
    FROM (
        SELECT *, least(advantage, coalesce(CASE
            WHEN is_firm THEN advantage
            WHEN is_overridden OR subject_is_overridden THEN min(CASE WHEN is_firm THEN advantage END) {{ later }}
            ELSE min(CASE WHEN is_overridden OR subject_is_overridden THEN advantage END) {{ later }}
        END, advantage)) AS capped_advantage
        FROM (
            SELECT
                *,
                max(CASE WHEN k = subject AND bin IS NOT NULL THEN points END) {{ band }} - points AS advantage,
                bool_or(k = subject AND is_overridden) {{ band }} AS subject_is_overridden,
                bool_or(k = subject AND is_overridden) {{ band }} AND is_overridden AS is_firm
            FROM nbsql_set_lines
        ) AS nbsql_compared
    ) AS nbsql_capped
),
nbsql_lines AS (
    SELECT
        group_key, side, part, value, k, centre, slope, curve, is_overridden, counted_points, counted_zeros, subject, bin,
        {#- Adding one number to a whole band changes no probability, so it is chosen to leave an overridden line as it was set. #}
        points - coalesce(shortfall, 0) + CASE WHEN subject_is_overridden THEN 0
            ELSE coalesce(max(CASE WHEN is_overridden THEN shortfall END) {{ band }}, avg(shortfall) {{ band }}, 0) END AS points,
        CASE WHEN is_overridden THEN 0 ELSE counted_zeros END AS zeros
    FROM nbsql_advantages
)
{%- endmacro %}
