{# Each term's share of ln(P(prediction) / P(runner-up)). Follows nbsql.long_sums on a scorecard that is not folded, and
   needs nbsql_settings and nbsql_readings to put bins in words. Ends in nbsql_explained: nbsql_inputs, with a row for each
   term. `top` is SQL, and may be NULL. #}
{% macro explanations(top) -%}
{{ nbsql.bin_descriptions() }},
nbsql_rivals AS (
    SELECT nbsql__row, winner, k AS rival, zeros > winner_zeros + 1e-9 AS certain
    FROM (
        SELECT s.nbsql__row, p.k AS winner, s.k, s.zeros, min(s.zeros) OVER (PARTITION BY s.nbsql__row) AS winner_zeros,
            {#- A model of one class is its own rival, and every term is zero. #}
            row_number() OVER (PARTITION BY s.nbsql__row
                ORDER BY CASE WHEN s.k = p.k THEN 1 ELSE 0 END, round(s.zeros * 1e6), round((p.top - s.finite_score) * 1e9), s.k) AS place
        FROM nbsql_limits AS s JOIN nbsql_peaks AS p ON p.nbsql__row = s.nbsql__row
    ) AS nbsql_ranked
    WHERE place = 1
),
nbsql_differences AS (
    SELECT o.nbsql__row, o.part, o.feature, o.value, r.certain, max(o.x) AS x, count(e.entry) AS known,
        coalesce(sum({{ nbsql.term('a', 'la') }}
            - {{ nbsql.term('b', 'lb') }}), 0) AS difference,
        sum({{ nbsql.term_zeros('b', 'lb') }} - {{ nbsql.term_zeros('a', 'la') }}) AS zeros
    FROM nbsql_observations AS o
    JOIN nbsql_rivals AS r ON r.nbsql__row = o.nbsql__row
    LEFT JOIN {{ nbsql.entry_join() }}
    LEFT JOIN nbsql_unmet_points AS a ON a.slot = e.slot AND a.k = r.winner
    LEFT JOIN nbsql_unmet_points AS b ON b.slot = e.slot AND b.k = r.rival
    LEFT JOIN nbsql_met_points AS la ON la.entry = e.entry AND la.k = r.winner
    LEFT JOIN nbsql_met_points AS lb ON lb.entry = e.entry AND lb.k = r.rival
    GROUP BY o.nbsql__row, o.part, o.feature, o.value, r.certain
),
nbsql_contributions AS (
    SELECT d.nbsql__row, CASE WHEN d.part = 'class' THEN '(prior)' ELSE d.feature END AS feature,
        CASE WHEN d.part = 'class' OR d.value IS NULL THEN NULL
            WHEN d.part = 'rows' THEN '(absent tokens)'
            WHEN d.part = 'moments' AND nbsql_named.family = 'time' THEN {{ nbsql.time_key(nbsql.from_epoch('d.x')) }}
            WHEN d.part = 'moments' THEN CASE d.x WHEN nbsql_named.low THEN '<= ' WHEN nbsql_named.high THEN '>= ' ELSE '' END || {{ nbsql.short_number('d.x') }}
            ELSE {{ nbsql.description('d') }} END AS value,
        {#- With alpha = 0 the odds may be infinite. The terms that rule the rival out then carry the infinity. #}
        CASE WHEN d.certain AND d.zeros > 1e-9 THEN {{ nbsql.as_real("'infinity'") }} ELSE d.difference END AS contribution
    FROM nbsql_differences AS d
    {{ nbsql.description_joins('d') }}
    WHERE d.known > 0 OR nbsql_named.scored AND nbsql_named.reads <> 'tokens'
),
nbsql_folded AS (
    SELECT nbsql__row, min(place) AS place, CASE WHEN min(place) > {{ top }} THEN '(other)' ELSE min(feature) END AS feature,
        CASE WHEN min(place) > {{ top }} THEN NULL ELSE min(value) END AS value, sum(contribution) AS contribution
    FROM (
        SELECT *, row_number() OVER (PARTITION BY nbsql__row
            ORDER BY round(abs(contribution) * 1e9) DESC, {{ nbsql.bytewise('feature') }}, {{ nbsql.bytewise('value') }}) AS place
        FROM nbsql_contributions
    ) AS nbsql_placed
    GROUP BY nbsql__row, least(place, coalesce({{ top }}, place) + 1)
),
nbsql_explained AS (
    SELECT i.*, t.place AS nbsql__place, w.class_label AS nbsql__prediction, v.class_label AS nbsql__versus,
        t.feature AS nbsql__feature, t.value AS nbsql__value, t.contribution AS nbsql__contribution
    FROM nbsql_inputs AS i
    LEFT JOIN nbsql_rivals AS r ON r.nbsql__row = i.nbsql__row
    LEFT JOIN nbsql_folded AS t ON t.nbsql__row = i.nbsql__row
    LEFT JOIN nbsql_labels AS w ON w.k = r.winner
    LEFT JOIN nbsql_labels AS v ON v.k = r.rival AND r.rival <> r.winner
)
{%- endmacro %}

{% macro explain_columns() %}{{ return(['prediction', 'versus', 'feature', 'value', 'contribution']) }}{% endmacro %}

{# job.tables also supplies nbsql_settings and nbsql_readings. #}
{% macro explain_query(job, top=none) -%}
{% set kept, scored = nbsql.kept(job, nbsql.explain_columns()), job.outline.features | selectattr('scored') | list -%}
WITH {{ job.tables }}{{ nbsql.inputs(job, nbsql.with_members(scored), kept) }},
{{ nbsql.observations(job, scored, nbsql.once_per_id('nbsql_inputs')) }},
{{ nbsql.long_sums(job.outline.exact) }},
{{ nbsql.explanations('CAST(NULL AS BIGINT)' if top is none else top | int) }}
SELECT {{ nbsql.returned(kept, 'r') }}
    {%- for name in nbsql.explain_columns() %}r.nbsql__{{ name }} AS {{ nbsql.identifier(job.prefix ~ name) }}{{ ', ' if not loop.last else '' }}{% endfor %}
FROM nbsql_explained AS r
{%- if job.ordered %}
ORDER BY r.nbsql__row, r.nbsql__place
{%- endif %}
{%- endmacro %}
