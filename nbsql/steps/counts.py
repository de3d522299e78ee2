"""A checked model table, and the arithmetic that needs no user's rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from nbsql.engines import Table
from nbsql.engines.duck import DuckDB
from nbsql.errors import NbsqlError, warn
from nbsql.render import Outline, Row, macros
from nbsql.steps.derived import Derived
from nbsql.steps.supply import over

R = TypeVar("R", bound=tuple[Any, ...])


def heeded(rows: list[R]) -> list[R]:
    """The rows of a query in sql/settings, once their problem is raised and their warnings are given."""
    for part, _, message, *_ in sorted(
        (row for row in rows if row[0] in ("problem", "warning")), key=lambda row: row[:3]
    ):
        if part == "problem":
            raise NbsqlError(message)
        warn(message)
    return rows


class Counts(Derived):
    def __init__(self, table: Table, duck: DuckDB, counted_as: Outline | None = None, **checks: bool) -> None:
        """`counted_as` says that nbsql has just counted the table. `checks` are the flags of nbsql.problems."""
        super().__init__(table, duck)
        found = heeded(self.rows(macros().model_outline("nbsql_model", fresh=bool(counted_as), **checks)))
        self.outline = counted_as.completed(found) if counted_as else Outline.of(found)
        self._chosen = lru_cache(8)(self._choose)

    @cached_property
    def guarded(self) -> Outline:
        """The outline with its digests, for a query that reads the model from where it is stored."""
        return Counts(self.table, self.duck, self.outline, may_be_empty=True, digests=True).outline

    def labels(self, cell: str = "class_label") -> list[Any]:
        """The classes in order, or an expression of each."""
        query = over(self.duck, f"SELECT {cell} FROM nbsql_labels ORDER BY k", **self.relations("nbsql_labels"))
        return [label for (label,) in self.duck.rows(*query)]  # in the connection's own time zone

    def choices(self, verb: str, options: Mapping[str, Any]) -> tuple[list[Row], "Counts"]:
        """The rows of nbsql.choices for a verb's options, and this model with the priors among them."""
        query = macros().choices_query("nbsql_model", verb, options)
        return self._chosen(query) if query else ([], self)

    def _choose(self, query: str) -> tuple[list[Row], "Counts"]:
        rows = [Row(*row) for row in heeded(self.rows(query))]
        if not any(row.part in ("prior", "priors") for row in rows):
            return rows, self
        return rows, Counts(self.derive(macros().with_priors("nbsql_model", macros().settings_table(rows))), self.duck)

    def plus(self, *others: Table) -> "Counts":
        checked = self._stacked(others)  # refuses unequal settings before anything is blended
        if any(other.label_type != self.table.label_type for other in others):
            checked = self._stacked([self._aligned(other) for other in others])
        return self._successor(checked.derive(macros().merge_query(["nbsql_model"])))

    def _stacked(self, others: Sequence[Table]) -> "Counts":
        parts = {f"nbsql_other_{i}": other for i, other in enumerate(others)}
        return Counts(self.derive(macros().stacked(["nbsql_model", *parts]), **parts), self.duck)

    def _aligned(self, other: Table) -> Table:
        if other.label_type == self.table.label_type:
            return other
        return self.derive(macros().aligned("nbsql_model", "nbsql_other"), nbsql_other=other)

    def minus(self, gone: Table) -> "Counts":
        gone = self._aligned(gone)
        rest = self._successor(self.derive(macros().forget_query("nbsql_model", "nbsql_other"), nbsql_other=gone))
        for (feature,) in self.rows(macros().blurred("nbsql_model", "nbsql_rest"), nbsql_rest=rest.table):
            warn(
                f'Forgetting took away nearly all the variance of "{feature}" in a class, and subtraction keeps few '
                "digits of the rest. Unless what is left is constant, retrain."
            )
        return rest

    def _successor(self, table: Table) -> "Counts":
        """Keeps this model's label type where a batch arrived in a wider one, such as DOUBLE for INTEGER."""
        if table.label_type != self.table.label_type:
            narrow = f"TRY_CAST(class_label AS {self.table.label_type})"
            fits = f"SELECT bool_and({narrow} IS NOT DISTINCT FROM class_label) FROM nbsql_wider"
            if self.rows(fits, nbsql_wider=table)[0][0]:
                table = self.derive(f"SELECT * REPLACE ({narrow} AS class_label) FROM nbsql_wider", nbsql_wider=table)
            else:
                table = replace(table, native_type=None)
        return Counts(table, self.duck)

    def suspicions(self, only_spelling: bool = False, chosen: Iterable[str] = ()) -> list[str]:
        found = self.rows(macros().suspicions("nbsql_model", sorted(chosen)))
        return [message for about_spelling, message in found if about_spelling or not only_spelling]
