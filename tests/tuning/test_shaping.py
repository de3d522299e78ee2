"""What `plain` and `monotone` promise of a tuned model, and how the default one is kept simple."""

import re

import by_hand
import numpy as np
import pandas as pd
import pytest
from drivers import assert_same, call, dicts, probabilities
from sklearn.metrics import roc_auc_score

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
TOWNS = [f"town {i}" for i in range(150)]


def applicants(size, seed=0):
    """`chance` is each one's true probability of being bad."""
    draw = np.random.default_rng(seed)
    rows = pd.DataFrame({"id": np.arange(size), "debt": draw.gamma(2, 1500, size).round(2)})
    rows["age"], rows["noise"] = draw.integers(18, 70, size), draw.normal(size=size)
    rows["income"] = draw.lognormal(10.1, 0.5, size).round()
    rows["home"] = draw.choice(["rent", "own", "parents"], size, p=[0.5, 0.4, 0.1])
    rows["town"] = np.where(draw.random(size) < 0.7, draw.choice(["Ayr", "Bath"], size), draw.choice(TOWNS, size))
    words = [*(f"word{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij"), *["arrears"] * 4]
    rows["note"] = [" ".join(draw.choice(words, 6)) for _ in range(size)]
    odds = 1.5 * (rows["debt"] > 5000) + rows["debt"] / 6000 - np.log(rows["income"] / 25000) - 2.5
    odds += 1.2 * (rows["age"] <= 25) + 0.8 * (rows["home"] == "rent") + 1.0 * rows["town"].isin(TOWNS)
    rows["chance"] = 1 / (1 + np.exp(-odds - 2 * rows["note"].str.contains("arrears")))
    rows.loc[draw.random(size) < 0.05, "income"] = np.nan
    return rows.assign(label=np.where(draw.random(size) < rows["chance"], "bad", "good"))


ROWS, NEW = applicants(4000), applicants(1500, 1)
OPTIONS = {"exclude": ["id", "chance"], "monotone": {"debt": "bad", "income": "good"}}


@pytest.fixture(scope="module")
def plain(duck):
    return nbsql.tune(ROWS, "label", plain=True, con=duck, **OPTIONS)


@pytest.fixture(scope="module")
def default(duck):
    return nbsql.tune(ROWS, "label", con=duck, **OPTIONS)


def bands(model):
    return model.scorecard().aggregate("term, band, any_value(high) AS high, sum(n) AS n", "term, band").df()


def scores(model, rows):
    return model.predict(rows, score="bad", keep=[]).df()["score"].to_numpy()


def test_a_plain_model_has_one_term_of_few_round_bands_for_each_useful_column(plain):
    found = bands(plain)
    assert set(found["term"]) == {"(base)", "age", "debt", "home", "income", "note", "town"}
    assert set(plain.features) == set(found["term"]) - {"(base)"}
    assert found[found["term"] != "note"].groupby("term").size().max() <= 8
    numbers = found[found["term"].isin(["age", "debt", "income"])]
    assert numbers["n"].min() >= 0.03 * len(ROWS)
    assert all(re.fullmatch(r"\d\d5?0*", f"{edge:g}") for edge in numbers["high"].dropna())
    assert {25, 5000} <= set(numbers["high"]) and "income is missing" in set(numbers["band"])
    assert set(found[found["term"] == "town"]["band"]) == {"Ayr", "Bath", "(other)"}
    words = set(found[found["term"] == "note"]["band"])
    assert "arrears" in words and len(words) < 10


def test_it_is_nearly_as_good_as_the_truth_and_says_so(plain):
    is_bad = NEW["label"] == "bad"
    real = roc_auc_score(is_bad, scores(plain, NEW))
    assert real > roc_auc_score(is_bad, NEW["chance"]) - 0.015
    assert plain.info().df()["validated_roc_auc"][0] == pytest.approx(real, abs=0.04)


def test_bands_that_were_cut_to_fit_noise_claim_nothing():
    draw = np.random.default_rng(0)
    rows = pd.DataFrame(draw.normal(size=(300, 60))).add_prefix("x").assign(label=draw.integers(0, 2, 300))
    assert nbsql.tune(rows, "label", plain=True).info().df()["validated_roc_auc"][0] < 0.58


def test_bins_is_the_most_bands_and_the_same_model_is_counted_again(duck):
    model = nbsql.tune(ROWS[:1500], "label", plain=True, bins=3, exclude=["id", "chance", "note"], con=duck)
    assert bands(model).groupby("term").size().max() == 3
    again = nbsql.train(ROWS, "label", settings=model, con=duck)
    assert_same(dicts(model.update(ROWS[1500:]).scorecard()), dicts(again.scorecard()))


@pytest.mark.parametrize("name", ["plain", "default"])
def test_a_tuned_scorecard_adds_up_by_hand(request, name, duck, tmp_path):
    model, rows = request.getfixturevalue(name), NEW[:60].assign(town=["Nowhere", *NEW["town"][1:60]])
    model.scorecard(into=tmp_path / "card.parquet")
    duck.from_df(rows).to_view("applicants")
    found = by_hand.probabilities(duck, tmp_path / "card.parquet", "applicants", dicts(duck.table("applicants")))
    assert found == pytest.approx(probabilities(dicts(model.predict_proba(rows, keep="id"))), abs=1e-9)


