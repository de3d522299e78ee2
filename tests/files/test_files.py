"""Files as people save them give the clean file's rows, or a message with the cause and the remedy."""

import gzip
import json
import os
import subprocess
import sys
from datetime import date
from itertools import permutations, product

import pytest
from reading import BODY, CLEAN, HEADER, ROWS, read, records, refusal

from nbsql.errors import NbsqlWarning
from nbsql.files import Wanted, is_path
from nbsql.render import macros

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
    "Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
}


@pytest.mark.filterwarnings("error")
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
        "found = read(ask, sys.argv[1], Wanted({'encoding': 'cp1252'}));"
        "print(ascii(con.sql(found[0]).fetchall()[0][1]))"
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
@pytest.mark.slow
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


NOTES = "".join(f"Note {i}\n" for i in range(9))
SKIPPED = {
    "title": ("Report\n\n" + CLEAN, '2 line.* above the header.*"Report"'),
    "title that is a column's name": ("Churn\n" + CLEAN, '"Churn"'),
    "padded title": ("Report,,,\n,,,\n" + CLEAN, '"Report,,,"'),
    "more notes than rows": (NOTES + CLEAN, "9 line"),
    "notes with commas": ("# Source: A, B\n# Of: C\n" + CLEAN.replace(",", ";"), "# Source"),
    "code fence": (f"```\n{CLEAN}```\n", "```"),
    "group headings": ("Who,,What,\n" + CLEAN, "Who"),
    "offset table": (",,,,\n,Report,,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()), "Report"),
    "units": (f"{HEADER}\n-,,kg,\n{BODY}", "units.*kg"),
    "totals": (CLEAN + "Total,,1251.25,\n", 'totals.*"Total,,1251.25,"'),
    "totals in every cell": (CLEAN + "TOTAL:,3,1251.25,all\n", "totals"),
    "totals of amounts": (CLEAN + ',Grand total,"$1,251.25",all\n', "totals"),
    "totals that are means": (CLEAN + "Total,,417.08,\n", "totals"),
    "totals and means": (CLEAN + "Total sales,,1251.25,\nAverage,,417.08,\n", "2 row.* of totals"),
    "note": (CLEAN + "Source: ACME,,,\nAll rights reserved,,,\n", "2 row.* of notes"),
    "date of export": (CLEAN + "\nGenerated on March 3, 2024\n", "notes"),
    "short totals": (CLEAN + "Total,1251.25\n", "Total,1251.25"),
    "subtotals": (CLEAN.replace("3,P", "Subtotal,,1254.75,\n3,P") + "Total,,1251.25,\n", "2 row.* of totals"),
    "footer": (CLEAN + "\nSource: ACME, Inc\n(3 rows)\n", "2 row.* of notes"),
    "padded footer": (CLEAN + ",,,\nSource: ACME,,,\n", "notes.*ACME"),
    "repeated header": (CLEAN.replace("3,P", HEADER + "\n3,P"), "column names"),
    "index column": ("".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())), "Left out column1"),
    "windows-1252": (CLEAN.encode("cp1252"), "cp1252.*encoding="),
}


@pytest.mark.parametrize(("content", "expected"), SKIPPED.values(), ids=SKIPPED)
def test_what_is_not_data_is_skipped_with_a_warning(load, content, expected):
    with pytest.warns(NbsqlWarning, match=expected):
        assert load(content) == ROWS


def test_a_column_that_is_asked_for_shows_the_header(load):
    with pytest.warns(NbsqlWarning, match="Owner"):
        assert load("Owner,Sales\nx,y\n1,a\n2,b\n", types={"y": "text"}) == [{"x": 1, "y": "a"}, {"x": 2, "y": "b"}]
    assert load("x\n1,5\n2,5\n3,5\n", types={"x": "number"}) == [{"x": 1.5}, {"x": 2.5}, {"x": 3.5}]


def test_each_file_has_its_own_totals(con, write, tmp_path):
    write(CLEAN + "Total,,1251.25,\nSource: ACME,,,\n", "1.csv")
    write("Report\n" + CLEAN + "Total,3,1251.25,all\n", "2.csv")
    assert records(con, read(con, str(tmp_path), Wanted())[0]) == ROWS * 2


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Crème brûlée à 5 €", "cp1252"),
        ("£10.50 £20.25 £35.99", "cp1252"),
        ("Łódź Kraków", "cp1250"),
        ("Нижний Новгород", "cp1251"),
        ("Θεσσαλονίκη", "cp1253"),
        ("大阪府のサービス", "cp932"),
        ("上海浦东新区", "gbk"),
        ("서울특별시", "cp949"),
    ],
)
def test_code_pages_are_found_however_late_they_show(load, word, encoding):
    with pytest.warns(NbsqlWarning, match="not UTF-8.*encoding="):
        rows = load(("a,b\n" + "1,x\n" * 60_000 + f"2,{word}\n").encode(encoding))
    assert (len(rows), rows[-1]["b"]) == (60_001, word)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["é", "Ã©", "<meta charset=windows-1252> é", "é\0\0\0", "\x1b$Bé", "GIF89aé", "😀"])
