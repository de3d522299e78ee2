{# nbsql_explained: nbsql_inputs, with a row for each term of nbsql.contributions, or for each column. `top` is SQL, and may be NULL. #}
{% macro explanations(top, per_column) -%}
{% if per_column -%}
{{ nbsql.findings() }},
nbsql_contributions AS (
    SELECT nbsql__row, coalesce(column_name, '(prior)') AS feature, sum(contribution) AS contribution,
        CASE WHEN count(value) > 0 THEN concat_ws(', '{% for side in ['weekday', 'month', 'hour', ''] %}, max(CASE side WHEN '{{ side }}' THEN value END){% endfor %}) END AS value
    FROM (
        SELECT d.nbsql__row, nbsql_named.column_name, d.contribution, CASE nbsql_named.reads WHEN 'category' THEN coalesce(nbsql_named.reading, '') ELSE '' END AS side,
            CASE WHEN d.feature = '' OR d.value IS NULL THEN NULL WHEN nbsql_named.reads = 'tokens' THEN '(tokens)' ELSE {{ nbsql.finding_words('d') }} END AS value
        FROM nbsql_findings AS d
        {{ nbsql.finding_joins('d') }}
    ) AS nbsql_worded
    GROUP BY nbsql__row, column_name
),
{%- else -%}
nbsql_contributions AS (
    SELECT d.nbsql__row, CASE WHEN d.part = 'class' THEN '(prior)' ELSE d.feature END AS feature, d.contribution,
        CASE WHEN d.part = 'class' OR d.value IS NULL THEN NULL WHEN d.part = 'rows' THEN '(absent tokens)'
            WHEN d.part = 'moments' THEN {{ nbsql.number_words('d.x') }} ELSE {{ nbsql.description('d') }} END AS value
    FROM nbsql_differences AS d
    {{ nbsql.description_joins('d') }}
    WHERE d.known OR nbsql_named.scored AND nbsql_named.reads <> 'tokens'
),
{%- endif %}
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
    LEFT JOIN nbsql_labels AS v ON v.k = r.rival AND r.rival <> r.subject
)
{%- endmacro %}

{% macro explain_columns() %}{{ return(['prediction', 'versus', 'feature', 'value', 'contribution']) }}{% endmacro %}

{# job.tables also supplies nbsql_settings and nbsql_readings. #}
{% macro explain_query(job, top, per_column) -%}
{% set kept = nbsql.kept(job, nbsql.explain_columns()) -%}
WITH {{ nbsql.scored(job, kept, false, explained=true) }},
{{ nbsql.contributions(nbsql.block_shape(job.outline), job.positive, grouped=nbsql.is_grouped(job)) }},
{{ nbsql.explanations(top, per_column) }}
SELECT {{ nbsql.returned(kept, 'r') }}
    {%- for name in nbsql.explain_columns() %}r.nbsql__{{ name }} AS {{ nbsql.identifier(job.prefix ~ name) }}{{ ', ' if not loop.last else '' }}{% endfor %}
FROM nbsql_explained AS r
{%- if job.ordered %}
ORDER BY r.nbsql__row, r.nbsql__place
{%- endif %}
{%- endmacro %}
