"""DuckDB: the default engine, and the one that does arithmetic on models for the others."""

from nbsql.engines.duck.engine import OLD, DuckDB, unprintable

__all__ = ["OLD", "DuckDB", "unprintable"]
