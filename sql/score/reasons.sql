{# nbsql_reasons (nbsql__row, reasons): the `count` strongest findings for the subject of nbsql_rivals, in words. A column is one
   finding, but each of its tokens is one. `spelt` is a SELECT of (nbsql__row, feature, doc): the words of each feature that reads
   characters. It is none if there is no such feature. #}
{% macro reasons(count, spelt, outline=none) -%}
{% set word %}CASE WHEN w.reads <> 'tokens' OR d.part <> 'count' OR NOT d.known THEN NULL WHEN w.reading = 'ends' THEN replace(d.value, '…', '')
            {% if spelt %}WHEN w.reading = 'characters' THEN {{ nbsql.word_around('d.value', 't.text') }} {% endif %}ELSE d.value END{% endset -%}
{% if spelt -%}
nbsql_spelt AS (SELECT nbsql__row, feature, ' ' || substr({{ nbsql.joined('doc') }}, 1, 5000) || ' ' AS text FROM ({{ spelt }}) AS nbsql_words),
{% endif -%}
{{ nbsql.findings(outline, word, '\n        LEFT JOIN nbsql_spelt AS t ON t.nbsql__row = d.nbsql__row AND t.feature = d.feature' if spelt else '') }},
nbsql_reasons AS (
    SELECT d.nbsql__row, {{ nbsql.in_order(nbsql.finding_sentence('d'), 'd.place') }} AS reasons
    FROM (
        SELECT f.*, row_number() OVER (PARTITION BY f.nbsql__row ORDER BY round(f.contribution * 1e9) DESC, r.i, {{ nbsql.bytewise('f.word') }}) AS place
        FROM nbsql_findings AS f JOIN nbsql_readings AS r ON r.feature = f.feature
        WHERE f.contribution > 1e-9 AND (r.reads <> 'tokens' OR f.word <> '')
    ) AS d
    {{ nbsql.finding_joins('d') }}
    WHERE d.place <= {{ count }}
    GROUP BY d.nbsql__row
)
{%- endmacro %}

{# A run of characters means little to a reader, so it counts for the word that holds its middle, where it first occurs in `text`. #}
{% macro word_around(run, text) -%}
{% set middle = 'nullif(position(' ~ run ~ ' IN ' ~ text ~ '), 0) + CAST(floor(length(' ~ run ~ ') / 2e0) AS INT)' -%}
reverse(split_part(reverse(substr({{ text }}, 1, {{ middle }})), ' ', 1)) || split_part(substr({{ text }}, {{ middle }} + 1), ' ', 1)
{%- endmacro %}

{# `spelt`, where the model is known. #}
{% macro spelt_texts(outline) -%}
{% for f in outline.features if f.scored and f.reading == 'characters' -%}
{{ '' if loop.first else ' UNION ALL ' }}SELECT nbsql__row, {{ nbsql.literal(f.name) }} AS feature, doc FROM nbsql_tokens_{{ f.i }}_filled
{%- endfor %}
{%- endmacro %}
