"""The DuckDB macros that plain SQL calls."""

from typing import Any

from nbsql.errors import NbsqlError
from nbsql.render import macros


def script() -> str:
    return str(macros().duckdb_script())


def install(con: Any = None) -> None:
    """Store `nb_train`, `nb_predict` and the other SQL macros in a DuckDB database, replacing older ones."""
    from nbsql.engines import connect

    engine = connect(con)
    if engine is not engine.local:
        raise NbsqlError("The SQL macros are for DuckDB. On other engines, use Python or dbt.")
    engine.local.execute(script(), {})
