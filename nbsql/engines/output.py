"""Writing results: never over an input, and all at once or not at all."""

import glob
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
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


def file_places(path: str) -> frozenset[str]:
    """The files that a path, folder or glob names."""
    path = os.path.expanduser(path)
    pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
    found = [path] if os.path.isfile(path) else glob.glob(pattern, recursive=True)
    return frozenset(os.path.realpath(name) for name in found)


def copy_options(path: str, spreadsheet: bool) -> str:
    name = path.lower()
    options = FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if options is None or (name.endswith(".gz") and "parquet" in options):
        raise NbsqlError(f'Cannot tell the format of "{path}". End it in .parquet, .csv, .tsv or .jsonl.')
    if spreadsheet and "csv" not in options:
        raise NbsqlError("spreadsheet applies to CSV and TSV files only.")
    return options + (", COMPRESSION gzip" if name.endswith(".gz") else "")


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """Yield a scratch path beside `path`, and move it there once it is whole.

    The scratch name has no data extension, so no glob takes what a killed process leaves for a result.
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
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
