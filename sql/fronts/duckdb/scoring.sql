{# The macros that score and explain. Where an option changes the steps, the choice is made in the text that goes to query(). #}

{% macro nb_predict(a) -%}
{% set least, picked = nbsql.given_number('min_probability'), [{'k': nbsql.chosen_class('score')}] -%}
{% set plain -%}
WITH {{ nbsql.runtime_model('predict') }},
{{ nbsql.gather('nbsql_model', 'nbsql_numbered_rows', false, true, picked, clashing=true, narrows=true) }}
{{ nbsql.with_labels(false, least) }}
{%- endset -%}
{% set with_reasons -%}
WITH {{ nbsql.runtime_contributions('predict', picked[0].k, true, picked) }},
{{ nbsql.reasons(nbsql.given_count('reasons'), "SELECT nbsql__row, feature, doc FROM nbsql_tokens_filled WHERE reading = 'characters'") }}
{{ nbsql.with_labels(false, least, reasons=true) }}
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a, a.ordered ~ ' OR ' ~ a.reasons ~ ' IS NOT NULL') }},
{{ nbsql.runtime_output(a,
    results=nbsql.choose(a.reasons ~ ' IS NULL', nbsql.literal(plain), nbsql.literal(with_reasons)),
    outputs={'prediction': 'nbsql__label', 'probability': 'nbsql__probability', 'score': 'nbsql__picked1', 'reasons': 'nbsql__reasons'},
    left_out={'score': a.score ~ ' IS NULL', 'reasons': a.reasons ~ ' IS NULL'}) }}
{%- endmacro %}

{% macro nb_predict_proba(a) -%}
{% set every_class = a.top ~ ' IS NULL' -%}
{% set scores -%}
WITH {{ nbsql.runtime_model('predict_proba') }},
{{ nbsql.gather('nbsql_model', 'nbsql_numbered_rows', true, clashing=true, narrows=true) }}
{% endset -%}
{% set results -%}
CASE
    WHEN TRY_CAST({{ a.wide }} AS BOOLEAN)
        THEN {{ nbsql.fail("'A macro cannot name its columns after the classes. Run the query that nb_compile(..., wide := true) gives.'") }}
    ELSE {{ nbsql.literal(scores) }}
        || {{ nbsql.choose(every_class, nbsql.literal(nbsql.with_labels(true)), nbsql.literal(nbsql.with_labels(true, top=nbsql.given_count('top')))) }}
END
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a, a.ordered) }},
{{ nbsql.runtime_output(a, results,
    outputs={'class_label': 'nbsql__label', 'probability': 'nbsql__probability', 'rank': 'nbsql__rank'},
    left_out={'rank': every_class},
    then_by=nbsql.choose(every_class, "', nbsql__k'", "', nbsql__rank'")) }}
{%- endmacro %}

{% macro nb_explain(a) -%}
{% set outputs, top = {}, nbsql.given_count('top') -%}
{% for name in nbsql.explain_columns() %}{% do outputs.update({name: 'nbsql__' ~ name}) %}{% endfor -%}
{% set results -%}
{{ nbsql.literal('WITH ' ~ nbsql.runtime_contributions('explain', nbsql.chosen_class('positive')) ~ ',\n') }}
    || {{ nbsql.choose(nbsql.per_column(a), nbsql.literal(nbsql.explanations(top, true)), nbsql.literal(nbsql.explanations(top, false))) }}
    || ' FROM nbsql_explained'
{%- endset -%}
WITH {{ nbsql.runtime_arguments(a, 'true') }},
{{ nbsql.runtime_output(a, results, outputs, then_by="', nbsql__place'") }}
{%- endmacro %}

{% macro per_column(a) %}CAST({{ a.per }} AS VARCHAR) = 'column'{% endmacro %}

{# The long plan, and then nbsql.contribution_steps for the class `subject`. #}
{% macro runtime_contributions(verb, subject, costs=false, picked=[]) -%}
{% set shape = nbsql.block_shape() -%}
{{ nbsql.runtime_model(verb) }},
{{ nbsql.scorecard_steps('nbsql_model', folded=false, readings=true) }},
{{ nbsql.runtime_columns() }},
{{ nbsql.runtime_reader('nbsql_model', '(scored OR is_member)', clashing=true) }},
{{ nbsql.runtime_observations('nbsql_numbered_rows', merged=true) }},
{{ nbsql.ctes(nbsql.long_tables(shape, true)) }}{{ nbsql.long_sums(shape, true) }},
nbsql_inputs AS (FROM nbsql_numbered_rows WHERE (FROM nbsql_matching)),
{{ nbsql.long_results(shape, 'nbsql_inputs', false, costs, picked) }},
{{ nbsql.chained(nbsql.contribution_steps(shape, subject, answers=verb == 'explain')) }}
{%- endmacro %}
