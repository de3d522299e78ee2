"""The scores of a report's rows beside their labels, as sql/measure/outcomes.sql describes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from nbsql.engines import Objects
from nbsql.engines.duck import DuckDB
from nbsql.report.rows import Rows
from nbsql.steps.scoring import Scoring


@dataclass(frozen=True)
class Outcomes:
    ctes: str  # which end in nbsql_labels and nbsql_outcomes
    objects: Objects
    are_held: bool


@contextmanager
def scored(rows: Rows, looking: bool) -> Iterator[Outcomes]:
    """DuckDB scores the rows once, into a temporary table. A server may allow no table, so it scores for each query.

    `looking` says to look at the rows first, and warn of what seems wrong with them.
    """
    engine, counts = rows.engine, rows.model.counts
    job = Scoring(engine, counts, rows.opened).job("evaluate", {}, looking)
    if not isinstance(engine, DuckDB):
        yield Outcomes(engine.sql.job_outcomes(job), job.objects, are_held=False)
        return
    labels, objects = engine.supply("nbsql_labels", rows.labels)
    with engine.holding(engine.sql.report_outcomes(job, rows.columns), job.objects) as table:
        yield Outcomes(engine.sql.report_held_outcomes(table, labels), objects, are_held=True)