def test_utf_8_is_never_taken_for_another_encoding(load, text):
    assert load(f"a,b\n{text},1\n") == [{"a": text, "b": 1}]


def test_other_ways_to_quote(load):
    assert load('a,b\n1,"say \\"hi\\", ok"\n2,x\n') == [{"a": 1, "b": 'say "hi", ok'}, {"a": 2, "b": "x"}]
    with pytest.warns(NbsqlWarning, match="quotes"):
        assert load('a\tb\n1\t"Hi" he said\n2\t"x\n') == [{"a": 1, "b": '"Hi" he said'}, {"a": 2, "b": '"x'}]


REFUSED = {
    "no header": (BODY, "--names"),
    "no header, only words": ("p,x,s\ne,x,s\np,b,y\n", "--names"),
    "no header, only amounts": ('"$1,200.50",x\n$3.50,y\n$4.50,z\n', "--names"),
    "no header below a title": ("Report\n" + BODY, "--names"),
    "short row": (CLEAN + "4,New York\n", 'has fewer than 4 cells: "4,New York"'),
    "cut off": (CLEAN + "4", "Line 5"),
    "short row after a line of spaces": (CLEAN + " \n4,Rome\n", "Line 6"),
    "text that spilled onto a line": (CLEAN.replace("no\n", "no\nmore words\n", 1) + BODY, "Line 4"),
    "long row": (CLEAN + "4,Rome,1,no,more\n", "Line 5"),
    "open quote": (CLEAN + '4,"Rome,1,no\n5,Oslo,2,no\n', 'quote="" (--quote)'),
    "open quote after a line of spaces": (CLEAN + ' \n"4,Rome,1,no\n5,Oslo,2,no\n', 'quote="" (--quote)'),
    "duplicate names": ("a,b,A\n1,2,3\n", 'two columns named "A"'),
    "two encodings": (("a,b\n" + "1,é\n" * 400_000).encode() + b"2,\xe9\n", "UTF-8"),
    "utf-16 without a mark": ("a,b\n1,2\n".encode("utf-16-le"), "utf-16-le"),
    "empty": ("", "is empty"),
    "blank": ("\n \n", "is empty"),
    "damaged workbook": (b"PK\x03\x04....", "workbook"),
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
        ({"sheet": "A"}, "does not apply to CSV"),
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
    assert load("y,2010,2020\na,1,2\n", types={"y": "text"}) == [{"y": "a", "2010": 1, "2020": 2}]
    assert load("0,1,2\n5,6,7\n0,1,2\n")[0] == {"0": 5, "1": 6, "2": 7}
    assert load(HEADER + "\n") == []


@pytest.mark.parametrize(
    "content",
    [
        "loss,cost\npartial,10\npartial,20\ntotal,500\n",
        "kind,smoker\nTotal,1\nPartial,1\nPartial,1\nTotal,2\nPartial,0\n",
        "brand,label,x,colour\nShell,,3.5,red\nBP,,4.5,red\nTotal,,7.1,red\n",
        "film,year,label\nUp,2009,a\nJaws,1975,b\nTotal Recall,1990,\n",
        "text,label\nSource: me,\nhello,\nNote: this,\nbye now,\n",
        "k,x,y\n,?,\nb,1,p\nc,2,q\nd,,\n",
    ],
)
def test_rows_that_only_resemble_totals_or_notes_are_data(load, content):
    assert len(load(content)) == content.count("\n") - 1


def test_unnamed_and_duplicate_columns(load):
    spilled = "v1,v2,,\n" + "".join(f"ham,text {i},,\n" for i in range(20)) + "spam,a,b,\n"
    with pytest.warns(NbsqlWarning, match="Left out column3"):
        assert load(spilled)[-1] == {"v1": "spam", "v2": "a"}
    assert load(spilled, unused=["column3"])[-1] == {"v1": "spam", "v2": "a", "column3": "b"}
    assert load("a,b,a\n1,2,3\n", unused=["a", "a_2"]) == [{"a": 1, "b": 2, "a_2": 3}]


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


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("k,x\na,1.234\n", "k;x\nb;1,5\n", '"1.234"'),
        ('k,x\na,"1,234"\n', "k;x\nb;1,5\n", '"1,234"'),
        ("k,x\na,0.5\n", "x;k\n1.234;b\n", '"1.234"'),
        ("k\tx\na\t1.234\n", "k\tx\nb\t1,5\n", '"1.234"'),
        ("k,x\na,01/02/2024\n", "k;x\nb;13/02/2024\n", "either order"),
    ],
)
def test_files_of_two_locales_do_not_settle_each_other(con, write, tmp_path, first, second, expected):
    write(first, "1.csv")
    write(second, "2.csv")
    assert expected in refusal(read, con, str(tmp_path), Wanted())


