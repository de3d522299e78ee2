"""Lets a query name tables that are held as Arrow data."""

import re
from collections.abc import Mapping
from typing import Any

from nbsql.engines import Engine, Table
from nbsql.engines.duck import DuckDB
from nbsql.render import macros

_SMALL = 100_000  # rows, up to which a table is cheap to copy
_WORD = re.compile(r"""'[^']*'|"[^"]*"|\w+""")


def is_large(table: Table) -> bool:
    return len(table.arrow) > _SMALL


def supplied(engine: Engine, tables: Mapping[str, Table]) -> tuple[dict[str, str], dict[str, Any]]:
    """A SELECT for each table, and the objects that they name."""
    found = {name: engine.supply(name, table) for name, table in tables.items()}
    objects = {name: value for _, named in found.values() for name, value in named.items()}
    return {name: select for name, (select, _) in found.items()}, objects


def over(duck: DuckDB, sql: str, heads: Mapping[str, Table] = {}, /, **tables: Table) -> tuple[str, dict[str, Any]]:
    """A query that can name the given tables, and the objects to run it with. `heads` are as in nbsql.headed.

    DuckDB holds all the rows of a CTE on Arrow data that is used twice, so a large table is written in at each use.
    """
    selects, objects = supplied(duck, {**tables, **{f"{name}_head": head for name, head in heads.items()}})
    for name in heads:
        selects[name] = macros().headed(selects.pop(f"{name}_head"), selects[name])
    if large := {name: _written_in(selects[name], t) for name, t in tables.items() if is_large(t)}:
        sql = _WORD.sub(lambda word: large.get(word[0], word[0]), sql)
    ctes = ", ".join(f"{name} AS NOT MATERIALIZED ({select})" for name, select in selects.items())
    return f"WITH {ctes}\nSELECT * FROM ({sql})", objects


def _written_in(select: str, table: Table) -> str:
    counted = {"part", "value"} <= {column.name for column in table.arrow.schema.fields}
    return f"({macros().many(select, len(table.arrow)) if counted else select})"
