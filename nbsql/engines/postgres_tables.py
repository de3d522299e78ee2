"""PostgreSQL's catalog: which table a name means, and replacing its rows without replacing the table."""

import secrets
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import psycopg

from nbsql.errors import NbsqlError
from nbsql.render import identifier

Cursor = psycopg.Cursor[tuple[Any, ...]]

_BEHIND = """
WITH RECURSIVE found(oid) AS (
    SELECT CAST(to_regclass(name) AS oid) FROM unnest(CAST(%s AS text[])) AS name
    UNION
    SELECT link.oid FROM found CROSS JOIN LATERAL (
        SELECT inhrelid AS oid FROM pg_inherits WHERE inhparent = found.oid
        UNION ALL
        SELECT d.refobjid FROM pg_class AS v JOIN pg_rewrite AS r ON r.ev_class = v.oid
        JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
        WHERE v.oid = found.oid AND v.relkind = 'v' AND d.refclassid = 'pg_class'::regclass
    ) AS link
)
SELECT n.nspname, c.relname FROM found JOIN pg_class AS c USING (oid) JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.relkind <> 'v'"""

_COLUMNS = """
SELECT attname, format_type(atttypid, atttypmod), atthasdef OR attidentity <> '',
    attacl IS NOT NULL OR attnotnull OR col_description(attrelid, attnum) IS NOT NULL
        OR EXISTS (SELECT FROM pg_depend
            WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum),
    EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_rewrite'::regclass
        AND refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum)
FROM pg_attribute WHERE attrelid = CAST(%s AS regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""


class _Column(NamedTuple):
    name: str
    type: str
    fills_itself: bool  # it has a default
    adopted: bool  # a view, an index, a constraint, a grant or a comment is attached to it
    in_view: bool


def place(schema: str, table: str) -> str:
    return f"table {identifier(schema)}.{identifier(table)}"


def behind(cursor: Cursor, names: Sequence[str]) -> frozenset[str]:
    """The places of the tables with these quoted names, of their partitions, and of those that views read."""
    return frozenset(place(*row) for row in cursor.execute(_BEHIND, [list(names)], prepare=False).fetchall())


def schema_for(cursor: Cursor, name: Sequence[str]) -> str:
    """The schema in which a table of this name would be created."""
    own = "SELECT current_schema(), (SELECT nspname FROM pg_namespace WHERE oid = pg_my_temp_schema())"
    [(current, temporary)] = cursor.execute(own, prepare=False).fetchall()
    schema = current if len(name) == 1 else (temporary or "pg_temp") if name[-2] == "pg_temp" else name[-2]
    if schema is None:
        raise NbsqlError(f'The search path has no schema to write "{name[-1]}" in. Name one, as in public.{name[-1]}.')
    return str(schema)


def lock(cursor: Cursor, name: str) -> str | None:
    """Locks the table until the transaction ends, and gives its relkind. None if there is no such table."""
    found = cursor.execute("SELECT relkind FROM pg_class WHERE oid = to_regclass(%s)", [name], prepare=False).fetchall()
    if not found:
        return None
    if found[0][0] not in ("r", "p"):
        raise NbsqlError(f"{name} is not a table, so it cannot be replaced.")
    try:
        cursor.execute(f"LOCK TABLE {name}", prepare=False)
    except psycopg.errors.DeadlockDetected as error:
        raise NbsqlError(f"Another job is writing {name}. Nothing was written: roll back, and run again.") from error
    return str(found[0][0])


def write(cursor: Cursor, sql: str, name: str) -> None:
    """An existing table is refilled, not dropped, so that it keeps its owner, grants, indexes and views."""
    home = "SELECT CAST(relnamespace AS regnamespace)::text FROM pg_class WHERE oid = to_regclass(%s)"
    found = cursor.execute(home, [name], prepare=False).fetchall()
    if not found:
        cursor.execute(f"CREATE TABLE {name} AS {sql}", prepare=False)
        return
    # The rows are made first, so that readers of the table wait only for the copy.
    [(schema,)] = found
    scratch = f"{schema}.nbsql_{secrets.token_hex(6)}"
    cursor.execute(
        f"CREATE {'' if schema.startswith('pg_temp') else 'UNLOGGED'} TABLE {scratch} AS {sql}", prepare=False
    )
    cursor.execute(f"TRUNCATE {'ONLY ' if lock(cursor, name) == 'r' else ''}{name}", prepare=False)
    old, new = (
        [_Column(*row) for row in cursor.execute(_COLUMNS, [table], prepare=False).fetchall()]
        for table in (name, scratch)
    )
    try:
        for change in _changes(old, new):
            cursor.execute(f"ALTER TABLE {name} {change}", prepare=False)
    except (psycopg.errors.DependentObjectsStillExist, psycopg.errors.FeatureNotSupported) as error:
        reason = (error.diag.message_detail or str(error)).splitlines()[0]
        raise NbsqlError(f"{name} cannot take the new columns, so it is unchanged: {reason}.") from error
    listed = ", ".join(identifier(column.name) for column in new)
    cursor.execute(f"INSERT INTO {name} ({listed}) OVERRIDING SYSTEM VALUE SELECT * FROM {scratch}", prepare=False)
    cursor.execute(f"DROP TABLE {scratch}", prepare=False)


def _changes(old: list[_Column], new: list[_Column]) -> list[str]:
    """What gives a table the `new` columns. They come in their own order, but those that the user built on stay put."""
    types = {column.name: column.type for column in new}
    in_order = takewhile(lambda pair: pair[0].name == pair[1].name, zip(old, new, strict=False))
    kept = {column.name for column, _ in in_order}
    kept |= {column.name for column in old if column.fills_itself or (column.adopted and column.name in types)}
    # A view must not go on with a column of NULLs, so that column is dropped, which PostgreSQL refuses.
    kept |= {column.name for column in old if column.adopted and not column.in_view}
    changes = [f"DROP COLUMN {identifier(column.name)}" for column in old if column.name not in kept]
    changes += [
        f"ALTER COLUMN {identifier(column.name)} TYPE {types[column.name]} USING NULL"
        for column in old
        if column.name in kept and types.get(column.name, column.type) != column.type
    ]
    return changes + [
        f"ADD COLUMN {identifier(column.name)} {column.type}" for column in new if column.name not in kept
    ]
