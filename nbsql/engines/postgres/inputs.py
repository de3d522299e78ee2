"""The tables that a PostgreSQL source reads, those that it reads inside functions included."""

import re
from contextlib import suppress

import psycopg

from nbsql.engines import parsing
from nbsql.engines.base import Name
from nbsql.engines.postgres.tables import Connection, behind, run, views_behind

# Of the built-in functions, only a few run a query that they are given. Compiled immutable ones read no table.
_MAY_READ_TABLES = """
SELECT DISTINCT spelled
FROM pg_proc AS p
JOIN pg_language AS l ON l.oid = p.prolang
CROSS JOIN lower(replace(p.proname, '"', '""')) AS spelled
WHERE strpos(lower(%s), spelled) > 0
    AND CASE WHEN p.pronamespace = 'pg_catalog'::regnamespace THEN p.proname ~ '_to_xml|^ts_stat$|^ts_rewrite$'
        ELSE l.lanname NOT IN ('c', 'internal') OR p.provolatile <> 'i' END"""

# A table that this transaction has already locked shows by its scans, and one that is not scanned by its lock.
_USE_OF_TABLES = """
SELECT schemaname, relname, seq_scan + coalesce(idx_scan, 0), relid IN (
    SELECT relation
    FROM pg_locks
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessShareLock'
)
FROM pg_stat_xact_user_tables"""


def tables_read(con: Connection, source: str) -> frozenset[str]:
    """The places of the tables behind something that can follow FROM."""
    query = f"SELECT * FROM {source} AS nbsql_source"
    tables = parsing.tables_in(parsing.parsed(query, "postgres"), "postgres")
    # A query comes in parentheses. A mere name calls nothing, even if a function has that name too.
    texts = views_behind(con, tables) + ([source] if source.startswith("(") else [])
    if texts and _names_a_function(con, "\n".join(texts)):
        tables += _used_by(con, query)
    return behind(con, tables)


def _names_a_function(con: Connection, text: str) -> bool:
    candidates = run(con, _MAY_READ_TABLES, text)
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) for (name,) in candidates)


def _used_by(con: Connection, query: str) -> list[Name]:
    """The catalog does not say what a function reads, so the query is run, watched and rolled back."""
    before = set(run(con, _USE_OF_TABLES))
    with con.transaction(force_rollback=True):
        # The query may fail in a column that the model never reads. The scans up to that point are still counted.
        failures = psycopg.DataError, psycopg.ProgrammingError, psycopg.InternalError
        with suppress(*failures), con.transaction():
            run(con, f"EXPLAIN (ANALYZE, TIMING OFF) {query}")
        after = set(run(con, _USE_OF_TABLES))
    return [(schema, name) for schema, name, scans, locked in after - before if scans or locked]
