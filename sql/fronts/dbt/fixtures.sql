{# The fixtures of a unit test, as subqueries. dbt adds a fixture's CTE only to the model's finished text, which is too late for the
   queries that look things up. A `stored_model` whose fixture has no rows is the one that was built. #}

{# dbt 1 makes each fixture an ephemeral model, whose code calls get_fixture_sql unless the fixture is SQL. #}
{% macro ephemeral_fixture(relation, stored_model) %}
    {% for node in builtins.ref.manifest.nodes.values() if api.Relation.create_ephemeral_from(node) | string == relation | string and node.unique_id != model.unique_id %}
        {% set built = api.Relation.create(database=node.database, schema=node.schema, identifier=node.identifier) %}
        {% set built = api.Relation.create_from(node.config, node.defer_relation) if node.defer_relation and load_relation(built) is none else built %}
        {% set start = '{{ get_fixture_sql(' %}
        {% set rows = fromjson(render(node.raw_code.replace(start, '{{ tojson(', 1).removesuffix(', None) }}') ~ ') }}')) if node.raw_code.startswith(start) else none %}
        {{ return(built if stored_model and rows == [] else nbsql.fixture(render(node.raw_code) if rows is none else nbsql.fixture_rows(built, rows))) }}
    {% endfor %}
{% endmacro %}

{# dbt 2.0 lists the fixtures in model.given, and replaces each one's full name in the finished text. A name without its database stays. #}
{% macro given_fixture(relation, stored_model) %}
    {% for given in model.given if render('{{ ' ~ given.input ~ ' }}') == relation | string %}
        {% set rows = given.get('rows') %}
        {% if given.format == 'csv' or given.get('fixture') %}
            {{ nbsql.refuse('On dbt 2.0, nbsql cannot read a fixture in CSV or in a file. Write the rows of ' ~ given.input ~ ' in the test, as YAML or SQL.') }}
        {% endif %}
        {% if stored_model and not rows %}{{ return(relation.include(database=false)) }}{% endif %}
        {{ return(nbsql.fixture(rows if given.format == 'sql' else nbsql.fixture_rows(relation, rows))) }}
    {% endfor %}
    {{ return(relation) }}
{% endmacro %}

{% macro fixture(query) %}{{ return('(' ~ query ~ '\n) AS nbsql_fixture') }}{% endmacro %}

{# A SELECT of a fixture's `rows`, in the columns and types of the relation that they stand for. #}
{% macro fixture_rows(built, rows) -%}
{% set columns, types = adapter.get_columns_in_relation(built), {} -%}
{% if not columns %}{{ nbsql.refuse('A unit test takes the columns of ' ~ built ~ ' from the warehouse, so build it first.') }}{% endif -%}
{% for column in columns %}{% do types.update({column.name | lower: column.data_type}) %}{% endfor -%}
{% for row in rows or [{}] %}{% set cells = format_row(row, types) -%}
SELECT {% for column in columns %}{{ cells.get(column.name | lower, safe_cast('null', column.data_type)) }} AS {{ nbsql.identifier(column.name) }}{{ ', ' if not loop.last else '' }}{% endfor %}
{{ 'UNION ALL ' if not loop.last else '' if rows else 'LIMIT 0' }}
{%- endfor %}
{%- endmacro %}
