{# An outline is what a front fetches of a model in order to write a query for it: rows of (part, feature, value, n).
   They are the settings, ready to count more rows with; a `cut` for each edge of a lookup that folds; and `more`. Each
   `kind` row also has its feature's reading, and every row has the facts. Follows nbsql.readings. #}
{% macro outline(more=none) -%}
SELECT o.part, o.feature, o.value, o.n, f.has_zero_probabilities, f.rounded, {{ nbsql.reading_columns() }}
FROM (
    SELECT part, feature, value, n FROM nbsql_settings WHERE part <> 'format'
    UNION ALL {{ nbsql.next_format('nbsql_settings') }}
    UNION ALL SELECT 'cut', lookup, '', edge FROM nbsql_cuts
    {%- if more %}
    UNION ALL {{ more }}
    {%- endif %}
) AS o
CROSS JOIN {{ nbsql.facts() }} AS f
LEFT JOIN nbsql_readings AS r ON o.part = 'kind' AND r.feature = o.feature
ORDER BY o.part, r.i, o.n, o.feature, o.value
{%- endmacro %}

{% macro reading_columns() -%}
r.i, r.kind, r.reads, r.column_name, r.scored, r.owns_lookup, r.shares_lookup, r.focus, r.missing, r.reading, r.token_pattern,
    {% for name in ['shortest', 'ngrams'] %}CAST(least(greatest(r.{{ name }}, 1), {{ nbsql.limits().ngrams }}) AS INT) AS {{ name }}, {% endfor -%}
    r.amount, r.absences, r.sloped, r.curved, r.lowest, r.low, r.high, r.zone
{%- endmacro %}

{# One row. `has_zero_probabilities` says that some probability may be zero (see sql/scorecard/limit.sql). #}
{% macro facts() -%}
(
    SELECT count(CASE WHEN part IN ('alpha', 'prior') AND n = 0 THEN 1 END) > 0 AS has_zero_probabilities, count(CASE WHEN {{ nbsql.rounds_keys() }} THEN 1 END) > 0 AS rounded
    FROM nbsql_settings
)
{%- endmacro %}

{# Roughly how many rows a model's lookups have. #}
{% macro lookup_size(model) -%}
(SELECT coalesce(sum(n), 0) FROM (SELECT {{ nbsql.about_distinct('value') }} AS n FROM {{ model }} WHERE part = 'count' GROUP BY group_key, feature) AS nbsql_entries)
{%- endmacro %}

{# The outline of a model table. It adds each `class` with its k, the words for `true` and `false`, the lookups' `size`,
   and, if it is `checked`, any `problem`. The `digests` are for a query that will read the model later. `ctes` may define `model`. Of a `fresh`
   model, whose settings are known to the caller, it gives only those additions. #}
{% macro model_outline(model, may_be_empty=false, fresh=false, for_settings=false, digests=false, ctes='', checked=true) -%}
{% set more -%}
SELECT 'class', '', class_key, k FROM nbsql_labels
    UNION ALL SELECT part, column_name, word, NULL FROM nbsql_words
    UNION ALL SELECT 'size', '', '', {{ nbsql.lookup_size(model) }}
    {%- for name, entries in nbsql.shape().items() if digests %}
    UNION ALL SELECT 'digest', '{{ name }}', {{ nbsql.digest(entries) }}, NULL
    {%- endfor %}
    {%- if checked %}
    UNION ALL SELECT 'problem', '', message, NULL FROM nbsql_problems
    {%- endif %}
{%- endset -%}
WITH {{ ctes }}{{ nbsql.readings(model) }},
{{ nbsql.labels(model) }},
{{ nbsql.problems(model, may_be_empty | lower, for_settings | lower, fresh) }},
{{ nbsql.boolean_words(model) }}
{{ more ~ ' ORDER BY 4' if fresh else nbsql.outline(more) }}
{%- endmacro %}

{# That problem alone. #}
{% macro model_problems(model, may_be_empty, for_settings, ctes) -%}
WITH {{ ctes }}{{ nbsql.readings(model) }},
{{ nbsql.problems(model, may_be_empty | lower, for_settings | lower) }}
SELECT 'problem' AS part, '' AS feature, message AS value FROM nbsql_problems
{%- endmacro %}
