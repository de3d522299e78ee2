{# A count of events: ln P(x | class) = x ln(rate) - rate - ln(x!). The last term is the same in every class, and is left out.
   rate = (the class's sum + alpha) / n. Forgetting may leave a mean just below 0, and a tiny n would overflow alpha / n. #}
{% macro poisson__kind() %}{{ return({'reads': 'number', 'sloped': true, 'lowest': 0}) }}{% endmacro %}

{% macro poisson__terms(moments) -%}
SELECT *, rate AS centre, sqrt(rate) AS std, -{{ nbsql.flushed('rate') }} AS points, ln(rate) AS slope, 0 AS curve
        FROM (SELECT *, greatest(mean, 0) + alpha / greatest(n, alpha * 1e-100) AS rate FROM {{ moments }}) AS nbsql_smoothed
{%- endmacro %}
