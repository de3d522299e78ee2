"""tune finds what the textbook model misses, keeps to its options, and returns an ordinary model."""

import math

import drivers
import duckdb
import numpy as np
import pandas as pd
import pytest
from drivers import force_wide_plan, limit_tuning
from tables import ODD, shop, simple

import nbsql
from nbsql.render import macros


def measure(model, rows):
    return model.evaluate(rows).df().iloc[0]


def probabilities(model, rows):
    return model.predict_proba(rows, keep=[]).df()["probability"].to_numpy()


def settings(model, part):
    return {(name, value): n for own, name, value, n in model._classifier.counts.outline.settings if own == part}


def used(model):
    return {column for _, column in settings(model, "column")}


@pytest.fixture(scope="module")
def rows():
    return shop(3000)


@pytest.fixture(scope="module")
def fresh():
    return shop(3000, seed=1)


@pytest.fixture(scope="module")
def tuned(rows):
    return nbsql.tune(rows, "label", con=duckdb.connect())


@pytest.mark.slow
class TestWhatItLearns:
    def test_it_beats_the_textbook_model(self, tuned, rows, fresh):
        ours, textbook = measure(tuned, fresh), measure(nbsql.train(rows, "label"), fresh)
        assert ours.accuracy > max(0.83, textbook.accuracy + 0.1)
        assert ours.log_loss < textbook.log_loss - 0.2

    def test_it_finds_the_xor_the_text_and_the_weekday(self, tuned):
        assert tuned.features["a & b"] == "interaction"
        assert any("day (weekday)" in name for name in tuned.features)
        assert any(name.startswith("note (") for name in tuned.features)

    def test_ids_and_constants_are_dropped_and_not_needed_to_score(self, tuned, fresh):
        assert not used(tuned) & {"id", "code", "same"}
        assert len(tuned.predict(fresh.drop(columns=["id", "code", "same"])).fetchall()) == len(fresh)
        for line in ("code (ID), id (ID), same (constant)", "as text     note", "log loss"):
            assert line in repr(tuned)

    def test_probabilities_are_calibrated(self, tuned, fresh):
        scored = tuned.predict(fresh).df()
        by_confidence = scored.assign(right=scored.prediction == scored.label).groupby(pd.qcut(scored.probability, 4))
        assert by_confidence.right.mean().to_numpy() == pytest.approx(by_confidence.probability.mean(), abs=0.05)

    def test_info_keeps_the_validated_scores(self, tuned, rows, fresh):
        info, real = tuned.info().df().iloc[0], measure(tuned, fresh)
        assert (info.label, info.classes, info.features, info.n) == ("label", 2, len(tuned.features), 3000)
        assert info.validation == "the latest 601 rows by day"
        assert (info.validated_accuracy, info.validated_log_loss) == pytest.approx(
            (real.accuracy, real.log_loss), abs=0.06
        )
        updated = tuned.update(fresh[:10]).info().df().iloc[0]
        assert updated.validated_accuracy == info.validated_accuracy and updated.model_id != info.model_id

    def test_numbers_that_mislead_alone_and_tell_together(self):
        def make(size, seed):
            rng = np.random.default_rng(seed)
            side, bulk = rng.choice([-1, 1], (size, 1)), rng.normal(50, 10, (size, 1))
            parts = bulk + 0.3 * side * [1, -1, 1, -1, 0, 0] + rng.normal(0, 0.4, (size, 6))
            return pd.DataFrame(parts).add_prefix("m").assign(label=side)

        model = nbsql.tune(make(150, 0), "label")
        assert "projection" in model.features.values() and measure(model, make(2000, 1)).accuracy > 0.9

    @pytest.mark.thorough
    def test_a_rule_of_many_columns(self):
        def make(size, seed):
            x = np.random.default_rng(seed).random((size, 8))
            rule = (x[:, :5] > 0.25).all(1) | (x[:, 3:] < 0.7).all(1)
            return pd.DataFrame(x).add_prefix("x").assign(label=rule)

        model, new = nbsql.tune(make(4000, 0), "label"), make(3000, 1)
        assert "grid" in model.features.values() and measure(model, new).accuracy > 0.94
        row = new.iloc[0]
        for text in model.explain(new[:1]).filter("feature LIKE 'grid%'").df().value:
            for name, sign, edge in map(str.split, text.split(" & ")):
                assert (row[name] <= float(edge)) == (sign == "<=")

    def test_noise_is_not_mistaken_for_signal(self):
        rng = np.random.default_rng(0)
        train, test = (
            pd.DataFrame(rng.normal(size=(n, 8))).add_prefix("x").assign(label=rng.integers(0, 2, n))
            for n in (400, 2000)
        )
        assert measure(nbsql.tune(train, "label"), test).log_loss < math.log(2) + 0.03

    @pytest.mark.thorough
    def test_one_weight_calibrates_more_weak_features_than_can_be_weighed(self):
        rng = np.random.default_rng(0)
        label = rng.integers(0, 2, 300)
        weak = rng.random((300, 100)) < 0.45 + 0.1 * label[:, None]
        rows = pd.DataFrame(np.hstack([weak, weak])).add_prefix("x").assign(label=label)
        [weight] = set(settings(nbsql.tune(rows, "label"), "weight").values())
        assert 0.2 < weight < 0.55

    def test_the_textbook_model_stands_when_nothing_beats_it(self):
        rng = np.random.default_rng(0)
        label = np.arange(60) % 2
        apart = pd.DataFrame({"x": 50 * label + rng.normal(size=60), "label": label})
        model = nbsql.tune(apart, "label")
        assert model.features == {"x": "gaussian"}
        assert "nothing beat it" in repr(model) and not settings(model, "bias")


