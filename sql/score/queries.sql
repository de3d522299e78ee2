{# The scoring queries, for a source whose columns are known. A `job` says what to score and how:
     source, spec   from nbsql.describe and nbsql.read_settings
     tables         CTEs that supply nbsql_labels and the plan's small tables, each followed by a comma
     compiled       which plan
     keep, prefix   the input columns to return (none for all), and a prefix for the new ones
     ordered        whether to return rows in the input's order
     rule           from nbsql.decision
     stored         optional: false if the query runs at once, and the caller has already run nbsql.measurable
     few            optional: the rows are so few that planning the query costs more than running it #}

{% macro scoring_tables(spec, compiled) %}{{ return(nbsql.compiled_tables(spec) if compiled else nbsql.general_tables()) }}{% endmacro %}

{% macro ctes(tables) %}{% for name, select in tables.items() %}{{ name }} AS (
    {{ select }}
),
{% endfor %}{% endmacro %}

{% macro clash_message(name) -%}
'The input already has a column "' || {{ name }} || '". Pass prefix (such as prefix = nb_) to rename the new columns.'
{%- endmacro %}

{# The input columns to return beside `outputs`. It is none for all of them, unnamed: where they are unknown, or so
   many that PostgreSQL would have no room for the features' own columns beside them. #}
{% macro kept(job, outputs) %}
    {% if job.keep is none and not job.source.known %}{{ return(none) }}{% endif %}
    {% set names = [] %}
    {% for name in (job.source.columns if job.keep is none else nbsql.listed(job.keep) | unique) %}
        {% do names.append(nbsql.column(job.source, name, 'named in keep').name if job.source.known else name) %}
    {% endfor %}
    {% set lowered = names | map('lower') | list %}
    {% for output in outputs if (job.prefix ~ output) | lower in lowered %}
        {{ nbsql.refuse('The input already has a column "' ~ job.prefix ~ output ~ '". Pass prefix="nb_" (--prefix) to rename the new columns.') }}
    {% endfor %}
    {{ return(none if job.keep is none and nbsql.crowded(names | length) else names) }}
{% endmacro %}

{% macro returned(names, alias, stand_ins={}) -%}
{% if names is none %}{{ nbsql.carried_all(alias) }}, {% else %}{% for name in names %}{{ alias }}.{{ stand_ins[name] ~ ' AS ' if name in stand_ins else '' }}{{ nbsql.identifier(name) }}, {% endfor %}{% endif %}
{%- endmacro %}

{# nbsql_inputs: each input row with what its features see. `extra` maps more column names to expressions.
   `shared` says that later steps read it more than once, and so need row ids that cannot change between reads. #}
{% macro inputs(job, features, names, shared, extra={}) -%}
{% set source, spec, needed, columns = job.source, job.spec, {}, {} -%}
{% for feature in features %}{% for member in feature.members or [feature] %}{% do needed.update({member.input: member}) %}{% endfor %}{% endfor -%}
{% for name in spec.by + needed.values() | map(attribute='column') | list -%}
    {% do columns.update({name: nbsql.model_column(source, spec, name).sql}) -%}
{% endfor -%}
{% set group = job.get('group') or nbsql.group_key(source, spec) -%}
{% set binned = needed.values() | selectattr('kind', 'eq', 'binned') | list -%}
{% set stored = nbsql.stored(not source.row_id) if shared else '' -%}
{{ 'nbsql_read AS ' if binned else 'nbsql_inputs AS ' ~ stored }}(
    SELECT {% if names is none %}{{ nbsql.carry_all('nbsql_source') }}, {% else %}{{ nbsql.returned(names, 'nbsql_source', source.as_typed) }}{% endif %}
        {%- if shared or job.ordered %}{{ source.row_id or nbsql.row_id(columns.values() | list + ([job.group] if job.get('group') else [])) }} AS nbsql__row, {% endif %}{{ group }} AS nbsql__group
    {%- for name, expression in extra.items() %}, {{ expression }} AS {{ name }}{% endfor %}
    {%- for feature in needed.values() %},
        {%- set seen = nbsql.feature_input(source, spec, feature) %}
        {%- set prose = feature.tokens and nbsql.model_column(source, spec, feature.column).type not in ('list', 'map') %}
        {{ nbsql.nfc(seen) if prose and nbsql.nfc_up_front() else seen }} AS {{ 'nbsql__x' ~ feature.i if feature.kind == 'binned' else feature.input }}
    {%- endfor %}
    FROM {{ source.sql }} AS nbsql_source{{ nbsql.fence() }}
)
{%- if binned %},
nbsql_inputs AS {{ stored }}(
    SELECT *{% for feature in binned %},
        {{ nbsql.bin_of('nbsql__x' ~ feature.i, feature) }} AS {{ feature.input }}{% endfor %}
    FROM nbsql_read{{ nbsql.fence() }}
)
{%- endif %}
{%- endmacro %}

{# CTEs that end in one of two relations, each with the columns of nbsql_inputs, nbsql__k and nbsql__probability:
     nbsql_decided (long is false)  a row for each input row, with the chosen class
     nbsql_classed (long is true)   a row for each input row and class, with the chosen class as nbsql__chosen #}
{% macro scored(job, names, long, extra={}) -%}
{% set features = job.spec.features | selectattr('scored') | list -%}
{% set shared = not job.compiled or features | selectattr('tokens') | list | length > 0 -%}
{{ job.tables }}{{ nbsql.ctes({'nbsql_costs': job.rule.sql} if job.rule else {}) }}{{ nbsql.inputs(job, features, names, shared, extra) }},
{% if job.compiled -%}
{{ nbsql.compiled_scores(job.source, job.spec, nbsql.once_per_id('nbsql_inputs'), nbsql.vectorised() and not job.get('few')) }},
{{ nbsql.compiled_results(job.spec, long, job.rule) }}
{%- else -%}
{{ nbsql.observations(job.source, job.spec, features, nbsql.once_per_id('nbsql_inputs')) }},
{{ nbsql.general_scores('true' if job.spec.exact else none) }},
{{ nbsql.general_results(long, 'true' if job.rule else none) }}
{%- endif %}
{%- endmacro %}

{% macro with_labels(relation) -%}
SELECT {{ nbsql.small(['l']) }}d.*, l.class_label AS nbsql__label FROM {{ relation }} AS d LEFT JOIN nbsql_labels AS l ON l.k = d.nbsql__k
{%- endmacro %}

{% macro labelled_results(columns, relation, label, probability) -%}
SELECT {{ columns }}r.nbsql__label AS {{ label }}, r.nbsql__probability AS {{ probability }}
FROM ({{ nbsql.with_labels(relation) }}) AS r
{%- endmacro %}

{% macro predict_query(job, long=false) -%}
{% set label = 'class_label' if long else 'prediction' -%}
{% set names = nbsql.kept(job, [label, 'probability']) -%}
WITH {{ nbsql.scored(job, names, long) }}
{{ nbsql.labelled_results(nbsql.returned(names, 'r'), 'nbsql_classed' if long else 'nbsql_decided', nbsql.identifier(job.prefix ~ label), nbsql.identifier(job.prefix ~ 'probability')) }}
{%- if job.ordered %}
ORDER BY r.nbsql__row{{ ', r.nbsql__k' if long else '' }}
{%- endif %}
{%- endmacro %}

{# How many rows belong to no group of the model, and one such group. Needs nbsql_groups (group_key). #}
{% macro strangers(job) -%}
WITH {{ job.tables }}nbsql_keys AS (SELECT {{ nbsql.group_key(job.source, job.spec) }} AS group_key FROM {{ job.source.sql }} AS nbsql_source)
SELECT count(*) AS strangers, min(s.group_key) AS example
FROM nbsql_keys AS s LEFT JOIN nbsql_groups AS g ON g.group_key = s.group_key WHERE g.group_key IS NULL
{%- endmacro %}

{# The CTE nbsql_model, and a comma. `priors` are settings rows that override the model's. #}
{% macro model_from(model, priors) -%}
{% if priors %}{{ nbsql.ctes({'nbsql_new_priors': nbsql.settings_table(priors)}) }}{% endif -%}
{{ nbsql.ctes({'nbsql_model': nbsql.with_priors(model, 'nbsql_new_priors') if priors else nbsql.stacked([model])}) }}
{%- endmacro %}

{# CTEs from a model table to nbsql_smoothed. #}
{% macro smoothed_from(model, spec, priors) -%}
{{ nbsql.model_from(model, priors) }}{{ nbsql.smooth('nbsql_model', spec, 'nbsql_smoothed') }}
{%- endmacro %}

{# job.tables for a query that reads the model table itself. #}
{% macro tables_from(model, spec, compiled, priors=none) -%}
{{ nbsql.smoothed_from(model, spec, priors) }},
{{ nbsql.boolean_words('nbsql_model') }},
{{ nbsql.ctes({'nbsql_terms': nbsql.unless_reshaped('nbsql_smoothed', spec.digests)}) -}}
{{ nbsql.ctes(nbsql.scoring_tables(spec, compiled)) }}
{%- endmacro %}

{% macro check_tables_from(model, spec) -%}
{{ nbsql.ctes({'nbsql_model': nbsql.stacked([nbsql.still_read_as(model, spec)])}) }}{{ nbsql.read_model('nbsql_model') }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) }}
{%- endmacro %}
