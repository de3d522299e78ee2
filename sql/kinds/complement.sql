{# A token counts against a class by its probability in all the other classes. As in scikit-learn, there is no prior.

   ln(value_total + alpha) is added for every class alike. That changes no probability, and leaves the classes that
   never saw a token with points that do not depend on the token. #}
{% macro complement__kind() %}{{ return({'reads': 'tokens', 'prior': false}) }}{% endmacro %}

{% macro complement__terms(cells) -%}
SELECT *, ln(value_total + alpha) - ln(probability) AS points
        FROM (
            SELECT *, {{ nbsql.laplace(nbsql.remainder('value_total', 'n'), nbsql.remainder('total', 'class_total')) }} AS probability
            FROM (SELECT *, sum(n) OVER (PARTITION BY group_key, feature, value) AS value_total FROM {{ cells }}) AS nbsql_values
        ) AS nbsql_smoothed
{%- endmacro %}
