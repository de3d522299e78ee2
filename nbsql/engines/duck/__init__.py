"""DuckDB: the default engine, and the one that does arithmetic on models for the others."""

from nbsql.engines.duck.engine import DuckDB, unprintable
from nbsql.engines.duck.version import OLD

__all__ = ["OLD", "DuckDB", "unprintable"]
