"""Models stored by earlier releases open whole, and score as they did. The files in fixtures/ are never made again."""

from pathlib import Path

import duckdb
import pytest
from fronts import assert_same, call, dicts

import nbsql

FOLDER = Path(__file__).parent / "fixtures" / "format-1"
ROWS = str(FOLDER / "rows.parquet")
KINDS = ["categorical", "gaussian", "binned", "multinomial", "presence", "bernoulli", "complement"]


@pytest.mark.parametrize("name", [*KINDS, "unsmoothed", "weighted", "grouped", "tuned", "searched"])
def test_a_format_1_model_scores_as_it_did(name, duck, tmp_path):
    path = str(FOLDER / f"{name}.model.parquet")
    expected = dicts(duckdb.read_parquet(str(FOLDER / f"{name}.scores.parquet")))
    model = nbsql.load(path)
    assert_same(dicts(model.predict_proba(ROWS, keep="id")), expected)
    assert_same(dicts(duck.execute(call("predict_proba", path, ROWS, keep=["id"]))), expected)
    assert name not in KINDS or set(model.features.values()) == {name}

    nbsql.merge(model, model).forget(str(FOLDER / "training.parquet")).save(tmp_path / "again.parquet")
    assert_same(dicts(duckdb.read_parquet(str(tmp_path / "again.parquet"))), dicts(duckdb.read_parquet(path)))
