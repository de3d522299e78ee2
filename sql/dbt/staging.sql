{# Spark plans a copy of a CTE for each use. Smoothing is used by every lookup, and the copies would run to thousands
   of scans. So there the smoothed terms go to a table beside the dbt model, which a hook drops unless a view needs it. #}

{% macro ready_to_score(model, source) %}
    {% if not execute and nbsql.copies_ctes() and config is defined %}{% do config(post_hook='{{ nbsql.unstage() }}') %}{% endif %}
    {{ return(nbsql.ready([model, source])) }}
{% endmacro %}

{% macro stages() %}{{ return(nbsql.copies_ctes() and flags.WHICH in ('run', 'build', 'retry', 'test')) }}{% endmacro %}

{% macro staged_tables(model, spec, compiled, priors) -%}
{% set staged = this.incorporate(path={'identifier': this.identifier ~ '__nbsql_' ~ local_md5(model ~ priors)[:8]}) -%}
{% set contents = nbsql.contents(model) -%}
{% do run_query('DROP TABLE IF EXISTS ' ~ staged) -%}
{% do run_query('CREATE TABLE ' ~ staged ~ ' USING parquet AS WITH ' ~ nbsql.smoothed_from(model, spec, priors) ~ ' SELECT * FROM nbsql_smoothed') -%}
{{ nbsql.ctes({'nbsql_model': nbsql.stacked([model])}) }}{{ nbsql.read_model('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.ctes({'nbsql_terms': nbsql.unless_changed(staged, [[contents, nbsql.fetched('SELECT ' ~ nbsql.digest(contents) ~ ' AS digest')[0][0]]])
    if config.get('materialized') == 'view' else 'SELECT * FROM ' ~ staged}) -}}
{{ nbsql.ctes(nbsql.scoring_tables(spec, compiled)) }}
{%- endmacro %}

{% macro unstage() %}
    {% if execute and config.get('materialized') != 'view' %}
        {% for row in nbsql.fetched('SHOW TABLES IN ' ~ this.schema ~ ' LIKE ' ~ nbsql.literal(this.identifier ~ '__nbsql_*')) %}
            {% do run_query('DROP TABLE ' ~ this.incorporate(path={'identifier': row[1]})) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
