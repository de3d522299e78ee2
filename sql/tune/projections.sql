{# Linear discriminants: the directions in which the classes' means lie furthest apart, given how the numbers vary
   together within a class. sql/kinds/projection.sql scores them. Each of the small models of terms.sql finds directions
   of its own, and so does the model of the whole sample, whose left_out is 0. #}

{# The numbers that are projected, each with its `dimension` in the projection: a clipped curve of each column, and each `place` in an
   embedding, as far as there is room. `settings` are those that say how the number is read. #}
{% macro projected_views(views) -%}
SELECT
    min(candidate) AS candidate,
    column_name,
    place,
    CAST(row_number() OVER (ORDER BY place NULLS FIRST, column_name) AS INT) AS dimension,
    any_value(list_filter(settings, lambda nbsql__s: nbsql__s.part = 'edge'))
        || {{ nbsql.setting_if('place IS NOT NULL', 'dimension', n='place') }} AS settings
FROM ({{ nbsql.by_dimension(views) }})
WHERE kind = 'gaussian' AND list_contains(uses, 'alone')
    AND ({{ nbsql.setting_number('edge') }} IS NOT NULL OR place IS NOT NULL AND NOT {{ nbsql.is_fixed('column_name') }})
GROUP BY column_name, place
QUALIFY dimension <= {{ nbsql.tune_limits().projected }}
{%- endmacro %}

{# Two candidates, which trust the numbers' correlations more and less. #}
{% macro projection_candidates(views, sample) -%}
SELECT 'projection' AS kind, unnest([1e-2, 5e-1]) AS shrinkage, ['alone'] AS uses
WHERE (SELECT count(*) >= 2 FROM ({{ nbsql.projected_views(views) }}))
    AND (SELECT max(group_number) < 20 FROM {{ sample }})
{%- endmacro %}

{# (dimension, row_id, z, spread): each number, centred and divided by its spread. #}
{% macro standard_numbers(candidates, observed, cells) -%}
WITH nbsql_projected_views AS MATERIALIZED (
    FROM ({{ nbsql.projected_views(candidates) }}) WHERE EXISTS (FROM {{ candidates }} WHERE kind = 'projection')
),
nbsql_projected_numbers AS MATERIALIZED (
    SELECT dimension, row_id, x
    FROM {{ observed }}
    JOIN nbsql_projected_views USING (candidate)
    UNION ALL
    SELECT dimension, row_id, x
    FROM ({{ nbsql.embedded_cells(cells, candidates, 'row_id') }})
    JOIN nbsql_projected_views USING (column_name, place)
),
nbsql_scales AS (
    SELECT
        dimension,
        quantile_disc(x, 0.5) AS middle,
        greatest({{ nbsql.significant('stddev_pop(x)', 3) }}, 1e-40) AS spread
    FROM nbsql_projected_numbers
    GROUP BY dimension
)
SELECT dimension, row_id, CAST((x - middle) / spread AS FLOAT) AS z, spread
FROM nbsql_projected_numbers
JOIN nbsql_scales USING (dimension)
{%- endmacro %}

{# (left_out, group_number, dimension, k, mean, overall_mean). A class with no value takes the mean of all. #}
{% macro class_means(numbers, sample, models, classes) -%}
WITH nbsql_fold_sums AS (
    SELECT
        reach, group_number, dimension, k,
        sum({{ nbsql.as_float('weight * z') }}) AS total,
        sum({{ nbsql.as_float('weight') }}) AS n
    FROM {{ numbers }}
    JOIN {{ sample }} USING (row_id)
    WHERE z IS NOT NULL
    GROUP BY ALL
),
nbsql_model_sums AS (
    SELECT left_out, group_number, dimension, k, sum(total) AS total, sum(n) AS n
    FROM nbsql_fold_sums
    JOIN (SELECT left_out FROM {{ models }} UNION SELECT 0) ON {{ nbsql.may_be_counted('left_out') }}
    GROUP BY ALL
)
SELECT
    left_out, group_number, dimension, k,
    coalesce(sum(total) OVER all_classes / sum(n) OVER all_classes, 0) AS overall_mean,
    coalesce(total / n, overall_mean) AS mean
FROM (SELECT DISTINCT left_out, group_number FROM nbsql_model_sums)
CROSS JOIN (SELECT DISTINCT dimension FROM nbsql_model_sums)
CROSS JOIN (SELECT k FROM {{ classes }})
LEFT JOIN nbsql_model_sums USING (left_out, group_number, dimension, k)
WINDOW all_classes AS (PARTITION BY left_out, group_number, dimension)
{%- endmacro %}

{# (left_out, covariance, mean_variance): the pooled covariance within the classes, as a list of its lines. Ten thousand
   rows give it well enough. #}
{% macro pooled_covariances(numbers, means, sample) -%}
WITH nbsql_some_rows AS MATERIALIZED (
    SELECT row_id, reach, group_number, k, weight
    FROM {{ sample }}
    QUALIFY row_number() OVER (ORDER BY hash(row_id), row_id) <= 10000
),
nbsql_deviations AS (
    SELECT
        left_out, dimension,
        {{ nbsql.ordered_list('CAST(coalesce((z - mean) * sqrt(weight), 0) AS DOUBLE)', 'row_id') }} AS deviations,
        sum({{ nbsql.as_float('weight') }}) AS n
    FROM {{ numbers }}
    JOIN nbsql_some_rows USING (row_id)
    JOIN {{ means }} USING (group_number, dimension, k)
    WHERE {{ nbsql.may_be_counted('left_out') }}
    GROUP BY left_out, dimension
)
SELECT
    left_out,
    [[list_dot_product(a, b) / n FOR b IN deviations] FOR a IN deviations] AS covariance,
    greatest(list_avg([list_dot_product(a, a) / n FOR a IN deviations]), 1e-3) AS mean_variance
FROM (
    SELECT left_out, {{ nbsql.ordered_list('deviations', 'dimension') }} AS deviations, max(n) AS n
    FROM nbsql_deviations
    GROUP BY left_out
)
{%- endmacro %}

{# The list a + factor * b. #}
{% macro plus_scaled(a, factor, b) -%}
list_transform({{ a }}, lambda nbsql__x, nbsql__i: nbsql__x + {{ factor }} * {{ b }}[nbsql__i])
{%- endmacro %}

{# (left_out, candidate, system, gap, solution). A system is one class of one group, and its gap is its mean less the
   overall mean. The solution of (shrunk covariance) x solution = gap is found by conjugate gradients. #}
{% macro discriminants(candidates, means, covariances) -%}
WITH RECURSIVE nbsql_gaps AS MATERIALIZED (
    SELECT
        left_out, candidate, shrinkage,
        row_number() OVER (ORDER BY left_out, candidate, group_number, k) AS system,
        gap
    FROM (
        SELECT left_out, group_number, k, list(mean - overall_mean ORDER BY dimension) AS gap
        FROM {{ means }}
        GROUP BY ALL
    )
    CROSS JOIN (SELECT candidate, shrinkage FROM {{ candidates }} WHERE kind = 'projection')
),
nbsql_solving(step, left_out, system, shrinkage, solution, residual, direction) AS (
    SELECT 0, left_out, system, shrinkage, [0e0 FOR x IN gap], gap, gap
    FROM nbsql_gaps
    UNION ALL
    (
        WITH nbsql_unsolved AS (
            SELECT left_out, list(nbsql_solving) AS systems
            FROM nbsql_solving
            WHERE step < 40 AND list_dot_product(residual, residual) > 1e-9
            GROUP BY left_out
        ),
        nbsql_multiplied AS (
            SELECT
                unnest(systems, recursive := true),
                unnest([
                    list_transform(covariance, lambda line, i:
                        (1 - s.shrinkage) * list_dot_product(line, s.direction) + s.shrinkage * mean_variance * s.direction[i])
                    FOR s IN systems
                ]) AS product
            FROM {{ covariances }}
            JOIN nbsql_unsolved USING (left_out)
        ),
        nbsql_stepped AS (
            SELECT *, {{ nbsql.plus_scaled('residual', '-step_size', 'product') }} AS next_residual
            FROM (
                SELECT *, list_dot_product(residual, residual) / list_dot_product(direction, product) AS step_size
                FROM nbsql_multiplied
            )
        )
        SELECT
            step + 1, left_out, system, shrinkage,
            {{ nbsql.plus_scaled('solution', 'step_size', 'direction') }},
            next_residual,
            {{ nbsql.plus_scaled('next_residual', 'momentum', 'direction') }}
        FROM (
            SELECT *, list_dot_product(next_residual, next_residual) / list_dot_product(residual, residual) AS momentum
            FROM nbsql_stepped
        )
    )
)
SELECT left_out, candidate, system, gap, solution
FROM nbsql_gaps
JOIN (SELECT system, arg_max(solution, step) AS solution FROM nbsql_solving GROUP BY system) USING (system)
{%- endmacro %}

{# (left_out, candidate, direction, dimension, loading): directions, along each of which a class has a variance
   of 1, and which are uncorrelated. This is Gram-Schmidt: the solution that separates its class most is taken as a
   direction, that direction is taken out of the others, and so on. There are up to 16, or up to a third as many as the numbers, since
   many classes need many. #}
{% macro loadings(candidates, numbers, means, sample) -%}
{% set separation = 'list_dot_product(gap, solution)' -%}
{% set furthest %}first([x / sqrt(greatest(separation, 1e-9)) FOR x IN solution] ORDER BY separation DESC, system){% endset -%}
WITH RECURSIVE nbsql_covariances AS MATERIALIZED ({{ nbsql.pooled_covariances(numbers, means, sample) }}),
nbsql_discriminants AS MATERIALIZED ({{ nbsql.discriminants(candidates, means, 'nbsql_covariances') }}),
nbsql_orthogonalising(direction, left_out, candidate, system, gap, solution, negligible, loadings) AS (
    SELECT 0, *, 1e-4 * max({{ separation }}) OVER (PARTITION BY left_out, candidate) + 1e-6, CAST(NULL AS DOUBLE[])
    FROM nbsql_discriminants
    UNION ALL
    (
        WITH nbsql_remaining AS MATERIALIZED (
            SELECT * EXCLUDE (loadings), {{ separation }} AS separation
            FROM nbsql_orthogonalising
            WHERE direction < least(greatest(16, len(gap) // 3), len(gap), 128) AND separation > negligible
        ),
        nbsql_overlaps AS (
            SELECT *, list_dot_product(gap, loadings) AS overlap
            FROM nbsql_remaining
            JOIN (
                SELECT left_out, candidate, {{ furthest }} AS loadings
                FROM nbsql_remaining
                GROUP BY left_out, candidate
            ) USING (left_out, candidate)
        )
        SELECT
            direction + 1,
            left_out, candidate, system, gap,
            {{ nbsql.plus_scaled('solution', '-overlap', 'loadings') }},
            negligible, loadings
        FROM nbsql_overlaps
    )
)
SELECT left_out, candidate, direction, generate_subscripts(loadings, 1) AS dimension, unnest(loadings) AS loading
FROM (
    SELECT left_out, candidate, direction, any_value(loadings) AS loadings
    FROM nbsql_orthogonalising
    WHERE direction > 0
    GROUP BY ALL
)
{%- endmacro %}

{# The terms of the projections (see terms.sql). The formula has a feature for each number, and their points add up. #}
{% macro projection_terms(candidates, loadings, numbers, means, scored, models, classes) -%}
{% set points = nbsql.class_points_of('nbsql_class_lines', 'nbsql_row_numbers_listed, nbsql_projections', 'list_dot_product(slopes, zs) + list_dot_product(intercepts, presences)',
    scored, models) -%}
WITH nbsql_projections AS MATERIALIZED (SELECT candidate FROM {{ candidates }} WHERE kind = 'projection'),
nbsql_settings AS (
    SELECT
        'loading' AS part,
        hash(left_out, candidate, dimension) AS feature,
        hash(left_out, candidate, direction) AS value,
        loading AS n
    FROM {{ loadings }}
),
nbsql_projected_moments AS MATERIALIZED (
    SELECT
        {{ nbsql.model_group('left_out') }} AS group_key,
        hash(left_out, candidate, dimension) AS feature,
        candidate, dimension, k, mean, overall_mean,
        1 AS variance
    FROM {{ means }}, nbsql_projections
),
nbsql_class_lines AS (
    SELECT
        group_key, candidate, k,
        {{ nbsql.ordered_list('slope', 'dimension') }} AS slopes,
        {{ nbsql.ordered_list('points', 'dimension') }} AS intercepts
    FROM ({{ nbsql.projection__terms('nbsql_projected_moments') }})
    GROUP BY group_key, candidate, k
),
nbsql_row_numbers_listed AS (
    SELECT
        row_id,
        [coalesce(z, 0e0) FOR z IN listed] AS zs,
        {{ nbsql.presences('listed') }} AS presences
    FROM (
        SELECT row_id, {{ nbsql.ordered_list('z', 'dimension') }} AS listed
        FROM {{ numbers }}
        SEMI JOIN {{ scored }} USING (row_id)
        GROUP BY row_id
    )
)
FROM ({{ nbsql.in_blocks(points, classes) }})
{%- endmacro %}

{# (column_name, place, wanted_name, settings): the weighted projections as one, so that each number is counted once. A
   projection's points grow with the square of its loadings. #}
{% macro projection_settings(weights, candidates, loadings, numbers) -%}
WITH nbsql_weighted_loadings AS (
    SELECT
        dimension,
        dense_rank() OVER (ORDER BY candidate, direction) AS direction,
        loading * sqrt(weight) / spread AS loading
    FROM {{ loadings }}
    JOIN {{ weights }} USING (candidate)
    JOIN (SELECT DISTINCT dimension, spread FROM {{ numbers }}) USING (dimension)
    WHERE left_out = 0
)
SELECT
    column_name,
    place,
    column_name || ' (projected)' AS wanted_name,
    v.settings || list(
        {{ nbsql.own_setting('loading', 'direction', nbsql.significant('loading', 4)) }} ORDER BY direction
    ) AS settings
FROM nbsql_weighted_loadings
JOIN ({{ nbsql.projected_views(candidates) }}) AS v USING (dimension)
GROUP BY column_name, place, v.settings
{%- endmacro %}
