"""PostgreSQL, through psycopg 3. It never commits or rolls back the caller's transaction."""

from nbsql.engines.postgres.engine import Postgres

__all__ = ["Postgres"]
