"""Runs the search of sql/tune, a step at a time."""

from nbsql.tuning.api import tune

__all__ = ["tune"]
