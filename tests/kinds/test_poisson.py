"""Counts, with scipy as the oracle."""

import math

import numpy as np
import pandas as pd
import pytest
from arrays import matrix
from drivers import assert_same, call, dicts, probabilities, run
from scipy import special, stats

import nbsql

KINDS = {"visits": "poisson"}
# Class a has only zeros, and c has no value.
FEW = [("a", 0), ("a", 0), ("a", 0), ("b", 1), ("b", 4), ("c", "NULL")]
RATES, PRIORS = np.array([1 / 3, 6 / 2, 6 / 5]), np.array([3, 2, 1]) / 6


def query(rows, columns="y, visits"):
    cells = ", ".join(f"({key!r}, {visits})" for key, visits in rows)
    return f"SELECT * FROM (VALUES {cells}) AS t({columns})"


def numbered(*visits):
    return query(enumerate(visits), "id, visits")


def trained(con, rows=FEW, **options):
    return nbsql.train(query(rows), "y", con=con, kinds=KINDS, **options)


def chances(model, *visits):
    found = probabilities(dicts(model.predict_proba(numbered(*visits))))
    return np.array([[found[i, c] for c in model.classes] for i in range(len(visits))])


def posterior(visits, rates, priors):
    return special.softmax(stats.poisson.logpmf(np.asarray(visits)[:, None], rates) + np.log(priors), axis=1)


def drawn(count):
    random = np.random.default_rng(0)
    y = random.choice(3, size=count, p=[0.5, 0.3, 0.2])
    return pd.DataFrame({"y": y, "visits": random.poisson(np.array([0.5, 3, 8])[y])})


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
@pytest.mark.parametrize("weight", [None, "w"])
def test_probabilities_equal_scipy(con, alpha, weight):
    rows = drawn(200).assign(w=np.linspace(0.1, 3, 200) if weight else 1)
    n = np.bincount(rows.y, rows.w)
    rates = (np.bincount(rows.y, rows.w * rows.visits) + alpha) / n
    model = nbsql.train(rows, "y", con=con, features="visits", kinds=KINDS, alpha=alpha, weight=weight)
    assert matrix(model, rows) == pytest.approx(posterior(rows.visits, rates, n), abs=1e-9)


def test_a_class_with_no_value_takes_the_pooled_rate(engine):
    model = trained(engine)
    assert chances(model, 0, 1, 7) == pytest.approx(posterior([0, 1, 7], RATES, PRIORS), abs=1e-9)
    shown = [(row["n"], row["mean"], row["std"]) for row in dicts(model.tables()) if row["kind"] == "poisson"]
    assert np.array(sorted(shown, reverse=True)) == pytest.approx(np.c_[[3, 2, 0], RATES, np.sqrt(RATES)])


def test_fractions_are_allowed(con):
    odds = np.array([1.5, 3.5]) ** 0.25 * np.exp([-1.5, -3.5])
    assert chances(trained(con, [("a", 0.5), ("b", 2.5)]), 0.25)[0] == pytest.approx(odds / odds.sum())


def test_missing_and_constant_counts_say_nothing(con):
    assert chances(trained(con), "NULL", "'nan'::DOUBLE", "'-inf'::DOUBLE") == pytest.approx(np.tile(PRIORS, (3, 1)))
    assert chances(trained(con, [("a", 0), ("a", 0), ("b", 0)]), 9)[0] == pytest.approx([2 / 3, 1 / 3])


def test_a_negative_value_is_an_error(engine):
    model, bad = trained(engine), [("a", 2), ("b", -1)]
    for attempt in (
        lambda: trained(engine, bad),
        lambda: model.update(query(bad)),
        lambda: dicts(model.predict(query(bad))),
        lambda: dicts(model.explain(query(bad))),
    ):
        with pytest.raises(nbsql.NbsqlError, match='"visits" holds -1.*too low for the kind poisson'):
            attempt()


