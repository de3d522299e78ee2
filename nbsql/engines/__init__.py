"""Engines run rendered SQL where the data is."""

import os
import re
from typing import Any

from nbsql.engines.base import Engine, Objects, Source, Table, Target, Wanted
from nbsql.errors import NbsqlError
from nbsql.files import is_path

__all__ = ["Engine", "Objects", "Source", "Table", "Target", "Wanted", "connect", "deliver", "is_query", "names_file"]


def connect(con: object, source: object = None) -> Engine:
    """The engine for a connection. A Spark DataFrame brings its own."""
    if isinstance(con, Engine):
        return con
    if con is None and _package(source) == "pyspark":
        con = getattr(source, "sparkSession", None)
    if con is None or _package(con) in ("duckdb", "_duckdb"):
        from nbsql.engines.duck import DuckDB

        return DuckDB(con)
    if _package(con) == "psycopg":
        from nbsql.engines.postgres import Postgres

        return Postgres(con)
    if _package(con) == "pyspark":
        from nbsql.engines.spark import Spark

        return Spark(con)
    raise NbsqlError(
        f"con must be a DuckDB connection, a SparkSession or a psycopg connection, not {type(con).__name__}."
    )


def _package(value: object) -> str | None:
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((name for name in packages if name in ("duckdb", "_duckdb", "psycopg", "pyspark")), None)


def is_query(text: str) -> bool:
    return bool(re.match(r"\s*\(?\s*(select|from|with)\s", text, re.IGNORECASE)) and not os.path.exists(text)


def names_file(target: object) -> bool:
    return isinstance(target, os.PathLike) or (isinstance(target, str) and not is_query(target) and is_path(target))


def deliver(
    engine: Engine, sql: str, objects: Objects, into: Target | None, spreadsheet: bool, inputs: frozenset[str]
) -> Any:
    """The query's result, or None once it is written to `into`."""
    if spreadsheet and not names_file(into):
        raise NbsqlError("spreadsheet applies to CSV and TSV files only.")
    if into is None:
        return engine.result(sql, objects)
    if not isinstance(into, str | os.PathLike) or not os.fspath(into):
        raise NbsqlError("into must be a file's path or a table's name.")
    text = os.fspath(into)
    if names_file(into):
        check_not_input(os.path.realpath(os.path.expanduser(text)), text, inputs)
        engine.write_file(sql, objects, text, spreadsheet)
    else:
        from nbsql.engines import names

        name = names.table_name(text, engine.dialect)
        check_not_input(names.place(name), text, inputs)
        engine.write_table(sql, objects, name)
    return None


def check_not_input(place: str, shown: str, inputs: frozenset[str]) -> None:
    if place in inputs:
        raise NbsqlError(f'"{shown}" is also an input, and would be lost. Write somewhere else.')
