"""A time of day is a number: the hours since midnight."""

import datetime
from pathlib import Path

import duckdb
import numpy as np
import pytest
from drivers import assert_same, call, dialect_of, dicts
from sklearn.naive_bayes import GaussianNB

import nbsql

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-3"
TIMES = {"00:00:00": 0, "03:15:30": 0, "07:45:00.5": 0, "09:00:00": 1, "14:35:00": 1, "23:59:59": 1}
SECONDS = [[0], [11730], [27900.5], [32400], [52500], [86399]]


def rows(kind):
    cells = ", ".join(f"({i}, CAST('{time}' AS {kind}), {y})" for i, (time, y) in enumerate(TIMES.items()))
    return f"SELECT * FROM (VALUES {cells}) AS v(id, t, y)"


def assert_is_gaussian(result):
    expected = GaussianNB().fit(SECONDS, [*TIMES.values()]).predict_proba(SECONDS).max(1)
    assert [p for _, p in sorted((row["id"], row["probability"]) for row in dicts(result))] == pytest.approx(expected)


def office_hours(as_text=False):
    seconds = np.random.default_rng(0).permutation(86400)[:400].tolist()
    times = {s: datetime.time(s // 3600, s // 60 % 60, s % 60) for s in seconds}
    return [{"at": str(time) if as_text else time, "open": 9 * 3600 < s <= 17 * 3600} for s, time in times.items()]


def test_it_is_a_number_on_each_engine_and_as_text(engine):
    dialect = dialect_of(engine)
    model = nbsql.train(rows("TIME"), "y", exclude="id")
    if dialect != "spark":  # which has no such type
        model = nbsql.train(rows("TIME(3)" if dialect == "trino" else "TIME"), "y", exclude="id", con=engine)
        assert_is_gaussian(model.predict(rows("TIME(3)" if dialect == "trino" else "TIME")))
    query = model.to_sql(rows("VARCHAR(20)"), dialect=dialect)
    assert_is_gaussian(engine.sql(query) if hasattr(engine, "sql") else engine.cursor().execute(query))


def test_it_is_worded_as_a_time(con):
    model = nbsql.train(rows("TIME"), "y", exclude="id", con=con)
    assert dicts(model.predict({"t": "14:35"}, reasons=1))[0]["reasons"] == ["t = 14:35"]
    assert [row["value"] for row in dicts(model.explain(rows("TIME"))) if row["feature"] == "t"] == [
        *("00:00", "03:15:30", "07:45:01", "09:00", "14:35", "23:59:59")
    ]
    assert dicts(model.tables().filter("class_label = 1 AND feature = 't'"))[0]["mean"] == pytest.approx(171299 / 10800)


@pytest.mark.parametrize(
    ("cell", "message"), [("25:10", 'must hold times of day like 14:35, but holds "25:10"'), (9, "holds numbers")]
)
def test_anything_else_is_refused(cell, message, con):
    with pytest.raises((nbsql.NbsqlError, duckdb.Error), match=message):
        nbsql.train(rows("TIME"), "y", exclude="id", con=con).predict({"t": cell}).fetchall()


def test_it_may_still_be_a_category_or_a_label(con):
    model = nbsql.train(rows("TIME"), "y", exclude="id", kinds={"t": "categorical"}, con=con)
    assert "14:35:00" in {row["value"] for row in dicts(model.update(rows("TIME")).tables())}
    assert nbsql.train(rows("TIME"), "t", con=con).classes[-1] == datetime.time(23, 59, 59)


@pytest.mark.slow
@pytest.mark.parametrize("as_text", [False, True])
def test_tune_finds_the_hours(as_text, con):
    data = office_hours(as_text)
    model = nbsql.tune(data[:300], "open", con=con)
    assert dicts(model.evaluate(data[300:]))[0]["accuracy"] > 0.95


def test_train_warns_of_times_held_as_text(con):
    with pytest.warns(nbsql.NbsqlWarning, match='"at" is times of day held as text'):
        nbsql.train(office_hours(as_text=True), "open", con=con)


@pytest.mark.slow
def test_the_sql_macros_agree(installed):
    installed.execute(f"CREATE TABLE times AS {rows('TIME')}")
    installed.execute(f"CREATE TABLE m AS {call('train', 'times', 'y', exclude='id')}")
    assert installed.sql("SELECT n FROM m WHERE part = 'format'").fetchall() == [(3,)]
    assert_is_gaussian(installed.sql(call("predict", "m", "times")))
    assert_is_gaussian(installed.sql(installed.sql(call("compile", "m", "times")).fetchall()[0][0]))


def test_a_stored_one_scores_as_it_did(con):
    path = str(FIXTURES / "clock.model.parquet")
    found = nbsql.load(path, con=con).predict_proba(rows("TIME"), keep="id")
    assert_same(dicts(found), dicts(con.read_parquet(path.replace(".model.", ".scores."))))
