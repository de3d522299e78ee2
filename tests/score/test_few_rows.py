"""A small frame is scored by a statement that is prepared once. Nothing of one call may show in the next."""

import datetime
import decimal
import uuid
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from drivers import FOUR_ROWS, SCORING, assert_scores, dicts, each_scenario, trained

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
prepared = pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="DuckDB 1.5 plans every call")


def usual(con, model, frame, **options):
    """The result for the same rows in a table."""
    con.register("frame", frame)
    con.execute("CREATE OR REPLACE TABLE stored AS FROM frame")
    return model.predict("stored", **options)


def assert_as_usual(con, model, frame, **options):
    got, expected = model.predict(frame, **options), usual(con, model, frame, **options)
    assert (got.columns, got.types) == (expected.columns, expected.types)
    assert dicts(got) == [row | {"probability": pytest.approx(row["probability"])} for row in dicts(expected)]


@each_scenario
def test_one_row_after_another_equals_the_reference(duck, scenario):
    model, rows = trained(duck, scenario.name), pa.table(duck.table(SCORING))
    each = [rows.slice(i, 1) for i in range(len(rows))]
    proba, predicted = (
        [row for one in each for row in dicts(verb(one, keep="id"))] for verb in (model.predict_proba, model.predict)
    )
    assert_scores(scenario, proba, predicted)


@pytest.mark.thorough
def test_types_layouts_and_options_may_change_between_calls(con, model):
    colours = [pa.array(["blue"], kind) for kind in (pa.string(), pa.large_string())] + [
        pa.array(["red"]).dictionary_encode()
    ]
    sizes = [pa.array([5], kind) for kind in (pa.int8(), pa.int64(), pa.float32())] + [
        pa.array(["1.5"]),
        pa.array([None]),
    ]
    for colour in colours:
        for size in sizes:
            assert_as_usual(con, model, pa.table({"colour": colour, "size": size}))
    row = pa.table({"size": [3.0], "colour": ["blue"]})
    for options in ({}, {"priors": {"a": 0.9, "b": 0.1}}, {"priors": {"a": 0.2, "b": 0.8}}, {"keep": "size"}, {}):
        assert_as_usual(con, model, row, **options)
        assert_as_usual(con, model.update(FOUR_ROWS), row, **options)


@prepared
def test_kept_columns_keep_their_types(con, model):
    frame = pd.DataFrame({"colour": pd.Categorical(["blue", "red"], ["red", "blue", "grey"]), "size": [1.0, None]})
    frame["id"], frame["price"] = [uuid.UUID(int=1), uuid.UUID(int=2)], [decimal.Decimal("1.10"), None]
    frame["at"], frame["wait"] = pd.to_datetime(["2024-01-01 10:00:00.000000001"] * 2), datetime.timedelta(1)
    frame["tags"] = [["x"], []]
    assert_as_usual(con, model, frame)
    assert_as_usual(con, model, frame[::-1].assign(colour=pd.Categorical(["grey", "blue"])))


def test_results_stay_apart(model):
    sizes = [1.0, 9.0] * 20
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda size: model.predict({"colour": None, "size": size}).fetchall(), sizes))
    results = [model.predict({"colour": None, "size": size}) for size in sizes]
    assert [result.fetchall() for result in results] == threaded
    assert [row[1:3] for [row] in threaded] == [(1.0, "a"), (9.0, "b")] * 20


def test_a_bad_row_fails_when_it_is_read_and_spoils_nothing(model):
    assert model.predict({"colour": "red", "size": "1"}).fetchall()[0][2] == "a"
    result = model.predict({"colour": "red", "size": "large"})
    with pytest.raises(duckdb.Error, match="must hold numbers"):
        result.fetchall()
    assert model.predict({"colour": "blue", "size": "5"}).fetchall()[0][2] == "b"


@prepared
def test_a_loaded_model_plans_once(model, monkeypatch):
    sent, seeing = [], nbsql.engines.duck.prepared.seeing
    monkeypatch.setattr("nbsql.engines.duck.prepared.seeing", lambda *given: sent.append(given[2]) or seeing(*given))
    for size in range(5):
        model.predict({"colour": "red", "size": size + 0.5})
    assert [sql.split()[0] for sql in sent] == ["PREPARE"]
