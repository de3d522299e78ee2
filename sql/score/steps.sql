{# Trino plans a copy of a CTE for each use, and refuses a query of over 150 stages. So some are run first, into tables. #}

{# The CTEs that are worth it, in the order in which they are defined: those that make or list a scorecard, those that lay it out for
   scoring, those that read the source, and those that make each fold's model. #}
{% macro scorecard_steps() %}{{ return(['nbsql_readings', 'nbsql_labels', 'nbsql_totals', 'nbsql_terms', 'nbsql_curves', 'nbsql_scorecard', 'nbsql_observed_values']) }}{% endmacro %}
{% macro plan_steps() %}{{ return(['nbsql_readings', 'nbsql_labels', 'nbsql_lookups', 'nbsql_entries', 'nbsql_blocks']) }}{% endmacro %}
{% macro source_steps() %}{{ return(['nbsql_shown_values', 'nbsql_rivals', 'nbsql_outcomes']) }}{% endmacro %}
{% macro fold_steps() %}{{ return(['nbsql_all', 'nbsql_farthest']) }}{% endmacro %}

{# `query`, with each of the CTEs `names` that it has read from the table that `store` makes of a SELECT. Those CTEs must start a line, hold no
   WITH of their own, and not come last. #}
{% macro stepped(query, names, store) %}
    {% set versions = [query] %}
    {% for name in names %}
        {% set start = '\n' ~ name ~ ' AS (' %}
        {% set before, found, rest = versions[-1].partition(start) %}
        {% set body, next, after = rest.partition('),\nnbsql_') %}
        {% if next %}{% do versions.append(before ~ start ~ 'SELECT * FROM ' ~ store(before ~ start ~ body ~ ') SELECT * FROM ' ~ name) ~ next ~ after) %}{% endif %}
    {% endfor %}
    {{ return(versions[-1]) }}
{% endmacro %}
