{# dbt inserts an incremental model's new rows into the columns that its table already has, and matches batches with =. #}

{# SQL for each row's batch as the table holds it, or none if `key` is none. It refuses a class or a batch that the table's types would change. #}
{% macro fitted_to_this(source, outline, key) %}
    {% if load_relation(this) is none %}{{ return(key and key.sql) }}{% endif %}
    {% set listed = nbsql.listed_columns(this) %}
    {% set held, types, label = nbsql.describe(listed), dict(listed), nbsql.label_column(source, outline) %}
    {% set follows = config.get('on_schema_change') == 'sync_all_columns' %}
    {% if 'class_label' in held and held.class_label.family != 'text' and not follows %}
        {% do nbsql.must_fit(source, 'class', label.sql, types[held.class_label.name], nbsql.column(source, outline.label, 'the label').declared) %}
    {% endif %}
    {% if key is none or 'batch' not in held %}{{ return(key and key.sql) }}{% endif %}
    {% if held.batch.family == 'text' %}{{ return(nbsql.spelt_as_this(source, key)) }}{% endif %}
    {% set type = types[held.batch.name] %}
    {% if key.declared == type | upper or follows and key.family == held.batch.family %}{{ return(key.sql) }}{% endif %}
    {% do nbsql.must_fit(source, 'batch', key.sql, type, key.declared) %}
    {{ return('CAST(' ~ key.sql ~ ' AS ' ~ type ~ ')') }}
{% endmacro %}

{# Refuses a value of the column `cell`, of the type `declared`, that a cast to `type` would change. #}
{% macro must_fit(source, what, cell, type, declared) %}
    {% if declared == type | upper %}{{ return(none) }}{% endif %}
    {% set query %}
SELECT min(spelling) FROM (
    SELECT DISTINCT {{ nbsql.as_text(cell) }} AS spelling, {{ nbsql.as_text('CAST(' ~ cell ~ ' AS ' ~ type ~ ')') }} AS held
    FROM {{ source.sql }} AS nbsql_source
) AS nbsql_cast
WHERE {{ nbsql.batch_key('spelling', 'true') }} <> {{ nbsql.batch_key('held', 'true') }}
    {% endset %}
    {% set changed = run_query(query).rows[0][0] %}
    {% if changed is not none %}
        {{ nbsql.refuse('The ' ~ what ~ ' ' ~ changed ~ ' does not fit the type ' ~ type | upper ~ ' that ' ~ this.identifier ~ ' was built with. Run it with --full-refresh.') }}
    {% endif %}
{% endmacro %}

{# SQL for each row's batch as text, in the table's own spelling where it has that batch already. #}
{% macro spelt_as_this(source, key) %}
    {% set text, typed = nbsql.as_text(key.sql), key.family != 'text' %}
    {% set query %}
SELECT n.spelling, min(o.spelling) AS held
FROM (SELECT DISTINCT {{ text }} AS spelling FROM {{ source.sql }} AS nbsql_source) AS n
JOIN (SELECT DISTINCT {{ nbsql.as_text('batch') }} AS spelling FROM {{ this }}) AS o ON {{ nbsql.batch_key('n.spelling', typed) }} = {{ nbsql.batch_key('o.spelling', typed) }}
GROUP BY n.spelling
HAVING count(CASE WHEN o.spelling = n.spelling THEN 1 END) = 0
    {% endset %}
    {% set cases %}{% for row in run_query(query).rows %} WHEN {{ nbsql.literal(row[0]) }} THEN {{ nbsql.literal(row[1]) }}{% endfor %}{% endset %}
    {{ return('CASE ' ~ text ~ cases ~ ' ELSE ' ~ text ~ ' END' if cases else text) }}
{% endmacro %}

{# New rows age the old ones. So a model that decays gives all its batches anew: those in the query `counted`, and the table's others. #}
{% macro with_aged_batches(counted, key) -%}
{% if key is none or not (config.get('unique_key') or config.get('incremental_strategy') == 'insert_overwrite') -%}
    {{ nbsql.refuse("An incremental model with decay_by must replace its rows. Pass batch, and set unique_key='batch'.") }}
{%- endif -%}
{% set own = nbsql.model_part(this) -%}
{% set new = nbsql.staged_rows('nbsql_counted', counted) -%}
{% do nbsql.found_outline('(' ~ nbsql.stacked_to_merge([own.rows, new]) ~ ')', may_be_empty=true) -%}
{{ nbsql.combination('replace', [own, {'sql': new, 'batch': own.batch}], true, nbsql.stage) }}
{%- endmacro %}
