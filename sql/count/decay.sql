{# With decay_by, a row's weight halves with each half-life by which it is older than the newest row counted. The setting `newest` is
   that row's time, and every count is stored as of then, so scoring knows nothing of decay. To add or subtract models, their counts
   are first aged to one time, which takes one factor for each model.

   Forgetting may take the newest rows away. So the rows are also counted by short slots of time, in the part `times`. #}

{# How many of a column's units make a day: times are in seconds, and a number has units of its own. `is_time` may be SQL. #}
{% macro day_length(is_time) %}{{ nbsql.choose(is_time, nbsql.real(86400), nbsql.real(1)) }}{% endmacro %}

{# No weight falls below 2^-300, so that nothing underflows, and every value and class that was counted stays in the model. #}
{% macro most_half_lives() %}300{% endmacro %}

{# What is left of a weight of 1 at that `age`, which is in half-lives. #}
{% macro faded(age) %}power(2e0, -least(greatest({{ age }}, -{{ nbsql.most_half_lives() }}), {{ nbsql.most_half_lives() }})){% endmacro %}

{# The number of a time's slot. A slot is a 256th of a half-life or a little less, so that it divides a day evenly. A time's is
   never more than a day. #}
{% macro time_slot(time, half_life, is_time) -%}
{% set days %}power(2e0, floor(ln({{ half_life }}) / ln(2e0) - 7.99e0)){% endset -%}
CAST(floor({{ time }} / ({{ nbsql.day_length(is_time) }} * {{ nbsql.choose(is_time, 'least(' ~ days ~ ', 1)', days) }})) AS BIGINT)
{%- endmacro %}

{% macro no_time(name) %}The decay_by column "{{ name }}" is missing in some labelled rows. Give them a time, or leave them out.{% endmacro %}
{% macro stray_time(name) %}The decay_by column "{{ name }}" has dates far in the future, which would make every other row fade away. Correct them, or leave them out.{% endmacro %}

{# An aggregate over rows, each standing for `n` at a `time`: whether some have a placeholder such as 9999-12-31, or a mistyped year.
   Those are centuries ahead of today, or else months ahead, few, and over five half-lives (in days) later than all the rest. #}
{% macro has_stray_times(time, n, half_life) -%}
{% set days_ahead = '((' ~ time ~ ' - ' ~ nbsql.epoch(nbsql.utc('current_timestamp', 'instant')) ~ ') / 86400)' -%}
(
    max({{ days_ahead }}) > 200 * 365
    OR 10 * sum(CASE WHEN {{ days_ahead }} > 100 THEN {{ n }} END) < sum({{ n }})
        AND (min(CASE WHEN {{ days_ahead }} > 100 THEN {{ time }} END) - max(CASE WHEN {{ days_ahead }} <= 100 THEN {{ time }} END)) / 86400 > 5 * {{ half_life }}
)
{%- endmacro %}

{# Counting a source whose columns are known. #}

{% macro decay_time(source, outline) %}{{ nbsql.number(nbsql.model_column(source, outline, outline.decay.column, 'the model decays by it')) }}{% endmacro %}
{% macro decays_by_time(outline) %}{{ return(outline.types[outline.decay.column] == 'time') }}{% endmacro %}

{# The name of that column, unless a feature reads it too. #}
{% macro unscored_time(outline) %}
    {{ return(outline.decay.column if outline.decay and outline.decay.column not in outline.features | map(attribute='column') | list else none) }}
{% endmacro %}

{# The setting `newest`, or a problem. There is neither if no row counts. #}
{% macro find_newest(source, outline) -%}
WITH {{ nbsql.labelled_rows(source, outline, []) }}
SELECT CASE WHEN problem = '' THEN 'newest' ELSE 'problem' END AS part, '' AS feature, problem AS value, newest AS n
FROM (
    SELECT
        CASE
            WHEN count(nbsql__time) < count(*) THEN {{ nbsql.literal(nbsql.no_time(outline.decay.column)) }}
            {%- if nbsql.decays_by_time(outline) %}
            WHEN {{ nbsql.has_stray_times('nbsql__time', 1, nbsql.real(outline.decay.half_life)) }}
                THEN {{ nbsql.literal(nbsql.stray_time(outline.decay.column)) }}
            {%- endif %}
            ELSE ''
        END AS problem,
        max(nbsql__time) AS newest
    FROM nbsql_labelled
    HAVING count(*) > 0
) AS nbsql_times_found
{%- endmacro %}

{# A row's weight, decayed once the outline has its `newest`. Bin edges are found before that, since they outlast any half-life. #}
{% macro counted_weight(source, outline) -%}
{% if not outline.decay or outline.decay.newest is none %}{{ nbsql.row_weight(source, outline) }}
{%- else -%}
{% set half_life = '(' ~ nbsql.real(outline.decay.half_life) ~ ' * ' ~ nbsql.day_length(nbsql.decays_by_time(outline)) ~ ')' -%}
{{ nbsql.raised(nbsql.row_weight(source, outline)) }} * {{ nbsql.faded('(' ~ nbsql.real(outline.decay.newest) ~ ' - ' ~ nbsql.decay_time(source, outline) ~ ') / ' ~ half_life) }}
{%- endif %}
{%- endmacro %}

{# The part `times` of `rows`, which have nbsql__time: the columns `by`, then part, feature, value, n, mean and m2. #}
{% macro count_times(rows, by, half_life, is_time) -%}
SELECT
    {{ by }},
    'times' AS part,
    '' AS feature,
    {{ nbsql.as_text('slot') }} AS value,
    {{ nbsql.as_real('count(*)') }} AS n,
    max(nbsql__time) AS mean,
    {{ nbsql.as_real('NULL') }} AS m2
FROM (SELECT {{ by }}, nbsql__time, {{ nbsql.time_slot('nbsql__time', half_life, is_time) }} AS slot FROM {{ rows }}) AS nbsql_slotted
GROUP BY {{ by }}, slot
{%- endmacro %}

{# How many rows a count of 1 in `model` stands for: more than one if they have decayed. #}
{% macro rows_per_count(model) -%}
(
    SELECT coalesce(sum(CASE part WHEN 'times' THEN n END) / sum(CASE part WHEN 'class' THEN n END), 1) AS rows_per_count
    FROM {{ model }}
    WHERE part IN ('times', 'class')
)
{%- endmacro %}

{# Ageing the counts of a model. #}

{# One row, to follow FROM: the latest `newest` in `model`, and its half_life in the same units. They are NULL if it does not decay. #}
{% macro decay_of(model) -%}
(
    SELECT
        {{ nbsql.setting('newest') }} AS newest,
        {{ nbsql.setting('half_life') }} * {{ nbsql.day_length("max(CASE WHEN part = 'decay_by' THEN family END) = 'time'") }} AS half_life
    FROM (
        SELECT part, n, max(CASE part WHEN 'type' THEN value END) OVER (PARTITION BY CASE part WHEN 'type' THEN feature ELSE value END) AS family
        FROM {{ model }}
        WHERE part IN ('newest', 'half_life', 'decay_by', 'type')
    ) AS nbsql_decay_settings
)
{%- endmacro %}

{# The columns n, mean and m2 of a row of counts that has aged by `age` half-lives, which may be NULL or negative. #}
{% macro aged_counts(age) -%}
{% set factor %}CASE
        WHEN part = 'times' OR {{ age }} IS NULL THEN 1
        WHEN {{ age }} < -200 THEN {{ nbsql.fail("'The rows that are left are over 200 half-lives older than the newest that was counted, and have faded away. Train again, or with a longer half_life.'") }}
        ELSE greatest({{ nbsql.faded(age) }}, least({{ nbsql.faded(nbsql.most_half_lives()) }} / n, 1))
    END{% endset -%}
n * {{ factor }} AS n, mean, {{ nbsql.flushed('m2', '1e-200') }} * {{ factor }} AS m2
{%- endmacro %}

{# The steps that nbsql.combined_batches adds where models may decay. #}

{# nbsql_decay, and nbsql_aged_sides: nbsql_sides with all its counts as of the newest side. #}
{% macro aged_sides() -%}
nbsql_decay AS {{ nbsql.decay_of('nbsql_sides') }},
nbsql_aged_sides AS (
    SELECT s.side, spelling, part, group_key, feature, value, class_label, {{ nbsql.aged_counts('age') }}
    FROM nbsql_sides AS s
    LEFT JOIN (
        SELECT side, max((newest - n) / half_life) AS age
        FROM nbsql_sides
        CROSS JOIN nbsql_decay
        WHERE part = 'newest'
        GROUP BY side
    ) AS a ON a.side = s.side
    WHERE class_label IS NOT NULL
)
{%- endmacro %}

{# nbsql_renewal (newest, age), and nbsql_renewed_counts: nbsql_combined_counts as of the newest row that is left. Subtracting rows
   leaves too few digits of those that weigh a millionth as much. #}
{% macro renewed_counts(verb) -%}
nbsql_newest_left AS (SELECT batch_key, max(mean) AS newest FROM nbsql_combined_counts WHERE part = 'times' GROUP BY batch_key),
nbsql_renewal AS (
    SELECT
        max(l.newest) AS newest,
        {%- if verb == 'forget' %}
        CASE
            WHEN max((b.newest - l.newest) / half_life) > 20
                THEN {{ nbsql.fail("'These rows cannot be forgotten: the rest are over 20 half-lives older, and the model has not kept their digits. Train again without them.'") }}
            ELSE max((l.newest - d.newest) / half_life)
        END AS age
        {%- else %}
        max((l.newest - d.newest) / half_life) AS age
        {%- endif %}
    FROM nbsql_newest_left AS l
    CROSS JOIN nbsql_decay AS d
    {%- if verb == 'forget' %}
    JOIN (SELECT batch_key, max(mean) AS newest FROM nbsql_batch_counts WHERE part = 'times' GROUP BY batch_key) AS b ON b.batch_key = l.batch_key
    {%- endif %}
),
nbsql_renewed_counts AS (
    SELECT batch_key, part, group_key, feature, value, class_label, {{ nbsql.aged_counts('age') }}
    FROM nbsql_combined_counts
    CROSS JOIN nbsql_renewal
)
{%- endmacro %}

{# The models' rows as one stack, in which to check that their settings are equal. Their newest rows need not be. #}
{% macro stacked_to_merge(models) -%}
SELECT * FROM ({{ nbsql.stacked(models) }}) AS nbsql_to_merge WHERE part IS DISTINCT FROM 'newest'
{%- endmacro %}
