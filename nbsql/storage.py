"""Reading and writing model tables. Whatever is read is untrusted."""

import os

from nbsql.counts import Counts
from nbsql.engines import Engine, Target, Wanted, deliver, names_file
from nbsql.errors import NbsqlError

_TEXT = ("part", "group_key", "feature", "value")
_NUMBERS = ("n", "mean", "m2")
_READABLE = 100_000  # rows up to which a model is worth sorting for people to read


def read(engine: Engine, where: Target) -> tuple[Counts, str, frozenset[str]]:
    """The model at a path or in a table, the SQL that reads it, and the places that it occupies."""
    if not isinstance(where, str | os.PathLike):
        raise NbsqlError(f"A model is a Model, a Parquet file's path or a table's name, not {type(where).__name__}.")
    shown = os.fspath(where)
    reader = engine.local if names_file(where) else engine
    try:
        source = reader.source(where, Wanted(used=lambda name: False))
        found = reader.describe(source)["columns"]
        types = {name: reader.sql.families()[column["type"]] for name, column in found.items()}
        sound = all(types.get(name) == "text" for name in _TEXT) and all(types.get(n) == "number" for n in _NUMBERS)
        if not sound or types.get("class_label") not in ("text", "number", "boolean", "time"):
            raise NbsqlError("It is not an nbsql model, or is in a newer format: it lacks a model's columns.")
        sql = reader.sql
        columns = [f"{sql.as_text(found[name]['sql'])} AS {name}" for name in _TEXT]
        columns += [f"{found['class_label']['sql']} AS class_label"]
        columns += [f"{sql.as_real(found[name]['sql'])} AS {name}" for name in _NUMBERS]
        table = reader.table(f"SELECT {', '.join(columns)} FROM {source.sql} AS nbsql_source", source.objects)
        return Counts(table, engine.local, may_be_empty=True), source.sql, source.places
    except NbsqlError as error:
        raise NbsqlError(f'Cannot load "{shown}". {error}') from error


def write(engine: Engine, counts: Counts, where: Target, inputs: frozenset[str]) -> None:
    if names_file(where):
        if not os.fspath(where).lower().endswith((".parquet", ".pq")):
            raise NbsqlError(f'A model is saved as Parquet, so end "{os.fspath(where)}" in .parquet.')
        engine = engine.local
    table = counts.table
    if len(table.arrow) <= _READABLE:
        order = "class_label IS NOT NULL, group_key, feature, part, value, class_label, n"
        table = counts.derive(f"FROM nbsql_model ORDER BY {order}")
    deliver(engine, *engine.supply("nbsql_model", table), where, False, inputs)
