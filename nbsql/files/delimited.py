"""CSV and its relatives, read by DuckDB as rows of text cells named c0, c1 and so on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import duckdb

from nbsql.errors import NbsqlError, warn
from nbsql.files.columns import Scan, Verdict
from nbsql.files.copies import Copies
from nbsql.files.header import Header, find_header
from nbsql.files.options import LONGEST_LINE, Ask, ReadOptions, Selection, Wanted, shown, spell
from nbsql.files.paths import File
from nbsql.files.sheets import not_calculated
from nbsql.render import macros

MOST_REJECTS = 100_000
FAULTS = {
    "MISSING COLUMNS": ("has fewer than {} cells", "Complete or delete it"),
    "TOO MANY COLUMNS": (
        "has more than {} cell(s)",
        "Name every column, quote cells with separators, or pass delimiter",
    ),
    "UNQUOTED VALUE": (
        "has an open quote, or a quoted cell of over 16 MB",
        f"Double the quotes inside quoted cells, or pass {spell('quote', '')}",
    ),
    "LINE SIZE OVER MAXIMUM": ("is longer than 16 MB", "Close its open quote, or convert the file to Parquet"),
    "INVALID ENCODING": ("is not UTF-8, as other lines are", "Correct it, or pass encoding= (--encoding)"),
}


@dataclass(frozen=True)
class Layout:
    """How to scan a file."""

    header: Header
    quote: str
    escape: str
    more: str = ""  # arguments of read_csv
    odd: tuple[tuple[Any, ...], ...] = ()  # the rows to skip

    @property
    def cells(self) -> list[str]:
        return [f"c{place}" for place in range(len(self.header.names))]

    def scan(self, *files: File) -> str:
        return str(macros().read_cells(files, self, LONGEST_LINE))


Part = tuple[File, Layout]


def read_delimited(ask: Ask, copies: Copies, source: str, files: Sequence[File], wanted: Wanted) -> Selection:
    parts, quote = [], wanted.options.get("quote", '"')
    for file in files:
        try:
            header = find_header(ask, file, wanted)
        except NbsqlError as error:
            if file.uncalculated:  # the missing names may be among them
                raise not_calculated(file.name, min(file.uncalculated)[0]) from error
            raise
        file = copies.recoded(file, "utf-8", None) if header.uneven else file
        parts.append((file, Layout(header, quote, quote)))
    header, cells = parts[0][1].header, parts[0][1].cells
    wanted, names = replace(wanted, options={**wanted.options, "delimiter": header.delimiter}), _unique(header.names)
    try:
        verdicts = Scan(ask, source, _rows(parts, checked=True), wanted).verdicts(names, cells)
    except duckdb.InvalidInputException:
        parts = [_mended(ask, copies, *part, "quote" in wanted.options) for part in parts]
        verdicts = Scan(ask, source, _rows(parts), wanted).verdicts(names, cells)
    for part in parts:
        _check_formulas(*part, wanted)
    _check_locales(ask, parts, wanted, dict(zip(names, verdicts, strict=True)))

    scan = Scan(ask, source, _rows(parts), wanted)
    selection = Selection(scan.rows)
    for cell, given, name, found in zip(cells, header.names, names, verdicts, strict=True):
        asked = name.lower() in (*wanted.types, *wanted.codes)
        if given and name != given and not asked and (wanted.used(given) or wanted.used(name)):
            remedy = "Rename one, or pass names (--names) and skip=1 (--skip)"
            raise NbsqlError(f"{source} has two columns named {shown(given)}. {remedy}.")
        if given or asked or found.cells and not wanted.used(name):
            selection.values[name] = scan.converted(name, cell, found)
            if _is_boolean(scan, name, cell, found):
                selection.values[name] = f"CAST({cell} AS BOOLEAN)"
            if wanted.copied_to == "CSV":
                selection.as_typed[name] = cell
        elif found.cells:
            values = f"values such as {shown(found.example or found.marker)}"
            warn(f"Left out {name} of {source}, which has no name and {values}. To use it, name it in the file.")
    if not selection.values:
        raise NbsqlError(f"{source} is empty.")
    return selection


def _is_boolean(scan: Scan, name: str, cell: str, found: Verdict) -> bool:
    every = f"SELECT bool_and(lower({cell}) IN ('true', 'false')) FROM {scan.rows}"
    may_be = str(found.example).lower() in ("true", "false") and scan.wanted.is_boolean(name, found.example)
    return may_be and bool(scan.ask(every)[0][0])


def _check_formulas(file: File, layout: Layout, wanted: Wanted) -> None:
    """A formula with no value does no harm in a title, in a skipped row of totals or in an unused column."""
    names, skip = dict(enumerate(layout.header.names)), layout.header.skip
    skipped = {skip + place - 1 for _, _, places, _ in layout.odd for place in places or ()}
    for row, column in file.uncalculated:
        name = names.get(column)
        if row == skip - 1 and not name and "names" not in wanted.options:
            raise not_calculated(file.name, row, " in the header")
        if row >= skip and row not in skipped and name and wanted.used(name):
            raise not_calculated(file.name, row, f" in column {shown(name)}")


def _check_locales(ask: Ask, parts: Sequence[Part], wanted: Wanted, verdicts: Mapping[str, Verdict]) -> None:
    """One file must not settle what 1.234 or 01/02/2024 means in another, which may come from another country."""
    doubtful = {
        name.lower(): found
        for name, found in verdicts.items()
        if wanted.needs(name)
        and (
            (found.family == "number" and found.unmarked and "decimal" not in wanted.options)
            or (found.family == "time" and {"local date", "short date"} & {*found.shapes})
        )
    }
    # Files of one delimiter are taken to be alike. But only semicolons vouch for decimal commas.
    has_commas = any(found.point == "," for found in doubtful.values())
    groups: dict[object, list[Part]] = {}
    for file, layout in parts:
        delimiter = layout.header.delimiter
        groups.setdefault(file if has_commas and delimiter != ";" else delimiter, []).append((file, layout))
    is_mixed = len({layout.header.delimiter for _, layout in parts}) > 1
    for group in groups.values() if doubtful and len(groups) > 1 else ():
        file, layout = group[0]
        options: ReadOptions = {**wanted.options, "delimiter": layout.header.delimiter}
        scan, names = Scan(ask, file.name, _rows(group), replace(wanted, options=options)), _unique(layout.header.names)
        for name, cell, own in zip(names, layout.cells, scan.verdicts(names, layout.cells), strict=True):
            if not (joint := doubtful.get(name.lower())):
                continue
            if joint.family == "time" and is_mixed:
                scan.converted(name, cell, own)  # refuses dates that these files alone leave open
            elif own.unmarked and own.point != joint.point and (own.point or is_mixed):
                raise NbsqlError(
                    f"Column {shown(name)} of {file.name} has numbers like {shown(own.unmarked)}, and the other files "
                    "may mark decimals differently. Read them apart or, if they are alike, pass decimal (--decimal)."
                )


def _unique(given: Sequence[str]) -> list[str]:
    """A name for every column: column3 for an unnamed third one, age_2 for a second age."""
    names: dict[str, str] = {}
    reserved = {name.lower() for name in given}
    for place, name in enumerate(given, 1):
        unique, copy = name or f"column{place}", 1
        while unique.lower() in names or (unique != name and unique.lower() in reserved):
            copy += 1
            unique = f"{name or f'column{place}'}_{copy}"
        names[unique.lower()] = unique
    return list(names.values())


def _rows(parts: Sequence[Part], checked: bool = False) -> str:
    """Every file's rows, with the columns in the first file's order. If `checked`, any that is not data is an error."""
    selects, wanted = [], [name.lower() for name in _unique(parts[0][1].header.names)]
    for (layout, *_), run in groupby(parts, lambda part: (part[1], part[0].gzipped, part[1].odd and part[0])):
        files, names = [file for file, _ in run], [name.lower() for name in _unique(layout.header.names)]
        if odd := sorted(set(names) ^ set(wanted)):
            pair = f"{parts[0][0].name} and {files[0].name}"
            raise NbsqlError(f"Only one of {pair} has a column {shown(odd[0])}. Pass files that have the same columns.")
        aligned = ", ".join(f"c{names.index(name)} AS c{place}" for place, name in enumerate(wanted))
        only = macros().only_data(layout, None if checked else layout.odd)
        selects.append(f"SELECT {aligned} FROM {layout.scan(*files)} {only}")
    return f"({' UNION ALL '.join(selects)})"


def _mended(ask: Ask, copies: Copies, file: File, layout: Layout, keeps_quote: bool) -> Part:
    """The first way to scan a file under which every line is data, or is skipped for a known reason."""
    with suppress(duckdb.InvalidInputException):
        ask(f"SELECT count(COLUMNS(*)) FROM {layout.scan(file)}")
        return file, _less_odd_rows(ask, file, layout, [])
    file, faults = file if file.remote else copies.recoded(file, "utf-8", None), []
    ways = [layout, replace(layout, escape="\\"), replace(layout, quote="", escape="")]
    for way in ways[: 3 if layout.header.delimiter == "\t" and not keeps_quote else 2]:
        scan = replace(way, more=f", store_rejects = true, rejects_limit = {MOST_REJECTS}").scan(file)
        rejected = ask(macros().rejected_lines(scan, way, MOST_REJECTS))
        faults += (own := [row for row in rejected if row[0].isupper()])
        if not own:
            if way.quote != layout.quote:
                warn(f"The quotes in {file.name} do not close at the ends of cells, so they are read as ordinary text.")
            return file, _less_odd_rows(ask, file, replace(way, more=", ignore_errors = true"), rejected)
    kind, _, line, text = faults[0]
    fault, remedy = FAULTS.get(kind, ("cannot be read", "Correct or delete it"))
    raise NbsqlError(f"Line {line} of {file.name} {fault.format(len(layout.cells))}: {shown(text)}. {remedy}.")


def _less_odd_rows(ask: Ask, file: File, layout: Layout, rejected: list[tuple[Any, ...]]) -> Layout:
    found = ask(macros().odd_rows(layout.scan(file), layout))
    for kind, count, _, text in rejected + found:
        if kind != "spaces":
            warn(f"Skipped {count:,} row(s) of {kind} in {file.name}, such as {shown(text)}.")
    return replace(layout, odd=tuple(found))
