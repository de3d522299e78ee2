{# The scoring queries, for a source whose columns are known. A `job` says what to score and how:
     source, outline  see sql/read/columns.sql and sql/settings/outline.sql
     tables           CTEs that supply nbsql_labels and the plan's tables, each followed by a comma
     wide, hopeful    which plan, and whether its rows are many (see nbsql.wide_sums)
     keep, prefix     the input columns to return (none for all), and a prefix for the new ones
     ordered          whether to return rows in the input's order
     costs, positive  from nbsql.choices: its rows of costs, and the positive class's k or none
     group            SQL for each row's group, in place of the model's own; or none
     stored           false if the query runs at once, and the caller has already run nbsql.measurable #}

{% macro ctes(tables, stored=false) %}{% for name, select in tables.items() %}{{ name }} AS {{ nbsql.stored(true) if stored else '' }}({{ '\n    ' ~ select ~ '\n' if '\n' in select else select }}),
{% endfor %}{% endmacro %}

{% macro plan_tables(outline, wide) %}{{ return(nbsql.wide_tables(outline) if wide else nbsql.long_tables()) }}{% endmacro %}

{# CTEs that end in one of two relations, each with the columns of nbsql_inputs, nbsql__k and nbsql__probability:
     nbsql_predictions (long is false)  a row for each input row, with the chosen class
     nbsql_scores (long is true)        a row for each input row and class, with the chosen class as nbsql__chosen #}
{% macro scored(job, kept, long, extra={}) -%}
{% set features, once = job.outline.folded, nbsql.once_per_id('nbsql_inputs') -%}
{{ job.tables }}{{ nbsql.inputs(job, features, kept, not job.wide or features | selectattr('reads', 'eq', 'tokens') | list, extra) }},
{% if job.wide -%}
{{ nbsql.wide_sums(job, once) }},
{{ nbsql.wide_results(job, long) }}
{%- else -%}
{% if job.costs %}{{ nbsql.costs(nbsql.settings_table(job.costs)) }},
{% endif -%}
{{ nbsql.observations(job, features | selectattr('heads') | list, once) }},
{{ nbsql.long_sums(job.outline.exact) }},
{{ nbsql.long_results(long, job.costs | length > 0) }}
{%- endif %}
{%- endmacro %}

{% macro with_labels(relation) -%}
SELECT {{ nbsql.small(['l']) }}d.*, l.class_label AS nbsql__label FROM {{ relation }} AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k
{%- endmacro %}

{# `extra` maps more new columns to expressions of the source. #}
{% macro predict_query(job, long=false, extra={}) -%}
{% set label, carried = 'class_label' if long else 'prediction', {} -%}
{% set kept = nbsql.kept(job, [label, 'probability'] + extra | list) -%}
{% for name, expression in extra.items() %}{% do carried.update({'nbsql__' ~ name: expression}) %}{% endfor -%}
WITH {{ nbsql.scored(job, kept, long, carried) }}
SELECT {{ nbsql.returned(kept, 'r') }}r.nbsql__label AS {{ nbsql.identifier(job.prefix ~ label) }}, r.nbsql__probability AS {{ nbsql.identifier(job.prefix ~ 'probability') }}
    {%- for name in extra %}, r.nbsql__{{ name }} AS {{ nbsql.identifier(job.prefix ~ name) }}{% endfor %}
FROM ({{ nbsql.with_labels('nbsql_scores' if long else 'nbsql_predictions') }}) AS r
{%- if job.ordered %}
ORDER BY r.nbsql__row{{ ', r.nbsql__k' if long else '' }}
{%- endif %}
{%- endmacro %}

{# How many rows belong to no group of the model, and one such group. Needs nbsql_groups (group_key). #}
{% macro strangers(job) -%}
WITH {{ job.tables }}nbsql_keys AS (SELECT {{ nbsql.group_key(job.source, job.outline) }} AS group_key FROM {{ job.source.sql }} AS nbsql_source)
SELECT count(*) AS strangers, min(s.group_key) AS example
FROM nbsql_keys AS s LEFT JOIN nbsql_groups AS g ON g.group_key = s.group_key WHERE g.group_key IS NULL
{%- endmacro %}
