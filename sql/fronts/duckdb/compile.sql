{# nb_compile gives the text of the wide plan. That text comes from the same macros as Python's, rendered with a stand-in
   for the one row of nbsql_job below (see nbsql/render/deferred.py). A macro deferred__<name> takes the place of <name>
   there: these are the ones that find columns. #}

{% macro compiled_query(p) -%}
{% set a = {'model': nbsql.literal(p.model), 'source': nbsql.literal(p.source), 'priors': nbsql.literal(p.priors)} -%}
{% set guarded %}WITH {{ nbsql.runtime_model('compile') }},
{{ nbsql.scorecard('nbsql_model') }},
{{ nbsql.boolean_words('nbsql_model') }}
{{ nbsql.unless('nbsql_scorecard', nbsql.runtime_digest() ~ ' <> ' ~ nbsql.literal(p.digest)) }}{% endset -%}
{% set tables %}{{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_given({'priors': a.priors}) }},
nbsql_scorecard AS ({{ guarded }}),
{{ nbsql.labels('nbsql_model_table') }},
{{ nbsql.ctes(nbsql.wide_tables(p)) }}{% endset -%}
{% set job = {'source': {'sql': p.scan, 'row_id': p.numbered and p.own_id ~ '', 'as_typed': {}, 'may_change': false}, 'outline': p, 'wide': true, 'try_without_coalesce': true, 'keep': p.kept,
    'tables': tables, 'prefix': p.prefix, 'ordered': p.ordered, 'costs': [], 'group': none} -%}
{% if p.fits %}{{ nbsql.predict_query(job, p.proba, picked=p.picked, spread=p.spread) }}
{%- else -%}
WITH {{ nbsql.runtime_arguments(a, p.ordered | string) }},
{{ nbsql.runtime_model('compile') }},
{{ nbsql.runtime_scored(p.proba, false, picked=p.picked) }}
{{ nbsql.predict_select(job, p.kept, p.proba, p.picked, p.spread) }}
{%- endif %}
{%- endmacro %}

{% macro deferred__channels(outline) %}{{ return(outline.channels) }}{% endmacro %}
{% macro deferred__blocks(feature) %}{{ return(feature.blocks) }}{% endmacro %}
{% macro deferred__kept_beside(job, long, picked, spread, more) %}{{ return(job.keep) }}{% endmacro %}

{# `reader` is a row of nbsql_readers. The usual types need none of the general formulas. #}
{% macro typed_cell(reader, as_key) -%}
{% set column = 'nbsql_source.' ~ nbsql.identifier(reader.name) -%}
{% set t, x = nbsql.cell_text(column), nbsql.cell_real(column) -%}
{% set r = {'type': nbsql.literal(reader.type), 'wanted': nbsql.literal(reader.wanted), 'yes': nbsql.literal(reader.yes), 'no': nbsql.literal(reader.no),
    'keeps_digits': 'false' if reader.declared == 'DOUBLE' else reader.keeps_digits | string} -%}
{% set numeric = reader.wanted == 'number' and (reader.type == 'integer' or reader.type == 'number') -%}
{% if not as_key %}{{ nbsql.finite(nbsql.as_real(column)) if numeric else nbsql.cell_number(t, x, r) }}
{%- elif reader.type == 'text' and reader.wanted == 'text' or reader.type == 'integer' and numeric %}{{ t }}
{%- elif reader.wanted == 'time' %}{{ nbsql.time_key(nbsql.from_epoch(nbsql.cell_number(t, x, r))) }}
{%- elif reader.wanted == 'boolean' %}{{ nbsql.boolean_key(nbsql.cell_key(t, x, r)) }}
{%- else %}{{ nbsql.cell_key(t, x, r) }}{% endif %}
{%- endmacro %}

{% macro deferred__group_key(source, outline) -%}
{% for by in outline.by %}{{ '' if loop.first else " || '|' || " }}{{ nbsql.group_part(nbsql.typed_cell(by, true)) }}{% endfor %}{{ '' if outline.by | list else "''" }}
{%- endmacro %}

{% macro deferred__feature_input(source, outline, f) -%}
{% set number = nbsql.typed_cell(f.reader, false) -%}
{% set key = nbsql.runtime_time_part(nbsql.literal(f.reading), number, nbsql.literal(f.zone), nbsql.cell_text('nbsql_source.' ~ nbsql.identifier(f.column)), nbsql.literal(f.reader.type))
    if f.dated else nbsql.typed_cell(f.reader, true) -%}
{% set x = nbsql.clipped(number, nbsql.real(f.low), nbsql.real(f.high)) if f.clips else number -%}
{% set column = 'nbsql_source.' ~ nbsql.identifier(f.column) -%}
{% if f.reads == 'tokens' %}CASE WHEN {{ nbsql.cell_real(column) if f.reader.numeric else column }} IS NOT NULL
            THEN {'text': {{ nbsql.cell_text(column) }}, 'list': {{ nbsql.cell_list(column) }}, 'amounts': {{ nbsql.cell_amounts(column) }}} END
{%- elif f.reads == 'category' %}{{ 'coalesce(' ~ key ~ ', ' ~ nbsql.missing_key() ~ ')' if f.missing else key }}
{%- else %}{{ nbsql.at_least(x, nbsql.real(f.lowest), nbsql.literal(f.column), nbsql.literal(f.kind)) if f.bounded else x }}{% endif %}
{%- endmacro %}

{% macro deferred__feature_tokens(source, outline, f, relation, keep, blanks) -%}
{{ nbsql.runtime_tokens('nbsql_tokens_' ~ f.i, '(SELECT ' ~ keep ~ ', nbsql__v' ~ f.i ~ '.* FROM ' ~ relation ~ ')', keep, {
    'type': nbsql.literal(f.reader.type), 'token_pattern': nbsql.literal(f.token_pattern), 'reading': nbsql.literal(f.reading),
    'shortest': f.shortest | string, 'ngrams': f.ngrams | string, 'amount': nbsql.literal(f.amount)}) }}
{%- endmacro %}

{% macro runtime_digest() %}{{ nbsql.digest(nbsql.shape().values() | join('\n        UNION ALL ')) }}{% endmacro %}

{% macro nb_compile(a, compiled) -%}
{% set limits = nbsql.wide_limits() -%}
{% set work %}WITH {{ nbsql.runtime_model('compile') }},
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_readers('nbsql_model', [], clashing=true) }},
nbsql_lookups AS (
    SELECT list({'name': feature, 'i': i, 'kind': kind, 'reads': reads, 'column': reader.name, 'reader': reader, 'owns_lookup': owns_lookup, 'shares_lookup': shares_lookup, 'missing': missing,
            'reading': reading, 'dated': reading IS NOT NULL, 'bounded': lowest IS NOT NULL, 'token_pattern': token_pattern, 'shortest': CAST(shortest AS INT),
            'ngrams': CAST(ngrams AS INT), 'amount': amount, 'absences': absences, 'sloped': sloped, 'curved': curved, 'lowest': lowest, 'edges': coalesce(edges, []), 'members': members,
            'questions': coalesce(questions, []), 'zone': zone, 'clips': low IS NOT NULL, 'low': low, 'high': high,
            'blocks': [[{'number': b, 'edge': edges[b + 1]} FOR b IN range(a, least(a + 8, len(edges)))] FOR a IN range(0, len(edges), 8)]} ORDER BY i) AS folded,
        count(*) FILTER (owns_lookup AND reads <> 'number') AS joins, count(*) FILTER (owns_lookup) AS terms
    FROM nbsql_readings
    LEFT JOIN (SELECT column_name, r AS reader FROM nbsql_readers AS r) USING (column_name)
    LEFT JOIN (SELECT feature, list(n ORDER BY n) AS edges FROM ({{ nbsql.runtime_edges(folded=true) }}) GROUP BY feature) USING (feature)
    LEFT JOIN (
        SELECT s.feature, list({'i': r.i, 'reads': r.reads} ORDER BY s.n) AS members
        FROM nbsql_settings AS s JOIN nbsql_readings AS r ON r.feature = s.value WHERE s.part = 'member' GROUP BY s.feature
    ) USING (feature)
    LEFT JOIN (
        SELECT q.feature, list({'i': r.i, 'reads': r.reads, 'level': level, 'bit': 1 << CAST(q.n - 1 AS INT)} ORDER BY q.n) AS questions FROM {{ nbsql.questions() }} GROUP BY q.feature
    ) USING (feature)
    WHERE owns_lookup OR is_member
),
nbsql_scan AS (
    {#- Parquet files and tables number their own rows. row_number() would put the whole scan on one thread. #}
    SELECT CASE form WHEN 'file' THEN {{ nbsql.literal(nbsql.parquet_row_id()) }} WHEN 'table' THEN 'nbsql_source.rowid' END AS own_id,
        CASE form WHEN 'table' THEN {{ nbsql.runtime_identifier('source') }} ELSE {{ nbsql.runtime_rows_scan('source') }} END AS scan
    FROM (
        SELECT source, CASE WHEN EXISTS (FROM nbsql_columns WHERE lower(name) IN ('rowid', 'file_index', 'file_row_number')) THEN 'other'
            WHEN {{ nbsql.runtime_is_parquet('source') }} THEN 'file'
            WHEN source IN (SELECT table_name FROM duckdb_tables() WHERE database_name IN ('temp', current_database()) AND schema_name = current_schema())
                AND lower(source) NOT IN (SELECT lower(view_name) FROM duckdb_views()) THEN 'table' ELSE 'other' END AS form
        FROM nbsql_arguments
    )
),
nbsql_job AS MATERIALIZED (
    SELECT nbsql_arguments.*, scan, own_id, own_id IS NOT NULL AS numbered, folded, has_zero_probabilities, {{ nbsql.runtime_digest() }} AS digest,
        classes, list_filter(every_class, lambda c: spread) AS picked, CASE WHEN has_zero_probabilities THEN ['points', 'zeros'] ELSE ['points'] END AS channels,
        (SELECT list(r ORDER BY n) FROM nbsql_settings JOIN nbsql_readers AS r ON column_name = value WHERE part = 'by') AS "by",
        len(classes) * len(channels) AS width,
        joins <= {{ limits.joins }} AND (terms + 1) * width <= {{ limits.terms }} AND {{ nbsql.lookup_size('nbsql_model') }} * width <= {{ limits.cells }} AS fits
    FROM nbsql_arguments, nbsql_lookups, nbsql_scan,
        (SELECT list(k) AS classes, list({'k': k, 'name': '{{ nbsql.class_column("' || class_key || '") }}'} ORDER BY k) AS every_class FROM nbsql_labels), {{ nbsql.facts() }} WHERE (FROM nbsql_matching)
)
SELECT {{ compiled }} AS query FROM nbsql_job{% endset -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_given(a) }},
{% set spread = 'coalesce(TRY_CAST(' ~ a.wide ~ ' AS BOOLEAN), false)' -%}
{% set class_columns %}(SELECT list('{{ nbsql.class_column("' || value || '") }}') FROM ({{ nbsql.runtime_shaped('nbsql_model_table') }}) WHERE part = 'class'){% endset -%}
{{ nbsql.runtime_outputs(a, nbsql.choose(spread, class_columns, '[' ~ nbsql.choose(a.proba, "'class_label'", "'prediction'") ~ ", 'probability']")) }},
nbsql_arguments AS (
    SELECT {{ a.model }} AS model, {{ a.source }} AS source, CAST({{ a.priors }} AS VARCHAR) AS priors, {{ a.prefix }} AS prefix, {{ a.ordered }} AS ordered,
        {{ a.proba }} AND NOT {{ spread }} AS proba, {{ spread }} AS spread, {'all': {{ a.keep }} IS NULL, 'names': {{ nbsql.runtime_names(a.keep) }}} AS kept
)
{{ nbsql.shielded(work) }}
{%- endmacro %}
