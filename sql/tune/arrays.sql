{# For Python's search, which knows the sample's columns and holds its terms in arrays. #}

{# The rows of nbsql_shuffled that nbsql_sample keeps, with their new numbers and their folds. #}
{% macro dealt_rows() -%}
SELECT * EXCLUDE (nbsql__row) REPLACE (nbsql__row AS nbsql__position)
FROM nbsql_shuffled JOIN (SELECT was AS nbsql__position, row AS nbsql__row, fold AS nbsql__fold FROM nbsql_sample) USING (nbsql__position)
{%- endmacro %}

{# nbsql_cells, for nbsql.studied. #}
{% macro sample_cells(job) -%}
WITH {{ nbsql.observations(job, job.outline.features) }},
{{ nbsql.all_observations() }}
SELECT feature, nbsql__row AS row, value, x FROM nbsql_observations WHERE part <> 'class'
{%- endmacro %}

{# A column for each feature: a number (NaN if missing), a bin, or a category's hash (0 if missing). #}
{% macro sample_values(job) -%}
WITH {{ nbsql.inputs(job, job.outline.features, shared=false) }}
SELECT {% for feature in job.outline.features %}{% set input = 'nbsql__v' ~ feature.i -%}
    {% if feature.reads == 'number' %}coalesce({{ input }}, {{ nbsql.as_real("'nan'") }})
    {%- elif feature.reads == 'bin' %}coalesce({{ input }}, -1)
    {%- else %}CAST(CASE WHEN {{ input }} IS NULL THEN 0 ELSE hash({{ input }}) END AS UBIGINT){% endif %} AS value{{ feature.i }}{{ ',\n    ' if not loop.last else '' }}
    {%- endfor %}
FROM nbsql_inputs
ORDER BY nbsql__row
{%- endmacro %}

{# The tokens of an outline's one feature, as hashes. Token 0, with no amount, marks each document that is not missing. #}
{% macro sample_tokens(job) -%}
WITH {{ nbsql.inputs(job, job.outline.features, shared=false) }},
{{ nbsql.feature_tokens(job.source, job.outline, job.outline.features[0], 'nbsql_inputs', 'nbsql__row') }}
SELECT nbsql__row AS row, hash(value) AS token, {{ nbsql.as_real('amount') }} AS amount FROM nbsql_tokens_1
UNION ALL
SELECT nbsql__row, CAST(0 AS UBIGINT), 0 FROM nbsql_inputs WHERE nbsql__v1 IS NOT NULL
{%- endmacro %}

{# Each feature's term for each row and class of a sample, under a real model whose unfolded scorecard is in job.tables, with
   nbsql_places (lookup, place) and nbsql_columns (class_key, column_k) to number them. The prior is lookup ''. #}
{% macro feature_terms(job, places) -%}
{% set shape = dict(nbsql.block_shape(job.outline), channels=['points']) -%}
{% set placed = '(SELECT o.* REPLACE (o.nbsql__row * ' ~ places ~ ' + p.place AS nbsql__row) FROM %s AS o JOIN nbsql_places AS p ON p.lookup = o.feature)' -%}
WITH {{ job.tables }}{{ nbsql.observations(job, job.outline.features | selectattr('scored') | list) }},
{{ nbsql.long_sums(shape, nbsql.is_grouped(job), placed | format('nbsql_shown_values'), placed | format('nbsql_shown_numbers')) }}
SELECT nbsql__row % {{ places }} AS place, nbsql__row // {{ places }} AS row, column_k AS k, {{ nbsql.single('points') }} AS term
FROM ({{ nbsql.unblocked(shape, 'nbsql__row', ['points'], 'nbsql_sums') }})
JOIN (SELECT k, column_k FROM nbsql_labels JOIN nbsql_columns USING (class_key)) USING (k)
{%- endmacro %}

{# The counts in `model` of the features that `settings` define, under those settings. #}
{% macro resettled(model, settings) -%}
WITH nbsql_new AS (SELECT * FROM {{ nbsql.settings_table(settings) }})
{{ nbsql.model_of('SELECT ' ~ nbsql.model_columns() ~ ' FROM ' ~ model ~ " WHERE part = 'class' OR part IN (" ~ nbsql.count_parts()
    ~ ") AND feature IN (SELECT feature FROM nbsql_new WHERE part = 'kind')", 'nbsql_new') }}
{%- endmacro %}

{# The outline of nbsql.chosen_settings. Candidates come as nbsql_offered (feature, column_name, kind, spare, part, value, n), with a
   row for each setting and one more. An array has NaN or '' in place of NULL. #}
{% macro chosen_outline() -%}
WITH nbsql_candidates AS (
    SELECT feature, nullif(column_name, '') AS column_name, kind, nullif(spare, 'nan') AS spare,
        coalesce(list({'part': part, 'value': value, 'n': nullif(n, 'nan')}) FILTER (part <> ''), []) AS settings
    FROM nbsql_offered GROUP BY feature, column_name, kind, spare
),
nbsql_chosen AS MATERIALIZED ({{ nbsql.chosen_settings() }}),
{{ nbsql.readings('nbsql_chosen') }}
{{ nbsql.outline() }}
{%- endmacro %}

{# The points and slope of projections, from nbsql_means (group_key, feature, k, mean, overall_mean) and nbsql_directions (feature, value, n). #}
{% macro projection_lines() -%}
WITH nbsql_settings AS (SELECT 'loading' AS part, * FROM nbsql_directions), nbsql_moments AS (SELECT *, 1 AS variance FROM nbsql_means)
SELECT group_key, feature, k, points, slope FROM ({{ nbsql.projection__terms('nbsql_moments') }})
{%- endmacro %}

{# Whether to count the whole source for the weights, and any clock with the start of its latest fold. It takes a source much larger
   than the sample, and unseen rows whose like is not among the others: the share of copies in a sample shrinks with the sample. #}
{% macro recounting_plan() -%}
SELECT total > 2 * (searched + copies) AND split_by IS NULL AND (copies < 10 OR copies * total / searched / searched < 0.1) AND (clock IS NULL OR trends AND start < middle), clock, start
FROM nbsql_scheme, nbsql_budget, (SELECT min(time) AS start, quantile_disc(time, 0.5) AS middle FROM nbsql_sample WHERE fold = 0)
{%- endmacro %}

{% macro latest_tenth() %}SELECT CAST(coalesce(time >= (SELECT quantile_disc(time, 0.5) FROM nbsql_sample WHERE fold = 0), false) AS INT) FROM nbsql_sample ORDER BY row{% endmacro %}

{% macro rows_before(source, clock, start) -%}
(SELECT * FROM {{ source.sql }} AS nbsql_source WHERE coalesce({{ nbsql.split_time(nbsql.column(source, clock, 'the time')) }} < {{ nbsql.real(start) }}, true))
{%- endmacro %}
