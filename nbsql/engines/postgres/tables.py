"""PostgreSQL's catalog: which tables a name stands for, and how to keep other writers from one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import tuple_row

from nbsql.engines.base import Destination, Name
from nbsql.engines.names import quoted
from nbsql.errors import NbsqlError
from nbsql.render import identifier

Connection = psycopg.Connection[Any]

_BEHIND = """
WITH RECURSIVE found(oid) AS (
    SELECT CAST(to_regclass(name) AS oid) FROM unnest(CAST(%s AS text[])) AS name
    UNION
    SELECT link.oid FROM found CROSS JOIN LATERAL (
        SELECT inhrelid AS oid FROM pg_inherits WHERE inhparent = found.oid
        UNION ALL
        SELECT d.refobjid FROM pg_class AS v JOIN pg_rewrite AS r ON r.ev_class = v.oid
        JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
        WHERE v.oid = found.oid AND v.relkind = 'v' AND d.refclassid = 'pg_class'::regclass
    ) AS link
)
SELECT n.nspname, c.relname, CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END
FROM found
JOIN pg_class AS c USING (oid)
JOIN pg_namespace AS n ON n.oid = c.relnamespace"""

_FACTS = """
SELECT relkind, relhassubclass, pg_has_role(relowner, 'USAGE')
FROM pg_class
WHERE oid = to_regclass(%s)"""


class Existing(NamedTuple):
    """A table that is about to be refilled."""

    name: str
    partitioned: bool
    has_heirs: bool  # other tables inherit from it, and their rows are not its own
    owned: bool  # the writer may alter it

    @property
    def own_rows(self) -> str:
        """What follows FROM or UPDATE to reach the table and its partitions, but no table that inherits from it."""
        return self.name if self.partitioned else f"ONLY {self.name}"


class Refusal(Exception):
    """Why a table cannot be refilled, as the end of a sentence."""


def run(con: Connection, sql: str, *values: object) -> list[tuple[Any, ...]]:
    """A statement's rows as tuples, whichever kinds of cursor and row the user chose."""
    with psycopg.Cursor(con, row_factory=tuple_row) as cursor:
        cursor.execute(sql, values or None, prepare=False)
        return cursor.fetchall() if cursor.description else []


def value(con: Connection, sql: str, *values: object) -> Any:
    """The only cell of a query's only row."""
    [(cell,)] = run(con, sql, *values)
    return cell


def changed(con: Connection, sql: str) -> int:
    """Runs a statement, and gives the number of rows that it changed."""
    with psycopg.Cursor(con) as cursor:
        return cursor.execute(sql, prepare=False).rowcount


def _place(*name: str) -> str:
    return "table " + ".".join(map(identifier, name))


def _behind(con: Connection, tables: Sequence[Name]) -> list[tuple[Any, ...]]:
    return run(con, _BEHIND, [".".join(map(identifier, name)) for name in tables])


def behind(con: Connection, tables: Sequence[Name]) -> frozenset[str]:
    """The places of these tables, of their partitions, and of those that views read."""
    return frozenset(_place(schema, name) for schema, name, view in _behind(con, tables) if view is None)


def views_behind(con: Connection, tables: Sequence[Name]) -> list[str]:
    """The queries of the views among these tables, and of the views that those read."""
    return [view for _, _, view in _behind(con, tables) if view is not None]


def destination(con: Connection, name: Name) -> Destination:
    own = "SELECT current_schema(), (SELECT nspname FROM pg_namespace WHERE oid = pg_my_temp_schema())"
    [(current, temporary)] = run(con, own)
    schema = current if len(name) == 1 else (temporary or "pg_temp") if name[-2] == "pg_temp" else name[-2]
    if schema is None:
        raise NbsqlError(f'The search path has no schema to write "{name[-1]}" in. Name one, as in public.{name[-1]}.')
    full = (*name[:-2], schema, name[-1])
    return Destination(quoted(full, "postgres"), _place(*full[-2:]), behind(con, [full]))


def existing(con: Connection, name: str) -> Existing | None:
    found = run(con, _FACTS, name)
    if not found:
        return None
    [(kind, has_children, owned)] = found
    if kind not in ("r", "p"):
        raise NbsqlError(f"{name} is not a table, so it cannot be replaced.")
    return Existing(name, kind == "p", has_children and kind == "r", owned)


def lock(con: Connection, table: Existing) -> None:
    """Keeps other writers out until the transaction ends. Plain readers do not wait.

    This mode also holds back a new row elsewhere whose foreign key would refer to a row that is being deleted.
    """
    try:
        run(con, f"LOCK TABLE {table.own_rows} IN EXCLUSIVE MODE")
    except psycopg.errors.DeadlockDetected as error:
        raise contested(table) from error
    except psycopg.errors.InsufficientPrivilege as error:
        raise NbsqlError(f"Refilling {table.name} needs the SELECT, INSERT and DELETE privileges on it.") from error


def contested(table: Existing) -> NbsqlError:
    return NbsqlError(f"Another job is writing {table.name}. Nothing was written: roll back, and run again.")


def is_empty(con: Connection, table: Existing) -> bool:
    """Whether the table and its heirs hold no row at all. Only the owner can ask.

    A query would miss rows that a policy hides or that are newer than the snapshot. Validating a constraint does not.
    """
    try:
        with con.transaction(force_rollback=True):
            run(con, f"ALTER TABLE {table.name} ADD CHECK (false)")
    except psycopg.errors.CheckViolation:
        return False
    return True
