{# Deals the sample to folds, so that a row is never judged by a model that has counted its like: a copy of it, another row of its
   entity, or one of its own period. #}

{% macro tune_folds() %}{{ return(5) }}{% endmacro %}

{# Numbers `rows` from 0, class by class. They have nbsql__class, nbsql__group, nbsql__weight, the columns of nbsql.split_columns, and
   nbsql__content, a hash of the row: the shuffle goes by that, so that it does not matter in what order the rows arrived. #}
{% macro shuffled(rows, seed) -%}
SELECT * EXCLUDE (nbsql__place), CAST(row_number() OVER (ORDER BY nbsql__class, nbsql__place) - 1 AS INT) AS nbsql__position
FROM (SELECT *, md5(concat_ws('/', nbsql__content, row_number() OVER (PARTITION BY nbsql__content), {{ seed }})) AS nbsql__place FROM ({{ rows }}))
{%- endmacro %}

{# The same for a source whose columns are known. `names` are the model's. #}
{% macro shuffled_rows(source, outline, names, seed) -%}
{% set rows %}SELECT *, {{ nbsql.key(nbsql.label_column(source, outline)) }} AS nbsql__class, {{ nbsql.group_key(source, outline) }} AS nbsql__group,
        {{ nbsql.as_real(nbsql.row_weight(source, outline)) }} AS nbsql__weight,
        hash({% for name in names %}{{ nbsql.model_column(source, outline, name).sql }}{{ ', ' if not loop.last else '' }}{% endfor %}) AS nbsql__content
    FROM {{ source.sql }} AS nbsql_source{% endset -%}
{{ nbsql.shuffled(rows, seed | int) }}
{%- endmacro %}

{# What each row shows in some columns, from nbsql_cells (see nbsql.studied) and nbsql_given:
     print, surprise  a hash of its values, and minus the log of the chance that they would meet. A serial is no part of either.
     clock, time      the column that dates the rows, if there is one, and its value. Dates of signing up or of expiry spread wider
                      than those of the rows, so of several it is the narrowest that spans days. That one has the most `fitness`. #}
{% macro traits() -%}
WITH nbsql_tallies AS MATERIALIZED (SELECT feature, value, x, count(*) AS n, sum(count(*)) OVER (PARTITION BY feature) AS rows FROM nbsql_cells GROUP BY feature, value, x),
nbsql_outlines AS MATERIALIZED (
    SELECT feature, count(*) = max(rows) AND ({{ nbsql.named_like_serial('feature') }} OR bool_and(x % 1 = 0) AND max(x) - min(x) < 2 * count(*)
        OR bool_and(regexp_matches(value, '^([0-9a-fA-F-]{8,}|[A-Za-z]{0,5}[-_]?[0-9]+)$'))) IS TRUE AS serial
    FROM nbsql_tallies GROUP BY feature
),
nbsql_clock AS (
    SELECT first(feature ORDER BY fitness DESC, feature) AS clock, max(fitness) AS fitness FROM (
        SELECT feature, family, {{ nbsql.usual_span() }} AS span, CASE WHEN span > 2 * 86400 THEN 1 / span ELSE -1 / (span + 1) END AS fitness
        FROM nbsql_cells JOIN (SELECT feature, value AS family FROM nbsql_defined WHERE part = 'type' AND value = 'time') USING (feature)
        GROUP BY feature, family HAVING count(DISTINCT x) >= {{ nbsql.tune_folds() }} AND count(x) >= 0.9 * count(*)
    ) WHERE {{ nbsql.is_dated('feature', 'span') }}
)
SELECT row, any_value(clock) AS clock, any_value(fitness) AS fitness, max(x) FILTER (feature = clock) AS time, bit_xor(seen) FILTER (NOT serial) AS print,
    sum(surprise) FILTER (NOT serial) AS surprise
FROM (SELECT row, feature, x, hash(feature, value, x) AS seen FROM nbsql_cells) LEFT JOIN (
    {#- Measurements and sentences agree by chance far less often than their share of a sample suggests. #}
    SELECT hash(feature, value, x) AS seen, serial, ln(rows / n) + CASE WHEN n < rows / 100 AND (x % 1 <> 0 OR strlen(value) > 40 OR value LIKE '% % % %') THEN 5 ELSE 0 END AS surprise
    FROM nbsql_tallies JOIN nbsql_outlines USING (feature)
) USING (seen), nbsql_clock GROUP BY row
{%- endmacro %}

{# The rows that the search keeps, from `shuffled` and nbsql_traits: those of nbsql.traits, for each batch of columns.

   Rows that are equal, label and all, are copies unless chance could have repeated them, as it does in a few columns of few values.
   One of each set is kept, and its class shares the weight of the others. A row is:
     row, was                     its number from 0, and its nbsql__position
     k, class_key, g, weight      its class, group and weight
     fold                         with a time, fold 0 is the latest fifth
     entity, time, clock, copies  what nbsql.scheme reads #}
{% macro dealt(shuffled, seed) -%}
{% set folds = nbsql.tune_folds() -%}
WITH nbsql_printed AS MATERIALIZED (
    SELECT nbsql__position AS was, nbsql__class AS class_key, nbsql__group AS group_key, nbsql__weight AS weight, nbsql__entity AS entity,
        coalesce(split_time, clock) AS clock, CASE WHEN split_time IS NULL THEN time ELSE nbsql__time END AS time,
        {#- Lists and maps have no cells. #}
        hash(print, nbsql__group, nbsql__entity, nbsql__time, CASE WHEN tokens THEN nbsql__content END) AS print, coalesce(surprise, 0) + CASE WHEN tokens THEN 20 ELSE 0 END AS surprise
    FROM (SELECT COLUMNS('^nbsql__') FROM {{ shuffled }}) LEFT JOIN (
        SELECT row AS nbsql__position, bit_xor(print) AS print, sum(surprise) AS surprise, arg_max(clock, fitness) AS clock, arg_max_null(time, fitness) AS time FROM nbsql_traits GROUP BY row
    ) USING (nbsql__position), (SELECT max(value) AS split_time FROM nbsql_given WHERE name = 'split_time'),
        (SELECT count(*) > 0 AS tokens FROM nbsql_defined WHERE part = 'type' AND value IN ('list', 'map'))
),
nbsql_repeats AS (
    SELECT print, min(was) AS original, min(class_key) = max(class_key) AND count(*) <= sum(count(*)) OVER () / 20
        AND min(surprise) > ln(sum(count(*)) OVER () * count(*) / 3) AS copied
    FROM nbsql_printed GROUP BY print
),
nbsql_marked AS MATERIALIZED (SELECT *, was = original OR NOT copied AS kept FROM nbsql_printed JOIN nbsql_repeats USING (print)),
nbsql_kept AS (
    SELECT m.* REPLACE (weight * factor AS weight), (SELECT count(*) FROM nbsql_marked WHERE NOT kept) AS copies FROM nbsql_marked AS m
    JOIN (SELECT class_key, group_key, sum(weight) / sum(weight) FILTER (kept) AS factor FROM nbsql_marked GROUP BY ALL) USING (class_key, group_key) WHERE kept
),
nbsql_placed AS (
    SELECT *, CAST(row_number() OVER (ORDER BY was) - 1 AS INT) AS row, {{ nbsql.period('start', 'entity', folds, seed) }} AS period,
        {{ nbsql.entity_fold('entity', folds, seed) }} AS own_fold
    FROM (SELECT *, {{ nbsql.entity_start('entity', 'time') }} AS start FROM nbsql_kept)
)
SELECT row, was, CAST(dense_rank() OVER (ORDER BY class_key) - 1 AS INT) AS k, class_key, CAST(dense_rank() OVER (ORDER BY group_key) - 1 AS INT) AS g, weight,
    {#- A class that lives in one period could not be learnt from the others, so it is dealt as if there were no time. #}
    CAST(CASE WHEN clock IS NULL OR brief THEN coalesce(own_fold, row % {{ folds }}) ELSE dense_rank() OVER (ORDER BY period DESC) - 1 END AS INT) AS fold,
    entity, CASE WHEN clock IS NOT NULL AND NOT brief THEN time END AS time, clock, brief, copies
FROM (
    SELECT *, NOT {{ nbsql.is_given('split_time') }} AND clock IS NOT NULL AND max(alike) OVER (PARTITION BY class_key) > greatest(0.8 * count(*) OVER (PARTITION BY class_key), 4) AS brief
    FROM (SELECT *, count(*) OVER (PARTITION BY class_key, period) AS alike FROM nbsql_placed)
)
{%- endmacro %}

{# One row that says how nbsql_sample, the result of nbsql.dealt, was dealt:
     clock, split_by  the columns that the folds go by, if any
     apart            whether a row's terms must leave out its whole fold
     forward          whether only the latest fold may speak for the model
     trends           whether the folds can tell if a trend in the clock holds #}
{% macro scheme() -%}
SELECT CASE WHEN later THEN clock END AS clock, split_by, apart, forward, NOT brief AND (clock IS NULL OR later) AS trends, copies, CASE WHEN hopeless IS NOT NULL THEN rows
    WHEN folds < 2 OR split_by IS NOT NULL AND entities = 0 THEN {{ nbsql.fail("'split_by and split_time need a column with at least two different values.'") }}
    WHEN forward AND NOT later THEN {{ nbsql.fail("'The values of split_by all span the same times, so none is later than the others. Pass split_by or split_time, not both.'") }}
    ELSE rows END AS searched
FROM (
    SELECT count(*) AS rows, count(DISTINCT fold) AS folds, count(entity) AS entities, count(time) + entities > 0 AS apart, min(clock) AS clock, bool_or(brief) AS brief, max(copies) AS copies,
        count(time) > 0 AND (entities = 0 OR median(time) FILTER (fold = 0) > quantile_cont(time, 0.6)) IS TRUE AS later
    FROM nbsql_sample
), (SELECT max(value) AS split_by, {{ nbsql.is_given('split_time') }} AS forward FROM nbsql_given WHERE name = 'split_by'), (SELECT hopeless FROM nbsql_budget)
{%- endmacro %}
