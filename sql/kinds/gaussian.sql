{# ln P(x | class) = -ln(2 pi variance) / 2 - (x - mean)^2 / (2 variance) #}

{# Beside the least variance, 1e-80, a distance that is flushed counts for nothing. #}
{% macro distance(x, mean) %}{{ nbsql.flushed(x ~ ' - ' ~ mean) }}{% endmacro %}

{% macro gaussian_drop(x, mean, curve) %}{{ curve }} * {{ nbsql.distance(x, mean) }} * {{ nbsql.distance(x, mean) }}{% endmacro %}
{% macro gaussian_score(x, log_p, mean, curve) %}{{ log_p }} - {{ nbsql.gaussian_drop(x, mean, curve) }}{% endmacro %}

{# A class with no values takes the pooled mean and variance. A feature whose spread is within rounding of zero, or
   below 1e-50, is constant, and has no rows here. The floor keeps var_smoothing = 0 from dividing by zero. #}
{% macro gaussian_shapes() -%}
nbsql_moments AS (SELECT * FROM nbsql_counts WHERE part = 'moments'),
nbsql_overall AS (
    {{ nbsql.pooled('nbsql_moments', 'group_key, feature') }}
),
nbsql_normals AS (
    SELECT o.group_key, o.feature, c.k, coalesce(m.mean, o.mean) AS mean,
        greatest(coalesce(m.m2 / m.n, o.m2 / o.n) + f.var_smoothing * o.m2 / o.n, 1e-80) AS variance
    FROM nbsql_overall AS o
    JOIN nbsql_classes AS c ON c.group_key = o.group_key
    LEFT JOIN nbsql_moments AS m ON m.group_key = o.group_key AND m.feature = o.feature AND m.k = c.k
    JOIN nbsql_features AS f ON f.feature = o.feature
    WHERE 1e14 * sqrt(greatest(o.m2, 0) / o.n) > greatest(abs(o.mean), 1e-36)
)
{%- endmacro %}

{% macro gaussian_terms() -%}
SELECT group_key, 'moments' AS part, feature, '' AS value, k, -ln(2 * pi() * variance) / 2 AS log_p, 0 AS zeros,
        mean, 1 / (2 * variance) AS curve
    FROM nbsql_normals
{%- endmacro %}

{# Chan's rule for joining moments; rows with negative n and m2 are taken away. Distances are measured from the
   largest part's mean, so an offset cancels before anything is squared. `noise` bounds the rounding error in m2. #}
{% macro pooled(relation, keys) -%}
{% set gap, drift = nbsql.distance('mean', 'centre'), nbsql.flushed('shift / nullif(n, 0)') -%}
{% set n, m2 = nbsql.flushed_weight('n'), nbsql.flushed('m2', '1e-250') -%}
SELECT {{ keys }}, n, gross, centre, centre + {{ drift }} AS mean, m2 - shift * {{ drift }} AS m2,
        1e-13 * (bulk + abs(shift * {{ drift }})) + 2e-15 * abs({{ nbsql.flushed('centre') }} * {{ drift }} * {{ nbsql.flushed_weight('gross') }}) AS noise
    FROM (
        SELECT {{ keys }}, min(centre) AS centre, sum(n) AS n, sum(abs(n)) AS gross, sum({{ n }} * {{ gap }}) AS shift,
            sum({{ m2 }} + {{ n }} * {{ gap }} * {{ gap }}) AS m2, sum(abs({{ m2 }}) + abs({{ n }}) * {{ gap }} * {{ gap }}) AS bulk
        FROM (SELECT *, first_value(mean) OVER (PARTITION BY {{ keys }} ORDER BY n DESC, mean) AS centre FROM {{ relation }}) AS nbsql_centred
        GROUP BY {{ keys }}
    ) AS nbsql_summed
{%- endmacro %}

{# A weight that can multiply two distances. #}
{% macro flushed_weight(weight) %}{{ nbsql.flushed(weight, '1e-180') }}{% endmacro %}

{# Aggregates for n, mean and m2. `centre` is the mean from an earlier pass; the sum of distances corrects its error. #}
{% macro moment_sums(x, weight, centre) %}
    {% set n = 'sum(CASE WHEN ' ~ x ~ ' IS NOT NULL THEN ' ~ weight ~ ' END)' %}
    {% set distance, weight = nbsql.distance(x, centre), nbsql.flushed_weight(weight) %}
    {% set shift = 'sum(' ~ weight ~ ' * ' ~ distance ~ ')' %}
    {% set drift = nbsql.flushed(shift ~ ' / ' ~ n) %}
    {{ return([n, 'min(' ~ centre ~ ') + ' ~ drift, 'greatest(sum(' ~ weight ~ ' * ' ~ distance ~ ' * ' ~ distance ~ ') - ' ~ shift ~ ' * ' ~ drift ~ ', 0)']) }}
{% endmacro %}

{% macro first_mean(x, weight) -%}
sum({{ nbsql.flushed_weight(weight) }} * {{ nbsql.flushed(x) }}) / sum(CASE WHEN {{ x }} IS NOT NULL THEN {{ weight }} END)
{%- endmacro %}

{# The same in one pass, for unweighted rows on an engine with stable aggregates; none otherwise. #}
{% macro quick_moments(x) %}
    {% set stable = nbsql.stable_moments(x) %}
    {{ return(stable and ['count(' ~ x ~ ')', stable.mean, stable.variance ~ ' * count(' ~ x ~ ')']) }}
{% endmacro %}
