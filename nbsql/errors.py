"""The error and the warning that users see, and what is fit to show them."""

import re
import sys
import warnings
from pathlib import Path
from typing import TextIO


def printable(text: str) -> str:
    """With control characters spelt out, so that a user's data cannot send commands to a terminal or a log's reader."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def is_watched(stream: TextIO | None) -> bool:
    """Whether it goes to a terminal or a notebook, and not to a log or a pipe."""
    return stream is not None and (stream.isatty() or type(stream).__module__.startswith("ipykernel"))


class NbsqlError(Exception):
    """Input that nbsql refuses, or a query that failed."""

    sql: str | None = None  # the query, when an engine raised the error

    def __str__(self) -> str:
        return printable(super().__str__())


class OutOfMemory(NbsqlError):
    """A query that did not fit in DuckDB's memory limit."""


class NbsqlWarning(UserWarning):
    """The call worked, but its result may not be what was meant."""


def warn(message: str) -> None:
    """Warn, pointing at the first line outside this package."""
    package, frame, level = str(Path(__file__).parent), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(message), NbsqlWarning, stacklevel=level)


def missing_extra(need: str, extra: str) -> str:
    """nbsql is on no package index, so its bare name could fetch a stranger's package. The message names the path."""
    return f'{need}. In your clone of nbsql, run: pip install ".[{extra}]"'
