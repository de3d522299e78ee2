"""Batches survive every verb on every front, so that a batch that comes again is counted once."""

import datetime
import pickle

import duckdb
import pytest
from drivers import assert_same, call, dicts, execute, numbers, run

import nbsql
from nbsql.cli import main

ROWS = """SELECT i AS id, DATE '2025-03-01' + CAST(i % 4 AS INT) AS day, 'c' || i % 3 AS c, i % 7 * 1.5e0 AS x,
    CASE WHEN i % 5 > 1 THEN 'a' ELSE 'b' END AS y FROM range(120) AS r(i)"""
FEATURES = ["c", "x"]


class Python:
    """Each verb goes from one stored model to another."""

    def __init__(self, con):
        self.con = con

    def train(self, out, rows, **options):
        nbsql.train(rows, "y", con=self.con, features=FEATURES, **options).save(out)

    def recount(self, verb, out, model, rows, **options):
        getattr(nbsql.load(model, con=self.con), verb)(rows, **options).save(out)

    def merge(self, out, *models):
        nbsql.merge(*(nbsql.load(model, con=self.con) for model in models)).save(out)


class Sql(Python):
    def train(self, out, rows, **options):
        self.con.execute(f"CREATE OR REPLACE TABLE {out} AS {call('train', rows, 'y', features=FEATURES, **options)}")

    def recount(self, verb, out, model, rows, **options):
        self.con.execute(f"CREATE OR REPLACE TABLE {out} AS {call(verb, model, rows, **options)}")

    def merge(self, out, *models):
        self.con.execute(f"CREATE OR REPLACE TABLE {out} AS {call('merge', list(models))}")


@pytest.fixture(params=[Python, pytest.param(Sql, marks=pytest.mark.slow)])
def front(request, installed):
    installed.execute(f"CREATE TABLE t AS {ROWS}")
    return request.param(installed)


def view(con, name, query):
    con.execute(f"CREATE OR REPLACE TABLE {name} AS {query}")
    return name


def sizes(con, model):
    return dict(con.sql(f"SELECT batch, sum(n) FROM {model} WHERE part = 'class' GROUP BY batch").fetchall())


def days(*sizes):
    return {datetime.date(2025, 3, 1 + day): size for day, size in enumerate(sizes)}


def assert_equals_a_retrain(con, model, rows):
    expected = nbsql.train(rows, "y", con=con, features=FEATURES).tables()
    assert_same(dicts(nbsql.load(model, con=con).tables()), dicts(expected))


def test_a_label_is_corrected_and_its_batch_comes_again(front):
    con = front.con
    front.train("m", "t", batch="day")
    front.recount("forget", "m", "m", view(con, "wrong", "FROM t WHERE id = 5"))
    assert sizes(con, "m") == days(30, 29, 30, 30)
    con.execute("UPDATE t SET y = 'new' WHERE id = 5")
    front.recount("update", "m", "m", view(con, "corrected", "FROM t WHERE id = 5"))
    assert sizes(con, "m") == days(30, 30, 30, 30)
    front.recount("update", "m", "m", view(con, "tonight", "FROM t WHERE id % 4 = 1"), batch="DAY")
    assert sizes(con, "m") == days(30, 30, 30, 30)
    assert_equals_a_retrain(con, "m", "t")


@pytest.mark.slow
def test_merged_models_keep_their_batches(front):
    con = front.con
    front.train("early", view(con, "a", "FROM t WHERE id < 40"), batch="day")
    front.train("late", view(con, "b", "SELECT * REPLACE (day::TIMESTAMP AS day) FROM t WHERE id >= 40"), batch="day")
    front.train("plain", view(con, "c", "FROM t WHERE id < 7"))
    front.merge("m", "plain", "early", "late")
    front.recount("update", "m", "m", "t", batch="day")
    assert {batch and batch.date(): n for batch, n in sizes(con, "m").items()} == days(30, 30, 30, 30) | {None: 7}
    front.recount("forget", "m", "m", view(con, "undated", "SELECT * EXCLUDE (day) FROM c"))
    assert_equals_a_retrain(con, "m", "t")


@pytest.mark.parametrize(
    ("first", "again", "n"),
    [
        ("7", "'07'", 30),
        ("'2.50'", "2.5e0", 30),
        ("'7.0'", "'7'", 30),
        ("DATE '2025-03-01'", "'2025-03-01 00:00:00'", 30),
        ("'2025-03-01'", "TIMESTAMP '2025-03-01'", 30),
        ("'2025-03-01T02:00:00+02:00'", "'2025-03-01'", 30),
        ("'1.1'", "'1.10'", 150),
        ("2", "2.4", 150),
    ],
)
@pytest.mark.slow
def test_a_batch_is_compared_by_value(front, first, again, n):
    con = front.con
    nbsql.train(f"SELECT *, {first} AS load FROM t", "y", con=con, features=FEATURES, batch="load").save("m")
    front.recount("update", "m", "m", view(con, "u", f"SELECT *, {again} AS load FROM t LIMIT 30"), batch="load")
    assert sum(sizes(con, "m").values()) == n


