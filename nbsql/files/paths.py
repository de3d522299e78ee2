"""Which files a path names, and their format."""

import glob
import gzip
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any, cast

from nbsql.errors import NbsqlError
from nbsql.render import literal, nearest

FORMATS = {
    **dict.fromkeys(["parquet", "parq", "pq"], "Parquet"),
    **dict.fromkeys(["csv", "tsv", "tab", "txt", "data"], "CSV"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "JSON"),
    **dict.fromkeys(["xlsx", "xlsm", "xlsb", "xls", "ods"], "workbook"),
    **dict.fromkeys(["zip", "bz2", "xz", "zst", "7z", "tar", "tgz"], "archive"),
}
SIGNATURES = {b"PAR1": "Parquet", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook"}


@dataclass(frozen=True)
class File:
    name: str  # for messages
    location: str  # an absolute path or a URL
    uncalculated: tuple[tuple[int, int], ...] = ()  # the row and column of each of a sheet's formulas that has no value

    @property
    def remote(self) -> bool:
        return bool(re.match(r"[A-Za-z][A-Za-z0-9+]+://", self.location))

    @property
    def gzipped(self) -> bool:
        return _without_query(self.location).lower().endswith(".gz")

    @property
    def may_be_json_array(self) -> bool:
        """Such a file is often one line, however many rows it holds."""
        return _extension(self.name) == "json"

    @property
    def compression(self) -> str:
        return "'gzip'" if self.gzipped else "'uncompressed'"

    @property
    def sql(self) -> str:
        return literal(self.location if self.remote else glob.escape(self.location))

    def open(self, mode: str, **options: Any) -> IO[Any]:
        if self.remote:
            raise NbsqlError(f"{self.name} is not plain UTF-8 text with even lines, so it must be local. Download it.")
        return cast(IO[Any], (gzip.open if self.gzipped else open)(native(self.location), mode, **options))

    def start(self) -> bytes:
        with BytesIO() if self.remote else self.open("rb") as stream:
            return bytes(stream.read(4))

    @property
    def format(self) -> str:
        """A workbook is one whatever it is called, and some programs give their text the extension .xls."""
        named = FORMATS.get(_extension(self.name))
        if named in ("Parquet", "archive", "JSON") or named and self.remote:
            return str(named)
        return SIGNATURES.get(self.start(), "CSV")


def is_path(text: str) -> bool:
    """Whether the text names a file, a folder or a glob rather than a table."""
    if re.fullmatch(r'(?:(?:\w+|"(?:[^"]|"")+")\.)*"(?:[^"]|"")+"', text):  # a quoted table name
        return False
    known = _extension(text) in FORMATS.keys() - {"data", "tab"}  # those are everyday table names too, as in raw.data
    return known or text.lower().endswith(".gz") or bool(re.search(r"[/\\*]", text)) or os.path.isfile(native(text))


def native(path: str) -> bytes:
    """A path for the operating system. DuckDB's paths are UTF-8 in every locale, so ours are too."""
    return path.encode("utf-8", "surrogateescape")


def find(path: str) -> list[File]:
    """The files that a path, folder or glob names, sorted by name."""
    if (url := File(_without_query(path), path)).remote:
        return [url]
    target = os.path.expanduser(native(path))
    if os.path.isdir(target):
        found = _in_folder(path, target)
    elif os.path.isfile(target):
        found = [target]
    elif os.path.exists(target):
        raise NbsqlError(f"{path} is a pipe or a device, which cannot be read twice. Save it to a file first.")
    else:
        found = [match for match in glob.glob(target, recursive=True) if os.path.isfile(match)]
    if not found:
        folder, name = os.path.split(target)
        beside = glob.glob(os.path.join(glob.escape(folder), b"*"))
        hint = nearest(os.fsdecode(name), (os.fsdecode(os.path.basename(other)) for other in beside), 0.6)
        raise NbsqlError(f"No file matches {path}.{hint}")
    try:
        return [File(match.decode(), os.path.abspath(match).decode()) for match in sorted(found)]
    except UnicodeDecodeError as error:
        raise NbsqlError(f"The path {error.object!r} is not UTF-8, so DuckDB cannot open it. Rename it.") from None


def format_of(files: Sequence[File]) -> str:
    """The one format that the files share: Parquet, CSV, JSON or workbook."""
    examples = {file.format: file for file in files}
    if file := examples.get("archive"):
        raise NbsqlError(f"{file.name} is an archive. Unpack it first: only .gz files are read compressed.")
    if len(examples) > 1:
        names, pattern = " and ".join(file.name for file in examples.values()), f"*.{_extension(files[0].name)}"
        raise NbsqlError(f"{names} have different formats. Pass a glob that matches one, such as {pattern}.")
    return next(iter(examples))


def _in_folder(path: str, folder: bytes) -> list[bytes]:
    if os.path.isdir(os.path.join(folder, b"_delta_log")):
        raise NbsqlError(f"{path} is a Delta table, whose files include deleted rows. Pass a delta_scan relation.")
    return [
        os.path.join(folder, name)
        for name in glob.glob(b"**/*", root_dir=folder, recursive=True)
        if _extension(os.fsdecode(name)) in FORMATS
        and not re.search(rb"(^|[/\\])(_|~\$)[^=/\\]*($|[/\\])", name)  # Spark's _temporary, Excel's locks
        and os.path.isfile(os.path.join(folder, name))
    ]


def _extension(path: str) -> str:
    return os.path.splitext(_without_query(path).lower().removesuffix(".gz"))[1][1:]


def _without_query(path: str) -> str:
    return path.partition("?")[0] if path.startswith(("http://", "https://")) else path
