"""Numbers and dates as people write them give the right value, or a message with the cause and the remedy."""

import math
import random
from datetime import date, datetime, timedelta

import pytest
from reading import read, records, refusal, typed

from nbsql.errors import NbsqlWarning
from nbsql.files import Wanted
from nbsql.render import macros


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
        (["1,5", "2,25", "1.234"], {}, [1.5, 2.25, 1234.0]),
        (["1.234,5", "-7", "1,5E+03"], {}, [1234.5, -7.0, 1500.0]),
        (["1,234.5", "12,34,567", "1,234"], {}, [1234.5, 1234567.0, 1234.0]),
        (["1\u00a0234,5", "2 000", "1'000"], {}, [1234.5, 2000.0, 1000.0]),
        (["$1,234", "-$5", "$-6", "($7)", "$ (8)", "9"], {}, [1234.0, -5.0, -6.0, -7.0, -8.0, 9.0]),
        ([" $ -   ", "$ 5.00"], {}, [0.0, 5.0]),
        (["1.234,50 €", "-3 €", "€4"], {}, [1234.5, -3.0, 4.0]),
        (["12.5 SEK", "–3 SEK"], {}, [12.5, -3.0]),
        (["３９．１", "2"], {}, [39.1, 2.0]),
        (["R$ 1.234,50", "R$ 2"], {}, [1234.5, 2.0]),
        (["12.3%", "-5 %", "(1%)", "0"], {}, [0.123, -0.05, -0.01, 0.0]),
        (["5%", "10%"] * 9, {}, [0.05, 0.1] * 9),
        (["(3.5)", "4-", "−2", "1e-5"], {}, [-3.5, -4.0, -2.0, 1e-5]),
        (["1.234", "5"], {}, [1.234, 5.0]),
        (["1.234", "5"], {"decimal": ","}, [1234.0, 5.0]),
        (["$1,234"], {"decimal": ","}, [1.234]),
        (["31/12/99", "01/02/03"], {}, [date(1999, 12, 31), date(2003, 2, 1)]),
        (["2/13/24", "3/1/24", "3/2/24"], {}, [date(2024, 2, 13), date(2024, 3, 1), date(2024, 3, 2)]),
        (["13.02.24", "01.03.24 10:30"], {}, [datetime(2024, 2, 13), datetime(2024, 3, 1, 10, 30)]),
        (["99/02/13", "24/03/01"], {}, [date(1999, 2, 13), date(2024, 3, 1)]),
        (["13-Feb-24"], {}, [date(2024, 2, 13)]),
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
        ["1.2.10", "1.2.11"],
        ["1.2.10", "13.2.11", "14.2.11", "1.2.3"],
        ["-", "?", "n/a"],
        ["18-25", "26-35"],
        ["call me", "ok", "42"],
        [f"PC {i}7599" for i in range(30)] + [str(i) for i in range(70)],
        ["2", "4", "more"] * 9,
        ["36 months", "60 months"] * 9,
    ],
)
def test_text_stays_as_it_is_spelled(column, cells):
    assert column(cells) == cells


@pytest.mark.parametrize("marker", ["n/a", "N/A", "#N/A", "-", "?", "#DIV/0!", "#VALUE!", "#¡REF!", "None", "\\N"])
@pytest.mark.parametrize(("cell", "value"), [("1", 1), ("1,5", 1.5), ("13/02/2024", date(2024, 2, 13))])
def test_markers_are_missing_and_counted(column, marker, cell, value):
    with pytest.warns(NbsqlWarning, match='"x".* has 2 cell'):
        assert column([cell, marker, "NA", marker]) == [value, None, None, None]


@pytest.mark.parametrize("cells", [["1", "n/a"], ["1,5", "2"], ["$5", "$6"], ["13/02/24", "14/02/24"], ["13.02.24"]])
def test_a_column_that_is_not_needed_or_is_categorical_keeps_its_spelling(con, write, column, cells):
    assert column(cells, unused=["x"]) == cells
    path = write("k\tx\n" + "".join(f"r\t{cell}\n" for cell in cells))
    assert [row["x"] for row in records(con, read(con, path, Wanted(codes={"x"}, spelt={"x"}))[0])] == cells


def test_other_columns_settle_the_decimal_mark(load):
    with pytest.warns(NbsqlWarning, match='"b".*"1.234"'):
        assert load("a\tb\n0,5\t1.234\n") == [{"a": 0.5, "b": 1234}]
    with pytest.warns(NbsqlWarning, match='"b".*"1,234"'):
        assert load("a\tb\n0.5\t1,234\n") == [{"a": 0.5, "b": 1234}]
    assert load("a\tb\n0,5\t1.234\n", unused=["a"]) == [{"a": "0,5", "b": 1.234}]
    assert "two ways" in refusal(load, "a\tb\tc\n0,5\t1,234\t0.5\n")


def quoted(cells):
    return "k,x\n" + "".join(f'r,"{cell}"\n' for cell in cells.split())


