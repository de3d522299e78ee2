{# Features by their mutual information with the class, then each class's `top` most telling values.
   Follows nbsql.scorecard_steps with every kind. #}
{% macro importance_select(top) -%}
{{ nbsql.bin_descriptions() }},
nbsql_slices AS (
    {#- A number is taken as normal, and spread over 64 slices of an eighth of its overall deviation; the outer two take the tails. #}
    SELECT group_key, feature, slice, k, own_n AS n,
        (overall_mean + slice * sqrt(overall_variance) / 8 - centre) / std AS low, sqrt(overall_variance) / 8 / std AS width
    FROM nbsql_curves
    CROSS JOIN (VALUES ({{ range(-32, 32) | join('), (') }})) AS s(slice)
),
nbsql_joint AS (
    SELECT *, sum(n) OVER (PARTITION BY group_key, feature) AS total, sum(n) OVER (PARTITION BY group_key, feature, value) AS value_total,
        sum(n) OVER (PARTITION BY group_key, feature, k) AS class_total
    FROM (
        SELECT group_key, feature, value, k, n FROM nbsql_counts WHERE part = 'count'
        UNION ALL
        SELECT group_key, feature, {{ nbsql.as_text('slice') }}, k,
            n * (CASE WHEN slice = 31 THEN 1 ELSE {{ nbsql.normal_cdf('(low + width)') }} END - CASE WHEN slice = -32 THEN 0 ELSE {{ nbsql.normal_cdf('low') }} END)
        FROM nbsql_slices
    ) AS nbsql_both
    WHERE n > 1e-12
),
nbsql_information AS (
    {#- The dimensions of an embedding are added up. They may repeat one another, but cannot tell more than the classes' entropy. #}
    SELECT
        group_key, term AS feature,
        CASE WHEN min(kind) = max(kind) THEN min(kind) ELSE 'several' END AS kind,
        sum(weight) / greatest(count(DISTINCT dimension), 1) AS weight,
        CASE WHEN count(*) = 1 THEN sum(information) ELSE least(sum(information), max(entropy)) END AS information
    FROM (
        SELECT g.group_key, {{ nbsql.term_name('r') }} AS term, r.dimension, f.kind, f.weight, g.entropy, coalesce(j.information, 0) AS information
        FROM nbsql_features AS f
        JOIN nbsql_readings AS r ON r.feature = f.feature
        CROSS JOIN ({{ nbsql.class_entropy('(' ~ nbsql.class_shares() ~ ') AS nbsql_shared') }}) AS g
        LEFT JOIN (
            SELECT group_key, feature, greatest(sum(n / total * ln(n * total / (value_total * class_total))), 0) AS information
            FROM nbsql_joint
            GROUP BY group_key, feature
        ) AS j ON j.group_key = g.group_key AND j.feature = f.feature
        WHERE f.weight <> 0
    ) AS nbsql_by_feature
    GROUP BY group_key, term
),
nbsql_telling AS (
    {#- Add-one smoothing whatever the model's alpha, so that a value seen in one class only ranks by how often. #}
    SELECT *, row_number() OVER (PARTITION BY group_key, k ORDER BY round(log_ratio * 1e9) DESC, feature, value) AS place
    FROM (
        SELECT j.group_key, j.feature, j.value, j.k, j.n,
            ln({{ nbsql.laplace('j.n', 'j.class_total') }}) - ln({{ nbsql.laplace('j.value_total - j.n', 'j.total - j.class_total') }}) AS log_ratio
        FROM nbsql_joint AS j
        JOIN (SELECT group_key, feature, k, vocabulary, 1 AS alpha FROM nbsql_totals WHERE weight <> 0) AS t ON t.group_key = j.group_key AND t.feature = j.feature AND t.k = j.k
        WHERE j.n / j.class_total > j.value_total / j.total
    ) AS nbsql_ratios
),
nbsql_listed AS (
    SELECT group_key, feature, 0 AS k, {{ nbsql.as_text('NULL') }} AS value, {{ nbsql.as_real('NULL') }} AS log_ratio, {{ nbsql.as_real('NULL') }} AS n, 0 AS place
    FROM nbsql_information
    UNION ALL
    SELECT t.group_key, t.feature, t.k, {{ nbsql.description('t') }}, t.log_ratio, t.n, t.place
    FROM nbsql_telling AS t
    {{ nbsql.description_joins('t') }}
    WHERE t.place <= {{ top }}
)
SELECT i.feature, i.kind, i.information, i.weight, l.class_label, r.value, r.log_ratio, r.n, i.group_key
FROM nbsql_listed AS r
JOIN nbsql_information AS i ON i.group_key = r.group_key AND i.feature = r.feature
LEFT JOIN nbsql_labels AS l ON l.k = r.k
ORDER BY i.group_key, r.k, r.place, i.information DESC, i.feature
{%- endmacro %}

{# (group_key, k, share, all_rows), and from those `shares`, (group_key, entropy). #}
{% macro class_shares() -%}
SELECT group_key, k, n / sum(n) OVER (PARTITION BY group_key) AS share, sum(n) OVER (PARTITION BY group_key) AS all_rows FROM nbsql_priors WHERE n > 1e-100
{%- endmacro %}
{% macro class_entropy(shares) %}SELECT group_key, abs(sum(share * ln(share))) AS entropy FROM {{ shares }} GROUP BY group_key{% endmacro %}

{# A logistic curve within 0.0002 of the normal distribution function, which no engine has built in. #}
{% macro normal_cdf(z) -%}
{% set clipped = 'least(greatest(' ~ z ~ ', -8), 8)' -%}
1 / (1 + exp(-{{ clipped }} * (1.5976e0 + 7.0566e-2 * power({{ clipped }}, 2))))
{%- endmacro %}

{# `what` is info, scorecard, tables or importance. `stage` is for nbsql.chained. #}
{% macro inspect_query(model, what, top=10, per=none, stage=none) -%}
{% if what == 'info' %}{{ nbsql.info_query(model) }}
{%- elif what == 'scorecard' %}{{ nbsql.scorecard_query(model, stage) }}
{%- else -%}
{% set inspected = nbsql.ctes({'nbsql_inspected': nbsql.stacked([model])}) -%}
{% set scorecard = inspected ~ nbsql.scorecard_steps('nbsql_inspected', folded=false, readings=true, stage=stage, earlier=inspected) ~ ',\n' -%}
WITH {{ scorecard }}{{ nbsql.tables_select() if what == 'tables' else nbsql.leaning_select(stage, scorecard) if per == 'column' else nbsql.importance_select(top) }}
{%- endif %}
{%- endmacro %}
