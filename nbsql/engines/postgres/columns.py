"""Giving an existing PostgreSQL table the columns of a result, without blanking a value that anyone can still read."""

import time
from contextlib import suppress
from itertools import takewhile

from psycopg import errors

from nbsql.engines.postgres.tables import SQL, Connection, Existing, Refusal, column_types, is_empty, run, value
from nbsql.render import identifier

_ALIKE = ({"smallint", "integer", "bigint"}, {"text", "character varying"})
_PATIENCE = 1.0  # seconds in which other sessions' running statements may end


class Reshaping:
    """The changes between a table's columns and those of `rows`, which is something to put after FROM."""

    def __init__(self, con: Connection, table: Existing, rows: str) -> None:
        self._con, self._table = con, table
        self._old = run(con, SQL.pg_columns(table))
        self._old_types = {name: found.full_type for name, found in column_types(con, table.name)}
        self._new_types = {name: found.full_type for name, found in column_types(con, rows)}
        self.names = list(self._new_types)
        retyped = [name for name, kind in self._old_types.items() if self._new_types.get(name, kind) != kind]
        self.misfits = [name for name in retyped if not self._fits(rows, name)]

    def check(self) -> None:
        for column in self._old:
            if column.view and column.name not in self._new_types and not column.fills_itself:
                raise Refusal(f"view {column.view} depends on column {column.name}, which the result lacks")
        missing = [name for name in self.names if name not in self._old_types]
        if missing and not self._table.owned:
            raise Refusal(f'it has no column "{missing[0]}", and only its owner can add one')
        if self.misfits and not self._table.owned:
            raise self.cannot_retype("only its owner can change that")

    def cannot_retype(self, obstacle: str) -> Refusal:
        name = self.misfits[0]
        old, new = self._old_types[name], self._new_types[name]
        return Refusal(f'column "{name}" is {old} where the result has {new}, and {obstacle}')

    def extend(self) -> None:
        """Adds the columns that the table lacks, which harms no row."""
        self._alter(self._additions(set(self._old_types)))

    def match(self) -> None:
        """Also drops, moves and retypes columns, if nothing stands in the way. The writer's rows must be gone."""
        kept = self._staying()
        dropped = [column.name for column in self._old if column.name not in kept]
        retyped = [name for name in self.misfits if name in kept]
        obstacle = self._obstacle(dropped + retyped) if self._table.owned else None
        if obstacle and self.misfits:
            raise self.cannot_retype(obstacle)
        if obstacle or not self._table.owned:
            self.extend()
            return
        changes = [f"DROP COLUMN {identifier(name)}" for name in dropped]
        changes += [f"ALTER COLUMN {identifier(name)} TYPE {self._new_types[name]} USING NULL" for name in retyped]
        self._alter(changes + self._additions(kept))

    def _staying(self) -> set[str]:
        """Those that the user built on, and those already in place. To move a column is to drop it and add it again."""
        pairs = zip(self._old_types.items(), self._new_types.items(), strict=False)
        in_place = {name for (name, _), _ in takewhile(lambda pair: pair[0] == pair[1], pairs)}
        return in_place | {column.name for column in self._old if column.fills_itself or column.adopted}

    def _obstacle(self, blanked: list[str]) -> str | None:
        """Why these columns must keep their values, if they must."""
        # An older snapshot would show the old rows with NULL in a column that is back, or none after a rewrite.
        if any(name in self._new_types for name in blanked) and (reader := _lasting_reader(self._con)):
            return f"changing that would blank it for the open transaction of process {reader}. Run again after that"
        if blanked and not is_empty(self._con, self._table):
            return "changing that would blank it in other rows: hidden ones, or those of a table that inherits from it"
        return None

    def _fits(self, rows: str, name: str) -> bool:
        """Whether the column's own type holds the new values as they are."""
        old, new = self._old_types[name], self._new_types[name]
        if not any({old.partition("(")[0], new.partition("(")[0]} <= family for family in _ALIKE):
            return False
        with suppress(errors.NumericValueOutOfRange), self._con.transaction():
            return bool(value(self._con, SQL.pg_survives_cast(rows, name, old)))
        return False

    def _additions(self, present: set[str]) -> list[str]:
        return [f"ADD COLUMN {identifier(name)} {self._new_types[name]}" for name in self.names if name not in present]

    def _alter(self, changes: list[str]) -> None:
        for change in changes:
            run(self._con, f"ALTER TABLE {self._table.name} {change}")


def _lasting_reader(con: Connection) -> int | None:
    """The process of another session that holds on to a snapshot, as a REPEATABLE READ transaction does."""

    def snapshots() -> set[tuple[int, str]]:
        run(con, "SELECT pg_stat_clear_snapshot()")  # or the list would stay the same for the whole transaction
        return set(run(con, SQL.pg_open_snapshots()))

    lasting, deadline = snapshots(), time.monotonic() + _PATIENCE
    while lasting and time.monotonic() < deadline:
        time.sleep(0.02)
        lasting &= snapshots()
    return min(lasting)[0] if lasting else None
