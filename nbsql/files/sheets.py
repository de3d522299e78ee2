"""What calamine does not tell about a sheet, found in the XML of an .xlsx or .ods file.

It holds every empty cell between the filled ones in memory, so a stray cell has to be found before it loads the sheet.
It also gives a formula that was never calculated as an empty cell, and knows nothing of an .ods file's merges.
"""

import html
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree
from zipfile import ZipFile

from nbsql.errors import NbsqlError
from nbsql.files.options import shown

Place = tuple[int, int]  # a row and a column, from 0

MOST_EMPTY_CELLS = 10_000_000  # at 32 bytes each
MOST_EMPTY_ROWS = 200_000
MOST_EMPTY_COLUMNS = 1000  # an empty row or column takes as long to read as a full one

# The column and row of a cell that has content, and not only a style.
_XLSX_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*+(?<!/)>\s*+(?!</)')
_XLSX_FORMULA = re.compile(
    rb"""(?x) <(?:\w+:)?c (?=[^>]*\sr="(?P<letters>[A-Z]+)(?P<row>\d+)") (?P<attributes>[^>]*)>
    \s* <(?:\w+:)?f\b (?:[^>]*/> | [^<]*<[^>]*>)
    \s* (?:<(?:\w+:)?v\b[^>]*> \s* (?P<value>[^<]*))?"""
)
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?:\s[^>]*)?)/?>")


@dataclass
class Survey:
    height: int = 0
    width: int = 0
    cells: int = 0  # those that the file spells out
    uncalculated: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # the first and last cell of each range

    def checked(self, sheet: str, file_name: str, rows: Sequence[Sequence[object]] = ()) -> "Survey":
        """Refuses a sparse sheet. Its empty columns can be counted only once its `rows` are loaded."""
        gaps = sum({*own} == {""} for own in zip(*rows, strict=True)) if self.width > MOST_EMPTY_COLUMNS else 0
        is_long = self.height - self.cells > MOST_EMPTY_ROWS or gaps > MOST_EMPTY_COLUMNS
        if is_long or self.height * self.width > max(MOST_EMPTY_CELLS, 100 * self.cells):
            extent = f"reaches row {self.height:,} and column {self.width:,}, but stores only {self.cells:,} cell(s)"
            raise NbsqlError(f"Sheet {shown(sheet)} of {file_name} {extent}. Delete the stray cells beyond its table.")
        return self


def not_calculated(file_name: str, row: int, where: str = "") -> NbsqlError:
    remedy = "Open the file in a spreadsheet program and save it"
    return NbsqlError(f"Row {row + 1} of {file_name} has a formula{where} that was never calculated. {remedy}.")


def xlsx_surveys(archive: ZipFile, names: Collection[str], file_name: str) -> dict[str, Survey]:
    book, links = (ElementTree.fromstring(archive.read(f"xl/{n}")) for n in ("workbook.xml", "_rels/workbook.xml.rels"))
    targets = {link.get("Id"): "xl/" + re.sub("^/?xl/", "", link.get("Target", "")) for link in links}
    is_unopened = any(node.get("fullCalcOnLoad") in ("1", "true") for node in book)
    return {
        name: _xlsx_survey(archive.read(targets[link]), is_unopened).checked(name, file_name)
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id") and (name := sheet.attrib["name"]) in names
    }


def _xlsx_survey(xml: bytes, is_unopened: bool) -> Survey:
    """`is_unopened` says that the program that wrote the file left the calculation to whoever opens it."""
    last_rows = {cell[1]: cell[2] for cell in _XLSX_CELL.finditer(xml)}
    height, width = max(map(int, last_rows.values()), default=0), max(map(_column_number, last_rows), default=0)
    results = {}
    for cell in _XLSX_FORMULA.finditer(xml) if b"f>" in xml else ():
        value, is_text = cell["value"], b't="str"' in cell["attributes"]  # empty text is a result
        results[int(cell["row"]) - 1, _column_number(cell["letters"]) - 1] = value if is_text else value or None
    # XlsxWriter stores 0 for every formula.
    lacking = {None, b"0"} if is_unopened and {*results.values()} <= {None, b"0"} else {None}
    uncalculated = [place for place, value in results.items() if value in lacking]
    return Survey(height, width, xml.count(b"</c>") + xml.count(b":c>"), uncalculated)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def ods_surveys(archive: ZipFile, file_name: str) -> dict[str, Survey]:
    surveys, found = {}, Survey()
    top = bottom = right = 0  # a row or a cell may stand for a run of equal ones
    for element in _ODS_TAG.finditer(archive.read("content.xml")):
        tag, attributes = element.groups()
        repeats = int(run[1]) if (run := re.search(rb'-repeated="(\d+)"', attributes)) else 1
        if tag == b"table":
            name = html.unescape(b"".join(re.findall(rb'table:name="([^"]*)"', attributes)).decode())
            surveys[name] = found = Survey()
            bottom = 0
        elif tag == b"table-row":
            top, bottom, right = bottom, bottom + repeats, 0
        else:
            right += repeats
            has_value, has_formula = b"value-type=" in attributes, b"table:formula=" in attributes
            if has_value or has_formula:
                found.height, found.width, found.cells = bottom, max(found.width, right), found.cells + 1
            # A result of empty text may have no type, but it has a paragraph.
            if has_formula and not has_value and attributes.endswith(b"/"):
                found.uncalculated.append((top, right - repeats))
            if span := re.search(rb'rows-spanned="(\d+)"', attributes):
                found.merged.append(((top, right - repeats), (top + int(span[1]) - 1, right - 1)))
    return {name: found.checked(name, file_name) for name, found in surveys.items()}
