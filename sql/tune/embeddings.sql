{# An embedding in the search. It is one column, whose cells have its numbers as `amounts`, and a candidate weighs all its dimensions at
   once. Only the model that is chosen has a feature for each. #}

{# Each of `candidates` once for each `place` in its embedding, or once with a NULL if it reads none. #}
{% macro by_dimension(candidates) -%}
SELECT *, unnest(coalesce(range(1, CAST({{ nbsql.setting_number('dimension') }} AS INT) + 1), [NULL])) AS place
FROM {{ candidates }}
{%- endmacro %}

{# The columns `keep` of `cells`, with (column_name, place, x) for each number of the embeddings that `candidates` read. #}
{% macro embedded_cells(cells, candidates, keep) -%}
SELECT {{ keep }}, column_name, generate_subscripts(amounts, 1) AS place, unnest(amounts) AS x
FROM {{ cells }}
WHERE column_name IN (SELECT column_name FROM {{ candidates }} WHERE reads = 'embedding')
{%- endmacro %}

{# The terms (see terms.sql) of the candidates that give each dimension a Gaussian. #}
{% macro embedding_terms(candidates, cells, sample, scored, models, classes, textbook) -%}
{% set numbered = 'candidate * ' ~ nbsql.limits().dimensions ~ ' + place' -%}
{% set keys = 'reach, group_number, k' -%}
{% set curves -%}
(
    SELECT candidate, group_key, k, place AS dimension, points, centre, slope, curve
    FROM nbsql_dimensions
    CROSS JOIN nbsql_priors
    LEFT JOIN nbsql_curves USING (feature, group_key, k)
)
{%- endset -%}
{% set formula = 'list_dot_product(constants, presences) + list_dot_product(slopes, zs) + list_dot_product(squares, squared_zs)' -%}
WITH nbsql_embeddings AS MATERIALIZED (
    {{ nbsql.few('FROM ' ~ candidates ~ " WHERE reads = 'embedding' AND list_has_any(uses, ['alone', 'textbook'])") }}
),
nbsql_dimensions AS MATERIALIZED (
    SELECT candidate, column_name, place, kind, settings, {{ numbered }} AS feature FROM ({{ nbsql.by_dimension('nbsql_embeddings') }})
),
nbsql_sample_numbers AS MATERIALIZED (
    {{ nbsql.embedded_cells('(FROM ' ~ cells ~ ' JOIN ' ~ sample ~ ' USING (row_id))', 'nbsql_embeddings', keys ~ ', weight') }}
),
nbsql_sample_moments AS MATERIALIZED ({{ nbsql.weighted_moments('nbsql_sample_numbers', keys ~ ', column_name, place', 'weight') }}),
{{ nbsql.fold_curves(
    nbsql.candidate_features('(SELECT feature AS candidate, kind, settings FROM nbsql_dimensions)', textbook),
    'FROM nbsql_sample_moments JOIN nbsql_dimensions USING (column_name, place)', models, classes) }},
nbsql_lines AS MATERIALIZED ({{ nbsql.embedding_lines(curves, ['candidate']) }}),
nbsql_embedded_rows AS (
    SELECT candidate, row_id, {{ nbsql.from_anchors('amounts', 'anchors') }} AS zs, {{ nbsql.squared('zs') }} AS squared_zs, {{ nbsql.presences('amounts') }} AS presences
    FROM {{ cells }}
    JOIN (SELECT candidate, column_name FROM nbsql_embeddings) USING (column_name)
    LEFT JOIN (SELECT candidate, any_value(anchors) AS anchors FROM nbsql_lines GROUP BY candidate) USING (candidate)
    SEMI JOIN {{ scored }} USING (row_id)
)
FROM ({{ nbsql.in_blocks(nbsql.class_points_of('nbsql_lines', 'nbsql_embedded_rows', formula, scored, models), classes) }})
{%- endmacro %}
