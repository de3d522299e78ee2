"""The files that survey tools, trackers, forms, banks and warehouses write."""

import csv
import io
from datetime import datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from drivers import dicts
from reading import CLEAN, ROWS, read, records, refusal

import nbsql
from nbsql.errors import NbsqlWarning
from nbsql.files import Wanted


def saved(rows, ending, merge=()):
    if ending == "csv":
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return text.getvalue()
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    for cells in merge:
        book.active.merge_cells(cells)
    book.save(data)
    return data.getvalue()


ANSWERS = [[9001, 1, 2, "Yes"], [9002, 2, 1, "No"], [9003, 1, 2, "No"]]
RANKED = ["ID", "Rank - Price", "Rank - Speed", "Member?"]
IDS = ["Progress", "Q1_1", "Q1_2", "Q2"]
QUESTIONS = ["Progress", "Rank these\n- Price", "Rank these - Speed", "Are you a member?"]
SURVEYS = {
    "SurveyMonkey": ([["ID", "Rank", "", "Member?"], ["", "Price", "Speed", "Response"]], RANKED),
    "below a title": ([["Survey"], ["ID", "Rank", "", "Member?"], ["", "Price", "Speed", "Response"]], RANKED),
    "another language": ([["ID", "Rank", "", "Member?"], ["", "Price", "Speed", "Antwort"]], RANKED),
    "no span": ([list("abcd"), ["", "Open-Ended Response", "Response", "Response"]], list("abcd")),
    "a span at the end": (
        [["ID", "Q", "", ""], ["", 1, 2, "Other"]],
        ["ID", "Q - 1", "Q - 2", "Q - Other"],
    ),
    "Qualtrics": ([IDS, QUESTIONS, [f'{{"ImportId":"{name}"}}' for name in IDS]], IDS),
    "Qualtrics with two rows": ([IDS, QUESTIONS], IDS),
    "old Qualtrics": (
        [["V1", "V2", "V3", "Q1"], ["ResponseID", "Status", "Finished", "Member"]],
        ["V1", "V2", "V3", "Q1"],
    ),
}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("told", [False, True], ids=["no label", "label"])
@pytest.mark.parametrize(("head", "names"), SURVEYS.values(), ids=SURVEYS)
def test_the_header_rows_of_a_survey_are_no_data(load, head, names, told, ending):
    with pytest.warns(NbsqlWarning, match="questions or options below the header"):
        rows = load(saved(head + ANSWERS, ending), f"a.{ending}", {names[-1].lower(): "text"} if told else {})
    assert rows == [dict(zip(names, row, strict=True)) for row in ANSWERS]


def test_a_survey_with_merged_headings(load):
    content = saved(
        [["ID", "Rank", "", "Member?"], ["", "Price", "Speed", ""], *ANSWERS], "xlsx", ["A1:A2", "B1:C1", "D1:D2"]
    )
    assert load(content, "a.xlsx") == [dict(zip(RANKED, row, strict=True)) for row in ANSWERS]


def test_surveys_of_words_alone(load):
    rows = load("Q1,Q2\nWould you come back?,Which shop\nYes,North\nNo,Quay\n")
    assert rows == [{"Q1": "Yes", "Q2": "North"}, {"Q1": "No", "Q2": "Quay"}]
    rows = load("ID,Seen,,Fan?\n,Jaws,Up,Response\nr1,Jaws,Up,Yes\nr2,,Up,No\n")
    assert rows[1] == {"ID": "r2", "Seen - Jaws": None, "Seen - Up": "Up", "Fan?": "No"}


