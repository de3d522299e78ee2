{# What the formula of a kind that counts values is given: nbsql_cells, a row for each value and class that met.
     n            the count
     class_total  the sum of n in this class; total, the same in all classes
     vocabulary   the number of distinct values in all classes
     documents    the class's rows that have a document, for a kind with absences
     alpha        the feature's smoothing, never quite 0 (see limit.sql)
   One more row for each class, with value NULL and n 0, stands for the values that it never met; `times` says how many.
   The formula adds `probability`, which tables() shows, and `points`, which the value adds to the class's score. #}

{# Stacked models have several rows for a cell. With the SQL condition `wanted`, only some rows of the model `m` are taken. #}
{% macro counts(model, wanted=none) -%}
SELECT m.part, m.group_key, m.feature, m.value, l.k, sum(m.n) AS n
    FROM {{ model }} AS m JOIN nbsql_labels AS l ON l.class_label = m.class_label
    WHERE m.part IN ('count', 'rows'){{ ' AND (' ~ wanted ~ ')' if wanted else '' }} GROUP BY 1, 2, 3, 4, 5
{%- endmacro %}

{# `met`, the number of values that a class has met, is needed only for those of the `kinds` that have absences, and is 0 for the others. #}
{% macro totals(model, kinds) -%}
{% set absences = kinds | selectattr('absences') | map(attribute='name') | list -%}
nbsql_totals AS (
    SELECT group_key, feature, k, kind, weight, focus, alpha, vocabulary, sum(class_total) OVER (PARTITION BY group_key, feature) AS total,
        coalesce(class_total, 0) AS class_total, coalesce(met, 0) AS met, coalesce(documents, 0) AS documents
    FROM (SELECT group_key, feature, count(DISTINCT value) AS vocabulary FROM {{ model }} WHERE part = 'count' GROUP BY 1, 2) AS v
    JOIN nbsql_features USING (feature) JOIN nbsql_priors USING (group_key)
    LEFT JOIN (
        SELECT group_key, feature, k, class_total, met, documents FROM (
            SELECT group_key, feature, class_label, sum(CASE part WHEN 'count' THEN n END) AS class_total, sum(CASE part WHEN 'rows' THEN n END) AS documents,
                {% if absences %}count(DISTINCT CASE WHEN part = 'count' AND kind IN ({{ nbsql.literals(absences) }}) THEN value END){% else %}0{% endif %} AS met
            FROM {{ model }}{{ ' JOIN nbsql_features USING (feature)' if absences else '' }} WHERE part IN ('count', 'rows') GROUP BY 1, 2, 3
        ) AS nbsql_summed JOIN nbsql_labels USING (class_label)
    ) AS t USING (group_key, feature, k)
)
{%- endmacro %}

{# nbsql_cells, then nbsql_terms and perhaps nbsql_factors. Follows nbsql.totals. #}
{% macro terms(kinds, focused) -%}
nbsql_cells AS {{ nbsql.stored(false) }}(
    SELECT t.*, c.value, c.n, 1 AS times FROM nbsql_totals AS t JOIN nbsql_counts AS c
        ON c.part = 'count' AND c.group_key = t.group_key AND c.feature = t.feature AND c.k = t.k
    UNION ALL SELECT *, NULL, 0, vocabulary - met FROM nbsql_totals
),
nbsql_terms AS (
    {{ nbsql.by_formula(kinds, 'nbsql_cells', 'group_key, feature, value, k, weight, focus, alpha, probability, points') }}
)
{%- if focused %},
{{ nbsql.focus_factors() }}
{%- endif %}
{%- endmacro %}

{# whole - part, where fractional weights may leave a crumb in place of zero. #}
{% macro remainder(whole, part) %}CASE WHEN {{ whole }} - {{ part }} > 1e-12 * {{ whole }} THEN {{ whole }} - {{ part }} ELSE 0 END{% endmacro %}
