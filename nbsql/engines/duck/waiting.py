"""Waiting for DuckDB in a way that hears Ctrl-C.

DuckDB 2.0 looks for signals between the tasks that the calling thread runs. While another of its threads has the only
task, it never looks. So a query gets a thread of its own, and the caller waits in Python.
"""

import threading
from collections.abc import Callable
from typing import TypeVar

from duckdb import DuckDBPyConnection

T = TypeVar("T")


def interruptibly(con: DuckDBPyConnection, work: Callable[[], T]) -> T:
    """The result of `work`, which runs queries on `con`. They have stopped by the time this returns or raises."""
    if threading.current_thread() is not threading.main_thread():  # no other thread is told of signals
        return work()
    results: list[T] = []
    errors: list[BaseException] = []
    begun, ended, abandoned = threading.Event(), threading.Event(), threading.Event()

    def run() -> None:
        begun.set()
        try:
            if not abandoned.is_set():
                results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            ended.set()

    try:
        threading.Thread(target=run, name="nbsql", daemon=True).start()
        while not ended.wait(0.1):  # on Windows, a wait without an end cannot be interrupted
            pass
    finally:
        abandoned.set()
        while begun.is_set() and not ended.is_set():  # an interrupt between two queries is lost, so repeat it
            con.interrupt()
            ended.wait(0.05)
    if errors:
        raise errors.pop()
    return results[0]
