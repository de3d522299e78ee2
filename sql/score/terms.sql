{# What each feature adds to the log odds of a row's subject (see rivals.sql), as a column of the wide plan. The prior is the feature 0. #}

{# The end of the select list of nbsql.wide_sums: nbsql__points<k>_<i> is what feature i adds to class k, and zeros are alike. #}
{% macro wide_terms(outline) -%}
{% for channel in nbsql.channels(outline) %}{% for _ in outline.classes %}{% set k = loop.index %},
        c.{{ channel }}{{ k }} AS nbsql__{{ channel }}{{ k }}_0
    {%- for feature in nbsql.lookup_owners(outline, false) if nbsql.has_term(feature, channel, k) %},
        {{ 'c.points' ~ k ~ '_' ~ feature.i ~ nbsql.curve_of(feature, k) if feature.reads == 'number' else 'l' ~ feature.i ~ '.' ~ channel ~ k
        }} AS nbsql__{{ channel }}{{ k }}_{{ feature.i }}
    {%- endfor %}
{%- endfor %}{% endfor %}
{%- endmacro %}

{# A curve has no zeros, and a lookup holds differences from the first class. #}
{% macro has_term(feature, channel, k) %}{{ return(channel == 'points' if feature.reads == 'number' else k > 1) }}{% endmacro %}

{# nbsql_signs: nbsql_opposed with nbsql__sign<k>, which is 1 for the subject, -1 for the rival and 0 for any other class. It is NULL
   in a group that lacks the subject. #}
{% macro signs(layout) -%}
{% set sign %}CASE WHEN nbsql__own_points > {{ nbsql.absent() }} / 2
            THEN {{ nbsql.as_real('CAST(nbsql__subject = [c] AS INT) - CAST(nbsql__rival = [c] AS INT)') }} END{% endset -%}
nbsql_signs AS (
    SELECT *, {{ nbsql.for_each_class(layout, 'nbsql__sign', none, sign) }}
    FROM nbsql_opposed{{ nbsql.fence() }}
)
{%- endmacro %}

{# The subject's term less the rival's, from nbsql_signs. `feature` is none for the prior. #}
{% macro lead_of(outline, channel, feature) -%}
({{ nbsql.real(0) }}{% for k in range(1, outline.classes | length + 1) if not feature or nbsql.has_term(feature, channel, k) %}
            + nbsql__sign{{ k }} * nbsql__{{ channel }}{{ k }}_{{ feature.i if feature else 0 }}{% endfor %})
{%- endmacro %}

{% macro wide_contribution(outline, feature=none) -%}
{% set points = nbsql.lead_of(outline, 'points', feature) -%}
{% if outline.has_zero_probabilities %}{{ nbsql.contribution(points, '-' ~ nbsql.lead_of(outline, 'zeros', feature), not feature) }}
{%- elif feature %}coalesce({{ points }}, 0)
{%- else %}{{ nbsql.contribution(points, '0 * nbsql__sign1', true) }}{% endif %}
{%- endmacro %}
