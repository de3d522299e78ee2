"""Exports for BigQuery and Snowflake, which no test can run. `make snapshots` rewrites the kept ones."""

import os
import re
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest
import sqlglot
from drivers import SCORING, TRAINING, assert_same, dicts, trained
from scenarios import DEEP, TUNED, Scenario

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
each_dialect = pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
KINDS = {"count": "binned", "w": "poisson"}
OPTIONS = {"features": ["colour", "flag", "size", "select", *KINDS], "kinds": KINDS, "by": "shop"}
AS_TEXT = "SELECT " + ", ".join(f'CAST("{name}" AS VARCHAR) AS "{name}"' for name in ("count", "at", "instant", "day"))

# What may stand before a bracket. Look a function up in the engine's manual, with its arguments, before you add it.
SYNTAX = "AND AS CAST COALESCE FROM IN OR THEN WHEN"
SHARED = "ABS EXP GREATEST LEAST LENGTH LOWER NULLIF REGEXP_REPLACE REPLACE RTRIM SIGN TRIM"
DOCUMENTED = {
    "bigquery": "DATETIME ERROR EXCEPT EXTRACT FORMAT FORMAT_DATETIME NORMALIZE SAFE_CAST SAFE_ORDINAL SPLIT "
    "STRUCT TIMESTAMP TIMESTAMP_MICROS UNIX_MICROS UNNEST",
    "snowflake": "CONVERT_TIMEZONE DATE_PART DATEADD DAYOFWEEKISO DECIMAL EXCLUDE HOUR MONTH SPLIT_PART TO_CHAR "
    "TO_TIMESTAMP_NTZ TRY_CAST VALUES",
}


@pytest.fixture(scope="module")
def models(duck):
    """Every kind and reading but those of tokens."""
    found = {name: trained(duck, name) for name in ("categorical", "binned", "poisson", "awkward")}
    for name, features in (("tuned", TUNED), ("deep", DEEP)):
        plain = [feature for feature in features if feature.get("column") not in ("text", "post")]
        duck.from_arrow(Scenario(name, {}, custom=plain).settings()).to_view("without_text")
        found[name] = nbsql.train(TRAINING, "label", con=duck, settings="without_text")
    return found | {"grouped": nbsql.train(TRAINING, "label", con=duck, **OPTIONS)}


@each_dialect
@pytest.mark.slow
def test_only_documented_functions_are_called(models, duck, dialect):
    duck.execute(f"CREATE OR REPLACE VIEW as_text AS {AS_TEXT}, price, code FROM {SCORING}")
    queries = [model.to_sql(source, dialect=dialect) for model in models.values() for source in (SCORING, "a.b")]
    queries.append(models["categorical"].to_sql("as_text", dialect=dialect))
    called = set()
    for query in queries:
        sqlglot.parse_one(query, dialect=dialect)
        words = sqlglot.tokenize(query, dialect)
        called |= {word.text.upper() for word, after in pairwise(words) if after.token_type.name == "L_PAREN"}
        assert ", 'g')" not in query
    called = {name for name in called if name.isidentifier() and not name.startswith("NBSQL_")}
    assert called - set(f"{SYNTAX} {SHARED}".split()) == set(DOCUMENTED[dialect].split())


@each_dialect
@pytest.mark.parametrize("name", ["categorical", "tuned", "deep"])
def test_the_query_is_the_kept_one(models, dialect, name):
    """To six digits, since the last ones depend on the order of a sum, and with few of the model's rows."""
    query = re.sub(r"(\d\.\d{6})\d+", r"\1", models[name].to_sql("shop.customers", dialect=dialect))
    query = re.sub(r"(?m)(^ +\('.*\n)(?:^ +\('.*\n)+", r"\1", query) + "\n"
    path = Path(__file__).with_name("snapshots") / f"{name}.{dialect}.sql"
    if os.environ.get("NBSQL_WRITE_SNAPSHOTS"):
        path.write_text(query, encoding="utf-8")
    assert query == path.read_text(encoding="utf-8")


def on_duckdb(con, query, dialect):
    """sqlglot translates all but two of BigQuery's functions."""
    con.execute("CREATE OR REPLACE TEMP MACRO eighteen_places(x) AS CAST(CAST(x AS DECIMAL(38, 18)) AS VARCHAR)")
    query = query.replace("NORMALIZE(", "nfc_normalize(").replace(", NFC)", ")")
    query = query.replace("FORMAT('%.18f', ", "eighteen_places(").replace("AS BIGNUMERIC", "AS STRING")
    rows = dicts(con.sql(sqlglot.transpile(query, dialect, "duckdb")[0]))
    return [{name.lower(): value for name, value in row.items()} for row in rows]


@each_dialect
@pytest.mark.parametrize("name", ["grouped", "binned", "categorical", "tuned", "deep"])
def test_translated_back_to_duckdb_it_equals_predict(models, duck, dialect, name):
    rows = on_duckdb(duck, models[name].to_sql(SCORING, dialect=dialect, keep=["id"]), dialect)
    assert_same(rows, dicts(models[name].predict(SCORING, keep="id")))


@each_dialect
def test_a_table_that_cannot_be_looked_up(models, duck, dialect):
    duck.execute("DROP SCHEMA IF EXISTS sales CASCADE")
    query = models["grouped"].to_sql("sales.customers", dialect=dialect)
    duck.execute(f"CREATE SCHEMA sales; CREATE VIEW sales.customers AS FROM main.{SCORING}")
    expected = [name.lower() for name in models["grouped"].predict(SCORING).columns]
    assert list(on_duckdb(duck, query, dialect)[0]) == expected


@each_dialect
def test_names_and_values_stay_text(con, dialect):
    texts = ["it's", "back\\slash\\", "two\nlines", '"`; --']
    model = nbsql.train(pa.table({"y": texts, "x": texts}), "y", con=con)
    query = sqlglot.parse_one(model.to_sql("t", dialect=dialect), dialect=dialect)
    assert set(texts) <= {text.this for text in query.find_all(sqlglot.exp.Literal)}


@pytest.mark.parametrize(
    ("dialect", "size", "limit"), [("bigquery", 30_000, "1 MB"), ("snowflake", 200_001, "200,000")]
)
@pytest.mark.slow
def test_an_export_past_the_engines_limit_is_refused(con, dialect, size, limit):
    model = nbsql.train(f"SELECT i % 2 AS y, 'shop ' || i AS x FROM range({size}) AS t(i)", "y", con=con)
    with pytest.raises(nbsql.NbsqlError, match=f"allows {limit}"):
        model.to_sql("t", dialect=dialect)


def test_what_cannot_be_exported_is_refused(duck):
    with pytest.raises(nbsql.NbsqlError, match="cannot be translated"):
        trained(duck, "multinomial").to_sql(SCORING, dialect="bigquery")
    with pytest.raises(nbsql.NbsqlError, match='Did you mean "snowflake"'):
        trained(duck, "awkward").to_sql(SCORING, dialect="snowflak")


@each_dialect
def test_escape_codes_are_spelt_out(dialect):
    query = nbsql.train({"c": ["\x1b[2J", "\x9b"], "y": [1, 2]}, "y").to_sql("t", dialect=dialect)
    assert query.replace("\n", "").isprintable() and "'\\u001b[2J'" in query
