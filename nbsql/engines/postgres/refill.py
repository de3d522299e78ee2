"""Writing a PostgreSQL table. One that exists is refilled, so that it keeps its owner, grants, indexes and views.

The old rows go by DELETE. TRUNCATE would ignore row-level security and delete triggers, and would show an empty table
to a reader with an older snapshot. The caller runs this in a savepoint, so an error undoes all of it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import errors

from nbsql.engines.base import unique
from nbsql.engines.postgres import tables
from nbsql.engines.postgres.columns import Reshaping
from nbsql.engines.postgres.references import References
from nbsql.engines.postgres.tables import SQL, Connection, Existing, Refusal, run, value
from nbsql.errors import NbsqlError

# The errors by which something that is built on a table forbids the change.
_FORBIDDEN = (
    errors.DependentObjectsStillExist,
    errors.FeatureNotSupported,
    errors.InvalidTableDefinition,
    errors.ObjectNotInPrerequisiteState,
)


def write(con: Connection, sql: str, name: str) -> None:
    table = tables.existing(con, name)
    if table is None:
        run(con, f"CREATE TABLE {name} AS {sql}")
        return
    with _staged(con, sql, table) as rows:
        tables.lock(con, table)
        try:
            _refill(con, table, rows)
        except (errors.DeadlockDetected, errors.SerializationFailure) as error:
            raise tables.contested(table) from error
        except Refusal as refusal:
            raise NbsqlError(f"{name} cannot be refilled, so it is unchanged: {refusal}.") from refusal
        except _FORBIDDEN as error:
            said = (error.diag.message_primary, error.diag.message_detail, error.diag.message_hint)
            reason = ". ".join(part.splitlines()[0].rstrip(".") for part in said if part)
            raise NbsqlError(f"{name} cannot be refilled, so it is unchanged: {reason}.") from error


@contextmanager
def _staged(con: Connection, sql: str, table: Existing) -> Iterator[str]:
    """The query's rows, to put after FROM.

    They are made first where the writer may create a table, because CREATE TABLE AS can use parallel workers, which
    INSERT cannot, and because the table is then locked only for the copy.
    """
    schema = value(con, SQL.pg_scratch_schema(table))
    if schema is None:
        yield f"({sql})"
        return
    scratch = f"{schema}.{unique('nbsql')}"
    run(con, f"CREATE {'TEMP' if schema == 'pg_temp' else 'UNLOGGED'} TABLE {scratch} AS {sql}")
    yield scratch
    run(con, f"DROP TABLE {scratch}")


def _refill(con: Connection, table: Existing, rows: str) -> None:
    columns, references = Reshaping(con, table, rows), References(con, table)
    columns.check()
    sequences = run(con, SQL.pg_column_sequences(table, columns.names))
    old_furthest = {s.oid: value(con, SQL.pg_furthest_value(table, s)) for s in sequences if not s.settable}
    inherited = _rows_of_heirs(con, table)
    _check_for_unseen_writer(con, table)
    if references.from_other_tables and not columns.misfits:
        columns.extend()
        written = references.replace(rows, columns.names)
        _check_old_rows_gone(con, table, written)
    else:
        try:
            references.delete_all()
        except Refusal as refusal:
            if references.from_other_tables:
                raise columns.cannot_retype(f"to change that it must be emptied, but {refusal}") from refusal
            raise
        _check_old_rows_gone(con, table, 0)
        columns.match()
        run(con, f"{SQL.pg_insert_into(table, columns.names)} SELECT * FROM {rows} AS nbsql_new")
    if inherited and _rows_of_heirs(con, table) > inherited:
        raise Refusal("a trigger sends new rows to tables that inherit from it, where they would join the old ones")
    _advance_sequences(con, table, columns.names, old_furthest)


def _advance_sequences(con: Connection, table: Existing, names: list[str], old_furthest: dict[int, int | None]) -> None:
    """Keeps each ahead of the values that were put in its column. A rollback does not undo this, so it comes last."""
    statements = []
    for sequence in run(con, SQL.pg_column_sequences(table, names)):
        needed = value(con, SQL.pg_furthest_value(table, sequence))
        # If the sequence cannot be set, values within the range of the old ones leave it no further behind than it was.
        marks = [mark for mark in (sequence.last_drawn, old_furthest.get(sequence.oid)) if mark is not None]
        if needed is None or any(mark >= needed if sequence.rises else mark <= needed for mark in marks):
            continue
        if not sequence.settable:
            raise Refusal(
                f'the sequence of column "{sequence.column}" must move past {needed}, '
                f"which needs GRANT UPDATE ON SEQUENCE {sequence.name}"
            )
        statements.append(SQL.pg_advance_sequence(sequence, needed))
    for statement in statements:
        run(con, statement)


def _rows_of_heirs(con: Connection, table: Existing) -> int:
    if not table.has_heirs:
        return 0
    return int(value(con, f"SELECT (SELECT count(*) FROM {table.name}) - (SELECT count(*) FROM {table.own_rows})"))


def _check_old_rows_gone(con: Connection, table: Existing, written: int) -> None:
    if value(con, f"SELECT count(*) FROM {table.own_rows}") > written:
        raise Refusal("a trigger, a rule or a row-level security policy keeps old rows, which would mix with the new")


def _check_for_unseen_writer(con: Connection, table: Existing) -> None:
    """Above READ COMMITTED, the DELETE cannot see rows that another job has written since this transaction began.

    If there were rows before, both jobs delete them, and PostgreSQL stops the second. If there were none, it does not.
    """
    if not value(con, SQL.pg_may_hold_newer_rows(table)):
        return
    if value(con, f"SELECT EXISTS (SELECT FROM {table.own_rows})"):
        return
    if not (table.owned and tables.is_empty(con, table)):
        raise Refusal(
            "this transaction sees no rows in it, but another job may have written some since it began. "
            "Write it in a READ COMMITTED transaction"
        )
