{% macro calibration_curve(model, source) -%}
{{ nbsql.measured('calibration_curve', 'calibration_curve', model, source, kwargs) }}
{%- endmacro %}