@pytest.mark.slow
class TestAnOrdinaryModel:
    def test_settings_recounts_it(self, tuned, rows, fresh):
        again = nbsql.train(rows, "label", settings=tuned)
        assert probabilities(again, fresh[:50]) == pytest.approx(probabilities(tuned, fresh[:50]))

    def test_update_merge_and_forget(self, tuned, fresh):
        batch, probe = fresh[:300], fresh[-50:]
        updated, merged = tuned.update(batch), nbsql.merge(tuned, nbsql.train(batch, "label", settings=tuned))
        assert probabilities(updated, probe) == pytest.approx(probabilities(merged, probe))
        assert probabilities(updated, probe) != pytest.approx(probabilities(tuned, probe))
        assert probabilities(updated.forget(batch), probe) == pytest.approx(probabilities(tuned, probe))

    def test_both_plans_agree_after_saving(self, tuned, fresh, tmp_path, monkeypatch):
        assert macros().fits_wide(tuned._classifier.counts.outline)
        force_wide_plan(monkeypatch)
        compiled = probabilities(tuned, fresh[:50])
        tuned.save(tmp_path / "model.parquet")
        monkeypatch.setattr(macros(), "fits_wide", lambda spec: False)
        assert probabilities(nbsql.load(tmp_path / "model.parquet"), fresh[:50]) == pytest.approx(compiled)

    def test_explanations_add_up(self, tuned, fresh):
        p = tuned.predict(fresh[:20]).df().probability
        total = tuned.explain(fresh[:20]).df().groupby("id").contribution.sum()
        assert total.to_numpy() == pytest.approx(np.log(p / (1 - p)))


