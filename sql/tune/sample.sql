{# The rows that tuning searches on. Only the drawing runs where the data is; the rest of this folder is for DuckDB. #}

{# A number from 0 to 1 for each row, from the seed and the row's place in the source. #}
{% macro draw(source, seed) %}{{ adapter.dispatch('draw', 'nbsql')(source, seed | int) }}{% endmacro %}
{% macro default__draw(source, seed) %}rand({{ seed }}){% endmacro %}
{% macro duckdb__draw(source, seed) -%}
hash(xor(hash({{ source.row_id or 'row_number() OVER ()' }}), hash({{ seed }}, 'draw'))) / 18446744073709551616e0
{%- endmacro %}
{% macro postgres__draw(source, seed) -%}
(hashint8extended(row_number() OVER (), {{ seed }}) & 4294967295) / CAST(4294967296 AS DOUBLE PRECISION)
{%- endmacro %}

{% macro class_sizes(source, outline) -%}
WITH {{ nbsql.labelled_rows(source, outline, []) }}
SELECT class_key, {{ nbsql.as_real('sum(n)') }} AS n FROM (
    SELECT {{ nbsql.key(dict(nbsql.label_column(source, outline), sql='nbsql__label')) }} AS class_key, count(*) AS n
    FROM nbsql_labelled GROUP BY nbsql__label
) AS nbsql_sizes
GROUP BY class_key
{%- endmacro %}

{# Roughly how many characters each column holds in a row, from the first rows. #}
{% macro mean_lengths(source, outline, names) -%}
SELECT {% for name in names %}{{ nbsql.as_real('avg(length(' ~ nbsql.as_text(nbsql.model_column(source, outline, name).sql) ~ '))') }} AS length{{ loop.index }}{{ ',\n    ' if not loop.last else '' }}{% endfor %}
FROM (SELECT * FROM {{ source.sql }} AS nbsql_head LIMIT 2000) AS nbsql_source
{%- endmacro %}

{# The model's columns in about `share` of the rows that count. `shares` holds a larger one for each rare class. #}
{% macro drawn_rows(source, outline, share, shares, seed) -%}
{% set label = nbsql.label_column(source, outline) -%}
{% set names = [] -%}
{% for name in outline.types %}{% do names.append(nbsql.identifier(name)) %}{% endfor -%}
SELECT {{ names | join(', ') }}
FROM (
    SELECT {% for name in outline.types %}{{ nbsql.model_column(source, outline, name).sql }} AS {{ names[loop.index0] }}, {% endfor %}
        {{ nbsql.draw(source, seed) if share < 1 else '0' }} AS nbsql__draw
    FROM {{ source.sql }} AS nbsql_source
    WHERE {{ nbsql.has_label(label) }} AND {{ nbsql.row_weight(source, outline) }} > 0
) AS nbsql_source
WHERE nbsql__draw <= {% if shares %}CASE {{ nbsql.key(dict(label, sql='nbsql_source.' ~ nbsql.identifier(outline.label))) }}
    {%- for class, own in shares.items() %} WHEN {{ nbsql.literal(class) }} THEN {{ nbsql.real(own) }}{% endfor %} ELSE {{ nbsql.real(share) }} END
    {%- else %}{{ nbsql.real(share) }}{% endif %}
{%- endmacro %}

{# Numbers the rows and deals each class evenly to the folds. The shuffle goes by what a row holds, so that it does not
   matter in what order the rows arrived. `names` are the model's columns. #}
{% macro dealt_rows(source, outline, names, folds, seed) -%}
WITH nbsql_hashed AS (
    SELECT *, {{ nbsql.key(nbsql.label_column(source, outline)) }} AS nbsql__class_key,
        hash({% for name in names %}{{ nbsql.model_column(source, outline, name).sql }}{{ ', ' if not loop.last else '' }}{% endfor %}) AS nbsql__content
    FROM {{ source.sql }} AS nbsql_source
),
nbsql_shuffled AS (
    SELECT * EXCLUDE (nbsql__content),
        md5(concat_ws('/', nbsql__content, row_number() OVER (PARTITION BY nbsql__content), {{ seed | int }})) AS nbsql__place
    FROM nbsql_hashed
),
nbsql_numbered AS (
    SELECT * EXCLUDE (nbsql__place), CAST(row_number() OVER (ORDER BY nbsql__class_key, nbsql__place) - 1 AS INT) AS nbsql__position
    FROM nbsql_shuffled
)
SELECT *, nbsql__position % {{ folds }} AS nbsql__fold FROM nbsql_numbered
{%- endmacro %}

{% macro sample_outline(source, outline) -%}
SELECT dense_rank() OVER (ORDER BY nbsql__class_key) - 1 AS k, dense_rank() OVER (ORDER BY {{ nbsql.group_key(source, outline) }}) - 1 AS "group",
    nbsql__fold AS fold, {{ nbsql.as_real(nbsql.row_weight(source, outline)) }} AS weight
FROM {{ source.sql }} AS nbsql_source
ORDER BY nbsql__position
{%- endmacro %}
