{# The macros that score and explain. Each takes `a`, as in arguments.sql. #}

{# From nbsql_model to nbsql_scores if `long`, and otherwise to nbsql_predictions, with the columns of `rows`. `group` is SQL
   for a row's group. If `labelled`, each row has its nbsql__class and nbsql__weight. #}
{% macro runtime_scored(long, costs, labelled=false, clashing=false, rows='nbsql_numbered_rows', group='nbsql__group', picked=[]) -%}
{% if costs %}{{ nbsql.costs('nbsql_choices') }},
{% endif -%}
{{ nbsql.scorecard('nbsql_model', readings=true) }},
{{ nbsql.layout() }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_readers('nbsql_model', ['label'] if labelled else [], clashing) }},
{{ nbsql.runtime_plan(nbsql.packed_features(), ['label', 'weight_column'] if labelled else []) }},
{{ nbsql.packed() }},
{{ nbsql.runtime_numbers(rows, 'nbsql_row.*', labelled) }},
{{ nbsql.runtime_cells(nbsql.runtime_edges(folded=true), labelled) }},
{{ nbsql.gathered_scores(group) }},
{{ nbsql.gathered_results(long, costs, picked) }}
{%- endmacro %}

{# The CTEs that a macro of a model and a source starts with. `copied` is for nbsql.runtime_numbered_source. #}
{% macro runtime_arguments(a, copied='false') -%}
{{ nbsql.runtime_model_table(a.model) }},
{{ nbsql.runtime_numbered_source(a, copied) }}
{%- if a | length > 2 %},
{{ nbsql.runtime_given(a) }}{% endif %}
{%- endmacro %}

{# A macro that gives the kept columns and `outputs` of the query whose text is the SQL `work`. The rest is for nbsql.runtime_output. #}
{% macro runtime_rows(a, work, outputs, order, copied=none, unless={}) -%}
WITH {{ nbsql.runtime_arguments(a, copied or a.ordered) }},
{{ nbsql.runtime_outputs(a, nbsql.output_names(outputs, unless)) }},
nbsql_results AS (FROM query({{ work }}))
{{ nbsql.runtime_output(a, outputs, order, unless) }}
{%- endmacro %}

{% macro chosen_class(option) %}(SELECT CAST(n AS INT) FROM nbsql_choices WHERE part = '{{ option }}'){% endmacro %}
{% macro given_count(option) %}TRY_CAST({{ nbsql.given_number(option) }} AS BIGINT){% endmacro %}

{# As nbsql.scored with `explained`, from nbsql_model_table. #}
{% macro runtime_explained(verb, costs=false, picked=[]) -%}
WITH {{ nbsql.runtime_model(verb) }},
{{ nbsql.costs('nbsql_choices') }},
{{ nbsql.scorecard('nbsql_model', folded=false, readings=true) }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_readers('nbsql_model', [], clashing=true) }},
{{ nbsql.runtime_plan('(scored OR is_member)', []) }},
{{ nbsql.runtime_observations(merged=true) }},
{{ nbsql.ctes(nbsql.long_tables(nbsql.block_shape(), true)) }}{{ nbsql.long_sums(nbsql.block_shape(), true) }},
nbsql_inputs AS (FROM nbsql_numbered_rows WHERE (FROM nbsql_matching)),
{{ nbsql.long_results(nbsql.block_shape(), 'nbsql_inputs', false, costs, picked) }}
{%- endmacro %}

{% macro nb_predict(a) -%}
{% set least, picked = nbsql.given_number('min_probability'), [{'k': nbsql.chosen_class('score')}] -%}
{% set plain %}WITH {{ nbsql.runtime_model('predict') }},
{{ nbsql.runtime_scored(false, true, clashing=true, picked=picked) }}
{{ nbsql.with_labels(false, least) }}{% endset -%}
{% set reasoned %}{{ nbsql.runtime_explained('predict', true, picked) }},
{{ nbsql.chained(nbsql.contribution_steps(nbsql.block_shape(), picked[0].k)) }},
{{ nbsql.reasons(nbsql.given_count('reasons'), "SELECT nbsql__row, feature, doc FROM nbsql_tokens_filled WHERE reading = 'characters'") }}
{{ nbsql.with_labels(false, least, reasons=true) }}{% endset -%}
{{ nbsql.runtime_rows(a, nbsql.choose(a.reasons ~ ' IS NULL', nbsql.literal(plain), nbsql.literal(reasoned)),
    {'prediction': 'nbsql__label', 'probability': 'nbsql__probability', 'score': 'nbsql__picked1', 'reasons': 'nbsql__reasons'},
    "'nbsql__row'", a.ordered ~ ' OR ' ~ a.reasons ~ ' IS NOT NULL', {'score': a.score ~ ' IS NULL', 'reasons': a.reasons ~ ' IS NULL'}) }}
{%- endmacro %}

{% macro nb_predict_proba(a) -%}
{% set start %}WITH {{ nbsql.runtime_model('predict_proba') }},
{{ nbsql.runtime_scored(true, false, clashing=true) }}
{% endset -%}
{% set all = a.top ~ ' IS NULL' -%}
{% set work %}CASE WHEN TRY_CAST({{ a.wide }} AS BOOLEAN) THEN {{ nbsql.fail("'A macro cannot name its columns after the classes. Run the query that nb_compile(..., wide := true) gives.'") }}
    ELSE {{ nbsql.literal(start) }} || {{ nbsql.choose(all, nbsql.literal(nbsql.with_labels(true)), nbsql.literal(nbsql.with_labels(true, top=nbsql.given_count('top')))) }} END{% endset -%}
{{ nbsql.runtime_rows(a, work, {'class_label': 'nbsql__label', 'probability': 'nbsql__probability', 'rank': 'nbsql__rank'},
    nbsql.choose(all, "'nbsql__row, nbsql__k'", "'nbsql__row, nbsql__rank'"), unless={'rank': all}) }}
{%- endmacro %}

{% macro nb_explain(a) -%}
{% set outputs, endings = {}, [] -%}
{% for name in nbsql.explain_columns() %}{% do outputs.update({name: 'nbsql__' ~ name}) %}{% endfor -%}
{% for per_column in [true, false] %}{% do endings.append(nbsql.literal(nbsql.explanations(nbsql.given_count('top'), per_column) ~ '\nFROM nbsql_explained')) %}{% endfor -%}
{% set start = nbsql.runtime_explained('explain') ~ ',\n' ~ nbsql.chained(nbsql.contribution_steps(nbsql.block_shape(), nbsql.chosen_class('positive'))) ~ ',\n' -%}
{{ nbsql.runtime_rows(a, nbsql.literal(start) ~ ' || ' ~ nbsql.choose(nbsql.per_column(a), *endings), outputs, "'nbsql__row, nbsql__place'", 'true') }}
{%- endmacro %}

{% macro per_column(a) %}CAST({{ a.per }} AS VARCHAR) = 'column'{% endmacro %}
