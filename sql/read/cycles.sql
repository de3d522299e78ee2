{# The month, weekday and hour of a time, where it took place. #}

{# Each part, with the name that SQL's extract has for it. #}
{% macro time_fields() %}{{ return({'month': 'month', 'weekday': 'isodow', 'hour': 'hour'}) }}{% endmacro %}
{% macro time_parts() %}{{ return(nbsql.time_fields() | list) }}{% endmacro %}

{# As text, where `part` and `zone` are SQL, and `x` is seconds since 1970. `t` is the cell's text, and `type` SQL for its column's. #}
{% macro runtime_time_part(part, x, zone, t=none, type=none) -%}
{% set moment %}CASE WHEN {{ zone }} IS NULL THEN {{ nbsql.from_epoch(x) }} WHEN {{ zone }} <> 'written' THEN {{ nbsql.local(nbsql.from_epoch(x), "nullif(" ~ zone ~ ", 'written')") }}
    {%- if t %} WHEN {{ type }} = 'instant' THEN {{ nbsql.from_epoch(nbsql.as_real(nbsql.fail(nbsql.literal(nbsql.lost_offsets('A column'))))) }}
            WHEN {{ type }} = 'text' THEN CAST({{ nbsql.without_offset(nbsql.stated(t)) }} AS TIMESTAMP){% endif %} ELSE {{ nbsql.from_epoch(x) }} END{% endset -%}
CAST(CAST(date_part(CASE {{ part }}{% for name, field in nbsql.time_fields().items() %} WHEN '{{ name }}' THEN '{{ field }}'{% endfor %} END, {{ moment }}) AS INT) AS VARCHAR)
{%- endmacro %}

{# A column's time on the clocks of `zone`, which is none for UTC, or `written` for each row's own. #}
{% macro wall_clock(column, zone) -%}
{% if zone != 'written' %}{{ nbsql.local(nbsql.moment(column), nbsql.literal(zone)) if zone else nbsql.moment(column) }}
{%- elif column.type == 'instant' %}{{ nbsql.refuse(nbsql.lost_offsets('Column "' ~ column.name ~ '"')) }}
{%- else %}{{ nbsql.moment(dict(column, sql=nbsql.without_offset('trim(' ~ column.sql ~ ')')) if column.type == 'text' else column) }}{% endif %}
{%- endmacro %}

{% macro offset_pattern() %}(:[0-9.]+) ?(Z|[-+][0-9]{2}(:?[0-9]{2})?)${% endmacro %}
{% macro without_offset(text) %}{{ nbsql.substitute(text, nbsql.offset_pattern(), '\\1') }}{% endmacro %}
{% macro lost_offsets(column) -%}
{{ column }} has lost the offsets from UTC by which the model tells the local time. Give it as the text that was written: in read_csv, with the type VARCHAR.
{%- endmacro %}
