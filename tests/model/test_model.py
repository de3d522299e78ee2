"""A Model takes any source, needs little, and leaves nothing behind."""

import gc
import pickle
import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from drivers import FOUR_ROWS, dicts, predictions

import nbsql


@pytest.mark.slow
def test_every_kind_of_source(con, model, tmp_path):
    frame = pd.DataFrame(FOUR_ROWS)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    con.execute(
        'CREATE SCHEMA s; CREATE TABLE s."my.table" AS FROM frame; CREATE VIEW "two words" AS FROM s."my.table"'
    )
    elsewhere = duckdb.connect()
    elsewhere.execute("CREATE TABLE private AS FROM frame")
    makers = [
        *(lambda name=name: tmp_path / f"t.{name}" for name in ("parquet", "tsv", "jsonl")),
        *(lambda name=name: name for name in ('s."my.table"', "two words", 'select * from "two words";')),
        lambda: frame.astype({"colour": "category"}).rename(columns=str.upper),
        lambda: pl.DataFrame(FOUR_ROWS),
        lambda: pl.LazyFrame(FOUR_ROWS),
        lambda: pa.table(FOUR_ROWS).to_reader(),
        lambda: elsewhere.table("private"),
    ]
    expected = dicts(model.predict(frame, keep=[]))
    for make in makers:
        assert dicts(nbsql.train(make(), "y", con=con).predict(make(), keep=[])) == [
            pytest.approx(row) for row in expected
        ]
    assert elsewhere.execute("SHOW TABLES").fetchall() == [("private",)]


def test_frames_and_numpy_are_not_needed(tmp_path):
    script = """import sys
sys.modules.update(pandas=None, pyarrow=None, polars=None, scipy=None)
import nbsql
model = nbsql.train("SELECT * FROM (VALUES (1, 'p'), (2, 'q')) t(y, x)", "y")
print(model.predict("SELECT 'q' AS x").fetchall()[0][1])"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "2\n"


def test_nothing_is_left_behind_and_nothing_changes(con):
    con.execute("CREATE TABLE t AS SELECT i % 2 AS y, i % 2 * 9 + i / 100 AS x FROM range(20) r(i)")
    state = "SELECT name, '' FROM (SHOW ALL TABLES) UNION ALL SELECT name, value FROM duckdb_settings() ORDER BY ALL"
    before = con.execute(state).fetchall()
    model = nbsql.train("t", "y", con=con)
    result = model.predict("t")
    model.explain(pa.table({"x": [1]})).fetchall()
    con.execute("UPDATE t SET y = 1 - y, x = 0")
    del model
    gc.collect()
    assert {row["prediction"] for row in dicts(result)} == {0}
    assert con.execute(state).fetchall() == before


def test_models_pickle_and_print(model):
    copy = pickle.loads(pickle.dumps(model))
    assert predictions(copy, pa.table(FOUR_ROWS)) == FOUR_ROWS["y"]
    assert (copy.label, copy.classes, copy.features) == ("y", ["a", "b"], {"colour": "categorical", "size": "gaussian"})
    assert "from 4 rows" in repr(copy) and "a (50.0%)" in repr(copy)
