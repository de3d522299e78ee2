"""Ranking, routing and the shapes of predict_proba, against the reference's probabilities."""

import pytest
from drivers import SCORING, assert_same, call, dicts, force_long_plan, force_wide_plan, trained
from scenarios import BY_NAME, TEST

import nbsql


def expected(name):
    found = {row["id"]: {} for row in TEST}
    for (i, label), p in BY_NAME[name].expected.items():
        found[i] |= {} if label is None else {label: p}
    return found


def check_score_and_least(rows, name):
    assert len(rows) == len(TEST)
    for row in rows:
        own = expected(name)[row["id"]]
        assert row["score"] == (pytest.approx(own.get("Z", 0), abs=1e-9) if own else None)
        assert row["probability"] == (pytest.approx(max(own.values())) if own else None)
        assert (row["prediction"] is None) == (max(own.values(), default=0) < 0.8)
    assert {row["prediction"] is None for row in rows} == {True, False}


def check_top(rows, name):
    for i, own in expected(name).items():
        ranked = sorted(own, key=lambda label: (-round(own[label], 12), label))[:2]
        found = sorted((row["rank"] or 0, row["class_label"]) for row in rows if row["id"] == i)
        assert found == (list(enumerate(ranked, 1)) or [(0, None)])


def check_wide(rows, name):
    wanted = [
        {"id": i} | {f"probability_{label}": float(own.get(label, 0)) if own else None for label in "Zab"}
        for i, own in expected(name).items()
    ]
    assert_same(rows, wanted)


@pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
@pytest.mark.parametrize("plan", ["wide", "long"])
def test_score_top_and_wide(engine, plan, monkeypatch):
    (force_long_plan if plan == "long" else force_wide_plan)(monkeypatch)
    model = trained(engine, "grouped")  # some groups lack a class, and some rows have no group
    check_score_and_least(dicts(model.predict(SCORING, score="Z", min_probability=0.8, keep="id")), "grouped")
    check_top(dicts(model.predict_proba(SCORING, top=2, keep="id")), "grouped")
    check_wide(dicts(model.predict_proba(SCORING, wide=True, keep="id")), "grouped")


@pytest.mark.parametrize("name", ["grouped", "tuned"])
@pytest.mark.slow
def test_the_same_in_sql(duck, name):
    trained(duck, name).save("deciding")
    on = ("deciding", SCORING)
    check_score_and_least(dicts(duck.execute(call("predict", *on, score="Z", min_probability=0.8, keep="id"))), name)
    check_top(dicts(duck.execute(call("predict_proba", *on, top=2, keep="id"))), name)
    [(query,)] = duck.execute(call("compile", *on, wide=True, keep="id")).fetchall()
    check_wide(dicts(duck.execute(query)), name)


@pytest.mark.thorough
def test_a_model_too_wide_to_compile_still_gives_a_column_for_each_class(duck):
    duck.execute("CREATE OR REPLACE TABLE crowd AS SELECT i % 2100 AS y, 'v' || i % 7 AS x FROM range(4200) AS t(i)")
    duck.execute("CREATE OR REPLACE TABLE crowd_model AS FROM nb_train('crowd', 'y')")
    duck.execute("CREATE OR REPLACE VIEW one AS SELECT 'v3' AS x")
    [(query,)] = duck.execute(call("compile", "crowd_model", "one", wide=True, prefix="p ")).fetchall()
    [row] = dicts(duck.execute(query))
    assert list(row)[:3] == ["x", "p probability_0", "p probability_1"]
    assert (row["p probability_3"], row["p probability_4"]) == pytest.approx((3 / 2700, 1 / 2700))


def test_order_and_place_of_the_new_columns(model):
    row = {"colour": "blue", "size": 5.2}
    found = model.predict(row, score="a", reasons=1, prefix="nb_")
    assert found.columns == ["colour", "size", "nb_prediction", "nb_probability", "nb_score", "nb_reasons"]
    assert model.predict_proba([row] * 2, top=9).select("class_label, rank").fetchall() == [("b", 1), ("a", 2)] * 2


def test_a_boolean_class_goes_by_the_word_that_a_file_had_for_it(con):
    model = nbsql.train({"y": [True, False, False], "x": list("ppp")}, "y", con=con)
    assert model.predict({"x": "p"}, score="Yes").select("score").fetchall() == [(pytest.approx(1 / 3),)]


def test_a_probability_that_equals_the_least_is_answered(con):
    model = nbsql.train({"y": list("aaaab"), "x": list("ppppp")}, "y", con=con)
    assert [model.predict({"x": "q"}, min_probability=p).fetchall()[0][1] for p in (0.8, 0.801)] == ["a", None]


def test_the_least_applies_to_the_class_that_costs_chose(model):
    options = {"costs": {"b": {"a": 1e6}}, "min_probability": 0.5, "keep": []}
    [(prediction, probability)] = model.predict({"colour": "red", "size": None}, **options).fetchall()
    assert (prediction, probability) == (None, pytest.approx(0.4))


@pytest.mark.slow
def test_clashes_and_what_plain_sql_cannot_do(duck):
    model = nbsql.train({"y": ["a", "b"], "score": ["p", "q"], "probability_a": ["p", "q"]}, "y", con=duck)
    model.save("clashing")
    duck.execute("CREATE OR REPLACE VIEW clash_rows AS SELECT 'p' AS score, 'p' AS probability_a")
    assert dicts(duck.execute(call("predict", "clashing", "clash_rows")))[0]["prediction"] == "a"
    for verb, macro, options in [("predict", "predict", {"score": "a"}), ("predict_proba", "compile", {"wide": True})]:
        with pytest.raises(nbsql.NbsqlError, match="already has a column"):
            getattr(model, verb)("clash_rows", **options)
        with pytest.raises(Exception, match="already has a column"):
            duck.execute(call(macro, "clashing", "clash_rows", **options)).fetchall()
    with pytest.raises(Exception, match="nb_compile"):
        duck.execute(call("predict_proba", "clashing", "clash_rows", wide=True))
    with pytest.raises(nbsql.NbsqlError, match='"A" and "a" would name the same column'):
        nbsql.train({"y": ["a", "A"], "x": ["p", "q"]}, "y", con=duck).predict_proba({"x": "p"}, wide=True)
