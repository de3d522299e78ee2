"""A checked model table, and the arithmetic that needs no user's rows."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from nbsql.engines import Engine, Table
from nbsql.engines.duck import DuckDB
from nbsql.errors import NbsqlError, warn
from nbsql.render import Outline, Row, macros

R = TypeVar("R", bound=tuple[Any, ...])
T = TypeVar("T")

_SMALL = 100_000  # rows of a model, up to which all that is made of it can be fetched as one value
_WORD = re.compile(r"""'[^']*'|"[^"]*"|\w+""")
_HUGE = 1_000_000
_REMEMBERED = 16


def heeded(rows: list[R]) -> list[R]:
    """The rows of a query in sql/settings, once their problem is raised and their warnings are given."""
    for part, _, message, *_ in sorted(
        (row for row in rows if row[0] in ("problem", "warning")), key=lambda row: row[:3]
    ):
        if part == "problem":
            raise NbsqlError(message)
        warn(message)
    return rows


def supplied(engine: Engine, tables: Mapping[str, Table]) -> tuple[dict[str, str], dict[str, Any]]:
    """A SELECT for each table, and the objects that they name."""
    found = {name: engine.supply(name, table) for name, table in tables.items()}
    objects = {name: value for _, named in found.values() for name, value in named.items()}
    return {name: select for name, (select, _) in found.items()}, objects


def over(duck: DuckDB, sql: str, heads: Mapping[str, Table] = {}, /, **tables: Table) -> tuple[str, dict[str, Any]]:
    """A query that can name the given tables, and the objects to run it with. `heads` are as in nbsql.headed.

    DuckDB holds all the rows of a CTE on Arrow data that is used twice, so a large table is written in at each use.
    """
    selects, objects = supplied(duck, {**tables, **{f"{name}_head": head for name, head in heads.items()}})
    for name in heads:
        selects[name] = macros().headed(selects.pop(f"{name}_head"), selects[name])
    if large := {name: _written_in(selects[name], t) for name, t in tables.items() if len(t.arrow) > _SMALL}:
        sql = _WORD.sub(lambda word: large.get(word[0], word[0]), sql)
    ctes = ", ".join(f"{name} AS NOT MATERIALIZED ({select})" for name, select in selects.items())
    return f"WITH {ctes}\nSELECT * FROM ({sql})", objects


def _written_in(select: str, table: Table) -> str:
    counted = {"part", "value"} <= {column.name for column in table.arrow.schema.fields}
    return f"({macros().many(select, len(table.arrow)) if counted else select})"


class Counts:
    """Immutable, so the tables derived from it are made once and shared between threads."""

    def __init__(self, table: Table, duck: DuckDB, counted_as: Outline | None = None, **checks: bool) -> None:
        """`counted_as` says that nbsql has just counted the table. `checks` are the flags of nbsql.problems."""
        self.table, self.duck = table, duck
        self.token = object()  # stands for this model without keeping its rows alive
        self._head: Table | None = None  # of a large model, all but the counts of values
        if len(table.arrow) > _SMALL:
            self._head = self.derive(macros().head("nbsql_model"))
        found = heeded(self.rows(macros().model_outline("nbsql_model", fresh=bool(counted_as), **checks)))
        self.outline = counted_as.completed(found) if counted_as else Outline.of(found)
        self._derived: dict[tuple[str, bool], Table] = {}
        self._chosen = lru_cache(8)(self._choose)
        self._texts: dict[Hashable, Any] = {}

    @cached_property
    def guarded(self) -> Outline:
        """The outline with its digests, for a query that reads the model from where it is stored."""
        return Counts(self.table, self.duck, self.outline, may_be_empty=True, digests=True).outline

    def _over(self, sql: str, others: Mapping[str, Table]) -> tuple[str, dict[str, Any]]:
        heads = {"nbsql_model": self._head} if self._head else {}
        return over(self.duck, sql, heads, nbsql_model=self.table, **others)

    def rows(self, sql: str, **others: Table) -> list[tuple[Any, ...]]:
        return self.duck.figures(*self._over(sql, others))

    def derive(self, sql: str, **others: Table) -> Table:
        made = self.duck.table(*self._over(sql, others))
        return replace(made, native_type=self.table.native_type) if made.label_type else made

    def remembered(self, key: Hashable, render: Callable[[], T]) -> T:
        """What was rendered for this model under that key, if it was lately."""
        found: T = self._texts.pop(key, None) or render()
        self._texts = dict(list(self._texts.items())[-_REMEMBERED:]) | {key: found}
        return found

    @property
    def is_huge(self) -> bool:
        """Whether it is quicker to pick out the tokens of a few rows than to make a scorecard of them all."""
        return len(self.table.arrow) > _HUGE and bool(macros().narrowable(self.outline))

    def narrowed(self, shown: Table) -> "Counts":
        """The same model for rows that have no tokens but these. It is fit only to score them."""
        part = copy(self)
        part._derived = {(name, True): table for name, table in self.relations("nbsql_labels", "nbsql_totals").items()}
        part.table = self.derive(macros().narrowed("nbsql_model", self.outline, "nbsql_shown"), nbsql_shown=shown)
        return part

    def relations(self, *names: str, plan: Mapping[str, str] = {}, folded: bool = True) -> dict[str, Table]:
        """Those of nbsql.model_relations that are named, and the tables of a `plan`: SELECTs from the scorecard."""
        keys = {name: (name, folded or name not in plan) for name in [*names, *plan]}
        if missing := [name for name, key in keys.items() if key not in self._derived]:
            scored = not folded or any(name in plan for name in missing)
            if self._head is None:
                ctes = macros().model_relations("nbsql_model", self.outline if scored else None, folded)
                made = self._at_once(ctes + macros().ctes(plan if scored else {}), missing)
            else:
                made = self._in_turn([name for name in missing if name not in plan], plan if scored else {}, folded)
            self._derived |= {keys[name]: made[name] for name in missing}
        return {name: self._derived[key] for name, key in keys.items()}

    def _at_once(self, ctes: str, names: Sequence[str]) -> dict[str, Table]:
        typed = {"nbsql_labels": "(SELECT k, class_key, CAST(class_label AS VARCHAR) AS class_label FROM nbsql_labels)"}
        lists = ", ".join(f"(SELECT list(t) FROM {typed.get(name, name)} AS t) AS {name}" for name in names)
        row = self.derive(f"WITH {ctes} nbsql_lists AS (SELECT {lists}) FROM nbsql_lists").arrow
        arrows = {name: row.child(i).child(0) for i, name in enumerate(names)}
        return {
            name: replace(self.table, arrow=rows) if name in typed else Table(rows) for name, rows in arrows.items()
        }

    def _in_turn(self, names: Sequence[str], plan: Mapping[str, str], folded: bool) -> dict[str, Table]:
        """A query for each, so that DuckDB need not hold a large one's rows for the next."""
        ctes = macros().large_model_relations("nbsql_model", self.outline)
        made = {name: self.derive(f"WITH {ctes} FROM {name}") for name in names}
        if plan:
            given = self.relations("nbsql_totals")
            scorecard = macros().scorecard("nbsql_model", self.outline, folded, totalled=True)
            given = {"nbsql_scorecard": self.derive(f"WITH {scorecard} FROM nbsql_scorecard", **given)}
            for name, select in plan.items():
                made[name] = given[name] = self.derive(select, **given)
        return made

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

    def suspicions(self, only_spelling: bool = False) -> list[str]:
        found = self.rows(macros().suspicions("nbsql_model"))
        return [message for about_spelling, message in found if about_spelling or not only_spelling]
