{# alpha = 0 means the limit as alpha shrinks, and no formula need know it. Each is given the least alpha instead, so a
   probability that would vanish comes out as a multiple of that. Its logarithm is then split in two: `zeros`, the power
   of alpha, and the finite rest. In the limit, only the classes with the fewest zeros have any probability.
   Kinds that read a number get the least alpha too, but their terms are not split. #}

{% macro least_alpha() %}1e-200{% endmacro %}

{% macro zeros(points) %}CASE WHEN alpha <= {{ nbsql.least_alpha() }} THEN round({{ points }} / ln(alpha)) ELSE 0 END{% endmacro %}

{% macro finite_part(points, has_zero_probabilities) %}{{ '(' ~ points ~ ' - ln(alpha) * ' ~ nbsql.zeros(points) ~ ')' if has_zero_probabilities else points }}{% endmacro %}

{# A prior of zero outranks any number of vanishing counts. #}
{% macro prior_points(prior, bias, has_zero_probabilities) -%}
{% if has_zero_probabilities %}CASE WHEN {{ prior }} > 0 THEN ln({{ prior }}) ELSE 0 END + {{ bias }} AS points, {{ nbsql.as_real('CASE WHEN ' ~ prior ~ ' = 0 THEN 1e12 ELSE 0 END') }} AS zeros
{%- else %}ln({{ prior }}) + {{ bias }} AS points, {{ nbsql.real(0) }} AS zeros{% endif %}
{%- endmacro %}

{# A class's score, unless another class has fewer zeros. No class that is still possible scores as low as -1e300. #}
{% macro in_the_limit(score, zeros, fewest) %}CASE WHEN {{ zeros }} > {{ fewest }} + 1e-9 THEN least({{ score }}, -1e300) ELSE {{ score }} END{% endmacro %}
