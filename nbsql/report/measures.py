"""The measures of a report, from two small summaries of the outcomes (see sql/measure/summaries.sql)."""

from nbsql.render import macros
from nbsql.report.outcomes import Outcomes
from nbsql.report.rows import Record, Rows, records
from nbsql.steps.supply import over

_MANY_CLASSES = 24  # beyond which lumping steps repays a server for reading the outcomes twice


class Measures:
    def __init__(self, rows: Rows, outcomes: Outcomes) -> None:
        self._engine, self._outcomes = rows.engine, outcomes
        self._tables = {"nbsql_classes": rows.labels}
        self._summarise("nbsql_pooled", self._engine.sql.pooled_outcomes(outcomes.ctes, macros().report_bins()))

    def sort(self, curved: list[int], grid: int, ranked: Record | None) -> None:
        """Makes the summary that areas and curves need. The arguments are those of nbsql.thinned_steps."""
        sql, totals = self._engine.sql, self.fetch(macros().report_totals())
        if self._outcomes.are_held:
            steps = sql.report_held_steps(totals, curved)
        else:
            steps = sql.steps_query("nbsql_labels", len(totals) > _MANY_CLASSES, curved)
        self._summarise("nbsql_thinned", sql.thinned_steps(self._outcomes.ctes, steps, curved, grid, ranked))

    def fetch(self, sql: str) -> list[Record]:
        """The rows of a query from sql/engines/duckdb_report_measures.sql."""
        return records(self._engine.local, *over(self._engine.local, sql, **self._tables))

    def _summarise(self, name: str, sql: str) -> None:
        self._tables[name] = self._engine.table(sql, self._outcomes.objects)
