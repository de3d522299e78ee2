"""A DuckDB relation's rows as Arrow data, and back."""

from dataclasses import dataclass
from typing import Any

import duckdb
import nanoarrow

from nbsql.engines.base import Table
from nbsql.render import identifier

_HELD_AS_TEXT = ("ENUM", "UUID", "HUGEINT", "UHUGEINT", "BIT", "BIGNUM", "TIME WITH")
_ERRORS = {"Out of Memory": duckdb.OutOfMemoryException, "INTERRUPT": duckdb.InterruptException}
NO_ROWS = nanoarrow.Array([], nanoarrow.struct({"nothing": nanoarrow.bool_()}))


@dataclass(eq=False)
class Holder:
    """Shows DuckDB nothing of `rows` but their Arrow stream."""

    rows: Any = None
    keeps: object = None  # alive for as long as a relation names this

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.rows.__arrow_c_stream__()


def columns_of(relation: Any) -> list[tuple[str, str]]:
    return list(zip(relation.columns, map(str, relation.types), strict=True))


def _streamed(relation: Any) -> Any:
    """Running the query to its end first would take twice the memory. But inside a stream, an error loses its type."""
    try:
        return nanoarrow.Array(relation.__arrow_c_stream__())
    except RuntimeError as error:
        _, streaming, message = str(error).partition("get_next() failed")
        if not streaming:
            raise
        message = message.partition(": ")[2]
        raise _ERRORS.get(message.partition(" Error")[0], duckdb.Error)(message) from None


def table_of(relation: Any) -> Table:
    types = dict(columns_of(relation))
    for name in ("class_label", "batch") if "class_label" in types else ():
        if types.get(name, "").startswith(_HELD_AS_TEXT):
            relation = relation.project(f"* REPLACE (CAST({name} AS VARCHAR) AS {name})")
    return Table(_streamed(relation), types.get("class_label"))


@dataclass(frozen=True)
class Fetched:
    """Rows that can be given back to any connection with the types that they had."""

    arrow: Any
    columns: list[tuple[str, str]]

    @classmethod
    def of(cls, relation: Any) -> "Fetched":
        columns = columns_of(relation)
        plain = not any(kind.startswith(_HELD_AS_TEXT) for _, kind in columns)
        return cls(_streamed(relation if plain else relation.project(portable(columns))), columns)

    @property
    def typed(self) -> str:
        """A select list that restores the types."""
        return ", ".join(f"CAST({identifier(name)} AS {kind}) AS {identifier(name)}" for name, kind in self.columns)

    def relation(self, con: duckdb.DuckDBPyConnection) -> Any:
        rows = con.from_arrow(self.arrow)
        return rows if columns_of(rows) == self.columns else rows.project(self.typed)


def portable(columns: list[tuple[str, str]]) -> str:
    """A select list in which the types that Arrow would change are text."""
    named = [(identifier(name), kind.startswith(_HELD_AS_TEXT)) for name, kind in columns]
    return ", ".join(f"CAST({name} AS VARCHAR) AS {name}" if as_text else name for name, as_text in named)
