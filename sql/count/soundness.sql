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

{# nbsql_problems: at most one row, with the first reason to refuse the model. Follows nbsql.described.
   `may_be_empty` is a SQL condition, and so is `for_settings`: the counts will not be used, so they need not be whole.
   A `fresh` model was just counted by us, so only its classes can be at fault, and nothing need come before.

   Each macro below gives rows of (place, message). The first place wins, so a test may rely on those of earlier places. #}
{% macro problems(model, may_be_empty, for_settings, fresh=false) -%}
{% if not fresh -%}
{{ nbsql.model_summaries(model) }},
{% endif -%}
nbsql_problems AS (
    SELECT message
    FROM (
    {{ nbsql.class_faults(model, may_be_empty) }}
    {%- if not fresh %}
    UNION ALL
    {{ nbsql.missing_parts(for_settings) }}
    UNION ALL
    {{ nbsql.unequal_settings(model, for_settings) }}
    UNION ALL
    {{ nbsql.unknown_settings() }}
    UNION ALL
    {{ nbsql.unreadable_features() }}
    UNION ALL
    {{ nbsql.count_faults() }}
    UNION ALL
    {{ nbsql.mixed_keys(model, 12) }}
    {%- endif %}
    ) AS nbsql_faults
    WHERE message IS NOT NULL
    ORDER BY place, message
    LIMIT 1
)
{%- endmacro %}

{# nbsql_stack is one row on the settings of the models that the table holds, which may be stacked by UNION ALL. They should
   have `expected` rows of counts, and those that are `exact` do not round their keys.
   nbsql_tallies has the number of rows of counts `found` for each part, feature and class, and how many of them are `bad`. #}
{% macro model_summaries(model) -%}
nbsql_stack AS (
    SELECT
        count(CASE part WHEN 'format' THEN 1 END) AS models,
        count(CASE part WHEN 'format' THEN 1 END) - count(CASE WHEN {{ nbsql.rounds_keys() }} THEN 1 END) AS exact,
        {{ nbsql.setting('format') }} AS newest_format,
        sum(CASE WHEN part = 'format' AND n >= 2 THEN coalesce(mean, {{ nbsql.as_real("'Infinity'") }}) END) AS expected,
        {% for name in nbsql.smoothing_defaults() %}bool_or(part = '{{ name }}' AND feature = '') AND {% endfor %}bool_or(part = 'label') AND bool_or(part = 'kind')
            AND bool_or(part = 'decay_by') = bool_or(part = 'half_life') AS is_complete
    FROM {{ model }}
    WHERE part NOT IN ({{ nbsql.count_parts() }})
),
nbsql_tallies AS (
    SELECT part, feature, class_label, count(class_label) AS found,
        count(CASE WHEN group_key IS NULL OR value IS NULL OR NOT coalesce({{ nbsql.is_finite('n') }} AND n > 0 AND n < 1e300, false)
            OR part = 'moments' AND NOT coalesce({{ nbsql.is_finite('m2 + mean') }} AND m2 >= 0 AND m2 < 1e300 AND abs(mean) <= 1.1e100, false)
            OR part = 'times' AND NOT coalesce({{ nbsql.is_finite('mean') }}, false) THEN 1 END) AS bad
    FROM {{ model }}
    WHERE part IN ({{ nbsql.count_parts() }}) OR part IS NULL
    GROUP BY part, feature, class_label
)
{%- endmacro %}

{% macro of_feature() %}CASE WHEN feature = '' THEN '' ELSE ' of "' || feature || '"' END{% endmacro %}

{# Too few or too many classes, or one without a prior. A setting of the connection that would mislead every test comes first of all. #}
{% macro class_faults(model, may_be_empty) -%}
{% set unfit = nbsql.unfit_settings() -%}
SELECT {{ 'CASE WHEN ' ~ unfit.values() | join(' OR ') ~ ' THEN 0 ELSE 13 END' if unfit else 13 }} AS place,
        CASE
            {%- for name, condition in unfit | dictsort %}
            WHEN {{ condition }} THEN 'The setting {{ name }} would change the results. RESET it first.'
            {%- endfor %}
            WHEN classes = 0 AND NOT {{ may_be_empty }} THEN 'There are no rows with a label, so the model is empty.'
            WHEN classes > {{ nbsql.limits().classes }} THEN {{ nbsql.literal('The label ' ~ nbsql.too_many_classes()) }}
            WHEN has_priors THEN {{ nbsql.no_prior('without_prior') }}
        END AS message
    FROM (
        SELECT count(CASE WHEN is_class THEN 1 END) AS classes, bool_or(has_prior) AS has_priors, min(CASE WHEN NOT has_prior THEN value END) AS without_prior
        FROM (
            SELECT value, bool_or(part = 'class') AS is_class, bool_or(part = 'prior') AS has_prior
            FROM {{ model }}
            WHERE part IN ('class', 'prior')
            GROUP BY value
        ) AS nbsql_class_keys
    ) AS nbsql_class_count
{%- endmacro %}

{# A format that cannot be read, or lost settings or rows of counts. #}
{% macro missing_parts(for_settings) -%}
SELECT place,
        CASE place
            WHEN 1 THEN 'This table is not an nbsql model: it has no format row.'
            WHEN 2 THEN 'This model has format ' || {{ nbsql.short_number('newest_format') }} || ', newer than this nbsql reads ({{ nbsql.format_version() }}). Upgrade nbsql.'
            WHEN 8 THEN 'This model is damaged: some of its settings are missing.'
            WHEN 11 THEN 'This model is damaged: it has lost some of its rows of counts. It has ' || {{ nbsql.as_text('found') }}
                || coalesce(' of ' || {{ nbsql.short_number('expected') }}, '') || '. To correct an entry, use override.'
        END
    FROM (
        SELECT newest_format, expected, found,
            CASE
                WHEN models = 0 THEN 1
                WHEN newest_format > {{ nbsql.format_version() }} THEN 2
                WHEN NOT is_complete THEN 8
                WHEN found < expected AND NOT {{ for_settings }} THEN 11
            END AS place
        FROM nbsql_stack
        CROSS JOIN (SELECT CAST(coalesce(sum(found), 0) AS BIGINT) AS found FROM nbsql_tallies) AS nbsql_left
    ) AS nbsql_lacking
{%- endmacro %}

{# In a stack, equal settings occur once for each format row. #}
{% macro unequal_settings(model, for_settings) -%}
SELECT CASE WHEN part = 'kind' THEN 3 WHEN part IN ('type', 'column', 'override', 'newest') THEN 5 ELSE 4 END,
        CASE part
            WHEN 'override' THEN 'These models cannot be combined: they override the same line with different points. Lift one of the overrides first.'
            WHEN 'newest' THEN 'These models decay, and their newest rows differ, so they cannot simply be stacked. Use merge.'
            ELSE 'Models with unequal settings cannot be combined: ' || CASE WHEN part = 'edge' THEN 'the bin edges' || {{ nbsql.of_feature() }} || ' differ'
                ELSE part || {{ nbsql.of_feature() }} || CASE WHEN min(shown) = max(shown) THEN ' is ' || min(shown) || ' in only some of them'
                    ELSE ' is ' || min(shown) || ' in one and ' || max(shown) || ' in another' END END || '. Train each with the same model as its settings.'
        END
    FROM (
        SELECT part, feature, trim(value || ' ' || coalesce({{ nbsql.short_number('n') }}, '')) AS shown, count(*) AS copies,
            count(*) OVER (PARTITION BY part, feature, CASE WHEN part IN ('by', 'prior', 'bias', 'shift', 'loading', 'band', 'adjustment', 'override') THEN value END,
                CASE WHEN part IN ('edge', 'member', 'level') THEN n END) AS versions
        FROM {{ model }}
        WHERE part NOT IN ({{ nbsql.count_parts() }})
        GROUP BY part, feature, value, n
    ) AS nbsql_copies
    CROSS JOIN nbsql_stack
    WHERE CASE
        WHEN part = 'override' OR part = 'newest' AND NOT {{ for_settings }} THEN versions > 1
        WHEN part NOT IN ('format', {{ nbsql.note_parts() }}) THEN versions > 1 OR copies <> models
    END
    GROUP BY part, feature
{%- endmacro %}

{# A setting must be in its range, belong to a feature unless it is the whole model's, and name only what the model defines. #}
{% macro unknown_settings() -%}
{% set ranges = {} -%}
{% for part, range in nbsql.setting_ranges().items() -%}
    {% do ranges.setdefault('n BETWEEN ' ~ range | join(' AND ') if range else 'n IS NULL', []).append(part) -%}
{% endfor -%}
SELECT 6, 'This model is damaged: its setting "' || part || '"' || coalesce({{ nbsql.of_feature() }}, '') || ' is unknown or out of range.'
    FROM nbsql_settings
    LEFT JOIN (SELECT feature AS defined, reads FROM nbsql_described) AS nbsql_own ON defined = feature
    LEFT JOIN (SELECT part AS named_part, feature AS named, value AS named_kind FROM nbsql_settings) AS nbsql_other
        ON named = value AND named_part = CASE part WHEN 'member' THEN 'kind' ELSE 'type' END
    WHERE NOT coalesce(feature IS NOT NULL AND value IS NOT NULL
        AND CASE
            WHEN part = 'type' AND value = 'embedding' THEN n BETWEEN {{ nbsql.setting_ranges().dimension | join(' AND ') }}
            {%- for test, parts in ranges.items() %}
            WHEN part IN ('{{ parts | join("', '") }}') THEN {{ test }}
            {%- endfor %}
        END
        AND CASE
            WHEN part = 'type' THEN value IN ({{ nbsql.literals(nbsql.readable_as()) }})
            WHEN part IN ({{ nbsql.column_parts() }}) THEN named IS NOT NULL
            WHEN part = 'member' THEN named_kind IN ({{ nbsql.literals(nbsql.kinds() | selectattr('reads', 'in', ['category', 'bin']) | map(attribute='name')) }})
            WHEN part IN ('monotone', 'band') THEN (part = 'monotone') = coalesce(reads = 'bin', false)
            ELSE true
        END
        AND (defined IS NOT NULL OR part IN ('format', 'label', 'weight_column', 'by', 'type', 'alpha', 'prior_alpha', 'var_smoothing', 'priors', 'prior', 'bias',
            'decay_by', 'half_life', 'scale', 'shift', 'override', {{ nbsql.note_parts() }})), false)
{%- endmacro %}

{# No two members, levels or edges of a feature have the same n here, so they can simply be counted. #}
{% macro unreadable_features() -%}
SELECT 7, 'This model is damaged: the settings of "' || feature || '" do not describe a feature.'
    FROM nbsql_described
    LEFT JOIN (
        SELECT feature, {{ nbsql.setting('member') }} AS last_member, {{ nbsql.setting('level') }} AS last_level
            {%- for part in ['member', 'level', 'edge'] %}, count(CASE WHEN part = '{{ part }}'{{ '' if part == 'edge' else ' AND n = floor(n)' }} THEN n END) AS {{ part }}s{% endfor %}
        FROM nbsql_settings
        GROUP BY feature
    ) AS nbsql_sizes USING (feature)
    WHERE NOT coalesce(CASE WHEN reads = 'members' THEN column_name IS NULL AND NOT focus AND last_member = members
            AND CASE kind WHEN 'grid' THEN levels = members AND last_level = levels ELSE member1 <> member2 AND members <= 3 AND last_level IS NULL END
        WHEN last_level IS NOT NULL OR reads = 'number' AND edges NOT IN (0, 2) THEN false
        WHEN dimension IS NOT NULL OR family = 'embedding' THEN dimension <= dimensions AND reads = 'number' AND edges = 0 AND lowest IS NULL
        WHEN last_member IS NOT NULL OR column_name IS NULL OR focus AND (reads <> 'tokens' OR formula <> 'categorical') THEN false
        WHEN reads = 'tokens' THEN shortest <= ngrams AND coalesce(reading, 'ends') IN ('characters', 'ends') AND amount IN ('count', 'presence', 'unit')
        WHEN reads IS NOT NULL THEN reading IS NULL OR reads = 'category' AND reading IN ({{ nbsql.literals(nbsql.time_parts()) }}) END, false)
{%- endmacro %}

{% macro count_faults() -%}
SELECT CASE WHEN is_bad THEN 9 ELSE 10 END,
        CASE
            WHEN is_bad THEN 'This model is damaged: it has negative, zero or missing counts' || coalesce({{ nbsql.of_feature() }}, '') || '.'
            WHEN NOT has_class OR part NOT IN ('class', 'times') AND (kind IS NULL OR (part = 'moments') <> (reads = 'number'))
                THEN 'This model is damaged: it has counts for a feature or class that it does not define.'
        END
    FROM (
        SELECT part, feature, bad > 0 OR part IS NULL OR feature IS NULL OR class_label IS NULL AS is_bad,
            bool_or(part = 'class') OVER (PARTITION BY class_label) AS has_class
        FROM nbsql_tallies
    ) AS nbsql_judged
    LEFT JOIN nbsql_described USING (feature)
{%- endmacro %}
