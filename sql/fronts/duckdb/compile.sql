{# nb_compile gives the text of the wide plan. That text comes from the same macros as Python's, rendered with a stand-in
   for the one row of nbsql_job below (see nbsql/render/deferred.py). A macro deferred__<name> takes the place of <name>
   there: these are the ones that find columns. #}

{% macro compiled_query(p) -%}
{% set tables = {
    'nbsql_scorecard': 'FROM nbsql_guarded(' ~ nbsql.literals([p.model, p.priors, p.digest]) ~ ')',
    'nbsql_labels': 'FROM nbsql_labels_of(' ~ nbsql.literal(p.model) ~ ')'} -%}
{% if p.fits -%}
{{ nbsql.predict_query({'source': {'sql': p.scan, 'row_id': p.numbered and p.own_id ~ '', 'as_typed': {}}, 'outline': p, 'wide': true, 'hopeful': true, 'keep': p.kept,
    'tables': nbsql.ctes(dict(tables, **nbsql.wide_tables(p))), 'prefix': p.prefix, 'ordered': p.ordered, 'costs': [], 'group': none}, p.proba) }}
{%- else -%}
FROM nb_predict{{ '_proba' if p.proba else '' }}({{ nbsql.literals([p.model, p.source]) }}, priors := {{ nbsql.literal(p.priors) }}, prefix := {{ nbsql.literal(p.prefix) }},
    ordered := {{ p.ordered }}, keep := {{ 'NULL' if p.kept.all else '[' ~ nbsql.literals(p.kept.names) ~ ']' }})
{%- endif %}
{%- endmacro %}

{% macro deferred__channels(outline) %}{{ return(outline.channels) }}{% endmacro %}
{% macro deferred__blocks(feature) %}{{ return(feature.blocks) }}{% endmacro %}
{% macro deferred__kept(job, outputs) %}{{ return(job.keep) }}{% endmacro %}

{% macro deferred__stack_classes(classes, score) -%}
{% for name, prefix in {'nbsql__class': '', 'nbsql__score': score, 'nbsql__odds': 'nbsql__odds'}.items() -%}
{{ '' if loop.first else ', ' }}unnest([{% for _ in classes %}{{ '' if loop.first else ', ' }}{{ prefix }}{{ loop.index }}{% endfor %}]) AS {{ name }}
{%- endfor %}
{%- endmacro %}

{# `reader` is a struct from nbsql_readers. Text that is learnt as text needs none of the helpers. #}
{% macro typed_cell(name, reader, as_key) -%}
{% set column = 'nbsql_source.' ~ nbsql.identifier(name) -%}
{% set cell = 'nbsql_text(' ~ column ~ '), nbsql_real(' ~ column ~ '), ' ~ nbsql.literals([reader.type, reader.wanted]) -%}
{% if not as_key %}nbsql_number({{ cell }})
{%- elif reader.type == 'text' and reader.wanted == 'text' %}{{ nbsql.nfc(nbsql.uncollated(column, '')) }}
{%- else %}nbsql_key({{ cell }}, {{ nbsql.literals([reader.yes, reader.no]) }}, {{ reader.exact }}){% endif %}
{%- endmacro %}

{% macro deferred__group_key(source, outline) -%}
{% for by in outline.by %}{{ '' if loop.first else " || '|' || " }}{{ nbsql.group_part(nbsql.typed_cell(by.name, by.reader, true)) }}{% endfor %}{{ '' if outline.by | list else "''" }}
{%- endmacro %}

{% macro deferred__feature_input(source, outline, f) -%}
{% set number = nbsql.typed_cell(f.column, f.reader, false) -%}
{% set key = 'nbsql_time_part(' ~ nbsql.literal(f.reading) ~ ', ' ~ number ~ ')' if f.dated else nbsql.typed_cell(f.column, f.reader, true) -%}
{% if f.reads == 'tokens' %}nbsql_document(nbsql_source.{{ nbsql.identifier(f.column) }})
{%- elif f.reads == 'category' %}{{ 'coalesce(' ~ key ~ ', ' ~ nbsql.missing_key() ~ ')' if f.missing else key }}
{%- else %}{{ nbsql.at_least(number, nbsql.real(f.lowest), nbsql.literal(f.column), nbsql.literal(f.kind)) if f.bounded else number }}{% endif %}
{%- endmacro %}

{% macro deferred__feature_tokens(source, outline, f, relation, keep, blanks) -%}
{{ nbsql.any_tokens('nbsql_tokens_' ~ f.i, '(SELECT ' ~ keep ~ ', nbsql__v' ~ f.i ~ '.* FROM ' ~ relation ~ ')', keep, {
    'type': nbsql.literal(f.reader.type), 'token_pattern': nbsql.literal(f.token_pattern), 'reading': nbsql.literal(f.reading),
    'shortest': f.shortest | string, 'ngrams': f.ngrams | string, 'amount': nbsql.literal(f.amount)}) }}
{%- endmacro %}

{% macro compile_macros(compiled) -%}
{% set limits, digest = nbsql.wide_limits(), nbsql.digest(nbsql.shape().values() | join('\n        UNION ALL ')) -%}
CREATE OR REPLACE MACRO nbsql_document(nbsql__c) AS CASE WHEN nbsql__c IS NOT NULL AND coalesce(isfinite(nbsql_real(nbsql__c)), true) THEN
    {'text': coalesce(nbsql_text(nbsql__c), CAST({{ nbsql.finite('nbsql_real(nbsql__c)') }} AS VARCHAR)), 'list': nbsql_list(nbsql__c), 'amounts': nbsql_amounts(nbsql__c)} END;

CREATE OR REPLACE MACRO nbsql_labels_of(nbsql__model) AS TABLE
WITH nbsql_model AS (FROM nbsql_shaped(nbsql__model)),
{{ nbsql.labels('nbsql_model') }}
FROM nbsql_labels;

CREATE OR REPLACE MACRO nbsql_guarded(nbsql__model, nbsql__priors, nbsql__digest) AS TABLE
WITH {{ nbsql.any_model('compile', ['priors']) }},
{{ nbsql.scorecard('nbsql_model') }},
{{ nbsql.boolean_words('nbsql_model') }}
{{ nbsql.unless('nbsql_scorecard', digest ~ ' <> nbsql__digest') }};

{{ nbsql.worker('compile') }}
WITH {{ nbsql.any_model('compile') }},
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.any_plan('nbsql_model', [], nbsql.output_names("nbsql_if(nbsql__proba, 'class_label', 'prediction'), 'probability'"), true) }},
nbsql_lookups AS (
    SELECT list({'name': feature, 'i': i, 'kind': kind, 'reads': reads, 'column': name, 'reader': m1, 'heads': heads, 'folds': folds, 'missing': missing,
            'reading': reading, 'dated': reading IS NOT NULL, 'bounded': lowest IS NOT NULL, 'token_pattern': token_pattern, 'shortest': CAST(shortest AS INT), 'ngrams': CAST(ngrams AS INT), 'amount': counted_as,
            'absences': absences, 'sloped': sloped, 'curved': curved, 'lowest': lowest, 'edges': m1.edges, 'members': members,
            'blocks': [[{'number': b, 'edge': m1.edges[b + 1]} FOR b IN range(a, least(a + 8, len(m1.edges)))] FOR a IN range(0, len(m1.edges), 8)]} ORDER BY i) AS folded,
        count(*) FILTER (heads AND reads <> 'number') AS joins, count(*) FILTER (heads) AS terms
    FROM nbsql_plan LEFT JOIN (
        SELECT s.feature, list({'i': r.i, 'reads': r.reads} ORDER BY s.n) AS members
        FROM nbsql_settings AS s JOIN nbsql_readings AS r ON r.feature = s.value WHERE s.part = 'member' GROUP BY s.feature
    ) USING (feature)
    WHERE i IS NOT NULL AND (heads OR is_member)
),
nbsql_scan AS (
    {#- Parquet files and tables number their own rows. row_number() would put the whole scan on one thread. #}
    SELECT CASE form WHEN 'file' THEN {{ nbsql.literal(nbsql.parquet_row_id()) }} WHEN 'table' THEN 'nbsql_source.rowid' END AS own_id,
        CASE form WHEN 'table' THEN nbsql_identifier(nbsql__source)
            ELSE nbsql_if(form = 'file', 'read_parquet(', 'query_table(') || nbsql_literal(nbsql__source) || ')' END AS scan
    FROM (
        SELECT CASE WHEN EXISTS (FROM nbsql_columns WHERE lower(name) IN ('rowid', 'file_index', 'file_row_number')) THEN 'other'
            WHEN ends_with(nbsql__source, '.parquet') THEN 'file'
            WHEN EXISTS (FROM duckdb_tables() WHERE table_name = nbsql__source AND database_name IN ('temp', current_database()) AND schema_name = current_schema())
                AND NOT EXISTS (FROM duckdb_views() WHERE lower(view_name) = lower(nbsql__source)) THEN 'table' ELSE 'other' END AS form
    )
),
nbsql_job AS MATERIALIZED (
    SELECT nbsql__model AS model, nbsql__source AS source, CAST(nbsql__priors AS VARCHAR) AS priors, nbsql__prefix AS prefix, nbsql__ordered AS ordered,
        nbsql__proba AS proba, {'all': nbsql__keep IS NULL, 'names': nbsql_names(nbsql__keep)} AS kept, scan, own_id, own_id IS NOT NULL AS numbered, folded, exact, {{ digest }} AS digest,
        classes, nbsql_if(exact, ['points', 'zeros'], ['points']) AS channels,
        (SELECT list({'name': name, 'reader': reader} ORDER BY n) FROM nbsql_settings JOIN nbsql_readers ON column_name = value WHERE part = 'by') AS "by",
        len(classes) * len(channels) AS width,
        joins <= {{ limits.joins }} AND (terms + 1) * width <= {{ limits.terms }} AND {{ nbsql.lookup_size('nbsql_model') }} * width <= {{ limits.cells }} AS fits
    FROM nbsql_lookups, nbsql_scan, (SELECT list(k) AS classes FROM nbsql_labels), {{ nbsql.facts() }} WHERE (FROM nbsql_matching)
)
SELECT {{ compiled }} AS query FROM nbsql_job;
{%- endmacro %}
