{# Spark plans a copy of a CTE for each use. The scorecard is used by every lookup, and the copies would run to thousands
   of scans. So there it goes to a table beside the dbt model, which a hook drops unless a view needs it. #}

{% macro ready_to_score(relations) %}
    {% if not execute and nbsql.copies_ctes() and config is defined %}{% do config(post_hook='{{ nbsql.unstage() }}') %}{% endif %}
    {{ return(nbsql.ready(relations)) }}
{% endmacro %}

{% macro stages() %}{{ return(nbsql.copies_ctes() and flags.WHICH in ('run', 'build', 'retry', 'test') and model.resource_type != 'unit_test') }}{% endmacro %}

{% macro staged(select) %}
    {% set table = this.incorporate(path={'identifier': this.identifier ~ '__nbsql_' ~ local_md5(select)[:8]}) %}
    {% do run_query('DROP TABLE IF EXISTS ' ~ table) %}
    {% do run_query('CREATE TABLE ' ~ table ~ ' USING parquet AS ' ~ select) %}
    {{ return(table) }}
{% endmacro %}

{# The rows of `select`, to follow FROM. A view could not tell that such a table had gone stale. #}
{% macro staged_rows(select) -%}
{% if nbsql.stages() and config.get('materialized') == 'view' %}{{ nbsql.refuse('On Spark, a model that cross-validates must be a table.') }}{% endif -%}
({{ 'SELECT * FROM ' ~ nbsql.staged(select) if nbsql.stages() else select }})
{%- endmacro %}

{% macro staged_tables(model, source, outline, wide, folded, priors) -%}
{% set start, end = 'WITH ' ~ nbsql.model_from(model, priors), ' SELECT * FROM nbsql_scorecard' -%}
{% set staged = nbsql.staged(start ~ nbsql.scorecard('nbsql_model', outline, folded=false) ~ end) -%}
{#- Folding reads the views several times over, so it gets a step of its own. -#}
{% if folded and outline.features | selectattr('folds') | list -%}
    {% set staged = nbsql.staged(start ~ nbsql.readings('nbsql_model') ~ ', ' ~ nbsql.fold(staged, 'nbsql_scorecard') ~ end) -%}
{% endif -%}
{% set digest = nbsql.digest(nbsql.contents(model)) -%}
{{ nbsql.model_from(model, none) }}{{ nbsql.readings('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.ctes({'nbsql_scorecard': nbsql.unless(staged, digest ~ ' <> ' ~ nbsql.literal(run_query('SELECT ' ~ digest ~ ' AS digest').rows[0][0]))
    if config.get('materialized') == 'view' else 'SELECT * FROM ' ~ staged}) -}}
{{ nbsql.ctes(nbsql.plan_tables(outline, wide, folded)) }}
{%- endmacro %}

{% macro unstage() %}
    {% if execute and config.get('materialized') != 'view' %}
        {% for row in run_query('SHOW TABLES IN ' ~ this.schema ~ ' LIKE ' ~ nbsql.literal(this.identifier ~ '__nbsql_*')).rows %}
            {% do run_query('DROP TABLE ' ~ this.incorporate(path={'identifier': row[1]})) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
