"""What the engines other than DuckDB share."""

from functools import cached_property

import duckdb

from nbsql.engines.base import Runner
from nbsql.engines.duck import DuckDB


class Remote(Runner):
    @cached_property
    def local(self) -> DuckDB:
        return DuckDB(duckdb.connect())

    def near(self, source: object) -> "Remote":
        return self
