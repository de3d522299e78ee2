{# Evidence is for one class, the subject, and against the likeliest other, its rival. #}

{# nbsql_opposed: the rows of `decided`, which are in columns or blocks (see layouts.sql), with nbsql__subject, nbsql__rival and
   nbsql__certainty. The subject is `class`, which is SQL for a k, or none; or else the chosen class. A class that is alone is its own
   rival, and every term is then zero.
   With alpha = 0, or in a group that lacks the subject, the odds are infinite, and the certainty is their sign. #}
{% macro rivals(layout, decided, class) -%}
{% set points, zeros = layout.prefix ~ 'points', layout.prefix ~ 'zeros' -%}
{% set is_other = ('block - 1 + [c]' if layout.in_blocks else '[c]') ~ ' <> nbsql__subject' -%}
{% set other_zeros %}{% for _ in layout.columns %}{{ '' if loop.first else ', ' }}CASE WHEN {{ is_other | replace('[c]', loop.index) }} THEN {{ zeros }}{{ loop.index }} END{% endfor %}{% endset -%}
{% set other %}CASE WHEN {{ is_other }} AND {{ points }}[c] > {{ nbsql.absent() }} / 2{{
    ' AND ' ~ zeros ~ '[c] <= nbsql__rival_zeros + 1e-9' if layout.has_zero_probabilities else '' }} THEN {{ points }}[c] END{% endset -%}
nbsql_subjects AS (
    SELECT *, {{ nbsql.value_at(layout, points, 'nbsql__subject') }} AS nbsql__own_points
        {%- if layout.has_zero_probabilities %},
        {{ nbsql.value_at(layout, zeros, 'nbsql__subject') }} AS nbsql__own_zeros,
        {{ nbsql.across(layout, 'min', nbsql.extreme('least', other_zeros)) }} AS nbsql__rival_zeros
        {%- endif %}
    FROM (SELECT *, coalesce({{ class or 'CAST(NULL AS INT)' }}, nbsql__chosen) AS nbsql__subject FROM {{ decided }}{{ nbsql.fence() }}) AS nbsql_chosen{{ nbsql.fence() }}
),
nbsql_others AS (
    SELECT *, {{ nbsql.across(layout, 'max', nbsql.extreme('greatest', nbsql.each_column(layout, 'nbsql__other'))) }} AS nbsql__rival_points
    FROM (
        SELECT *, {{ nbsql.for_each_class(layout, 'nbsql__other', points, other) }}
        FROM nbsql_subjects{{ nbsql.fence() }}
    ) AS nbsql_possible{{ nbsql.fence() }}
),
nbsql_opposed AS (
    SELECT
        *,
        coalesce({{ nbsql.first_class(layout, 'nbsql__other', nbsql.ties('nbsql__other[c]', 'nbsql__rival_points')) }}, nbsql__subject) AS nbsql__rival,
        CASE
            WHEN nbsql__own_points < {{ nbsql.absent() }} / 2 THEN -1
            {%- if layout.has_zero_probabilities %}
            WHEN nbsql__rival_zeros > {{ nbsql.absent('zeros') }} / 2 THEN 0
            WHEN nbsql__rival_zeros - nbsql__own_zeros > 1e-9 THEN 1
            WHEN nbsql__own_zeros - nbsql__rival_zeros > 1e-9 THEN -1
            {%- endif %}
            ELSE 0
        END AS nbsql__certainty
    FROM nbsql_others{{ nbsql.fence() }}
)
{%- endmacro %}

{# What a term adds to the log odds. `points` are the subject's less the rival's, and `zeros` the rival's less the subject's. Both are
   NULL for a value that says nothing, and in a group that lacks the subject. `is_prior` is SQL, or is known.
   The terms that rule a class out carry the infinity. #}
{% macro contribution(points, zeros, is_prior) -%}
CASE
            WHEN nbsql__certainty * coalesce({{ zeros }}, {{ nbsql.choose(is_prior, -1, 0) }}) > 1e-9 THEN nbsql__certainty * {{ nbsql.as_real("'Infinity'") }}
            ELSE coalesce({{ points }}, 0)
        END
{%- endmacro %}

{# Contributions are ranked by this, so that those that differ only by rounding tie. #}
{% macro strength(contribution) %}round({{ contribution }} * 1e9){% endmacro %}

{# The rows of `opposed`, to follow FROM, with the labels nbsql__prediction and nbsql__versus. #}
{% macro with_rivals_named(opposed) -%}
(
        SELECT r.*, w.class_label AS nbsql__prediction, v.class_label AS nbsql__versus
        FROM {{ opposed }} AS r
        LEFT JOIN nbsql_labels AS w ON w.k = r.nbsql__likeliest
        LEFT JOIN nbsql_labels AS v ON v.k = nullif(r.nbsql__rival, r.nbsql__subject)
    )
{%- endmacro %}
