"""Queries for the command line's --sql. They read the model where it is stored, so that they run as printed."""

from collections.abc import Mapping, Sequence
from typing import Any

from nbsql.engines import Engine, connect, names_file
from nbsql.errors import NbsqlError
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
    engine, given = _printing(con), checked(options, TrainOptions, label=label)
    return counting.plan(engine, source, given, reused(engine, given)).sql()


def recount(con: Any, verb: str, where: str, rows: str, options: Mapping[str, Any]) -> str:
    opened = model(con, where)
    own, batch = opened._classifier, f"({opened._batch(rows, options).sql()})"
    sql, stored = own.engine.sql, own.engine.sql.still_read_as(own.origin, own.counts.guarded)
    return str(sql.merge_query([stored, batch]) if verb == "update" else sql.forget_query(stored, batch))


def merge(con: Any, places: Sequence[str]) -> str:
    return str(connect(con).sql.merge_query([model(con, where)._classifier.origin for where in places]))
