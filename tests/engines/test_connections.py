"""nbsql works on the user's own DuckDB connection, and a source means what it means there."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest
from drivers import SCORING, TRAINING, assert_same, assert_scores, call, dicts, duckdb_with_inputs, train
from scenarios import BY_NAME

import nbsql
from nbsql.engines import connect

ROWS = "SELECT * FROM (VALUES ('x', 'a'), ('y', 'b')) AS v(f, y)"
LOCKS = ["enable_external_access = false", "python_enable_replacements = false"]


def views(con):
    return con.sql("FROM duckdb_views() WHERE NOT internal").fetchall()


@pytest.mark.parametrize("lock", LOCKS)
@pytest.mark.slow
def test_a_locked_down_connection_does_everything(lock):
    with duckdb_with_inputs() as con:
        earlier = train(con, BY_NAME["weighted"])
        expected = {verb: dicts(getattr(earlier, verb)(SCORING)) for verb in ("evaluate", "check")}
        con.execute(f"SET {lock}; SET lock_configuration = true")
        train(con, BY_NAME["weighted"]).update(TRAINING).forget(TRAINING).save("m")
        for model in (earlier, nbsql.load("m", con=con)):
            model.predict(con.table(SCORING), into="scored", keep="id")
            assert_scores(
                BY_NAME["weighted"], dicts(model.predict_proba(SCORING, keep="id")), dicts(con.table("scored"))
            )
        for verb, rows in expected.items():
            assert_same(dicts(getattr(model, verb)(SCORING)), rows, 1e-7)
        frame = pd.DataFrame({"f": list("xz") * 10, "y": pd.Categorical(list("ba") * 10, categories=list("ba"))})
        scored = nbsql.tune(frame, "y", con=con).predict(frame)
        assert scored.filter("y = prediction").shape[0] == 20 and str(scored.types[2]) == "ENUM('b', 'a')"
        assert nbsql.cross_validate(frame, "y", con=con, folds=2).shape[0] == 2
        assert views(con) == []


def test_the_connection_keeps_its_settings(con):
    before = con.sql("FROM duckdb_settings()").fetchall()
    nbsql.train(ROWS, "y", con=con).predict(ROWS, priors="uniform").fetchall()
    assert con.sql("FROM duckdb_settings()").fetchall() == before


@pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="DuckDB 1.5 crashes on EXPLAIN of such a query")
def test_a_source_may_be_a_pivot_that_finds_its_own_columns(con):
    con.execute("CREATE TABLE tall AS FROM (VALUES ('a', 'f', 'x'), ('b', 'f', 'z')) AS v(y, name, cell)")
    wide = "SELECT * FROM (PIVOT tall ON name USING first(cell))"
    assert {row["prediction"] for row in dicts(nbsql.train(wide, "y", con=con).predict(wide))} == {"a", "b"}


def test_a_locked_down_connection_still_writes_no_file(tmp_path):
    with duckdb.connect(config={"enable_external_access": False}) as con, pytest.raises(nbsql.NbsqlError):
        nbsql.train(ROWS, "y", con=con).save(tmp_path / "m.parquet")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("setup", "source"),
    [
        ("SET VARIABLE v = 'y'", "SELECT getvariable('v') AS f"),
        ("SET VARIABLE v = 'y'; CREATE VIEW w AS SELECT coalesce(getvariable('v'), 'x') AS f", "w"),
        ("CREATE TEMP TABLE t AS SELECT 'y' AS f", "t"),
        ("CREATE TEMP MACRO pick() AS 'y'", "SELECT pick() AS f"),
        ("SET TimeZone = 'Asia/Tokyo'", "SELECT if(hour(TIMESTAMPTZ '2026-01-01 00:00:00+00') = 9, 'y', 'x') AS f"),
        ("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 'y' AS f; USE s", "t"),
        ("BEGIN; UPDATE t SET f = 'y'", "t"),
    ],
)
@pytest.mark.slow
def test_another_thread_reads_a_source_as_the_connection_does(con, setup, source):
    con.execute("CREATE TABLE t AS SELECT 'x' AS f")
    model = nbsql.train(ROWS, "y", con=con)
    with ThreadPoolExecutor(3) as pool:
        assert pool.submit(lambda: model.predict("t").fetchall()[0][1]).result() == "a"
        con.execute(setup)
        found = list(pool.map(lambda _: model.predict(source).fetchall(), range(6)))
    assert found == [[("y", "b", pytest.approx(2 / 3))]] * 6 == [model.predict(source).fetchall()] * 6


def test_a_query_sees_our_objects_and_no_other_variable(con):
    frames = {f"nbsql_{i}": pd.DataFrame({"i": [i]}) for i in range(50)}
    lazy = connect(con).result(" UNION ALL ".join(f"FROM {name}" for name in frames), frames)
    frames.clear()
    assert lazy.sum("i").fetchall() == [(1225,)] and views(con) == []
    for name in ("con", "sql", "objects", "self", "method", "arguments"):
        with pytest.raises(nbsql.NbsqlError, match="does not exist"):
            nbsql.train(name, "y", con=con)


def test_a_relation_of_another_connection_is_read_there(con):
    with duckdb.connect() as other:
        assert nbsql.train(ROWS, "y", con=con).predict(other.sql(ROWS)).filter("y = prediction").shape[0] == 2
        assert views(other) == views(con) == []


def test_another_connections_input_is_known_behind_a_view_and_a_frame(con):
    with duckdb.connect() as other:
        other.execute(f"CREATE TABLE t AS {ROWS}")
        other.register("labels", other.table("t").select("y").df())
        other.execute("CREATE VIEW v AS FROM t SEMI JOIN labels USING (y)")
        model = nbsql.train(other.table("v"), "y", con=con)
        with pytest.raises(nbsql.NbsqlError, match="is also an input"):
            model.predict(other.sql("FROM v"), into="t")
        model.predict(other.sql("FROM v"), into="scores")
        assert other.table("scores").shape == (2, 4) and other.table("t").fetchall() == other.sql(ROWS).fetchall()


def test_dbts_wrapped_connection_is_accepted(con):
    from dbt.adapters.duckdb.environments.local import DuckDBCursorWrapper

    con.execute(f"CREATE TEMP TABLE t AS {ROWS}")
    assert nbsql.train("t", "y", con=DuckDBCursorWrapper(con)).predict("t").shape == (2, 4)


@pytest.mark.extensions
def test_macros_installed_by_the_pinned_duckdb_run_in_the_old_one(tmp_path):
    """`make test-old-duckdb` puts DuckDB 1.5 on PYTHONPATH."""
    database, env = str(tmp_path / "w.duckdb"), {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    subprocess.run([sys.executable, "-m", "nbsql", "install", database], env=env, check=True)
    with duckdb_with_inputs(database) as con:
        scenario = BY_NAME["weighted"]
        con.execute(f"CREATE TABLE m AS {call('train', TRAINING, 'label', **scenario.options)}")
        con.execute(f"CREATE TABLE twice AS {call('update', 'm', TRAINING)}")
        con.execute(f"CREATE OR REPLACE TABLE m AS {call('forget', 'twice', TRAINING)}")
        compiled = con.sql(call("compile", "m", SCORING, keep="id")).fetchall()[0][0]
        assert_scores(
            scenario, dicts(con.sql(call("predict_proba", "m", SCORING, keep="id"))), dicts(con.sql(compiled))
        )
        model = nbsql.load("m", con=con)
        for verb in ("evaluate", "check"):
            assert_same(dicts(con.sql(call(verb, "m", SCORING))), dicts(getattr(model, verb)(SCORING)), 1e-7)
        assert all(dicts(con.sql(query)) for query in (call("explain", "m", SCORING), call("merge", "m", "m")))
