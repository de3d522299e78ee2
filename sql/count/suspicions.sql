{# What may be wrong with freshly counted data, as warnings: (about_spelling, message). The others follow from how many
   rows there were, and so are no fault in a small shard. `chosen` are the lower-cased names of the columns whose kind
   the user gave. Without categories in the `outline`, only the classes are read. DuckDB only. #}
{% macro suspicions(model, outline, chosen) -%}
WITH nbsql_settings AS ({{ nbsql.stored_settings(model) }}),
nbsql_values AS (
    SELECT m.part, c.column_name AS name, m.value, c.family, count(*) AS cells, sum(m.n) AS n
    FROM {{ model }} AS m JOIN {{ nbsql.category_columns() }} AS c ON c.part = m.part AND c.feature = m.feature
    WHERE {{ "c.feature IN ('', c.column_name)" if outline.features | selectattr('reads', 'eq', 'category') | list else "m.part = 'class'" }}
    GROUP BY 1, 2, 3, 4
),
nbsql_columns AS (
    SELECT part, name, family, count(*) AS different, greatest(sum(n * rows_per_count), sum(cells)) AS n, min(value) AS example,
        count(TRY_CAST(value AS DOUBLE)) > 0.9 * count(*) AS numeric
    FROM nbsql_values, {{ nbsql.rows_per_count(model) }} GROUP BY 1, 2, 3
),
nbsql_mistyped AS MATERIALIZED ({{ nbsql.mistyped_columns("SELECT name, value AS cell FROM nbsql_values SEMI JOIN (FROM nbsql_columns WHERE part = 'count' AND family = 'text' AND example < ':'"
    ~ ' AND different > 12 AND ' ~ nbsql.caseless('name') ~ ' NOT IN (' ~ nbsql.literals(nbsql.each(chosen + [''], nbsql.caseless_name)) ~ ')) USING (part, name) WHERE value <> ' ~ nbsql.missing_key()) }})
SELECT false AS about_spelling, {{ nbsql.mistyped_warning(false) }} AS message FROM nbsql_mistyped
UNION ALL
SELECT false, 'Column "' || name || '" is nearly unique (' || different || ' values), so it will not generalise. If it is an ID, name it in exclude (--exclude); '
    || CASE WHEN numeric THEN 'if it is numbers held as text, give it the kind gaussian' ELSE 'if it is free text, give it a token kind such as multinomial' END
    || ' in kinds (--kind).'
FROM nbsql_columns WHERE part = 'count' AND family = 'text' AND {{ nbsql.nearly_unique('different', 'n') }} AND name NOT IN (SELECT feature FROM nbsql_mistyped)
UNION ALL
SELECT false, 'Column "' || name || '" holds empty text, which counts as a value. If it means missing, make it NULL first.'
FROM nbsql_columns WHERE example = '' AND name NOT IN (SELECT feature FROM nbsql_mistyped)
UNION ALL
SELECT false, CASE WHEN different = 1 THEN 'The label "' || name || '" has only one class, "' || example || '", so every prediction will be that class.'
    ELSE 'The label "' || name || '" has ' || different || ' classes, most with a single row. If it is a continuous number, cut it into ranges first.' END
FROM nbsql_columns WHERE part = 'class' AND (different = 1 OR different >= 20 AND different > 0.7 * n)
UNION ALL
SELECT true, 'Column "' || name || '" has values that differ only in case, width, spacing, a period or leading zeros, such as ' || min(example)
    || '. They are counted apart; if they are the same, spell them alike first, as with lower(trim(...)).'
FROM (
    SELECT name, '"' || min(value) || '" and "' || max(value) || '"' AS example FROM nbsql_values GROUP BY name, {{ nbsql.loosely('value') }} HAVING count(*) > 1
) AS nbsql_variants GROUP BY name
ORDER BY message
{%- endmacro %}
