{# The views of single columns that the search may choose from. Those of text are in texts.sql.

   Each view that nbsql.view_names lists is a macro <name>__view. It is given
     columns  the useful rows of nbsql.sorted_columns, with `classes`, `lean`, `tests_trends`, any `zone`, and the
              `usual` settings of a category or of bins
     cells    the sample's cells (column_name, row_id, value, x)
   It must itself pass over the columns that it does not suit: one that is_fixed may only be read by its given kind, one
   that is_dated will have later values in new rows, and a `lean` search has room for nothing but the essentials. It
   gives a row for each view:
     column_name, kind
     note      what goes in brackets after the column's name
     settings  a list of nbsql.own_setting, which docs/model.md lists. With `usual` among them, a missing value is a
               level too.
     levels    how many values it can take; any number above 1 for a curve
     uses      a list of what it may be: 'alone', a feature with a weight of its own; 'coarse' or 'fine', a member of an
               interaction, which draws on one of those two sets; 'asked', a member of a grid; 'banded', what a plain model
               makes its bands of; 'landmark', the ranges that reasons name #}

{% macro view_names() %}{{ return(['bins', 'category', 'curve', 'cycle', 'embedding']) }}{% endmacro %}

{# A category as it stands. A whole number that repeats may be a code, such as a postcode. Its bins already speak for its missing
   values. #}
{% macro category__view(columns, cells) -%}
SELECT
    column_name,
    'categorical' AS kind,
    CASE WHEN has_gaps AND c.kind = 'categorical' THEN 'or missing' ELSE 'category' END AS note,
    [s FOR s IN usual IF s.part <> 'missing' OR c.kind = 'categorical'] AS settings,
    different + CAST(has_gaps AS INT) AS levels,
    {{ nbsql.every_use() }} AS uses
FROM {{ columns }} AS c
WHERE CASE
    WHEN c.kind = 'categorical' THEN NOT is_unique
    ELSE is_whole
        AND NOT (is_fixed OR is_dated OR lean OR {{ nbsql.is_plain() }})
        AND different > {{ nbsql.few_values() }}
        AND different <= present / 10
END
{%- endmacro %}

{# The month, weekday and hour of a time, if the rows span long enough for each to come round again. #}
{% macro cycle__view(columns, cells) -%}
SELECT
    column_name,
    'categorical' AS kind,
    cycle AS note,
    [{{ nbsql.own_setting('reading', 'cycle') }}]
        || {{ nbsql.setting_if('zone IS NOT NULL', 'zone', 'zone') }}
        || any_value(usual) AS settings,
    count(DISTINCT {{ nbsql.runtime_time_part('cycle', 'x', 'zone') }}) + CAST(any_value(has_gaps) AS INT) AS levels,
    {{ nbsql.every_use() }} AS uses
FROM {{ columns }}
JOIN (VALUES ('month', 540), ('weekday', 13), ('hour', 1.5)) AS nbsql_cycles(cycle, days) ON span > days * 86400
JOIN {{ cells }} USING (column_name)
WHERE family = 'time' AND NOT is_fixed AND NOT lean
GROUP BY column_name, cycle, zone
{%- endmacro %}

{# A narrow and a wide Gaussian. A curve would run away with an outlier, so the number is clipped at its outer 0.5%. Of a few
   rows that is none, so it is also clipped a little beyond its third value from each end. A class's variance is rough where
   it has few rows, so it gets about two more of the overall spread. #}
{% macro curve__view(columns, cells) -%}
WITH nbsql_ranges AS (
    SELECT
        column_name,
        quantile_disc(x, [0.005, 0.995]) AS tails,
        (max(x, 3)[3] - min(x, 3)[3]) / 4 AS leeway,
        [greatest(tails[1], min(x, 3)[3] - leeway), least(tails[2], max(x, 3)[3] + leeway)] AS inner_range,
        CASE WHEN inner_range[1] < inner_range[2] THEN inner_range ELSE [min(x), max(x)] END AS ends
    FROM {{ cells }}
    GROUP BY column_name
),
nbsql_widths(note, var_smoothing) AS (
    SELECT 'bell curve', {{ nbsql.usual_var_smoothing(columns, cells) }}
    UNION ALL
    SELECT 'wide bell curve', 1e0
)
SELECT
    column_name,
    kind,
    note,
    {{ nbsql.setting_if("kind = 'gaussian' AND NOT " ~ nbsql.is_given('var_smoothing'), 'var_smoothing', n='var_smoothing') }}
        || CASE WHEN is_fixed THEN [] ELSE {{ nbsql.edge_settings('ends') }} END AS settings,
    different AS levels,
    ['alone'] AS uses
FROM {{ columns }}
JOIN nbsql_ranges USING (column_name)
JOIN nbsql_widths ON NOT lean OR var_smoothing < 1
WHERE reads = 'number' AND NOT is_dated AND (different >= 3 OR is_fixed)
{%- endmacro %}

{% macro usual_var_smoothing(columns, cells) -%}
(SELECT least(greatest(round(2 * (SELECT max(classes) FROM {{ columns }}) / (max(row_id) + 1), 3), 1e-2), 5e-1) FROM {{ cells }})
{%- endmacro %}

{# The narrow Gaussian, for each dimension of an embedding. #}
{% macro embedding__view(columns, cells) -%}
SELECT
    column_name,
    kind,
    'bell curve' AS note,
    [{{ nbsql.own_setting('dimension', n='dimensions') }}]
        || {{ nbsql.setting_if('NOT ' ~ nbsql.is_given('var_smoothing'), 'var_smoothing', n='var_smoothing') }} AS settings,
    different AS levels,
    ['alone'] AS uses
FROM {{ columns }}, (SELECT {{ nbsql.usual_var_smoothing(columns, cells) }} AS var_smoothing)
WHERE reads = 'embedding'
{%- endmacro %}

{# Quantile bins of several widths. A dated column has only four, of which later rows will fall in the last. A monotone one has only
   the finest, alone. #}
{% macro bins__view(columns, cells) -%}
WITH nbsql_sample_size AS (SELECT max(row_id) + 1 AS rows, CASE WHEN rows > 2000 THEN 64 ELSE 16 END AS finest FROM {{ cells }}),
nbsql_binnings AS MATERIALIZED (
    SELECT
        column_name, has_gaps, usual, use,
        family = 'time' AS is_time,
        CAST(CASE WHEN use IN ('banded', 'landmark') THEN size ELSE coalesce({{ nbsql.given_number('bins') }}, size) END AS INT) AS bins
    FROM {{ columns }}, nbsql_sample_size, (
        VALUES (4, 'alone'), (16, 'alone'), (64, 'alone'), (4, 'coarse'), (12, 'fine'), (16, 'asked'), (4, 'landmark'), (4, 'banded'), (64, 'banded')
    ) AS nbsql_sizes(size, use)
    WHERE reads IN ('bin', 'number') AND (use = 'banded') = {{ nbsql.is_plain() }} AND CASE
        WHEN use = 'landmark' THEN true
        WHEN is_fixed AND kind <> 'binned' THEN false
        WHEN is_dated THEN tests_trends AND size = 4 AND (use = 'banded' OR use = 'alone' AND NOT lean)
        WHEN use = 'banded' THEN size = 64
        WHEN lean THEN size = 16 AND use = 'alone'
        WHEN subject_key IS NOT NULL THEN size = finest AND use = 'alone'
        ELSE size <= finest
    END
),
nbsql_cuttings AS MATERIALIZED (
    SELECT column_name, is_time, bins, CASE WHEN bool_or(use = 'banded') THEN 0.5 ELSE 0.25 END AS leeway
    FROM nbsql_binnings
    GROUP BY column_name, is_time, bins
),
nbsql_number_counts AS (
    {#- A few thousand rows place edges well. #}
    SELECT column_name, x, count(*) AS n
    FROM {{ cells }}
    WHERE x IS NOT NULL AND row_id % (SELECT greatest(1, rows // 5000) FROM nbsql_sample_size) = 0
    GROUP BY ALL
)
SELECT
    column_name,
    'binned' AS kind,
    CASE WHEN edges IS NULL THEN 'missing or not' ELSE (len(edges) + 1) || ' bins' END AS note,
    list_concat({{ nbsql.edge_settings('edges') }}, usual) AS settings,
    coalesce(len(edges), 0) + 1 + CAST(has_gaps AS INT) AS levels,
    [use] AS uses
FROM nbsql_binnings
LEFT JOIN ({{ nbsql.round_edges('nbsql_cuttings', 'nbsql_number_counts') }}) USING (column_name, bins)
{%- endmacro %}

{% macro every_use() %}['alone', 'coarse', 'fine', 'asked', 'banded']{% endmacro %}

{# Each column as `train` would read it, with no note. The use 'textbook' makes it part of the model that a tuned one
   must beat. #}
{% macro textbook_views(columns, cells, sample, textbook) -%}
WITH nbsql_binned_numbers AS (
    SELECT column_name AS feature, x, weight AS n
    FROM {{ cells }}
    JOIN (SELECT row_id, weight FROM {{ sample }}) USING (row_id)
    WHERE column_name IN (SELECT column_name FROM {{ columns }} WHERE kind = 'binned')
),
{{ nbsql.quantile_edges('nbsql_binned_numbers', nbsql.given_number('bins')) }},
nbsql_textbook_settings AS (
    SELECT feature AS column_name, list({'part': part, 'value': value, 'n': n} ORDER BY part, n) AS settings
    FROM (
        SELECT part, feature, value, n FROM {{ textbook }} WHERE part NOT IN ('type', 'kind', 'column')
        UNION ALL
        SELECT 'edge', feature, '', edge FROM nbsql_edges
    )
    GROUP BY feature
)
SELECT
    column_name,
    kind,
    '' AS note,
    coalesce(settings, []) AS settings,
    CASE WHEN dropped IS NULL AND NOT is_unique AND NOT is_dated THEN ['textbook'] ELSE [] END AS uses
FROM {{ columns }}
LEFT JOIN nbsql_textbook_settings USING (column_name)
{%- endmacro %}

{# All the views, each once, with
     candidate  its number, from 1
     feature    its name in a model
     reads      what its kind reads, or embedding #}
{% macro views(columns, cells, sample, scheme, budget, zones, textbook) -%}
WITH nbsql_useful_columns AS MATERIALIZED (
    SELECT
        c.*,
        classes, lean, tests_trends, zone,
        {{ nbsql.setting_if('has_gaps', 'missing', n=1) }} || {{ nbsql.row_smoothing(sample) }}
            || {{ nbsql.setting_if('subject_key IS NOT NULL', 'monotone', 'subject_key') }} AS usual
    FROM {{ columns }} AS c
    LEFT JOIN {{ zones }} AS z ON z.name = c.column_name
    CROSS JOIN (SELECT classes, lean FROM {{ budget }} WHERE hopeless IS NULL)
    CROSS JOIN (SELECT tests_trends FROM {{ scheme }})
    WHERE dropped IS NULL
),
nbsql_proposals AS (
    FROM ({{ nbsql.textbook_views(columns, cells, sample, textbook) }})
    {%- for name in nbsql.view_names() %}
    UNION ALL BY NAME
    FROM ({{ nbsql[name ~ '__view']('nbsql_useful_columns', cells) }}) WHERE levels > 1
    {%- endfor %}
),
nbsql_distinct_views AS (
    SELECT
        column_name, kind, settings,
        min(note) AS note,
        max(levels) AS levels,
        list_distinct(flatten(list(
            CASE
                WHEN {{ nbsql.is_plain() }} THEN list_intersect(uses, ['banded', 'textbook'])
                WHEN lean OR levels > {{ nbsql.few_values() }} THEN list_intersect(uses, ['alone', 'textbook', 'landmark'])
                ELSE list_filter(uses, lambda use: use <> 'banded')
            END
        ))) AS uses
    FROM nbsql_proposals, (SELECT lean FROM {{ budget }})
    GROUP BY column_name, kind, settings
)
SELECT
    CAST(row_number() OVER (ORDER BY column_name, note, settings) AS INT) AS candidate,
    CASE
        WHEN note = '' THEN column_name
        ELSE {{ nbsql.unique_name("column_name || ' (' || note || ')'", 'settings') }}
    END AS feature,
    column_name, kind,
    CASE WHEN {{ nbsql.setting_number('dimension') }} IS NULL THEN reads ELSE 'embedding' END AS reads,
    settings, levels, uses
FROM nbsql_distinct_views
JOIN {{ nbsql.kinds_table() }} USING (kind)
CROSS JOIN {{ nbsql.column_names(textbook) }}
{%- endmacro %}
