"""From a path to a SELECT, whatever the format."""

import glob
import os
import zlib
from collections.abc import Sequence
from dataclasses import replace

import duckdb

from nbsql.errors import NbsqlError
from nbsql.files.copies import Copies, decoded
from nbsql.files.delimited import read_delimited
from nbsql.files.json_lines import read_json
from nbsql.files.options import Ask, Wanted, checked
from nbsql.files.paths import File, find, format_of, native
from nbsql.files.workbook import as_text
from nbsql.render import identifier, macros


def read(ask: Ask, path: str, wanted: Wanted) -> tuple[str, dict[str, str], Copies | None]:
    """One self-contained SELECT of the rows at `path`, in file order, with clean names and types.

    Parquet keeps its own types. Where text is copied to text, the SELECT also has columns of the cells as they were
    typed, and the second result maps each column's name to that one's. If the SELECT reads temporary copies, the
    third result owns them, and must be kept for as long as the SELECT may run.
    """
    copies = Copies()
    try:
        return *_select(ask, copies, path, wanted), copies if copies.paths else None
    except BaseException as error:
        copies.delete()  # the traceback would keep them for as long as the caller keeps the error
        is_fault = isinstance(error, OSError | EOFError | zlib.error | duckdb.Error)
        if is_fault and not isinstance(error, duckdb.InterruptException):
            raise NbsqlError(f"Cannot read {path}: {str(error).splitlines()[0]}") from error
        raise


def _select(ask: Ask, copies: Copies, path: str, wanted: Wanted) -> tuple[str, dict[str, str]]:
    files = find(path)
    file_format = format_of(files)
    wanted = replace(wanted, options=checked(wanted.options, file_format))
    if file_format == "Parquet":
        return _read_parquet(ask, path, files), {}
    source = files[0].name if len(files) == 1 else path
    if file_format == "workbook":
        files, options = [as_text(copies, file, wanted.options) for file in files], wanted.options
        wanted = replace(wanted, options={**options, "delimiter": ","}, is_boolean=lambda _, cell: cell.isupper())
    else:
        files = [decoded(copies, file, wanted.options.get("encoding"), file_format == "CSV") for file in files]
    is_json = file_format == "JSON"
    scan = read_json(ask, source, files, wanted) if is_json else read_delimited(ask, copies, source, files, wanted)
    values, cells = scan.values, scan.as_typed
    as_typed = {name: f"nbsql__typed{i}" for i, name in enumerate(cells) if cells[name] != values[name]}
    selected = [f"{sql} AS {identifier(name)}" for name, sql in values.items()]
    selected += [f"{cells[name]} AS {hidden}" for name, hidden in as_typed.items()]
    copies.keep_for(scan.rows)
    return f"SELECT {', '.join(selected)} FROM {scan.rows}", as_typed


def _read_parquet(ask: Ask, path: str, files: Sequence[File]) -> str:
    several = glob.has_magic(files[0].name) if files[0].remote else not os.path.isfile(os.path.expanduser(native(path)))
    if not several:  # a folder above it named like year=2024 is no column of the file
        return f"SELECT * FROM read_parquet({files[0].sql}, hive_partitioning = false)"
    # Without union_by_name, later files are silently cast to the first one's types: 1.5 becomes 2.
    # A remote pattern may match other files when it is next read.
    listed = f"[{', '.join(file.sql for file in files)}]"
    unites = files[0].remote or ask(macros().unites_parquet(listed))[0][0]
    return f"SELECT * FROM read_parquet({listed}{', union_by_name = true' if unites else ''})"


def with_unmarked_text(ask: Ask, select: str, columns: Sequence[tuple[str, str]]) -> str:
    """Impala and old Hive do not mark Parquet's text as UTF-8, so a column of bytes is text unless it cannot be."""
    blobs, binary = [identifier(name) for name, kind in columns if "BLOB" in kind], []
    text = select.removesuffix(")") + ", binary_as_string = true)"
    for column in blobs:
        try:
            ask(f"SELECT max(hash({column})) FROM ({text})")
        except duckdb.InvalidInputException:
            binary.append(f"b.{column} AS {column}")
    both = f"SELECT t.* REPLACE ({', '.join(binary)}) FROM ({text}) AS t POSITIONAL JOIN ({select}) AS b"
    return select if len(binary) == len(blobs) else both if binary else text
