"""The sample's values as rows, for the steps of sql/tune that study its columns."""

from collections.abc import Iterator
from dataclasses import replace

from nbsql.engines import Source
from nbsql.render import Outline, macros
from nbsql.steps.scoring import Job
from nbsql.tuning.arrays import batches
from nbsql.tuning.relations import Relations


def in_batches(relations: Relations, outline: Outline, source: Source, rows: int) -> Iterator[Relations]:
    """With nbsql_defined and nbsql_cells for a batch of columns at a time, since a row for each cell takes memory."""
    sql = macros()
    for batch in batches(outline.features, min(100, 2_000_000 / rows)):
        names = {"", *(feature.name for feature in batch)}
        own = relations.defining(row for row in outline.settings if row.part == "type" or row.feature in names)
        unbinned = Outline.of(own.rows(f"WITH {sql.readings('(' + sql.unbinned() + ')')} {sql.outline()}"))
        features = [feature for feature in unbinned.features if feature.reads != "tokens"]
        job = Job(source, replace(unbinned, features=features), ordered=True)
        yield own.having(nbsql_cells=relations.duck.table(sql.sample_cells(job), source.objects))
