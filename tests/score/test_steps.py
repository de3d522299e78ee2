"""A query gives the same rows when its steps are run first, into tables."""

from functools import partial

import pytest
from drivers import SCORING, assert_same, dicts, trained

from nbsql.render import macros
from nbsql.render.steps import stepped


def stage(con, names, name, query):
    names.append(name)
    con.execute(f"CREATE OR REPLACE TEMP TABLE staged_{name} AS {query}")
    return f"staged_{name}"


@pytest.mark.parametrize(("verb", "per"), [("tables", None), ("importance", "column")])
def test_every_step_may_be_staged(duck, verb, per):
    trained(duck, "tuned").save("to_stage")
    names = []
    staged = macros().inspect_query("to_stage", verb, per=per, stage=partial(stage, duck, names))
    assert_same(dicts(duck.execute(staged)), dicts(duck.execute(macros().inspect_query("to_stage", verb, per=per))))
    assert {"nbsql_readings", "nbsql_terms", "nbsql_scorecard"} < set(names)
    assert "nbsql_cells" not in staged


def test_a_step_that_is_not_staged_stays_as_it_is():
    steps = [["a", "a AS (SELECT 1)"], [None], ["b", "b AS (FROM a)"]]
    assert (
        macros().chained(steps, lambda name, query: name == "b" and "t") == "a AS (SELECT 1),\nb AS (SELECT * FROM t)"
    )


def test_a_finished_query_is_split_whatever_its_texts_hold(duck):
    query = f"""WITH one AS (WITH nbsql_outcomes AS (SELECT 1 AS x)
            SELECT x, 'nbsql_outcomes AS (' AS t FROM nbsql_outcomes),
        nbsql_outcomes AS (SELECT id, x, t || '),\nnbsql_' AS t FROM {SCORING}, one) SELECT * FROM nbsql_outcomes"""
    names = []
    assert_same(dicts(duck.execute(stepped(query, partial(stage, duck, names, "it")))), dicts(duck.execute(query)))
    assert names == ["it"]
