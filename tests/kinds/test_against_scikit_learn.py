"""Probabilities, with scikit-learn as the oracle."""

import numpy as np
import pandas as pd
import pytest
from arrays import categorical, categories, matrix
from sklearn import naive_bayes
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split

import nbsql


def test_gaussian_on_iris(con):
    train, test = train_test_split(load_iris(as_frame=True).frame, test_size=0.3, random_state=42)
    peer = naive_bayes.GaussianNB().fit(train.iloc[:, :4], train.target)
    assert matrix(nbsql.train(train, "target", con=con), test) == pytest.approx(
        peer.predict_proba(test.iloc[:, :4]), abs=1e-6
    )


def test_categorical_with_weights(con):
    rows = categories(200, 3, 0).assign(w=np.linspace(0.1, 3, 200))
    peer = naive_bayes.CategoricalNB(alpha=0.3).fit(rows.iloc[:, :3], rows.y, rows.w)
    assert matrix(categorical(con, rows, alpha=0.3, weight="w"), rows) == pytest.approx(
        peer.predict_proba(rows.iloc[:, :3]), abs=1e-6
    )


@pytest.mark.parametrize(
    ("kind", "peer", "binary"),
    [
        ("multinomial", naive_bayes.MultinomialNB, False),
        ("presence", naive_bayes.MultinomialNB, True),
        ("bernoulli", naive_bayes.BernoulliNB, True),
        ("complement", naive_bayes.ComplementNB, False),
    ],
)
def test_token_kinds(con, kind, peer, binary):
    random = np.random.default_rng(1)
    y = random.choice(3, size=120, p=[0.5, 0.3, 0.2])
    rows = pd.DataFrame(
        {"y": y, "t": [" ".join(f"W{w + c}" for w in random.integers(12, size=random.integers(9))) for c in y]}
    )
    train, test = rows[:80], rows[80:]
    vectors = CountVectorizer(ngram_range=(1, 2), binary=binary).fit(train.t)
    expected = peer(alpha=0.5).fit(vectors.transform(train.t), train.y).predict_proba(vectors.transform(test.t))
    model = nbsql.train(train, "y", con=con, kinds={"t": kind}, ngrams=2, alpha=0.5)
    assert matrix(model, test) == pytest.approx(expected, abs=1e-6)


def test_a_class_with_no_spread_departs_from_it_by_the_pooled_variance():
    rows = {"arrears": [0.0, 0.0, 1.0, 5.0], "y": ["bad", "bad", "good", "good"]}
    stds = nbsql.train(rows, "y", var_smoothing=0).tables().filter("feature = 'arrears'").select("std").fetchall()
    assert stds == [(pytest.approx(2**0.5),), (pytest.approx(2),)]
