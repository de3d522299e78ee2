{# Looks at a source before it is counted. #}

{# The queries whose rows complete a new outline, in the order to run them. `reusing` says that it came from another
   model, which brings its own edges and may be given no rows. #}
{% macro surveys(source, outline, bins, reusing) %}
    {% set binned = outline.features | selectattr('reads', 'eq', 'bin') | list %}
    {% set edges = [nbsql.find_edges(source, outline, binned, bins)] if binned and not reusing else [] %}
    {{ return([nbsql.census(source, outline, reusing)] + ([nbsql.find_newest(source, outline)] if outline.decay else []) + edges) }}
{% endmacro %}

{# The number of `rows`, and any problem or warning: enough to refuse a hopeless label before counting by it. The estimate
   of the classes is rough; the exact limit is checked on the model. #}
{% macro census(source, outline, may_be_empty) -%}
{% set label, name = nbsql.label_column(source, outline), '"' ~ outline.label ~ '"' -%}
SELECT part, '' AS feature, value, {{ nbsql.as_real('all_rows') }} AS n FROM (
    SELECT part, all_rows, CASE WHEN part = 'rows' THEN ''
        WHEN part = 'warning' THEN 'Skipped ' || {{ nbsql.as_text('nullif(all_rows - labelled, 0)') }} || CASE all_rows - labelled WHEN 1 THEN ' row' ELSE ' rows' END
            || {{ nbsql.literal(' with no label in ' ~ name ~ '.') }}
        WHEN classes > {{ 2 * nbsql.limits().classes }} THEN {{ nbsql.literal('The label ' ~ name ~ ' ' ~ nbsql.too_many_classes()) }}
        WHEN labelled = 0 AND NOT {{ may_be_empty }}
            THEN 'There are no rows to train on' || coalesce({{ nbsql.literal(': ' ~ name ~ ' is missing in all ') }} || {{ nbsql.as_text('nullif(all_rows, 0)') }}, '') || '.' END AS value
    FROM (
        SELECT count(*) AS all_rows, count(CASE WHEN {{ nbsql.has_label(label) }} THEN 1 END) AS labelled, {{ nbsql.about_distinct(label.sql) }} AS classes
        FROM {{ source.sql }} AS nbsql_source
    ) AS nbsql_census CROSS JOIN (VALUES ('rows'), ('warning'), ('problem')) AS nbsql_parts(part)
) AS nbsql_findings WHERE value IS NOT NULL
{%- endmacro %}

{% macro with_commas(number) %}{{ number | string | reverse | batch(3) | map('join') | join(',') | reverse }}{% endmacro %}

{% macro too_many_classes() -%}
has more distinct values than the limit of {{ nbsql.with_commas(nbsql.limits().classes) }} classes. If it is a continuous number, cut it into ranges first.
{%- endmacro %}

{# The edge settings of binned features. For a few, DuckDB is quickest with a scan each. But a planner copies every
   column's expression into each scan, which takes gigabytes for a few hundred, so otherwise they are stacked. #}
{% macro find_edges(source, outline, features, bins) -%}
{% set n, inputs = nbsql.as_real('sum(nbsql__weight)'), nbsql.discrete_inputs(features) -%}
WITH {{ nbsql.labelled_rows(source, outline, features) }},
nbsql_numbers AS (
    {%- if nbsql.vectorised() and features | length <= 64 %}
    {%- for x, feature in inputs.items() %}
    SELECT {{ nbsql.literal(feature.name) }} AS feature, {{ x }} AS x, {{ n }} AS n
    FROM nbsql_labelled GROUP BY {{ x }}{{ '\n    UNION ALL' if not loop.last else '' }}
    {%- endfor %}
    {%- else %}
    SELECT feature, x, {{ n }} AS n FROM (
    {{ nbsql.stack('nbsql__weight', {'feature': nbsql.feature_names(features), 'x': inputs | list}, 'nbsql_labelled') }}
    ) AS nbsql_stacked
    GROUP BY feature, x
    {%- endif %}
),
{{ nbsql.quantile_edges('nbsql_numbers', 'NULL' if bins is none else bins | int) }}
SELECT 'edge' AS part, feature, '' AS value, edge AS n FROM nbsql_edges ORDER BY edge
{%- endmacro %}

{# Roughly how many values each of these features has, from one block of rows in a hundred. DuckDB only. #}
{% macro sampled_sizes(source, outline, features) -%}
SELECT {% for feature in features %}{{ nbsql.about_distinct(nbsql.model_column(source, outline, feature.column).sql) }}{{ ', ' if not loop.last else '' }}{% endfor %}
FROM {{ source.sql }} AS nbsql_source USING SAMPLE 1 PERCENT (system, 0)
{%- endmacro %}
