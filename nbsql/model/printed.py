"""Queries for the command line's --sql. They read the model where it is stored, so that they run as printed."""

from collections.abc import Mapping, Sequence
from typing import Any

from nbsql.engines import connect, names_file
from nbsql.errors import NbsqlError
from nbsql.model import making
from nbsql.model.model import Model
from nbsql.steps import storage
from nbsql.steps.options import TrainOptions, checked


def model(con: Any, where: str) -> Model:
    """A model whose verbs return query text."""
    engine = connect(con)
    if names_file(where) and engine is not engine.local:
        raise NbsqlError("--sql needs the model in a table of --db. To write the model into a query, use nbsql export.")
    counts, copy = storage.read(engine, where)
    opened = Model(engine, counts)
    opened._origin = copy.sql
    return opened


def train(con: Any, source: str, label: str, options: Mapping[str, Any]) -> str:
    return making.plan(connect(con), source, label, checked(options, TrainOptions)).sql()


def recount(con: Any, verb: str, where: str, rows: str, options: Mapping[str, Any]) -> str:
    opened = model(con, where)
    sql, batch = opened._engine.sql, f"({opened._batch(rows, options).sql()})"
    stored = sql.still_read_as(opened._origin, opened._counts.guarded_spec())
    return str(sql.merge_query([stored, batch]) if verb == "update" else sql.forget_query(stored, batch))


def merge(con: Any, places: Sequence[str]) -> str:
    return str(connect(con).sql.merge_query([model(con, where)._origin for where in places]))
