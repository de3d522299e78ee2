{# How new rows compare with the training rows, feature by feature. #}

{# nbsql_reference (part, feature, value, n, mean, m2): the training rows' values, over all groups and classes. Moments
   are added up only where their means are equal, and all slots of time into one row. #}
{% macro reference(model) -%}
SELECT part, feature, CASE part WHEN 'times' THEN '' ELSE value END AS value, sum(n) AS n, CASE part WHEN 'moments' THEN mean END AS mean, sum(m2) AS m2
    FROM {{ model }} WHERE part IN ('class', 'count', 'moments', 'times') GROUP BY 1, 2, 3, 5
{%- endmacro %}

{# Reads nbsql_reference, observations in which every document is shown, and nbsql_checked (feature, column_name, kind, reads,
   counts_missing, detail), where `detail` is a feature's number of edges, its longest run of tokens, or its dimension.

   The rows of each nbsql__group are checked apart. `segments` is a relation (nbsql__group, segment) that names them, or none if
   there is one group, ''. `per_column` may be SQL, and `embedded` says that there may be an embedding. Without `drift`, it gives the number of rows in its place. For a `test` it gives
   both, and an estimate of trained_missing for tokens, from how many a document has now. #}
{% macro check_select(segments=none, per_column=false, drift=true, test=false, embedded=true) -%}
{% set same = 'USING (nbsql__group, feature)' -%}
{{ nbsql.all_observations() }},
nbsql_present AS (
    SELECT a.nbsql__group, c.feature, column_name, kind, reads, detail, missing, all_rows, coalesce(sum(CASE WHEN s.absent = missing THEN 0 ELSE s.n END), 0) AS present
    FROM (SELECT *, CASE WHEN counts_missing THEN CASE reads WHEN 'bin' THEN '-1' ELSE {{ nbsql.missing_key() }} END END AS missing FROM nbsql_checked) AS c
    CROSS JOIN (
        {#- Even with no rows, each feature is listed. #}
        SELECT nbsql__group, {{ nbsql.as_real('sum(n)') }} AS all_rows
        FROM (SELECT nbsql__group, 1 AS n FROM nbsql_shown_numbers WHERE part = 'class' UNION ALL SELECT '', 0) AS nbsql_each_row
        GROUP BY nbsql__group
    ) AS a
    LEFT JOIN (
        SELECT nbsql__group, part, feature, CASE WHEN value IN ('-1', {{ nbsql.missing_key() }}) THEN value END AS absent, count(value) AS n FROM nbsql_observations GROUP BY 1, 2, 3, 4
    ) AS s ON s.nbsql__group = a.nbsql__group AND s.feature = c.feature AND s.part = CASE reads WHEN 'tokens' THEN 'rows' WHEN 'number' THEN 'moments' ELSE 'count' END
    GROUP BY a.nbsql__group, c.feature, column_name, kind, reads, detail, missing, all_rows
),
nbsql_matched AS (
    SELECT o.nbsql__row, o.nbsql__group, o.part, o.feature, o.value, o.amount, o.x, r.value IS NOT NULL AS known
    FROM nbsql_observations AS o
    LEFT JOIN nbsql_reference AS r ON r.part = 'count' AND r.feature = o.feature AND r.value = o.value
    WHERE o.value IS NOT NULL AND o.part IN ('count', 'moments')
),
nbsql_novelty AS (
    {#- A document counts as unseen when it has tokens and none is known. #}
    SELECT nbsql__group, feature, sum(1 - any_known) AS unseen, min(CASE WHEN any_known = 0 THEN example END) AS example, sum(amount) AS amount
    FROM (
        SELECT nbsql__group, feature, max(CASE WHEN known THEN 1 ELSE 0 END) AS any_known, min(value) AS example, sum(amount) AS amount
        FROM nbsql_matched WHERE part = 'count' GROUP BY nbsql__group, feature, nbsql__row
    ) AS nbsql_by_row GROUP BY nbsql__group, feature
),
nbsql_near_misses AS (
    SELECT u.nbsql__group, u.feature, min(u.value) AS near_miss
    FROM (SELECT DISTINCT nbsql__group, feature, value FROM nbsql_matched WHERE part = 'count' AND NOT known) AS u
    JOIN nbsql_checked AS c ON c.feature = u.feature AND c.reads = 'category'
    JOIN nbsql_reference AS r ON r.feature = u.feature AND {{ nbsql.loosely('r.value') }} = {{ nbsql.loosely('u.value') }}
    GROUP BY u.nbsql__group, u.feature
),
{%- if drift %}
{{ nbsql.overlaps() }},
{{ nbsql.misfits() }},
{%- endif %}
nbsql_findings AS (
    SELECT nbsql__group, feature, p.column_name, p.kind, p.reads, p.detail, p.all_rows,
        1 - p.present / nullif(p.all_rows, 0) AS missing, coalesce(u.unseen, 0) / nullif(p.all_rows, 0) AS unseen,
        {%- if drift %}
        CASE WHEN o.overlap IS NOT NULL THEN sqrt(greatest(1 - o.overlap, 0)) END AS drift,
        {%- endif %}
        CASE WHEN p.reads <> 'tokens' THEN greatest(1 - (coalesce(t.total, 0) - coalesce(m.n, 0)) / c.n, 0)
        {%- if test %} WHEN t.total IS NULL THEN 1 WHEN u.amount > 0 THEN greatest(1 - t.total / u.amount * p.present / c.n, 0){% endif %} END AS trained_missing,
        u.example AS unseen_example, {{ 'coalesce(w.advice, v.near_miss) AS near_miss' if drift else 'v.near_miss' }}
    FROM nbsql_present AS p
    LEFT JOIN nbsql_novelty AS u {{ same }}
    LEFT JOIN nbsql_near_misses AS v {{ same }}
    {%- if drift %}
    LEFT JOIN nbsql_overlaps AS o {{ same }}
    LEFT JOIN nbsql_misfits AS w USING (feature)
    {%- endif %}
    LEFT JOIN (SELECT feature, sum(n) AS total FROM nbsql_reference GROUP BY feature) AS t USING (feature)
    LEFT JOIN (SELECT feature AS marked, value, n FROM nbsql_reference) AS m ON m.marked = feature AND m.value = p.missing
    CROSS JOIN (SELECT sum(n) AS n FROM nbsql_reference WHERE part = 'class') AS c
)
SELECT {{ 's.segment, ' if segments else '' }}feature, kind, missing, unseen, {{ 'drift' if drift else 'all_rows' }}, trained_missing, unseen_example, near_miss
    {{- ', all_rows' if test else '' }}
FROM {{ '(' ~ nbsql.findings_by_column(per_column, drift) ~ ')' if per_column or embedded else 'nbsql_findings' }} AS f
{%- if segments %}
JOIN {{ segments }} AS s ON s.nbsql__group = f.nbsql__group
{%- endif %}
ORDER BY {{ 's.segment NULLS LAST, ' if segments else '' }}feature
{%- endmacro %}

{# nbsql_findings with a row for each column, under the condition `per_column`. A column's figures are those of its plainest view: the
   coarsest bins, or else the number, the words or the category. A value is unseen only if no view knows it. An embedding always has one
   row, with the root mean square of its dimensions' drift. #}
{% macro findings_by_column(per_column, drift) -%}
{% set views, is_embedded = 'PARTITION BY nbsql__group, listed_as', "reads = 'number' AND detail > 0" -%}
SELECT nbsql__group, listed_as AS feature, CASE WHEN has_one_kind THEN kind ELSE 'several' END AS kind, all_rows, missing, least_unseen AS unseen,
    {{ 'listed_drift AS drift, ' if drift else '' }}trained_missing, CASE WHEN least_unseen > 0 THEN unseen_example END AS unseen_example, near_miss
FROM (
    SELECT
        *,
        min(kind) OVER ({{ views }}) = max(kind) OVER ({{ views }}) AS has_one_kind,
        min(unseen) OVER ({{ views }}) AS least_unseen,
        {%- if drift %}
        CASE WHEN {{ is_embedded }} THEN sqrt(avg(drift * drift) OVER ({{ views }})) ELSE drift END AS listed_drift,
        {%- endif %}
        row_number() OVER ({{ views }} ORDER BY CASE
            WHEN reads = 'bin' AND detail > 0 THEN 1
            WHEN reads = 'number' THEN 2
            WHEN reads = 'tokens' THEN 3
            WHEN reads = 'category' THEN 4
            ELSE 5
        END, detail, {{ nbsql.bytewise('feature') }}) AS plainness
    FROM (SELECT *, CASE WHEN {{ per_column }} OR {{ is_embedded }} THEN column_name ELSE feature END AS listed_as FROM nbsql_findings) AS nbsql_listed
) AS nbsql_compared
WHERE plainness = 1
{%- endmacro %}

{# nbsql_misfits (feature, advice): the columns that the model took for categories or measurements, but that are free text or IDs.
   A serial number has the variance of a run of integers. With gaps it has up to four times that, and then the rows must show that
   it never repeats. #}
{% macro misfits() -%}
{% set id = "'(looks like an ID: exclude it, or use tune)'" -%}
nbsql_serials AS (
    SELECT feature, n, (12 * m2 / n + 1) / n / n AS spread
    FROM ({{ nbsql.pooled("(SELECT * FROM nbsql_reference WHERE part = 'moments') AS nbsql_parts", 'feature') }}) AS nbsql_pooled WHERE n >= 20
),
nbsql_misfits AS (
    SELECT feature, CASE WHEN wordy THEN '(looks like free text: give it a kind such as multinomial, or use tune)'
        WHEN dates THEN '(looks like dates held as text: cast it, or use tune)' WHEN decimals THEN '(looks like numbers held as text: cast it)' ELSE {{ id }} END AS advice
    FROM (
        SELECT r.feature, count(*) AS different, greatest(sum(n * rows_per_count), count(*)) AS n,
            avg(CASE WHEN value LIKE '% % %' OR NOT {{ nbsql.is_ascii('value') }} AND length(value) >= 8 THEN 1e0 ELSE 0e0 END) > 0.5 AS wordy,
            avg(CASE WHEN {{ nbsql.substitute('value', '^-?[0-9]*[.][0-9]+$', '') }} <> value THEN 1e0 ELSE 0e0 END) > 0.5 AS decimals,
            avg(CASE WHEN value LIKE '____-__-__%' AND value < ':' THEN 1e0 ELSE 0e0 END) > 0.9 AS dates,
            count(CASE WHEN length(value) < 9 THEN CASE WHEN {{ nbsql.stated('value') }} IS NULL THEN 1 END END) > 0 AS marked
        FROM nbsql_reference AS r JOIN nbsql_checked AS c ON c.feature = r.feature AND c.reads = 'category'
        CROSS JOIN {{ nbsql.rows_per_count('nbsql_reference') }} AS nbsql_decayed GROUP BY r.feature
    ) AS nbsql_varied
    WHERE {{ nbsql.nearly_unique('different', 'n') }} OR wordy AND different >= 50 AND different > n / 4 OR dates AND different > 100 OR decimals AND marked AND different > 12
    UNION ALL
    SELECT s.feature, {{ id }} FROM nbsql_serials AS s LEFT JOIN nbsql_matched AS m ON m.feature = s.feature WHERE spread BETWEEN 0.9 AND 4
    GROUP BY s.feature, s.n, spread
    HAVING abs(spread - 1) < 1e-9 OR count(DISTINCT CASE WHEN x = floor(x) THEN x END) = count(x) AND count(x) > sqrt(20 * s.n)
)
{%- endmacro %}

{% macro nearly_unique(different, n) %}{{ different }} >= 10 AND {{ different }} > 0.8 * {{ n }}{% endmacro %}

{# Drift is the Hellinger distance, sqrt(1 - overlap): 0 for equal distributions and 1 for disjoint ones. Values beyond a
   feature's 100 commonest are compared as one lump, or sampling noise in a large vocabulary would pass for drift. #}
{% macro overlaps() -%}
{% set gap = nbsql.distance('s.mean', 'r.mean') -%}
nbsql_ranked AS (
    SELECT feature, value, n, row_number() OVER (PARTITION BY feature ORDER BY n DESC, value) <= 100 AS common FROM nbsql_reference WHERE part = 'count'
),
nbsql_overlaps AS (
    SELECT s.nbsql__group, s.feature, sum(sqrt(s.amount) * sqrt(coalesce(s.n, t.rare)) / sqrt(t.total)) / sqrt(sum(s.amount)) AS overlap
    FROM (
        SELECT m.nbsql__group, m.feature, sum(m.amount) AS amount, max(c.n) AS n
        FROM nbsql_matched AS m LEFT JOIN nbsql_ranked AS c ON c.common AND c.feature = m.feature AND c.value = m.value
        WHERE m.part = 'count' GROUP BY m.nbsql__group, m.feature, c.value
    ) AS s
    JOIN (SELECT feature, sum(n) AS total, sum(CASE WHEN common THEN 0 ELSE n END) AS rare FROM nbsql_ranked GROUP BY feature) AS t ON t.feature = s.feature
    GROUP BY s.nbsql__group, s.feature
    UNION ALL
    SELECT s.nbsql__group, s.feature, CASE WHEN s.variance + r.m2 <= 0 THEN CASE WHEN 1e9 * abs({{ gap }}) <= abs(r.mean) THEN 1 ELSE 0 END
        ELSE sqrt(2 * sqrt(s.variance) * sqrt(greatest(r.m2, 0) / r.n) / (s.variance + r.m2 / r.n))
            * exp(-power(least({{ nbsql.flushed('abs(' ~ gap ~ ') / sqrt(s.variance + r.m2 / r.n)') }}, 20), 2) / 4) END
    FROM (
        SELECT nbsql__group, feature, avg({{ nbsql.flushed('x') }}) AS mean, var_pop({{ nbsql.flushed('x') }}) AS variance
        FROM nbsql_matched WHERE part = 'moments' GROUP BY nbsql__group, feature
    ) AS s
    JOIN ({{ nbsql.pooled("(SELECT * FROM nbsql_reference WHERE part = 'moments') AS nbsql_parts", 'feature') }}) AS r ON r.feature = s.feature
)
{%- endmacro %}

{# job.tables supplies nbsql_reference. Interactions are left out: their members are checked. #}
{% macro check_query(job, options, drift=true, test=false) -%}
{% set features, details = job.outline.features | rejectattr('members') | list, [] -%}
{% for feature in features %}{% do details.append(feature.ngrams if feature.reads == 'tokens' else (feature.dimension or 0) | int if feature.reads == 'number' else feature.edges | length) %}{% endfor -%}
{% set lists = {'feature': nbsql.feature_names(features), 'counts_missing': features | map(attribute='missing') | list, 'detail': details} -%}
{% for name, field in {'column_name': 'column', 'kind': 'kind', 'reads': 'reads'}.items() -%}
    {% do lists.update({name: nbsql.each(features | map(attribute=field), nbsql.literal)}) -%}
{% endfor -%}
{% set segment = options.get('segment') is not none and nbsql.cell(nbsql.column(job.source, options.segment, 'named as segment')) -%}
{% set group = nbsql.segment_group(segment) if segment else nbsql.as_text("''") -%}
{#- Where each feature is named after its column, the rows for features are those for columns. -#}
{% set per_column = options.get('per') == 'column' and lists.feature != lists.column_name -%}
{#- The model's own groups are pooled, but their columns must be there. -#}
{% do nbsql.group_key(job.source, job.outline) -%}
WITH {{ job.tables }}{{ nbsql.observations({'source': job.source, 'outline': job.outline, 'ordered': false, 'group': group}, features, apart=true) }},
nbsql_checked AS (
    {{ nbsql.stack('one', lists, '(SELECT 1 AS one) AS nbsql_one') }}
),
{{ nbsql.check_select(segment and nbsql.segments(segment, job.source.sql), per_column, drift, test, job.outline.dimensions) }}
{%- endmacro %}

{# The nbsql__group of a row whose segment is `cell`, which is never ''. #}
{% macro segment_group(cell) %}'=' || {{ nbsql.group_part(nbsql.plain_text(nbsql.as_text(cell))) }}{% endmacro %}

{% macro segments(cell, rows) -%}
(SELECT DISTINCT {{ nbsql.segment_group(cell) }} AS nbsql__group, {{ cell }} AS segment FROM {{ rows }} AS nbsql_source)
{%- endmacro %}

{# A label in the source that the model does not have, and nbsql.measurable. job.tables supplies nbsql_labels. #}
{% macro new_label(job) -%}
WITH {{ job.tables }}nbsql_found AS (
    {{ nbsql.label_keys(job.source, job.outline) }}
)
SELECT (SELECT min(s.class_key) FROM nbsql_found AS s LEFT JOIN nbsql_labels AS l ON l.class_key = s.class_key WHERE l.k IS NULL) AS new_label,
    ({{ nbsql.measurable('SELECT class_key FROM nbsql_found') }}) AS measurable
{%- endmacro %}
