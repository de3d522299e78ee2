"""Replacing the rows of a PostgreSQL table that foreign keys refer to, without touching the rows that refer."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import Cursor, errors
from psycopg.rows import tuple_row

from nbsql.engines.postgres.tables import SQL, Connection, Existing, Refusal, run, value
from nbsql.render import identifier


class References:
    """The foreign keys that refer to a table."""

    def __init__(self, con: Connection, table: Existing) -> None:
        self._con, self._table = con, table
        self._keys = run(con, SQL.pg_foreign_keys(table))
        self.from_other_tables = any(not key.internal for key in self._keys)
        self._advice = ""

    def delete_all(self) -> None:
        before = self._rows_changed()
        with self._naming_referrers(), Cursor(self._con) as cursor:
            deleted = cursor.execute(f"DELETE FROM {self._table.own_rows}", prepare=False).rowcount
        self._check_cascades(before, deleted)

    def replace(self, rows: str, names: list[str]) -> int:
        """Replaces the table's rows so that a key that stays is never missing. Gives the number of new rows."""
        key, updated = self._kept_in_place(names)
        before = self._rows_changed()
        with self._naming_referrers():
            [counts] = run(self._con, SQL.pg_replace_rows(self._table, rows, names, key, updated))
        if counts.matched > counts.kept:
            raise Refusal(f"the result repeats a value of its key ({', '.join(map(identifier, key))})")
        self._check_cascades(before, counts.deleted + (counts.kept if updated else 0))
        return int(counts.kept + counts.inserted)

    @contextmanager
    def _naming_referrers(self) -> Iterator[None]:
        try:
            yield
        except (errors.ForeignKeyViolation, errors.RestrictViolation) as error:
            referring = {key.name: key.table for key in self._keys}.get(error.diag.constraint_name or "")
            if referring is None:  # a new row breaks one of the table's own foreign keys
                raise
            raise self._refusal(referring) from error

    def _refusal(self, referring: str) -> Refusal:
        return Refusal(f"rows of {referring} refer to rows that would go{self._advice}")

    def _kept_in_place(self, names: list[str]) -> tuple[list[str], list[str]]:
        """The key by which old rows are updated rather than deleted, if any must be, and the columns to update."""
        usable = [key for key in self._keys if key.acts_at_once and not key.internal and {*key.columns} <= {*names}]
        if not usable:
            return [], []
        referred = {name for key in self._keys for name in key.columns}
        key, updated = list(usable[0].columns), []
        for name, always_identity, allowed in run(self._con, SQL.pg_settable_columns(self._table)):
            if name in key or (name in referred and name not in names):
                continue
            if always_identity and name in names:  # which no UPDATE can set
                key.append(name)
            elif not allowed:
                self._advice = ". To keep those whose keys are in the result, the writer needs the UPDATE privilege"
                return [], []
            else:
                updated.append(name)
        return key, updated

    def _rows_changed(self) -> dict[int, int]:
        watched = list({key.table_id for key in self._keys if key.cascades})
        return dict(run(self._con, SQL.pg_rows_changed(watched), tuple_row)) if watched else {}

    def _check_cascades(self, before: dict[int, int], own_changes: int) -> None:
        if not before or not own_changes:
            return
        if value(self._con, "SELECT current_setting('track_counts')") == "off":
            raise Refusal("a foreign key may pass the change on to other rows, and track_counts = off hides that")
        changes = {table: count - before[table] for table, count in self._rows_changed().items()}
        for key in self._keys:
            if not key.internal and changes.get(key.table_id):
                raise self._refusal(key.table)
        if sum(changes.values()) > own_changes:
            raise self._refusal(f"{self._table.name} that the writer cannot see")
