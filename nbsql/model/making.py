"""The functions that make a Model, or need none."""

from collections.abc import Mapping
from typing import Any, Unpack

from nbsql.engines import Engine, Target, connect
from nbsql.errors import NbsqlError, warn
from nbsql.model.model import Model
from nbsql.steps import counting, storage
from nbsql.steps.options import TrainOptions, checked, named
from nbsql.steps.verbs import Classifier


def train(
    source: object, label: str, *, con: Any = None, batch: str | None = None, **options: Unpack[TrainOptions]
) -> Model:
    """Count a source into a textbook Naive Bayes model of the column `label`.

    A source is a path or glob, a table's name, a SELECT, a DuckDB relation or a data frame. `con` is a DuckDB
    connection (by default DuckDB's own), a SparkSession or a psycopg connection. `batch` names a column, such as a
    load date, whose values are counted apart so that `update` can replace them. docs/python.md lists the options.
    """
    engine, given = connect(con, source), checked(options, TrainOptions, label=label, batch=batch, con=None)
    base = reused(engine, given)
    planned = counting.plan(engine, source, given, base)
    counts = planned.counts(may_be_empty=bool(base))
    for message in counts.suspicions(bool(base), named(given, "kinds")):
        warn(message)
    return Model(Classifier(engine, counts, planned.places()))


def reused(engine: Engine, options: Mapping[str, Any]) -> Classifier | None:
    given = options.get("settings")
    if given is None:
        return None
    return given._classifier if isinstance(given, Model) else storage.read(engine, given, for_settings=True)


def load(where: Target, *, con: Any = None) -> Model:
    """Open a model from a Parquet file or a table. It scores on `con`."""
    return Model(storage.read(connect(con), where))


def merge(*models: Model | Target) -> Model:
    """The model of all the rows behind these models, whose settings must be equal. It scores where the first does."""
    if not models:
        raise NbsqlError("merge needs at least one model.")
    first = models[0] if isinstance(models[0], Model) else load(models[0])
    others = [(m if isinstance(m, Model) else load(m, con=first._classifier.engine))._classifier for m in models[1:]]
    return first._successor(
        first._classifier.counts.combined("add", *(other.counts.table for other in others)), *others
    )


def install(con: Any = None) -> None:
    """Store `nb_train`, `nb_predict` and the other SQL macros in a DuckDB database, replacing older ones."""
    from nbsql.render.deferred import script

    engine = connect(con)
    if engine is not engine.local:
        raise NbsqlError("The SQL macros are for DuckDB. On other engines, use Python or dbt.")
    engine.local.execute(script(), {})
