"""Where a delimited file's table starts, judged from its first lines.

DuckDB's sniffer is not used for this. One short row makes it read a file as one column, and decimal commas can make
it choose the comma and drop the header, all in silence.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise, zip_longest
from typing import Any

from nbsql.errors import NbsqlError, warn
from nbsql.files.copies import not_encoded_as
from nbsql.files.options import LONGEST_LINE, Ask, Wanted, shown, spell
from nbsql.files.paths import File
from nbsql.render import macros

DELIMITERS = "\t;|,"  # on a tie the comma loses, since it also appears inside numbers
NO_DELIMITER = "\x1f"
_NUMBER = re.compile(r"[-+]?[$£€]?([0-9]*[.,])*[0-9]+([eE][-+]?[0-9]+| €)?")
Rows = dict[int, list[str]]  # the rows that are not blank, by the number of rows above them
csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


@dataclass(frozen=True)
class Layout:
    """How to scan a file."""

    names: tuple[str, ...]  # empty for an unnamed column
    delimiter: str
    skip: int  # rows above the data
    uneven: bool  # their line ends differ, as in Excel's wrapped headings, and DuckDB would silently lose rows
    quote: str
    escape: str
    odd: tuple[tuple[Any, ...], ...] = ()  # the rows to skip

    @property
    def cells(self) -> list[str]:
        return [f"c{place}" for place in range(len(self.names))]


def find_layout(ask: Ask, file: File, wanted: Wanted) -> Layout:
    options = wanted.options
    skip, given, quote = options.get("skip", 0), options.get("names"), options.get("quote", '"')
    lines = _first_lines(ask, file, skip)
    delimiters = options.get("delimiter", DELIMITERS)
    if not skip and (declared := re.match(r"sep=(.)[\r\n]", "".join(lines[:1]))):  # Excel's way to name the separator
        delimiters, skip = options.get("delimiter", declared[1]), 1
    splits = {delimiter: _split(lines, delimiter, quote, skip) for delimiter in delimiters}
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
        is_named = not given and any(len(row) > 1 and known & {*map(str.lower, row)} for row in rows.values())
        if names[0].lower() in known or not (is_even or is_named):
            delimiter, width = NO_DELIMITER, 1
            rows = {above: row[:1] for above, row in rows.items()}

    if not given:
        names, skip = _header(file, rows, width, known, delimiter, wanted)
    elif len(given) > max(map(len, rows.values())) or any(rows[top][len(given) :]):
        raise NbsqlError(
            f"names (--names) lists {len(given)} columns, but line {top + 1} of {file.name} has {len(rows[top])}: "
            f"{shown(delimiter.join(rows[top]))}. Name every column, or pass delimiter (--delimiter) or skip (--skip)."
        )
    names = [re.sub("\r\n?", "\n", name.strip()) for name in names]
    while len(names) > width and not names[-1]:
        names.pop()
    wanted.check_width(file.name, names)
    wraps = sum(len(re.findall("[\r\n]", "".join(row))) for above, row in rows.items() if above < skip)
    ends = {line[len(line.rstrip("\r\n")) :] for line in lines[: skip + 1 + wraps]}
    return Layout(tuple(names), delimiter, skip, len(ends - {""}) > 1, quote, quote)


def _first_lines(ask: Ask, file: File, skip: int) -> list[str]:
    """Those to skip and 200 more, or fewer if they are long."""
    if file.remote:
        return [line for (line,) in ask(macros().read_lines(file, LONGEST_LINE, skip + 200))]
    with file.open("rt", encoding="utf-8-sig", errors="replace", newline="") as stream:
        lines = [*islice(stream, skip), *stream.readlines(5_000_000)[:200]]
    if lines and "\0" in lines[0]:  # UTF-16 without a byte-order mark is valid UTF-8
        raise not_encoded_as("utf-8", file)
    return lines


def _split(lines: list[str], delimiter: str, quote: str, skip: int) -> Rows:
    parsed = csv.reader(lines, delimiter=delimiter, quotechar=quote or None, skipinitialspace=delimiter != " ")
    rows = {above: [cell.strip() for cell in row] for above, row in islice(enumerate(parsed), skip, None)}
    return {above: row for above, row in rows.items() if any(row)}


def _usual_width(rows: Rows) -> int:
    """Lines of one cell may be notes, so they count for little."""
    widths = Counter(len(row) for row in rows.values())
    return max(widths, key=lambda width: (widths[width] / (10 if width == 1 and max(widths) > 1 else 1), width))


def _evenness(rows: Rows, named: int) -> tuple[bool, int, int, bool, int]:
    """How well a separator explains the rows; higher is better."""
    width, named, widths = _usual_width(rows), named or len(rows[min(rows)]), [len(row) for row in rows.values()]
    return width > 1, -widths.count(1), widths.count(width) - len(widths), named == width, named


def _header(file: File, rows: Rows, width: int, known: set[str], gap: str, wanted: Wanted) -> tuple[list[str], int]:
    """The names, and the number of rows above the data. Qualtrics ends its header with a row of JSON."""
    body = [row for row in rows.values() if len(row) == width]
    filled = [i for i in range(width) if 2 * sum(bool(row[i]) for row in body) > len(body)]

    def merit(above: int) -> tuple[int, bool]:
        """The header is the first row with the most names that are `known`, or else to name what other rows fill."""
        row = rows[above]  # pandas and R leave the first column unnamed
        gaps = [i for i in filled if i and not any(row[i : i + 1])]
        complete = not gaps or len(row) >= width and 3 * len(gaps) < len(filled)
        return len(known & {cell.lower() for cell in row}), complete

    first, best = min(rows), max(rows, key=merit)
    top = next((above for above in rows if above < best and _survey_names(rows, above)), best)
    surveyed, line = _survey_names(rows, top), shown(gap.join(rows[first]))
    ids = [above for above in (top + 1, top + 2) if re.match("{.ImportId", "".join(rows.get(above, ())))]
    last = max(ids, default=top + bool(surveyed or _is_described(rows, top, wanted)))
    names = [rows[top][i] for i in _numeric(rows, top) if rows[top][i]]
    below = {above: row for above, row in rows.items() if above > last and row != rows[top]}
    recurring = sum(name in _column(below, last, i) for i, name in enumerate(rows[top]))
    recurs = width > 1 and 2 * recurring >= len(rows[top]) and (recurring > 1 or len(below) > 5)
    is_data = all(map(_is_number, names)) and not _are_numbered(names) if names else recurs
    if is_data and not merit(top)[0]:
        raise NbsqlError(
            f"{file.name} seems to have no header for its {width} columns: line {first + 1} is {line}. Pass them "
            f'as names=["a", "b", ...] (--names a,b,...), with {spell("skip", first + 1)} if that line is no data.'
        )
    if top != first:
        warn(f"Skipped {top - first} line(s) above the header of {file.name}, starting with {line}.")
    if last > top:
        cells = shown(gap.join(filter(None, rows.get(top + 1, ()))))
        warn(f"Skipped {last - top} row(s) of units, questions or options below the header of {file.name}: {cells}.")
    return surveyed or rows[top], last + 1


def _survey_names(rows: Rows, top: int) -> list[str] | None:
    """The names, if the header is like SurveyMonkey's: a question spans the blanks to its right, with options below."""
    names, cells = map(list, zip(*zip_longest(rows[top], rows.get(top + 1, ()), fillvalue=""), strict=True))
    questions: list[str] = list(accumulate(names, lambda question, name: name or question))
    spanned = {i for i, cell in enumerate(cells) if cell and questions[i] and not names[i]}
    single = {i: cells[i] for i, name in enumerate(names) if name and i + 1 not in spanned}
    signs = sum(cell.endswith("Response") and cell not in _column(rows, top + 1, i) for i, cell in single.items())
    signs += any(cell in ("", names[i]) for i, cell in single.items())  # a merged cell repeats its name
    for i in spanned | {i - 1 for i in spanned if cells[i - 1]}:
        names[i] = f"{questions[i]} - {cells[i]}"
    return names if signs + bool(spanned) - any(map(_is_number, single.values())) > 1 else None


