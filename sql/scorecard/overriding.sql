{# The verb `override`. It finds the line that each of the user's rows names, and turns those into settings (see overrides.sql). #}

{% macro override_columns() %}{{ return(['term', 'band', 'class_label', 'points', 'group_key']) }}{% endmacro %}
{% macro override_needs() %}override needs term, band, class_label and points{% endmacro %}

{# The user's rows as text, from a source whose columns are known. Only group_key may be absent. Each row also says whether its
   band `was_text`, and has the source's `column_names`, between bars. #}
{% macro asked_overrides(source) -%}
SELECT
    {%- for name in nbsql.override_columns() %}
    {%- set column = nbsql.column_or_none(source, name) if name == 'group_key' else nbsql.column(source, name, nbsql.override_needs()) %}
    {{ nbsql.plain_text(nbsql.as_text(nbsql.cell(column))) if column else nbsql.as_text('NULL') }} AS {{ name }},
    {%- endfor %}
    {{ nbsql.column(source, 'band', nbsql.override_needs()).family == 'text' }} AS was_text,
    {{ nbsql.literal('|' ~ source.columns | join('|') ~ '|') }} AS column_names
FROM {{ source.sql }} AS nbsql_source
{%- endmacro %}

{# What is left of a name when it has been typed again, or been through a spreadsheet or a seed that took it for a number or a boolean. #}
{% macro retyped(text) -%}
{% set squeezed = 'lower(replace(replace(replace(' ~ text ~ ", '<=', '≤'), '<>', '≠'), ' ', ''))" -%}
{{ nbsql.boolean_key(nbsql.substitute(nbsql.substitute(squeezed, "^'|[.]0+$", ''), '^0+([0-9])', '\\1')) }}
{%- endmacro %}

{# A query for the rows (part, feature, value, n) of a `problem`, or else of each `override` that `asked` sets. n is NULL where it lifts
   one. `asked` is a query like nbsql.asked_overrides, and `stage` is for nbsql.chained. #}
{% macro override_changes(model, asked, stage=none) -%}
{% set start = nbsql.ctes({'nbsql_inspected': nbsql.stacked([model]), 'nbsql_asked_rows': asked}) -%}
{% set monotone_bands = "(SELECT * FROM nbsql_bands WHERE side IN (SELECT feature FROM nbsql_settings WHERE part = 'monotone'))" -%}
WITH {{ start }}{{ nbsql.chained(nbsql.naming_steps('nbsql_inspected') + [
    ['nbsql_shares', nbsql.band_shares(monotone_bands, 'nbsql_counted_points')],
    ['nbsql_lines', nbsql.lines()],
    ['nbsql_asked_lines', nbsql.asked_lines()],
    ['nbsql_found_lines', nbsql.found_lines()],
], stage, start) }}
SELECT 'problem' AS part, '' AS feature, message AS value, {{ nbsql.as_real('NULL') }} AS n
FROM (
    {{ nbsql.first_fault(nbsql.override_faults(), "SELECT 'terms' AS among, term AS name FROM nbsql_named_bands GROUP BY term
        UNION ALL SELECT 'bands of ' || term, band FROM nbsql_named_bands GROUP BY term, band
        UNION ALL SELECT 'classes', class_key FROM nbsql_labels") }}
) AS nbsql_problems
UNION ALL
SELECT DISTINCT 'override', side, {{ nbsql.override_key('CASE WHEN is_grouped THEN group_key END', 'class_key', 'part', 'value') }}, points
FROM nbsql_found_lines
CROSS JOIN (SELECT count(*) > 0 AS is_grouped FROM nbsql_settings WHERE part = 'by') AS nbsql_grouping
WHERE precedence = 1
{%- endmacro %}

{# nbsql_asked_lines: the user's rows, each with a number. The base has no band, and a spreadsheet may add rows that are empty. #}
{% macro asked_lines() -%}
{% set number = '^[-+]?([0-9]+[.]?|[.][0-9])[0-9]*([eE][-+]?[0-9]{1,2})?$' -%}
nbsql_asked_lines AS (
    SELECT
        *,
        row_number() OVER (ORDER BY term, band, class_name, written, group_key) AS id,
        CASE WHEN {{ nbsql.substitute('written', number, '') }} = '' THEN {{ nbsql.as_real('written') }} END AS points,
        'term "' || term || '", band "' || band || '"' AS line
    FROM (
        SELECT DISTINCT
            {{ nbsql.nfc("coalesce(term, '')") }} AS term,
            {{ nbsql.nfc("coalesce(band, '')") }} AS band,
            {{ nbsql.nfc("coalesce(class_label, '')") }} AS class_name,
            {{ nbsql.filled('points') }} AS written,
            group_key, was_text
        FROM nbsql_asked_rows
        WHERE coalesce(term, band, class_label, points) IS NOT NULL
    ) AS nbsql_cleaned
)
{%- endmacro %}

{# nbsql_found_lines: the lines that each of those names, in every group unless it gives one. A row that gives the group has `precedence` 1.
   A name that is spelt exactly outranks one that is only alike, but a band that came as a number may have lost its spelling. #}
{% macro found_lines() -%}
nbsql_found_lines AS (
    SELECT *, rank() OVER (PARTITION BY group_key, side, part, value, k ORDER BY for_every_group) AS precedence
    FROM (
        SELECT *, rank() OVER (PARTITION BY id ORDER BY misspelt) AS closeness
        FROM (
            SELECT
                a.id, a.line, a.points, b.group_key, b.side, b.part, b.value, b.term, b.band, l.k, l.class_key,
                a.group_key IS NULL AS for_every_group,
                CASE WHEN b.term = a.term THEN 0 ELSE 1 END + CASE WHEN b.band = a.band AND a.was_text THEN 0 ELSE 1 END
                    + CASE WHEN l.class_key = a.class_name THEN 0 ELSE 1 END AS misspelt
            FROM (SELECT *, {{ nbsql.retyped('band') }} AS band_alike FROM nbsql_asked_lines) AS a
            JOIN (SELECT *, {{ nbsql.retyped('band') }} AS band_alike FROM nbsql_named_bands) AS b
                ON lower(b.term) = lower(a.term) AND b.band_alike = a.band_alike AND b.group_key = coalesce(a.group_key, b.group_key)
            JOIN nbsql_priors AS p ON p.group_key = b.group_key
            JOIN nbsql_labels AS l ON l.k = p.k AND {{ nbsql.names_class('a.class_name', 'l') }}
        ) AS nbsql_alike
    ) AS nbsql_ranked
    WHERE closeness = 1
)
{%- endmacro %}

{# Whether `text` names the class in the row `label` of nbsql_labels. #}
{% macro names_class(text, label) -%}
{{ nbsql.retyped(text) }} IN ({{ nbsql.retyped(label ~ '.class_key') }}, {{ nbsql.retyped(nbsql.as_text(label ~ '.class_label')) }})
{%- endmacro %}

{# For nbsql.first_fault. #}
{% macro override_faults() -%}
SELECT 1 AS place, 'The points for ' || line || ' must be a number, or NULL to lift an override, not "' || written || '".' AS message, '' AS among, '' AS name
    FROM nbsql_asked_lines
    WHERE written IS NOT NULL AND NOT coalesce(abs(points) <= {{ nbsql.limits().points }}, false)
    UNION ALL
    SELECT 1, 'The rows have a column "' || s.value || '", but override finds a group by group_key. Rename it, or leave it out for every group.', '', ''
    FROM nbsql_asked_rows AS a
    JOIN nbsql_settings AS s ON s.part = 'by' AND position('|' || lower(s.value) || '|' IN a.column_names) > 0
    WHERE position('|group_key|' IN a.column_names) = 0
    UNION ALL
    SELECT 2, 'The scorecard has no term "' || term || '".', 'terms', term
    FROM nbsql_asked_lines
    WHERE lower(term) NOT IN (SELECT lower(term) FROM nbsql_named_bands)
    UNION ALL
    SELECT 3, 'The model has no class "' || a.class_name || '".', 'classes', a.class_name
    FROM nbsql_asked_lines AS a
    LEFT JOIN nbsql_labels AS l ON {{ nbsql.names_class('a.class_name', 'l') }}
    WHERE l.k IS NULL
    UNION ALL
    SELECT 4, 'The scorecard has no line for ' || line || coalesce(' in the group "' || nullif(group_key, '') || '"', '') || '.', 'bands of ' || term, band
    FROM nbsql_asked_lines
    WHERE id NOT IN (SELECT id FROM nbsql_found_lines)
    UNION ALL
    SELECT 5, 'Several lines could be meant by ' || line || '. Spell it and its class as the scorecard does, in columns of text.', '', ''
    FROM nbsql_found_lines
    GROUP BY id, line, group_key
    HAVING count(*) > 1
    UNION ALL
    SELECT 6, 'The line for ' || min(line) || ' and class "' || class_key || '" is given different points in different rows.', '', ''
    FROM nbsql_found_lines
    WHERE precedence = 1
    GROUP BY group_key, side, part, value, class_key
    HAVING min(points) < max(points) OR count(points) BETWEEN 1 AND count(*) - 1
    UNION ALL
    SELECT 7, 'The line for ' || line || ' is only a part of each bin that the model counts, so it cannot be overridden. Tune the model again.', '', ''
    FROM nbsql_found_lines AS a
    JOIN nbsql_side_bins AS f ON f.side = a.side AND f.bin = a.value
    GROUP BY id, line
    HAVING NOT bool_or(f.is_whole)
    UNION ALL
    {{ nbsql.disorders(8) }}
{%- endmacro %}

{# Faults for the new points that would put a monotone feature's bands out of order. A band in which an override is lifted follows
   the others, and so is left out. #}
{% macro disorders(place) -%}
{% set band, along = 'OVER (PARTITION BY group_key, side, bin)', 'OVER (PARTITION BY group_key, side, k ORDER BY bin)' -%}
SELECT
        {{ place }},
        'These points would break monotone: "' || class_key || '" would be less likely where ' || band || ' than where ' || earlier_band || '.',
        '', ''
    FROM (
        SELECT *, lag(advantage) {{ along }} AS earlier_advantage, lag(band) {{ along }} AS earlier_band
        FROM (
            SELECT *, max(CASE WHEN k = subject THEN points END) {{ band }} - points AS advantage, bool_or(is_lifted) {{ band }} AS follows
            FROM (
                SELECT l.group_key, l.side, l.bin, l.k, l.subject, b.band, c.class_key,
                    coalesce(a.points, l.points) AS points,
                    l.is_overridden AND a.id IS NOT NULL AND a.points IS NULL AS is_lifted
                FROM nbsql_lines AS l
                JOIN nbsql_named_bands AS b ON {{ nbsql.same_keys('b', 'l', ['group_key', 'side', 'value']) }}
                JOIN nbsql_labels AS c ON c.k = l.subject
                LEFT JOIN nbsql_found_lines AS a ON {{ nbsql.same_keys('a', 'l', ['group_key', 'side', 'value', 'k']) }} AND a.precedence = 1
                WHERE l.bin IS NOT NULL
            ) AS nbsql_proposed
        ) AS nbsql_compared
        WHERE NOT follows
    ) AS nbsql_neighbours
    WHERE advantage < earlier_advantage - 1e-9
{%- endmacro %}

{# The rows of `model`, with those `changes`, which are a relation to follow FROM. If it is `batched`, they keep that column. #}
{% macro overridden(model, changes, batched) -%}
WITH nbsql_new_overrides AS (
    SELECT part AS new_part, feature AS new_feature, value AS new_value, n AS new_n FROM {{ changes }} WHERE part = 'override'
),
nbsql_other_rows AS (
    SELECT m.*
    FROM {{ model }} AS m
    LEFT JOIN nbsql_new_overrides ON new_part = m.part AND new_feature = m.feature AND new_value = m.value
    WHERE new_part IS NULL
)
{{ nbsql.with_settings('nbsql_other_rows', '(SELECT * FROM nbsql_new_overrides WHERE new_n IS NOT NULL) AS nbsql_set', batched) }}
{%- endmacro %}
