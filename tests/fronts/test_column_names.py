"""The SQL macros find columns as they run, and Python and dbt look them up first. A name means the same to both."""

import duckdb
import pytest
from drivers import assert_same, call, dicts

import nbsql

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")]
# Python lowers a final Σ to ς and İ to two letters, and DuckDB does neither. Its names ignore only ASCII case.
RESPELT = (
    'SELECT id, "ΕΙΔΟΣ" AS "ειδος", "ΟΔΟΣ" AS "οδοσ", "İl" AS il, "ΒΑΡΟΣ" AS "βαρος", "ÉTÉ" AS "été" FROM capitals'
)


@pytest.fixture(scope="module")
def names(duck):
    """A connection with the table `capitals`, its model, and the same rows as `respelt`."""
    duck.execute(f"""
        CREATE OR REPLACE TABLE capitals AS SELECT i AS id, i % 2 AS "ΕΙΔΟΣ", 'v' || i % 4 AS "ΟΔΟΣ", i % 5 AS "İl",
            1 + i % 7 AS "ΒΑΡΟΣ", i % 3 AS "ÉTÉ" FROM range(36) t(i);
        CREATE OR REPLACE TABLE respelt AS {RESPELT}""")
    options = {"features": ["ΟΔΟΣ", "İl"], "weight": "ΒΑΡΟΣ", "batch": "ÉTÉ"}
    nbsql.train("capitals", "ΕΙΔΟΣ", con=duck, **options).save("of_capitals")
    return duck


def in_sql(con, verb, *args, **options):
    if verb == "compile":
        con.execute(f"SET VARIABLE q = ({call(verb, *args, **options)})")
    return dicts(con.execute("FROM query(getvariable('q'))" if verb == "compile" else call(verb, *args, **options)))


@pytest.mark.parametrize("verb", ["predict", "compile"])
def test_a_kept_column_comes_once_and_as_the_source_spells_it(names, verb):
    keep = ["οδος", "id", "IL", "id", "ID", "οδοσ", "été"]
    expected = dicts(nbsql.load("of_capitals", con=names).predict("capitals", keep=keep))
    found = in_sql(names, verb, "of_capitals", "capitals", keep=keep)
    assert list(found[0]) == list(expected[0]) == ["ΟΔΟΣ", "id", "İl", "ÉTÉ", "prediction", "probability"]
    assert_same(found, expected)


def test_a_model_finds_its_columns_in_any_case(names):
    model = nbsql.load("of_capitals", con=names)
    expected = dicts(model.evaluate("capitals", segment="ÉTÉ"))
    assert_same(dicts(model.evaluate("respelt", segment="ÉTÉ")), expected)
    assert_same(in_sql(names, "evaluate", "of_capitals", "respelt", segment="ÉTÉ"), expected)
    model.update("capitals").save("updated")
    model.update("respelt").save("updated_by_others")
    for found in (dicts(names.table("updated_by_others")), in_sql(names, "update", "of_capitals", "respelt")):
        assert_same(found, dicts(names.table("updated")))


def test_training_options_name_columns_in_any_case(names):
    options = {"features": ["οδος", "οδοσ", "il"], "weight": "βαροσ", "batch": "été"}
    nbsql.train("capitals", "ειδοσ", con=names, **options).save("named_otherwise")
    for found in (dicts(names.table("named_otherwise")), in_sql(names, "train", "capitals", "ειδος", **options)):
        assert_same(found, dicts(names.table("of_capitals")))


@pytest.mark.parametrize("options", [{"folds": "été"}, {"folds": 2, "split_by": "βαροσ", "split_time": "il"}])
def test_folds_are_named_in_any_case(names, options):
    options = options | {"features": ["οδος"], "keep": ["id"]}
    expected = dicts(nbsql.cross_predict("capitals", "ειδος", con=names, **options))
    assert_same(in_sql(names, "cross_predict", "capitals", "ειδος", **options), expected)


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ('1 AS "οδος"', {}, 'Two columns are named "οδος"'),
        ('1 AS "ΣΑΣ prediction"', {"prefix": "σασ "}, "already has a column"),
        ("1 AS one", {"keep": 7}, 'There is no column "7"'),
    ],
)
def test_both_refuse_the_same_names(names, more, options, message):
    names.execute(f"CREATE OR REPLACE TABLE with_more AS SELECT *, {more} FROM capitals")
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.load("of_capitals", con=names).predict("with_more", **options)
    with pytest.raises(duckdb.Error, match=message):
        in_sql(names, "predict", "of_capitals", "with_more", **options)
