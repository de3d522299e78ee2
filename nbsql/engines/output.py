"""Writing results: never over an input, and all at once or not at all."""

import fnmatch
import glob
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nbsql.errors import NbsqlError

FORMATS = {
    ".parquet": "FORMAT parquet",
    ".pq": "FORMAT parquet",
    ".csv": "FORMAT csv, HEADER",
    ".tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    ".jsonl": "FORMAT json",
    ".ndjson": "FORMAT json",
}


def file_place(path: str) -> str:
    """One name for a file, however its path is spelled."""
    path = _local(path)
    return path if "://" in path else os.path.realpath(path)


def file_places(path: str) -> frozenset[str]:
    """The files that a path, folder or glob names. A URL stands for all that it matches."""
    path = _local(path)
    if "://" in path:
        return frozenset([path])
    pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
    found = [path] if os.path.isfile(path) else glob.glob(pattern, recursive=True)
    return frozenset(os.path.realpath(name) for name in found)


def _local(path: str) -> str:
    return os.path.expanduser(re.sub(r"^file:(//(localhost)?)?(?=/)", "", path))


def check_not_input(places: Iterable[str], shown: str, inputs: frozenset[str]) -> None:
    if any(_same(place, other) for place in places for other in inputs):
        raise NbsqlError(f'"{shown}" is also an input, and would be lost. Write somewhere else.')


def _same(place: str, other: str) -> bool:
    if place == other:
        return True
    if "://" in other:
        return fnmatch.fnmatchcase(place, other)
    # Some file systems ignore letter case.
    return (
        place.lower() == other.lower() and all(map(os.path.exists, (place, other))) and os.path.samefile(place, other)
    )


def text_format(path: object) -> str | None:
    """CSV or JSON, if that is what would be written to `path`."""
    name = os.fspath(path).lower().removesuffix(".gz") if isinstance(path, str | os.PathLike) else ""
    options = FORMATS.get(Path(name).suffix, "")
    return "CSV" if "csv" in options else "JSON" if "json" in options else None


def copy_options(path: str) -> str:
    name = path.lower()
    options = FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if options is None or (name.endswith(".gz") and "parquet" in options):
        raise NbsqlError(f'Cannot tell the format of "{path}". End it in .parquet, .csv, .tsv or .jsonl.')
    return options + (", COMPRESSION gzip" if name.endswith(".gz") else "")


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """Yield a scratch path beside `path`, and move it there once it is whole.

    The scratch name has no data extension, so no glob takes what a killed process leaves for a result.
    """
    target = Path(file_place(path))
    if not target.parent.is_dir():
        raise NbsqlError(f'Cannot write "{path}": the folder "{target.parent}" does not exist.')
    if target.exists() and not target.is_file():
        raise NbsqlError(f'Cannot write "{path}": it is a folder or a device, not a file.')
    scratch = target.with_name(f".nbsql-{secrets.token_hex(6)}.partial")
    try:
        yield str(scratch)
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except (OSError, NbsqlError) as error:
        if isinstance(error, NbsqlError) and scratch.name not in str(error):
            raise
        reason = error.strerror if isinstance(error, OSError) else str(error).rpartition('": ')[2]
        raise NbsqlError(f'Cannot write "{path}": {reason}.') from error
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def exclusive(path: str) -> Iterator[None]:
    """Waits for other savers. The lock is on the folder, which outlasts the file's replacement and leaves no trace."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # a missing folder is reported by the write, and some file systems have no locks
                folder = os.open(os.path.dirname(file_place(path)), os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        yield
