{# A count of events: ln P(x | class) = x ln(rate) - rate - ln(x!), where rate = (the class's sum + alpha) / n.

   What is the same in every class changes no probability. So ln(x!) is left out, and the score of a typical rate is
   taken away, which keeps large counts from swamping the classes' differences. #}
{% macro poisson__kind() %}{{ return({'reads': 'number', 'sloped': true, 'lowest': 0}) }}{% endmacro %}

{% macro poisson__terms(moments) -%}
SELECT *, rate AS centre, sqrt(rate) AS std, typical - rate AS points, ln(rate) - ln(typical) AS slope, 0 AS curve
        FROM (
            {#- Forgetting may leave a mean just below 0, and a tiny n would overflow alpha / n. #}
            SELECT *, greatest(mean, 0) + alpha / greatest(n, alpha * 1e-100) AS rate, greatest(overall_mean, 1) AS typical FROM {{ moments }}
        ) AS nbsql_smoothed
{%- endmacro %}
