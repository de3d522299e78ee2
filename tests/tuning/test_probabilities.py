"""A tuned model's probabilities are at the right level, and the scores that it claims are its own."""

import numpy as np
import pandas as pd
import pytest
from drivers import assert_same, call, dated_rows, dicts, limit_tuning
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nbsql

START = pd.Timestamp("2025-01-01")

pytestmark = pytest.mark.slow


def chance(rng, odds):
    return rng.random(len(odds)) < 1 / (1 + np.exp(-odds))


def snapshots(customers, signal=0):
    """Twelve of each customer. The label says whether they leave in the next three months."""
    rng = np.random.default_rng(0)
    own = pd.DataFrame({"customer_id": range(customers), "income": rng.normal(size=customers)})
    own = own.assign(street=[f"street {n}" for n in rng.integers(0, 2 * customers, customers)])
    events = np.array([chance(rng, signal * own.income - 2.5) for _ in range(15)])
    months = pd.date_range(START, periods=12, freq="MS")
    return pd.concat(own.assign(at=at, label=events[i : i + 3].any(0)) for i, at in enumerate(months))


def patients(size, seed):
    rows = pd.DataFrame(np.random.default_rng(seed).normal(size=(size, 60))).add_prefix("x")
    return rows.assign(label=rows.iloc[:, :15].sum(axis=1) > 0)


def info(model):
    return dicts(model.info())[0]


