"""Spark. Everything runs as Spark SQL; only the model's rows come to the driver."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.pandas.types import from_arrow_schema

from nbsql.engines import names
from nbsql.engines.base import Destination, Name, Objects, Source, Spreadsheet, Table, failure, unique
from nbsql.engines.constants import WIDER
from nbsql.engines.output import file_places
from nbsql.engines.replacing import Replacing
from nbsql.errors import NbsqlError, missing_extra
from nbsql.files import Wanted

try:
    import pyarrow
except ImportError as error:
    raise NbsqlError(missing_extra("Spark needs pyarrow and pandas", "spark")) from error

# Label types that Spark lacks.
_NEAREST = WIDER | dict.fromkeys(["TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"], "TIMESTAMP")


class Spark(Replacing):
    dialect = "spark"

    def __init__(self, session: Any) -> None:
        self._session = session

    @contextmanager
    def _frame(self, sql: str, objects: Objects) -> Iterator[Any]:
        """The query as a DataFrame. Spark Connect plans it anew for each use, so its objects cannot be views."""
        named = {name: frame for name, frame in objects.items() if name in sql}
        text = re.sub("|".join(named), r"{\g<0>}", sql.replace("{", "{{").replace("}", "}}")) if named else sql
        with _reported(sql):
            yield self._session.sql(text, **named)

    def result(self, sql: str, objects: Objects) -> Any:
        with self._frame(sql, objects) as frame:
            return frame

    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]:
        with self._frame(sql, objects) as frame:
            return [tuple(row) for row in frame.collect()]

    def table(self, sql: str, objects: Objects) -> Table:
        with self._frame(sql, objects) as frame:
            return self.local.table("FROM nbsql_collected", {"nbsql_collected": frame.toArrow()})

    def columns(self, sql: str, objects: Objects) -> list[tuple[str, str]]:
        return list(self.result(f"SELECT * FROM {sql}", objects).dtypes)

    def source(self, source: Any, wanted: Wanted) -> Source:
        files: frozenset[str] = frozenset()
        if wanted.options:
            raise NbsqlError("Options for reading files apply on DuckDB only. Pass a DataFrame from spark.read.")
        if names.names_file(source):
            path = os.fspath(source)
            if ".parquet" not in path.lower():
                raise NbsqlError("On Spark, only Parquet is read by path. Pass a DataFrame from spark.read.")
            source, files = self.result(f"SELECT * FROM parquet.{self.sql.identifier(path)}", {}), file_places(path)
        if isinstance(source, str):
            sql, objects = names.relation(source, self.dialect), {}
        elif hasattr(source, "sparkSession"):
            sql = unique("nbsql_rows")
            objects = {sql: source.where("true")}  # dropping a view of the frame itself would uncache it
        else:
            raise NbsqlError(
                f"On Spark, a source is a table, a SELECT or a Spark DataFrame, not {type(source).__name__}."
            )
        return self.opened(sql, objects, trace=lambda: files)

    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        kind = table.label_type
        if kind:
            kind = "VARCHAR" if kind.startswith(("ENUM", "UUID")) or kind == "TIME" else _NEAREST.get(kind, kind)
        arrow = pyarrow.table(self.local.result(*self.local.supply(name, Table(table.arrow, kind))))
        schema = from_arrow_schema(arrow.schema, prefer_timestamp_ntz=True)
        view = unique(name)
        return f"SELECT * FROM {view}", {view: self._session.createDataFrame(arrow, schema)}

    def tables_read(self, sql: str, objects: Objects) -> frozenset[str]:
        """The analysed plan gives every table its full name, also behind a DataFrame, a view or a cache."""
        [(plans,)] = self.rows(f"EXPLAIN EXTENDED SELECT * FROM {sql}", objects)
        found = re.findall(r"(?:SubqueryAlias|Relation) ([^\s.]+\.[^\s.]+\.[^\s\[]+)", plans)
        return frozenset(_place(name) for name in found)

    def destination(self, name: Name) -> Destination:
        [current] = self.rows("SELECT current_catalog(), current_schema()", {})
        full = (*current[: 3 - len(name)], *name)
        # With no schema, DROP TABLE would take a temporary view of that name.
        return Destination(names.quoted(full[-max(len(name), 2) :], self.dialect), _place(".".join(full)))

    def _replace_atomically(self, name: str, sql: str, objects: Objects) -> bool:
        """Spark's own REPLACE drops the old table first, unless the catalog can stage the new one.

        The catalogs of Delta Lake and Iceberg plan every REPLACE as atomic, but it is so only for their own tables.
        """
        provider = self._details(name).get("Provider", "").lower()
        if provider not in ("delta", "iceberg"):
            return False
        [(plan,)] = self.rows(f"EXPLAIN CREATE OR REPLACE TABLE {name} USING {provider} AS SELECT 1 AS one", {})
        if "AtomicReplaceTableAsSelect" not in plan:
            return False
        with self._frame(sql, objects) as frame:
            frame.writeTo(name).using(provider).createOrReplace()
        return True

    def _details(self, name: str) -> dict[str, str]:
        """What the catalog says of a table, after its columns. Nothing if there is no such table."""
        rows = self.rows(f"DESCRIBE TABLE EXTENDED {name}", {}) if self._exists(name) else []
        return {row[0]: row[1] for row in dropwhile(lambda row: row[0] != "# Detailed Table Information", rows)}

    def _create(self, name: str, sql: str, objects: Objects) -> None:
        with self._frame(sql, objects) as frame:
            frame.write.saveAsTable(name)

    def _exists(self, name: str) -> bool:
        with _reported(name):
            return bool(self._session.catalog.tableExists(name))

    def _rename(self, name: str, new_name: str) -> None:
        """The new name is given alone, since a catalog's name in it would be taken for a schema's."""
        alone = self.sql.identifier(names.table_name(new_name, self.dialect)[-1])
        self.rows(f"ALTER TABLE {name} RENAME TO {alone}", {})

    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: Spreadsheet | None) -> None:
        """A folder of Parquet files. Spark's overwrite deletes before it writes, so an existing one is an error."""
        if not path.lower().endswith(".parquet"):
            raise NbsqlError("On Spark, into names a table or a new .parquet folder. For other formats, use .write.")
        with self._frame(sql, objects) as frame:
            frame.write.parquet(path)


@contextmanager
def _reported(sql: str) -> Iterator[None]:
    """Turns Spark's errors into ours."""
    try:
        yield
    except Exception as error:  # Py4J wraps what a task raised
        if isinstance(error, PySparkException) or type(error).__module__.startswith("py4j"):
            raise failure(error, sql) from error
        raise


def _place(full_name: str) -> str:
    return f"table {full_name.replace('`', '').lower()}"
