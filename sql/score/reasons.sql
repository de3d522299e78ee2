{# nbsql_reasoned: nbsql_predictions with nbsql__reasons, the `count` strongest findings for the subject, in words. A column is one
   finding, and so is an interaction, but each of a text's tokens is one.
   `spelt` is a SELECT of (nbsql__row, feature, doc): the words of each feature that reads
   characters. It is none if there is no such feature. #}
{% macro reasons(count, spelt, outline=none) -%}
{% set word %}CASE WHEN w.reads <> 'tokens' OR d.part <> 'count' OR NOT d.known THEN NULL WHEN w.reading = 'ends' THEN replace(d.value, '…', '')
            {% if spelt %}WHEN w.reading = 'characters' THEN {{ nbsql.word_around('d.value', 't.text') }} {% endif %}ELSE d.value END{% endset -%}
{% set added_up -%}
(
            SELECT nbsql__row, feature, word, max(value) AS value, max(x) AS x, sum(contribution) AS contribution
            FROM nbsql_owned_terms
            GROUP BY nbsql__row, feature, word
        )
{%- endset -%}
{% if spelt -%}
nbsql_spelt AS (SELECT nbsql__row, feature, ' ' || substr({{ nbsql.joined('doc') }}, 1, 5000) || ' ' AS text FROM ({{ spelt }}) AS nbsql_words),
{% endif -%}
{{ nbsql.owned_terms(outline, word, '\n    LEFT JOIN nbsql_spelt AS t ON t.nbsql__row = d.nbsql__row AND t.feature = d.feature' if spelt else '', whole=true) }},
nbsql_strongest AS (
    SELECT *
    FROM (
        SELECT f.*, row_number() OVER (PARTITION BY f.nbsql__row ORDER BY {{ nbsql.strength('f.contribution') }} DESC, r.i, {{ nbsql.bytewise('f.word') }}) AS place
        FROM {{ 'nbsql_owned_terms' if nbsql.has_a_feature_per_column(outline) else added_up }} AS f
        JOIN nbsql_readings AS r ON r.feature = f.feature
        WHERE {{ nbsql.is_reason('f.contribution') }} AND (r.reads <> 'tokens' OR f.word <> '')
    ) AS nbsql_placed
    WHERE place <= {{ count }}
),
{#- An engine that copies a CTE would score the rows again to learn which cells need words. #}
{{ nbsql.reason_tables(outline, 'nbsql_entries' if nbsql.copies_ctes() else 'nbsql_strongest') -}}
nbsql_reasoned AS (
    SELECT p.*, coalesce(w.reasons, {{ nbsql.no_texts() }}) AS nbsql__reasons
    FROM nbsql_predictions AS p
    LEFT JOIN (
        SELECT d.nbsql__row, {{ nbsql.in_order(nbsql.reason(outline, 'd.', 'd.word'), 'd.place') }} AS reasons
        FROM nbsql_strongest AS d
        {{ nbsql.reason_joins(outline, 'd.') }}
        GROUP BY d.nbsql__row
    ) AS w ON w.nbsql__row = p.nbsql__row
)
{%- endmacro %}

{% macro is_reason(contribution) %}{{ contribution }} > 1e-9{% endmacro %}

{# The CTEs that nbsql.reason_joins needs after nbsql.bin_descriptions, each followed by a comma. `cells` (feature, value) has
   those of the interactions and grids that may be reasons. #}
{% macro reason_tables(outline, cells) -%}
{% if nbsql.may_have(outline, 'member') %}{{ nbsql.joint_sentences(cells) }},
{% endif -%}
{% if nbsql.may_have(outline, 'landmark') %}nbsql_landmark_ranges AS ({{ nbsql.landmark_ranges() }}),
{% endif -%}
{% endmacro %}

{# The joins for a finding, and then the finding as a reason. Its feature, value and x have `d` before their names. #}
{% macro reason_joins(outline, d) -%}
{{ nbsql.finding_joins(d) }}
    {%- if nbsql.may_have(outline, 'member') %}
    LEFT JOIN nbsql_joint_sentences AS j ON j.feature = {{ d }}feature AND j.value = {{ d }}value
    {%- endif %}
    {%- if nbsql.may_have(outline, 'band') %}
    LEFT JOIN (SELECT DISTINCT feature FROM nbsql_settings WHERE part = 'band') AS p ON p.feature = {{ d }}feature
    LEFT JOIN {{ nbsql.listed_bands() }} AS b ON b.feature = {{ d }}feature AND b.value = {{ d }}value
    {%- endif %}
    {%- if nbsql.may_have(outline, 'landmark') %}
    LEFT JOIN nbsql_landmark_ranges AS m ON m.name = nbsql_named.column_name AND {{ nbsql.lies_within('m', d) }}
    {%- endif %}
{%- endmacro %}

{# `word` is SQL for a token, if the finding may be one. #}
{% macro reason(outline, d, word=none) -%}
{% set name, has_landmarks = 'nbsql_named.column_name', nbsql.may_have(outline, 'landmark') -%}
{% set value = nbsql.choose(nbsql.may_have(outline, 'band') and 'p.feature IS NOT NULL AND b.value IS NULL', nbsql.other_key(), d ~ 'value') -%}
{% set in_range = has_landmarks and 'm.name IS NOT NULL' -%}
CASE
        {%- if nbsql.may_have(outline, 'member') %}
        WHEN nbsql_named.reads = 'members' THEN j.sentence
        {%- endif %}
        {%- if word %}
        WHEN nbsql_named.reads = 'tokens' THEN {{ name }} || ' has "' || {{ word }} || '"'
        {%- endif %}
        WHEN nbsql_named.dimension IS NOT NULL THEN {{ name }}
        WHEN {{ d }}value IS NULL THEN {{ name }} || ' is missing'
        WHEN nbsql_named.reads = 'number'{{ ' AND m.name IS NULL' if has_landmarks else '' }}
            THEN {{ name }} || CASE {{ d }}x WHEN nbsql_named.low THEN ' ≤ ' WHEN nbsql_named.high THEN ' ≥ ' ELSE ' = ' END || {{ nbsql.quantity(d ~ 'x') }}
        ELSE {{ nbsql.sentence('nbsql_named', value, nbsql.choose(in_range, 'm.above', 'nbsql_bin.above'), nbsql.choose(in_range, 'm.upto', 'nbsql_bin.upto')) }}
    END
{%- endmacro %}

{# A tuned model's `landmark` settings cut each number at a few round values. A reason names the range between those, since one of
   64 bins, or a point on a curve, is nothing that a person would recognise. #}
{% macro landmark_ranges() -%}
{% set landmarks -%}
SELECT DISTINCT s.feature AS name, t.value AS family, CASE WHEN is_edge THEN s.n END AS edge
        FROM nbsql_settings AS s
        JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.feature
        CROSS JOIN (VALUES (true), (false)) AS nbsql_either(is_edge)
        WHERE s.part = 'landmark'
{%- endset -%}
{{ nbsql.ranges(landmarks) }}
{%- endmacro %}

{# Whether all the numbers that the finding `d` may stand for are in `range`. A clipped number stands for all beyond it. #}
{% macro lies_within(range, d) -%}
CASE nbsql_named.reads
        WHEN 'bin' THEN {{ d }}value <> '-1'
            AND ({{ range }}.low_edge IS NULL OR {{ range }}.low_edge <= nbsql_bin.low_edge)
            AND ({{ range }}.high_edge IS NULL OR {{ range }}.high_edge >= nbsql_bin.high_edge)
        WHEN 'number' THEN ({{ range }}.low_edge IS NULL OR {{ range }}.low_edge < nullif({{ d }}x, nbsql_named.low))
            AND ({{ range }}.high_edge IS NULL OR {{ range }}.high_edge >= nullif({{ d }}x, nbsql_named.high))
    END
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
