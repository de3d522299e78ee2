{# Makes the sample from the drawn rows, and deals it to folds. No row may be judged by a model that has counted a
   related row: a copy of it, another row of its entity, another row of its period, or one within
   `gap` of that period. #}

{% macro tune_folds() %}{{ return(5) }}{% endmacro %}

{% macro tune_seed() -%}
(SELECT coalesce(max(TRY_CAST(value AS BIGINT)), 0) FROM nbsql_given WHERE name = 'seed')
{%- endmacro %}

{# Whether the user asked for the latest rows to speak for the model. A search within a fold only goes by their column. #}
{% macro is_forward() %}({{ nbsql.is_given('split_time') }} AND NOT {{ nbsql.is_given('within_fold') }}){% endmacro %}

{# A row for each drawn row, from its `cells`:
     content_hash        a hash of all its values
     row_hash            the same without serial numbers, in which copies may differ
     collision_log_odds  minus the log of the chance that another row would have those values by luck #}
{% macro row_hashes(cells) -%}
WITH nbsql_value_counts AS MATERIALIZED (
    SELECT column_name, value, x, count(*) AS n, sum(count(*)) OVER (PARTITION BY column_name) AS rows
    FROM {{ cells }}
    GROUP BY column_name, value, x
),
nbsql_serial_columns AS (
    SELECT column_name
    FROM nbsql_value_counts
    GROUP BY column_name
    HAVING count(*) = max(rows) AND (
        {{ nbsql.named_like_serial('column_name') }}
        OR bool_and(x % 1 = 0) AND max(x) - min(x) < 2 * count(*)
        OR bool_and(regexp_matches(value, '^([0-9a-fA-F-]{8,}|[A-Za-z]{0,5}[-_]?[0-9]+)$'))
    )
),
nbsql_value_odds AS (
    SELECT
        hash(column_name, value, x) AS value_hash,
        {#- Measurements and sentences agree by luck far less often than their share of a sample suggests. #}
        ln(rows / n) + CASE
            WHEN n < rows / 100 AND (x % 1 <> 0 OR strlen(value) > 40 OR value LIKE '% % % %') THEN 5
            ELSE 0
        END AS log_odds
    FROM nbsql_value_counts
    ANTI JOIN nbsql_serial_columns USING (column_name)
)
SELECT
    drawn_id,
    bit_xor(hash(value_hash)) AS content_hash,
    bit_xor(hash(value_hash)) FILTER (log_odds IS NOT NULL) AS row_hash,
    coalesce(sum(log_odds), 0) AS collision_log_odds
FROM (SELECT drawn_id, hash(column_name, value, x) AS value_hash FROM {{ cells }})
LEFT JOIN nbsql_value_odds USING (value_hash)
GROUP BY drawn_id
{%- endmacro %}

{# One row: the column that dates the rows, if any does. Dates of signing up or of expiry spread wider than those of the
   rows themselves, so of several columns it is the narrowest that spans days. #}
{% macro clock_column(cells, textbook) -%}
WITH nbsql_time_spans AS (
    SELECT column_name, 'time' AS family, {{ nbsql.usual_span() }} AS span
    FROM {{ cells }}
    WHERE column_name IN (SELECT feature FROM {{ textbook }} WHERE part = 'type' AND value = 'time')
    GROUP BY column_name
    HAVING count(DISTINCT x) >= {{ nbsql.tune_folds() }} AND count(x) >= 0.9 * count(*)
)
SELECT first(column_name ORDER BY CASE WHEN span > 2 * 86400 THEN span END NULLS LAST, span DESC, column_name) AS clock
FROM nbsql_time_spans
WHERE {{ nbsql.is_dated('column_name', 'span') }}
{%- endmacro %}

{# The drawn rows, with their `decay` and their weight after it. `time` is now that of the `named_clock`: split_time or else decay_by,
   if it has enough values to make folds of. A search within a fold drops any split that its rows cannot bear. #}
{% macro timed_rows(drawn, textbook) -%}
WITH nbsql_spans AS (
    SELECT
        {{ nbsql.is_forward() }}
            OR (count(DISTINCT time) >= {{ nbsql.tune_folds() }} AND max(time) - min(time) > 2 * coalesce(max(gap), 0)) AS has_split_time,
        count(DISTINCT decay_time) >= {{ nbsql.tune_folds() }} AS has_decay_time,
        count(DISTINCT entity) >= 2 OR NOT {{ nbsql.is_given('within_fold') }} AS has_entities,
        max(decay_time) AS newest_drawn
    FROM {{ drawn }}
)
SELECT
    drawn_id, class_key, group_key,
    CASE
        WHEN has_split_time THEN (SELECT max(value) FROM nbsql_given WHERE name = 'split_time')
        WHEN has_decay_time THEN (SELECT max(value) FROM {{ textbook }} WHERE part = 'decay_by')
    END AS named_clock,
    {#- The search holds weights in single precision. #}
    greatest({{ nbsql.faded('coalesce((newest_drawn - decay_time) / half_life, 0)') }}, 1e-9) AS decay,
    weight * decay AS weight,
    CASE WHEN has_entities THEN entity END AS entity,
    CASE WHEN has_split_time THEN time ELSE decay_time END AS time,
    CASE WHEN has_split_time THEN gap END AS gap,
    CASE WHEN has_split_time THEN {{ nbsql.given_period() }} END AS calendar_period
FROM {{ drawn }}, nbsql_spans, {{ nbsql.decay_of(textbook) }}
{%- endmacro %}

{% macro given_period() -%}
(SELECT max(lower(value)) FROM nbsql_given WHERE name = 'period' AND lower(value) IN ({{ nbsql.literals(nbsql.periods()) }}))
{%- endmacro %}

{# The drawn rows less their copies, shuffled, and numbered from 0 class by class.

   Rows that are equal, label and all, are copies unless luck could have repeated them, as it does in a few columns of
   few values. One of each set is kept, and its class takes over the weight of the others. The shuffle goes by what a
   row holds, so the order in which the rows arrived does not matter. #}
{% macro distinct_rows(drawn, cells, textbook) -%}
WITH nbsql_hashed AS MATERIALIZED (
    SELECT
        drawn_id, class_key, group_key, weight, decay, entity, named_clock, time, gap, calendar_period, collision_log_odds,
        hash(content_hash, class_key, group_key, weight, entity, time) AS content_hash,
        hash(row_hash, group_key, entity, time) AS row_hash
    FROM ({{ nbsql.timed_rows(drawn, textbook) }})
    JOIN ({{ nbsql.row_hashes(cells) }}) USING (drawn_id)
),
nbsql_shuffled AS (
    SELECT
        *,
        md5(concat_ws('/', content_hash, row_number() OVER (PARTITION BY content_hash), {{ nbsql.tune_seed() }})) AS shuffle
    FROM nbsql_hashed
),
nbsql_marked AS (
    SELECT
        *,
        row_number() OVER (equal_rows ORDER BY shuffle) > 1
            AND min(class_key) OVER equal_rows = max(class_key) OVER equal_rows
            AND count(*) OVER equal_rows <= count(*) OVER () / 20
            AND collision_log_odds > ln(count(*) OVER () * count(*) OVER equal_rows / 3) AS is_copy
    FROM nbsql_shuffled
    WINDOW equal_rows AS (PARTITION BY row_hash)
),
nbsql_reweighed AS (
    SELECT
        * REPLACE (weight * sum(weight) OVER own_class / sum(CASE WHEN NOT is_copy THEN weight END) OVER own_class AS weight),
        CAST(sum(CAST(is_copy AS INT)) OVER () AS BIGINT) AS copies
    FROM nbsql_marked
    WINDOW own_class AS (PARTITION BY class_key, group_key)
),
nbsql_clock AS MATERIALIZED ({{ nbsql.clock_column(cells, textbook) }})
SELECT
    CAST(row_number() OVER (ORDER BY class_key, shuffle) - 1 AS INT) AS row_id,
    drawn_id, class_key, group_key, entity, copies, decay, gap, calendar_period,
    {{ nbsql.significant('weight', 7) }} AS weight,
    coalesce(named_clock, clock) AS clock,
    CASE WHEN named_clock IS NULL THEN x ELSE time END AS time
FROM nbsql_reweighed
LEFT JOIN (SELECT drawn_id, x FROM {{ cells }} WHERE column_name = (FROM nbsql_clock)) USING (drawn_id)
CROSS JOIN nbsql_clock
WHERE NOT is_copy
{%- endmacro %}

{# The sample: those rows, each with
     k, group_number  its class from 1, and its group from 0
     fold             from 0. If the rows are dated, the folds are periods of equal weight, and fold 0 is the latest.
     time             NULL unless its fold goes by time
     reach            the folds that no model may judge if it has counted this row: its own, and any within `gap` of it
     usual_weight     what one row weighs. Under decay, that is set by the rows that still count. #}
{% macro dealt_rows(distinct_rows) -%}
{% set folds, seed = nbsql.tune_folds(), nbsql.tune_seed() -%}
WITH nbsql_started AS (
    SELECT *, CASE WHEN calendar_period IS NULL THEN first_time ELSE {{ nbsql.midnight(nbsql.period_start('calendar_period', 'first_time')) }} END AS start
    FROM (SELECT *, {{ nbsql.entity_start('entity', 'time') }} AS first_time FROM {{ distinct_rows }})
),
nbsql_placed AS (
    SELECT
        *,
        least({{ nbsql.equal_period('start', 'entity', folds, seed, 'decay') }}, {{ folds - 1 }}) AS period,
        {{ nbsql.entity_fold('entity', folds, seed) }} AS entity_fold
    FROM nbsql_started
),
nbsql_lifetimes AS (
    {#- A class that lives in one period could not be learnt from the others, so it is dealt as if there were no
        time. #}
    SELECT
        *,
        clock IS NOT NULL
            AND NOT {{ nbsql.is_forward() }}
            AND max(rows_in_period) OVER own_class > greatest(0.8 * sum(decay) OVER own_class, 4) AS is_short_lived
    FROM (SELECT *, sum(decay) OVER (PARTITION BY class_key, period) AS rows_in_period FROM nbsql_placed)
    WINDOW own_class AS (PARTITION BY class_key)
),
nbsql_dealt AS MATERIALIZED (
    SELECT
        row_id, drawn_id, class_key, group_key, weight, decay, entity, clock, gap, is_short_lived, copies,
        CAST(dense_rank() OVER (ORDER BY class_key) AS INT) AS k,
        CAST(dense_rank() OVER (ORDER BY group_key) - 1 AS INT) AS group_number,
        CAST(CASE
            WHEN clock IS NULL OR is_short_lived THEN coalesce(entity_fold, row_id % {{ folds }})
            ELSE dense_rank() OVER (ORDER BY period DESC) - 1
        END AS INT) AS fold,
        CASE WHEN clock IS NOT NULL AND NOT is_short_lived THEN time END AS time,
        avg(weight) OVER () * avg(decay * decay) OVER () / power(avg(decay) OVER (), 2) AS usual_weight
    FROM nbsql_lifetimes
)
SELECT
    * EXCLUDE (spans),
    (1 << fold) | coalesce(list_bit_or([1 << s.fold FOR s IN spans IF time + gap > s.earliest AND time - gap < s.latest]), 0) AS reach
FROM nbsql_dealt, (
    SELECT list(struct_pack(fold, earliest, latest)) AS spans
    FROM (SELECT fold, min(time) AS earliest, max(time) AS latest FROM nbsql_dealt GROUP BY fold)
)
{%- endmacro %}

{# One row that says how the sample was dealt:
     rows, copies     the rows that it has, and the copies that it left out
     folds            how many there are, which is fewer than five if the entities or the times are
     clock, split_by  the columns that the folds go by, if any
     has_gap          whether labels take time to mature
     forward          whether only the latest fold may speak for the model
     tests_trends     whether the folds can tell if a trend over time holds #}
{% macro fold_scheme(sample, budget) -%}
WITH nbsql_dealing AS (
    SELECT
        count(*) AS rows,
        max(copies) AS copies,
        count(DISTINCT fold) AS folds,
        count(entity) AS entities,
        min(clock) AS clock,
        count(gap) > 0 AS has_gap,
        bool_or({{ nbsql.may_be_counted(1) }}) AS has_mature_rows,
        bool_or(is_short_lived) AS has_short_lived_class,
        count(time) > 0
            AND (entities = 0 OR median(time) FILTER (fold = 0) > quantile_cont(time, 0.6)) IS TRUE AS first_fold_is_latest
    FROM {{ sample }}
),
nbsql_splitting AS (
    SELECT max(value) AS split_by, {{ nbsql.is_forward() }} AS forward
    FROM nbsql_given
    WHERE name = 'split_by'
)
SELECT
    CASE
        WHEN hopeless IS NOT NULL OR {{ nbsql.is_given('within_fold') }} THEN d.rows
        WHEN folds < 2 AND {{ nbsql.is_given('period') }}
            THEN {{ nbsql.fail("'Nearly all the rows lie in one period, so none is left to validate on. Choose a shorter one.'") }}
        WHEN folds < 2 OR split_by IS NOT NULL AND entities = 0
            THEN {{ nbsql.fail("'split_by and split_time need a column with at least two different values.'") }}
        WHEN forward AND NOT first_fold_is_latest
            THEN {{ nbsql.fail("'The values of split_by all span the same times, so none is later than the others. Pass split_by or split_time, not both.'") }}
        WHEN NOT has_mature_rows
            THEN {{ nbsql.fail("'With this gap, no label is known before the latest fifth of the rows, so nothing can be validated. It is in days, or in the units of a number.'") }}
        ELSE d.rows
    END AS rows,
    copies,
    folds,
    CASE WHEN first_fold_is_latest THEN clock END AS clock,
    split_by,
    has_gap,
    forward,
    NOT has_short_lived_class AND (clock IS NULL OR first_fold_is_latest) AS tests_trends
FROM nbsql_dealing AS d, nbsql_splitting, {{ budget }}
{%- endmacro %}

{# A row for each class: its k, its class_key, and what one of its rows stands_for (see nbsql.draw_shares). #}
{% macro sample_classes(sample, draw_shares) -%}
SELECT DISTINCT k, class_key, stands_for
FROM {{ sample }}
JOIN {{ draw_shares }} USING (class_key)
{%- endmacro %}
