{% macro calibration_curve(model, source, where=none) -%}
{{ nbsql.scoring('calibration_curve', model, source, where, kwargs) }}
{%- endmacro %}
