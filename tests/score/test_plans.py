"""Both plans give the scores of the reference, on every engine."""

import math

import pyarrow as pa
import pytest
from drivers import (
    SCORING,
    assert_same,
    assert_scores,
    dicts,
    each_scenario,
    force_long_plan,
    force_wide_plan,
    probabilities,
    scores,
    trained,
)
from scenarios import BY_NAME, TEST

import nbsql


@each_scenario
def test_scores_equal_the_reference(engine, scenario, monkeypatch):
    force_wide_plan(monkeypatch)
    assert_scores(scenario, *scores(trained(engine, scenario.name)))


@each_scenario
def test_the_long_plan_agrees(engine, scenario, monkeypatch):
    force_long_plan(monkeypatch)
    proba = dicts(trained(engine, scenario.name).predict_proba(SCORING, keep="id"))
    assert probabilities(proba) == pytest.approx(scenario.expected, abs=1e-9)


@each_scenario
def test_the_sums_for_many_rows_agree(duck, scenario, monkeypatch):
    monkeypatch.setattr("nbsql.steps.scoring.Scoring._rows", lambda self: 10**9)
    assert_scores(scenario, *scores(trained(duck, scenario.name)))


def test_many_columns_take_the_wide_plan_only_for_enough_rows(con):
    columns = ", ".join(f"hash(i, {j}) % 9 + i % 2 AS x{j}" for j in range(80))
    con.execute(f"CREATE TABLE wide AS SELECT i AS id, i % 2 AS y, {columns} FROM range(100000) r(i)")
    model = nbsql.train("wide", "y", con=con, exclude="id")
    few, many = (model.predict(source, keep="id") for source in ("FROM wide LIMIT 20", "wide"))
    assert ["nbsql_constants" in result.sql_query() for result in (few, many)] == [False, True]
    assert_same(dicts(few), dicts(many.limit(20)))


@pytest.mark.parametrize("name", ["weighted", "tuned", "grouped", "unsmoothed", "folded"])
def test_contributions_sum_to_the_log_odds(engine, name):
    expected, sums = BY_NAME[name].expected, {}
    for row in dicts(trained(engine, name).explain(SCORING, keep="id")):
        key = row["id"], row["prediction"], row["versus"]
        sums[key] = sums.get(key, 0) + (row["contribution"] or 0)
    assert len(sums) == len(TEST)
    for (i, prediction, versus), total in sums.items():
        if versus is not None:
            ranked = sorted((p for (j, _), p in expected.items() if j == i), reverse=True)
            assert [expected[i, prediction], expected[i, versus]] == pytest.approx(ranked[:2])
            assert math.exp(-total) == pytest.approx(ranked[1] / ranked[0], rel=1e-8, abs=1e-200)


def test_top_folds_the_smallest_terms(model):
    row = pa.table({"colour": ["blue"], "size": [5.2]})
    every, folded = (
        [(r["feature"], r["contribution"]) for r in dicts(model.explain(row, top=top))] for top in (None, 1)
    )
    assert [name for name, _ in every] == ["size", "colour", "(prior)"]
    assert folded == [every[0], ("(other)", pytest.approx(every[1][1] + every[2][1]))]
