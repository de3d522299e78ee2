"""Engines run rendered SQL where the data is."""

import os
import re
from typing import Any

from nbsql.engines.base import Destination, Engine, Objects, Source, Spreadsheet, Table, Target
from nbsql.engines.output import check_not_input, file_place
from nbsql.errors import NbsqlError, warn
from nbsql.files import Wanted, is_path

__all__ = ["Engine", "Objects", "Source", "Table", "Target", "Wanted", "connect", "deliver", "is_query", "names_file"]


def connect(con: object, source: object = None) -> Engine:
    """The engine for a connection. A Spark DataFrame brings its own."""
    if isinstance(con, Engine):
        return con
    if con is None and _package(source) == "pyspark":
        con = getattr(source, "sparkSession", None)
    if _package(con) == "dbt":  # dbt-duckdb's wrappers pass every method on to the connection
        con = getattr(getattr(con, "sql", None), "__self__", con)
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
    return next((name for name in packages if name in ("duckdb", "_duckdb", "psycopg", "pyspark", "dbt")), None)


def is_query(text: str) -> bool:
    return bool(re.match(r"\s*\(?\s*(select|from|with)\s", text, re.IGNORECASE)) and not os.path.exists(text)


def names_file(target: object) -> bool:
    return isinstance(target, os.PathLike) or (isinstance(target, str) and not is_query(target) and is_path(target))


def deliver(
    engine: Engine,
    sql: str,
    objects: Objects,
    into: Target | None,
    spreadsheet: Spreadsheet | None,
    inputs: frozenset[str],
) -> Any:
    """The query's result, or None once it is written to `into`, which must not be among the places `inputs`."""
    if spreadsheet and not names_file(into):
        raise NbsqlError("spreadsheet applies to CSV and TSV files only.")
    if into is None:
        return engine.result(sql, objects)
    if names_file(into):
        path = os.fspath(into)
        check_not_input([file_place(path)], path, inputs)
        engine.write_file(sql, objects, path, spreadsheet)
        return None
    from nbsql.engines import names

    table = destination(engine, into)
    check_not_input([table.place, *table.parts], str(into), inputs)
    engine.write_table(sql, objects, table.name)
    given = names.table_name(str(into), engine.dialect)
    if len(given) == 1 and table.place not in engine.tables_read(names.quoted(given, engine.dialect), {}):
        warn(f'Wrote {table.name}, but a temporary table or view hides it. Until that is dropped, "{into}" means it.')
    return None


def destination(engine: Engine, into: object) -> Destination:
    from nbsql.engines import names

    if not isinstance(into, str) or not into:
        raise NbsqlError("into must be a file's path or a table's name.")
    return engine.destination(names.table_name(into, engine.dialect))
