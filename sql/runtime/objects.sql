{# The fields of JSON objects, as sql/read/objects.sql reads them for known columns. They are added after all a row's own cells, from the
   row as JSON. #}

{# Whether this client is sure to have the JSON extension. Another could not even plan a query that calls it. #}
{% macro has_json() %}regexp_matches(current_setting('duckdb_api'), '^(python|cli|jdbc|node|go)'){% endmacro %}

{% macro is_runtime_object(c) %}regexp_matches({{ c }}.declared, '^(JSON$|MAP[(].*[)]$)'){% endmacro %}

{# SQL for the JSON pointers at which a row may hold the field of a name, as nbsql.json_cell tries them. #}
{% macro json_pointers(name) -%}
{% set keys = "string_split(replace(replace(" ~ name ~ ", '~', '~0'), '/', '~1'), '.')" -%}
['/' || array_to_string(['nbsql__cell'] || {{ keys }}[:i - 1], '/') || '/' || array_to_string({{ keys }}[i:], '.') FOR i IN range(len({{ keys }}), 0, -1)]
{%- endmacro %}

{# SQL for the text at the first of `pointers` that has any. #}
{% macro text_at(json, pointers) %}list_any_value(list_transform({{ pointers }}, lambda nbsql__p: json_extract_string({{ json }}, nbsql__p))){% endmacro %}

{# The same with keys in any letter case, as in nbsql.text_of_field_in_any_case. #}
{% macro text_in_any_case(json, pointers) -%}
{% set respelt -%}
list_reduce(
    string_split(array_to_string({{ pointers }}, '/'), '/'),
    lambda nbsql__text, nbsql__key: regexp_replace(nbsql__text, '(?i)"' || regexp_escape(nbsql__key) || '"(\s*:)', '"' || nbsql__key || '"\1', 'g'),
    CAST({{ json }} AS VARCHAR)
)
{%- endset -%}
coalesce({{ nbsql.text_at(json, pointers) }}, CASE
    WHEN json_exists({{ json }}, {{ pointers }}[1]) THEN NULL
    WHEN contains(lower({{ json }}), lower(split_part({{ pointers }}[1], '/', -1)) || '"')
    THEN CASE WHEN {{ nbsql.text_at('lower(' ~ json ~ ')', 'list_transform(' ~ pointers ~ ', lambda nbsql__q: lower(nbsql__q))') }} IS NOT NULL
        THEN {{ nbsql.text_at(respelt, pointers) }} END END)
{%- endmacro %}

{# nbsql_columns, with each column of the model in nbsql_settings that is to be read from JSON. Those have `pointers`. A struct of numbers
   can serve as a map that way. #}
{% macro columns_with_learnt_fields() -%}
WITH nbsql_learnt_fields AS (
    SELECT DISTINCT ON (t.feature)
        c.name || substr(t.feature, length(c.name) + 1) AS own_name,
        CASE WHEN t.value IN ('list', 'map') THEN t.value ELSE 'text' END AS type
    FROM nbsql_settings AS t
    JOIN (FROM nbsql_columns AS c WHERE family = 'object' OR {{ nbsql.is_runtime_object('c') }}) AS c
        ON starts_with({{ nbsql.caseless('t.feature') }} || '.', c.caseless || '.')
    WHERE t.part = 'type' AND {{ nbsql.has_json() }} AND CASE
        WHEN length(t.feature) = length(c.name) AND c.declared = 'JSON' THEN t.value IN ('list', 'embedding', 'map')
        WHEN {{ nbsql.caseless('t.feature') }} IN (SELECT caseless FROM nbsql_columns WHERE family <> 'object') THEN false
        ELSE c.family <> 'object' OR t.value = 'map'
    END
)
SELECT
    own_name AS name,
    {{ nbsql.caseless('own_name') }} AS caseless,
    'JSON' AS declared,
    type,
    type AS family,
    true AS is_field,
    (SELECT max(place) FROM nbsql_columns) + row_number() OVER (ORDER BY own_name) AS place,
    {{ nbsql.json_pointers('own_name') }} AS pointers
FROM nbsql_learnt_fields
UNION ALL BY NAME
FROM nbsql_columns
WHERE caseless NOT IN (SELECT {{ nbsql.caseless('own_name') }} FROM nbsql_learnt_fields)
{%- endmacro %}

{# The rows of `SELECT columns FROM rows` (see nbsql.runtime_numbers), with those fields after the first nbsql__own_cells of each list. `rows`
   have the source's row in nbsql__whole. #}
{% macro with_object_fields(columns, rows) -%}
{% set json, type = nbsql.json_spellings(), 'nbsql__fields[nbsql__i].type' -%}
{% set added = {
    'texts': nbsql.nfc('nbsql__t'),
    'reals': nbsql.as_real('NULL'),
    'lists': 'CASE ' ~ type ~ " WHEN 'list' THEN " ~ json.list | format('nbsql__t') ~ " WHEN 'map' THEN " ~ nbsql.map_tokens(json.map | format('nbsql__t')) ~ ' END',
    'amounts': 'CASE ' ~ type ~ " WHEN 'map' THEN " ~ nbsql.map_amounts(json.map | format('nbsql__t')) ~ ' END',
} -%}
{% set extending -%}
SELECT * EXCLUDE (nbsql__whole, nbsql__field_texts) REPLACE (
    {%- for name, item in added.items() %}
    CASE
        WHEN nbsql__fields IS NULL THEN nbsql__{{ name }}
        ELSE list_concat(list_resize(coalesce(nbsql__{{ name }}, []), nbsql__own_cells), list_transform(nbsql__field_texts, lambda nbsql__t, nbsql__i: {{ item }}))
    END AS nbsql__{{ name }}{{ ',' if not loop.last else '' }}
    {%- endfor %}
)
FROM (
    SELECT
        {#- The outer lambda has the row made into JSON only once. #}
        CASE WHEN nbsql__fields IS NOT NULL THEN list_transform([to_json(nbsql__whole)], lambda nbsql__json:
            list_transform(nbsql__fields, lambda nbsql__r: {{ nbsql.text_in_any_case('nbsql__json', 'nbsql__r.pointers') }}))[1]
        END AS nbsql__field_texts,
{%- endset -%}
FROM query({{ nbsql.choose(nbsql.has_json(), nbsql.literal(extending), "'SELECT * EXCLUDE (nbsql__whole) FROM (SELECT'") }}
    || {{ nbsql.literal(columns ~ '\n    FROM ' ~ rows ~ ')') }})
{%- endmacro %}

{# nbsql_columns as nbsql.settle takes them, from the query `columns`: with the `dimensions` of lists of numbers, and the fields of objects.

   A macro cannot give a label the type of such a field, so it is text. Nor can it copy one, as the options that split rows need. DuckDB
   reads the objects of a JSON file as structs, so those too are looked at, to find the maps of tokens among them. #}
{% macro columns_to_train_on(columns) -%}
{% set lists_numbers = nbsql.lists_numbers('COLUMNS(*)') -%}
{% set objects -%}
SELECT declared AS holder, name, json_extract(nbsql__json, pointers[1]) AS node, false AS is_record
FROM (SELECT to_json({'nbsql__cell': nbsql_row}) AS nbsql__json FROM nbsql_source_rows AS nbsql_row), nbsql_objects_found
{%- endset -%}
{% set holders %}
    SELECT name, declared, {{ nbsql.json_pointers('name') }} AS pointers
    FROM nbsql_own_columns AS c
    WHERE CASE
        WHEN {{ nbsql.reusing() }} THEN false
        WHEN EXISTS (FROM nbsql_given WHERE starts_with({{ nbsql.caseless('coalesce(key1, value)') }}, c.caseless || '.')) THEN true
        ELSE NOT {{ nbsql.named_in('exclude', 'c.name') }} AND NOT regexp_matches(declared, '^MAP[(].*, ' || ltrim({{ nbsql.type_pattern(['integer', 'number']) }}, '^') || '[^\]]*$')
    END AND ({{ nbsql.is_runtime_object('c') }} OR family = 'object' AND EXISTS (FROM nbsql_file_verdicts))
{% endset -%}
{% set learnt_fields -%}
UNION ALL
SELECT name, caseless, declared, family, false, is_field, NULL
FROM (WITH nbsql_settings AS (FROM nbsql_base), nbsql_columns AS (FROM nbsql_own_columns) FROM ({{ nbsql.columns_with_learnt_fields() }}))
WHERE name NOT IN (SELECT name FROM nbsql_own_columns)
{%- endset -%}
{% set none_found = "SELECT '' AS holder, '' AS name, '' AS family, 0 AS dimensions WHERE false" -%}
WITH nbsql_own_columns AS MATERIALIZED ({{ columns }}),
nbsql_objects_found AS MATERIALIZED ({{ nbsql.few(holders) }}),
nbsql_object_fields AS MATERIALIZED (
    FROM query(CASE WHEN {{ nbsql.has_json() }} THEN {{ nbsql.literal(nbsql.object_fields_query(objects)) }} ELSE {{ nbsql.literal(none_found) }} END) AS f
    WHERE (family = 'map' OR NOT starts_with(holder, 'STRUCT'))
        AND (family IN ('object', 'list', 'embedding', 'map') OR name NOT IN (SELECT name FROM nbsql_own_columns))
        {%- for option in ['split_by', 'split_time', 'batch', 'fold_column'] %}
        AND NOT {{ nbsql.named_in(option, 'f.name') }}
        {%- endfor %}
)
SELECT name, caseless, declared, family, category, is_field, sizes[place] AS dimensions
FROM nbsql_own_columns AS c, (
    {#- The test is a constant, so a source with no list of numbers is not read. #}
    SELECT list_value(UNPACK(COLUMNS(*))) AS sizes
    FROM (
        SELECT any_value(nullif(CASE WHEN {{ lists_numbers }} THEN len(TRY_CAST(COLUMNS(*) AS DOUBLE[])) END, 0))
        FROM {{ nbsql.only_cells('nbsql_source_rows') }}
        WHERE list_bool_or(list_value(UNPACK({{ lists_numbers }})))
    )
)
WHERE NOT EXISTS (FROM nbsql_object_fields AS f WHERE f.name = c.name OR f.family = 'map' AND starts_with(c.name, f.name || '.'))
UNION ALL
SELECT
    name, {{ nbsql.caseless('name') }},
    CASE family WHEN 'unusable' THEN '{{ nbsql.unusable_json() }}' ELSE 'JSON' END,
    CASE WHEN family IN ('number', 'boolean', 'time') AND {{ nbsql.named_in('label', 'f.name') }} THEN 'text' ELSE family END,
    false,
    name NOT IN (SELECT name FROM nbsql_own_columns WHERE NOT is_field),
    dimensions
FROM nbsql_object_fields AS f
{#- A model that is given as settings brings its own fields. #}
{{ nbsql.optional('settings', learnt_fields) }}
{%- endmacro %}
