"""What an engine must do, and the values that pass through it."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nbsql.errors import NbsqlError
from nbsql.files import ReadOptions
from nbsql.render import Macros, macros

if TYPE_CHECKING:
    from nbsql.engines.duck import DuckDB

Target = str | os.PathLike[str]
Objects = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """A model's rows, or a small table made from them: immutable Arrow data that belongs to no connection."""

    arrow: Any
    label_type: str | None = None  # DuckDB's type for the class_label column, which Arrow may hold as text
    native_type: str | None = None  # the same in PostgreSQL, if the model was made or loaded there


@dataclass(frozen=True)
class Source:
    """A user's rows: something to put after FROM, and the Python objects that its text names."""

    sql: str
    columns: list[tuple[str, str]]
    objects: Objects = field(default_factory=dict)
    row_id: str | None = None
    places: frozenset[str] = frozenset()  # files and tables that an output must not replace
    is_file: bool = False
    in_fixed_order: bool = True
    random: bool = False  # each scan may give other rows


@dataclass(frozen=True)
class Wanted:
    """How to read a file: the user's options, the types that columns must have, and which columns matter."""

    options: ReadOptions = field(default_factory=ReadOptions)
    types: Mapping[str, str] = field(default_factory=dict)
    used: Callable[[str], bool] = lambda name: True


class Engine(ABC):
    dialect: str
    keeps_order = False

    @property
    def sql(self) -> Macros:
        return macros(self.dialect)

    @property
    @abstractmethod
    def local(self) -> "DuckDB":
        """Where arithmetic on the model itself is done."""

    def near(self, source: object) -> "Engine":
        """The engine that can read this source."""
        return self

    @abstractmethod
    def source(self, source: object, wanted: Wanted) -> Source: ...

    @abstractmethod
    def supply(self, name: str, table: Table) -> tuple[str, Objects]:
        """A SELECT that gives the table's rows inside this engine, leaving nothing behind."""

    @abstractmethod
    def result(self, sql: str, objects: Objects) -> Any:
        """The engine's own kind of result."""

    @abstractmethod
    def rows(self, sql: str, objects: Objects) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def table(self, sql: str, objects: Objects) -> Table: ...

    @abstractmethod
    def write_table(self, sql: str, objects: Objects, name: str) -> None:
        """Create or replace a table, all at once or not at all. The name is already quoted."""

    @abstractmethod
    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: bool) -> None: ...

    def describe(self, source: Source) -> dict[str, Any]:
        described: dict[str, Any] = self.sql.describe(source.sql, source.columns, source.row_id)
        return described | {"random": source.random}

    def relation(self, text: str) -> tuple[str, frozenset[str]]:
        """A table's name or a user's query, ready to follow FROM, and the tables that it reads."""
        from nbsql.engines import names

        return names.relation(text, self.dialect)


def failure(error: Exception, sql: str) -> NbsqlError:
    """One line from an engine's error. Those that our own queries raise start with "nbsql: "."""
    text = str(error).strip()
    ours = re.search(r"nbsql: (.*?)(\"$| SQLSTATE.*|$)", text.partition("\nLINE")[0], re.MULTILINE)
    failed = NbsqlError(ours[1] if ours else text.partition("\n")[0])
    failed.sql = sql
    return failed
