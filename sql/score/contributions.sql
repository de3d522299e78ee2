{# What each thing that a row shows adds to the log odds of one class, the subject, against the likeliest other. Follows
   nbsql.long_results on a scorecard that is not folded, and needs nbsql_settings and nbsql_readings. #}

{# nbsql_rivals (nbsql__row, winner, subject, rival) and nbsql_differences, which has a row for each term. The subject is `class`, which is
   SQL for a k, or none; or else the prediction, which follows the costs if there are `costs`. #}
{% macro contributions(class, costs=false) -%}
{{ nbsql.bin_descriptions() }},
nbsql_rivals AS (
    {#- With alpha = 0, or in a group that lacks the subject, the odds are infinite. `certainty` is then their sign. #}
    SELECT nbsql__row, winner, subject, k AS rival, CASE WHEN abs(zeros - subject_zeros) <= 1e-9 THEN 0 WHEN zeros > subject_zeros THEN 1 ELSE -1 END AS certainty
    FROM (
        SELECT s.nbsql__row, p.winner, p.subject, s.k, s.zeros, max(CASE WHEN s.k = p.subject THEN s.zeros END) OVER (PARTITION BY s.nbsql__row) AS subject_zeros,
            {#- A model of one class is its own rival, and every term is zero. #}
            row_number() OVER (PARTITION BY s.nbsql__row
                ORDER BY CASE WHEN s.k = p.subject THEN 1 ELSE 0 END, round(s.zeros * 1e6), round((p.top - s.finite_score) * 1e9), s.k) AS place
        FROM nbsql_limits AS s JOIN (
            SELECT p.nbsql__row, p.top, p.k AS winner, coalesce({{ class or 'CAST(NULL AS INT)' }}, {{ 'c.k, ' if costs else '' }}p.k) AS subject
            FROM nbsql_peaks AS p{{ ' LEFT JOIN nbsql_cheapest AS c ON c.nbsql__row = p.nbsql__row' if costs else '' }}
        ) AS p ON p.nbsql__row = s.nbsql__row
    ) AS nbsql_ranked
    WHERE place = 1
),
nbsql_differences AS (
    {#- The terms that rule a class out carry the infinity. #}
    SELECT nbsql__row, part, feature, value, x, known,
        CASE WHEN certainty * coalesce(zeros, CASE part WHEN 'class' THEN -1 END) > 1e-9 THEN certainty * {{ nbsql.as_real("'infinity'") }} ELSE difference END AS contribution
    FROM (
        SELECT o.nbsql__row, o.part, o.feature, o.value, r.certainty, max(o.x) AS x, count(e.entry) AS known,
            coalesce(sum({{ nbsql.term('a', 'la') }}
                - {{ nbsql.term('b', 'lb') }}), 0) AS difference,
            sum({{ nbsql.term_zeros('b', 'lb') }} - {{ nbsql.term_zeros('a', 'la') }}) AS zeros
        FROM nbsql_observations AS o
        JOIN nbsql_rivals AS r ON r.nbsql__row = o.nbsql__row
        LEFT JOIN {{ nbsql.entry_join() }}
        LEFT JOIN nbsql_unmet_points AS a ON a.slot = e.slot AND a.k = r.subject
        LEFT JOIN nbsql_unmet_points AS b ON b.slot = e.slot AND b.k = r.rival
        LEFT JOIN nbsql_met_points AS la ON la.entry = e.entry AND la.k = r.subject
        LEFT JOIN nbsql_met_points AS lb ON lb.entry = e.entry AND lb.k = r.rival
        GROUP BY o.nbsql__row, o.part, o.feature, o.value, r.certainty
    ) AS nbsql_compared
)
{%- endmacro %}

{# nbsql_findings (nbsql__row, feature, word, value, x, contribution): the terms added up by the feature that speaks for them (see
   nbsql.owners), with what that one saw. `word` is SQL that keeps some apart, and may use `joins`. #}
{% macro findings(word=none, joins='') -%}
{{ nbsql.owners() }},
nbsql_findings AS (
    SELECT nbsql__row, speaker AS feature, word, max(CASE WHEN feature = speaker THEN value END) AS value, max(CASE WHEN feature = speaker THEN x END) AS x,
        sum(CASE WHEN share > 0 THEN share * contribution ELSE 0 END) AS contribution
    FROM (
        SELECT d.*, w.speaker, w.share, {{ word or nbsql.as_text('NULL') }} AS word
        FROM nbsql_differences AS d JOIN (
            SELECT feature, speaker, share, reads, reading FROM nbsql_owners
            UNION ALL SELECT '', '', 1, '', ''
            {#- Every row shows the prior, so through it a column with no tokens is still found. #}
            UNION ALL SELECT '', speaker, 0, '', '' FROM nbsql_owners WHERE feature = speaker AND reads = 'tokens'
        ) AS w ON w.feature = d.feature{{ joins }}
    ) AS nbsql_owned
    GROUP BY nbsql__row, speaker, word
)
{%- endmacro %}
