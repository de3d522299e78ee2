{# Settings and a source in, a model out. #}

{% macro label_column(source, outline) %}
    {% set column = nbsql.model_column(source, outline, outline.label, 'the label') %}
    {% set family = nbsql.families()[column.type] %}
    {% if family != column.wanted and (column.wanted not in ('text', 'boolean') or family not in ('text', 'boolean', 'number')) %}
        {{ nbsql.refuse('The label "' ~ column.name ~ '" holds ' ~ family ~ ' values, but the model\'s classes are ' ~ column.wanted ~ ' values. Cast it.') }}
    {% endif %}
    {{ return(column) }}
{% endmacro %}

{# A label as the model keeps it: in its own type where the families agree. #}
{% macro label_value(column) -%}
{% if column.type == 'text' and column.wanted == 'text' %}{{ nbsql.plain_text(nbsql.nfc(column.sql)) }}
{%- elif nbsql.families()[column.type] == column.wanted %}{{ column.sql }}
{%- elif column.wanted == 'text' %}{{ nbsql.key(column) }}
{%- else %}CAST({{ column.sql }} AS BOOLEAN){% endif %}
{%- endmacro %}

{% macro has_label(column) %}{{ nbsql.number(column) if column.type == 'number' else column.sql }} IS NOT NULL{% endmacro %}

{% macro row_weight(source, outline) -%}
{% if outline.weight_column is none %}1
{%- else %}{{ nbsql.checked_weight(nbsql.number(nbsql.model_column(source, outline, outline.weight_column, 'the weight')), nbsql.literal(outline.weight_column)) }}{% endif %}
{%- endmacro %}

{# nbsql_labelled: the rows that count. A plain category stays raw, since its key is cheaper to make after grouping.
   Each aggregate scans the source again, unless that may give other rows. The numbers of the features `listed`
   come as one list, and so do those of each of `embeddings`. #}
{% macro labelled_rows(source, outline, features, batch=none, listed=[], embeddings=[]) -%}
{% set label = nbsql.label_column(source, outline) -%}
nbsql_labelled AS {{ nbsql.stored(source.may_change) }}(
    SELECT {{ label.sql }} AS nbsql__label, {{ nbsql.counted_weight(source, outline) }} AS nbsql__weight
    {%- if outline.decay %}, {{ nbsql.decay_time(source, outline) }} AS nbsql__time{% endif %}
    {%- if outline.by %}, {{ nbsql.group_key(source, outline) }} AS nbsql__group{% endif %}
    {%- if batch %}, {{ batch }} AS nbsql__batch{% endif %}
    {%- if listed %}, {{ nbsql.raw_numbers(source, outline, listed) }} AS nbsql__number{% endif %}
    {%- for name, list in nbsql.embedding_inputs(source, outline, embeddings).items() %}, {{ list }} AS {{ name }}{% endfor %}
    {%- for feature in features %},
        {{ nbsql.model_column(source, outline, feature.column).sql if nbsql.counted_raw(feature) else nbsql.feature_input(source, outline, feature) }} AS nbsql__v{{ feature.i }}
    {%- endfor %}
    FROM {{ source.sql }} AS nbsql_source
    WHERE {{ nbsql.has_label(label) }}{% if outline.weight_column is not none %} AND {{ nbsql.row_weight(source, outline) }} > 0{% endif %}
    {{- nbsql.storing_condition() if source.may_change else '' }}
)
{%- endmacro %}

{% macro counted_raw(feature) %}{{ return(feature.reads == 'category' and not feature.reading) }}{% endmacro %}

{# The number of the first of `features` that reads the same tokens as `feature`. Those that differ only in smoothing are counted once. #}
{% macro first_with_same_tokens(feature, features) %}
    {% set alike = [features] %}
    {% for name in ['column', 'token_pattern', 'reading', 'shortest', 'ngrams', 'amount'] %}
        {% do alike.append(alike[-1] | selectattr(name, 'eq', feature[name]) | list) %}
    {% endfor %}
    {{ return(alike[-1][0].i) }}
{% endmacro %}

{# The key of a discrete feature, from its column in a grouped result. #}
{% macro grouped_key(source, outline, feature) -%}
{% if feature.members and not feature.questions %}{{ nbsql.joint_key(nbsql.each(feature.members, nbsql.grouped_key, [source, outline])) }}
{%- elif nbsql.counted_raw(feature) %}{{ nbsql.category(dict(nbsql.model_column(source, outline, feature.column), sql='nbsql__v' ~ feature.i), feature) }}
{%- else %}{{ nbsql.as_text('nbsql__v' ~ feature.i) }}{% endif %}
{%- endmacro %}

{# For a source whose columns are known: an aggregate for each column, and no unpivoting of rows. `batch` is an expression
   to count separately by; it comes back as a first column, named batch. `bundles` are lists of features to count together.
   `size` is the number of rows, or 0. On a few, an aggregate for each of hundreds of numbers would take DuckDB longer to plan than to run. #}
{% macro count(source, outline, batch=none, bundles=[], size=0) -%}
{% set keys = ['nbsql__label'] + (['nbsql__group'] if outline.by else []) + (['nbsql__batch'] if batch else []) -%}
{% set by, weighted = keys | join(', '), outline.weight_column is not none or outline.decay -%}
{% set rows = nbsql.as_real('sum(nbsql__weight)' if weighted else 'count(*)') -%}
{% set nothing = nbsql.as_real('NULL') ~ ' AS mean, ' ~ nbsql.as_real('NULL') ~ ' AS m2' -%}
{% set label = dict(nbsql.label_column(source, outline), sql='nbsql__label') -%}
{% set single, embeddings = outline.features | rejectattr('dimension') | list, nbsql.embeddings(outline, outline.features) -%}
{% set texts, numbers = single | selectattr('reads', 'eq', 'tokens') | list, single | selectattr('reads', 'eq', 'number') | list -%}
{% set discrete = outline.features | rejectattr('reads', 'in', ['tokens', 'number']) | rejectattr('i', 'in', bundles | sum(start=[]) | map(attribute='i') | list) | list -%}
{% set stacking = nbsql.vectorised() and discrete | length > 200 -%}
{#- GROUPING takes a limited number of columns, and an interaction brings up to three. PostgreSQL allows 1,664 in a query. -#}
{% set most, share = 10 if discrete | selectattr('members') | list else 30, (discrete | length / nbsql.scans_at_once()) | round(0, 'ceil') | int or 1 -%}
{% set sets = bundles + (discrete | batch(250 if stacking else [most, share] | min) | list) -%}
{% set listed = numbers if 0 < size <= 50000 and nbsql.vectorised() and not weighted and numbers | length > 100 else [] -%}
{% set measured = [listed] if listed else numbers | batch(250) | list -%}
WITH {{ nbsql.labelled_rows(source, outline, single | rejectattr('members') | rejectattr('reads', 'eq', 'number' if listed else '') | list, batch, listed, embeddings) }},
{%- for features in sets %}
{{ (nbsql.count_bundle if loop.index <= bundles | length else nbsql.count_stacked if stacking else nbsql.count_values)('nbsql_values_' ~ loop.index, source, outline, features, by, rows) }},
{%- endfor %}
{%- for features in measured %}
{{ nbsql.count_listed('nbsql_moments_1', features, by) if listed else nbsql.count_moments('nbsql_moments_' ~ loop.index, features, keys, weighted) }},
{%- endfor %}
{%- for embedding in embeddings %}
{{ nbsql.count_dimensions('nbsql_embedding_' ~ embedding.i, embedding, keys, weighted) }},
{%- endfor %}
{%- for feature in texts if nbsql.first_with_same_tokens(feature, texts) == feature.i %}
{{ nbsql.count_tokens('nbsql_text_' ~ feature.i, source, outline, feature, by, rows) }},
{%- endfor %}
nbsql_discrete_counts AS {{ nbsql.stored(true) if nbsql.scans_at_once() > 1 else '' }}(
    SELECT {{ by }}, 'class' AS part, '' AS feature, '' AS value, {{ rows }} AS n FROM nbsql_labelled GROUP BY {{ by }}
    {%- for _ in sets %}
    UNION ALL SELECT {{ by }}, 'count', feature, value, n FROM nbsql_values_{{ loop.index }} WHERE value IS NOT NULL
    {%- endfor %}
),
nbsql_counted AS (
    SELECT *, {{ nothing }} FROM nbsql_discrete_counts
    {%- if outline.decay %}
    UNION ALL {{ nbsql.count_times('nbsql_labelled', by, nbsql.real(outline.decay.half_life), nbsql.decays_by_time(outline)) }}
    {%- endif %}
    {%- for _ in measured %}
    UNION ALL SELECT {{ by }}, 'moments', feature, '', n, mean, m2 FROM nbsql_moments_{{ loop.index }} WHERE n > 0
    {%- endfor %}
    {%- for embedding in embeddings %}
    UNION ALL SELECT {{ by }}, 'moments', feature, '', n, mean, m2 FROM nbsql_embedding_{{ embedding.i }} WHERE n > 0
    {%- endfor %}
    {%- for feature in texts %}
    UNION ALL SELECT {{ by }}, 'count', {{ nbsql.literal(feature.name) }}, value, n, {{ nothing }} FROM nbsql_text_{{ nbsql.first_with_same_tokens(feature, texts) }}
    {%- if feature.absences %}
    UNION ALL SELECT {{ by }}, 'rows', {{ nbsql.literal(feature.name) }}, '', {{ rows }}, {{ nothing }} FROM nbsql_labelled WHERE nbsql__v{{ feature.i }} IS NOT NULL GROUP BY {{ by }}
    {%- endif %}
    {%- endfor %}
),
nbsql_keyed AS (
    {{ nbsql.keyed('nbsql_counted', 'nbsql__group' if outline.by else nbsql.as_text("''"), nbsql.key(label), nbsql.label_value(label), label.type, batch) }}
),
nbsql_added AS (
    {{ nbsql.added('nbsql_keyed', 'class_label, batch' if batch else 'class_label') }}
)
{%- if batch %},
{#- A batch in which no row counts still gets its settings, so that it replaces the counts that it had before. #}
nbsql_batches AS (SELECT batch FROM nbsql_added UNION SELECT {{ batch }} FROM {{ source.sql }} AS nbsql_source)
{{ nbsql.batched_model_of('SELECT * FROM nbsql_added', nbsql.settings_table(outline.settings), 'nbsql_batches') }}
{%- else %}
{{ nbsql.model_of('SELECT ' ~ nbsql.model_columns() ~ ' FROM nbsql_added', nbsql.settings_table(outline.settings)) }}{% endif %}
{%- endmacro %}

{# The rows of `counted`, with a model's columns. The row of a class holds its key and its rank. #}
{% macro keyed(counted, group, class_key, class_label, type, batch=none) -%}
SELECT part, {{ nbsql.plain_text(group) }} AS group_key, feature, {{ nbsql.plain_text("CASE WHEN part = 'class' THEN " ~ class_key ~ ' ELSE value END') }} AS value,
        {{ class_label }} AS class_label,{{ ' nbsql__batch AS batch,' if batch else '' }} n,
        CASE WHEN part = 'class' THEN {{ nbsql.label_rank('nbsql__label', type) }} ELSE mean END AS mean, m2
    FROM {{ counted }}
{%- endmacro %}
