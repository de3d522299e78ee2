{# nbsql_explained: nbsql_inputs, with a row for each term of nbsql_differences, or for each column. `top` is none, or SQL that may
   be NULL; with it, rows have a nbsql__place. An `outline` only leaves out the steps that a known model does not need. #}
{% macro explanations(top, per_column, outline=none) -%}
{% if per_column -%}
{% set is_shared, words = not nbsql.has_a_feature_per_column(outline), [] -%}
{% for side in nbsql.time_sides(outline) + [''] %}{% do words.append("max(CASE side WHEN '" ~ side ~ "' THEN value END)") %}{% endfor -%}
{{ nbsql.owned_terms(outline) }},
nbsql_contributions AS (
    SELECT nbsql__row, coalesce(column_name, '(prior)') AS feature,
        {{ 'sum(contribution) AS contribution, ' ~ nbsql.all_sides(words) ~ ' AS value' if is_shared else 'contribution, value' }}
    FROM (
        SELECT d.nbsql__row, nbsql_named.column_name, d.contribution, CASE nbsql_named.reads WHEN 'category' THEN coalesce(nbsql_named.reading, '') ELSE '' END AS side,
            {{ nbsql.finding_words('d.') }} AS value
        FROM nbsql_owned_terms AS d
        {{ nbsql.finding_joins('d.') }}
    ) AS nbsql_worded
    {%- if is_shared %}
    GROUP BY nbsql__row, column_name
    {%- endif %}
),
{%- else -%}
nbsql_contributions AS (
    SELECT d.nbsql__row, CASE WHEN d.part = 'class' THEN '(prior)' ELSE {{ nbsql.term_name('nbsql_named') }} END AS feature, d.contribution,
        {{ nbsql.term_words('d') }} AS value
    FROM {{ nbsql.whole_embeddings() if not outline or outline.dimensions else 'nbsql_differences' }} AS d
    {{ nbsql.description_joins('d') }}
    {%- if not nbsql.has_a_feature_per_column(outline) %}
    WHERE d.known OR nbsql_named.scored AND nbsql_named.reads <> 'tokens'
    {%- endif %}
),
{%- endif %}
{%- if top %}
nbsql_folded AS (
    SELECT nbsql__row, min(place) AS place, coalesce(min(CASE WHEN listed THEN feature END), '(other)') AS feature,
        min(CASE WHEN listed THEN value END) AS value, sum(contribution) AS contribution
    FROM (
        SELECT *, place <= coalesce({{ top }}, place) AS listed
        FROM (SELECT *, row_number() OVER (PARTITION BY nbsql__row ORDER BY {{ nbsql.strongest_first('') }}) AS place FROM nbsql_contributions) AS nbsql_placed
    ) AS nbsql_cut
    GROUP BY nbsql__row, CASE WHEN listed THEN place END
),
{%- endif %}
nbsql_explained AS (
    SELECT i.*, r.nbsql__prediction, r.nbsql__versus,
        {{ 't.place AS nbsql__place, ' if top else '' }}t.feature AS nbsql__feature, t.value AS nbsql__value, t.contribution AS nbsql__contribution
    FROM nbsql_inputs AS i
    LEFT JOIN {{ nbsql.with_rivals_named('nbsql_rivals') }} AS r ON r.nbsql__row = i.nbsql__row
    LEFT JOIN {{ 'nbsql_folded' if top else 'nbsql_contributions' }} AS t ON t.nbsql__row = i.nbsql__row
)
{%- endmacro %}

{# A term's value in words, given nbsql.description_joins. #}
{% macro term_words(alias, prefix='') -%}
{% set d = alias ~ '.' ~ prefix -%}
CASE WHEN {{ d }}part = 'class' OR {{ d }}value IS NULL THEN NULL WHEN {{ d }}part = 'rows' THEN '(absent tokens)'
            WHEN {{ d }}part = 'moments' THEN {{ nbsql.number_words(d ~ 'x') }} ELSE {{ nbsql.description(alias, prefix) }} END
{%- endmacro %}

{# nbsql_differences, with the dimensions of each embedding added up. To follow FROM. #}
{% macro whole_embeddings() -%}
(
        SELECT nbsql__row, part, min(d.feature) AS feature, max(value) AS value, max(x) AS x, bool_or(known) AS known, sum(contribution) AS contribution
        FROM nbsql_differences AS d
        LEFT JOIN nbsql_readings AS r ON r.feature = d.feature
        GROUP BY nbsql__row, part, {{ nbsql.term_name('r') }}, CASE part WHEN 'count' THEN value END
    )
{%- endmacro %}

{% macro strongest_first(prefix) %}{{ nbsql.strength('abs(' ~ prefix ~ 'contribution)') }} DESC, {{ nbsql.bytewise(prefix ~ 'feature') }}, {{ nbsql.bytewise(prefix ~ 'value') }}{% endmacro %}

{% macro explain_columns() %}{{ return(['prediction', 'versus', 'feature', 'value', 'contribution']) }}{% endmacro %}

{# job.tables also supplies nbsql_settings and nbsql_readings. #}
{% macro explain_query(job, top, per_column) -%}
{% set kept = nbsql.kept(job, nbsql.explain_columns()) -%}
{% set scored = nbsql.scored(job, kept, false, explained=true) -%}
WITH {% if job.wide -%}
{{ scored }},
{{ nbsql.leading_explanations(job, top, per_column, kept) }}
{%- else -%}
{{ nbsql.job_steps(job, [[scored]] + nbsql.contribution_steps(nbsql.block_shape(job.outline), job.positive, nbsql.is_grouped(job), answers=not per_column)) }},
{{ nbsql.explanations(top, per_column, job.outline) }}
{%- endif %}
SELECT {{ nbsql.returned(kept, 'r') }}
    {%- for name in nbsql.explain_columns() %}r.nbsql__{{ name }} AS {{ nbsql.identifier(job.prefix ~ name) }}{{ ', ' if not loop.last else '' }}{% endfor %}
FROM nbsql_explained AS r
{%- if job.ordered and not job.wide %}
ORDER BY r.nbsql__row, {{ 'r.nbsql__place' if top else nbsql.strongest_first('r.nbsql__') }}
{%- endif %}
{%- endmacro %}
