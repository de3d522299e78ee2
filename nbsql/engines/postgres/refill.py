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
from nbsql.engines.postgres.sequences import Sequences
from nbsql.engines.postgres.tables import Connection, Existing, Refusal, run, value
from nbsql.errors import NbsqlError
from nbsql.render import identifier

_SCRATCH_SCHEMA = """
SELECT CASE WHEN has_database_privilege(current_database(), 'TEMP') THEN 'pg_temp'
    WHEN has_schema_privilege(relnamespace, 'CREATE') THEN CAST(CAST(relnamespace AS regnamespace) AS text) END
FROM pg_class
WHERE oid = CAST(%s AS regclass)"""

_MAY_HOLD_NEWER_ROWS = """
SELECT current_setting('transaction_isolation') IN ('repeatable read', 'serializable') AND (
    pg_relation_size(CAST(%s AS regclass)) > 0
    OR EXISTS (SELECT FROM pg_partition_tree(CAST(%s AS regclass)) WHERE pg_relation_size(relid) > 0)
)"""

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
    schema = value(con, _SCRATCH_SCHEMA, table.name)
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
    sequences = Sequences(con, table, columns.names)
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
        listed = ", ".join(map(identifier, columns.names))
        run(con, f"INSERT INTO {table.name} ({listed}) OVERRIDING SYSTEM VALUE SELECT * FROM {rows} AS nbsql_new")
    if inherited and _rows_of_heirs(con, table) > inherited:
        raise Refusal("a trigger sends new rows to tables that inherit from it, where they would join the old ones")
    sequences.catch_up()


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
    if not value(con, _MAY_HOLD_NEWER_ROWS, table.name, table.name):
        return
    if value(con, f"SELECT EXISTS (SELECT FROM {table.own_rows})"):
        return
    if not (table.owned and tables.is_empty(con, table)):
        raise Refusal(
            "this transaction sees no rows in it, but another job may have written some since it began. "
            "Write it in a READ COMMITTED transaction"
        )
