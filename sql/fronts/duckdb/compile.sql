{# nb_compile gives the text of the wide plan, from the same macros as Python's. They are rendered before the model is known, into
   `compiled`: a SQL expression that finishes the text from the one row of nbsql_job (see nbsql/render/deferred.py). #}
{% macro nb_compile(a, compiled) -%}
{% set limits, spread = nbsql.wide_limits(), 'coalesce(TRY_CAST(' ~ a.wide ~ ' AS BOOLEAN), false)' -%}
{% set work -%}
WITH {{ nbsql.runtime_model('compile') }},
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_readers('nbsql_model', [], clashing=true) }},
nbsql_job AS MATERIALIZED (
    SELECT
        *,
        {{ nbsql.runtime_digest() }} AS digest,
        CASE WHEN has_zero_probabilities THEN ['points', 'zeros'] ELSE ['points'] END AS channels,
        list_filter(class_columns, lambda c: spread) AS picked,
        (SELECT list(r ORDER BY n) FROM nbsql_settings JOIN nbsql_readers AS r ON column_name = value WHERE part = 'by') AS "by",
        {'all': keep IS NULL, 'names': list_transform(keep, lambda k: coalesce(
            column_names[list_position(caseless_names, k)], {{ nbsql.fail("'nb_compile cannot keep the field \"' || k || '\". Keep its struct.'") }}))} AS kept,
        len(classes) * len(channels) AS width,
        NOT EXISTS (FROM nbsql_readers WHERE wanted = 'embedding' OR is_field)
            AND joins <= {{ limits.joins }} AND (lookups + 1) * width <= {{ limits.terms }} AND {{ nbsql.lookup_size('nbsql_model') }} * width <= {{ limits.cells }} AS fits_wide
    FROM nbsql_arguments
    CROSS JOIN {{ nbsql.facts() }}
    CROSS JOIN ({{ nbsql.compiled_features() }})
    CROSS JOIN ({{ nbsql.compiled_scan('nbsql_arguments') }})
    CROSS JOIN (SELECT list(name) AS column_names, list(caseless) AS caseless_names FROM nbsql_columns WHERE NOT is_field)
    CROSS JOIN (
        SELECT list(k) AS classes, list({'k': k, 'name': '{{ nbsql.class_column("' || class_key || '") }}'} ORDER BY k) AS class_columns
        FROM nbsql_labels
    )
    WHERE (FROM nbsql_matching)
)
SELECT {{ compiled }} AS query FROM nbsql_job
{%- endset -%}
{% set outputs -%}
CASE
    WHEN {{ spread }} THEN (SELECT list('{{ nbsql.class_column("' || value || '") }}') FROM ({{ nbsql.as_model('nbsql_model_table') }}) WHERE part = 'class')
    WHEN {{ a.proba }} THEN ['class_label', 'probability']
    ELSE ['prediction', 'probability']
END
{%- endset -%}
WITH {{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_source(a) }},
{{ nbsql.runtime_given(a) }},
{{ nbsql.runtime_outputs(a, outputs) }},
nbsql_arguments AS (
    SELECT
        {% for name in ['model', 'source', 'prefix', 'ordered'] %}{{ a[name] }} AS {{ name }}, {% endfor %}
        CAST({{ a.priors }} AS VARCHAR) AS priors,
        {{ a.proba }} AND NOT {{ spread }} AS proba,
        {{ spread }} AS spread,
        {{ nbsql.kept_names(a) }} AS keep
)
{{ nbsql.shielded(work) }}
{%- endmacro %}

{% macro runtime_digest() %}{{ nbsql.digest(nbsql.shape().values() | join('\n        UNION ALL ')) }}{% endmacro %}

