"""The Model: an immutable table of counts, and the verbs that use it."""

import io
from collections.abc import Mapping
from typing import Any, Unpack

import nanoarrow
from nanoarrow import ipc

from nbsql.engines import Engine, Table, Target, connect, deliver
from nbsql.engines.base import Spreadsheet
from nbsql.errors import warn
from nbsql.files import ReadOptions
from nbsql.render import macros
from nbsql.steps import counting, storage
from nbsql.steps.counts import Counts, over
from nbsql.steps.history import History
from nbsql.steps.options import Output, RowOptions, ScoreOptions, SourceOutput, checked, plain, plain_class
from nbsql.steps.scoring import Scoring

Costs = Mapping[Any, Mapping[Any, float]]


class Model:
    """Made by `nbsql.train`, `tune`, `load` or `merge`.

    Results are the engine's own kind (a DuckDB relation, a Spark DataFrame or a psycopg cursor), or None when `into=`
    names a file or table to write. Every method that takes a source also takes the options for reading files.
    """

    def __init__(
        self, engine: Engine, counts: Counts, trained_on: frozenset[str] = frozenset(), copy: storage.Copy | None = None
    ) -> None:
        self._engine, self._counts = engine, counts
        self._trained_on = trained_on  # what `save` must not replace
        self._stored_in = copy.places if copy else frozenset()  # what a result must not replace
        self._history = copy.history if copy else History()
        self._origin: str | None = None  # set by the command line's --sql: results are then query text
        self._account = ""  # what `tune` chose

    @property
    def label(self) -> str:
        """The name of the label column."""
        return str(self._counts.spec["label"])

    @property
    def classes(self) -> list[Any]:
        """The classes, in the label type's own order."""
        rows = self._counts.rows("SELECT class_label FROM nbsql_labels ORDER BY k", **self._counts.labels())
        return [label for (label,) in rows]

    @property
    def features(self) -> dict[str, str]:
        """Each feature's kind."""
        return {feature["name"]: feature["kind"] for feature in self._counts.spec["features"] if feature["scored"]}

    def predict(
        self,
        source: object,
        *,
        costs: Costs | None = None,
        threshold: float | None = None,
        positive: Any = None,
        **options: Unpack[RowOptions],
    ) -> Any:
        """Each input row, with `prediction` and its `probability`.

        `costs[actual][predicted]` replaces 0-1 loss. With two classes, `positive` is predicted where its probability
        is at least `threshold`.
        """
        scoring = self._open(source, checked(options, RowOptions, "costs", "threshold", "positive"))
        job = scoring.job(per_row=True, labelled=False, costs=costs, threshold=threshold, positive=positive)
        return scoring.finish(scoring.engine.sql.predict_query(job), self._stored_in)

    def predict_proba(self, source: object, **options: Unpack[RowOptions]) -> Any:
        """A row for each input row and class, with `class_label` and `probability`."""
        scoring = self._open(source, checked(options, RowOptions))
        query = scoring.engine.sql.predict_query(scoring.job(per_row=True, labelled=False), long=True)
        return scoring.finish(query, self._stored_in)

    def explain(self, source: object, *, top: int | None = None, **options: Unpack[RowOptions]) -> Any:
        """A row for each input row and term. Contributions sum to the log odds of `prediction` against `versus`."""
        scoring = self._open(source, checked(options, RowOptions, "top"))
        query = scoring.engine.sql.explain_query(scoring.job(explaining=True, per_row=True, labelled=False), plain(top))
        return scoring.finish(query, self._stored_in)

    def evaluate(
        self,
        source: object,
        *,
        per_class: bool = False,
        costs: Costs | None = None,
        threshold: float | None = None,
        positive: Any = None,
        **options: Unpack[ScoreOptions],
    ) -> Any:
        """One row of metrics on labelled rows, or a row for each class."""
        given = checked(options, ScoreOptions, "per_class", "costs", "threshold", "positive")
        return self._measure("per_class" if per_class else "overall", source, given, positive, costs, threshold)

    def confusion_matrix(
        self,
        source: object,
        *,
        costs: Costs | None = None,
        threshold: float | None = None,
        positive: Any = None,
        **options: Unpack[ScoreOptions],
    ) -> Any:
        """The number of rows, `n`, for each `actual` class and `prediction`."""
        given = checked(options, ScoreOptions, "costs", "threshold", "positive")
        return self._measure("confusion_matrix", source, given, positive, costs, threshold)

    def roc_curve(self, source: object, *, positive: Any = None, **options: Unpack[ScoreOptions]) -> Any:
        """False and true positive rates at each threshold: for the positive class of two, or else for each class."""
        return self._measure("roc_curve", source, checked(options, ScoreOptions, "positive"), positive)

    def calibration_curve(
        self, source: object, *, bins: int = 10, positive: Any = None, **options: Unpack[ScoreOptions]
    ) -> Any:
        """Mean probability against observed rate, in bins of equal width."""
        given = checked(options, ScoreOptions, "bins", "positive")
        return self._measure("calibration_curve", source, given, positive, bins=bins)

    def check(self, source: object, **options: Unpack[SourceOutput]) -> Any:
        """For each feature, the share of rows that are missing or unseen, and the drift from the training rows."""
        scoring = self._open(source, checked(options, SourceOutput))
        scoring.warn_of_groups("would get a NULL prediction")
        return scoring.finish(scoring.check_query(), self._stored_in)

    def importance(self, *, top: int = 10, **options: Unpack[Output]) -> Any:
        """Features by their information about the class, then each class's `top` most telling values."""
        macros().check_number("top", plain(top), 0, whole=True)
        return self._inspect("importance", checked(options, Output, "top"), int(top))

    def tables(self, **options: Unpack[Output]) -> Any:
        """The priors and smoothed conditional probabilities."""
        return self._inspect("tables", checked(options, Output))

    def report(self, source: object, into: Target, *, positive: Any = None, **options: Unpack[ReadOptions]) -> None:
        """Write one offline HTML page on how the model does on labelled rows. Needs the `report` extra."""
        from nbsql.report import write

        write(self, source, into, positive=positive, **checked(options, ReadOptions, "positive"))

    def update(self, rows: object, **options: Unpack[ReadOptions]) -> "Model":
        """A new model that has also counted these rows."""
        batch = self._batch(rows, options)
        counts = self._counts.plus(batch.run())
        for message in sorted(set(counts.suspicions()) - set(self._counts.suspicions())):
            if "differ only" in message:
                warn(message)
        return self._successor(counts, read=batch.places())

    def forget(self, rows: object, **options: Unpack[ReadOptions]) -> "Model":
        """A new model that is as if these rows had never been counted."""
        batch = self._batch(rows, options)
        return self._successor(self._counts.minus(batch.run()), read=batch.places())

    def save(self, where: Target) -> None:
        """Write the model table to a Parquet file, or to a table of the model's connection.

        A model that was loaded and then changed is not saved back over another job's change to the same place.
        """
        storage.write(self._engine, self._counts, where, self._trained_on, self._history)

    def to_sql(
        self, source: str, *, dialect: str | None = None, keep: list[str] | None = None, prefix: str = ""
    ) -> str:
        """One standalone query that predicts for a table, with the model written into it."""
        from nbsql.steps.export import to_sql

        options = checked({"keep": keep, "prefix": prefix}, RowOptions)
        return to_sql(self._engine, self._counts, source, dialect or self._engine.dialect, options)

    def __repr__(self) -> str:
        from nbsql.steps.summary import summary

        return summary(self._counts) + (f"\n{self._account}" if self._account else "")

    def __reduce__(self) -> tuple[Any, ...]:
        """Connections cannot be pickled, so a copy lives on DuckDB's default one."""
        data = io.BytesIO()
        with ipc.StreamWriter.from_writable(data) as writer:
            writer.write_stream(self._counts.table.arrow)
        return _unpickle, (data.getvalue(), self._counts.table.label_type), {"_history": self._history}

    def _successor(self, counts: Counts, *others: "Model", read: frozenset[str] = frozenset()) -> "Model":
        """The model of these counts, which came from this model, from `others` and from the places `read`."""
        parents = (self, *others)
        model = Model(self._engine, counts, read.union(*(parent._trained_on for parent in parents)))
        model._history = History.after(*(parent._history for parent in parents))
        return model

    def _open(self, source: object, options: Mapping[str, Any], labelled: bool = False) -> Scoring:
        return Scoring.open(self._engine, self._counts, source, options, labelled, self._origin)

    def _measure(
        self,
        what: str,
        source: object,
        options: Mapping[str, Any],
        positive: Any,
        costs: Costs | None = None,
        threshold: float | None = None,
        bins: int = 10,
    ) -> Any:
        scoring = self._open(source, options, labelled=True)
        job = scoring.job(
            labelled=True, costs=costs, threshold=threshold, positive=None if threshold is None else positive
        )
        query = scoring.engine.sql.measure_query(job, what, plain_class(positive), plain(bins))
        return scoring.finish(query, self._stored_in)

    def _inspect(self, what: str, options: Mapping[str, Any], top: int = 0) -> Any:
        if self._origin:
            return self._engine.sql.inspect_query(self._origin, what, top)
        query = macros().inspect_query("nbsql_model", what, top)
        if self._engine is self._counts.duck:
            sql, objects = over(self._counts.duck, query, nbsql_model=self._counts.table)
        else:
            select, named = self._engine.supply("nbsql_listing", self._counts.derive(query))
            sql, objects = select, dict(named)
        spreadsheet = Spreadsheet() if options.get("spreadsheet") else None
        return deliver(self._engine, sql, objects, options.get("into"), spreadsheet, self._stored_in)

    def _batch(self, rows: object, options: Mapping[str, Any]) -> counting.Counting:
        engine, spec = self._engine.near(rows), self._counts.spec
        source = counting.open_source(engine, rows, self.label, checked(options, ReadOptions), spec)
        return counting.plan(engine, source, self.label, {}, spec)


def _unpickle(data: bytes, label_type: str) -> Model:
    engine = connect(None)
    arrow = nanoarrow.Array(nanoarrow.ArrayStream.from_readable(data))
    return Model(engine, Counts(Table(arrow, label_type), engine.local, may_be_empty=True))
