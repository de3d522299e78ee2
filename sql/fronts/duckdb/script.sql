{# The whole script that `nbsql macros` prints. #}

{% macro required(verb) %}
    {{ return({'train': ['source', 'label'], 'merge': ['models'], 'importance': ['model'], 'tables': ['model']}.get(verb, ['model', 'source'])) }}
{% endmacro %}

{% macro parameters(verb) %}{{ return(nbsql.required(verb) + nbsql.verbs()[verb]) }}{% endmacro %}

{# The head of nbsql_<name>, which does the work of the public macro nb_<verb>. #}
{% macro worker(name, verb=none) -%}
CREATE OR REPLACE MACRO nbsql_{{ name }}(nbsql__{{ nbsql.parameters(verb or name) | join(', nbsql__') }}) AS TABLE
{%- endmacro %}

{# `compiled` is SQL for the text that nbsql.compiled_query renders. #}
{% macro duckdb_script(compiled) -%}
-- nbsql: a Naive Bayes classifier in DuckDB macros. Call those named nb_...; the nbsql_... ones are their helpers.
--   CREATE TABLE model AS FROM nb_train('customers', 'churned', exclude := ['id']);
--   FROM nb_predict('model', 'new_customers');

{{ nbsql.cell_macros() }}

{{ nbsql.option_macros() }}

{{ nbsql.model_macros() }}

{{ nbsql.training_macros() }}
{{ nbsql.scoring_macros() }}

{{ nbsql.compile_macros(compiled) }}
{% for verb, options in nbsql.verbs().items() %}
{%- set defaults = {'prefix': "''", 'ordered': 'false' if verb == 'compile' else 'true', 'proba': 'false', 'per_class': 'false',
    'top': '10' if verb == 'importance' else 'NULL', 'bins': 'NULL' if verb == 'train' else '10'} %}
CREATE OR REPLACE MACRO nb_{{ verb }}({{ nbsql.required(verb) | join(', ') }}{% for name in options %}, "{{ name }}" := {{ defaults.get(name, 'NULL') }}{% endfor %}) AS TABLE
FROM nbsql_{{ verb }}("{{ nbsql.parameters(verb) | join('", "') }}");
{% endfor %}
{%- endmacro %}