@pytest.mark.parametrize(
    "content",
    [
        "kind,note\nResponse,\nRequest,a\nResponse,b\n",
        "kind,note\nResponse,first\nRequest,second\n",
        "question,answer\nWhy?,Because\nHow?,So\n",
        "text,label\nCan you help?,question\nIt broke,fault\n",
        "Q1,Q2\nYes,North\nNo,Quay\n",
        "name,Q1,Q2\nBob,n/a,NA\nAl,1,2\nJo,3,4\n",
        "id,n,note,\n,5,a,b\n2,6,c,\n",
    ],
)
def test_a_first_row_that_only_resembles_a_header_is_data(load, content):
    assert len(load(content)) == content.count("\n") - 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("15/Sep/25 6:42 PM", "2025-09-15 18:42"),
        ("15/Sep/2025 12:05 am", "2025-09-15 00:05"),
        ("9/15/2025, 6:42:10\u202fPM", "2025-09-15 18:42:10"),
        ("September 15, 2025 at 6:42PM", "2025-09-15 18:42"),
        ("2023/08/08 6:07:50 PM GMT+5:30", "2023-08-08 12:37:50"),
        ("2023/08/08 6:07:50 PM GMT-3:30", "2023-08-08 21:37:50"),
        ("2023/08/08 6:07:50 PM GMT-7", "2023-08-09 01:07:50"),
        ("2023/08/08 6:07:50 PM GMT+10", "2023-08-08 08:07:50"),
        ("2023/08/08 6:07:50 PM UTC+530", "2023-08-08 12:37:50"),
        ("2023/08/08 6:07:50 PM PST", "2023-08-09 02:07:50"),
        ("2023/08/08 6:07:50 PM PDT", "2023-08-09 01:07:50"),
        ("2023/08/08 6:07:50 AM EST", "2023-08-08 11:07:50"),
        ("2023/08/08 6:07:50 PM UTC", "2023-08-08 18:07:50"),
        ("2023-08-08 18:07:50.25 -0400", "2023-08-08 22:07:50.25"),
        ("2023-08-08T18:07:50 ACST", "2023-08-08 08:37:50"),
        ("18-OCT-23 18:07 CEST", "2023-10-18 16:07"),
    ],
)
def test_times_are_the_right_instants(column, cell, expected):
    assert column([cell, ""]) == [datetime.fromisoformat(expected), None]


def test_each_row_has_its_own_zone(column):
    cells = ["2023/01/08 6:00:00 PM EST", "2023/08/08 6:00:00 PM EDT", "2023/08/08 6:00:00 PM GMT+2"]
    assert [moment.hour for moment in column(cells)] == [23, 22, 16]
    assert "no one format" in refusal(column, [*cells, "2023/08/09 6:00:00 PM"])
    assert "XYZT" in refusal(column, [*cells, "2023/08/09 6:00:00 PM XYZT"])


def test_a_range_of_times_is_no_offset(column):
    assert column(["13/02/2024 10:30-11:30"]) == ["13/02/2024 10:30-11:30"]


def test_tuning_reads_an_offset_after_a_space(con, write):
    moments = [datetime(2023, 1, 1) + timedelta(hours=7 * i) for i in range(200)]
    path = write("at,y\n" + "".join(f"{moment} -0400,{8 < moment.hour < 18}\n" for moment in moments))
    assert dicts(nbsql.tune(path, "y", con=con).evaluate(path))[0]["accuracy"] > 0.95


def test_a_zone_with_several_meanings_is_announced(column):
    with pytest.warns(NbsqlWarning, match=r"IST, which is read as \+5.5 hours"):
        assert column(["2023/08/08 6:00 PM IST"]) == [datetime(2023, 8, 8, 12, 30)]


def test_the_format_of_the_day_settles_its_order(column):
    cells = ["01/02/2024 1:30 PM PST"]
    assert 'date_format="%d/%m/%Y"' in refusal(column, cells)
    assert column(cells, date_format="%d/%m/%Y") == [datetime(2024, 2, 1, 21, 30)]
    assert "no one format" in refusal(column, ["13/02/2024"], date_format="%m/%d/%Y")


CLOCKS = {
    "14:35:00": time(14, 35),
    "9:05": time(9, 5),
    "2:35 PM": time(14, 35),
    "12:01:02am": time(0, 1, 2),
    "00:00:01.5": time(0, 0, 1, 500_000),
}


@pytest.mark.parametrize("learnt", [None, "clock"])
def test_times_of_day(column, learnt):
    assert column([*CLOCKS, "NA"], learnt) == [*CLOCKS.values(), None]


