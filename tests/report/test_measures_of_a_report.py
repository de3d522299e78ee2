"""A report scores its rows once, and its figures are those of the verbs."""

import warnings

import duckdb
import numpy as np
import pytest

import nbsql
from nbsql.report.findings import gather
from nbsql.report.measures import Measures
from nbsql.report.rows import open_rows

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")


def made_up(size, classes):
    """Rows in which `x` has ties and `far` gives probabilities of exactly 0 and 1."""
    return f"""SELECT y, 'v' || (hash(i, 1) % 5 + y) % 7 AS c, y * 0.7 + hash(i, 2) % 1009 / 300 AS x,
            CASE WHEN i % 50 = 0 THEN 1e3 * (i % 100 - 25) ELSE x END AS far,
            (1 + hash(i, 3) % 997) / 313 AS w, 'g' || hash(i, 4) % 3 AS g
        FROM (SELECT i, CAST(hash(i) % {classes} AS INT) AS y FROM range({size}) AS t(i))"""


def findings(model, source, positive=None):
    return gather(open_rows(model._classifier, source, {}), positive)


def column(records, name):
    return [record[name] for record in records]


def assert_the_verbs_agree(found, model, rows, positive):
    """`model` is in DuckDB."""
    [metrics] = model.evaluate(rows, positive=positive).df().to_dict("records")
    assert found.metrics == pytest.approx(metrics, abs=1e-9)
    per_class = model.evaluate(rows, per_class=True).df().astype({"class_label": str}).set_index("class_label")
    for own in found.per_class:
        figures = {name: np.nan if own[name] is None else own[name] for name in per_class.columns}
        assert figures == pytest.approx(per_class.loc[own["class_label"]].to_dict(), abs=1e-9, nan_ok=True)

    curve = model.roc_curve(rows, positive=positive).select("false_positive_rate, true_positive_rate").fetchall()
    last_in_square = {tuple(np.ceil(np.minimum(point, 1) * 300)): point for point in curve}
    assert np.c_[column(found.roc, "x"), column(found.roc, "y")] == pytest.approx(
        np.array(list(last_in_square.values())), abs=1e-9
    )
    cuts = model.thresholds(rows, positive=positive).df()
    average_precision = np.diff(cuts.recall, prepend=0) @ cuts.precision
    assert found.ranking.average_precision == pytest.approx(average_precision, abs=1e-9)
    recalls = np.interp(column(found.ranking.tops, "top"), [0, *cuts.share_flagged], [0, *cuts.recall])
    assert column(found.ranking.tops, "recall") == pytest.approx(recalls, abs=1e-9)
    if not found.rare:
        bins = model.calibration_curve(rows, positive=positive).df()
        for own, name in {"x": "mean_probability", "y": "observed_rate", "n": "n"}.items():
            assert column(found.calibration, own) == pytest.approx(bins[name].tolist(), abs=1e-9)


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        pytest.param(2, {"features": "c"}, marks=pytest.mark.slow),
        (3, {"by": "g", "weight": "w"}),
        pytest.param(110, {}, marks=pytest.mark.slow),
    ],
    ids=["two classes", "ties", "groups and weights", "many classes"],
)
@pytest.mark.old_duckdb
def test_figures_are_those_of_the_verbs(con, classes, options):
    """One group lacks the positive class, one is new to the model, and so is one class."""
    con.sql(f"CREATE TABLE later AS {made_up(6000, classes + 1)}")
    earlier = f"FROM later WHERE y < {classes} AND g <> 'g2' AND (g, y) <> ('g1', 1) AND far = x"
    model = nbsql.train(earlier, "y", con=con, **{"features": ["c", "far"]} | options)
    assert_the_verbs_agree(findings(model, "later", 1), model, "later", 1)


@pytest.mark.slow
@pytest.mark.old_duckdb
def test_running_sums_keep_their_order_on_many_threads():
    with duckdb.connect(config={"threads": 4, "preserve_insertion_order": False}) as con:
        con.sql(f"CREATE TABLE t AS SELECT *, x + w AS z FROM ({made_up(300_000, 2)})")
        model = nbsql.train("t", "y", features="z", con=con)
        assert_the_verbs_agree(findings(model, "t"), model, "t", 1)


@pytest.mark.parametrize("classes", [3, pytest.param(26, marks=pytest.mark.thorough)])
def test_a_server_gives_the_verbs_figures(remote, duck, classes):
    numbers = "(VALUES " + ", ".join(f"({i})" for i in range(27)) + ")"
    later = f"""SELECT i % {classes} AS y, i % {classes} * 40 + i * i % 211 AS x, 1 + i % 7 AS w,
            CASE WHEN i % 5 < 2 THEN 'g1' ELSE 'g2' END AS g
        FROM (SELECT a * 27 + b AS i FROM {numbers} AS high(a) CROSS JOIN {numbers} AS low(b)) AS t"""
    earlier = f"SELECT * FROM ({later}) AS t WHERE g <> 'g1' OR y <> 1"
    there, here = (nbsql.train(earlier, "y", by="g", weight="w", con=con) for con in (remote, duck))
    assert_the_verbs_agree(findings(there, later, 1), here, later, 1)


def test_the_rows_are_scored_once_and_nothing_is_left(con, monkeypatch):
    con.sql(f"CREATE TABLE many_rows AS {made_up(3000, 2)}")
    model = nbsql.train("many_rows", "y", con=con)
    engine, sent = type(model._classifier.engine), []
    run = engine._run
    monkeypatch.setattr(engine, "_run", lambda self, sql, *rest: sent.append(sql) or run(self, sql, *rest))
    findings(model, "many_rows")
    assert sum("many_rows" in sql and "nbsql_sums" in sql for sql in sent) == 1
    with pytest.raises(nbsql.NbsqlError, match="no labelled rows"), warnings.catch_warnings(action="ignore"):
        findings(model, "SELECT * REPLACE (NULLIF(y, y) AS y) FROM many_rows")
    assert con.sql("SHOW TABLES").fetchall() == [("many_rows",)]


@pytest.mark.slow
@pytest.mark.old_duckdb
def test_a_read_only_database_and_an_open_transaction(tmp_path):
    with duckdb.connect(tmp_path / "rows.duckdb") as con:
        con.sql(f"CREATE TABLE t AS {made_up(300, 2)}")
    with duckdb.connect(tmp_path / "rows.duckdb", read_only=True) as con:
        con.sql("SET enable_external_access = false; SET lock_configuration = true; BEGIN")
        assert findings(nbsql.train("t", "y", con=con), "t").metrics["n"] == 300
        con.sql("COMMIT")


@pytest.mark.slow
def test_mistakes_are_found_though_their_last_digits_vary(con, monkeypatch):
    con.sql(f"CREATE TABLE t AS {made_up(300, 2)}")
    model = nbsql.train("t", "y", features="x", con=con)
    expected = column(findings(model, "t").mistakes, "probability")
    sort = Measures.sort

    def nudged(*arguments):
        con.sql("UPDATE t SET x = x * (1 + 1e-15) + 1e-15")
        sort(*arguments)

    monkeypatch.setattr(Measures, "sort", nudged)
    mistakes = findings(model, "t").mistakes
    assert column(mistakes, "probability") == pytest.approx(expected)
    assert all(mistake["cells"]["x"] for mistake in mistakes)
