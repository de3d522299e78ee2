{# What every measure reads: nbsql_outcomes, a row for each labelled input row and class.
     fold, weight, actual_key, actual_label, k, probability, chosen
   `fold` is SQL for what the rows are measured apart by. `keys` is for nbsql.measurable, where the labels are not the model's own.
   With `least`, which is SQL, it has only the rows that were predicted with that probability, and nbsql_offered has them all. #}
{% macro outcomes(keys=none, fold='0', scores='nbsql_scores', least=none) -%}
{{ 'nbsql_offered' if least else 'nbsql_outcomes' }} AS (
    SELECT {{ fold }} AS fold, {{ nbsql.flushed('nbsql__weight', '1e-100') }} AS weight, nbsql__actual_key AS actual_key, nbsql__actual AS actual_label,
        nbsql__k AS k, nbsql__probability AS probability, nbsql__chosen AS chosen{{ ', ' ~ nbsql.sure_enough('nbsql__sure', least) ~ ' AS answered' if least else '' }}
    FROM {{ scores }}
    WHERE nbsql__actual_key IS NOT NULL AND {{ nbsql.flushed('nbsql__weight', '1e-100') }} > 0 AND nbsql__k IS NOT NULL
    {%- if keys %} AND ({{ nbsql.measurable(keys) }}) = 0{% endif %}
)
{%- if least %},
nbsql_outcomes AS {{ nbsql.stored(false) }}(SELECT * FROM nbsql_offered WHERE answered)
{%- endif %}
{%- endmacro %}

{# nbsql_scores with one class alone, from nbsql_predictions that picked it. In a group that lacks it, its probability is 0. #}
{% macro picked_scores(k, columns) -%}
nbsql_scores AS (
    SELECT {{ columns | join(', ') }}, {{ k }} AS nbsql__k, nbsql__picked1 AS nbsql__probability, nbsql__k AS nbsql__chosen FROM nbsql_predictions WHERE nbsql__k IS NOT NULL
)
{%- endmacro %}

{# 0, or an error if the labels in `keys`, a SELECT of class_key, cannot be matched to nbsql_labels. #}
{% macro measurable(keys) -%}
SELECT CASE WHEN count(a.class_key) > 0 AND count(a.class_key || l.class_key) = 0
        THEN {{ nbsql.fail("'No label is a class of the model. The rows have labels such as ' || " ~ nbsql.examples('a.class_key')
            ~ " || ', and the model has classes such as ' || " ~ nbsql.examples('l.class_key') ~ " || '. Spell them alike.'") }}
        WHEN count(l.class_key) > count(DISTINCT l.class_key)
        THEN {{ nbsql.fail("'The model holds classes that differ only in digits that it rounds away, so it cannot be measured. Train it again, with the label cast to text if it is a double or a time.'") }}
        ELSE 0 END
    FROM (SELECT DISTINCT class_key FROM ({{ keys }}) AS nbsql_keys) AS a FULL JOIN nbsql_labels AS l ON l.class_key = a.class_key
{%- endmacro %}

{% macro examples(key) %}'"' || min({{ key }}) || CASE WHEN min({{ key }}) <> max({{ key }}) THEN '" and "' || max({{ key }}) ELSE '' END || '"'{% endmacro %}

{% macro label_keys(source, outline) -%}
{% set label = nbsql.label_column(source, outline) -%}
SELECT {{ nbsql.key(dict(label, sql='nbsql__label')) }} AS class_key
    FROM (SELECT DISTINCT {{ label.sql }} AS nbsql__label FROM {{ source.sql }} AS nbsql_source) AS nbsql_given_labels
{%- endmacro %}

{# Rows count by the model's weight column if the source has it. #}
{% macro truth(source, outline) %}
    {% set label = nbsql.label_column(source, outline) %}
    {% set weighted = outline.weight_column is not none and nbsql.column_or_none(source, outline.weight_column) %}
    {{ return({'nbsql__actual': nbsql.label_value(label), 'nbsql__actual_key': nbsql.key(label),
        'nbsql__weight': nbsql.as_real(nbsql.row_weight(source, outline) if weighted else '1')}) }}
{% endmacro %}
