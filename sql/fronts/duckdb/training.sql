{# nb_train, nb_update, nb_forget and nb_merge. #}

{% macro model_macros() -%}
CREATE OR REPLACE MACRO nbsql_shaped(nbsql__table) AS TABLE
SELECT {% for name in ['part', 'group_key', 'feature', 'value'] %}CAST({{ name }} AS VARCHAR) AS {{ name }}, {% endfor %}class_label
    {%- for name in ['n', 'mean', 'm2'] %}, TRY_CAST({{ name }} AS DOUBLE) AS {{ name }}{% endfor %}
FROM (FROM query_table(nbsql__table) UNION ALL BY NAME SELECT {% for name in nbsql.model_columns().split(', ') %}NULL AS {{ name }}{{ ', ' if not loop.last else '' }}{% endfor %} WHERE false);

CREATE OR REPLACE MACRO nbsql_checked(nbsql__table, nbsql__may_be_empty := false, nbsql__for_settings := false) AS TABLE
WITH nbsql_unchecked AS MATERIALIZED (FROM nbsql_shaped(nbsql__table)),
{{ nbsql.readings('nbsql_unchecked') }},
{{ nbsql.problems('nbsql_unchecked', 'nbsql__may_be_empty', 'nbsql__for_settings') }},
{{ nbsql.raising('nbsql_sound', 'FROM nbsql_problems') }}
SELECT m.* FROM nbsql_sound LEFT JOIN nbsql_unchecked AS m ON sound WHERE nbsql_if(sound, m.part IS NOT NULL, false);
{%- endmacro %}

{# nbsql_labelled: the cells of the rows that count, for the settings in the table `nbsql__defined`. #}
{% macro any_labelled() -%}
nbsql_definition AS MATERIALIZED (FROM query_table(nbsql__defined)),
{{ nbsql.readings('nbsql_definition') }},
{{ nbsql.any_plan('nbsql_definition', ['label', 'weight_column']) }},
nbsql_labelled AS NOT MATERIALIZED (
    FROM (
        SELECT nbsql_row.*, {{ nbsql.cell_key('nbsql__labels') }} AS nbsql__class, {{ nbsql.any_weight() }} AS nbsql__weight, {{ nbsql.any_group() }} AS nbsql__group
        FROM (SELECT {{ nbsql.cell_lists() }} FROM query_table(nbsql__source)) AS nbsql_row CROSS JOIN nbsql_roles
    ) WHERE nbsql__class IS NOT NULL AND nbsql__weight > 0
)
{%- endmacro %}

{% macro training_macros() -%}
{% set by, weighted = 'nbsql__group, nbsql__class', '(SELECT nbsql__weights.place IS NOT NULL FROM nbsql_roles)' -%}
CREATE OR REPLACE MACRO nbsql_find_edges(nbsql__source, nbsql__defined, nbsql__bins, nbsql__needed) AS TABLE
WITH {{ nbsql.any_labelled() }},
nbsql_numbers AS (
    SELECT feature, {{ nbsql.cell_number('m1') }} AS x, nbsql__weight AS n FROM nbsql_labelled CROSS JOIN (FROM nbsql_plan WHERE reads = 'bin' AND nbsql__needed)
),
{{ nbsql.quantile_edges('nbsql_numbers', 'TRY_CAST(CAST(nbsql__bins AS VARCHAR) AS DOUBLE)') }}
SELECT 'edge' AS part, feature, '' AS value, edge AS n FROM nbsql_edges;

{# `nbsql__sample` names a table whose first column has the label's type. A cast to that would round a class in silence. #}
CREATE OR REPLACE MACRO nbsql_count(nbsql__source, nbsql__defined, nbsql__sample) AS TABLE
WITH {{ nbsql.any_labelled() }},
{{ nbsql.any_observations('nbsql_labelled', by ~ ', nbsql__weight', "(reads <> 'number' OR NOT " ~ weighted ~ ')') }},
nbsql_weighted AS NOT MATERIALIZED (
    SELECT {{ by }}, feature, nbsql__weight, {{ nbsql.allowed_number('number') }} AS x
    FROM (SELECT *, {{ nbsql.cell_number('m1') }} AS number FROM nbsql_labelled CROSS JOIN (FROM nbsql_plan WHERE reads = 'number' AND {{ weighted }}))
),
nbsql_counted AS (
    SELECT * REPLACE (CASE WHEN (nbsql_type(typeof(nbsql__label)) = 'integer' OR typeof(nbsql__label) = 'DATE') AND CAST(nbsql__label AS VARCHAR) <> nbsql__class
            OR starts_with(typeof(nbsql__label), 'DECIMAL') AND NOT contains(nbsql__class, 'e')
                AND length(split_part(nbsql__class, '.', 2)) > length(split_part(CAST(nbsql__label AS VARCHAR), '.', 2))
        THEN {{ nbsql.fail("'The class ' || nbsql__class || ' does not fit the type of the model''s classes.'") }} ELSE n END AS n)
    FROM (
        SELECT *, {{ nbsql.any_label('nbsql__class', 'sample') }} AS nbsql__label
        FROM ({{ nbsql.count_observations(by, 'nbsql_weighted') }}) CROSS JOIN (SELECT first(#1) AS sample FROM (FROM query_table(nbsql__sample) LIMIT 0))
    )
)
{{ nbsql.model_of(nbsql.keyed('nbsql_counted', 'nbsql__group', 'nbsql__class', 'nbsql__label', 'any'), 'nbsql_settings') }};

{{ nbsql.worker('train') }}
WITH {{ nbsql.any_given(nbsql.verbs().train + ['label']) }},
nbsql_columns AS MATERIALIZED (FROM nbsql_describe(nbsql__source)),
nbsql_base AS MATERIALIZED (
    SELECT DISTINCT part, feature, value, n FROM query(nbsql_if(nbsql__settings IS NULL, {{ nbsql.literal(nbsql.no_settings()) }},
        'FROM nbsql_checked(' || nbsql_literal(nbsql__settings) || ', nbsql__may_be_empty := true, nbsql__for_settings := true) WHERE class_label IS NULL'))
),
{{ nbsql.settle(nbsql.verbs().train + ['label']) }},
{{ nbsql.raising('nbsql_valid', 'FROM nbsql_problems') }},
nbsql_defined AS MATERIALIZED (FROM nbsql_settled WHERE (FROM nbsql_valid)),
nbsql_with_edges AS (FROM nbsql_defined UNION ALL FROM nbsql_find_edges(nbsql__source, 'nbsql_defined', nbsql__bins, nbsql__settings IS NULL)),
{#- The spare column keeps this valid when the label is misspelt, so that the better message above gets through. #}
nbsql_sample AS (
    SELECT COLUMNS(lambda nbsql__c: lower(nbsql__c) = lower(CAST(nbsql__label AS VARCHAR)) OR nbsql__c = 'nbsql__spare')
    FROM (SELECT *, '' AS nbsql__spare FROM query_table(nbsql__source) LIMIT 0)
),
nbsql_trained AS (FROM nbsql_count(nbsql__source, 'nbsql_with_edges', 'nbsql_sample'))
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
