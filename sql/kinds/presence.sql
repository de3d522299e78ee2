{# Multinomial, with a token counted once in a document. #}
{% macro presence__kind() %}{{ return({'reads': 'tokens', 'formula': 'categorical', 'amount': 'presence'}) }}{% endmacro %}
