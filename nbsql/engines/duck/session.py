"""A DuckDB connection among threads. It takes one call at a time, so other threads each get a cursor."""

import threading
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
from duckdb import DuckDBPyConnection

from nbsql.render import literal

_LOCKS: "WeakKeyDictionary[DuckDBPyConnection, threading.RLock]" = WeakKeyDictionary()


def turn(con: DuckDBPyConnection) -> threading.RLock:
    """The lock that nbsql's calls on this connection share."""
    return _LOCKS.setdefault(con, threading.RLock())


class Session:
    def __init__(self, con: DuckDBPyConnection | None) -> None:
        self.given = con or duckdb.default_connection()
        self.settings: dict[str, str] = {}  # the given connection's, when it was last asked
        self._owner = threading.current_thread() if con else threading.main_thread()
        self._own = threading.local()

    @property
    def at_home(self) -> bool:
        return threading.current_thread() is self._owner

    @property
    def here(self) -> DuckDBPyConnection:
        """The given connection in the thread that gave it, and elsewhere this thread's cursor."""
        if self.at_home:
            return self.given
        if not hasattr(self._own, "cursor"):
            self._own.cursor, self._own.settings = self.given.cursor(), {"search_path": ""}
        cursor: DuckDBPyConnection = self._own.cursor
        for name, value in self.settings.items() - self._own.settings.items():
            with suppress(duckdb.Error):  # the configuration may be locked
                cursor.execute(f"SET {name} = {literal(value)}")
            self._own.settings[name] = value
        return cursor

    @property
    def statements(self) -> dict[Any, Any]:
        """This thread's prepared statements, the last used last."""
        own: dict[Any, Any] = vars(self._own).setdefault("statements", {})
        return own
