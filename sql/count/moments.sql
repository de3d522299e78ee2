{# Counts, means and sums of squared deviations (m2), kept so that a large offset does not swamp a small variance. #}

{# Beside the least variance, 1e-80, a distance that is flushed counts for nothing. #}
{% macro distance(x, mean) %}{{ nbsql.flushed(x ~ ' - ' ~ mean) }}{% endmacro %}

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

{# The same for unweighted rows. #}
{% macro centred_moments(x, centre) %}
    {% set distance = x ~ ' - ' ~ centre %}
    {{ return(['count(' ~ x ~ ')', 'min(' ~ centre ~ ') + avg(' ~ distance ~ ')', 'var_pop(' ~ distance ~ ') * count(' ~ x ~ ')']) }}
{% endmacro %}

{# The same in one pass, for unweighted rows on an engine with stable aggregates; none otherwise. #}
{% macro quick_moments(x) %}
    {% set stable = nbsql.stable_moments(x) %}
    {{ return(stable and ['count(' ~ x ~ ')', stable.mean, stable.variance ~ ' * count(' ~ x ~ ')']) }}
{% endmacro %}

{# (keys, n, mean, m2) from rows of (keys, weight, x), in two passes. DuckDB only. #}
{% macro weighted_moments(relation, keys, weight) -%}
{% set n, mean, m2 = nbsql.moment_sums('x', weight, 'centre') -%}
{% set centres %}SELECT {{ keys }}, {{ nbsql.first_mean('x', weight) }} AS centre FROM {{ relation }} GROUP BY ALL{% endset -%}
SELECT r.{{ keys.split(', ') | join(', r.') }}, {{ n }} AS n, {{ mean }} AS mean, {{ m2 }} AS m2
FROM {{ relation }} AS r
JOIN ({{ nbsql.few(centres) }}) AS c ON {{ nbsql.same_keys('c', 'r', keys.split(', '), 'IS NOT DISTINCT FROM') }}
WHERE x IS NOT NULL AND {{ weight }} > 0
GROUP BY ALL
{%- endmacro %}
