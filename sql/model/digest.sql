{# A stored query (a view, say) has some of a model written into it, and reads the rest when it runs. Digests tell
   whether the written part still holds. They are the same on every engine. #}

{# Of the column `entry` of a SELECT. Adding the entries' own digests spares a sort. #}
{% macro digest(entries) -%}
(SELECT md5({{ nbsql.as_text('coalesce(sum(' ~ nbsql.from_hex('substr(md5(entry), 1, 15)') ~ '), 0)') }}) FROM (
    {{ entries }}
    ) AS nbsql_digested)
{%- endmacro %}

{# A double as text, exactly: engines print them differently, but all scale by powers of two alike. The odd constant
   keeps round numbers away from where floor could go either way. #}
{% macro exact_text(x) -%}
{% set power = 'CAST(greatest(floor(ln(abs(' ~ x ~ ')) / ln(' ~ nbsql.real(2) ~ ') + 0.318), -900) AS INT)' -%}
CASE WHEN {{ x }} IS NULL THEN '' WHEN {{ x }} = 0 THEN '0'
            ELSE concat_ws('p', CAST({{ x }} * power({{ nbsql.real(2) }}, 55 - {{ power }}) AS BIGINT), {{ power }}) END
{%- endmacro %}

{% macro entry(texts, numbers=[]) -%}
concat_ws('|'{% for text in texts %}, {{ nbsql.group_part(text) }}{% endfor %}{% for x in numbers %},
        {{ nbsql.exact_text(x) }}{% endfor %}) AS entry
{%- endmacro %}

{# What rendering writes into a query: how rows are read, and for scoring the classes too. Of the settings that are
   applied when it runs, only whether they are zero matters. Needs nbsql_settings, nbsql_labels and nbsql_words. #}
{% macro shape() %}
    {% set features %}SELECT {{ nbsql.entry(['part', 'feature', 'value'], ['n']) }}
    FROM (
        SELECT part, feature, value, n FROM nbsql_settings
        WHERE part NOT IN ('format', 'alpha', 'weight', 'prior', 'priors', 'prior_alpha', 'var_smoothing', 'bias')
            OR part IN ('alpha', 'weight', 'prior') AND n = 0
        UNION ALL SELECT DISTINCT part, '', '', {{ nbsql.as_real('NULL') }} FROM nbsql_settings WHERE {{ nbsql.rounds_keys() }}
        {#- A lone word is more likely a letter or a digit among other categories, where new counts may bring more. #}
        UNION ALL SELECT part, column_name, word, NULL FROM nbsql_words
        WHERE column_name IN (SELECT column_name FROM nbsql_words GROUP BY column_name HAVING count(*) = 2)
            AND column_name IN (SELECT feature FROM nbsql_settings WHERE part = 'type' AND value = 'text')
    ) AS nbsql_written{% endset %}
    {{ return({'features': features, 'classes': 'SELECT ' ~ nbsql.entry([nbsql.as_text('k'), 'class_key']) ~ ' FROM nbsql_labels'}) }}
{% endmacro %}

{# Every row of a model, counts and all. #}
{% macro contents(model) -%}
SELECT {{ nbsql.entry(['part', 'group_key', 'feature', 'value', nbsql.as_text('class_label')], ['n', 'mean', 'm2']) }} FROM {{ model }} AS nbsql_part
{%- endmacro %}

{# `rows`, or an error if a digest is no longer the expected one. `checks` are pairs of entries and that digest. #}
{% macro unless_changed(rows, checks) -%}
SELECT * FROM {{ rows }} WHERE (SELECT CASE
    {%- for entries, expected in checks %} {{ 'WHEN' if loop.first else 'OR' }} {{ nbsql.digest(entries) }} <> {{ nbsql.literal(expected) }}{% endfor %}
    THEN {{ nbsql.fail("'The model has changed since this query was made. Make it again.'") }} ELSE 0 END) = 0
{%- endmacro %}

{# `rows`, unless the model's features or classes have changed. Needs what nbsql.shape does. #}
{% macro unless_reshaped(rows, digests) -%}
{% set shape = nbsql.shape() -%}
{{ nbsql.unless_changed(rows, [[shape.features, digests.features], [shape.classes, digests.classes]]) }}
{%- endmacro %}

{# The rows of `model`, to follow FROM, unless its features are no longer those of `spec`. #}
{% macro still_read_as(model, spec) -%}
(WITH {{ nbsql.ctes({'nbsql_current': nbsql.stacked([model])}) }}{{ nbsql.read_model('nbsql_current') }},
{{ nbsql.boolean_words('nbsql_current') }}
{{ nbsql.unless_changed('nbsql_current', [[nbsql.shape().features, spec.digests.features]]) }})
{%- endmacro %}
