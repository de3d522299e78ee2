{# The columns that the user has made monotone. Each is read by one binned feature and by no interaction, and that feature keeps its
   bins in order (sql/scorecard/monotone.sql). So nothing else in the model can undo the direction. #}

{# The rows of `class_sizes`, or an error if `monotone` names a class that they lack. A fold may lack one by chance. #}
{% macro checked_classes(class_sizes, textbook) -%}
(
    FROM {{ class_sizes }}
    WHERE (
        SELECT CASE
            WHEN count(*) = 0 OR {{ nbsql.is_given('within_fold') }} THEN true
            ELSE {{ nbsql.fail("'monotone names the class \"' || min(value) || '\", which no row has.'") }}
        END
        FROM {{ textbook }}
        WHERE part = 'monotone' AND value NOT IN (SELECT class_key FROM {{ class_sizes }})
    )
)
{%- endmacro %}

{# (column_name, subject_key, subject, is_contradicted): the class that each such column must favour, and whether that class clearly
   has the lower values. That is a rank correlation of two standard errors below 0. #}
{% macro directions(cells, sample, textbook) -%}
WITH nbsql_directed AS MATERIALIZED (SELECT feature AS column_name, value AS subject_key FROM {{ textbook }} WHERE part = 'monotone'),
nbsql_ranks AS (
    SELECT
        column_name, k,
        class_key = subject_key AS is_subject,
        rank() OVER (PARTITION BY column_name ORDER BY x) - rank() OVER (PARTITION BY column_name ORDER BY x DESC) AS rank
    FROM {{ cells }}
    JOIN nbsql_directed USING (column_name)
    JOIN (SELECT row_id, k, class_key FROM {{ sample }}) USING (row_id)
    WHERE x IS NOT NULL
)
SELECT
    column_name,
    subject_key,
    max(k) FILTER (is_subject) AS subject,
    (round(corr(rank, CAST(is_subject AS INT)) * sqrt(count(*)), 6) < -2) IS TRUE AS is_contradicted
FROM nbsql_directed
LEFT JOIN nbsql_ranks USING (column_name)
GROUP BY column_name, subject_key
{%- endmacro %}

{# The rows of `directions` whose columns have no weight among `weights`. #}
{% macro flat_columns(directions, weights, candidates) -%}
(FROM {{ directions }} ANTI JOIN (FROM {{ candidates }} SEMI JOIN {{ weights }} USING (candidate)) USING (column_name))
{%- endmacro %}

{# For each of those, a feature with a single bin, as in nbsql.chosen_features. It scores nothing, and keeps the direction on record. #}
{% macro flat_features(flat) -%}
SELECT column_name, column_name, 'binned', [{{ nbsql.own_setting('monotone', 'subject_key') }}], 1
FROM {{ flat }}
{%- endmacro %}

{# And a caution, as in nbsql.cautions. #}
{% macro flat_cautions(flat) -%}
SELECT
    'caution',
    '',
    'Column "' || column_name || '" was to make "' || subject_key || '" likelier as it grows, but '
        || CASE WHEN is_contradicted THEN 'the rows contradict that' ELSE 'in that direction it adds nothing' END
        || ', so its term is flat.',
    NULL
FROM {{ flat }}
{%- endmacro %}
