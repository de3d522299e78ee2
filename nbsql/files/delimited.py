"""CSV and its relatives, read as rows of text cells named c0, c1 and so on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

import duckdb

from nbsql.errors import NbsqlError, warn
from nbsql.files.cells import SPACES, Cells, Profile, listed, profile, total
from nbsql.files.columns import NUMBERS, Scan
from nbsql.files.decoding import not_encoded_as, with_even_line_ends
from nbsql.files.header import LONG_LINES, Header, find_header
from nbsql.files.options import Ask, ReadOptions, Wanted, shown, spell
from nbsql.files.paths import File, refuse_workbook
from nbsql.render import literal

TOTALS = r"(?i)\s*((grand |sub-?)?total[se]?|sum|summe|gesamt|totaal|итого|合计|合計|总计):?\s*"


@dataclass(frozen=True)
class Part:
    """One file and the way to scan it."""

    file: File
    header: Header
    padded: bool = False  # short lines are let through, with NULL for the cells they lack
    long_lines: bool = False  # allowing them costs parallelism
    copied: bool = False


def read_delimited(ask: Ask, source: str, files: Sequence[File], wanted: Wanted) -> Scan:
    parts = [_part(ask, file, wanted.options) for file in files]
    header = parts[0].header
    options: ReadOptions = {**wanted.options, "delimiter": header.delimiter}
    names = _unique(header.names)
    cells = [f"c{place}" for place in range(len(names))]
    types = [wanted.types.get(name.lower()) for name in names]
    while True:
        rows = _rows(parts, options)
        try:
            profiles, row_kinds = profile(ask, rows, cells, types, _row_kind(cells, header), options)
            break
        except duckdb.InvalidInputException:
            mended = [_mended(ask, part, options) for part in parts]
            if mended == parts:
                raise
            parts = mended

    if "header" in row_kinds:
        remedy = f"Pass {spell('skip', header.skip + 1)} or no names" if "names" in options else "Delete that row"
        raise NbsqlError(f"A row of {source} repeats the column names, starting with {shown(names[0])}. {remedy}.")
    if "separators" in row_kinds:
        warn(f"Skipped {row_kinds['separators'].count:,} row(s) of {source} with nothing but separators.")
    if row_kinds.keys() & {"separators", "spaces"}:
        rows += f" WHERE NOT {_is_blank(cells)}"
    scan = Scan(ask, source, rows, replace(wanted, options=options))
    if "total" in row_kinds:
        _refuse_totals(scan, cells, profiles)

    height = total(row_kinds.values())
    for cell, given, name, found, required in zip(cells, header.names, names, profiles, types, strict=True):
        if required or name == given or _keep_renamed(scan, given, name, found.groups, height):
            scan.add(name, cell, found, required)
            if wanted.copied_to == "CSV":
                scan.as_typed[name] = cell
    if not scan.values:
        raise NbsqlError(f"{source} is empty.")
    return scan


def _part(ask: Ask, file: File, options: ReadOptions) -> Part:
    refuse_workbook(file)
    try:
        part = Part(file, find_header(ask, file, options))
    except duckdb.InvalidInputException as error:
        raise _explained(file, str(error)) from None
    # When the line ends change before the header is over, as in Excel's wrapped headings, DuckDB silently
    # finds no rows, or drops the first character of the data.
    if not _starts_right(ask, part, options):
        part = replace(part, file=with_even_line_ends(file), copied=True)
        if not _starts_right(ask, part, options):
            raise NbsqlError(f"{file.name} has a stray quote near its top. Remove it, or pass {spell('quote', '')}.")
    return part


def _starts_right(ask: Ask, part: Part, options: ReadOptions) -> bool:
    """Whether the scan finds the first cell that was seen below the header."""
    if part.header.first_cell is None:
        return True
    try:
        found = ask(f"SELECT coalesce(c0, '') FROM {_scan([part], options)} LIMIT 200")
    except duckdb.InvalidInputException:  # the full scan meets this too, and mends or explains it
        return True
    # Python and DuckDB differ over spaces, quotes and line ends inside a cell.
    expected, *starts = (
        re.sub(r"[\s\0\"']", "", cell)[:20] for cell in [part.header.first_cell, *(cell for (cell,) in found)]
    )
    return bool(starts) and (not expected or next(filter(None, starts), "") == expected)


def _unique(given: Sequence[str]) -> list[str]:
    """A name for every column: column3 for an unnamed third one, age_2 for a second age."""
    names: list[str] = []
    reserved, taken = {name.lower() for name in given}, set()
    for place, name in enumerate(given, 1):
        stem, copy = name or f"column{place}", 1
        unique = stem
        while unique.lower() in taken or (unique != name and unique.lower() in reserved):
            copy += 1
            unique = f"{stem}_{copy}"
        taken.add(unique.lower())
        names.append(unique)
    return names


def _keep_renamed(scan: Scan, given: str, name: str, groups: list[Cells], height: int) -> bool:
    """Whether to keep a column whose name we made up. It is never used unless the user asks for it."""
    source, used = scan.source, scan.wanted.used
    if not given and not groups:
        return False
    if given and used(given):
        raise NbsqlError(
            f"{source} has two columns named {shown(given)}. Rename one, or pass names (--names) and skip=1 (--skip)."
        )
    if not used(name):
        return True
    start = f"A column of {source} has no name" if not given else f"{source} has two columns named {shown(given)}"
    if not given and 10 * total(groups) <= height:
        warn(
            f"Left out {name} of {source}, which has no name and only {total(groups):,} value(s), such as "
            f"{shown(groups[0].example)}. They may have spilled from a cell with an unquoted separator."
        )
        return False
    example = f" (it holds values such as {shown(groups[0].example)})" if groups else ""
    raise NbsqlError(f"{start}{example}. Name it in the file, or leave it out with {spell('exclude', [name])}.")


def _scan(parts: Sequence[Part], options: ReadOptions) -> str:
    """The read_csv call for files that are laid out alike."""
    part, quote = parts[0], literal(options.get("quote", '"'))
    columns = ", ".join(f"'c{place}': 'VARCHAR'" for place in range(len(part.header.names)))
    padding = ", null_padding = true, parallel = false, nullstr = chr(1)" if part.padded else ""
    # Strict, because otherwise DuckDB drops surplus cells and lets an open quote swallow the rows after it.
    return (
        f"read_csv([{', '.join(each.file.sql for each in parts)}], columns = {{{columns}}}, auto_detect = false, "
        f"header = {'names' not in options}, skip = {part.header.skip}, delim = {literal(part.header.delimiter)}, "
        f"quote = {quote}, escape = {quote}, strict_mode = true, hive_partitioning = false, "
        f"compression = {part.file.compression}{LONG_LINES if part.long_lines else ''}{padding})"
    )


def _rows(parts: Sequence[Part], options: ReadOptions) -> str:
    """Every file's rows, with the columns in the first file's order."""
    first = parts[0]
    wanted = [name.lower() for name in _unique(first.header.names)]
    runs = [list(run) for _, run in groupby(parts, attrgetter("header", "padded", "long_lines", "file.gzipped"))]
    if len(runs) == 1:
        return _scan(parts, options)
    selects = []
    for run in runs:
        names = [name.lower() for name in _unique(run[0].header.names)]
        if odd := sorted(set(names) ^ set(wanted)):
            raise NbsqlError(
                f"Only one of {first.file.name} and {run[0].file.name} has a column {shown(odd[0])}. "
                "Pass files that have the same columns."
            )
        aligned = ", ".join(f"c{names.index(name)} AS c{place}" for place, name in enumerate(wanted))
        selects.append(f"SELECT {aligned} FROM {_scan(run, options)}")
    return f"({' UNION ALL '.join(selects)})"


def _is_blank(cells: Sequence[str]) -> str:
    every = ", ".join(cells)
    return f"CASE WHEN coalesce({every}) >= '!' THEN false ELSE trim(concat({every}), {SPACES}) = '' END"


def _is_total(cells: Sequence[str]) -> str:
    return f"coalesce(regexp_full_match(coalesce({', '.join(cells)}), {literal(TOTALS)}), false)"


def _row_kind(cells: Sequence[str], header: Header) -> str:
    """SQL that names the rows that are not data."""
    if len(cells) == 1:  # any line may be a document, even an empty one
        return "NULL"
    trimmed = ", ".join(f"trim(coalesce({cell}, ''))" for cell in cells)
    first, second = map(literal, header.names[:2])
    # A row of numbers may equal a numbered header by chance.
    worded = any(re.search("[^-0-9.]", name) for name in header.names)
    return f"""CASE
        WHEN {_is_blank(cells)} THEN CASE WHEN c0 IS NOT NULL AND c1 IS NULL THEN 'spaces' ELSE 'separators' END
        WHEN {_is_total(cells)} THEN 'total'
        WHEN {worded} AND contains(coalesce(c0, ''), {first}) AND contains(coalesce(c1, ''), {second})
        THEN CASE WHEN [{trimmed}] = [{listed(header.names)}] THEN 'header' END END"""


def _refuse_totals(scan: Scan, cells: Sequence[str], profiles: Sequence[Profile]) -> None:
    """Refuse a row that is called a total and is one. The word alone may be an ordinary value."""
    options = scan.wanted.options
    marks = literal(options.get("thousands", "")), literal(options.get("decimal", "."))
    plain = "TRY_CAST(replace(replace({}, {}, ''), {}, '.') AS DOUBLE)"
    numbers = [plain.format(cell, *marks) for cell, found in zip(cells, profiles, strict=True) if found.having(NUMBERS)]
    if not numbers:
        return
    found = scan.ask(f"""
        SELECT any_value(line) FILTER (is_total)
        FROM (
            SELECT {_is_total(cells)} AS is_total,
                concat_ws({literal(options["delimiter"])}, {", ".join(cells)}) AS line,
                unnest(range({len(numbers)})) AS place, unnest([{", ".join(numbers)}]) AS number
            FROM {scan.rows}
        )
        GROUP BY place
        HAVING count(*) FILTER (NOT is_total AND number <> 0) > 1
            AND least(abs(max(number) FILTER (is_total) - sum(number) FILTER (NOT is_total)),
                      abs(sum(number) FILTER (is_total) - sum(number) FILTER (NOT is_total)))
                < 0.001 * abs(sum(number) FILTER (NOT is_total))
    """)
    if found:
        raise NbsqlError(f"{scan.source} has a row of totals, {shown(found[0][0])}. Delete that row.")


def _mended(ask: Ask, part: Part, options: ReadOptions) -> Part:
    """A slower way to scan a file that DuckDB refuses for a harmless reason. Other reasons are explained."""
    cells = [f"c{place}" for place in range(len(part.header.names))]
    while True:
        short = f"{cells[-1]} IS NULL AND NOT {_is_blank(cells)}" if part.padded else "false"
        line = f"concat_ws({literal(part.header.delimiter)}, {', '.join(cells)})"
        try:
            [(example, *_)] = ask(
                f"SELECT min({line}) FILTER ({short}), count(COLUMNS(*)) FROM {_scan([part], options)}"
            )
        except duckdb.InvalidInputException as error:
            message = str(error)
            if not part.padded and re.search(r"Original Line: [\s,;|]*\nExpected Number of Columns", message):
                part = replace(part, padded=True)
            elif not part.long_lines and "Maximum line size" in message:
                part = replace(part, long_lines=True)
            elif not part.copied and "state machine reached an invalid state" in message:
                part = replace(part, file=with_even_line_ends(part.file), copied=True)
            else:
                raise _explained(part.file, message) from None
        else:
            if example is not None:
                raise NbsqlError(
                    f"A line of {part.file.name} has fewer than {len(cells)} cells: {shown(example)}. "
                    "Complete or delete it."
                )
            return part


def _explained(file: File, message: str) -> NbsqlError:
    """DuckDB's many lines about a CSV file, as one."""
    located = re.search(r"CSV Error on Line: (\d+)(?:\nOriginal Line: \s*(.*))?", message)
    if "Invalid unicode" in message or "not utf-8 encoded" in message:
        return not_encoded_as("utf-8", file, located[1] if located else "")
    if not located:
        return NbsqlError(f"Cannot read {file.name}: {message.splitlines()[0]}")
    start, text = f"Line {located[1]} of {file.name}", shown((located[2] or "").strip())
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        if int(widths[2]) < int(widths[1]):
            return NbsqlError(f"{start} has {widths[2]} of {widths[1]} cells: {text}. Complete or delete it.")
        return NbsqlError(
            f"{start} has more than {widths[1]} cell(s): {text}. Put quotes around cells that contain the separator, "
            "or pass the right delimiter (--delimiter)."
        )
    if "unterminated quote" in message:
        return NbsqlError(
            f"{start} has a quote that does not close at the end of its cell: {text}. Double the quotes inside quoted "
            f"cells or, if the file does not quote cells, pass {spell('quote', '')}."
        )
    if "Maximum line size" in message:
        return NbsqlError(f"{start} is longer than 16 MB. Close its open quote, or convert the file to Parquet.")
    return NbsqlError(f"{start} cannot be read: {text}. Correct or delete it.")
