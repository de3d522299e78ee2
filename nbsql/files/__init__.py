"""The one place that turns a file path into a typed DuckDB query."""

from nbsql.files.options import Ask, ReadOptions, Wanted
from nbsql.files.paths import is_path
from nbsql.files.reader import read, with_unmarked_text

__all__ = ["Ask", "ReadOptions", "Wanted", "is_path", "read", "with_unmarked_text"]
