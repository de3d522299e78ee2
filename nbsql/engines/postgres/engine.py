"""Running queries on PostgreSQL, and moving rows between it and the local DuckDB."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from nbsql.engines import names
from nbsql.engines.base import Destination, Name, Objects, Source, Spreadsheet, Table, failure
from nbsql.engines.postgres import inputs, refill, tables
from nbsql.engines.postgres.tables import Connection, run
from nbsql.engines.remote import Remote
from nbsql.errors import NbsqlError
from nbsql.files import Wanted
from nbsql.render import identifier, literal, macros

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
_NESTED = {"list": "VARCHAR[]", "map": "MAP(VARCHAR, DOUBLE)"}
_SETTINGS = """SELECT current_setting('jit'), current_setting('work_mem'),
    pg_size_bytes(current_setting('work_mem')) >= pg_size_bytes('32MB')"""
_SET = "SELECT set_config('jit', %s, true), set_config('work_mem', %s, true)"
_NO_ICU = (
    "Lower-casing text needs ICU, which this server was built without. To use its C library instead, run once: "
    """CREATE COLLATION "und-x-icu" (locale = 'C.UTF-8')"""
)


class Postgres(Remote):
    dialect = "postgres"

    def __init__(self, con: Connection) -> None:
        self._con = con

    @contextmanager
    def _step(self, sql: str) -> Iterator[Connection]:
        """The connection inside a savepoint, so that a failure leaves the caller's transaction usable.

        JIT is off inside it: compiling the expressions of a few dozen features can take minutes. And work_mem is
        at least 32 MB: with less, the planner sorts every row to count a few thousand values.
        """
        try:
            if not self._con.autocommit and self._con.info.transaction_status == TransactionStatus.IDLE:
                self._con.execute("SELECT 1")  # opens the caller's transaction; psycopg would commit one of its own
            with self._con.transaction():
                [(jit, memory, enough)] = run(self._con, _SETTINGS)
                run(self._con, _SET, "off", memory if enough else "32MB")
                yield self._con
                run(self._con, _SET, jit, memory)
        except psycopg.Error as error:
            if isinstance(error, psycopg.errors.UndefinedObject) and "und-x-icu" in str(error.diag.message_primary):
                raise NbsqlError(_NO_ICU) from error
            raise failure(error, sql) from error

    def result(self, sql: str, objects: Objects) -> Any:
        with self._step(sql) as con:
            return con.cursor().execute(sql, prepare=False)

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        with self._step(sql) as con:
            return run(con, sql)

    def _types(self, sql: str) -> list[tuple[str, str, bool]]:
        """Each column's name and type, and whether that is an enum."""
        described = self.result(f"SELECT * FROM {sql} AS nbsql_source LIMIT 0", {}).description
        oids = ", ".join(str(column.type_code) for column in described)
        found = self.rows(f"SELECT oid, format_type(oid, NULL), typtype = 'e' FROM pg_type WHERE oid IN ({oids})", {})
        types = {oid: (name, enum) for oid, name, enum in found}
        return [(column.name, *types[column.type_code]) for column in described]

    def source(self, source: object, wanted: Wanted) -> Source:
        if not isinstance(source, str) or names.names_file(source) or wanted.options:
            raise NbsqlError("On PostgreSQL, a source is the name of a table or view, or a SELECT.")
        sql = names.relation(source, self.dialect)
        columns = [(name, "enum" if enum else kind) for name, kind, enum in self._types(sql)]
        return Source(sql, self.described(columns))

    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        """The rows travel in the query, as an array for each column. So a read-only connection can score."""
        select, objects = self.local.supply(name, table)
        columns = self.local.columns(f"({select})", objects)
        quoted = [identifier(column) for column, _ in columns]
        types = [(table.native_type if name == "class_label" else None) or _own_type(kind) for name, kind in columns]
        if len(table.arrow) == 1:  # which the planner writes into the expressions that use it
            texts = ", ".join(f"CAST({name} AS VARCHAR)" for name in quoted)
            [row] = self.local.rows(f"SELECT {texts} FROM ({select})", objects)
            cells = ["NULL" if cell is None else self.sql.literal(cell) for cell in row]
            return f"SELECT {', '.join(map('CAST({} AS {}) AS {}'.format, cells, types, quoted))}", {}
        escaped = r"""'"' || regexp_replace(CAST({} AS VARCHAR), '(["\\])', '\\\1', 'g') || '"'"""
        cells = [f"string_agg(coalesce({escaped.format(name)}, 'NULL'), ',' ORDER BY nbsql__i)" for name in quoted]
        [arrays] = self.local.rows(
            f"SELECT {', '.join(cells)} FROM (SELECT *, row_number() OVER () AS nbsql__i FROM ({select}))", objects
        )
        lists = map("CAST({} AS {}[])".format, [self.sql.literal("{" + (array or "") + "}") for array in arrays], types)
        # Without a FROM, the planner would keep whatever joins these rows from its workers.
        return f"SELECT * FROM unnest({', '.join(lists)}) AS nbsql_given({', '.join(quoted)})", {}

    @contextmanager
    def _copied(self, sql: str, as_tokens: bool = False) -> Iterator[tuple[str, dict[str, str]]]:
        """The query's rows in a scratch file: a DuckDB SELECT that reads them, and their own types.

        `as_tokens` makes lists and maps of the columns that a model would read as such.
        """
        types = {name: kind for name, kind, _ in self._types(f"({sql})")}
        nested = {
            name: to for name, kind in types.items() if as_tokens and (to := _NESTED.get(self.sql.column_type(kind)))
        }
        # JSON spells dates in ISO form, whatever the session's DateStyle.
        cells = [
            f"to_json({identifier(name)}) #>> '{{}}'"
            if kind.startswith(("date", "timestamp")) or name in nested
            else identifier(name)
            for name, kind in types.items()
        ]
        with tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
            path = os.path.join(folder, "rows.csv")
            copying = f"COPY (SELECT {', '.join(cells)} FROM ({sql}) AS nbsql_copied) TO STDOUT"
            copying += " (FORMAT csv, HEADER, ENCODING 'UTF8')"
            with self._step(sql) as con, open(path, "wb") as file, psycopg.Cursor(con).copy(copying) as copy:
                file.writelines(copy)
            own = {name: _TO_DUCKDB.get(kind, "VARCHAR") for name, kind in types.items()}
            as_text = _scan(path, dict.fromkeys(types, "VARCHAR"))
            own |= self._wide_decimals(as_text, [name for name, kind in types.items() if kind == "numeric"])
            casts = [
                f"TRY_CAST(TRY_CAST({identifier(name)} AS JSON) AS {kind}) AS {identifier(name)}"
                for name, kind in nested.items()
            ]
            yield (f"SELECT * REPLACE ({', '.join(casts)}) " if casts else "") + _scan(path, own), types

    def _wide_decimals(self, scan: str, numerics: list[str]) -> dict[str, str]:
        """A DECIMAL type for each numeric column that has more digits than a DOUBLE keeps, and no more than 38."""
        if not numerics:
            return {}
        cells = ", ".join(map(identifier, numerics))
        cells = f"SELECT unnest([{macros().literals(numerics)}]) AS name, unnest([{cells}]) AS cell"
        found = self.local.rows(
            f"""
            SELECT name, max(length(ltrim(split_part(cell, '.', 1), '-0'))), max(length(split_part(cell, '.', 2)))
            FROM ({cells} {scan}) GROUP BY name
            HAVING bool_and(regexp_full_match(cell, '-?[0-9.]+'))
                AND bool_or({macros().long_key("cell", "TRY_CAST(cell AS DOUBLE)", 15)} IS NOT NULL)""",
            {},
        )
        return {name: f"DECIMAL(38, {scale})" for name, whole, scale in found if whole + scale <= 38}

    def table(self, sql: str, objects: Objects) -> Table:
        with self._copied(sql, as_tokens=True) as (select, types):
            native, table = types.get("class_label"), self.local.table(select, {})
            if native == "numeric" and table.label_type == "DOUBLE" and {"part", "value"} <= set(types):
                long = macros().long_key("value", "class_label", 17)
                if self.local.rows(f"SELECT count({long}) FROM ({select}) WHERE part = 'class'", {})[0][0]:
                    raise NbsqlError("The label has more than 38 digits. Cast it to text.")
            return replace(table, native_type="text" if native == "character" else native)

    def tables_read(self, sql: str, objects: Objects) -> frozenset[str]:
        with self._step(sql) as con:
            return inputs.tables_read(con, sql)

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


def _scan(path: str, types: dict[str, str]) -> str:
    columns = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in types.items())
    options = "header = true, auto_detect = false, allow_quoted_nulls = false, "
    options += "quote = '\"', escape = '\"', new_line = '\\n'"
    return f"FROM read_csv({literal(path)}, {options}, max_line_size = 100000000, columns = {{{columns}}})"


def _own_type(kind: str) -> str:
    if kind in _FROM_DUCKDB:
        return _FROM_DUCKDB[kind]
    if kind.startswith("TIMESTAMP"):
        return "timestamp"
    return "numeric" if kind.startswith("DECIMAL") or kind.endswith(("INT", "INTEGER")) else "text"
