"""A small table's rows, written into a query."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nbsql.engines.base import Table
from nbsql.engines.duck import DuckDB
from nbsql.render import macros

_NUMBERS = ("DOUBLE", "FLOAT")
# Each dialect's timestamp with a zone, and without one.
_TIMESTAMPS = {
    "spark": ("TIMESTAMP", "TIMESTAMP_NTZ"),
    "trino": ("TIMESTAMP(6) WITH TIME ZONE", "TIMESTAMP(6)"),
    "bigquery": ("TIMESTAMP", "DATETIME"),
    "snowflake": ("TIMESTAMP_TZ", "TIMESTAMP_NTZ"),
}
# The types that only DuckDB has.
WIDER = {"UTINYINT": "SMALLINT", "USMALLINT": "INTEGER", "UINTEGER": "BIGINT", "UBIGINT": "DECIMAL(20, 0)"}
WIDER |= dict.fromkeys(["HUGEINT", "UHUGEINT"], "DECIMAL(38, 0)")
TRINO_LENGTH = 1_000_000  # characters in a query, unless the server allows more
_PIECE = 400_000  # characters of rows in one of Trino's SELECTs
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}  # as Trino spells them


@dataclass(frozen=True)
class Constants:
    columns: list[tuple[str, str]]  # with DuckDB's types
    rows: Sequence[tuple[str, ...]]  # as text

    @classmethod
    def of(cls, duck: DuckDB, table: Table, sort: bool = False) -> "Constants":
        select, objects = duck.supply("nbsql_table", table)
        columns = duck.columns(f"({select})", objects)
        return cls(columns, duck.rows(macros().rows_as_text(select, columns, sort), objects))

    def select(self, dialect: str) -> str:
        """Except on Trino, no cell may be NULL."""
        if dialect == "trino":
            return united(self.for_trino())
        names, kinds = zip(*self.columns, strict=True)
        rows = self.rows or [tuple("" if kind == "VARCHAR" else "0" for kind in kinds)]
        cells = [[_constant(cell, kind, dialect) for cell, kind in zip(row, kinds, strict=True)] for row in rows]
        return f"{macros(dialect).constant_rows(names, cells)}{'' if self.rows else ' WHERE 1 = 0'}"

    def for_trino(self) -> Iterator[str]:
        """SELECTs of the rows, a piece at a time."""
        types = {name: _type(kind, "trino") for name, kind in self.columns}
        numbers = [kind in _NUMBERS for _, kind in self.columns]
        lines: list[str] = []
        size = 0
        for row in self.rows:
            cells = [_NOT_FINITE.get(cell, cell) if number else cell for cell, number in zip(row, numbers, strict=True)]
            lines.append(json.dumps(cells, ensure_ascii=False, separators=(",", ":")))
            if (size := size + len(lines[-1])) > _PIECE:
                yield macros("trino").trino_json_rows(types, lines)
                lines, size = [], 0
        if lines or not self.rows:
            yield macros("trino").trino_json_rows(types, lines)


def united(selects: Iterable[str]) -> str:
    return " UNION ALL ".join(f"({select})" for select in selects)


def _type(kind: str, dialect: str) -> str:
    """The dialect's nearest type to one of DuckDB's."""
    if kind.startswith("TIMESTAMP"):
        return _TIMESTAMPS.get(dialect, ("TIMESTAMPTZ", "TIMESTAMP"))["ZONE" not in kind]
    if (kind, dialect) == ("VARCHAR[]", "trino"):
        return "ARRAY(VARCHAR)"
    own = kind if dialect == "duckdb" else WIDER.get(kind, kind)
    if own.startswith("DECIMAL"):
        return "BIGNUMERIC" if dialect == "bigquery" else own
    if dialect == "bigquery" and own.endswith(("INT", "INTEGER")):
        return "INT64"
    if own in ("DOUBLE", "DATE", "BOOLEAN") or own.endswith(("INT", "INTEGER")):
        return own
    return "REAL" if own == "FLOAT" else "VARCHAR"


def _constant(cell: str, kind: str, dialect: str) -> str:
    sql, own = macros(dialect), _type(kind, dialect)
    if kind in _NUMBERS:
        return str(sql.real(cell))
    if own in ("BOOLEAN", "INTEGER", "INT64") or (own == "TINYINT" and dialect != "duckdb"):
        return cell
    if own.endswith(("INT", "INTEGER")):
        return f"CAST({cell} AS {own})"
    return str(sql.literal(cell) if own == "VARCHAR" else f"CAST({sql.literal(cell)} AS {own})")
