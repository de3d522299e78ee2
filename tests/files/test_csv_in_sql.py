"""The SQL macros read a path as Python does, or name the cause and the way out."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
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
    "times of day": (lambda i: f"10:{i:02} PM", "times of day"),
    "a tracker's times": (lambda i: f"{i}/Sep/25 6:42 PM", "dates"),
    "zones": (lambda i: f"2023-08-{i:02} 18:07:50 PST", "zone"),
    "signs": (lambda i: f"+ £{i}.50", "numbers"),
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
        (lambda i: f"{i % 24}:{i:02}", {}),
        (lambda i: f"{i % 24:02}:35:00", {}),
        (lambda i: [2, 4, "more"][i % 3], {}),
        (lambda i: f"{i:02}/02/2024", {}),
        (lambda i: f"${i % 3}", {"kinds": {"x": "categorical"}}),
        (lambda i: "inf" if i == 7 else i, {}),
        (MISREAD["markers"][0], {"kinds": {"x": "gaussian"}}),
        (lambda i: f"{i % 3}:30", {"kinds": {"x": "categorical"}}),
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
    "spelt.csv": ",ok,note,y\n0,yes, p ,10:30\n1,no,#q, 11:30\n,,,\n2,no,'p',11:30\n",
    "slots.csv": "slot,y\n10:30,a\n11:30,b\n10:30,b\n",
    "question.csv": "text,y\nCan you help?,a\nIt broke,b\n",
    "response.csv": "kind,note,y\nResponse,,a\nRequest,p,b\nResponse,q,a\n",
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
        ("ID,Seen,,y\n,Jaws,Up,Response\nr1,Jaws,Up,a\nr2,,Up,b\n", "several rows"),
        ("Q1,y\nWould you come back?,Which shop\nYes,a\nNo,b\n", "several rows"),
        ('x,y\nShop,Town\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\np,a\nq,b\n', "several rows"),
        ("y,x,z\na,1\nb,2,3\na,4\nb,5\n", "too few"),
    ],
    ids=["empty", "title", "spaces", "twins", "late marker", "options", "questions", "import IDs", "short lines"],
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


def test_a_repeated_name_is_refused_only_where_it_is_used(sql, write):
    path = write("x,Labels,Labels,Labels,y\np,ui,web,,a\nq,api,,db,b\n")
    nbsql.train(path, "y", con=sql, exclude="Labels").save("pythons")
    assert_same(dicts(sql.execute(call("train", path, "y", exclude="Labels"))), dicts(sql.table("pythons")))
    with pytest.raises(duckdb.Error, match='two columns named "Labels"'):
        sql.execute(call("train", path, "y", features="Labels")).fetchall()
    nbsql.train({"Labels": ["ui", "api"], "y": ["a", "b"]}, "y", con=sql).save("m")
    with pytest.raises(duckdb.Error, match='two columns named "Labels"'):
        sql.execute(call("predict", "m", path)).fetchall()


def test_parquet_text_with_no_mark(sql, tmp_path):
    path, image, labels = str(tmp_path / "a.parquet"), [b"\xff\x00", None] * 20, ["sí", "no"] * 20
    columns = {"city": ["Köln".encode(), b"Rome"] * 20, "image": image, "y": [label.encode() for label in labels]}
    pq.write_table(pa.table(columns), path)
    nbsql.train(path, "y", con=sql, exclude="image").save("pythons")
    assert_same(dicts(sql.execute(call("train", path, "y", exclude="image"))), dicts(sql.table("pythons")))
    sql.execute(f"CREATE OR REPLACE TABLE m AS {call('tune', path, 'y', exclude='image')}")
    [(compiled,)] = sql.execute(call("compile", "pythons", path, ordered=True)).fetchall()
    for query in (call("predict", "m", path), compiled):
        scored = dicts(sql.execute(query))
        assert [(row["prediction"], row["image"]) for row in scored] == list(zip(labels, image, strict=True))
    with pytest.raises(duckdb.Error, match='nbsql: Column "image" is BLOB'):
        sql.execute(call("train", path, "y")).fetchall()


def test_tuning_reads_times_of_day(sql, write):
    minutes = [i * 37 % 1440 for i in range(200)]
    path = write("at,y\n" + "".join(f"{m // 60}:{m % 60:02},{'ab'[480 < m < 1080]}\n" for m in minutes))
    sql.execute(f"CREATE OR REPLACE TABLE m AS {call('tune', path, 'y')}")
    assert dicts(sql.execute(call("evaluate", "m", path)))[0]["accuracy"] > 0.9
    assert dicts(nbsql.tune(path, "y", con=sql).evaluate(path))[0]["accuracy"] > 0.9


def test_a_path_is_not_taken_for_a_python_module(sql, write, tmp_path, monkeypatch):
    import csv  # noqa: F401  (DuckDB would look for t.csv among these variables)

    write("x,y\n1,a\n", "t.csv")
    monkeypatch.chdir(tmp_path)
    assert sql.sql("SELECT n FROM nb_train('t.csv', 'y') WHERE part = 'class'").fetchall() == [(1,)]
