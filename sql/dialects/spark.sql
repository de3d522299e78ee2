{# Spark replaces ${...} anywhere in a query's text, and a name has no escape that hides it. #}
{% macro spark__identifier(name) -%}
{% if '${' in name %}{{ nbsql.refuse('Spark cannot read a name that holds "${": rename "' ~ name ~ '".') }}{% endif -%}
`{{ name | replace('`', '``') }}`
{%- endmacro %}

{% macro spark__literal(text) -%}
'{{ nbsql.spelt_controls(text | replace('\\', '\\\\') | replace("'", "\\'") | replace('${', '$\\u007b'), '\\u%04x') }}'
{%- endmacro %}

{% macro spark__as_text(x) %}CAST({{ x }} AS STRING){% endmacro %}
{% macro spark__from_hex(digits) %}CAST(conv({{ digits }}, 16, 10) AS DECIMAL(20, 0)){% endmacro %}
{% macro spark__column_listing(relation) %}DESCRIBE QUERY SELECT * FROM {{ relation }}{% endmacro %}
{% macro spark__type_aliases() %}{{ return({'timestamp': 'instant'}) }}{% endmacro %}

{% macro spark__utc(x, type) -%}
{% if type == 'instant' %}timestampadd(MICROSECOND, unix_micros({{ x }}), TIMESTAMP_NTZ '1970-01-01')
{%- elif type == 'either_time' -%}
CASE WHEN typeof({{ x }}) = 'timestamp' THEN {{ nbsql.utc('CAST(' ~ x ~ ' AS TIMESTAMP)', 'instant') }} ELSE {{ nbsql.utc(x, 'time') }} END
{%- else %}CAST({{ x }} AS TIMESTAMP_NTZ){% endif %}
{%- endmacro %}
{% macro spark__epoch(x) %}timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', {{ x }}) / 1e6{% endmacro %}
{% macro spark__local(x, zone) %}convert_timezone('UTC', {{ zone }}, {{ x }}){% endmacro %}
{% macro spark__parsed_time(text, zoned) %}CAST({{ text }} AS {{ 'TIMESTAMP' if zoned else 'TIMESTAMP_NTZ' }}){% endmacro %}
{% macro spark__from_epoch(x) %}timestampadd(MICROSECOND, CAST({{ x }} * 1e6 AS BIGINT), TIMESTAMP_NTZ '1970-01-01'){% endmacro %}
{% macro spark__time_text(x) %}CAST({{ x }} AS STRING){% endmacro %}
{% macro spark__time_part(part, x) %}extract({{ {'month': 'month', 'weekday': 'dow_iso', 'hour': 'hour'}[part] }} FROM {{ x }}){% endmacro %}

{# Spark SQL has no normalising function, but it ships ICU and can call a static method. Select lists only. #}
{% macro spark__nfc(x) -%}
CASE WHEN NOT {{ nbsql.is_ascii(x) }} THEN java_method('com.ibm.icu.text.Normalizer', 'compose', {{ x }}, false) ELSE {{ x }} END
{%- endmacro %}

{# Spark holds java_method to be non-deterministic, and fails to plan a shared CTE that calls it on the output of
   another that does. So scoring makes all its calls in nbsql_inputs. #}
{% macro spark__nfc_up_front() %}{{ return(true) }}{% endmacro %}

{# Java maps these two capitals by context; DuckDB does not. #}
{% macro spark__lower_case(x) %}lower(replace(replace({{ x }}, 'İ', 'i'), 'Σ', 'σ')){% endmacro %}
{% macro spark__uncollated(x, declared) %}{{ '(' ~ x ~ ' COLLATE UTF8_BINARY)' if 'COLLATE' in declared else x }}{% endmacro %}
{% macro spark__substitute(x, pattern, replacement) -%}
regexp_replace({{ x }}, {{ nbsql.literal(pattern) }}, {{ nbsql.literal(replacement | replace('\\', '$')) }})
{%- endmacro %}
{% macro spark__matches(x, pattern) %}regexp_extract_all({{ x }}, {{ pattern }}, 0){% endmacro %}

{# Java's Unicode tables are as old as the JVM, so whatever it holds unassigned is looked up in ours. #}
{% macro spark__token_regex() -%}
{% set single = '\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}\\p{IsThai}[\\p{Cn}&&[' ~ nbsql.single_characters(java=true) ~ ']]' -%}
[{{ single }}]|[\p{L}\p{M}\p{N}[\p{Cn}&&[{{ nbsql.word_characters(java=true) }}]]&&[^{{ single }}]]+
{%- endmacro %}
{% macro spark__foreign_syntax() %}{{ return(['\\b', '\\B', '[:', '&&', '\\1', '.', '(?=', '(?!', '(?<', '(?i']) }}{% endmacro %}

{% macro spark__listing(items) %}array({{ items }}){% endmacro %}
{% macro spark__edges_below(x, edges, earlier, size, most) %}size(filter(slice({{ edges }}, {{ earlier }} + 1, {{ size }}), nbsql__e -> nbsql__e < {{ x }})){% endmacro %}

{% macro spark__split(x, separator) -%}
{% if separator %}split({{ x }}, '{{ separator }}'){% else %}regexp_extract_all({{ x }}, '(?s).', 0){% endif %}
{%- endmacro %}
{% macro spark__joined(list) %}array_join({{ list }}, ' '){% endmacro %}
{% macro spark__text_list(list) %}CAST({{ list }} AS ARRAY<STRING>){% endmacro %}
{% macro spark__no_texts() %}{{ nbsql.text_list('array()') }}{% endmacro %}
{% macro spark__in_order(x, place) %}transform(array_sort(collect_list(named_struct('place', {{ place }}, 'x', {{ x }}))), nbsql__t -> nbsql__t.x){% endmacro %}
{% macro spark__without_blanks(list) %}array_remove(array_compact({{ list }}), ''){% endmacro %}
{% macro spark__without_repeats(list) %}array_distinct({{ list }}){% endmacro %}
{% macro spark__runs(list, length, separator) -%}
transform(slice({{ list }}, 1, greatest(size({{ list }}) - {{ length - 1 }}, 0)), (nbsql__t, nbsql__i) -> concat_ws({{ separator }}
    {%- for offset in range(length) %}, {{ list }}[nbsql__i + {{ offset }}]{% endfor %}))
{%- endmacro %}
{% macro spark__ends(list, first, last, mark) -%}
concat(slice({{ list }}, 1, {{ first }}), transform(slice({{ list }}, greatest(size({{ list }}) - {{ last - 1 }}, 1), {{ last }}), nbsql__t -> {{ mark }} || nbsql__t))
{%- endmacro %}
{% macro spark__map_tokens(map) %}CAST(map_keys({{ map }}) AS ARRAY<STRING>){% endmacro %}
{% macro spark__map_amounts(map) %}CAST(map_values({{ map }}) AS ARRAY<DOUBLE>){% endmacro %}

{% macro spark__unnest(names, lists) -%}
{% if names | length == 1 %}explode({{ lists[0] }}) AS {{ names[0] }}
{%- else %}inline(arrays_zip({{ lists | join(', ') }})) AS ({{ names | join(', ') }}){% endif %}
{%- endmacro %}

{% macro spark__set_id(columns) -%}
{% for column in columns %}{{ 2 ** loop.revindex0 }} * CAST(grouping({{ column }}) AS INT){{ ' + ' if not loop.last else '' }}{% endfor %}
{%- endmacro %}

{# Spark reads a CTE anew for each use, and could number the rows differently each time. So a row's id is a digest of
   the values that decide its score; rows that share one are scored once. #}
{% macro spark__row_id(job, features) -%}
unhex(sha2(to_json(struct({% for name in (job.outline.by + features | rejectattr('members') | map(attribute='column') | list) | unique -%}
    {{ nbsql.model_column(job.source, job.outline, name).sql }} AS c{{ loop.index }}, {% endfor %}{{ job.group or 0 }} AS c0),
            map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')), 256))
{%- endmacro %}
{% macro spark__once_per_id(relation) -%}
(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY nbsql__row ORDER BY nbsql__row) AS nbsql__copy FROM {{ relation }})
        WHERE nbsql__copy = 1)
{%- endmacro %}

{# For queries that only count rows apart, and never join on the id. #}
{% macro spark__any_row_id() %}monotonically_increasing_id(){% endmacro %}
{% macro spark__carry_all(alias) %}struct({{ alias }}.*) AS nbsql__source{% endmacro %}
{% macro spark__carried_all(alias) %}{{ alias }}.nbsql__source.*{% endmacro %}

{% macro spark__stored(yes) %}{% endmacro %}
{# Spark runs a CTE only once if it is not deterministic. #}
{% macro spark__storing_condition() %} AND rand() >= 0{% endmacro %}
{% macro spark__plan_of(query) %}EXPLAIN EXTENDED {{ query }}{% endmacro %}
{% macro spark__is_unsteady(plan) %}
    {{ return(nbsql.mentions(plan, ['GlobalLimit ', 'Offset ', 'Sample 0', 'Window [', 'Aggregate [', 'Deduplicate [', 'JDBCRelation(',
        'rand(', 'randn(', 'random(', 'uniform(', 'uuid(', 'shuffle(', 'monotonically_increasing_id('])) }}
{% endmacro %}
{% macro spark__copies_ctes() %}{{ return(true) }}{% endmacro %}
{% macro spark__small(aliases, lookups) %}/*+ BROADCAST({{ aliases | join(', ') }}{% for lookup in lookups %}, l{{ lookup.i }}{% endfor %}) */ {% endmacro %}
{% macro spark__fail(message) %}raise_error('nbsql: ' || {{ message }}){% endmacro %}

{# The optimiser may move the cast ahead of the filter that leaves only bins. #}
{% macro spark__bin_number(text) %}TRY_CAST({{ text }} AS INT){% endmacro %}
