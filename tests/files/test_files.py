"""Files as people save them give the clean file's rows, or a message with the cause and the remedy."""

import gzip
import json
import math
import os
import subprocess
import sys
from datetime import date, datetime
from itertools import permutations, product

import duckdb
import pytest

from nbsql import files
from nbsql.engines.duck import DuckDB
from nbsql.errors import NbsqlError, NbsqlWarning
from nbsql.files import Wanted, is_path
from nbsql.files.cells import SAMPLE_ROWS

CLEAN = "id,city,amount,churn\n1,Zürich,1234.5,yes\n2,Köln,20.25,no\n3,Paris,-3.5,no\n"
ROWS = [
    {"id": 1, "city": "Zürich", "amount": 1234.5, "churn": "yes"},
    {"id": 2, "city": "Köln", "amount": 20.25, "churn": "no"},
    {"id": 3, "city": "Paris", "amount": -3.5, "churn": "no"},
]
HEADER, BODY = CLEAN.split("\n", 1)


def read(con, path, wanted):
    return files.read(DuckDB(con).ask_aside, path, wanted)


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def load(con, write):
    def load(content, name="data.csv", types=None, unused=(), **options):
        return records(
            con, read(con, write(content, name), Wanted(options, types or {}, lambda name: name not in unused))[0]
        )

    return load


@pytest.fixture
def column(load):
    """The values read from cells of a column x."""

    def column(cells, required=None, **options):
        content = "k\tx\n" + "".join(f"r\t{cell}\n" for cell in cells)
        return [row["x"] for row in load(content, types={"x": required} if required else None, **options)]

    return column


def records(con, sql):
    relation = con.sql(sql)
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


