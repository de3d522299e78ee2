"""Exports for BigQuery and Snowflake. No test can reach either service. `make snapshots` rewrites the kept ones."""

import os
import re
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pytest
import sqlglot
from drivers import SCORING, TRAINING, assert_same, dicts, trained
from googlesql import on_googlesql
from scenarios import BY_NAME, Scenario

import nbsql

pytestmark = pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")
each_dialect = pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
TEXTBOOK, CUSTOM = ["categorical", "binned", "poisson", "awkward"], ["tuned", "folded", "deep", "shaped"]
KINDS = {"count": "binned", "w": "poisson"}
OPTIONS = {"features": ["colour", "flag", "size", "select", *KINDS], "kinds": KINDS, "by": "shop"}
AS_TEXT = "SELECT " + ", ".join(f'CAST("{name}" AS VARCHAR) AS "{name}"' for name in ("count", "at", "instant", "day"))

# What may stand before a bracket. Look a function up in the engine's manual, with its arguments, before you add it.
SYNTAX = "AND AS CAST COALESCE FROM IN OR THEN WHEN"
SHARED = "ABS EXP GREATEST LEAST LENGTH LOWER NULLIF REGEXP_REPLACE REPLACE RTRIM SIGN TRIM"
DOCUMENTED = {
    "bigquery": "DATETIME ERROR EXCEPT EXTRACT FORMAT FORMAT_DATETIME NORMALIZE REGEXP_CONTAINS SAFE_CAST "
    "SAFE_ORDINAL SPLIT STRUCT TIMESTAMP TIMESTAMP_MICROS UNIX_MICROS UNNEST",
    "snowflake": "CONVERT_TIMEZONE DATE_PART DATEADD DAYOFWEEKISO DECIMAL EXCLUDE HOUR MONTH SPLIT_PART TO_CHAR "
    "TO_TIMESTAMP_NTZ TRY_CAST VALUES",
}


@pytest.fixture(scope="module")
def models(duck):
    """Every kind and reading but those of tokens."""
    found = {name: trained(duck, name) for name in TEXTBOOK}
    for name in CUSTOM:
        plain = [feature for feature in BY_NAME[name].custom if feature.get("column") not in ("text", "post")]
        duck.from_arrow(Scenario(name, {}, custom=plain).settings()).to_view("without_text")
        found[name] = nbsql.train(TRAINING, "label", con=duck, settings="without_text")
    numbers = ["colour", "flag", "size", "price", "day", "at", "instant"]
    found["unsmoothed"] = nbsql.train(TRAINING, "label", con=duck, features=numbers, alpha=0)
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
    """sqlglot translates all but a few of BigQuery's functions."""
    con.execute("CREATE OR REPLACE TEMP MACRO eighteen_places(x) AS CAST(CAST(x AS DECIMAL(38, 18)) AS VARCHAR)")
    query = query.replace("NORMALIZE(", "nfc_normalize(").replace(", NFC)", ")")
    query = query.replace("FORMAT('%.18f', ", "eighteen_places(").replace("AS BIGNUMERIC", "AS STRING")
    query = query.replace("FORMAT('%.16g', ", "printf('%.16g', ")
    rows = dicts(con.sql(sqlglot.transpile(query, dialect, "duckdb")[0]))
    return [{name.lower(): value for name, value in row.items()} for row in rows]


@each_dialect
@pytest.mark.parametrize("name", ["grouped", "binned", "categorical", "tuned", "deep"])
def test_translated_back_to_duckdb_it_equals_predict(models, duck, dialect, name):
    rows = on_duckdb(duck, models[name].to_sql(SCORING, dialect=dialect, keep=["id"]), dialect)
    assert_same(rows, dicts(models[name].predict(SCORING, keep="id")))


def on_the_reference_engine(test):
    return pytest.mark.thorough(pytest.mark.xdist_group("googlesql")(test))


@on_the_reference_engine
@pytest.mark.parametrize("table", [SCORING, "unknown_here"])
@pytest.mark.parametrize("name", [*TEXTBOOK, *CUSTOM, "unsmoothed", "grouped"])
def test_on_googlesql_it_equals_predict(models, duck, name, table):
    query = models[name].to_sql(table, dialect="bigquery", keep="id")
    assert_same(on_googlesql(query, table, duck.table(SCORING)), dicts(models[name].predict(SCORING, keep="id")))


@on_the_reference_engine
def test_on_googlesql_every_column_is_kept(models, duck):
    rows = duck.table(SCORING).select('* EXCLUDE (tags, bag, "at", instant)')
    found = on_googlesql(models["grouped"].to_sql("unknown_here", dialect="bigquery"), "unknown_here", rows)
    assert list(found[0]) == [*rows.columns, "prediction", "probability"]


@on_the_reference_engine
@pytest.mark.parametrize("table", ["doubles", "unknown_here"])
def test_on_googlesql_a_double_of_any_digits_is_its_category(con, table):
    doubles = [0.1 + 0.2, 0.3, 1 / 3, 100 / 3, -2 / 3e-30, 1 / 3e9, 1 / 3000, 99999.99, 1e21, 1e15, 2.0**54, 0.0]
    con.from_arrow(pa.table({"id": range(len(doubles)), "x": doubles})).to_table("doubles")
    model = nbsql.train("SELECT x, id AS y FROM doubles", "y", con=con, kinds={"x": "categorical"})
    found = on_googlesql(model.to_sql(table, dialect="bigquery", keep="id"), table, con.table("doubles"))
    assert sorted((row["id"], row["prediction"]) for row in found) == [(i, i) for i in range(len(doubles))]


@on_the_reference_engine
@pytest.mark.parametrize("as_text", [False, True])
def test_on_googlesql_a_tuned_model_reads_each_type_and_its_text(con, as_text):
    con.execute(r"""CREATE TABLE visits AS SELECT
        i AS id,
        TIME '00:00' + INTERVAL (i * 7919 % 86400) SECOND AS clock,
        TIMESTAMP '2025-01-01' + INTERVAL (i * 31 % 2000) HOUR AS moment,
        i % 3 = 0 AS flag,
        ['it''s', 'back\slash', e'two\nlines', '"`; --', chr(27) || '[2J'][i % 5 + 1] AS word,
        (hour(clock) > 11)::INT + (isodow(moment) > 5)::INT + flag::INT + (i % 5 < 2)::INT > 1 AS y
    FROM range(600) AS r(i)""")
    model = nbsql.tune("visits", "y", con=con, exclude="id")
    cells = "COLUMNS('clock|moment|flag|word')" + "::VARCHAR" * as_text
    con.execute(f"CREATE TABLE few AS SELECT id, {cells} FROM visits WHERE id < 20")
    query = model.to_sql("few", dialect="bigquery", keep="id")
    assert_same(on_googlesql(query, "few", con.table("few")), dicts(model.predict("few", keep="id")))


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
