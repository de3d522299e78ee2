{# From scores to probabilities and a decision. Both plans are built from these pieces. #}

{# Scores that no real class reaches: of a class ruled out in the limit, and of one that a group does not have. #}
{% macro impossible() %}-1e300{% endmacro %}
{% macro absent() %}-1e305{% endmacro %}

{% macro in_the_limit(score, zeros, fewest) -%}
CASE WHEN {{ zeros }} > {{ fewest }} + 1e-9 THEN least({{ score }}, {{ nbsql.impossible() }}) ELSE {{ score }} END
{%- endmacro %}

{# Measured from the row's top score, so that exp neither overflows nor leaves 0 / 0. #}
{% macro odds(score, top) %}{{ nbsql.exponential(score ~ ' - ' ~ top) }}{% endmacro %}

{# Float sums depend on thread order, so near-equal scores tie, and the first class wins. #}
{% macro ties(score, top) %}{{ score }} >= {{ top }} - 1e-9{% endmacro %}

{# Expected cost is 1 - P(class) under 0-1 loss. Each stated cost adds its probability times this difference. #}
{% macro extra_cost(actual, predicted, cost) %}({{ cost }} - CASE WHEN {{ actual }} = {{ predicted }} THEN 0 ELSE 1 END){% endmacro %}
{% macro expected(probability, cost) %}{{ nbsql.flushed(probability, '1e-250') }} * {{ cost }}{% endmacro %}
{% macro cheapest(risk, least) %}{{ risk }} <= {{ least }} + 1e-12 * abs({{ least }}){% endmacro %}

{# A threshold is a cost matrix. It is shaved so that a probability equal to it counts as positive. #}
{% macro threshold_costs(threshold, positive) -%}
SELECT 3 - {{ positive }} AS actual, {{ positive }} AS predicted, {{ threshold }} * (1 - 1e-9) - 1e-15 AS cost
    UNION ALL SELECT {{ positive }}, 3 - {{ positive }}, 1 - {{ threshold }} * (1 - 1e-9)
{%- endmacro %}

{# The user's decision rule: the SELECT for nbsql_costs (actual, predicted, cost) and the cells that it fills, or none. #}
{% macro decision(spec, costs=none, threshold=none, positive=none) %}
    {% if costs is not none and threshold is not none %}{{ nbsql.refuse('Give costs or threshold, not both.') }}{% endif %}
    {% if (threshold is none) != (positive is none) %}{{ nbsql.refuse('threshold and positive go together: positive names the class that the threshold applies to.') }}{% endif %}
    {% if threshold is not none %}
        {% do nbsql.check_number('threshold', threshold, 0, 1) %}
        {% if spec.classes | length != 2 %}{{ nbsql.refuse('threshold needs two classes, and this model has ' ~ spec.classes | length ~ '. Use costs.') }}{% endif %}
        {{ return({'sql': nbsql.threshold_costs(nbsql.real(threshold), nbsql.class_position(spec, positive, 'positive')), 'cells': [[1, 2], [2, 1]]}) }}
    {% endif %}
    {% if costs is none %}{{ return(none) }}{% endif %}
    {% if costs is not mapping or costs.values() | reject('mapping') | list %}
        {{ nbsql.refuse('costs must map each actual class to a mapping of predicted class to cost.') }}
    {% endif %}
    {% set cells, rows = [], [] %}
    {% for actual, row in costs.items() %}{% for predicted, cost in row.items() %}
        {% do nbsql.check_number('A cost', cost, -1.0e+15, 1.0e+15) %}
        {% do cells.append([nbsql.class_position(spec, actual, 'costs'), nbsql.class_position(spec, predicted, 'costs')]) %}
        {% do rows.append('(' ~ cells[-1] | join(', ') ~ ', ' ~ nbsql.real(cost) ~ ')') %}
    {% endfor %}{% endfor %}
    {{ return({'sql': 'SELECT * FROM (VALUES ' ~ rows | join(', ') ~ ') AS nbsql_values(actual, predicted, cost)', 'cells': cells} if cells else none) }}
{% endmacro %}
