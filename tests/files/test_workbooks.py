"""A sheet gives the rows of the CSV file that holds the same table."""

import io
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
