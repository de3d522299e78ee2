{# What each thing that a row shows adds to the log odds of its subject (see rivals.sql), as a row of its own. Follows
   nbsql.long_results on a scorecard that is not folded, and needs nbsql_settings and nbsql_readings. #}

{# For nbsql.chained: the steps that give nbsql_rivals, which has a row for each input row, and nbsql_differences, which has one for each term.
   `answers` is for nbsql.bin_descriptions. #}
{% macro contribution_steps(shape, class, grouped=true, answers=false) %}
    {% set rivals %}{{ nbsql.rivals(nbsql.block_layout(shape), 'nbsql_decided', class) }},
nbsql_rivals AS (SELECT nbsql__row, nbsql__likeliest, nbsql__subject, nbsql__rival, nbsql__certainty FROM nbsql_opposed WHERE block = 1){% endset %}
    {{ return([[nbsql.all_observations()], [nbsql.bin_descriptions(answers)], ['nbsql_rivals', rivals], [nbsql.differences(grouped)]]) }}
{% endmacro %}

{% macro differences(grouped) -%}
nbsql_differences AS (
    SELECT nbsql__row, part, feature, value, x, known,
        {{ nbsql.contribution('points', 'zeros', "part = 'class'") }} AS contribution
    FROM (
        SELECT o.nbsql__row, o.part, o.feature, o.value, r.nbsql__certainty, o.x, e.value IS NOT NULL AS known,
            o.amount * e.factor * ({{ nbsql.term('a', 'la') }}
                - {{ nbsql.term('b', 'lb') }}) AS points,
            o.amount * e.factor * (coalesce(lb.zeros, b.zeros) - coalesce(la.zeros, a.zeros)) AS zeros
        FROM nbsql_observations AS o
        JOIN nbsql_rivals AS r ON r.nbsql__row = o.nbsql__row
        LEFT JOIN nbsql_entries AS e ON e.part = o.part AND e.feature = o.feature AND e.value = o.value{{ nbsql.same_group('e', grouped) }}
        {%- for side, k in {'a': 'r.nbsql__subject', 'b': 'r.nbsql__rival'}.items() %}
        LEFT JOIN (SELECT * FROM nbsql_points WHERE value IS NULL) AS {{ side }}
            ON {{ side }}.part = o.part AND {{ side }}.feature = o.feature AND {{ side }}.k = {{ k }}{{ nbsql.same_group(side, grouped) }}
        LEFT JOIN nbsql_points AS l{{ side }} ON l{{ side }}.feature = e.feature AND l{{ side }}.value = CASE o.part WHEN 'count' THEN o.value END AND l{{ side }}.k = {{ k }}{{ nbsql.same_group('l' ~ side, grouped) }}
        {%- endfor %}
    ) AS nbsql_compared
)
{%- endmacro %}

{% macro term(unmet, met) -%}
(coalesce({{ met }}.points, {{ unmet }}.points){{ nbsql.polynomial('coalesce(o.x, 0)', unmet ~ '.centre', unmet ~ '.slope', unmet ~ '.curve') }})
{%- endmacro %}

{# nbsql_owned_terms (nbsql__row, feature, word, value, x, contribution): each term under the feature that speaks for it (see nbsql.owners).
   Only the speaker's own terms say what it saw. `word` is SQL that keeps some apart, and may use `joins`. An interaction or a grid is
   shared among its columns, unless it is to stay `whole`. #}
{% macro owned_terms(outline, word=none, joins='', whole=false) -%}
{% if nbsql.has_a_feature_per_column(outline) -%}
nbsql_owned_terms AS (SELECT *, {{ nbsql.as_text('NULL') }} AS word FROM nbsql_differences)
{%- else -%}
{{ nbsql.owners() }},
nbsql_owned_terms AS (
    SELECT d.nbsql__row, w.speaker AS feature, {{ word or nbsql.as_text('NULL') }} AS word,
        CASE WHEN d.feature = w.speaker THEN d.value END AS value, CASE WHEN d.feature = w.speaker THEN d.x END AS x,
        CASE WHEN w.share > 0 THEN w.share * d.contribution ELSE 0 END AS contribution
    FROM nbsql_differences AS d
    JOIN (
        SELECT feature, speaker, share, reads, reading FROM nbsql_owners
        {%- if whole %} WHERE reads <> 'members'
        UNION ALL SELECT feature, feature, 1, reads, reading FROM nbsql_readings WHERE reads = 'members'
        {%- else %}
        UNION ALL SELECT '', '', 1, '', ''
        {#- Every row shows the prior, so through it a column with no tokens is still found. #}
        UNION ALL SELECT '', speaker, 0, '', '' FROM nbsql_owners WHERE feature = speaker AND reads = 'tokens'
        {%- endif %}
    ) AS w ON w.feature = d.feature{{ joins }}
)
{%- endif %}
{%- endmacro %}

{# Whether a model is known to give one term for each column. #}
{% macro has_a_feature_per_column(outline) %}
    {{ return(outline and not outline.dimensions and not outline.features | selectattr('reads', 'in', ['tokens', 'members']) | list
        and outline.features | map(attribute='column') | unique(case_sensitive=true) | list | length == outline.features | length) }}
{% endmacro %}
