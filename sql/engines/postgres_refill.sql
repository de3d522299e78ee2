{# Refilling a PostgreSQL table: the queries of nbsql/engines/postgres/refill.py and its neighbours. `table` is an Existing. #}

{# Where the writer may create a scratch table, or NULL. #}
{% macro pg_scratch_schema(table) -%}
SELECT CASE
    WHEN has_database_privilege(current_database(), 'TEMP') THEN 'pg_temp'
    WHEN has_schema_privilege(relnamespace, 'CREATE') THEN CAST(CAST(relnamespace AS regnamespace) AS text)
END
FROM pg_class
WHERE oid = {{ nbsql.pg_table(table.name) }}
{%- endmacro %}

{# Whether the table may hold rows that are newer than this transaction's snapshot. #}
{% macro pg_may_hold_newer_rows(table) -%}
SELECT current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND (
    pg_relation_size({{ nbsql.pg_table(table.name) }}) > 0
    OR EXISTS (SELECT FROM pg_partition_tree({{ nbsql.pg_table(table.name) }}) WHERE pg_relation_size(relid) > 0)
)
{%- endmacro %}

{# A row for each column:
     fills_itself  it has a default
     adopted       something is built on it: a view, an index, a constraint, a grant, a comment or another table
     view          one that reads it #}
{% macro pg_columns(table) -%}
WITH nbsql_dependents AS (
    SELECT refobjsubid AS attnum, min(CAST(CAST(r.ev_class AS regclass) AS text)) AS view_name
    FROM pg_depend AS d
    LEFT JOIN pg_rewrite AS r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.rulename = '_RETURN'
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = {{ nbsql.pg_table(table.name) }}
    GROUP BY refobjsubid
)
SELECT
    a.attname AS name,
    a.atthasdef OR a.attidentity <> '' AS fills_itself,
    nbsql_dependents.attnum IS NOT NULL
        OR a.attacl IS NOT NULL
        OR a.attnotnull
        OR col_description(a.attrelid, a.attnum) IS NOT NULL
        OR t.typtype = 'd'
        OR a.attinhcount > 0
        OR c.relhassubclass
        OR c.relkind = 'p' AS adopted,
    nbsql_dependents.view_name AS view
FROM pg_attribute AS a
JOIN pg_class AS c ON c.oid = a.attrelid
JOIN pg_type AS t ON t.oid = a.atttypid
LEFT JOIN nbsql_dependents USING (attnum)
WHERE a.attrelid = {{ nbsql.pg_table(table.name) }} AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
{%- endmacro %}

{# Whether a cast to `type` leaves every value of a column of `rows` as it is. #}
{% macro pg_survives_cast(rows, name, type) -%}
SELECT NOT EXISTS (
    SELECT FROM {{ rows }} AS nbsql_new
    WHERE CAST({{ nbsql.identifier(name) }} AS {{ type }}) <> {{ nbsql.identifier(name) }}
)
{%- endmacro %}

{# The snapshots that other sessions hold. Autovacuum has no user. A session that waits for this one's lock is another
   writer, which has its own checks. #}
{% macro pg_open_snapshots() -%}
SELECT pid, CAST(backend_xmin AS text) AS snapshot
FROM pg_stat_activity
WHERE datname = current_database()
    AND pid <> pg_backend_pid()
    AND usesysid IS NOT NULL
    AND backend_xmin IS NOT NULL
    AND pg_backend_pid() <> ALL(pg_blocking_pids(pid))
{%- endmacro %}

{# A row for each foreign key that refers to the table or its partitions:
     table_id, table  the table that refers
     internal         that is this table itself
     columns          those referred to
     acts_at_once     a delete is refused or passed on, even if the key comes back
     cascades         it can change the rows that refer #}
{% macro pg_foreign_keys(table) -%}
WITH nbsql_own AS (
    SELECT {{ nbsql.pg_table(table.name) }} AS relid
    UNION
    SELECT relid FROM pg_partition_tree({{ nbsql.pg_table(table.name) }})
)
SELECT
    conname AS name,
    conrelid AS table_id,
    CAST(CAST(conrelid AS regclass) AS text) AS "table",
    conrelid IN (SELECT relid FROM nbsql_own) AS internal,
    ARRAY(SELECT CAST(attname AS text) FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY(confkey)) AS columns,
    confdeltype <> 'a' AS acts_at_once,
    confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd') AS cascades
FROM pg_constraint
WHERE contype = 'f' AND confrelid IN (SELECT relid FROM nbsql_own)
ORDER BY oid
{%- endmacro %}

{# The columns that are not generated, and whether the writer may update each. No UPDATE can set an `always_identity`. #}
{% macro pg_settable_columns(table) -%}
SELECT
    attname AS name,
    attidentity = 'a' AS always_identity,
    has_column_privilege(attrelid, attnum, 'UPDATE') AS allowed
FROM pg_attribute
WHERE attrelid = {{ nbsql.pg_table(table.name) }} AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
ORDER BY attnum
{%- endmacro %}

{# How many rows of each table this transaction has deleted or updated, those that the writer may not read included. #}
{% macro pg_rows_changed(table_ids) -%}
SELECT oid, pg_stat_get_xact_tuples_deleted(oid) + pg_stat_get_xact_tuples_updated(oid)
FROM unnest(CAST(ARRAY{{ table_ids }} AS oid[])) AS oid
{%- endmacro %}

{% macro pg_insert_into(table, names) -%}
INSERT INTO {{ table.name }} ({% for name in names %}{{ nbsql.identifier(name) }}{{ ', ' if not loop.last else '' }}{% endfor %})
    OVERRIDING SYSTEM VALUE
{%- endmacro %}

{# Replaces the table's rows by `rows`, whose columns are `names`. An old row whose `key` is among the new stays, and has its
   `updated` columns set. It is one statement, because a plain foreign key is checked when the statement ends, and by then
   its key is back. Waiting for a count makes the old rows go first, so that they do not clash with the new in a unique index. #}
{% macro pg_replace_rows(table, rows, names, key, updated) -%}
{% set same_key -%}
    {% for name in key -%}
        {{ '' if loop.first else ' AND ' }}nbsql_old.{{ nbsql.identifier(name) }} = nbsql_new.{{ nbsql.identifier(name) }}
    {%- else %}false{% endfor %}
{%- endset -%}
{% set old_key %}{% for name in key %}{{ '' if loop.first else ', ' }}nbsql_old.{{ nbsql.identifier(name) }}{% endfor %}{% endset -%}
WITH nbsql_new AS MATERIALIZED (
    SELECT * FROM {{ rows }} AS nbsql_result
),
nbsql_deleted AS (
    DELETE FROM {{ table.own_rows }} AS nbsql_old
    WHERE NOT EXISTS (SELECT FROM nbsql_new WHERE {{ same_key }})
    RETURNING 1
),
nbsql_kept AS (
    {%- if updated %}
    UPDATE {{ table.own_rows }} AS nbsql_old
    SET {% for name in updated -%}
        {{ nbsql.identifier(name) }} = {{ 'nbsql_new.' ~ nbsql.identifier(name) if name in names else 'DEFAULT' }}{{ ', ' if not loop.last else '' }}
    {%- endfor %}
    FROM nbsql_new
    WHERE {{ same_key }} AND (SELECT count(*) FROM nbsql_deleted) >= 0
    RETURNING {{ old_key }}
    {%- else %}
    SELECT {{ old_key }}
    FROM {{ table.own_rows }} AS nbsql_old
    WHERE EXISTS (SELECT FROM nbsql_new WHERE {{ same_key }})
    {%- endif %}
),
nbsql_inserted AS (
    {{ nbsql.pg_insert_into(table, names) }}
    SELECT * FROM nbsql_new
    WHERE (SELECT count(*) FROM nbsql_deleted) + (SELECT count(*) FROM nbsql_kept) >= 0
        AND NOT EXISTS (SELECT FROM nbsql_kept AS nbsql_old WHERE {{ same_key }})
    RETURNING 1
)
SELECT
    (SELECT count(*) FROM nbsql_deleted) AS deleted,
    (SELECT count(*) FROM nbsql_kept) AS kept,
    (SELECT count(*) FROM nbsql_inserted) AS inserted,
    (SELECT count(*) FROM nbsql_new WHERE EXISTS (SELECT FROM nbsql_kept AS nbsql_old WHERE {{ same_key }})) AS matched
{%- endmacro %}

{# The sequences behind the identity and serial columns among `names`. `last_drawn` is NULL if the writer may not read it. #}
{% macro pg_column_sequences(table, names) -%}
WITH nbsql_links AS (
    SELECT refobjid AS attrelid, refobjsubid AS attnum, objid AS seqrelid
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype = 'i'
    UNION ALL
    SELECT adrelid, adnum, refobjid
    FROM pg_attrdef AS d
    JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
    WHERE starts_with(pg_get_expr(adbin, adrelid), 'nextval(')
)
SELECT
    attname AS "column",
    CAST(CAST(seqrelid AS regclass) AS text) AS name,
    seqrelid AS oid,
    seqincrement > 0 AS rises,
    seqmin AS lowest,
    seqmax AS highest,
    CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid) END AS last_drawn,
    has_sequence_privilege(seqrelid, 'UPDATE') AS settable
FROM nbsql_links
JOIN pg_sequence USING (seqrelid)
JOIN pg_attribute USING (attrelid, attnum)
WHERE attrelid = {{ nbsql.pg_table(table.name) }}
    AND attname = ANY(CAST(ARRAY[{{ nbsql.literals(names) }}] AS name[]))
    AND CAST(atttypid AS regtype) IN ('smallint'::regtype, 'integer'::regtype, 'bigint'::regtype, 'numeric'::regtype)
{%- endmacro %}

{# Of the column's values that the sequence could give, the one that it would come to last. #}
{% macro pg_furthest_value(table, sequence) -%}
SELECT CAST({{ 'max' if sequence.rises else 'min' }}({{ nbsql.identifier(sequence.column) }}) AS bigint)
FROM {{ table.own_rows }}
WHERE {{ nbsql.identifier(sequence.column) }} BETWEEN {{ sequence.lowest }} AND {{ sequence.highest }}
{%- endmacro %}

{# It never moves the sequence back. #}
{% macro pg_advance_sequence(sequence, value) -%}
SELECT setval({{ sequence.oid }}, {{ 'greatest' if sequence.rises else 'least' }}(nextval({{ sequence.oid }}), {{ value }}))
{%- endmacro %}
