"""Reading and writing model tables. Whatever is read is untrusted."""

import io
import os
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import nanoarrow
from nanoarrow import ipc

from nbsql.engines import Engine, Source, Table, Target, Wanted, deliver, destination, names, output
from nbsql.engines.base import Destination
from nbsql.engines.names import is_query, names_file
from nbsql.errors import NbsqlError
from nbsql.render import macros
from nbsql.steps.counts import Counts
from nbsql.steps.history import History
from nbsql.steps.supply import over
from nbsql.steps.verbs import Classifier

_READABLE = 100_000  # rows up to which a model is worth sorting for people to read


def read(engine: Engine, where: Target, for_settings: bool = False, in_place: bool = False) -> Classifier:
    """The model at a path or in a table. Its verbs give queries that read it there if it is left `in_place`."""
    if not isinstance(where, str | os.PathLike):
        raise NbsqlError(f"A model is a Model, a Parquet file's path or a table's name, not {type(where).__name__}.")
    try:
        reader = _keeper(engine, where)
        table, source = _fetch(reader, where)
        counts = Counts(table, engine.local, may_be_empty=True, for_settings=for_settings)
        places = reader.places(source)
        whole = len(places) == 1 and not (isinstance(where, str) and is_query(where))
        history = History(places) if whole else History()
        return Classifier(engine, counts, stored_in=places, history=history, origin=source.sql if in_place else None)
    except NbsqlError as error:
        raise NbsqlError(f'Cannot load "{os.fspath(where)}". {error}') from error


def write(model: Classifier, where: Target) -> None:
    """Saving over a model that this one was made from is refused if another has taken its place since."""
    engine, counts, history = _keeper(model.engine, where), model.counts, model.history
    turn: AbstractContextManager[object]
    target: Target | Destination = where
    if names_file(where):
        path = os.fspath(where)
        if not path.lower().endswith((".parquet", ".pq")):
            raise NbsqlError(f'A model is saved as Parquet, so end "{path}" in .parquet.')
        place, turn = output.file_place(path), output.exclusive(path)
    else:
        target = _table_for(engine, where, history)
        place, turn = target.place, engine.exclusive(target)
    select, objects = engine.supply("nbsql_model", _for_storing(counts, names_file(where)))
    with turn:
        if place in history.bases and _stamp_at(engine, where) not in {None, *history.known()}:
            raise NbsqlError(
                f'"{os.fspath(where)}" has changed since it was loaded, and that change would be lost. '
                "Nothing was saved: load it and try again."
            )
        deliver(engine, select, objects, target, None, model.trained_on)
        if history.tracked:
            history.stamps.add(_stamp(engine, counts.table))


def _table_for(engine: Engine, where: Target, history: History) -> Destination:
    """A model goes back to the table that this name was loaded from, though a new one would go to another schema."""
    new = destination(engine, where)
    name, loaded = names.table_name(new.given, engine.dialect), history.loaded_from | history.bases
    if len(name) == 1 and loaded and new.place not in loaded:
        for place in loaded:
            full = place.removeprefix("table ")
            is_namesake = full != place and names.table_name(full, engine.dialect)[-1].lower() == name[0].lower()
            with suppress(NbsqlError):  # the name alone may mean no table
                if is_namesake and place in engine.tables_read(names.quoted(name, engine.dialect), {}):
                    return replace(destination(engine, full), given=new.given)
    return new


def stamped(model: Classifier) -> History:
    """A model's history, for a successor. One that is only used to score never pays for its stamp."""
    if model.history.loaded_from and not model.history.stamps:
        model.history.stamps.add(_stamp(model.engine, model.counts.table))
    return model.history


def as_bytes(counts: Counts) -> tuple[bytes, str | None]:
    """For a pickle: the table, and its label's type."""
    data = io.BytesIO()
    with ipc.StreamWriter.from_writable(data) as writer:
        writer.write_stream(counts.table.arrow)
    return data.getvalue(), counts.table.label_type


def from_bytes(engine: Engine, data: bytes, label_type: str) -> Counts:
    arrow = nanoarrow.Array(nanoarrow.ArrayStream.from_readable(data))
    return Counts(Table(arrow, label_type), engine.local, may_be_empty=True)


def _keeper(engine: Engine, where: Target) -> Engine:
    return engine.local if names_file(where) else engine.near(where)


def _fetch(reader: Engine, where: Target) -> tuple[Table, Source]:
    source = reader.source(where, Wanted(used=lambda name: False))
    return reader.table(reader.sql.stored_model_rows(source), source.objects), source


def _stamp(engine: Engine, table: Table) -> int:
    return int(engine.local.rows(*over(engine.local, macros().model_stamp("nbsql_model"), nbsql_model=table))[0][0])


def _stamp_at(engine: Engine, where: Target) -> int | None:
    try:
        return _stamp(engine, _fetch(engine, where)[0])
    except NbsqlError:  # no model is there to lose
        return None


def _for_storing(counts: Counts, as_parquet: bool) -> Table:
    table = counts.table
    if len(table.arrow) <= _READABLE:
        table = counts.derive(macros().in_reading_order("nbsql_model", counts.batch))
    # DuckDB writes a HUGEINT to Parquet as a DOUBLE.
    classes = counts.outline.classes
    if as_parquet and table.label_type in ("HUGEINT", "UHUGEINT") and any(len(key) > 15 for key in classes):
        if any(len(key.lstrip("-")) > 38 for key in classes):
            raise NbsqlError("Parquet holds classes of up to 38 digits. Save to a table, or cast the label to text.")
        return Table(table.arrow, "DECIMAL(38, 0)")
    return table
