{# dbt compile and dbt docs generate write a model's SQL and do not run it. So they leave out a search or a fit, unless the variable
   nbsql_compile_in_full is true. #}

{% macro only_compiles() %}{{ return(flags.WHICH in ('compile', 'generate')) }}{% endmacro %}

{% macro skips_fitting() %}{{ return(nbsql.only_compiles() and var('nbsql_compile_in_full', false) | string | lower != 'true') }}{% endmacro %}

{# What stands for such a query. It names a table that does not exist, so it fails as it is planned, whatever query is around it.
   An error in an expression could be optimised away. PostgreSQL shows 63 characters of a name. #}
{% macro unfitted() -%}
/* nbsql fits this model only when dbt runs it. For SQL to run by hand: dbt compile --vars '{nbsql_compile_in_full: true}' */
SELECT * FROM nbsql_fits_this_model_in_dbt_run_but_not_in_dbt_compile
{%- endmacro %}
