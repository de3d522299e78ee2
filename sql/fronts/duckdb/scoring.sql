{# The macros that score, measure and explain, on the long plan. #}

{# From the features of nbsql_plan that meet `wanted` to nbsql_observations. #}
{% macro any_inputs(wanted) -%}
nbsql_numbered_rows AS MATERIALIZED (SELECT *, row_number() OVER () AS nbsql__row FROM query_table(nbsql__source)),
nbsql_row_cells AS NOT MATERIALIZED (
    SELECT *, {{ nbsql.any_group() }} AS nbsql__group
    FROM (SELECT nbsql__row, {{ nbsql.cell_lists() }} FROM nbsql_numbered_rows) CROSS JOIN nbsql_roles
),
{{ nbsql.any_observations('nbsql_row_cells', 'nbsql__row, nbsql__group', wanted) }}
{%- endmacro %}

{# From nbsql_model to the sums of the long plan. `outputs` are the names of the new columns. #}
{% macro any_sums(needs, outputs, folded=true) -%}
{{ nbsql.scorecard('nbsql_model', folded=folded, readings=true) }},
{{ nbsql.any_plan('nbsql_model', needs, nbsql.output_names(nbsql.literals(outputs)) if outputs else 'CAST([] AS VARCHAR[])', folded) }},
{{ nbsql.any_inputs('heads' if folded else 'scored') }},
{{ nbsql.ctes(nbsql.long_tables()) }}{{ nbsql.long_sums('(SELECT exact FROM ' ~ nbsql.facts() ~ ')') }}
{%- endmacro %}

{# The lower-cased names that the new columns would clash with. `outputs` is SQL for theirs, without the prefix. #}
{% macro output_names(outputs) -%}
list_filter(list_transform([{{ outputs }}], lambda nbsql__n: lower(nbsql__prefix || nbsql__n)),
        lambda nbsql__n: nbsql__keep IS NULL OR list_contains(list_transform(nbsql_names(nbsql__keep), lambda nbsql__k: lower(nbsql__k)), nbsql__n))
{%- endmacro %}

{# The final SELECT, of the kept columns and `outputs`. An alias cannot be an expression, so the prefix goes in through query(). #}
{% macro any_output(relation, outputs, order) -%}
FROM query('SELECT ' || CASE WHEN nbsql__keep IS NULL THEN {{ nbsql.literal(nbsql.carried_all('r') ~ ', ') }}
    ELSE coalesce(array_to_string(list_transform(nbsql_names(nbsql__keep), lambda nbsql__n: 'r.' || nbsql_identifier(nbsql__n) || ', '), ''), '') END
    {%- for name in outputs %}
    || '{{ '' if loop.first else ', ' }}nbsql__{{ 'label' if loop.first and relation == 'nbsql_results' else name }} AS ' || nbsql_identifier(nbsql__prefix || '{{ name }}')
    {%- endfor %}
    || ' FROM {{ relation }} AS r' || nbsql_if(nbsql__ordered, ' ORDER BY {{ order }}', ''))
{%- endmacro %}

{% macro scoring_macros() -%}
{% set rows = 'nbsql_inputs AS (FROM nbsql_numbered_rows WHERE (FROM nbsql_matching))' -%}
{% set by_cost = '(nbsql__costs IS NOT NULL OR nbsql__threshold IS NOT NULL)' -%}
{% for verb, label, long in [['predict', 'prediction', false], ['predict_proba', 'class_label', true]] %}
{{ nbsql.worker(verb) }}
WITH {{ nbsql.any_model(verb) }},
{{ nbsql.costs('nbsql_choices') }},
{{ nbsql.any_sums([], [label, 'probability']) }},
{{ rows }},
{{ nbsql.long_results(long, not long and by_cost) }},
nbsql_results AS ({{ nbsql.with_labels('nbsql_scores' if long else 'nbsql_predictions') }})
{{ nbsql.any_output('nbsql_results', [label, 'probability'], 'nbsql__row, nbsql__k' if long else 'nbsql__row') }};
{% endfor %}
{{ nbsql.worker('explain') }}
WITH {{ nbsql.any_model('explain') }},
{{ nbsql.any_sums([], nbsql.explain_columns(), folded=false) }},
{{ rows }},
{{ nbsql.explanations('TRY_CAST(nbsql__top AS BIGINT)') }}
{{ nbsql.any_output('nbsql_explained', nbsql.explain_columns(), 'nbsql__row, nbsql__place') }};

CREATE OR REPLACE MACRO nbsql_outcomes_of(nbsql__table, nbsql__choices, nbsql__source, nbsql__costs, nbsql__threshold) AS TABLE
WITH nbsql_model AS (FROM query_table(nbsql__table)),
{{ nbsql.costs('query_table(nbsql__choices)') }},
{{ nbsql.any_sums(['label'], none) }},
nbsql_inputs AS (
    SELECT *, try({{ nbsql.any_label('nbsql__actual_key', 'sample') }}) AS nbsql__actual
    FROM (SELECT nbsql__row, {{ nbsql.cell_key('nbsql__labels') }} AS nbsql__actual_key, {{ nbsql.any_weight() }} AS nbsql__weight FROM nbsql_row_cells)
    CROSS JOIN (SELECT first(class_label) AS sample FROM nbsql_labels)
),
{{ nbsql.long_results(true, by_cost) }},
{{ nbsql.outcomes('SELECT nbsql__actual_key AS class_key FROM nbsql_inputs') }}
FROM nbsql_outcomes;
{% for what in ['overall', 'per_class', 'confusion_matrix', 'roc_curve', 'calibration_curve'] %}
{%- set verb = 'evaluate' if what in ('overall', 'per_class') else what %}
{{ nbsql.worker(what, verb) }}
WITH {{ nbsql.any_model(verb) }},
nbsql_measured AS (FROM nbsql_model),
nbsql_outcomes AS MATERIALIZED (
    FROM nbsql_outcomes_of('nbsql_measured', 'nbsql_choices', nbsql__source, {{ 'nbsql__costs, nbsql__threshold' if 'costs' in nbsql.verbs()[verb] else 'NULL, NULL' }})
),
{{ nbsql.labels('nbsql_model') }},
{{ nbsql.measure_select(what, "(SELECT n FROM nbsql_choices WHERE part = 'positive')", 'TRY_CAST(nbsql__bins AS INT)') }};
{% endfor %}
{# The two forms have different columns, so the choice is made in the query's text. #}
{{ nbsql.worker('evaluate') }}
FROM query(nbsql_if(nbsql__per_class, 'FROM nbsql_per_class(', 'FROM nbsql_overall(') || concat_ws(', '
    {%- for name in nbsql.parameters('evaluate') %}, nbsql_literal(CAST(nbsql__{{ name }} AS VARCHAR)){% endfor %}) || ')');

{{ nbsql.worker('check') }}
WITH nbsql_model AS MATERIALIZED (FROM nbsql_checked(nbsql__model)),
{{ nbsql.readings('nbsql_model') }},
{{ nbsql.any_plan('nbsql_model', []) }},
{{ nbsql.any_inputs("reads <> 'members'") }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) -}}
nbsql_present AS (
    SELECT p.feature, kind, reads, {{ nbsql.missing_value('p.missing', "reads = 'bin'") }} AS missing,
        CAST((SELECT count(*) FROM nbsql_numbered_rows) AS DOUBLE) AS all_rows, coalesce(c.present, 0) AS present
    FROM nbsql_plan AS p LEFT JOIN (
        SELECT feature, count(*) AS present FROM nbsql_row_cells CROSS JOIN (FROM nbsql_plan WHERE column_name IS NOT NULL)
        WHERE CASE reads WHEN 'tokens' THEN {{ nbsql.any_text('m1') }} IS NOT NULL OR nbsql__lists[m1.place] IS NOT NULL
            WHEN 'category' THEN {{ nbsql.cell_key('m1') }} IS NOT NULL ELSE {{ nbsql.cell_number('m1') }} IS NOT NULL END
        GROUP BY feature
    ) AS c ON c.feature = p.feature
    WHERE p.column_name IS NOT NULL
),
{{ nbsql.check_select() }};

{{ nbsql.worker('importance') }}
WITH {{ nbsql.any_model('importance') }}
FROM ({{ nbsql.inspect_query('nbsql_model', 'importance', 'TRY_CAST(nbsql__top AS DOUBLE)') }});

{{ nbsql.worker('tables') }}
WITH nbsql_model AS MATERIALIZED (FROM nbsql_checked(nbsql__model))
FROM ({{ nbsql.inspect_query('nbsql_model', 'tables') }});
{%- endmacro %}
