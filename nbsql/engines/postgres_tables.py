"""PostgreSQL's catalog: which table a name means, and replacing its rows without replacing the table."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import tuple_row

from nbsql.engines.base import Destination, Name, unique
from nbsql.engines.names import quoted
from nbsql.errors import NbsqlError
from nbsql.render import identifier

Connection = psycopg.Connection[Any]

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


def run(con: Connection, sql: str, *values: object) -> list[tuple[Any, ...]]:
    """A statement's rows as tuples, whichever kinds of cursor and row the user chose."""
    with psycopg.Cursor(con, row_factory=tuple_row) as cursor:
        cursor.execute(sql, values or None, prepare=False)
        return cursor.fetchall() if cursor.description else []


def _place(*name: str) -> str:
    return "table " + ".".join(map(identifier, name))


def behind(con: Connection, tables: Sequence[Name]) -> frozenset[str]:
    """The places of these tables, of their partitions, and of those that views read."""
    found = run(con, _BEHIND, [".".join(map(identifier, name)) for name in tables])
    return frozenset(_place(*row) for row in found)


def destination(con: Connection, name: Name) -> Destination:
    own = "SELECT current_schema(), (SELECT nspname FROM pg_namespace WHERE oid = pg_my_temp_schema())"
    [(current, temporary)] = run(con, own)
    schema = current if len(name) == 1 else (temporary or "pg_temp") if name[-2] == "pg_temp" else name[-2]
    if schema is None:
        raise NbsqlError(f'The search path has no schema to write "{name[-1]}" in. Name one, as in public.{name[-1]}.')
    full = (*name[:-2], schema, name[-1])
    return Destination(quoted(full, "postgres"), _place(*full[-2:]), behind(con, [full]))


def lock(con: Connection, name: str) -> str | None:
    """Locks the table until the transaction ends, and gives its relkind. None if there is no such table."""
    found = run(con, "SELECT relkind FROM pg_class WHERE oid = to_regclass(%s)", name)
    if not found:
        return None
    if found[0][0] not in ("r", "p"):
        raise NbsqlError(f"{name} is not a table, so it cannot be replaced.")
    try:
        run(con, f"LOCK TABLE {name}")
    except psycopg.errors.DeadlockDetected as error:
        raise NbsqlError(f"Another job is writing {name}. Nothing was written: roll back, and run again.") from error
    return str(found[0][0])


def write(con: Connection, sql: str, name: str) -> None:
    """An existing table is refilled, not dropped, so that it keeps its owner, grants, indexes and views."""
    found = run(con, "SELECT CAST(relnamespace AS regnamespace)::text FROM pg_class WHERE oid = to_regclass(%s)", name)
    if not found:
        run(con, f"CREATE TABLE {name} AS {sql}")
        return
    # The rows are made first, so that readers of the table wait only for the copy.
    [(schema,)] = found
    scratch = f"{schema}.{unique('nbsql')}"
    run(con, f"CREATE {'' if schema.startswith('pg_temp') else 'UNLOGGED'} TABLE {scratch} AS {sql}")
    run(con, f"TRUNCATE {'ONLY ' if lock(con, name) == 'r' else ''}{name}")
    old, new = ([_Column(*row) for row in run(con, _COLUMNS, table)] for table in (name, scratch))
    try:
        for change in _changes(old, new):
            run(con, f"ALTER TABLE {name} {change}")
    except (psycopg.errors.DependentObjectsStillExist, psycopg.errors.FeatureNotSupported) as error:
        reason = (error.diag.message_detail or str(error)).splitlines()[0]
        raise NbsqlError(f"{name} cannot take the new columns, so it is unchanged: {reason}.") from error
    listed = ", ".join(identifier(column.name) for column in new)
    run(con, f"INSERT INTO {name} ({listed}) OVERRIDING SYSTEM VALUE SELECT * FROM {scratch}")
    run(con, f"DROP TABLE {scratch}")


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
