{# As much of the scorecard of nbsql_model as a report shows. It has the steps of nbsql.scorecard_query, but chooses bands before it works
   out their lines, of which a model of texts may have millions. #}

{# A row for each band that is shown, in the page's order, with the totals of what it was chosen from. `lines` has a struct for each class.

   One that is not whole is cut to `most.groups`, `most.classes`, `most.terms` and `most.bands`, and a term ends once its bands have
   taken `most.characters` to name. Whatever is overridden is shown besides. `positive` is the k of a class to keep, or 0. #}
{% macro report_scorecard(positive, most) -%}
WITH {{ nbsql.chained(nbsql.naming_steps('nbsql_model')) }},
nbsql_kept_classes AS (
    SELECT group_key, k FROM nbsql_priors
    QUALIFY row_number() OVER (PARTITION BY group_key ORDER BY k <> {{ positive }}, n DESC, k) <= {{ most.classes }}
    UNION
    SELECT group_key, k FROM nbsql_overrides
),
{{ nbsql.band_counts() }},
{{ nbsql.report_candidate_bands(most) }},
{{ nbsql.band_shares('nbsql_candidate_bands', 'nbsql_counted_points') }},
{{ nbsql.lines() }},
{{ nbsql.report_band_lines() }},
nbsql_ranked_terms AS (
    SELECT *, dense_rank() OVER (PARTITION BY group_key ORDER BY part <> 'class', term_strength DESC, term) AS term_place
    FROM (
        SELECT
            *,
            round(sum(strength) OVER (PARTITION BY group_key, term), 6) AS term_strength,
            row_number() OVER by_strength AS band_place,
            sum(length(band)) OVER by_strength - length(band) AS earlier_characters
        FROM nbsql_candidate_bands
        JOIN nbsql_band_lines USING (group_key, side, part, value)
        WINDOW by_strength AS (PARTITION BY group_key, term ORDER BY part = 'count', round(strength, 6) DESC, band)
    ) AS nbsql_ranked_bands
),
nbsql_pool_lists AS (
    SELECT group_key, feature AS side, {{ nbsql.other_key() }} AS value, count(*) AS pool_size, min(value, {{ most.pooled }}) AS pooled
    FROM {{ nbsql.pooled_values() }} AS nbsql_pooled_values
    GROUP BY group_key, feature
)
SELECT
    group_key, term, band, reading, amount, low, high, centre, pooled, pool_size, lines, subject,
    is_whole, all_groups, all_classes, all_terms, all_bands
FROM nbsql_ranked_terms
LEFT JOIN nbsql_pool_lists USING (group_key, side, value)
LEFT JOIN (SELECT feature AS side, subject FROM {{ nbsql.monotone_features() }}) AS nbsql_directions USING (side)
WHERE is_whole OR is_overridden
    OR group_place <= {{ most.groups }} AND term_place <= 1 + {{ most.terms }} AND band_place <= {{ most.bands }} AND earlier_characters < {{ most.characters }}
ORDER BY group_place, term_place, part = 'count', CASE reads WHEN 'tokens' THEN band_place END, dimension, side, place, band
{%- endmacro %}

{# nbsql_candidate_bands: the bands whose lines are worth working out. Those are the commonest of each side, and every range, since a
   monotone term's points depend on its neighbours'.

   The scorecard `is_whole` if it has few lines, and each term has few bands. A plain model may have many
   more lines, unless it has groups. #}
{% macro report_candidate_bands(most) -%}
nbsql_sized_bands AS (
    SELECT
        b.*,
        g.* EXCLUDE (group_key),
        o.side IS NOT NULL AS is_overridden,
        count(DISTINCT b.term) OVER (PARTITION BY b.group_key) AS all_terms,
        count(*) OVER (PARTITION BY b.group_key, b.term) AS all_bands,
        row_number() OVER (PARTITION BY b.group_key, b.side ORDER BY b.part = 'count', round(c.n, 6) DESC, b.band) AS place_by_size
    FROM nbsql_named_bands AS b
    JOIN (
        SELECT group_key, count(*) AS all_classes, count(*) OVER () AS all_groups, row_number() OVER (ORDER BY sum(n) DESC, group_key) AS group_place
        FROM nbsql_priors
        GROUP BY group_key
    ) AS g USING (group_key)
    LEFT JOIN (
        SELECT group_key, side, part, value, sum(n) AS n FROM nbsql_band_counts JOIN nbsql_kept_classes USING (group_key, k) GROUP BY ALL
    ) AS c USING (group_key, side, part, value)
    LEFT JOIN (SELECT DISTINCT group_key, side, part, value FROM nbsql_overrides) AS o USING (group_key, side, part, value)
),
nbsql_candidate_bands AS MATERIALIZED (
    SELECT
        *,
        all_groups = 1 AND marked_plain AS is_plain,
        CASE
            WHEN is_plain THEN sum(all_classes) OVER () <= {{ most.plain_lines }}
            ELSE sum(all_classes) OVER () <= {{ most.whole_lines }} AND max(all_bands) OVER () <= {{ most.whole_bands }}
        END AS is_whole
    FROM nbsql_sized_bands, (SELECT count(*) > 0 AS marked_plain FROM nbsql_settings WHERE part = 'tuned_with' AND feature = 'plain')
    QUALIFY is_whole OR is_overridden
        OR reads = 'bin' AND (group_place <= {{ most.groups }} OR bool_or(is_overridden) OVER (PARTITION BY group_key, side))
        OR group_place <= {{ most.groups }} AND place_by_size <= greatest({{ most.weighed_lines }} / all_classes, {{ most.bands }})
)
{%- endmacro %}

{# nbsql_band_lines (group_key, side, part, value, centre, lines, strength). A band's strength is its rows times its squared points, summed
   over the classes that are shown. A curve's points are taken one deviation from its centre, and ranges with no count share the rows. #}
{% macro report_band_lines() -%}
nbsql_shown_lines AS (
    SELECT
        l.* REPLACE (l.points - {{ nbsql.points_per_zero() }} * l.zeros AS points),
        CASE WHEN l.is_counted THEN coalesce(c.n, 0) END AS n,
        p.n / b.all_bands AS even_share,
        coalesce(v.variance, 0) AS variance
    FROM nbsql_lines AS l
    JOIN nbsql_candidate_bands AS b USING (group_key, side, part, value)
    JOIN nbsql_priors AS p USING (group_key, k)
    LEFT JOIN nbsql_band_counts AS c USING (group_key, side, part, value, k)
    LEFT JOIN (SELECT group_key, feature AS side, max(overall_variance) AS variance FROM nbsql_curves GROUP BY ALL) AS v USING (group_key, side)
    WHERE b.is_whole OR (l.group_key, l.k) IN (SELECT group_key, k FROM nbsql_kept_classes)
),
nbsql_band_lines AS (
    SELECT
        group_key, side, part, value,
        max(centre) AS centre,
        list({'k': k, 'n': n, 'points': points, 'slope': slope, 'curve': curve, 'overridden': is_overridden}) AS lines,
        sum(coalesce(n, even_share) * power(least(abs(points) + abs(slope) * sqrt(variance) + abs(curve) * variance, 10), 2)) AS strength
    FROM nbsql_shown_lines
    GROUP BY ALL
)
{%- endmacro %}
