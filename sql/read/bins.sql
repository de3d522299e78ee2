{# Bin b holds the numbers above edge b and up to edge b + 1, so n edges make the bins 0 to n. Bin -1 is "missing". #}

{# For edges that are known: a CASE over blocks of eight, then a CASE inside the block, which takes few comparisons. #}
{% macro bin_of(x, feature) -%}
CASE WHEN {{ x }} IS NULL THEN {{ -1 if feature.missing else 'NULL' }}
    {%- for block in nbsql.blocks(feature) %}
            WHEN {{ x }} <= {{ nbsql.real(block[-1].edge) }} THEN CASE{% for bin in block %} WHEN {{ x }} <= {{ nbsql.real(bin.edge) }} THEN {{ bin.number }}{% endfor %} END
    {%- endfor %} ELSE {{ feature.edges | length }} END
{%- endmacro %}

{% macro blocks(feature) %}
    {% set bins = [] %}
    {% for edge in feature.edges %}{% do bins.append({'number': loop.index0, 'edge': edge}) %}{% endfor %}
    {{ return(bins | batch(8) | list) }}
{% endmacro %}

{# The same by binary search, where `bins` is SQL for a struct of edges, missing and strides. DuckDB only. #}
{% macro bin_among(x, bins) -%}
CASE WHEN {{ x }} IS NOT NULL THEN {{ nbsql.searched(bins ~ '.strides', bins ~ '.edges[nbsql__b + nbsql__s]', x) }} WHEN {{ bins }}.missing THEN -1 END
{%- endmacro %}

{# `strides` lists where the search starts, and then its steps. `edge` is the one at nbsql__b + nbsql__s, or NULL past the last. #}
{% macro searched(strides, edge, x) -%}
list_reduce({{ strides }}, lambda nbsql__b, nbsql__s:
                CASE WHEN {{ edge }} < {{ x }} THEN nbsql__b + nbsql__s ELSE nbsql__b END)
{%- endmacro %}

{% macro powers_of_two() %}{{ return([4096, 2048, 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1]) }}{% endmacro %}
{% macro strides(edges) %}[0] || list_filter({{ nbsql.powers_of_two() }}, lambda nbsql__s: nbsql__s <= len({{ edges }})){% endmacro %}

{# CTEs that end in nbsql_edges (feature, edge), from `numbers` (feature, x, n). Each distinct value goes to the bin
   of its middle rank, so a dominant value such as zero gets a bin of its own. Edges lie midway between bins. #}
{% macro quantile_edges(numbers, bins) -%}
nbsql_distinct AS (
    SELECT feature, x, sum(n) AS n FROM {{ numbers }} WHERE x IS NOT NULL GROUP BY feature, x
),
nbsql_ranked AS (
    SELECT feature, x, sum(n) OVER (PARTITION BY feature) AS total,
        sum(n) OVER (PARTITION BY feature ORDER BY x ROWS UNBOUNDED PRECEDING) - n / 2 AS below
    FROM nbsql_distinct
),
nbsql_spans AS (
    SELECT feature, min(x) AS low, max(x) AS high
    FROM nbsql_ranked
    GROUP BY feature, floor(below / total * coalesce({{ bins }}, least(greatest(floor(sqrt(total) / 2), 5), 64)) + 1e-9)
),
nbsql_edges AS (
    SELECT feature, edge
    FROM (SELECT feature, (high + lead(low) OVER (PARTITION BY feature ORDER BY low)) / 2 AS edge FROM nbsql_spans) AS nbsql_gaps
    WHERE edge IS NOT NULL
)
{%- endmacro %}
