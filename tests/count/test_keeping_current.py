"""update, forget, merge, groups and cross-validation."""

import pyarrow as pa
import pytest
from drivers import TRAINING, assert_same, dicts
from scenarios import TRAIN, arrow

import nbsql

OPTIONS = {
    "features": ["colour", "size", "count", "text"],
    "kinds": {"text": "bernoulli", "count": "binned"},
    "weight": "w",
}


def stored(con, model):
    model.save("stored")
    return dicts(con.table("stored"))


@pytest.mark.thorough
def test_one_row_at_a_time(con):
    rows = arrow(TRAIN[:14])
    whole = nbsql.train(rows, "label", con=con, **OPTIONS)
    model = nbsql.train(rows[:0], "label", con=con, settings=whole).update(rows[:6])
    half = stored(con, model)
    for i in range(6, 14):
        model = model.update(rows[i : i + 1])
    assert_same(stored(con, model), stored(con, whole))
    for i in range(6, 14):
        model = model.forget(rows[i : i + 1])
    assert_same(stored(con, model), half)


def test_forgetting_down_to_a_constant(con):
    kept = pa.table({"y": ["a", "a", "b"], "x": [0.001] * 3})
    extra = pa.table({"y": ["a", "b", "c"], "x": [0.123, -0.003, 5.0]})
    model = nbsql.train(pa.concat_tables([kept, extra]), "y", con=con).forget(extra)
    assert model.classes == ["a", "b"]
    assert model.predict("SELECT 3 AS x").fetchall() == [(3, "a", pytest.approx(2 / 3))]


@pytest.mark.parametrize("row", ["'a', 'q', 1", "'c', 'p', 1", "'a', 'p', 1000", "'b', NULL, NULL"])
def test_forgetting_what_was_never_counted_is_an_error(con, row):
    model = nbsql.train(
        "FROM (VALUES ('a', 'p', 1), ('a', 'p', 2), ('a', 'p', 3), ('b', 'q', 3)) t(y, c, x)", "y", con=con
    )
    with pytest.raises(nbsql.NbsqlError, match="below zero"):
        model.forget(f"FROM (VALUES ({row})) t(y, c, x)")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 2}, "alpha is 1 in one and 2 in another"),
        ({"bins": 2}, 'bin edges of "count" differ'),
        ({"ngrams": 2}, 'ngrams of "text"'),
        ({"exclude": "size"}, 'kind of "size" is gaussian in only some'),
        ({"priors": "uniform"}, "priors"),
    ],
)
def test_unequal_settings_are_named(duck, change, message):
    models = [nbsql.train(TRAINING, "label", con=duck, **OPTIONS | options) for options in ({}, change)]
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.merge(*models)


def test_settings_may_be_repeated_but_not_contradicted(duck):
    base = nbsql.train(TRAINING, "label", con=duck, **OPTIONS)
    assert "alpha 3" in repr(nbsql.train(TRAINING, "label", con=duck, settings=base, alpha=3, **OPTIONS))
    with pytest.raises(nbsql.NbsqlError, match='no presence feature "text"'):
        nbsql.train(TRAINING, "label", con=duck, settings=base, kinds={"text": "presence"})


def test_a_thousand_groups(con):
    con.execute("CREATE TABLE t AS SELECT i % 1000 AS g, i // 1000 % 2 AS x, (g + x) % 2 AS y FROM range(6000) r(i)")
    model = nbsql.train("t", "y", con=con, by="g", kinds={"x": "categorical"})
    assert dicts(model.evaluate("t"))[0]["accuracy"] == 1
    with pytest.warns(nbsql.NbsqlWarning, match='1 rows belong to groups.*"1000"'):
        rows = model.predict("FROM (VALUES (1, 0), (1000, 0), (2, 0)) t(g, x)").fetchall()
    assert rows == [(1, 0, 1, pytest.approx(0.8)), (1000, 0, None, None), (2, 0, 0, pytest.approx(0.8))]


@pytest.mark.parametrize("by", [None, "flag"])
def test_cross_validation_equals_retraining(duck, by):
    options = OPTIONS | {"by": by, "var_smoothing": 0.01}
    folded = f"SELECT *, id % 3 AS part FROM {TRAINING}"
    edges = nbsql.train(folded, "label", con=duck, **options)
    for row in dicts(nbsql.cross_validate(folded, "label", con=duck, folds="part", **options)):
        fold = row.pop("fold")
        model = nbsql.train(f"{folded} WHERE part <> {fold}", "label", con=duck, settings=edges)
        assert [pytest.approx(row)] == dicts(model.evaluate(f"{folded} WHERE part = {fold}"))


def test_folds_are_even_seeded_and_repeatable(duck):
    rows = f"SELECT label, colour, size FROM {TRAINING} WHERE label IS NOT NULL LIMIT 72"
    first, again, other = (
        dicts(nbsql.cross_validate(rows, "label", con=duck, folds=4, seed=seed)) for seed in (1, 1, 2)
    )
    assert [(row["fold"], row["n"]) for row in first] == [(1, 18), (2, 18), (3, 18), (4, 18)]
    assert_same(first, again)
    assert first[0]["log_loss"] != pytest.approx(other[0]["log_loss"])
