{# Each token of a document is one draw of a category. #}
{% macro multinomial__kind() %}{{ return({'reads': 'tokens', 'formula': 'categorical'}) }}{% endmacro %}
