"""PostgreSQL's catalog: which tables a name stands for, and how to keep other writers from one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psycopg
from psycopg import errors
from psycopg.rows import namedtuple_row, tuple_row

from nbsql.engines import parsing
from nbsql.engines.base import Destination, Name, table_place
from nbsql.engines.names import quoted
from nbsql.errors import NbsqlError
from nbsql.render import identifier, macros

Connection = psycopg.Connection[Any]
SQL = macros("postgres")


class Existing(NamedTuple):
    """A table that is about to be refilled."""

    name: str
    own_rows: str  # what follows FROM or UPDATE to reach it and its partitions, but no table that inherits from it
    has_heirs: bool  # other tables inherit from it, and their rows are not its own
    owned: bool  # the writer may alter it


class Refusal(Exception):
    """Why a table cannot be refilled, as the end of a sentence."""


def run(con: Connection, sql: str, row_factory: Any = namedtuple_row) -> list[Any]:
    """A statement's rows, whichever kinds of cursor and row the user chose."""
    with psycopg.Cursor(con, row_factory=row_factory) as cursor:
        cursor.execute(sql, prepare=False)
        return cursor.fetchall() if cursor.description else []


def value(con: Connection, sql: str) -> Any:
    """The only cell of a query's only row."""
    [(cell,)] = run(con, sql, tuple_row)
    return cell


def column_types(con: Connection, relation: str) -> list[tuple[str, Any]]:
    """Each column's name, and its row of nbsql.pg_type_names. A domain has the type beneath it."""
    with psycopg.Cursor(con) as cursor:
        cursor.execute(f"SELECT * FROM {relation} AS nbsql_source LIMIT 0", prepare=False)
        columns, result = cursor.description or [], cursor.pgresult
        modifiers = [result.fmod(position) for position in range(len(columns))] if result else []
    types = run(con, SQL.pg_type_names([column.type_code for column in columns], modifiers))
    return [(column.name, found) for column, found in zip(columns, types, strict=True)]


def tables_read(con: Connection, source: str) -> frozenset[str]:
    """The places of the tables behind something that can follow FROM, those that it reads inside functions included."""
    query = f"SELECT * FROM {source} AS nbsql_source"
    tables = parsing.tables_in(parsing.parsed(query, "postgres"), "postgres")
    views = [found.view_query for found in _behind(con, tables) if found.view_query]
    # A query comes in parentheses. A mere name calls nothing, even if a function has that name too.
    text = "\n".join([*views, source] if source.startswith("(") else views)
    functions = run(con, SQL.pg_reading_functions(text)) if text else []
    if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) for (name,) in functions):
        tables += _used_by(con, query)
    return _places(con, tables)


def _used_by(con: Connection, query: str) -> list[Name]:
    """The catalog does not say what a function reads, so the query is run, watched and rolled back."""
    before = set(run(con, SQL.pg_table_use()))
    with con.transaction(force_rollback=True):
        # The query may fail in a column that the model never reads. The scans up to that point are still counted.
        with suppress(psycopg.DataError, psycopg.ProgrammingError, psycopg.InternalError), con.transaction():
            run(con, f"EXPLAIN (ANALYZE, TIMING OFF) {query}")
        after = set(run(con, SQL.pg_table_use()))
    return [(use.schema, use.name) for use in after - before if use.scans or use.locked]


def _behind(con: Connection, tables: Sequence[Name]) -> list[Any]:
    return run(con, SQL.pg_relations_behind([".".join(map(identifier, name)) for name in tables]))


def _places(con: Connection, tables: Sequence[Name]) -> frozenset[str]:
    """Those of these tables, of their partitions, and of the tables that views read."""
    return frozenset(table_place(found.schema, found.name) for found in _behind(con, tables) if not found.view_query)


def destination(con: Connection, name: Name) -> Destination:
    if (schema := value(con, SQL.pg_schema_for(name))) is None:
        raise NbsqlError(f'The search path has no schema to write "{name[-1]}" in. Name one, as in public.{name[-1]}.')
    full = (*name[:-2], schema, name[-1])
    return Destination(quoted(full, "postgres"), table_place(schema, name[-1]), _places(con, [full]))


def existing(con: Connection, name: str) -> Existing | None:
    found = run(con, SQL.pg_existing_table(name))
    if found and not found[0].is_table:
        raise NbsqlError(f"{name} is not a table, so it cannot be replaced.")
    return Existing(name, found[0].own_rows, found[0].has_heirs, found[0].owned) if found else None


def lock(con: Connection, table: Existing) -> None:
    """Keeps other writers out until the transaction ends. Plain readers do not wait.

    This mode also holds back a new row elsewhere whose foreign key would refer to a row that is being deleted.
    """
    try:
        run(con, f"LOCK TABLE {table.own_rows} IN EXCLUSIVE MODE")
    except errors.DeadlockDetected as error:
        raise contested(table) from error
    except errors.InsufficientPrivilege as error:
        raise NbsqlError(f"Refilling {table.name} needs the SELECT, INSERT and DELETE privileges on it.") from error


def contested(table: Existing) -> NbsqlError:
    return NbsqlError(f"Another job is writing {table.name}. Nothing was written: roll back, and run again.")


def is_empty(con: Connection, table: Existing) -> bool:
    """Whether the table and its heirs hold no row at all. Only the owner can ask.

    A query would miss rows that a policy hides or that are newer than the snapshot. Validating a constraint does not.
    """
    with suppress(errors.CheckViolation), con.transaction(force_rollback=True):
        run(con, f"ALTER TABLE {table.name} ADD CHECK (false)")
        return True
    return False
