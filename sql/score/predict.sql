{# What predict and predict_proba return, from the relations of nbsql.scored on any plan. #}

{# Those rows with nbsql__label. Each other argument is SQL, or none:
     least    no label is given below this probability
     top      only so many classes are kept for each input row, with nbsql__rank
     reasons  they are those of nbsql_reasoned, which have nbsql__reasons #}
{% macro with_labels(long, least=none, top=none, reasons=none) -%}
SELECT {{ nbsql.small(['l']) }}d.*, {{ 'CASE WHEN ' ~ nbsql.sure_enough('d.nbsql__probability', least) ~ ' THEN l.class_label END' if least else 'l.class_label' }} AS nbsql__label FROM {{
    nbsql.likeliest_classes(top) if top else 'nbsql_scores' if long else 'nbsql_reasoned' if reasons else 'nbsql_predictions' }} AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k
{%- endmacro %}

{# The first is the prediction, and ties go by the classes' order. Rows that share an id, as on Spark, share their ranks. #}
{% macro likeliest_classes(top) -%}
(
    SELECT * FROM (
        SELECT *, CASE WHEN nbsql__k IS NOT NULL THEN CAST(dense_rank() OVER (PARTITION BY nbsql__row
            ORDER BY nbsql__k <> nbsql__chosen, round(ln(greatest(nbsql__probability, 1e-300)) * 1e9) DESC, nbsql__k) AS INT) END AS nbsql__rank
        FROM nbsql_scores
    ) AS nbsql_ranked WHERE coalesce(nbsql__rank, 1) <= {{ top }}
)
{%- endmacro %}

{% macro class_column(key) %}probability_{{ key }}{% endmacro %}

{% macro class_columns(outline) %}
    {% set picked = [] %}
    {% for key in outline.classes %}{% do picked.append({'k': loop.index, 'name': nbsql.class_column(key)}) %}{% endfor %}
    {{ return(picked) }}
{% endmacro %}

{# `extra` maps more new columns to expressions of the source. Each of `picked` has a column's name too, and if `spread` those are
   the only new ones. #}
{% macro predict_query(job, long=false, extra={}, picked=[], spread=false, least=none, top=none, reasons=none) -%}
{% set more, carried = (['rank'] if top else ['reasons'] if reasons else []) + extra | list, {} -%}
{% set kept = nbsql.kept_beside(job, long, picked, spread, more) -%}
{% for name, expression in extra.items() %}{% do carried.update({'nbsql__' ~ name: expression}) %}{% endfor -%}
{% set scored = nbsql.scored(job, kept, long, carried, picked, top, reasons) -%}
WITH {% if reasons and job.wide -%}
{{ scored }},
{{ nbsql.leading_reasons(job, reasons, kept, nbsql.prefixed('picked', range(1, picked | length + 1)) + extra | list) }}
{%- elif reasons -%}
{{ nbsql.job_steps(job, [[scored]] + nbsql.contribution_steps(nbsql.block_shape(job.outline), job.score, nbsql.is_grouped(job))) }},
{{ nbsql.reasons(reasons, nbsql.spelt_texts(job.outline), job.outline) }}
{%- else %}{{ scored }}{% endif %}
{{ nbsql.predict_select(job, kept, long, picked, spread, more, least, top, reasons) }}
{%- endmacro %}

{% macro kept_beside(job, long, picked, spread, more) %}
    {{ return(nbsql.kept(job, ([] if spread else ['class_label' if long else 'prediction', 'probability']) + picked | map(attribute='name') | list + more)) }}
{% endmacro %}

{% macro predict_select(job, kept, long, picked, spread, more=[], least=none, top=none, reasons=none) -%}
SELECT {{ nbsql.returned(kept, 'r') }}
    {%- if not spread %}r.nbsql__label AS {{ nbsql.identifier(job.prefix ~ ('class_label' if long else 'prediction')) }}, r.nbsql__probability AS {{ nbsql.identifier(job.prefix ~ 'probability') }}{% endif %}
    {%- for class in picked %}{{ '' if spread and loop.first else ', ' }}r.nbsql__picked{{ loop.index }} AS {{ nbsql.identifier(job.prefix ~ class.name) }}{% endfor %}
    {%- for name in more %}, r.nbsql__{{ name }} AS {{ nbsql.identifier(job.prefix ~ name) }}{% endfor %}
FROM ({{ nbsql.with_labels(long, least, top, reasons) }}) AS r
{%- if job.ordered %}
ORDER BY r.nbsql__row{{ ', r.nbsql__rank' if top else ', r.nbsql__k' if long else '' }}
{%- endif %}
{%- endmacro %}