def _is_described(rows: Rows, top: int, wanted: Wanted) -> bool:
    """Whether the next row gives units for some columns of numbers or, as Qualtrics does, a question for every name."""
    row, missing = rows.get(top + 1, []), ["", *wanted.options.get("missing", ())]
    worded = {i for i in _numeric(rows, top + 1) if not re.match(r"\W*\d", row[i])}
    units = {i for i in worded if row[i] not in missing and not re.fullmatch(macros().marker_pattern(), row[i].lower())}
    if units and not all(row) and all(i in worded for i, cell in enumerate(row) if cell):
        return True
    signs = len(units) + any(re.match(r"[QV]\d", name) for name in rows[top])
    for i, (name, cell) in enumerate(zip_longest(rows[top], row, fillvalue="")):
        answers = _column(rows, top + 1, i)
        if name and (cell in answers or not re.search(r"[^\W\d]", cell)):
            return False
        is_question = "?" in cell and answers and "?" not in "".join(answers)
        is_echo = cell != name and cell.replace(" ", "").lower() == name.lower()  # Start Date below StartDate
        signs += bool(name and i not in units and (is_question or is_echo))
    return signs > 1 and len(row) > 1


def _column(rows: Rows, top: int, place: int) -> list[str]:
    """The filled cells of a column below a row."""
    return [row[place] for above, row in rows.items() if above > top and any(row[place : place + 1])]


def _numeric(rows: Rows, top: int) -> list[int]:
    """The columns that hold mostly numbers below a row."""
    columns = (_column(rows, top, i) for i in range(len(rows.get(top, ()))))
    return [i for i, cells in enumerate(columns) if 2 * sum(map(_is_number, cells)) > len(cells)]


def _are_numbered(names: list[str]) -> bool:
    """Whether numbers make a plausible header: 0, 1, 2 or 2023, 2024."""
    numbers = [int(name) for name in names if name.isdecimal()]
    enough = len(numbers) == len(names) and (len(numbers) > 2 or len(numbers) == 2 and 1900 < numbers[0] < 2100)
    return enough and all(after == before + 1 for before, after in pairwise(numbers))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
