{# Reasons to doubt a tuned model's score. #}

{# Rows of settings (part, feature, value, n), one for each caution. #}
{% macro cautions(cells, columns, sample, drawn) -%}
WITH nbsql_shown_cells AS MATERIALIZED (
    {#- All that a unique value can give away is that it is there. #}
    SELECT
        column_name, row_id, k,
        CASE WHEN NOT is_unique THEN x END AS x,
        CASE WHEN is_unique THEN hash(value IS NULL) ELSE hash(value, x) END AS value_hash,
        left(value, 40) AS text
    FROM {{ cells }}
    JOIN (SELECT row_id, k FROM {{ sample }}) USING (row_id)
    JOIN (
        SELECT column_name, is_unique
        FROM {{ columns }}
        WHERE family NOT IN ('list', 'embedding', 'map') AND (dropped IS NULL OR has_gaps)
    ) USING (column_name)
),
nbsql_entity_keys AS MATERIALIZED ({{ nbsql.entity_keys('nbsql_shown_cells', columns, sample) }}),
nbsql_doubts AS (
    SELECT
        column_name,
        'predicts the label almost perfectly by itself, so it may be a leak. If it is not known at the time of a prediction, name it in exclude.' AS doubt
    FROM ({{ nbsql.leaks('nbsql_shown_cells', sample) }})
    UNION ALL
    SELECT
        column_name,
        'looks like the key of something that has several rows. To learn how the model does on new ones, name it as split_by.'
    FROM nbsql_entity_keys
    WHERE is_key AND NOT {{ nbsql.is_given('split_by') }}
    QUALIFY rank() OVER (ORDER BY column_name) <= 3
    UNION ALL
    SELECT
        column_name,
        'shows the same entities at several times. If a label covers the days after its row, their labels overlap and the score is too good: pass those days as gap, with split_time. If not, pass a gap of 0.'
    FROM ({{ nbsql.recurring_entity('nbsql_shown_cells', 'nbsql_entity_keys', sample, drawn) }})
    WHERE NOT {{ nbsql.is_given('split_by') }} AND NOT {{ nbsql.is_given('gap') }}
)
SELECT 'caution' AS part, '' AS feature, 'Column "' || column_name || '" ' || doubt AS value, CAST(NULL AS DOUBLE) AS n
FROM nbsql_doubts
QUALIFY rank() OVER (PARTITION BY doubt ORDER BY column_name) <= 10
{%- endmacro %}

{# The columns in whose order the class changes from row to row a tenth as often as by chance. A category's first row
   has no neighbour to differ from, but a category with a single row says nothing, and counts as a change. A few
   thousand rows show that. #}
{% macro leaks(cells, sample) -%}
WITH nbsql_some_rows AS (
    SELECT row_id, least(count(*) OVER (PARTITION BY k), greatest(5000 // max(k) OVER (), 20)) AS class_size
    FROM {{ sample }}
    QUALIFY row_number() OVER (PARTITION BY k ORDER BY row_id) <= class_size
),
nbsql_class_changes AS (
    SELECT
        column_name, k, class_size,
        CASE
            WHEN x IS NOT NULL AND lag(x) OVER sorted IS NOT NULL OR value_hash = lag(value_hash) OVER sorted
                THEN k <> lag(k) OVER sorted
            ELSE x IS NULL AND value_hash IS DISTINCT FROM lead(value_hash) OVER sorted
        END AS is_change
    FROM {{ cells }}
    JOIN nbsql_some_rows USING (row_id)
    WINDOW sorted AS (PARTITION BY column_name ORDER BY x, value_hash, hash(row_id))
)
SELECT column_name
FROM nbsql_class_changes
GROUP BY column_name
HAVING count(*) >= 30 AND count(*) FILTER (is_change) - count(DISTINCT k) + 1 < 0.1 * (count(*) - avg(class_size)) - 1
{%- endmacro %}

{% macro named_like_key(name) -%}
({{ nbsql.named_like_id(name) }} OR regexp_matches(
    lower({{ name }}), '^(customer|client|patient|user|account|member|device|session|subject)[_ ]?(id|no|num|number|key|code|name)?$'
))
{%- endmacro %}

{% macro named_like_amount(name) -%}
regexp_matches(lower({{ name }}), '(price|charge|cost|amount|total|balance|salary|income|revenue|cents|(^|[^a-z])(fee|fare|rate))s?([^a-z]|$)')
{%- endmacro %}

{# (column_name, is_key): the columns that tell entities apart. One has many values, which repeat, and it is named or spelt
   like a key. Or else two rows with the same value are far more alike, in another column or in their class, than two rows
   with neighbouring values, and those are hardly alike at all, as they would be if one column were worked out from the
   other. A measurement or an amount can do that too, but is no key to split by. #}
{% macro entity_keys(cells, columns, sample) -%}
WITH nbsql_repeating AS MATERIALIZED (
    SELECT
        column_name,
        (is_whole OR family = 'text') AND NOT {{ nbsql.named_like_amount('column_name') }} AS is_typed_like_key,
        different >= greatest(present / 200, 50) AS has_many_values,
        {{ nbsql.named_like_key('column_name') }} AS is_named_like_key
    FROM {{ columns }}
    WHERE family IN ('text', 'number')
        AND reads <> 'tokens'
        AND NOT is_unique
        AND different >= 20
        AND present - different >= greatest(20, present / 50)
        AND NOT {{ nbsql.named_in('split_time', 'column_name') }}
    QUALIFY row_number() OVER (ORDER BY is_named_like_key DESC, family DESC, is_whole DESC, different DESC, column_name) <= 10
),
nbsql_neighbours AS (
    SELECT
        column_name AS key_name,
        row_id,
        lag(row_id) OVER sorted AS neighbour,
        value_hash = lag(value_hash) OVER sorted AS has_same_key
    FROM {{ cells }}
    WHERE column_name IN (SELECT column_name FROM nbsql_repeating WHERE has_many_values AND NOT is_named_like_key)
        AND text IS NOT NULL
    WINDOW sorted AS (PARTITION BY column_name ORDER BY x, text, value_hash, hash(row_id))
),
nbsql_some_pairs AS MATERIALIZED (
    SELECT key_name, has_same_key, row_id AS pair, unnest([row_id, neighbour]) AS row_id
    FROM (
        FROM nbsql_neighbours
        WHERE neighbour IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY key_name, has_same_key ORDER BY hash(row_id), row_id) <= 200
    )
),
nbsql_pair_gaps AS (
    SELECT
        key_name, column_name, has_same_key,
        CASE WHEN count(x) = 2 THEN max(x) - min(x) ELSE CAST(min(value_hash) <> max(value_hash) AS INT) END AS gap,
        min(x) AS x
    FROM nbsql_some_pairs
    JOIN (
        SELECT column_name, row_id, x, value_hash
        FROM {{ cells }}
        UNION ALL
        SELECT '', row_id, NULL, k
        FROM {{ sample }}
    ) USING (row_id)
    WHERE column_name <> key_name
    GROUP BY key_name, column_name, has_same_key, pair
),
nbsql_binding_keys AS (
    SELECT key_name
    FROM nbsql_pair_gaps
    GROUP BY key_name, column_name
    HAVING count(*) FILTER (has_same_key) >= 50
        AND avg(gap) FILTER (has_same_key) < 0.1 * avg(gap) FILTER (NOT has_same_key)
        AND avg(sign(gap)) FILTER (NOT has_same_key) > 0.3
        AND avg(gap) FILTER (NOT has_same_key) > 0.25 * coalesce(stddev_pop(x), 0)
),
nbsql_spelt_like_keys AS (
    SELECT column_name
    FROM {{ cells }}
    SEMI JOIN (FROM nbsql_repeating WHERE has_many_values) USING (column_name)
    GROUP BY column_name
    HAVING bool_and(regexp_matches(text, '^[A-Za-z]\S*\d{3}\S*$|@'))
)
SELECT column_name, is_named_like_key OR is_typed_like_key AS is_key
FROM nbsql_repeating
WHERE is_named_like_key OR column_name IN (FROM nbsql_binding_keys UNION ALL FROM nbsql_spelt_like_keys)
{%- endmacro %}

{# At most one column_name: a column whose values recur at different times, among the `keys` and the excluded columns. One
   that may be no key must also show that a row's class follows that of the last row with its value. #}
{% macro recurring_entity(cells, keys, sample, drawn) -%}
WITH nbsql_dated_rows AS MATERIALIZED (
    SELECT row_id, k, time, excluded
    FROM (SELECT row_id, drawn_id, k, time FROM {{ sample }} WHERE time IS NOT NULL)
    JOIN (SELECT drawn_id, excluded FROM {{ drawn }}) USING (drawn_id)
),
nbsql_key_cells AS (
    SELECT column_name, is_key, row_id, d.k, time, x, text, value_hash
    FROM {{ cells }}
    JOIN {{ keys }} USING (column_name)
    JOIN nbsql_dated_rows AS d USING (row_id)
    WHERE text IS NOT NULL
    UNION ALL
    SELECT
        g.value, {{ nbsql.named_like_key('g.value') }}, row_id, k, time,
        TRY_CAST(excluded[g.place] AS DOUBLE), excluded[g.place], hash(excluded[g.place])
    FROM nbsql_dated_rows, nbsql_given AS g
    WHERE g.name = 'exclude' AND excluded[g.place] IS NOT NULL
),
nbsql_successions AS (
    SELECT
        column_name, is_key,
        value_hash = lag(value_hash) OVER sorted AS has_same_key,
        has_same_key AND time > lag(time) OVER sorted AS recurs,
        CAST(k <> lag(k) OVER sorted AS INT) AS is_change
    FROM nbsql_key_cells
    WINDOW sorted AS (PARTITION BY column_name ORDER BY x, text, value_hash, time, hash(row_id))
),
nbsql_recurrences AS (
    SELECT
        column_name, is_key,
        count(*) AS rows,
        count(*) FILTER (recurs) AS recurrences,
        count(*) FILTER (NOT has_same_key) AS strangers,
        avg(is_change) FILTER (recurs) AS own_changes,
        avg(is_change) FILTER (NOT has_same_key) AS usual_changes
    FROM nbsql_successions
    GROUP BY column_name, is_key
)
SELECT column_name
FROM nbsql_recurrences
WHERE strangers >= 19
    AND recurrences >= greatest(20, rows / 50)
    AND (is_key OR usual_changes - own_changes > 3 * sqrt(usual_changes * (1 / recurrences + 1 / strangers)))
ORDER BY is_key DESC, column_name
LIMIT 1
{%- endmacro %}