def test_many_times_of_day(column):
    moments = [time(i // 3600, i // 60 % 60, i % 60) for i in range(0, 86400, 7)]
    assert column(map(str, moments)) == moments


def test_times_of_day_that_stay_as_spelled(con, write, column):
    cells = list(CLOCKS)
    assert column(cells, "text") == column(cells, unused=["x"]) == cells
    for others in ([*cells, "25:10:00"], ["9:00", "10:00", "closed"] * 9):
        assert column(others) == others
    label = read(con, write("k,x\na,9:05\n"), Wanted(codes={"x"}))
    assert records(con, label[0]) == [{"k": "a", "x": "9:05"}]


def test_what_is_no_time_of_day_is_named(column):
    assert 'times of day, but one cell is "25:10:00"' in refusal(column, ["9:05", "25:10:00"], "clock")
    assert 'missing="soon"' in refusal(column, [*CLOCKS, "soon"])


def test_times_of_day_in_a_workbook(load):
    rows = [["at", "took"], *([time(14, hours), timedelta(hours=hours)] for hours in (2, 3, 25))]
    assert load(saved(rows, "xlsx"), "a.xlsx")[0] == {"at": time(14, 2), "took": "2:00:00"}


JIRA = "Priority,Labels,Labels,Labels,Type\nHigh,ui,web,1,Bug\nHigh,api,,2,Bug\nLow,,,x,Task\nLow,ui,,,Task\n"


@pytest.mark.parametrize("options", [{"exclude": "labels"}, {"features": "Priority"}])
def test_a_repeated_name_does_no_harm_unless_it_is_used(con, write, options):
    path = write(JIRA)
    model = nbsql.train(path, "Type", con=con, **options)
    assert list(model.features) == ["Priority"]
    scored = dicts(model.predict(path))
    assert [row["prediction"] for row in scored] == ["Bug", "Bug", "Task", "Task"]
    assert (scored[0]["Labels"], scored[0]["Labels_2"]) == ("ui", "web")
    assert 'two columns named "Labels". Rename one, or exclude' in refusal(nbsql.train, path, "Type", con=con)


BANK = 'Type,Note,Out,In\ncard,"cafe\nbar",4.50\ngiro,pay,,900.00\ngiro,refund\ncard,bus,7.20\n'
PAID = [
    {"Type": "card", "Note": "cafe\nbar", "Out": 4.5, "In": None},
    {"Type": "giro", "Note": "pay", "Out": None, "In": 900},
    {"Type": "giro", "Note": "refund", "Out": None, "In": None},
    {"Type": "card", "Note": "bus", "Out": 7.2, "In": None},
]


@pytest.mark.parametrize(
    "content",
    [
        BANK,
        BANK.replace("\n", "\r\n"),
        BANK.replace(",", ";").replace(".", ","),
        f"Account,123\n\n{BANK} \nClosing balance: 888.30\nTotal,,11.70\n",
    ],
    ids=["plain", "crlf", "decimal commas", "title and notes"],
)
def test_lines_may_leave_off_their_empty_cells(load, content):
    with pytest.warns(NbsqlWarning, match="3 short line"):
        assert load(content) == PAID


def test_short_lines_below_a_title_of_one_cell(load):
    assert load("Statement\n" + BANK, types={"type": "text"}) == PAID


def test_a_file_that_was_cut_off_never_passes_in_silence(load):
    assert 'fewer than 4 cells: "card,bu"' in refusal(load, BANK.replace("giro,refund\n", "") + "card,bu")
    assert "open quote" in refusal(load, BANK + 'card,"bus,7.20\ngiro,pay,,1\n')
    with pytest.warns(NbsqlWarning, match='may be cut off.*"card,bus,7.2"'):
        assert load(BANK[:-2]) == PAID


def test_short_lines_to_the_end_of_a_large_file(con, write):
    content = "a,b,c\n" + f"1,{'x' * 1000},3\n2,y\n" * 20_000
    found = read(con, write(content), Wanted())
    assert con.sql(f"SELECT count(*), count(c) FROM ({found[0]})").fetchall() == [(40_000, 20_000)]
    assert "Line 40002 " in refusal(read, con, write(content + "1,2,3,4\n"), Wanted())


def test_a_url_with_a_footer(con, write):
    found = read(con, "file://" + write(CLEAN + "Source: ACME\n"), Wanted())
    assert records(con, found[0]) == ROWS


def test_amounts_with_a_space_after_the_sign(column):
    assert column(["+ £1,100.00", "- £4.50", "- 3.25", "+£2"]) == [1100, -4.5, -3.25, 2]
    assert column(["+ £1,100", "- £4"]) == [1100, -4]


@pytest.mark.parametrize("pictures", [False, True])
def test_parquet_text_with_no_mark(con, tmp_path, pictures):
    path, image = str(tmp_path / "a.parquet"), [b"a", b"b", b"c", b"\xff\x00"]
    columns = {"city": ["Köln".encode(), b"Rome"] * 2, "y": ["sí".encode(), b"no"] * 2}
    pq.write_table(pa.table(columns | ({"image": image} if pictures else {})), path)
    model = nbsql.train(path, "y", con=con, exclude=["image"] if pictures else [])
    scored = dicts(model.predict(path))
    assert [(row["city"], row["prediction"]) for row in scored] == [("Köln", "sí"), ("Rome", "no")] * 2
    if pictures:
        assert [row["image"] for row in scored] == image
        assert '"image" is BLOB' in refusal(nbsql.train, path, "y", con=con)
