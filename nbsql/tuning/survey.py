"""The relations of the search that need the whole source (see sql/tune/search.sql), asked of the source's engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.tuning.workspace import Workspace, listed

_COLUMNS_AT_ONCE = 1000  # PostgreSQL selects at most 1,664


@dataclass(frozen=True)
class Survey:
    """Each method is named for a relation, and gives the query that makes it in the workspace."""

    planned: Counting
    options: Mapping[str, Any]
    work: Workspace
    found_zones: Mapping[str, str]

    def class_sizes(self) -> str:
        return listed(self._rows("class_sizes"), class_key="VARCHAR", n="DOUBLE", faded="DOUBLE", recent_from="DOUBLE")

    def lengths(self) -> str:
        outline, column = self.planned.outline, partial(self.planned.engine.sql.column_or_none, self.planned.source)
        names = list(dict.fromkeys(feature.column for feature in outline.features))
        found = self._by_column("mean_lengths", [name for name in names if macros().has_length(column(name))])
        rows = ((name, outline.types[name], found.get(name)) for name in names)
        return listed(rows, column_name="VARCHAR", family="VARCHAR", length="DOUBLE")

    def drawn(self) -> str:
        [(usual, *faded)] = self.work.ask("SELECT usual_share, recent_from, faded_share FROM nbsql_draw_shares LIMIT 1")
        rare = self.work.ask("SELECT class_key, share FROM nbsql_draw_shares WHERE share <> usual_share ORDER BY 1")
        rows = self._fetched("drawn_rows", usual, dict(rare), *faded, self.options.get("seed", 0), self.options)
        self.work.make("nbsql_readers", macros().drawn_readers(rows, "nbsql_defined"))
        self.work.make("nbsql_matching", "SELECT true")
        return str(macros().packed_rows(rows, self.planned.outline))

    def ratios(self) -> str:
        suspects = [name for (name,) in self.work.ask("SELECT column_name FROM nbsql_profiles WHERE is_suspect")]
        return listed(self._by_column("values_per_row", suspects).items(), column_name="VARCHAR", ratio="DOUBLE")

    def zones(self) -> str:
        return listed(self.found_zones.items(), name="VARCHAR", zone="VARCHAR")

    def source_counts(self) -> str:
        [(names, clock, period_starts)] = self.work.ask("FROM nbsql_counting_plan")
        if names:
            return f"FROM {self._fetched('category_counts', names, clock, period_starts).sql}"
        return str(macros().no_category_counts())

    def _query(self, macro: str, *arguments: object) -> tuple[str, Mapping[str, Any]]:
        source = self.planned.source
        return getattr(self.planned.engine.sql, macro)(source, self.planned.outline, *arguments), source.objects

    def _rows(self, macro: str, *arguments: object) -> list[tuple[Any, ...]]:
        return self.planned.engine.rows(*self._query(macro, *arguments))

    def _fetched(self, macro: str, *arguments: object) -> Any:
        return self.work.fetched(f"nbsql_fetched_{macro}", self.planned.engine.table(*self._query(macro, *arguments)))

    def _by_column(self, macro: str, names: list[str]) -> dict[str, Any]:
        """For a macro that gives one row, with a figure for each of these columns."""
        batches = (names[start : start + _COLUMNS_AT_ONCE] for start in range(0, len(names), _COLUMNS_AT_ONCE))
        return dict(zip(names, (figure for batch in batches for figure in self._rows(macro, batch)[0]), strict=True))
