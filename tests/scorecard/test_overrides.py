"""An override sets one line's points, changes no other line, and lasts."""

import math

import duckdb
import pytest
from drivers import SCORING, TRAINING, assert_same, call, dicts, force_wide_plan, probabilities, run, trained
from test_readable import added_up

import nbsql
from nbsql.model import printed

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
ROWS = """SELECT i % 3 AS night, ['red', '07', 'blue'][i % 7 % 3 + 1] AS hue, i % 10 AS x, i * 7 % 11 < i % 10 AS y
    FROM range(200) AS t(i)"""


def line(term, band, class_label, points, **more):
    return {"term": term, "band": band, "class_label": class_label, "points": points} | more


def points(model):
    return {(row["term"], row["band"], row["class_label"]): row["points"] for row in dicts(model.scorecard())}


@pytest.fixture
def model(con):
    con.execute(f"CREATE TABLE rows AS {ROWS}")
    return nbsql.train("rows", "y", features=["hue", "x"], kinds={"x": "binned"}, bins=2, con=con)


LINES = {
    "tuned": [
        line("(base)", None, "a", 0.5),
        line("colour", "red", "b", -2),
        line("size", "0 < size ≤ 0.2", "Z", 3),
        line("size", "(curve)", "a", 1),
        line("at", "Monday", "a", 1),
        line("colour & size", "size > 1 & colour = blue", "Z", 2),
        line("text", "red", "a", 4),
    ],
    "folded": [
        line("size", "1 < size ≤ 1.7", "b", 1),
        line("colour", "colour is missing", "a", 0),
        line("text", "(any text)", "Z", 1),
        line("text", "green", "Z", -1),
    ],
}


@pytest.mark.parametrize("name", LINES)
def test_it_sets_those_lines_and_no_others_and_every_plan_scores_them(duck, name, tmp_path, monkeypatch):
    before = trained(duck, name)
    after = before.override(LINES[name])
    asked = {(row["term"], row["band"] or "", row["class_label"]): row["points"] for row in LINES[name]}
    assert points(after) == pytest.approx(points(before) | asked, abs=1e-12)
    assert set(after.scorecard().filter("overridden").select("term, band, class_label").fetchall()) == asked.keys()
    expected = pytest.approx(added_up(duck, after, tmp_path), abs=1e-9)
    assert probabilities(dicts(before.predict_proba(SCORING, keep="id"))) != expected
    after.save("overridden")
    assert probabilities(dicts(after.predict_proba(SCORING, keep="id"))) == expected
    assert probabilities(run(duck, call("predict_proba", "overridden", SCORING, keep=["id"]))) == expected
    force_wide_plan(monkeypatch)
    assert probabilities(dicts(after.predict_proba(SCORING, keep="id"))) == expected


def test_explanations_have_it(model):
    changed = model.override([line("hue", "red", True, 3), line("hue", "red", False, -1)])
    row = {"hue": "red", "x": 1}
    assert dicts(changed.explain(row, positive=True).filter("feature = 'hue'"))[0]["contribution"] == pytest.approx(4)
    assert changed.predict(row, reasons=1).select("prediction, reasons").fetchall() == [(True, ["hue = red"])]


def test_it_outlasts_new_counts(con, model):
    changed, some = model.override([line("hue", "red", True, 0.75)]), "FROM rows WHERE x < 7"
    changed.save("changed")
    for later, counted in [
        (changed.update(some), model.update(some)),
        (changed.forget("FROM rows WHERE x = 2"), model.forget("FROM rows WHERE x = 2")),
        (nbsql.merge(changed, changed), nbsql.merge(model, model)),
        (nbsql.merge(model, changed), nbsql.merge(model, model)),
        (changed.recalibrate(some), model.recalibrate(some)),
        (changed.update(some, batch="night"), model.update(some)),
        (nbsql.train(some, "y", settings="changed", con=con), nbsql.train(some, "y", settings=model, con=con)),
    ]:
        assert points(later) == pytest.approx(points(counted) | {("hue", "red", True): 0.75})
        assert "1 of hue" in repr(later)


def test_it_holds_when_its_value_has_been_forgotten(model):
    left = model.override([line("hue", "red", True, 2)]).forget("FROM rows WHERE hue = 'red'")
    [red], [unseen] = (
        left.predict({"hue": hue, "x": 1}, score=True).select("score").fetchall() for hue in ("red", "?")
    )
    assert math.log(red[0] / (1 - red[0])) - math.log(unseen[0] / (1 - unseen[0])) == pytest.approx(2)


def test_null_lifts_it_and_a_second_replaces_it(model):
    first = model.override([line("hue", "red", True, 1), line("hue", "blue", True, 1)])
    second = first.override(
        [line("hue", "red", True, None), line("hue", "blue", True, 2), line("hue", "07", True, None)]
    )
    assert points(second) == pytest.approx(points(model) | {("hue", "blue", True): 2})
    with pytest.raises(nbsql.NbsqlError, match="override the same line with different points"):
        nbsql.merge(first, second)


def test_a_whole_scorecard_can_be_given_back_through_a_file(duck, tmp_path):
    model = trained(duck, "shaped")
    model.scorecard(into=tmp_path / "card.csv")
    frozen = model.override(tmp_path / "card.csv").update(SCORING)
    assert points(frozen) == pytest.approx(points(model))


