"""Probabilities and metrics, with scikit-learn as the oracle."""

import numpy as np
import pandas as pd
import pytest
from fronts import dicts
from sklearn import metrics, naive_bayes
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split

import nbsql


def matrix(model, rows, **options):
    return model.predict_proba(rows, **options).df()["probability"].to_numpy().reshape(len(rows), -1)


def categories(count, classes, seed):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=count)
    return pd.DataFrame(
        {f"x{j}": (random.integers(3, size=count) + y * (random.random(count) < 0.4)) % 4 for j in range(3)} | {"y": y}
    )


def categorical(con, rows, **options):
    return nbsql.train(rows, "y", con=con, kinds=dict.fromkeys(["x0", "x1", "x2"], "categorical"), **options)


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


@pytest.fixture(params=[(2, None), (4, None), (4, 2)], ids=["two classes", "four classes", "a class absent"])
def scored(request, con):
    """Few distinct rows, so many tied probabilities."""
    classes, absent = request.param
    model, test = categorical(con, categories(150, classes, 2)), categories(200, classes, 3)
    test = test[test.y != absent]
    return model, test, matrix(model, test), model.predict(test).df().prediction


def test_metrics(scored):
    model, test, proba, predicted = scored
    classes = range(proba.shape[1])
    two = len(classes) == 2
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        test.y, predicted, average="binary" if two else "macro", zero_division=0
    )
    areas = [metrics.roc_auc_score(test.y == c, proba[:, c]) for c in ([1] if two else test.y.unique())]
    assert dicts(model.evaluate(test)) == [
        pytest.approx(
            {
                "accuracy": metrics.accuracy_score(test.y, predicted),
                "precision": precision,
                "recall": recall,
                "f1": f1,
                "log_loss": metrics.log_loss(test.y, proba, labels=classes),
                "roc_auc": np.mean(areas),
                "brier": metrics.brier_score_loss(test.y, proba, labels=classes),
                "majority_accuracy": test.y.value_counts(normalize=True).max(),
                "n": len(test),
            }
        )
    ]
    table = model.evaluate(test, per_class=True).df()[["precision", "recall", "f1", "n"]]
    assert (
        pytest.approx(np.array(metrics.precision_recall_fscore_support(test.y, predicted, zero_division=0)))
        == table.to_numpy().T
    )
    assert model.confusion_matrix(test).df().n.tolist() == metrics.confusion_matrix(test.y, predicted).ravel().tolist()


def test_curves(scored):
    model, test, proba, _ = scored
    roc = model.roc_curve(test, positive=1).df()[["false_positive_rate", "true_positive_rate", "threshold"]]
    assert (
        pytest.approx(np.array(metrics.roc_curve(test.y == 1, proba[:, 1], drop_intermediate=False)))
        == roc.to_numpy().T
    )
    calibration = model.calibration_curve(test, positive=1, bins=7).df()[["observed_rate", "mean_probability"]]
    assert pytest.approx(np.array(calibration_curve(test.y == 1, proba[:, 1], n_bins=7))) == calibration.to_numpy().T


def test_a_class_new_to_the_model_is_a_mistake(con):
    model, test = categorical(con, categories(150, 3, 2)), categories(60, 4, 3)
    with pytest.warns(nbsql.NbsqlWarning, match='no class "3"'):
        (found,) = dicts(model.evaluate(test))
    proba = np.column_stack([matrix(model, test), np.zeros(len(test))])
    assert found["log_loss"] == pytest.approx(metrics.log_loss(test.y, proba))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(test.y, proba))
    assert found["f1"] == pytest.approx(metrics.f1_score(test.y, proba.argmax(1), average="macro"))


def test_importance_is_mutual_information(con):
    rows = categories(300, 3, 4).assign(x2=lambda rows: np.where(rows.y == 2, 9, rows.x2))
    found = categorical(con, rows).importance(top=1).df()
    ranked = found[found.class_label.isna()]
    assert ranked.feature.iloc[0] == "x2"
    assert ranked.information.tolist() == pytest.approx(
        [metrics.mutual_info_score(rows.y, rows[f]) for f in ranked.feature]
    )
    assert found[found.class_label == 2][["feature", "value"]].to_numpy().tolist() == [["x2", "9"]]


def test_tables_are_the_fitted_parameters(con):
    rows = categories(100, 2, 5).assign(t=lambda rows: [f"a{a} b{b}" for a, b in zip(rows.x0, rows.x1, strict=True)])
    kinds = {"x0": "categorical", "t": "bernoulli"}
    found = nbsql.train(rows, "y", con=con, features=["x0", "x1", "t"], kinds=kinds).tables().df().set_index("feature")
    for name, peer in [
        ("x0", naive_bayes.CategoricalNB().fit(rows[["x0"]], rows.y)),
        ("t", naive_bayes.BernoulliNB().fit(CountVectorizer().fit_transform(rows.t), rows.y)),
    ]:
        assert found.probability[name].tolist() == pytest.approx(np.exp(np.squeeze(peer.feature_log_prob_)).T.ravel())
    assert found.probability["(prior)"].tolist() == pytest.approx(np.exp(peer.class_log_prior_))
    assert found["std"]["x1"].tolist() == pytest.approx(rows.groupby("y").x1.std(ddof=0).tolist())


@pytest.mark.parametrize("general", [False, True])
def test_costs_and_thresholds(con, general, monkeypatch):
    if general:
        from fronts import force_long_plan

        force_long_plan(monkeypatch)
    rows = categories(150, 3, 6)
    model, costs = categorical(con, rows), np.array([[0, 1, 4], [1, 0, 1], [7, 0.5, -1]])
    proba, found = matrix(model, rows), model.predict(rows, costs={0: {2: 4}, 2: {0: 7, 1: 0.5, 2: -1}}).df()
    assert found.prediction.tolist() == (proba @ costs).argmin(1).tolist() != proba.argmax(1).tolist()
    assert found.probability.tolist() == pytest.approx(proba[range(len(rows)), found.prediction])

    model = categorical(con, rows := categories(150, 2, 7))
    proba = matrix(model, rows)
    for positive, threshold in [(0, 0.3), (1, proba[0, 1]), (1, 0), (0, 1)]:
        found = model.predict(rows, threshold=threshold, positive=positive).df().prediction
        assert (found == positive).tolist() == (proba[:, positive] >= threshold).tolist()


def test_priors_can_change_when_scoring(con):
    rows = categories(100, 2, 8)
    peer = naive_bayes.CategoricalNB(class_prior=[0.9, 0.1]).fit(rows.iloc[:, :3], rows.y)
    assert matrix(categorical(con, rows), rows, priors={0: 0.9, 1: 0.1}) == pytest.approx(
        peer.predict_proba(rows.iloc[:, :3])
    )
