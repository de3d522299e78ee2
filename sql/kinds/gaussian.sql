{# ln P(x | class) = -ln(2 pi variance) / 2 - (x - mean)^2 / (2 variance) #}

{% macro gaussian_drop(x, mean, curve) %}{{ curve }} * ({{ x }} - {{ mean }}) * ({{ x }} - {{ mean }}){% endmacro %}
{% macro gaussian_score(x, log_p, mean, curve) %}{{ log_p }} - {{ nbsql.gaussian_drop(x, mean, curve) }}{% endmacro %}

{# A class with no values takes the pooled mean and variance. A feature whose spread is within rounding of zero is
   constant, and has no rows here. The floor keeps var_smoothing = 0 from dividing by zero. #}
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
    WHERE sqrt(greatest(o.m2, 0) / o.n) > 1e-14 * abs(o.mean)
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
SELECT {{ keys }}, n, gross, centre, centre + shift / nullif(n, 0) AS mean, m2 - shift * shift / nullif(n, 0) AS m2,
        1e-13 * (bulk + shift * shift / nullif(abs(n), 0)) + 2e-15 * abs(centre * gross * shift / nullif(n, 0)) AS noise
    FROM (
        SELECT {{ keys }}, min(centre) AS centre, sum(n) AS n, sum(abs(n)) AS gross, sum(n * (mean - centre)) AS shift,
            sum(m2 + n * (mean - centre) * (mean - centre)) AS m2, sum(abs(m2) + abs(n) * (mean - centre) * (mean - centre)) AS bulk
        FROM (SELECT *, first_value(mean) OVER (PARTITION BY {{ keys }} ORDER BY n DESC, mean) AS centre FROM {{ relation }}) AS nbsql_centred
        GROUP BY {{ keys }}
    ) AS nbsql_summed
{%- endmacro %}

{# Aggregates for n, mean and m2. `centre` is the mean from an earlier pass; the sum of distances corrects its error. #}
{% macro moment_sums(x, weight, centre) %}
    {% set n = 'sum(CASE WHEN ' ~ x ~ ' IS NOT NULL THEN ' ~ weight ~ ' END)' %}
    {% set distance = '(' ~ x ~ ' - ' ~ centre ~ ')' %}
    {% set shift = 'sum(' ~ weight ~ ' * ' ~ distance ~ ')' %}
    {{ return([n, 'min(' ~ centre ~ ') + ' ~ shift ~ ' / ' ~ n,
        'greatest(sum(' ~ weight ~ ' * ' ~ distance ~ ' * ' ~ distance ~ ') - ' ~ shift ~ ' * ' ~ shift ~ ' / ' ~ n ~ ', 0)']) }}
{% endmacro %}

{% macro first_mean(x, weight) %}sum({{ weight }} * {{ x }}) / sum(CASE WHEN {{ x }} IS NOT NULL THEN {{ weight }} END){% endmacro %}

{# The same in one pass, for unweighted rows on an engine with stable aggregates; none otherwise. #}
{% macro quick_moments(x) %}
    {% set stable = nbsql.stable_moments(x) %}
    {{ return(stable and ['count(' ~ x ~ ')', stable.mean, stable.variance ~ ' * count(' ~ x ~ ')']) }}
{% endmacro %}
