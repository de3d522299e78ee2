{# What the formula of a kind that reads a number is given: nbsql_moments, a row for each class.
     n, mean, variance               of the class's values; a class with none takes those of all the classes. n is a sum of
                                     weights, and may be tiny. Forgetting leaves rounding error in the mean.
     overall_mean, overall_variance  of all the classes
     pooled_variance                 within the classes
     alpha, var_smoothing            the feature's smoothing; alpha is never quite 0 (see limit.sql)
   The formula adds the columns by which a number x scores points + slope * x - curve * (x - centre)^2, and `std`.
   centre and std are the mean and standard deviation (above 0) of the class's distribution, for tables and importance. #}

{% macro class_moments(model) -%}
nbsql_class_moments AS (
    {{ nbsql.pooled('(SELECT group_key, feature, k, n, mean, m2 FROM ' ~ model ~ " AS m JOIN nbsql_labels USING (class_label) WHERE part = 'moments') AS nbsql_parts", 'group_key, feature, k') }}
)
{%- endmacro %}

{# A spread that is within rounding of zero, or below 1e-50, is none. #}
{% macro has_spread(variance, mean) %}1e14 * sqrt({{ variance }}) > greatest(abs({{ mean }}), 1e-36){% endmacro %}

{# A feature with no spread is constant, and has no rows. #}
{% macro moments() -%}
nbsql_moments AS (
    SELECT o.group_key, o.feature, c.k, f.kind, f.weight, f.alpha, f.var_smoothing, coalesce(m.n, 0) AS own_n, coalesce(m.n, o.n) AS n,
        coalesce(m.mean, o.mean) AS mean, greatest(coalesce(m.m2 / m.n, o.m2 / o.n), 0) AS variance, o.mean AS overall_mean, o.m2 / o.n AS overall_variance,
        sum(greatest(m.m2, 0)) OVER (PARTITION BY o.group_key, o.feature) / o.n AS pooled_variance
    FROM (
    {{ nbsql.pooled('(SELECT group_key, feature, n, mean, greatest(m2, 0) AS m2 FROM nbsql_class_moments) AS nbsql_parts', 'group_key, feature') }}
    ) AS o
    JOIN nbsql_priors AS c ON c.group_key = o.group_key
    LEFT JOIN nbsql_class_moments AS m ON m.group_key = o.group_key AND m.feature = o.feature AND m.k = c.k
    JOIN nbsql_features AS f ON f.feature = o.feature
    WHERE {{ nbsql.has_spread('greatest(o.m2, 0) / o.n', 'o.mean') }}
)
{%- endmacro %}

{% macro curves(kinds) -%}
{{ nbsql.moments() }},
nbsql_curves AS (
    {{ nbsql.by_formula(kinds, 'nbsql_moments', 'group_key, feature, k, kind, weight, own_n, overall_mean, overall_variance, centre, std, points, slope, curve') }}
)
{%- endmacro %}
