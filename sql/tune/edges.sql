{# Where the search cuts a number: near its quantiles, at values that a person would choose. #}

{# The roundest number from `low` up to, but short of, `high`. It is a multiple of the largest step that has one there: 100, 50, 10, 5
   and so on. For a time the steps are the calendar's. #}
{% macro roundest(low, high, is_time) -%}
{% set step = '(nbsql__f * power(10, nbsql__p))' -%}
coalesce(
    list_filter(
        CASE
            WHEN {{ is_time }} THEN [
                {%- for unit in ['year', 'month', 'day', 'hour', 'minute', 'second'] %}
                epoch(date_trunc('{{ unit }}', {{ nbsql.from_epoch(high ~ ' - 1e-3') }})),
                {%- endfor %}
            ]
            ELSE flatten([
                [round(ceil(({{ low }} / 2 + {{ high }} / 2) / {{ step }} - 0.500001) * {{ step }}, CAST(1 - nbsql__p AS INT)) + 0 FOR nbsql__f IN [1, 0.5]]
                FOR nbsql__p IN [ceil(log10(greatest(abs({{ low }}), abs({{ high }}), 1e-200))) - nbsql__i FOR nbsql__i IN range(16)]
            ])
        END,
        lambda nbsql__x: nbsql__x >= {{ low }} AND nbsql__x < {{ high }}
    )[1],
    {{ low }}
)
{%- endmacro %}

{# How far an edge is from round: its significant digits, of which a last 5 counts as half. For a time, each part after the year counts as
   one, unless that and the rest are at their start. #}
{% macro edge_digits(edge, is_time) -%}
{% set digits = "regexp_replace(printf('%.11e', abs(" ~ edge ~ ")), '[.]|0*e.*', '', 'g')" -%}
CASE
    WHEN {{ is_time }} THEN length(regexp_replace(strftime({{ nbsql.from_epoch(edge) }}, '%m %d %H %M %S'), '(^01 01| 01)?( 00){3}$|( 00){1,2}$', '')) / 3
    ELSE length({{ digits }}) - CAST(ends_with({{ digits }}, '5') AS INT) / 2
END
{%- endmacro %}

{# (column_name, bins, edges), for `cuttings` (column_name, is_time, bins, leeway), from `numbers` (column_name, x, n). An edge may move
   by its `leeway`, in bins, to reach a round value.

   A column's finer bins have the edges of its coarser ones in place of their own nearest. So the finest are the bands of the scorecard,
   and each of those is counted and can be overridden. #}
{% macro round_edges(cuttings, numbers) -%}
WITH nbsql_capped_counts AS (
    {#- A dominant value such as zero counts as one bin's worth of rows, so that the spare bins go to the other values. #}
    SELECT
        * REPLACE (CASE
            WHEN count(*) OVER own <= bins THEN 1
            ELSE least(n, ceil(
                sum(CASE WHEN is_dominant THEN 0 ELSE n END) OVER own / (bins - sum(CAST(is_dominant AS INT)) OVER own)
            ))
        END AS n)
    FROM (
        SELECT *, n > sum(n) OVER (PARTITION BY column_name, bins) / bins AS is_dominant
        FROM {{ numbers }}
        JOIN {{ cuttings }} USING (column_name)
    )
    WINDOW own AS (PARTITION BY column_name, bins)
),
nbsql_gaps AS (
    {#- Each gap between two values belongs to the nearest quantile. #}
    SELECT
        column_name, is_time, bins, leeway, x,
        lead(x) OVER in_order AS next_x,
        bins * sum(n) OVER in_order / sum(n) OVER (PARTITION BY column_name, bins) AS bins_below,
        round(bins_below) AS quantile,
        abs(bins_below - quantile) AS distance
    FROM nbsql_capped_counts
    WINDOW in_order AS (PARTITION BY column_name, bins ORDER BY x)
),
nbsql_quantiles AS MATERIALIZED (
    SELECT *, {{ nbsql.roundest('low', 'high', 'is_time') }} AS edge
    FROM (
        SELECT
            column_name, is_time, bins,
            min(x) AS first_x,
            max(next_x) AS last_x,
            min(x) FILTER (is_near) AS low,
            max(next_x) FILTER (is_near) AS high
        FROM (
            SELECT *, distance <= greatest(leeway, min(distance) OVER (PARTITION BY column_name, bins, quantile)) AS is_near
            FROM nbsql_gaps
            WHERE quantile BETWEEN 1 AND bins - 1
        )
        GROUP BY column_name, is_time, bins, quantile
    )
),
nbsql_inherited AS MATERIALIZED (
    SELECT column_name, finer.bins, edge
    FROM nbsql_quantiles AS coarser
    JOIN {{ cuttings }} AS finer USING (column_name)
    WHERE finer.bins > coarser.bins AND finer.bins % coarser.bins = 0
)
SELECT column_name, bins, list_sort(list(DISTINCT edge)) AS edges
FROM (
    FROM nbsql_inherited
    UNION ALL
    SELECT column_name, bins, edge
    FROM nbsql_quantiles AS own
    ANTI JOIN nbsql_inherited AS i
        ON i.column_name = own.column_name AND i.bins = own.bins AND i.edge >= first_x AND i.edge < last_x
)
GROUP BY column_name, bins
{%- endmacro %}

{# Rows of settings: the landmarks of each number among the `features` (see nbsql.landmark_ranges). #}
{% macro landmarks(features, candidates) -%}
SELECT 'landmark', column_name, '', setting.n
FROM {{ candidates }}, unnest(settings) AS nbsql_listed(setting)
WHERE list_contains(uses, 'landmark') AND setting.part = 'edge' AND column_name IN (SELECT column_name FROM {{ features }})
{%- endmacro %}
