{# What each feature adds to the log odds of a row's subject (see rivals.sql), as a column of the wide plan. The prior is the feature 0.
   A finding is the sum of the terms that are named together. contributions.sql has the same as rows, for the long plan. #}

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

{# Without zero probabilities, only the prior can be infinite. #}
{% macro wide_contribution(outline, feature=none) -%}
{% set points = nbsql.lead_of(outline, 'points', feature) -%}
{% if outline.has_zero_probabilities %}{{ nbsql.contribution(points, '-' ~ nbsql.lead_of(outline, 'zeros', feature), not feature) }}
{%- elif feature %}coalesce({{ points }}, 0)
{%- else %}{{ nbsql.contribution(points, '0 * nbsql__sign1', true) }}{% endif %}
{%- endmacro %}

{# nbsql.owners as rows of (part, feature, value, n), whose value is the speaker and n the share. `ctes` may define `model`. #}
{% macro owners_query(model, ctes='') -%}
WITH {{ ctes }}{{ nbsql.readings(model) }},
{{ nbsql.owners() }}
SELECT 'owner' AS part, feature, speaker AS value, share AS n FROM nbsql_owners ORDER BY feature, speaker
{%- endmacro %}

{# `extra` for nbsql.inputs: each number as it is to be worded, since the one that is scored may be flushed. #}
{% macro numbers_as_read(job) %}
    {% set numbers = {} %}
    {% for feature in nbsql.explained_features(job.outline) if feature.reads == 'number' %}
        {% do numbers.update({'nbsql__x' ~ feature.i: nbsql.feature_input(job.source, job.outline, feature)}) %}
    {% endfor %}
    {{ return(numbers) }}
{% endmacro %}

{# The findings, in the order that breaks ties. There is one `per` 'feature', 'column' or 'reason', which is one side of a column or a
   whole interaction. Each has the `terms` that it adds up, and SQL for what it `saw`. #}
{% macro wide_findings(job, per) %}
    {% set features, found = {}, {} %}
    {% set read, owners = nbsql.explained_features(job.outline), dict(job.owners | groupby('feature', case_sensitive=true)) %}
    {% for feature in job.outline.features %}{% do features.update({feature.name: feature}) %}{% endfor %}
    {% for feature in read if feature.scored or per == 'column' %}
        {% set is_whole = per == 'feature' or per == 'reason' and feature.members %}
        {% for owner in ([{'value': feature.name, 'n': 1}] if is_whole else owners[feature.name]) %}
            {% set speaker = features[owner.value] %}
            {% set name = speaker.column if per == 'column' else speaker.name %}
            {% set finding = found.setdefault(name, {'name': name, 'terms': [], 'saw': {}}) %}
            {% if speaker.i in read | map(attribute='i') %}{% do finding.saw.update(nbsql.seen_by(speaker, per == 'column')) %}{% endif %}
            {% if feature.scored %}{% do finding.terms.append(('' if owner.n == 1 else nbsql.real(owner.n) ~ ' * ') ~ nbsql.wide_contribution(job.outline, feature)) %}{% endif %}
        {% endfor %}
    {% endfor %}
    {% set prior = [] if per == 'reason' else [{'name': '(prior)', 'terms': [nbsql.wide_contribution(job.outline)], 'saw': {}}] %}
    {{ return((prior + found.values() | list) | sort(attribute='name', case_sensitive=true)) }}
{% endmacro %}

{# The columns of nbsql_differences that say what a feature saw. If the sides of a time are `apart`, each has a column of its own. #}
{% macro seen_by(feature, apart) %}
    {% set name, x = nbsql.literal(feature.name), 'nbsql__x' ~ feature.i %}
    {% if feature.reads == 'number' %}{{ return({'part': "'moments'", 'feature': name, 'value': 'CASE WHEN ' ~ x ~ " IS NOT NULL THEN '' END", 'x': x}) }}
    {% elif apart and feature.reads == 'category' and feature.reading %}{{ return({feature.reading: nbsql.discrete_key(feature)}) }}
    {% else %}{{ return({'part': "'count'", 'feature': name, 'value': nbsql.discrete_key(feature)}) }}{% endif %}
{% endmacro %}

{# CTEs that end in nbsql_found: a row for each input row, with nbsql__finding<j>, the contribution of the j-th of `findings` to
   the subject `class`. Planning takes time for each column of each step, so the terms stop here. The `kept` columns go on, and so do
   what the features saw and the columns nbsql__<name> for each of `names`. #}
{% macro finding_columns(job, class, findings, kept, names) -%}
{% set layout, read = nbsql.wide_layout(job.outline), nbsql.explained_features(job.outline) -%}
{% set seen = nbsql.numbers_as_read(job) | list + nbsql.prefixed('nbsql__v', read | selectattr('reads', 'in', ['category', 'bin']) | map(attribute='i')) -%}
{{ nbsql.rivals(layout, 'nbsql_predictions', class) }},
{{ nbsql.signs(layout) }},
nbsql_found AS (
    SELECT {% if kept.all %}*{% else %}{{ nbsql.returned(kept, 's') }}{{ (nbsql.prefixed('nbsql__', (['row'] if job.ordered else []) + names) + seen) | join(', ') }}{% endif %}
    {%- for finding in findings %},
        {{ finding.terms | join(' + ') or nbsql.real(0) }} AS nbsql__finding{{ loop.index }}
    {%- endfor %}
    FROM nbsql_signs AS s{{ nbsql.fence() }}
)
{%- endmacro %}
