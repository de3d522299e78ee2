"""A workbook's sheet, as the CSV file that saving it would give."""

import re
import zipfile
from typing import Any

from nbsql.errors import NbsqlError, warn
from nbsql.files.copies import Copies
from nbsql.files.options import ReadOptions, shown, spell
from nbsql.files.paths import File


def as_text(copies: Copies, file: File, options: ReadOptions) -> File:
    import python_calamine as calamine

    try:
        with file.open("rb") as stream:
            book = calamine.CalamineWorkbook.from_filelike(stream)
            visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            named = [name for name in book.sheet_names if name.lower() == options.get("sheet", "").lower()]
            sheets = {name: book.get_sheet_by_name(name) for name in (named if "sheet" in options else visible)}
            errors = _errors(zipfile.ZipFile(stream)) if zipfile.is_zipfile(stream) else 0
    except calamine.CalamineError as error:
        raise NbsqlError(f"Cannot read the workbook {file.name}: {error}") from error
    filled = [name for name, sheet in sheets.items() if sheet.height]
    tables = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1] or filled or list(sheets)[:1]
    if len(tables) != 1:
        fault = "several sheets with data" if tables else f"no sheet {shown(options.get('sheet'))}"
        choices = ", ".join(map(shown, tables or book.sheet_names))
        raise NbsqlError(f"{file.name} has {fault}. Pass one of {choices} as sheet= (--sheet).")
    if notes := [name for name in filled if name not in tables]:
        warn(f"Read {spell('sheet', tables[0])} of {file.name}. Skipped {shown(notes)}, which seem to hold only notes.")
    if errors:
        warn(f"{file.name} has {errors:,} cell(s) with an error such as #N/A, which count as missing.")
    rows, point = sheets[tables[0]].to_python(skip_empty_area=False), options.get("decimal", ".")
    for (top, left), (bottom, _) in sheets[tables[0]].merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    # Beside text such as 1,5, the number 1.234 would seem to have a point between its thousands.
    padded = any(isinstance(cell, str) and re.search(r"\d,\d|\.\d{3}\.", cell) for row in rows for cell in row)
    return copies.written(file, (",".join(_field(cell, point, padded) for cell in row) + "\n" for row in rows))


def _errors(archive: zipfile.ZipFile) -> int:
    """Calamine gives these cells as empty ones."""
    return sum(archive.read(part).count(b' t="e"') for part in archive.namelist() if part.startswith("xl/worksheets/"))


def _field(cell: Any, point: str, padded: bool) -> str:
    if isinstance(cell, float):
        cell = repr(cell).removesuffix(".0")
        cell = (re.sub(r"(\.\d{3})$", r"\g<1>0", cell) if padded else cell).replace(".", point)
    text = str(cell).upper() if isinstance(cell, bool) else str(cell)
    return '"' + text.replace('"', '""') + '"'
