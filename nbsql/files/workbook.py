"""A workbook's sheet, as the CSV file that saving it would give."""

import re
import zipfile
from dataclasses import replace
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from nbsql.errors import NbsqlError, warn
from nbsql.files.copies import Copies
from nbsql.files.options import ReadOptions, shown, spell
from nbsql.files.paths import File
from nbsql.files.sheets import Survey, ods_surveys, xlsx_surveys


def as_text(copies: Copies, file: File, options: ReadOptions) -> File:
    try:
        with file.open("rb") as stream:
            sheet, survey = _chosen_sheet(file, stream, options)
    except (calamine.CalamineError, zipfile.BadZipFile, KeyError, ParseError) as error:
        raise NbsqlError(f"Cannot read the workbook {file.name}: {error}") from error
    rows, point = sheet.to_python(skip_empty_area=False, preserve_errors=True), options.get("decimal", ".")
    survey.checked(sheet.name, file.name, rows)
    errors = [(i, j) for i, row in enumerate(rows) for j, cell in enumerate(row) if type(cell) is calamine.CellError]
    if errors:
        warn(f"{file.name} has {len(errors):,} cell(s) with an error such as #N/A, which count as missing.")
    for i, j in errors + survey.uncalculated:
        if i < len(rows) and j < len(rows[i]):
            rows[i][j] = ""
    for (top, left), (bottom, _) in survey.merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    # Beside text such as 1,5, the number 1.234 would seem to have a point between its thousands.
    padded = any(isinstance(cell, str) and re.search(r"\d,\d|\.\d{3}\.", cell) for row in rows for cell in row if cell)
    lines = (",".join('""' if cell == "" else _field(cell, point, padded) for cell in row) + "\n" for row in rows)
    return replace(copies.written(file, lines), uncalculated=tuple(survey.uncalculated))


def _chosen_sheet(file: File, stream: IO[bytes], options: ReadOptions) -> tuple[Any, Survey]:
    archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
    is_ods = archive is not None and "content.xml" in archive.namelist()
    # Calamine loads every sheet of an .ods file as it opens it, and those of an .xlsx file on request.
    surveys = ods_surveys(archive, file.name) if archive and is_ods else {}
    stream.seek(0)
    book = calamine.CalamineWorkbook.from_filelike(stream)
    visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
    named = [name for name in book.sheet_names if name.lower() == options.get("sheet", "").lower()]
    names = named if "sheet" in options else visible
    if archive and "xl/workbook.xml" in archive.namelist():
        surveys = xlsx_surveys(archive, names, file.name)
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names}
    filled = [name for name, sheet in sheets.items() if sheet.height]
    tables = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1] or filled or names[:1]
    if len(tables) != 1:
        fault = "several sheets with data" if tables else f"no sheet {shown(options.get('sheet'))}"
        choices = ", ".join(map(shown, tables or book.sheet_names))
        raise NbsqlError(f"{file.name} has {fault}. Pass one of {choices} as sheet= (--sheet).")
    if notes := [name for name in filled if name not in tables]:
        warn(f"Read {spell('sheet', tables[0])} of {file.name}. Skipped {shown(notes)}, which seem to hold only notes.")
    sheet = sheets[tables[0]]
    if not (found := surveys.get(sheet.name)):  # the binary formats can be measured only once they are loaded
        cells = sum(len(row) - row.count("") for row in sheet.iter_rows()) if sheet.height else 0
        found = Survey(sheet.total_height + 1, sheet.total_width + 1, cells).checked(sheet.name, file.name)
    return sheet, found if is_ods else replace(found, merged=sheet.merged_cell_ranges)


def _field(cell: Any, point: str, padded: bool) -> str:
    if isinstance(cell, float):
        cell = repr(cell).removesuffix(".0")
        cell = (re.sub(r"(\.\d{3})$", r"\g<1>0", cell) if padded else cell).replace(".", point)
    text = str(cell).upper() if isinstance(cell, bool) else str(cell)
    return '"' + text.replace('"', '""') + '"'
