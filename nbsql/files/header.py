"""Where a delimited file's table starts, judged from its first lines.

DuckDB's sniffer is not used for this. One short row makes it read a file as one column, and decimal commas can make
it choose the comma and drop the header, all in silence.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

from nbsql.errors import NbsqlError, warn
from nbsql.files.copies import not_encoded_as
from nbsql.files.options import LONGEST_LINE, Ask, Wanted, shown, spell
from nbsql.files.paths import File
from nbsql.render import macros

DELIMITERS = "\t;|,"  # on a tie the comma loses, since it also appears inside numbers
NO_DELIMITER = "\x1f"
Rows = dict[int, list[str]]  # the rows that are not blank, by the number of rows above them


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]  # empty for an unnamed column
    delimiter: str
    skip: int  # rows above the data
    uneven: bool  # their line ends differ, as in Excel's wrapped headings, and DuckDB would silently lose rows


def find_header(ask: Ask, file: File, wanted: Wanted) -> Header:
    options = wanted.options
    skip, given = options.get("skip", 0), options.get("names")
    lines = _first_lines(ask, file, skip)
    delimiters = options.get("delimiter", DELIMITERS)
    if not skip and (declared := re.match(r"sep=(.)[\r\n]", "".join(lines[:1]))):  # Excel's way to name the separator
        delimiters, skip = options.get("delimiter", declared[1]), 1
    splits = {delimiter: _split(lines, delimiter, options.get("quote", '"'), skip) for delimiter in delimiters}
    if not all(splits.values()):
        raise NbsqlError(f"{file.name} is empty{f' below line {skip}' if skip else ''}.")
    delimiter = max(splits, key=lambda candidate: _evenness(splits[candidate], len(given or ())))
    rows = splits[delimiter]
    top, width = min(rows), _usual_width(rows)
    times = Counter(cell.lower() for row in rows.values() for cell in row)
    known = {name for name in (*wanted.types, *wanted.codes) if times[name] == 1}
    if len(names := given or rows[top]) == 1 and len(delimiters) > 1:
        widths = [len(row) for row in rows.values()]
        table = widths[widths.index(width) :]  # in one column of text, commas fall unevenly
        is_even = table.count(width) > max(1, 0.8 * len(table[:-1])) and width > 1
        if names[0].lower() in known or not is_even:
            delimiter, width = NO_DELIMITER, 1
            rows = {above: row[:1] for above, row in rows.items()}

    if not given:
        top = _header_row(file, rows, width, known, delimiter)
        skip = _below_units(file, rows, top, options.get("missing", ()))
    elif len(given) > width or any(rows[top][len(given) :]):
        raise NbsqlError(
            f"names (--names) lists {len(given)} columns, but line {top + 1} of {file.name} has {len(rows[top])}: "
            f"{shown(delimiter.join(rows[top]))}. Name every column, or pass delimiter (--delimiter) or skip (--skip)."
        )
    names = [name.strip() for name in given or rows[top]]
    while len(names) > width and not names[-1]:
        names.pop()
    wanted.check_width(file.name, names)
    ends = {line[len(line.rstrip("\r\n")) :] for line in lines[: skip + 1 + len(re.findall("[\r\n]", "".join(names)))]}
    return Header(tuple(re.sub("\r\n?", "\n", name) for name in names), delimiter, skip, len(ends - {""}) > 1)


def _first_lines(ask: Ask, file: File, skip: int) -> list[str]:
    """Those to skip and 200 more, or fewer if they are long. A very long line loses its middle."""
    count, size, lines = skip + 200, 0, list[str]()
    if file.remote:
        return [line for (line,) in ask(macros().read_first_lines(file, count, LONGEST_LINE))]
    with file.open("rt", encoding="utf-8-sig", errors="replace", newline="") as stream:
        while size < 5_000_000 and len(lines) < count and (line := stream.readline()):
            lines.append(line[:1_000_000] + line[1_000_000:][-2:])
            size += len(lines[-1]) if len(lines) > skip else 0
    if lines and "\0" in lines[0]:  # UTF-16 without a byte-order mark is valid UTF-8
        raise not_encoded_as("utf-8", file)
    return lines


def _split(lines: list[str], delimiter: str, quote: str, skip: int) -> Rows:
    parse = partial(csv.reader, delimiter=delimiter, quotechar=quote or None, skipinitialspace=delimiter != " ")

    def short(line: str) -> str:
        """A line with a very long cell is cut, but one of very many cells must stay whole."""
        with suppress(csv.Error):
            if len(line) > 100_000 and next(parse([line])):
                return line
        return line[:100_000]

    rows: Rows = {}
    with suppress(csv.Error):  # a cell too long for this module: the rows before it will do
        for above, row in islice(enumerate(parse(map(short, lines))), skip, None):
            if any(cells := [cell.strip() for cell in row]):
                rows[above] = cells
    return rows


def _usual_width(rows: Rows) -> int:
    """Lines of one cell may be notes, so they count for little."""
    widths = Counter(len(row) for row in rows.values())
    return max(widths, key=lambda width: (widths[width] / (10 if width == 1 and max(widths) > 1 else 1), width))


def _evenness(rows: Rows, named: int) -> tuple[bool, float, bool, int]:
    """How well a separator explains the rows; higher is better."""
    width, named = _usual_width(rows), named or len(rows[min(rows)])
    return width > 1, sum(len(row) == width for row in rows.values()) / len(rows), named == width, named


def _header_row(file: File, rows: Rows, width: int, known: set[str], delimiter: str) -> int:
    """The first row with the most names that are `known`, or else the first to name the columns that others fill."""
    body = [row for row in rows.values() if len(row) == width]
    filled = [i for i in range(width) if 2 * sum(bool(row[i]) for row in body) > len(body)]

    def merit(above: int) -> tuple[int, bool]:
        row = rows[above]  # pandas and R leave the first column unnamed
        gaps = [i for i in filled if i and not any(row[i : i + 1])]
        complete = not gaps or len(row) >= width and 3 * len(gaps) < len(filled)
        return len(known & {cell.lower() for cell in row}), complete

    first, top = min(rows), max(rows, key=merit)
    line, numeric = shown(delimiter.join(rows[first])), _numeric(rows, top)
    names = [rows[top][i] for i in numeric if rows[top][i]]
    below = [row for above, row in rows.items() if above > top and row != rows[top]]
    recurring = sum(any(row[i : i + 1] == [name] for row in below) for i, name in enumerate(rows[top]) if name)
    recurs = width > 1 and 2 * recurring >= len(rows[top]) and (recurring > 1 or len(below) > 5)
    is_data = all(map(_is_number, names)) and not _are_numbered(names) if names else recurs
    if is_data and not merit(top)[0]:
        raise NbsqlError(
            f"{file.name} seems to have no header for its {width} columns: line {first + 1} is {line}. Pass them "
            f'as names=["a", "b", ...] (--names a,b,...), with {spell("skip", first + 1)} if that line is no data.'
        )
    if top != first:
        warn(f"Skipped {top - first} line(s) above the header of {file.name}, starting with {line}.")
    return top


def _below_units(file: File, rows: Rows, top: int, missing: Sequence[str]) -> int:
    """The rows above the data. Below the header may be one of units, which fills only columns of numbers."""
    numeric, row = _numeric(rows, top + 1), rows.get(top + 1, [])
    filled = {i: cell for i, cell in enumerate(row) if cell}
    units = {row[i] for i in filled if not re.fullmatch(macros().marker_pattern(), row[i].lower())} - {*missing}
    if not units or len(filled) == len(row) or any(i not in numeric or re.match(r"\W*\d", row[i]) for i in filled):
        return top + 1
    warn(f"Skipped line {top + 2} of {file.name}, which seems to hold units: {shown(list(filled.values()))}.")
    return top + 2


def _numeric(rows: Rows, top: int) -> list[int]:
    """The columns that hold mostly numbers below a row."""
    below = [row for above, row in rows.items() if above > top]
    columns = ([row[i] for row in below if i < len(row) and row[i]] for i in range(len(rows.get(top, ()))))
    return [i for i, cells in enumerate(columns) if 2 * sum(map(_is_number, cells)) > len(cells)]


def _are_numbered(names: list[str]) -> bool:
    """Whether numbers make a plausible header: 0, 1, 2 or 2023, 2024."""
    numbers = [int(name) for name in names if name.isdecimal()]
    enough = len(numbers) == len(names) and (len(numbers) > 2 or len(numbers) == 2 and 1900 < numbers[0] < 2100)
    return enough and all(after == before + 1 for before, after in pairwise(numbers))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[$£€]?([0-9]*[.,])*[0-9]+([eE][-+]?[0-9]+| €)?", cell))
