{# Cross-validation without retraining. Rows are counted once, by fold. Each fold's model is the total less that fold,
   and all of them are kept as the groups of one model, so that one more pass scores every row. #}

{# A source's rows with nbsql__fold. Each run of `folds` rows is dealt to all the folds, starting at a place drawn from the
   seed. So folds are equal in size, and a file sorted by class is stratified. Counting and scoring must deal alike, but a
   query with a join or a GROUP BY has no fixed order. DuckDB only. #}
{% macro with_folds(source, folds, seed) -%}
{% set start = "CAST('0x' || left(md5(CAST(nbsql__place // " ~ folds ~ " AS VARCHAR) || '/" ~ seed ~ "'), 8) AS BIGINT)" -%}
(SELECT * EXCLUDE (nbsql__place), CAST((nbsql__place + {{ start }}) % {{ folds }} + 1 AS INT) AS nbsql__fold FROM (
    SELECT *, row_number() OVER ({{ '' if source.in_fixed_order else 'ORDER BY hash(nbsql_dealt)' }}) - 1 AS nbsql__place FROM {{ source.sql }} AS nbsql_dealt
))
{%- endmacro %}

{% macro fold_group(fold, group) %}{{ nbsql.group_part(fold) }} || '|' || {{ group }}{% endmacro %}

{# `counted` is a model table with a batch column of fold keys. #}
{% macro held_out_models(counted) -%}
{% set columns = 'm.feature, m.value, m.class_label, m.n, m.mean, m.m2' -%}
WITH nbsql_all AS (
    {{ nbsql.merged(counted) }}
),
nbsql_each AS (
    SELECT m.part, {{ nbsql.fold_group('f.batch', 'm.group_key') }} AS group_key, {{ columns }}
    FROM nbsql_all AS m CROSS JOIN (SELECT DISTINCT batch FROM {{ counted }}) AS f
    WHERE m.class_label IS NOT NULL
    UNION ALL
    SELECT * FROM nbsql_all WHERE class_label IS NULL
),
nbsql_own AS (SELECT m.part, {{ nbsql.fold_group('m.batch', 'm.group_key') }} AS group_key, {{ columns }} FROM {{ counted }} AS m)
{{ nbsql.sealed(nbsql.subtracted('nbsql_each', 'nbsql_own')) }}
{%- endmacro %}

{# `fold` is the fold's column in the source. job.outline is that of nbsql.held_out_models, and job.group from nbsql.fold_group. #}
{% macro validation_query(job, fold) -%}
WITH {{ nbsql.scored(job, none, true, dict(nbsql.truth(job.source, job.outline), nbsql__fold=fold.sql)) }},
{{ nbsql.outcomes(fold='nbsql__fold') }},
{{ nbsql.metrics_select(job.positive or 'CAST(NULL AS INT)', by_fold=true) }}
{%- endmacro %}
