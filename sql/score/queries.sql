{# The scoring queries, for a source whose columns are known. A `job` says what to score and how:
     source, outline  see sql/read/columns.sql and sql/settings/outline.sql
     tables           CTEs that supply nbsql_labels and the plan's tables, each followed by a comma
     wide, try_without_coalesce    which plan, and whether its rows are many (see nbsql.wide_sums)
     keep, prefix     the input columns to return (none for all), and a prefix for the new ones
     ordered          whether to return rows in the input's order
     costs            from nbsql.chosen, as are `positive` and `score`: the k of each of those classes, or none
     group            SQL for each row's group, in place of the model's own; or none
     stored           false if the query runs at once, and the caller has already run nbsql.measurable
     owners           only where the wide plan explains: the rows of nbsql.owners_query
     stage            only in dbt: see nbsql.chained #}

{# PostgreSQL's workers cannot read a CTE that is stored, so those named `small` are copied to each use. #}
{% macro ctes(tables, stored=false, small=[]) %}{% for name, select in tables.items() %}{{ name }} AS {{
    nbsql.stored(stored) if stored or name in small and not nbsql.vectorised() else '' }}({{ '\n    ' ~ select ~ '\n' if '\n' in select else select }}),
{% endfor %}{% endmacro %}

{% macro plan_tables(outline, wide, folded=true) %}{{ return(nbsql.wide_tables(outline, folded) if wide else nbsql.long_tables(nbsql.block_shape(outline), not folded)) }}{% endmacro %}

{# Whether a call puts evidence in words. That takes a scorecard that is not folded. #}
{% macro explains(verb, options) %}{{ return(verb == 'explain' or options.get('reasons') is not none) }}{% endmacro %}

{% macro may_be_wide(outline, verb, options) %}
    {{ return(nbsql.fits_wide(outline) and (not nbsql.explains(verb, options) or nbsql.explains_wide(outline, options))) }}
{% endmacro %}

{% macro explained_features(outline) %}{{ return(nbsql.with_members(outline.features | selectattr('scored') | list)) }}{% endmacro %}

{# Whether a call reads its source more than once, on an engine that runs a CTE anew for each use. #}
{% macro rescans(outline, wide, verb) %}
    {{ return(not wide or verb not in ('predict', 'predict_proba') or outline.folded | selectattr('reads', 'eq', 'tokens') | list | length > 0) }}
{% endmacro %}

{# The query of any verb that scores, with options that nbsql.choices has checked. #}
{% macro scoring_query(job, verb, options, may_be_empty=false) -%}
{% set top = options.get('top') and options.top | int -%}
{% set least = none if options.get('min_probability') is none else nbsql.real(options.min_probability) -%}
{% if verb == 'explain' %}{{ nbsql.explain_query(job, top, options.get('per') == 'column') }}
{%- elif verb == 'predict' %}{{ nbsql.predict_query(job, picked=[{'k': job.score, 'name': 'score'}] if job.score else [], least=least, reasons=options.get('reasons') and options.reasons | int) }}
{%- elif verb != 'predict_proba' %}{{ nbsql.measure_query(job, verb, options, least, may_be_empty) }}
{%- elif options.get('wide') %}{{ nbsql.predict_query(job, picked=nbsql.class_columns(job.outline), spread=true) }}
{%- else %}{{ nbsql.predict_query(job, long=true, top=top) }}{% endif %}
{%- endmacro %}

{# CTEs that end in one of the relations of nbsql.results, with the columns of nbsql_inputs and of nbsql.decision. `numbered` asks
   for nbsql__row. If `explained`, nbsql.contribution_steps can follow the long plan, and nbsql.finding_columns the wide. #}
{% macro scored(job, kept, long, extra={}, picked=[], numbered=false, explained=false) -%}
{{ job.tables }}{% if job.wide -%}
{% if explained -%}
{{ nbsql.inputs(job, nbsql.explained_features(job.outline), kept, false, dict(extra, **nbsql.numbers_as_read(job))) }},
{% else -%}
{{ nbsql.inputs(job, job.outline.folded, kept, numbered or job.outline.folded | selectattr('reads', 'eq', 'tokens') | list, nbsql.with_embedding_inputs(job, extra)) }},
{% endif -%}
{{ nbsql.wide_sums(job, nbsql.once_per_id('nbsql_inputs'), not explained) }},
{{ nbsql.wide_results(job, long, picked) }}
{%- else -%}
{% set shape = nbsql.block_shape(job.outline) -%}
{% if job.costs %}{{ nbsql.costs(nbsql.settings_table(job.costs)) }},
{% endif -%}
{{ nbsql.observations(job, nbsql.explained_features(job.outline) if explained else job.outline.folded | selectattr('owns_lookup') | list + job.outline.embedded, kept, extra, merged=explained,
    held=shape.sparse, earlier=job.tables) }},
{{ nbsql.long_sums(shape, nbsql.is_grouped(job)) }},
{{ nbsql.long_results(shape, 'nbsql_inputs', long, job.costs, picked) }}
{%- endif %}
{%- endmacro %}

{% macro is_grouped(job) %}{{ return(job.group or job.outline.by | length > 0) }}{% endmacro %}

{# How many rows belong to no group of the model, and one such group. Needs nbsql_groups (group_key). #}
{% macro strangers(job) -%}
WITH {{ job.tables }}nbsql_keys AS (SELECT {{ nbsql.group_key(job.source, job.outline) }} AS group_key FROM {{ job.source.sql }} AS nbsql_source)
SELECT count(*) AS strangers, min(s.group_key) AS example
FROM nbsql_keys AS s LEFT JOIN nbsql_groups AS g ON g.group_key = s.group_key WHERE g.group_key IS NULL
{%- endmacro %}