def refusal(action, *args, **options):
    with pytest.raises(NbsqlError) as caught:
        action(*args, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def typed(values):
    return [(type(value), value) for value in values]


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "spaces-only lines": " \n" + CLEAN.replace("\n", "\n  \n"),
    "spaces-only line and mixed line ends": CLEAN.replace("\n", "\r\n \n", 2),
    "spaces around cells": CLEAN.replace(",", " , "),
    "no-break spaces around cells": CLEAN.replace(",", "\u00a0,"),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "exponent": CLEAN.replace("1234.5", "1.2345E+03"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_layouts_give_the_clean_rows(load, content):
    assert load(content) == ROWS


@pytest.mark.parametrize("name", ["A.CSV", "it's (2)/数据 é.txt", "a[1]*.data", "year=2024/a.csv", "export"])
def test_odd_paths(load, write, name):
    write("other\n1\n", "a1x.data")
    assert load(CLEAN, name) == ROWS


def test_gzip(load):
    assert load(gzip.compress(CLEAN.encode()), "a.CSV.GZ") == ROWS
    assert load(gzip.compress(CLEAN.encode("cp1252")), "a.csv.gz", encoding="cp1252") == ROWS
    assert "a.csv.gz" in refusal(load, CLEAN, "a.csv.gz")


def test_ascii_locale_and_no_copy_left(write, tmp_path):
    path = write(CLEAN.encode("cp1252"), "é/数.csv")
    (scratch := tmp_path / "scratch").mkdir()
    script = (
        "import sys, duckdb; from nbsql.files import Wanted, read; con = duckdb.connect();"
        "ask = lambda sql: con.execute(sql).fetchall();"
        "print(ascii(con.sql(read(ask, sys.argv[1], Wanted({'encoding': 'cp1252'}))[0]).fetchall()[0][1]))"
    )
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TMPDIR": str(scratch)}
    done = subprocess.run([sys.executable, "-c", script, path], env=env, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ascii("Zürich")
    assert not [left for left in scratch.iterdir() if not left.name.startswith("_jinja2-cache")]


def test_rows_of_bare_separators_are_skipped_with_a_warning(load):
    with pytest.warns(NbsqlWarning, match="Skipped 2 row"):
        assert load(CLEAN + ",,,\n, , ,\n") == ROWS


def test_duplicates_and_rows_of_missing_markers_are_kept(load):
    assert load("a,b\n1,x\n1,x\n?,?\n", missing="?") == [{"a": 1, "b": "x"}] * 2 + [{"a": None, "b": None}]


def test_every_line_of_a_one_column_file_is_a_row(load):
    rows = load('text\nhello, you\n\n"two\nlines"\n  \ntext\nbye\n')
    assert [row["text"] for row in rows] == ["hello, you", None, "two\nlines", None, "text", "bye"]


@pytest.mark.parametrize("ends", list(product(["\n", "\r\n", "\r"], repeat=4)), ids=repr)
def test_no_mix_of_line_ends_loses_a_row(load, ends):
    content = 'Title{0}"wrapped{1}name",b{2}1,x{3}2,y{3}'.format(*ends)
    assert load(content, skip=1) == [{"wrapped\nname": 1, "b": "x"}, {"wrapped\nname": 2, "b": "y"}]
    assert len(load(content.removeprefix("Title" + ends[0]))) == 2


@pytest.mark.parametrize("ends", list(product(["\n", "\r\n"], repeat=4)), ids=repr)
def test_blank_lines_above_the_header_with_mixed_ends(load, ends):
    assert load("{0}{1}a,b{2}1,x{3}2,y{3}".format(*ends)) == [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]


@pytest.mark.parametrize(("usual", "odd"), list(permutations(["\n", "\r\n", "\r"], 2)), ids=repr)
def test_one_odd_line_end_among_the_rows(load, usual, odd):
    assert [row["a"] for row in load(f"a,b{usual}11,x{usual}22,y{odd}33,z{usual}")] == [11, 22, 33]


def test_a_file_url_is_read_by_duckdb(con, write):
    assert records(con, read(con, "file://" + write(CLEAN), Wanted())[0]) == ROWS


def test_long_cells(load):
    assert [len(row["b"]) for row in load(f"a,b\n1,{'x' * 3_000_000}\n2,y\n")] == [3_000_000, 1]


def test_names_and_values_are_data(load):
    assert load('"a""); DROP--",c0,it\'s {x}\n\'x\',"say ""hi""",#1\n', missing="'") == [
        {'a"); DROP--': "'x'", "c0": 'say "hi"', "it's {x}": "#1"}
    ]


REFUSED = {
    "title": ("Report\n\n" + CLEAN, "skip=2 (--skip)"),
    "padded title": ("Report,,,\n,,,\n" + CLEAN, "skip=2 (--skip)"),
    "code fence": (f"```\n{CLEAN}```\n", "skip=1"),
    "group headings": ("Who,,What,\n" + CLEAN, "skip=1"),
    "no header": (BODY, "--names"),
    "no header, only words": ("p,x,s\ne,x,s\np,b,y\n", "--names"),
    "units row": (f"{HEADER}\n,,kg,\n{BODY}", "row of units"),
    "totals row": (CLEAN + "Total,,1251.25,\n", "row of totals"),
    "repeated header": (CLEAN + CLEAN, "repeats the column names"),
    "short row": (CLEAN + "4,Rome\n", 'has 2 of 4 cells: "4,Rome"'),
    "short row after a line of spaces": (CLEAN + " \n4,Rome\n", '"4,Rome"'),
    "long row": (CLEAN + "4,Rome,1,no,more\n", "Line 5"),
    "open quote": (CLEAN + '4,"Rome,1,no\n5,Oslo,2,no\n', 'quote="" (--quote)'),
    "duplicate names": ("a,b,A\n1,2,3\n", 'two columns named "A"'),
    "index column": (",a\n0,x\n1,y\n", 'exclude=["column1"]'),
    "windows-1252": (CLEAN.encode("cp1252"), 'encoding="windows-1252" (--encoding)'),
    "late windows-1252": (("a,b\n" + "1,x\n" * 30_000 + "2,é\n").encode("cp1252"), "line 30002"),
    "utf-16": (CLEAN.encode("utf-16"), "utf-16"),
    "utf-16 without a mark": ("a,b\n1,2\n".encode("utf-16-le"), "utf-16"),
    "empty": ("", "is empty"),
    "blank": ("\n \n", "is empty"),
    "renamed workbook": (b"PK\x03\x04....", "Excel workbook"),
}


@pytest.mark.parametrize(("content", "expected"), REFUSED.values(), ids=REFUSED)
def test_faults_name_their_remedy(load, content, expected):
    assert expected in refusal(load, content)


def test_the_remedies_work(load):
    names = HEADER.split(",")
    assert load("Report,,,\n,,,\n" + CLEAN, skip=2) == ROWS
    assert load('Report for "May\r\n\r\n' + CLEAN.replace("\n", "\r\n"), skip=2) == ROWS
    assert load('"Two\nlines"\n' + CLEAN, skip=1) == ROWS
    assert load(BODY.replace(",", ", ") + "\n", names=names) == ROWS
    assert load("a,b,c,d\n" + BODY, names=names, skip=1) == ROWS
    assert load(CLEAN.encode("cp1252"), encoding="windows-1252") == ROWS
    assert load(CLEAN.encode("utf-16"), encoding="utf-16") == ROWS
    assert load(CLEAN.replace(",", " "), delimiter=" ") == ROWS
    assert load('a\tb\n1\t"Hi" he said\n', quote="", delimiter=r"\t") == [{"a": 1, "b": '"Hi" he said'}]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"names": ["a", "b"]}, "lists 2 columns"),
        ({"names": HEADER.split(",")}, "skip=1"),
        ({"names": "a,b"}, "a list"),
        ({"encoding": "klingon"}, "not a text encoding"),
        ({"encoding": "ascii"}, "not ASCII"),
        ({"skip": -1}, "0 or more"),
        ({"skip": 9}, "is empty below"),
        ({"decimal": ",", "thousands": ","}, "also the decimal"),
        ({"delimeter": ";"}, '"delimiter"'),
    ],
)
def test_wrong_options(load, options, expected):
    assert expected in refusal(load, CLEAN, **options)


