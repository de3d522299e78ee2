"""A small table's rows, written into a query."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nbsql.engines.base import Table
from nbsql.engines.duck import DuckDB
from nbsql.render import identifier, literal, macros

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
_UNESCAPED_CONTROL = re.compile("[\x7f-\x9f]")  # JSON escapes only the control characters below these


@dataclass(frozen=True)
class Constants:
    columns: list[tuple[str, str]]  # with DuckDB's types
    rows: Sequence[tuple[str, ...]]  # as text

    @classmethod
    def of(cls, duck: DuckDB, table: Table, order: str = "") -> "Constants":
        select, objects = duck.supply("nbsql_table", table)
        columns = duck.columns(f"({select})", objects)
        texts = [
            f"CAST({identifier(name)} AT TIME ZONE 'UTC' AS VARCHAR) || '+00:00'"
            if kind == "TIMESTAMP WITH TIME ZONE"
            else f"CAST({identifier(name)} AS VARCHAR)"
            for name, kind in columns
        ]
        return cls(columns, duck.rows(f"SELECT {', '.join(texts)} FROM ({select}) {order}", objects))

    def select(self, dialect: str) -> str:
        """Except on Trino, no cell may be NULL."""
        if dialect == "trino":
            return united(self.for_trino())
        names, kinds = zip(*self.columns, strict=True)
        rows = self.rows or [tuple("" if kind == "VARCHAR" else "0" for kind in kinds)]
        cells = [[_constant(cell, kind, dialect) for cell, kind in zip(row, kinds, strict=True)] for row in rows]
        return f"{macros(dialect).constant_rows(names, cells)}{'' if self.rows else ' WHERE 1 = 0'}"

    def for_trino(self) -> Iterator[str]:
        """SELECTs of the rows, a piece at a time.

        Trino analyses each cell of a VALUES, but takes JSON as one constant. The LIMIT tells it that the rows are few.
        """
        cells = ", ".join(
            f"CAST(c{i} AS {_type(kind, 'trino')}) AS {identifier(name)}" for i, (name, kind) in enumerate(self.columns)
        )
        fields = [f"c{i}" for i in range(len(self.columns))]
        row = f"ROW({', '.join(f'{field} VARCHAR' for field in fields)})"
        for lines in self._pieces():
            rows = f"CAST(json_parse({literal('[' + ','.join(lines) + ']')}) AS ARRAY({row}))"
            yield f"SELECT {cells} FROM UNNEST({rows}) AS nbsql_values({', '.join(fields)}) LIMIT {len(lines)}"

    def _pieces(self) -> Iterator[list[str]]:
        spelt = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
        numbers = [kind in _NUMBERS for _, kind in self.columns]
        lines: list[str] = []
        size = 0
        for row in self.rows:
            cells = [spelt.get(cell, cell) if number else cell for cell, number in zip(row, numbers, strict=True)]
            line = json.dumps(cells, ensure_ascii=False, separators=(",", ":"))
            lines.append(_UNESCAPED_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", line))
            if (size := size + len(lines[-1])) > _PIECE:
                yield lines
                lines, size = [], 0
        if lines or not self.rows:
            yield lines


def united(selects: Iterable[str]) -> str:
    return " UNION ALL ".join(f"({select})" for select in selects)


def _type(kind: str, dialect: str) -> str:
    """The dialect's nearest type to one of DuckDB's."""
    if kind.startswith("TIMESTAMP"):
        return _TIMESTAMPS.get(dialect, ("TIMESTAMPTZ", "TIMESTAMP"))["ZONE" not in kind]
    own = kind if dialect == "duckdb" else WIDER.get(kind, kind)
    if own.startswith("DECIMAL"):
        return "BIGNUMERIC" if dialect == "bigquery" else own
    if own in ("DOUBLE", "DATE", "BOOLEAN") or own.endswith(("INT", "INTEGER")):
        return own
    return "REAL" if own == "FLOAT" else "VARCHAR"


def _constant(cell: str, kind: str, dialect: str) -> str:
    sql, own = macros(dialect), _type(kind, dialect)
    if kind in _NUMBERS:
        return str(sql.real(cell))
    if own in ("BOOLEAN", "INTEGER") or (own == "TINYINT" and dialect != "duckdb"):
        return cell
    if own.endswith(("INT", "INTEGER")):
        return f"CAST({cell} AS {own})"
    return str(sql.literal(cell) if own == "VARCHAR" else f"CAST({sql.literal(cell)} AS {own})")
