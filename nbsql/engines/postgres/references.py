"""Replacing the rows of a PostgreSQL table that foreign keys refer to, without touching the rows that refer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from psycopg import errors

from nbsql.engines.postgres.tables import Connection, Existing, Refusal, changed, run, value
from nbsql.render import identifier

_FOREIGN_KEYS = """
WITH own AS (
    SELECT CAST(%s AS regclass) AS relid
    UNION
    SELECT relid FROM pg_partition_tree(CAST(%s AS regclass))
)
SELECT conname,
    conrelid,
    CAST(CAST(conrelid AS regclass) AS text),
    conrelid IN (SELECT relid FROM own),
    ARRAY(SELECT CAST(attname AS text) FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY(confkey)),
    confdeltype <> 'a',
    confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')
FROM pg_constraint
WHERE contype = 'f' AND confrelid IN (SELECT relid FROM own)
ORDER BY oid"""

_SETTABLE = """
SELECT attname, attidentity = 'a', has_column_privilege(attrelid, attnum, 'UPDATE')
FROM pg_attribute
WHERE attrelid = CAST(%s AS regclass) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
ORDER BY attnum"""

_ROWS_CHANGED = """
SELECT oid, pg_stat_get_xact_tuples_deleted(oid) + pg_stat_get_xact_tuples_updated(oid)
FROM unnest(CAST(%s AS oid[])) AS oid"""

# It is one statement, because a plain foreign key is checked when the statement ends, and by then its key is back.
# The counts in the INSERT make the old rows go first, so that they do not clash with the new in a unique index.
_REPLACE = """
WITH nbsql_new AS MATERIALIZED (
    SELECT * FROM {rows} AS nbsql_result
), nbsql_deleted AS (
    DELETE FROM {own_rows} AS nbsql_old
    WHERE NOT EXISTS (SELECT FROM nbsql_new WHERE {same_key})
    RETURNING 1
), nbsql_kept AS (
    {keep}
), nbsql_inserted AS (
    INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
    SELECT * FROM nbsql_new
    WHERE (SELECT count(*) FROM nbsql_deleted) + (SELECT count(*) FROM nbsql_kept) >= 0
        AND NOT EXISTS (SELECT FROM nbsql_kept AS nbsql_old WHERE {same_key})
    RETURNING 1
)
SELECT (SELECT count(*) FROM nbsql_deleted),
    (SELECT count(*) FROM nbsql_kept),
    (SELECT count(*) FROM nbsql_inserted),
    (SELECT count(*) FROM nbsql_new WHERE EXISTS (SELECT FROM nbsql_kept AS nbsql_old WHERE {same_key}))"""

_UPDATE = """UPDATE {own_rows} AS nbsql_old
    SET {assignments}
    FROM nbsql_new
    WHERE {same_key} AND (SELECT count(*) FROM nbsql_deleted) >= 0
    RETURNING {key}"""

_LEAVE = "SELECT {key} FROM {own_rows} AS nbsql_old WHERE EXISTS (SELECT FROM nbsql_new WHERE {same_key})"


class _ForeignKey(NamedTuple):
    constraint: str
    table_id: int  # of the table that refers
    table: str
    internal: bool  # the table refers to itself
    columns: list[str]  # those referred to
    acts_at_once: bool  # a delete is refused or passed on, even if the key comes back
    cascades: bool  # it can change the rows that refer


class References:
    """The foreign keys that refer to a table."""

    def __init__(self, con: Connection, table: Existing) -> None:
        self._con, self._table = con, table
        self._keys = [_ForeignKey(*row) for row in run(con, _FOREIGN_KEYS, table.name, table.name)]
        self._advice = ""

    @property
    def from_other_tables(self) -> bool:
        return any(not key.internal for key in self._keys)

    def delete_all(self) -> None:
        before = self._rows_changed()
        with self._naming_referrers():
            deleted = changed(self._con, f"DELETE FROM {self._table.own_rows}")
        self._check_cascades(before, deleted)

    def replace(self, rows: str, names: list[str]) -> int:
        """Replaces the table's rows so that a key that stays is never missing. Gives the number of new rows."""
        key, assignments = self._kept_in_place(names)
        parts = {
            "own_rows": self._table.own_rows,
            "key": ", ".join(f"nbsql_old.{name}" for name in key),
            "same_key": " AND ".join(f"nbsql_old.{name} = nbsql_new.{name}" for name in key) or "false",
        }
        keep = (_UPDATE if assignments else _LEAVE).format(assignments=", ".join(assignments), **parts)
        columns = ", ".join(map(identifier, names))
        before = self._rows_changed()
        statement = _REPLACE.format(rows=rows, table=self._table.name, columns=columns, keep=keep, **parts)
        with self._naming_referrers():
            [(deleted, kept, inserted, matched)] = run(self._con, statement)
        if matched > kept:
            raise Refusal(f"the result repeats a value of its key ({', '.join(key)})")
        self._check_cascades(before, deleted + (kept if assignments else 0))
        return int(kept + inserted)

    @contextmanager
    def _naming_referrers(self) -> Iterator[None]:
        try:
            yield
        except (errors.ForeignKeyViolation, errors.RestrictViolation) as error:
            referring = {key.constraint: key.table for key in self._keys}.get(error.diag.constraint_name or "")
            if referring is None:  # a new row breaks one of the table's own foreign keys
                raise
            raise self._refusal(referring) from error

    def _refusal(self, referring: str) -> Refusal:
        return Refusal(f"rows of {referring} refer to rows that would go{self._advice}")

    def _kept_in_place(self, names: list[str]) -> tuple[list[str], list[str]]:
        """The key by which old rows are updated rather than deleted, if any must be, and the UPDATE's assignments."""
        usable = [key for key in self._keys if key.acts_at_once and not key.internal and {*key.columns} <= {*names}]
        if not usable:
            return [], []
        referred = {name for key in self._keys for name in key.columns}
        key, assignments = list(usable[0].columns), []
        for name, always_identity, allowed in run(self._con, _SETTABLE, self._table.name):
            if name in key or (name in referred and name not in names):
                continue
            if always_identity and name in names:  # which no UPDATE can set
                key.append(name)
            elif not allowed:
                self._advice = ". To keep those whose keys are in the result, the writer needs the UPDATE privilege"
                return [], []
            else:
                new = f"nbsql_new.{identifier(name)}" if name in names else "DEFAULT"
                assignments.append(f"{identifier(name)} = {new}")
        return [identifier(name) for name in key], assignments

    def _rows_changed(self) -> dict[int, int]:
        """By table, the transaction's own statistics. They also count rows that the writer may not read."""
        watched = list({key.table_id for key in self._keys if key.cascades})
        return dict(run(self._con, _ROWS_CHANGED, watched)) if watched else {}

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