def test_headers_that_only_resemble_data(load):
    assert load("land,2023,2024\nfr,1,2\n") == [{"land": "fr", "2023": 1, "2024": 2}]
    assert load("0,1,2\n5,6,7\n0,1,2\n")[0] == {"0": 5, "1": 6, "2": 7}
    assert load(HEADER + "\n") == []


def test_a_value_called_total_is_data(load):
    assert len(load("loss,cost\npartial,10\npartial,20\ntotal,500\n")) == 3


def test_unnamed_and_duplicate_columns(load):
    spilled = "v1,v2,,\n" + "".join(f"ham,text {i},,\n" for i in range(20)) + "spam,a,b,\n"
    with pytest.warns(NbsqlWarning, match="Left out column3"):
        assert load(spilled)[-1] == {"v1": "spam", "v2": "a"}
    assert load(spilled, unused=["column3"])[-1] == {"v1": "spam", "v2": "a", "column3": "b"}
    assert load("a,b,a\n1,2,3\n", unused=["a", "a_2"]) == [{"a": 1, "b": 2, "a_2": 3}]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1", "-2", "", " "], {}, [1, -2, None, None]),
        (["1", "2.5", ".5", "1e3", "+2"], {}, [1.0, 2.5, 0.5, 1000.0, 2.0]),
        (["9007199254740993", "1"], {}, [9007199254740993, 1]),
        (["1", "NA", "NaN", "null"], {}, [1, None, None, None]),
        (["1", "inf", "-Infinity"], {}, [1.0, math.inf, -math.inf]),
        (["1", "?", "-999"], {"missing": ["?", "-999"]}, [1, None, None]),
        (["1,5", "2"], {"decimal": ","}, [1.5, 2.0]),
        (["1,234", "12,34,567", "5"], {"thousands": ","}, [1234, 1234567, 5]),
        (["1.234,5", "2"], {"thousands": "."}, [1234.5, 2.0]),
        (["1\u202f234,5", "2 000"], {"thousands": " ", "decimal": ","}, [1234.5, 2000.0]),
        (["2024-02-13", "NA"], {}, [date(2024, 2, 13), None]),
        (["2024-02-13", "2024-02-13T10:30"], {}, [datetime(2024, 2, 13), datetime(2024, 2, 13, 10, 30)]),
        (["2024-02-13T10:30:00+02:00"], {}, [datetime(2024, 2, 13, 8, 30)]),
        (["01/02/2024", "13/02/2024"], {}, [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/2024 1:30 PM", "2/13/2024"], {}, [datetime(2024, 1, 2, 13, 30), datetime(2024, 2, 13)]),
        (["1 May 2024", "13 Jan 2024"], {}, [date(2024, 5, 1), date(2024, 1, 13)]),
        (["May 1, 2024", "January 13, 2024"], {}, [date(2024, 5, 1), date(2024, 1, 13)]),
        (["01/02/2024"], {"date_format": "%m/%d/%Y"}, [date(2024, 1, 2)]),
        (["20240213"], {"date_format": "%Y%m%d"}, [date(2024, 2, 13)]),
        (["1234", "5"], {"date_format": "%Y%m%d"}, [1234, 5]),
        (["12345", "2.0"], {"required": "text"}, ["12345", "2.0"]),
        (["007", "1"], {"required": "number"}, [7.0, 1.0]),
        (["Yes", "false", "1", "NA"], {"required": "boolean"}, [True, False, True, None]),
        (["", "NA"], {"required": "number"}, [None, None]),
        (["", "NA"], {"required": "time"}, [None, None]),
    ],
)
def test_values(column, cells, options, expected):
    assert typed(column(cells, **options)) == typed(expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "12345"],
        ["yes", "No"],
        ["true", "false"],
        ["NA", "FR", "null"],
        ["123456789012345678901234", "1"],
        ["9th", "10th", "HS"],
        ["1.2.3", "1.10.2"],
        ["10.0.0.1", "192.168.100.200"],
        ["18-25", "26-35"],
        ["call me", "ok", "42"],
        [f"PC {i}7599" for i in range(30)] + [str(i) for i in range(70)],
        ["2", "4", "more"] * 9,
        ["36 months", "60 months"] * 9,
    ],
)
def test_text_stays_as_it_is_spelled(column, cells):
    assert column(cells) == cells


