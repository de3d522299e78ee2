{# Cross-validation without retraining. Rows are counted once, by fold. Each fold's model is the total less that fold,
   and all of them are kept as the groups of one model, so that one more pass scores every row. #}

{# Each run of `folds` rows is dealt to all the folds, starting at a place drawn from the seed. So folds are equal in
   size, and a file sorted by class is stratified. #}
{% macro fold_of(position, folds, seed) -%}
CAST(({{ position }} + CAST(('0x' || left(md5(CAST({{ position }} // {{ folds }} AS VARCHAR) || '/{{ seed | int }}'), 8)) AS BIGINT)) % {{ folds }} + 1 AS INT)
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

{# `fold` is the fold's column in the source, and job.spec that of nbsql.held_out_models. #}
{% macro validation_query(job, fold, positive=none) -%}
{% set group = nbsql.fold_group(nbsql.key(fold), nbsql.group_key(job.source, job.spec)) -%}
WITH {{ nbsql.scored(dict(job, group=group, spec=dict(job.spec, grouped=true)), [], true, dict(nbsql.truth(job.source, job.spec), nbsql__fold=fold.sql)) }},
{{ nbsql.outcomes(fold='nbsql__fold') }},
{{ nbsql.metrics_select(nbsql.positive_position(job.spec, positive), by_fold=true) }}
{%- endmacro %}
