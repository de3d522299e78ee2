"""UTF-8 copies of the files that DuckDB cannot read as they are."""

import codecs
import os
import re
import tempfile
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from nbsql.errors import NbsqlError, warn
from nbsql.files.options import LONGEST_LINE, shown, spell
from nbsql.files.paths import File

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
WINDOWS = [f"cp{page}" for page in (874, 932, 949, 950, *range(1250, 1257))] + ["gb18030"]


class Copies:
    """The copies that one read makes. They are deleted with this object, or at exit."""

    def __init__(self) -> None:
        self.paths: list[str] = []
        self.delete = weakref.finalize(self, _delete, self.paths, os.getpid())

    def written(self, file: File, texts: Iterable[str]) -> File:
        """A file of these texts that stands for `file`."""
        descriptor, path = tempfile.mkstemp(prefix="nbsql-", suffix=".txt")
        self.paths.append(path)
        with open(descriptor, "wb") as copy:
            copy.writelines(_within_limit(file, (text.encode() for text in texts)))
        return replace(file, location=path)

    def keep_for(self, sql: str) -> None:
        """Deletes the copies that a query does not read."""
        _delete([path for path in self.paths if os.path.basename(path) not in sql], os.getpid())

    def recoded(self, file: File, encoding: str, newline: str | None = "") -> File:
        """With `newline` None, every line end becomes the same."""
        try:
            return self.written(file, _blocks(file, "rt", encoding=encoding, newline=newline))
        except UnicodeError:
            raise not_encoded_as(encoding, file) from None


def _delete(paths: list[str], owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's copies alone
        for path in paths:
            with suppress(OSError):
                os.remove(path)


def _blocks(file: File, mode: str, **options: Any) -> Iterator[Any]:
    """The file in small pieces, which end with a line unless it is long."""
    with file.open(mode, **options) as stream:
        while block := stream.read(16_000) + stream.readline(16_000):
            yield block


def _within_limit(file: File, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Stops at a line that is too long. DuckDB would drop one in silence if it came last and outgrew its buffer."""
    what, ends = ("record", [b"}"]) if file.may_be_json_array else ("line", [b"\n", b"\r"])
    length, start = 0, b""  # of the line that the blocks so far leave open
    for block in blocks:
        length += min((place for place in map(block.find, ends) if place >= 0), default=len(block))
        start = start or block
        if length >= LONGEST_LINE:
            text = shown(start[:200].replace(b"\0", b"").decode(errors="ignore"))
            raise NbsqlError(f"{file.name} has a {what} of over 16 MB: {text}. Shorten it, or use a Parquet file.")
        if after := max(map(block.rfind, ends)) + 1:
            length, start = len(block) - after, block[after:]
        yield block


def decoded(copies: Copies, file: File, encoding: str | None, keeps_bom: bool) -> File:
    """The file itself if it is UTF-8, or else a copy that is. DuckDB 1.5 refuses JSON with a byte-order mark."""
    blocks = _within_limit(file, () if file.remote else _blocks(file, "rb"))
    encoding = encoding or ("utf-8" if file.remote else _detected(file, blocks))
    deque(blocks, maxlen=0)  # measures the lines that detection did not need
    try:
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            return copies.recoded(file, encoding)
    except LookupError:
        raise NbsqlError(f'{spell("encoding", encoding)} is not a text encoding. Try "windows-1252".') from None
    return file if keeps_bom or not file.start().startswith(codecs.BOM_UTF8) else copies.recoded(file, "utf-8-sig")


def _detected(file: File, blocks: Iterable[bytes]) -> str:
    # Digits and repeats would drown the few words that tell one code page from another.
    cells = re.split(rb'[,;\t\r\n". 0-9]', b"".join(islice((block for block in blocks if not block.isascii()), 100)))
    sample = b" ".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=UNICODE + WINDOWS, compat_names=False)["encoding"] or "utf-8"
    if found in WINDOWS:
        warn(f"{file.name} is not UTF-8, so it is read as {found}. If letters look wrong, pass encoding= (--encoding).")
    return "utf-8" if found == "ascii" else found


def not_encoded_as(encoding: str, file: File) -> NbsqlError:
    examples = f'{spell("encoding", "windows-1252")} or "utf-16-le"'
    return NbsqlError(f"{file.name} is not {encoding.upper()} text throughout. Pass its encoding, such as {examples}.")
