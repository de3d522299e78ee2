"""thresholds, and evaluate by segment and with coverage, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from drivers import SCORING, assert_same, call, dicts, trained
from sklearn import metrics

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
CALLS = [
    ("thresholds", "grouped", {"positive": "Z"}),
    ("thresholds", "binned", {"positive": False, "costs": {False: {True: 5, False: -1}}}),
    ("evaluate", "weighted", {"segment": "FLAG", "min_probability": 0.9}),
    ("evaluate", "binned", {"segment": "shop", "min_probability": 0.8, "per_class": True}),
]


@pytest.fixture
def rows():
    random = np.random.default_rng(3)
    y = (random.random(400) < 0.2).astype(int)
    columns = {"y": y, "x": random.normal(y, 1).round(1), "c": random.choice(list("pq"), 400), "w": random.random(400)}
    return pd.DataFrame(columns | {"region": pd.array(random.choice([10, 2, None], 400), "Int64")})


@pytest.fixture
def fitted(con, rows):
    return nbsql.train(rows, "y", weight="w", exclude="region", con=con)


@pytest.mark.parametrize("positive", [0, 1])
def test_thresholds_are_scikit_learns(fitted, rows, positive):
    score, truth = fitted.predict(rows, score=positive).df().score.round(12), rows.y == positive
    precision, recall, cuts = (a[::-1] for a in metrics.precision_recall_curve(truth, score, sample_weight=rows.w))
    found = fitted.thresholds(rows, positive=positive, costs={positive: {1 - positive: 7, positive: 0.5}}).df()
    assert found[["threshold", "precision", "recall"]].to_numpy() == pytest.approx(
        np.c_[cuts, precision[1:], recall[1:]]
    )
    for cut in found.iloc[::17].itertuples():
        flagged = fitted.predict(rows, threshold=cut.threshold, positive=positive).df().prediction == positive
        (_, false_alarms), (misses, hits) = metrics.confusion_matrix(truth, flagged, sample_weight=rows.w)
        assert (cut.n_flagged, cut.share_flagged) == pytest.approx(
            (hits + false_alarms, np.average(flagged, weights=rows.w))
        )
        assert cut.f1 == pytest.approx(metrics.f1_score(truth, flagged, sample_weight=rows.w))
        assert cut.lift == pytest.approx(cut.precision / np.average(truth, weights=rows.w))
        assert cut.cost == pytest.approx(false_alarms + 7 * misses + 0.5 * hits)


def test_a_row_whose_group_lacks_the_class_is_flagged_last(con):
    rows = {"g": list("ppqq"), "y": list("abaa"), "x": list("uvuv")}
    found = nbsql.train(rows, "y", by="g", con=con).thresholds(rows).select("threshold, n_flagged, cost").fetchall()
    assert np.array(found) == pytest.approx(np.array([(2 / 3, 1, 0), (1 / 3, 2, 1), (0, 4, 3)]))


@pytest.mark.parametrize("per_class", [False, True])
def test_a_segment_is_measured_as_its_rows_alone_would_be(fitted, rows, per_class):
    wanted = []
    for value in (2, 10, None):
        own = rows[rows.region.isna() if value is None else (rows.region == value).fillna(False)]
        wanted += [{"segment": value} | row for row in dicts(fitted.evaluate(own, per_class=per_class))]
    found = dicts(fitted.evaluate(rows, segment="region", per_class=per_class))
    assert [row["segment"] for row in found] == [row["segment"] for row in wanted]
    assert_same(found, wanted)


def test_coverage(fitted, rows):
    answered = fitted.predict(rows).df().probability >= 0.85
    wanted = dicts(fitted.evaluate(rows[answered]))[0] | {"coverage": np.average(answered, weights=rows.w)}
    assert_same(dicts(fitted.evaluate(rows, min_probability=0.85)), [wanted])
    shares = [np.average(answered[rows.y == y], weights=rows.w[rows.y == y]) for y in (0, 1)]
    assert list(fitted.evaluate(rows, min_probability=0.85, per_class=True).df().coverage) == pytest.approx(shares)


def test_no_answer_at_all_is_no_error(fitted, rows):
    found = fitted.evaluate(rows, min_probability=1, segment="c").select("segment, accuracy, n, coverage").fetchall()
    assert found == [("p", None, 0, 0), ("q", None, 0, 0)]
    assert fitted.evaluate(rows, min_probability=1, per_class=True).select("coverage").fetchall() == [(0,), (0,)]
    with pytest.raises(Exception, match="no labelled rows"):
        fitted.evaluate(rows[:0], min_probability=0.5).fetchall()


@pytest.mark.parametrize(("verb", "name", "options"), CALLS)
@pytest.mark.slow
def test_sql_says_the_same(duck, verb, name, options):
    trained(duck, name).save("cutting")
    found, wanted = (
        duck.sql(call(verb, "cutting", SCORING, **options)),
        getattr(trained(duck, name), verb)(SCORING, **options),
    )
    assert (found.columns, found.types) == (wanted.columns, wanted.types)
    assert_same(dicts(found), dicts(wanted))


@pytest.mark.parametrize(("verb", "name", "options"), CALLS[1:])
def test_other_engines_say_the_same(remote, duck, verb, name, options):
    assert_same(*(dicts(getattr(trained(con, name), verb)(SCORING, **options)) for con in (remote, duck)))


def test_many_classes_need_a_positive_and_take_no_costs(duck):
    with pytest.raises(nbsql.NbsqlError, match="3 classes, so name one as positive"):
        trained(duck, "grouped").thresholds(SCORING)
    with pytest.raises(nbsql.NbsqlError, match="3 classes, and costs needs two"):
        trained(duck, "grouped").thresholds(SCORING, positive="a", costs={"a": {"b": 2}})
