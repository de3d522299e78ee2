"""Run by test_without_numpy.py: uses nbsql as if NumPy, SciPy and the data frame libraries were not installed."""

import datetime
import decimal
import importlib.machinery
import pickle
import sys
import warnings
from pathlib import Path

ABSENT = {"numpy", "scipy", "pandas", "polars", "pyarrow", "sklearn"}
PENGUINS = Path(__file__).parents[2] / "data" / "penguins.csv"


class WithoutThem(importlib.machinery.PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in ABSENT else super().find_spec(name, path, target)


def use(con, table):
    """The main calls, on a table with the label y."""
    model = nbsql.train(table, "y", con=con)
    for where in ("model.parquet", "without_numpy"):
        model.save(where)
        assert nbsql.load(where, con=con).classes == ["a", "b"]
    for verb in ("predict", "predict_proba", "explain", "evaluate", "check"):
        assert getattr(model, verb)(table).fetchall()
    model.predict(table, into="scored.csv")
    assert nbsql.tune(table, "y", con=con).classes == ["a", "b"]
    assert model.importance().fetchall() and model.to_sql(table) and repr(model)
    assert model.predict({"x": 1.5, "colour": "red"}, keep=[]).fetchall()[0][0] == "a"
    assert pickle.loads(pickle.dumps(model.update(table))).classes == ["a", "b"]
    return model


def on_duckdb():
    import duckdb

    from nbsql.cli import main

    for config in ({}, {"python_enable_replacements": False}):
        con = duckdb.connect(config=config)
        con.execute(f"CREATE TABLE t AS {ROWS}")
        model = use(con, "t")
    model.report("t", "report.html")
    assert nbsql.cross_validate(duckdb.sql(ROWS), "y", folds=2).fetchall()
    row = {"x": decimal.Decimal("1.5"), "day": datetime.date(2024, 1, 1), "words": ["p"], "counts": {"p": 1.0}}
    assert nbsql.train([row | {"y": "a"}, row | {"y": "b"}], "y").predict(row).fetchall()
    for path in ("rows.parquet", "rows.jsonl"):
        model.predict("t", keep=["x", "y"], into=path)
    for path in ("rows.parquet", "rows.jsonl", "rows.xlsx"):
        assert nbsql.train(path, "y", features="x").predict(path, keep=[]).fetchall()
    for arguments in (["train", PENGUINS, "--label", "species", "--out", "m.pq"], ["predict", "m.pq", PENGUINS]):
        with pytest.raises(SystemExit, match="^0$"):
            main(list(map(str, arguments)))


def on_postgres(socket):
    import psycopg

    with psycopg.connect(host=socket, user="analyst") as con, con.transaction(force_rollback=True):
        use(con, ROWS).report(ROWS, "report.html")


def on_trino(port):
    from trino.dbapi import connect

    with connect("127.0.0.1", int(port), "analyst", catalog="memory", schema="default") as con:
        use(con, ROWS)


ROWS = """SELECT * FROM (VALUES (1.0, 'red', 'a'), (2.0, 'red', 'a'), (3.0, 'blue', 'a'), (1.5, 'red', 'a'),
    (6.0, 'blue', 'b'), (7.0, 'blue', 'b'), (2.0, 'red', 'b'), (8.0, 'blue', 'b')) AS v(x, colour, y)"""

if __name__ == "__main__":
    sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = WithoutThem
    import pytest

    import nbsql

    warnings.simplefilter("ignore", nbsql.NbsqlWarning)
    globals()[f"on_{sys.argv[1]}"](*sys.argv[2:])
    assert not ABSENT & set(sys.modules)
