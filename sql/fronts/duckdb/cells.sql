{# A SQL macro cannot see a table's columns when it is written, so it reads every column with expressions that bind
   on any type, and chooses among them by typeof, which DuckDB folds away. A scalar cell becomes a text `t` and a
   finite number `x`; the macros of sql/read then apply to those. A reader `r` is a struct from nbsql_readers. #}

{% macro type_pattern(types) -%}
'^({% for type in types %}{{ nbsql.type_names()[type] | join('|') | upper }}{{ '|' if not loop.last else '' }}{% endfor %})\b'
{%- endmacro %}

{% macro runtime_type(declared) -%}
CASE WHEN regexp_matches({{ declared }}, '^STRUCT.*\]$|\]\[.*\]$') THEN 'unusable'
        WHEN ends_with({{ declared }}, ']') THEN 'list'
        WHEN {{ declared }} = 'TIMESTAMP WITH TIME ZONE' THEN 'instant'
        {%- for type in nbsql.type_names() %}
        WHEN regexp_matches({{ declared }}, {{ nbsql.type_pattern([type]) }}) THEN '{{ type }}'
        {%- endfor %} ELSE 'other' END
{%- endmacro %}

{# nbsql_columns, of nbsql_source_rows. #}
{% macro runtime_columns() -%}
nbsql_columns AS MATERIALIZED (
    SELECT name, {{ nbsql.runtime_type('declared') }} AS type, place, declared, tag, false AS category,
        CASE type{% for type, family in nbsql.families().items() %} WHEN '{{ type }}' THEN '{{ family }}'{% endfor %} END AS family
    FROM (
        {#- A column's name and type take on its collation. #}
        SELECT {{ nbsql.plain_text('unnest(names)') }} AS name, generate_subscripts(names, 1) AS place, {{ nbsql.plain_text('unnest(declared)') }} AS declared,
            unnest(tags) AS tag
        FROM (
            SELECT list_value(UNPACK(alias(COLUMNS(*)))) AS names, list_value(UNPACK(typeof(COLUMNS(*)))) AS declared, list_value(UNPACK({{ nbsql.cell_tag('COLUMNS(*)') }})) AS tags
            FROM (SELECT first(COLUMNS(*)) FROM (FROM nbsql_source_rows LIMIT 0))
        )
    )
)
{%- endmacro %}

{# A text that tells a column from the others. Unlike alias(), DuckDB folds it to a constant. #}
{% macro cell_tag(c) %}typeof(struct_pack({{ c }})){% endmacro %}

{# These four are expanded for every column of the source, so each is kept to a test or two. #}
{% macro cell_text(c) %}{{ nbsql.nfc(nbsql.uncollated('CAST(' ~ c ~ ' AS VARCHAR)', '')) }}{% endmacro %}

{% macro cell_real(c) -%}
CASE WHEN typeof({{ c }}) IN ('DOUBLE', 'FLOAT') THEN {{ nbsql.finite('TRY_CAST(' ~ c ~ ' AS DOUBLE)') }}
            WHEN regexp_matches(typeof({{ c }}), {{ nbsql.type_pattern(['integer', 'number', 'boolean']) }} || '[^\]]*$') THEN TRY_CAST({{ c }} AS DOUBLE)
            WHEN typeof({{ c }}) = 'TIMESTAMP WITH TIME ZONE' THEN epoch(TRY_CAST({{ c }} AS TIMESTAMPTZ))
            WHEN regexp_matches(typeof({{ c }}), {{ nbsql.type_pattern(['time']) }} || '$') THEN epoch(TRY_CAST({{ c }} AS TIMESTAMP)) END
{%- endmacro %}

{% macro cell_list(c) -%}
CASE WHEN ends_with(typeof({{ c }}), ']') THEN TRY_CAST({{ c }} AS VARCHAR[])
            WHEN starts_with(typeof({{ c }}), 'MAP') THEN map_keys(TRY_CAST({{ c }} AS MAP(VARCHAR, DOUBLE))) END
{%- endmacro %}

{% macro cell_amounts(c) %}CASE WHEN starts_with(typeof({{ c }}), 'MAP') THEN map_values(TRY_CAST({{ c }} AS MAP(VARCHAR, DOUBLE))) END{% endmacro %}

{% macro cell_number(t, x, r) -%}
CASE WHEN {{ r.wanted }} = 'time' AND {{ r.type }} IN ('integer', 'number') THEN {{ nbsql.no_number(x, none) }}
            WHEN {{ r.type }} NOT IN ('text', 'enum', 'other') THEN {{ x }}
            {%- for wanted in ['time', 'boolean'] %}
            WHEN {{ r.wanted }} = '{{ wanted }}' THEN {{ nbsql.number({'sql': t, 'type': 'text', 'wanted': wanted}) }}
            {%- endfor %}
            ELSE {{ nbsql.number({'sql': t, 'type': 'text', 'wanted': 'number'}) }} END
{%- endmacro %}

{# A key that is wanted as a boolean has yet to go through nbsql.boolean_key. Where a time is wanted, x is from nbsql.cell_number. #}
{% macro cell_key(t, x, r) -%}
CASE WHEN {{ r.wanted }} = 'time' OR {{ r.type }} IN ('time', 'instant') THEN {{ nbsql.time_key(nbsql.from_epoch(x)) }}
            WHEN {{ r.type }} = 'boolean' THEN CASE {{ x }} WHEN 1 THEN {{ r.yes }} WHEN 0 THEN {{ r.no }} END
            WHEN {{ r.type }} = 'integer' THEN {{ t }}
            WHEN {{ r.type }} = 'number' AND abs({{ x }}) >= 1e100 THEN {{ nbsql.exponent_key(t) }}
            WHEN {{ r.type }} = 'number' THEN coalesce(CASE WHEN {{ r.keeps_digits }} THEN {{ nbsql.long_key(t, x, nbsql.long_digits('DECIMAL')) }} END, {{ nbsql.number_key(t, x) }})
            WHEN {{ r.wanted }} = 'number' THEN coalesce(
                CASE WHEN {{ r.keeps_digits }} THEN {{ nbsql.long_key('trim(' ~ t ~ ')', 'TRY_CAST(' ~ t ~ ' AS DOUBLE)', nbsql.long_digits('text')) }} END,
                {{ nbsql.key({'sql': t, 'type': 'text', 'wanted': 'number'}) }})
            ELSE {{ t }} END
{%- endmacro %}

{# The fields of the struct `name`, for an argument `r`. #}
{% macro fields(name) %}
    {% set found = {} %}
    {% for field in ['type', 'wanted', 'yes', 'no', 'keeps_digits'] %}{% do found.update({field: name ~ '.' ~ field}) %}{% endfor %}
    {{ return(found) }}
{% endmacro %}

{# A class from its key, in the type of `sample`. #}
{% macro runtime_label(key, sample) -%}
cast_to_type(CASE WHEN typeof({{ sample }}) = 'TIMESTAMP WITH TIME ZONE' THEN CAST(CAST({{ key }} AS TIMESTAMP) AS VARCHAR) || '+00' ELSE {{ nbsql.plain_text(key) }} END,
        {#- A label's collation is no part of its type: going through BLOB sheds it. #}
        replace_type(replace_type({{ sample }}, NULL::VARCHAR, NULL::BLOB), NULL::BLOB, NULL::VARCHAR))
{%- endmacro %}

{% macro runtime_words(folded, list, f) -%}
CASE WHEN {{ f.type }} IN ('list', 'map') THEN {{ list }} WHEN {{ f.token_pattern }} IS NULL THEN {{ nbsql.words(folded) }}
        WHEN {{ f.token_pattern }} = '{{ nbsql.symbols_pattern() }}' THEN {{ nbsql.words_and_symbols(folded) }}
        ELSE {{ nbsql.matches(folded, f.token_pattern) }} END
{%- endmacro %}

{% macro reads_as(f, reading) %}({{ f.reading }} IS NOT DISTINCT FROM '{{ reading }}'){% endmacro %}

{# nbsql.feature_tokens for settings that are only known when the query runs: each attribute of `f` is SQL. `documents` has
   the columns `keep`, text, list and amounts. #}
{% macro runtime_tokens(name, documents, keep, f) -%}
{{ name }}_words AS (
    SELECT {{ keep }}, amounts, {{ nbsql.runtime_words('folded', 'list', f) }} AS doc
    FROM (SELECT *, {{ nbsql.folded('text') }} AS folded FROM {{ documents }})
),
{{ nbsql.token_rows(name, keep, '(' ~ f.type ~ " = 'map')", nbsql.reads_as(f, 'characters'), nbsql.reads_as(f, 'ends'), f.shortest, f.ngrams, f.amount ~ " <> 'count'", f.amount ~ " = 'unit'") }}
{%- endmacro %}
