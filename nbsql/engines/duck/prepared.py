"""Queries on a few rows in memory, which take DuckDB longer to plan than to run.

DuckDB keeps a prepared statement's plan only if it reads no table or view. So all that it reads comes as Arrow data,
through holders that are filled anew for each run.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import nanoarrow

from nbsql.engines.base import Objects, Source
from nbsql.engines.duck.arrow import Fetched, Holder
from nbsql.engines.duck.engine import DuckDB, seeing, translating
from nbsql.engines.duck.version import OLD

T = TypeVar("T")

MOST_ROWS = 1000
_MOST_STATEMENTS = 8  # for each thread
_ROWS = "nbsql_few_rows"


class Prepared(DuckDB):
    """Runs queries that read only their objects, and gives results that are already computed."""

    def __init__(self, home: DuckDB, layout: Hashable) -> None:
        """Queries of equal text and `layout` must have objects of equal Arrow types."""
        self._session, self._registers, self.layout = home._session, False, layout

    @classmethod
    def taking(cls, home: DuckDB, source: Source, model: Hashable) -> tuple["Prepared", Source] | None:
        """An engine for a small frame or file and the tables of one model, and the rows as that engine reads them."""
        # A frame has several objects if its columns of dicts are held apart.
        is_small_frame = source.size is not None and source.size <= MOST_ROWS and len(source.objects) == 1
        if OLD or home._registers or not (is_small_frame or source.is_file):
            return None
        rows: Any = source.objects.get(source.sql)
        schema, sql = rows.schema if type(rows).__module__.startswith("pyarrow") else None, _ROWS
        if schema is None and not isinstance(rows, nanoarrow.Array):  # which DuckDB made, and so laid out by its types
            fetched = home._run(f"FROM {source.sql} LIMIT {MOST_ROWS + 1}", source.objects, Fetched.of)
            rows, sql = fetched.arrow, f"(SELECT {fetched.typed} FROM {_ROWS})"
        if len(rows) > MOST_ROWS:
            return None
        layout = model, sql, tuple(source.columns.values()), schema and schema.serialize().to_pybytes()
        return cls(home, layout), replace(source, sql=sql, objects={_ROWS: rows}, row_id=None, size=len(rows))

    def planned_once(self, sql: str) -> str:
        return sql  # as all are here

    def _run(self, sql: str, objects: Objects, take: Callable[[Any], T]) -> T:
        statements, key = self._session.statements, (self.layout, sql)
        known = statements.pop(key, None)
        with translating(sql):
            cursor, holders = known or (self.con.cursor(), {name: Holder() for name in objects})
        try:
            for name, holder in holders.items():
                holder.rows = objects[name]
            if not known:
                with translating(sql):
                    seeing(holders, cursor.execute, f"PREPARE nbsql_statement AS {sql}")
            result = self._run_by(cursor, cursor.sql, "EXECUTE nbsql_statement", holders, take)
        finally:
            for holder in holders.values():
                holder.rows = None
        statements[key] = cursor, holders
        if len(statements) > _MOST_STATEMENTS:
            del statements[next(iter(statements))]
        return result

    def result(self, sql: str, objects: Objects) -> Any:
        fetched = self._run(sql, objects, Fetched.of)
        with translating(sql):
            return fetched.relation(self.con)
