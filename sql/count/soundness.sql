{# A model table is untrusted input. These queries say whether it is sound. #}

{# Each setting's part: the range that its n must lie in, or none for a text setting. #}
{% macro setting_ranges() %}
    {% set any, positive, ngrams = [-1.0e+100, 1.0e+100], [0, 1.0e+100], [1, nbsql.limits().ngrams] %}
    {{ return({
        'format': [1, nbsql.format_version()], 'label': none, 'weight_column': none, 'by': positive, 'type': none,
        'alpha': positive, 'prior_alpha': positive, 'var_smoothing': positive, 'priors': none, 'prior': [0, 1], 'bias': any,
        'kind': none, 'column': none, 'token_pattern': none, 'reading': none, 'zone': none, 'amount': none,
        'member': [1, nbsql.most_questions()], 'level': [1, nbsql.most_questions()], 'loading': [-1.0e+50, 1.0e+50],
        'edge': any, 'weight': positive, 'ngrams': ngrams, 'shortest': ngrams,
        'dimension': [1, nbsql.limits().dimensions], 'missing': [0, 1], 'focus': [0, 1], 'validated_accuracy': [0, 1], 'validated_log_loss': positive, 'caution': none,
        'batch_column': none, 'validated_roc_auc': [0, 1], 'majority_accuracy': [0, 1], 'considered': none, 'tuned_with': none,
        'decay_by': none, 'half_life': [1.0e-9, 1.0e+100], 'newest': any, 'scale': [1.0e-30, 1.0e+30], 'shift': any,
        'band': none, 'adjustment': [-1.0e+6, 1.0e+6], 'monotone': none, 'override': [-nbsql.limits().points, nbsql.limits().points], 'landmark': any,
    }) }}
{% endmacro %}

{# The parts that hold tuning's validated score. #}
{% macro score_parts() %}'validated_accuracy', 'validated_log_loss', 'validated_roc_auc', 'majority_accuracy'{% endmacro %}

{# The parts that only record how tuning went, or where the rows came from. Models that differ in them have equal settings. #}
{% macro note_parts() %}{{ nbsql.score_parts() }}, 'caution', 'considered', 'tuned_with', 'landmark', 'batch_column', 'newest'{% endmacro %}

{# A model that has one of these parts came from tuning. #}
{% macro tuned_parts() %}'considered', 'bias', 'loading', 'validated_accuracy'{% endmacro %}

{# nbsql_problems: at most one row, with the first reason to refuse the model. Follows nbsql.readings.
   `may_be_empty` is a SQL condition, and so is `for_settings`: the counts will not be used, so they need not be whole.
   A `fresh` model was just counted by us, so only its classes can be at fault. #}
{% macro problems(model, may_be_empty, for_settings, fresh=false) -%}
{% set counts = nbsql.count_parts() -%}
{% set of_feature = "CASE WHEN feature = '' THEN '' ELSE ' of \"' || feature || '\"' END" -%}
{% set shared = "'format', 'label', 'weight_column', 'by', 'type', 'alpha', 'prior_alpha', 'var_smoothing', 'priors', 'prior', 'bias', "
    ~ "'decay_by', 'half_life', 'scale', 'shift', 'override', " ~ nbsql.note_parts() -%}
{% if not fresh -%}
nbsql_copies AS (
    {#- In models stacked by UNION ALL, equal settings occur once for each format row. #}
    SELECT part, feature, value, n, count(*) AS copies, sum(CASE WHEN part = 'format' THEN count(*) ELSE 0 END) OVER () AS models,
        count(*) OVER (PARTITION BY part, feature, CASE WHEN part IN ('by', 'prior', 'bias', 'shift', 'loading', 'band', 'adjustment', 'override') THEN value END,
            CASE WHEN part IN ('edge', 'member', 'level') THEN n END) AS versions
    FROM {{ model }} WHERE part NOT IN ({{ counts }}) GROUP BY part, feature, value, n
),
nbsql_reads AS (SELECT feature, reads FROM nbsql_settings LEFT JOIN {{ nbsql.kinds_table() }} ON kind = value WHERE part = 'kind'),
nbsql_tallies AS (
    SELECT part, feature, class_label, count(class_label) AS found, count(CASE WHEN group_key IS NULL OR value IS NULL OR NOT coalesce({{ nbsql.is_finite('n') }} AND n > 0 AND n < 1e300, false)
        OR part = 'moments' AND NOT coalesce({{ nbsql.is_finite('m2 + mean') }} AND m2 >= 0 AND m2 < 1e300 AND abs(mean) <= 1.1e100, false)
        OR part = 'times' AND NOT coalesce({{ nbsql.is_finite('mean') }}, false) THEN 1 END) AS bad
    FROM {{ model }} WHERE part IN ({{ counts }}) OR part IS NULL GROUP BY part, feature, class_label
),
{% endif -%}
nbsql_faults AS (
    {%- if not fresh %}
    SELECT 1 AS place, {{ nbsql.as_text("'This table is not an nbsql model: it has no format row.'") }} AS message
    FROM (SELECT count(*) AS found FROM nbsql_settings WHERE part = 'format') AS nbsql_format WHERE found = 0
    UNION ALL
    SELECT 2, 'This model has format ' || {{ nbsql.short_number('n') }} || ', newer than this nbsql reads ({{ nbsql.format_version() }}). Upgrade nbsql.'
    FROM nbsql_settings WHERE part = 'format' AND n > {{ nbsql.format_version() }}
    UNION ALL
    SELECT CASE WHEN part = 'kind' THEN 3 WHEN part IN ('type', 'column') THEN 5 ELSE 4 END,
        'Models with unequal settings cannot be combined: ' || CASE WHEN part = 'edge' THEN 'the bin edges' || {{ of_feature }} || ' differ'
            ELSE part || {{ of_feature }} || CASE WHEN min(shown) = max(shown) THEN ' is ' || min(shown) || ' in only some of them'
                ELSE ' is ' || min(shown) || ' in one and ' || max(shown) || ' in another' END END || '. Train each with the same model as its settings.'
    FROM (
        SELECT part, feature, trim(value || ' ' || coalesce({{ nbsql.short_number('n') }}, '')) AS shown
        FROM nbsql_copies WHERE part NOT IN ('format', 'override', {{ nbsql.note_parts() }}) AND (copies <> models OR versions > 1)
    ) AS nbsql_unequal GROUP BY part, feature
    UNION ALL
    SELECT 5, 'These models cannot be combined: they override the same line with different points. Lift one of the overrides first.'
    FROM nbsql_copies WHERE part = 'override' AND versions > 1
    UNION ALL
    SELECT 5, 'These models decay, and their newest rows differ, so they cannot simply be stacked. Use merge.'
    FROM nbsql_copies WHERE part = 'newest' AND versions > 1 AND NOT {{ for_settings }}
    UNION ALL
    SELECT 6, 'This model is damaged: its setting "' || part || '"' || coalesce({{ of_feature }}, '') || ' is unknown or out of range.'
    FROM nbsql_settings
    WHERE NOT coalesce(feature IS NOT NULL AND value IS NOT NULL AND CASE CASE WHEN part = 'type' AND value = 'embedding' THEN 'dimension' ELSE part END
        {%- for part, range in nbsql.setting_ranges().items() %}
        WHEN '{{ part }}' THEN {{ 'n IS NULL' if range is none else nbsql.is_finite('n') ~ ' AND n BETWEEN ' ~ range[0] ~ ' AND ' ~ range[1] }}
        {%- endfor %} END, false)
        OR part NOT IN ({{ shared }}) AND feature NOT IN (SELECT feature FROM nbsql_reads)
        OR part = 'type' AND value NOT IN ({{ nbsql.literals(nbsql.readable_as()) }})
        OR part IN ({{ nbsql.column_parts() }}) AND value NOT IN (SELECT feature FROM nbsql_settings WHERE part = 'type')
        OR part = 'member' AND value NOT IN (SELECT feature FROM nbsql_reads WHERE reads IN ('category', 'bin'))
        OR part IN ('monotone', 'band') AND (part = 'monotone') <> (feature IN (SELECT feature FROM nbsql_reads WHERE reads = 'bin'))
    UNION ALL
    SELECT 7, 'This model is damaged: the settings of "' || feature || '" do not describe a feature.'
    FROM nbsql_readings LEFT JOIN (
        SELECT feature, {{ nbsql.setting('member') }} AS last_member, {{ nbsql.setting('level') }} AS last_level
            {%- for part in ['member', 'level', 'edge'] %}, count(DISTINCT CASE WHEN part = '{{ part }}'{{ '' if part == 'edge' else ' AND n = floor(n)' }} THEN n END) AS {{ part }}s{% endfor %}
        FROM nbsql_settings GROUP BY feature
    ) AS nbsql_sizes USING (feature)
    WHERE NOT coalesce(CASE WHEN reads = 'members' THEN column_name IS NULL AND NOT focus AND last_member = members
            AND CASE kind WHEN 'grid' THEN levels = members AND last_level = levels ELSE member1 <> member2 AND members <= 3 AND last_level IS NULL END
        WHEN last_level IS NOT NULL OR reads = 'number' AND edges NOT IN (0, 2) THEN false
        WHEN dimension IS NOT NULL OR family = 'embedding' THEN dimension <= dimensions AND reads = 'number' AND edges = 0 AND lowest IS NULL
        WHEN last_member IS NOT NULL OR column_name IS NULL OR focus AND (reads <> 'tokens' OR formula <> 'categorical') THEN false
        WHEN reads = 'tokens' THEN shortest <= ngrams AND coalesce(reading, 'ends') IN ('characters', 'ends') AND amount IN ('count', 'presence', 'unit')
        WHEN reads IS NOT NULL THEN reading IS NULL OR reads = 'category' AND reading IN ({{ nbsql.literals(nbsql.time_parts()) }}) END, false)
    UNION ALL
    SELECT 8, 'This model is damaged: some of its settings are missing.'
    FROM nbsql_options
    WHERE alpha + prior_alpha + var_smoothing IS NULL OR (SELECT count(DISTINCT part) FROM nbsql_settings WHERE part IN ('label', 'kind')) < 2
        OR (SELECT count(DISTINCT part) FROM nbsql_settings WHERE part IN ('decay_by', 'half_life')) = 1
    UNION ALL
    SELECT 9, 'This model is damaged: it has negative, zero or missing counts' || coalesce({{ of_feature }}, '') || '.'
    FROM nbsql_tallies WHERE bad > 0 OR part IS NULL OR feature IS NULL OR class_label IS NULL
    UNION ALL
    SELECT 10, 'This model is damaged: it has counts for a feature or class that it does not define.'
    FROM nbsql_tallies AS t
    LEFT JOIN nbsql_reads AS f ON f.feature = t.feature
    LEFT JOIN (SELECT DISTINCT class_label FROM nbsql_tallies WHERE part = 'class') AS c ON c.class_label = t.class_label
    WHERE c.class_label IS NULL OR t.part NOT IN ('class', 'times') AND (f.feature IS NULL OR (t.part = 'moments') <> (f.reads = 'number'))
    UNION ALL
    {{ nbsql.lost_counts(model, '(SELECT coalesce(sum(found), 0) FROM nbsql_tallies)', 11) }} AND NOT {{ for_settings }}
    UNION ALL
    {{ nbsql.mixed_keys(model, 12) }}
    UNION ALL
    {%- endif %}
    SELECT 13 AS place, CASE WHEN classes = 0 THEN 'There are no rows with a label, so the model is empty.' ELSE {{ nbsql.literal('The label ' ~ nbsql.too_many_classes()) }} END AS message
    FROM (SELECT count(DISTINCT class_label) AS classes FROM {{ model }} WHERE part = 'class') AS nbsql_class_count
    WHERE classes = 0 AND NOT {{ may_be_empty }} OR classes > {{ nbsql.limits().classes }}
    UNION ALL
    {%- for name, condition in nbsql.unfit_settings().items() %}
    SELECT 0, 'The setting {{ name }} would change the results. RESET it first.' WHERE {{ condition }}
    UNION ALL
    {%- endfor %}
    SELECT 14, {{ nbsql.no_prior('value') }}
    FROM {{ model }}
    WHERE part = 'class' AND value NOT IN (SELECT value FROM nbsql_settings WHERE part = 'prior')
        AND (SELECT count(*) FROM nbsql_settings WHERE part = 'prior') > 0
),
nbsql_problems AS (SELECT message FROM nbsql_faults ORDER BY place, message LIMIT 1)
{%- endmacro %}
