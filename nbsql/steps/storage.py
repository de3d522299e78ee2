"""Reading and writing model tables. Whatever is read is untrusted."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass

from nbsql.engines import Engine, Source, Table, Target, Wanted, deliver, destination, is_query, names_file, output
from nbsql.errors import NbsqlError
from nbsql.steps.counts import Counts, over
from nbsql.steps.history import History

_TEXT = ("part", "group_key", "feature", "value")
_NUMBERS = ("n", "mean", "m2")
_READABLE = 100_000  # rows up to which a model is worth sorting for people to read


@dataclass(frozen=True)
class Copy:
    """Where a model was loaded from."""

    sql: str  # what reads it
    places: frozenset[str]
    history: History


def read(engine: Engine, where: Target, for_settings: bool = False) -> tuple[Counts, Copy]:
    """The model at a path or in a table."""
    if not isinstance(where, str | os.PathLike):
        raise NbsqlError(f"A model is a Model, a Parquet file's path or a table's name, not {type(where).__name__}.")
    try:
        reader = _keeper(engine, where)
        table, source = _fetch(reader, where)
        counts = Counts(table, engine.local, may_be_empty=True, for_settings=for_settings)
        places = reader.places(source)
        whole = len(places) == 1 and not (isinstance(where, str) and is_query(where))
        return counts, Copy(source.sql, places, History(places, stamps={_stamp(engine, table)}) if whole else History())
    except NbsqlError as error:
        raise NbsqlError(f'Cannot load "{os.fspath(where)}". {error}') from error


def write(engine: Engine, counts: Counts, where: Target, inputs: frozenset[str], history: History) -> None:
    """Saving over a model that this one was made from is refused if another has taken its place since."""
    engine = _keeper(engine, where)
    turn: AbstractContextManager[object]
    if names_file(where):
        path = os.fspath(where)
        if not path.lower().endswith((".parquet", ".pq")):
            raise NbsqlError(f'A model is saved as Parquet, so end "{path}" in .parquet.')
        place, turn = output.file_place(path), output.exclusive(path)
    else:
        target = destination(engine, where)
        place, turn = target.place, engine.exclusive(target)
    select, objects = engine.supply("nbsql_model", _for_storing(counts, names_file(where)))
    with turn:
        if place in history.bases and _stamp_at(engine, where) not in {None, *history.known()}:
            raise NbsqlError(
                f'"{os.fspath(where)}" has changed since it was loaded, and that change would be lost. '
                "Nothing was saved: load it and try again."
            )
        deliver(engine, select, objects, where, None, inputs)
        if history.tracked:
            history.stamps.add(_stamp(engine, counts.table))


def _keeper(engine: Engine, where: Target) -> Engine:
    return engine.local if names_file(where) else engine.near(where)


def _fetch(reader: Engine, where: Target) -> tuple[Table, Source]:
    source = reader.source(where, Wanted(used=lambda name: False))
    found, sql = reader.describe(source)["columns"], reader.sql
    types = {name: sql.families()[column["type"]] for name, column in found.items()}
    sound = all(types.get(name) == "text" for name in _TEXT) and all(types.get(n) == "number" for n in _NUMBERS)
    if not sound or types.get("class_label") not in ("text", "number", "boolean", "time"):
        raise NbsqlError("It is not an nbsql model, or is in a newer format: it lacks a model's columns.")
    columns = [f"{sql.as_text(found[name]['sql'])} AS {name}" for name in _TEXT]
    columns += [f"{found['class_label']['sql']} AS class_label"]
    columns += [f"{sql.as_real(found[name]['sql'])} AS {name}" for name in _NUMBERS]
    return reader.table(f"SELECT {', '.join(columns)} FROM {source.sql} AS nbsql_source", source.objects), source


def _stamp(engine: Engine, table: Table) -> int:
    """Leaves out class_label, whose type may change in storage. The rows of the classes hold it as text."""
    sql = f"SELECT coalesce(sum(hash({', '.join(_TEXT + _NUMBERS)})), 0) FROM nbsql_model"
    return int(engine.local.rows(*over(engine.local, sql, nbsql_model=table))[0][0])


def _stamp_at(engine: Engine, where: Target) -> int | None:
    try:
        return _stamp(engine, _fetch(engine, where)[0])
    except NbsqlError:  # no model is there to lose
        return None


def _for_storing(counts: Counts, as_parquet: bool) -> Table:
    table = counts.table
    if len(table.arrow) <= _READABLE:
        order = "class_label IS NOT NULL, group_key, feature, part, value, class_label, n"
        table = counts.derive(f"FROM nbsql_model ORDER BY {order}")
    # DuckDB writes a HUGEINT to Parquet as a DOUBLE.
    if (
        as_parquet
        and table.label_type in ("HUGEINT", "UHUGEINT")
        and max(map(len, counts.spec["classes"] or [""])) > 15
    ):
        if any(len(key.lstrip("-")) > 38 for key in counts.spec["classes"]):
            raise NbsqlError("Parquet holds classes of up to 38 digits. Save to a table, or cast the label to text.")
        return Table(table.arrow, "DECIMAL(38, 0)")
    return table
