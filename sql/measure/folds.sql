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
{% set names, class = nbsql.quoted_names(source), nbsql.identifier(nbsql.column(source, label, 'the label').name) -%}
{% set whole %}{{ nbsql.literal(seed) }}{% for some in source.columns.values() | batch(50) %}
            || concat_ws('|'{% for column in some %}, {{ nbsql.any_text(nbsql.identifier(column.name), column.type) }}{% endfor %}){% endfor %}{% endset -%}
(SELECT {{ names }}, {{ nbsql.fold_of('nbsql__place', folds, seed) }} AS nbsql__fold FROM (
    SELECT *, row_number() OVER (PARTITION BY {{ class }} ORDER BY {{ nbsql.md5_hex(whole) }}) - 1
        + {{ nbsql.from_hex("'0000000000' || substr(" ~ nbsql.md5_hex('coalesce(' ~ nbsql.as_text(class) ~ ", '')") ~ ', 1, 5)') }} * {{ folds }} AS nbsql__place
    FROM {{ source.sql }} AS nbsql_dealt
) AS nbsql_placed)
{%- endmacro %}

{# The column that those add, as nbsql.readable would give it. #}
{% macro dealt_fold() %}{{ return({'name': none, 'sql': 'nbsql_source.nbsql__fold', 'type': 'integer', 'wanted': 'number'}) }}{% endmacro %}

{# What nbsql.count is to count by, for that column or one of the user's. #}
{% macro fold_batch(fold) %}coalesce({{ nbsql.key(fold) }}, {{ nbsql.missing_key() }}){% endmacro %}

{% macro fold_group(fold, group) %}{{ nbsql.group_part(fold) }} || '|' || {{ group }}{% endmacro %}

{# `counted` is a model table with a batch column of fold keys. If `forward`, which may be SQL, they are periods, and each
   fold's model is the sum of the earlier ones. `stage` is for nbsql.chained. #}
{% macro held_out_models(counted, forward=false, stage=none) -%}
{% set columns = 'm.feature, m.value, m.class_label, m.n, m.mean, m.m2' -%}
{% set most = nbsql.choose(forward, 1001, 1000) -%}
WITH {{ nbsql.chained([
    ['nbsql_by_fold AS (SELECT * FROM ' ~ counted ~ ' AS nbsql_part)'],
    ['nbsql_all', 'nbsql_all AS (' ~ nbsql.merged('nbsql_by_fold') ~ ')'],
    ['nbsql_farthest', nbsql.farthest_folds()],
], stage) }},
nbsql_folds AS (SELECT DISTINCT batch FROM nbsql_by_fold WHERE class_label IS NOT NULL),
nbsql_allowed_folds AS (SELECT batch FROM nbsql_folds WHERE (SELECT count(*) FROM nbsql_folds) <= {{ most }}),
nbsql_each AS (
    SELECT m.part, {{ nbsql.fold_group('f.batch', 'm.group_key') }} AS group_key, {{ columns }}
    FROM nbsql_all AS m
    CROSS JOIN nbsql_allowed_folds AS f
    LEFT JOIN nbsql_farthest AS o ON o.batch = f.batch AND {{ nbsql.same_number('o', 'm') }}
    WHERE m.class_label IS NOT NULL AND o.batch IS NULL AND NOT {{ forward }}
    UNION ALL
    SELECT m.part, {{ nbsql.fold_group('o.batch', 'm.group_key') }}, {{ columns }}
    FROM nbsql_by_fold AS m
    JOIN nbsql_farthest AS o ON o.batch <> m.batch AND {{ nbsql.same_number('o', 'm') }}
    WHERE NOT {{ forward }}
    {%- if forward %}
    UNION ALL
    SELECT m.part, {{ nbsql.fold_group('f.batch', 'm.group_key') }}, {{ columns }}
    FROM nbsql_by_fold AS m
    JOIN (SELECT batch FROM nbsql_allowed_folds WHERE {{ forward }}) AS f ON lpad(m.batch, 4, '0') < lpad(f.batch, 4, '0')
    WHERE m.class_label IS NOT NULL
    {%- endif %}
    UNION ALL
    SELECT * FROM nbsql_all WHERE class_label IS NULL AND (
        SELECT CASE WHEN count(*) BETWEEN 2 AND {{ most }} AND count(CASE batch WHEN {{ nbsql.missing_key() }} THEN 1 END) = 0 THEN 0
            ELSE {{ nbsql.fail("'Cross-validation needs 2 to 1,000 folds with labelled rows, and a fold for every row. A column named as split_by or split_time needs two values or more.'") }} END FROM nbsql_folds
    ) = 0
),
nbsql_own AS (
    SELECT m.part, {{ nbsql.fold_group('m.batch', 'm.group_key') }} AS group_key, {{ columns }}
    FROM nbsql_by_fold AS m
    JOIN nbsql_allowed_folds AS f ON f.batch = m.batch
    LEFT JOIN nbsql_farthest AS o ON o.batch = m.batch AND {{ nbsql.same_number('o', 'm') }}
    WHERE o.batch IS NULL AND NOT {{ forward }}
)
{{ nbsql.sealed(nbsql.subtracted('nbsql_each', 'nbsql_own', strict=false)) }}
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
{% macro validation_query(job, fold) -%}
{% set scored = nbsql.scored(job, none, true, dict(nbsql.truth(job.source, job.outline), nbsql__fold=fold.sql)) -%}
WITH {{ nbsql.job_steps(job, [[scored], ['nbsql_outcomes', nbsql.outcomes(fold='nbsql__fold')]]) }},
{{ nbsql.metrics_select(job.positive or 'CAST(NULL AS INT)', 'fold') }}
{%- endmacro %}

{# The same job's predictions. A kept column that is the fold, under the name that it would get, is not given twice. #}
{% macro cross_predict_query(job, fold) -%}
{% set given = fold.name is not none and nbsql.caseless_name(fold.name) == nbsql.caseless_name(job.prefix ~ 'fold') and fold.name in nbsql.kept(job, []).names -%}
{{ nbsql.predict_query(job, extra={} if given else {'fold': fold.sql}) }}
{%- endmacro %}
