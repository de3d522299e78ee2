{# Ways to write ordinary things, which make DuckDB run the search faster or in less memory. #}

{# list(item ORDER BY key), which is several times slower where the items are lists. #}
{% macro ordered_list(item, key) %}list_select(list({{ item }}), list_grade_up(list({{ key }}))){% endmacro %}

{# A number, which is never NULL, in single precision. That halves the search's memory. And sums of such numbers are
   usually exact as doubles, so that the order in which DuckDB's threads add them up does not change the model. #}
{% macro as_float(x) %}CAST(least(greatest({{ x }}, -1e30), 1e30) AS FLOAT){% endmacro %}

{# DuckDB gives a recursion threads by the number of rows that it carries, however much work each step is. These rows
   earn it some. #}
{% macro idle_rows() %}range(16384){% endmacro %}

{# The rows of `query`. DuckDB expects the second part of the union to add thousands, but it adds none. #}
{% macro seemingly_large(query) -%}
SELECT * EXCLUDE (nbsql__none)
FROM (FROM ({{ query }}) UNION ALL BY NAME SELECT range AS nbsql__none FROM range(20000) WHERE range * range < 0)
{%- endmacro %}
