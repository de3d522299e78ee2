{# The scorecard that a person reads: every line of lines.sql, under the names of its term and its band. docs/scorecard.md describes
   the columns. #}

{# With alpha = 0, each probability that vanishes takes this many points from its class. No finite evidence makes that up. #}
{% macro points_per_zero() %}1000{% endmacro %}

{# For nbsql.chained: the steps that end in nbsql_named_bands, which has each band of `model` with
     term, band  its name, which no other band of its group has
     place       its order within its side
     and the columns of the same names that `scorecard` returns. #}
{% macro naming_steps(model) %}
    {% set bands -%}
nbsql_bands AS (
    SELECT v.group_key, coalesce(r.side, '') AS side, v.part, coalesce(f.bin, v.value, '') AS value
    FROM nbsql_counted_points AS v
    LEFT JOIN nbsql_readings AS r ON r.feature = v.feature
    LEFT JOIN nbsql_side_bins AS f ON f.feature = v.feature AND f.own_bin = v.value
    WHERE v.factor <> 0 AND (v.value IS NOT NULL OR v.part <> 'count')
    UNION
    SELECT group_key, side, part, value FROM nbsql_overrides
)
    {%- endset %}
    {{ return(nbsql.class_steps(model, true) + nbsql.counted_steps(model, none, 'nbsql_counted_points') + [
        ['nbsql_overrides', nbsql.overrides()],
        ['nbsql_side_bins', nbsql.side_bins()],
        ['nbsql_bands', bands],
        ['nbsql_bins', nbsql.bin_descriptions()],
        ['nbsql_joint_sentences', nbsql.joint_sentences('(SELECT side AS feature, value FROM nbsql_bands)')],
        ['nbsql_named_bands', nbsql.named_bands()],
    ]) }}
{% endmacro %}

{% macro named_bands() -%}
{% set edges -%}
SELECT DISTINCT r.side AS name, r.family, s.n AS edge
        FROM nbsql_readings AS r
        JOIN nbsql_settings AS s ON s.feature = r.feature AND s.part IN ('edge', 'kind')
        WHERE r.scored AND r.reads = 'bin'
{%- endset -%}
nbsql_term_names AS (
    SELECT feature, substr({{ nbsql.joined(nbsql.in_order("'& ' || column_name", nbsql.bytewise('column_name'))) }}, 3) AS term
    FROM (
        SELECT DISTINCT f.feature, r.column_name
        FROM nbsql_readings AS f
        LEFT JOIN nbsql_settings AS m ON m.part = 'member' AND m.feature = f.feature
        JOIN nbsql_readings AS r ON r.feature = coalesce(m.value, f.feature)
    ) AS nbsql_term_columns
    GROUP BY feature
),
nbsql_worded_bands AS (
    SELECT
        b.*,
        coalesce(t.term, '(base)') AS term,
        CASE
            WHEN b.part = 'class' THEN ''
            WHEN b.part = 'moments' THEN coalesce('dimension ' || {{ nbsql.as_text('r.dimension') }}, '(curve)')
            WHEN b.part = 'rows' THEN '(any text)'
            WHEN r.reads = 'members' THEN j.sentence
            WHEN r.reads = 'tokens' THEN b.value
            WHEN r.reads = 'bin' OR b.value = '' OR {{ nbsql.means_missing('r', 'b.value') }} THEN {{ nbsql.sentence('r', 'b.value', 'g.above', 'g.upto') }}
            ELSE {{ nbsql.category_words('r', 'b.value') }}
        END AS words,
        CASE
            WHEN b.part = 'class' THEN 'base'
            WHEN b.part = 'rows' THEN 'any text'
            WHEN {{ nbsql.means_missing('r', 'b.value') }} THEN 'missing'
            WHEN r.reads = 'tokens' THEN {{ nbsql.token_reading('r') }}
            ELSE coalesce(r.reading, CASE r.reads WHEN 'bin' THEN 'range' WHEN 'number' THEN 'curve' WHEN 'members' THEN 'interaction' ELSE r.reads END)
        END AS reading,
        CASE WHEN r.reads = 'tokens' AND b.part = 'count' THEN r.amount END AS amount,
        coalesce(g.low_edge, r.low) AS low,
        coalesce(g.high_edge, r.high) AS high,
        CASE
            WHEN {{ nbsql.means_missing('r', 'b.value') }} THEN 2e300
            WHEN b.value = {{ nbsql.other_key() }} THEN 1e300
            WHEN r.reads = 'bin' OR r.reads = 'category' AND r.reading IS NOT NULL THEN {{ nbsql.bin_number('b.value') }}
            WHEN r.reads = 'category' AND r.family = 'number' THEN {{ nbsql.as_real('b.value') }}
            ELSE 0
        END AS place,
        r.reads, r.dimension
    FROM nbsql_bands AS b
    LEFT JOIN nbsql_readings AS r ON r.feature = b.side
    LEFT JOIN nbsql_term_names AS t ON t.feature = b.side
    LEFT JOIN nbsql_joint_sentences AS j ON j.feature = b.side AND j.value = b.value
    LEFT JOIN ({{ nbsql.ranges(edges) }}) AS g ON g.name = b.side AND {{ nbsql.as_text('g.n') }} = b.value
),
nbsql_named_bands AS (
    {#- Two sides of a term may have a band in the same words, as a text's words and its pairs of words do. #}
    SELECT *, words || CASE WHEN namesake > 1 THEN ' [' || {{ nbsql.as_text('namesake') }} || ']' ELSE '' END AS band
    FROM (
        SELECT *, row_number() OVER (PARTITION BY group_key, term, words ORDER BY {{ nbsql.bytewise('side') }}, part, {{ nbsql.bytewise('value') }}) AS namesake
        FROM nbsql_worded_bands
    ) AS nbsql_numbered_bands
)
{%- endmacro %}

{# What the feature whose reading is `r` takes as tokens. #}
{% macro token_reading(r) -%}
{% set shortest, longest = nbsql.as_text('CAST(' ~ r ~ '.shortest AS INT)'), nbsql.as_text('CAST(' ~ r ~ '.ngrams AS INT)') -%}
CASE WHEN {{ r }}.ngrams = 1 THEN '' WHEN {{ r }}.shortest = {{ r }}.ngrams THEN {{ longest }} || ' ' ELSE {{ shortest }} || ' to ' || {{ longest }} || ' ' END
                || CASE {{ r }}.reading WHEN 'characters' THEN 'characters' WHEN 'ends' THEN 'tokens at the ends' ELSE 'tokens' END
{%- endmacro %}

{# `stage` is for nbsql.chained. #}
{% macro scorecard_query(model, stage=none) -%}
{% set inspected = nbsql.ctes({'nbsql_inspected': nbsql.stacked([model])}) -%}
WITH {{ inspected }}{{ nbsql.chained(nbsql.naming_steps('nbsql_inspected') + [
    ['nbsql_shares', nbsql.band_shares('nbsql_bands', 'nbsql_counted_points')],
    ['nbsql_lines', nbsql.lines()],
], stage, inspected) }},
{{ nbsql.band_counts() }},
nbsql_pool_lists AS (
    SELECT group_key, feature, {{ nbsql.in_order('value', nbsql.bytewise('value')) }} AS pooled
    FROM {{ nbsql.pooled_values() }} AS nbsql_pooled_values
    GROUP BY group_key, feature
)
SELECT
    b.term, b.band, c.class_label,
    l.points - {{ nbsql.points_per_zero() }} * l.zeros AS points,
    CASE WHEN l.is_counted THEN coalesce(t.n, 0) END AS n,
    l.is_overridden AS overridden,
    b.reading,
    CASE WHEN b.part = 'count' AND b.reads IN ('category', 'tokens') AND b.reading <> 'missing' AND p.feature IS NULL THEN b.value
        ELSE {{ nbsql.as_text('b.dimension') }} END AS value,
    p.pooled, b.amount, b.low, b.high
    {%- for name in ['centre', 'slope', 'curve'] %},
    CASE b.part WHEN 'moments' THEN l.{{ name }} END AS {{ name }}
    {%- endfor %},
    b.group_key
FROM nbsql_named_bands AS b
JOIN nbsql_lines AS l ON {{ nbsql.same_keys('l', 'b', ['group_key', 'side', 'part', 'value']) }}
JOIN nbsql_labels AS c ON c.k = l.k
LEFT JOIN nbsql_band_counts AS t ON {{ nbsql.same_keys('t', 'l', ['group_key', 'side', 'part', 'value', 'k']) }}
LEFT JOIN nbsql_pool_lists AS p ON p.group_key = b.group_key AND p.feature = b.side AND b.value = {{ nbsql.other_key() }}
ORDER BY b.group_key, b.part <> 'class', b.reads = 'members', b.term, b.dimension, b.side, b.part DESC, b.place, b.band, l.k
{%- endmacro %}
