{# nb_tune: reads the source for the steps of sql/tune. #}

{# CTEs that end in nbsql_row_cells, for `rows` under the settings `defined`. #}
{% macro runtime_read(defined, rows, keep, labelled=false, attended='absences') -%}
{% set roles = ['label', 'weight_column'] if labelled else [] -%}
{{ nbsql.readings(defined) }},
{{ nbsql.runtime_readers(defined, roles) }},
{{ nbsql.runtime_plan('true', roles, attended) }},
{{ nbsql.runtime_numbers(rows, keep, labelled) }},
{{ nbsql.runtime_cells(nbsql.runtime_edges(), labelled) }}
{%- endmacro %}

{# A query for the settings of a tuned model. It reads nbsql_given, nbsql_columns, nbsql_defined, and the source as nbsql_source_rows
   and as nbsql_split_rows, with nbsql__row and the columns of nbsql.split_columns. #}
{% macro runtime_tuned_settings() -%}
{% set seed = "(SELECT coalesce(max(TRY_CAST(value AS BIGINT)), 0) FROM nbsql_given WHERE name = 'seed')" -%}
{#- A row travels as one struct, since planning time grows with the square of the columns. -#}
{% set whole = 'struct_pack(UNPACK(' ~ nbsql.carried_all('') ~ ')) AS nbsql__whole, nbsql__row, nbsql__entity, nbsql__time' -%}
{% set drawn %}SELECT nbsql__whole, nbsql__class, nbsql__group, nbsql__weight, nbsql__entity, nbsql__time, hash(nbsql__whole) AS nbsql__content
    FROM nbsql_row_cells JOIN ({{ nbsql.few('SELECT class_key AS nbsql__class, share AS nbsql__share FROM nbsql_shares') }}) USING (nbsql__class)
    WHERE {{ nbsql.draw({'row_id': 'nbsql__row'}, seed) }} <= nbsql__share{% endset -%}
WITH nbsql_lengths AS MATERIALIZED (
    SELECT t.feature AS column_name, t.value AS family, lengths[place] AS length
    FROM nbsql_defined AS t JOIN nbsql_columns AS c ON t.part = 'type' AND lower(c.name) = lower(t.feature), (
        SELECT list_value(UNPACK(COLUMNS(*))) AS lengths
        FROM (SELECT {{ nbsql.mean_length(nbsql.as_text('COLUMNS(*)'), "regexp_matches(typeof(COLUMNS(*)), " ~ nbsql.type_pattern(['number']) ~ " || '[^\\]]*$')") }} FROM (FROM nbsql_source_rows LIMIT 2000))
    ) WHERE t.feature IN (SELECT value FROM nbsql_defined WHERE part = 'column')
),
nbsql_unbinned AS MATERIALIZED ({{ nbsql.unbinned() }}),
{{ nbsql.runtime_read('nbsql_unbinned', 'nbsql_split_rows', whole, labelled=true) }},
nbsql_sizes AS MATERIALIZED (SELECT nbsql__class AS class_key, count(*) AS n FROM nbsql_row_cells GROUP BY ALL HAVING count(nbsql__class) > 0),
{#- Each view is read in every row of the sample, which costs as much as ten classes' terms. #}
{{ nbsql.budget(fewest_classes=10) }},
nbsql_shuffled AS MATERIALIZED ({{ nbsql.shuffled(drawn, seed) }}),
nbsql_drawn_cells AS MATERIALIZED (
    WITH {{ nbsql.runtime_numbers('(SELECT nbsql__whole.*, nbsql__position AS nbsql__row FROM nbsql_shuffled)', 'nbsql__row') }},
    {{ nbsql.runtime_cells(nbsql.runtime_edges()) }},
    {{ nbsql.runtime_shown('nbsql_row_cells', 'nbsql__row') }}
    SELECT feature, nbsql__row AS row, value, x FROM nbsql_shown WHERE part IN ('count', 'moments')
),
nbsql_traits AS MATERIALIZED (WITH nbsql_cells AS NOT MATERIALIZED (FROM nbsql_drawn_cells) FROM ({{ nbsql.traits() }})),
nbsql_sample AS MATERIALIZED ({{ nbsql.few(nbsql.dealt('nbsql_shuffled', seed)) }}),
nbsql_scheme AS MATERIALIZED ({{ nbsql.scheme() }}),
nbsql_dealt_rows AS NOT MATERIALIZED (SELECT nbsql__whole.*, row AS nbsql__row FROM nbsql_shuffled JOIN (SELECT row, was FROM nbsql_sample) ON was = nbsql__position),
nbsql_cells AS MATERIALIZED (SELECT feature, s.row, value, x FROM nbsql_drawn_cells AS c JOIN nbsql_sample AS s ON s.was = c.row),
nbsql_zones AS MATERIALIZED (FROM ({{ nbsql.written_zones("(FROM nbsql_file_cells SEMI JOIN (FROM nbsql_columns WHERE type = 'instant') USING (name) UNION ALL "
    ~ nbsql.runtime_texts('(SELECT nbsql__whole.* FROM nbsql_shuffled)', "name IN (SELECT feature FROM nbsql_defined WHERE part = 'type' AND value = 'time')") ~ ')') }}) WHERE zone <> 'written'),
nbsql_studied AS MATERIALIZED ({{ nbsql.studied() }}),
nbsql_ratios AS (
    SELECT name, CASE WHEN count(x) > 0 THEN {{ nbsql.value_ratio('x', true) }} ELSE {{ nbsql.value_ratio('t', false) }} END AS ratio
    FROM (
        SELECT s.name, nbsql__reals[s.place] AS x, nbsql__texts[s.place] AS t
        FROM nbsql_row_lists, ({{ nbsql.few('SELECT s.name, place FROM nbsql_studied AS s JOIN nbsql_readers ON column_name = s.name WHERE suspect') }}) AS s
    )
    GROUP BY name
),
nbsql_verdicts AS MATERIALIZED ({{ nbsql.verdicts() }}),
nbsql_cautions AS MATERIALIZED ({{ nbsql.few(nbsql.cautions()) }}),
nbsql_views AS MATERIALIZED ({{ nbsql.few(nbsql.runtime_textbook_edges(nbsql.views())) }}),
nbsql_ways AS MATERIALIZED (
    SELECT w.* FROM ({{ nbsql.text_readings() }}) AS w, nbsql_budget
    WHERE hopeless IS NULL AND (place = 1 OR memory <= parse_formatted_bytes(current_setting('memory_limit'))
        AND (place <> 3 OR length * least(total, rows) * least(classes, 20) <= {{ nbsql.search_limits().token_work }}))
),
nbsql_proposed AS MATERIALIZED (
    {{ nbsql.settings_of('(SELECT feature, column_name, kind, settings FROM nbsql_views WHERE single OR coarse OR fine OR textbook
        UNION ALL SELECT feature, column_name, kind, settings FROM nbsql_ways)') }}
),
nbsql_looked AS MATERIALIZED (
    WITH {{ nbsql.runtime_read('nbsql_proposed', 'nbsql_dealt_rows', 'nbsql__row', attended="reads = 'tokens'") }},
    {{ nbsql.runtime_shown('nbsql_row_cells', 'nbsql__row') }},
    {{ nbsql.runtime_document_tokens(nbsql.runtime_documents('nbsql_row_cells', 'nbsql__row'), 'nbsql__row') }}
    SELECT feature, nbsql__row AS row, value, x, false AS token FROM nbsql_shown WHERE part <> 'class'
    UNION ALL SELECT feature, nbsql__row, value, amount, true FROM nbsql_tokens
),
nbsql_sights AS NOT MATERIALIZED (SELECT feature, row, value, x FROM nbsql_looked WHERE NOT token),
nbsql_held AS MATERIALIZED (SELECT feature AS way, row, hash(value) AS token, x AS amount FROM nbsql_looked WHERE token)
FROM ({{ nbsql.search() }})
{%- endmacro %}

{# `views`, with the sample's edges for each textbook feature that is binned. #}
{% macro runtime_textbook_edges(views) -%}
WITH nbsql_numbers AS (
    SELECT feature, x, weight AS n FROM nbsql_cells JOIN nbsql_sample USING (row) WHERE feature IN (SELECT name FROM nbsql_verdicts WHERE kind = 'binned')
),
{{ nbsql.quantile_edges('nbsql_numbers', nbsql.given_number('bins')) }}
SELECT v.* REPLACE (list_concat(settings, edges) AS settings) FROM ({{ views }}) AS v
LEFT JOIN (SELECT feature, list({{ nbsql.own_setting('edge', n='edge') }} ORDER BY edge) AS edges FROM nbsql_edges GROUP BY feature) USING (feature)
{%- endmacro %}

{# (name, cell) for the columns of text in `rows` that meet `wanted`. #}
{% macro runtime_texts(rows, wanted) -%}
SELECT name, texts[place] AS cell
    FROM (SELECT list_value(UNPACK(CASE WHEN typeof(COLUMNS(*)) = 'VARCHAR' THEN {{ nbsql.plain_text('CAST(COLUMNS(*) AS VARCHAR)') }} END)) AS texts FROM {{ rows }}),
        ({{ nbsql.few("SELECT name, place FROM nbsql_columns WHERE type = 'text' AND " ~ wanted) }})
{%- endmacro %}

{# nbsql_mistyped_columns, for nbsql.settle. It follows nbsql.runtime_columns. #}
{% macro runtime_mistyped_columns() -%}
nbsql_suspects AS MATERIALIZED ({{ nbsql.mistyped_columns(nbsql.runtime_texts('(FROM nbsql_source_rows LIMIT ' ~ nbsql.first_rows() ~ ')', 'true'), true) }}),
nbsql_mistyped_columns AS MATERIALIZED (FROM ({{ nbsql.mistyped_columns(nbsql.runtime_texts('nbsql_source_rows', 'name IN (SELECT feature FROM nbsql_suspects)')) }}) WHERE part = 'mistyped')
{%- endmacro %}

{# nbsql.runtime_tuned_settings for dbt, which has looked up the source and settled the `textbook` settings. #}
{% macro tuning_query(source, options, textbook) -%}
WITH nbsql_source_rows AS NOT MATERIALIZED {{ source.sql }},
{{ nbsql.no_text_file() }},
{{ nbsql.runtime_mentioned({}) }},
nbsql_split_rows AS NOT MATERIALIZED (SELECT *, row_number() OVER () AS nbsql__row, {{ nbsql.split_columns(source, options) }} FROM nbsql_source_rows AS nbsql_source),
{{ nbsql.given(options) }},
{{ nbsql.runtime_columns() }},
nbsql_defined AS MATERIALIZED (FROM {{ nbsql.settings_table(textbook) }})
FROM ({{ nbsql.runtime_tuned_settings() }})
{%- endmacro %}

{% macro nb_tune(a) -%}
{% set work %}WITH nbsql_base AS ({{ nbsql.no_settings() }}),
{{ nbsql.runtime_settled('tune') }},
nbsql_tuned AS MATERIALIZED ({{ nbsql.few(nbsql.runtime_tuned_settings()) }}),
nbsql_fresh AS ({{ nbsql.runtime_count('nbsql_tuned', '(SELECT *, CAST(NULL AS BOOLEAN) AS nbsql__batch FROM nbsql_steady_rows)') }})
SELECT * EXCLUDE (batch) FROM ({{ nbsql.runtime_checked('nbsql_fresh', fresh=true) }}){% endset -%}
WITH {{ nbsql.runtime_numbered_source(a, 'false') }},
{{ nbsql.runtime_steady_rows(a.source) }},
nbsql_split_rows AS NOT MATERIALIZED ({{ nbsql.runtime_split_rows('nbsql_numbered_rows', a) }}),
{{ nbsql.runtime_label_sample(a.label) }},
{{ nbsql.runtime_given(a) }}
{{ nbsql.shielded(work) }}
{%- endmacro %}
