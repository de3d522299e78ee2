"""Which DuckDB connection reads a source, where the model's own connection or cursor would not read it rightly."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import duckdb

from nbsql.engines import names
from nbsql.engines.base import Objects
from nbsql.engines.duck import tables
from nbsql.engines.duck.engine import DuckDB, seeing, translating
from nbsql.engines.duck.version import OLD
from nbsql.errors import NbsqlError

T = TypeVar("T")

_BORROWED = "nbsql_borrowed"  # the view that a relation makes of itself to run a query
_PATIENCE = 60  # seconds to wait for a connection that its own thread is using


class Host(DuckDB):
    """The user's connection, which hands such a source to a guest."""

    def near(self, source: object) -> DuckDB:
        if isinstance(source, duckdb.DuckDBPyRelation):
            try:
                self.columns("nbsql_rows", {"nbsql_rows": source})
            except NbsqlError:
                return Borrowed(source, self)
        elif isinstance(source, str) and not self._session.at_home and not names.names_file(source):
            shared = Shared(self)
            return self if shared.agrees_with_cursor(source) else shared
        return self


class _Guest(Host):
    """Runs queries on another connection than the one where `home` does arithmetic on the model."""

    def __init__(self, home: DuckDB) -> None:
        self._home, self._session, self._registers = home, home._session, False

    @property
    def local(self) -> DuckDB:
        return self._home


class Shared(_Guest):
    """The given connection itself, used from another thread because only it can tell what a source means."""

    @property
    def con(self) -> duckdb.DuckDBPyConnection:
        return self._session.given

    def agrees_with_cursor(self, source: str) -> bool:
        """False if the source depends on a variable, a temporary object or an open transaction."""
        query = f"SELECT * FROM {names.relation(source, self.dialect)}"
        self._session.settings = dict(self.ask(self.sql.duck_cursor_settings()))
        # Outside a transaction, each statement has a number of its own.
        if self.ask("SELECT txid_current()") == self.ask("SELECT txid_current()"):
            return False
        own = tables.bound_plan(self.ask, query)
        same_plan = own is not None and own == tables.bound_plan(self._home.ask, query)
        return same_plan and self._session.settings == dict(self._home.ask(self.sql.duck_cursor_settings()))

    def _run(self, sql: str, objects: Objects, take: Callable[[Any], T]) -> T:
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return super()._run(sql, objects, take)
            except NbsqlError as error:
                if type(error.__cause__).__name__ != "ResourceInUseException" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def result(self, sql: str, objects: Objects) -> Any:
        return self._computed(sql, objects)


class Borrowed(_Guest):
    """The connection of a relation that the model's own connection cannot read. DuckDB offers no other way to it."""

    def __init__(self, relation: Any, home: DuckDB) -> None:
        super().__init__(home)
        self._relation = relation

    def planned_once(self, sql: str) -> str:
        return sql  # a relation gives the rows only of a SELECT

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        query = sql.removeprefix(self.sql.plan_of(""))
        if OLD and query != sql:  # DuckDB 1.5 drops the rows of an EXPLAIN here, but a relation can draw its own plan
            return [(tables.DRAWN_PLAN, self._run(query, objects, duckdb.DuckDBPyRelation.explain))]
        return super().rows(sql, objects)

    def _run(self, sql: str, objects: Objects, take: Callable[[Any], T]) -> T:
        with translating(sql):
            try:
                relation = seeing(objects, self._relation.query, _BORROWED, sql)
            except duckdb.CatalogException as error:
                if not objects or self._relation.query(_BORROWED, self.sql.duck_sees_objects()).fetchall()[0][0]:
                    raise
                raise NbsqlError("This relation's connection is locked down. Pass that connection as con.") from error
            finally:
                self._relation.query(_BORROWED, f"DROP VIEW IF EXISTS {_BORROWED}")
            return take(relation)
