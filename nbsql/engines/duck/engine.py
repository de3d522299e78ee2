"""Running queries on a DuckDB connection, and reading its sources."""

import builtins
import os
import re
import sys
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, suppress
from functools import cache, partial
from types import FunctionType
from typing import Any, TypeVar

import duckdb
import nanoarrow

from nbsql import files
from nbsql.engines import names
from nbsql.engines.base import Destination, Name, Objects, Runner, Source, Spreadsheet, Table, failure, unique
from nbsql.engines.duck import records, tables
from nbsql.engines.duck.arrow import NO_ROWS, Fetched, Holder, columns_of, portable, table_of
from nbsql.engines.duck.frames import categories, nested_columns, scannable
from nbsql.engines.duck.session import Session, turn
from nbsql.engines.duck.version import OLD
from nbsql.engines.duck.waiting import interruptibly
from nbsql.engines.output import copy_options, file_place, file_places, replacing
from nbsql.errors import NbsqlError, OutOfMemory, is_watched
from nbsql.files import Wanted
from nbsql.render import literal

T = TypeVar("T")

_PARQUET = "SELECT * FROM read_parquet("
_TINY = 2000  # rows, up to which optimising a query on them takes longer than it saves
_LONG = 2000  # characters, from which a query takes longer to plan again than its result does to hold
_NO_LONE_SELECT = re.compile(r"^EXPLAIN|\bPIVOT", re.IGNORECASE)  # a user's PIVOT may stand for several statements


