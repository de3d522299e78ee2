"""The functions that make a Model."""

from collections.abc import Mapping
from typing import Any, Unpack

from nbsql.engines import Engine, Target, connect
from nbsql.errors import NbsqlError, warn
from nbsql.model.model import Model
from nbsql.steps import counting, storage
from nbsql.steps.counts import Counts
from nbsql.steps.options import TrainOptions, checked


def train(source: object, label: str, *, con: Any = None, **options: Unpack[TrainOptions]) -> Model:
    """Count a source into a textbook Naive Bayes model of the column `label`.

    A source is a path or glob, a table's name, a SELECT, a DuckDB relation or a data frame. `con` is a DuckDB
    connection (by default DuckDB's own), a SparkSession or a psycopg connection. docs/python.md lists the options.
    """
    engine = connect(con, source)
    given = checked(options, TrainOptions, "label", "con")
    planned = plan(engine, source, label, given)
    counts = Counts(planned.run(), engine.local, may_be_empty="settings" in given, fresh=True)
    for message in counts.suspicions():
        if "settings" not in given or "differ only" in message:  # a shard may well be small, or of one class
            warn(message)
    return Model(engine, counts, planned.places())


def plan(engine: Engine, source: object, label: str, options: Mapping[str, Any]) -> counting.Counting:
    base = settings_model(engine, options)
    spec = base._counts.spec if base else None
    engine = engine.near(source)
    return counting.plan(engine, counting.open_source(engine, source, label, options, spec), label, options, spec)


def load(where: Target, *, con: Any = None) -> Model:
    """Open a model from a Parquet file or a table. It scores on `con`."""
    engine = connect(con)
    counts, copy = storage.read(engine, where)
    return Model(engine, counts, copy=copy)


def merge(*models: Model | Target) -> Model:
    """The model of all the rows behind these models, whose settings must be equal. It scores where the first does."""
    if not models:
        raise NbsqlError("merge needs at least one model.")
    first = as_model(models[0], connect(None))
    others = [as_model(model, first._engine) for model in models[1:]]
    counts = first._counts.plus(*(other._counts.table for other in others))
    return first._successor(counts, *others)


def as_model(model: Model | Target, engine: Engine) -> Model:
    return model if isinstance(model, Model) else load(model, con=engine)


def settings_model(engine: Engine, options: Mapping[str, Any]) -> Model | None:
    given = options.get("settings")
    if given is None or isinstance(given, Model):
        return given
    counts, copy = storage.read(engine, given, for_settings=True)
    return Model(engine, counts, copy=copy)
