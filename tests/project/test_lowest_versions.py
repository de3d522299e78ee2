"""One use of each library, at the lowest version that is declared for it (make test-lowest)."""

import subprocess
import sys
from importlib.metadata import version

import openpyxl
import pytest
from dbt_runs import ROOT
from drivers import SCORING, assert_scores, call, dicts, scores, train
from packaging.requirements import Requirement
from scenarios import BY_NAME

import nbsql

pytestmark = pytest.mark.lowest
PENGUINS = ROOT / "data" / "penguins.csv"


def output(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


def test_those_versions_are_the_ones_in_use():
    pins = [Requirement(line) for line in output(ROOT / "tools" / "lowest_versions.py").split()]
    assert [pin.name for pin in pins if version(pin.name) not in pin.specifier] in ([], ["pyspark"])


@pytest.mark.parametrize("name", ["duck", "postgres"])
def test_a_model_of_every_type_scores(request, name):
    model = train(request.getfixturevalue(name), BY_NAME["weighted"])
    assert_scores(BY_NAME["weighted"], *scores(model))
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict(f"-- a query\nWITH t AS (SELECT * FROM {SCORING}) SELECT * FROM t", into=SCORING)


def test_tuning_the_macros_the_report_and_an_export(duck, tmp_path):
    model = nbsql.tune(PENGUINS, "species", con=duck, progress=True)
    model.save("tuned")
    assert dicts(duck.execute(call("evaluate", "tuned", str(PENGUINS))))[0]["accuracy"] > 0.97
    model.report(PENGUINS, tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "`zoo-1`.birds.penguins" in model.to_sql("`zoo-1`.birds.penguins", dialect="bigquery")


@pytest.mark.parametrize("plain", [False, True])
def test_the_search_runs_as_one_statement(duck, plain):
    """The optimiser of DuckDB 1.5.0 fails on some filters of row_number over a CTE."""
    duck.execute(f"CREATE OR REPLACE TABLE searched AS {call('tune', str(PENGUINS), 'species', plain=plain)}")
    assert dicts(nbsql.load("searched", con=duck).evaluate(PENGUINS))[0]["accuracy"] > 0.97


def test_the_command_line_reads_a_workbook_and_a_code_page(tmp_path):
    book, model = openpyxl.Workbook(), tmp_path / "m.parquet"
    for row in (["city", "y"], ["Zürich", "a"], ["Köln", "b"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv").write_text("city\nKöln\nZürich\n", encoding="cp1252")
    output("-m", "nbsql", "train", tmp_path / "t.xlsx", "--label", "y", "--out", model)
    lines = output("-m", "nbsql", "predict", model, tmp_path / "t.csv").splitlines()
    assert [line.split(",")[1] for line in lines] == ["prediction", "b", "a"]


def test_the_estimator():
    import pandas as pd

    from nbsql.sklearn import NaiveBayesClassifier

    rows = pd.read_csv(PENGUINS)
    features = rows.drop(columns="species")
    assert NaiveBayesClassifier().fit(features, rows.species).score(features, rows.species) > 0.95
