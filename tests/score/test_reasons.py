"""Evidence in terms of the user's columns: explain by column and for a class, reasons, and importance by column."""

import datetime
import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from drivers import SCORING, assert_same, call, dicts, trained
from scenarios import BY_NAME, COARSE, COLOUR, TEST, Scenario
from sklearn.metrics import mutual_info_score

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
CALLS = [
    ("explain", {"per": "column", "positive": "a", "keep": "id"}),
    ("predict", {"reasons": 3, "score": "b", "keep": "id"}),
    ("predict", {"reasons": 2, "costs": {"a": {"b": 9, "Z": 9}}, "min_probability": 0.3, "keep": "id"}),
]


def by_row(result):
    found = defaultdict(list)
    for row in dicts(result):
        found[row["id"]].append(row)
    return found


def columns_of(feature):
    return {member["column"] for member in feature.get("members", [feature])}


@pytest.mark.parametrize("name", ["weighted", "bernoulli", "unsmoothed", "grouped", "tuned", "deep"])
@pytest.mark.parametrize("per", ["feature", "column"])
def test_contributions_add_up_to_the_odds_of_the_positive_class(duck, name, per):
    scenario = BY_NAME[name]
    columns = set().union(*map(columns_of, scenario.custom)) or set(scenario.options["features"])
    for i, terms in by_row(trained(duck, name).explain(SCORING, per=per, positive="Z", keep="id")).items():
        own = {label: p for (row, label), p in scenario.expected.items() if row == i}
        if None in own:
            assert [term["contribution"] for term in terms] == [None]
            continue
        total, others = sum(term["contribution"] for term in terms), [p for label, p in own.items() if label != "Z"]
        if own.get("Z", 0) > 1e-200 and max(others, default=0) > 1e-200:
            assert total == pytest.approx(math.log(own["Z"] / max(others)), abs=1e-7)
            assert own[terms[0]["versus"]] == pytest.approx(max(others))
        elif others:
            assert total > 400 if own.get("Z", 0) > 0.5 else total < -400
        if per == "column":
            assert sorted(term["feature"] for term in terms) == sorted({"(prior)", *columns})


@pytest.mark.parametrize("name", ["tuned", "deep"])
def test_a_feature_of_several_columns_is_shared_equally(duck, name):
    model, owners = trained(duck, name), {f["name"]: columns_of(f) for f in BY_NAME[name].custom}
    wanted = Counter()
    for term in dicts(model.explain(SCORING, keep="id")):
        for column in (own := owners.get(term["feature"], ["(prior)"])):
            wanted[term["id"], column] += term["contribution"] / len(own)
    for term in dicts(model.explain(SCORING, per="column", keep="id")):
        assert term["contribution"] == pytest.approx(wanted[term["id"], term["feature"]], abs=1e-9)


def test_reasons_are_the_strongest_columns_for_the_class(duck):
    model = trained(duck, "grouped")
    terms = by_row(model.explain(SCORING, positive="b", keep="id"))
    found = dicts(model.predict(SCORING, score="b", reasons=2, keep="id"))
    for row in found:
        strong = [t for t in terms[row["id"]] if t["feature"] != "(prior)" and (t["contribution"] or 0) > 1e-9]
        said = [
            f'tags has "{t["value"]}"' if t["feature"] == "tags" else f"{t['feature']} = {t['value']}" for t in strong
        ]
        assert row["reasons"] == said[:2]
    assert {len(row["reasons"]) for row in found} == {0, 1, 2}


def custom_model(con, rows, features):
    con.from_arrow(Scenario("own", {}, custom=features).settings()).to_table("own")
    return nbsql.train(rows, "label", settings="own", con=con)