@pytest.mark.parametrize("cells", ["1,2 1,20 4", "1,2 1,3 2,5 4", "3,1 2,3 1,2 2", "12,31 31,45 45 NA"])
def test_lists_of_codes_are_not_taken_for_decimals(load, cells):
    message = refusal(load, quoted(cells))
    assert 'Column "x"' in message and 'decimal=","' in message and '"categorical"' in message


def test_the_ways_to_read_lists_of_codes(con, load, write):
    content = quoted("1,2 1,20 4")
    assert [row["x"] for row in load(content, decimal=",")] == [1.2, 1.2, 4]
    for wanted in (Wanted(codes={"x"}, spelt={"x"}), Wanted(codes={"x"})):
        assert [row["x"] for row in records(con, read(con, write(content), wanted)[0])] == ["1,2", "1,20", "4"]


@pytest.mark.parametrize("cells", ["5,1 4,9 4,7 5", "1,75 1,82 1,6", "1,5 2,5 5", "0,5 1,2 1,20", "12,50 3,20 4"])
def test_quoted_decimal_commas_are_read(load, cells):
    assert [row["x"] for row in load(quoted(cells))] == [float(cell.replace(",", ".")) for cell in cells.split()]


def test_the_rest_of_a_file_vouches_for_decimal_commas(load):
    assert [row["x"] for row in load('k,x\n"0,2","1,4"\n"0,3","1,3"\n')] == [1.4, 1.3]
    assert [row["x"] for row in load("k;x\na;1,5\nb;1,50\n")] == [1.5, 1.5]


def test_a_unit_is_dropped_only_if_the_name_gives_it(load):
    assert load("k,Mass (kg)\na,1.5 kg\nb,2kg\nc,3\n") == [
        {"k": k, "Mass (kg)": x} for k, x in zip("abc", [1.5, 2, 3], strict=True)
    ]
    assert '"2 kg"' in refusal(load, "k,mass_g\na,1 g\nb,3 g\nc,2 kg\n")


def test_a_year_that_is_inferred_is_announced(column):
    with pytest.warns(NbsqlWarning, match="%d/%m/%y, from 2024 to 2024"):
        column(["13/02/24", "14/02/24"])
    with pytest.warns(NbsqlWarning, match="from 1999 to 2055"):
        column(["13/02/55", "14/02/99"])


@pytest.mark.parametrize("seed", range(20))
def test_any_notation_gives_the_values_that_were_written(load, seed):
    r = random.Random(seed)
    point, mark = r.choice([".,", ". ", ".'", ",.", ", ", ",\u202f"])
    unit, minus = r.choice(["{}", "${}", "{} €", "CHF {}"]), r.choice(["-{}", "({})", "{}-"])
    form = r.choice(["%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %y", "%B %d, %Y"])
    numbers = [round(r.gauss(0, 10 ** r.randint(0, 7)), 2) for _ in range(60)]
    days = [date(2022, 1, 1) + timedelta(r.randrange(900)) for _ in numbers]
    amounts = [unit.format(f"{abs(x):,.2f}".translate(str.maketrans(".,", point + mark))) for x in numbers]
    rows = zip(amounts, numbers, days, strict=True)
    lines = [f"{minus.format(a) if x < 0 else a};{day:{form}}\n" for a, x, day in rows]
    assert load("x;day\n" + "".join(lines)) == [{"x": x, "day": day} for x, day in zip(numbers, days, strict=True)]


DOUBTFUL = [
    (["1", "2", "3", *["absent"] * 4], 'missing="absent"'),
    (["1,234", "12"], 'thousands="," (--thousands), or decimal=","'),
    (["1.799 €"], 'thousands="." (--thousands), or decimal="."'),
    (["1,5", "2,5", "3.5"], '"3.5"'),
    (["12 kg", "13.5 kg"], "Remove the unit"),
    (["$5", "$6", "€7"], '"€7"'),
    (["5%", "6%", "7"], '"7"'),
    (["1", "2", "(3.5"], '"(3.5"'),
    (["01/02/2024", "03/04/2024"], 'date_format="%d/%m/%Y" (--date-format) or date_format="%m/%d/%Y"'),
    (["01/02/24 1:30 PM", "03/04/24 2:30 PM"], '"%d/%m/%y" (--date-format) or'),
    (["01/01/22", "01/02/23", "01/03/24"], "either order"),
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
    count = macros().typing_rows() + 5000
    start = "a,b,c,d,e\n" + "".join(f"{i},{i},{i}.5,word,{i}\n" for i in range(count))
    rows = load(start + "0.5,007,?,word ,-1\n", missing="?")
    assert typed(rows[1].values()) == typed([1.0, "1", 1.5, "word", 1])
    assert list(rows[-1].values()) == [0.5, "007", None, "word", -1]
    assert [row["e"] for row in rows] == [*range(count), -1]
    assert 'one cell is "oops"' in refusal(load, start + "1,1,oops,word,1\n")
