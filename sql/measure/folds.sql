{# Cross-validation without retraining. Rows are counted once, by fold. Each fold's model is the total less that fold,
   and all of them are kept as the groups of one model, so that one more pass scores every row. #}

{# The fold of the row in `place`, from 0. Each run of `folds` rows is dealt to all the folds, starting at a place drawn from the
   seed. So folds are equal in size, and a file sorted by class is stratified. #}
{% macro fold_of(place, folds, seed) -%}
{% set run = nbsql.as_text('CAST(floor(' ~ nbsql.as_real(place) ~ ' / ' ~ folds ~ ') AS BIGINT)') -%}
CAST(({{ place }} + {{ nbsql.from_hex("'0000000' || substr(" ~ nbsql.md5_hex(run ~ " || '/' || " ~ nbsql.as_text(seed)) ~ ', 1, 8)') }}) % {{ folds }} + 1 AS INT)
{%- endmacro %}

{# A source's rows with nbsql__fold. Counting and scoring must deal alike, but a query with a join or a GROUP BY has no fixed order.
   DuckDB only. #}
{% macro with_folds(source, folds, seed) -%}
(SELECT * EXCLUDE (nbsql__place), {{ nbsql.fold_of('nbsql__place', folds, seed) }} AS nbsql__fold FROM (
    {%- if source.in_fixed_order %}
    SELECT *, row_number() OVER () - 1 AS nbsql__place FROM {{ source.sql }} AS nbsql_dealt
    {%- else %}
    SELECT * EXCLUDE (nbsql__hash, nbsql__order), row_number() OVER (ORDER BY nbsql__hash) - 1 AS nbsql__place
    FROM (SELECT *, hash(nbsql_dealt) AS nbsql__hash, row_number() OVER () AS nbsql__order FROM {{ source.sql }} AS nbsql_dealt) ORDER BY nbsql__order
    {%- endif %}
))
{%- endmacro %}

{# The same for rows that have no order, on any engine. Each class is dealt in the order of a digest of its rows. #}
{% macro with_unordered_folds(source, label, folds, seed) -%}
{% set names, class = nbsql.quoted_names(source), nbsql.cell(nbsql.column(source, label, 'the label')) -%}
{% set columns = source.columns.values() | list -%}
{% set whole %}{{ nbsql.literal(seed) }}{% for some in (columns + nbsql.struct_fields(columns)) | batch(50) %}
            || concat_ws('|'{% for column in some %}, {{ nbsql.any_text(nbsql.cell(column), column.type) }}{% endfor %}){% endfor %}{% endset -%}
(SELECT {{ names }}, {{ nbsql.fold_of('nbsql__place', folds, seed) }} AS nbsql__fold FROM (
    SELECT *, row_number() OVER (PARTITION BY {{ class }} ORDER BY {{ nbsql.md5_hex(whole) }}) - 1
        + {{ nbsql.from_hex("'0000000000' || substr(" ~ nbsql.md5_hex('coalesce(' ~ nbsql.as_text(class) ~ ", '')") ~ ', 1, 5)') }} * {{ folds }} AS nbsql__place
    FROM {{ source.sql }} AS nbsql_source
) AS nbsql_placed)
{%- endmacro %}

{# The column that those add, as nbsql.readable would give it. #}
{% macro dealt_fold() %}{{ return({'name': none, 'sql': 'nbsql_source.nbsql__fold', 'type': 'integer', 'wanted': 'number'}) }}{% endmacro %}

{# What nbsql.count is to count by, for that column or one of the user's. With a gap, it is the last fold that may not count the row. #}
{% macro fold_batch(fold, options) -%}
coalesce({{ nbsql.key(dict(fold, sql='nbsql_source.nbsql__last_unknown') if options.get('gap') else fold) }}, {{ nbsql.missing_key() }})
{%- endmacro %}

{% macro fold_group(fold, group) %}{{ nbsql.group_part(fold) }} || '|' || {{ group }}{% endmacro %}

{# The key of a period, in a form that sorts. #}
{% macro in_time_order(batch) %}lpad({{ batch }}, 4, '0'){% endmacro %}

{# Whether the model of a `fold` may count a `batch`. #}
{% macro may_count(fold, batch, forward) -%}
{{ nbsql.choose(forward, nbsql.in_time_order(batch) ~ ' < ' ~ nbsql.in_time_order(fold), batch ~ ' <> ' ~ fold) }}
{%- endmacro %}

{% macro most_folds(forward) %}{{ nbsql.choose(forward, 1001, 1000) }}{% endmacro %}

{# A SELECT of the folds (batch) that get a model, from the relation `batches`. It is empty if they are too many. If `forward`,
   they are all the periods after the first batch, since a gap may leave one with no batch of its own. #}
{% macro modelled_folds(batches, forward) -%}
{% set digits = '(VALUES (' ~ range(10) | join('), (') ~ '))' -%}
SELECT batch
FROM (
    SELECT batch FROM {{ batches }} WHERE NOT {{ forward }}
    {%- if forward %}
    UNION ALL
    SELECT batch
    FROM (
        SELECT {{ nbsql.as_text('100 * a.digit + 10 * b.digit + c.digit + 1') }} AS batch
        FROM {{ digits }} AS a(digit)
        CROSS JOIN {{ digits }} AS b(digit)
        CROSS JOIN {{ digits }} AS c(digit)
    ) AS nbsql_numbers
    CROSS JOIN (SELECT min({{ nbsql.in_time_order('batch') }}) AS earliest, max({{ nbsql.in_time_order('batch') }}) AS latest FROM {{ batches }}) AS nbsql_ends
    WHERE {{ forward }} AND {{ nbsql.in_time_order('batch') }} > earliest AND {{ nbsql.in_time_order('batch') }} <= latest
    {%- endif %}
) AS nbsql_every_fold
WHERE (SELECT count(*) FROM {{ batches }}) <= {{ nbsql.most_folds(forward) }}
{%- endmacro %}

{# `counted` is a model table with a batch column of fold keys. If `forward`, they are periods, and each fold's model is the sum of
   the earlier ones. One that `decays` is a sum too, since subtracting recent rows would lose the digits of older ones. Both may be
   SQL. `searches` is from nbsql.fold_searches, if each fold has features of its own. `stage` is for nbsql.chained. #}
{% macro held_out_models(counted, forward=false, decays=false, searches=none, stage=none) -%}
{% set keys, counts = 'm.feature, m.value, m.class_label', 'm.n, m.mean, m.m2' -%}
{% set summed = '(' ~ forward ~ ' OR ' ~ decays ~ ')' if forward or decays else false -%}
{% set is_own = " AND (m.feature = '' OR m.feature LIKE f.prefix || '%')" if searches else '' -%}
WITH {{ nbsql.chained([
    ['nbsql_by_fold AS (SELECT * FROM ' ~ counted ~ ' AS nbsql_part)'],
    ['nbsql_all', 'nbsql_all AS (' ~ nbsql.merged('nbsql_by_fold') ~ ')'],
    ['nbsql_farthest', nbsql.farthest_folds()],
    ['nbsql_batches', 'nbsql_batches AS (SELECT DISTINCT batch FROM nbsql_by_fold WHERE class_label IS NOT NULL)'],
    ['nbsql_folds', 'nbsql_folds AS (' ~ nbsql.described_folds(forward, decays, searches) ~ ')'],
], stage) }},
nbsql_each AS (
    SELECT m.part, {{ nbsql.fold_group('f.batch', 'm.group_key') }} AS group_key, {{ keys }}, {{ counts }}
    FROM nbsql_all AS m
    CROSS JOIN nbsql_folds AS f
    LEFT JOIN nbsql_farthest AS o ON o.batch = f.batch AND {{ nbsql.same_number('o', 'm') }}
    WHERE m.class_label IS NOT NULL AND o.batch IS NULL AND NOT {{ summed }}{{ is_own }}
    UNION ALL
    SELECT m.part, {{ nbsql.fold_group('f.batch', 'm.group_key') }}, {{ keys }}, {{ counts }}
    FROM nbsql_by_fold AS m
    JOIN nbsql_farthest AS o ON o.batch <> m.batch AND {{ nbsql.same_number('o', 'm') }}
    JOIN nbsql_folds AS f ON f.batch = o.batch
    WHERE NOT {{ summed }}{{ is_own }}
    {%- if summed %}
    UNION ALL
    SELECT m.part, {{ nbsql.fold_group('f.batch', 'm.group_key') }}, {{ keys }}, {{ nbsql.aged_counts('age') if decays else counts }}
    FROM nbsql_by_fold AS m
    JOIN (SELECT * FROM nbsql_folds WHERE {{ summed }}) AS f ON {{ nbsql.may_count('f.batch', 'm.batch', forward) }}
    WHERE m.class_label IS NOT NULL AND m.part <> 'times'{{ is_own }}
    {%- endif %}
    {%- if searches %}
    UNION ALL
    SELECT m.part, '', {{ nbsql.fold_group('f.batch', 'g.group_key') }}, m.value, m.class_label, {{ counts }}
    FROM nbsql_all AS m
    JOIN nbsql_folds AS f ON m.part = 'bias' AND m.feature = f.prefix
    CROSS JOIN (SELECT DISTINCT group_key FROM nbsql_all WHERE part = 'class') AS g
    {%- endif %}
    UNION ALL
    {#- An override was chosen in sight of all the rows. #}
    SELECT * FROM nbsql_all WHERE class_label IS NULL AND part <> 'override' AND (
        SELECT CASE WHEN count(*) BETWEEN 2 AND {{ nbsql.most_folds(forward) }} AND count(CASE batch WHEN {{ nbsql.missing_key() }} THEN 1 END) = 0 THEN 0
            ELSE {{ nbsql.fail("'Cross-validation needs 2 to 1,000 folds with labelled rows, and a fold for every row. A column named as split_by or split_time needs two values or more, in two periods or more, and a gap must leave some labels known before the last fold.'") }} END FROM nbsql_batches
    ) = 0
),
nbsql_own AS (
    SELECT m.part, {{ nbsql.fold_group('m.batch', 'm.group_key') }} AS group_key, {{ keys }}, {{ counts }}
    FROM nbsql_by_fold AS m
    JOIN nbsql_folds AS f ON f.batch = m.batch
    LEFT JOIN nbsql_farthest AS o ON o.batch = m.batch AND {{ nbsql.same_number('o', 'm') }}
    WHERE o.batch IS NULL AND NOT {{ summed }}{{ is_own }}
)
{{ nbsql.sealed(nbsql.subtracted('nbsql_each', 'nbsql_own', strict=false)) }}
{%- endmacro %}

{# Those folds, with the `prefix` of their own features if there are `searches`. If the model `decays`, `age` brings the counts of
   each to its own newest row. #}
{% macro described_folds(forward, decays, searches) -%}
SELECT f.batch{{ ", coalesce(s.prefix, '') AS prefix" if searches else '' }}{{ ', a.age' if decays else '' }}
FROM ({{ nbsql.modelled_folds('nbsql_batches', forward) }}) AS f
{%- if searches %}
LEFT JOIN {{ searches }} AS s ON s.batch = f.batch AND s.is_scored
{%- endif %}
{%- if decays %}
LEFT JOIN (
    SELECT f.batch, max((m.newest - d.newest) / d.half_life) AS age
    FROM ({{ nbsql.modelled_folds('nbsql_batches', forward) }}) AS f
    JOIN (SELECT batch, max(mean) AS newest FROM nbsql_by_fold WHERE part = 'times' GROUP BY batch) AS m ON {{ nbsql.may_count('f.batch', 'm.batch', forward) }}
    CROSS JOIN {{ nbsql.decay_of('nbsql_all') }} AS d
    GROUP BY f.batch
) AS a ON a.batch = f.batch
{%- endif %}
{%- endmacro %}

{# Subtracting an outlier would lose the digits of the other rows' variance. So for each number and class, the fold that adds
   most to the variance gets the sum of the other folds instead. #}
{% macro farthest_folds() -%}
nbsql_farthest AS (
    SELECT batch, group_key, feature, class_label FROM (
        SELECT m.batch, m.group_key, m.feature, m.class_label, row_number() OVER (PARTITION BY m.group_key, m.feature, m.class_label
            ORDER BY m.m2 + {{ nbsql.flushed_weight('m.n') }} * power({{ nbsql.distance('m.mean', 'a.mean') }}, 2) DESC, m.batch) AS place
        FROM nbsql_by_fold AS m
        JOIN nbsql_all AS a ON a.part = m.part AND {{ nbsql.same_number('a', 'm') }}
        WHERE m.part = 'moments'
    ) AS nbsql_ranked WHERE place = 1
)
{%- endmacro %}

{% macro same_number(one, other) %}{{ nbsql.same_keys(one, other, ['group_key', 'feature', 'class_label']) }}{% endmacro %}

{# `fold` is the fold's column in the source. job.outline is that of nbsql.held_out_models, and job.group from nbsql.fold_group. #}
{% macro validation_query(job, fold, period=none) -%}
{% set scored = nbsql.scored(job, none, true, dict(nbsql.truth(job.source, job.outline), nbsql__fold=fold.sql)) -%}
{% set metrics -%}
WITH {{ nbsql.job_steps(job, [[scored], ['nbsql_outcomes', nbsql.outcomes(fold='nbsql__fold')]]) }},
{{ nbsql.metrics_select(job.positive or 'CAST(NULL AS INT)', 'fold') }}
{%- endset -%}
{{ nbsql.with_period_starts(metrics, job.source.sql) if period else metrics }}
{%- endmacro %}

{# The same job's predictions. A kept column that is the fold, under the name that it would get, is not given twice. #}
{% macro cross_predict_query(job, fold) -%}
{% set given = fold.name is not none and nbsql.caseless_name(fold.name) == nbsql.caseless_name(job.prefix ~ 'fold') and fold.name in nbsql.kept(job, []).names -%}
{{ nbsql.predict_query(job, extra={} if given else {'fold': fold.sql}) }}
{%- endmacro %}
