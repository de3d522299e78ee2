{# Each token of the vocabulary is in a document or is not. A document starts from every token's absence, and a token
   that it does hold trades that for its presence. So scoring never visits the absent tokens. #}
{% macro bernoulli__kind() %}{{ return({'reads': 'tokens', 'amount': 'presence', 'absences': true}) }}{% endmacro %}

{% macro bernoulli__terms(cells) -%}
SELECT *, ln(probability) - absence AS points
        FROM (
            SELECT *, (n + alpha) / (documents + 2 * alpha) AS probability,
                ln(({{ nbsql.remainder('documents', 'n') }} + alpha) / (documents + 2 * alpha)) AS absence
            FROM {{ cells }}
        ) AS nbsql_smoothed
{%- endmacro %}