{# One row, with an outline's `folded` features, and the numbers of their lookups and joins. A stand-in can be tested only if it is a
   boolean, so each feature has a few more of those. #}
{% macro compiled_features() -%}
WITH nbsql_members AS (
    SELECT s.feature, list({'i': r.i, 'reads': r.reads} ORDER BY s.n) AS members
    FROM nbsql_settings AS s
    JOIN nbsql_readings AS r ON r.feature = s.value
    WHERE s.part = 'member'
    GROUP BY s.feature
),
nbsql_questions AS (
    SELECT q.feature, list({'i': r.i, 'reads': r.reads, 'level': level, 'bit': 1 << CAST(q.n - 1 AS INT)} ORDER BY q.n) AS questions
    FROM {{ nbsql.questions() }}
    GROUP BY q.feature
),
nbsql_folded AS (
    SELECT
        * REPLACE (CAST(shortest AS INT) AS shortest, CAST(ngrams AS INT) AS ngrams, coalesce(edges, []) AS edges, coalesce(questions, []) AS questions),
        feature AS name,
        reading IS NOT NULL AS has_reading,
        low IS NOT NULL AS has_bounds,
        lowest IS NOT NULL AS has_lowest,
        [[{'number': b, 'edge': edges[b + 1]} FOR b IN range(a, least(a + 8, len(edges)))] FOR a IN range(0, len(edges), 8)] AS blocks
    FROM nbsql_readings
    LEFT JOIN (SELECT column_name, r AS reader FROM nbsql_readers AS r) USING (column_name)
    LEFT JOIN (SELECT feature, list(n ORDER BY n) AS edges FROM ({{ nbsql.runtime_edges(folded=true) }}) GROUP BY feature) USING (feature)
    LEFT JOIN nbsql_members USING (feature)
    LEFT JOIN nbsql_questions USING (feature)
    WHERE owns_lookup OR is_member
)
SELECT list(f ORDER BY i) AS folded, count(*) FILTER (owns_lookup) AS lookups, count(*) FILTER (owns_lookup AND reads <> 'number') AS joins
FROM nbsql_folded AS f
{%- endmacro %}

{# One row, with the text that reads the source. Parquet files and tables number their own rows, whereas row_number() would put the
   whole scan on one thread. #}
{% macro compiled_scan(arguments) -%}
SELECT
    CASE form WHEN 'table' THEN {{ nbsql.runtime_identifier('source') }} ELSE {{ nbsql.runtime_rows_scan('source') }} END AS scan,
    CASE form WHEN 'file' THEN {{ nbsql.literal(nbsql.parquet_row_id()) }} WHEN 'table' THEN 'nbsql_source.rowid' END AS row_id,
    form IS NOT NULL AS has_row_id
FROM (
    SELECT source, CASE
        WHEN EXISTS (FROM nbsql_columns WHERE caseless IN ('rowid', 'file_index', 'file_row_number')) THEN NULL
        WHEN {{ nbsql.runtime_is_parquet('source') }} THEN 'file'
        WHEN source IN (SELECT table_name FROM duckdb_tables() WHERE database_name IN ('temp', current_database()) AND schema_name = current_schema())
            AND lower(source) NOT IN (SELECT lower(view_name) FROM duckdb_views()) THEN 'table'
    END AS form
    FROM {{ arguments }}
)
{%- endmacro %}

{# The query that nb_compile gives. `row` stands in for the row of nbsql_job. A model too large for the wide plan, or with an embedding or a field, gets the gather plan. #}
{% macro compiled_query(row) -%}
{% set a = {'model': nbsql.literal(row.model), 'source': nbsql.literal(row.source), 'priors': nbsql.literal(row.priors)} -%}
{% set tables -%}
{{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_given({'priors': a.priors}) }},
nbsql_scorecard AS (WITH {{ nbsql.runtime_model('compile') }},
{{ nbsql.scorecard_steps('nbsql_model') }},
{{ nbsql.boolean_words('nbsql_model') }}
{{ nbsql.unless('nbsql_scorecard', nbsql.runtime_digest() ~ ' <> ' ~ nbsql.literal(row.digest)) }}),
{{ nbsql.labels('nbsql_model_table') }},
{{ nbsql.ctes(nbsql.wide_tables(row)) }}
{%- endset -%}
{% set job = {
    'source': {'sql': row.scan, 'row_id': row.has_row_id and row.row_id ~ '', 'may_change': false}, 'outline': row, 'tables': tables,
    'wide': true, 'try_without_coalesce': true, 'keep': row.kept, 'prefix': row.prefix, 'ordered': row.ordered, 'costs': [], 'group': none,
} -%}
{% if row.fits_wide %}{{ nbsql.predict_query(job, row.proba, picked=row.picked, spread=row.spread) }}
{%- else -%}
WITH {{ nbsql.runtime_arguments(a, row.ordered | string) }},
{{ nbsql.runtime_model('compile') }},
{{ nbsql.gather('nbsql_model', 'nbsql_numbered_rows', row.proba, picked=row.picked) }}
{{ nbsql.predict_select(job, row.kept, row.proba, row.picked, row.spread) }}
{%- endif %}
{%- endmacro %}
