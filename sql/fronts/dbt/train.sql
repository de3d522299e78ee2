{% macro train(source, label, batch=none, where=none) -%}
{% do nbsql.check_names('train', kwargs, ['label', 'batch', 'where']) -%}
{% if nbsql.ready([source, kwargs.get('settings')]) -%}
    {% set rows, options, base = nbsql.found_source(source, where), dict(kwargs, label=label), kwargs.get('settings') -%}
    {% set key = none if batch is none else nbsql.readable(nbsql.column(rows, batch, 'named as batch'), none).sql -%}
    {% if key -%}
        {% do options.update({'exclude': nbsql.listed(options.get('exclude')) + [batch]}) -%}
        {#- dbt matches a unique_key with =, so a NULL batch would be added again on every run. -#}
        {% if run_query('SELECT count(*) FROM ' ~ rows.sql ~ ' AS nbsql_source WHERE ' ~ key ~ ' IS NULL').rows[0][0] -%}
            {{ nbsql.refuse(nbsql.null_batch(batch)) }}
        {%- endif -%}
    {% endif -%}
{{ nbsql.counting(rows, options, base, base and nbsql.found_outline([base], may_be_empty=true, for_settings=true), key) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
