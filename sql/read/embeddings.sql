{# An embedding is a list of numbers of one length. A model has a feature for each of its dimensions, so every formula for a number
   serves it too. Those features are read together, as one list, and shown as one term. #}

{# Whether a declared type, in lower case, is a list of numbers that need not be whole. #}
{% macro lists_fractions(declared) %}
    {{ return(declared.removeprefix('array<').removeprefix('array(').startswith(('float', 'real', 'double', 'decimal', 'numeric')) or nbsql.is_pgvector(declared)) }}
{% endmacro %}
{% macro is_pgvector(declared) %}{{ return(declared.split('.')[-1] in ('vector', 'halfvec')) }}{% endmacro %}

{# The length of the first list that has one, for each column that `options` may make an embedding. `fetch` runs a query. #}
{% macro found_dimensions(source, options, fetch) %}
    {% set found, given_kinds = {}, nbsql.named_by(source, options.get('kinds')) %}
    {% for column in nbsql.columns_and_fields(source).values() if column.family == 'embedding' or column.family == 'list' and column in given_kinds %}
        {% set size = nbsql.size(nbsql.readable(column, 'embedding').sql) %}
        {% for row in fetch('SELECT ' ~ size ~ ' AS n FROM ' ~ source.sql ~ ' AS nbsql_source WHERE ' ~ size ~ ' > 0 LIMIT 1') %}
            {% do found.update({column.name: row[0] | int}) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# The numbers from 1 to the most dimensions that an embedding may have, as the column `dimension`. To follow FROM. #}
{% macro every_dimension() -%}
{% set digits = '(VALUES (' ~ range(64) | join('), (') ~ '))' -%}
(SELECT 64 * high + low + 1 AS dimension FROM {{ digits }} AS nbsql_high(high) CROSS JOIN {{ digits }} AS nbsql_low(low)) AS nbsql_dimensions
{%- endmacro %}

{# The name of the feature of one dimension. Any other feature has none, and keeps its name. #}
{% macro dimension_name(name, dimension) %}{{ name }} || coalesce('[' || {{ nbsql.as_text(dimension) }} || ']', ''){% endmacro %}

{# The name under which the feature whose reading is `r` is shown. #}
{% macro term_name(r) %}CASE WHEN {{ r }}.dimension IS NULL THEN {{ r }}.feature ELSE {{ r }}.column_name END{% endmacro %}

{# A list of doubles, or NULL if it is missing or empty. Another length is an error. `name` and `dimensions` are SQL. #}
{% macro checked_embedding(list, name, dimensions) -%}
{% set size = nbsql.size(list) -%}
CASE WHEN {{ size }} > 0 THEN CASE
            WHEN {{ size }} = {{ dimensions }} THEN {{ list }}
            ELSE {{ nbsql.listing(nbsql.fail("'Column \"' || " ~ name ~ " || '\" is an embedding of ' || " ~ nbsql.as_text(dimensions) ~ " || ' numbers, but holds a list of ' || "
                ~ nbsql.as_text(size) ~ " || '. If its lists are tokens, give it the kind multinomial.'")) }}
        END END
{%- endmacro %}

{# The embeddings that some of `features` read. Each has its `column`, its `dimensions`, those `features`, and the `i` of the first. #}
{% macro embeddings(outline, features) %}
    {% set found = [] %}
    {% for column, own in features | selectattr('dimension') | groupby('column', case_sensitive=true) %}
        {% do found.append({'column': column, 'dimensions': outline.dimensions[column], 'features': own, 'i': own[0].i}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# For each of `embeddings`, the name nbsql__e<i> and the expression that reads it. #}
{% macro embedding_inputs(source, outline, embeddings) %}
    {% set inputs = {} %}
    {% for embedding in embeddings %}
        {% set column = nbsql.model_column(source, outline, embedding.column) %}
        {% set list = nbsql.real_list(column.sql if column.family in ('embedding', 'list') else nbsql.filled(column.sql), column.name, column.family) %}
        {% do inputs.update({'nbsql__e' ~ embedding.i: nbsql.checked_embedding(list, nbsql.literal(column.name), embedding.dimensions)}) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}

{# The columns `keep` of `relation`, once for each `dimension` of an embedding, with its finite number x. #}
{% macro embedded_numbers(keep, embedding, relation) -%}
{% set lists = {'dimension': nbsql.reals(range(1, embedding.dimensions + 1) | list), 'x': 'nbsql__e' ~ embedding.i} -%}
SELECT {{ keep }}, CAST(dimension AS INT) AS dimension, {{ nbsql.finite('x') }} AS x FROM (
    {{ nbsql.stack(keep, lists, relation) }}
    ) AS nbsql_stacked
{%- endmacro %}

{# (dimension, feature) for each feature of an embedding. To follow JOIN. #}
{% macro dimension_features(embedding) -%}
{% set lists = {'dimension': nbsql.list_of(embedding.features | map(attribute='dimension') | map('int') | list), 'feature': nbsql.feature_names(embedding.features)} -%}
(SELECT dimension, feature FROM ({{ nbsql.stack('one', lists, '(SELECT 1 AS one) AS nbsql_one') }}) AS nbsql_named) AS nbsql_dimension_features
{%- endmacro %}
