"""The queries rendered for a few small models are kept as files, so that a change to them shows in review.

`make snapshots` writes them again.
"""

import os
import re
from pathlib import Path

import duckdb
import pytest
from dbt_runs import ROOT
from drivers import call

import nbsql
from nbsql.engines.duck import DuckDB
from nbsql.model import printed

FOLDER = Path(__file__).with_name("snapshots")
MODELS = {
    "lihang": {"label": "y", "kinds": {"x1": "categorical"}},
    "penguins": {"label": "species", "features": ["island", "bill_length_mm"]},
    "tickets": {"label": "team", "features": ["channel", "message"], "kinds": {"message": "multinomial"}},
}


def trained(con, name):
    path = str(ROOT / "data" / f"{name}.csv")
    con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM read_csv(?, nullstr = ['', 'NA'])", [path])
    model = nbsql.train(name, con=con, **MODELS[name])
    model.save(f"{name}_model")
    return model


@pytest.fixture
def sent(monkeypatch):
    """The statements that reach DuckDB."""
    found, run = [], DuckDB._run_by

    def noting(self, con, method, sql, *others):
        found.append(sql)
        return run(self, con, method, sql, *others)

    monkeypatch.setattr(DuckDB, "_run_by", noting)
    return found


def query(con, name, form, sent):
    model = trained(con, name)
    if form == "train":
        return printed.train(con, name, MODELS[name]["label"], {k: v for k, v in MODELS[name].items() if k != "label"})
    if form == "export":  # to ten digits, since the last ones depend on the order of a sum
        return re.sub(r"(\d\.\d{10})\d+", r"\1", model.to_sql(name))
    if form == "stored":
        return printed.model(con, f"{name}_model").predict(name)
    if form == "nb_compile":  # less the checks and the scorecard, which are the same for every model
        text = con.sql(call("compile", f"{name}_model", name)).fetchall()[0][0]
        return text[text.index("nbsql_lookups AS (") :]
    getattr(model, form)(name)
    return sent[-1]


@pytest.mark.parametrize(
    ("name", "form"),
    [("lihang", form) for form in ("train", "predict", "explain", "export", "stored", "nb_compile")]
    + [("penguins", "train"), ("penguins", "predict"), ("tickets", "predict")],
)
def test_the_rendered_query_is_the_kept_one(duck, sent, name, form):
    path, rendered = FOLDER / f"{name}.{form}.sql", query(duck, name, form, sent).strip() + "\n"
    if os.environ.get("NBSQL_WRITE_SNAPSHOTS"):
        path.write_text(rendered, encoding="utf-8")
    assert rendered == path.read_text(encoding="utf-8")


def test_a_small_model_predicts_in_few_calls_and_a_screenful(con, sent):
    model, calls = trained(con, "lihang"), []
    for _ in range(2):
        sent.clear()
        model.predict("lihang")
        calls.append(len(sent))
    # The columns; a look for misread ones; the scores. The first time, a table for each of those two,
    # which DuckDB 1.5 fetches through a temporary one. There, a plan also shows whether the source is in SQLite.
    assert calls == ([12, 4] if duckdb.__version__.startswith("1.") else [5, 3])
    assert len(sent[-1].splitlines()) <= 40