DOUBTFUL = [
    (["1", "2", "n/a"], 'missing="n/a" (--missing)'),
    (["1", "?", "?", "?"], 'missing="?"'),
    (["1.5", "#DIV/0!"], '"#DIV/0!"'),
    (["1", "2", "3", *["absent"] * 4], 'missing="absent"'),
    (["1,5", "2,25"], 'decimal="," (--decimal)'),
    (["1,234", "12"], 'thousands="," (--thousands), or decimal=","'),
    (["1.234,5"], 'thousands="." (--thousands) and decimal=","'),
    (["12 kg", "13.5 kg"], "Remove the unit"),
    (["$5", "7%"], "Remove the unit"),
    (["1", "(3.5)"], "-1234.5"),
    (["01/02/2024", "03/04/2024"], 'date_format="%d/%m/%Y" (--date-format) or date_format="%m/%d/%Y"'),
    (["13/02/24"], '"%y/%m/%d"'),
    (["13/02/2024", "02/13/2024"], "no one format"),
    (["2024-02-13", "2024-02-14", "2024-02-30"], '"2024-02-30"'),
    (["2024-02-13", "2024-02-14", "soon"], 'missing="soon"'),
]


@pytest.mark.parametrize(("cells", "expected"), DOUBTFUL)
def test_doubtful_columns_are_refused_only_when_used(column, cells, expected):
    message = refusal(column, cells)
    assert 'Column "x"' in message
    assert expected in message
    assert column(cells, unused=["x"]) == column(cells, "text") == cells


@pytest.mark.parametrize("cells", [["+4930123", "+331234"], ["12E345", "1"], ["9007199254740993", "0.5"]])
def test_unused_identifiers_are_not_respelled(column, cells):
    assert column(cells, unused=["x"]) == cells


@pytest.mark.parametrize("required", ["number", "boolean", "time"])
def test_a_required_type_is_enforced(column, required):
    assert '"abc"' in refusal(column, ["abc"], required)


def test_marks_must_be_where_the_options_say(column, load):
    assert '"1,5"' in refusal(column, ["1,5", "2"], thousands=",")
    assert '"1.5"' in refusal(column, ["1.5", "2"], decimal=",")
    assert 'thousands="."' in refusal(load, "a;b\nx;1.234\ny;12\n")
    assert load("a;b\nx;1.234\n", decimal=".") == [{"a": "x", "b": 1.234}]


def test_the_last_row_of_a_long_file_counts(load):
    count = SAMPLE_ROWS + 5000
    start = "a,b,c,d,e\n" + "".join(f"{i},{i},{i}.5,word,{i}\n" for i in range(count))
    rows = load(start + "0.5,007,?,word ,-1\n", missing="?")
    assert typed(rows[1].values()) == typed([1.0, "1", 1.5, "word", 1])
    assert list(rows[-1].values()) == [0.5, "007", None, "word", -1]
    assert [row["e"] for row in rows] == [*range(count), -1]
    assert 'one cell is "oops"' in refusal(load, start + "1,1,oops,word,1\n")


