{# nb_compile: builds the text of the compiled plan in SQL, from the pieces in sql/score/compiled.sql. #}

{# SQL that gives `text`, with each «expression» in it replaced by its value. #}
{% macro spliced(text) -%}
concat({% for piece in text.split('«') %}{% set hole, _, rest = piece.rpartition('»') -%}
{{ ', ' ~ hole ~ ', ' if hole else '' }}{{ nbsql.literal(rest) }}
{%- endfor %})
{%- endmacro %}

{# A subquery that gives `text` once for each row of `rows`, joined. #}
{% macro repeated(text, rows, separator='') -%}
coalesce((SELECT string_agg({{ nbsql.spliced(text) }}, {{ nbsql.literal(separator) }} ORDER BY place) FROM {{ rows }}), '')
{%- endmacro %}

{# An aggregate that gives `text` once for each feature that meets `condition`, joined; NULL if none does. #}
{% macro chain(text, separator, condition) -%}
string_agg({{ nbsql.spliced(text) }}, '{{ separator }}' ORDER BY i) FILTER ({{ condition }})
{%- endmacro %}

{% macro compile_macro() -%}
{% set limits = nbsql.compiled_limits() -%}
{% set arguments = '«column_text», «column_real», «nbsql_literal(m.type)», «nbsql_literal(m.wanted)»' -%}
{% set number, key = 'nbsql_number(' ~ arguments ~ ')', 'nbsql_key(' ~ arguments ~ ', «nbsql_literal(m.yes)», «nbsql_literal(m.no)», nbsql__exact := «m.exact»)' -%}
{% set stack = nbsql.stack(['nbsql__class', 'nbsql__score', 'nbsql__odds'], [['«class_list»', '«score_list»', '«odds_list»']]) -%}
{% set query %}WITH nbsql_model AS MATERIALIZED (FROM nbsql_opened(«model», «priors»)),
{{ nbsql.read_model('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.boolean_words('nbsql_model') }},
nbsql_terms AS MATERIALIZED ({{ nbsql.unless_reshaped("nbsql_smoothed('nbsql_model')", {'features': '«features_digest»', 'classes': '«classes_digest»'}) }}),
nbsql_constants AS (
    {{ nbsql.constants('«constants»') }}
),
nbsql_lookups AS MATERIALIZED (
    {{ nbsql.lookups('«pivots»', '«sums»') }}
),
«lookups»nbsql_inputs AS «stored»(
    SELECT *«bins» FROM (
        SELECT *, «row_id»«group_key» AS nbsql__group«inputs»
        FROM «scan» AS nbsql_source
    )
),
«tokens»nbsql_sums AS (
    SELECT i.*«scores»
    FROM nbsql_inputs AS i«joins»
    «constants_join»
),
«limits»{{ nbsql.normalised('«scored»', '«score_list»', '«odds»', '«ties»', '«total»') }},
«results»
{{ nbsql.labelled_results('«kept»', '«last»', '«label»', '«probability»') }}«ordering»{% endset -%}
{{ nbsql.worker('compile') }}
WITH nbsql_model AS MATERIALIZED (FROM nbsql_opened(nbsql__model, nbsql__priors)),
{{ nbsql.read_model('nbsql_model') }},
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.any_plan('nbsql_model', 'nbsql__source', [], nbsql.output_names(['prediction', 'probability']).replace("'prediction'", "nbsql_if(nbsql__proba, 'class_label', 'prediction')")) }},
nbsql_shape AS MATERIALIZED (
    SELECT bool_or(part IN ('alpha', 'prior') AND n = 0) AS exact, bool_or(part = 'by') AS grouped, nbsql_if(exact, 'nbsql__score', 'nbsql__log_p') AS score,
        bool_or(part = 'kind' AND feature IN (SELECT feature FROM nbsql_plan WHERE has_tokens AND scored)) AS shared
    FROM nbsql_settings
),
nbsql_ks AS MATERIALIZED (SELECT k, k AS place, score FROM nbsql_labels, nbsql_shape),
nbsql_channels AS MATERIALIZED (
    SELECT k, channel, [channel, lpad(CAST(k AS VARCHAR), 6, '0')] AS place FROM nbsql_labels, nbsql_shape, (VALUES ('log_p'), ('zeros')) AS c(channel) WHERE channel = 'log_p' OR exact
),
nbsql_numbers AS MATERIALIZED (SELECT feature, row_number() OVER (ORDER BY feature) AS i FROM nbsql_features),
nbsql_read AS MATERIALIZED (
    SELECT i, i AS place, m, nbsql_identifier(name) AS column_name, 'nbsql_text(' || column_name || ')' AS column_text, 'nbsql_real(' || column_name || ')' AS column_real
    FROM nbsql_members JOIN nbsql_numbers USING (feature)
),
nbsql_grouping AS (
    SELECT s.n AS place, reader AS m, 'nbsql_text(' || nbsql_identifier(name) || ')' AS column_text, 'nbsql_real(' || nbsql_identifier(name) || ')' AS column_real
    FROM nbsql_settings AS s JOIN nbsql_readers AS r ON r.column_name = s.value WHERE s.part = 'by'
),
nbsql_blocks AS (
    SELECT i, b // 8 AS block, {{ nbsql.spliced(' WHEN nbsql__x«i» <= «last(edge ORDER BY b)» THEN CASE«string_agg(branch, \'\' ORDER BY b)» END') }} AS branches
    FROM (
        SELECT *, {{ nbsql.spliced(' WHEN nbsql__x«i» <= «edge» THEN «b»') }} AS branch
        FROM (SELECT i, printf('%.17e', unnest(m.edges)) AS edge, generate_subscripts(m.edges, 1) - 1 AS b FROM nbsql_read)
    ) GROUP BY i, block
),
nbsql_binning AS (
    SELECT i, place, m, string_agg(branches, '' ORDER BY block) AS branches FROM nbsql_read LEFT JOIN nbsql_blocks USING (i) WHERE m.kind = 'binned' GROUP BY i, place, m
),
nbsql_keys AS (
    SELECT n.i, string_agg({{ nbsql.spliced('«key» AS value«position»') }}, ', ' ORDER BY position) AS keys,
        string_agg({{ nbsql.spliced('l«n.i».value«position» = i.nbsql__v«member»') }}, ' AND ' ORDER BY position) AS matches
    FROM (
        SELECT *, nbsql_if(binned, {{ nbsql.spliced(nbsql.bin_number('«text»')) }}, text) AS key FROM (
            SELECT f.feature, coalesce(s.n, 1)::INT AS position, n.i AS member, m.kind = 'binned' AS binned,
                nbsql_if(s.n IS NULL, 'l.value', {{ nbsql.spliced(nbsql.member_key('l.value', '«s.n::INT»')) }}) AS text
            FROM nbsql_features AS f
            LEFT JOIN nbsql_settings AS s ON s.part = 'member' AND s.feature = f.feature
            JOIN nbsql_numbers AS n ON n.feature = coalesce(s.value, f.feature)
            JOIN nbsql_features AS m ON m.feature = n.feature
        )
    ) JOIN nbsql_numbers AS n USING (feature) GROUP BY n.i
),
nbsql_used AS MATERIALIZED (
    SELECT p.*, i, i AS place, nbsql_literal(feature) AS name, keys, matches, grouped,
        {{ nbsql.repeated(', «channel»«k»', 'nbsql_channels WHERE k > 1') }} AS looked_up,
        {{ nbsql.repeated(', ' ~ nbsql.token_sum('«channel»', '«k»'), 'nbsql_channels WHERE k > 1') }} AS token_sums
    FROM nbsql_plan AS p JOIN nbsql_numbers USING (feature) JOIN nbsql_keys USING (i), nbsql_shape WHERE scored AND kind IS NOT NULL
),
nbsql_constant_list AS (
    SELECT 'class' AS part, '''''' AS name, channel, k, channel || k AS place, nbsql_if(channel = 'log_p', '{{ nbsql.absent() }}', '1e300') AS otherwise FROM nbsql_channels
    UNION ALL
    SELECT part, name, channel, k, channel || k || '_' || i, '0'
    FROM nbsql_used, nbsql_labels, (VALUES ('log_p'), ('zeros'), ('mean'), ('curve')) AS c(channel)
    WHERE part = 'moments' AND channel <> 'zeros' OR part = 'rows' AND channel IN ('log_p', 'zeros')
),
nbsql_class_sums AS (
    {%- set normal, joined = "kind = 'gaussian' AND channel = 'log_p'", "kind <> 'gaussian' AND k > 1" %}
    SELECT channel, k, c.place,
        concat(' + ' || {{ nbsql.chain(nbsql.if_present('«i»', '«channel»', '«k»'), ' + ', "kind = 'bernoulli'") }},
            ' + coalesce(' || {{ nbsql.chain(nbsql.peak('«i»', '«k»'), ' + ', normal) }} || ' - ' || {{ nbsql.chain(nbsql.drop('«i»', '«k»'), ' - ', normal) }} || ', '
                || {{ nbsql.chain(nbsql.bell('«i»', '«k»'), ' + ', normal) }} || ')',
            ' + coalesce(' || {{ nbsql.chain('l«i».«channel»«k»', ' + ', joined) }} || ', '
                || {{ nbsql.chain(nbsql.looked_up('«i»', '«channel»', '«k»'), ' + ', joined) }} || ')') AS terms
    FROM nbsql_channels AS c LEFT JOIN nbsql_used ON true GROUP BY channel, k, c.place
),
nbsql_numbering AS (
    {#- Parquet files and tables number their own rows. row_number() would put the whole scan on one thread. #}
    SELECT CASE form WHEN 'file' THEN {{ nbsql.literal(nbsql.parquet_row_id()) }} WHEN 'table' THEN 'nbsql_source.rowid' END AS own_id,
        CASE form WHEN 'table' THEN nbsql_identifier(nbsql__source) ELSE nbsql_if(form = 'file', 'read_parquet', 'query_table') || nbsql_literal(nbsql__source) END AS scan
    FROM (
        SELECT CASE WHEN EXISTS (FROM nbsql_columns(nbsql__source) WHERE lower(name) IN ('rowid', 'file_index', 'file_row_number')) THEN 'other'
            WHEN ends_with(nbsql__source, '.parquet') THEN 'file'
            WHEN EXISTS (FROM duckdb_tables() WHERE table_name = nbsql__source AND database_name IN ('temp', current_database()) AND schema_name = current_schema())
                AND NOT EXISTS (FROM duckdb_views() WHERE lower(view_name) = lower(nbsql__source)) THEN 'table' ELSE 'other' END AS form
    )
),
nbsql_pieces AS (
    SELECT nbsql_literal(nbsql__model) AS model, nbsql_literal(nbsql__source) AS source, nbsql_literal(CAST(nbsql__priors AS VARCHAR)) AS priors,
        {%- for name, entries in nbsql.shape().items() %}
        {{ nbsql.digest(entries) }} AS {{ name }}_digest,
        {%- endfor %}
        nbsql_if(shared AND own_id IS NULL, 'MATERIALIZED ', 'NOT MATERIALIZED ') AS stored, scan,
        nbsql_if(shared OR nbsql__ordered, coalesce(own_id, 'row_number() OVER ()') || ' AS nbsql__row, ', '') AS row_id,
        nbsql_if(grouped, {{ nbsql.repeated(nbsql.group_part(key), 'nbsql_grouping', " || '|' || ") }}, '''''') AS group_key,
        {{ nbsql.repeated(', ' ~ nbsql.constant('«part»', '«name»', '«channel»', '«k»', '«place»', '«otherwise»'), 'nbsql_constant_list') }} AS constants,
        {{ nbsql.repeated(nbsql.ctes({'nbsql_lookup_«i»': nbsql.lookup('«name»', '«keys»', '«looked_up»')}), "nbsql_used WHERE kind <> 'gaussian'") }} AS lookups,
        {{ nbsql.repeated(', ' ~ nbsql.pivoted('«channel»', '«k»'), 'nbsql_channels WHERE k > 1') }} AS pivots,
        {{ nbsql.repeated(', ' ~ nbsql.floored('«channel»', '«k»'), 'nbsql_channels WHERE k > 1') }} AS sums,
        concat(
            {{ nbsql.repeated(', ' ~ number ~ ' AS nbsql__v«i»', "nbsql_read WHERE m.kind = 'gaussian'") }},
            {{ nbsql.repeated(', ' ~ number ~ ' AS nbsql__x«i»', "nbsql_read WHERE m.kind = 'binned'") }},
            {{ nbsql.repeated(', «nbsql_if(m.missing, \'coalesce\', \'\')»(«nbsql_if(m.reading IS NULL, own, part)»«nbsql_if(m.missing, missing, \'\')») AS nbsql__v«i»',
                '(SELECT *, ' ~ nbsql.spliced(key) ~ ' AS own, ' ~ nbsql.spliced('nbsql_time_part(«nbsql_literal(m.reading)», ' ~ number ~ ')') ~ ' AS part, '
                ~ nbsql.literal(', ' ~ nbsql.missing_key()) ~ " AS missing FROM nbsql_read) WHERE m.kind = 'categorical'") }},
            {{ nbsql.repeated(', nbsql_amounts(«column_name») AS nbsql__a«i», nbsql_list(«column_name») AS nbsql__v«i»', "nbsql_read WHERE m.type IN ('list', 'map')") }},
            {{ nbsql.repeated(', coalesce(«column_text», CAST(' ~ nbsql.finite('«column_real»') ~ ' AS VARCHAR)) AS nbsql__v«i»',
                "nbsql_read WHERE m.type NOT IN ('list', 'map') AND m.kind IN (" ~ nbsql.literals(nbsql.token_kinds()) ~ ')') }}) AS inputs,
        {{ nbsql.repeated(', CASE WHEN nbsql__x«i» IS NULL THEN «nbsql_if(m.missing, \'-1\', \'NULL\')»«branches» ELSE «len(m.edges)» END AS nbsql__v«i»', 'nbsql_binning') }} AS bins,
        {{ nbsql.repeated(nbsql.any_token_rows('nbsql_tokens_«i»', '(SELECT nbsql__row, nbsql__group, «document» FROM nbsql_inputs)', 'nbsql__row, nbsql__group', {
                'type': '«nbsql_literal(m1.type)»', 'token_pattern': '«nbsql_literal(token_pattern)»', 'reading': '«nbsql_literal(reading)»',
                'shortest': '«shortest»', 'ngrams': '«ngrams»', 'amount': '«nbsql_literal(counted_as)»'})
            ~ ',\n' ~ nbsql.token_scores('«i»', '«token_sums»', '«nbsql_if(grouped, \' AND l.group_key = t.nbsql__group\', \'\')»') ~ ',\n',
            "(SELECT *, nbsql_if(m1.type IN ('list', 'map'), " ~ nbsql.spliced('CAST(NULL AS VARCHAR) AS text, nbsql__v«i» AS list, nbsql__a«i» AS amounts') ~ ', '
            ~ nbsql.spliced('nbsql__v«i» AS text, CAST(NULL AS VARCHAR[]) AS list, CAST(NULL AS DOUBLE[]) AS amounts') ~ ') AS document FROM nbsql_used) WHERE has_tokens') }} AS tokens,
        {{ nbsql.repeated(',\n        c.«channel»«k»«terms» AS nbsql__«channel»«k»', 'nbsql_class_sums') }} AS scores,
        concat(
            {{ nbsql.repeated('\n    LEFT JOIN nbsql_text_«i» AS l«i» ON l«i».nbsql__row = i.nbsql__row', 'nbsql_used WHERE has_tokens') }},
            {{ nbsql.repeated('\n    LEFT JOIN nbsql_lookup_«i» AS l«i» ON «matches»«nbsql_if(grouped, \' AND l\' || i || \'.group_key = i.nbsql__group\', \'\')»', "nbsql_used WHERE part = 'count'") }}) AS joins,
        nbsql_if(grouped, 'LEFT JOIN nbsql_constants AS c ON c.group_key = i.nbsql__group', 'CROSS JOIN nbsql_constants AS c') AS constants_join,
        {{ nbsql.repeated(nbsql.limit_column('«k»'), 'nbsql_ks') }} AS limit_columns,
        {{ nbsql.repeated('nbsql__zeros«k»', 'nbsql_ks', ', ') }} AS zeros_list,
        {{ nbsql.repeated('«k»', 'nbsql_ks', ', ') }} AS class_list,
        {{ nbsql.repeated('«score»«k»', 'nbsql_ks', ', ') }} AS score_list,
        {{ nbsql.repeated('nbsql__odds«k»', 'nbsql_ks', ', ') }} AS odds_list,
        {{ nbsql.repeated('nbsql__odds«k»', 'nbsql_ks', ' + ') }} AS total,
        {{ nbsql.repeated(nbsql.odds_column('«score»', '«k»'), 'nbsql_ks') }} AS odds,
        {{ nbsql.repeated(nbsql.tie_branch('«score»', '«k»'), 'nbsql_ks') }} AS ties,
        nbsql_if(exact, 'nbsql_limits', 'nbsql_sums') AS scored, exact, {{ nbsql.kept_text() }} AS kept,
        nbsql_if(nbsql__proba, 'nbsql_classed', 'nbsql_decided') AS "last",
        nbsql_identifier(nbsql__prefix || nbsql_if(nbsql__proba, 'class_label', 'prediction')) AS label, nbsql_identifier(nbsql__prefix || 'probability') AS probability,
        nbsql_if(nbsql__ordered, ' ORDER BY r.nbsql__row' || nbsql_if(nbsql__proba, ', r.nbsql__k', ''), '') AS ordering,
        (SELECT count(*) FILTER (kind <> 'gaussian') <= {{ limits.joins }} AND (count(*) + 1) * (SELECT count(*) FROM nbsql_channels) <= {{ limits.terms }} FROM nbsql_used)
            AND (SELECT count(*) FROM (SELECT DISTINCT group_key, feature, value FROM nbsql_model WHERE part = 'count')) * (SELECT count(*) FROM nbsql_channels) <= {{ limits.cells }} AS compiles
    FROM nbsql_shape, nbsql_numbering WHERE (FROM nbsql_matching)
)
SELECT CASE WHEN compiles THEN {{ nbsql.spliced(query) }}
    ELSE {{ nbsql.spliced("FROM nb_predict«nbsql_if(nbsql__proba, '_proba', '')»(«model», «source», priors := «priors», prefix := «nbsql_literal(nbsql__prefix)», ordered := «nbsql__ordered», keep := CAST(«nbsql_literal(CAST(nbsql_names(nbsql__keep) AS VARCHAR))» AS VARCHAR[]))") }} END AS query
FROM (
    SELECT *, nbsql_if(exact, {{ nbsql.spliced(nbsql.limited('«limit_columns»', '«zeros_list»') ~ ',\n') }}, '') AS limits,
        nbsql_if(nbsql__proba, {{ nbsql.spliced(nbsql.classed(stack, 'nbsql__likeliest', 'nbsql_shares')) }},
            {{ nbsql.literal(nbsql.decided('1', 'nbsql__likeliest', 'nbsql_shares')) }}) AS results
    FROM nbsql_pieces
);
{%- endmacro %}
