{# How a cell is read when its column's type is not known. These expressions bind on any type, and choose by typeof,
   which DuckDB folds away. They make a cell a `text` and a finite number `x`, to which the formulas of
   sql/read/values.sql then apply. A `reader` has SQL for the fields of a row of nbsql_readers. #}

{# These four are repeated for every column of the source, so each is kept to a few tests. #}
{% macro cell_text(cell) -%}
{{ nbsql.nfc(nbsql.uncollated('CASE WHEN typeof(' ~ cell ~ ") = 'BLOB' THEN " ~ nbsql.unmarked_text(cell) ~ ' ELSE CAST(' ~ cell ~ ' AS VARCHAR) END', '')) }}
{%- endmacro %}

{% macro cell_real(cell) -%}
CASE
    WHEN typeof({{ cell }}) IN ('DOUBLE', 'FLOAT') THEN {{ nbsql.finite('TRY_CAST(' ~ cell ~ ' AS DOUBLE)') }}
    WHEN {{ nbsql.has_type(cell, ['integer', 'number', 'boolean']) }} THEN TRY_CAST({{ cell }} AS DOUBLE)
    WHEN typeof({{ cell }}) = 'TIMESTAMP WITH TIME ZONE' THEN epoch(TRY_CAST({{ cell }} AS TIMESTAMPTZ))
    WHEN {{ nbsql.has_type(cell, ['time']) }} THEN epoch(TRY_CAST({{ cell }} AS TIMESTAMP))
END
{%- endmacro %}

{% macro cell_list(cell) -%}
CASE
    WHEN ends_with(typeof({{ cell }}), ']') THEN TRY_CAST({{ cell }} AS VARCHAR[])
    WHEN starts_with(typeof({{ cell }}), 'MAP') THEN map_keys(TRY_CAST({{ cell }} AS MAP(VARCHAR, DOUBLE)))
END
{%- endmacro %}

{% macro cell_amounts(cell) -%}
CASE
    WHEN starts_with(typeof({{ cell }}), 'MAP') THEN map_values(TRY_CAST({{ cell }} AS MAP(VARCHAR, DOUBLE)))
    WHEN {{ nbsql.lists_numbers(cell) }} THEN TRY_CAST({{ cell }} AS DOUBLE[])
END
{%- endmacro %}

{# Whether a cell's type is among `types`, or is a list of decimals. A regular expression would be compiled anew for each column. #}
{% macro has_type(cell, types) -%}
contains('|{{ nbsql.each(types, nbsql.type_names().get) | sum(start=[]) | join('|') | upper }}|', concat('|', split_part(typeof({{ cell }}), '(', 1), '|'))
{%- endmacro %}

{# Whether a cell is a list that may hold numbers. #}
{% macro lists_numbers(cell) %}(ends_with(typeof({{ cell }}), ']') AND typeof({{ cell }}) <> 'VARCHAR[]'){% endmacro %}

{# As nbsql.number. `stated` is SQL for nbsql.stated of the text. #}
{% macro cell_number(text, stated, x, reader) -%}
CASE
    WHEN {{ reader.wanted }} IN ('time', 'clock') AND {{ reader.type }} IN ('integer', 'number') THEN {{ nbsql.no_number(x, none) }}
    WHEN {{ reader.type }} NOT IN ('text', 'enum', 'clock', 'other') THEN {{ x }}
    {%- for wanted in ['time', 'clock', 'boolean'] %}
    WHEN {{ reader.wanted }} = '{{ wanted }}' THEN {{ nbsql.number({'sql': text, 'stated': stated, 'type': 'text', 'wanted': wanted}) }}
    {%- endfor %}
    ELSE {{ nbsql.number({'sql': text, 'stated': stated, 'type': 'text', 'wanted': 'number'}) }}
END
{%- endmacro %}

{# As nbsql.key, but a key that is wanted as a boolean has yet to go through nbsql.boolean_key. Where a time is wanted,
   `x` is from nbsql.cell_number. #}
{% macro cell_key(text, stated, x, reader) -%}
CASE
    WHEN {{ reader.wanted }} = 'time' OR {{ reader.type }} IN ('time', 'instant')
        THEN {{ nbsql.time_key(nbsql.from_epoch(x)) }}
    WHEN {{ reader.type }} = 'boolean' THEN CASE {{ x }} WHEN 1 THEN {{ reader.yes }} WHEN 0 THEN {{ reader.no }} END
    WHEN {{ reader.type }} = 'integer' THEN {{ text }}
    WHEN {{ reader.type }} = 'number' AND abs({{ x }}) >= 1e100 THEN {{ nbsql.exponent_key(text) }}
    WHEN {{ reader.type }} = 'number' THEN coalesce(
        CASE WHEN {{ reader.keeps_digits }} THEN {{ nbsql.long_key(text, x, nbsql.long_digits('DECIMAL')) }} END,
        {{ nbsql.number_key(text, x) }})
    WHEN {{ reader.wanted }} = 'number' THEN coalesce(
        CASE
            WHEN {{ reader.keeps_digits }}
                THEN {{ nbsql.long_key('trim(' ~ text ~ ')', 'TRY_CAST(' ~ text ~ ' AS DOUBLE)', nbsql.long_digits('text')) }}
        END,
        {{ nbsql.key({'sql': text, 'stated': stated, 'type': 'text', 'wanted': 'number'}) }})
    ELSE {{ text }}
END
{%- endmacro %}

{# SQL for each field that these macros and those of tokens.sql may ask of a struct or a row. #}
{% macro fields(struct) %}
    {% set found = {} %}
    {% for name in ['type', 'wanted', 'yes', 'no', 'keeps_digits', 'place', 'token_pattern', 'reading', 'shortest', 'ngrams', 'counted_as'] %}
        {% do found.update({name: (struct and struct ~ '.') ~ name}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# A struct of some columns, under their own names. #}
{% macro struct_of(names) %}struct_pack("{{ names.split() | join('", "') }}"){% endmacro %}

{# A class from its key, in the type of `sample`. A label's collation is no part of its type, and going through BLOB
   sheds it. #}
{% macro runtime_label(key, sample) -%}
cast_to_type(
    CASE
        WHEN typeof({{ sample }}) = 'TIMESTAMP WITH TIME ZONE'
            THEN CAST(CAST({{ key }} AS TIMESTAMP) AS VARCHAR) || '+00'
        ELSE {{ nbsql.plain_text(key) }}
    END,
    replace_type(replace_type({{ sample }}, NULL::VARCHAR, NULL::BLOB), NULL::BLOB, NULL::VARCHAR))
{%- endmacro %}
