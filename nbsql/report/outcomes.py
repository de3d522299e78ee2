"""The scores of a report's rows beside their labels, as sql/measure/outcomes.sql describes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from nbsql.engines import Objects
from nbsql.engines.duck import DuckDB
from nbsql.report.rows import Rows
from nbsql.steps.scoring import Job, Scoring


@dataclass(frozen=True)
class Outcomes:
    ctes: str  # which end in nbsql_labels and nbsql_outcomes
    objects: Objects
    are_held: bool


def scoring_job(rows: Rows, looking: bool) -> Job:
    """`looking` says to look at the rows first, and warn of what seems wrong with them."""
    return Scoring(rows.engine, rows.model.counts, rows.opened).job("evaluate", {}, looking)


@contextmanager
def scored(rows: Rows, job: Job) -> Iterator[Outcomes]:
    """DuckDB scores the rows once, into a temporary table. A server may allow no table, so it scores for each query."""
    engine = rows.engine
    if not isinstance(engine, DuckDB):
        yield Outcomes(engine.sql.job_outcomes(job), job.objects, are_held=False)
        return
    # DuckDB takes Arrow data to be one row. With such labels, it would build a join's hash table on the outcomes.
    with (
        engine.holding(*engine.supply("nbsql_labels", rows.labels)) as labels,
        engine.holding(engine.sql.report_outcomes(job, rows.columns), job.objects) as outcomes,
    ):
        yield Outcomes(engine.sql.report_held_outcomes(outcomes, labels), {}, are_held=True)
