{# PostgreSQL would cut a longer name short without a word, and two names could become one. #}
{% macro postgres__identifier(name) -%}
{% if name.encode('utf-8') | length > 63 -%}
{{ nbsql.refuse('The name "' ~ name ~ '" is longer than the 63 bytes that PostgreSQL allows.') }}
{%- endif %}{{ nbsql.default__identifier(name) }}
{%- endmacro %}

{# An E string means the same whatever standard_conforming_strings is. #}
{% macro postgres__literal(text) -%}
{% if '\u0000' in text %}{{ nbsql.refuse('PostgreSQL cannot hold text with a NUL character.') }}{% endif -%}
{% set escaped = nbsql.spelt_controls(text | replace('\\', '\\\\'), '\\u%04x') -%}
{{ 'E' if '\\' in escaped else '' }}{{ nbsql.default__literal(escaped) }}
{%- endmacro %}

{% macro postgres__real(digits) %}CAST({{ digits }} AS FLOAT8){% endmacro %}
{% macro postgres__as_text(x) %}CAST({{ x }} AS TEXT){% endmacro %}
{% macro postgres__as_real(x) %}CAST({{ x }} AS FLOAT8){% endmacro %}
{% macro postgres__type_aliases() %}{{ return({'json': 'map', 'jsonb': 'map'}) }}{% endmacro %}
{% macro postgres__column_listing(relation) -%}
SELECT CAST(a.attname AS TEXT) AS name, CASE WHEN t.typtype = 'e' THEN 'enum' WHEN t.typtype = 'c' THEN 'record' ELSE format_type(coalesce(nullif(t.typbasetype, 0), t.oid), NULL) END AS type
FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = a.atttypid
WHERE a.attrelid = CAST({{ nbsql.literal(relation if relation is string else relation.render()) }} AS REGCLASS) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum
{%- endmacro %}
{% macro postgres__label_rank(label, type) -%}
{{ nbsql.as_real('array_position(enum_range(' ~ label ~ '), ' ~ label ~ ')' if type == 'enum' else 'NULL') }}
{%- endmacro %}

{# exp raises an error where its result would underflow. #}
{% macro postgres__exponential(x) %}CASE WHEN {{ x }} < -700 THEN 0 ELSE exp({{ x }}) END{% endmacro %}
{# So does a product. Adding a number and taking it away leaves either zero or at least a unit in its last place. #}
{% macro postgres__flushed(x, below) -%}
{% set grain = nbsql.real(below | float * 1.0e+16) -%}
({{ x }} + {{ grain }} - {{ grain }})
{%- endmacro %}
{% macro postgres__is_usual(x) %}abs({{ x }}) <= 1e100{% endmacro %}
{% macro postgres__raised(x) %}greatest({{ x }}, {{ nbsql.real(1.0e-100) }}){% endmacro %}
{% macro postgres__from_hex(digits) %}CAST(CAST('x' || {{ digits }} AS BIT(60)) AS BIGINT){% endmacro %}
{% macro postgres__about_distinct(x) %}count(DISTINCT {{ x }}){% endmacro %}
{% macro postgres__utc(x, type) -%}
CASE WHEN isfinite({{ x }}) THEN {% if type == 'instant' %}{{ x }} AT TIME ZONE 'UTC'
    {%- elif type == 'either_time' %}{{ nbsql.from_epoch(nbsql.epoch(x)) }}{% else %}CAST({{ x }} AS TIMESTAMP){% endif %} END
{%- endmacro %}
{% macro postgres__local(x, zone) %}(({{ x }}) AT TIME ZONE 'UTC' AT TIME ZONE ({{ zone }})){% endmacro %}
{% macro postgres__epoch(x) %}CAST(extract(epoch FROM {{ x }}) AS FLOAT8){% endmacro %}
{% macro postgres__from_epoch(x) %}(to_timestamp({{ x }}) AT TIME ZONE 'UTC'){% endmacro %}

{# A cast would follow the session's DateStyle. #}
{% macro postgres__time_text(x) %}rtrim(rtrim(to_char({{ x }}, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.'){% endmacro %}

{% macro postgres__nfc(x) %}CASE WHEN {{ nbsql.is_ascii(x) }} THEN {{ x }} ELSE normalize({{ x }}, NFC) END{% endmacro %}

{# ICU makes the result independent of the database's locale. It maps the two capitals by context; DuckDB does not. #}
{% macro postgres__lower_case(x) -%}
(lower(translate({{ x }}, 'İΣ', 'iσ') COLLATE "und-x-icu") COLLATE "default")
{%- endmacro %}
{% macro postgres__uncollated(x, declared) %}({{ x }} COLLATE "default"){% endmacro %}
{% macro postgres__bytewise(x) %}{{ x }} COLLATE "C"{% endmacro %}

{# Under "C", \w and \d are ASCII, as in the other engines. #}
{% macro postgres__matches(x, pattern) -%}
CASE WHEN {{ x }} IS NOT NULL THEN ARRAY(SELECT nbsql__m[1] COLLATE "default"
            FROM regexp_matches({{ x }} COLLATE "C", '(' || {{ pattern }} || ')', 'g') AS nbsql__m) END
{%- endmacro %}
{% macro postgres__code_points(ranges) %}{{ nbsql.character_ranges(ranges, java=false) }}{% endmacro %}
{% macro postgres__token_regex() %}[{{ nbsql.single_characters() }}]|[{{ nbsql.word_characters() }}]+{% endmacro %}

{# There is no \p{...}, so each is written out: as ranges inside brackets, and otherwise with brackets of its own. #}
{% macro postgres__own_pattern(pattern) %}
    {% set pieces = pattern.replace('\\\\', '\\u005c').split('\\p{') %}
    {% set written = [pieces[0]] %}
    {% for piece in pieces[1:] %}
        {% set before = pieces[:loop.index] | join | replace('\\[', '') | replace('\\]', '') | replace('[:', '') | replace(':]', '') %}
        {% set name, _, rest = piece.partition('}') %}
        {% do written.append(('%s%s' if before.rfind('[') > before.rfind(']') else '[%s]%s') | format(nbsql.class_characters(name), rest)) %}
    {% endfor %}
    {{ return(written | join) }}
{% endmacro %}

{# Here an alternation takes its longest branch, laziness spreads to the whole pattern, and \b is a backspace. #}
{% macro postgres__foreign_syntax() %}{{ return(['|', '*?', '+?', '??', '}?', '\\b', '\\B', '\\p', '\\P', '\\x', '\\1', '.', '(?=', '(?!', '(?<', '(?i', '(?s', '(?m']) }}{% endmacro %}

{% macro postgres__reals(numbers) %}CAST('{{ '{' ~ numbers | map('float') | join(',') ~ '}' }}' AS FLOAT8[]){% endmacro %}
{% macro postgres__edges_below(x, edges, earlier, size, most) -%}
{% set own = '(' ~ edges ~ ')[' ~ earlier ~ ' + 1:' ~ earlier ~ ' + ' ~ size ~ ']' -%}
width_bucket({{ x }}, {{ own }}) - CAST({{ x }} = ANY({{ own }}) AS INT)
{%- endmacro %}

{% macro postgres__split(x, separator) %}string_to_array({{ x }}, {{ "'" ~ separator ~ "'" if separator else 'NULL' }}){% endmacro %}
{% macro postgres__text_list(list) %}CAST({{ list }} AS TEXT[]){% endmacro %}
{% macro postgres__real_list(x, name, family) -%}
CAST({{ x if family in ('embedding', 'list') else 'translate(' ~ x ~ ", '[]', '{}')" }} AS FLOAT8[])
{%- endmacro %}
{% macro postgres__without_blanks(list) %}array_remove(array_remove({{ list }}, ''), NULL){% endmacro %}
{% macro postgres__without_repeats(list) %}ARRAY(SELECT DISTINCT unnest({{ list }})){% endmacro %}

{# Shifted slices side by side: reaching element i of a text array takes i steps. #}
{% macro postgres__runs(list, length, separator) -%}
ARRAY(SELECT concat_ws({{ separator }}{% for i in range(length) %}, t{{ i }}{% endfor %})
            FROM unnest({% for i in range(length) %}{{ ', ' if i else '' }}{{ list }}[{{ i + 1 }}:]{% endfor %})
            AS nbsql_run({% for i in range(length) %}{{ ', ' if i else '' }}t{{ i }}{% endfor %}) WHERE t{{ length - 1 }} IS NOT NULL)
{%- endmacro %}
{% macro postgres__ends(list, first, last, mark) -%}
{{ list }}[:{{ first }}] || ARRAY(SELECT {{ mark }} || unnest({{ list }}[cardinality({{ list }}) - {{ last - 1 }}:]))
{%- endmacro %}
{% macro postgres__map_tokens(map) %}ARRAY(SELECT key FROM jsonb_each_text(CAST({{ map }} AS JSONB))){% endmacro %}
{% macro postgres__map_amounts(map) -%}
ARRAY(SELECT CAST(nbsql_entry.value AS FLOAT8) FROM jsonb_each_text(CAST({{ map }} AS JSONB)) AS nbsql_entry)
{%- endmacro %}

{% macro postgres__json_spellings() %}{{ return({
    'text_at': nbsql.postgres_json_text,
    'has': nbsql.postgres_json_has,
    'cast': 'to_jsonb(%s)',
    'parse': 'CAST(%s AS JSONB)',
    'is_object': "jsonb_typeof(%s) = 'object'",
    'has_only_numbers': "jsonb_path_exists(%s, 'strict $ ? (!exists(@.* ? (@.type() != \"number\" && @.type() != \"null\")))')",
    'fields': 'ARRAY(SELECT key FROM jsonb_each(%s))',
    'nodes': 'ARRAY(SELECT value FROM jsonb_each(%s))',
    'list': 'CASE WHEN %s IS NOT NULL THEN ARRAY(SELECT jsonb_array_elements_text(CAST(%s AS JSONB))) END',
    'map': 'CAST(%s AS JSONB)',
}) }}{% endmacro %}
{% macro postgres_json_text(json, keys) %}({{ json }} #>> CAST(ARRAY[{{ nbsql.literals(keys) }}] AS TEXT[])){% endmacro %}
{% macro postgres_json_has(json, keys) %}({{ json }} #> CAST(ARRAY[{{ nbsql.literals(keys) }}] AS TEXT[])) IS NOT NULL{% endmacro %}

{# There is no SELECT * EXCEPT, so the input row travels as one value. #}
{% macro postgres__crowded(columns) %}{{ return(columns > 200) }}{% endmacro %}
{% macro postgres__carry_all(alias) %}{{ alias }} AS nbsql__source{% endmacro %}
{% macro postgres__carried_all(alias) %}({{ alias }}.nbsql__source).*{% endmacro %}

{# Without this the planner pastes a step's expressions into each place that uses them. Without the quotes it would
   not see the zero in time, and would keep later steps from its workers. #}
{% macro postgres__fence() %} OFFSET '0'{% endmacro %}

{# Workers cannot read a CTE, but they can be handed arrays. Nor can they share grouping sets, but each can take some. #}
{% macro postgres__for_workers(relation, columns, alias) -%}
unnest({% for name in columns %}{{ '' if loop.first else ', ' }}ARRAY(SELECT {{ name }} FROM {{ relation }}){% endfor %}) AS {{ alias }}({{ columns | join(', ') }})
{%- endmacro %}
{% macro postgres__scans_at_once() %}{{ return(3) }}{% endmacro %}

{# A query has at most 1,664 columns, and the table of constants takes up to three for a term. #}
{% macro postgres__wide_limits() %}{{ return({'joins': 60, 'terms': 300, 'cells': 2000000}) }}{% endmacro %}

{# random() keeps the planner from folding the cast. #}
{% macro postgres__fail(message) %}{{ nbsql.default__fail(message ~ ' || left(CAST(random() AS TEXT), 0)') }}{% endmacro %}

{# The planner keeps a CTE apart, whatever it is told, only if it calls a volatile function. #}
{% macro postgres__plan_of(query) %}EXPLAIN WITH nbsql_planned AS NOT MATERIALIZED ({{ query }}) SELECT * FROM nbsql_planned{% endmacro %}
{% macro postgres__is_unsteady(plan) %}
    {{ return(nbsql.mentions(plan, ['CTE Scan', 'Limit ', 'Sample Scan', 'WindowAgg', 'Unique ', 'Aggregate ', 'Function Scan', 'Foreign Scan'])) }}
{% endmacro %}
