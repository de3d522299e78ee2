"""`scorecard` has everything that scores, and nothing else."""

import math
import unicodedata

import by_hand
import pytest
from drivers import SCORING, TRAINING, assert_same, call, dicts, probabilities, trained
from scenarios import BY_NAME, COARSE, COLOUR, COUNTS, DEEP, TEST, TRAIN, Scenario, of_kind

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
GRID = {"name": "grid", "kind": "grid", "members": [COARSE, COLOUR, COARSE, COUNTS, COUNTS, COLOUR]}
OWN = [
    Scenario("categorical", of_kind("categorical", "colour", "count", "flag", "select")),
    Scenario("gaussian", of_kind("gaussian", "size", "at", "it's a.b")),
    Scenario("no smoothing", {"features": ["colour", "tags", "plain"], "alpha": 0, "kinds": {"plain": "bernoulli"}}),
    Scenario("complement", of_kind("complement", "text", "bag")),
    Scenario("projection", {}, custom=[feature for feature in DEEP if feature["kind"] in ("projection", "gaussian")]),
    Scenario("grid", {}, custom=[COARSE, COLOUR, COUNTS, GRID | {"levels": ["1", "red", "-1", "0", "2", "blue"]}]),
]
SHARED = ["binned", "poisson", "multinomial", "presence", "bernoulli", "tuned", "folded", "shaped"]


def as_read(row):
    """A person takes NaN for missing, and sees no difference between the two forms of é."""
    return {
        name: unicodedata.normalize("NFC", cell) if isinstance(cell, str) else cell if is_there(cell) else None
        for name, cell in row.items()
    }


def is_there(cell):
    return not isinstance(cell, float) or math.isfinite(cell)


def added_up(con, model, folder, **options):
    model.scorecard(into=folder / "card.parquet")
    return by_hand.probabilities(con, folder / "card.parquet", SCORING, [*map(as_read, TEST)], **options)


@pytest.mark.parametrize("scenario", [*OWN, *map(BY_NAME.get, SHARED)], ids=lambda scenario: scenario.name)
def test_the_lines_add_up_by_hand(duck, scenario, tmp_path):
    if scenario.custom:
        duck.from_arrow(scenario.settings()).to_view("own_settings")
    options = {"settings": "own_settings"} if scenario.custom else scenario.options
    model = nbsql.train(TRAINING, scenario.label, con=duck, **options)
    found = added_up(duck, model, tmp_path)
    assert found == pytest.approx(scenario.expected, abs=1e-9)
    assert found == pytest.approx(probabilities(dicts(model.predict_proba(SCORING, keep="id"))), abs=1e-9)


def test_groups_priors_and_recalibration_are_in_it(duck, tmp_path):
    model = nbsql.train(TRAINING, "label", features=["colour", "size"], by="flag", priors="uniform", con=duck)
    for each in (model, model.recalibrate(SCORING)):
        expected = probabilities(dicts(each.predict_proba(SCORING, keep="id")))
        found = added_up(duck, each, tmp_path, group=r"coalesce(r.flag::TEXT, '\N')")
        assert found == pytest.approx(expected, abs=1e-9)


def test_views_fold_into_one_set_of_bands_and_what_has_no_weight_is_left_out(duck):
    lines = dicts(trained(duck, "folded").scorecard().filter("class_label = 'a' AND term = 'size'"))
    assert [line["band"] for line in lines if line["reading"] != "curve"] == [
        "size ≤ -9",
        "-9 < size ≤ -0.5",
        "-0.5 < size ≤ 0",
        "0 < size ≤ 0.4",
        "0.4 < size ≤ 1",
        "1 < size ≤ 1.7",
        "1.7 < size ≤ 9",
        "size > 9",
        "size is missing",
    ]
    assert [line["band"] for line in lines if line["reading"] == "curve"] == ["(curve)"]
    terms = {term for (term,) in trained(duck, "tuned").scorecard().select("term").fetchall()}
    assert terms == {"(base)", "at", "colour", "size", "text", "colour & size", "colour & select & size"}


@pytest.mark.parametrize("name", ["tuned", "deep", "grouped"])
def test_points_are_centred_and_each_line_has_its_own_name(duck, name):
    bands = (
        trained(duck, name)
        .scorecard()
        .aggregate("sum(points), count(*), count(DISTINCT class_label)", "group_key, term, band")
    )
    assert all(abs(total) < 1e-9 and lines == classes for total, lines, classes in bands.fetchall())


def test_n_is_the_rows_of_the_class_in_the_band(duck):
    lines = dicts(trained(duck, "shaped").scorecard().filter("class_label = 'b' AND term IN ('(base)', 'colour')"))
    colours = [row["colour"] for row in TRAIN if row["label"] == "b"]
    listed = {name: colours.count(name) for name in ("only0", "red")}
    others = len(colours) - colours.count(None) - sum(listed.values())
    assert {line["band"]: line["n"] for line in lines} == {"": len(colours), **listed, "(other)": others}
    assert lines[-1]["pooled"] == ["blue", "new1", "only1", "only2", "é"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["deep", "shaped"])
def test_sql_gives_the_same_lines(duck, name):
    trained(duck, name).save("carded")
    assert_same(dicts(duck.execute(call("scorecard", "carded"))), dicts(trained(duck, name).scorecard()))


def test_other_engines_give_the_same_lines(remote, duck):
    assert_same(dicts(trained(remote, "shaped").scorecard()), dicts(trained(duck, "shaped").scorecard()))
