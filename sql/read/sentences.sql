{# What a row shows, as a sentence that names its columns. Reasons and the scorecard's bands are worded here alike. #}

{# Whether `value` stands for a missing one in the feature whose reading is `r`. #}
{% macro means_missing(r, value) -%}
({{ r }}.missing AND {{ value }} = CASE {{ r }}.reads WHEN 'bin' THEN '-1' ELSE {{ nbsql.missing_key() }} END)
{%- endmacro %}

{# A category, or the range `above` one edge and `upto` another. Those are text, and either may be NULL. `negated` is SQL for whether
   the row has any category but this. #}
{% macro sentence(r, value, above, upto, negated=false) -%}
{% set name, verb = r ~ '.column_name', nbsql.choose(negated, "' is not '", "' is '") -%}
CASE
        WHEN {{ nbsql.means_missing(r, value) }} THEN {{ name }} || {{ verb }} || 'missing'
        WHEN {{ r }}.reads <> 'category' THEN CASE
            WHEN {{ r }}.family = 'boolean' AND coalesce({{ above }}, {{ upto }}) IS NOT NULL
                THEN {{ name }} || CASE WHEN {{ upto }} IS NULL THEN ' = true' ELSE ' = false' END
            WHEN {{ upto }} IS NULL THEN {{ name }} || coalesce(' > ' || {{ above }}, ' is present')
            ELSE coalesce({{ above }} || ' < ', '') || {{ name }} || ' ≤ ' || {{ upto }}
        END
        WHEN {{ value }} = '' THEN {{ name }} || {{ verb }} || 'empty'
        ELSE {{ name }} || CASE
            WHEN {{ r }}.reading IS NULL THEN {{ nbsql.choose(negated, "' ≠ '", "' = '") }}
            ELSE {{ nbsql.choose(negated, "' not'", "''") }} || CASE {{ r }}.reading WHEN 'weekday' THEN ' on ' ELSE ' in ' END
        END || {{ nbsql.category_words(r, value) }}
    END
{%- endmacro %}

{# (name, n, low_edge, high_edge, above, upto): the ranges, numbered from 0, into which `edges` (name, family, edge) cut each name. A name
   needs a row with a NULL edge too. #}
{% macro ranges(edges) -%}
{% set in_order = 'OVER (PARTITION BY name ORDER BY edge NULLS FIRST)' -%}
SELECT
        name,
        row_number() {{ in_order }} - 1 AS n,
        edge AS low_edge,
        lead(edge) {{ in_order }} AS high_edge,
        written AS above,
        lead(written) {{ in_order }} AS upto
    FROM (SELECT name, edge, {{ nbsql.edge_text('edge', 'family') }} AS written FROM ({{ edges }}) AS nbsql_bounds) AS nbsql_written
{%- endmacro %}

{# nbsql_joint_sentences (feature, value, sentence) for those of `values` (feature, value) that belong to an interaction or a grid. A
   grid's answers about one number become one range. Follows nbsql.bin_descriptions. #}
{% macro joint_sentences(values) -%}
{% set bit, level = 'CAST(power(2, q.n - 1) AS INT)', "CASE q.reads WHEN 'bin' THEN " ~ nbsql.bin_number('q.level') ~ ' END' -%}
{% set sentence = nbsql.sentence('r', 'c.own_value', 'l.above', 'h.upto', 'c.is_negated') -%}
nbsql_joint_values AS (
    SELECT DISTINCT v.feature, v.value, r.kind
    FROM {{ values }} AS v
    JOIN nbsql_readings AS r ON r.feature = v.feature AND r.reads = 'members'
),
nbsql_answered AS (
    SELECT
        v.feature, v.value, q.n AS place, q.member, q.reads, q.level,
        {{ level }} AS bin,
        CASE v.kind WHEN 'grid' THEN {{ nbsql.bin_number('v.value') }} END % (2 * {{ bit }}) >= {{ bit }} AS is_yes
    {#- PostgreSQL would otherwise find the questions' members anew for each cell. #}
    FROM (SELECT q.*, m.member, r.reads FROM {{ nbsql.questions() }}{{ nbsql.fence() }}) AS q
    JOIN nbsql_joint_values AS v ON v.feature = q.feature
),
nbsql_conditions AS (
    SELECT feature, value, place, member, own_value, own_value AS first_bin, own_value AS last_bin, false AS is_negated
    FROM (
        SELECT v.feature, v.value, m.n AS place, m.value AS member,
            CASE m.n{% for i in [1, 2, 3] %} WHEN {{ i }} THEN {{ nbsql.member_key('v.value', i) }}{% endfor %} END AS own_value
        FROM nbsql_joint_values AS v
        JOIN nbsql_settings AS m ON m.part = 'member' AND m.feature = v.feature AND v.kind = 'interaction'
    ) AS nbsql_member_values
    UNION ALL
    SELECT
        feature, value, min(place), member,
        coalesce({{ nbsql.as_text('min(CASE WHEN is_yes THEN bin END)') }}, ''),
        {{ nbsql.as_text('max(CASE WHEN NOT is_yes THEN bin + 1 END)') }},
        {{ nbsql.as_text('min(CASE WHEN is_yes THEN bin END)') }},
        false
    FROM nbsql_answered
    WHERE reads = 'bin'
    GROUP BY feature, value, member
    UNION ALL
    SELECT feature, value, min(place), member, level, NULL, NULL, NOT is_yes
    FROM (SELECT *, bool_or(is_yes) OVER (PARTITION BY feature, value, member) AS is_known FROM nbsql_answered WHERE reads = 'category') AS nbsql_known
    WHERE is_yes OR NOT is_known
    GROUP BY feature, value, member, level, is_yes
),
nbsql_joint_sentences AS (
    SELECT feature, value, substr({{ nbsql.joined(nbsql.in_order("'& ' || words", 'place')) }}, 3) AS sentence
    FROM (
        SELECT
            c.feature, c.value, c.place,
            {#- To a grid, a missing number is below every edge, and a missing category is unlike every other. #}
            {{ sentence }} || CASE
                WHEN r.missing AND (c.first_bin IS NULL AND c.last_bin <> '-1' OR c.is_negated AND c.own_value <> {{ nbsql.missing_key() }})
                THEN ' or missing' ELSE ''
            END AS words
        FROM nbsql_conditions AS c
        JOIN nbsql_readings AS r ON r.feature = c.member
        LEFT JOIN nbsql_bins AS l ON l.feature = c.member AND l.value = c.first_bin
        LEFT JOIN nbsql_bins AS h ON h.feature = c.member AND h.value = c.last_bin
    ) AS nbsql_worded
    GROUP BY feature, value
)
{%- endmacro %}
