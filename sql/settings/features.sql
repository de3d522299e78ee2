{# A model's settings, turned from rows into columns. docs/model.md lists the parts. #}

{% macro count_parts() %}'class', 'count', 'moments', 'rows', 'times'{% endmacro %}

{# The parts whose value is the name of a column. #}
{% macro column_parts() %}'label', 'weight_column', 'by', 'decay_by', 'column'{% endmacro %}

{% macro stored_settings(model) %}SELECT DISTINCT part, feature, value, n FROM {{ model }} WHERE part NOT IN ({{ nbsql.count_parts() }}){% endmacro %}

{% macro setting(part, column='n') %}max(CASE part WHEN '{{ part }}' THEN {{ column }} END){% endmacro %}

{# nbsql_settings, nbsql_options (one row) and nbsql_features (feature, kind, weight, focus, alpha, var_smoothing). The weight
   includes any recalibration's scale. #}
{% macro features(model) -%}
nbsql_settings AS ({{ nbsql.stored_settings(model) }}),
nbsql_options AS (
    SELECT {% for name in nbsql.smoothing_defaults() %}{{ nbsql.setting(name) }} AS {{ name }},{{ '\n        ' if loop.index == 2 else ' ' }}{% endfor %}{{ nbsql.setting('priors', 1) }} AS uniform, coalesce({{ nbsql.setting('scale') }}, 1) AS scale
    FROM nbsql_settings WHERE feature = ''
),
nbsql_features AS (
    SELECT feature, {{ nbsql.setting('kind', 'value') }} AS kind, coalesce({{ nbsql.setting('weight') }}, 1) * max(scale) AS weight,
        coalesce({{ nbsql.setting('focus') }}, 0) <> 0 AS focus, greatest(coalesce({{ nbsql.setting('alpha') }}, max(alpha)), {{ nbsql.least_alpha() }}) AS alpha,
        coalesce({{ nbsql.setting('var_smoothing') }}, max(var_smoothing)) AS var_smoothing
    FROM nbsql_settings CROSS JOIN nbsql_options GROUP BY feature HAVING {{ nbsql.setting('kind', 'value') }} IS NOT NULL
)
{%- endmacro %}

{# nbsql_described: a row for each feature, with its settings and what its kind says. Follows nbsql_settings.
   A number that has two edges is read as no less than `low` and no more than `high`. A feature with a `dimension` reads
   that number of an embedding. #}
{% macro described() -%}
nbsql_described AS (
    SELECT s.feature, s.kind, s.focus, s.own_weight, s.own_weight <> 0 AS scored, reads, formula, absences, sloped AS own_slope, curved AS own_curve, lowest,
        s.column_name, t.value AS family, t.n AS dimensions, CASE reads WHEN 'number' THEN s.low END AS low, CASE reads WHEN 'number' THEN s.high END AS high,
        s.dimension, s.zone, s.reading, s.missing, s.token_pattern, s.shortest, s.ngrams, coalesce(s.amount, nbsql_kind.amount) AS amount, s.member1, s.member2, s.member3
    FROM (
        SELECT feature, {{ nbsql.setting('column', 'value') }} AS column_name, coalesce({{ nbsql.setting('weight') }}, 1) AS own_weight,
        {%- for name in ['focus', 'missing'] %} coalesce({{ nbsql.setting(name) }}, 0) <> 0 AS {{ name }},{% endfor %}
        {%- for name in ['kind', 'reading', 'zone', 'token_pattern', 'amount'] %} {{ nbsql.setting(name, 'value') }} AS {{ name }},{% endfor %}
            min(CASE part WHEN 'edge' THEN n END) AS low, {{ nbsql.setting('edge') }} AS high, CAST({{ nbsql.setting('dimension') }} AS INT) AS dimension,
        {%- for name in ['shortest', 'ngrams'] %} coalesce({{ nbsql.setting(name) }}, 1) AS {{ name }},{% endfor %}
        {%- for i in [1, 2, 3] %} max(CASE WHEN part = 'member' AND n = {{ i }} THEN value END) AS member{{ i }}{{ ',' if not loop.last else '' }}{% endfor %}
        FROM nbsql_settings
        GROUP BY feature
    ) AS s
    LEFT JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.column_name
    LEFT JOIN {{ nbsql.kinds_table() }} ON nbsql_kind.kind = s.kind
    WHERE s.kind IS NOT NULL
)
{%- endmacro %}

{# All of those, and then nbsql_readings: how each feature reads a row, and which lookup of the scorecard it belongs to.

   The scored features that read a column alike are its views, and share the lookup named after the first. A member of an
   interaction never lends its name, since it must go on reading with its own edges. nbsql_cuts (lookup, edge) has the
   edges of all a lookup's views. A `side` is the same, members or not: it is what a person sees as one set of bands. #}
{% macro readings(model) -%}
{% set alike = 'PARTITION BY column_name, reads, reading, zone, missing, token_pattern, shortest, ngrams, amount, absences, lowest, low, high, dimension' -%}
{{ nbsql.features(model) }},
{{ nbsql.described() }},
nbsql_readings AS (
    SELECT *, scored AND lookup = feature AS owns_lookup, count(*) OVER (PARTITION BY lookup) > 1 AS shares_lookup,
        bool_or(own_slope) OVER (PARTITION BY lookup) AS sloped, bool_or(own_curve) OVER (PARTITION BY lookup) AS curved,
        CAST(row_number() OVER (ORDER BY {{ nbsql.bytewise('feature') }}) AS INT) AS i
    FROM (
        SELECT *, coalesce(CASE WHEN scored AND reads <> 'members'
            THEN min(CASE WHEN scored AND NOT is_member THEN {{ nbsql.bytewise('feature') }} END) OVER ({{ alike }}) END, feature) AS lookup,
            CASE WHEN scored AND reads = 'members' THEN feature WHEN scored
                THEN min(CASE WHEN scored THEN {{ nbsql.bytewise('feature') }} END) OVER ({{ alike }}) END AS side
        FROM (
            SELECT *, feature IN (SELECT value FROM nbsql_settings WHERE part = 'member') AS is_member,
                own_weight = max(own_weight) OVER (PARTITION BY column_name) AS is_heaviest
            FROM nbsql_described
        ) AS nbsql_compared
    ) AS nbsql_placed
),
nbsql_cuts AS ({{ nbsql.cuts('(SELECT lookup, feature FROM nbsql_readings WHERE shares_lookup)') }})
{%- endmacro %}

{# (lookup, edge), from `views` (lookup, feature). #}
{% macro cuts(views) -%}
SELECT DISTINCT r.lookup, s.n AS edge FROM {{ views }} AS r JOIN nbsql_settings AS s ON s.part = 'edge' AND s.feature = r.feature
{%- endmacro %}

{% macro label_family(model) -%}
(SELECT max(t.value) AS family FROM {{ model }} AS t JOIN {{ model }} AS l ON l.value = t.feature WHERE l.part = 'label' AND t.part = 'type')
{%- endmacro %}

{# nbsql_labels (k, class_key, class_label): the classes, numbered in the label type's own order. Text is compared byte
   by byte, whatever the database's collation; an enum's order is kept in `mean`. #}
{% macro labels(model) -%}
nbsql_labels AS (
    SELECT CAST(row_number() OVER (ORDER BY min(mean) NULLS LAST, CASE family WHEN 'text' THEN {{ nbsql.bytewise('min(value)') }} END, class_label) AS INT) AS k,
        min(value) AS class_key, class_label
    FROM {{ model }} CROSS JOIN {{ nbsql.label_family(model) }} AS nbsql_label_type
    WHERE part = 'class' GROUP BY class_label, family
)
{%- endmacro %}

{# nbsql_words (part, column_name, word): how the model spells true and false in each text column that has them.
   The test names both sides, so that it comes after the join and is not made of every token of a large model. #}
{% macro boolean_words(model) -%}
nbsql_words AS (
    SELECT CASE WHEN lower(m.value) IN ({{ nbsql.true_words() }}) THEN 'true' ELSE 'false' END AS part, c.column_name, max(m.value) AS word
    FROM {{ model }} AS m JOIN {{ nbsql.category_columns() }} AS c ON c.part = m.part AND c.feature = m.feature
    WHERE CASE WHEN length(m.value) <= 5 AND c.family IS NOT NULL THEN lower(m.value) IN ({{ nbsql.true_words() }}, {{ nbsql.false_words() }}) END
    GROUP BY 1, 2
)
{%- endmacro %}

{# (part, feature, column_name, family) of the rows of counts whose values are a column's own: categories and classes. #}
{% macro category_columns() -%}
(
        SELECT CASE WHEN c.is_label THEN 'class' ELSE 'count' END AS part, c.feature, c.column_name, t.value AS family
        FROM (
            SELECT feature, bool_or(part = 'label') AS is_label, max(CASE WHEN part IN ('label', 'column') THEN value END) AS column_name
            FROM nbsql_settings
            GROUP BY feature
            HAVING bool_or(part = 'label')
                OR bool_or(part = 'kind' AND value IN ({{ nbsql.literals(nbsql.kinds_that_read(['category'])) }})) AND NOT bool_or(part = 'reading')
        ) AS c
        JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = c.column_name
    )
{%- endmacro %}
