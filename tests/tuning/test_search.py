"""The steps of the search, against real models, SciPy's optimiser and NumPy's linear algebra."""

from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from tables import shop

import nbsql
from nbsql.engines import connect
from nbsql.model import Model
from nbsql.render import Outline, loader, macros
from nbsql.steps.counting import plan
from nbsql.steps.verbs import Classifier
from nbsql.tuning.api import search
from nbsql.tuning.workspace import Workspace

pytestmark = pytest.mark.slow


class Searched(Workspace):
    """A finished search, with all its relations."""

    def __init__(self, rows, **options):
        super().__init__(duckdb.connect())
        self.options = {"label": "label"} | options
        self.planned = plan(connect(self.con), rows, self.options, None, tuning=True)
        search(self.planned, self.options, {}, self, lambda title: None)

    def free(self, to_come):
        pass

    def frame(self, query):
        return self.con.sql(query).df()

    def sample(self, condition):
        rows = "SELECT source_row.* FROM nbsql_drawn JOIN nbsql_sample USING (drawn_id)"
        return self.frame(f"{rows} WHERE {condition} ORDER BY row_id")


def measurements(rows, classes, seed):
    rng = np.random.default_rng(seed)
    label = rng.integers(0, classes, rows)
    x = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, 5)) + rng.normal(size=(classes, 5))[label] / 2
    return pd.DataFrame(x).add_prefix("x").assign(label=label)


@pytest.mark.parametrize(
    "options",
    [
        {"by": ["part"], "weight": "w"},
        pytest.param({"kinds": {"note": "bernoulli", "visits": "poisson"}}, marks=pytest.mark.thorough),
    ],
)
def test_every_candidate_scores_held_out_rows_as_a_real_model_does(options):
    rng = np.random.default_rng(0)
    rows = shop(500)[["a", "b", "x", "twin", "note", "label"]].assign(
        part=np.arange(500) % 2, w=np.arange(500) % 3 + 0.5, visits=rng.poisson(3, 500)
    )
    rows.loc[::7, ["x", "note"]] = None
    rows.loc[rows.twin > 1, "label"] = "maybe"
    work, sql = Searched(rows, **options), macros()
    work.make(
        "every_weight",
        f"""SELECT 9 AS round, held_out_fold, candidate,
            CAST(CASE candidate WHEN 0 THEN 1 ELSE 0.01 * (candidate % 7 + 1) END AS FLOAT) AS weight
        FROM {sql.all_terms(["nbsql_grown_terms"])} WHERE held_out_fold = 0 GROUP BY ALL""",
    )
    margins = sql.fitted_margins(
        "every_weight", sql.all_terms(["nbsql_grown_terms"]), "nbsql_scored", "nbsql_search_size"
    )
    searched = work.frame(f"FROM ({margins}) WHERE fold = 0 ORDER BY row_id, rival")

    without_fold_0 = "(SELECT * REPLACE (0 AS left_out) FROM nbsql_loadings WHERE left_out = 1)"
    flat = sql.flat_columns("nbsql_directions", "every_weight", "nbsql_candidates")
    chosen = sql.chosen_features(
        "every_weight",
        "nbsql_candidates",
        "nbsql_grown",
        without_fold_0,
        "nbsql_standard_numbers",
        flat,
        "nbsql_textbook",
    )
    weighted = f"(SELECT * REPLACE (settings || [{sql.own_setting('weight', n='weight')}] AS settings) FROM ({chosen}))"
    work.make("settings", sql.settings_of(weighted, "nbsql_textbook"))
    outline = Outline.of(work.ask(f"WITH {sql.readings('settings')} {sql.outline()}"))
    counting = plan(work.planned.engine, work.sample("fold > 0"), work.options, None)
    model = Model(Classifier(counting.engine, replace(counting, outline=outline).counts(), frozenset()))
    assert {"categorical", "binned", "gaussian", "projection", "interaction", "grid"} < set(model.features.values())

    real = np.log(model.predict_proba(work.sample("fold = 0")).df().probability.to_numpy().reshape(-1, 3))
    place = searched.row_id.rank(method="dense").to_numpy(int) - 1
    assert searched.margin.to_numpy() == pytest.approx(
        real[place, searched.rival - 1] - real[place, searched.k - 1], abs=2e-3
    )


@pytest.fixture(scope="module")
def searched():
    return Searched(measurements(400, 3, 0))


