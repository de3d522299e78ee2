"""The measures of a report, from two small summaries of the outcomes (see sql/measure/summaries.sql)."""

from nbsql.render import macros
from nbsql.report.outcomes import Outcomes
from nbsql.report.rows import Record, Rows, records
from nbsql.steps.supply import over

_MANY_CLASSES = 24  # beyond which lumping steps repays a server for reading the outcomes twice


class Measures:
    def __init__(self, rows: Rows, outcomes: Outcomes) -> None:
        self._engine, self._outcomes = rows.engine, outcomes
        pooling = self._engine.sql.pooled_outcomes(outcomes.ctes, macros().report_bins())
        self._tables = {"nbsql_classes": rows.labels, "nbsql_pooled": self._engine.table(pooling, outcomes.objects)}

    def sort(self, curved: list[int], grid: int, ranked: Record | None) -> None:
        """Makes the summary that areas and curves need. The arguments are those of nbsql.thinned_steps."""
        engine, outcomes, totals = self._engine, self._outcomes, self.fetch(macros().report_totals())
        if outcomes.are_held:
            queries = engine.sql.report_held_steps(totals, curved)
        else:
            queries = [engine.sql.steps_query("nbsql_labels", len(totals) > _MANY_CLASSES, curved)]
        thinning = (engine.sql.thinned_steps(outcomes.ctes, steps, curved, grid, ranked) for steps in queries)
        parts = {f"nbsql_part{i}": engine.table(query, outcomes.objects) for i, query in enumerate(thinning)}
        together = " UNION ALL ".join(f"FROM {name}" for name in parts)
        self._tables["nbsql_thinned"] = engine.local.table(*over(engine.local, together, **parts))

    def fetch(self, sql: str) -> list[Record]:
        """The rows of a query from sql/engines/duckdb_report_measures.sql."""
        return records(self._engine.local, *over(self._engine.local, sql, **self._tables))
