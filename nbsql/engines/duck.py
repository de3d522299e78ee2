"""DuckDB: the default engine, and the one that does arithmetic on models for the others."""

import os
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import duckdb
import nanoarrow

from nbsql import files
from nbsql.engines import names_file
from nbsql.engines.base import Engine, Objects, Source, Table, Wanted, failure
from nbsql.engines.frames import scannable
from nbsql.engines.output import copy_options, file_places, replacing
from nbsql.errors import NbsqlError
from nbsql.quoting import identifier, literal
from nbsql.waiting import interruptibly

T = TypeVar("T")

_OLD = duckdb.__version__.startswith("1.")
_PARQUET = "SELECT * FROM read_parquet("
_HELD_AS_TEXT = ("ENUM", "UUID", "HUGEINT", "UHUGEINT", "BIT", "BIGNUM", "TIME WITH")


@contextmanager
def _translating(sql: str) -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        if "failed: KeyboardInterrupt" in str(error):  # while DuckDB was calling Python for Arrow data
            raise KeyboardInterrupt from error
        raise failure(error, sql) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from error
        raise


class DuckDB(Engine):
    dialect = "duckdb"
    keeps_order = True

    def __init__(self, con: Any = None) -> None:
        if con is not None and not isinstance(con, duckdb.DuckDBPyConnection):
            raise NbsqlError(f"con must be a DuckDB connection, not {type(con).__name__}.")
        self._con = con or duckdb.default_connection()
        self._owner = threading.current_thread() if con else threading.main_thread()
        self._cursors = threading.local()
        self._lock = threading.Lock()
        self._search_path = ""
        if self._owner is threading.current_thread():
            settings = "SELECT current_setting('search_path'), current_setting('produce_arrow_string_view')"
            self._search_path, string_views = self.rows(settings, {})[0]
            if string_views:  # which crash nanoarrow
                raise NbsqlError("nbsql cannot use a connection with produce_arrow_string_view set. RESET it.")

    @property
    def con(self) -> duckdb.DuckDBPyConnection:
        """A connection holds one result at a time, so other threads each get a cursor of their own."""
        if threading.current_thread() is self._owner:
            return self._con
        if not hasattr(self._cursors, "con"):
            self._cursors.con = self._con.cursor()
            if self._search_path:
                self._cursors.con.execute(f"SET search_path = {literal(self._search_path)}")
        cursor: duckdb.DuckDBPyConnection = self._cursors.con
        return cursor

    @property
    def local(self) -> "DuckDB":
        return self

    def near(self, source: object) -> "DuckDB":
        if isinstance(source, duckdb.DuckDBPyRelation):
            try:
                self.result("FROM nbsql_rows", {"nbsql_rows": source})
            except NbsqlError:
                return _Borrowed(source, self)
        return self

    def _run(self, sql: str, objects: Objects, take: Callable[[Any], T]) -> T:
        """What `take` makes of the query's relation."""
        # DuckDB finds Python objects among its caller's variables. This gives it a caller that has ours and no others.
        names = {**objects, "nbsql_con": self.con, "nbsql_sql": sql}
        with _translating(sql):
            return interruptibly(self.con, lambda: take(eval("nbsql_con.sql(nbsql_sql)", names)))

    def result(self, sql: str, objects: Objects) -> Any:
        return self._run(sql, objects, lambda relation: relation)

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        return self._run(sql, objects, duckdb.DuckDBPyRelation.fetchall)

    def table(self, sql: str, objects: Objects) -> Table:
        if not _OLD:
            return self._run(sql, objects, _table)
        # Without pyarrow, DuckDB 1.5 can only stream a result, and a stream that reads Python objects deadlocks.
        name = f"nbsql_fetched_{secrets.token_hex(4)}"
        sql, objects = self._held(sql, objects)
        self.result(f"CREATE TEMP TABLE {name} AS {sql}", objects)
        try:
            return self._run(f"FROM {name}", {}, _table)
        finally:
            self.result(f"DROP TABLE {name}", {})

    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        typed = f" REPLACE (CAST(class_label AS {table.label_type}) AS class_label)" if table.label_type else ""
        return f"SELECT *{typed} FROM {name}_data", {f"{name}_data": table.arrow}

    def columns(self, sql: str, objects: Objects) -> list[tuple[str, str]]:
        relation = self.result(f"SELECT * FROM {sql}", objects)
        return [(name, str(kind)) for name, kind in zip(relation.columns, relation.types, strict=True)]

    def source(self, source: object, wanted: Wanted) -> Source:
        if isinstance(source, str | os.PathLike) and names_file(source):
            return self._file(os.fspath(source), wanted)
        if wanted.options:
            raise NbsqlError(f"{next(iter(wanted.options))} applies to files only.")
        if isinstance(source, str):
            return self._named(source)
        return self._frame(source)

    def _file(self, path: str, wanted: Wanted) -> Source:
        with _translating(path):
            select = files.read(self.con, path, wanted.options, wanted.types, wanted.used)
        # Parquet numbers its own rows, which keeps a scan parallel; row_number() would put it on one thread.
        sql = select.removeprefix("SELECT * FROM ") if select.startswith(_PARQUET) else f"({select})"
        columns = self.columns(sql, {})
        numbered = select.startswith(_PARQUET) and not _has(columns, "file_index", "file_row_number")
        row_id = self.sql.parquet_row_id() if numbered else None
        return Source(sql, columns, row_id=row_id, places=file_places(path), is_file=True)

    def _named(self, text: str) -> Source:
        sql, places = self.relation(text)
        try:
            columns = self.columns(sql, {})
        except NbsqlError as error:
            if os.path.isdir(text):
                raise NbsqlError(f'{error} To read the folder, write "{text}/".') from error
            if self.con is self._con:
                raise
            with self._lock:  # a temporary table, which only the connection itself can see
                return self._frame(DuckDB(self._con).table(f"FROM {sql}", {}).arrow)
        try:
            self.result(f"SELECT rowid FROM {sql}", {})
        except NbsqlError:
            return self._traced(Source(sql, columns, places=places), f"SELECT * FROM {sql}")
        return Source(sql, columns, row_id=None if _has(columns, "rowid") else "nbsql_source.rowid", places=places)

    def _frame(self, frame: Any) -> Source:
        name = f"nbsql_rows_{secrets.token_hex(4)}"
        if isinstance(frame, duckdb.DuckDBPyRelation):
            return self._traced(Source(name, self.columns(name, {name: frame}), {name: frame}), frame.sql_query())
        objects = {name: scannable(frame, lambda stream: self.table(f"FROM {name}", {name: stream}).arrow)}
        return Source(name, self.columns(name, objects), objects)

    def _traced(self, source: Source, query: str) -> Source:
        """Adds what a query reads, and whether it draws rows at random, looking through views."""
        from nbsql.engines import names

        views = self.rows("SELECT lower(view_name), sql FROM duckdb_views() WHERE NOT internal", {})
        texts, places = [query], set(source.places)
        for text in texts:
            places |= names.read_by(text, self.dialect)
            named = (sql for view, sql in views if any(place.endswith(identifier(view)) for place in places))
            texts += [sql for sql in named if sql not in texts]
        random = any(map(names.draws_at_random, texts))
        return replace(source, places=frozenset(places), in_fixed_order=False, random=random)

    def _held(self, sql: str, objects: Objects) -> tuple[str, Objects]:
        """The query, fit to go inside a statement that writes.

        DuckDB 1.5 can free the scanner of a Python object while it plans such a statement, and crash. A relation
        keeps its scanners alive.
        """
        if _OLD and objects:
            return "FROM nbsql_held", {"nbsql_held": self.result(sql, objects)}
        return sql, objects

    def write_table(self, sql: str, objects: Objects, name: str) -> None:
        sql, objects = self._held(sql, objects)
        self.result(f"CREATE OR REPLACE TABLE {name} AS {sql}", objects)

    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: bool) -> None:
        options = copy_options(path, spreadsheet)
        if spreadsheet:
            sql = f"SELECT {', '.join(_as_text(*column) for column in self.columns(f'({sql})', objects))} FROM ({sql})"
        sql, objects = self._held(sql, objects)
        if "://" in path:  # an object store shows an object only once it is whole
            self.result(f"COPY ({sql}) TO {literal(path)} ({options})", objects)
            return
        with replacing(path) as scratch:
            self.result(f"COPY ({sql}) TO {literal(scratch)} ({options}, USE_TMP_FILE false)", objects)


