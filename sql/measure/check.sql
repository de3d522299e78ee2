{# How new rows compare with the training rows, feature by feature. #}

{# nbsql_reference: the training rows' values, over all groups and classes. Each feature's 100 commonest are `common`. #}
{% macro reference(model) -%}
SELECT part, feature, value, n, mean, m2, row_number() OVER (PARTITION BY part, feature ORDER BY n DESC, value) <= 100 AS common
    FROM (
    {{ nbsql.added("(SELECT part, '' AS group_key, feature, CASE WHEN part = 'class' THEN '' ELSE value END AS value, 0 AS k, n, mean, m2 FROM " ~ model ~ ') AS nbsql_ungrouped', 'k') }}
    ) AS nbsql_together
{%- endmacro %}

{# Reads nbsql_observations, nbsql_reference, nbsql_features, and nbsql_present (feature, all_rows, present).
   Drift is the Hellinger distance: 0 for equal distributions and 1 for disjoint ones. Rare values are compared as one
   lump, or sampling noise in a large vocabulary would pass for drift. #}
{% macro check_select() -%}
nbsql_matched AS (
    SELECT o.nbsql__row, o.part, o.feature, o.value, o.amount, o.x, r.value IS NOT NULL AS known, coalesce(r.common, false) AS common, r.n
    FROM nbsql_observations AS o
    LEFT JOIN nbsql_reference AS r ON r.part = o.part AND r.feature = o.feature AND r.value = o.value
    WHERE o.value IS NOT NULL AND o.part IN ('count', 'moments')
),
nbsql_novelty AS (
    {#- A document counts as unseen when it has tokens and none is known. #}
    SELECT feature, sum(1 - any_known) AS unseen, min(CASE WHEN any_known = 0 THEN example END) AS example
    FROM (
        SELECT feature, max(CASE WHEN known THEN 1 ELSE 0 END) AS any_known, min(value) AS example
        FROM nbsql_matched WHERE part = 'count' GROUP BY feature, nbsql__row
    ) AS nbsql_by_row GROUP BY feature
),
nbsql_near_misses AS (
    SELECT u.feature, min(u.value) AS near_miss
    FROM (SELECT DISTINCT feature, value FROM nbsql_matched WHERE NOT known) AS u
    JOIN nbsql_features AS f ON f.feature = u.feature AND f.kind = 'categorical'
    JOIN nbsql_reference AS r ON r.feature = u.feature AND {{ nbsql.loosely('r.value') }} = {{ nbsql.loosely('u.value') }}
    GROUP BY u.feature
),
nbsql_trained AS (
    SELECT feature, sum(n) AS total, sum(CASE WHEN common THEN 0 ELSE n END) AS rare FROM nbsql_reference WHERE part IN ('count', 'moments') GROUP BY feature
),
nbsql_overlap AS (
    SELECT s.feature, sum(sqrt(s.amount) * sqrt(coalesce(s.n, t.rare)) / sqrt(t.total)) / sqrt(sum(s.amount)) AS overlap
    FROM (
        SELECT feature, sum(amount) AS amount, max(CASE WHEN common THEN n END) AS n
        FROM nbsql_matched WHERE part = 'count' GROUP BY feature, CASE WHEN common THEN value END
    ) AS s JOIN nbsql_trained AS t ON t.feature = s.feature
    GROUP BY s.feature
    UNION ALL
    {%- set gap = nbsql.distance('s.mean', 'r.mean') %}
    SELECT s.feature, CASE WHEN s.variance + r.m2 = 0 THEN CASE WHEN 1e9 * abs({{ gap }}) <= abs(r.mean) THEN 1 ELSE 0 END
        ELSE sqrt(2 * sqrt(s.variance) * sqrt(r.m2 / r.n) / (s.variance + r.m2 / r.n))
            * exp(-power(least({{ nbsql.flushed('abs(' ~ gap ~ ') / sqrt(s.variance + r.m2 / r.n)') }}, 20), 2) / 4) END
    FROM (
        SELECT feature, avg({{ nbsql.flushed('x') }}) AS mean, var_pop({{ nbsql.flushed('x') }}) AS variance FROM nbsql_matched WHERE part = 'moments' GROUP BY feature
    ) AS s
    JOIN nbsql_reference AS r ON r.part = 'moments' AND r.feature = s.feature
)
SELECT f.feature, f.kind, 1 - p.present / nullif(p.all_rows, 0) AS missing, coalesce(u.unseen, 0) / nullif(p.all_rows, 0) AS unseen,
    CASE WHEN o.overlap IS NOT NULL THEN sqrt(greatest(1 - o.overlap, 0)) END AS drift,
    CASE WHEN f.kind NOT IN ({{ nbsql.literals(nbsql.token_kinds()) }})
        THEN greatest(1 - (coalesce(t.total, 0) - coalesce(m.n, 0)) / (SELECT sum(n) FROM nbsql_reference WHERE part = 'class'), 0) END AS trained_missing,
    u.example AS unseen_example, v.near_miss
FROM nbsql_features AS f
JOIN nbsql_present AS p ON p.feature = f.feature
LEFT JOIN nbsql_novelty AS u ON u.feature = f.feature
LEFT JOIN nbsql_near_misses AS v ON v.feature = f.feature
LEFT JOIN nbsql_overlap AS o ON o.feature = f.feature
LEFT JOIN nbsql_trained AS t ON t.feature = f.feature
LEFT JOIN nbsql_reference AS m ON m.feature = f.feature AND f.missing = 1 AND m.value = CASE WHEN f.kind = 'binned' THEN '-1' ELSE {{ nbsql.missing_key() }} END
ORDER BY f.feature
{%- endmacro %}

{# job.tables supplies nbsql_reference and nbsql_features. Interactions are left out: their members are checked. #}
{% macro check_query(job) -%}
{% set features, rows = job.spec.features | rejectattr('members') | list, [] -%}
{% for feature in features %}{% do rows.append([nbsql.literal(feature.name), 'present' ~ feature.i]) %}{% endfor -%}
WITH {{ job.tables }}{{ nbsql.inputs(dict(job, source=dict(job.source, row_id=job.source.row_id or nbsql.any_row_id())), features, [], true) }},
{{ nbsql.observations(job.source, job.spec, features, 'nbsql_inputs') }},
nbsql_present AS (
    SELECT all_rows,
        {{ nbsql.stack(['feature', 'present'], rows) }}
    FROM (
        SELECT {{ nbsql.as_real('count(*)') }} AS all_rows{% for feature in features %},
            count({{ 'nbsql__x' ~ feature.i if feature.kind == 'binned' else 'nullif(' ~ feature.input ~ ', ' ~ nbsql.missing_key() ~ ')' if feature.missing else feature.input }}) AS present{{ feature.i }}{% endfor %}
        FROM nbsql_inputs
    ) AS nbsql_filled
),
{{ nbsql.check_select() }}
{%- endmacro %}

{# A label in the source that the model does not have, and nbsql.measurable. job.tables supplies nbsql_labels. #}
{% macro new_label(job) -%}
WITH {{ job.tables }}nbsql_found AS (
    {{ nbsql.label_keys(job.source, job.spec) }}
)
SELECT (SELECT min(s.class_key) FROM nbsql_found AS s LEFT JOIN nbsql_labels AS l ON l.class_key = s.class_key WHERE l.k IS NULL) AS new_label,
    ({{ nbsql.measurable('SELECT class_key FROM nbsql_found') }}) AS measurable
{%- endmacro %}