@pytest.mark.slow
def test_a_reading_of_text_must_be_worth_its_rows(monkeypatch):
    """Only the order of "not" and "good" tells the classes apart, and another word hints at them."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=600)
    hint = np.where(random.random(600) < 0.7, y, 1 - y)
    filler = [" ".join(f"w{word}" for word in row) for row in random.integers(300, size=(600, 6))]
    text = [f"{words} hint{h} {'not good' if k else 'good not'}" for words, h, k in zip(filler, hint, y, strict=True)]
    rows = pd.DataFrame({"text": text, "label": y})
    assert nbsql.tune(rows, "label", progress=False).evaluate(rows).df().accuracy[0] > 0.99
    limit_tuning(monkeypatch, price_of_a_row=1e3)
    assert all("(words" in name for name in nbsql.tune(rows, "label", progress=False).features)


@pytest.mark.slow
def test_a_text_is_kept_when_it_takes_several_rounds_to_drop_the_surplus(monkeypatch):
    """Each class favours other words. Every round that drops a feature has a higher loss than the one before."""
    random = np.random.default_rng(0)
    y = random.integers(4, size=600)
    words = [" ".join(f"w{word}" for word in (random.zipf(1.3, 8) + 7 * k) % 300) for k in y]
    text = [f"{start} {'not good' if k % 2 else 'good not'}" for start, k in zip(words, y, strict=True)]
    limit_tuning(monkeypatch, price_of_a_row=1e3, text_features=1)
    [kept] = nbsql.tune(pd.DataFrame({"text": text, "label": y}), "label").features
    assert kept.startswith("text (words")


class TestLargeSources:
    @pytest.fixture(autouse=True)
    def small_sample(self, monkeypatch):
        limit_tuning(monkeypatch, sample_rows=3000)

    @pytest.mark.slow
    def test_the_seed_alone_decides_and_the_connection_is_left_alone(self, tmp_path):
        simple(20_000).to_parquet(tmp_path / "rows.parquet", row_group_size=2000)
        found = []
        for threads, seed in ((1, 0), (4, 0), (4, 1)):
            with duckdb.connect(config={"threads": threads}) as con:
                state = "SELECT name, value FROM duckdb_settings() UNION ALL SELECT name, '' FROM (SHOW ALL TABLES)"
                before = con.sql(state).fetchall()
                model = nbsql.tune(tmp_path / "rows.parquet", "label", con=con, seed=seed)
                assert "out of 20,000" in repr(model) and "from 20,000 rows" in repr(model)
                found.append(settings(model, "weight") | settings(model, "bias"))
                assert con.sql(state).fetchall() == before
        assert found[0] == found[1]
        assert found[0] != pytest.approx(found[2], abs=1e-3)

    @pytest.mark.thorough
    def test_a_rare_class_and_a_column_too_fine_for_the_sample(self):
        def make(rows, seed):
            rng = np.random.default_rng(seed)
            shop, rare = rng.integers(0, 20_000, rows), rng.random(rows) < 0.003
            x = rng.normal(size=rows) + 2.5 * rare
            label = np.where(rare, "rare", np.where((shop % 2 == 0) ^ (rng.random(rows) < 0.1), "even", "odd"))
            return pd.DataFrame({"shop": [f"s{n}" for n in shop], "x": x, "y": x, "z": x, "label": label})

        model, test = nbsql.tune(make(150_000, 0), "label"), make(50_000, 1)
        assert measure(model, test).accuracy > 0.85
        expected = model.predict_proba(test).filter("class_label = 'rare'").df().probability.mean()
        assert expected == pytest.approx(0.003, rel=0.3)

    @pytest.mark.engines
    def test_other_engines(self, remote):
        rows = "SELECT i AS id, i % 2 AS a, i % 7 AS b, (i % 2 + i % 7) % 2 AS label FROM "
        rows += drivers.numbers(remote, 10000)
        model = nbsql.tune(rows, "label", con=remote)
        assert "interaction" in model.features.values() and "id" not in used(model)
        assert drivers.dicts(model.evaluate(rows))[0]["accuracy"] == 1


@pytest.mark.slow
class TestOptions:
    def test_fixed_options_are_kept(self):
        fixed = {
            "alpha": 0.5,
            "prior_alpha": 2,
            "var_smoothing": 0.1,
            "bins": 3,
            "ngrams": 2,
            "token_pattern": "[a-z]+",
        }
        kinds = {"x": "gaussian", "twin": "binned", "note": "bernoulli"}
        priors = {"yes": 0.25, "no": 0.75}
        model = nbsql.tune(shop(600), "label", exclude="day", kinds=kinds, priors=priors, **fixed)
        assert "interaction" in model.features.values() and "day" not in used(model)
        for name in ("alpha", "prior_alpha", "var_smoothing"):
            assert settings(model, name) == {("", ""): fixed[name]}
        assert settings(model, "prior") == {("", key): p for key, p in priors.items()}
        for feature in model._classifier.counts.outline.features:
            assert feature.kind == kinds.get(feature.column, feature.kind)
            assert len(feature.edges) <= 2
        tokens = [feature for feature in model._classifier.counts.outline.features if feature.reads == "tokens"]
        assert {(feature.ngrams, feature.token_pattern) for feature in tokens} == {(2, "[a-z]+")}

    @pytest.mark.thorough
    def test_groups_share_settings_and_keep_their_own_counts(self):
        def make(seed):
            rows = simple(900, seed).assign(region=["north", "south", None] * 300)
            rows.loc[rows.region == "south", "label"] = 2 - rows.label
            return rows[rows.region.notna() | (rows.label != 1)]

        model = nbsql.tune(make(0), "label", by="region")
        assert settings(model, "bias")
        assert measure(model, make(1)).log_loss < measure(nbsql.train(make(0), "label", by="region"), make(1)).log_loss

    def test_weights_count_and_zero_equals_no_row(self):
        rows = simple(400).assign(w=lambda rows: np.where(rows.label == 0, 50.0, 10.0))
        model = nbsql.tune(pd.concat([rows, rows.assign(label=7, w=0)]), "label", weight="w")
        test = simple(3000, 1)
        shares = model.predict_proba(test).df().merge(rows.groupby("label", as_index=False).w.first(), on="label")
        zero = shares[shares.class_label == 0]
        assert model.classes == [0, 1, 2]
        assert np.average(zero.probability, weights=zero.w) == pytest.approx(5 / 7, abs=0.04)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"settings": "model.parquet"}, "pass settings to train"),
            ({"alpha": 0}, "alpha above 0"),
            ({"seed": -1}, "seed must be"),
            ({"sede": 1}, 'Did you mean "seed"'),
            ({"features": ["nope"]}, 'no column "nope"'),
        ],
    )
    def test_refusals(self, options, message):
        with pytest.raises(nbsql.NbsqlError, match=message):
            nbsql.tune(simple(20), "label", **options)

    def test_progress_goes_to_standard_error_only_when_wanted(self, capsys):
        nbsql.tune(simple(5), "label")
        assert capsys.readouterr() == ("", "")
        nbsql.tune(simple(40)[["colour", "label"]], "label", progress=True)
        out, err = capsys.readouterr()
        assert not out and "Weighing features" in err and "log loss" in err


@pytest.mark.slow
class TestAwkwardData:
    @pytest.mark.parametrize(
        ("rows", "reason"), [(simple(6), "fewer than 10"), (simple(50).assign(label=1), "one class")]
    )
    def test_too_little_to_tune(self, rows, reason):
        model = nbsql.tune(rows, "label")
        assert reason in repr(model) and model.features == nbsql.train(rows, "label").features

    def test_nothing_but_an_id_gives_the_prior(self, con):
        rows = "SELECT md5(i::VARCHAR) AS id, i % 4 = 0 AS label FROM range(100) t(i)"
        model = nbsql.tune(rows, "label", con=con)
        assert model.predict(rows).df().probability.to_numpy() == pytest.approx(0.75, abs=0.01)
        assert len(model._classifier.counts.table.arrow) < 20

    @pytest.mark.thorough
    def test_odd_names_and_types(self, con):
        model = nbsql.tune(ODD, "THE LABEL", con=con)
        assert model.classes == ["z", "tag", "lone", "a"]
        assert measure(model, ODD).accuracy > 0.97
        assert not used(model) & {"nothing", "blank", "empty", "key"}