def test_how_reasons_are_worded(con):
    monday, friday = datetime.datetime(2024, 1, 1, 9), datetime.datetime(2024, 3, 1, 17)
    rows = {"label": list("aaabb"), "size": [-1, 0.5, None, 3, 4], "colour": ["red", "", None, "blue", "blue"]}
    rows |= {"at": [monday] * 3 + [friday] * 2, "count": [9, 8, 9, 1, 2]}
    times = [
        {"name": part, "kind": "categorical", "column": "at", "reading": part} for part in ("weekday", "month", "hour")
    ]
    fine = COARSE | {"name": "fine", "edges": [-2, 0.25, 0.75, 2, 3.5], "weight": 1}
    clipped = {"name": "clipped", "kind": "gaussian", "column": "count", "edges": [1.5, 8.5]}
    model = custom_model(con, rows, [COARSE | {"weight": 1}, fine, COLOUR, *times, clipped])
    found = [set(reasons) for (reasons,) in model.predict(rows, reasons=9).select("reasons").fetchall()]
    early = {"at on Monday", "at in January", "at in hour 9"}
    assert found[0] == {"size ≤ 0", "colour = red", "count ≥ 8.5", *early}
    assert found[1] == {"0 < size ≤ 1", "colour is empty", "count = 8", *early}
    assert found[2] == {"size is missing", "colour is missing", "count ≥ 8.5", *early}
    assert {"size > 1", "count ≤ 1.5", "at on Friday"} < found[3]
    values = dict(model.explain(rows, per="column").limit(5).select("feature, value").fetchall())
    assert values == {
        "(prior)": None,
        "size": "<= 0",
        "colour": "red",
        "count": ">= 8.5",
        "at": "Monday, January, hour 9",
    }


def test_runs_of_characters_count_for_their_word(con):
    rows = {"label": list("aabb"), "text": ["refunded it", "a refund, please", "late parcel", "it is late"]}
    letters = {"name": "letters", "kind": "multinomial", "column": "text", "reading": "characters"}
    model = custom_model(con, rows, [letters | {"shortest": 5, "ngrams": 5}])
    found = model.predict({"text": ["Two REFUNDS now", "zzz", None]}, reasons=3).select("reasons").fetchall()
    assert found == [(['text has "refunds"'],), ([],), ([],)]


@pytest.mark.parametrize("name", ["tuned", "deep", "unsmoothed", "grouped"])
@pytest.mark.slow
def test_sql_says_the_same(duck, name):
    model = trained(duck, name)
    model.save("reasoning")
    for verb, options in CALLS:
        assert_same(
            dicts(duck.execute(call(verb, "reasoning", SCORING, **options))),
            dicts(getattr(model, verb)(SCORING, **options)),
        )
    assert_same(
        dicts(duck.execute(call("importance", "reasoning", per="column"))), dicts(model.importance(per="column"))
    )


def test_other_engines_say_the_same(remote, duck):
    there, here = trained(remote, "tuned"), trained(duck, "tuned")
    for verb, options in CALLS[:2]:
        found = dicts(getattr(there, verb)(SCORING, **options))
        assert {row["id"] for row in found} == {row["id"] for row in TEST}
        assert_same(found, dicts(getattr(here, verb)(SCORING, **options)))


@pytest.fixture
def signals():
    random = np.random.default_rng(0)
    y = random.integers(2, size=3000)
    strong, weak = (np.where(random.random(3000) < share, y, random.integers(2, size=3000)) for share in (0.7, 0.3))
    noise = {"id": [f"r{i}" for i in range(3000)], "shop": [f"s{i}" for i in random.integers(600, size=3000)]}
    return {"y": y, "strong": strong.astype(str), "weak": weak.astype(str), "x": random.normal(y, 1)} | noise


def test_importance_by_column_discounts_chance(con, signals):
    found = {
        row["feature"]: row["information"] for row in dicts(nbsql.train(signals, "y", con=con).importance(per="column"))
    }
    assert list(found)[:3] == ["strong", "x", "weak"]
    assert max(found["id"], found["shop"]) < found["weak"] / 4
    for name in ("strong", "weak"):
        assert found[name] == pytest.approx(mutual_info_score(signals["y"], signals[name]), rel=0.02)


def test_importance_by_column_follows_the_weights(con, signals):
    nbsql.train(signals, "y", features=["strong", "weak"], con=con).save("plain")
    con.execute("INSERT INTO plain (part, group_key, feature, value, n) VALUES ('weight', '', 'strong', '', 0.1)")
    assert [row["feature"] for row in dicts(nbsql.load("plain", con=con).importance(per="column"))] == [
        "weak",
        "strong",
    ]
