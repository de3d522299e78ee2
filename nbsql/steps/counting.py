"""From a source and options to settings, and from those to a model table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from nbsql.engines import Engine, Source, Table
from nbsql.errors import NbsqlError, OutOfMemory
from nbsql.render import Feature, Outline, Row, macros
from nbsql.steps import sources
from nbsql.steps.counts import Counts, heeded
from nbsql.steps.options import named
from nbsql.steps.supply import over
from nbsql.steps.verbs import Classifier

_FEW_ROWS = 10_000
_MANY_ROWS = 1_000_000
_MOST_SCANS = 64
_MOST_CELLS = 2000  # combinations of values in a bundle
_WIDE = 100  # features, up to which it is not their number that fills the memory


@dataclass(frozen=True)
class Counting:
    engine: Engine
    source: Source
    outline: Outline
    rows: float = 0
    batch: Mapping[str, str] | None = None  # from nbsql.batch_of

    def sql(self, batch: str | None = None) -> str:
        return str(self.engine.sql.count(self.source, self.outline, batch, self._bundles(), self.rows))

    def _bundles(self) -> list[list[Feature]]:
        """For nbsql.count_bundle, which pays on many rows of a Parquet file or a table: the sources with row ids."""
        features = [feature for feature in self.outline.features if macros().counted_raw(feature)]
        if not (self.source.row_id and self.rows >= _MANY_ROWS and 0 < len(features) <= _MOST_SCANS):
            return []
        [sizes] = self.engine.rows(macros().sampled_sizes(self.source, self.outline, features), self.source.objects)
        bundles: list[tuple[int, list[Feature]]] = []  # with their cells, the roomiest first
        for size, feature in sorted(
            zip((size or _MANY_ROWS for size in sizes), features, strict=True), key=lambda p: -p[0]
        ):
            cells, bundle = bundles.pop(0) if bundles and bundles[0][0] * size <= _MOST_CELLS else (1, [])
            bundles = sorted([*bundles, (cells * size, [*bundle, feature])], key=lambda pair: pair[0])
        return [bundle for _, bundle in bundles]

    def must_be_steady(self, fold: Mapping[str, Any] | None = None) -> None:
        """Refuses a source that gives other rows, or deals them to other folds, each time."""
        self.engine.sql.must_be_steady(self.source, self.outline, self.engine.asking(self.source), fold)

    def places(self) -> frozenset[str]:
        return self.engine.places(self.source)

    def counts(self, may_be_empty: bool = False) -> Counts:
        return Counts(self.table(), self.engine.local, self.outline, may_be_empty=may_be_empty)

    def table(self) -> Table:
        return self.run(self.batch_sql)

    @property
    def batch_sql(self) -> str | None:
        return self.batch["sql"] if self.batch else None

    def run(self, batch: str | None = None) -> Table:
        features = self.outline.features
        try:
            sql = self.sql(batch)
            is_small = 0 < self.rows <= _FEW_ROWS
            return self.engine.table(self.engine.planned_once(sql) if is_small else sql, self.source.objects)
        except OutOfMemory as error:
            if len(features) <= _WIDE or any(feature.members for feature in features):
                raise
            try:
                self.must_be_steady()
                return self._in_halves(batch)
            except NbsqlError as again:  # such as the transaction that the first failure ended
                raise error from again

    def _in_halves(self, batch: str | None) -> Table:
        """DuckDB cannot spill the buffers that each column's expressions take, but it can count fewer at a time."""
        features, duck = self.outline.features, self.engine.local
        halves = features[: len(features) // 2], features[len(features) // 2 :]
        first, second = (replace(self, outline=replace(self.outline, features=half)).run(batch) for half in halves)
        joined = macros().side_by_side("nbsql_first", "nbsql_second", batch)
        return duck.table(*over(duck, joined, nbsql_first=first, nbsql_second=second))


def plan(
    home: Engine, rows: object, options: Mapping[str, Any], base: Classifier | None, tuning: bool = False
) -> Counting:
    """Settles the settings, refuses hopeless input and finds the bin edges. `base` is a model to reuse."""
    engine = home.near(rows)
    if base:
        texts = named(options, "batch", "recorded_batch") if base.counts.batch == "text" else set()
        source = sources.as_learnt(engine, rows, base.counts.outline, options, labelled=True, written=texts)
        found = heeded(base.counts.rows(macros().settle_query(source, options, "nbsql_model")))
    else:
        source = sources.as_asked(engine, rows, options)

        def fetch(query: str) -> list[Row]:
            return [Row(*row) for row in heeded(engine.rows(query, source.objects))]

        mistyped_columns = engine.sql.found_mistyped_columns(source, options, fetch) if tuning else []
        dimensions = engine.sql.found_dimensions(source, options, engine.asking(source))
        settling = macros().settle_query(
            source, options, None, tuning=tuning, mistyped_columns=mistyped_columns, dimensions=dimensions
        )
        found = heeded(engine.local.figures(settling, {}))
    source = engine.examined(source)
    if not engine.sql.can_store():
        Counting(engine, source, Outline.of(found)).must_be_steady()
    words = base.counts.outline.words if base else {}
    for query in engine.sql.surveys(source, replace(Outline.of(found), words=words), options.get("bins"), bool(base)):
        found += heeded(engine.rows(query, source.objects))
    if "batch" in options:
        heeded(engine.rows(engine.sql.null_batches(source, options["batch"]), source.objects))
    size = sum(row[3] for row in found if row[0] == "rows")
    # With no rows there is no batch to hold the settings, and a new model needs those.
    batch = engine.sql.batch_of(source, options.get("batch"), options.get("recorded_batch")) if size else None
    return Counting(engine, source, replace(Outline.of(found), words=words), size, batch)


def replan(model: Classifier, rows: object, options: Mapping[str, Any]) -> Counting:
    """The same for rows that are to be added to a model, or taken from it."""
    outline = model.counts.outline
    recorded = macros().recorded_batch(outline) if model.counts.batch else None
    own = {"label": outline.label} | ({"recorded_batch": recorded} if recorded else {})
    return plan(model.engine, rows, {**options, **own}, model)
