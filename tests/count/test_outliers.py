"""Subtracting a far outlier loses the digits of the variance that is left."""

import duckdb
import pytest
from drivers import call, dicts

import nbsql

CLEAN = "SELECT i % 2 AS y, i % 7 * {scale}::DOUBLE AS x FROM range(70) AS r(i)"


def forgotten(con, scale, outliers):
    rows = f"SELECT unnest({list(outliers)})::BIGINT AS y, unnest({list(outliers.values())})::DOUBLE AS x"
    model = nbsql.train(f"{CLEAN.format(scale=scale)} UNION ALL {rows}", "y", con=con)
    model.forget(rows).save("m")
    return [m2 for (m2,) in con.sql("SELECT m2 FROM m WHERE part = 'moments'").fetchall()]


@pytest.mark.parametrize(
    ("scale", "outliers"), [(1, {0: 1e11}), (1, {0: 1e7}), (1, {0: 1e11, 1: -1e12}), (1e-9, {0: 1, 1: 1})]
)
def test_forgetting_one_is_refused(con, scale, outliers):
    with pytest.raises(nbsql.NbsqlError, match='in "x".*Train again'):
        forgotten(con, scale, outliers)


@pytest.mark.parametrize(("scale", "outliers"), [(1, {0: 1e4}), (0, {0: 1}), (0, {0: 250, 1: 3})])
def test_forgetting_a_nearer_one_equals_a_retrain(con, scale, outliers):
    assert forgotten(con, scale, outliers) == pytest.approx([140 * scale**2] * 2, rel=1e-8)


@pytest.mark.slow
def test_the_macro_refuses_too(installed):
    installed.execute(f"""CREATE TABLE typo AS SELECT 0::BIGINT AS y, 1e11 AS x;
        CREATE TABLE t AS {CLEAN.format(scale=1)} UNION ALL FROM typo; CREATE TABLE m AS FROM nb_train('t', 'y')""")
    with pytest.raises(duckdb.Error, match="nbsql: .*Train again"):
        installed.execute(call("forget", "m", "typo")).fetchall()


@pytest.mark.parametrize("forward", [False, True])
def test_the_fold_that_holds_one_is_scored_by_the_others_alone(con, forward):
    con.execute("""CREATE TABLE t AS SELECT i, i // 20 AS fold, i % 2 AS y,
        CASE WHEN i = 58 THEN 1e11 ELSE i % 2 * 3 + i % 7 END AS x FROM range(60) AS r(i)""")
    split = {"folds": 2, "split_time": "i"} if forward else {"folds": "fold"}
    found = nbsql.cross_predict("t", "y", con=con, features="x", keep="i", **split).filter("i >= 40")
    expected = nbsql.train("FROM t WHERE i < 40", "y", con=con, features="x").predict("FROM t WHERE i >= 40")
    assert [r["probability"] for r in dicts(found)] == pytest.approx([r["probability"] for r in dicts(expected)])
