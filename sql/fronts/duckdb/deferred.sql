{# While nbsql.compiled_query is rendered, each macro deferred__<name> takes the place of <name>. These are the macros that look
   up a source's columns or build a list, which cannot be done with a stand-in. A `reader` is a row of nbsql_readers. #}

{% macro deferred__channels(outline) %}{{ return(outline.channels) }}{% endmacro %}
{% macro deferred__blocks(feature) %}{{ return(feature.blocks) }}{% endmacro %}
{% macro deferred__scored_embeddings(outline) %}{{ return([]) }}{% endmacro %}
{% macro deferred__stand_ins(source, kept) %}{{ return({}) }}{% endmacro %}
{% macro deferred__kept_beside(job, long, picked, spread, more) %}{{ return(job.keep) }}{% endmacro %}

{# The same text. The script holds it once, however often a formula repeats it. #}
{% macro spelt_once(text) %}{{ text }}{% endmacro %}

{% macro deferred__group_key(source, outline) -%}
{% for reader in outline.by %}{{ '' if loop.first else " || '|' || " }}{{ nbsql.group_part(nbsql.compiled_cell(reader, true)) }}{% endfor %}{{ '' if outline.by | list else "''" }}
{%- endmacro %}

{% macro deferred__feature_input(source, outline, f) -%}
{% set column, number = 'nbsql_source.' ~ nbsql.identifier(f.reader.name), nbsql.spelt_once(nbsql.compiled_cell(f.reader, false)) -%}
{% if f.reads == 'tokens' -%}
    CASE WHEN {{ nbsql.cell_real(column) if f.reader.numeric else column }} IS NOT NULL
            THEN {'text': {{ nbsql.cell_text(column) }}, 'list': {{ nbsql.cell_list(column) }}, 'amounts': {{ nbsql.cell_amounts(column) }}} END
{%- elif f.reads == 'category' -%}
    {% set key = nbsql.runtime_time_part(nbsql.literal(f.reading), number, nbsql.literal(f.zone), nbsql.cell_text(column), nbsql.literal(f.reader.type))
        if f.has_reading else nbsql.compiled_cell(f.reader, true) -%}
    {{ 'coalesce(' ~ key ~ ', ' ~ nbsql.missing_key() ~ ')' if f.missing else key }}
{%- else -%}
    {% set x = nbsql.spelt_once(nbsql.clipped(number, nbsql.real(f.low), nbsql.real(f.high))) if f.has_bounds else number -%}
    {{ nbsql.at_least(x, nbsql.real(f.lowest), nbsql.literal(f.reader.name), nbsql.literal(f.kind)) if f.has_lowest else x }}
{%- endif %}
{%- endmacro %}

{% macro deferred__feature_tokens(source, outline, f, relation, keep, blanks) -%}
{{ nbsql.runtime_tokens('nbsql_tokens_' ~ f.i, '(SELECT ' ~ keep ~ ', nbsql__v' ~ f.i ~ '.* FROM ' ~ relation ~ ')', keep, {
    'type': nbsql.literal(f.reader.type), 'token_pattern': nbsql.literal(f.token_pattern), 'reading': nbsql.literal(f.reading),
    'shortest': f.shortest | string, 'ngrams': f.ngrams | string, 'counted_as': nbsql.literal(f.amount)}) }}
{%- endmacro %}

{# A column's key or its number. The usual types need none of the general formulas of sql/runtime/cells.sql. #}
{% macro compiled_cell(reader, as_key) -%}
{% set column = 'nbsql_source.' ~ nbsql.identifier(reader.name) -%}
{% set text, x = nbsql.spelt_once(nbsql.cell_text(column)), nbsql.spelt_once(nbsql.cell_real(column)) -%}
{% set stated = nbsql.spelt_once(nbsql.stated(text)) -%}
{% set fields = {'type': nbsql.literal(reader.type), 'wanted': nbsql.literal(reader.wanted), 'yes': nbsql.literal(reader.yes), 'no': nbsql.literal(reader.no),
    'keeps_digits': reader.keeps_digits | string} -%}
{% set is_number = reader.wanted == 'number' and (reader.type == 'integer' or reader.type == 'number') -%}
{% if not as_key %}{{ nbsql.finite(nbsql.as_real(column)) if is_number else nbsql.cell_number(text, stated, x, fields) }}
{%- elif reader.type == 'text' and reader.wanted == 'text' or reader.type == 'integer' and is_number %}{{ text }}
{%- elif reader.wanted == 'time' %}{{ nbsql.time_key(nbsql.from_epoch(nbsql.spelt_once(nbsql.cell_number(text, stated, x, fields)))) }}
{%- elif reader.wanted == 'boolean' %}{{ nbsql.boolean_key(nbsql.spelt_once(nbsql.cell_key(text, stated, x, fields))) }}
{%- else %}{{ nbsql.cell_key(text, stated, x, fields) }}{% endif %}
{%- endmacro %}
