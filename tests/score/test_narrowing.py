"""A large model of text scores its first few rows from the counts of their tokens alone."""

import random

import duckdb
import pytest
from drivers import assert_same, dicts

import nbsql
from nbsql.render import macros
from nbsql.steps.derived import Derived

pytestmark = pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="DuckDB 1.5 reads no file at once")


def documents(count):
    draw = random.Random(count)
    return [
        {"id": i, "text": " ".join(f"w{draw.randrange(300)}" for _ in range(8)), "x": draw.random(), "y": i % 10}
        for i in range(count)
    ]


def write(con, path, rows):
    con.execute("CREATE OR REPLACE TABLE written AS SELECT unnest(own) FROM unnest(?) AS t(own)", [rows])
    con.execute(f"COPY written TO '{path}'")
    return path


@pytest.fixture
def model(con, monkeypatch):
    """It is large, and what a few rows need of it is not."""
    monkeypatch.setattr("nbsql.steps.supply._SMALL", 500)
    return nbsql.train(documents(200), "y", con=con, exclude="id", kinds={"text": "multinomial"})


@pytest.fixture
def narrowings(monkeypatch):
    found, narrowed = [], Derived.narrowed
    monkeypatch.setattr(Derived, "narrowed", lambda self, shown: found.append(shown) or narrowed(self, shown))
    return found


@pytest.mark.parametrize(("verb", "name"), [("predict", "a.parquet"), ("predict", "a.csv"), ("explain", "a.parquet")])
def test_only_the_first_file_narrows_and_all_score_alike(con, model, narrowings, tmp_path, verb, name):
    score = getattr(model, verb)
    first, second = (score(write(con, tmp_path / name, documents(count))) for count in (3, 4))
    assert len(narrowings) == 1
    for count, got in ((3, first), (4, second)):
        write(con, tmp_path / name, documents(count))
        assert_same(dicts(got), dicts(score("written")))


def test_a_longer_file_gets_the_whole_scorecard(con, model, narrowings, tmp_path):
    path = write(con, tmp_path / "a.parquet", documents(1001))
    assert [row["id"] for row in dicts(model.predict(path))] == list(range(1001))
    assert narrowings == []


@pytest.mark.parametrize("options", [{}, {"reasons": 2}])
def test_only_the_first_dict_narrows_and_all_score_alike(model, narrowings, options):
    first, other = documents(2)
    found = [dicts(model.predict(row, **options)) for row in (first, other, first)]
    assert len(narrowings) == 1
    assert_same(found[0], found[2])
    assert_same(found[0] + found[1], dicts(model.predict([first, other], **options)))


@pytest.mark.parametrize("into", [{}, {"into": "scored"}])
def test_a_file_of_one_row_is_still_looked_at(con, model, narrowings, tmp_path, into):
    with pytest.warns(nbsql.NbsqlWarning, match='"text" is new to the model'):
        model.predict(write(con, tmp_path / "a.parquet", [{"text": "unheard of", "x": 0.5}]), **into)
    assert len(narrowings) == 1


def test_an_empty_file_has_no_scores(con, model, tmp_path):
    con.execute(f"COPY (SELECT 'w1' AS text, 0.5 AS x LIMIT 0) TO '{tmp_path / 'a.parquet'}'")
    assert model.predict(tmp_path / "a.parquet").fetchall() == []


def test_the_lookups_are_measured_where_the_number_of_rows_leaves_the_plan_open(model, monkeypatch):
    counts, limits = model._classifier.counts, macros().wide_limits()
    for entries, fits in ((len(counts.table.arrow) // 2, True), (100, False)):
        monkeypatch.setattr(macros(), "wide_limits", lambda entries=entries: limits | {"cells": 10 * entries})
        assert counts.allows(macros().fits_wide) == fits