class TestLevel:
    @pytest.mark.parametrize("cause", ["the rate", "the mix of rows"])
    def test_quiet_last_weeks_do_not_set_it(self, cause, monkeypatch):
        rng = np.random.default_rng(0)
        day, x = rng.integers(0, 300, 60_000), rng.normal(size=60_000)
        lull = 1.5 * (day >= 245)
        x = x - lull if cause == "the mix of rows" else x
        label = chance(rng, x - 2.5 - lull * (cause == "the rate"))
        rows = pd.DataFrame({"at": START + pd.to_timedelta(day, "D"), "x": x, "copy": x + 1, "label": label})
        limit_tuning(monkeypatch, sample_rows=20_000, fitted_rows=5000)
        model = nbsql.tune(rows, "label")
        for dated in (rows, rows.assign(at=START + pd.Timedelta(days=320))):
            assert model.predict(dated, score=True).df().score.mean() == pytest.approx(label.mean(), rel=0.06)

    def test_few_rows_rule_no_class_out(self):
        rows = load_digits(n_class=7, as_frame=True).frame.sample(frac=1, random_state=2)
        few, new = rows[:70], rows[70:570]
        own = nbsql.tune(few, "target").predict_proba(new, keep="target").filter("target = class_label").df()
        peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(few.drop(columns="target"), few.target)
        assert own.probability.min() > 1e-5
        assert -np.log(own.probability).mean() < log_loss(new.target, peer.predict_proba(new.drop(columns="target")))

    def test_with_decay_it_is_that_of_the_latest_rows(self, tune):
        def payments(days, seed):
            rng = np.random.default_rng(seed)
            merchant = rng.integers(0, 30, len(days))
            odds = np.where((merchant % 2 == 0) ^ ((merchant < 15) & (days > 270)), 2.0, -2.0)
            named = {"merchant": [f"m{n}" for n in merchant], "at": START + pd.to_timedelta(days, "D")}
            return pd.DataFrame(named | {"x": rng.normal(size=len(days)), "label": chance(rng, odds)})

        model, _ = tune(payments(np.arange(7200) // 20, 0), decay_by="at", half_life=20)
        [real] = dicts(model.evaluate(payments(np.full(3000, 365), 1).drop(columns="at")))
        assert real["accuracy"] > 0.85 and info(model)["validated_log_loss"] == pytest.approx(real["log_loss"], abs=0.1)


class TestClaims:
    def test_a_rare_class_has_its_baseline_and_its_ranking_beside_it(self, tune):
        rng = np.random.default_rng(0)
        x = rng.normal(size=12_000)
        rows = pd.DataFrame({"x": x, "label": chance(rng, 0.8 * x - 3.2)})
        model, _ = tune(rows[:2000])
        claimed, [real] = info(model), dicts(model.evaluate(rows[2000:]))
        assert claimed["majority_accuracy"] == pytest.approx(1 - rows.label[:2000].mean(), abs=1e-4)
        assert claimed["validated_roc_auc"] == pytest.approx(real["roc_auc"], abs=0.05)
        assert f"(majority {claimed['majority_accuracy']:.3f}), ROC AUC {claimed['validated_roc_auc']:.3f}" in repr(
            model
        )

        uniform, _ = tune(rows[:2000], priors="uniform")
        [real] = dicts(uniform.evaluate(rows[2000:]))
        assert (
            info(uniform)["validated_accuracy"] == pytest.approx(real["accuracy"], abs=0.05) and real["accuracy"] < 0.8
        )

    def test_a_score_outlasts_an_update_but_no_recount(self, installed):
        installed.execute(f"CREATE TABLE rows AS {dated_rows(installed)}")
        model = nbsql.tune("rows", "label", features=["x", "hue"], con=installed)
        model.save("tuned")
        installed.execute(f"CREATE TABLE recounted AS {call('train', 'rows', 'label', settings='tuned')}")
        recounts = [nbsql.train("rows", "label", settings=model, con=installed, **own) for own in ({}, {"alpha": 9})]
        claims = ["validation", "validated_accuracy", "validated_log_loss", "validated_roc_auc"]
        for other in (*recounts, nbsql.load("recounted", con=installed), model.recalibrate("rows")):
            assert [info(other)[name] for name in claims] == [None] * 4
        for other in (model.update("rows"), nbsql.merge(model, recounts[0])):
            assert [info(other)[name] for name in claims] == [info(model)[name] for name in claims]

    def test_a_price_is_no_key(self, tune):
        rng = np.random.default_rng(0)
        seconds, product = rng.integers(0, 900, 2000), rng.integers(0, 80, 2000)
        rows = pd.DataFrame({"seconds": seconds, "units": seconds * 3, "charge": (seconds * 0.17).round(2)})
        rows = rows.assign(price_cents=rng.integers(99, 9999, 80)[product], grams=rng.normal(500, 99, 80)[product])
        assert "key" not in tune(rows.assign(label=chance(rng, seconds / 450 - 1)))[1]


class TestMaturingLabels:
    def test_random_churn_cannot_be_foreseen(self, tune):
        rows, options = snapshots(400), {"split_time": "at", "exclude": "customer_id"}
        hopeful, said = tune(rows, **options)
        assert '"customer_id" shows the same entities' in said and info(hopeful)["validated_roc_auc"] > 0.55
        honest, said = tune(rows, gap=90, **options)
        assert "same entities" not in said and info(honest)["validated_roc_auc"] == pytest.approx(0.5, abs=0.05)
        assert info(honest)["validation"].startswith("the latest 800 rows by at, with a gap of 90")

    @pytest.mark.thorough
    def test_a_real_signal_survives_the_gap_and_entities_show_without_their_key(self, tune):
        rows = snapshots(400, signal=1).drop(columns="customer_id")
        assert "shows the same entities" in tune(rows)[1]
        assert info(tune(rows, split_time="at", gap=90, period="month")[0])["validated_roc_auc"] > 0.72


class TestWithinFolds:
    def test_each_fold_is_scored_by_a_model_that_was_tuned_without_it(self):
        rows = patients(80, 0).assign(part=np.arange(80) % 2, hue=["red", "blue", "red", "red"] * 20)
        options = {"kinds": {"x0": "binned"}, "bins": 3, "exclude": ["part", "x1"]}
        model = nbsql.tune(rows, "label", **options)
        scored = nbsql.cross_predict(rows, "label", settings=model, folds="part").df()
        for part in (0, 1):
            expected = nbsql.tune(rows[rows.part != part], "label", **options).predict(rows[rows.part == part]).df()
            assert scored.probability[rows.part == part].to_numpy() == pytest.approx(expected.probability)

    @pytest.mark.thorough
    def test_the_claim_is_within_noise_of_new_rows(self):
        model = nbsql.tune(patients(70, 0), "label")
        claimed = nbsql.cross_validate(patients(70, 0), "label", settings=model).df().roc_auc.mean()
        assert claimed == pytest.approx(model.evaluate(patients(2000, 1)).df().roc_auc[0], abs=0.1)

    @pytest.mark.parametrize(
        "split",
        [
            {"folds": 2},
            pytest.param({"split_time": "paid_on", "period": "month", "gap": 30}, marks=pytest.mark.thorough),
            pytest.param(
                {"split_by": "night", "folds": 7, "decay_by": "paid_on", "half_life": 99}, marks=pytest.mark.thorough
            ),
        ],
    )
    def test_the_sql_macros_agree(self, split, installed):
        installed.execute(
            f"CREATE TABLE rows AS SELECT *, x * x AS square, x + id % 3 AS near FROM ({dated_rows(installed)})"
        )
        nbsql.tune("rows", "label", exclude=["id", "night", "paid_on"], con=installed).save("tuned")
        expected = nbsql.cross_validate("rows", "label", settings="tuned", con=installed, **split)
        found = installed.execute(call("cross_validate", "rows", "label", settings="tuned", **split))
        assert_same(dicts(found), dicts(expected), 1e-6)

    @pytest.mark.thorough
    def test_the_columns_that_the_model_reads_must_be_there(self, installed):
        installed.execute(
            f"CREATE TABLE rows AS {dated_rows(installed)}; CREATE VIEW few AS SELECT hue, label FROM rows"
        )
        nbsql.tune("rows", "label", features=["x", "hue"], con=installed).save("tuned")
        with pytest.raises(nbsql.NbsqlError, match='There is no column "x"'):
            nbsql.cross_validate("few", "label", settings="tuned", con=installed)
        with pytest.raises(Exception, match='There is no column "x"'):
            installed.execute(call("cross_validate", "few", "label", settings="tuned")).fetchall()

    @pytest.mark.engines
    @pytest.mark.thorough
    def test_other_engines_agree(self, remote, con):
        model = nbsql.tune(dated_rows(con), "label", features=["x", "hue"], con=con)
        options = {"settings": model, "split_time": "paid_on", "period": "quarter"}
        assert_same(
            *(dicts(nbsql.cross_validate(dated_rows(c), "label", con=c, **options)) for c in (remote, con)), 1e-6
        )
