"""Under a memory limit, wide tables and long documents finish, or the error names the limit."""

import random

import duckdb
import pandas as pd
import pytest
from drivers import assert_same, dicts

import nbsql
from nbsql.engines.duck import DuckDB
from nbsql.errors import OutOfMemory
from nbsql.steps.counting import Counting


def limited(size, tmp_path):
    return duckdb.connect(config={"memory_limit": size, "threads": 2, "temp_directory": str(tmp_path)})


def wide(columns):
    cells = ", ".join(f"nullif(hash(i, {j}) % 5, 4) AS c{j}" for j in range(columns))
    return f"CREATE TABLE wide AS SELECT i % 2 AS y, i % 3 AS part, {cells} FROM range(300) r(i)"


def documents(words):
    draw = random.Random(0)
    texts = [" ".join(f"word{draw.randrange(900) + 100 * (i % 2)}" for _ in range(words)) for i in range(40)]
    return pd.DataFrame({"text": texts, "y": [0, 1] * 20})


@pytest.mark.slow
def test_a_thousand_categories_fit_and_count_as_a_few_do(tmp_path):
    kinds = {f"c{j}": "binned" if j < 5 else "categorical" for j in range(1000)}
    few = {name: kinds[name] for name in ("c0", "c999")}
    with limited("500MB", tmp_path) as con:
        con.execute(wide(1000))
        listed = nbsql.train("wide", "y", con=con, kinds=kinds).tables().filter("feature IN ('c0', 'c999', '(prior)')")
        assert_same(dicts(listed), dicts(nbsql.train("wide", "y", con=con, features=list(few), kinds=few).tables()))


def test_columns_are_counted_in_parts_when_they_do_not_fit(con, monkeypatch):
    def results():
        nbsql.train("wide", "y", con=con).save("m")
        return dicts(con.table("m")), dicts(nbsql.cross_validate("wide", "y", con=con, folds="part"))

    def sql(self, batch=None):
        widths.append(len(self.outline.features))
        if widths[-1] > 100:
            raise OutOfMemory
        return whole(self, batch)

    con.execute(wide(110))
    expected, whole, widths = results(), Counting.sql, []
    monkeypatch.setattr(Counting, "sql", sql)
    for found, wanted in zip(results(), expected, strict=True):
        assert_same(found, wanted)
    assert widths[:3] == [111, 55, 56]


@pytest.mark.thorough
def test_tune_leaves_out_the_readings_that_do_not_fit(tmp_path):
    rows = documents(6000)
    with limited("150MB", tmp_path) as con:
        with pytest.warns(nbsql.NbsqlWarning, match=r"character 5-grams.*memory limit of .*\(150 MB\)"):
            model = nbsql.tune(rows, "y", con=con)
        assert dicts(model.evaluate(rows))[0]["accuracy"] == 1


def test_running_out_names_the_limit(tmp_path):
    with limited("50MB", tmp_path) as con, pytest.raises(nbsql.NbsqlError, match=r"\(50 MB\).*--memory-limit"):
        DuckDB(con).rows("SELECT len(list(i)) FROM range(100000000) r(i)", {})
