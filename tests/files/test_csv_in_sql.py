"""The SQL macros read a path as Python does, or name the cause and the way out."""

import duckdb
import pytest
from drivers import assert_same, call, dicts

import nbsql

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sql(with_macros):
    with duckdb.connect(str(with_macros())) as connection:
        yield connection


def sheet(cell, delimiter=";"):
    return f"x{delimiter}y\n" + "".join(f"{cell(i)}{delimiter}{'ab'[i > 14]}\n" for i in range(1, 29))


MISREAD = {
    "markers": (lambda i: "n/a" if i == 7 else i + 0.5, 'numbers.*"n/a"'),
    "NA": (lambda i: "NA" if i == 7 else i, 'numbers.*"NA"'),
    "decimal commas": (lambda i: f"{i},5", "numbers"),
    "currency": (lambda i: f"${i}.50", "numbers"),
    "thousands points": (lambda i: f"{i}.500", "thousands"),
    "dates with markers": (lambda i: "?" if i == 7 else f"2024-02-{i:02}", "dates"),
    "either order": (lambda i: f"01/{i % 12 + 1:02}/2024", "order"),
    "hexadecimal codes": (lambda i: f"0x{i:X}", '"0x.*codes'),
    "long codes": (lambda i: 10**22 + i, "codes"),
    "two-digit years": (lambda i: f"{i:02}-02-24", "order"),
}


@pytest.mark.parametrize(("cell", "expected"), MISREAD.values(), ids=MISREAD)
def test_a_column_that_would_be_misread_is_named(sql, write, cell, expected):
    with pytest.raises(duckdb.Error, match=f'nbsql: Column "x".*{expected}'):
        sql.execute("FROM nb_train(?, 'y')", [write(sheet(cell))]).fetchall()


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        (lambda i: f"{i:05}", {}),
        (lambda i: [2, 4, "more"][i % 3], {}),
        (lambda i: f"{i:02}/02/2024", {}),
        (lambda i: f"${i % 3}", {"kinds": {"x": "categorical"}}),
        (lambda i: "inf" if i == 7 else i, {}),
        (MISREAD["markers"][0], {"kinds": {"x": "gaussian"}}),
    ],
)
def test_others_are_read_as_python_does(sql, write, cell, options):
    path = write(sheet(cell))
    sql.execute(f"CREATE OR REPLACE TABLE m AS {call('train', path, 'y', **options)}")
    found = [row["probability"] for row in dicts(sql.sql(f"FROM nb_predict('m', '{path}')"))]
    expected = nbsql.train(path, "y", con=sql, **options).predict(path)
    assert found == pytest.approx([row["probability"] for row in dicts(expected)])


def test_scoring_is_guarded_too(sql, write):
    sql.execute(f"CREATE OR REPLACE TABLE m AS FROM nb_train('{write(sheet(float))}', 'y')")
    for fault in ("decimal commas", "thousands points"):
        with pytest.raises(duckdb.Error, match='nbsql: Column "x"'):
            sql.sql(f"FROM nb_predict('m', '{write(sheet(MISREAD[fault][0]), fault + '.csv')}')").fetchall()


def test_a_column_that_is_not_used_is_not_judged(sql, write):
    path = write("x;z;y\n1,5;p;5%\n2,5;q;9%\n" + "3,5;q;9%\n" * 20)
    assert sql.sql(f"SELECT sum(n) FROM nb_train('{path}', 'y', exclude := 'x') WHERE part = 'class'").fetchall() == [
        (22,)
    ]


def test_totals_do_not_become_a_class(sql, write):
    with pytest.raises(duckdb.Error, match="row of totals"):
        sql.execute("FROM nb_train(?, 'y')", [write("y,x\na,1\nb,2\na,4\nTotal,7\n")]).fetchall()


LATE = 30_000  # rows, which is more than DuckDB looks at by default
FILES = {
    "late.csv": "x,y\n" + "0,a\n" * LATE + "0.4,a\n",
    "late.jsonl": '{"x": 0, "y": "a"}\n' * LATE + '{"x": 0.4, "y": "a"}\n',
    "spelt.csv": ",slot,ok,note,y\n0,10:30,yes, p ,a\n1,11:30,no,#q, b\n,,,,\n2,10:30,no,'p',b\n",
}


@pytest.mark.parametrize("name", FILES)
def test_the_model_is_pythons(sql, write, name):
    path = write(FILES[name], name)
    nbsql.train(path, "y", con=sql).save("pythons")
    assert_same(dicts(sql.execute(call("train", path, "y"))), dicts(sql.table("pythons")))


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_later_file_keeps_its_decimals(sql, tmp_path, ending):
    for name, x in (("a", "0"), ("b", "0.4e0")):
        sql.execute(f"COPY (SELECT 'a' AS y, {x} AS x) TO '{tmp_path}/{name}.{ending}'")
    sql.execute(f"CREATE OR REPLACE TABLE m AS {call('train', f'{tmp_path}/*.{ending}', 'y')}")
    assert sql.sql("SELECT mean FROM m WHERE part = 'moments'").fetchall() == [(0.2,)]
    assert sql.sql(call("predict", "m", f"{tmp_path}/*.{ending}")).select("x").fetchall() == [(0,), (0.4,)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        ("Sales,\n,\nx,y\n1,a\n2,b\n", "title for the header, which is on line 3.*skip = 2"),
        ("x,y\n1,a\n   \n2,b\n", "a line of spaces"),
        ("x,y,y\n1,a,a\n2,b,b\n", 'two columns named "y"'),
        ("x,y\n" + "1,a\n2,b\n3,b\n" * LATE + "n/a,b\n", 'Column "x" holds numbers.*"n/a"'),
    ],
    ids=["empty", "title", "spaces", "twins", "late marker"],
)
def test_a_file_that_duckdb_misreads_is_refused_for_its_cause(sql, write, content, message):
    with pytest.raises(duckdb.Error, match=f"nbsql: .*{message}"):
        sql.execute(call("train", write(content), "y")).fetchall()


@pytest.mark.parametrize(
    ("known", "written", "refused"),
    [
        ("10:30", "10:30", False),
        ("p", " p ", False),
        ("0x1F", "0x1F", True),
        ("1.0", "1.0", True),
        ("true", "TRUE", True),
    ],
)
def test_a_known_category_never_goes_unseen(sql, write, known, written, refused):
    nbsql.train({"c": [known, "late", "late"], "y": ["a", "b", "b"]}, "y", con=sql, alpha=0.1).save("m")
    query = call("predict", "m", write(f"k,c\nrow,{written}\n"), keep=[])
    if refused:
        with pytest.raises(duckdb.Error, match=f'nbsql: Column "c" holds "{written}"'):
            sql.execute(query).fetchall()
    else:
        assert dicts(sql.execute(query))[0]["prediction"] == "a"


def test_a_path_is_not_taken_for_a_python_module(sql, write, tmp_path, monkeypatch):
    import csv  # noqa: F401  (DuckDB would look for t.csv among these variables)

    write("x,y\n1,a\n", "t.csv")
    monkeypatch.chdir(tmp_path)
    assert sql.sql("SELECT n FROM nb_train('t.csv', 'y') WHERE part = 'class'").fetchall() == [(1,)]
