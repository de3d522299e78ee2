{# Packs the scorecard into nbsql_packed: one row of lists, for the gather plan to index (see gather.sql).

     group    numbered by g, from 0
     column   one of a row's sums, numbered by c. Each class of the row's group has one and, with alpha = 0, another for
              its zeros.
     address  a lookup in a group, numbered from -1 downwards
     entry    one value at one address, numbered by e
     floor    what a feature adds to each column for a value that the class never met, named by its offset in nbsql__floors

   An entry is a list of terms, each a `slot` and an `amount`. A positive slot is a column, which gains the amount. A negative
   one is a floor, which is added so many times. A dense entry has its terms added up ahead, into points for every column.

   A lambda cannot join, and DuckDB searches a list or a map from its start, so entries are found through a hash
   table. #}

{# Up to this many entries x columns, all entries are dense. Beyond it, only those that are not sparse by nbsql.sparseness. #}
{% macro dense_cells() %}{{ return(1000000) }}{% endmacro %}

{# nbsql_groups, nbsql_group_classes, and the one row of nbsql_pack_sizes. Follows nbsql.class_steps. #}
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
    SELECT classes, groups, has_zero_probabilities, classes * (1 + CAST(has_zero_probabilities AS INT)) AS width, features + 1 AS addresses_per_group
    FROM {{ nbsql.facts() }},
        (SELECT coalesce(max(class_place), 0) AS classes, coalesce(max(g), -1) + 1 AS groups FROM nbsql_group_classes),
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
    SELECT bucket + buckets + 1 AS place, e AS item
    FROM nbsql_entries
    WHERE is_first_in_bucket
{% endset -%}
{% set floors %}
    SELECT floor + c AS place, relative_points AS item
    FROM nbsql_addressed
    WHERE part IN ('class', 'count')
{% endset -%}
nbsql_packed AS MATERIALIZED (
    WITH {{ nbsql.addressed(scorecard) }},
    {{ nbsql.packed_entries(scorecard) }},
    {{ nbsql.packed_curves('nbsql_addressed') }}
    SELECT
        {%- for name in ['classes', 'groups', 'has_zero_probabilities', 'width', 'addresses_per_group'] %}
        {{ name }} AS nbsql__{{ name }},
        {%- endfor %}
        list_transform(range(-1, width - 1), lambda nbsql__c: nbsql__c * nbsql__dense_entries) AS nbsql__column_starts,
        {{ nbsql.scattered(first_entries, '(SELECT max(buckets) FROM nbsql_entries)') }} AS nbsql__first_entries,
        {{ nbsql.scattered(floors, '(SELECT max(floor) FROM nbsql_addressed) + width') }} AS nbsql__floors,
        e.*, p.*, f.*, c.*
    FROM nbsql_pack_sizes
    CROSS JOIN (
        SELECT
            CAST(coalesce(max(buckets), 1) - 1 AS UBIGINT) AS nbsql__hash_mask,
            coalesce(max(dense_place), 0) AS nbsql__dense_entries,
            list(value ORDER BY e) AS nbsql__entry_values,
            list(CAST(later_in_bucket AS INT) ORDER BY e) AS nbsql__later_in_bucket,
            list(dense_place ORDER BY e) FILTER (has_sparse_entries) AS nbsql__dense_places,
            list(CASE WHEN dense_place IS NULL THEN terms END ORDER BY e) FILTER (has_sparse_entries) AS nbsql__sparse_terms
        FROM nbsql_entries
        JOIN (SELECT id, terms FROM nbsql_unordered_entries) USING (id)
    ) AS e
    CROSS JOIN (SELECT list(points ORDER BY (c << 32) + dense_place) AS nbsql__dense_points FROM nbsql_dense_points) AS p
    CROSS JOIN (
        SELECT
            list(key_at ORDER BY i) FILTER (part = 'count' AND second_at IS NULL) AS nbsql__single_keys,
            list({{ nbsql.struct_of('key_at second_at third_at') }} ORDER BY i) FILTER (second_at IS NOT NULL) AS nbsql__joint_keys,
            list(CAST(-1 - i AS BIGINT) ORDER BY second_at IS NOT NULL, i) FILTER (part = 'count') AS nbsql__first_addresses
        FROM nbsql_plan
    ) AS f
    CROSS JOIN (FROM nbsql_packed_curves, nbsql_packed_polynomials) AS c
    LIMIT 1
)
{%- endmacro %}

{# nbsql_addressed: the scorecard's rows that hold for any value, one for each column. The priors of each group are the first floors.
   Adding one number to every class changes no probability, so a feature's `relative_points` are differences from its first column. #}
{% macro addressed(scorecard) -%}
nbsql_addressed AS MATERIALIZED (
    SELECT
        *,
        width * CASE part WHEN 'class' THEN g ELSE groups + dense_rank() OVER (ORDER BY g, feature) END AS floor,
        points - CASE part WHEN 'class' THEN 0 ELSE first(points) OVER (PARTITION BY g, part, feature ORDER BY c) END AS relative_points
    FROM (
        SELECT
            s.part, s.feature, group_key, k, for_zeros, p.i, g, centre, width, groups,
            -1 - g * addresses_per_group - p.i AS address,
            class_place + for_zeros * classes AS c,
            CASE for_zeros WHEN 0 THEN points ELSE zeros END AS points,
            slope * (1 - for_zeros) AS slope,
            curve * (1 - for_zeros) AS curve
        FROM (SELECT *, unnest(range(width // classes)) AS for_zeros FROM {{ scorecard }}, nbsql_pack_sizes WHERE value IS NULL) AS s
        JOIN nbsql_group_classes USING (group_key, k)
        LEFT JOIN nbsql_plan AS p ON p.feature = s.lookup
    )
)
{%- endmacro %}

{# nbsql_entries, numbered so that a bucket's are together, and nbsql_dense_points (dense_place, c, points), from the second column on. #}
{% macro packed_entries(scorecard) -%}
nbsql_feature_entries AS (
    SELECT
        u.address, s.value,
        count(*) AS met,
        list_append(
            list({'slot': u.c, 'amount': s.factor * (CASE u.for_zeros WHEN 0 THEN s.points ELSE s.zeros END - u.points)}),
            {'slot': -u.floor, 'amount': max(s.factor)}
        ) AS terms
    FROM {{ scorecard }} AS s
    JOIN nbsql_addressed AS u USING (group_key, part, feature, k)
    WHERE s.value IS NOT NULL
    GROUP BY u.address, s.value, u.floor
),
nbsql_unordered_entries AS MATERIALIZED (
    SELECT row_number() OVER () AS id, address, value, max(met) AS met, flatten(list(terms)) AS terms
    FROM nbsql_feature_entries
    GROUP BY address, value
),
nbsql_entries AS MATERIALIZED (
    SELECT
        id, value, width, buckets, bucket, has_sparse_entries,
        row_number() OVER (ORDER BY bucket, id) AS e,
        CASE WHEN is_dense THEN CAST(sum(CAST(is_dense AS INT)) OVER (ORDER BY bucket, id) AS BIGINT) END AS dense_place,
        bucket IS DISTINCT FROM lag(bucket) OVER (ORDER BY bucket, id) AS is_first_in_bucket,
        count(*) OVER (ORDER BY bucket) - e AS later_in_bucket
    FROM (
        SELECT
            *,
            {{ nbsql.bucket('value', 'address', 'CAST(buckets - 1 AS UBIGINT)') }} AS bucket,
            NOT has_sparse_entries OR {{ nbsql.sparseness() }} * met >= width AS is_dense
        FROM nbsql_unordered_entries, (
            SELECT
                width,
                entries * width > {{ nbsql.dense_cells() }} AND {{ nbsql.sparseness() }} * fewest < width AS has_sparse_entries,
                CAST(2 ** ceil(log2(greatest(4 * entries, groups * addresses_per_group, 1))) AS BIGINT) AS buckets
            FROM nbsql_pack_sizes, (SELECT count(*) AS entries, min(met) AS fewest FROM nbsql_unordered_entries)
        )
    )
),
nbsql_dense_terms AS MATERIALIZED (
    SELECT dense_place, width, unnest(terms, recursive := true) FROM nbsql_entries JOIN nbsql_unordered_entries USING (id) WHERE dense_place IS NOT NULL
),
nbsql_dense_points AS (
    SELECT dense_place, c, sum(points) AS points
    FROM (
        SELECT dense_place, slot AS c, amount AS points FROM nbsql_dense_terms WHERE slot > 1
        UNION ALL
        {#- A floor adds to every column, and what the first column gains is taken from them all. #}
        SELECT dense_place, t.c, amount * CASE slot WHEN 1 THEN -1 ELSE coalesce(relative_points, 0) END
        FROM (SELECT *, unnest(range(2, width + 1)) AS c FROM nbsql_dense_terms WHERE slot <= 1) AS t
        LEFT JOIN nbsql_addressed AS u ON u.part = 'count' AND u.floor = -slot AND u.c = t.c
    )
    GROUP BY dense_place, c
)
{%- endmacro %}

{# nbsql_packed_curves and nbsql_packed_polynomials. A curve is `smooth` if it loses no digits as a polynomial in x - anchor, and all a class's
   smooth curves are dot products, held as differences from the first class. The others are sharp, as are all those of a model with groups, and are worked out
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
    SELECT c{% for name in nbsql.multiplied_out() %}, list({{ name }} ORDER BY j) AS {{ name }}{% endfor %}
    FROM (
        SELECT
            c, j
            {%- for name, term in nbsql.multiplied_out().items() %},
            {{ term }} - first({{ term }}) OVER (PARTITION BY j, for_zeros ORDER BY c) AS {{ name }}
            {%- endfor %}
        FROM nbsql_numbered_curves
        WHERE smooth
    )
    GROUP BY c
),
nbsql_packed_polynomials AS (
    SELECT {% for name in nbsql.multiplied_out() %}list({{ name }} ORDER BY c) AS nbsql__{{ name }}, {% endfor %} FROM nbsql_polynomials
),
nbsql_packed_curves AS (
    SELECT
        list(x_at ORDER BY j) FILTER (smooth) AS nbsql__smooth_at,
        list(anchor ORDER BY j) FILTER (smooth) AS nbsql__anchors,
        list(x_at ORDER BY j) FILTER (NOT smooth) AS nbsql__sharp_at,
        {{ nbsql.scattered(sharp_curves, '(SELECT coalesce(max(j), 0) FROM nbsql_numbered_curves WHERE NOT smooth) * groups * width') }} AS nbsql__sharp_curves
    FROM (SELECT i, j, smooth, min(anchor) AS anchor FROM nbsql_numbered_curves GROUP BY ALL)
    JOIN nbsql_plan USING (i)
)
{%- endmacro %}
