{# What each thing that a row shows adds to the log odds of one class, the subject, against the likeliest other. Follows
   nbsql.long_results on a scorecard that is not folded, and needs nbsql_settings and nbsql_readings. #}

{# nbsql_rivals (nbsql__row, winner, subject, rival, certainty). The subject is `class`, which is SQL for a k, or none; or else the
   chosen class. A class that is alone is its own rival, and every term is then zero.
   With alpha = 0, or in a group that lacks the subject, the odds are infinite, and `certainty` is their sign. #}
{% macro rivals(shape, class) -%}
{% set layout = nbsql.block_layout(shape) -%}
{% set others %}{% for j in layout.columns %}{{ '' if loop.first else ', ' }}CASE WHEN block + {{ j }} <> subject THEN zeros{{ j + 1 }} END{% endfor %}{% endset -%}
nbsql_subjects AS (
    SELECT *{% for channel in shape.channels %},
        {{ nbsql.across(shape, 'sum', nbsql.column_of('subject', nbsql.block_columns(channel, shape))) }} AS subject_{{ channel }}{% endfor %}
        {%- if layout.has_zero_probabilities %},
        {{ nbsql.across(shape, 'min', nbsql.extreme('least', others)) }} AS rival_zeros{% endif %}
    FROM (SELECT *, coalesce({{ class or 'CAST(NULL AS INT)' }}, nbsql__chosen) AS subject FROM nbsql_decided{{ nbsql.fence() }}) AS nbsql_chosen
),
nbsql_others AS (
    SELECT *, {{ nbsql.across(shape, 'max', nbsql.extreme('greatest', nbsql.each_column(layout, 'other'))) }} AS best
    FROM (
        SELECT nbsql__row, block, nbsql__likeliest AS winner, subject, CASE WHEN subject_points < {{ nbsql.absent() }} / 2 THEN -1
            {%- if layout.has_zero_probabilities %} WHEN rival_zeros > {{ nbsql.absent('zeros') }} / 2 THEN 0 WHEN rival_zeros - subject_zeros > 1e-9 THEN 1 WHEN subject_zeros - rival_zeros > 1e-9 THEN -1{% endif %} ELSE 0 END AS certainty
        {%- for j in range(1, shape.width + 1) %},
            CASE WHEN block + {{ j - 1 }} <> subject AND points{{ j }} > {{ nbsql.absent() }} / 2{{ ' AND zeros' ~ j ~ ' <= rival_zeros + 1e-9' if layout.has_zero_probabilities else '' }} THEN points{{ j }} END AS other{{ j }}
        {%- endfor %}
        FROM nbsql_subjects{{ nbsql.fence() }}
    ) AS nbsql_opposed{{ nbsql.fence() }}
),
nbsql_rivals AS (
    SELECT nbsql__row, winner, subject, coalesce(min({{ nbsql.first_class(dict(layout, whole=true), 'other', nbsql.ties('other[c]', 'best')) }}), subject) AS rival, certainty
    FROM nbsql_others GROUP BY nbsql__row, winner, subject, certainty
)
{%- endmacro %}

{# For nbsql.chained: the steps that give nbsql_rivals, and nbsql_differences, which has a row for each term. #}
{% macro contribution_steps(shape, class, grouped=true) %}
    {{ return([[nbsql.all_observations()], [nbsql.bin_descriptions()], ['nbsql_rivals', nbsql.rivals(shape, class)], [nbsql.differences(grouped)]]) }}
{% endmacro %}

{% macro differences(grouped) -%}
nbsql_differences AS (
    {#- The terms that rule a class out carry the infinity. #}
    SELECT nbsql__row, part, feature, value, x, known,
        CASE WHEN certainty * coalesce(zeros, CASE part WHEN 'class' THEN -1 END) > 1e-9 THEN certainty * {{ nbsql.as_real("'Infinity'") }} ELSE difference END AS contribution
    FROM (
        SELECT o.nbsql__row, o.part, o.feature, o.value, r.certainty, o.x, e.value IS NOT NULL AS known,
            coalesce(o.amount * e.factor * ({{ nbsql.term('a', 'la') }}
                - {{ nbsql.term('b', 'lb') }}), 0) AS difference,
            o.amount * e.factor * (coalesce(lb.zeros, b.zeros) - coalesce(la.zeros, a.zeros)) AS zeros
        FROM nbsql_observations AS o
        JOIN nbsql_rivals AS r ON r.nbsql__row = o.nbsql__row
        LEFT JOIN nbsql_entries AS e ON e.part = o.part AND e.feature = o.feature AND e.value = o.value{{ nbsql.same_group('e', grouped) }}
        {%- for side, k in {'a': 'r.subject', 'b': 'r.rival'}.items() %}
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

{# nbsql_findings (nbsql__row, feature, word, value, x, contribution): the terms added up by the feature that speaks for them (see
   nbsql.owners), with what that one saw. `word` is SQL that keeps some apart, and may use `joins`. An interaction or a grid is
   shared among its columns, unless it is to stay `whole`. #}
{% macro findings(outline, word=none, joins='', whole=false) -%}
{% if nbsql.has_a_feature_per_column(outline) -%}
nbsql_findings AS (SELECT *, {{ nbsql.as_text('NULL') }} AS word FROM nbsql_differences)
{%- else -%}
{{ nbsql.owners() }},
nbsql_findings AS (
    SELECT nbsql__row, speaker AS feature, word, max(CASE WHEN feature = speaker THEN value END) AS value, max(CASE WHEN feature = speaker THEN x END) AS x,
        sum(CASE WHEN share > 0 THEN share * contribution ELSE 0 END) AS contribution
    FROM (
        SELECT d.*, w.speaker, w.share, {{ word or nbsql.as_text('NULL') }} AS word
        FROM nbsql_differences AS d JOIN (
            SELECT feature, speaker, share, reads, reading FROM nbsql_owners
            {%- if whole %} WHERE reads <> 'members'
            UNION ALL SELECT feature, feature, 1, reads, reading FROM nbsql_readings WHERE reads = 'members'
            {%- endif %}
            UNION ALL SELECT '', '', 1, '', ''
            {#- Every row shows the prior, so through it a column with no tokens is still found. #}
            UNION ALL SELECT '', speaker, 0, '', '' FROM nbsql_owners WHERE feature = speaker AND reads = 'tokens'
        ) AS w ON w.feature = d.feature{{ joins }}
    ) AS nbsql_owned
    GROUP BY nbsql__row, speaker, word
)
{%- endif %}
{%- endmacro %}

{# Whether a model is known to give one term for each column. #}
{% macro has_a_feature_per_column(outline) %}
    {{ return(outline and not outline.dimensions and not outline.features | selectattr('reads', 'in', ['tokens', 'members']) | list
        and outline.features | map(attribute='column') | unique(case_sensitive=true) | list | length == outline.features | length) }}
{% endmacro %}
