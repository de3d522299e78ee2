"""What an engine must do, and the values that pass through it."""

import os
import re
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from nbsql.errors import NbsqlError
from nbsql.files import Ask, Wanted
from nbsql.render import Column, Macros, identifier, macros

Target = str | os.PathLike[str]
Objects = Mapping[str, Any]
Name = tuple[str, ...]  # a table's, in up to three parts and without quotes

_WRITING = threading.RLock()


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
    columns: Mapping[str, Column]  # by their lower-cased names
    objects: Objects = field(default_factory=dict)
    row_id: str | None = None
    size: int | None = None  # the number of rows, where it is known without a query
    trace: Callable[[], frozenset[str]] = frozenset  # the files that it reads; may run queries, the first time
    may_change: bool = False  # each scan may give other rows; known only after Runner.examined
    is_file: bool = False
    in_fixed_order: bool = True
    categories: frozenset[str] = frozenset()  # columns that are declared as such, whatever their values' type
    as_typed: Mapping[str, str] = field(default_factory=dict)  # for a column of a text file, a hidden one of its cells
    fields: Mapping[str, Any] = field(default_factory=dict)  # from nbsql.found_fields

    @property
    def files(self) -> frozenset[str]:
        return self.trace()


@dataclass(frozen=True)
class Destination:
    """A table to write."""

    name: str  # quoted, and with its schema, so that every statement means the same table
    place: str  # as in Runner.places
    parts: frozenset[str] = frozenset()  # the places of its partitions
    given: str = ""  # the name as the user wrote it


@dataclass(frozen=True)
class Spreadsheet:
    """Asks for a CSV file in which a spreadsheet runs no text as a formula."""

    every_sign: bool  # guard all text that starts with = + - or @, and not only that which could call something
    numbers: frozenset[str] = frozenset()  # columns of numbers that are copied as they were typed


class Runner(ABC):
    dialect: str
    keeps_order = False

    @property
    def sql(self) -> Macros:
        return macros(self.dialect)

    @abstractmethod
    def source(self, source: object, wanted: Wanted) -> Source: ...

    @abstractmethod
    def columns(self, sql: str, objects: Objects) -> list[tuple[str, str]]:
        """The name and type of each column of something that can follow FROM."""

    def opened(self, sql: str, objects: Objects, **known: Any) -> Source:
        """That as a Source, with whatever else is `known` of it."""
        return Source(sql, self.described(self.columns(sql, objects)), objects, **known)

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

    def planned_once(self, sql: str) -> str:
        """A query whose result is small, in the form that is quickest for `rows` or `table` to run."""
        return sql

    @abstractmethod
    def tables_read(self, sql: str, objects: Objects) -> frozenset[str]:
        """The places of the tables behind something that can follow FROM, looking through views."""

    def places(self, source: Source) -> frozenset[str]:
        """The files and tables that a source reads, each under one name however it was spelled."""
        return source.files if source.is_file else source.files | self.tables_read(source.sql, source.objects)

    def asking(self, source: Source) -> Ask:
        """Runs queries that name the source."""
        return partial(self.rows, objects=source.objects)

    def examined(self, source: Source) -> Source:
        """The source, knowing whether it may change between scans. A file, a frame or a table of DuckDB's does not."""
        if source.may_change or source.is_file or source.row_id or source.size is not None:
            return source
        return replace(source, may_change=self.sql.may_change(source, self.asking(source)))

    @abstractmethod
    def destination(self, name: Name) -> Destination:
        """Where CREATE TABLE would put a table of this name."""

    def exclusive(self, table: Destination) -> AbstractContextManager[object]:
        """Keeps other writers from the table. DuckDB has no other processes, and Spark no locks."""
        return _WRITING

    @abstractmethod
    def write_table(self, sql: str, objects: Objects, name: str) -> None:
        """Create or replace a Destination's table, all at once or not at all."""

    @abstractmethod
    def write_file(self, sql: str, objects: Objects, path: str, spreadsheet: Spreadsheet | None) -> None: ...

    def described(self, columns: Iterable[tuple[str, str]]) -> dict[str, Column]:
        """A Source's columns, from their names and this engine's names for their types."""
        return {name: Column(**column) for name, column in self.sql.describe(columns).items()}


def table_place(*name: str) -> str:
    """A table's full name as one of Runner.places."""
    return "table " + ".".join(map(identifier, name))


def unique(stem: str) -> str:
    """A name that no other call or user has taken."""
    return f"{stem}_{secrets.token_hex(6)}"


def failure(error: Exception, sql: str) -> NbsqlError:
    """One line from an engine's error. Those that our own queries raise start with "nbsql: "."""
    text = str(error).strip()
    ours = re.search(r"nbsql: (.*?)(\"$| SQLSTATE.*|$)", text.partition("\nLINE")[0], re.MULTILINE)
    failed = NbsqlError(ours[1] if ours else text.partition("\n")[0])
    failed.sql = sql
    return failed