def test_names_may_be_typed_loosely(model, tmp_path):
    (tmp_path / "typed.csv").write_text("Term;Band;Class_Label;Points\nHUE;7;TRUE;0,5\n;;;\nx;x<=4.5;yes;-1\n")
    asked = {("hue", "07", True): 0.5, ("x", "x ≤ 4.5", True): -1}
    assert points(model.override(tmp_path / "typed.csv")) == pytest.approx(points(model) | asked)


def test_a_group_may_be_named_or_else_all_are(con, model):
    grouped = nbsql.train("rows", "y", features="hue", by="night", con=con)
    for more, groups in [({"group_key": "1"}, ["1"]), ({}, ["0", "1", "2"])]:
        lines = grouped.override([line("hue", "red", True, 2, **more)]).scorecard().filter("overridden")
        assert lines.select("group_key, points").fetchall() == [(group, 2) for group in groups]


MISTAKES = [
    ([line("hew", "red", True, 1)], 'no term "hew"'),
    ([line("hue", "redd", True, 1)], 'no line for term "hue", band "redd". Did you mean "red"?'),
    ([line("hue", "red", "maybe", 1)], 'no class "maybe"'),
    ([line("hue", "red", True, "many")], 'must be a number, or NULL to lift an override, not "many"'),
    ([line("hue", "red", True, math.inf)], "must be a number"),
    ([line("hue", "red", True, 1), line("hue", "red", True, 2)], "different points in different rows"),
    ([line("hue", "red", True, 1, group_key="north")], 'in the group "north"'),
    ([{"term": "hue", "band": "red", "points": 1}], 'no column "class_label"'),
]


@pytest.mark.parametrize(("rows", "message"), MISTAKES)
def test_mistakes_are_refused(model, rows, message):
    with pytest.raises(nbsql.NbsqlError) as refused:
        model.override(rows)
    assert message in str(refused.value)


def test_a_band_that_is_not_counted_whole_is_refused(duck):
    with pytest.raises(nbsql.NbsqlError, match="only a part of each bin"):
        trained(duck, "folded").override([line("size", "0 < size ≤ 0.4", "a", 1)])


def test_priors_cannot_move_an_overridden_base(model):
    with pytest.raises(nbsql.NbsqlError, match="Lift that override first"):
        model.override([line("(base)", "", True, 0)]).predict("rows", priors="uniform")


def test_cross_validation_leaves_it_out(con, model):
    changed = model.override([line("hue", "red", True, 9)])
    assert_same(*(dicts(nbsql.cross_validate("rows", "y", settings=each, con=con)) for each in (model, changed)))


def test_a_stored_query_follows_new_points_and_notices_a_first_override(con, model):
    def query():
        return printed.model(con, "stored").predict_proba("rows", keep="x")

    model.save("stored")
    before = query()
    model.override([line("hue", "red", True, 1)]).save("stored")
    with pytest.raises(duckdb.Error, match="Make it again"):
        con.sql(before).fetchall()
    after, last = query(), nbsql.load("stored", con=con).override([line("hue", "blue", True, 2)])
    last.save("stored")
    assert_same(run(con, after), dicts(last.predict_proba("rows", keep="x")))


@pytest.mark.slow
def test_sql_does_the_same(duck):
    batched = nbsql.train(TRAINING, "label", settings="settings_shaped", batch="id", con=duck)
    batched.save("to_correct")
    duck.execute("""CREATE OR REPLACE TABLE corrections AS FROM (
        VALUES ('colour', 'red', 'a', 0.5), ('colour', '(other)', 'Z', NULL)) AS v(Term, band, class_label, points)""")
    batched.override("corrections").save("by_python")
    assert_same(run(duck, call("override", "to_correct", "corrections")), run(duck, "FROM by_python"))
    for change, message in [("* REPLACE ('redd' AS band)", "Did you mean"), ("* EXCLUDE (band)", 'no column "band"')]:
        duck.execute(f"CREATE OR REPLACE VIEW mistaken AS SELECT {change} FROM corrections")
        with pytest.raises(duckdb.Error, match=message):
            run(duck, call("override", "to_correct", "mistaken"))


def test_a_groups_own_row_outranks_one_for_all_and_a_by_column_is_not_ignored(con, model):
    grouped = nbsql.train("rows", "y", features="hue", by="night", con=con)
    rows = [line("hue", "red", True, 2, group_key=None), line("hue", "red", True, 3, group_key="1")]
    assert grouped.override(rows).scorecard().filter("overridden").select("points").fetchall() == [(2,), (3,), (2,)]
    with pytest.raises(nbsql.NbsqlError, match="finds a group by group_key"):
        grouped.override([line("hue", "red", True, 2, night=1)])


def test_a_band_that_came_as_a_number_must_fit_only_one_code(con):
    model = nbsql.train({"code": ["01", "1", "2"], "y": ["a", "b", "b"]}, "y", con=con)
    assert points(model.override([line("code", 2, "a", 5), line("code", 2, "b", 1)]))["code", "2", "a"] == 5
    assert points(model.override([line("code", "01", "a", 5)]))["code", "01", "a"] == 5
    with pytest.raises(nbsql.NbsqlError, match="Several lines could be meant"):
        model.override("SELECT 'code' AS term, 1 AS band, 'a' AS class_label, 5 AS points")
