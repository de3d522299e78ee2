{# The terms of search.sql's candidates, laid out for fit.sql. A pool has a row for each part m, candidate f and block of scored
   rows. Its list `terms` holds, for each row and rival class, how much more the candidate gives the rival than the row's own class. #}

{# A pool from `long`: (m, f, place, k, term), for every scored row and class. #}
{% macro pooled_terms(long) -%}
SELECT m, f, block, list_transform(rivals, lambda nbsql__r, nbsql__i: CAST(least(greatest(terms[nbsql__r] - terms[owns[nbsql__i]], -1e6), 1e6) AS FLOAT)) AS terms
FROM (
    SELECT m, f, CAST(place // block_rows AS INT) AS block, list(CAST(term AS DOUBLE) ORDER BY place * classes + k) AS terms FROM ({{ long }}), nbsql_scale GROUP BY ALL
) JOIN nbsql_pairs USING (block)
{%- endmacro %}

{# A setting of a candidate, or else the model's. #}
{% macro candidate_setting(part, settings='settings') -%}
coalesce(list_filter({{ settings }}, lambda nbsql__s: nbsql__s.part = '{{ part }}')[1].n, (SELECT max(n) FROM nbsql_defined WHERE part = '{{ part }}'))
{%- endmacro %}

{% macro single_terms() -%}
{% set hits = 'SELECT m, f, r.*, code FROM nbsql_codes JOIN nbsql_rows AS r USING (row), nbsql_parts WHERE f IN (SELECT f FROM nbsql_singles WHERE single OR textbook)' -%}
{% set long %}FROM ({{ nbsql.class_terms() }})
UNION ALL FROM ({{ nbsql.counted_terms(hits, '(SELECT f, ' ~ nbsql.candidate_setting('alpha') ~ ' AS alpha FROM nbsql_singles)', false) }})
UNION ALL FROM ({{ nbsql.curved_terms() }})
UNION ALL SELECT m, t.* FROM ({{ nbsql.text_terms() }}) AS t, nbsql_parts{% endset -%}
{{ nbsql.pooled_terms(long) }}
{%- endmacro %}

{# `joints` has (m, f, members). #}
{% macro joint_terms(joints) -%}
{% set hits = 'SELECT m, f, r.* EXCLUDE (codes), ' ~ nbsql.joint_code() ~ ' AS code FROM nbsql_members AS r, (SELECT m, f, ' ~ nbsql.member_places() ~ ' FROM ' ~ joints ~ ')' -%}
{{ nbsql.pooled_terms(nbsql.counted_terms(hits, '(SELECT f, ' ~ nbsql.candidate_setting('alpha', nbsql.row_smoothing()) ~ ' AS alpha FROM ' ~ joints ~ ')', true)) }}
{%- endmacro %}

{% macro member_places() %}members[1] AS first_at, members[2] AS second_at, members[3] AS third_at{% endmacro %}
{% macro joint_code() %}codes[first_at] + {{ nbsql.few_values() }} * (codes[second_at] + {{ nbsql.few_values() }} * coalesce(codes[third_at], 0)){% endmacro %}

{# The prior and the biases. A model that leaves the prior out does not make up for the way that rare classes were drawn. #}
{% macro class_terms() -%}
WITH nbsql_seen AS (SELECT m * groups + g AS slot, k, weight FROM nbsql_rows, nbsql_parts, nbsql_scale WHERE fold <> m)
SELECT m, -1 AS f, place, c.k, CASE WHEN points IS NULL THEN -1e6 WHEN {{ nbsql.with_prior() }} THEN points ELSE -ln(stands_for) END AS term
FROM (SELECT m, place, m * groups + g AS slot FROM nbsql_rows, nbsql_parts, nbsql_scale WHERE scored) CROSS JOIN nbsql_classes AS c
LEFT JOIN ({{ nbsql.prior_terms() }}) USING (slot, k)
UNION ALL
SELECT m, f, place, c.k, CAST(f = -2 - c.k AS INT) FROM nbsql_rows, nbsql_parts, nbsql_classes AS c, nbsql_singles WHERE scored AND f < -1
{%- endmacro %}

{# Of `hits`, which has m, f, the columns of nbsql_rows, and each row's code. `alphas` has (f, alpha). #}
{% macro counted_terms(hits, alphas, joint) -%}
{% set levels, parts = nbsql.few_values(), nbsql.tune_folds() + 1 -%}
WITH nbsql_hits AS MATERIALIZED (
    SELECT m, f, CASE WHEN lot = own_lot THEN place END AS place, k, weight, fold NOT IN (m, lot) AS counted,
        ((CAST(f AS BIGINT) * {{ parts }} + m) * {{ parts }} + lot) * groups + g AS slot, (slot << 20) + code AS cell, code
    FROM ({{ hits }}), nbsql_scale, nbsql_lots WHERE counted OR lot = own_lot
),
nbsql_seen AS NOT MATERIALIZED (SELECT cell, k, weight FROM nbsql_hits WHERE counted AND cell IS NOT NULL),
nbsql_keys AS MATERIALIZED (
    SELECT cell, slot, alpha, code % {{ levels }} AS key1, code // {{ levels }} % {{ levels }} AS key2, code // {{ levels }} // {{ levels }} AS key3, times
    FROM (SELECT cell, any_value(slot) AS slot, any_value(f) AS f, any_value(code) AS code, count(*) AS times FROM nbsql_hits WHERE counted GROUP BY cell) JOIN {{ alphas }} USING (f)
),
nbsql_found AS MATERIALIZED ({{ nbsql.discrete_terms(joint, '(SELECT classes FROM nbsql_scale)') }})
{#- A value that no other row has is unseen. #}
SELECT m, f, place, c.k, CASE WHEN known THEN coalesce(CASE WHEN counted AND c.k = h.k THEN t.left_out ELSE t.term END, u.term) ELSE 0 END AS term
FROM (SELECT m, f, place, k, counted, h.slot, cell, times > CAST(counted AS INT) AS known FROM nbsql_hits AS h LEFT JOIN nbsql_keys USING (cell) WHERE place IS NOT NULL) AS h
CROSS JOIN nbsql_classes AS c
LEFT JOIN nbsql_found AS t ON t.cell = h.cell AND t.k = c.k
LEFT JOIN (FROM nbsql_found WHERE cell < 0) AS u ON u.cell = -1 - h.slot AND u.k = c.k
{%- endmacro %}

{% macro curved_terms() -%}
{% set names, parts = nbsql.kinds_that_read(['number']), nbsql.tune_folds() + 1 -%}
WITH nbsql_curved AS MATERIALIZED (
    SELECT (f * {{ parts }} + m) * {{ parts }} + lot AS feature, m, lot, f, feature AS name, kind, {{ nbsql.candidate_setting('alpha') }} AS alpha, {{ nbsql.candidate_setting('var_smoothing') }} AS var_smoothing
    FROM nbsql_singles, nbsql_parts, nbsql_lots WHERE kind IN ({{ nbsql.literals(names) }}) AND (single OR textbook)
),
nbsql_seen AS MATERIALIZED (
    SELECT CASE WHEN lot = own_lot THEN (CAST(c.feature AS BIGINT) << 20) + place END AS place, c.feature, g AS group_key, x, k, CASE WHEN fold NOT IN (m, lot) THEN weight ELSE 0 END AS weight
    FROM nbsql_sights AS s JOIN nbsql_rows USING (row) JOIN nbsql_curved AS c ON c.name = s.feature WHERE x IS NOT NULL
)
SELECT m, f, r.place, c.k, coalesce(term, 0) AS term
FROM (SELECT m, f, place, (CAST(feature AS BIGINT) << 20) + place AS address FROM nbsql_rows JOIN nbsql_curved ON lot = own_lot WHERE scored) AS r CROSS JOIN nbsql_classes AS c
LEFT JOIN ({{ nbsql.number_terms(names, '(SELECT classes FROM nbsql_scale)') }}) AS t ON t.place = r.address AND t.k = c.k
{%- endmacro %}

{# (f, place, k, term), the same in every part: each row is scored by the other folds. A group here is one way to read, in one
   group of the model, for one fold. #}
{% macro text_terms() -%}
{% set folds, names = nbsql.tune_folds(), nbsql.kinds_that_read(['tokens']) -%}
WITH nbsql_wordy AS MATERIALIZED (FROM nbsql_singles WHERE way IS NOT NULL AND (single OR textbook)),
nbsql_homes AS MATERIALIZED (SELECT way, g, CAST(row_number() OVER () * {{ folds }} AS INT) AS home FROM (SELECT DISTINCT way FROM nbsql_wordy), (SELECT DISTINCT g FROM nbsql_rows)),
nbsql_each_fold AS (SELECT CAST(unnest(range({{ folds }})) AS INT) AS held),
nbsql_placed AS MATERIALIZED (
    {#- A token's number leaves room for its fold. #}
    SELECT home, fold, k, place, weight, amount, CAST(hash(token, home) >> 8 AS BIGINT) * {{ folds }} AS token FROM nbsql_held JOIN nbsql_rows USING (row) JOIN nbsql_homes USING (way, g)
),
nbsql_seen AS (
    SELECT home + held AS group_key, token + held AS token, k, amount
    FROM (SELECT home, fold, token, k, sum(amount * weight) AS amount FROM nbsql_placed GROUP BY ALL), nbsql_each_fold WHERE fold <> held
),
nbsql_present AS MATERIALIZED (
    SELECT home, fold, k, place, weight, s.value IS NOT NULL AS present
    FROM nbsql_rows AS r JOIN nbsql_homes AS h USING (g) LEFT JOIN nbsql_sights AS s ON s.row = r.row AND s.feature = h.way
),
nbsql_documents AS (SELECT home + held AS group_key, k, CASE WHEN present THEN weight ELSE 0 END AS weight FROM nbsql_present, nbsql_each_fold WHERE fold <> held),
nbsql_wanted AS MATERIALIZED (SELECT place, home + fold AS group_key, token + fold AS token, amount FROM nbsql_placed WHERE place IS NOT NULL),
nbsql_estimators AS MATERIALIZED (
    SELECT f AS feature, home + held AS group_key, kind, {{ nbsql.candidate_setting('alpha') }} AS alpha, list_contains([s.part FOR s IN settings], 'focus') AS focus
    FROM nbsql_wordy JOIN nbsql_homes USING (way), nbsql_each_fold
),
nbsql_found AS MATERIALIZED ({{ nbsql.token_terms(names) }}),
nbsql_floors AS MATERIALIZED (
    SELECT feature, group_key, k, coalesce(sum(points) FILTER (token = -1), 0) AS per_token, coalesce(sum(points) FILTER (token = -2), 0) AS per_document
    FROM nbsql_found WHERE token < 0 GROUP BY ALL
),
nbsql_lifts AS MATERIALIZED (
    SELECT token, feature, k, factor * (points - per_token) AS lift FROM nbsql_found JOIN nbsql_floors USING (feature, group_key, k) WHERE token >= 0
    UNION ALL SELECT token, feature, -1, max(factor) FROM nbsql_found WHERE token >= 0 GROUP BY ALL
),
nbsql_sums AS MATERIALIZED (SELECT place, feature, k, sum(amount * lift) AS lift FROM nbsql_wanted JOIN nbsql_lifts USING (token) GROUP BY ALL)
SELECT feature AS f, place, k, coalesce(s.lift, 0) + coalesce(known * per_token, 0) + coalesce(CASE WHEN present THEN per_document END, 0) AS term
FROM (SELECT place, present, feature, group_key FROM nbsql_present JOIN nbsql_estimators ON group_key = home + fold WHERE place IS NOT NULL)
LEFT JOIN (SELECT place, feature, lift AS known FROM nbsql_sums WHERE k = -1) USING (place, feature)
CROSS JOIN (SELECT k FROM nbsql_classes)
LEFT JOIN nbsql_floors USING (feature, group_key, k) LEFT JOIN nbsql_sums AS s USING (place, feature, k)
{%- endmacro %}
