"""Trino, through its own client. A model's rows travel in each query, or through scratch tables if they do not fit."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from itertools import islice
from typing import Any

from sqlglot import exp
from trino import exceptions

from nbsql.engines import names
from nbsql.engines.base import Destination, Name, Objects, Spreadsheet, Table, failure, table_place, unique
from nbsql.engines.constants import TRINO_LENGTH, Constants, united
from nbsql.engines.remote import LONG_LABEL, scratch_file
from nbsql.engines.replacing import Replacing
from nbsql.errors import NbsqlError
from nbsql.render import macros
from nbsql.render.steps import stepped


class Result:
    """A query's rows, read as from a cursor."""

    def __init__(self, cursor: Any) -> None:
        self._rows = iter([tuple(row) for row in cursor.fetchall()])
        self.description = cursor.description

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return self._rows

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(self._rows, None)

    def fetchmany(self, size: int = 1) -> list[tuple[Any, ...]]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self._rows)


class Trino(Replacing):
    dialect = "trino"
    title = "Trino"

    def __init__(self, con: Any) -> None:
        self._con = con

    @contextmanager
    def _cursor(self, sql: str, objects: Objects, start: str = "") -> Iterator[Any]:
        """The running query, after `start`. Each object is a list of SELECTs, whose rows together are a table."""
        with ExitStack() as scratch:
            named = {name: pieces for name, pieces in objects.items() if name in sql}
            for name, pieces in sorted(named.items(), key=lambda item: sum(map(len, item[1]))):
                whole = sql.replace(name, f"({united(pieces)})")
                fits = len(whole.encode("utf-16")) // 2 <= TRINO_LENGTH
                sql = whole if fits else sql.replace(name, scratch.enter_context(self._staged(pieces)))
            cursor = self._con.cursor()
            try:
                try:
                    cursor.execute(start + sql)
                except exceptions.TrinoUserError as error:
                    if error.error_name != "QUERY_HAS_TOO_MANY_STAGES":
                        raise
                    sql = stepped(sql, lambda step: scratch.enter_context(self._staged([step])))
                    cursor.execute(start + sql)
                yield cursor
            except (exceptions.Error, exceptions.HttpError) as error:
                raise failure(Exception(getattr(error, "message", error)), sql) from error
            except KeyboardInterrupt:
                cursor.cancel()
                raise

    @contextmanager
    def _staged(self, pieces: list[str]) -> Iterator[str]:
        name = unique("nbsql_scratch")
        try:
            self._create(name, pieces[0], {})
        except NbsqlError as error:
            raise NbsqlError(
                f"This is too much for one query, and a scratch table in the connection's schema failed: {error}"
            ) from error
        try:
            for piece in pieces[1:]:
                self.rows(f"INSERT INTO {name} {piece}", {})
            yield name
        finally:
            self.rows(f"DROP TABLE {name}", {})

    def _create(self, name: str, sql: str, objects: Objects, verb: str = "CREATE") -> None:
        with self._cursor(sql, objects, f"{verb} TABLE {name} AS ") as cursor:
            cursor.fetchall()

    def result(self, sql: str, objects: Objects) -> Result:
        with self._cursor(sql, objects) as cursor:
            return Result(cursor)

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        return self.result(sql, objects).fetchall()

    def columns(self, sql: str, objects: Objects) -> list[tuple[str, str]]:
        described = self.result(f"SELECT * FROM {sql} AS nbsql_source LIMIT 0", objects).description
        return [(column.name, column.type_code) for column in described]

    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        own = unique(name)
        return f"SELECT * FROM {own}", {own: list(Constants.of(self.local, table).for_trino())}

    @contextmanager
    def _copied(self, sql: str, objects: Objects) -> Iterator[tuple[str, dict[str, str]]]:
        """The query's rows in a scratch file: a DuckDB SELECT that reads them, and the type of each `number` there.

        That is the first of a double, a decimal and text that rounds none of its values.
        """
        with scratch_file("rows.json") as path:
            with self._cursor(sql, objects) as cursor, open(path, "w", encoding="utf-8") as file:
                types = {column.name: _own_type(column.type_code) for column in cursor.description}
                numbers = {column.name: "DOUBLE" for column in cursor.description if column.type_code == "number"}
                for row in cursor:
                    print(json.dumps(dict(zip(types, row, strict=True)), default=_as_text), file=file)
            if numbers:
                found = self.local.rows(macros().exact_number_types(macros().read_json_lines(path, types), numbers), {})
                numbers |= {name: decimal or "VARCHAR" for name, decimal, rounds, _ in found if rounds}
            yield macros().read_json_lines(path, types | numbers), numbers

    def table(self, sql: str, objects: Objects) -> Table:
        with self._copied(sql, objects) as (select, numbers):
            if numbers.get("class_label") == "VARCHAR":
                raise NbsqlError(LONG_LABEL)
            return self.local.table(select, {})

    def tables_read(self, sql: str, objects: Objects) -> frozenset[str]:
        [(plan,)] = self.rows(f"EXPLAIN (TYPE IO, FORMAT JSON) SELECT * FROM {sql}", objects)
        tables = [found["table"] for found in json.loads(plan)["inputTableColumnInfos"]]
        return frozenset(_place((t["catalog"], t["schemaTable"]["schema"], t["schemaTable"]["table"])) for t in tables)

    def destination(self, name: Name) -> Destination:
        [current] = self.rows("SELECT current_catalog, current_schema", {})
        full = (*current[: 3 - len(name)], *name)
        if None in full:
            raise NbsqlError(f'The connection has no schema to write "{name[-1]}" in. Name it as catalog.schema.table.')
        return Destination(names.quoted(full, self.dialect), _place(full))

    def _replace_atomically(self, name: str, sql: str, objects: Objects) -> bool:
        try:
            self._create(name, sql, objects, "CREATE OR REPLACE")
        except NbsqlError as error:
            # A connector that cannot do it says so before it writes, and an older server lacks the syntax.
            if _error_name(error) in ("NOT_SUPPORTED", "SYNTAX_ERROR"):
                return False
            raise
        return True

    def _exists(self, name: str) -> bool:
        try:
            self.rows(f"DESCRIBE {name}", {})
        except NbsqlError as error:
            if _error_name(error) == "TABLE_NOT_FOUND":
                return False
            raise
        return True

    def _rename(self, name: str, new_name: str) -> None:
        self.rows(f"ALTER TABLE {name} RENAME TO {new_name}", {})

    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: Spreadsheet | None) -> None:
        with self._copied(sql, objects) as (select, _):
            self.local.write_file(select, {}, path, spreadsheet)


def _place(name: Name) -> str:
    return table_place(*name).lower()


def _own_type(kind: str) -> str:
    """DuckDB's name for one of Trino's types. One that it lacks crosses as text."""
    if "row(" in kind or kind.startswith(("unknown", "interval", "varbinary", "ipaddress", "json", "time(")):
        return "VARCHAR"
    if kind.startswith("timestamp"):
        return "TIMESTAMPTZ" if kind.endswith("zone") else "TIMESTAMP"
    # sqlglot reads `number` as a DECIMAL, which has three decimals in DuckDB.
    return exp.DataType.build(re.sub(r"\bnumber\b", "varchar", kind), dialect="trino").sql("duckdb")


def _error_name(error: NbsqlError) -> str | None:
    """Trino's own name for the error behind this one."""
    return getattr(error.__cause__, "error_name", None)


def _as_text(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.hex() if isinstance(value, bytes) else str(value)
