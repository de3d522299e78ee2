"""The small tables that the steps of sql/tune hand to one another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nbsql.engines import Table
from nbsql.engines.duck import DuckDB
from nbsql.steps.supply import over
from nbsql.tuning.arrays import as_arrow


def table_of(rows: Iterable[Sequence[Any]], **columns: type) -> Table:
    """Each column is of `str`, `int` or `float`. None becomes NaN."""
    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    arrays = zip(columns.items(), values, strict=True)
    return Table(as_arrow({name: np.array(own, object if kind is str else kind) for (name, kind), own in arrays}))


def settings_table(rows: Iterable[Sequence[Any]]) -> Table:
    return table_of(rows, part=str, feature=str, value=str, n=float)


@dataclass(frozen=True)
class Relations:
    duck: DuckDB
    tables: Mapping[str, Table] = field(default_factory=dict)

    def having(self, **tables: Table) -> "Relations":
        return Relations(self.duck, {**self.tables, **tables})

    def keeping(self, name: str, sql: str) -> "Relations":
        """These, and the result of a query on them."""
        return self.having(**{name: self.duck.table(*self.query(sql))})

    def defining(self, settings: Iterable[Sequence[Any]]) -> "Relations":
        """With these as nbsql_defined."""
        sql = "SELECT * REPLACE (nullif(n, 'nan') AS n) FROM nbsql_arrays"
        return self.having(nbsql_defined=self.duck.table(*over(self.duck, sql, nbsql_arrays=settings_table(settings))))

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.duck.figures(*self.query(sql))

    def query(self, sql: str) -> tuple[str, dict[str, Any]]:
        return over(self.duck, sql, **{name: table for name, table in self.tables.items() if name in sql})
