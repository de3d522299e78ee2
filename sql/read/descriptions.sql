{# What a feature saw, in words. #}

{# nbsql_bins (feature, value, low_edge, high_edge, above, upto, description): a bin's range, as numbers and as text.
   With `answers`, which nbsql.description needs, nbsql_answers has each grid's to question i, as yes<i> and no<i>.
   Needs nbsql_settings and nbsql_readings. #}
{% macro bin_descriptions(answers=true) -%}
nbsql_edge_texts AS (
    SELECT s.feature, row_number() OVER (PARTITION BY s.feature ORDER BY s.n) AS position, s.n,
        {{ nbsql.edge_text('s.n', 'f.family') }} AS edge
    FROM nbsql_settings AS s JOIN nbsql_readings AS f ON f.feature = s.feature
    WHERE s.part = 'edge'
),
nbsql_bins AS (
    SELECT *, CASE WHEN value = '-1' THEN {{ nbsql.missing_key() }} ELSE coalesce(nullif(concat_ws(', ', '> ' || above, '<= ' || upto), ''), 'any') END AS description
    FROM (
        SELECT feature, {{ nbsql.as_text('position') }} AS value, n AS low_edge, lead(n) OVER (PARTITION BY feature ORDER BY position) AS high_edge,
            edge AS above, lead(edge) OVER (PARTITION BY feature ORDER BY position) AS upto
        FROM nbsql_edge_texts
        UNION ALL
        SELECT f.feature, b.value, NULL, CASE b.value WHEN '0' THEN e.n END, NULL, CASE b.value WHEN '0' THEN e.edge END
        FROM nbsql_readings AS f LEFT JOIN nbsql_edge_texts AS e ON e.feature = f.feature AND e.position = 1 CROSS JOIN (VALUES ('0'), ('-1')) AS b(value)
        WHERE f.reads = 'bin'
    ) AS nbsql_ranges
)
{%- if answers %},
nbsql_answers AS (
    SELECT feature{% for i in range(1, nbsql.most_questions() + 1) %}{% for word in ['yes', 'no'] %}, max(CASE n WHEN {{ i }} THEN {{ word }}_text END) AS {{ word }}{{ i }}{% endfor %}{% endfor %}
    FROM (
        SELECT feature, n, subject || coalesce(' <= ' || edge || or_missing, ' = ' || level) AS yes_text, subject || coalesce(' > ' || edge, ' <> ' || level) AS no_text
        FROM (
            SELECT q.feature, q.n, concat_ws(' ', r.column_name, r.reading) AS subject, e.edge, CASE WHEN r.missing THEN ' or missing' ELSE '' END AS or_missing,
                CASE r.reads WHEN 'bin' THEN {{ nbsql.missing_key() }} ELSE q.level END AS level
            FROM {{ nbsql.questions() }}
            LEFT JOIN nbsql_edge_texts AS e ON e.feature = r.feature AND {{ nbsql.as_text('e.position - 1') }} = q.level
        ) AS nbsql_asked
    ) AS nbsql_worded GROUP BY feature
)
{%- endif %}
{%- endmacro %}

{# An edge in a column of this `family`. #}
{% macro edge_text(x, family) -%}
CASE WHEN {{ family }} = 'time' THEN {{ nbsql.time_key(nbsql.from_epoch('round(' ~ x ~ ')')) }}
            WHEN {{ family }} = 'clock' THEN {{ nbsql.clock_text(x) }}
            ELSE {{ nbsql.short_number(x) }} END
{%- endmacro %}

{# Hours since midnight as a time of day, with seconds only if it has any. #}
{% macro clock_text(x) -%}
{{ nbsql.substitute('substr(' ~ nbsql.time_text(nbsql.from_epoch('(least(round(' ~ x ~ ' * 3600), 86399) + 0.5)')) ~ ', 12, 8)', ':00$', '') }}
{%- endmacro %}

{# A number for people: without the noise in a midpoint's last digits. #}
{% macro short_number(x) -%}
CASE WHEN abs({{ x }}) BETWEEN 1e-3 AND 1e6 THEN trim(TRAILING '.' FROM trim(TRAILING '0' FROM {{ nbsql.as_text('CAST(round(' ~ x ~ ' * 1e9) / 1e9 AS DECIMAL(18, 9))') }}))
            ELSE {{ nbsql.number_key(nbsql.as_text(x), x) }} END
{%- endmacro %}

{# The joins, and then the expression, that put `alias`.value in words. The names of its columns may have a `prefix`. #}
{% macro description_joins(alias, prefix='') -%}
{% set d = alias ~ '.' ~ prefix -%}
LEFT JOIN nbsql_readings AS nbsql_named ON nbsql_named.feature = {{ d }}feature
    LEFT JOIN nbsql_answers AS qa ON qa.feature = {{ d }}feature
    {%- for i in [1, 2, 3] %}
    LEFT JOIN nbsql_bins AS nbsql_bin{{ i }} ON nbsql_bin{{ i }}.value = split_part({{ d }}value, '|', {{ i }})
        AND nbsql_bin{{ i }}.feature = {{ 'coalesce(nbsql_named.member1, ' ~ d ~ 'feature)' if i == 1 else 'nbsql_named.member' ~ i }}
    {%- endfor %}
{%- endmacro %}

{% macro description(alias, prefix='') -%}
{% set value = alias ~ '.' ~ prefix ~ 'value' -%}
CASE WHEN qa.feature IS NOT NULL THEN concat_ws(' & '{% for i in range(1, nbsql.most_questions() + 1) %},
        CASE WHEN {{ nbsql.bin_number(value) }} % {{ 2 ** i }} >= {{ 2 ** (i - 1) }} THEN qa.yes{{ i }} ELSE qa.no{{ i }} END{% endfor %})
            WHEN nbsql_named.reads = 'members' THEN concat_ws(' & '{% for i in [1, 2, 3] %},
                CASE WHEN nbsql_named.member{{ i }} IS NOT NULL THEN coalesce(nbsql_bin{{ i }}.description, {{ nbsql.member_key(value, i) }}) END{% endfor %})
            ELSE coalesce(nbsql_bin1.description, {{ value }}) END
{%- endmacro %}

{# The number that the feature nbsql_named read: as it is, and then with a sign if it was clipped. #}
{% macro quantity(x) -%}
CASE nbsql_named.family WHEN 'time' THEN {{ nbsql.time_key(nbsql.from_epoch(x)) }} WHEN 'clock' THEN {{ nbsql.clock_text(x) }} ELSE {{ nbsql.short_number(x) }} END
{%- endmacro %}
{% macro number_words(x) -%}
CASE WHEN nbsql_named.dimension IS NOT NULL THEN '(embedding)'
            ELSE CASE {{ x }} WHEN nbsql_named.low THEN '<= ' WHEN nbsql_named.high THEN '>= ' ELSE '' END || {{ nbsql.quantity(x) }} END
{%- endmacro %}

{# The joins for a finding, and then its value in words. Its feature, value and x have `d` before their names. #}
{% macro finding_joins(d) -%}
LEFT JOIN nbsql_readings AS nbsql_named ON nbsql_named.feature = {{ d }}feature
    LEFT JOIN nbsql_bins AS nbsql_bin ON nbsql_bin.feature = {{ d }}feature AND nbsql_bin.value = {{ d }}value
{%- endmacro %}

{% macro finding_words(d) -%}
CASE WHEN {{ d }}feature = '' OR {{ d }}value IS NULL THEN NULL
            WHEN nbsql_named.reads = 'tokens' THEN '(tokens)'
            WHEN nbsql_named.reads = 'number' THEN {{ nbsql.number_words(d ~ 'x') }}
            ELSE coalesce(nbsql_bin.description, {{ nbsql.category_words('nbsql_named', d ~ 'value') }}) END
{%- endmacro %}

{# A category of the feature whose reading is `r`. #}
{% macro category_words(r, value) %}{{ nbsql.reading_words(r ~ '.reading', value) }}{% endmacro %}

{% macro reading_words(reading, value) -%}
CASE WHEN {{ reading }} IS NULL OR {{ value }} IN ({{ nbsql.missing_key() }}, {{ nbsql.other_key() }}) THEN {{ value }}
            WHEN {{ reading }} = 'hour' THEN 'hour ' || {{ value }}
            ELSE split_part(CASE {{ reading }} WHEN 'weekday' THEN 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'
                ELSE 'January February March April May June July August September October November December' END, ' ', {{ nbsql.bin_number(value) }}) END
{%- endmacro %}

{# The sides of a time that a model may read, in the order in which they are said. #}
{% macro time_sides(outline) %}
    {% set sides = ['weekday', 'month', 'hour'] %}
    {{ return(sides | select('in', outline.features | map(attribute='reading') | list) | list if outline else sides) }}
{% endmacro %}

{# A column's value, from the `words` of each of its sides. #}
{% macro all_sides(words) -%}
{% if words | length == 1 %}{{ words[0] }}
{%- else %}CASE WHEN coalesce({{ words | join(', ') }}) IS NOT NULL THEN concat_ws(', ', {{ words | join(', ') }}) END{% endif %}
{%- endmacro %}
