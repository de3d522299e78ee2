{# Each value of the column is a category, and its probability is its smoothed share of the class. #}
{% macro categorical__kind() %}{{ return({'reads': 'category'}) }}{% endmacro %}

{% macro categorical__terms(cells) -%}
SELECT *, ln(probability) AS points FROM (SELECT *, {{ nbsql.laplace() }} AS probability FROM {{ cells }}) AS nbsql_smoothed
{%- endmacro %}

{# Laplace's rule. #}
{% macro laplace(n='n', class_total='class_total', vocabulary='vocabulary') -%}
({{ n }} + alpha) / ({{ class_total }} + alpha * {{ vocabulary }})
{%- endmacro %}
