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

{# nbsql_shares: what each feature of a side gives each class in each of `bands`, by its rows in `counted`. `own_points` and the other
   own_ columns are those of the feature's own row. A curve is restated about a centre that all its side shares, so that curves add up. #}
{% macro band_shares(bands, counted) -%}
{% set own_value = 'coalesce(f.own_bin, b.value)' -%}
nbsql_shares AS (
    SELECT
        *,
        own_points{{ nbsql.polynomial('centre', 'own_centre', 'own_slope', 'own_curve') }} AS points,
        own_slope - 2 * own_curve * {{ nbsql.distance('centre', 'own_centre') }} AS slope
    FROM (
        SELECT
            b.group_key, b.side, b.part, b.value, u.feature, u.k, u.shared_centre AS centre,
            {{ own_value }} AS own_value,
            coalesce(f.is_whole, true) AS is_whole,
            {%- for name in ['points', 'zeros'] %}
            CASE b.part WHEN 'count' THEN coalesce(e.factor, 0) ELSE 1 END * coalesce(v.{{ name }}, u.{{ name }}) AS own_{{ name }},
            {%- endfor %}
            u.centre AS own_centre, u.slope AS own_slope, u.curve AS own_curve
        FROM {{ bands }} AS b
        JOIN (
            SELECT c.*, r.side, (min(c.centre) OVER (PARTITION BY c.group_key, r.side) + max(c.centre) OVER (PARTITION BY c.group_key, r.side)) / 2 AS shared_centre
            FROM {{ counted }} AS c
            JOIN (SELECT side, feature FROM nbsql_readings UNION ALL SELECT '', '') AS r ON r.feature = c.feature
            WHERE c.value IS NULL
        ) AS u ON {{ nbsql.same_keys('u', 'b', ['group_key', 'side', 'part']) }}
        LEFT JOIN nbsql_side_bins AS f ON f.feature = u.feature AND f.bin = b.value
        LEFT JOIN (SELECT DISTINCT group_key, feature, value, factor FROM {{ counted }}) AS e
            ON e.group_key = u.group_key AND e.feature = u.feature AND e.value = {{ own_value }}
        LEFT JOIN {{ counted }} AS v ON {{ nbsql.same_keys('v', 'u', ['group_key', 'part', 'feature', 'k']) }} AND v.value = {{ own_value }}
    ) AS nbsql_looked_up
)
{%- endmacro %}

{# nbsql_lines (group_key, side, part, value, k, points, zeros, centre, slope, curve), from nbsql_shares and nbsql_overrides. Each number
   is centred on its mean over the classes, so that 0 says nothing. An override then replaces a line's points. It also has
     is_overridden
     counted_points, counted_zeros  what the line would have had
     is_counted                     whether some feature counts exactly this band
     subject, bin                   for the ranges of a monotone feature #}
{% macro lines() -%}
{% set band = 'OVER (PARTITION BY group_key, side, part, value)' -%}
{% set columns -%}
group_key, side, part, value, k, centre, slope, curve, is_overridden, counted_points, counted_zeros, is_counted, subject, bin,
        CASE WHEN is_overridden THEN 0 ELSE counted_zeros END AS zeros
{%- endset -%}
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
            avg(sum(own_curve)) {{ band }} - sum(own_curve) AS curve,
            bool_or(is_whole) AS is_counted
        FROM nbsql_shares
        GROUP BY group_key, side, part, value, k
    ) AS c
    LEFT JOIN nbsql_overrides AS o ON {{ nbsql.same_keys('o', 'c', ['group_key', 'side', 'part', 'value', 'k']) }}
    LEFT JOIN {{ nbsql.monotone_features() }} AS m ON m.feature = c.side
),
nbsql_lines AS (
    SELECT {{ columns }}, points
    FROM nbsql_set_lines
    WHERE bin IS NULL
    UNION ALL
    SELECT {{ columns }}, ordered_points
    FROM ({{ nbsql.kept_in_order('(SELECT * FROM nbsql_set_lines WHERE bin IS NOT NULL)') }}) AS nbsql_ordered
)
{%- endmacro %}

{# `lines` of monotone features, with their `ordered_points`. An override was in order when it was made, but later counts may move its
   neighbours past it. So the subject's `advantage` over each class is held below that of any later band that is overridden, and then above
   that of every earlier band. Where both lines of the pair are overridden it `is_firm`, and gives way last. #}
{% macro kept_in_order(lines) -%}
{% set band, along = 'OVER (PARTITION BY group_key, side, bin)', 'PARTITION BY group_key, side, k ORDER BY bin' -%}
{% set later = 'OVER (' ~ along ~ ' DESC ROWS UNBOUNDED PRECEDING)' -%}
SELECT
        *,
        {#- Adding one number to a whole band changes no probability, so it is chosen to leave an overridden line as it was set. #}
        points - shortfall + CASE WHEN subject_is_overridden THEN 0
            ELSE coalesce(max(CASE WHEN is_overridden THEN shortfall END) {{ band }}, avg(shortfall) {{ band }}) END AS ordered_points
    FROM (
        SELECT *, coalesce(max(capped) OVER ({{ along }} ROWS UNBOUNDED PRECEDING) - advantage, 0) AS shortfall
        FROM (
            SELECT *, least(advantage, coalesce(CASE
                WHEN is_overridden OR subject_is_overridden THEN min(CASE WHEN is_firm THEN advantage END) {{ later }}
                ELSE min(CASE WHEN is_overridden OR subject_is_overridden THEN advantage END) {{ later }}
            END, advantage)) AS capped
            FROM (
                SELECT
                    *,
                    max(CASE WHEN k = subject THEN points END) {{ band }} - points AS advantage,
                    bool_or(k = subject AND is_overridden) {{ band }} AS subject_is_overridden,
                    bool_or(k = subject AND is_overridden) {{ band }} AND is_overridden AS is_firm
                FROM {{ lines }} AS nbsql_ranges
            ) AS nbsql_compared
        ) AS nbsql_capped
    ) AS nbsql_raised
{%- endmacro %}

{# nbsql_band_counts (group_key, side, part, value, k, n). It lacks a range that is only part of each view's own bin. #}
{% macro band_counts() -%}
nbsql_band_counts AS (
    SELECT c.group_key, r.side, c.part, coalesce(f.bin, c.value) AS value, c.k, max(c.n) AS n
    FROM (
        SELECT group_key, part, feature, value, k, n FROM nbsql_counts
        UNION ALL
        SELECT group_key, 'moments', feature, '', k, own_n FROM nbsql_curves
    ) AS c
    JOIN nbsql_readings AS r ON r.feature = c.feature AND r.scored
    LEFT JOIN nbsql_side_bins AS f ON f.feature = c.feature AND f.own_bin = c.value
    WHERE coalesce(f.is_whole, true)
    GROUP BY 1, 2, 3, 4, 5
    UNION ALL
    SELECT group_key, '', 'class', '', k, n FROM nbsql_priors
)
{%- endmacro %}
