{# What Python asks PostgreSQL about a source or a destination. This folder holds the queries of nbsql/engines. #}

{% macro pg_table(name) %}CAST({{ nbsql.literal(name) }} AS regclass){% endmacro %}

{# A row for each column of a result, from the protocol's numbers for its type and its modifier, such as a length. #}
{% macro pg_type_names(oids, modifiers) -%}
SELECT
    format_type(given.oid, NULL) AS type,
    format_type(given.oid, given.modifier) AS full_type,
    CASE pg_type.typtype WHEN 'e' THEN 'enum' WHEN 'c' THEN 'record' END AS sort
FROM unnest(CAST(ARRAY{{ oids }} AS oid[]), CAST(ARRAY{{ modifiers }} AS int[]))
    WITH ORDINALITY AS given(oid, modifier, position)
JOIN pg_type USING (oid)
ORDER BY given.position
{%- endmacro %}

{# The relations of these names, their partitions and heirs, and whatever the views among them read. #}
{% macro pg_relations_behind(names) -%}
WITH RECURSIVE nbsql_found(oid) AS (
    SELECT CAST(to_regclass(name) AS oid)
    FROM unnest(CAST(ARRAY[{{ nbsql.literals(names) }}] AS text[])) AS name
    UNION
    SELECT link.oid
    FROM nbsql_found
    CROSS JOIN LATERAL (
        SELECT inhrelid AS oid
        FROM pg_inherits
        WHERE inhparent = nbsql_found.oid
        UNION ALL
        SELECT d.refobjid
        FROM pg_class AS v
        JOIN pg_rewrite AS r ON r.ev_class = v.oid
        JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
        WHERE v.oid = nbsql_found.oid AND v.relkind = 'v' AND d.refclassid = 'pg_class'::regclass
    ) AS link
)
SELECT
    n.nspname AS schema,
    c.relname AS name,
    CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END AS view_query
FROM nbsql_found
JOIN pg_class AS c USING (oid)
JOIN pg_namespace AS n ON n.oid = c.relnamespace
{%- endmacro %}

{# The functions that may read a table, and whose names occur in `text`. Of the built-in functions, only a few run a
   query that they are given. Compiled immutable ones read no table. #}
{% macro pg_reading_functions(text) -%}
SELECT DISTINCT spelled
FROM pg_proc AS p
JOIN pg_language AS l ON l.oid = p.prolang
CROSS JOIN lower(replace(p.proname, '"', '""')) AS spelled
WHERE strpos(lower({{ nbsql.literal(text) }}), spelled) > 0
    AND CASE
        WHEN p.pronamespace = 'pg_catalog'::regnamespace THEN p.proname ~ '_to_xml|^ts_stat$|^ts_rewrite$'
        ELSE l.lanname NOT IN ('c', 'internal') OR p.provolatile <> 'i'
    END
{%- endmacro %}

{# This transaction's use of each table. One that it had already locked shows by its scans, and one that is not scanned
   shows by its lock. #}
{% macro pg_table_use() -%}
SELECT
    schemaname AS schema,
    relname AS name,
    seq_scan + coalesce(idx_scan, 0) AS scans,
    relid IN (
        SELECT relation
        FROM pg_locks
        WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessShareLock'
    ) AS locked
FROM pg_stat_xact_user_tables
{%- endmacro %}

{# The schema in which CREATE TABLE would put a name of these parts. NULL if the search path has none. #}
{% macro pg_schema_for(parts) -%}
{% if parts | length == 1 -%}
SELECT current_schema()
{%- elif parts[-2] == 'pg_temp' -%}
SELECT coalesce((SELECT nspname FROM pg_namespace WHERE oid = pg_my_temp_schema()), 'pg_temp')
{%- else -%}
SELECT {{ nbsql.literal(parts[-2]) }}
{%- endif %}
{%- endmacro %}

{# The fields of Existing in nbsql/engines/postgres/tables.py. No row if nothing has that name. #}
{% macro pg_existing_table(name) -%}
SELECT
    relkind IN ('r', 'p') AS is_table,
    CASE WHEN relkind = 'p' THEN '' ELSE 'ONLY ' END || {{ nbsql.literal(name) }} AS own_rows,
    relkind = 'r' AND relhassubclass AS has_heirs,
    pg_has_role(relowner, 'USAGE') AS owned
FROM pg_class
WHERE oid = to_regclass({{ nbsql.literal(name) }})
{%- endmacro %}

{# The settings that nbsql's statements run with, beside the session's own. Compiling the expressions of a few dozen
   features can take JIT minutes. With under 32 MB of work_mem, the planner sorts every row to count a few thousand values. #}
{% macro pg_planner_settings() -%}
SELECT 'jit' AS name, current_setting('jit') AS own, 'off' AS ours
UNION ALL
SELECT 'work_mem', own, CASE WHEN pg_size_bytes(own) >= pg_size_bytes('32MB') THEN own ELSE '32MB' END
FROM current_setting('work_mem') AS own
{%- endmacro %}

{# Gives each of those `settings` its 'own' value or 'ours', until the transaction ends. #}
{% macro pg_use_settings(settings, which) -%}
SELECT {% for setting in settings -%}
    set_config('{{ setting.name }}', {{ nbsql.literal(setting | attr(which)) }}, true){{ ', ' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}
