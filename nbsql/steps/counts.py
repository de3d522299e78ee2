"""A checked model table, and the arithmetic that needs no user's rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from nbsql.engines import Table
from nbsql.engines.duck import DuckDB
from nbsql.errors import warn
from nbsql.render import macros


class Counts:
    """Immutable, so the tables derived from it are made once and shared between threads."""

    def __init__(
        self, table: Table, duck: DuckDB, may_be_empty: bool = False, fresh: bool = False, for_settings: bool = False
    ) -> None:
        """`fresh` says that nbsql has just counted the table, which spares most of the checks.

        `for_settings` says that the counts will not be used, so they need not be whole.
        """
        self.table = table
        self.duck = duck
        outline = self.rows(macros().outline("nbsql_model", may_be_empty, fresh, for_settings))
        self.spec: dict[str, Any] = macros().read_settings(outline)
        self._derived: dict[object, dict[str, Table]] = {}

    def guarded_spec(self) -> dict[str, Any]:
        """The spec with its digests, for a query that reads the model from where it is stored."""
        outline = self.rows(macros().outline("nbsql_model", may_be_empty=True, fresh=True, digests=True))
        return dict(macros().read_settings(outline))

    def rows(self, sql: str, **others: Table) -> list[tuple[Any, ...]]:
        return self.duck.rows(*over(self.duck, sql, nbsql_model=self.table, **others))

    def derive(self, sql: str, **others: Table) -> Table:
        made = self.duck.table(*over(self.duck, sql, nbsql_model=self.table, **others))
        return replace(made, native_type=self.table.native_type) if made.label_type else made

    def _once(self, key: object, make: Callable[[], dict[str, Table]]) -> dict[str, Table]:
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    def labels(self) -> dict[str, Table]:
        sql = f"WITH {macros().labels('nbsql_model')} FROM nbsql_labels ORDER BY k"
        return self._once("labels", lambda: {"nbsql_labels": self.derive(sql)})

    def settings(self) -> dict[str, Table]:
        sql = f"WITH {macros().read_model('nbsql_model')} FROM "
        return self._once("settings", lambda: {n: self.derive(sql + n) for n in ("nbsql_settings", "nbsql_features")})

    def reference(self) -> dict[str, Table]:
        return self._once("reference", lambda: {"nbsql_reference": self.derive(macros().reference("nbsql_model"))})

    def groups(self) -> dict[str, Table]:
        sql = "SELECT DISTINCT group_key FROM nbsql_model WHERE part = 'class'"
        return self._once("groups", lambda: {"nbsql_groups": self.derive(sql)})

    def scoring(self, compiled: bool) -> dict[str, Table]:
        """The small tables that one of the two plans joins."""

        def make() -> dict[str, Table]:
            made = {"nbsql_terms": self.derive(f"WITH {macros().smooth('nbsql_model', self.spec)} FROM nbsql_terms")}
            for name, select in macros().scoring_tables(self.spec, compiled).items():
                made[name] = self.duck.table(*over(self.duck, select, **{n: t for n, t in made.items() if n in select}))
            return {name: made[name] for name in made if name not in ("nbsql_terms", "nbsql_lookups")} | self.labels()

        return self._once(("scoring", compiled), make)

    def with_priors(self, priors: list[list[Any]]) -> "Counts":
        new = f"({macros().settings_table(priors)})"
        return Counts(self.derive(macros().with_priors("nbsql_model", new)), self.duck)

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

    def suspicions(self) -> list[str]:
        return sorted(message for (message,) in self.rows(macros().suspicions("nbsql_model")))


def over(duck: DuckDB, sql: str, **tables: Table) -> tuple[str, dict[str, Any]]:
    """A query that can name the given tables, and the objects to run it with."""
    ctes, objects = [], dict[str, Any]()
    for name, table in tables.items():
        select, named = duck.supply(name, table)
        ctes.append(f"{name} AS NOT MATERIALIZED ({select})")
        objects.update(named)
    return f"WITH {', '.join(ctes)}\nSELECT * FROM ({sql})", objects
