"""NaiveBayesClassifier gives nbsql's answers, and keeps scikit-learn's conventions."""

import pickle
import unicodedata
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nbsql
from nbsql.sklearn import NaiveBayesClassifier

DATA = Path(__file__).parents[2] / "data"
PENGUINS = pd.read_csv(DATA / "penguins.csv").sample(frac=1, random_state=0)  # so the index is out of order
X, Y = PENGUINS.drop(columns="species"), PENGUINS["species"]


@pytest.fixture(scope="module")
def fitted():
    return NaiveBayesClassifier().fit(X, Y)


@pytest.mark.parametrize(
    "options", [{}, {"kinds": {"body_mass_g": "binned"}, "bins": 5, "alpha": 0.3, "exclude": "year"}]
)
def test_a_mixed_frame_gets_the_answers_of_train(options):
    before = X.copy()
    estimator, model = NaiveBayesClassifier(**options).fit(X, Y), nbsql.train(PENGUINS, "species", **options)
    assert list(estimator.classes_) == ["Adelie", "Chinstrap", "Gentoo"]
    assert list(estimator.predict(X)) == list(model.predict(X).df()["prediction"])
    assert_allclose(estimator.predict_proba(X).ravel(), model.predict_proba(X).df()["probability"], atol=1e-9)
    pd.testing.assert_frame_equal(X, before)


def test_an_array_in_a_pipeline_matches_gaussian_nb():
    cells, y = load_iris(return_X_y=True)
    ours, theirs = (
        make_pipeline(StandardScaler(), last).fit(cells, y) for last in (NaiveBayesClassifier(), GaussianNB())
    )
    assert_allclose(ours.predict_proba(cells), theirs.predict_proba(cells), atol=1e-6)
    assert_allclose(cross_val_score(ours, cells, y, cv=3), cross_val_score(theirs, cells, y, cv=3))


def test_polars(fitted):
    frame = pl.from_pandas(PENGUINS)
    estimator = NaiveBayesClassifier().fit(frame.drop("species"), frame["species"])
    assert_allclose(estimator.predict_proba(frame.drop("species")), fitted.predict_proba(X), atol=1e-9)


def test_a_list_of_rows_keeps_its_numbers():
    estimator = NaiveBayesClassifier().fit([["p", 1.0], ["p", 2.0], ["q", 8.0], ["q", 9.0]], [0, 0, 1, 1])
    assert estimator.model_.features == {"x0": "categorical", "x1": "gaussian"}
    assert list(estimator.predict([["new", 8.5], [None, 1.5]])) == [1, 0]


@pytest.mark.parametrize(
    "labels", [[10, 9], [True, False], [2.0, -1.0], ["b", "B"], [unicodedata.normalize("NFD", "é"), "z"]]
)
def test_labels_come_back_as_they_were_given(labels):
    rows, y = pd.DataFrame({"x": list("ppqq")}), np.repeat(labels, 2)
    estimator = NaiveBayesClassifier().fit(rows, y)
    assert_array_equal(estimator.classes_, np.unique(y), strict=True)
    assert_array_equal(estimator.predict(rows), y, strict=True)
    assert_allclose(estimator.predict_proba(rows), np.where(y[:, None] == np.unique(y), 0.75, 0.25))


def test_features_named_like_the_label_or_the_results():
    names = ["LABEL", "label_", "sample_weight", "prediction", "probability", "class_label"]
    rows = pd.DataFrame({name: list("ppqq") for name in names})
    estimator = NaiveBayesClassifier().fit(rows, [0, 0, 1, 1])
    assert set(estimator.model_.features) == set(names)
    assert estimator.predict_proba(rows)[0, 0] == pytest.approx(3**6 / (3**6 + 1))
    assert list(estimator.predict(rows)) == [0, 0, 1, 1]


def test_weights_repeat_rows_and_a_weightless_class_keeps_its_column():
    weights = np.where(Y == "Chinstrap", 0, 1 + np.arange(len(Y)) % 2)
    repeated = PENGUINS.iloc[np.repeat(np.arange(len(Y)), weights)]
    expected = NaiveBayesClassifier().fit(repeated[X.columns], repeated["species"]).predict_proba(X)
    probabilities = NaiveBayesClassifier().fit(X, Y, sample_weight=weights).predict_proba(X)
    assert_allclose(probabilities, np.insert(expected, 1, 0, axis=1), atol=1e-9)


def test_partial_fit_equals_fit(fitted):
    estimator = NaiveBayesClassifier()
    for species in ("Gentoo", "Adelie", "Chinstrap"):
        estimator.partial_fit(X[species == Y], Y[species == Y])
    assert_array_equal(estimator.classes_, fitted.classes_)
    assert_allclose(estimator.predict_proba(X), fitted.predict_proba(X), atol=1e-9)


def test_partial_fit_with_classes_and_later_weights():
    rows = pd.DataFrame({"x": ["p"]})
    estimator = NaiveBayesClassifier().partial_fit(rows, ["b"], classes=["a", "b", "c"])
    assert_allclose(estimator.partial_fit(rows, ["c"], sample_weight=[3]).predict_proba(rows), [[0, 0.25, 0.75]])
    with pytest.raises(ValueError, match="'d', which is not in classes"):
        estimator.partial_fit(rows, ["d"], classes=["a", "b", "c"])


@pytest.mark.thorough
def test_fitting_and_pickling_leave_the_default_connection_alone(fitted, monkeypatch):
    monkeypatch.setattr(duckdb, "default_connection", lambda: pytest.fail("used the default connection"))
    copy = pickle.loads(pickle.dumps(NaiveBayesClassifier().fit(X, Y)))
    assert_allclose(copy.predict_proba(X), fitted.predict_proba(X), atol=1e-9)
    assert copy.partial_fit(X, Y).score(X, Y) > 0.95


@pytest.mark.thorough
def test_grid_search_on_text_in_two_processes():
    tickets = pd.read_csv(DATA / "tickets.csv")
    estimator = NaiveBayesClassifier(kinds={"message": "multinomial"}, exclude=["id"])
    search = GridSearchCV(estimator, {"alpha": [1e6, 1]}, scoring="neg_log_loss", cv=2, n_jobs=2, error_score="raise")
    search.fit(tickets.drop(columns="team"), tickets["team"])
    assert search.best_params_ == {"alpha": 1}
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(-np.log(3), abs=1e-3)


@pytest.mark.thorough
def test_tune():
    a, b = np.arange(400) % 2, np.arange(400) // 2 % 2
    rows = pd.DataFrame({"a": a, "b": b}).astype(str)
    estimator = pickle.loads(pickle.dumps(NaiveBayesClassifier(tune=True).fit(rows, a ^ b)))
    assert estimator.score(rows, a ^ b) == 1


def test_mistakes_are_refused(fitted):
    with pytest.raises(NotFittedError):
        NaiveBayesClassifier().predict(X)
    with pytest.raises(ValueError, match="island"):
        fitted.predict(X.drop(columns="island"))
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        NaiveBayesClassifier().fit(X, Y[:10])
    with pytest.raises(ValueError, match="missing labels"):
        NaiveBayesClassifier().fit(X, PENGUINS["sex"])
    with pytest.raises(nbsql.NbsqlError, match='Did you mean "island"'):
        NaiveBayesClassifier(exclude="iland").fit(X, Y)
