{# From each class's sum to probabilities and a decision, for every plan. In these formulas, name[c] is the value of `name` for
   one class. The plans hold those values in different ways, which a `layout` describes (see layouts.sql). #}

{# The sum of a class that a row's group does not have. #}
{% macro absent(channel='points') %}{{ '-1e305' if channel == 'points' else '1e300' }}{% endmacro %}

{# The order of a sum's terms depends on the threads, so scores that are nearly equal tie, and the first class wins. #}
{% macro ties(score, top) %}{{ score }} >= {{ top }} - 1e-9{% endmacro %}

{# By default a mistake costs 1, and a right answer nothing. Each stated cost adds this to the expected cost of `predicted`. #}
{% macro extra_cost(probability, actual, predicted, cost) -%}
{{ nbsql.flushed(probability, '1e-250') }} * ({{ cost }} - CASE WHEN {{ actual }} = {{ predicted }} THEN 0 ELSE 1 END)
{%- endmacro %}

{# Whether a probability reaches `least`, which may be NULL. That is shaved, so that rounding cannot fail an equal one. #}
{% macro sure_enough(probability, least) %}{{ probability }} >= coalesce({{ least }}, 0) * (1 - 1e-9){% endmacro %}

{# nbsql_decided: the rows of `sums`, which have points[c] and perhaps zeros[c] (see sql/scorecard/limit.sql), with
     nbsql__odds[c], nbsql__total  each class's probability is the first over the second
     nbsql__chosen, nbsql__sure    the k of the chosen class, and its probability
     nbsql__picked<i>              the probability of the i-th of `picked`, each of which has a k
   The likeliest class is chosen, unless there is a SELECT `with_costs`. That adds to nbsql_totalled the sum of each class's
   nbsql.extra_cost, as nbsql__extra[c], and the cheapest class is then chosen wherever that is not NULL. #}
{% macro decision(layout, sums, long, picked, with_costs) -%}
{% set points, zeros = layout.prefix ~ 'points', layout.prefix ~ 'zeros' -%}
{% set score = 'nbsql__score' if layout.has_zero_probabilities else points -%}
{% set fence_if_reused = nbsql.fence() if long or with_costs or picked | list else '' -%}
{% if layout.has_zero_probabilities -%}
nbsql_fewest AS (
    SELECT *, {{ nbsql.over_classes(layout, 'min', zeros) }} AS nbsql__fewest
    FROM {{ sums }}{{ nbsql.fence() }}
),
nbsql_limits AS (
    SELECT *, {{ nbsql.for_each_class(layout, score, zeros, nbsql.in_the_limit(points ~ '[c]', zeros ~ '[c]', 'nbsql__fewest'), points) }}
    FROM nbsql_fewest{{ nbsql.fence() }}
),
{% endif -%}
nbsql_peaks AS (
    SELECT *, {{ nbsql.over_classes(layout, 'max', score) }} AS nbsql__top
    FROM {{ 'nbsql_limits' if layout.has_zero_probabilities else sums }}{{ nbsql.fence() }}
),
nbsql_odds AS (
    {#- Odds are measured from the top score, so that exp neither overflows nor leaves 0 / 0. #}
    SELECT *, {{ nbsql.for_each_class(layout, 'nbsql__odds', score, nbsql.exponential(score ~ '[c] - nbsql__top')) }}
    FROM nbsql_peaks{{ fence_if_reused }}
),
nbsql_totalled AS (
    SELECT *, {{ nbsql.over_classes(layout, 'sum', 'nbsql__odds') }} AS nbsql__total,
        {{ nbsql.first_class(layout, score, nbsql.ties(score ~ '[c]', 'nbsql__top')) }} AS nbsql__likeliest
    FROM nbsql_odds{{ fence_if_reused }}
),
{% if with_costs -%}
{% set risk %}nbsql__extra[c] + CASE WHEN {{ points }}[c] < {{ nbsql.absent() }} / 2 THEN 1e300 ELSE 1 - nbsql__odds[c] / nbsql__total END{% endset -%}
nbsql_risks AS (
    SELECT *, {{ nbsql.for_each_class(layout, 'nbsql__risk', 'nbsql__extra', risk) }}
    FROM ({{ with_costs }}) AS nbsql_costed{{ nbsql.fence() }}
),
nbsql_cheapest AS (
    SELECT *, coalesce({{ nbsql.first_class(layout, 'nbsql__risk', 'nbsql__risk[c] <= nbsql__lowest + 1e-12 * abs(nbsql__lowest)') }}, nbsql__likeliest) AS nbsql__best
    FROM (SELECT *, {{ nbsql.over_classes(layout, 'min', 'nbsql__risk') }} AS nbsql__lowest FROM nbsql_risks{{ nbsql.fence() }}) AS nbsql_compared
),
{% endif -%}
nbsql_decided AS (
    SELECT *, {{ nbsql.class_at(layout, 'nbsql__best' if with_costs else 'nbsql__likeliest') }} AS nbsql__chosen, {{
        nbsql.value_at(layout, 'nbsql__odds', 'nbsql__best') if with_costs else 1 }} / nbsql__total AS nbsql__sure
    {%- for class in picked %},
        {{ nbsql.value_at(layout, 'nbsql__odds', 'nbsql__picks[' ~ loop.index ~ ']' if layout.in_lists else class.k) }} / nbsql__total AS nbsql__picked{{ loop.index }}
    {%- endfor %}
    FROM {{ 'nbsql_cheapest' if with_costs else 'nbsql_totalled' }}
)
{%- endmacro %}

{# The rows of `decided` with nbsql__k and nbsql__probability. If `long`, this is nbsql_scores, which has a row for each class.
   Otherwise it is nbsql_predictions, where they are those of the chosen class. #}
{% macro results(layout, decided, long) -%}
{% if long -%}
nbsql_scores AS (
    {#- A class that the row's group lacks gets no row, but a row of an unknown group keeps one. #}
    SELECT *, nbsql__class_odds / nbsql__total AS nbsql__probability,
        CASE WHEN nbsql__top IS NOT NULL THEN {{ 'nbsql__block - 1 + ' if layout.in_blocks else '' }}{{ nbsql.class_at(layout, 'nbsql__place') }} END AS nbsql__k
    FROM (
    {{ nbsql.stack('*', {'nbsql__place': nbsql.class_list(layout, ''), 'nbsql__class_points': nbsql.class_list(layout, 'nbsql__points'),
        'nbsql__class_odds': nbsql.class_list(layout, 'nbsql__odds')}, decided) }}
    ) AS nbsql_stacked
    WHERE nbsql__class_points > {{ nbsql.absent() }} / 2 OR nbsql__top IS NULL AND nbsql__place = 1
)
{%- else -%}
nbsql_predictions AS (SELECT *, nbsql__chosen AS nbsql__k, nbsql__sure AS nbsql__probability FROM {{ decided }})
{%- endif %}
{%- endmacro %}
