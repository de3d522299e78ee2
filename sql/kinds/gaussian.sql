{# A normal distribution: ln P(x | class) = -ln(2 pi variance) / 2 - (x - mean)^2 / (2 variance).
   A class whose rows all agree would outvote every other feature, so it takes the pooled variance of the classes.
   The floor keeps var_smoothing = 0 from dividing by zero. #}
{% macro gaussian__kind() %}{{ return({'reads': 'number', 'curved': true}) }}{% endmacro %}

{% macro gaussian__terms(moments) -%}
SELECT *, mean AS centre, sqrt(smoothed) AS std, -ln(2 * pi() * smoothed) / 2 AS points, 0 AS slope, 1 / (2 * smoothed) AS curve
        FROM (
            SELECT *, greatest(CASE WHEN {{ nbsql.has_spread('variance', 'mean') }} THEN variance ELSE pooled_variance END + var_smoothing * overall_variance, 1e-80) AS smoothed
            FROM {{ moments }}
        ) AS nbsql_smoothed
{%- endmacro %}
