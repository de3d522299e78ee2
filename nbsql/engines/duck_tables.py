"""Which of DuckDB's tables a name or a query means."""

import json
import re
from collections.abc import Callable
from typing import Any

from nbsql.engines import names
from nbsql.errors import NbsqlError
from nbsql.quoting import identifier, literal

Ask = Callable[[str], list[tuple[Any, ...]]]


def place(full_name: names.Name) -> str:
    """An attached PostgreSQL database calls its default schema public."""
    database, schema, table = (part.lower() for part in full_name)
    return "table " + ".".join(map(identifier, (database, "main" if schema == "public" else schema, table)))


def created_as(ask: Ask, name: names.Name) -> names.Name:
    """The full name that CREATE TABLE would give."""
    if len(name) == 3:
        return name
    [(database, schema)] = ask("SELECT current_database(), current_schema()")
    if len(name) == 1:
        return database, schema, name[0]
    first = literal(name[0].lower())
    found = ask(f"""
        SELECT database_name, {first} FROM duckdb_databases()
        WHERE NOT internal AND in_search_path(database_name, {first}) ORDER BY database_name <> current_database()""")
    found += ask(f"SELECT database_name, 'main' FROM duckdb_databases() WHERE lower(database_name) = {first}")
    return (*found[0], name[1]) if found else (database, *name)


def bound_plan(ask: Ask, query: str) -> str | None:
    """The query with its names, macros and variables resolved, as JSON. None if it has a scan that JSON cannot hold."""
    try:
        [(plan,)] = ask(f"SELECT json_serialize_plan({literal(query)})")
    except NbsqlError:
        return None
    return None if plan.startswith('{"error":true') else str(plan)


def read_by(ask: Ask, source: str, query: str) -> frozenset[str]:
    """The places of the tables behind `source`, which can follow FROM. `query` is the same as text."""
    if (found := _bound_tables(ask, query)) is not None:
        return found
    # EXPLAIN takes any query, but leaves out a table that it need not read. So each name is resolved as well.
    found = frozenset()
    for _, plan in ask(f"EXPLAIN (FORMAT json) SELECT * FROM {source}"):
        scanned = [names.table_name(json.loads(text), "duckdb") for text in re.findall(r'"Table": (".*")', plan)]
        found |= {place(name) for name in scanned if len(name) == 3}
    for name in names.read_by(query, "duckdb")[0]:
        found |= _bound_tables(ask, f"FROM {names.quoted(name, 'duckdb')}") or {place(created_as(ask, name[-3:]))}
    return found


def _bound_tables(ask: Ask, query: str) -> frozenset[str] | None:
    found = set()

    def note(node: dict[str, Any]) -> None:
        if all(isinstance(node.get(key), str) for key in ("catalog", "schema", "table")):
            found.add(place((node["catalog"], node["schema"], node["table"])))

    if (plan := bound_plan(ask, query)) is None:
        return None
    json.loads(plan, object_hook=note)
    return frozenset(found)
