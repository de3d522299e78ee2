"""UTF-8 copies of the files that DuckDB cannot read as they are."""

import atexit
import codecs
import os
import shutil
import tempfile

from nbsql.errors import NbsqlError
from nbsql.files.options import spell
from nbsql.files.paths import File, refuse_workbook


def decoded(file: File, encoding: str) -> File:
    """The file itself if it is UTF-8, or else a copy that is."""
    try:
        return file if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig") else _copy(file, encoding, newline="")
    except LookupError:
        raise NbsqlError(f'{spell("encoding", encoding)} is not a text encoding. Try "windows-1252".') from None


def without_bom(file: File) -> File:
    """DuckDB 1.5 refuses JSON that starts with a byte-order mark."""
    return _copy(file, "utf-8-sig", newline="") if file.start().startswith(codecs.BOM_UTF8) else file


def with_even_line_ends(file: File) -> File:
    return _copy(file, "utf-8", newline=None)


def not_encoded_as(encoding: str, file: File, line: str = "") -> NbsqlError:
    refuse_workbook(file)
    example = "windows-1252" if encoding == "utf-8" else "utf-8"
    return NbsqlError(
        f"{file.name} is not {encoding.upper()} text{f' (line {line})' if line else ''}. Pass the encoding it was "
        f'saved in, such as {spell("encoding", example)}, or "utf-16" for Excel\'s Unicode Text.'
    )


def _copy(file: File, encoding: str, newline: str | None) -> File:
    if file.remote:
        raise NbsqlError(f"{file.name} has mixed line ends or is not UTF-8, which needs a local file. Download it.")
    # The query that reads the copy is lazy, so the copy has to last as long as the process.
    folder = tempfile.mkdtemp(prefix="nbsql-")
    atexit.register(_remove, folder, os.getpid())
    location = os.path.join(folder, "utf-8.txt")
    try:
        with file.text(encoding, newline=newline) as source, open(location, "w", encoding="utf-8", newline="") as copy:
            shutil.copyfileobj(source, copy)
    except UnicodeError:
        raise not_encoded_as(encoding, file) from None
    return File(file.name, location)


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits exit handlers
        shutil.rmtree(folder, ignore_errors=True)
