"""From a path to a SELECT, whatever the format."""

import glob
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType

import duckdb

from nbsql.errors import NbsqlError
from nbsql.files.decoding import decoded
from nbsql.files.delimited import read_delimited
from nbsql.files.json_lines import read_json
from nbsql.files.options import ReadOptions, checked
from nbsql.files.paths import File, find, format_of, native


def read(
    con: duckdb.DuckDBPyConnection,
    path: str,
    options: ReadOptions,
    types: Mapping[str, str] = MappingProxyType({}),
    used: Callable[[str], bool] = lambda name: True,
) -> str:
    """One self-contained SELECT of the rows at `path`, in file order, with clean names and types.

    `types` maps lower-cased names to "number", "text", "boolean" or "time"; other columns are inferred from all
    rows. A doubtful column is refused if `used(name)`, and is otherwise text. Parquet keeps its own types.
    """
    try:
        files = find(path)
        file_format = format_of(files)
        options = checked(options, file_format)
        if file_format == "Parquet":
            return _read_parquet(path, files)
        source = files[0].name if len(files) == 1 else path
        files = [decoded(file, options.get("encoding", "utf-8")) for file in files]
        # On a cursor, a scan that fails cannot abort the caller's transaction.
        with con.cursor() as cursor:
            return (read_json if file_format == "JSON" else read_delimited)(cursor, source, files, options, types, used)
    except duckdb.InterruptException:
        raise
    except (OSError, EOFError, zlib.error, duckdb.Error) as error:
        raise NbsqlError(f"Cannot read {path}: {str(error).splitlines()[0]}") from error


def _read_parquet(path: str, files: Sequence[File]) -> str:
    several = glob.has_magic(files[0].name) if files[0].remote else not os.path.isfile(os.path.expanduser(native(path)))
    if not several:  # a folder above it named like year=2024 is no column of the file
        return f"SELECT * FROM read_parquet({files[0].sql}, hive_partitioning = false)"
    # Without union_by_name, later files are silently cast to the first one's types: 1.5 becomes 2.
    return f"SELECT * FROM read_parquet([{', '.join(file.sql for file in files)}], union_by_name = true)"
