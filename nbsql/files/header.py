"""The separator and the header of a delimited file, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, pairwise

from nbsql.errors import NbsqlError
from nbsql.files.decoding import not_encoded_as
from nbsql.files.options import Ask, ReadOptions, shown, spell
from nbsql.files.paths import File

DELIMITERS = "\t;|,"  # on a tie the comma loses, since it also appears inside numbers
NO_DELIMITER = "\x1f"
LONG_LINES = ", max_line_size = 16000000, buffer_size = 32000000"
Rows = dict[int, list[str]]  # the rows that are not blank, by the number of rows above them


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]  # empty for an unnamed column
    delimiter: str
    skip: int
    first_cell: str | None = field(compare=False)  # of the data, if there is any


def find_header(ask: Ask, file: File, options: ReadOptions) -> Header:
    # DuckDB's sniffer is not used: it silently skips lines, and guesses quotes, comments and headers.
    skip = options.get("skip", 0)
    text = _first_lines(ask, file, skip)
    delimiters = options.get("delimiter", DELIMITERS)
    if not skip and (declared := re.match(r"sep=(.)\n", text)):  # Excel's own way to name the separator
        delimiters, skip = options.get("delimiter", declared[1]), 1
    splits = {delimiter: _split(text, delimiter, options.get("quote", '"'), skip) for delimiter in delimiters}
    if not all(splits.values()):
        below = f" below the lines left out by {spell('skip', skip)}" if options.get("skip") else ""
        raise NbsqlError(f"{file.name} is empty{below}.")
    delimiter = max(splits, key=lambda candidate: _evenness(splits[candidate], options))
    rows = splits[delimiter]
    top = min(rows)
    width = _usual_width(rows)
    names = [name.strip() for name in options.get("names", rows[top])]
    first_cell = next((row[0] for above, row in rows.items() if above > top or "names" in options), None)

    if len(names) == 1 and len(delimiters) > 1 and (width == 1 or not _is_table(rows, width)):
        return Header((names[0],), NO_DELIMITER, skip if "names" in options else top, first_cell)
    if "names" in options:
        if len(names) > width or any(rows[top][len(names) :]):
            raise NbsqlError(
                f"names (--names) lists {len(names)} columns, but line {top + 1} of {file.name} has {len(rows[top])}: "
                f"{shown(delimiter.join(rows[top]))}. Name every column, "
                "or pass delimiter (--delimiter) or skip (--skip)."
            )
        return Header(tuple(names), delimiter, skip, first_cell)
    _refuse_title(file, rows, width, delimiter)
    if _looks_like_data(names, [row for above, row in rows.items() if above > top]):
        raise NbsqlError(
            f"{file.name} seems to have no header: line {top + 1} is {shown(delimiter.join(names))}. Pass the "
            f'{len(names)} column names as names=["a", "b", ...] (--names a,b,...), and any marker of missing '
            f"values as {spell('missing', '?')}. If that line is the header, pass its names "
            f"and {spell('skip', top + 1)}."
        )
    while len(names) > width and not names[-1]:
        names.pop()
    return Header(tuple(names), delimiter, top, first_cell)


def _first_lines(ask: Ask, file: File, skip: int) -> str:
    count = skip + 200
    if file.remote:
        found = ask(
            f"SELECT coalesce(line, '') FROM read_csv({file.sql}, columns = {{'line': 'VARCHAR'}}, header = false, "
            f"auto_detect = false, delim = '{NO_DELIMITER}', quote = '', escape = '', strict_mode = false, "
            f"hive_partitioning = false, compression = {file.compression}{LONG_LINES}) LIMIT {count}",
        )
        lines = [line + "\n" for (line,) in found]
    else:  # not through DuckDB, which miscounts lines whose ends are mixed
        with file.text("utf-8-sig", errors="surrogateescape") as stream:
            lines = list(islice(stream, count))
    for number, line in enumerate(lines, 1):
        # UTF-16 without a byte-order mark is valid UTF-8, but full of NULs.
        if re.search("[\udc80-\udcff]", line) or (number == 1 and "\0" in line):
            raise not_encoded_as("utf-8", file, str(number))
    return "".join(line[:100_000].replace("\0", "").removesuffix("\n") + "\n" for line in lines)


def _split(text: str, delimiter: str, quote: str, skip: int) -> Rows:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
    )
    rows: Rows = {}
    with suppress(csv.Error):  # a cell too long for this module: the rows before it will do
        for above, row in enumerate(reader):
            if above >= skip and row and (len(row) > 1 or row[0].strip()):
                rows[above] = [cell.strip() for cell in row]
    return {above: row for above, row in rows.items() if any(row)} or rows


def _usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows.values())
    return max(widths, key=lambda width: (widths[width], width))


def _evenness(rows: Rows, options: ReadOptions) -> tuple[bool, float, bool, int]:
    """How well a separator explains the rows; higher is better."""
    width, named = _usual_width(rows), len(options.get("names", rows[min(rows)]))
    share = sum(len(row) == width for row in rows.values()) / len(rows)
    return width > 1, share, named == width, named


def _is_table(rows: Rows, width: int) -> bool:
    """Whether even rows follow the first lines. In one column of text, commas fall unevenly."""
    widths = [len(row) for row in rows.values()]
    below = widths[widths.index(width) :]
    return below.count(width) > 1 and below[:-1].count(width) >= 0.9 * len(below[:-1])  # the last may be a footer


def _refuse_title(file: File, rows: Rows, width: int, delimiter: str) -> None:
    """Refuse a first row that leaves unnamed the columns that the rows below it fill."""
    top, *below = rows
    first = rows[top] + [""] * width
    body = [rows[above] for above in below if len(rows[above]) == width]
    filled = [i for i in range(width) if sum(bool(row[i]) for row in body) > len(body) / 2]
    unnamed = [i for i in filled if not first[i] and i > 0]  # pandas and R leave the first column unnamed
    if not unnamed or (len(rows[top]) >= width and 3 * len(unnamed) < len(filled)):
        return
    full = next((above for above in below if len(rows[above]) == width and all(rows[above][i] for i in filled)), None)
    line = shown(delimiter.join(rows[top]))
    start = f"Line {top + 1} of {file.name}, {line}, does not name the {width} columns below it."
    if full is not None and not any(map(_is_number, rows[full])):
        remedy = f"If it is a title and line {full + 1} is the header, pass {spell('skip', full)}."
    else:
        remedy = f"Name them in the file, or pass names (--names) and {spell('skip', top + 1)}."
    if len(rows[top]) == 1:
        remedy += f" If the file has one column, pass {spell('delimiter', '|' if delimiter != '|' else ';')}."
    raise NbsqlError(f"{start} {remedy}")


def _looks_like_data(names: list[str], body: list[list[str]]) -> bool:
    columns = [[row[i] for row in body if i < len(row) and row[i]] for i in range(len(names))]
    named = zip(names, columns, strict=False)
    numeric = [name for name, cells in named if name and 2 * sum(map(_is_number, cells)) > len(cells)]
    if numeric:
        return all(map(_is_number, numeric)) and not _are_numbered(numeric)
    repeated = [row for row in body if row != names]
    recurring = sum(any(row[i : i + 1] == [name] for row in repeated) for i, name in enumerate(names) if name)
    return len(names) > 1 and 2 * recurring >= len(names) and (recurring > 1 or len(body) > 5)


def _are_numbered(names: list[str]) -> bool:
    """Whether numbers make a plausible header: 0, 1, 2 or 2023, 2024."""
    if not all(name.isdecimal() for name in names):
        return False
    numbers = [int(name) for name in names]
    enough = len(numbers) > 2 or (len(numbers) == 2 and 1900 < numbers[0] < 2100)
    return enough and all(after == before + 1 for before, after in pairwise(numbers))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?", cell))
