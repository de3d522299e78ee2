{# Spark and Trino plan a copy of a CTE for each use. The scorecard is used by every lookup, and the copies would run to thousands
   of scans. So there it goes to a table beside the dbt model, which a hook drops unless a view needs it. #}

{% macro ready_to_score(relations) %}
    {% if not execute and nbsql.copies_ctes() and config is defined %}{% do config(post_hook='{{ nbsql.unstage() }}') %}{% endif %}
    {{ return(nbsql.ready(relations)) }}
{% endmacro %}

{% macro stages() %}{{ return(nbsql.copies_ctes() and flags.WHICH in ('run', 'build', 'retry', 'test') and model.resource_type != 'unit_test') }}{% endmacro %}

{% macro staged(select) %}
    {% set table = this.incorporate(path={'identifier': this.identifier ~ '__nbsql_' ~ local_md5(select)[:8]}) %}
    {% do run_query('DROP TABLE IF EXISTS ' ~ table) %}
    {% do run_query('CREATE TABLE ' ~ table ~ (' USING parquet AS ' if target.type == 'spark' else ' AS ') ~ select) %}
    {{ return(table) }}
{% endmacro %}

{% macro is_view() %}{{ return(config.get('materialized') == 'view') }}{% endmacro %}

{# A view could not tell that a staged table had gone stale. #}
{% macro must_be_table() %}
    {% if nbsql.stages() and nbsql.is_view() %}{{ nbsql.refuse('On ' ~ target.type | title ~ ' this takes several steps, so the model must be a table, not a view.') }}{% endif %}
{% endmacro %}

{# Trino also limits the stages of a query, so more must be staged there (see sql/score/steps.sql). #}
{% macro stages_more() %}{{ return(target.type == 'trino' and nbsql.stages()) }}{% endmacro %}

{% macro in_steps(query, steps) %}{{ return(nbsql.stepped(query, steps, nbsql.staged) if nbsql.stages_more() else query) }}{% endmacro %}

{% macro scored_in_steps(query) %}
    {{ return(nbsql.in_steps(query, nbsql.plan_steps() + ([] if nbsql.stages_more() and nbsql.is_view() else nbsql.source_steps()))) }}
{% endmacro %}

{# The rows of `select`, to follow FROM. #}
{% macro staged_rows(select) -%}
{% do nbsql.must_be_table() -%}
({{ 'SELECT * FROM ' ~ nbsql.staged(select) if nbsql.stages() else select }})
{%- endmacro %}

{% macro staged_tables(model, source, outline, wide, folded, priors) -%}
{% set start, end = 'WITH ' ~ nbsql.model_from(model, priors), ' SELECT * FROM nbsql_scorecard' -%}
{% set staged = nbsql.staged(nbsql.in_steps(start ~ nbsql.scorecard('nbsql_model', outline, folded=false) ~ end, nbsql.scorecard_steps())) -%}
{#- Folding reads the views several times over, so it gets a step of its own. -#}
{% if folded and outline.features | selectattr('shares_lookup') | list -%}
    {% set staged = nbsql.staged(nbsql.in_steps(start ~ nbsql.readings('nbsql_model') ~ ',\n' ~ nbsql.fold(staged, 'nbsql_scorecard') ~ end, ['nbsql_readings'])) -%}
{% endif -%}
{% set digest = nbsql.digest(nbsql.contents(model)) -%}
{{ nbsql.model_from(model, none) }}{{ nbsql.readings('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.ctes({'nbsql_scorecard': nbsql.unless(staged, digest ~ ' <> ' ~ nbsql.literal(run_query('SELECT ' ~ digest ~ ' AS digest').rows[0][0]))
    if nbsql.is_view() else 'SELECT * FROM ' ~ staged}) -}}
{{ nbsql.ctes(nbsql.plan_tables(outline, wide, folded)) }}
{%- endmacro %}

{% macro unstage() %}
    {% if execute and not nbsql.is_view() %}
        {% set start, spark = this.identifier | lower ~ '__nbsql_', target.type == 'spark' %}
        {% for row in run_query('SHOW TABLES IN ' ~ (this.schema if spark else this.without_identifier()) ~ ' LIKE ' ~ nbsql.literal(start ~ ('*' if spark else '%'))).rows %}
            {% set name = row[1 if spark else 0] %}
            {% if name.startswith(start) %}{% do run_query('DROP TABLE ' ~ this.incorporate(path={'identifier': name})) %}{% endif %}
        {% endfor %}
    {% endif %}
{% endmacro %}
