{# A number is cut at its quantiles, and each bin is a category. #}
{% macro binned__kind() %}{{ return({'reads': 'bin', 'formula': 'categorical'}) }}{% endmacro %}
