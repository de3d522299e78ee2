{# The spelling that most engines share. #}

{% macro default__identifier(name) %}"{{ name | replace('"', '""') }}"{% endmacro %}
{% macro default__literal(text) %}'{{ text | replace("'", "''") }}'{% endmacro %}

{# The text with each control character, but for tabs and line feeds, spelt as `form` formats its code. A printed query
   must not send a value's escape codes to a terminal. #}
{% macro spelt_controls(text, form) %}
    {% if text.isprintable() %}{{ return(text) }}{% endif %}
    {% set spelt = [text] %}
    {% for first, characters in nbsql.control_characters() %}
        {% for character in characters %}
            {% if character in text %}{% do spelt.append(spelt.pop().replace(character, form % (first + loop.index0))) %}{% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(spelt[0]) }}
{% endmacro %}

{# Those characters in runs, each after the code of its first. dbt 2.0 cannot make a character from its code. #}
{% macro control_characters() %}
    {{ return([
        (0, '\u0000\u0001\u0002\u0003\u0004\u0005\u0006\u0007\u0008'),
        (11, '\u000b\u000c\u000d\u000e\u000f\u0010\u0011\u0012\u0013\u0014\u0015\u0016\u0017\u0018\u0019\u001a\u001b\u001c\u001d\u001e\u001f'),
        (127, '\u007f\u0080\u0081\u0082\u0083\u0084\u0085\u0086\u0087\u0088\u0089\u008a\u008b\u008c\u008d\u008e\u008f'),
        (144, '\u0090\u0091\u0092\u0093\u0094\u0095\u0096\u0097\u0098\u0099\u009a\u009b\u009c\u009d\u009e\u009f'),
    ]) }}
{% endmacro %}

{# An exponent makes the constant a double; without one it would be a decimal. #}
{% macro default__real(digits) %}{{ digits }}{{ '' if 'e' in digits else 'e0' }}{% endmacro %}
{% macro default__as_text(x) %}CAST({{ x }} AS VARCHAR){% endmacro %}
{# The same for a column of any type, where the text need only tell values apart. #}
{% macro default__any_text(x, type) %}{{ nbsql.as_text(x) }}{% endmacro %}
{% macro default__as_integer(x) %}CAST({{ x }} AS INT){% endmacro %}
{% macro default__as_real(x) %}CAST({{ x }} AS DOUBLE){% endmacro %}
{% macro default__parsed_real(text, name) %}{{ nbsql.as_real(text) }}{% endmacro %}
{% macro default__type_aliases() %}{{ return({}) }}{% endmacro %}
{% macro default__label_rank(label, type) %}{{ nbsql.as_real('NULL') }}{% endmacro %}

{% macro default__bin_number(text) %}{{ nbsql.as_integer(text) }}{% endmacro %}

{# A double's text, in the fewest digits that give that double back. Most engines write it so already. #}
{% macro default__fewest_digits(text) %}{{ text }}{% endmacro %}

{# A number's text with 18 decimals. #}
{% macro default__fixed_point(text) %}{{ nbsql.as_text('CAST(' ~ text ~ ' AS DECIMAL(38, 18))') }}{% endmacro %}

{# The `least` or `greatest` of the items that are not NULL. #}
{% macro default__extreme(which, items) %}{{ which }}(NULL, {{ items }}){% endmacro %}

{% macro default__exponential(x) %}exp({{ x }}){% endmacro %}

{# A factor that may be taken as zero when its size is `below` that. #}
{% macro default__flushed(x, below) %}({{ x }}){% endmacro %}
{# The same for a positive factor that must stay positive: it may be taken as 1e-100 when it is less. #}
{% macro default__raised(x) %}{{ x }}{% endmacro %}

{# Up to 15 digits, as a whole number whose sum cannot overflow. #}
{% macro default__from_hex(digits) %}CAST('0x' || {{ digits }} AS BIGINT){% endmacro %}

{# Every engine ranks NaN above infinity. #}
{% macro default__is_finite(x) %}abs({{ x }}) <= 1.7976931348623157e308{% endmacro %}
{% macro default__is_usual(x) %}{{ nbsql.is_finite(x) }} AND {{ x }} BETWEEN -1e100 AND 1e100{% endmacro %}
{% macro default__stable_moments(x) %}{{ return(none) }}{% endmacro %}
{% macro default__about_distinct(x) %}approx_count_distinct({{ x }}){% endmacro %}
{% macro default__parsed_time(text, zoned) %}CAST({{ text }} AS {{ 'TIMESTAMPTZ' if zoned else 'TIMESTAMP' }}){% endmacro %}
{# Plain SQL cannot raise an error, but a failed cast quotes its input. #}
{% macro default__fail(message) %}{{ nbsql.as_real("'nbsql: ' || " ~ message) }}{% endmacro %}
{% macro default__time_part(part, x) -%}
{{ nbsql.as_integer('extract(' ~ nbsql.time_fields()[part] ~ ' FROM ' ~ x ~ ')') }}
{%- endmacro %}

{% macro default__nfc_up_front() %}{{ return(false) }}{% endmacro %}
{% macro default__lower_case(x) %}lower({{ x }}){% endmacro %}
{% macro default__uncollated(x, declared) %}{{ x }}{% endmacro %}
{% macro default__plain_text(x) %}{{ x }}{% endmacro %}
{% macro default__bytewise(x) %}{{ x }}{% endmacro %}
{% macro default__is_ascii(x) %}octet_length({{ x }}) = length({{ x }}){% endmacro %}
{% macro default__md5_hex(text) %}md5({{ text }}){% endmacro %}
{# The first, second or third of the pieces that | divides a text into, or '' if it has fewer. #}
{% macro default__piece(text, position) %}split_part({{ text }}, '|', {{ position }}){% endmacro %}
{% macro default__substitute(x, pattern, replacement) -%}
regexp_replace({{ x }}, {{ nbsql.literal(pattern) }}, {{ nbsql.literal(replacement) }}, 'g')
{%- endmacro %}
{# Ranges in hexadecimal, such as 'ad 200b-200d', for the inside of a character class. #}
{% macro default__code_points(ranges) %}{{ nbsql.character_ranges(ranges, java=true) }}{% endmacro %}
{% macro default__own_pattern(pattern) %}{{ pattern }}{% endmacro %}
{% macro default__foreign_syntax() %}{{ return([]) }}{% endmacro %}

{# A list, from its items with commas between them; and from any number of items. #}
{% macro default__listing(items) %}ARRAY[{{ items }}]{% endmacro %}
{% macro default__list_of(items) %}{{ nbsql.listing(items | join(', ')) }}{% endmacro %}
{% macro default__reals(numbers) %}{{ nbsql.list_of(nbsql.each(numbers or [0], nbsql.real)) }}{% endmacro %}
{% macro default__joined(list) %}array_to_string({{ list }}, ' '){% endmacro %}
{% macro default__text_list(list) %}CAST({{ list }} AS VARCHAR[]){% endmacro %}
{# The column `name` as a list of doubles. `x` is a list or, in another `family`, text such as [0.1, 0.2]. #}
{% macro default__real_list(x, name, family) -%}
{{ nbsql.refuse('Column "' ~ name ~ '" is an embedding, which only DuckDB and PostgreSQL can read. Name it in exclude or, if its lists are tokens, give it the kind multinomial.') }}
{%- endmacro %}
{% macro default__no_texts() %}{{ nbsql.text_list('ARRAY[]') }}{% endmacro %}
{# An aggregate: the list of x, by place. #}
{% macro default__in_order(x, place) %}array_agg({{ x }} ORDER BY {{ place }}){% endmacro %}
{% macro default__size(list) %}cardinality({{ list }}){% endmacro %}

{% macro default__struct_field(struct, name) %}({{ struct }}).{{ nbsql.identifier(name) }}{% endmacro %}
{# Formats for what sql/read/objects.sql does with JSON, or none if nbsql reads no JSON on this engine.
     cast                          an object or a map as JSON
     parse                         text as JSON
     is_object, has_only_numbers   tests of a value
     fields, nodes                 the lists of an object's keys, and of its values
     list, map                     the text of an array as a list of texts, and that of an object as a map to counts
     text_at                       no format, but a macro for the text of the value under some keys #}
{% macro default__json_spellings() %}{{ return(none) }}{% endmacro %}

{% macro default__unnest(names, lists) -%}
{% for name in names %}unnest({{ lists[loop.index0] }}) AS {{ name }}{{ ', ' if not loop.last else '' }}{% endfor %}
{%- endmacro %}
{% macro default__unnesting(names, lists) %}{% endmacro %}

{# A SELECT of one row or more, each a list of constants. #}
{% macro default__constant_rows(names, rows) -%}
SELECT * FROM (VALUES{% for row in rows %}{{ '' if loop.first else ',' }}
        ({{ row | join(', ') }}){% endfor %}
    ) AS nbsql_values({{ names | join(', ') }})
{%- endmacro %}

{% macro default__set_id(columns) %}GROUPING({{ columns | join(', ') }}){% endmacro %}
{% macro default__row_id(job, features) %}row_number() OVER (){% endmacro %}
{% macro default__any_row_id() %}{% endmacro %}
{% macro default__once_per_id(relation) %}{{ relation }}{% endmacro %}
{% macro default__crowded(columns) %}{{ return(false) }}{% endmacro %}
{% macro default__carry_all(alias) %}{{ alias }}.*{% endmacro %}
{% macro default__carried_all(alias) %}{{ alias }}.*{% endmacro %}
{# A query less these columns, where carried_all cannot leave them out. #}
{% macro default__all_but(query, names) %}{{ query }}{% endmacro %}

{% macro default__stored(yes) %}{{ 'MATERIALIZED ' if yes else 'NOT MATERIALIZED ' }}{% endmacro %}
{# Whether a CTE can be made to run only once, and what its WHERE needs for that beside nbsql.stored. #}
{% macro default__can_store() %}{{ return(true) }}{% endmacro %}
{% macro default__storing_condition() %}{% endmacro %}
{# A query whose last column is the text of a plan, and whether such a plan may give other rows each time. #}
{% macro default__plan_of(query) %}EXPLAIN {{ query }}{% endmacro %}
{% macro default__is_unsteady(plan) %}{{ return(true) }}{% endmacro %}
{% macro default__copies_ctes() %}{{ return(false) }}{% endmacro %}
{% macro default__vectorised() %}{{ return(false) }}{% endmacro %}
{% macro default__fence() %}{% endmacro %}
{# A small CTE, to follow JOIN. #}
{% macro default__for_workers(relation, columns, alias) %}{{ relation }} AS {{ alias }}{% endmacro %}
{# Into how many queries grouping sets should be split. #}
{% macro default__scans_at_once() %}{{ return(1) }}{% endmacro %}
{# A hint that the tables of these aliases, and of these lookups, are small. #}
{% macro default__small(aliases, lookups) %}{% endmacro %}

{# Settings of a connection that would change results: each name, and a condition that holds if it is set so. #}
{% macro default__unfit_settings() %}{{ return({}) }}{% endmacro %}

{# Past any of these the long plan is used: joins in one query, features x classes, and cells in the lookups. #}
{% macro default__wide_limits() %}{{ return({'joins': 150, 'terms': 4000, 'cells': 30000000}) }}{% endmacro %}
