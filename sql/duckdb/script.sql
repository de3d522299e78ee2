{# The whole script that `nbsql macros` prints. #}

{# Each public macro nb_<name>: its required parameters, and its optional ones with their defaults. #}
{% macro signatures() %}
    {% set both = ['model', 'source'] %}
    {% set rows = {'priors': 'NULL', 'keep': 'NULL', 'prefix': "''", 'ordered': 'true'} %}
    {% set decision = {'costs': 'NULL', 'threshold': 'NULL', 'positive': 'NULL'} %}
    {% set curve = {'positive': 'NULL', 'priors': 'NULL'} %}
    {{ return({
        'train': [['source', 'label'], {}.fromkeys(nbsql.training_options(), 'NULL')],
        'update': [both, {}], 'forget': [both, {}], 'merge': [['models'], {'other': 'NULL'}],
        'predict': [both, dict(decision, **rows)], 'predict_proba': [both, rows], 'explain': [both, dict(top='NULL', **rows)],
        'compile': [both, dict(rows, ordered='false', proba='false')],
        'evaluate': [both, dict(decision, priors='NULL', per_class='false')], 'confusion_matrix': [both, dict(decision, priors='NULL')],
        'roc_curve': [both, curve], 'calibration_curve': [both, dict(curve, bins='10')],
        'check': [both, {}], 'importance': [['model'], {'top': '10'}], 'tables': [['model'], {}],
    }) }}
{% endmacro %}

{# The head of nbsql_<name>, which does the work of the public macro `like`. #}
{% macro worker(name, like=none) -%}
{% set required, optional = nbsql.signatures()[like or name] -%}
CREATE OR REPLACE MACRO nbsql_{{ name }}({% for argument in required + optional | list %}nbsql__{{ argument }}{{ ', ' if not loop.last else '' }}{% endfor %}) AS TABLE
{%- endmacro %}

{% macro duckdb_script() -%}
-- nbsql: a Naive Bayes classifier in DuckDB macros. Call those named nb_...; the nbsql_... ones are their helpers.
--   CREATE TABLE model AS FROM nb_train('customers', 'churned', exclude := ['id']);
--   FROM nb_predict('model', 'new_customers');

{{ nbsql.cell_macros() }}

{{ nbsql.model_macros() }}

{{ nbsql.training_macros() }}

{{ nbsql.scoring_macros() }}
{{ nbsql.compile_macro() }}
{% for name, (required, optional) in nbsql.signatures().items() %}
CREATE OR REPLACE MACRO nb_{{ name }}({{ required | join(', ') }}{% for option, default in optional.items() %}, "{{ option }}" := {{ default }}{% endfor %}) AS TABLE
FROM nbsql_{{ name }}({% for argument in required + optional | list %}"{{ argument }}"{{ ', ' if not loop.last else '' }}{% endfor %});
{% endfor %}
{%- endmacro %}
