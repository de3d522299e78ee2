{# What a relation that dbt hands over really is: a table, a subquery, or a unit test's fixture. #}

{# An adapter that is built on one of these, as dbt-redshift is, would take its macros and fail somewhere inside them. #}
{% macro check_adapter() %}
    {% if target.type not in ('duckdb', 'postgres', 'spark', 'trino') %}
        {{ nbsql.refuse('nbsql does not support dbt-' ~ target.type ~ '. It runs on dbt-duckdb, dbt-postgres, dbt-spark and dbt-trino.'
            ~ {'snowflake': ' To score here, use nbsql export.', 'bigquery': ' To score here, use nbsql export.'}.get(target.type, '')) }}
    {% elif nbsql.is_dbt_2() and target.type != 'duckdb' %}
        {{ nbsql.refuse('On dbt 2.0, nbsql runs on DuckDB only. For ' ~ target.type ~ ', use dbt 1.10 to 1.12.') }}
    {% endif %}
{% endmacro %}

{% macro is_dbt_2() %}{{ return(not dbt_version.startswith('1.')) }}{% endmacro %}

{# False while dbt parses, and while it compiles a project whose relations are not built yet. #}
{% macro ready(relations) %}
    {% if not execute %}{{ return(false) }}{% endif %}
    {% do nbsql.check_adapter() %}
    {% for relation in relations if relation is not none and relation is not string and not relation.is_cte %}
        {% if nbsql.only_compiles() and load_relation(relation) is none %}{{ return(false) }}{% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{% macro placeholder() %}SELECT 1 AS nbsql_relations_are_not_built_yet{% endmacro %}

{# What can follow FROM in a query of our own. `stored_model` says that the relation is a model. #}
{% macro resolved(relation, stored_model=false) %}
    {% set is_unit_test = model is defined and model.resource_type == 'unit_test' %}
    {% if is_unit_test and nbsql.is_dbt_2() %}{{ return(nbsql.given_fixture(relation, stored_model)) }}{% endif %}
    {% if not (relation.startswith('__dbt__cte__') if relation is string else relation.is_cte) %}{{ return(relation) }}{% endif %}
    {% if not is_unit_test %}
        {{ nbsql.refuse('nbsql must look up the columns of ' ~ relation ~ ', so it cannot be ephemeral. Make it a view.') }}
    {% endif %}
    {{ return(nbsql.ephemeral_fixture(relation, stored_model)) }}
{% endmacro %}

{# Pairs of each column's name and type. PostgreSQL and Trino list those of a named relation only. #}
{% macro listed_columns(relation) %}
    {% if target.type == 'trino' and (relation | string).lstrip().startswith('(') %}{{ return(nbsql.columns_by_typeof(relation)) }}{% endif %}
    {% set pairs, viewed = [], target.type == 'postgres' and relation is string and relation.lstrip().startswith('(') %}
    {% if viewed %}{% do run_query('DROP VIEW IF EXISTS pg_temp.nbsql_listed; CREATE TEMP VIEW nbsql_listed AS SELECT * FROM ' ~ relation) %}{% endif %}
    {% for row in run_query(nbsql.column_listing('pg_temp.nbsql_listed' if viewed else relation)).rows %}{% do pairs.append(row[:2]) %}{% endfor %}
    {% if viewed %}{% do run_query('DROP VIEW pg_temp.nbsql_listed') %}{% endif %}
    {{ return(pairs) }}
{% endmacro %}

{# dbt-trino cuts a query's type names at the first bracket, which loses "with time zone". So typeof is asked, of a row of NULLs. #}
{% macro columns_by_typeof(relation) %}
    {% set empty, cells = 'SELECT * FROM ' ~ relation ~ ' LIMIT 0', [] %}
    {% set names = adapter.get_column_schema_from_query(empty) | map(attribute='name') | list %}
    {% for name in names %}{% do cells.append('typeof(nbsql_empty.' ~ nbsql.identifier(name) ~ ') AS type' ~ loop.index) %}{% endfor %}
    {% set types = run_query('SELECT ' ~ cells | join(', ') ~ ' FROM (VALUES 1) LEFT JOIN (' ~ empty ~ ') AS nbsql_empty ON true').rows[0] %}
    {{ return(zip(names, types) | list) }}
{% endmacro %}

{% macro found_source(relation, where=none) %}
    {% set relation = nbsql.resolved(relation) %}
    {{ return({'sql': '(SELECT * FROM ' ~ relation ~ ('\n        WHERE ' ~ where ~ '\n    )' if where else ')'), 'columns': nbsql.describe(nbsql.listed_columns(relation)),
        'fields': {}, 'row_id': none, 'may_change': false, 'categories': [], 'as_typed': {}}) }}
{% endmacro %}

{# The same for a source that will be scanned several times. #}
{% macro counted_source(relation, where) %}
    {% set source = nbsql.found_source(relation, where) %}
    {{ return(dict(source, may_change=nbsql.may_change(source, nbsql.asked))) }}
{% endmacro %}

{# A model as one of the parts that nbsql.combination takes. Its `rows` are without any batch column. #}
{% macro model_part(model) %}
    {% set relation = nbsql.resolved(model, stored_model=true) %}
    {% set columns = nbsql.describe(nbsql.listed_columns(relation)) %}
    {% if nbsql.model_columns().split(', ') | reject('in', columns) | list %}
        {{ nbsql.refuse(model ~ " is not an nbsql model: it lacks a model's columns.") }}
    {% endif %}
    {% set batch, rest = columns.batch.family if 'batch' in columns else none, nbsql.model_columns() ~ ' FROM ' ~ relation ~ ')' %}
    {{ return({'batch': batch, 'sql': '(SELECT ' ~ ('batch, ' if batch else '') ~ rest, 'rows': '(SELECT ' ~ rest}) }}
{% endmacro %}

{% macro model_rows(model) %}{{ return(nbsql.model_part(model).rows) }}{% endmacro %}
