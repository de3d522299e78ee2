{# The whole script that `nbsql macros` prints. The body of the SQL macro nb_<verb> is the Jinja macro of that name. Each reads its
   parameters (arguments.sql, sources.sql, models.sql), and then chains the shared steps with those of sql/runtime. #}

{% macro required(verb) %}
    {% set counting = ['source', 'label'] %}
    {{ return({'train': counting, 'tune': counting, 'cross_validate': counting, 'cross_predict': counting, 'merge': ['models'],
        'importance': ['model'], 'tables': ['model'], 'scorecard': ['model'], 'info': ['model']}.get(verb, ['model', 'source'])) }}
{% endmacro %}

{# `compiled` is SQL for the text that nbsql.compiled_query renders. #}
{% macro duckdb_script(compiled) -%}
-- nbsql: a Naive Bayes classifier in DuckDB macros.
--   CREATE TABLE model AS FROM nb_tune('customers', 'churned');
--   FROM nb_predict('model', 'new_customers');
{% for verb, options in nbsql.verbs().items() %}
{%- set defaults = {'prefix': "''", 'ordered': 'false' if verb == 'compile' else 'true', 'proba': 'false', 'wide': 'false', 'per_class': 'false',
    'top': '10' if verb == 'importance' else 'NULL', 'bins': '10' if verb == 'calibration_curve' else 'NULL', 'folds': '5', 'seed': '0'} %}
{%- set a = {} %}
{%- for name in nbsql.required(verb) + options %}{% do a.update({name: nbsql.identifier(name)}) %}{% endfor %}
CREATE OR REPLACE MACRO nb_{{ verb }}({{ nbsql.required(verb) | join(', ') }}{% for name in options %}, "{{ name }}" := {{ defaults.get(name, 'NULL') }}{% endfor %}) AS TABLE
{{ nbsql.nb_compile(a, compiled) if verb == 'compile' else nbsql.as_needed(nbsql['nb_' ~ verb](a), nbsql.needs(verb, a)) }};
{% endfor %}
{%- endmacro %}
