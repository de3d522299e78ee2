"""No smoothing, no spread, and numbers near the ends of a double."""

import math

import pyarrow as pa
import pytest
from drivers import assert_same, dicts

import nbsql


def test_no_smoothing_is_a_limit_that_no_evidence_outweighs(con):
    rows = pa.table({"y": ["a", "b"], "t": ["p " * 99 + "r", "p " + "q " * 99]})
    model = nbsql.train(rows, "y", con=con, kinds={"t": "multinomial"}, alpha=0)
    assert model.predict(pa.table({"t": ["p " * 50000 + "q"]}), keep=[]).fetchall() == [("b", 1.0)]


def test_a_constant_that_binary_cannot_spell_contributes_nothing(con):
    con.execute("CREATE TABLE t AS SELECT i % 3 = 0 AS y, 0.1::DOUBLE AS x, 0.3 AS w FROM range(30000) r(i)")
    for weight in (None, "w"):
        model = nbsql.train("t", "y", con=con, features="x", weight=weight)
        assert model.predict("SELECT 7 AS x").fetchall() == [(7, False, pytest.approx(2 / 3))]


def test_extremes_neither_overflow_nor_underflow(engine):
    rows = (
        "SELECT * FROM (VALUES ('a', 1000000001), ('a', 1000000003), ('b', 1000000005), ('b', 1000000009)) AS t(y, x)"
    )
    model = nbsql.train(rows, "y", con=engine)
    far = "SELECT * FROM (VALUES (1, 1e300), (2, 1000000002e0), (3, 0e0)) AS t(id, x)"
    found = {row["id"]: (row["prediction"], row["probability"]) for row in dicts(model.predict(far))}
    near = 1 / (1 + math.exp(-25 / 8) / 2)
    assert found == {1: ("b", 1), 2: ("a", pytest.approx(near)), 3: ("b", 1)}


@pytest.mark.parametrize("tiny", ["1e-170", "1e-320"])
def test_tiny_numbers_weights_and_probabilities_do_not_underflow(engine, duck, tiny):
    def results(con):
        cast = "CAST('{}' AS DOUBLE PRECISION)" if hasattr(con, "pgconn") else "CAST('{}' AS DOUBLE)"
        small, light = cast.format(tiny), cast.format("1e-300")
        cells = f"('a', -1, 0, 1), ('a', 1, {small}, 1), ('a', 0, 0, {light}), ('b', 36, 0, 1), ('b', 38, 1, 1)"
        model = nbsql.train(
            f"SELECT * FROM (VALUES {cells}) AS t(y, x, z, w)", "y", con=con, weight="w", var_smoothing=0
        )
        cells = f"('a', {small}, NULL, 1e-30), ('b', 37, {small}, 1), ('a', 18, {small}, {light}), ('b', 36, 1, 1)"
        rows = f"SELECT * FROM (VALUES {cells}) AS t(y, x, z, w)"
        found = [model.predict(rows, keep="y", costs={"b": {"b": 1e-40}}), model.explain(rows, keep="y")]
        return [dicts(result) for result in (*found, model.evaluate(rows), model.check(rows))]

    predicted, explained, [metrics], checked = results(engine)
    assert [row["prediction"] for row in predicted] == [row["y"] for row in predicted]
    assert (len(explained), metrics["accuracy"]) == (12, 1)
    assert_same(checked, results(duck)[3])
