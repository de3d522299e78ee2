{# On Spark and Trino, some steps of a query (see sql/score/steps.sql) go to tables beside the dbt model. A hook drops those tables,
   unless the model is a view, which needs them. #}

{% macro ready_to_score(relations) %}
    {% if not execute and nbsql.copies_ctes() and config is defined %}{% do config(post_hook='{{ nbsql.unstage() }}') %}{% endif %}
    {{ return(nbsql.ready(relations)) }}
{% endmacro %}

{% macro stages() %}{{ return(nbsql.copies_ctes() and flags.WHICH in ('run', 'build', 'retry', 'test') and model.resource_type != 'unit_test') }}{% endmacro %}

{# Trino also limits the stages of a query, so there every step that is offered is staged. #}
{% macro stages_more() %}{{ return(target.type == 'trino' and nbsql.stages()) }}{% endmacro %}

{% macro is_view() %}{{ return(config.get('materialized') == 'view') }}{% endmacro %}

{# A view could not tell that a staged table had gone stale. #}
{% macro must_be_table() %}
    {% if nbsql.stages() and nbsql.is_view() %}{{ nbsql.refuse('On ' ~ target.type | title ~ ' this takes several steps, so the model must be a table, not a view.') }}{% endif %}
{% endmacro %}

{# The steps that Spark needs: the scorecard, which every lookup reads, and its bands and lines; the models of a cross-validation; the scores
   of a recalibration; and the counts of a model that decays. #}
{% macro staged_on_spark() %}
    {{ return(['nbsql_counted_points', 'nbsql_corrections', 'nbsql_corrected', 'nbsql_views', 'nbsql_unchecked',
        'nbsql_side_bins', 'nbsql_bands', 'nbsql_named_bands', 'nbsql_lines', 'nbsql_asked_lines', 'nbsql_found_lines',
        'nbsql_by_fold', 'nbsql_held_out', 'nbsql_labelled_scores', 'nbsql_calibration_cells',
        'nbsql_counted', 'nbsql_batch_counts', 'nbsql_combined_counts']) }}
{% endmacro %}

{# A table with the rows of `query`, or none if this engine does not stage the step `name`. #}
{% macro stage(name, query) %}
    {% if not (nbsql.stages_more() or nbsql.stages() and name in nbsql.staged_on_spark()) %}{{ return(none) }}{% endif %}
    {% set table = this.incorporate(path={'identifier': this.identifier ~ '__nbsql_' ~ local_md5(query)[:8]}) %}
    {% do run_query('DROP TABLE IF EXISTS ' ~ table) %}
    {% do run_query('CREATE TABLE ' ~ table ~ (' USING parquet AS ' if target.type == 'spark' else ' AS ') ~ query) %}
    {{ return(table) }}
{% endmacro %}

{# The same for a whole query, as rows to follow FROM. #}
{% macro staged_rows(name, query) -%}
{% do nbsql.must_be_table() -%}
{% set table = nbsql.stage(name, query) -%}
({{ 'SELECT * FROM ' ~ table if table else query }})
{%- endmacro %}

{# The same for rows that many queries will read while dbt compiles. DuckDB and PostgreSQL hold them in a temporary table. But dbt 2.0 gives
   each query a connection of its own, so there the table stands beside the model until nbsql.release_rows drops it. #}
{% macro held_rows(name, query) %}
    {% if nbsql.copies_ctes() %}{{ return(nbsql.staged_rows(name, query)) }}{% endif %}
    {% if nbsql.is_dbt_2() %}
        {% set table = this.replace_path(identifier=this.identifier ~ '__' ~ name).render() %}
        {% do run_query('CREATE OR REPLACE TABLE ' ~ table ~ ' AS ' ~ query) %}
    {% else %}
        {% set table = ('temp.' if target.type == 'duckdb' else 'pg_temp.') ~ name %}
        {% do run_query('DROP TABLE IF EXISTS ' ~ table ~ '; CREATE TEMP TABLE ' ~ name ~ ' AS ' ~ query ~ '; ANALYZE ' ~ table) %}
    {% endif %}
    {{ return(table) }}
{% endmacro %}

{% macro release_rows(tables) %}
    {% for table in tables if nbsql.is_dbt_2() %}{% do run_query('DROP TABLE ' ~ table) %}{% endfor %}
{% endmacro %}

{# In place of nbsql.tables_from. A view checks that the model still has the rows that were staged. It does so through the tables of
   the plan that are read only once, which are never staged. #}
{% macro staged_tables(model, source, outline, wide, folded, priors) -%}
{% set start, digest, steps = nbsql.model_from(model, priors), nbsql.digest(nbsql.contents(model)), [] -%}
{% set scorecard -%}
{{ start }}{{ nbsql.scorecard_steps('nbsql_model', outline, folded, 'nbsql_unchecked', readings=not folded, stage=nbsql.stage, earlier=start) }},
{{ nbsql.ctes({'nbsql_scorecard': nbsql.unless('nbsql_unchecked', digest ~ ' <> ' ~ nbsql.literal(run_query('SELECT ' ~ digest ~ ' AS digest').rows[0][0]))
    if nbsql.is_view() else 'SELECT * FROM nbsql_unchecked'}) }}
{%- endset -%}
{% for name, select in nbsql.plan_tables(outline, wide, folded).items() -%}
    {% do steps.append(([name] if name in ('nbsql_lookups', 'nbsql_entries', 'nbsql_blocks') else []) + [name ~ ' AS (' ~ select ~ ')']) -%}
{% endfor -%}
{{ scorecard }}{{ nbsql.chained(steps, nbsql.stage, scorecard) }},
{% endmacro %}

{% macro unstage() %}
    {% if execute and not nbsql.is_view() %}
        {% set start, spark = this.identifier | lower ~ '__nbsql_', target.type == 'spark' %}
        {% for row in run_query('SHOW TABLES IN ' ~ (this.schema if spark else this.without_identifier()) ~ ' LIKE ' ~ nbsql.literal(start ~ ('*' if spark else '%'))).rows %}
            {% set name = row[1 if spark else 0] %}
            {% if name.startswith(start) %}{% do run_query('DROP TABLE ' ~ this.incorporate(path={'identifier': name})) %}{% endif %}
        {% endfor %}
    {% endif %}
{% endmacro %}
