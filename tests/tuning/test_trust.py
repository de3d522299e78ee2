"""What tuning claims is what its model scores, though rows are copied, dated, or several to an entity."""

import numpy as np
import pandas as pd
import pytest
from drivers import limit_tuning

import nbsql

START = pd.Timestamp("2025-01-01")

pytestmark = pytest.mark.slow


def noisy(size, seed, odds=0):
    """The best accuracy is about 0.74."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(size, 4))).add_prefix("x")
    return rows.assign(label=rng.random(size) < 1 / (1 + np.exp(-1.5 * rows.x0 - odds)))


def dated(days, seed, odds=0):
    at = START + pd.to_timedelta(days, "D")
    return noisy(len(days), seed, odds).assign(at=at, campaign=[f"c{day // 9}" for day in days])


def visits(size, seed):
    rng = np.random.default_rng(seed)
    patient = np.arange(size) // 8
    own = rng.normal(size=(size, 4))[patient]
    rows = pd.DataFrame(own[:, :3] + rng.normal(size=(size, 3)) / 100).add_prefix("x")
    return rows.assign(patient=patient + 1000 * seed, label=2 * own[:, 0] + 2 * own[:, 3] > 0)


def scores(model, new):
    """(accuracy, log loss) as claimed and on new rows, and how the claim was validated."""
    [(how, accuracy, loss)] = model.info().select("validation, validated_accuracy, validated_log_loss").fetchall()
    return (accuracy, loss), model.evaluate(new).select("accuracy, log_loss").fetchall()[0], how


class TestCopies:
    @pytest.mark.parametrize("ids", [{}, {"line": range(1600), "stamp": [f"{n * 7919:08x}" for n in range(1600)]}])
    def test_they_count_once(self, tune, ids):
        rows = pd.concat([noisy(400, 0)] * 4, ignore_index=True)
        model, _ = tune(rows.assign(**ids))
        claimed, real, how = scores(model, noisy(4000, 1))
        assert claimed == pytest.approx(real, abs=0.06) and real[0] > 0.7
        assert how == "5-fold cross-validation on 400 rows, without 1,200 copies of rows"

    def test_copies_of_a_text(self, tune):
        rng = np.random.default_rng(0)
        texts = [" ".join(rng.choice([f"w{n}" for n in range(500)], 6)) for _ in range(200)]
        rows = pd.DataFrame({"id": range(800), "text": texts * 4, "label": [0, 1] * 400})
        assert scores(tune(rows, kinds={"text": "multinomial"})[0], rows)[0][0] < 0.62

    @pytest.mark.thorough
    def test_a_class_that_was_oversampled_keeps_its_share(self, tune):
        rows = noisy(900, 0, odds=-3)
        model, _ = tune(pd.concat([rows, *[rows[rows.label]] * 8]))
        new = noisy(4000, 1, odds=-3)
        claimed, real, _ = scores(model, pd.concat([new, *[new[new.label]] * 8]))
        assert claimed == pytest.approx(real, abs=0.07) and real[0] > 0.68

    @pytest.mark.thorough
    def test_rows_that_repeat_by_chance_are_no_copies(self, tune):
        rng = np.random.default_rng(0)
        shop, open_late = rng.integers(0, 150, 1500), rng.random(1500) < 0.5
        rows = pd.DataFrame({"shop": [f"shop {chr(400 + n)}" for n in shop], "late": open_late, "label": shop % 3})
        claimed, real, _ = scores(tune(rows)[0], rows)
        assert min(claimed[0], real[0]) > 0.98


class TestTime:
    def test_a_bad_week_says_nothing_of_later_rows(self, tune, recwarn):
        days = np.random.default_rng(0).integers(0, 270, 2000)
        rows = dated(days, 1, odds=6 * (days >= 263) - 1.5)
        rows.loc[5, "at"] = pd.Timestamp("1970-01-01")
        expiry = START + pd.to_timedelta(np.random.default_rng(3).integers(400, 2000, 5000), "D")
        model, _ = tune(rows.assign(expiry=expiry[:2000]))
        new = dated(np.arange(3000) % 90 + 270, 2, odds=-1.5).assign(expiry=expiry[2000:])
        ideal = scores(nbsql.tune(noisy(2000, 1, odds=-1.5), "label"), new)[1]
        assert scores(model, new)[1][1] < ideal[1] + 0.025
        assert not {"at", "at (month)", "at (bell curve)", "at (16 bins)"} & set(model.features)
        assert not any('"at"' in str(warning.message) for warning in recwarn)

    @pytest.mark.parametrize("size", [1500, 4000])
    @pytest.mark.thorough
    def test_a_worse_score_on_the_latest_rows_is_the_one_reported(self, tune, size):
        days = np.arange(size) % 250
        rows = dated(days, 0)
        rows["x1"] += np.where(days < 200, 3 * rows.label, 3 * np.random.default_rng(1).integers(0, 2, size))
        model, _ = tune(rows)
        claimed, _, how = scores(model, rows)
        assert how == f"the latest {size // 5} rows by at" and how in repr(model) and claimed[0] < 0.7

    @pytest.mark.thorough
    def test_a_lasting_change_and_a_yearly_cycle_are_used(self, tune):
        def make(days, seed):
            summer = (START + pd.to_timedelta(days, "D")).month.isin([6, 7, 8])
            return dated(days, seed, odds=3 * summer + 2 * (days > 600) - 2).drop(columns="campaign")

        rows, new = make(np.arange(3000) % 1095, 0), make(np.arange(3000) % 365 + 1095, 1)
        model, _ = tune(rows)
        assert {"at (month)", "at (4 bins)"} <= set(model.features)
        assert scores(model, new)[1][1] < scores(nbsql.tune(rows, "label", exclude="at"), new)[1][1] - 0.04

    @pytest.mark.parametrize("options", [{}, {"split_time": "at"}])
    @pytest.mark.thorough
    def test_a_class_that_began_lately_is_learnt(self, tune, options):
        def make(days, seed):
            rng = np.random.default_rng(seed)
            team = rng.integers(0, np.where(days > 280, 3, 2))
            topic = np.where(rng.random(len(days)) < 0.9, team, rng.integers(0, 3, len(days)))
            return pd.DataFrame({"at": START + pd.to_timedelta(days, "D"), "topic": topic.astype(str), "label": team})

        model, _ = tune(make(np.arange(1500) % 320, 0), **options)
        assert scores(model, make(np.arange(900) + 400, 1))[1][0] > 0.9

    @pytest.mark.thorough
    def test_split_time_may_be_a_number_that_is_no_feature(self, tune):
        model, _ = tune(noisy(500, 0).assign(week=np.arange(500) // 10), split_time="WEEK", exclude="week")
        assert scores(model, noisy(50, 1))[2] == "the latest 100 rows by WEEK"

    @pytest.mark.thorough
    def test_a_date_of_birth_is_a_number_like_any_other(self, tune):
        def make(seed):
            days = np.random.default_rng(seed).integers(0, 9000, 1500)
            return noisy(1500, seed + 2, odds=4 * (days // 1100 % 2) - 2).assign(dob=START - pd.to_timedelta(days, "D"))

        model, _ = tune(make(0))
        assert "dob (16 bins)" in model.features and "dob" not in scores(model, make(1))[2]

    @pytest.mark.thorough
    def test_a_large_source_is_weighed_by_the_counts_of_its_earlier_rows(self, monkeypatch):
        def make(size, start, seed):
            rng = np.random.default_rng(seed)
            shop, days = rng.integers(0, 6000, size), rng.integers(start, start + 300, size)
            return dated(days, seed + 2, odds=5 * (shop % 2) - 2.5).assign(shop=[f"s{n}" for n in shop])

        limit_tuning(monkeypatch, sample_rows=4000)
        claimed, real, how = scores(nbsql.tune(make(80_000, 0, 0), "label"), make(5000, 300, 1))
        assert real[0] > 0.84 and claimed == pytest.approx(real, abs=0.06) and how.startswith("the latest")


class TestEntities:
    @pytest.mark.parametrize("size", [1600, 4000])
    def test_split_by_gives_the_score_on_new_ones(self, tune, size):
        model, said = tune(visits(size, 0), split_by="patient")
        claimed, real, how = scores(model, visits(8000, 1).drop(columns="patient"))
        assert claimed == pytest.approx(real, abs=0.08) and real[0] > 0.7
        assert how.endswith("split by patient") and "looks like" not in said

    @pytest.mark.parametrize("name", ["patient", "Nr"])
    def test_a_key_is_named(self, tune, name):
        rows = visits(1000, 0).rename(columns={"patient": name})
        rows = rows.assign(age=np.random.default_rng(0).integers(18, 90, 1000)).assign(band=lambda rows: rows.age // 5)
        said = tune(rows)[1]
        assert f'"{name}" looks like the key' in said and "split_by" in said and '"age"' not in said

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"split_by": "same"}, "at least two different values"),
            ({"split_time": "same"}, "at least two different values"),
            ({"split_by": "none"}, "at least two different values"),
            ({"split_by": "patient", "split_time": "visit"}, "all span the same times"),
            ({"split_by": "label"}, "named as both split_by and label"),
            ({"split_by": "patent"}, "patient"),
            ({"split_time": "word"}, "must hold times"),
        ],
    )
    def test_refusals(self, tune, options, message):
        with pytest.raises(Exception, match=message):
            tune(visits(80, 0).assign(same=1, word="soon", none=np.nan, visit=np.arange(80) % 8), **options)

    def test_two_are_enough(self, tune):
        rows = noisy(400, 0).assign(label=lambda rows: (rows.x0 > 0) ^ (rows.x1 > 0), site=["a", "b"] * 200)
        claimed, _, how = scores(tune(rows, split_by="site")[0], rows)
        assert claimed[0] > 0.8 and how.startswith("2-fold")


def test_a_leak_is_kept_and_named(tune):
    rows = noisy(1500, 0, odds=-4)
    rng = np.random.default_rng(1)
    rows = rows.assign(
        refund=np.where(rows.label, rng.gamma(2, 20, 1500), np.nan), state=np.where(rows.label, "b", "a")
    )
    model, said = tune(rows.assign(mostly=rows.label ^ (rng.random(1500) < 0.05)))
    assert '"refund" predicts' in said and '"state" predicts' in said and said.count("leak") == 2
    assert "leak" in repr(model) and scores(model, rows.assign(mostly=False))[1][0] == 1