def test_the_connection_is_left_alone(con, load):
    con.execute("BEGIN; CREATE TABLE mine AS SELECT 1")
    assert load(SAME["mixed line ends"]) == ROWS
    refusal(load, CLEAN + "4\n")
    assert con.sql("SHOW TABLES").fetchall() == [("mine",)]


def test_several_files_are_matched_by_name(con, write, tmp_path):
    write("a,b\n1,x\n", "1.csv")
    write("B;a\ny;2.5\n", "2.csv")
    write("", "_SUCCESS")
    for path in (tmp_path / "*.csv", tmp_path):
        assert con.sql(read(con, str(path), Wanted())[0]).fetchall() == [(1.0, "x"), (2.5, "y")]
    write("a,b,c\n1,x,2\n", "3.csv")
    assert 'has a column "c"' in refusal(read, con, str(tmp_path), Wanted())


def test_parquet(con, tmp_path):
    for part, row in {"k=a": "1 AS x", "k=b": "1.5::DOUBLE AS x, true AS y"}.items():
        (tmp_path / part).mkdir()
        con.sql(f"SELECT {row}").write_parquet(str(tmp_path / part / "[p].PARQUET"))
    one = str(tmp_path / "k=a" / "[p].PARQUET")
    assert records(con, read(con, one, Wanted())[0]) == [{"x": 1}]
    assert records(con, read(con, str(tmp_path), Wanted())[0]) == [
        {"x": 1, "y": None, "k": "a"},
        {"x": 1.5, "y": True, "k": "b"},
    ]
    assert "does not apply to Parquet" in refusal(read, con, one, Wanted({"missing": "?"}))
    assert "'s3://bucket/*.parquet'" in read(con, "s3://bucket/*.parquet", Wanted())[0]


def test_json_lines(load):
    lines = [
        {"n": 1, "zip": "01234", "ok": True, "tags": ["a"], "counts": {"a": 2}, "day": "2024-02-13"},
        {},
        {"n": 2.5, "late": " x "},
    ]
    first, empty, last = load("\n".join(map(json.dumps, lines)), "a.jsonl")
    assert first == {**lines[0], "day": date(2024, 2, 13), "late": None}
    assert set(empty.values()) == {None}
    assert (last["n"], last["late"]) == (2.5, "x")
    assert load(json.dumps(ROWS), "a.json") == ROWS
    assert load('{"a": 12}', "a.jsonl", types={"a": "text"}) == [{"a": "12"}]
    assert load('{"a": {"b": "c"}}', "a.jsonl", unused=["a"]) == [{"a": '{"b":"c"}'}]
    assert load('\ufeff{"a": 1}\r\n\r\n{"a": 2}\r\n', "a.jsonl") == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"a": 1}\n{"a": \n', "not valid JSON"),
        ('{"a": 1}\n[1]\n', "not a JSON object"),
        ('{"a": 1}\n{"A": 1}\n', "both the keys"),
        ('{"a": 1}\n{"a": "n/a"}\n', 'missing="n/a"'),
        ('{"a": "01-02-2024"}\n', "date_format"),
        ('{"a": {"b": "c"}}\n', "Flatten"),
        ('{"a": "é"}\n'.encode("cp1252"), "--encoding"),
        ("", "is empty"),
    ],
)
def test_json_faults(load, content, expected):
    assert expected in refusal(load, content, "a.jsonl")


def test_paths_that_cannot_be_read(con, write, tmp_path):
    write(CLEAN, "churn.csv")
    assert 'Did you mean "churn.csv"' in refusal(read, con, str(tmp_path / "chrun.csv"), Wanted())
    assert "No file matches" in refusal(read, con, str(tmp_path / "*.parquet"), Wanted())
    assert "Save the sheet as CSV" in refusal(read, con, write("", "book.XLSX"), Wanted())


def test_paths_are_told_from_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "adult.data").touch()
    (tmp_path / "customers").mkdir()
    assert all(map(is_path, ["a.CSV", "a.jsonl.gz", "a.xlsx", "folder/", "part-*", "s3://b/k", "adult.data"]))
    assert not any(map(is_path, ["customers", "main.customers", "raw.data", '"a/b"', 'main."a.csv"']))
