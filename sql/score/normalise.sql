{# From scores to probabilities and a decision. Both plans are built from these pieces. #}

{# Measured from the row's top score, so that exp neither overflows nor leaves 0 / 0. #}
{% macro odds(score, top) %}{{ nbsql.exponential(score ~ ' - ' ~ top) }}{% endmacro %}

{# Float sums depend on thread order, so near-equal scores tie, and the first class wins. #}
{% macro ties(score, top) %}{{ score }} >= {{ top }} - 1e-9{% endmacro %}

{# Expected cost is 1 - P(class) under 0-1 loss. Each stated cost adds this, where `probability` is the actual class's. #}
{% macro extra_cost(probability, actual, predicted, cost) -%}
{{ nbsql.flushed(probability, '1e-250') }} * ({{ cost }} - CASE WHEN {{ actual }} = {{ predicted }} THEN 0 ELSE 1 END)
{%- endmacro %}

{% macro cheapest(risk, least) %}{{ risk }} <= {{ least }} + 1e-12 * abs({{ least }}){% endmacro %}

{# Whether a probability reaches `least`, which may be NULL. That is shaved, so that rounding cannot fail an equal one. #}
{% macro sure_enough(probability, least) %}{{ probability }} >= coalesce({{ least }}, 0) * (1 - 1e-9){% endmacro %}
