{# nb_train, nb_update, nb_forget and nb_merge. #}

{% macro training_options() %}{{ return([
    'features', 'exclude', 'kinds', 'alpha', 'prior_alpha', 'priors', 'var_smoothing', 'ngrams', 'token_pattern', 'bins', 'weight', 'by', 'settings',
]) }}{% endmacro %}

{% macro model_macros() -%}
CREATE OR REPLACE MACRO nbsql_shaped(nbsql__table) AS TABLE
SELECT {% for name in ['part', 'group_key', 'feature', 'value'] %}CAST({{ name }} AS VARCHAR) AS {{ name }}, {% endfor %}class_label
    {%- for name in ['n', 'mean', 'm2'] %}, TRY_CAST({{ name }} AS DOUBLE) AS {{ name }}{% endfor %}
FROM (FROM query_table(nbsql__table) UNION ALL BY NAME SELECT {% for name in nbsql.model_columns().split(', ') %}NULL AS {{ name }}{{ ', ' if not loop.last else '' }}{% endfor %} WHERE false);

CREATE OR REPLACE MACRO nbsql_checked(nbsql__table, nbsql__may_be_empty := false, nbsql__for_settings := false) AS TABLE
WITH nbsql_unchecked AS MATERIALIZED (FROM nbsql_shaped(nbsql__table)),
{{ nbsql.read_model('nbsql_unchecked') }},
{{ nbsql.problems('nbsql_unchecked', 'nbsql__may_be_empty', 'nbsql__for_settings') }},
{{ nbsql.raising('nbsql_sound', 'SELECT 1, message FROM nbsql_problems') }}
SELECT m.* FROM nbsql_sound LEFT JOIN nbsql_unchecked AS m ON sound WHERE nbsql_if(sound, m.part IS NOT NULL, false);

CREATE OR REPLACE MACRO nbsql_prior_settings(nbsql__priors, nbsql__family) AS TABLE
WITH nbsql_entries AS (SELECT unnest(map_entries(TRY_CAST(nbsql__priors AS MAP(VARCHAR, DOUBLE))), recursive := true), nbsql__family AS family)
SELECT 'prior' AS part, '' AS feature, nbsql_class_key(key, family) AS value, CASE WHEN abs(sum(nbsql_entries.value) OVER () - 1) <= 1e-6 AND nbsql_entries.value >= 0
        AND {{ nbsql.no_booleans('nbsql__priors') }} THEN nbsql_entries.value
    ELSE {{ nbsql.fail("'priors must be probabilities that add up to 1.'") }} END AS n
FROM nbsql_entries
UNION ALL
SELECT 'priors', '', CASE WHEN CAST(nbsql__priors AS VARCHAR) = 'uniform' THEN 'uniform'
    ELSE {{ nbsql.fail("'priors must be ''uniform'' or a MAP of class to probability.'") }} END, NULL
WHERE nbsql__priors IS NOT NULL AND NOT EXISTS (FROM nbsql_entries);

CREATE OR REPLACE MACRO nbsql_opened(nbsql__model, nbsql__priors) AS TABLE
WITH nbsql_stored AS MATERIALIZED (FROM nbsql_shaped(nbsql__model)),
nbsql_new_priors AS MATERIALIZED (FROM nbsql_prior_settings(nbsql__priors, {{ nbsql.label_family('nbsql_stored') }})),
nbsql_with_priors AS (
    {{ nbsql.with_priors('nbsql_stored', 'nbsql_new_priors') }}
)
FROM nbsql_checked('nbsql_with_priors');
{%- endmacro %}

{# The settings that nbsql.define would make. #}
{% macro any_settings() -%}
{% set mistakes %}SELECT 1, {{ nbsql.no_column('name', "'named ' || role") }} FROM nbsql_named, nbsql_all WHERE found IS NULL
    UNION ALL
    SELECT 2, 'There is no kind "' || kind || '".' || nbsql_nearest(kind, [{{ nbsql.literals(nbsql.kinds()) }}]) || ' The kinds are {{ nbsql.kinds() | join(', ') }}.'
    FROM nbsql_kinds WHERE kind NOT IN ({{ nbsql.literals(nbsql.kinds()) }})
    UNION ALL
    SELECT 2, 'kinds must be a MAP of column to kind.' WHERE nbsql__kinds IS NOT NULL AND TRY_CAST(nbsql__kinds AS MAP(VARCHAR, VARCHAR)) IS NULL
    UNION ALL
    SELECT 3, 'Column "' || found || '" is named both ' || min(role) || ' and ' || max(role) || '.'
    FROM nbsql_named WHERE role NOT IN ('in exclude', 'in kinds') GROUP BY found HAVING count(DISTINCT role) > 1
    UNION ALL
    SELECT 4, 'Column "' || name || '" is ' || declared || ' and cannot be ' || coalesce(kind, 'a feature') || '. Cast it, or name it in exclude.'
    FROM nbsql_chosen WHERE NOT coalesce(CASE kind{% for kind, families in nbsql.kinds().items() %} WHEN '{{ kind }}' THEN family IN ({{ nbsql.literals(families) }}){% endfor %} END, false)
    UNION ALL
    SELECT 4, 'Column "' || found || '" cannot serve ' || role || '.' FROM nbsql_named WHERE role LIKE 'as %' AND family IN ('list', 'map', 'unusable')
    UNION ALL
    SELECT 5, 'kinds names "' || name || '", which is not a feature.' FROM nbsql_kinds
    WHERE nbsql__settings IS NULL AND lower(name) NOT IN (SELECT lower(name) FROM nbsql_chosen) AND NOT (lower(name) = lower(nbsql__label) AND kind = 'categorical')
    UNION ALL
    SELECT 6, nbsql_if(count(*) = 0, 'No feature columns are left to train on.', 'There are more features than the limit of {{ nbsql.limits().features }}.')
    FROM nbsql_chosen HAVING nbsql__settings IS NULL AND count(*) NOT BETWEEN 1 AND {{ nbsql.limits().features }}
    {%- for name in nbsql.smoothing_defaults() %}
    UNION ALL {{ nbsql.number_mistake(7, name, 0) }}
    {%- endfor %}
    {%- for name, low in [['ngrams', 1], ['bins', 2]] %}
    UNION ALL {{ nbsql.number_mistake(7, name, low, nbsql.limits()[name], whole=true) }}
    {%- endfor %}
    UNION ALL
    SELECT 8, 'The model given as settings has other features than these options ask for. Drop them, or train without settings.'
    FROM nbsql_base AS b
    WHERE part = 'column' AND (lower(value) IN (SELECT lower(name) FROM nbsql_named WHERE role NOT IN ('in features', 'in kinds'))
            OR nbsql__features IS NOT NULL AND lower(value) NOT IN (SELECT lower(name) FROM nbsql_named WHERE role = 'in features'))
        OR part = 'kind' AND value <> (SELECT max(kind) FROM nbsql_kinds WHERE lower(name) = lower(b.feature))
        OR part = 'ngrams' AND n <> {{ nbsql.option_number('nbsql__ngrams') }}
        OR part = 'ngrams' AND nbsql__token_pattern NOT IN (SELECT value FROM nbsql_base WHERE part = 'token_pattern') AND nbsql__token_pattern IS NOT NULL
{%- endset -%}
{{ nbsql.source_columns('nbsql__source') }},
nbsql_base AS MATERIALIZED (
    SELECT DISTINCT part, feature, value, n FROM query(nbsql_if(nbsql__settings IS NULL,
        'SELECT NULL::VARCHAR AS part, NULL::VARCHAR AS feature, NULL::VARCHAR AS value, NULL::DOUBLE AS n WHERE false',
        'FROM nbsql_checked(' || nbsql_literal(nbsql__settings) || ', nbsql__may_be_empty := true, nbsql__for_settings := true) WHERE class_label IS NULL'))
),
nbsql_kinds AS (
    SELECT key AS name, lower(value) AS kind FROM (SELECT unnest(map_entries(TRY_CAST(nbsql__kinds AS MAP(VARCHAR, VARCHAR))), recursive := true))
),
nbsql_named AS (
    SELECT g.*, coalesce(b.feature, c.name) AS spelling, c.name AS found, coalesce(b.value, nbsql_if(g.role = 'as weight', 'number', c.family)) AS family
    FROM (
        SELECT 'as label' AS role, 'label' AS part, coalesce(CAST(nbsql__label AS VARCHAR), 'NULL') AS name, NULL AS place
        UNION ALL SELECT 'as weight', 'weight_column', unnest(nbsql_names(nbsql__weight)), NULL
        UNION ALL SELECT 'as by', 'by', unnest(nbsql_names(nbsql__by)), generate_subscripts(nbsql_names(nbsql__by), 1)
        UNION ALL SELECT 'in features', NULL, unnest(nbsql_names(nbsql__features)), NULL
        UNION ALL SELECT 'in exclude', NULL, unnest(nbsql_names(nbsql__exclude)), NULL
        UNION ALL SELECT 'in kinds', NULL, name, NULL FROM nbsql_kinds
    ) AS g
    LEFT JOIN nbsql_found_columns AS c ON lower(c.name) = lower(g.name)
    LEFT JOIN nbsql_base AS b ON b.part = 'type' AND lower(b.feature) = lower(g.name)
),
nbsql_chosen AS (
    SELECT c.*, coalesce(k.kind, CASE c.family{% for family, kind in nbsql.default_kinds().items() %} WHEN '{{ family }}' THEN '{{ kind }}'{% endfor %} END) AS kind
    FROM nbsql_found_columns AS c LEFT JOIN nbsql_kinds AS k ON lower(k.name) = lower(c.name)
    WHERE nbsql__settings IS NULL AND lower(c.name) NOT IN (SELECT lower(name) FROM nbsql_named WHERE role NOT IN ('in features', 'in kinds'))
        AND (nbsql__features IS NULL AND NOT starts_with(c.name, '__index_level_') OR lower(c.name) IN (SELECT lower(name) FROM nbsql_named WHERE role = 'in features'))
),
{{ nbsql.raising('nbsql_valid', mistakes) }},
nbsql_fresh AS (
    {{ nbsql.next_format('nbsql_base') }}
    {%- for name, default in nbsql.smoothing_defaults().items() %}
    UNION ALL SELECT '{{ name }}', '', '', coalesce(TRY_CAST(nbsql__{{ name }} AS DOUBLE), {{ nbsql.real(default) }}) WHERE nbsql__settings IS NULL OR nbsql__{{ name }} IS NOT NULL
    {%- endfor %}
    UNION ALL FROM nbsql_prior_settings(nbsql__priors, (SELECT max(family) FROM nbsql_named WHERE part = 'label'))
    UNION ALL SELECT part, '', spelling, place FROM nbsql_named WHERE part IS NOT NULL
    UNION ALL SELECT 'kind', name, kind, NULL FROM nbsql_chosen
    UNION ALL SELECT 'column', name, name, NULL FROM nbsql_chosen
    UNION ALL SELECT 'ngrams', name, '', coalesce({{ nbsql.option_number('nbsql__ngrams') }}, 1) FROM nbsql_chosen WHERE kind IN ({{ nbsql.literals(nbsql.token_kinds()) }})
    UNION ALL SELECT 'token_pattern', name, nbsql__token_pattern, NULL FROM nbsql_chosen
        WHERE kind IN ({{ nbsql.literals(nbsql.token_kinds()) }}) AND nbsql__token_pattern IS NOT NULL
),
nbsql_untyped AS (
    FROM nbsql_fresh
    UNION ALL
    FROM nbsql_base WHERE part <> 'type' AND part NOT IN (SELECT part FROM nbsql_fresh) AND NOT (part IN ('prior', 'priors') AND nbsql__priors IS NOT NULL)
),
nbsql_defined AS MATERIALIZED (
    SELECT part, '' AS group_key, feature, value, NULL AS class_label, n, NULL AS mean, NULL AS m2 FROM (
        FROM nbsql_untyped
        UNION ALL
        SELECT DISTINCT 'type', name, family, NULL FROM (
            SELECT name, nbsql_if(family = 'text' AND kind IN ('gaussian', 'binned'), 'number', family) AS family FROM nbsql_chosen
            UNION ALL SELECT spelling, family FROM nbsql_named WHERE part IS NOT NULL
            UNION ALL SELECT feature, value FROM nbsql_base WHERE part = 'type'
        ) WHERE name IN (SELECT value FROM nbsql_untyped WHERE part IN ('label', 'weight_column', 'by', 'column'))
    ) WHERE (FROM nbsql_valid)
)
{%- endmacro %}

{# nbsql_labelled: the cells of the rows that count, for the model in the table `nbsql__defined`. #}
{% macro any_labelled() -%}
nbsql_definition AS MATERIALIZED (FROM query_table(nbsql__defined)),
{{ nbsql.read_model('nbsql_definition') }},
{{ nbsql.any_plan('nbsql_definition', 'nbsql__source', ['label', 'weight_column']) }},
nbsql_labelled AS NOT MATERIALIZED (
    FROM (
        SELECT nbsql_row.*, {{ nbsql.cell_key('nbsql__labels') }} AS nbsql__class, {{ nbsql.any_weight() }} AS nbsql__weight, {{ nbsql.any_group() }} AS nbsql__group
        FROM (SELECT {{ nbsql.cell_lists() }} FROM query_table(nbsql__source)) AS nbsql_row CROSS JOIN nbsql_roles
    ) WHERE nbsql__class IS NOT NULL AND nbsql__weight > 0
)
{%- endmacro %}

{% macro training_macros() -%}
{% set keys = 'nbsql__group, nbsql__class, feature' -%}
{% set quick, careful = nbsql.quick_moments('x'), nbsql.moment_sums('x', 'nbsql__weight', 'centre') -%}
{% set label = nbsql.any_label('nbsql__class', 'sample') -%}
CREATE OR REPLACE MACRO nbsql_find_edges(nbsql__source, nbsql__defined, nbsql__bins, nbsql__needed) AS TABLE
WITH {{ nbsql.any_labelled() }},
nbsql_numbers AS (
    SELECT feature, {{ nbsql.cell_number('m1') }} AS x, nbsql__weight AS n FROM nbsql_labelled CROSS JOIN (FROM nbsql_plan WHERE kind = 'binned' AND nbsql__needed)
),
{{ nbsql.quantile_edges('nbsql_numbers', 'nbsql__bins') }}
SELECT 'edge' AS part, '' AS group_key, feature, '' AS value, edge AS n FROM nbsql_edges;

{# `nbsql__sample` names a table whose first column has the label's type. #}
CREATE OR REPLACE MACRO nbsql_count(nbsql__source, nbsql__defined, nbsql__sample) AS TABLE
WITH {{ nbsql.any_labelled() }},
{{ nbsql.any_observations('nbsql_labelled', 'nbsql__group, nbsql__class, nbsql__weight', "(part IS DISTINCT FROM 'moments' OR (SELECT nbsql__weights.place IS NULL FROM nbsql_roles))") }},
nbsql_weighted AS NOT MATERIALIZED (
    SELECT {{ keys }}, nbsql__weight, {{ nbsql.cell_number('m1') }} AS x
    FROM nbsql_labelled CROSS JOIN (FROM nbsql_plan WHERE part = 'moments' AND (SELECT nbsql__weights.place IS NOT NULL FROM nbsql_roles))
),
nbsql_counted AS (
    SELECT {{ keys }}, part, value, sum(nbsql__weight * amount) AS n, {{ quick[1] }} AS mean, {{ quick[2] }} AS m2
    FROM nbsql_observations WHERE value IS NOT NULL GROUP BY {{ keys }}, part, value
    UNION ALL
    SELECT {{ keys }}, 'moments', '', {{ careful | join(', ') }}
    FROM nbsql_weighted JOIN (SELECT {{ keys }}, {{ nbsql.first_mean('x', 'nbsql__weight') }} AS centre FROM nbsql_weighted GROUP BY {{ keys }}) USING ({{ keys }})
    WHERE x IS NOT NULL GROUP BY {{ keys }}
)
SELECT part, {{ nbsql.plain_text('nbsql__group') }} AS group_key, feature, {{ nbsql.plain_text("nbsql_if(part = 'class', nbsql__class, value)") }} AS value, class_label,
    CASE WHEN (nbsql_type(typeof(class_label)) = 'integer' OR typeof(class_label) = 'DATE') AND CAST(class_label AS VARCHAR) <> nbsql__class
            OR starts_with(typeof(class_label), 'DECIMAL') AND NOT contains(nbsql__class, 'e')
                AND length(split_part(nbsql__class, '.', 2)) > length(split_part(CAST(class_label AS VARCHAR), '.', 2))
        THEN {{ nbsql.fail("'The class ' || nbsql__class || ' does not fit the type of the model''s classes.'") }} ELSE n END AS n,
    nbsql_if(part = 'class', {{ nbsql.label_rank('class_label', 'any') }}, mean) AS mean, m2
FROM (SELECT *, {{ label }} AS class_label FROM nbsql_counted CROSS JOIN (SELECT first(#1) AS sample FROM (FROM query_table(nbsql__sample) LIMIT 0)))
UNION ALL
{{ nbsql.setting_rows('nbsql_settings') }};

{{ nbsql.worker('train') }}
WITH {{ nbsql.any_settings() }},
nbsql_with_edges AS (FROM nbsql_defined UNION ALL BY NAME FROM nbsql_find_edges(nbsql__source, 'nbsql_defined', {{ nbsql.option_number('nbsql__bins') }}, nbsql__settings IS NULL)),
{#- The spare column keeps this valid when the label is misspelt, so that the better message above gets through. #}
nbsql_sample AS (
    SELECT COLUMNS(lambda nbsql__c: lower(nbsql__c) = lower(nbsql__label) OR nbsql__c = 'nbsql__spare')
    FROM (SELECT *, '' AS nbsql__spare FROM query_table(nbsql__source) LIMIT 0)
),
nbsql_trained AS ({{ nbsql.sealed("FROM nbsql_count(nbsql__source, 'nbsql_with_edges', 'nbsql_sample')") }})
FROM nbsql_checked('nbsql_trained', nbsql__may_be_empty := nbsql__settings IS NOT NULL) WHERE (FROM nbsql_valid);
{% for verb in ['update', 'forget'] %}
{{ nbsql.worker(verb) }}
WITH nbsql_old AS MATERIALIZED (FROM nbsql_checked(nbsql__model, nbsql__may_be_empty := true)),
nbsql_sample AS (SELECT class_label FROM nbsql_old),
nbsql_batch AS MATERIALIZED (FROM nbsql_count(nbsql__source, 'nbsql_old', 'nbsql_sample')),
nbsql_new AS (
{{ nbsql.merge_query(['nbsql_old', 'nbsql_batch']) if verb == 'update' else nbsql.forget_query('nbsql_old', 'nbsql_batch') }}
)
FROM nbsql_checked('nbsql_new');
{% endfor %}
{# query_table stacks a list of tables by position, and models may carry a batch column, so the text is built here. #}
{{ nbsql.worker('merge') }}
WITH nbsql_parts_given AS (
    FROM query(array_to_string(list_transform(list_concat(nbsql_names(nbsql__models), nbsql_names(nbsql__other)),
        lambda nbsql__n: 'FROM nbsql_checked(' || nbsql_literal(nbsql__n) || ', nbsql__may_be_empty := true)'), ' UNION ALL '))
),
nbsql_equal AS MATERIALIZED (FROM nbsql_checked('nbsql_parts_given'))
FROM ({{ nbsql.merge_query(['nbsql_equal']) }});
{%- endmacro %}
