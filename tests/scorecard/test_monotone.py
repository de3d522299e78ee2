"""More of a monotone column never makes its class less likely, whatever is counted or overridden."""

import random

import numpy as np
import pandas as pd
import pytest
from drivers import dicts
from scenarios import Scenario

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
EDGES = [1, 2, 3, 4, 5, 6]
FEATURES = [
    {"name": "size", "kind": "binned", "column": "size", "edges": EDGES, "missing": 1, "monotone": "a", "weight": 0.9},
    {"name": "colour", "kind": "categorical", "column": "colour"},
]
SWEEP = pd.DataFrame([{"size": x / 2, "colour": c, "shop": s} for s in "ns" for c in "rgb?" for x in range(-2, 18)])


def some_rows(pick, count, classes):
    """Few enough to leave bins empty, and in no order at all."""
    sizes = pick.sample([None, *range(8)], pick.randint(2, 9))
    choices = {"size": sizes, "colour": "rgb", "shop": "ns", "label": classes}
    return pd.DataFrame({name: pick.choices(own, k=count) for name, own in choices.items()}).astype({"size": float})


def counted(con, rows, **options):
    con.from_arrow(Scenario("own", {}, custom=FEATURES).settings()).to_view("own")
    return nbsql.train(rows, "label", settings="own", con=con, **options)


def assert_in_order(model):
    scores = model.predict(SWEEP, score="a").df()["score"].dropna().to_numpy().reshape(-1, 20)
    assert len(scores) and np.diff(scores).min() >= -1e-12


@pytest.mark.parametrize("seed", range(6))
def test_it_holds_after_any_counts_and_overrides(con, seed):
    pick, classes = random.Random(seed), "ab" if seed % 2 else "abZ"
    first = some_rows(pick, 40, classes)
    model = counted(con, first, **[{}, {"by": "shop"}, {"alpha": 0}][seed % 3])
    assert_in_order(model)
    for _ in range(2):
        lines = dicts(model.scorecard().filter("term = 'size'"))
        band = pick.choice(lines)
        kept = [own for own in lines if own["band"] == band["band"] and (own is band or pick.random() < 0.5)]
        model = model.override(
            [{k: own[k] for k in ("term", "band", "class_label", "points", "group_key")} for own in kept]
        )
        model = model.update(some_rows(pick, 150, classes))
        assert_in_order(model)
    assert_in_order(nbsql.merge(model, model).forget(first))
    if seed % 3 < 2:
        assert_in_order(model.recalibrate(first))


def rising(rows, slope):
    pick = random.Random(0)
    sizes = pick.choices(range(8), k=rows)
    labels = ["a" if pick.random() < 0.5 + slope * (size - 3.5) / 8 else "b" for size in sizes]
    return pd.DataFrame({"size": sizes, "colour": "r", "label": labels})


def test_an_override_out_of_order_is_refused_and_one_in_order_holds_its_neighbours(con):
    model, band = counted(con, rising(800, 1)), {"term": "size", "band": "2 < size ≤ 3", "class_label": "a"}
    with pytest.raises(nbsql.NbsqlError, match='break monotone: "a" would be less likely where 3 < size ≤ 4 than'):
        model.override([band | {"points": 2}])
    with pytest.raises(nbsql.NbsqlError, match="break monotone"):
        model.override([band | {"class_label": "b", "points": 2}])
    later = model.override([band | {"points": -0.1}, band | {"class_label": "b", "points": 0.1}]).update(
        rising(9000, -1)
    )
    assert_in_order(later)
    points = [
        points
        for (points,) in later.scorecard().filter("term = 'size' AND class_label = 'a'").select("points").fetchall()
    ]
    assert points[:3] == pytest.approx([-0.1] * 3) and points[3:] == pytest.approx([0] * 4, abs=1e-9)
