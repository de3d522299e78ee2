"""A pickle is stored data: those that releases wrote still open, and score as they did."""

import pickle
from pathlib import Path

import duckdb
import pytest
from drivers import assert_same, dicts
from numpy.testing import assert_allclose

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = str(FIXTURES / "format-1" / "rows.parquet")
RELEASES = ["1.0.0", "1.1.0", "1.2.0"]


def stored(release, name):
    """What was pickled, and the probabilities that it gave in that release."""
    folder = FIXTURES / "pickles" / release
    scores = duckdb.read_parquet(str(folder / f"{name}.scores.parquet"))
    return pickle.loads((folder / f"{name}.pickle").read_bytes()), scores


@pytest.mark.parametrize("release", RELEASES)
def test_a_pickled_model_scores_as_it_did(release):
    model, scores = stored(release, "model")
    assert_same(dicts(model.predict_proba(ROWS, keep="id")), dicts(scores))


@pytest.mark.parametrize("release", RELEASES)
def test_a_pickled_estimator_scores_as_it_did(release):
    estimator, scores = stored(release, "estimator")
    assert (estimator.alpha, list(estimator.classes_)) == (0.5, scores.columns)
    assert_allclose(estimator.predict_proba(duckdb.read_parquet(ROWS).df()[["colour", "size"]]), scores.df())
