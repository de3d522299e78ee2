"""Which of DuckDB's tables and files a name or a query means."""

import json
import re
from contextlib import suppress
from typing import Any

from nbsql.engines import names
from nbsql.engines.base import Name, table_place
from nbsql.engines.duck.version import OLD
from nbsql.engines.output import file_places
from nbsql.errors import NbsqlError
from nbsql.files import Ask
from nbsql.render import literal, macros

DRAWN_PLAN = "drawn_plan"  # the key of a plan that is boxes and lines, not JSON
_CATALOGS = "SELECT lower(database_name), type FROM duckdb_databases()"

# Listing macros is slow, so it is skipped for DuckDB's usual functions, and for ours, which read only their arguments.
_NO_MACRO = re.compile(
    r"read_(csv|json|parquet).*|(arrow|pandas|parquet)_scan|range|generate_series|nbsql_.*|"
    + "|".join(f"nb_{verb}" for verb in macros().verbs())
)


def _place(ask: Ask, full_name: Name) -> str:
    """In an attached PostgreSQL database, public and main are one schema."""
    database, schema, table = (part.lower() for part in full_name)
    foreign = f"FROM duckdb_databases() WHERE lower(database_name) = {literal(database)} AND type <> 'duckdb'"
    if schema == "public" and ask(foreign):
        schema = "main"
    return table_place(database, schema, table)


def place_for(ask: Ask, name: Name) -> str:
    """The place of the table that CREATE TABLE would make."""
    return _place(ask, name if len(name) == 3 else (*ask(macros().duck_schema_for(name))[0], name[-1]))


def bound_plan(ask: Ask, query: str) -> str | None:
    """The query with its names, macros and variables resolved, as JSON. None if it has a scan that JSON cannot hold."""
    try:
        [(plan,)] = ask(f"SELECT json_serialize_plan({literal(query)})")
    except NbsqlError:
        return None
    return None if plan.startswith('{"error":true') else str(plan)


def can_explain(source: str) -> bool:
    """DuckDB 1.5 crashes when it is asked for the plan of a PIVOT that finds its own columns."""
    return not (OLD and re.search(r"\bpivot(_wider)?\b", source, re.IGNORECASE))


def read_by(ask: Ask, source: str, query: str) -> frozenset[str]:
    """The places of the tables behind `source`, which can follow FROM. `query` is the same as text."""
    found, complete = _bound_tables(ask, query)
    if complete:
        return found
    from nbsql.engines import parsing

    # EXPLAIN takes nearly any query, but leaves out a table that it need not read. So each name is resolved as well.
    plans: dict[str, str] = dict(ask(f"EXPLAIN (FORMAT json) SELECT * FROM {source}")) if can_explain(source) else {}
    scanned = [
        names.table_name(json.loads(text), "duckdb")
        for plan in plans.values()
        for text in re.findall(r'"Table": (".*")', plan)
    ]
    found |= {_place(ask, name) for name in scanned if len(name) == 3}
    unresolved = []
    for name in parsing.tables_in(parsing.parsed(query, "duckdb"), "duckdb"):
        tables, complete = _bound_tables(ask, f"FROM {names.quoted(name, 'duckdb')}")
        found |= tables or {place_for(ask, name[-3:])}
        unresolved += [] if complete else [name]
    # No plan gives the full name of a table in SQLite, say, and a drawing gives none. In such a catalog, any table that
    # has a name in question counts.
    catalogs = {name for name, kind in ask(_CATALOGS) if kind != "duckdb" or DRAWN_PLAN in plans or not plans}
    if not catalogs:
        return found
    for text in _followed(ask, query)[0][1:]:
        unresolved += parsing.tables_in(parsing.parsed(text, "duckdb"), "duckdb")
    unresolved += [tuple(name[0].split(".")) for name in unresolved if len(name) == 1]  # as query_table takes them
    unresolved += [name for name in scanned if name[-1] not in {other[-1] for other in unresolved}]
    return found | _namesakes(ask, unresolved, catalogs)


def _namesakes(ask: Ask, sought: list[Name], catalogs: set[str]) -> set[str]:
    """The places of the tables in those catalogs that one of these names could mean."""
    tables = ask("SELECT lower(database_name), lower(schema_name), lower(table_name) FROM duckdb_tables()")
    lowered = {tuple(part.lower() for part in name) for name in sought}
    return {
        _place(ask, (database, schema, table))
        for database, schema, table in tables
        if database in catalogs and lowered & {(table,), (schema, table), (database, table), (database, schema, table)}
    }


def _bound_tables(ask: Ask, query: str) -> tuple[frozenset[str], bool]:
    """The places of the tables that the query's plan names, and whether those are sure to be all that it reads."""
    found, unnamed = set(), []

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "LOGICAL_GET":
            data = node.get("function_data") or {}
            name = tuple(data.get(key) or data.get(f"{key}_name", "") for key in ("catalog", "schema", "table"))
            if all(part and isinstance(part, str) for part in name):
                found.add(_place(ask, name))
            else:
                unnamed.append(node)
        return node

    if (plan := bound_plan(ask, query)) is None:
        return frozenset(), False
    json.loads(plan, object_hook=note)
    return frozenset(found), not unnamed


def files_behind(ask: Ask, query: str) -> frozenset[str]:
    """No plan lists the files that a query reads, so they are found in its text."""
    return frozenset().union(*map(file_places, _followed(ask, query)[1]))


def _followed(ask: Ask, query: str) -> tuple[list[str], set[str]]:
    """The text of the query and of the views and macros behind it, and the paths in those."""
    from nbsql.engines import parsing

    views = ask("SELECT lower(view_name), sql FROM duckdb_views() WHERE NOT internal")
    texts, paths = [query], set[str]()
    for text in texts:
        statement = parsing.parsed(text, "duckdb")
        tables = parsing.tables_in(statement, "duckdb")
        paths |= parsing.paths_in(statement)
        behind = [sql for view, sql in views if any(view == name[-1].lower() for name in tables)]
        for function, arguments in parsing.calls_in(statement, "duckdb"):
            values = [value for argument in arguments.values() for value in _texts_in(ask, argument)]
            if function == "query":
                behind += values
            elif function == "query_table":
                behind += [f"FROM {literal(value)}" for value in values]
            else:
                paths |= {value for value in values if "." in value or "*" in value}
                found = [] if _NO_MACRO.fullmatch(function) else ask(macros().duck_table_macros(function))
                behind += [parsing.applied(sql, parameters, arguments, "duckdb") for sql, parameters in found]
        texts += sorted(set(behind) - set(texts))
    return texts, paths


def _texts_in(ask: Ask, argument: str) -> list[str]:
    with suppress(NbsqlError):  # it may mean something only where it stands
        [(value,)] = ask(f"SELECT {argument}")
        return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]
    return []
