"""Many classes, many columns and large vocabularies, which each take a way of their own to the same scores."""

import numpy as np
import pandas as pd
import pytest
from arrays import categorical, categories, matrix
from drivers import SCORING, assert_same, assert_scores, dicts, each_scenario, force_long_plan, scores, train, trained
from scenarios import BY_NAME
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB

import nbsql
from nbsql.render import macros

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")


def in_small_blocks(monkeypatch):
    """Three classes take two blocks, and a value that any class lacks is sparse."""
    force_long_plan(monkeypatch)
    for own in map(macros, ("duckdb", "postgres", "spark", "trino")):
        small = {"width": 2, "whole": False, "sparse": True}
        monkeypatch.setattr(own, "block_shape", lambda outline, usual=own.block_shape: usual(outline) | small)  # noqa: B023
        monkeypatch.setattr(own, "sparseness", lambda: 1)


@each_scenario
def test_blocks_of_classes_agree(duck, scenario, monkeypatch):
    explained = dicts(trained(duck, scenario.name).explain(SCORING, keep="id"))
    in_small_blocks(monkeypatch)
    model = train(duck, scenario)
    assert_scores(scenario, *scores(model))
    assert_same(dicts(model.explain(SCORING, keep="id")), explained)


@pytest.mark.parametrize("name", ["unsmoothed", "grouped"])
def test_blocks_of_classes_on_other_engines(remote, duck, name, monkeypatch):
    options = {"keep": "id", "score": "Z", "costs": {"a": {"b": 3}}, "reasons": 2}
    expected = dicts(trained(duck, name).predict(SCORING, **options))
    in_small_blocks(monkeypatch)
    model = train(remote, BY_NAME[name])
    assert_scores(BY_NAME[name], *scores(model))
    assert_same(dicts(model.predict(SCORING, **options)), expected)


def test_seventy_classes_equal_scikit_learn(con):
    random = np.random.default_rng(0)
    y = np.arange(1700) % 70
    words = random.zipf(1.3, (1700, 8)) % 400 + y[:, None] * (random.random((1700, 8)) < 0.3)
    rows = pd.DataFrame({"text": [" ".join(f"w{w}" for w in row) for row in words], "x": random.normal(y / 9), "y": y})
    seen, new = rows[:1400], rows[1400:]
    counts = CountVectorizer().fit(seen.text)
    texts = MultinomialNB(fit_prior=False).fit(counts.transform(seen.text), seen.y)
    joint = texts.predict_joint_log_proba(counts.transform(new.text))
    joint += GaussianNB().fit(seen[["x"]], seen.y).predict_joint_log_proba(new[["x"]])
    expected = np.exp(joint - joint.max(1, keepdims=True))
    expected /= expected.sum(1, keepdims=True)

    model = nbsql.train(seen, "y", con=con, kinds={"text": "multinomial"})
    assert matrix(model, new) == pytest.approx(expected, abs=1e-9)
    assert model.predict_proba(new, wide=True, keep=[]).df().to_numpy() == pytest.approx(expected, abs=1e-9)
    assert model.evaluate(new).df().roc_auc[0] == pytest.approx(roc_auc_score(new.y, expected, multi_class="ovr"))
    terms = model.explain(new.reset_index(), keep="index").df().groupby("index")
    assert terms.versus.first().tolist() == np.argsort(joint)[:, -2].tolist()
    assert terms.contribution.sum().to_numpy() == pytest.approx(np.diff(np.sort(joint)[:, -2:]).ravel(), abs=1e-9)


@pytest.mark.parametrize("count", [900, 9000])
def test_equal_rows_get_equal_bits(con, count, monkeypatch):
    force_long_plan(monkeypatch)
    rows = categories(count, 4, 0).assign(z=lambda rows: rows.x0 * 0.1 + rows.x1)
    predicted = categorical(con, rows).predict(rows).df()
    assert predicted.groupby(["x0", "x1", "x2"]).probability.nunique().max() == 1


def test_hundreds_of_numbers_equal_scikit_learn(con):
    random = np.random.default_rng(1)
    y = random.integers(2, size=300)
    x = pd.DataFrame(random.normal(y[:, None] / 20, size=(300, 150)) + 1e3).add_prefix("x")
    expected = GaussianNB(var_smoothing=0).fit(x, y).predict_proba(x)
    spoilt = pd.concat([x.assign(y=y), pd.DataFrame({"x0": [np.inf, np.nan], "y": [0, 1]})])
    priors = dict(enumerate(np.bincount(y) / len(y)))
    model = nbsql.train(spoilt, "y", con=con, var_smoothing=0, priors=priors)
    assert matrix(model, x) == pytest.approx(expected, abs=1e-9)


@each_scenario
@pytest.mark.slow
def test_a_huge_model_agrees(duck, scenario, monkeypatch, tmp_path):
    explained = dicts(trained(duck, scenario.name).explain(SCORING, keep="id"))
    monkeypatch.setattr("nbsql.steps.supply._SMALL", 0)
    monkeypatch.setattr("nbsql.steps.derived._HUGE", 0)
    train(duck, scenario).save(tmp_path / "model.parquet")
    model = nbsql.load(tmp_path / "model.parquet", con=duck)

    def written(verb):
        verb(SCORING, keep="id", into=tmp_path / "out.parquet")
        return dicts(duck.read_parquet(str(tmp_path / "out.parquet")))

    assert_scores(scenario, written(model.predict_proba), written(model.predict))
    assert_same(written(model.explain), explained)
    assert_scores(scenario, *scores(model))


def test_a_huge_model_knows_the_tokens_of_rows_that_come_later(con, monkeypatch):
    monkeypatch.setattr("nbsql.steps.supply._SMALL", 0)
    monkeypatch.setattr("nbsql.steps.derived._HUGE", 0)
    model = nbsql.train(
        {"text": ["red red", "blue blue"], "y": ["a", "b"]}, "y", con=con, kinds={"text": "multinomial"}
    )
    assert model.predict({"text": "red"}).fetchall() == [("red", "a", pytest.approx(0.75))]
    con.execute("CREATE TABLE t AS SELECT 'red' AS text")
    result = model.predict("t", keep=[])
    con.execute("INSERT INTO t VALUES ('blue')")
    assert result.fetchall() == [("a", pytest.approx(0.75)), ("b", pytest.approx(0.75))]


@pytest.mark.engines
def test_postgres_scores_in_its_workers(postgres, monkeypatch):
    model, plans = trained(postgres, "binned"), []
    with postgres.transaction(force_rollback=True):
        for name in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"):
            postgres.execute(f"SET LOCAL {name} = 0")
        postgres.execute(f"CREATE TABLE many AS SELECT s.* FROM {SCORING} AS s, generate_series(1, 300)")
        monkeypatch.setattr("nbsql.steps.verbs.finish", lambda engine, sql, *_: plans.append(sql))
        model.predict("many", keep="id")
        assert postgres.execute(f"EXPLAIN {plans[0]}").fetchone()[0].startswith("Gather")
