{# Reasons to doubt a tuned model's score, as rows of settings. They read nbsql_cells, nbsql_verdicts, nbsql_sample and nbsql_given. #}

{% macro cautions() -%}
WITH nbsql_values AS MATERIALIZED (
    SELECT feature, row, k, x, hash(value, x) AS seen FROM nbsql_cells JOIN nbsql_sample USING (row)
    WHERE feature IN (SELECT name FROM nbsql_verdicts WHERE dropped IS NULL AND NOT lone)
)
SELECT 'caution' AS part, '' AS feature, 'Column "' || feature || '" ' || doubt AS value, CAST(NULL AS DOUBLE) AS n FROM (
    SELECT feature, 'predicts the label almost perfectly by itself, so it may be a leak. If it is not known at the time of a prediction, name it in exclude.' AS doubt
    FROM ({{ nbsql.leaks() }})
    UNION ALL
    SELECT feature, 'looks like the key of something that has several rows. To learn how the model does on new ones, name it as split_by.'
    FROM ({{ nbsql.entity_keys() }}) WHERE NOT {{ nbsql.is_given('split_by') }}
    QUALIFY row_number() OVER (ORDER BY feature) <= 3
)
QUALIFY row_number() OVER (PARTITION BY doubt ORDER BY feature) <= 10
{%- endmacro %}

{# In a leak's order, the class changes from row to row a tenth as often as by chance. A category's first row has no neighbour, but one
   that is its only row says nothing. A few thousand rows of each class show that. #}
{% macro leaks() -%}
SELECT feature FROM (
    SELECT feature, k, CASE WHEN x IS NOT NULL AND lag(x) OVER sorted IS NOT NULL OR seen = lag(seen) OVER sorted THEN k <> lag(k) OVER sorted
        ELSE x IS NULL AND seen IS DISTINCT FROM lead(seen) OVER sorted END AS changes
    FROM nbsql_values SEMI JOIN (FROM nbsql_sample QUALIFY row_number() OVER (PARTITION BY k ORDER BY row) <= greatest(5000 // (max(k) OVER () + 1), 20)) USING (row)
    WINDOW sorted AS (PARTITION BY feature ORDER BY x, seen, hash(row))
) JOIN (SELECT k, least(count(*), greatest(5000 // count(*) OVER (), 20)) AS size FROM nbsql_sample GROUP BY k) USING (k)
GROUP BY feature HAVING count(*) >= 30 AND count(*) FILTER (changes) - count(DISTINCT k) + 1 < 0.1 * (count(*) - avg(size)) - 1
{%- endmacro %}

{# A key has many values, which repeat. It is named like one, or its rows agree in other columns that vary. #}
{% macro entity_keys() -%}
WITH nbsql_repeated AS MATERIALIZED (
    SELECT name AS feature, family, different, different >= present / 200 AND different >= CASE family WHEN 'text' THEN 50 ELSE 100 END AS many,
        {{ nbsql.named_like_id('name') }} OR regexp_matches(lower(name), '^(customer|client|patient|user|account|member|device|session|subject)[_ ]?(id|no|num|number|key|code|name)?$') AS named
    FROM nbsql_verdicts WHERE (whole OR reads = 'category' AND family <> 'time' AND NOT prose) AND dropped IS NULL AND different >= 20 AND present - different >= 20
    QUALIFY row_number() OVER (ORDER BY named DESC, different DESC, name) <= 10
),
nbsql_siblings AS (
    SELECT feature AS key_name, row, lag(row) OVER (PARTITION BY feature, seen ORDER BY hash(row)) AS other FROM nbsql_values
    WHERE feature IN (SELECT feature FROM nbsql_repeated WHERE many AND NOT named) AND seen <> hash(CAST(NULL AS VARCHAR), CAST(NULL AS DOUBLE))
),
nbsql_fixed AS (
    SELECT key_name FROM (
        SELECT key_name, feature, min(seen) AS seen, min(seen) = max(seen) AS agree
        FROM (
            SELECT key_name, row AS pair, unnest([row, other]) AS row FROM (FROM nbsql_siblings WHERE other IS NOT NULL QUALIFY row_number() OVER (PARTITION BY key_name ORDER BY hash(row)) <= 200)
        ) JOIN nbsql_values USING (row) WHERE feature <> key_name GROUP BY key_name, feature, pair
    ) GROUP BY key_name, feature HAVING avg(CAST(agree AS INT)) > 0.95 AND entropy(seen) > 0.8
)
SELECT feature FROM nbsql_repeated AS r
WHERE named OR (SELECT count(*) FROM nbsql_fixed WHERE key_name = r.feature) >= CASE family WHEN 'text' THEN 1 ELSE 2 END
    OR many AND feature IN (SELECT feature FROM nbsql_cells GROUP BY feature HAVING bool_and(regexp_matches(value, '^\S*\d\d\S*$|@')) AND count(x) = 0)
{%- endmacro %}
