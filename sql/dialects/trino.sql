{# A backslash before a quote is escaped, or dbt-trino would lose track of the quotes and split the statement at a semicolon inside them. #}
{% macro trino__literal(text) -%}
{% set slashed = text | replace('\\', '\\005C') -%}
{% set escaped = nbsql.spelt_controls(slashed, '\\%04X') -%}
{{ 'U&' ~ nbsql.default__literal(escaped) if escaped != slashed or "\\'" in text ~ "'" else nbsql.default__literal(text) }}
{%- endmacro %}

{% macro trino__type_aliases() %}{{ return({'number': 'number', 'row': 'unusable', 'varbinary': 'unusable', 'json': 'unusable'}) }}{% endmacro %}
{% macro trino__column_listing(relation) %}SHOW COLUMNS FROM {{ relation }}{% endmacro %}
{% macro trino__from_hex(digits) %}CAST(from_base({{ digits }}, 16) AS DECIMAL(20, 0)){% endmacro %}
{% macro trino__md5_hex(text) %}lower(to_hex(md5(to_utf8({{ text }})))){% endmacro %}
{% macro trino__about_distinct(x) %}approx_distinct({{ x }}){% endmacro %}
{% macro trino__bin_number(text) %}TRY_CAST({{ text }} AS INT){% endmacro %}

{# Here least and greatest are NULL if any argument is. #}
{% macro trino__extreme(which, items) -%}
array_{{ 'min' if which == 'least' else 'max' }}(filter({{ nbsql.listing(items) }}, nbsql__e -> nbsql__e IS NOT NULL))
{%- endmacro %}

{# A plain cast would keep three decimals of a second. #}
{% macro trino__utc(x, type) -%}
{% if type == 'instant' %}CAST(at_timezone({{ x }}, 'UTC') AS TIMESTAMP(6))
{%- elif type == 'either_time' -%}
CASE WHEN typeof({{ x }}) LIKE '%time zone' THEN {{ nbsql.utc('CAST(' ~ x ~ ' AS TIMESTAMP(6) WITH TIME ZONE)', 'instant') }} ELSE {{ nbsql.utc(x, 'time') }} END
{%- else %}CAST({{ x }} AS TIMESTAMP(6)){% endif %}
{%- endmacro %}
{% macro trino__local(x, zone) %}CAST(at_timezone(with_timezone({{ x }}, 'UTC'), {{ zone }}) AS TIMESTAMP(6)){% endmacro %}
{% macro trino__parsed_time(text, zoned) -%}
CAST({{ nbsql.substitute(text, '([0-9])T([0-9])', '\\1 \\2') }} AS TIMESTAMP(6){{ ' WITH TIME ZONE' if zoned else '' }})
{%- endmacro %}
{% macro trino__epoch(x) %}to_unixtime(with_timezone({{ x }}, 'UTC')){% endmacro %}
{% macro trino__from_epoch(x) %}{{ nbsql.utc('from_unixtime_nanos(CAST(' ~ x ~ ' * 1e6 AS DECIMAL(20, 0)) * 1000)', 'instant') }}{% endmacro %}
{% macro trino__time_text(x) %}rtrim(rtrim(CAST({{ x }} AS VARCHAR), '0'), '.'){% endmacro %}
{% macro trino__time_part(part, x) %}{{ 'day_of_week' if part == 'weekday' else part }}({{ x }}){% endmacro %}

{% macro trino__nfc(x) %}normalize({{ x }}, NFC){% endmacro %}
{% macro trino__is_ascii(x) %}length(to_utf8({{ x }})) = length({{ x }}){% endmacro %}
{% macro trino__piece(text, position) %}split_part({{ text }} || '||', '|', {{ position }}){% endmacro %}
{% macro trino__substitute(x, pattern, replacement) -%}
regexp_replace({{ x }}, {{ nbsql.literal(pattern) }}, {{ nbsql.literal(replacement | replace('\\', '$')) }})
{%- endmacro %}
{% macro trino__matches(x, pattern) %}regexp_extract_all({{ x }}, {{ pattern }}){% endmacro %}

{# Trino's Unicode tables are old, and its \w, \d and \s reach beyond ASCII. #}
{% macro trino__token_regex() %}[{{ nbsql.single_characters(java=true) }}]|[{{ nbsql.word_characters(java=true) }}]+{% endmacro %}
{% macro trino__own_pattern(pattern) %}
    {% set written = [pattern.replace('\\\\', '\\x5c')] %}
    {% for letter, members in {'w': 'a-zA-Z0-9_', 'd': '0-9', 's': ' \\t\\n\\f\\r'}.items() %}
        {% do written.append(written[-1].replace('\\' ~ letter, '[' ~ members ~ ']').replace('\\' ~ letter | upper, '[^' ~ members ~ ']')) %}
    {% endfor %}
    {{ return(written[-1]) }}
{% endmacro %}
{% macro trino__foreign_syntax() %}{{ return(nbsql.spark__foreign_syntax()) }}{% endmacro %}

{# An array's constructor takes at most 254 items, and one method of the JVM must hold their code. #}
{% macro trino__list_of(items) -%}
{% for some in items | batch(100) %}{{ '(' if loop.first else ' || ' }}{{ nbsql.listing(some | join(', ')) }}{% endfor %})
{%- endmacro %}
{% macro trino__reals(numbers) %}CAST(json_parse('{{ numbers | map('float') | list }}') AS ARRAY(DOUBLE)){% endmacro %}
{% macro trino__edges_below(x, edges, earlier, size, most) -%}
cardinality(filter(slice({{ edges }}, {{ earlier }} + 1, {{ size }}), nbsql__e -> nbsql__e < {{ x }}))
{%- endmacro %}
{% macro trino__split(x, separator) -%}
{% if separator %}split({{ x }}, '{{ separator }}'){% else %}regexp_extract_all({{ x }}, '[\s\S]'){% endif %}
{%- endmacro %}
{% macro trino__joined(list) %}array_join({{ list }}, ' '){% endmacro %}
{% macro trino__text_list(list) %}CAST({{ list }} AS ARRAY(VARCHAR)){% endmacro %}
{% macro trino__without_blanks(list) %}filter({{ list }}, nbsql__t -> nbsql__t <> ''){% endmacro %}
{% macro trino__without_repeats(list) %}array_distinct({{ list }}){% endmacro %}
{% macro trino__runs(list, length, separator) -%}
transform(filter(ngrams({{ list }}, {{ length }}), nbsql__r -> cardinality(nbsql__r) = {{ length }}), nbsql__r -> array_join(nbsql__r, {{ separator }}))
{%- endmacro %}
{% macro trino__ends(list, first, last, mark) -%}
concat(slice({{ list }}, 1, {{ first }}), transform(slice({{ list }}, greatest(cardinality({{ list }}) - {{ last - 1 }}, 1), {{ last }}), nbsql__t -> {{ mark }} || nbsql__t))
{%- endmacro %}
{% macro trino__map_tokens(map) %}CAST(map_keys({{ map }}) AS ARRAY(VARCHAR)){% endmacro %}
{% macro trino__map_amounts(map) %}CAST(map_values({{ map }}) AS ARRAY(DOUBLE)){% endmacro %}

{% macro trino__unnest(names, lists) %}{% for name in names %}{{ '' if loop.first else ', ' }}nbsql__item_{{ name }} AS {{ name }}{% endfor %}{% endmacro %}
{% macro trino__unnesting(names, lists) %} CROSS JOIN UNNEST({{ lists | join(', ') }}) AS nbsql_items(nbsql__item_{{ names | join(', nbsql__item_') }}){% endmacro %}

{# As on Spark, a CTE is read anew for each use, so a row's id is a digest of the values that decide its score. #}
{% macro trino__row_id(job, features) -%}
{% set texts = [nbsql.as_text(job.group or 0)] -%}
{% for name in (job.outline.by + features | rejectattr('members') | map(attribute='column') | list) | unique -%}
    {% set column = nbsql.model_column(job.source, job.outline, name) -%}
    {% do texts.append(nbsql.any_text(column.sql, column.type)) -%}
{% endfor -%}
sha256(to_utf8({{ nbsql.any_text(nbsql.list_of(texts), 'list') }}))
{%- endmacro %}
{% macro trino__any_text(x, type) %}{{ 'json_format(CAST(' ~ x ~ ' AS JSON))' if type in ('list', 'map') else nbsql.as_text('NULL' if type == 'unusable' else x) }}{% endmacro %}
{% macro trino__once_per_id(relation) %}{{ nbsql.spark__once_per_id(relation) }}{% endmacro %}
{% macro trino__any_row_id() %}CAST(uuid() AS VARCHAR){% endmacro %}
{% macro trino__all_but(query, names) -%}
SELECT * FROM TABLE(exclude_columns(input => TABLE(
{{ query }}
), columns => DESCRIPTOR({{ names | join(', ') }})))
{%- endmacro %}

{% macro trino__stored(yes) %}{% endmacro %}
{% macro trino__can_store() %}{{ return(false) }}{% endmacro %}
{# A connector may take a limit or a sample into its scan. #}
{% macro trino__is_unsteady(plan) %}
    {{ return(nbsql.mentions(plan, ['Limit[', 'LimitPartial[', 'TopN', 'Sample[', 'Window[', 'RowNumber[', 'Aggregate[',
        'rand(', 'random(', 'uuid(', 'shuffle(', 'limit=', 'sampleRatio='])) }}
{% endmacro %}
{% macro trino__copies_ctes() %}{{ return(true) }}{% endmacro %}
{% macro trino__fail(message) %}CAST(fail('nbsql: ' || {{ message }}) AS DOUBLE){% endmacro %}

{# A query has at most 150 stages, and each join takes one. A function takes at most 127 arguments. #}
{% macro trino__wide_limits() %}{{ return({'joins': 24, 'terms': 250, 'cells': 30000000}) }}{% endmacro %}
