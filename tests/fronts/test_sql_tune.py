"""nb_tune: the search in one statement. The steps themselves are tested in tests/tuning."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from drivers import assert_same, call, dicts
from tables import ODD, shop, simple

import nbsql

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


def assert_is_pythons(con, source, **options):
    con.execute(f"CREATE OR REPLACE TABLE tuned AS {call('tune', source, 'label', **options)}")
    model = nbsql.tune(source, "label", con=con, **options)
    model.save("pythons")
    assert_same(dicts(con.table("tuned")), dicts(con.table("pythons")))
    return model


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (900, {}),
        (3000, {"seed": 4}),
        (900, {"by": ["part"], "weight": "w", "split_by": "customer", "exclude": ["day"]}),
    ],
)
def test_it_gives_pythons_model(duck, rows, options):
    more = {"part": np.arange(rows) % 2, "w": np.arange(rows) % 3 + 0.1, "customer": np.arange(rows) // 3}
    duck.from_df(shop(rows).assign(tags=lambda rows: rows.note.str.split(), **more)).to_view("to_tune")
    assert {"interaction", "grid"} & set(assert_is_pythons(duck, "to_tune", **options).features.values())


@pytest.mark.thorough
@pytest.mark.parametrize("dated", [False, True])
def test_it_draws_pythons_sample_from_a_file_or_a_table(duck, tmp_path, dated):
    """The shops are too many for the sample alone, and the table has gaps among its row ids."""
    rng = np.random.default_rng(0)
    shops, x = rng.integers(0, 20_000, 130_000), rng.normal(size=130_000)
    rows = pd.DataFrame({"shop": [f"s{n}" for n in shops], "x": x, "label": x + 3 * (shops % 2) > 1.5})
    if dated:
        rows["at"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 300, len(rows)), "D")
    duck.execute("CREATE OR REPLACE TABLE shops AS FROM rows")
    duck.execute("DELETE FROM shops WHERE x > 2")
    duck.table("shops").to_parquet(str(tmp_path / "shops.parquet"))
    from_file = assert_is_pythons(duck, str(tmp_path / "shops.parquet"))
    assert (
        assert_is_pythons(duck, "shops").info().df().validated_log_loss[0]
        == from_file.info().df().validated_log_loss[0]
    )
    assert "out of" in repr(from_file) and "shop" in from_file.features


def test_no_join_holds_the_source_in_memory(duck, tmp_path):
    """A join holds its second input, and streams its first."""
    path = str(tmp_path / "rows.parquet")
    duck.sql("SELECT i % 1000 AS shop, i % 3 AS label FROM range(1000000) t(i)").to_parquet(path)
    [(_, plan)] = duck.execute(f"EXPLAIN (FORMAT json) {call('tune', path, 'label')}").fetchall()
    scans, steps = [], [(json.loads(plan)[0], False)]
    for step, is_held in steps:
        is_join = "JOIN" in step["name"] or step["name"] == "CROSS_PRODUCT"
        streams = is_join or step["name"] in ("PROJECTION", "FILTER")
        scans += [is_held] * (step["name"] == "READ_PARQUET")
        steps += [(child, streams and (is_held or i > 0)) for i, child in enumerate(step["children"])]
    assert scans and not any(scans)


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
