{# What the dbt macros look up in the warehouse. Everything else is rendered from what these find. #}

{# The rows of a query that gives (part, feature, value, n), once its problem is raised and its warnings are given. #}
{% macro fetched(query) %}
    {% set result, rows = run_query(query), [] %}
    {% for row in result.rows %}
        {% do rows.append(dict(dict(zip(result.column_names, row)), feature=row['feature'] or '', value=row['value'] or '')) %}
    {% endfor %}
    {% for row in rows if row.part == 'problem' %}{{ nbsql.refuse(row.value) }}{% endfor %}
    {% for row in rows if row.part == 'warning' %}{% do exceptions.warn('nbsql: ' ~ row.value) %}{% endfor %}
    {{ return(rows) }}
{% endmacro %}

{% macro asked(query) %}{{ return(run_query(query).rows) }}{% endmacro %}

{# `model` is from nbsql.model_rows. For Trino, one query would have too many stages. #}
{% macro found_outline(model, may_be_empty=false, for_settings=false, priors=none) %}
    {% set ctes = nbsql.model_from(model, priors) %}
    {% set apart = target.type == 'trino' %}
    {% if apart %}{% do nbsql.fetched(nbsql.model_problems('nbsql_model', may_be_empty, for_settings, ctes)) %}{% endif %}
    {{ return(nbsql.outline_of(nbsql.fetched(nbsql.model_outline('nbsql_model', may_be_empty, for_settings=for_settings, digests=true, ctes=ctes, checked=not apart)))) }}
{% endmacro %}

{# dbt returns rows in no order, so its macros take every option but `ordered`. #}
{% macro check_names(verb, given, others=[]) %}
    {% set known = nbsql.verbs()[verb] | reject('eq', 'ordered') | list + others %}
    {% for name in given if execute and name not in known %}{{ nbsql.refuse('nbsql.' ~ verb ~ ' has no option "' ~ name ~ '".' ~ nbsql.nearest(name, known)) }}{% endfor %}
{% endmacro %}

{% macro nearest(name, candidates) %}{{ run_query(nbsql.suggestion_query(name | string, candidates)).rows[0][0] or '' }}{% endmacro %}

{% macro found_choices(verb, model, options) %}
    {% set query = nbsql.choices_query('nbsql_model', verb, options, nbsql.model_from(model, none)) %}
    {{ return(nbsql.fetched(query) if query else []) }}
{% endmacro %}

{# A job for the macros of sql/score/queries.sql, from nbsql.model_rows and nbsql.found_source. The query reads the model table when it runs. #}
{% macro found_job(verb, model, source, options) %}
    {% set outline = nbsql.found_outline(model) %}
    {% set choices = nbsql.found_choices(verb, model, options) %}
    {% set priors = choices | selectattr('part', 'in', ['prior', 'priors']) | list %}
    {% set moved = priors and nbsql.stages_more() %}
    {% set model = nbsql.staged_rows('nbsql_model', nbsql.with_priors(model, nbsql.settings_table(priors))) if moved else model %}
    {% set outline = nbsql.found_outline(model, priors=none if moved else priors) if priors else outline %}
    {% set priors = [] if moved else priors %}
    {% set folded = not nbsql.explains(verb, options) %}
    {% set wide = nbsql.may_be_wide(outline, verb, options) %}
    {% if not nbsql.can_store() and nbsql.rescans(outline, wide, verb) %}
        {% do nbsql.must_be_steady(dict(source, may_change=nbsql.may_change(source, nbsql.asked)), outline, nbsql.asked) %}
    {% endif %}
    {{ return(dict({
        'source': source, 'outline': outline, 'wide': wide, 'try_without_coalesce': nbsql.vectorised(), 'ordered': false, 'group': none, 'stored': true,
        'tables': (nbsql.staged_tables if nbsql.stages() else nbsql.tables_from)(model, source, outline, wide, folded, priors),
        'stage': nbsql.stage if nbsql.stages() and not nbsql.is_view() else none,
        'owners': nbsql.fetched(nbsql.owners_query('nbsql_model', nbsql.model_from(model, none))) if wide and not folded else [],
        'keep': options.get('keep'), 'prefix': options.get('prefix') or '',
    }, **nbsql.chosen(choices))) }}
{% endmacro %}

{# The query of a verb that scores. #}
{% macro scoring(verb, model, source, where, options) -%}
{% do nbsql.check_names(verb, options, ['where']) -%}
{% if not nbsql.ready_to_score([model, source]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model, source]) %}{{ nbsql.no_rows('per_class' if options.get('per_class') else verb, model, nbsql.found_source(source, where), options) }}
{%- else %}{{ nbsql.scoring_query(nbsql.found_job(verb, nbsql.model_rows(model), nbsql.found_source(source, where), options), verb, options, may_be_empty=true) }}{% endif %}
{%- endmacro %}

{% macro inspected(verb, model, options={}) -%}
{% if not nbsql.ready_to_score([model]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model]) %}{{ nbsql.no_rows(verb, model) }}
{%- else -%}
    {% set rows = nbsql.model_rows(model) -%}
    {% do nbsql.found_outline(rows) %}{% do nbsql.found_choices(verb, rows, options) -%}
    {% if nbsql.stages_more() and verb != 'info' %}{% do nbsql.must_be_table() %}{% endif -%}
{{ nbsql.inspect_query(rows, verb, options.get('top') | int(10), options.get('per'), nbsql.stage) }}
{%- endif %}
{%- endmacro %}
