{# What the dbt macros look up in the warehouse. Everything else is rendered from what these find. #}

{# False while dbt parses, and while it compiles a project whose relations are not built yet. #}
{% macro ready(relations) %}
    {% if not execute %}{{ return(false) }}{% endif %}
    {% for relation in relations if relation is not none and relation is not string %}
        {% if relation.is_cte %}{{ nbsql.refuse('nbsql must look up the columns of ' ~ relation.identifier ~ ', so it cannot be ephemeral. Make it a view.') }}{% endif %}
        {% if flags.WHICH in ('compile', 'generate') and load_relation(relation) is none %}{{ return(false) }}{% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{% macro placeholder() %}SELECT 1 AS nbsql_relations_are_not_built_yet{% endmacro %}

{% macro fetched(query) %}
    {% set rows = [] %}
    {% for row in run_query(query).rows %}{% do rows.append(row | list) %}{% endfor %}
    {{ return(rows) }}
{% endmacro %}

{% macro found_source(relation, where=none) %}
    {% set columns = [] %}
    {% for row in nbsql.fetched(nbsql.column_listing(relation)) %}{% do columns.append(row[:2]) %}{% endfor %}
    {{ return(nbsql.describe('(SELECT * FROM ' ~ relation ~ ('\n        WHERE ' ~ where ~ '\n    )' if where else ')'), columns)) }}
{% endmacro %}

{# A model's rows, without any batch column. #}
{% macro model_rows(model) %}(SELECT {{ nbsql.model_columns() }} FROM {{ model }}){% endmacro %}

{% macro found_spec(models, may_be_empty=false, for_settings=false) %}
    {% set parts = [] %}
    {% for model in models %}
        {% if nbsql.model_columns().split(', ') | reject('in', nbsql.found_source(model).columns) | list %}
            {{ nbsql.refuse(model ~ " is not an nbsql model: it lacks a model's columns.") }}
        {% endif %}
        {% do parts.append(nbsql.model_rows(model)) %}
    {% endfor %}
    {{ return(nbsql.outlined(nbsql.ctes({'nbsql_model': nbsql.stacked(parts)}), may_be_empty, for_settings)) }}
{% endmacro %}

{# The spec of nbsql_model, which `ctes` define. #}
{% macro outlined(ctes, may_be_empty=false, for_settings=false) %}
    {{ return(nbsql.read_settings(nbsql.fetched('WITH ' ~ ctes ~ nbsql.outline('nbsql_model', may_be_empty, for_settings=for_settings, digests=true)[5:]))) }}
{% endmacro %}

{% macro check_options(macro, given, known) %}
    {% for name in given if name not in known %}{{ nbsql.refuse('nbsql.' ~ macro ~ ' has no option "' ~ name ~ '".' ~ nbsql.nearest(name, known)) }}{% endfor %}
{% endmacro %}

{# The query that counts `source`, as nbsql/counting.py plans it. `base` is the spec of a model to reuse, or none. #}
{% macro counting(source, label, options, base, batch=none) %}
    {% set settings = nbsql.define(source, label, options, base and base.settings) %}
    {% set spec = dict(nbsql.read_settings(settings), words=base.words if base else {}) %}
    {% set census = nbsql.fetched(nbsql.census(source, spec))[0] %}
    {% set skipped = nbsql.check_census(spec, census[0], census[1], census[2], base is not none) %}
    {% for caution in [skipped, nbsql.pattern_warning(options.get('token_pattern') or '')] if caution %}{% do exceptions.warn('nbsql: ' ~ caution) %}{% endfor %}
    {% if 'binned' in spec.kinds and base is none %}
        {% set spec = nbsql.read_settings(settings + nbsql.fetched(nbsql.find_edges(source, spec, options.get('bins')))) %}
    {% endif %}
    {{ return(nbsql.count(source, spec, batch)) }}
{% endmacro %}

{# A job for the macros of sql/score/queries.sql. The query reads the model table when it runs. #}
{% macro found_job(macro, model, source, options, known) %}
    {% do nbsql.check_options(macro, options, known + ['priors']) %}
    {% set spec = nbsql.found_spec([model]) %}
    {% set priors = none if options.get('priors') is none else nbsql.prior_settings(options.priors, spec.types[spec.label]) %}
    {% for row in priors or [] if row[0] == 'prior' %}
        {% do nbsql.class_position(spec, row[2], 'priors') %}
        {% if priors | length < spec.classes | length %}{{ nbsql.refuse('priors must give a probability for every class.') }}{% endif %}
    {% endfor %}
    {% set spec = nbsql.outlined(nbsql.model_from(nbsql.model_rows(model), priors)) if priors else spec %}
    {% set compiled = macro != 'explain' and nbsql.compiles(spec) %}
    {% set positive = options.get('positive') if macro == 'predict' or options.get('threshold') is not none else none %}
    {{ return({
        'source': nbsql.found_source(source), 'spec': spec, 'compiled': compiled, 'ordered': false,
        'tables': (nbsql.staged_tables if nbsql.stages() else nbsql.tables_from)(nbsql.model_rows(model), spec, compiled, priors),
        'keep': options.get('keep'), 'prefix': options.get('prefix', ''),
        'rule': nbsql.decision(spec, options.get('costs'), options.get('threshold'), positive),
    }) }}
{% endmacro %}

{% macro measured(macro, what, model, source, options, known) -%}
{% if nbsql.ready_to_score(model, source) -%}
{{ nbsql.measure_query(nbsql.found_job(macro, model, source, options, known + ['positive']), what, options.get('positive'), options.get('bins', 10)) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}

{% macro inspected(what, model, top=0) -%}
{% if nbsql.ready([model]) -%}
{% do nbsql.found_spec([model]) %}{% do nbsql.check_number('top', top, 0, whole=true) -%}
WITH {{ nbsql.ctes({'nbsql_model': 'SELECT * FROM ' ~ nbsql.model_rows(model) ~ ' AS nbsql_part'}) }}{{ nbsql.inspect_query('nbsql_model', what, top | int)[5:] }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
