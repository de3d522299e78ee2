"""Engines run rendered SQL where the data is."""

import os
from dataclasses import replace
from typing import Any

import duckdb

from nbsql.engines.base import Destination, Objects, Source, Spreadsheet, Table, Target
from nbsql.engines.duck import DuckDB
from nbsql.engines.duck.guests import Host
from nbsql.engines.names import is_query, names_file, quoted, table_name
from nbsql.engines.output import check_not_input, file_place
from nbsql.engines.remote import Remote
from nbsql.errors import NbsqlError, warn
from nbsql.files import Wanted

__all__ = ["Engine", "Objects", "Source", "Table", "Target", "Wanted", "connect", "deliver", "is_query", "names_file"]

Engine = DuckDB | Remote  # a Runner that has `local`: the DuckDB in which arithmetic on the model itself is done


def connect(con: Any, source: object = None) -> Engine:
    """The engine for a connection. A Spark DataFrame brings its own."""
    if isinstance(con, Engine):
        return con
    if con is None and _classes(source, "pyspark"):
        con = getattr(source, "sparkSession", None)
    if _classes(con, "dbt"):  # dbt-duckdb's wrappers pass every method on to the connection
        con = getattr(getattr(con, "sql", None), "__self__", con)
    if con is None or isinstance(con, duckdb.DuckDBPyConnection):
        return Host(con)
    if "Connection" in _classes(con, "psycopg"):
        from nbsql.engines.postgres import Postgres

        return Postgres(con)
    if _classes(con, "pyspark") and hasattr(con, "createDataFrame"):
        from nbsql.engines.spark import Spark

        return Spark(con)
    if "Connection" in _classes(con, "trino"):
        from nbsql.engines.trino import Trino

        return Trino(con)
    raise NbsqlError(
        f"con must be a SparkSession, or a connection of duckdb, psycopg or trino, not {type(con).__name__}."
    )


def _classes(value: object, package: str) -> set[str]:
    """The value's classes that come from a package, which need not be installed."""
    return {kind.__name__ for kind in type(value).__mro__ if kind.__module__.partition(".")[0] == package}


def deliver(
    engine: Engine,
    sql: str,
    objects: Objects,
    into: Target | Destination | None,
    spreadsheet: Spreadsheet | None,
    inputs: frozenset[str],
) -> Any:
    """The query's result, or None once it is written to `into`, which must not be among the places `inputs`."""
    if into is None:
        return engine.result(sql, objects)
    if not isinstance(into, Destination) and names_file(into):
        path = os.fspath(into)
        check_not_input([file_place(path)], path, inputs)
        return engine.write_file(sql, objects, path, spreadsheet)
    table = into if isinstance(into, Destination) else destination(engine, into)
    check_not_input([table.place, *table.parts], table.given, inputs)
    engine.write_table(sql, objects, table.name)
    name = table_name(table.given, engine.dialect)
    if len(name) == 1 and table.place not in engine.tables_read(quoted(name, engine.dialect), {}):
        hidden = "but a temporary table or view hides it. Until that is dropped"
        warn(f'Wrote {table.name}, {hidden}, "{table.given}" means it.')
    return None


def destination(engine: Engine, into: object) -> Destination:
    if not isinstance(into, str) or not into:
        raise NbsqlError("into must be a file's path or a table's name.")
    return replace(engine.destination(table_name(into, engine.dialect)), given=into)
