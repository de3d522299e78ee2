"""Translated queries. They are parsed here, and run only after translation back to DuckDB."""

from pathlib import Path

import pytest
import sqlglot
from drivers import SCORING, TRAINING, assert_same, dicts, train
from scenarios import BY_NAME

import nbsql

KINDS = {"count": "binned", "w": "poisson"}
OPTIONS = {"features": ["colour", "flag", "size", "select", *KINDS], "kinds": KINDS, "by": "shop"}


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "trino"])
def test_translations_parse_and_mean_the_same(duck, dialect):
    model = nbsql.train(TRAINING, "label", con=duck, **OPTIONS)
    query = sqlglot.parse_one(model.to_sql(SCORING, dialect=dialect, keep=["id"]), dialect=dialect)
    rows = [{name.lower(): value for name, value in row.items()} for row in dicts(duck.sql(query.sql("duckdb")))]
    assert_same(rows, dicts(model.predict(SCORING, keep="id")))


@pytest.mark.parametrize("name", ["grid", "projection"])
def test_the_kinds_that_tuning_makes_are_translated(duck, name):
    path = Path(__file__).parents[1] / "fixtures" / "format-2" / f"{name}.model.parquet"
    duck.execute(f"CREATE OR REPLACE TABLE in_utc AS FROM '{path}' WHERE part <> 'zone'")
    model = nbsql.load("in_utc", con=duck)
    query = sqlglot.parse_one(model.to_sql(SCORING, dialect="snowflake", keep=["id"]), dialect="snowflake")
    rows = [{name.lower(): value for name, value in row.items()} for row in dicts(duck.sql(query.sql("duckdb")))]
    assert_same(rows, dicts(model.predict(SCORING, keep="id")))


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "trino"])
def test_a_table_that_cannot_be_looked_up(duck, dialect):
    query = nbsql.train(TRAINING, "label", con=duck, **OPTIONS).to_sql("sales.customers", dialect=dialect)
    assert ("sales", "customers") in {
        (t.db, t.name) for t in sqlglot.parse_one(query, dialect=dialect).find_all(sqlglot.exp.Table)
    }


def test_what_cannot_be_translated_is_refused(duck):
    for name in ("multinomial", "categorical"):
        with pytest.raises(nbsql.NbsqlError, match="cannot be translated"):
            train(duck, BY_NAME[name]).to_sql(SCORING, dialect="bigquery")
    with pytest.raises(nbsql.NbsqlError, match='Did you mean "snowflake"'):
        train(duck, BY_NAME["awkward"]).to_sql(SCORING, dialect="snowflak")
