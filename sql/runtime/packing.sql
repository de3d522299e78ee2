{# Packs the scorecard into nbsql_packed: one row of lists, for the gather plan to index (see gather.sql).

     group    numbered by g, from 0
     column   one of a row's sums, numbered by c. Each class of the row's group has one and, with alpha = 0, another for
              its zeros.
     address  a lookup in a group, numbered from -1 downwards
     entry    one value at one address, numbered by e

   A lambda cannot join, and DuckDB searches a list or a map from its start, so entries are found through a hash
   table. #}

{# Past this many entries x columns, a model is sparse: an entry holds only the classes that met it, and lookups are not
   shared. #}
{% macro dense_cells() %}{{ return(8000000) }}{% endmacro %}

{# nbsql_groups, nbsql_group_classes, and the one row of nbsql_pack_sizes. Follows nbsql.scorecard_steps. #}
{% macro pack_sizes() -%}
nbsql_groups AS MATERIALIZED (
    SELECT
        group_key,
        row_number() OVER () - 1 AS g,
        CASE WHEN count(*) < (SELECT count(*) FROM nbsql_labels) THEN list(k ORDER BY k) END AS ks
    FROM nbsql_priors
    GROUP BY group_key
),
nbsql_group_classes AS MATERIALIZED (
    SELECT group_key, g, k, row_number() OVER (PARTITION BY g ORDER BY k) AS class_place
    FROM nbsql_priors
    JOIN nbsql_groups USING (group_key)
),
nbsql_pack_sizes AS MATERIALIZED (
    SELECT
        classes, groups, has_zero_probabilities,
        classes * (1 + CAST(has_zero_probabilities AS INT)) AS width,
        entries * width > {{ nbsql.dense_cells() }} AS sparse,
        (width + 62) // 63 AS bitmaps_per_entry,
        features + 1 AS addresses_per_group,
        CAST(2 ** ceil(log2(greatest(4 * entries, groups * addresses_per_group))) AS BIGINT) AS buckets,
        CAST(buckets - 1 AS UBIGINT) AS hash_mask
    FROM {{ nbsql.facts() }},
        (SELECT coalesce(max(class_place), 0) AS classes, count(DISTINCT g) AS groups FROM nbsql_group_classes),
        (
            SELECT coalesce(sum(vocabulary), 0) + (SELECT count(*) FROM {{ nbsql.pooled_values() }}) AS entries
            FROM (SELECT DISTINCT group_key, feature, vocabulary FROM nbsql_totals)
        ),
        (SELECT count(*) AS features FROM nbsql_features)
    LIMIT 1
)
{%- endmacro %}

{# Where a value's entry is to be looked for. One value has another bucket at each address, so the address needs no
   check. Buckets are negative, as addresses are, and so count from the end of a list. #}
{% macro bucket(value, address, mask) %}xor(CAST(hash({{ value }}) & {{ mask }} AS BIGINT), {{ address }}){% endmacro %}

{# A list of `size` items, from rows of (place, item). The others are NULL. #}
{% macro scattered(rows, size) -%}
(
    SELECT list(item ORDER BY place)
    FROM (SELECT unnest(range(1, {{ size }} + 1)) AS place FROM nbsql_pack_sizes)
    LEFT JOIN ({{ rows }}) USING (place)
)
{%- endmacro %}

{% macro packed(scorecard) -%}
{% set first_entries %}
    SELECT bucket + CAST(hash_mask AS BIGINT) + 2 AS place, min(e) AS item
    FROM nbsql_entries
    GROUP BY place
{% endset -%}
{#- The floors are the priors, and then what each address adds for a class that never met a value. -#}
{% set floors %}
    SELECT CASE part WHEN 'class' THEN g ELSE groups - 1 - address END * width + c AS place, points AS item
    FROM nbsql_addressed
    WHERE part = 'class' OR sparse AND part = 'count' AND value IS NULL
{% endset -%}
{#- A sparse entry has a bit for each column that `met` it. The points of those start at `first`. -#}
{% set bitmaps %}
    SELECT
        (e - 1) * ((width + 62) // 63) + (c - 1) // 63 + 1 AS place,
        {
            'met': bit_or(CAST(1 AS BIGINT) << ((c - 1) % 63)),
            'first': CAST(sum(count(*)) OVER (ORDER BY place) - count(*) + 1 AS INT)
        } AS item
    FROM nbsql_entry_points
    WHERE sparse
    GROUP BY place
{% endset -%}
nbsql_packed AS MATERIALIZED (
    WITH nbsql_addressed AS MATERIALIZED (
        SELECT
            s.part, s.feature, p.i, g, value, factor, centre, width, groups, sparse, hash_mask,
            -1 - g * addresses_per_group - p.i AS address,
            class_place + for_zeros * classes AS c,
            CASE for_zeros WHEN 0 THEN points ELSE zeros END AS points,
            slope * (1 - for_zeros) AS slope,
            curve * (1 - for_zeros) AS curve
        FROM (
            SELECT
                *,
                CASE WHEN sparse THEN feature ELSE lookup END AS owner,
                unnest(range(width // classes)) AS for_zeros
            FROM {{ scorecard }}, nbsql_pack_sizes
        ) AS s
        JOIN nbsql_group_classes USING (group_key, k)
        LEFT JOIN nbsql_plan AS p ON p.feature = s.owner
    ),
    {{ nbsql.packed_entries('nbsql_addressed') }},
    {{ nbsql.packed_curves('nbsql_addressed') }}
    SELECT
        {%- for name in ['classes', 'groups', 'has_zero_probabilities', 'width', 'sparse', 'bitmaps_per_entry', 'addresses_per_group', 'hash_mask'] %}
        {{ name }} AS nbsql__{{ name }},
        {%- endfor %}
        list_transform(range(width), lambda nbsql__c: nbsql__c * coalesce(len(nbsql__entry_values), 0)) AS nbsql__column_starts,
        {{ nbsql.scattered(first_entries, 'buckets') }} AS nbsql__first_entries,
        {{ nbsql.scattered(floors, '(1 + CAST(sparse AS INT) * addresses_per_group) * groups * width') }} AS nbsql__floors,
        {{ nbsql.scattered(bitmaps, '(SELECT count(*) FROM nbsql_entries WHERE sparse) * bitmaps_per_entry') }} AS nbsql__bitmaps,
        e.*, p.*, f.*, c.*
    FROM nbsql_pack_sizes
    CROSS JOIN (
        SELECT
            list(value ORDER BY e) AS nbsql__entry_values,
            list(CAST(later_in_bucket AS INT) ORDER BY e) AS nbsql__later_in_bucket,
            list({'factor': factor, 'floor': (groups - 1 - address) * width} ORDER BY e) FILTER (sparse) AS nbsql__sparse_entries
        FROM nbsql_entries
    ) AS e
    CROSS JOIN (
        SELECT list(points ORDER BY CASE WHEN sparse THEN e * width + c ELSE (c << 32) + e END) AS nbsql__entry_points
        FROM nbsql_entry_points
    ) AS p
    CROSS JOIN (
        SELECT
            list(key_at ORDER BY i) FILTER (part = 'count' AND second_at IS NULL) AS nbsql__single_keys,
            list({{ nbsql.struct_of('key_at second_at third_at') }} ORDER BY i) FILTER (second_at IS NOT NULL) AS nbsql__joint_keys,
            list(CAST(-1 - i AS BIGINT) ORDER BY second_at IS NOT NULL, i) FILTER (part = 'count') AS nbsql__first_addresses,
            list(
                {{ nbsql.struct_of('i place type numeric token_pattern reading shortest ngrams counted_as') }}
            ) FILTER (reads = 'tokens') AS nbsql__token_features,
            bool_or(reads = 'tokens' AND (reading IS NOT NULL OR ngrams > 1 OR counted_as <> 'count')) AS nbsql__has_token_steps
        FROM nbsql_plan
    ) AS f
    CROSS JOIN nbsql_packed_curves AS c
    LIMIT 1
)
{%- endmacro %}

{# nbsql_entries, numbered so that a bucket's are together, and nbsql_entry_points (e, c, points). #}
{% macro packed_entries(addressed) -%}
{% set points = 'sum(factor * coalesce(met.points, unmet.points, 0))' -%}
nbsql_feature_entries AS MATERIALIZED (
    SELECT
        address, feature, value, width, groups, sparse, hash_mask,
        max(factor) AS factor,
        {{ nbsql.bucket('value', 'address', 'hash_mask') }} AS bucket,
        dense_rank() OVER (ORDER BY bucket, value) AS e
    FROM {{ addressed }}
    WHERE value IS NOT NULL
    GROUP BY address, feature, value, width, groups, sparse, hash_mask
),
nbsql_entries AS MATERIALIZED (
    SELECT *, max(e) OVER (PARTITION BY bucket) - e AS later_in_bucket
    FROM (SELECT DISTINCT ON (e) * FROM nbsql_feature_entries)
),
nbsql_entry_points AS MATERIALIZED (
    SELECT e, c, width, sparse, v.factor * points AS points
    FROM (FROM nbsql_feature_entries WHERE sparse) AS v
    JOIN {{ addressed }} USING (address, value, width, sparse)
    UNION ALL
    {#- Adding one number to every class changes no probability, so a dense entry holds each class's difference from the
        first. #}
    SELECT e, c, width, false, {{ points }} - first({{ points }}) OVER (PARTITION BY e ORDER BY c)
    FROM (
        SELECT e, address, feature, value, factor, width, unnest(range(1, width + 1)) AS c
        FROM nbsql_feature_entries
        WHERE NOT sparse
    )
    LEFT JOIN (
        SELECT address, feature, c, points
        FROM {{ addressed }}
        WHERE part = 'count' AND value IS NULL
    ) AS unmet USING (address, feature, c)
    LEFT JOIN (SELECT address, feature, c, value, points FROM {{ addressed }}) AS met USING (address, feature, c, value)
    GROUP BY e, c, width
)
{%- endmacro %}

{# nbsql_packed_curves. A curve is `smooth` if it loses no digits as a polynomial in x - anchor, and all a class's
   smooth curves are one dot product. The others are sharp, as are all those of a model with groups, and are worked out
   one by one. #}
{% macro packed_curves(addressed) -%}
{% set sharp_curves %}
    SELECT ((j - 1) * groups + g) * width + c AS place, {{ nbsql.struct_of('points centre slope curve') }} AS item
    FROM nbsql_numbered_curves
    WHERE NOT smooth
{% endset -%}
nbsql_anchored AS (
    SELECT *, avg(centre) OVER (PARTITION BY i) AS anchor, centre - anchor AS shift
    FROM {{ addressed }}
    WHERE part IN ('moments', 'rows')
),
nbsql_numbered_curves AS MATERIALIZED (
    SELECT *, dense_rank() OVER (PARTITION BY smooth ORDER BY i) AS j
    FROM (
        SELECT *, groups = 1 AND max(curve * shift * shift) OVER (PARTITION BY i) <= 1000 AS smooth
        FROM nbsql_anchored
    )
),
nbsql_polynomials AS (
    SELECT
        c,
        {% for term in nbsql.multiplied_out().values() %}{{ '' if loop.first else ' || ' }}list({{ term }} ORDER BY j){% endfor %} AS terms
    FROM nbsql_numbered_curves
    WHERE smooth
    GROUP BY c
),
nbsql_packed_curves AS (
    SELECT
        list(x_at ORDER BY j) FILTER (smooth) AS nbsql__smooth_at,
        list(anchor ORDER BY j) FILTER (smooth) AS nbsql__anchors,
        (SELECT list(terms ORDER BY c) FROM nbsql_polynomials) AS nbsql__polynomials,
        list(x_at ORDER BY j) FILTER (NOT smooth) AS nbsql__sharp_at,
        {{ nbsql.scattered(sharp_curves, '(SELECT coalesce(max(j), 0) FROM nbsql_numbered_curves WHERE NOT smooth) * groups * width') }} AS nbsql__sharp_curves
    FROM (SELECT i, j, smooth, min(anchor) AS anchor FROM nbsql_numbered_curves GROUP BY ALL)
    JOIN nbsql_plan USING (i)
)
{%- endmacro %}
