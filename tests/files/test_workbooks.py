"""A sheet gives the rows of the CSV file that holds the same table."""

import io
import zipfile
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest
from drivers import dicts
from reading import ROWS, refusal, typed

import nbsql

TABLE = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def book(hidden=(), **sheets):
    made, saved = openpyxl.Workbook(), io.BytesIO()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    made.save(saved)
    return saved.getvalue()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.xlsx", "A.XLSX", "renamed.csv", "export"])
def test_the_one_sheet_with_data_is_read(load, name):
    assert load(book(Empty=[], Data=TABLE, Old=TABLE, hidden=["Old"]), name) == ROWS


def test_text_with_the_extension_of_a_workbook(load):
    assert load("a\tb\n1\tx\n", "export.xls") == [{"a": 1, "b": "x"}]


def test_several_sheets_are_listed(load):
    content = book(North=TABLE, South=TABLE[:2])
    assert 'one of "North", "South" as sheet= (--sheet)' in refusal(load, content, "a.xlsx")
    assert 'no sheet "West". Pass one of "North", "South"' in refusal(load, content, "a.xlsx", sheet="West")
    assert load(content, "a.xlsx", sheet="south") == ROWS[:1]
    with pytest.warns(nbsql.NbsqlWarning, match="Notes"):
        assert load(book(Notes=[["Exported"], ["today"]], Data=TABLE), "a.xlsx") == ROWS


def test_a_report_with_a_title_and_totals(load):
    rows = [[], [None, "Report"], [], *([None, *row] for row in TABLE), [None, "Total", None, "=SUM(D5:D7)"]]
    assert load(book(Data=rows), "a.xlsx") == ROWS
    assert load(book(Data=rows), "a.xlsx", skip=3) == ROWS


def test_cells_keep_their_types(load):
    values = [1, 1.234, 1e-7, date(2024, 2, 1), datetime(2024, 2, 1, 10, 30), True, "007", 'a "b",\nc']
    content = book(Data=[list("abcdefgh"), values])
    assert typed(load(content, "a.xlsx")[0].values()) == typed(values)
    assert load(content, "a.xlsx", decimal=",")[0]["b"] == 1.234


def test_a_number_is_never_taken_for_text_in_another_notation(load):
    assert load(book(Data=[["a", "b"], [1.001, "12,96"]]), "a.xlsx") == [{"a": 1.001, "b": 12.96}]


def test_a_merged_cell_counts_in_each_of_its_rows(load):
    frame, saved = pd.DataFrame({"k": list("aabb"), "n": [1, 2, 3, 4], "x": list("pqrs")}), io.BytesIO()
    frame.set_index(["k", "n"]).to_excel(saved)
    assert load(saved.getvalue(), "a.xlsx") == frame.to_dict("records")


def test_errors_are_missing_and_counted(load):
    with pytest.warns(nbsql.NbsqlWarning, match="2 cell"):
        rows = load(book(Data=[["k", "x"], ["a", 1], ["b", "#DIV/0!"], ["c", "#N/A"]]), "a.xlsx")
    assert [row["x"] for row in rows] == [1, None, None]


def test_a_model_of_a_csv_file_scores_a_workbook(con, write):
    frame = pd.DataFrame({"paid": [True, True, False, False], "x": [1.5, 2, 7, 9], "y": list("aabb")})
    model = nbsql.train(write(frame.to_csv(index=False)), "y", con=con, features="paid")
    path = write(book(One=[list(frame), *frame.values.tolist()], Two=TABLE), "a.xlsx")
    assert [row["prediction"] for row in dicts(model.predict(path, sheet="One"))] == list("aabb")


def edited(content, old, new, part="xl/worksheets/sheet1.xml"):
    """The workbook as another program would have saved it."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(saved, "w") as target:
        assert old.encode() in source.read(part)
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, data.replace(old.encode(), new.encode()) if name == part else data)
    return saved.getvalue()


def with_cell(xml):
    """A table whose cell B3 is given as XML."""
    return edited(book(Data=[["k", "x"], ["a", 1], ["b", 99]]), '<c r="B3" t="n"><v>99</v></c>', xml)


@pytest.mark.parametrize("value", ["<v></v>", "<v/>", "", "<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused_where_it_is_used(load, value):
    content = with_cell(f'<c r="B3"><f>B2+1</f>{value}</c>')
    message = refusal(load, content, "a.xlsx")
    assert message.startswith("Row 3 ") and 'column "x"' in message and "save it" in message
    assert [row["x"] for row in load(content, "a.xlsx", unused=["x"])] == [1, None]


def test_a_formula_in_the_header_must_be_calculated(load):
    for names in (['="k"', "x", "y"], ["k", "x", '="y"']):
        assert "never calculated" in refusal(load, book(Data=[names, ["a", 1, 2], ["b", 2, 3]]), "a.xlsx")


def test_a_calculated_formula_gives_its_value(load):
    assert load(with_cell('<c r="B3"><f>B2+1</f><v>2</v></c>'), "a.xlsx")[1]["x"] == 2
    assert load(with_cell('<c r="B3" t="str"><f>""</f><v/></c>'), "a.xlsx")[1]["x"] is None
    zero = edited(with_cell('<c r="B3"><f>B2-1</f><v>0</v></c>'), ' fullCalcOnLoad="1"', "", "xl/workbook.xml")
    assert load(zero, "a.xlsx")[1]["x"] == 0


@pytest.mark.parametrize(
    ("row", "column", "expected"),
    [
        (1048576, "XFD", "row 1,048,576 and column 16,384"),
        (200000, "BZ", "column 78"),
        (900000, "A", "row 900,000"),
        (9, "XFD", "column 16,384"),
    ],
)
def test_a_stray_cell_is_refused_unless_its_sheet_is_not_read(load, row, column, expected):
    stray = f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row></sheetData>'
    content = edited(book(Stray=TABLE, Data=TABLE), "</sheetData>", stray)
    assert expected in refusal(load, content, "a.xlsx", sheet="Stray")
    assert load(content, "a.xlsx", sheet="Data") == ROWS


def test_styles_and_merges_may_reach_the_end_of_a_sheet(load):
    far = '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    merge = '<mergeCells><mergeCell ref="A4:XFD1048576"/></mergeCells>'
    assert load(edited(book(Data=TABLE), "</sheetData>", far + merge), "a.xlsx") == ROWS


def ods(*rows):
    """The columns k and x, and then rows that are given as XML."""
    lines = "".join(row if "table-row" in row else f"<table:table-row>{row}</table:table-row>" for row in rows)
    header, saved = f"<table:table-row>{ods_cell('k')}{ods_cell('x')}</table:table-row>", io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{header}{lines}</table:table>')
    return saved.getvalue()


def ods_cell(text, more=""):
    return f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'


@pytest.mark.filterwarnings("error")
def test_open_document_sheets(load):
    repeated = '<table:table-row table:number-rows-repeated="1000000">{}</table:table-row>'.format
    wide = ' table:number-columns-repeated="1024"'
    merged = ods_cell("a", ' table:number-rows-spanned="2"') + ods_cell(1), "<table:covered-table-cell/>" + ods_cell(2)
    padding = repeated(f"<table:table-cell{wide}/>")
    assert load(ods(*merged, padding), "a.ods") == [{"k": "a", "x": 1}, {"k": "a", "x": 2}]
    assert "row 1,000,001 and column 1,024" in refusal(load, ods(repeated(ods_cell("a", wide))), "a.ods")
    formula = ods_cell("b") + '<table:table-cell table:formula="of:=1"/>'
    assert 'formula in column "x"' in refusal(load, ods(*merged, formula), "a.ods")