@pytest.mark.parametrize("name", ["plain", "default"])
def test_more_debt_or_less_income_never_helps(request, name):
    tuned, contrary = request.getfixturevalue(name), NEW.assign(label=np.where(NEW["debt"] < 2500, "bad", "good"))
    for model in (tuned, tuned.update(contrary).forget(ROWS[:3900])):
        usual = scores(model, NEW)
        for worse in (NEW.assign(debt=NEW["debt"] + 500), NEW.assign(income=NEW["income"] / 1.1)):
            change = scores(model, worse) - usual
            assert change.min() >= -1e-12 and (change.max() > 0 or model is not tuned)


def test_a_direction_that_the_rows_contradict_gives_a_flat_term_and_a_caution(tune):
    model, said = tune(ROWS[:1200][["debt", "home", "label"]], monotone={"debt": "good"})
    assert 'Column "debt" was to make "good" likelier as it grows, but the rows contradict that' in said
    assert model.scorecard().filter("term = 'debt'").select("points").fetchall() == [(0,), (0,)]


def test_a_plain_models_reasons_are_its_lines(plain):
    lines = dicts(plain.scorecard().filter("class_label = 'bad' AND points > 0"))
    wording = {"category": "{term} = {band}", "tokens": '{term} has "{band}"'}
    said = {wording.get(line["reading"], "{band}").format(**line) for line in lines}
    given = {
        reason for (own,) in plain.predict(NEW, score="bad", reasons=4).select("reasons").fetchall() for reason in own
    }
    assert given <= said and {"town = (other)", "age ≤ 25", 'note has "arrears"'} <= given


def test_a_default_models_reasons_name_a_few_round_ranges(default):
    given = {reason for (own,) in default.predict(NEW, reasons=4).select("reasons").fetchall() for reason in own}
    for column in ("age", "debt"):
        own = {reason for reason in given if column in reason and "&" not in reason}
        assert 1 < len(own) <= 4
        assert all(re.fullmatch(rf"(\d\d0* < )?{column} [≤>] \d\d0*", reason) for reason in own)


def test_every_range_of_a_default_model_can_be_overridden(default):
    ranges = default.scorecard().filter("reading = 'range'").df()
    assert len(default.override(ranges).scorecard().filter("overridden").fetchall()) == len(ranges) > 32


def test_an_interaction_is_kept_only_where_it_is_needed_and_is_one_reason():
    draw = np.random.default_rng(0)
    rows = pd.DataFrame(draw.integers(0, 2, (1500, 6))).add_prefix("x")
    additive = nbsql.tune(rows.assign(label=rows.sum(axis=1) + draw.logistic(size=1500) > 3), "label")
    assert not additive.scorecard().filter("reading = 'interaction'").fetchall()
    crossed = nbsql.tune(rows.assign(label=(rows["x0"] != rows["x1"]) != (draw.random(1500) < 0.1)), "label")
    [(reasons,)] = crossed.predict(dict.fromkeys(rows, 0) | {"x0": 1}, reasons=1).select("reasons").fetchall()
    assert {"x0 > 0", "x1 ≤ 0"} <= set(reasons[0].split(" & "))


@pytest.mark.slow
def test_cross_validation_tunes_each_fold_under_the_same_constraints(duck):
    rows = ROWS[:900][["debt", "age", "label"]]
    model = nbsql.tune(rows, "label", plain=True, bins=2, monotone={"debt": "good"}, con=duck)
    found = nbsql.cross_predict(rows, "label", settings=model, folds=2, con=duck)
    assert found.aggregate("count(DISTINCT probability)").fetchall() == [(4,)]  # two bands of age in each fold


@pytest.mark.slow
def test_sql_gives_the_same_plain_model(duck, plain):
    duck.from_df(ROWS).to_view("to_shape")
    duck.execute(f"CREATE OR REPLACE TABLE shaped AS {call('tune', 'to_shape', 'label', plain=True, **OPTIONS)}")
    assert_same(dicts(duck.execute(call("scorecard", "shaped"))), dicts(plain.scorecard()))


def test_a_new_category_gets_a_line_once_it_is_common_enough(plain):
    def homes(rows):
        lines = plain.update(NEW[:rows].assign(home="boat", label="bad")).scorecard()
        return {line["band"]: line for line in dicts(lines.filter("term = 'home' AND class_label = 'bad'"))}

    assert "(other)" not in homes(5)
    assert homes(200)["(other)"]["pooled"] == ["boat"] and homes(200)["(other)"]["points"] > 1


def test_a_time_is_read_by_its_months_or_cut_at_a_round_date(con):
    days = "SELECT DATE '1950-01-01' + i::INT * 4 AS born, hash(i) % 100 < {} AS label FROM range(3000) AS t(i)"
    seasonal = days.format("CASE WHEN month(born) IN (1, 7, 12) THEN 80 ELSE 30 END")
    found = nbsql.tune(seasonal, "label", plain=True, con=con).predict(seasonal, reasons=1).select("unnest(reasons)")
    assert {("born in July",), ("born in (other)",)} <= set(found.fetchall())
    stepped = nbsql.tune(days.format("CASE WHEN born > '1970-01-20' THEN 80 ELSE 30 END"), "label", plain=True, con=con)
    assert "born > 1970-01-01" in set(bands(stepped)["band"])


def test_a_rare_but_telling_count_and_a_boolean_get_their_bands():
    rows = ROWS[:2400][["income", "label"]].assign(bankruptcies=0, owns=ROWS["home"] != "rent")
    rows.loc[::55, ["bankruptcies", "label"]] = 1, "bad"
    model = nbsql.tune(rows, "label", plain=True, bins=2, monotone={"owns": "good"})
    assert {"bankruptcies > 0", "owns = true"} < set(bands(model)["band"]) and "income" in model.features
