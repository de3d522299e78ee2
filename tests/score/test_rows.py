"""What scoring does with its input rows, and what it says about them."""

import numpy as np
import pyarrow as pa
import pytest
from arrays import categorical, categories, matrix
from drivers import FOUR_ROWS, force_long_plan
from sklearn import naive_bayes

import nbsql


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("kind", ["categorical", "multinomial"])
@pytest.mark.slow
def test_every_row_comes_back_in_order(con, tmp_path, monkeypatch, kind, long):
    if long:
        force_long_plan(monkeypatch)
    con.execute(
        "CREATE TABLE t AS SELECT i, i % 2 AS y, if(i % 7 > 0, 'v' || hash(i) % 9, NULL) AS x FROM range(260000) r(i)"
    )
    model = nbsql.train("FROM t WHERE x IS DISTINCT FROM 'v3'", "y", con=con, features="x", kinds={"x": kind})
    for part in (0, 1):
        con.sql(f"FROM t WHERE i // 130000 = {part}").write_parquet(
            str(tmp_path / f"{part}.parquet"), row_group_size=20000
        )
    for source in ("t", str(tmp_path / "*.parquet"), con.sql("FROM t WHERE true")):
        assert model.predict(source).fetchnumpy()["i"].tolist() == list(range(260000))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("SELECT 1 AS size, 'x' AS color", 'no column "colour".*"color"'),
        ("SELECT 1 AS size, 'x' AS colour, 1 AS Prediction", "prefix"),
        ("SELECT DATE '2020-01-01' AS size, 'x' AS colour", '"size" is DATE'),
        ("SELECT 1 AS size, ['x'] AS colour", "several values"),
        ("SELECT 1; DROP TABLE t", "single SELECT"),
        ([1, 2], "not int"),
    ],
)
def test_mistakes_in_scoring(model, source, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        model.predict(source)


def test_prefix_resolves_a_clash(model):
    assert model.predict(model.predict(pa.table(FOUR_ROWS)), prefix="new_").columns[-3:] == [
        "probability",
        "new_prediction",
        "new_probability",
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("'green' AS colour, 1 AS size", '"colour" is new to the model in 100%.*"green"'),
        ("if(i = 0, 'RED', 'red') AS colour, 1 AS size", '"RED".*another case'),
        ("'red' AS colour, if(i < 3, 1, NULL) AS size", '"size" is missing in 70%'),
    ],
)
def test_warnings_in_scoring(model, columns, message):
    with pytest.warns(nbsql.NbsqlWarning, match=message):
        model.predict(f"SELECT {columns} FROM range(10) t(i)")


@pytest.mark.parametrize("long", [False, True])
def test_costs_and_thresholds(con, long, monkeypatch):
    if long:
        from drivers import force_long_plan

        force_long_plan(monkeypatch)
    rows = categories(150, 3, 6)
    model, costs = categorical(con, rows), np.array([[0, 1, 4], [1, 0, 1], [7, 0.5, -1]])
    proba, found = matrix(model, rows), model.predict(rows, costs={0: {2: 4}, 2: {0: 7, 1: 0.5, 2: -1}}).df()
    assert found.prediction.tolist() == (proba @ costs).argmin(1).tolist() != proba.argmax(1).tolist()
    assert found.probability.tolist() == pytest.approx(proba[range(len(rows)), found.prediction])

    model = categorical(con, rows := categories(150, 2, 7))
    proba = matrix(model, rows)
    for positive, threshold in [(0, 0.3), (1, proba[0, 1]), (1, 0), (0, 1)]:
        found = model.predict(rows, threshold=threshold, positive=positive).df().prediction
        assert (found == positive).tolist() == (proba[:, positive] >= threshold).tolist()


def test_priors_can_change_when_scoring(con):
    rows = categories(100, 2, 8)
    peer = naive_bayes.CategoricalNB(class_prior=[0.9, 0.1]).fit(rows.iloc[:, :3], rows.y)
    assert matrix(categorical(con, rows), rows, priors={0: 0.9, 1: 0.1}) == pytest.approx(
        peer.predict_proba(rows.iloc[:, :3])
    )