@pytest.mark.slow
def test_counts_without_a_batch_stay_and_a_batch_without_labels_empties(front):
    con = front.con
    front.train("m", view(con, "history", "FROM t WHERE id % 4 = 3"))
    front.recount("update", "m", "m", view(con, "nights", "FROM t WHERE id % 4 < 3"), batch="day")
    front.recount("update", "m", "m", view(con, "nothing", "FROM t WHERE false"), batch="day")
    unlabelled = view(con, "unlabelled", "SELECT * REPLACE (NULL::VARCHAR AS y) FROM t WHERE id % 4 = 2")
    front.recount("update", "m", "m", unlabelled, batch="day")
    front.recount("forget", "m", "m", view(con, "historic", "FROM t WHERE id = 3"))
    assert sizes(con, "m") == days(30, 30) | {None: 29}


def test_rows_that_cannot_find_their_batch_are_refused(front):
    con, refused = front.con, (nbsql.NbsqlError, duckdb.Error)
    front.train("m", "t", batch="day")
    renamed = view(con, "renamed", "SELECT * RENAME (day AS loaded) FROM t WHERE id < 4")
    with pytest.raises(refused, match="name that column as batch"):
        front.recount("forget", "m", "m", renamed)
    front.recount("forget", "m", "m", renamed, batch="loaded")
    assert sizes(con, "m") == days(29, 29, 29, 29)
    with pytest.raises(refused, match='The batch column "day" is NULL in some rows'):
        front.recount("update", "m", "m", view(con, "u", "SELECT * REPLACE (NULL::DATE AS day) FROM t"), batch="day")
    with pytest.raises(refused, match=r'no column "dya" \(named as batch\)'):
        front.recount("update", "m", "m", "t", batch="dya")


@pytest.mark.slow
def test_a_model_without_batches_gains_no_column(front):
    con = front.con
    front.train("m", "t")
    front.recount("update", "twice", "m", "t")
    front.merge("thrice", "twice", "m")
    front.recount("forget", "back", "twice", "t")
    assert con.table("thrice").columns == con.table("m").columns
    assert_same(dicts(con.table("back")), dicts(con.table("m")))


@pytest.mark.slow
def test_the_fronts_make_the_same_table(installed):
    installed.execute(f"CREATE TABLE t AS {ROWS}")
    for front in (Python, Sql):
        front(installed).train(front.__name__, "t", batch="day")
    assert_same(dicts(installed.table("Python")), dicts(installed.table("Sql")))


@pytest.mark.slow
def test_files_pickles_and_the_command_line_keep_batches(con, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *args: None)
    con.execute(f"COPY ({ROWS}) TO 't.csv'; COPY ({ROWS} WHERE i < 4) TO 'few.csv'")

    def command(line):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        assert stopped.value.code == 0
        return capsys.readouterr().out

    assert "batches     4, by day" in command("train t.csv --label y --exclude id --batch day --out m.parquet")
    pickle.loads(pickle.dumps(nbsql.load("m.parquet"))).save("m.parquet")
    for line, expected in [
        ("forget m.parquet few.csv", days(29, 29, 29, 29)),
        ("merge m.parquet m.parquet", days(58, 58, 58, 58)),
        ("update m.parquet t.csv --batch day", days(30, 30, 30, 30)),
    ]:
        assert sizes(con, f"({command(f'{line} --sql').strip(';' + chr(10))})") == expected
        command(f"{line} --out m.parquet")
        assert sizes(con, "'m.parquet'") == expected


def test_a_server_counts_stores_and_replaces_batches(remote):
    rows = f"SELECT i % 3 AS night, i % 5 AS x, i % 2 AS y FROM {numbers(remote, 30)}"
    nbsql.train(rows, "y", con=remote, batch="night").save("nightly_model")
    nbsql.load("nightly_model", con=remote).update(f"{rows} WHERE i < 2", batch="night").save("nightly_model")
    found = run(remote, "SELECT batch, sum(n) AS n FROM nightly_model WHERE part = 'class' GROUP BY batch")
    execute(remote, "DROP TABLE nightly_model")
    assert {row["batch"]: row["n"] for row in found} == {0: 1, 1: 1, 2: 10}
