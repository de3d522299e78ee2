{# An embedding's points for a class are the sum of its dimensions' curves. Multiplied out, they are two dot products, which DuckDB works
   out many times faster than it would add a row for each dimension. #}

{# A curve as a polynomial in z = x - anchor: its terms in 1, z and z^2. `shift` is its centre less the anchor, which lies near the
   centres so that a large offset cancels before anything is squared. #}
{% macro multiplied_out() %}
    {{ return({'constants': 'points + slope * anchor - curve * shift * shift', 'slopes': 'slope + 2 * curve * shift', 'squares': '-curve'}) }}
{% endmacro %}

{# A row for each group, class and value of `keys`, with those terms and the `anchors` as lists in the order of the dimensions. `curves` has
   (keys, group_key, k, dimension, points, centre, slope, curve), with a row of NULLs for a dimension that adds nothing. #}
{% macro embedding_lines(curves, keys=[]) -%}
SELECT
        {{ (keys + ['group_key', 'k']) | join(', ') }},
        {%- for name, term in nbsql.multiplied_out().items() %}
        {{ nbsql.ordered_list('coalesce(' ~ term ~ ', 0)', 'dimension') }} AS {{ name }},
        {%- endfor %}
        {{ nbsql.ordered_list('anchor', 'dimension') }} AS anchors
    FROM (
        SELECT *, coalesce(avg(centre) OVER (PARTITION BY {{ (keys + ['dimension']) | join(', ') }}), 0) AS anchor, centre - anchor AS shift
        FROM {{ curves }}
    )
    GROUP BY ALL
{%- endmacro %}

{# The list of each z in the embedding `list`. A missing number is 0 there. #}
{% macro from_anchors(list, anchors) -%}
list_transform({{ list }}, lambda nbsql__x, nbsql__j: coalesce({{ nbsql.finite('nbsql__x') }} - {{ anchors }}[nbsql__j], 0))
{%- endmacro %}

{% macro squared(list) %}list_transform({{ list }}, lambda nbsql__x: nbsql__x * nbsql__x){% endmacro %}

{# A list that has 1 for each number of `list` that is there, and 0 for any other. #}
{% macro presences(list) %}list_transform({{ list }}, lambda nbsql__x: CAST(isfinite(nbsql__x) IS TRUE AS DOUBLE)){% endmacro %}

{# The wide plan's table for an embedding: the `curves` of nbsql.embedding_lines. #}
{% macro embedding_curves(embedding) -%}
SELECT group_key, k, dimension, points, centre, slope, curve
    FROM (SELECT DISTINCT group_key FROM nbsql_scorecard WHERE part = 'class') AS nbsql_every_group
    CROSS JOIN (SELECT DISTINCT k FROM nbsql_scorecard WHERE part = 'class') AS nbsql_every_class
    CROSS JOIN (SELECT dimension FROM {{ nbsql.every_dimension() }} WHERE dimension <= {{ embedding.dimensions }}) AS nbsql_own_dimensions
    LEFT JOIN (
        SELECT group_key, k, dimension, points, centre, slope, curve
        FROM nbsql_scorecard
        JOIN {{ nbsql.dimension_features(embedding) }} ON nbsql_dimension_features.feature = lookup
    ) AS nbsql_curved USING (group_key, k, dimension)
{%- endmacro %}

{# The rows of `relation`, to follow FROM, with nbsql__embedded<i>: a list of the points that each of `embeddings` gives each class.

   A join would copy the model's lists into every row. So they are all in one row, which each meets by a cross join. #}
{% macro with_embedded_points(relation, embeddings) %}
    {% if not embeddings %}{{ return(relation) }}{% endif %}
    {{ return(nbsql.with_embedded_points(nbsql.embedded_points(relation, embeddings[0]), embeddings[1:])) }}
{% endmacro %}

{% macro embedded_points(relation, embedding) -%}
{% set list, is_curved = 'nbsql__e' ~ embedding.i, embedding.features | selectattr('curved') | list -%}
(
    SELECT * EXCLUDE (nbsql__groups, nbsql__lines, nbsql__anchors, nbsql__zs, nbsql__squares, nbsql__presences), list_transform(
        nbsql__lines[list_position(nbsql__groups, nbsql__group)],
        lambda nbsql__line: CASE WHEN nbsql__presences IS NULL THEN nbsql__line.constant ELSE list_dot_product(nbsql__line.constants, nbsql__presences) END
            + list_dot_product(nbsql__line.slopes, nbsql__zs){{ ' + list_dot_product(nbsql__line.squares, nbsql__squares)' if is_curved else '' }}
    ) AS nbsql__embedded{{ embedding.i }}
    FROM (
        SELECT *, {{ nbsql.squared('nbsql__zs') if is_curved else 'NULL' }} AS nbsql__squares
        FROM (
            SELECT
                *,
                {{ nbsql.from_anchors(list, 'nbsql__anchors') }} AS nbsql__zs,
                CASE WHEN list_count({{ list }}) < len({{ list }}) OR NOT isfinite(list_sum({{ list }})) THEN {{ nbsql.presences(list) }} END AS nbsql__presences
            FROM {{ relation }}
            CROSS JOIN (
                SELECT list(group_key) AS nbsql__groups, list(lines) AS nbsql__lines, any_value(anchors) AS nbsql__anchors
                FROM (
                    SELECT
                        group_key,
                        {{ nbsql.ordered_list('struct_pack(constant := list_sum(constants), constants, slopes, squares)', 'k') }} AS lines,
                        any_value(anchors) AS anchors
                    FROM ({{ nbsql.embedding_lines('nbsql_embedding_' ~ embedding.i) }})
                    GROUP BY group_key
                )
            )
        )
    )
)
{%- endmacro %}
