"""Running queries on PostgreSQL, and moving rows between it and the local DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from nbsql.engines.base import Destination, Name, Objects, Spreadsheet, Table, failure
from nbsql.engines.postgres import refill, tables
from nbsql.engines.postgres.tables import Connection, run
from nbsql.engines.remote import LONG_LABEL, Remote, scratch_file
from nbsql.errors import NbsqlError
from nbsql.render import macros

# The types that the two engines spell alike or nearly so. Any other crosses as text.
_TO_DUCKDB = {
    "boolean": "BOOLEAN",
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "double precision": "DOUBLE",
    "numeric": "DOUBLE",
    "date": "DATE",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMP WITH TIME ZONE",
    "uuid": "UUID",
}
_FROM_DUCKDB = {duck: own for own, duck in _TO_DUCKDB.items()} | {"DOUBLE": "double precision", "TINYINT": "smallint"}
_NESTED = {"list": "VARCHAR[]", "embedding": "DOUBLE[]", "map": "MAP(VARCHAR, DOUBLE)"}
_NO_ICU = (
    "Lower-casing text needs ICU, which this server was built without. To use its C library instead, run once: "
    """CREATE COLLATION "und-x-icu" (locale = 'C.UTF-8')"""
)


class Postgres(Remote):
    dialect = "postgres"
    title = "PostgreSQL"

    def __init__(self, con: Connection) -> None:
        self._con = con

    @contextmanager
    def _step(self, sql: str) -> Iterator[Connection]:
        """The connection inside a savepoint, so that a failure leaves the caller's transaction usable."""
        try:
            if not self._con.autocommit and self._con.info.transaction_status == TransactionStatus.IDLE:
                self._con.execute("SELECT 1")  # opens the caller's transaction; psycopg would commit one of its own
            with self._con.transaction():
                settings = run(self._con, self.sql.pg_planner_settings())
                run(self._con, self.sql.pg_use_settings(settings, "ours"), tuple_row)
                yield self._con
                run(self._con, self.sql.pg_use_settings(settings, "own"), tuple_row)
        except psycopg.Error as error:
            if isinstance(error, psycopg.errors.UndefinedObject) and "und-x-icu" in str(error.diag.message_primary):
                raise NbsqlError(_NO_ICU) from error
            raise failure(error, sql) from error

    def result(self, sql: str, objects: Objects) -> Any:
        with self._step(sql) as con:
            return con.cursor().execute(sql, prepare=False)

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        with self._step(sql) as con:
            return run(con, sql, tuple_row)

    def columns(self, sql: str, objects: Objects) -> list[tuple[str, str]]:
        with self._step(sql) as con:
            return [(name, found.sort or found.type) for name, found in tables.column_types(con, sql)]

    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        """The rows travel in the query, as an array for each column. So a read-only connection can score."""
        select, objects = self.local.supply(name, table)
        types = {column: _own_type(kind) for column, kind in self.local.columns(f"({select})", objects)}
        if table.native_type and "class_label" in types:
            types["class_label"] = table.native_type
        if len(table.arrow) == 1 and "text[]" not in types.values():
            [cells] = self.local.rows(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({select})", objects)
            return self.sql.pg_one_row(types, cells), {}
        [arrays] = self.local.rows(macros().pg_array_texts(select, types), objects)
        return self.sql.pg_unnested(types, arrays), {}

    @contextmanager
    def _copied(self, sql: str, as_tokens: bool = False) -> Iterator[tuple[str, dict[str, str]]]:
        """The query's rows in a scratch file: a DuckDB SELECT that reads them, and their own types.

        `as_tokens` makes lists and maps of the columns that a model would read as such.
        """
        with scratch_file("rows.csv") as path:
            with self._step(sql) as con:
                types = {name: found.type for name, found in tables.column_types(con, f"({sql})")}
                columns = (self.sql.described_column(*pair) for pair in types.items() if as_tokens)
                nested = {own["name"]: _NESTED[own["family"]] for own in columns if own["family"] in _NESTED}
                copying = self.sql.pg_copy_out(sql, types, nested)
                with open(path, "wb") as file, psycopg.Cursor(con).copy(copying) as copy:
                    file.writelines(copy)
            own = {name: _TO_DUCKDB.get(kind, "VARCHAR") for name, kind in types.items()}
            if numerics := [name for name, kind in types.items() if kind == "numeric"]:
                as_text = macros().pg_read_copy(path, dict.fromkeys(types, "VARCHAR"))
                found = self.local.rows(macros().exact_number_types(as_text, numerics), {})
                own |= {name: decimal for name, decimal, _, has_long_key in found if has_long_key and decimal}
            yield macros().pg_read_copy(path, own, nested), types

    def table(self, sql: str, objects: Objects) -> Table:
        with self._copied(sql, as_tokens=True) as (select, types):
            native, table = types.get("class_label"), self.local.table(select, {})
            may_be_rounded = native == "numeric" and table.label_type == "DOUBLE" and {"part", "value"} <= set(types)
            if may_be_rounded and self.local.rows(macros().pg_has_rounded_class(select), {})[0][0]:
                raise NbsqlError(LONG_LABEL)
            return replace(table, native_type="text" if native == "character" else native)

    def tables_read(self, sql: str, objects: Objects) -> frozenset[str]:
        with self._step(sql) as con:
            return tables.tables_read(con, sql)

    def destination(self, name: Name) -> Destination:
        with self._step(str(name)) as con:
            return tables.destination(con, name)

    @contextmanager
    def exclusive(self, table: Destination) -> Iterator[None]:
        with self._step(table.name) as con:
            if found := tables.existing(con, table.name):
                tables.lock(con, found)
            yield

    def write_table(self, sql: str, objects: Objects, name: str) -> None:
        with self._step(sql) as con:
            refill.write(con, sql, name)

    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: Spreadsheet | None) -> None:
        with self._copied(sql) as (select, _):
            self.local.write_file(select, {}, path, spreadsheet)


def _own_type(kind: str) -> str:
    if kind in _FROM_DUCKDB:
        return _FROM_DUCKDB[kind]
    if kind.startswith("TIMESTAMP"):
        return "timestamp"
    if kind == "VARCHAR[]":
        return "text[]"
    return "numeric" if kind.startswith("DECIMAL") or kind.endswith(("INT", "INTEGER")) else "text"
