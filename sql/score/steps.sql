{# Spark and Trino plan a copy of a CTE for each use, and Trino refuses a query of over 150 stages. So dbt runs some steps of a
   query first, into tables (see sql/fronts/dbt/staging.sql). #}

{# The CTEs of `steps`. Each step is a list, which ends with the text of some CTEs, or with none if there are none. Before that
   come the names of those that later steps read, if the step is worth running first.

   `stage` is a macro of a name and a query, which returns a table that holds the query's rows, or none. `earlier` are the CTEs
   that come before these, each followed by a comma. #}
{% macro chained(steps, stage=none, earlier='') %}
    {% set ctes = [] %}
    {% for step in steps if step[-1] %}
        {% set tables = [] %}
        {% for name in step[:-1] if stage %}
            {% set table = stage(name, 'WITH ' ~ earlier ~ (ctes + step[-1:]) | join(',\n') ~ '\nSELECT * FROM ' ~ name) %}
            {% if table %}{% do tables.append(name ~ ' AS (SELECT * FROM ' ~ table ~ ')') %}{% endif %}
        {% endfor %}
        {% do ctes.extend(tables or step[-1:]) %}
    {% endfor %}
    {{ return(ctes | join(',\n')) }}
{% endmacro %}

{# The same for the steps of a job, which has a `stage` only in dbt. #}
{% macro job_steps(job, steps, earlier='') %}{{ nbsql.chained(steps, job.stage | default(none), earlier) }}{% endmacro %}