def test_no_term_of_a_split_has_seen_the_labels_that_it_holds_out(searched):
    sql = macros()
    steps = sql.opening_steps()
    fitted = f"""SELECT candidate, block, margins FROM {sql.all_terms([])} JOIN nbsql_blocks USING (block)
        WHERE held_out_fold = 0 AND fold > 0 ORDER BY ALL"""
    other = Searched(measurements(400, 3, 0))
    other.execute("UPDATE nbsql_sample SET k = k % 3 + 1 WHERE fold = 0", {})
    for step in steps[[step["relation"] for step in steps].index("nbsql_view_terms") :]:
        other.make(step["relation"], step["query"])
    before, after = (np.concatenate(work.frame(fitted).margins) for work in (searched, other))
    assert after == pytest.approx(before, abs=1e-5) and np.abs(before).max() > 1


def test_the_fit_reaches_the_least_penalised_loss(searched):
    sql = macros()
    searched.make("first_round", "FROM nbsql_rounds WHERE round = 1")
    nothing = "(FROM nbsql_leading_fit LIMIT 0)"
    pool = sql.pool("first_round", nothing, nothing, "nbsql_candidates", "nbsql_splits", "nbsql_classes")
    pool = sql.penalised(pool, "nbsql_candidates", "nbsql_grown", "nbsql_boldness", "nbsql_sample")
    pool = searched.frame(f"FROM ({pool}) WHERE held_out_fold = 0 ORDER BY candidate")
    blocks = searched.frame(
        f"""FROM {sql.all_terms([])} JOIN nbsql_blocks USING (block) WHERE held_out_fold = 0 AND fold > 0
        AND candidate IN {tuple(pool.candidate.tolist())} ORDER BY candidate, block"""
    )
    margins = np.concatenate(blocks.margins).reshape(len(pool) - 3, -1, 2).astype(float)
    first = blocks[blocks.candidate == 0]
    sizes = first.row_weights.map(len)
    own, rivals = np.repeat(first.k.to_numpy(), sizes), np.repeat(np.stack(first.rivals), sizes, axis=0)

    def loss(weights):
        biases = weights[2::-1]
        total = np.tensordot(weights[3:], margins, 1) + biases[rivals - 1] - biases[own - 1, None]
        return np.logaddexp(0, logsumexp(total, 1)).sum() + pool.l1 @ weights + pool.l2 @ weights**2 / 2

    least = minimize(loss, pool.weight, bounds=list(zip(pool.lowest, pool.highest, strict=True))).fun
    found = dict(searched.ask("SELECT candidate, weight FROM nbsql_fits WHERE round = 1 AND held_out_fold = 0"))
    assert loss(np.array([found.get(candidate, 0) for candidate in pool.candidate])) == pytest.approx(least, rel=5e-3)
    assert 4 < len(found) < len(pool)


def test_projections_are_linear_discriminants(searched):
    numbers = searched.frame("FROM nbsql_standard_numbers JOIN nbsql_sample USING (row_id) ORDER BY row_id, dimension")
    z, k = numbers.z.to_numpy(float).reshape(-1, 5), numbers.k.to_numpy()[::5]
    means = np.array([z[k == own].mean(0) for own in (1, 2, 3)])
    within, gaps = np.cov((z - means[k - 1]).T, bias=True), (means - z.mean(0)).T
    for candidate, shrinkage in searched.ask("SELECT candidate, shrinkage FROM nbsql_candidates WHERE shrinkage > 0"):
        found = f"FROM nbsql_loadings WHERE left_out = 0 AND candidate = {candidate} ORDER BY dimension, direction"
        loadings = searched.frame(found).loading.to_numpy().reshape(5, 2)
        shrunk = (1 - shrinkage) * within + shrinkage * within.trace() / 5 * np.eye(5)
        assert loadings @ loadings.T @ gaps == pytest.approx(np.linalg.solve(shrunk, gaps), abs=1e-3)


def test_a_new_view_joins_the_search_by_its_name(monkeypatch):
    view = """{% macro sign__view(columns, cells) %}
    SELECT column_name, 'binned' AS kind, 'sign' AS note, [{{ nbsql.own_setting('edge', n=0) }}] AS settings,
        2 AS levels, ['alone'] AS uses
    FROM {{ columns }} WHERE family = 'number'
    {% endmacro %}"""
    monkeypatch.setitem(loader.sources(), "sign__view", view)
    monkeypatch.setitem(loader.sources(), "view_names", loader.sources()["view_names"].replace("[", "['sign', "))
    monkeypatch.setattr(macros(), "opening_steps", loader.Macros("duckdb").opening_steps)
    x = np.random.default_rng(0).normal(1, size=400)
    assert "x (sign)" in nbsql.tune(pd.DataFrame({"x": x, "label": x > 0}), "label").features
