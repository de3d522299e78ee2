"""Queries for the command line's --sql. They read the model where it is stored, so that they run as printed."""

from collections.abc import Mapping, Sequence
from typing import Any

from nbsql.engines import Engine, connect, names_file
from nbsql.errors import NbsqlError
from nbsql.files import ReadOptions
from nbsql.model.making import reused
from nbsql.model.model import Model
from nbsql.steps import counting, storage
from nbsql.steps.options import TrainOptions, checked


def _printing(con: Any) -> Engine:
    engine = connect(con)
    engine.local.prints = True
    return engine


def model(con: Any, where: str) -> Model:
    """A model whose verbs return query text."""
    engine = _printing(con)
    if names_file(where) and engine is not engine.local:
        raise NbsqlError("--sql needs the model in a table of --db. To write the model into a query, use nbsql export.")
    return Model(storage.read(engine, where, in_place=True))


def train(con: Any, source: str, label: str, options: Mapping[str, Any]) -> str:
    engine, given = _printing(con), checked(options, TrainOptions, label=label, batch=options.get("batch"))
    planned = counting.plan(engine, source, given, reused(engine, given))
    return planned.sql(planned.batch_sql)


def recount(con: Any, verb: str, where: str, rows: str, options: Mapping[str, Any]) -> str:
    own, batch = model(con, where)._classifier, options.get("batch")
    planned, sql = counting.replan(own, rows, checked(options, ReadOptions, batch=batch)), own.engine.sql
    old = {"sql": sql.still_read_as(own.origin, own.counts.guarded, own.counts.batch), "batch": own.counts.batch}
    new = {"sql": f"({planned.sql(planned.batch_sql)})", "batch": planned.batch and planned.batch["family"]}
    return str(sql.combination(sql.combining_verb(verb, batch), [old, new], own.counts.outline.decay))


def merge(con: Any, places: Sequence[str]) -> str:
    opened = [model(con, where)._classifier for where in places]
    parts = [{"sql": own.origin, "batch": own.counts.batch} for own in opened]
    return str(connect(con).sql.combination("add", parts, opened[0].counts.outline.decay))
