"""What the engines other than DuckDB share."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import duckdb

from nbsql.engines import names
from nbsql.engines.base import Runner, Source
from nbsql.engines.duck import DuckDB
from nbsql.engines.duck.records import is_records
from nbsql.errors import NbsqlError
from nbsql.files import Wanted

LONG_LABEL = "The label has more than 38 digits. Cast it to text."


class Remote(Runner):
    title: str  # the engine's name, for messages

    @cached_property
    def local(self) -> DuckDB:
        return DuckDB(duckdb.connect())

    def near(self, source: object) -> "Remote | DuckDB":
        """Rows that are already in Python are not sent to the server."""
        return self.local if is_records(source) else self

    def source(self, source: object, wanted: Wanted) -> Source:
        if not isinstance(source, str) or names.names_file(source) or wanted.options:
            raise NbsqlError(f"On {self.title}, a source is the name of a table or view, or a SELECT.")
        return self.opened(names.relation(source, self.dialect), {})


@contextmanager
def scratch_file(name: str) -> Iterator[str]:
    """The path of a private file, through which a server's rows come to the local DuckDB."""
    with tempfile.TemporaryDirectory(prefix="nbsql-") as folder:
        yield os.path.join(folder, name)
