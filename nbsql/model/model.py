"""The Model: an immutable table of counts, and the verbs that use it."""

from collections.abc import Mapping
from typing import Any, Unpack

from nbsql.engines import Target, connect
from nbsql.errors import warn
from nbsql.files import ReadOptions
from nbsql.model.summary import as_html, as_text
from nbsql.render import macros
from nbsql.steps import counting, storage
from nbsql.steps.counts import Counts
from nbsql.steps.history import History
from nbsql.steps.options import Output, RowOptions, ScoreOptions, SourceOutput, checked
from nbsql.steps.overriding import overridden
from nbsql.steps.recalibration import recalibrated
from nbsql.steps.verbs import Classifier

Costs = Mapping[Any, Mapping[Any, float]]


class Model:
    """Made by `nbsql.train`, `tune`, `load` or `merge`.

    Results are the engine's own kind (a DuckDB relation, a Spark DataFrame or a psycopg cursor), or None when `into=`
    names a file or table to write. Every method that takes a source also takes the options for reading files.
    """

    def __init__(self, classifier: Classifier, account: str = "") -> None:
        self._classifier, self._account = classifier, account  # the second says what `tune` chose

    @property
    def label(self) -> str:
        """The name of the label column."""
        return self._classifier.counts.outline.label

    @property
    def classes(self) -> list[Any]:
        """The classes, in the label type's own order."""
        return self._classifier.counts.labels()

    @property
    def features(self) -> dict[str, str]:
        """Each feature's kind."""
        return self._classifier.counts.outline.kinds

    def predict(
        self,
        source: object,
        *,
        costs: Costs | None = None,
        threshold: float | None = None,
        positive: Any = None,
        score: Any = None,
        min_probability: float | None = None,
        reasons: int | None = None,
        **options: Unpack[RowOptions],
    ) -> Any:
        """Each input row, with `prediction` and its `probability`.

        `costs[actual][predicted]` replaces 0-1 loss. With two classes, `positive` is predicted where its probability
        is at least `threshold`. Below `min_probability` the prediction is NULL.

        `score` names a class, and adds its probability as `score`. `reasons` adds a list of so many pieces of
        evidence: for that class, or else for the prediction.
        """
        own = {"score": score, "min_probability": min_probability, "reasons": reasons}
        given = checked(options, RowOptions, costs=costs, threshold=threshold, positive=positive, **own)
        return self._classifier.apply("predict", source, given)

    def predict_proba(
        self, source: object, *, top: int | None = None, wide: bool = False, **options: Unpack[RowOptions]
    ) -> Any:
        """A row for each input row and class, with `class_label` and `probability`.

        `top` keeps the likeliest classes, with their `rank`. `wide` gives each class a column in place of a row.
        """
        return self._classifier.apply("predict_proba", source, checked(options, RowOptions, top=top, wide=wide or None))

    def explain(
        self,
        source: object,
        *,
        top: int | None = None,
        per: str | None = None,
        positive: Any = None,
        **options: Unpack[RowOptions],
    ) -> Any:
        """A row for each input row and term, or with `per="column"` for each column.

        Contributions sum to the log odds of `positive`, or else of `prediction`, against `versus`.
        """
        given = checked(options, RowOptions, top=top, per=per, positive=positive)
        return self._classifier.apply("explain", source, given)

    def evaluate(
        self,
        source: object,
        *,
        per_class: bool = False,
        costs: Costs | None = None,
        threshold: float | None = None,
        positive: Any = None,
        min_probability: float | None = None,
        segment: str | None = None,
        **options: Unpack[ScoreOptions],
    ) -> Any:
        """One row of metrics on labelled rows, or a row for each class, or for each value of the column `segment`.

        With `min_probability` it measures the rows that were answered, and gives their share as `coverage`.
        """
        own = {"per_class": per_class, "min_probability": min_probability, "segment": segment}
        given = checked(options, ScoreOptions, costs=costs, threshold=threshold, positive=positive, **own)
        return self._classifier.apply("evaluate", source, given)

    def thresholds(
        self,
        source: object,
        *,
        positive: Any = None,
        costs: Costs | None = None,
        segment: str | None = None,
        **options: Unpack[ScoreOptions],
    ) -> Any:
        """What flagging `positive` from each probability upward would give: precision, recall, lift and cost.

        With `segment`, the name of a column, it does so for each of that column's values.
        """
        given = checked(options, ScoreOptions, positive=positive, costs=costs, segment=segment)
        return self._classifier.apply("thresholds", source, given)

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
        given = checked(options, ScoreOptions, costs=costs, threshold=threshold, positive=positive)
        return self._classifier.apply("confusion_matrix", source, given)

    def roc_curve(self, source: object, *, positive: Any = None, **options: Unpack[ScoreOptions]) -> Any:
        """False and true positive rates at each threshold: for the positive class of two, or else for each class."""
        return self._classifier.apply("roc_curve", source, checked(options, ScoreOptions, positive=positive))

    def calibration_curve(
        self, source: object, *, bins: int = 10, positive: Any = None, **options: Unpack[ScoreOptions]
    ) -> Any:
        """Mean probability against observed rate, in bins of equal width."""
        return self._classifier.apply(
            "calibration_curve", source, checked(options, ScoreOptions, bins=bins, positive=positive)
        )

    def check(
        self, source: object, *, segment: str | None = None, per: str | None = None, **options: Unpack[SourceOutput]
    ) -> Any:
        """For each feature, the share of rows that are missing or unseen, and the drift from the training rows.

        With `per="column"` there is a row for each input column, and with `segment` for each value of that column too.
        """
        return self._classifier.apply("check", source, checked(options, SourceOutput, segment=segment, per=per))

    def importance(self, *, top: int = 10, per: str | None = None, **options: Unpack[Output]) -> Any:
        """Features by their information about the class, then each class's `top` most telling values.

        With `per="column"`, the input columns by how much the model leans on them.
        """
        return self._classifier.inspect("importance", checked(options, Output, top=top, per=per))

    def scorecard(self, **options: Unpack[Output]) -> Any:
        """Everything that scores: the `points` that each `band` of each `term` adds to each class.

        A row's points add up to its score, and 0 says nothing.
        """
        return self._classifier.inspect("scorecard", checked(options, Output))

    def tables(self, **options: Unpack[Output]) -> Any:
        """The priors and smoothed conditional probabilities."""
        return self._classifier.inspect("tables", checked(options, Output))

    def info(self, **options: Unpack[Output]) -> Any:
        """One row: a `model_id` that is a digest of the table, the model's size, and how tuning validated it."""
        return self._classifier.inspect("info", checked(options, Output))

    def report(self, source: object, into: Target, *, positive: Any = None, **options: Unpack[ReadOptions]) -> None:
        """Write one offline HTML page on how the model does on labelled rows. Needs the `report` extra."""
        from nbsql.report import write

        write(self._classifier, source, into, checked(options, ReadOptions, positive=positive))

    def update(self, rows: object, *, batch: str | None = None, **options: Unpack[ReadOptions]) -> "Model":
        """A new model that has also counted these rows.

        With `batch`, the name of a column, the rows are whole batches, and replace those that the model has.
        """
        updated = self._recounted("update", rows, checked(options, ReadOptions, batch=batch))
        before, after = (set(model._classifier.counts.suspicions(only_spelling=True)) for model in (self, updated))
        for message in sorted(after - before):
            warn(message)
        return updated

    def forget(self, rows: object, *, batch: str | None = None, **options: Unpack[ReadOptions]) -> "Model":
        """A new model that is as if these rows had never been counted.

        Each row leaves its own batch, if the model has batches. `batch` names that column, if not as in training.
        """
        return self._recounted("forget", rows, checked(options, ReadOptions, batch=batch))

    def recalibrate(self, rows: object, **options: Unpack[ReadOptions]) -> "Model":
        """A new model with the same counts, whose scores are scaled by one factor and shifted by class to fit these
        labelled rows. They should be recent rows that the model has not counted.
        """
        counts, read = recalibrated(self._classifier, rows, checked(options, ReadOptions))
        return self._successor(counts, read=read)

    def override(self, rows: object, **options: Unpack[ReadOptions]) -> "Model":
        """A new model in which some lines of the scorecard have the points that you give, whatever is counted later.

        The rows have `term`, `band`, `class_label` and `points`, as `scorecard` gives them. NULL lifts an override.
        """
        counts, read = overridden(self._classifier, rows, checked(options, ReadOptions))
        return self._successor(counts, read=read)

    def save(self, where: Target) -> None:
        """Write the model table to a Parquet file, or to a table of the model's connection.

        A model that was loaded and then changed is not saved back over another job's change to the same place.
        """
        storage.write(self._classifier, where)

    def to_sql(
        self, source: str, *, dialect: str | None = None, keep: list[str] | None = None, prefix: str = ""
    ) -> str:
        """One standalone query that predicts for a table, with the model written into it."""
        from nbsql.steps.export import to_sql

        return to_sql(self._classifier, source, dialect, checked({}, Output, keep=keep, prefix=prefix))

    def __repr__(self) -> str:
        return as_text(self._classifier.counts, self._account)

    def _repr_html_(self) -> str:
        return as_html(self._classifier.counts, self._account)

    def __reduce__(self) -> tuple[Any, ...]:
        """Connections cannot be pickled, so a copy lives on DuckDB's default one."""
        return _unpickle, (*storage.as_bytes(self._classifier.counts), self._classifier.history)

    def _successor(self, counts: Counts, *others: Classifier, read: frozenset[str] = frozenset()) -> "Model":
        """The model of these counts, which came from this model, from `others` and from the places `read`."""
        parents = (self._classifier, *others)
        trained_on = read.union(*(p.trained_on for p in parents))
        history = History.after(*map(storage.stamped, parents))
        return Model(Classifier(self._classifier.engine, counts, trained_on, history=history))

    def _recounted(self, verb: str, rows: object, given: Mapping[str, Any]) -> "Model":
        planned = counting.replan(self._classifier, rows, given)
        counts = self._classifier.counts.combined(macros().combining_verb(verb, given.get("batch")), planned.table())
        return self._successor(counts, read=planned.places())


def _unpickle(data: bytes, label_type: str, history: History | None = None, con: Any = None) -> Model:
    engine = connect(con)
    return Model(Classifier(engine, storage.from_bytes(engine, data, label_type), history=history or History()))
