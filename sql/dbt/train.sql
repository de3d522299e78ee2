{% macro train(source, label, batch=none, where=none) -%}
{% do nbsql.check_options('train', kwargs, nbsql.training_options() + ['label', 'batch', 'where']) -%}
{% if nbsql.ready([source, kwargs.get('settings')]) -%}
    {% set rows, options = nbsql.found_source(source, where), dict(kwargs) -%}
    {% set base = none if options.get('settings') is none else nbsql.found_spec([options.settings], may_be_empty=true, for_settings=true) -%}
    {% set key = none if batch is none else nbsql.column(rows, batch, 'named as batch').sql -%}
    {% if key -%}
        {% do options.update({'exclude': nbsql.listed(options.get('exclude')) + [batch]}) -%}
        {#- dbt matches a unique_key with =, so a NULL batch would be added again on every run. -#}
        {% if nbsql.fetched('SELECT count(*) FROM ' ~ rows.sql ~ ' AS nbsql_source WHERE ' ~ key ~ ' IS NULL')[0][0] -%}
            {{ nbsql.refuse('The batch column "' ~ batch ~ '" is NULL in some rows.') }}
        {%- endif -%}
    {% endif -%}
{{ nbsql.counting(rows, label, options, base, key) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