def test_files_of_one_locale_settle_each_other(con, write, tmp_path):
    write("x;day\n1.234;01/02/2024\n", "1.csv")
    write("x;day\n1,5;13/02/2024\n", "2.csv")
    rows = con.sql(read(con, str(tmp_path), Wanted())[0]).fetchall()
    assert rows == [(1234, date(2024, 2, 1)), (1.5, date(2024, 2, 13))]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("1 AS x, 2 AS y", "3 AS x, 4 AS y", None),
        ("1 AS x, 2 AS y", "4 AS y, 3 AS x", {"x": 3, "y": 4}),
        ("1 AS x", "1.5::DOUBLE AS x", {"x": 1.5}),
        ("1.5::DECIMAL(9, 1) AS x", "1.25::DECIMAL(9, 2) AS x", {"x": 1.25}),
        ("{'a': 1} AS x", "{'a': 1.5::DOUBLE} AS x", {"x": {"a": 1.5}}),
        ("1 AS x", "3 AS x, 4 AS y", {"x": 3, "y": 4}),
    ],
)
@pytest.mark.old_duckdb
def test_large_parquet_files_are_united_only_if_they_differ(con, tmp_path, monkeypatch, first, second, expected):
    """Uniting them holds every footer in memory."""
    monkeypatch.setattr(macros(), "few_column_chunks", lambda: 1)
    for name, row in {"a": first, "b": second}.items():
        con.sql(f"SELECT {row}").write_parquet(str(tmp_path / f"{name}.parquet"))
    select = read(con, str(tmp_path), Wanted())[0]
    assert ("union_by_name" in select) == (expected is not None)
    assert records(con, select)[1] == (expected or {"x": 3, "y": 4})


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
    assert load(json.dumps(ROWS, ensure_ascii=False).encode("utf-16"), "a.json") == ROWS
    assert load('{"a": 1}\n{"a": "n/a"}\n', "a.jsonl") == [{"a": 1}, {"a": None}]
    assert load('{"a": 12}', "a.jsonl", types={"a": "text"}) == [{"a": "12"}]
    assert load('{"a": {"b": "c"}}', "a.jsonl", unused=["a"]) == [{"a": '{"b":"c"}'}]
    assert load('\ufeff{"a": 1}\r\n\r\n{"a": 2}\r\n', "a.jsonl") == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"a": 1}\n{"a": \n', "not valid JSON"),
        ('{"a": 1}\n[1]\n', "not a JSON object"),
        ('{"a": 1}\n{"A": 1}\n', "both the keys"),
        ('{"a": 1}\n{"a": 2}\n{"a": "lots"}\n', 'missing="lots"'),
        ('{"a": "01-02-2024"}\n', "date_format"),
        ("", "is empty"),
    ],
)
def test_json_faults(load, content, expected):
    assert expected in refusal(load, content, "a.jsonl")


def test_paths_that_cannot_be_read(con, write, tmp_path):
    write(CLEAN, "churn.csv")
    assert 'Did you mean "churn.csv"' in refusal(read, con, str(tmp_path / "chrun.csv"), Wanted())
    assert "No file matches" in refusal(read, con, str(tmp_path / "*.parquet"), Wanted())
    assert "Unpack it" in refusal(read, con, write("", "rows.ZIP"), Wanted())


def test_paths_are_told_from_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "adult.data").touch()
    (tmp_path / "customers").mkdir()
    assert all(map(is_path, ["a.CSV", "a.jsonl.gz", "a.xlsx", "folder/", "part-*", "s3://b/k", "adult.data"]))
    assert not any(map(is_path, ["customers", "main.customers", "raw.data", '"a/b"', 'main."a.csv"']))
