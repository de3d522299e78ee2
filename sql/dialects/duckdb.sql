{% macro duckdb__literal(text) -%}
{% set quoted = nbsql.default__literal(text) -%}
{% set pieces = nbsql.spelt_controls(quoted, "', chr(%d), '") -%}
{{ quoted if pieces == quoted else 'concat(' ~ pieces ~ ')' }}
{%- endmacro %}

{% macro duckdb__column_listing(relation) %}SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM {{ relation }}){% endmacro %}

{# Read from the type's name, since enum_code does not bind on other types and a SQL macro cannot know the type. #}
{% macro duckdb__label_rank(label, type) -%}
{% if type in ('enum', 'any') -%}
CASE WHEN starts_with(typeof({{ label }}), 'ENUM') THEN CAST(len(string_split(left(typeof({{ label }}),
            instr(typeof({{ label }}), '''' || replace(CAST({{ label }} AS VARCHAR), '''', '''''') || '''')), ''', ''')) AS DOUBLE) END
{%- else %}CAST(NULL AS DOUBLE){% endif %}
{%- endmacro %}

{# A failed cast would not say which column it was. #}
{% macro duckdb__parsed_real(text, name) -%}
{% if name is none %}{{ nbsql.as_real(text) }}{% else -%}
coalesce(TRY_CAST({{ text }} AS DOUBLE), CASE WHEN {{ text }} IS NOT NULL THEN {{ nbsql.fail(nbsql.literal('Column "' ~ name ~ '" must hold numbers, but holds "') ~ ' || ' ~ text ~ " || '\". Correct it, or make the column categorical.'") }} END)
{%- endif %}
{%- endmacro %}

{# DuckDB answers comparisons, and even isnan, from a Parquet file's least and greatest values, which leave NaN out. #}
{% macro duckdb__is_finite(x) %}isfinite({{ x }}){% endmacro %}

{# Kahan's mean and Welford's variance: one pass, and safe beside a large offset. #}
{% macro duckdb__stable_moments(x) %}{{ return({'mean': 'favg(' ~ x ~ ')', 'variance': 'var_pop(' ~ x ~ ')'}) }}{% endmacro %}

{% macro duckdb__utc(x, type) -%}
CASE WHEN isfinite({{ x }}) THEN {% if type != 'time' %}make_timestamp(epoch_us({{ x }})){% else %}CAST({{ x }} AS TIMESTAMP){% endif %} END
{%- endmacro %}
{% macro duckdb__local(x, zone) %}timezone({{ zone }}, timezone('UTC', {{ x }})){% endmacro %}
{% macro duckdb__epoch(x) %}epoch({{ x }}){% endmacro %}
{% macro duckdb__from_epoch(x) %}make_timestamp(CAST({{ x }} * 1e6 AS BIGINT)){% endmacro %}
{% macro duckdb__time_text(x) %}CAST({{ x }} AS VARCHAR){% endmacro %}

{# COLLATE is free, but would stick to a stored model and clash with the user's own. Shedding it costs a copy. #}
{% macro duckdb__uncollated(x, declared) %}({{ x }} COLLATE "C"){% endmacro %}
{% macro duckdb__plain_text(x) %}decode(encode({{ x }})){% endmacro %}
{% macro duckdb__nfc(x) %}nfc_normalize({{ x }}){% endmacro %}
{% macro duckdb__is_ascii(x) %}strlen({{ x }}) = length({{ x }}){% endmacro %}
{% macro duckdb__matches(x, pattern) %}regexp_extract_all({{ x }}, {{ pattern }}){% endmacro %}

{# RE2 cannot subtract one class from another, but it can negate a negation. #}
{% macro duckdb__token_regex() -%}
{% set single = '\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Thai}' -%}
[{{ single }}]|(?:[^\P{L}{{ single }}]|[^\P{M}{{ single }}]|[^\P{N}{{ single }}])+
{%- endmacro %}

{% macro duckdb__listing(items) %}[{{ items }}]{% endmacro %}
{% macro duckdb__reals(numbers) %}CAST('{{ numbers | map('float') | list }}' AS DOUBLE[]){% endmacro %}

{# How many of the `size` rising edges that come after `earlier` others are below x. No size is above `most`. #}
{% macro duckdb__edges_below(x, edges, earlier, size, most) -%}
{{ nbsql.searched([0] + nbsql.powers_of_two() | select('le', most) | list,
    'CASE WHEN nbsql__b + nbsql__s <= ' ~ size ~ ' THEN (' ~ edges ~ ')[' ~ earlier ~ ' + nbsql__b + nbsql__s] END', x) }}
{%- endmacro %}

{% macro duckdb__split(x, separator) %}string_split({{ x }}, '{{ separator }}'){% endmacro %}
{% macro duckdb__real_list(x, name, family) %}CAST({{ x }} AS DOUBLE[]){% endmacro %}
{% macro duckdb__without_blanks(list) %}list_filter({{ list }}, lambda nbsql__t: nbsql__t <> ''){% endmacro %}
{% macro duckdb__without_repeats(list) %}list_distinct({{ list }}){% endmacro %}
{% macro duckdb__size(list) %}len({{ list }}){% endmacro %}
{% macro duckdb__runs(list, length, separator) -%}
list_transform(range(1, len({{ list }}) - {{ length - 2 }}), lambda nbsql__i: concat({{ list }}[nbsql__i]
    {%- for offset in range(1, length) %}{{ '' if separator == "''" else ', ' ~ separator }}, {{ list }}[nbsql__i + {{ offset }}]{% endfor %}))
{%- endmacro %}
{% macro duckdb__ends(list, first, last, mark) -%}
list_concat({{ list }}[:{{ first }}], list_transform({{ list }}[greatest(len({{ list }}) - {{ last - 1 }}, 1):], lambda nbsql__t: {{ mark }} || nbsql__t))
{%- endmacro %}
{% macro duckdb__map_tokens(map) %}CAST(map_keys({{ map }}) AS VARCHAR[]){% endmacro %}
{% macro duckdb__map_amounts(map) %}CAST(map_values({{ map }}) AS DOUBLE[]){% endmacro %}

{% macro duckdb__json_spellings() %}{{ return({
    'text_at': nbsql.duckdb_json_text,
    'has': nbsql.duckdb_json_has,
    'cast': 'to_json(%s)',
    'parse': 'CAST(%s AS JSON)',
    'is_object': "starts_with(%s, '{')",
    'has_only_numbers': "list_has_all(['NULL', 'BIGINT', 'UBIGINT', 'DOUBLE'], json_type(%s, '$.*'))",
    'fields': 'json_keys(%s)',
    'nodes': "json_extract(%s, '$.*')",
    'list': 'CAST(CAST(%s AS JSON) AS VARCHAR[])',
    'map': 'CAST(CAST(%s AS JSON) AS MAP(VARCHAR, DOUBLE))',
}) }}{% endmacro %}
{% macro duckdb_json_text(json, keys) %}json_extract_string({{ json }}, {{ nbsql.duckdb_json_pointer(keys) }}){% endmacro %}
{% macro duckdb_json_has(json, keys) %}json_exists({{ json }}, {{ nbsql.duckdb_json_pointer(keys) }}){% endmacro %}
{% macro duckdb_json_pointer(keys) -%}
{% set pointer %}{% for key in keys %}/{{ key | replace('~', '~0') | replace('/', '~1') }}{% endfor %}{% endset -%}
{{ nbsql.literal(pointer or '$') }}
{%- endmacro %}

{# The rows of `query`, which are few. DuckDB's estimate for a chain of joins can be billions, and it would then hold the source in
   memory to pass these by it. #}
{% macro few(query) %}SELECT nbsql__few.* FROM (SELECT unnest(list(nbsql_few)) AS nbsql__few FROM ({{ query }}) AS nbsql_few){% endmacro %}

{# The opposite, for counts in Arrow data, which DuckDB takes to be one row and would build each join's hash table on. No row is added. #}
{% macro many(query, rows) %}SELECT * FROM ({{ query }}) UNION ALL BY NAME SELECT 'count' AS part, '' AS value FROM range({{ rows // 10 }}) WHERE hash(range) = 1{% endmacro %}

{% macro rows_per_file() %}1099511627776{% endmacro %}
{% macro parquet_row_id() %}CAST(nbsql_source.file_index AS BIGINT) * {{ nbsql.rows_per_file() }} + nbsql_source.file_row_number{% endmacro %}
{% macro duckdb__carried_all(alias) %}COLUMNS(lambda nbsql__c: NOT starts_with(nbsql__c, 'nbsql__')){% endmacro %}

{# A plan does not show which functions are volatile, so only a bare scan is trusted. Of SQLite, DuckDB 1.5 cannot copy even that. #}
{% macro duckdb__plan_of(query) %}EXPLAIN (FORMAT json) {{ query }}{% endmacro %}
{% macro duckdb__is_unsteady(plan) %}
    {% set steps = plan.count('"children":') or plan.count('┌') %}{# in JSON, or drawn as boxes #}
    {{ return(steps > 1 or nbsql.mentions(plan, ['Sample Method', nbsql.sqlite_scan()])) }}
{% endmacro %}
{% macro sqlite_scan() %}SQLITE_SCAN{% endmacro %}

{% macro duckdb__vectorised() %}{{ return(true) }}{% endmacro %}
{% macro duckdb__unfit_settings() %}{{ return({
    'default_order': "current_setting('default_order') ILIKE 'desc%'",
    'default_collation': "lower(current_setting('default_collation')) NOT IN ('', 'binary', 'c', 'posix')",
}) }}{% endmacro %}
{% macro duckdb__fail(message) %}error('nbsql: ' || {{ message }}){% endmacro %}
