{# Packs the scorecard into nbsql_packed: one row of lists, for the gather plan to index (see gather.sql).

   Groups are numbered by g, from 0. Scores have a column c for each class of the row's group and, with alpha = 0, another for
   its zeros. So they are only as wide as the group with most classes, however many all the groups have between them.
   An entry is one value of one lookup in one group, and its address is that of the lookup in the group. #}

{# Past this many entries x columns, only the classes that met a value are stored, and the views of a lookup stay apart. #}
{% macro dense_cells() %}{{ return(8000000) }}{% endmacro %}

{# nbsql_groups, nbsql_group_classes, and nbsql_layout, which nbsql.packed_features needs. Follows nbsql.scorecard. #}
{% macro layout() -%}
nbsql_groups AS MATERIALIZED (
    {#- `ks` are the group's classes, or NULL if it has them all. #}
    SELECT group_key, row_number() OVER () - 1 AS g, CASE WHEN count(*) < (SELECT count(*) FROM nbsql_labels) THEN list(k ORDER BY k) END AS ks
    FROM nbsql_priors GROUP BY group_key
),
nbsql_group_classes AS MATERIALIZED (
    SELECT group_key, g, k, row_number() OVER (PARTITION BY g ORDER BY k) AS class_place FROM nbsql_priors JOIN nbsql_groups USING (group_key)
),
nbsql_layout AS MATERIALIZED (
    SELECT classes, has_zero_probabilities, classes * (1 + CAST(has_zero_probabilities AS INT)) AS width, (width + 62) // 63 AS words, entries * width > {{ nbsql.dense_cells() }} AS sparse,
        groups, features + 1 AS stride, CAST(2 ** ceil(log2(greatest(4 * entries, groups * stride))) AS BIGINT) AS buckets, CAST(buckets - 1 AS UBIGINT) AS mask
    FROM (SELECT coalesce(max(class_place), 0) AS classes, count(DISTINCT g) AS groups FROM nbsql_group_classes), {{ nbsql.facts() }},
        (SELECT coalesce(sum(vocabulary), 0) AS entries FROM (SELECT DISTINCT group_key, feature, vocabulary FROM nbsql_totals)),
        (SELECT count(*) AS features FROM nbsql_features)
    LIMIT 1
)
{%- endmacro %}

{# A condition on nbsql_readings: the features that are read. #}
{% macro packed_features() %}(owns_lookup OR scored AND reads IN ('category', 'tokens') AND (SELECT sparse FROM nbsql_layout)){% endmacro %}

{# Where a value's entry is to be looked for. One value has another bucket at each address, so the address needs no check.
   Addresses are below 0, and so are buckets, which count from the end of a list. #}
{% macro bucket(value, address, mask) %}xor(CAST(hash({{ value }}) & {{ mask }} AS BIGINT), {{ address }}){% endmacro %}

{# A list of `size` items, from rows of (place, item). The others are NULL. #}
{% macro scattered(rows, size) -%}
(SELECT list(item ORDER BY place) FROM (SELECT unnest(range(1, {{ size }} + 1)) AS place FROM nbsql_layout) LEFT JOIN ({{ rows }}) USING (place))
{%- endmacro %}

{% macro packed() -%}
nbsql_packed AS MATERIALIZED (
WITH nbsql_channels AS MATERIALIZED (
    SELECT g, s.part, s.feature, p.i, -1 - g * stride - p.i AS address, value, class_place + channel * classes AS c, factor,
        CASE channel WHEN 0 THEN points ELSE zeros END AS points, centre, slope * (1 - channel) AS slope, curve * (1 - channel) AS curve,
        width, groups, sparse, mask
    FROM (SELECT *, CASE WHEN sparse THEN feature ELSE lookup END AS reader, unnest(range(width // classes)) AS channel FROM nbsql_scorecard, nbsql_layout) AS s
    JOIN nbsql_group_classes USING (group_key, k) LEFT JOIN nbsql_plan AS p ON p.feature = s.reader
),
{{ nbsql.packed_lookups() }},
{{ nbsql.packed_curves() }}
SELECT {% for name in ['classes', 'has_zero_probabilities', 'width', 'words', 'sparse', 'groups', 'stride', 'mask'] %}{{ name }} AS nbsql__{{ name }}, {% endfor %}
    list_transform(range(width), lambda nbsql__c: nbsql__c * coalesce(len(nbsql__values), 0)) AS nbsql__offsets, e.*, p.*, s.*, c.*,
    {{ nbsql.scattered('SELECT bucket + CAST(mask AS BIGINT) + 2 AS place, min(e) AS item FROM nbsql_entries GROUP BY place', 'buckets') }} AS nbsql__firsts,
    {#- The priors, and then what each address adds for a class that never met a value. #}
    {{ nbsql.scattered("SELECT CASE part WHEN 'class' THEN g ELSE groups - 1 - address END * width + c AS place, points AS item
        FROM nbsql_channels WHERE part = 'class' OR sparse AND part = 'count' AND value IS NULL", '(1 + CAST(sparse AS INT) * stride) * groups * width') }} AS nbsql__floors,
    {{ nbsql.scattered("SELECT (e - 1) * ((width + 62) // 63) + (c - 1) // 63 + 1 AS place,
            {'met': bit_or(CAST(1 AS BIGINT) << ((c - 1) % 63)), 'first': CAST(sum(count(*)) OVER (ORDER BY place) - count(*) + 1 AS INT)} AS item
        FROM nbsql_entry_points WHERE sparse GROUP BY place", '(SELECT count(*) FROM nbsql_entries WHERE sparse) * words') }} AS nbsql__masks
FROM nbsql_layout,
    (SELECT list(value ORDER BY e) AS nbsql__values, list(CAST(others AS INT) ORDER BY e) AS nbsql__others,
        list({'factor': factor, 'floor': (groups - 1 - address) * width} ORDER BY e) FILTER (sparse) AS nbsql__entries FROM nbsql_entries) AS e,
    (SELECT list(points ORDER BY CASE WHEN sparse THEN e * width + c ELSE (c << 32) + e END) AS nbsql__entry_points FROM nbsql_entry_points) AS p,
    (SELECT list(key_at ORDER BY i) FILTER (part = 'count' AND second_at IS NULL) AS nbsql__singles,
        list({'key_at': key_at, 'second_at': second_at, 'third_at': third_at} ORDER BY i) FILTER (second_at IS NOT NULL) AS nbsql__joints,
        list(CAST(-1 - i AS BIGINT) ORDER BY second_at IS NOT NULL, i) FILTER (part = 'count') AS nbsql__lookups,
        list({'i': i, 'place': place, 'type': type, 'numeric': "numeric", 'token_pattern': token_pattern, 'reading': reading, 'shortest': shortest, 'ngrams': ngrams,
            'amount': counted_as}) FILTER (reads = 'tokens') AS nbsql__readers,
        bool_or(reads = 'tokens' AND (reading IS NOT NULL OR ngrams > 1 OR counted_as <> 'count')) AS nbsql__reworded FROM nbsql_plan) AS s,
    nbsql_packed_curves AS c
LIMIT 1
)
{%- endmacro %}

{# nbsql_entries, numbered by e so that a bucket's are together, and nbsql_entry_points (e, c, points). Adding one number to
   every class changes no probability, so a dense lookup holds each class's difference from the first. #}
{% macro packed_lookups() -%}
nbsql_viewed AS MATERIALIZED (
    SELECT address, feature, value, width, groups, sparse, mask, max(factor) AS factor, {{ nbsql.bucket('value', 'address', 'mask') }} AS bucket,
        dense_rank() OVER (ORDER BY bucket, value) AS e
    FROM nbsql_channels WHERE value IS NOT NULL GROUP BY address, feature, value, width, groups, sparse, mask
),
nbsql_entries AS MATERIALIZED (SELECT *, max(e) OVER (PARTITION BY bucket) - e AS others FROM (SELECT DISTINCT ON (e) * FROM nbsql_viewed)),
nbsql_entry_points AS MATERIALIZED (
    SELECT e, c, width, sparse, v.factor * points AS points FROM (FROM nbsql_viewed WHERE sparse) AS v JOIN nbsql_channels USING (address, value, width, sparse)
    UNION ALL
    SELECT e, c, width, false, sum(factor * coalesce(m.points, u.points, 0)) - first(sum(factor * coalesce(m.points, u.points, 0))) OVER (PARTITION BY e ORDER BY c)
    FROM (SELECT e, address, feature, value, factor, width, unnest(range(1, width + 1)) AS c FROM nbsql_viewed WHERE NOT sparse) AS v
    LEFT JOIN (SELECT address, feature, c, points FROM nbsql_channels WHERE part = 'count' AND value IS NULL) AS u USING (address, feature, c)
    LEFT JOIN (SELECT address, feature, c, value, points FROM nbsql_channels) AS m USING (address, feature, c, value)
    GROUP BY e, c, width
)
{%- endmacro %}

{# nbsql_packed_curves. A curve is `smooth` if it loses no digits as a polynomial in x - anchor, so that a class's curves are
   one dot product. The others, and all those of a model with groups, are worked out one by one. #}
{% macro packed_curves() -%}
nbsql_anchored AS MATERIALIZED (
    SELECT *, dense_rank() OVER (PARTITION BY smooth ORDER BY i) AS j
    FROM (
        SELECT *, groups = 1 AND max(curve * shift * shift) OVER (PARTITION BY i) <= 1000 AS smooth
        FROM (SELECT *, avg(centre) OVER (PARTITION BY i) AS anchor, centre - anchor AS shift FROM nbsql_channels WHERE part IN ('moments', 'rows'))
    )
),
nbsql_packed_curves AS (
    SELECT list(x_at ORDER BY j) FILTER (smooth) AS nbsql__smooth, list(anchor ORDER BY j) FILTER (smooth) AS nbsql__anchors,
        list(x_at ORDER BY j) FILTER (NOT smooth) AS nbsql__sharp,
        (SELECT list(terms ORDER BY c) FROM (
            SELECT c, list(points + slope * anchor - curve * shift * shift ORDER BY j) || list(slope + 2 * curve * shift ORDER BY j) || list(-curve ORDER BY j) AS terms
            FROM nbsql_anchored WHERE smooth GROUP BY c
        )) AS nbsql__polynomials,
        {{ nbsql.scattered("SELECT ((j - 1) * groups + g) * width + c AS place, {'points': points, 'centre': centre, 'slope': slope, 'curve': curve} AS item FROM nbsql_anchored WHERE NOT smooth",
            '(SELECT coalesce(max(j), 0) FROM nbsql_anchored WHERE NOT smooth) * groups * width') }} AS nbsql__curves
    FROM (SELECT i, j, smooth, min(anchor) AS anchor FROM nbsql_anchored GROUP BY ALL) JOIN nbsql_plan USING (i)
)
{%- endmacro %}
