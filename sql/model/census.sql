{# A quick look at a source before it is counted. #}

{# Rows, labelled rows and (roughly) classes: enough to refuse a hopeless label before counting by it. #}
{% macro census(source, spec) -%}
{% set label = nbsql.label_column(source, spec) -%}
SELECT count(*) AS all_rows, count(CASE WHEN {{ nbsql.has_label(label) }} THEN 1 END) AS labelled, {{ nbsql.about_distinct(label.sql) }} AS classes
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{# Refuses what the census shows to be hopeless, and returns a warning if there is one. The estimate of the classes is
   rough; the exact limit is checked on the model. #}
{% macro check_census(spec, rows, labelled, classes, may_be_empty) %}
    {% if not labelled and not may_be_empty %}
        {{ nbsql.refuse('There are no rows to train on' ~ (': "' ~ spec.label ~ '" is missing in all ' ~ rows ~ '.' if rows else '.')) }}
    {% endif %}
    {% if classes > 2 * nbsql.limits().classes %}{{ nbsql.refuse('The label "' ~ spec.label ~ '" ' ~ nbsql.too_many_classes()) }}{% endif %}
    {% set skipped = (rows - labelled) | int %}
    {{ return('Skipped ' ~ skipped ~ (' row' if skipped == 1 else ' rows') ~ ' with no label in "' ~ spec.label ~ '".' if skipped else none) }}
{% endmacro %}

{% macro too_many_classes() -%}
has more distinct values than the limit of {{ '{:,}'.format(nbsql.limits().classes) }} classes. If it is a continuous number, cut it into ranges first.
{%- endmacro %}

{# Roughly how many values each of these features has, from one block of rows in a hundred. DuckDB only. #}
{% macro sampled_sizes(source, spec, features) -%}
SELECT {% for feature in features %}{{ nbsql.about_distinct(nbsql.model_column(source, spec, feature.column).sql) }}{{ ', ' if not loop.last else '' }}{% endfor %}
FROM {{ source.sql }} AS nbsql_source USING SAMPLE 1 PERCENT (system, 0)
{%- endmacro %}