class _Borrowed(DuckDB):
    """The connection of a relation that the model's own connection cannot read. DuckDB offers no other way to it."""

    def __init__(self, relation: duckdb.DuckDBPyRelation, home: DuckDB) -> None:
        self._relation, self._home = relation, home

    @property
    def local(self) -> DuckDB:
        return self._home

    def _run(self, sql: str, objects: Objects, take: Callable[[Any], T]) -> T:
        names = {**objects, "nbsql_relation": self._relation, "nbsql_sql": sql}
        with _translating(sql):
            try:
                relation = eval("nbsql_relation.query('nbsql_borrowed', nbsql_sql)", names)
            finally:
                self._relation.query("nbsql_borrowed", "DROP VIEW IF EXISTS nbsql_borrowed")
            return take(relation)


def _table(relation: Any) -> Table:
    label_type = dict(zip(relation.columns, map(str, relation.types), strict=True)).get("class_label")
    if label_type and label_type.startswith(_HELD_AS_TEXT):
        relation = relation.project("* REPLACE (CAST(class_label AS VARCHAR) AS class_label)")
    if not _OLD:  # run to the end first: inside an Arrow stream, an error loses its type
        relation = relation.materialize()
    return Table(nanoarrow.Array(relation.__arrow_c_stream__()), label_type)


def _has(columns: list[tuple[str, str]], *names: str) -> bool:
    return any(name.lower() in names for name, _ in columns)


def _as_text(name: str, kind: str) -> str:
    """A column whose cells and header a spreadsheet will not take for formulas."""
    cell = identifier(name)
    if kind.startswith(("VARCHAR", "ENUM", "JSON", "BLOB")):
        cell = f"regexp_replace(CAST({cell} AS VARCHAR), '^(\\s*[-=+@]|[\\t\\r])', '''\\1')"
    header = f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
    return f"{cell} AS {identifier(header)}"
