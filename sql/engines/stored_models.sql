{# How Python reads a stored model, and holds one in the local DuckDB. #}

{# The rows of a source that should be a model table, in the types that a model has. #}
{% macro stored_model_rows(source) -%}
{% set texts, numbers, cells = ['part', 'group_key', 'feature', 'value'], ['n', 'mean', 'm2'], {} -%}
{% for name in texts + ['class_label'] + numbers -%}
    {% set families = ['text'] if name in texts else ['number'] if name in numbers else ['text', 'number', 'boolean', 'time', 'clock'] -%}
    {% if name not in source.columns or source.columns[name].family not in families -%}
        {{ nbsql.refuse("It is not an nbsql model, or is in a newer format: it lacks a model's columns.") }}
    {%- endif -%}
    {% do cells.update({name: nbsql.readable(source.columns[name], source.columns[name].family).sql}) -%}
{% endfor -%}
SELECT
    {% if 'batch' in source.columns %}{{ nbsql.batch_of(source, 'batch').sql }} AS batch,{% endif %}
    {% for name in texts %}{{ nbsql.as_text(cells[name]) }} AS {{ name }}, {% endfor %}
    {{ cells.class_label }} AS class_label
    {%- for name in numbers %}, {{ nbsql.as_real(cells[name]) }} AS {{ name }}{% endfor %}
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{# A number that changes with a model's rows. It leaves out class_label and batch, whose types may change in storage. The
   classes are there as text. #}
{% macro model_stamp(model) -%}
SELECT coalesce(sum(hash(part, group_key, feature, value, n, mean, m2)), 0) FROM {{ model }}
{%- endmacro %}

{% macro in_reading_order(model, has_batches) -%}
FROM {{ model }}
ORDER BY {{ 'batch, ' if has_batches else '' }}class_label IS NOT NULL, group_key, feature, part, value, class_label, n
{%- endmacro %}

{# One row, with the rows of each of the `ctes` that is named as a list, so that one query fetches them all. A class_label
   is text there, since Arrow cannot hold every type of label. #}
{% macro relations_as_lists(ctes, names) -%}
WITH {{ ctes }}
nbsql_text_labels AS (SELECT k, class_key, CAST(class_label AS VARCHAR) AS class_label FROM nbsql_labels)
SELECT {% for name in names %}
    (SELECT list(t) FROM {{ 'nbsql_text_labels' if name == 'nbsql_labels' else name }} AS t) AS {{ name }}{{ ',' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}
