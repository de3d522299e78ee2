{# A SQL macro is planned before it can see a source's columns or a model's features. This folder does what sql/read,
   sql/count and sql/score do, with the same formulas, but finds those as the query runs. The rest of nbsql meets it
   here:

     macro                       gives                                           as Python and dbt do with
     runtime_columns             nbsql_columns                                   nbsql.describe
     runtime_with_columns        rows with the columns that parameters name      nbsql.column
     runtime_reader              nbsql_plan: where each feature finds its value  nbsql.model_column
     runtime_numbers, _cells     nbsql_row_cells: each row's values, as lists    nbsql.inputs
     runtime_observations        nbsql_shown_values, nbsql_shown_numbers         nbsql.observations
     runtime_count               a model                                         nbsql.count
     gather                      nbsql_scores or nbsql_predictions               nbsql.scored #}

{% macro type_pattern(types) -%}
'^({{ nbsql.each(types, nbsql.type_names().get) | sum(start=[]) | join('|') | upper }})\b'
{%- endmacro %}

{# A text that tells a column from the others. Unlike alias(), DuckDB folds it to a constant. #}
{% macro column_tag(column) %}typeof(struct_pack({{ column }})){% endmacro %}

{# A SELECT of the name, declared type, tag and place of each column of `rows`. Names and types would take on a column's
   collation. #}
{% macro column_declarations(rows) -%}
SELECT
    {{ nbsql.plain_text('unnest(names)') }} AS name,
    {{ nbsql.plain_text('unnest(types)') }} AS declared,
    unnest(tags) AS tag,
    generate_subscripts(names, 1) AS place
FROM (
    SELECT
        list_value(UNPACK(alias(COLUMNS(*)))) AS names,
        list_value(UNPACK(typeof(COLUMNS(*)))) AS types,
        list_value(UNPACK({{ nbsql.column_tag('COLUMNS(*)') }})) AS tags
    FROM (SELECT first(COLUMNS(*)) FROM (FROM {{ rows }} LIMIT 0))
)
{%- endmacro %}

{# nbsql_columns: the same, with each column's type and family (see sql/read/columns.sql). A struct has no place, since its fields take it. #}
{% macro runtime_columns(rows='nbsql_source_rows') -%}
nbsql_columns AS MATERIALIZED (
    SELECT
        *,
        {{ nbsql.caseless('name') }} AS caseless,
        CASE
            WHEN place IS NULL THEN 'object'
            WHEN type = 'clock' THEN type
            WHEN type = 'list' AND regexp_matches(declared, {{ nbsql.type_pattern(['number']) }}) THEN 'embedding'
            {%- for type, family in nbsql.families().items() %} WHEN type = '{{ type }}' THEN '{{ family }}'{% endfor %}
        END AS family,
        false AS category
    FROM (
        SELECT *, CASE
            WHEN regexp_matches(declared, '^(STRUCT|MAP).*\]$|\]\[.*\]$') THEN 'unusable'
            WHEN ends_with(declared, ']') THEN 'list'
            WHEN declared = 'BLOB' THEN 'text'
            WHEN declared = 'TIMESTAMP WITH TIME ZONE' THEN 'instant'
            {%- for type in nbsql.type_names() %}
            WHEN regexp_matches(declared, {{ nbsql.type_pattern([type]) }}) THEN '{{ type }}'
            {%- endfor %}
            ELSE 'other'
        END AS type
        FROM ({{ nbsql.declarations_with_fields(rows) }})
    )
)
{%- endmacro %}

{# The column whose name is the SQL `name`, and the column `spare`. With the spare one, a misspelt name does not fail
   while DuckDB plans the query, and nbsql.runtime_readers can give a better message. #}
{% macro column_or_spare(name, spare='nbsql__spare') -%}
COLUMNS(
    lambda nbsql__c: {{ nbsql.caseless("replace(nbsql__c, 'nbsql__field.', '')") }} = {{ nbsql.caseless('CAST(' ~ name ~ ' AS VARCHAR)') }}
        OR nbsql__c = '{{ spare }}'
)
{%- endmacro %}

{# A SELECT of `rows` with copies of some columns. `copies` maps each alias to SQL for a name. If no column has that
   name, the copy holds `otherwise`. A name may be that of a struct's field. #}
{% macro runtime_with_columns(rows, copies, otherwise) -%}
SELECT COLUMNS(lambda nbsql__c: nbsql__c <> 'nbsql__spare' AND NOT starts_with(nbsql__c, 'nbsql__field.'))
    {%- for alias, name in copies.items() %},
    struct_extract_at(row(UNPACK({{ nbsql.column_or_spare(name) }})), 1) AS {{ alias }}
    {%- endfor %}
FROM (SELECT *, {{ otherwise }} AS nbsql__spare FROM ({{ nbsql.with_field_copies('FROM ' ~ rows, copies.values()) }}))
{%- endmacro %}