@pytest.mark.slow
def test_a_negative_value_is_an_error_in_plain_sql(duck):
    duck.execute(f"CREATE OR REPLACE TABLE negative AS {query([('a', 2), ('b', -1)])}")
    model = trained(duck)
    model.save("poisson_model")
    [(compiled,)] = duck.execute(call("compile", "poisson_model", "negative")).fetchall()
    macros = call("train", "negative", "y", kinds=KINDS), call("predict", "poisson_model", "negative")
    for sql in (*macros, compiled, model.to_sql("negative")):
        with pytest.raises(Exception, match='"visits" holds -1.*too low for the kind poisson'):
            run(duck, sql)


def test_no_smoothing_gives_a_class_of_zeros_a_tiny_rate(engine):
    model = trained(engine, alpha=0)
    assert chances(model, 0, 1, 50) == pytest.approx(posterior([0, 1, 50], [0, 2.5, 1], PRIORS), abs=1e-9)
    assert chances(model, "1e300")[0] == pytest.approx([0, 1, 0])
    # The penalty is finite, so a small fraction escapes most of it.
    odds = PRIORS * np.array([1e-200 / 3, 2.5, 1]) ** 0.001 * np.exp([0, -2.5, -1])
    assert chances(model, 0.001)[0] == pytest.approx(odds / odds.sum())
    for result in (model.explain(numbered(0, 3)), model.tables(), model.importance(), model.evaluate(query(FEW))):
        assert all(math.isfinite(x) for row in dicts(result) for x in row.values() if isinstance(x, float))


@pytest.mark.parametrize("alpha", [0, 1])
def test_forgetting_down_to_zeros_equals_retraining(engine, alpha):
    gone = [("a", 0.1), ("a", 0.7), ("a", 13)]
    model = trained(engine, FEW + gone, alpha=alpha)
    rest = model.forget(query(gone))
    assert chances(rest, 0, 0.01, 2) == pytest.approx(chances(trained(engine, alpha=alpha), 0, 0.01, 2), abs=1e-9)


def test_a_mean_just_below_zero_counts_as_zero(con):
    model = trained(con, alpha=0)
    model.save("rounded")
    con.execute("UPDATE rounded SET mean = -1e-17 WHERE part = 'moments' AND class_label = 'a'")
    assert_same(dicts(nbsql.load("rounded", con=con).tables()), dicts(model.tables()))
    assert chances(nbsql.load("rounded", con=con), 0, 2) == pytest.approx(chances(model, 0, 2))


@pytest.mark.parametrize(("weight", "alpha"), [("1e-300", 1e9), ("1e90", 0)])
def test_extreme_weights_neither_overflow_nor_underflow(engine, weight, alpha):
    rows = f"SELECT *, CASE WHEN y = 'a' THEN {weight} ELSE 1e0 END AS w FROM ({query(FEW)}) AS few"
    model = nbsql.train(rows, "y", con=engine, kinds=KINDS, weight="w", alpha=alpha)
    assert chances(model, 0, 3).sum(1) == pytest.approx([1, 1])


def test_importance_ranks_a_telling_count_above_noise(con):
    rows = drawn(600).assign(noise=np.random.default_rng(1).poisson(3, 600))
    model = nbsql.train(rows, "y", con=con, kinds=KINDS | {"noise": "poisson"})
    information = {row["feature"]: row["information"] for row in dicts(model.importance())}
    assert information["noise"] < 0.01 < 0.4 < information["visits"]


@pytest.mark.thorough
def test_tuning_keeps_the_kind(con):
    rows = drawn(600)
    model = nbsql.tune(rows.assign(twin=rows.visits), "y", con=con, kinds=KINDS | {"twin": "poisson"})
    assert set(model.features.values()) == {"poisson"}
    # The textbook model counts the twins twice, and tuning undoes that.
    truth = posterior(rows.visits, [0.5, 3, 8], [0.5, 0.3, 0.2])
    assert np.abs(matrix(model, rows.assign(twin=rows.visits)) - truth).mean() < 0.025


@pytest.mark.thorough
def test_tuning_tells_large_counts_apart(con):
    y = np.arange(600) % 2
    rows = pd.DataFrame({"y": y, "visits": np.random.default_rng(0).poisson(1e9 + 1e5 * y)})
    [metrics] = dicts(nbsql.tune(rows, "y", con=con, kinds=KINDS).evaluate(rows))
    assert metrics["log_loss"] < 0.2  # the rates are 3.2 standard deviations apart
