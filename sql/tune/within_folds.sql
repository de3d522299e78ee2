{# Cross-validating a tuned model. Its choice of features, its weights and its directions all saw the labels, so the search runs again
   on rows that the fold's model may count. Up to five folds get a search each, and more share five. The searches' features go side by
   side into one set of settings, each under its search's prefix, and nbsql.held_out_models gives each fold only its own. #}

{# Rows of settings by which a tuned model records what its search was given: the columns that it could choose from, each with any
   kind that the user fixed, and the options that shape the features. #}
{% macro search_notes(columns) -%}
SELECT 'considered' AS part, column_name AS feature, CASE WHEN is_fixed THEN kind ELSE '' END AS value, CAST(NULL AS DOUBLE) AS n
FROM {{ columns }}
WHERE dropped IS NULL
UNION ALL
SELECT 'tuned_with', name, CASE name WHEN 'token_pattern' THEN value WHEN 'plain' THEN '1' ELSE CAST(number AS VARCHAR) END, NULL
FROM nbsql_given
WHERE name IN ({{ nbsql.literals(nbsql.recorded_options()) }}) AND (name <> 'plain' OR {{ nbsql.is_plain() }})
{%- endmacro %}

{% macro recorded_options() %}{{ return(['alpha', 'prior_alpha', 'var_smoothing', 'ngrams', 'token_pattern', 'bins', 'plain']) }}{% endmacro %}

{# The options of cross_validate that each search takes as they are. #}
{% macro inherited_options() %}{{ return(['seed', 'split_by', 'split_time', 'gap', 'period']) }}{% endmacro %}

{# The other options of those searches, from the `settings` of the cross-validation and its nbsql_given. It has no rows unless the
   settings were tuned. `part` is an option's name, `feature` a key of `kinds` or `monotone`, and `n` a number or a place among `by`.
   A model that does not record the columns that it considered is searched among those that it reads. #}
{% macro search_options(settings) -%}
WITH nbsql_tuned AS (
    SELECT * FROM {{ settings }}
    WHERE (SELECT count(*) FROM {{ settings }} WHERE part IN ({{ nbsql.tuned_parts() }})) > 0
),
nbsql_choosable AS (
    SELECT name, max(kind) AS kind
    FROM (
        SELECT feature AS name, value AS kind FROM nbsql_tuned WHERE part = 'considered'
        UNION ALL
        SELECT value, '' FROM nbsql_tuned WHERE part = 'column'
    ) AS nbsql_mentions
    WHERE name NOT IN (SELECT value FROM nbsql_tuned WHERE part IN ({{ nbsql.column_parts() }}) AND part <> 'column')
        {%- for option in ['exclude', 'split_by', 'fold_column'] %}
        AND NOT {{ nbsql.named_in(option, 'nbsql_mentions.name') }}
        {%- endfor %}
    GROUP BY name
)
SELECT replace(part, 'weight_column', 'weight') AS part, feature, value, n
FROM nbsql_tuned
WHERE part IN ('label', 'weight_column', 'by', 'decay_by', 'half_life')
UNION ALL
SELECT 'features', '', name, NULL FROM nbsql_choosable
UNION ALL
SELECT 'kinds', name, kind, NULL FROM nbsql_choosable WHERE kind <> ''
UNION ALL
SELECT m.part, c.value, m.value, NULL
FROM nbsql_tuned AS m
JOIN nbsql_tuned AS c ON c.part = 'column' AND c.feature = m.feature
WHERE m.part = 'monotone'
UNION ALL
SELECT feature, '', max(value), CASE WHEN feature <> 'token_pattern' THEN {{ nbsql.as_real('max(value)') }} END
FROM nbsql_tuned
WHERE part = 'tuned_with' AND feature IN ({{ nbsql.literals(nbsql.recorded_options()) }})
GROUP BY feature
{%- endmacro %}

{% macro search_options_query(settings, options) -%}
WITH {{ nbsql.given(options) }},
nbsql_asked AS (SELECT * FROM {{ nbsql.settings_table(settings) }})
SELECT * FROM ({{ nbsql.search_options('nbsql_asked') }}) AS nbsql_options ORDER BY part, n, feature, value
{%- endmacro %}

{# Those rows as options for a source whose columns are known, with the inherited ones among `given`. `within_fold` tells the search
   to make do with whatever rows it gets. The source may lack a column that was only considered, but none that the `tuned` outline reads. #}
{% macro options_within_fold(rows, source, given, tuned) %}
    {% for feature in tuned.features | rejectattr('members') %}{% do nbsql.model_column(source, tuned, feature.column) %}{% endfor %}
    {% set options = {'within_fold': true} %}
    {% for name in nbsql.inherited_options() if given.get(name) is not none %}{% do options.update({name: given[name]}) %}{% endfor %}
    {% for row in rows %}
        {% if row.part in ('kinds', 'monotone') %}
            {% if nbsql.column_or_none(source, row.feature) %}{% do options.setdefault(row.part, {}).update({row.feature: row.value}) %}{% endif %}
        {% elif row.part in ('features', 'by') %}
            {% if nbsql.column_or_none(source, row.value) %}{% do options.setdefault(row.part, []).append(row.value) %}{% endif %}
        {% else %}
            {% do options.update({row.part: row.value if row.n is none else row.n | float}) %}
        {% endif %}
    {% endfor %}
    {{ return(options) }}
{% endmacro %}

{# (prefix, batch, is_scored), from the relation `batches` of the rows' fold keys. A search scores some folds, and is run on the
   batches that all of those may count. #}
{% macro fold_searches(batches, forward) -%}
WITH nbsql_shared_out AS (
    SELECT
        ntile({{ nbsql.tune_folds() }}) OVER (ORDER BY {{ nbsql.in_time_order('batch') }}, batch) || '/' AS prefix,
        batch
    FROM ({{ nbsql.modelled_folds(batches, forward) }})
)
SELECT prefix, batch, true AS is_scored
FROM nbsql_shared_out
UNION ALL
SELECT prefix, b.batch, false
FROM nbsql_shared_out AS f, {{ batches }} AS b
GROUP BY prefix, b.batch
HAVING bool_and({{ nbsql.may_count('f.batch', 'b.batch', forward) }})
{%- endmacro %}

{# For a source whose columns are known. `batch` is from nbsql.fold_batch. #}

{% macro distinct_batches(source, batch) %}SELECT DISTINCT {{ batch }} AS batch FROM {{ source.sql }} AS nbsql_source{% endmacro %}

{# Fetched rows of nbsql.fold_searches, as a relation. #}
{% macro searches_table(searches) -%}
(SELECT * FROM (VALUES
    {%- for prefix, batch, is_scored in searches if is_scored %}
    ({{ nbsql.literal(prefix) }}, {{ nbsql.literal(batch) }}, true){{ ',' if not loop.last else '' }}
    {%- endfor %}
) AS nbsql_values(prefix, batch, is_scored))
{%- endmacro %}

{# Each search's prefix, and its rows, to follow FROM. #}
{% macro searched_rows(source, batch, searches) %}
    {% set found = {} %}
    {% for prefix, own in searches | rejectattr(2) | groupby('0') %}
        {% do found.update({prefix: '(SELECT ' ~ nbsql.quoted_names(source) ~ ' FROM ' ~ source.sql ~ ' AS nbsql_source WHERE '
            ~ batch ~ ' IN (' ~ nbsql.literals(own | map(attribute=1)) ~ '))'}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# The settings to count every fold under. `searched` has each search's settings and prefix, and `asked` the cross-validation's. #}
{% macro settings_of_searches(searched, asked) -%}
SELECT part, prefix || feature AS feature, CASE part WHEN 'member' THEN prefix || value ELSE value END AS value, n
FROM {{ searched }}
WHERE (feature <> '' OR part = 'bias') AND part NOT IN ('type', {{ nbsql.note_parts() }})
UNION ALL
SELECT DISTINCT part, feature, value, n
FROM {{ searched }}
WHERE part = 'type'
UNION ALL
SELECT part, feature, value, n
FROM {{ asked }}
WHERE feature = '' AND part NOT IN ('bias', {{ nbsql.calibration_parts() }})
{%- endmacro %}

{# The same for fetched settings. `searched` maps each prefix to a search's. #}
{% macro settings_of_searches_query(searched, asked) -%}
WITH nbsql_searched AS (
    {%- for prefix, settings in searched.items() %}
    {{ '' if loop.first else 'UNION ALL ' }}SELECT {{ nbsql.literal(prefix) }} AS prefix, * FROM {{ nbsql.settings_table(settings) }}
    {%- endfor %}
)
{{ nbsql.settings_of_searches('nbsql_searched', nbsql.settings_table(asked)) }}
{%- endmacro %}
