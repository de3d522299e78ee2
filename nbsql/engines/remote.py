"""What the engines other than DuckDB share."""

from functools import cached_property

import duckdb

from nbsql.engines.base import Runner
from nbsql.engines.duck import DuckDB
from nbsql.engines.duck.records import is_records


class Remote(Runner):
    @cached_property
    def local(self) -> DuckDB:
        return DuckDB(duckdb.connect())

    def near(self, source: object) -> "Remote | DuckDB":
        """Rows that are already in Python are not sent to the server."""
        return self.local if is_records(source) else self
