"""A checked model table, and the arithmetic that needs no user's rows."""

from collections.abc import Callable, Iterable, Mapping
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
        found = heeded(self.rows(macros().model_outline("nbsql_model", fresh=bool(counted_as), sized=False, **checks)))
        outline = counted_as.completed(found) if counted_as else Outline.of(found)
        self.outline = replace(outline, size=len(table.arrow))
        self._chosen = lru_cache(8)(self._choose)

    @cached_property
    def guarded(self) -> Outline:
        """The outline with its digests, for a query that reads the model from where it is stored."""
        return Counts(self.table, self.duck, self.outline, may_be_empty=True, digests=True).outline

    def allows(self, fits: Callable[[Outline], object]) -> bool:
        """Whether the model fits a plan. Its size is only a bound, and is measured if nothing else rules that out."""
        return bool(fits(self.outline) or fits(replace(self.outline, size=0)) and fits(self._measured))

    @cached_property
    def _measured(self) -> Outline:
        [(size,)] = self.rows(f"SELECT {macros().lookup_size('nbsql_model')}")
        return replace(self.outline, size=size)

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

    @cached_property
    def batch(self) -> str | None:
        """The family of the batch column's type, if the model has batches."""
        return self._batch_of(self.table)

    def _batch_of(self, table: Table) -> str | None:
        if "batch" not in (column.name for column in table.arrow.schema.fields):
            return None
        select, objects = self.duck.supply("nbsql_batched", table)
        return self.duck.described(self.duck.columns(f"({select})", objects))["batch"].family

    def combined(self, verb: str, *others: Table) -> "Counts":
        """The result of nbsql.combination, whose `verb` is add, replace or forget."""
        given = {f"nbsql_other_{i}": other for i, other in enumerate(others)}
        if verb != "forget":  # refuses unequal settings before anything is blended
            Counts(
                self.derive(macros().stacked_to_merge(["nbsql_model", *given]), **given), self.duck, may_be_empty=True
            )
        given = {name: self._aligned(other) for name, other in given.items()}
        parts = [{"sql": name, "batch": self._batch_of(table)} for name, table in given.items()]
        query = macros().combination(verb, [{"sql": "nbsql_model", "batch": self.batch}, *parts], self.outline.decay)
        return self._successor(self.derive(query, **given))

    def _aligned(self, other: Table) -> Table:
        if other.label_type == self.table.label_type:
            return other
        return self.derive(macros().aligned("nbsql_model", "nbsql_other"), nbsql_other=other)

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
        found = self.rows(macros().suspicions("nbsql_model", self.outline, sorted(chosen)))
        return [message for about_spelling, message in found if about_spelling or not only_spelling]
