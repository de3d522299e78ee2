{# Bin b holds the numbers above edge b and up to edge b + 1, so n edges make the bins 0 to n. Bin -1 is "missing". #}

{# A CASE over blocks of eight edges, then a CASE inside the block: few comparisons, and simple to build in SQL too. #}
{% macro bin_of(x, feature) -%}
CASE WHEN {{ x }} IS NULL THEN {{ -1 if feature.missing else 'NULL' }}
    {%- for block in feature.edges | batch(8) %}{% set first = loop.index0 * 8 %}
            WHEN {{ x }} <= {{ nbsql.real(block[-1]) }} THEN {% if block | length == 1 %}{{ first }}{% else %}CASE
        {%- for edge in block[:-1] %} WHEN {{ x }} <= {{ nbsql.real(edge) }} THEN {{ first + loop.index0 }}{% endfor %} ELSE {{ first + block | length - 1 }} END{% endif %}
    {%- endfor %} ELSE {{ feature.edges | length }} END
{%- endmacro %}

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

{# The edge settings of a spec's binned features. For a few, DuckDB is quickest with a scan each. But a planner copies
   every column's expression into each scan, which takes gigabytes for a few hundred, so otherwise they are stacked. #}
{% macro find_edges(source, spec, bins=none) -%}
{% set features = spec.features | selectattr('kind', 'eq', 'binned') | list -%}
{% set n, pairs = nbsql.as_real('sum(nbsql__weight)'), [] -%}
{% for feature in features %}{% do pairs.append([nbsql.literal(feature.name), feature.input]) %}{% endfor -%}
WITH {{ nbsql.labelled_rows(source, spec, features) }},
nbsql_numbers AS (
    {%- if nbsql.vectorised() and pairs | length <= 64 %}
    {%- for name, x in pairs %}
    SELECT {{ name }} AS feature, {{ x }} AS x, {{ n }} AS n
    FROM nbsql_labelled GROUP BY {{ x }}{{ '\n    UNION ALL' if not loop.last else '' }}
    {%- endfor %}
    {%- else %}
    {%- for some in nbsql.short_stacks(pairs) %}
    SELECT feature, x, {{ n }} AS n
    FROM (SELECT nbsql__weight, {{ nbsql.stack(['feature', 'x'], some) }} FROM nbsql_labelled) AS nbsql_stacked
    GROUP BY feature, x{{ '\n    UNION ALL' if not loop.last else '' }}
    {%- endfor %}
    {%- endif %}
),
{{ nbsql.quantile_edges('nbsql_numbers', 'NULL' if bins is none else bins | int) }}
SELECT 'edge' AS part, feature, '' AS value, edge AS n FROM nbsql_edges
{%- endmacro %}

{# nbsql_bins (feature, value, description): a bin's range in words. Needs nbsql_settings and nbsql_features. #}
{% macro bin_descriptions() -%}
nbsql_edge_texts AS (
    SELECT s.feature, row_number() OVER (PARTITION BY s.feature ORDER BY s.n) AS position,
        CASE WHEN f.family = 'time' THEN replace({{ nbsql.time_key(nbsql.from_epoch('round(s.n)')) }}, '|', '')
            ELSE {{ nbsql.short_number('s.n') }} END AS edge
    FROM nbsql_settings AS s JOIN nbsql_features AS f ON f.feature = s.feature
    WHERE s.part = 'edge'
),
nbsql_bins AS (
    SELECT feature, {{ nbsql.as_text('position') }} AS value,
        '> ' || edge || coalesce(', <= ' || lead(edge) OVER (PARTITION BY feature ORDER BY position), '') AS description
    FROM nbsql_edge_texts
    UNION ALL
    SELECT f.feature, '0', coalesce('<= ' || e.edge, 'any')
    FROM nbsql_features AS f LEFT JOIN nbsql_edge_texts AS e ON e.feature = f.feature AND e.position = 1
    WHERE f.kind = 'binned'
    UNION ALL
    SELECT feature, '-1', {{ nbsql.missing_key() }} FROM nbsql_features WHERE kind = 'binned'
)
{%- endmacro %}

{# A number for people: without the noise in a midpoint's last digits. #}
{% macro short_number(x) -%}
{% set rounded = 'CASE WHEN abs(' ~ x ~ ') BETWEEN 1e-3 AND 1e6 THEN round(' ~ x ~ ' * 1e9) / 1e9 ELSE ' ~ x ~ ' END' -%}
{{ nbsql.number_key(nbsql.as_text(rounded), x) }}
{%- endmacro %}

{# The joins, and then the expression, that put `alias`.value in words. #}
{% macro description_joins(alias) -%}
LEFT JOIN nbsql_features AS nbsql_named ON nbsql_named.feature = {{ alias }}.feature
    {%- for i in [1, 2, 3] %}
    LEFT JOIN nbsql_bins AS nbsql_bin{{ i }} ON nbsql_bin{{ i }}.value = split_part({{ alias }}.value, '|', {{ i }})
        AND nbsql_bin{{ i }}.feature = {{ 'coalesce(nbsql_named.member1, ' ~ alias ~ '.feature)' if i == 1 else 'nbsql_named.member' ~ i }}
    {%- endfor %}
{%- endmacro %}

{% macro description(alias) -%}
CASE WHEN nbsql_named.kind = 'interaction' THEN concat_ws(' & '{% for i in [1, 2, 3] %},
                CASE WHEN nbsql_named.member{{ i }} IS NOT NULL THEN coalesce(nbsql_bin{{ i }}.description, {{ nbsql.member_key(alias ~ '.value', i) }}) END{% endfor %})
            ELSE coalesce(nbsql_bin1.description, {{ alias }}.value) END
{%- endmacro %}
