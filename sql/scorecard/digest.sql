{# A stored query (a view, say) has some of a model written into it, and reads the rest when it runs. Digests tell
   whether the written part still holds. They are the same on every engine. #}

{# Of the column `entry` of a SELECT. Adding the entries' own digests spares a sort. #}
{% macro digest(entries) -%}
(SELECT {{ nbsql.md5_hex(nbsql.as_text('coalesce(sum(' ~ nbsql.from_hex('substr(' ~ nbsql.md5_hex('entry') ~ ', 1, 15)') ~ '), 0)')) }} FROM (
        {{ entries }}
    ) AS nbsql_digested)
{%- endmacro %}

{# A double as text, exactly: engines print them differently, but all scale by powers of two alike. The odd constant
   keeps round numbers away from where floor could go either way. #}
{% macro exact_text(x) -%}
{% set power = 'CAST(greatest(floor(ln(abs(' ~ x ~ ')) / ln(' ~ nbsql.real(2) ~ ') + 0.318), -900) AS INT)' -%}
CASE WHEN {{ x }} IS NULL THEN '' WHEN {{ x }} = 0 THEN '0'
            ELSE {{ nbsql.as_text('CAST(' ~ x ~ ' * power(' ~ nbsql.real(2) ~ ', 55 - ' ~ power ~ ') AS BIGINT)') }} || 'p' || {{ nbsql.as_text(power) }} END
{%- endmacro %}

{# What rendering writes into a query, as entries for nbsql.digest. Of the settings that are applied when it runs, only
   whether they are zero matters. A lone word for true or false is more likely a letter or a digit among other
   categories, where new counts may bring more. #}
{% macro shape() %}
    {% set features %}SELECT DISTINCT CASE WHEN part IN ('format', 'adjustment', 'override') THEN part ELSE concat_ws('|', part, {{ nbsql.as_text('length(feature)') }}, feature, value, {{ nbsql.as_text('CAST(n AS INT)') }}) END AS entry
        FROM nbsql_settings WHERE part NOT IN ('format', 'edge', 'alpha', 'weight', 'prior', 'priors', 'prior_alpha', 'var_smoothing', 'bias', 'loading',
            'half_life', 'scale', 'shift', {{ nbsql.note_parts() }})
            OR part IN ('alpha', 'weight', 'prior') AND n = 0 OR {{ nbsql.rounds_keys() }}{% endset %}
    {% set words %}SELECT concat_ws('|', part, word, column_name) AS entry FROM nbsql_words
        WHERE column_name IN (SELECT column_name FROM nbsql_words GROUP BY column_name HAVING count(*) = 2)
            AND column_name IN (SELECT feature FROM nbsql_settings WHERE part = 'type' AND value = 'text'){% endset %}
    {{ return({
        'features': features, 'words': words, 'classes': "SELECT concat_ws('|', " ~ nbsql.as_text('k') ~ ", class_key) AS entry FROM nbsql_labels",
        'edges': "SELECT concat_ws('|', " ~ nbsql.exact_text('n') ~ ", feature) AS entry FROM nbsql_settings WHERE part IN ('edge', 'half_life')",
    }) }}
{% endmacro %}

{# Every row of a model, counts and all. A class goes by its key, since engines spell its label differently. #}
{% macro contents(model) -%}
SELECT concat_ws('|'{% for text in ['part', 'group_key', 'feature', 'value', 'class_key'] %}, {{ nbsql.group_part(text) }}{% endfor %}
    {%- for x in ['n', 'mean', 'm2'] %}, {{ nbsql.exact_text(x) }}{% endfor %}) AS entry FROM {{ model }} AS nbsql_part
        LEFT JOIN (SELECT class_label, min(value) AS class_key FROM {{ model }} AS nbsql_part WHERE part = 'class' GROUP BY class_label) AS nbsql_keys USING (class_label)
{%- endmacro %}

{# `rows`, or an error if the condition `changed` holds. #}
{% macro unless(rows, changed) -%}
SELECT * FROM {{ rows }} WHERE (SELECT CASE WHEN {{ changed }}
    THEN {{ nbsql.fail("'The model has changed since this query was made. Make it again.'") }} ELSE 0 END) = 0
{%- endmacro %}

{# The same, if any of the named parts of nbsql.shape no longer has the digest that it has in `outline`. #}
{% macro unless_reshaped(rows, outline, names) -%}
{% set changed %}{% for name in names %}{{ '' if loop.first else ' OR ' }}{{ nbsql.digest(nbsql.shape()[name]) }} <> {{ nbsql.literal(outline.digests[name]) }}{% endfor %}{% endset -%}
{{ nbsql.unless(rows, changed) }}
{%- endmacro %}

{# The rows of `model`, to follow FROM, unless it no longer reads a source as `outline` says. If `batched`, they keep that column. #}
{% macro still_read_as(model, outline, batched=false) -%}
(WITH nbsql_current AS (SELECT {{ 'batch, ' if batched else '' }}{{ nbsql.model_columns() }} FROM {{ model }} AS nbsql_part),
nbsql_settings AS ({{ nbsql.stored_settings('nbsql_current') }}),
{{ nbsql.boolean_words('nbsql_current') }}
{{ nbsql.unless_reshaped('nbsql_current', outline, ['features', 'edges', 'words']) }})
{%- endmacro %}
