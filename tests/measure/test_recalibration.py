"""recalibrate, against a general-purpose minimiser of the same log loss."""

import numpy as np
import pandas as pd
import pytest
from drivers import assert_same, call, dated_rows, dicts, force_long_plan, force_wide_plan
from scipy.optimize import minimize
from scipy.special import log_softmax

import nbsql

FEATURES = {"features": ["x", "hue"]}


def repeated(size, seed, classes=2, copies=6):
    """One measurement under several names, which the textbook model counts as many."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, size, p=np.arange(1, classes + 1) / np.arange(1, classes + 1).sum())
    x = y + rng.normal(size=size)
    return pd.DataFrame({f"x{i}": x + rng.normal(size=size) / 10 for i in range(copies)}).assign(y=y)


def metric(model, rows, name):
    return model.evaluate(rows).df()[name][0]


@pytest.mark.parametrize("classes", [2, 4])
def test_it_finds_the_least_log_loss(classes):
    model, rows = nbsql.train(repeated(500, 0, classes), "y"), repeated(2000, 1, classes)
    rows = rows[(rows.y > 0) | (rows.index % 3 == 0)]
    scores = np.log(model.predict_proba(rows).df().probability.to_numpy().reshape(-1, classes))

    def loss(point):
        return -log_softmax(point[0] * scores + point[1:], axis=1)[np.arange(len(rows)), rows.y].mean()

    best = minimize(loss, np.zeros(classes + 1)).fun
    assert metric(model.recalibrate(rows), rows, "log_loss") == pytest.approx(best, abs=2e-4)
    assert metric(model, rows, "log_loss") > 1.5 * best


def test_scores_that_round_to_certainty_keep_their_order_and_their_counts(con):
    model, rows = nbsql.train(repeated(500, 0, copies=90), "y", con=con), repeated(1000, 1, copies=90)
    assert (model.predict(rows).df().probability == 1).mean() > 0.25
    calibrated = model.recalibrate(rows)
    score = calibrated.predict(rows, score=1).df().score
    odds = model.explain(rows.assign(id=rows.index), positive=1, keep="id").df().groupby("id").contribution.sum()
    assert score.corr(odds, method="spearman") == pytest.approx(1) and 0 < score.min() < score.max() < 1
    assert score.mean() == pytest.approx(rows.y.mean(), abs=1e-3)
    assert_same(dicts(calibrated.tables()), dicts(model.tables()))


def test_the_last_calibration_replaces_any_other_and_outlasts_updates():
    first, second, third = (repeated(300, seed) for seed in range(3))
    model = nbsql.train(first, "y")
    again = nbsql.train(first, "y", priors="uniform").recalibrate(second).recalibrate(third)
    assert_same(dicts(again.predict(first)), dicts(model.recalibrate(third).predict(first)))
    recounted = nbsql.train(pd.concat([first, second]), "y", settings=again)
    assert_same(dicts(again.update(second).predict(third)), dicts(recounted.predict(third)))


def test_given_priors_still_move_the_odds_by_their_own_ratio():
    model = nbsql.train(repeated(300, 0), "y").recalibrate(repeated(300, 1))
    even, tilted = (model.predict(repeated(5, 2), score=1, priors={0: 1 - p, 1: p}).df().score for p in (0.5, 0.8))
    assert (tilted / (1 - tilted) / (even / (1 - even))).to_numpy() == pytest.approx(4)


def test_awkward_rows_give_finite_probabilities():
    model, rows = nbsql.train(repeated(500, 0, 3), "y"), repeated(500, 1, 3)
    usual = metric(model.recalibrate(rows), rows, "log_loss")
    wild = pd.concat([rows, pd.DataFrame([[1e6] * 6 + [1]], columns=rows.columns)])
    assert metric(model.recalibrate(wild), rows, "log_loss") < usual + 0.02
    flawless = rows[(rows.y != 1) & (model.predict(rows).df().prediction == rows.y)]
    assert metric(model.recalibrate(flawless), flawless, "accuracy") == 1
    with pytest.warns(nbsql.NbsqlWarning, match='no class "7", so those rows are left out'):
        assert metric(model.recalibrate(pd.concat([rows, rows.assign(y=7)])), rows, "log_loss") == pytest.approx(usual)
    with pytest.raises(nbsql.NbsqlError, match="at least two of the classes"):
        model.recalibrate(rows[rows.y == 0])


@pytest.mark.parametrize("force", [force_wide_plan, force_long_plan])
def test_groups_weights_and_ruled_out_classes(force, con, monkeypatch):
    force(monkeypatch)
    rows = con.sql(dated_rows(con)).df().assign(half=lambda rows: rows.id % 2, w=lambda rows: rows.id % 3 + 1)
    rows.loc[(rows.hue == "old") & (rows.id < 120), "label"] = "no"
    model = nbsql.train(rows[:120], "label", by="half", weight="w", alpha=0, **FEATURES)
    copies = rows[120:].loc[rows[120:].index.repeat(rows.w[120:])].drop(columns="w")
    found = model.recalibrate(rows[120:]).predict(rows, score="yes").df()
    assert (found.score[rows.hue == "old"] == 0).all()
    assert found.score.to_numpy() == pytest.approx(
        model.recalibrate(copies).predict(rows, score="yes").df().score, abs=0.02
    )


@pytest.mark.engines
def test_other_engines_agree(remote, con):
    def scores(con):
        model = nbsql.train(dated_rows(con, "night < 7"), "label", con=con, **FEATURES)
        return dicts(model.recalibrate(dated_rows(con, "night >= 7")).predict_proba(dated_rows(con), keep="id"))

    assert_same(scores(remote), scores(con), 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("batch", [None, "night"])
def test_the_sql_macro_and_an_export_agree(batch, installed):
    installed.execute(f"CREATE TABLE rows AS {dated_rows(installed)}")
    model = nbsql.train("FROM rows WHERE night < 4", "label", con=installed, batch=batch, **FEATURES)
    model.save("plain")
    (calibrated := model.recalibrate("rows")).save("calibrated")
    assert_same(dicts(installed.execute(call("recalibrate", "plain", "rows"))), dicts(installed.table("calibrated")))
    for query in (call("predict", "calibrated", "rows"), calibrated.to_sql("rows")):
        assert_same(dicts(installed.execute(query)), dicts(calibrated.predict("rows")))
