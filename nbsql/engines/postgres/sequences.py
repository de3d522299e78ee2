"""Keeping the sequence of a PostgreSQL identity or serial column ahead of the values that a result puts in it."""

from typing import NamedTuple

from nbsql.engines.postgres.tables import Connection, Existing, Refusal, run, value
from nbsql.render import identifier

_SEQUENCES = """
WITH links AS (
    SELECT refobjid AS attrelid, refobjsubid AS attnum, objid AS seqrelid
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype = 'i'
    UNION ALL
    SELECT adrelid, adnum, refobjid
    FROM pg_attrdef AS d
    JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
    WHERE starts_with(pg_get_expr(adbin, adrelid), 'nextval(')
)
SELECT attname, CAST(CAST(seqrelid AS regclass) AS text), seqrelid, seqincrement > 0, seqmin, seqmax,
    has_sequence_privilege(seqrelid, 'SELECT, USAGE'),
    has_sequence_privilege(seqrelid, 'UPDATE')
FROM links
JOIN pg_sequence USING (seqrelid)
JOIN pg_attribute USING (attrelid, attnum)
WHERE attrelid = CAST(%s AS regclass)
    AND CAST(atttypid AS regtype) IN ('smallint'::regtype, 'integer'::regtype, 'bigint'::regtype, 'numeric'::regtype)"""


class _Sequence(NamedTuple):
    column: str
    name: str
    oid: int
    rises: bool
    least: int
    most: int
    readable: bool
    settable: bool

    def reaches(self, mark: int | None, needed: int) -> bool:
        return mark is not None and (mark >= needed if self.rises else mark <= needed)


class Sequences:
    """Those behind the table's columns of these names. Make this before the old rows go."""

    def __init__(self, con: Connection, table: Existing, names: list[str]) -> None:
        self._con, self._table, self._names = con, table, names
        self._before = {found.oid: self._furthest(found) for found in self._sequences() if not found.settable}

    def catch_up(self) -> None:
        """A rollback does not undo this, so it comes last, and it never moves a sequence back."""
        behind = []
        for sequence in self._sequences():
            needed = self._furthest(sequence)
            if needed is None or sequence.reaches(self._last_drawn(sequence), needed):
                continue
            if sequence.settable:
                behind.append((sequence, needed))
            # Values within the range of the old ones leave the sequence no further behind than it was.
            elif not sequence.reaches(self._before.get(sequence.oid), needed):
                raise Refusal(
                    f'the sequence of column "{sequence.column}" must move past {needed}, '
                    f"which needs GRANT UPDATE ON SEQUENCE {sequence.name}"
                )
        for sequence, needed in behind:
            further = "greatest" if sequence.rises else "least"
            run(self._con, f"SELECT setval({sequence.oid}, {further}(nextval({sequence.oid}), {needed}))")

    def _sequences(self) -> list[_Sequence]:
        found = [_Sequence(*row) for row in run(self._con, _SEQUENCES, self._table.name)]
        return [sequence for sequence in found if sequence.column in self._names]

    def _furthest(self, sequence: _Sequence) -> int | None:
        """Of the column's values that the sequence could give, the one that it would come to last."""
        column = identifier(sequence.column)
        furthest: int | None = value(
            self._con,
            f"""
            SELECT CAST({"max" if sequence.rises else "min"}({column}) AS bigint)
            FROM {self._table.own_rows}
            WHERE {column} BETWEEN {sequence.least} AND {sequence.most}""",
        )
        return furthest

    def _last_drawn(self, sequence: _Sequence) -> int | None:
        return value(self._con, f"SELECT pg_sequence_last_value({sequence.oid})") if sequence.readable else None