@contextmanager
def translating(sql: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        # The second comes while DuckDB is calling Python for Arrow data.
        if isinstance(error, duckdb.InterruptException) or "failed: KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from error
        raise failure(error, sql) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from error
        raise


def seeing(objects: Objects, method: Callable[..., T], *arguments: str) -> T:
    """Calls one of DuckDB's own methods, so that the query can name the objects and its relation keeps them alive.

    DuckDB finds Python objects among its caller's variables. This gives it a caller that has ours and no others.
    """
    variables = {**objects, "__builtins__": builtins}  # without which DuckDB 1.5 cannot import what it looks with
    caller: Callable[[Callable[[], T]], T] = FunctionType((lambda nbsql_call: nbsql_call()).__code__, variables)
    return caller(partial(method, *arguments))


@contextmanager
def _registered(con: duckdb.DuckDBPyConnection, objects: Objects) -> Iterator[None]:
    try:
        for name, value in objects.items():
            con.register(name, value)
        yield
    finally:
        for name in objects:
            with suppress(duckdb.Error):  # a failed transaction takes them away itself
                con.unregister(name)


def unprintable(path: str) -> NbsqlError:
    return NbsqlError(
        f"{path} can be read only through a temporary copy, which a printed query cannot use. "
        "Save it as Parquet or as a plain UTF-8 CSV file, or load it into a table."
    )


class DuckDB(Runner):
    dialect = "duckdb"
    keeps_order = True
    prints = False  # its queries are shown, to be run after this process has ended

    def __init__(self, con: duckdb.DuckDBPyConnection | None = None) -> None:
        self._session = Session(con)
        self._registers = False  # the connection does not let a query name a Python object
        if self._session.at_home:
            self._session.settings = dict(self.ask(self.sql.duck_connection_settings()))
            # DuckDB draws its progress bar even into a pipe.
            if self._session.settings.pop("bar") == "true" and con is None and not is_watched(sys.stdout):
                self.execute("SET enable_progress_bar_print = false", {})
            if self._session.settings.pop("string views") == "true":  # which crash nanoarrow
                raise NbsqlError("nbsql cannot use a connection with produce_arrow_string_view set. RESET it.")

    @property
    def con(self) -> duckdb.DuckDBPyConnection:
        return self._session.here

    @property
    def local(self) -> "DuckDB":
        return self

    def near(self, source: object) -> "DuckDB":
        """The engine that can read this source."""
        return self

    def _run(self, sql: str, objects: Objects, take: Callable[[Any], T]) -> T:
        """What `take` makes of the query's relation."""
        return self._run_by(self.con, self.con.sql, sql, objects, take)

    def planned_once(self, sql: str) -> str:
        """A SELECT is planned for its relation and again to be read, but a CALL runs at once and holds its rows."""
        if OLD or len(sql) < _LONG or _NO_LONE_SELECT.search(sql):
            return sql
        return f"CALL query({literal(sql)})"

    def figures(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        """The rows of a query on the objects alone. A relation is planned twice, so this goes through a cursor."""
        if OLD:  # which needs a relation, as in _held
            return self.rows(sql, objects)
        with self.con.cursor() as cursor:
            if sum(map(len, objects.values())) <= _TINY:
                with suppress(duckdb.Error):  # the configuration may be locked
                    cursor.execute("SET SESSION enable_optimizer = false")
            return self._run_by(cursor, cursor.execute, sql, objects, duckdb.DuckDBPyConnection.fetchall)

    def _run_by(
        self, con: Any, method: Callable[[str], Any], sql: str, objects: Objects, take: Callable[[Any], T]
    ) -> T:
        def work() -> T:
            if not self._registers:
                try:
                    return take(seeing(objects, method, sql))
                except duckdb.CatalogException:
                    if not objects or con.sql(self.sql.duck_sees_objects()).fetchall()[0][0]:
                        raise
                    self._registers = True
            with _registered(con, objects):
                return take(method(sql))

        with turn(con), translating(sql):
            try:
                return interruptibly(con, work)
            except duckdb.OutOfMemoryException as error:
                failed = OutOfMemory(f"This needs more memory than {self.memory()[1]}")
                failed.sql = sql
                raise failed from error

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self.rows(sql, {})

    def ask_aside(self, sql: str) -> list[tuple[Any, ...]]:
        """On a cursor, where a failure cannot abort the caller's transaction. It raises DuckDB's own errors."""
        with self.con.cursor() as cursor:
            return interruptibly(cursor, lambda: cursor.execute(sql).fetchall())

    def memory(self) -> tuple[int, str]:
        """The memory limit in bytes, and the end of a message that names it, even after the transaction has failed."""
        [(shown, size)] = self.ask_aside("SELECT current_setting('memory_limit') AS own, parse_formatted_bytes(own)")
        remedy = "Raise memory_limit (--memory-limit), or use fewer threads or columns."
        return size, f"DuckDB's memory limit of {shown} ({size / 1e6:,.0f} MB) allows. {remedy}"

    def execute(self, sql: str, objects: Objects) -> Any:
        """Runs a statement, or gives a query's relation, which can be read only if `result` would give it."""
        return self._run(sql, objects, lambda relation: relation)

    def result(self, sql: str, objects: Objects) -> Any:
        relation = self.execute(sql, objects)
        return self._computed(sql, objects) if self._registers and objects else relation

    def _computed(self, sql: str, objects: Objects) -> Any:
        """The query's rows, fetched now, as a relation that this thread can read later."""
        columns = self.columns(f"({sql})", objects)
        fetched = Fetched(self.table(f"SELECT {portable(columns)} FROM ({sql})", objects).arrow, columns)
        with translating(sql):
            return fetched.relation(self._session.here)

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        return self._run(self.planned_once(sql), objects, duckdb.DuckDBPyRelation.fetchall)

    def table(self, sql: str, objects: Objects) -> Table:
        if not OLD:
            return self._run(sql, objects, table_of)
        # Without pyarrow, DuckDB 1.5 can only stream a result, and a stream that reads Python objects deadlocks.
        with self.holding(sql, objects) as name:
            return self._run(f"FROM {name}", {}, table_of)

    @contextmanager
    def holding(self, sql: str, objects: Objects) -> Iterator[str]:
        """The name of a temporary table of the query's rows. Unlike Arrow data, it spills under a memory limit."""
        name = unique("nbsql_held")
        sql, objects = self._held(sql, objects)
        self.execute(f"CREATE TEMP TABLE {name} AS {sql}", objects)
        try:
            yield name
        finally:
            with suppress(NbsqlError):  # a failed transaction takes it away itself
                self.execute(f"DROP TABLE {name}", {})

    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        typed = f" REPLACE (CAST(class_label AS {table.label_type}) AS class_label)" if table.label_type else ""
        return f"SELECT *{typed} FROM {name}_data", {f"{name}_data": table.arrow}

    def columns(self, sql: str, objects: Objects) -> list[tuple[str, str]]:
        return self._run(f"SELECT * FROM {sql}", objects, columns_of)

    def source(self, source: object, wanted: Wanted) -> Source:
        if isinstance(source, str | os.PathLike) and names.names_file(source):
            return self._file(os.fspath(source), wanted)
        if wanted.options:
            raise NbsqlError(f"{next(iter(wanted.options))} applies to files only.")
        if records.is_records(source):
            source = self._bound(*records.query(source, wanted))
        return self._named(source) if isinstance(source, str) else self._frame(source, wanted)

    def _bound(self, sql: str, parameters: list[Any]) -> Any:
        """The rows of a query of its parameters alone, as Arrow data."""
        with self.con.cursor() as cursor, translating(sql):
            cursor.execute(f"CREATE TEMP TABLE nbsql_records AS {sql}", parameters)
            return nanoarrow.Array(cursor.table("nbsql_records").__arrow_c_stream__())

    def _file(self, path: str, wanted: Wanted) -> Source:
        with translating(path):
            select, as_typed, copies = files.read(self.ask_aside, path, wanted)
            columns = self.columns(f"({select})", {})
            texts = files.with_unmarked_text(self.ask_aside, select, columns) if select.startswith(_PARQUET) else select
            if texts != select:
                select, columns = texts, self.columns(f"({texts})", {})
        if copies and self.prints:
            raise unprintable(path)
        # Parquet numbers its own rows, which keeps a scan parallel; row_number() would put it on one thread.
        sql = select.removeprefix("SELECT * FROM ") if select.startswith(_PARQUET) else f"({select})"
        columns = [column for column in columns if column[0] not in as_typed.values()]
        numbered = select.startswith(_PARQUET) and not _has(columns, "file_index", "file_row_number")
        row_id = self.sql.parquet_row_id() if numbered else None
        places = file_places(path)
        # A relation keeps alive the tables that its query names, so an empty table keeps the copies.
        objects = {unique("nbsql_copies"): Holder(NO_ROWS, keeps=copies)} if copies else {}
        for name in objects:  # typeof is a constant, so the plan does not change
            sql = f"(SELECT * FROM {sql} WHERE typeof((FROM {name})) IS NOT NULL)"
        return Source(
            sql, self.described(columns), objects, row_id, trace=lambda: places, is_file=True, as_typed=as_typed
        )

    def _named(self, text: str) -> Source:
        sql = names.relation(text, self.dialect)
        try:
            # The last rowid is the source's if it has one, as a table does, and otherwise the alias before it.
            *columns, _, (_, rowid) = self._run(f"SELECT *, false AS rowid, rowid AS own FROM {sql}", {}, columns_of)
        except NbsqlError as error:
            if os.path.isdir(text):
                raise NbsqlError(f'{error} To read the folder, write "{text}/".') from error
            raise
        stored = self._must_be_stored(sql, {})
        if rowid != "BOOLEAN" and not _has(columns, "rowid") and not stored:
            return Source(sql, self.described(columns), row_id="nbsql_source.rowid")
        trace = cache(lambda: tables.files_behind(self.ask, f"SELECT * FROM {sql}"))
        in_order = rowid != "BOOLEAN" or _has(columns, "rowid")
        return Source(sql, self.described(columns), trace=trace, may_change=stored, in_fixed_order=in_order)

    def _must_be_stored(self, sql: str, objects: Objects) -> bool:
        """Whether DuckDB 1.5 needs these rows stored. It fails when it copies a scan of SQLite to each use of a CTE."""
        if not OLD:
            return False
        if not tables.can_explain(sql):
            return True
        plans = self.rows(self.sql.plan_of(f"SELECT * FROM {sql}"), objects)
        return any(self.sql.sqlite_scan() in plan for _, plan in plans)

    def _frame(self, frame: Any, wanted: Wanted) -> Source:
        name = unique("nbsql_rows")
        if isinstance(frame, duckdb.DuckDBPyRelation):
            trace = cache(lambda: tables.files_behind(self.ask, frame.sql_query()))
            may_change = self._must_be_stored(name, {name: frame})
            return self.opened(name, {name: frame}, trace=trace, may_change=may_change, in_fixed_order=False)
        rows = scannable(frame, lambda stream: self.table(f"FROM {name}", {name: stream}).arrow)
        held = rows.rows if isinstance(rows, Holder) else rows
        size = len(held) if isinstance(held, Sized) else None
        sql, objects = name, {name: rows}
        if nested := nested_columns(frame, wanted):
            typed, rest = unique("nbsql_nested"), rows.set_axis(list(map(str, rows.columns)), axis=1)
            rest[list(nested)] = 0  # holds their places
            sql = self.sql.with_columns_from(name, typed, list(nested))
            objects = {name: rest, typed: self._bound(*records.query(nested, wanted))}
        return self.opened(sql, objects, size=size, categories=categories(frame))

    def tables_read(self, sql: str, objects: Objects) -> frozenset[str]:
        frame = objects.get(sql)
        if frame is not None and not isinstance(frame, duckdb.DuckDBPyRelation):
            return frozenset()
        query = f"SELECT * FROM {sql}" if frame is None else frame.sql_query()
        return tables.read_by(partial(self.rows, objects=objects), sql, query)

    def destination(self, name: Name) -> Destination:
        return Destination(names.quoted(name, self.dialect), tables.place_for(self.ask, name))

    def _held(self, sql: str, objects: Objects) -> tuple[str, Objects]:
        """The query, fit to go inside a statement that writes.

        DuckDB 1.5 can free the scanner of a Python object while it plans such a statement, and crash. A relation
        keeps its scanners alive, and so does a registered name.
        """
        if OLD and objects:
            held = self.execute(sql, objects)
            return (sql, objects) if self._registers else ("FROM nbsql_held", {"nbsql_held": held})
        return sql, objects

    def write_table(self, sql: str, objects: Objects, name: str) -> None:
        sql, objects = self._held(sql, objects)
        self.execute(f"CREATE OR REPLACE TABLE {name} AS {sql}", objects)

    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: Spreadsheet | None) -> None:
        options = copy_options(path)
        if spreadsheet:
            columns = self.columns(f"({sql})", objects)
            formula = self.sql.formula_pattern(spreadsheet.every_sign)
            headers = [f"'{name}" if re.match(formula, name) else name for name, _ in columns]
            sql = self.sql.without_formulas(sql, columns, headers, formula, spreadsheet.numbers)
        sql, objects = self._held(sql, objects)
        if "://" in file_place(path):  # an object store shows an object only once it is whole
            self.execute(f"COPY ({sql}) TO {literal(path)} ({options})", objects)
            return
        with replacing(path) as scratch:
            self.execute(f"COPY ({sql}) TO {literal(scratch)} ({options}, USE_TMP_FILE false)", objects)


def _has(columns: list[tuple[str, str]], *sought: str) -> bool:
    return any(name.lower() in sought for name, _ in columns)
