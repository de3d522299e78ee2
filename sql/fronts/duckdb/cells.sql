{# A SQL macro cannot see a table's columns when it is written, so it reads every column with expressions that bind
   on any type, and chooses among them by typeof, which DuckDB folds away. A scalar cell becomes a text `t` and a
   number `x`; the macros of sql/read then apply to those.

   Parameters start with nbsql__ because a macro's parameter hides any column of the same name. #}

{% macro type_pattern(types) -%}
'^({% for type in types %}{{ nbsql.type_names()[type] | join('|') | upper }}{{ '|' if not loop.last else '' }}{% endfor %})\b'
{%- endmacro %}

{% macro cell_macros() -%}
{% set t, x = 'nbsql__t', 'nbsql__x' -%}
{% set no_time = nbsql.no_number(x, none) -%}
{# DuckDB 2.0 stores if() as a call, and 1.5 has no function of that name. -#}
CREATE OR REPLACE MACRO nbsql_if(nbsql__test, nbsql__then, nbsql__else) AS CASE WHEN nbsql__test THEN nbsql__then ELSE nbsql__else END;

CREATE OR REPLACE MACRO nbsql_type(nbsql__declared) AS CASE
    WHEN regexp_matches(nbsql__declared, '^STRUCT.*\]$|\]\[.*\]$') THEN 'unusable'
    WHEN ends_with(nbsql__declared, ']') THEN 'list'
    WHEN nbsql__declared = 'TIMESTAMP WITH TIME ZONE' THEN 'instant'
    {%- for type in nbsql.type_names() %}
    WHEN regexp_matches(nbsql__declared, {{ nbsql.type_pattern([type]) }}) THEN '{{ type }}'
    {%- endfor %} ELSE 'other' END;

{# These four are expanded for every column of the source, so each is kept to a test or two. -#}
CREATE OR REPLACE MACRO nbsql_text(nbsql__c) AS CASE
    WHEN NOT regexp_matches(typeof(nbsql__c), '^DOUBLE|\]$|' || {{ nbsql.type_pattern(['boolean', 'time', 'map', 'unusable']) }}) THEN {{ nbsql.uncollated('CAST(nbsql__c AS VARCHAR)', 'varchar') }} END;

CREATE OR REPLACE MACRO nbsql_real(nbsql__c) AS CASE
    WHEN ends_with(typeof(nbsql__c), ']') THEN NULL
    WHEN regexp_matches(typeof(nbsql__c), {{ nbsql.type_pattern(['integer', 'number', 'boolean']) }}) THEN TRY_CAST(nbsql__c AS DOUBLE)
    WHEN typeof(nbsql__c) = 'TIMESTAMP WITH TIME ZONE' THEN epoch(TRY_CAST(nbsql__c AS TIMESTAMPTZ))
    WHEN regexp_matches(typeof(nbsql__c), {{ nbsql.type_pattern(['time']) }}) THEN epoch(TRY_CAST(nbsql__c AS TIMESTAMP)) END;

CREATE OR REPLACE MACRO nbsql_list(nbsql__c) AS CASE
    WHEN ends_with(typeof(nbsql__c), ']') THEN TRY_CAST(nbsql__c AS VARCHAR[])
    WHEN starts_with(typeof(nbsql__c), 'MAP') THEN map_keys(TRY_CAST(nbsql__c AS MAP(VARCHAR, DOUBLE))) END;

CREATE OR REPLACE MACRO nbsql_amounts(nbsql__c) AS CASE
    WHEN starts_with(typeof(nbsql__c), 'MAP') THEN map_values(TRY_CAST(nbsql__c AS MAP(VARCHAR, DOUBLE))) END;

CREATE OR REPLACE MACRO nbsql_number(nbsql__t, nbsql__x, nbsql__type, nbsql__wanted) AS CASE
    WHEN nbsql__wanted = 'time' AND nbsql__type IN ('integer', 'number') THEN {{ no_time }}
    WHEN nbsql__type NOT IN ('text', 'enum', 'other') THEN {{ nbsql.finite(x) }}
    {%- for wanted in ['time', 'boolean'] %}
    WHEN nbsql__wanted = '{{ wanted }}' THEN {{ nbsql.number({'sql': t, 'type': 'text', 'wanted': wanted}) }}
    {%- endfor %}
    ELSE {{ nbsql.number({'sql': t, 'type': 'text', 'wanted': 'number'}) }} END;

CREATE OR REPLACE MACRO nbsql_key(nbsql__t, nbsql__x, nbsql__type, nbsql__wanted, nbsql__true, nbsql__false, nbsql__exact) AS CASE
    WHEN nbsql__type = 'text' AND nbsql__wanted = 'text' THEN {{ nbsql.nfc(t) }}
    WHEN nbsql__wanted = 'time' AND nbsql__type IN ('integer', 'number') THEN CAST({{ no_time }} AS VARCHAR)
    WHEN nbsql__wanted = 'time' AND nbsql__x IS NULL THEN {{ nbsql.key({'sql': t, 'type': 'text', 'wanted': 'time'}) }}
    WHEN nbsql__wanted = 'time' OR nbsql__type IN ('time', 'instant') THEN {{ nbsql.key({'sql': x, 'type': 'number', 'wanted': 'time'}) }}
    WHEN nbsql__type = 'boolean' THEN CASE nbsql__x WHEN 1 THEN nbsql__true WHEN 0 THEN nbsql__false END
    WHEN nbsql__wanted = 'boolean' THEN {{ nbsql.boolean_key("coalesce(nbsql__t, replace(CAST(" ~ nbsql.finite(x) ~ " AS VARCHAR), '.0', ''))") }}
    WHEN nbsql__type = 'integer' THEN nbsql__t
    {#- A DOUBLE has no text here, so it has no long key. #}
    WHEN nbsql__type = 'number' THEN coalesce(CASE WHEN nbsql__exact THEN {{ nbsql.long_key(t, x, nbsql.long_digits('DECIMAL')) }} END,
        {{ nbsql.number_key('coalesce(nbsql__t, CAST(nbsql__x AS VARCHAR))', x) }})
    WHEN nbsql__wanted = 'number' THEN coalesce(
        CASE WHEN nbsql__exact THEN {{ nbsql.long_key('trim(nbsql__t)', 'TRY_CAST(nbsql__t AS DOUBLE)', nbsql.long_digits('text')) }} END,
        {{ nbsql.key({'sql': t, 'type': 'text', 'wanted': 'number'}) }})
    ELSE {{ nbsql.nfc(t) }} END;

CREATE OR REPLACE MACRO nbsql_time_part(nbsql__part, nbsql__x) AS CAST(CASE nbsql__part
    {%- for part in ['month', 'weekday', 'hour'] %}
    WHEN '{{ part }}' THEN {{ nbsql.time_part(part, nbsql.from_epoch(x)) }}
    {%- endfor %} END AS VARCHAR);

CREATE OR REPLACE MACRO nbsql_names(nbsql__names) AS
    CASE WHEN typeof(nbsql__names) = 'VARCHAR' THEN [CAST(nbsql__names AS VARCHAR)] ELSE TRY_CAST(nbsql__names AS VARCHAR[]) END;
CREATE OR REPLACE MACRO nbsql_identifier(nbsql__name) AS '"' || replace(nbsql__name, '"', '""') || '"';
CREATE OR REPLACE MACRO nbsql_literal(nbsql__text) AS
    coalesce('''' || replace(replace(nbsql__text, '''', ''''''), chr(0), ''' || chr(0) || ''') || '''', 'CAST(NULL AS VARCHAR)');

CREATE OR REPLACE MACRO nbsql_csv_cells(nbsql__source) AS TABLE
SELECT nbsql__name AS name, trim(nbsql__cell) AS cell FROM query(CASE WHEN regexp_matches(lower(nbsql__source), '[.][ct]sv([.](gz|zst))?$')
    THEN 'UNPIVOT read_csv(' || nbsql_literal(nbsql__source) || ', all_varchar = true) ON COLUMNS(*) INTO NAME nbsql__name VALUE nbsql__cell'
    ELSE 'SELECT NULL::VARCHAR AS nbsql__name, NULL::VARCHAR AS nbsql__cell WHERE false' END);

CREATE OR REPLACE MACRO nbsql_describe(nbsql__source) AS TABLE
SELECT name, nbsql_type(declared) AS type, place, declared, false AS category,
    CASE type{% for type, family in nbsql.families().items() %} WHEN '{{ type }}' THEN '{{ family }}'{% endfor %} END AS family
FROM (
    {#- A column's name and type take on its collation. #}
    SELECT {{ nbsql.plain_text('unnest(names)') }} AS name, generate_subscripts(names, 1) AS place, {{ nbsql.plain_text('unnest(declared)') }} AS declared
    FROM (
        SELECT list_value(UNPACK(alias(COLUMNS(*)))) AS names, list_value(UNPACK(typeof(COLUMNS(*)))) AS declared
        FROM (SELECT first(COLUMNS(*)) FROM (FROM query_table(nbsql__source) LIMIT 0))
    )
);
{%- endmacro %}

{# A row's cells, as four lists in the order of its columns. #}
{% macro cell_lists() -%}
{% for name, reader in {'texts': 'text', 'reals': 'real', 'lists': 'list', 'amounts': 'amounts'}.items() -%}
list_value(UNPACK(nbsql_{{ reader }}({{ nbsql.carried_all('') }}))) AS nbsql__{{ name }}{{ ',\n        ' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}

{# `reader` is a struct from nbsql_readers, which says where a column is and how to read it. #}
{% macro cell(reader) %}nbsql__texts[{{ reader }}.place], nbsql__reals[{{ reader }}.place]{% endmacro %}
{% macro cell_number(reader, cell=none) %}nbsql_number({{ cell or nbsql.cell(reader) }}, {{ reader }}.type, {{ reader }}.wanted){% endmacro %}
{% macro cell_key(reader, cell=none) -%}
nbsql_key({{ cell or nbsql.cell(reader) }}, {{ reader }}.type, {{ reader }}.wanted, {{ reader }}.yes, {{ reader }}.no, {{ reader }}.exact)
{%- endmacro %}

{# nbsql.feature_tokens for settings that are only known when the query runs: each attribute of `f` is SQL. `documents` has
   the columns `keep`, text, list and amounts. #}
{% macro any_tokens(name, documents, keep, f) -%}
{{ name }}_words AS (
    SELECT {{ keep }}, amounts, CASE WHEN {{ f.type }} IN ('list', 'map') THEN list WHEN {{ f.token_pattern }} IS NULL THEN {{ nbsql.words('folded') }}
        ELSE {{ nbsql.matches('folded', f.token_pattern) }} END AS doc
    FROM (SELECT *, {{ nbsql.folded('text') }} AS folded FROM {{ documents }})
),
{{ nbsql.token_rows(name, keep, '(' ~ f.type ~ " = 'map')", f.reading ~ ' IS NOT NULL', f.shortest, f.ngrams, f.amount ~ " <> 'count'", f.amount ~ " = 'unit'") }}
{%- endmacro %}
