{# Reasons to doubt a tuned model's score, as rows of settings. They read nbsql_cells, nbsql_verdicts, nbsql_sample and nbsql_given. #}

{% macro cautions() -%}
WITH nbsql_values AS MATERIALIZED (
    {#- All that a unique value can give away is that it is there. #}
    SELECT feature, row, k, CASE WHEN NOT lone THEN x END AS x, CASE WHEN lone THEN hash(value IS NULL) ELSE hash(value, x) END AS seen, value IS NOT NULL AS present, left(value, 40) AS text
    FROM nbsql_cells JOIN nbsql_sample USING (row) JOIN (SELECT name AS feature, lone FROM nbsql_verdicts WHERE dropped IS NULL OR gappy) USING (feature)
)
SELECT 'caution' AS part, '' AS feature, 'Column "' || feature || '" ' || doubt AS value, CAST(NULL AS DOUBLE) AS n FROM (
    SELECT feature, 'predicts the label almost perfectly by itself, so it may be a leak. If it is not known at the time of a prediction, name it in exclude.' AS doubt
    FROM ({{ nbsql.leaks() }})
    UNION ALL
    SELECT feature, 'looks like the key of something that has several rows. To learn how the model does on new ones, name it as split_by.'
    FROM ({{ nbsql.entity_keys() }}) WHERE NOT {{ nbsql.is_given('split_by') }}
    QUALIFY row_number() OVER (ORDER BY likely DESC, feature) <= CASE WHEN likely THEN 3 ELSE 1 END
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

{# A key has many values, which repeat. It is named or spelt like one. Or else two rows with the same value are far more alike, in
   another column or in their class, than two with neighbouring values. #}
{% macro entity_keys() -%}
WITH nbsql_repeated AS MATERIALIZED (
    SELECT name AS feature, different >= greatest(present / 200, 50) AS many,
        {{ nbsql.named_like_id('name') }} OR regexp_matches(lower(name), '^(customer|client|patient|user|account|member|device|session|subject)[_ ]?(id|no|num|number|key|code|name)?$') AS named
    FROM nbsql_verdicts
    WHERE family IN ('text', 'number') AND reads <> 'tokens' AND NOT lone AND different >= 20 AND present - different >= greatest(20, present / 50) AND NOT {{ nbsql.named_in('split_time', 'name') }}
    QUALIFY row_number() OVER (ORDER BY named DESC, family DESC, whole DESC, different DESC, name) <= 10
),
nbsql_neighbours AS MATERIALIZED (
    SELECT key_name, same, row AS pair, unnest([row, other]) AS row FROM (
        SELECT feature AS key_name, row, lag(row) OVER sorted AS other, seen = lag(seen) OVER sorted AS same FROM nbsql_values
        WHERE feature IN (SELECT feature FROM nbsql_repeated WHERE many AND NOT named) AND present WINDOW sorted AS (PARTITION BY feature ORDER BY x, text, seen, hash(row))
    ) WHERE other IS NOT NULL QUALIFY row_number() OVER (PARTITION BY key_name, same ORDER BY hash(pair)) <= 200
),
nbsql_binding AS (
    SELECT key_name FROM (
        SELECT key_name, feature, same, CASE WHEN count(x) = 2 THEN max(x) - min(x) ELSE CAST(min(seen) <> max(seen) AS INT) END AS gap
        FROM nbsql_neighbours JOIN (SELECT feature, row, x, seen FROM nbsql_values UNION ALL SELECT '', row, NULL, k FROM nbsql_sample) USING (row)
        WHERE feature <> key_name GROUP BY key_name, feature, same, pair
    ) GROUP BY key_name, feature
    HAVING avg(gap) FILTER (same) < 0.1 * avg(gap) FILTER (NOT same) AND avg(sign(gap)) FILTER (NOT same) > 0.3 AND count(*) FILTER (same) >= 50
)
SELECT feature, named OR feature IN (SELECT name FROM nbsql_verdicts WHERE whole OR family = 'text') AS likely FROM nbsql_repeated
WHERE named OR feature IN (FROM nbsql_binding) OR many AND feature IN (SELECT feature FROM nbsql_values GROUP BY feature HAVING bool_and(regexp_matches(text, '^[A-Za-z]\S*\d{3}\S*$|@')))
{%- endmacro %}
