"""nb_tune: the search in one statement. The shared steps are tested more closely in tests/tuning."""

import math

import numpy as np
import pandas as pd
import pytest
from drivers import altered, assert_same, call, dicts
from tables import ODD, shop, simple

import nbsql
from nbsql.render import macros

pytestmark = pytest.mark.slow


def tuned(con, rows, label="label", **options):
    (con.sql(rows) if isinstance(rows, str) else con.from_df(rows)).to_view("to_tune")
    con.execute(f"CREATE OR REPLACE TABLE tuned AS {call('tune', 'to_tune', label, **options)}")
    return nbsql.load("tuned", con=con)


def measure(model, rows):
    return model.evaluate(rows).df().iloc[0]


def stored(con, part):
    return {row[:2]: row[2] for row in con.sql(f"SELECT feature, value, n FROM tuned WHERE part = '{part}'").fetchall()}


def used(con):
    return {column for _, column in stored(con, "column")}


@pytest.mark.parametrize(
    ("rows", "how"),
    [(3000, "the latest 601 rows by day"), (900, "5-fold cross-validation on 900 rows, in periods of day")],
)
def test_it_finds_what_python_finds(duck, rows, how):
    training, fresh = shop(rows), shop(4000, seed=1)
    model = tuned(duck, training)
    ours, pythons = measure(model, fresh), measure(nbsql.tune(training, "label", con=duck), fresh)
    assert ours.accuracy > max(0.8, pythons.accuracy - 0.015) and ours.log_loss < pythons.log_loss + 0.02
    assert model.features["a & b"] == "interaction" and not used(duck) & {"id", "code", "same"}
    assert all(any(part in name for name in model.features) for part in ("day (weekday)", "note ("))
    info = model.info().df().iloc[0]
    assert (info.validation, info.n) == (how, rows)
    assert (info.validated_accuracy, info.validated_log_loss) == pytest.approx((ours.accuracy, ours.log_loss), abs=0.05)
    nbsql.train(training, "label", settings=model, con=duck).save("recounted")
    assert_same(dicts(duck.table("tuned")), dicts(duck.table("recounted")))


@pytest.mark.thorough
def test_its_verdict_on_the_textbook_model_is_what_real_models_score(duck):
    """With no other round that can win, the stored scores come from the search's own terms for each kind."""
    rows = shop(400).assign(tags=lambda rows: rows.note.str.split(), w=np.arange(400) % 3 + 1, part=np.arange(400) % 2)
    rows["words"] = rows.note
    options = {
        "features": ["a", "twin", "tags", "words"],
        "kinds": {"words": "bernoulli"},
        "weight": "w",
        "by": ["part"],
    }
    duck.from_df(rows).to_view("to_tune")
    query = altered("tune", "WHERE round <> 0", "WHERE round = -1", source="to_tune", label="label", **options)
    duck.execute(f"CREATE OR REPLACE TABLE tuned AS {query}")

    dealing = """SELECT *, label AS nbsql__class, part::VARCHAR AS nbsql__group, w AS nbsql__weight,
        hash(to_tune) AS nbsql__content FROM to_tune"""
    dealt = f"SELECT {macros().carried_all('')}, nbsql__position % 5 AS fold FROM ({macros().shuffled(dealing, 0)})"
    folds = nbsql.cross_validate(dealt, "label", folds="fold", con=duck, **options).df()
    claimed = [*stored(duck, "validated_accuracy").values(), *stored(duck, "validated_log_loss").values()]
    assert claimed == pytest.approx(np.average(folds[["accuracy", "log_loss"]], 0, folds.n), abs=2e-4)


@pytest.mark.thorough
def test_noise_is_not_mistaken_for_signal(duck):
    rng = np.random.default_rng(0)
    training, test = (
        pd.DataFrame(rng.normal(size=(n, 8))).add_prefix("x").assign(label=rng.integers(0, 2, n)) for n in (400, 2000)
    )
    assert measure(tuned(duck, training), test).log_loss < math.log(2) + 0.03
    assert min(stored(duck, "validated_log_loss").values()) > math.log(2) - 0.02


@pytest.mark.thorough
def test_fixed_options_are_kept(duck):
    fixed = {"alpha": 0.5, "prior_alpha": 2, "var_smoothing": 0.1, "bins": 3, "ngrams": 2, "token_pattern": "[a-z]+"}
    kinds, priors = {"x": "gaussian", "twin": "binned", "note": "bernoulli"}, {"yes": 0.25, "no": 0.75}
    model = tuned(duck, shop(600), exclude="day", kinds=kinds, priors=priors, seed=3, **fixed)
    assert "interaction" in model.features.values() and "day" not in used(duck)
    for name in ("alpha", "prior_alpha", "var_smoothing"):
        assert stored(duck, name) == {("", ""): fixed[name]}
    assert stored(duck, "prior") == {("", key): p for key, p in priors.items()}
    for feature in model._classifier.counts.outline.features:
        assert feature.kind == kinds.get(feature.column, feature.kind) and len(feature.edges) <= 2
    tokens = [feature for feature in model._classifier.counts.outline.features if feature.reads == "tokens"]
    assert {(feature.ngrams, feature.token_pattern) for feature in tokens} == {(2, "[a-z]+")}


@pytest.mark.thorough
def test_a_sample_of_a_large_source_keeps_a_rare_class_in_proportion(duck):
    def make(rows, seed):
        rng = np.random.default_rng(seed)
        rare = rng.random(rows) < 0.004
        x = rng.normal(size=rows) + 2.5 * rare
        return pd.DataFrame({"id": np.arange(rows), "key": rng.random(rows).astype(str), "x": x, "y": x, "label": rare})

    model = tuned(duck, make(120_000, 0))
    assert model.info().df().n[0] == 120_000 and used(duck) <= {"x", "y"}
    assert model.predict_proba(make(50_000, 1)).filter("class_label").df().probability.mean() == pytest.approx(
        0.004, rel=0.2
    )


@pytest.mark.parametrize("rows", [simple(6), simple(50).assign(label=1)], ids=["six rows", "one class"])
@pytest.mark.thorough
def test_too_little_to_tune_gives_the_textbook_model(duck, rows):
    tuned(duck, rows, kinds={"x": "binned"})
    assert_same(
        dicts(duck.table("tuned")), dicts(duck.execute(call("train", "to_tune", "label", kinds={"x": "binned"})))
    )


@pytest.mark.thorough
def test_nothing_but_an_id_gives_the_prior(duck):
    rows = "SELECT md5(i::VARCHAR) AS id, i % 4 = 0 AS label FROM range(100) t(i)"
    assert tuned(duck, rows).predict(rows).df().probability.to_numpy() == pytest.approx(0.75, abs=0.01)
    assert len(duck.table("tuned")) < 20


@pytest.mark.thorough
def test_odd_names_and_types(duck):
    model = tuned(duck, ODD, "THE LABEL")
    assert model.classes == ["z", "tag", "lone", "a"] and measure(model, ODD).accuracy > 0.97
    assert not used(duck) & {"nothing", "blank", "empty", "key"}
