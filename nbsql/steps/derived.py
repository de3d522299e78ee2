"""Queries on a model table, and the tables that are made of it for scoring."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self, TypeVar

from nbsql.engines import Table
from nbsql.engines.duck import DuckDB
from nbsql.engines.duck.prepared import MOST_ROWS
from nbsql.render import Outline, macros
from nbsql.steps.supply import is_large, over

T = TypeVar("T")

_HUGE = 1_000_000
_REMEMBERED = 16
_TOTALS = "nbsql_totals", True  # the key of a large model's totals, which its narrowed parts are given


class Derived:
    """The table is immutable, so what is derived from it is made once and shared between threads."""

    outline: Outline

    def __init__(self, table: Table, duck: DuckDB) -> None:
        self.table, self.duck = table, duck
        self.token = object()  # stands for this model without keeping its rows alive
        self._derived: dict[tuple[str, bool], Table] = {}
        self._texts: dict[Hashable, Any] = {}
        self._head: Table | None = None  # of a large model, all but the counts of values
        if is_large(table):
            self._head = self.derive(macros().head("nbsql_model"))

    def _over(self, sql: str, others: Mapping[str, Table]) -> tuple[str, dict[str, Any]]:
        heads = {"nbsql_model": self._head} if self._head is not None else {}
        return over(self.duck, sql, heads, nbsql_model=self.table, **others)

    def rows(self, sql: str, **others: Table) -> list[tuple[Any, ...]]:
        return self.duck.figures(*self._over(sql, others))

    def derive(self, sql: str, **others: Table) -> Table:
        query, objects = self._over(sql, others)
        is_small = not any(map(is_large, [self.table, *others.values()]))
        made = self.duck.table(self.duck.planned_once(query) if is_small else query, objects)
        return replace(made, native_type=self.table.native_type) if made.label_type else made

    def remembered(self, key: Hashable, render: Callable[[], T]) -> T:
        """What was rendered for this model under that key, if it was lately."""
        found: T = self._texts.pop(key, None) or render()
        self._texts = dict(list(self._texts.items())[-_REMEMBERED:]) | {key: found}
        return found

    @property
    def is_narrowable(self) -> bool:
        """Whether it is quicker to pick out the tokens of a few rows than to make a scorecard of them all."""
        return is_large(self.table) and bool(macros().narrowable(self.outline))

    def pays_to_narrow(self, count_rows: Callable[[], int]) -> bool:
        """A huge model always does. Any other repays its whole scorecard in a few calls, which a service is sure to
        make. So it is narrowed only for its first call, if that is of a few rows.
        """
        if not self.is_narrowable:
            return False
        is_first = _TOTALS not in self._derived
        return len(self.table.arrow) > _HUGE or is_first and count_rows() <= MOST_ROWS

    def narrowed(self, shown: Table) -> Self:
        """The same model for rows that have no tokens but these. It is fit only to score them."""
        part = copy(self)
        part._derived = {(name, True): table for name, table in self.relations("nbsql_labels", "nbsql_totals").items()}
        part.table = self.derive(macros().narrowed("nbsql_model", self.outline, "nbsql_shown"), nbsql_shown=shown)
        part._head = self._head if is_large(part.table) else None
        return part

    def relations(self, *names: str, plan: Mapping[str, str] = {}, folded: bool = True) -> dict[str, Table]:
        """Those of nbsql.model_relations that are named, and the tables of a `plan`: SELECTs from the scorecard."""
        keys = {name: (name, folded or name not in plan) for name in [*names, *plan]}
        if missing := [name for name, key in keys.items() if key not in self._derived]:
            scored = not folded or any(name in plan for name in missing)
            if self._head is None:
                given = self.relations("nbsql_totals") if _TOTALS in self._derived else {}
                ctes = macros().model_relations("nbsql_model", self.outline if scored else None, folded, bool(given))
                made = self._at_once(ctes + macros().ctes(plan if scored else {}), missing, given)
            else:
                made = self._in_turn([name for name in missing if name not in plan], plan if scored else {}, folded)
            self._derived |= {keys[name]: made[name] for name in missing}
        return {name: self._derived[key] for name, key in keys.items()}

    def _at_once(self, ctes: str, names: Sequence[str], given: Mapping[str, Table]) -> dict[str, Table]:
        row = self.derive(macros().relations_as_lists(ctes, names), **given).arrow
        made = {name: Table(row.child(i).child(0)) for i, name in enumerate(names)}
        if "nbsql_labels" in made:  # which has the model's type of label
            made["nbsql_labels"] = replace(self.table, arrow=made["nbsql_labels"].arrow)
        return made

    def _in_turn(self, names: Sequence[str], plan: Mapping[str, str], folded: bool) -> dict[str, Table]:
        """A query for each, so that DuckDB need not hold a large one's rows for the next."""
        ctes = macros().large_model_relations("nbsql_model", self.outline, folded)
        made = {name: self.derive(f"WITH {ctes} FROM {name}") for name in names}
        if plan:
            given = self.relations("nbsql_totals")
            scorecard = macros().scorecard_steps("nbsql_model", self.outline, folded, totalled=True)
            given = {"nbsql_scorecard": self.derive(f"WITH {scorecard} FROM nbsql_scorecard", **given)}
            for name, select in plan.items():
                made[name] = given[name] = self.derive(select, **given)
        return made
