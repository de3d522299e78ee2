"""CSV and its relatives, read by DuckDB as rows of text cells named c0, c1 and so on."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, groupby, islice

import duckdb

from nbsql.errors import NbsqlError, warn
from nbsql.files.columns import Scan, Verdict
from nbsql.files.copies import Copies
from nbsql.files.header import Layout, find_layout
from nbsql.files.options import LONGEST_LINE, Ask, Selection, Wanted, shown
from nbsql.files.paths import File
from nbsql.files.sheets import not_calculated
from nbsql.render import macros

FAULTS = {  # by a word in DuckDB's message
    "null_padding=true": "has fewer than {} cells: {}. Complete or delete it",
    "Expected Number": "has more than {} cell(s): {}. Name every column, quote the cells, or pass delimiter",
    "Maximum line size": "is longer than 16 MB: {1}. Close its open quote, or convert the file to Parquet",
    "": 'has an open quote or a cell of over 16 MB: {1}. Double the inner quotes, or pass quote="" (--quote)',
}
CUT_OFF = "The last line may be cut off: it is short and has no line end. Kept {} such line"
Part = tuple[File, Layout]


def read_delimited(ask: Ask, copies: Copies, source: str, files: Sequence[File], wanted: Wanted) -> Selection:
    parts = []
    for file in files:
        try:
            layout = find_layout(ask, file, wanted)
        except NbsqlError as error:  # the missing names may be among the formulas
            raise not_calculated(file.name, min(file.uncalculated)[0]) if file.uncalculated else error from None
        parts.append((copies.recoded(file, "utf-8", None) if layout.uneven else file, layout))
    layout = parts[0][1]
    names, cells = _unique(layout.names), layout.cells
    try:
        verdicts = _scan(ask, source, parts, wanted, checked=True).verdicts(names, cells)
    except duckdb.InvalidInputException:
        parts = [_mended(ask, copies, *part, "quote" in wanted.options) for part in parts]
        verdicts = _scan(ask, source, parts, wanted).verdicts(names, cells)
    for part in parts:
        _check_formulas(*part, wanted)
    _check_locales(ask, parts, wanted, dict(zip(names, verdicts, strict=True)))

    scan = _scan(ask, source, parts, wanted)
    selection = Selection(scan.rows)
    for cell, given, name, found in zip(cells, layout.names, names, verdicts, strict=True):
        asked = name.lower() in (*wanted.types, *wanted.codes)
        if given and name != given and not asked and wanted.used(given):
            raise NbsqlError(f"{source} has two columns named {shown(given)}. Rename one, or exclude that name.")
        if given and name != given and not asked and wanted.used(name):
            continue  # excluding a name excludes every column that has it
        if given or asked or found.cells and not wanted.used(name):
            is_boolean = found.is_truth and wanted.is_boolean(name, found.example)
            selection.values[name] = f"CAST({cell} AS BOOLEAN)" if is_boolean else scan.converted(name, cell, found)
            if wanted.copied_to == "CSV":
                selection.as_typed[name] = cell
        elif found.cells:
            values = f"values such as {shown(found.example or found.marker)}"
            warn(f"Left out {name} of {source}, which has no name and {values}. To use it, name it in the file.")
    if not selection.values:
        raise NbsqlError(f"{source} is empty.")
    return selection


def _check_formulas(file: File, layout: Layout, wanted: Wanted) -> None:
    """A formula with no value does no harm in a title, in a skipped row of totals or in an unused column."""
    names, skip = dict(enumerate(layout.names)), layout.skip
    skipped = {skip + place - 1 for _, _, places, _ in layout.odd for place in places or ()}
    for row, column in file.uncalculated:
        name = names.get(column)
        if row == skip - 1 and not name and "names" not in wanted.options:
            raise not_calculated(file.name, row, " in the header")
        if row >= skip and row not in skipped and name and wanted.used(name):
            raise not_calculated(file.name, row, f" in column {shown(name)}")


def _check_locales(ask: Ask, parts: Sequence[Part], wanted: Wanted, verdicts: Mapping[str, Verdict]) -> None:
    """One file must not settle what 1.234 or 01/02/2024 means in another, which may come from another country."""
    needed = {name.lower(): found for name, found in verdicts.items() if wanted.needs(name) and found.family != "text"}
    doubtful = {
        name: own for name, own in needed.items() if own.unmarked or {"local date", "short date"} & {*own.shapes}
    }
    # Files of one delimiter are taken to be alike. But only semicolons vouch for decimal commas.
    has_commas = any(found.point == "," for found in doubtful.values())
    groups: dict[object, list[Part]] = {}
    for part in parts:
        groups.setdefault(part[0] if has_commas and part[1].delimiter != ";" else part[1].delimiter, []).append(part)
    is_mixed = len({layout.delimiter for _, layout in parts}) > 1
    for group in groups.values() if doubtful and len(groups) > 1 else ():
        file, layout = group[0]
        scan, names = _scan(ask, file.name, group, wanted), _unique(layout.names)
        for name, cell, own in zip(names, layout.cells, scan.verdicts(names, layout.cells), strict=True):
            if not (joint := doubtful.get(name.lower())):
                continue
            if joint.family == "time" and is_mixed:
                scan.converted(name, cell, own)  # refuses dates that these files alone leave open
            elif own.unmarked and own.point != joint.point and (own.point or is_mixed):
                fault = f"has numbers like {shown(own.unmarked)}, and the other files may mark decimals differently"
                remedy = "Read them apart or, if they are alike, pass decimal (--decimal)"
                raise NbsqlError(f"Column {shown(name)} of {file.name} {fault}. {remedy}.")


def _unique(given: Sequence[str]) -> list[str]:
    """A name for every column: column3 for an unnamed third one, age_2 for a second age."""
    names, reserved = dict[str, str](), {name.lower() for name in given}
    for place, name in enumerate(given, 1):
        tries = ((name or f"column{place}") + (f"_{copy}" if copy > 1 else "") for copy in count(1))
        unique = next(own for own in tries if own.lower() not in names and (own == name or own.lower() not in reserved))
        names[unique.lower()] = unique
    return list(names.values())


def _scan(ask: Ask, source: str, parts: Sequence[Part], wanted: Wanted, checked: bool = False) -> Scan:
    """Every file's rows, with the columns in the first file's order. If `checked`, any that is not data is an error."""
    selects, order = [], [name.lower() for name in _unique(parts[0][1].names)]
    for (layout, *_), run in groupby(parts, lambda part: (part[1], part[0].gzipped, part[1].odd and part[0])):
        files, names = [file for file, _ in run], [name.lower() for name in _unique(layout.names)]
        if odd := sorted(set(names) ^ set(order)):
            pair = f"{parts[0][0].name} and {files[0].name}"
            raise NbsqlError(f"Only one of {pair} has a column {shown(odd[0])}. Pass files that have the same columns.")
        aligned = ", ".join(f"c{names.index(name)} AS c{place}" for place, name in enumerate(order))
        only = macros().only_data(layout, None if checked else layout.odd)
        selects.append(f"SELECT {aligned} FROM {macros().read_cells(files, layout, LONGEST_LINE)} {only}")
    wanted = replace(wanted, options={**wanted.options, "delimiter": parts[0][1].delimiter})
    return Scan(ask, source, f"({' UNION ALL '.join(selects)})", wanted)


def _mended(ask: Ask, copies: Copies, file: File, layout: Layout, keeps_quote: bool) -> Part:
    """The first way to scan a file under which every line is data, or is skipped for a known reason."""
    with suppress(duckdb.InvalidInputException):
        return file, _less_odd_rows(ask, file, layout, {})
    if file.remote:
        file = copies.written(file, (line for (line,) in ask(macros().read_lines(file, LONGEST_LINE))))
    file, errors = copies.recoded(file, "utf-8", None), []
    ways = [layout, replace(layout, escape="\\"), replace(layout, quote="", escape="")]
    for way in ways[: 3 if layout.delimiter == "\t" and not keeps_quote else 2]:
        copy, found = _evened(copies, file, way)
        try:
            way = _less_odd_rows(ask, copy, way, found)
        except duckdb.InvalidInputException as error:
            errors.append(error)
            continue
        if way.quote != layout.quote:
            warn(f"The quotes in {file.name} do not close at the ends of cells, so they are read as ordinary text.")
        return copy, way
    if not (line := re.search(r"Line: (\d+)\nOriginal Line:\s*(.*)", str(errors[0]))):
        raise errors[0]
    fault = next(fault for word, fault in FAULTS.items() if word in str(errors[0]))
    raise NbsqlError(f"Line {line[1]} of {file.name} {fault.format(len(layout.cells), shown(line[2]))}.")


def _evened(copies: Copies, file: File, layout: Layout) -> tuple[File, dict[str, list[str]]]:
    """A copy in which the lines of too few cells are filled out or blank, unless faulty, and those by action."""
    gap, width, short, last_full = layout.delimiter, len(layout.names), {}, 0
    quote, escape = layout.quote or None, layout.escape.strip(layout.quote) or None
    with file.open("rt", encoding="utf-8") as stream, suppress(csv.Error):
        lines = ((line := own) for own in stream)
        rows = csv.reader(lines, delimiter=gap, quotechar=quote, escapechar=escape, skipinitialspace=gap != " ")
        for row in islice(rows, layout.skip, None):
            if len(row) >= width:
                last_full = rows.line_num
            elif row:
                short[rows.line_num] = len(row), line.rstrip("\n"), not line.endswith("\n")
    widths, found, edits = Counter(cells for cells, _, _ in short.values() if cells > 1), defaultdict(list), {}
    footer = macros().footer_pattern(re.escape(gap))
    for number, (cells, text, is_unended) in short.items():
        # A short line at the end was cut off, unless others are like it. A line of one cell may be text that spilled.
        is_cut = number > last_full and widths.total() == 1 or is_unended and widths[cells] == 1
        if not text.strip(f" \t\x1a\xa0{gap}"):
            edits[number] = "\n"
        elif text.startswith(("# ", "```")) or number > last_full and re.match(footer, text.lower()):
            edits[number] = "\n"
            found["Skipped {:,} row(s) of notes"].append(text)
        elif cells > 1 and not is_cut:
            edits[number] = text + gap * (width - cells) + "\n"
            found[CUT_OFF if is_unended else "Added empty cells to the end of {:,} short line(s)"].append(text)
    with file.open("rt", encoding="utf-8") as stream:
        return copies.written(file, (edits.get(number, own) for number, own in enumerate(stream, 1))), found


def _less_odd_rows(ask: Ask, file: File, layout: Layout, evened: dict[str, list[str]]) -> Layout:
    """Raises DuckDB's error at a line that does not fit."""
    found = ask(macros().odd_rows(macros().read_cells([file], layout, LONGEST_LINE), layout))
    done = [(action.format(len(texts)), texts[0]) for action, texts in evened.items()]
    for action, text in done + [(f"Skipped {rows:,} row(s) of {kind}", text) for kind, rows, _, text in found]:
        warn(f"{action} in {file.name}, such as {shown(text)}.")
    return replace(layout, odd=tuple(found))
