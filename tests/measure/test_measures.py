"""Metrics and listings, with scikit-learn as the oracle and alike on every engine."""

from collections import Counter
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from arrays import categorical, categories, matrix
from drivers import FOUR_ROWS, SCORING, TRAINING, assert_same, dicts, trained
from sklearn import metrics, naive_bayes
from sklearn.calibration import calibration_curve
from sklearn.feature_extraction.text import CountVectorizer

import nbsql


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


def test_a_positive_class_has_its_own_figures(scored):
    model, test, proba, predicted = scored
    [found] = dicts(model.evaluate(test, positive=0))
    own = metrics.precision_recall_fscore_support(test.y == 0, predicted == 0, average="binary")[:3]
    expected = [*own, metrics.roc_auc_score(test.y == 0, proba[:, 0]), metrics.accuracy_score(test.y, predicted)]
    assert [found[name] for name in ("precision", "recall", "f1", "roc_auc", "accuracy")] == pytest.approx(expected)


def test_curves(scored):
    model, test, proba, _ = scored
    roc = model.roc_curve(test, positive=1).df()[["false_positive_rate", "true_positive_rate", "threshold"]]
    assert (
        pytest.approx(np.array(metrics.roc_curve(test.y == 1, proba[:, 1], drop_intermediate=False)))
        == roc.to_numpy().T
    )
    calibration = model.calibration_curve(test, positive=1, bins=7).df()[["observed_rate", "mean_probability"]]
    assert pytest.approx(np.array(calibration_curve(test.y == 1, proba[:, 1], n_bins=7))) == calibration.to_numpy().T


def test_rows_that_differ_only_in_the_order_of_their_sum_tie(con):
    """All five columns hold the same counts, so every arrangement of five values has one probability."""
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 40)
    seen = random.binomial(4, np.where(labels, 0.8, 0.3), (5, 40)).T
    rotations = np.vstack([np.roll(seen, step, axis=1) for step in range(5)])
    arrangements = np.array(list(permutations(range(5))))

    def table(values, y):
        return pa.table({f"x{i}": values[:, i].astype(str) for i in range(5)} | {"y": y})

    model = nbsql.train(table(rotations, np.tile(labels, 5)), "y", con=con)
    test = table(arrangements, random.integers(0, 2, len(arrangements)))
    assert [point["true_positive_rate"] for point in dicts(model.roc_curve(test))] == [0, 1]
    assert dicts(model.evaluate(test))[0]["roc_auc"] == 0.5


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


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("evaluate", {}),
        ("evaluate", {"per_class": True, "costs": {"a": {"b": 9}}}),
        ("confusion_matrix", {"priors": "uniform"}),
        ("roc_curve", {}),
        ("calibration_curve", {}),
        ("check", {}),
        ("explain", {"top": 2, "keep": "id"}),
    ],
)
def test_measures_agree(remote, duck, verb, options):
    own, expected = (dicts(getattr(trained(con, "weighted"), verb)(SCORING, **options)) for con in (remote, duck))
    assert_same(own, expected, 1e-7)


def test_listings_and_validation_agree(remote, duck):
    def listings(con):
        model = trained(con, "defaults")
        folds = nbsql.cross_validate(
            f"SELECT *, id % 3 AS part FROM {TRAINING}", "label", con=con, folds="part", features=["size", "tags"]
        )
        return dicts(model.tables()), dicts(model.importance()), dicts(folds)

    for own, expected in zip(listings(remote), listings(duck), strict=True):
        assert_same(own, expected)


def test_a_server_deals_folds_without_a_column(remote, duck):
    options = {"label": "label", "features": ["colour", "size"], "folds": 2}
    dealt = dicts(nbsql.cross_predict(TRAINING, con=remote, keep=["id", "label"], **options))
    sizes = Counter((row["label"], row["fold"]) for row in dealt)
    assert all(abs(sizes[label, 1] - sizes[label, 2]) <= 2 for label in "abZ")
    folds = " ".join(f"WHEN {row['id']} THEN {row['fold']}" for row in dealt)
    source = f"SELECT *, CASE id {folds} END AS part FROM {TRAINING}"
    expected = nbsql.cross_validate(source, con=duck, **options | {"folds": "part"})
    assert_same(dicts(nbsql.cross_validate(TRAINING, con=remote, **options)), dicts(expected))


def test_check_measures_missing_unseen_and_drift(model):
    same = {row["feature"]: row for row in dicts(model.check(pa.table(FOUR_ROWS)))}
    assert [row["drift"] for row in same.values()] == pytest.approx([0, 0], abs=1e-7)
    colour, size = dicts(
        model.check(pa.table({"colour": ["red", "green", "green", None], "size": [101, 102, 108, 109]}))
    )
    assert (colour["missing"], colour["unseen"], colour["unseen_example"]) == (0.25, 0.5, "green")
    assert (colour["drift"], size["drift"]) == pytest.approx(((1 - (3 / 4 / 3) ** 0.5) ** 0.5, 1))


def test_check_flags_free_text_and_ids(con):
    rows = """SELECT i % 2 AS y, i AS serial, i + i // 2 AS gappy, md5(i::VARCHAR) AS code,
        'note number ' || i % 120 || ' of many' AS note, hash(i) % 400 AS amount, 'shop ' || i % 40 AS shop,
        i || '.5' AS price FROM range(300) t(i)"""
    with pytest.warns(nbsql.NbsqlWarning, match="nearly unique"):
        found = {row["feature"]: row["near_miss"] for row in dicts(nbsql.train(rows, "y", con=con).check(rows))}
    assert {name: text.partition(":")[0] for name, text in found.items() if text} == {
        **dict.fromkeys(["serial", "gappy", "code"], "(looks like an ID"),
        "note": "(looks like free text",
        "price": "(looks like numbers held as text",
    }


@pytest.mark.parametrize("query", ["FROM listed", "SELECT * FROM listed ORDER BY id DESC"])
def test_cross_predict_scores_each_row_without_its_fold(con, query):
    con.from_df(categories(90, 3, 4).assign(id=range(90))).to_table("listed")
    found = nbsql.cross_predict(query, "y", con=con, exclude="id", folds=3, seed=1).df()
    assert found.id.tolist() == con.sql(query).df().id.tolist() and found.fold.value_counts().tolist() == [30] * 3
    for _, held in found.groupby("fold"):
        rest, columns = found[~found.id.isin(held.id)], [name for name in found if name.startswith("x")]
        peer = naive_bayes.GaussianNB().fit(rest[columns], rest.y)
        assert held.prediction.tolist() == peer.predict(held[columns]).tolist()
        assert held.probability.tolist() == pytest.approx(peer.predict_proba(held[columns]).max(1))


def test_a_models_id_follows_its_contents(model, tmp_path):
    model.save(tmp_path / "model.parquet")
    [info] = dicts(model.info())
    assert dicts(nbsql.load(tmp_path / "model.parquet").info()) == [info]
    assert list(info.values())[1:] == ["y", 2, 2, 4, None, None, None, 0.5, None]
    assert dicts(model.update(pa.table(FOUR_ROWS)).info())[0]["model_id"] != info["model_id"]
