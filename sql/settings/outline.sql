{# An outline is what a front fetches of a model in order to write a query for it: rows of (part, feature, value, n).
   They are the settings, ready to count more rows with; a `cut` for each edge of a lookup that folds; and `more`. Each
   `kind` row also has its feature's reading, and every row has the facts. Follows nbsql.readings. #}
{% macro outline(more=none) -%}
SELECT o.part, o.feature, o.value, o.n, {{ nbsql.outline_columns()[4:] | join(', ') }}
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

{# The outline of the settings that a query gives. #}
{% macro outline_query(settings) -%}
WITH {{ nbsql.ctes({'nbsql_asked': settings}) }}{{ nbsql.readings('nbsql_asked') }}
{{ nbsql.outline() }}
{%- endmacro %}

{% macro outline_columns() %}
    {{ return(['part', 'feature', 'value', 'n', 'has_zero_probabilities', 'rounded', 'i', 'kind', 'reads', 'column_name', 'scored', 'owns_lookup', 'shares_lookup',
        'focus', 'missing', 'reading', 'token_pattern', 'shortest', 'ngrams', 'amount', 'absences', 'sloped', 'curved', 'lowest', 'low', 'high', 'zone', 'dimension']) }}
{% endmacro %}

{# Those rows, sorted out for the macros that write queries. `folded` has the features that scoring reads: the owner of each lookup,
   with all the lookup's edges, and any members. Those that read an embedding are in `embedded` instead. #}
{% macro outline_of(rows) %}
    {% set parts, settings, features, owners, types, dimensions = dict(rows | groupby('part')), [], {}, [], {}, {} %}
    {% set edges = dict(parts.get('edge', []) | groupby('feature', case_sensitive=true)) %}
    {% set cuts = dict(parts.get('cut', []) | groupby('feature', case_sensitive=true)) %}
    {% for part in nbsql.setting_ranges() %}{% do settings.extend(parts.get(part, [])) %}{% endfor %}
    {% for row in parts.get('kind', []) %}
        {% do features.update({row.feature: dict(row, name=row.feature, column=row.column_name, i=row.i | int, shortest=row.shortest | int, ngrams=row.ngrams | int,
            edges=edges.get(row.feature, []) | map(attribute='n') | list, members=[], questions=[])}) %}
    {% endfor %}
    {% for row in parts.get('member', []) %}{% do features[row.feature].members.append(features[row.value]) %}{% endfor %}
    {% for row in parts.get('level', []) %}{% do features[row.feature].questions.append(nbsql.question(features[row.feature].members[row.n | int - 1], row)) %}{% endfor %}
    {% for f in features.values() if f.owns_lookup %}{% do owners.append(dict(f, edges=cuts[f.name] | map(attribute='n') | list) if f.name in cuts else f) %}{% endfor %}
    {% for row in parts.type %}{% do types.update({row.feature: row.value}) %}{% endfor %}
    {% for row in parts.type if row.value == 'embedding' %}{% do dimensions.update({row.feature: (row.n or 0) | int}) %}{% endfor %}
    {{ return(dict(nbsql.outline_of_counts(rows), settings=settings, features=features.values() | list, types=types, dimensions=dimensions,
        folded=nbsql.with_members(owners | rejectattr('dimension') | list), embedded=owners | selectattr('dimension') | list,
        label=parts.label[0].value, weight_column=parts.weight_column[0].value if 'weight_column' in parts else none,
        decay={'column': parts.decay_by[0].value, 'half_life': parts.half_life[0].n, 'newest': parts.newest[0].n if 'newest' in parts else none} if 'decay_by' in parts else none,
        by=parts.get('by', []) | map(attribute='value') | list, has_zero_probabilities=rows[0].has_zero_probabilities, rounded=rows[0].rounded)) }}
{% endmacro %}

{# The part of that which nbsql.model_outline finds in the counts. #}
{% macro outline_of_counts(rows) %}
    {% set parts, words, digests = dict(rows | groupby('part')), {}, {} %}
    {% for row in parts.get('true', []) + parts.get('false', []) %}{% do words.setdefault(row.feature, {}).update({row.part: row.value}) %}{% endfor %}
    {% for row in parts.get('digest', []) %}{% do digests.update({row.feature: row.value}) %}{% endfor %}
    {{ return({'classes': parts.get('class', []) | map(attribute='value') | list, 'words': words, 'digests': digests, 'size': parts.get('size', []) | map(attribute='n') | sum}) }}
{% endmacro %}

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

{# The outline of a model table. It adds each `class` with its k, the words for `true` and `false`, the lookups' `size` if
   it is `sized`, and any `problem` if it is `checked`. The `digests` are for a query that will read the model later. `ctes` may define `model`. Of a `fresh`
   model, whose settings are known to the caller, it gives only those additions. #}
{% macro model_outline(model, may_be_empty=false, fresh=false, for_settings=false, digests=false, ctes='', checked=true, sized=true) -%}
{% set more -%}
SELECT 'class', '', class_key, k FROM nbsql_labels
    UNION ALL SELECT part, column_name, word, NULL FROM nbsql_words
    {%- if sized %}
    UNION ALL SELECT 'size', '', '', {{ nbsql.lookup_size(model) }}
    {%- endif %}
    {%- for name, entries in nbsql.shape().items() if digests %}
    UNION ALL SELECT 'digest', '{{ name }}', {{ nbsql.digest(entries) }}, NULL
    {%- endfor %}
    {%- if checked %}
    UNION ALL SELECT 'problem', '', message, NULL FROM nbsql_problems
    {%- endif %}
{%- endset -%}
WITH {{ ctes }}{{ 'nbsql_settings AS (' ~ nbsql.stored_settings(model) ~ ')' if fresh else nbsql.readings(model) }},
{{ nbsql.labels(model) }},
{{ nbsql.problems(model, may_be_empty | lower, for_settings | lower, fresh) }},
{{ nbsql.boolean_words(model) }}
{{ more ~ ' ORDER BY 4' if fresh else nbsql.outline(more) }}
{%- endmacro %}

{# That problem alone. #}
{% macro model_problems(model, may_be_empty, for_settings, ctes) -%}
WITH {{ ctes }}nbsql_settings AS ({{ nbsql.stored_settings(model) }}),
{{ nbsql.described() }},
{{ nbsql.problems(model, may_be_empty | lower, for_settings | lower) }}
SELECT 'problem' AS part, '' AS feature, message AS value FROM nbsql_problems
{%- endmacro %}
