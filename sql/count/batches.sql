{# A model with batches is a stack of one model for each batch, with a first column, batch. Counts that came without one are the
   batch NULL. The setting batch_column names the source's column, so that later rows can find their own batch. #}

{% macro null_batch(name) %}The batch column "{{ name }}" is NULL in some rows.{% endmacro %}

{# The name of the column that a model's batches came from, or none. Models in format 2 do not record it. #}
{% macro recorded_batch(outline) %}
    {{ return(outline.settings | selectattr('part', 'eq', 'batch_column') | map(attribute='value') | sort | list | last | default(none)) }}
{% endmacro %}

{# What nbsql.count is to count by: the column `given`, or else the one `recorded` if the source has it. Its `sql` and type, or none. #}
{% macro batch_of(source, given, recorded=none) %}
    {% if given is none and (recorded is none or not nbsql.column_or_none(source, recorded)) %}{{ return(none) }}{% endif %}
    {% set column = nbsql.column(source, recorded if given is none else given, 'named as batch') %}
    {% set cell = nbsql.readable(column, none).sql %}
    {{ return({'sql': nbsql.plain_text(cell) if column.type == 'text' else cell, 'family': column.family, 'declared': column.declared}) }}
{% endmacro %}

{# A problem if the column `name` is NULL anywhere. Those rows could never be replaced, so each run would add them again. #}
{% macro null_batches(source, name) -%}
SELECT 'problem' AS part, '' AS feature, {{ nbsql.literal(nbsql.null_batch(name)) }} AS value, {{ nbsql.as_real('NULL') }} AS n
FROM {{ source.sql }} AS nbsql_source
WHERE {{ nbsql.batch_of(source, name).sql }} IS NULL
LIMIT 1
{%- endmacro %}

{# One text for all the spellings of a batch: 7, 07 and 7.0, or a day and its midnight. Unless `typed`, which is SQL for whether some
   of the batches are held as other than text, 1.10 is a code that differs from 1.1. #}
{% macro batch_key(text, typed) -%}
{% set cell = 'trim(' ~ text ~ ')' -%}
CASE WHEN {{ cell }} = '' THEN ''
        WHEN {{ nbsql.spelt_as(cell, '[-+]?[0-9]{1,38}([.][0-9]*)?([eE][-+]?[0-9]{1,2})?') }}
            AND ({{ typed }} OR NOT {{ nbsql.spelt_as(cell, '.*[eE].*|.*[.][0-9]*[1-9]0+') }})
            THEN {{ nbsql.exact_key(cell, nbsql.as_real(cell), nbsql.long_digits('text')) }}
        WHEN {{ nbsql.spelt_as(cell, nbsql.iso_pattern() ~ '( UTC)?') }} THEN {{ nbsql.key({'sql': cell, 'type': 'text', 'wanted': 'time'}) }}
        WHEN lower({{ cell }}) IN ('true', 'false') THEN lower({{ cell }})
        ELSE {{ nbsql.nfc(cell) }} END
{%- endmacro %}

{# The query that combines models. `verb` is one of:
     add      the sum of them all
     replace  the first, with each batch that the second has in place of its own
     forget   the first less the second
   Each of `parts` has `sql`, to follow FROM, and `batch`: the family of that column's type, or none if it has no such column.
   `stage` is for nbsql.chained. #}
{% macro combination(verb, parts, decays, stage=none) -%}
{% if parts | selectattr('batch') | list %}{{ nbsql.combined_batches(verb, nbsql.batch_sides(parts), true if decays else false, stage) }}
{%- elif decays %}SELECT {{ nbsql.model_columns() }} FROM ({{ nbsql.combined_batches(verb, nbsql.batch_sides(parts), true, stage) }}) AS nbsql_one_batch
{%- elif verb == 'forget' %}{{ nbsql.forget_query(parts[0].sql, parts[1].sql) }}
{%- else %}{{ nbsql.merge_query(parts | map(attribute='sql') | list) }}{% endif %}
{%- endmacro %}

{# That verb for update or forget, given the option batch. #}
{% macro combining_verb(verb, batch) %}{{ return('forget' if verb == 'forget' else 'add' if batch is none else 'replace') }}{% endmacro %}

{# The rows of `parts`, as nbsql.combined_batches takes them. Those with batches come first, since PostgreSQL types a union from the left. #}
{% macro batch_sides(parts) -%}
{% set families = parts | map(attribute='batch') | select | unique | list -%}
{% set batched, plain = [], [] -%}
{% for part in parts -%}
    {% set cell = 'batch' if part.batch else 'NULL' -%}
    {% set batch = cell if families | length == 1 else nbsql.as_text(cell) -%}
    {% do (batched if part.batch else plain).append('SELECT ' ~ loop.index ~ ' AS side, ' ~ (part.batch != 'text') ~ ' AS typed, '
        ~ batch ~ ' AS batch, ' ~ nbsql.model_columns() ~ ' FROM ' ~ part.sql ~ ' AS nbsql_part') -%}
{% endfor -%}
{{ (batched + plain) | join('\n    UNION ALL\n    ') }}
{%- endmacro %}

{# `sides` is a SELECT of the models' rows, each with its batch, its model's place from 1 as `side`, and whether that model holds
   its batches as other than text, as `typed`. A batch keeps the spelling of the first side that has it. `decays` may be SQL. #}
{% macro combined_batches(verb, sides, decays, stage=none) -%}
{% set spelling, class = nbsql.group_part(nbsql.as_text('batch')), 'class_label, batch_key' -%}
{% set matched -%}
nbsql_sides AS (
    SELECT *, {{ spelling }} AS spelling FROM (
    {{ sides }}
    ) AS nbsql_given_sides
),
{%- if decays %}
{{ nbsql.aged_sides() }},
{%- endif %}
nbsql_spellings AS (
    SELECT side, typed, spelling, batch
    FROM nbsql_sides
    GROUP BY side, typed, spelling, batch
    {#- A source with no rows gives settings under the batch NULL, which must replace nothing. #}
    HAVING side = 1 OR batch IS NOT NULL OR count(class_label) > 0
),
nbsql_matched AS (
    SELECT *,
        min(side) OVER (PARTITION BY batch_key) AS first_side,
        max(side) OVER (PARTITION BY batch_key) AS last_side,
        row_number() OVER (PARTITION BY batch_key ORDER BY side, spelling) AS place
    FROM (
        SELECT side, spelling, batch, {{ nbsql.group_part(nbsql.batch_key(nbsql.as_text('batch'), 'any_typed')) }} AS batch_key
        FROM nbsql_spellings
        CROSS JOIN (SELECT count(CASE WHEN typed THEN batch END) > 0 AS any_typed FROM nbsql_spellings) AS nbsql_types
    ) AS nbsql_keyed_batches
),
nbsql_kept_batches AS (SELECT batch, batch_key FROM nbsql_matched WHERE place = 1{{ ' AND side = 1' if verb == 'forget' else '' }})
{%- endset -%}
{% set batch_counts -%}
nbsql_batch_counts AS (
    {#- Rows to forget whose batch the model lacks can only have been counted without one. #}
    SELECT s.side, m.last_side, {{ nbsql.model_columns() }},
        {{ 'CASE WHEN m.first_side = 1 THEN m.batch_key ELSE ' ~ nbsql.group_part(nbsql.as_text('NULL')) ~ ' END' if verb == 'forget' else 'm.batch_key' }} AS batch_key
    FROM {{ 'nbsql_aged_sides' if decays else 'nbsql_sides' }} AS s
    JOIN nbsql_matched AS m ON m.side = s.side AND m.spelling = s.spelling
    WHERE class_label IS NOT NULL
)
{%- endset -%}
{% set combined -%}
nbsql_combined_counts AS (
    {%- if verb == 'forget' %}
    {{ nbsql.remaining('(SELECT * FROM nbsql_batch_counts WHERE side = 1) AS nbsql_before', '(SELECT * FROM nbsql_batch_counts WHERE side = 2) AS nbsql_gone', batched=true, decays=decays) }}
    {%- else %}
    {{ nbsql.added('(SELECT * FROM nbsql_batch_counts WHERE side = last_side) AS nbsql_latest' if verb == 'replace' else 'nbsql_batch_counts', class) }}
    {%- endif %}
)
{%- endset -%}
WITH {{ nbsql.chained([[matched], ['nbsql_batch_counts', batch_counts], ['nbsql_combined_counts', combined]], stage) }},
{%- if decays %}
{{ nbsql.renewed_counts(verb) }},
{%- endif %}
nbsql_shared_settings AS (
    SELECT DISTINCT part, feature, value, n FROM nbsql_sides WHERE class_label IS NULL AND part NOT IN ('format', 'batch_column', 'newest')
    {%- if decays %}
    UNION ALL
    SELECT 'newest', '', '', newest FROM nbsql_renewal WHERE newest IS NOT NULL
    {%- endif %}
    UNION ALL
    SELECT * FROM (SELECT part, feature, value, n FROM nbsql_sides WHERE part = 'batch_column' ORDER BY side DESC, value DESC LIMIT 1) AS nbsql_latest_name
    UNION ALL
    {{ nbsql.next_format('nbsql_sides') }}
)
{% set counts = 'nbsql_renewed_counts' if decays else 'nbsql_combined_counts' -%}
{{ nbsql.batched_model_of('SELECT * FROM ' ~ counts ~ ' JOIN nbsql_kept_batches USING (batch_key)', 'nbsql_shared_settings', 'nbsql_kept_batches') }}
{%- endmacro %}
