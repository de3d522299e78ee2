"""Distinct labels and categories stay apart, and a class is found however it is named."""

import datetime
import warnings
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from drivers import assert_same, call, dicts

import nbsql

LONG = {
    "DECIMAL(38, 0)": ["10000000000000000000000", "10000000000000000000001"],
    "DECIMAL(38, 30)": ["0.1", "0.1000000000000000000000001"],
    "DECIMAL(38, 22)": ["0.0001", "0.00010000000000000001"],
}


def pair(kind, values):
    listed = ", ".join(f"(CAST('{value}' AS {kind}))" for value in values)
    return f"SELECT v AS code, v AS y FROM (VALUES {listed}) AS t(v)"


def write(path, *lines):
    path.write_text("\n".join(lines))
    return str(path)


@pytest.mark.parametrize("kind", LONG)
def test_long_decimals_stay_apart(engine, kind, tmp_path):
    rows, classes = pair(kind, LONG[kind]), [Decimal(value) for value in LONG[kind]]
    nbsql.train(rows, "y", con=engine, kinds={"code": "categorical"}).save(tmp_path / "m.parquet")
    model = nbsql.load(tmp_path / "m.parquet", con=engine)
    assert model.classes == classes
    scored = dicts(model.predict(rows, priors=dict.fromkeys(classes, 0.5)))
    assert sorted((row["y"], row["prediction"], row["probability"]) for row in scored) == [
        (label, label, pytest.approx(2 / 3)) for label in classes
    ]
    fixed = nbsql.train(rows, "y", con=engine, kinds={"code": "categorical"}, priors={classes[0]: 0, classes[1]: 1})
    assert [row["prediction"] for row in dicts(fixed.predict(rows))] == [classes[1]] * 2
    [metrics] = dicts(model.evaluate(rows, positive=classes[1]))
    assert (metrics["accuracy"], metrics["n"]) == (1, 2)


@pytest.mark.parametrize("kind", LONG)
@pytest.mark.slow
def test_long_decimals_stay_apart_in_sql(duck, kind):
    kinds = {"code": "categorical"}
    duck.execute(f"CREATE OR REPLACE TABLE long AS {pair(kind, LONG[kind])}")
    nbsql.train("long", "y", con=duck, kinds=kinds).save("long_model")
    assert_same(dicts(duck.sql(call("train", "long", "y", kinds=kinds))), dicts(duck.table("long_model")))
    assert dicts(duck.sql(call("evaluate", "long_model", "long", positive=LONG[kind][1])))[0]["accuracy"] == 1
    compiled = duck.sql(call("compile", "long_model", "long")).fetchall()[0][0]
    for query in (compiled, nbsql.load("long_model", con=duck).to_sql("long")):
        assert duck.sql(query).filter("prediction = y").shape[0] == 2


def test_long_whole_labels_survive_parquet_and_csv(con, tmp_path):
    values = LONG["DECIMAL(38, 0)"]
    nbsql.train(pair("HUGEINT", values), "y", con=con, kinds={"code": "categorical"}).save(tmp_path / "m.parquet")
    model = nbsql.load(tmp_path / "m.parquet", con=con)
    assert model.classes == [int(value) for value in values]
    path = write(tmp_path / "t.csv", "code,y", *(f"{value},{value}" for value in values))
    assert dicts(model.evaluate(path))[0]["accuracy"] == 1


def test_sql_does_not_round_a_new_class_into_an_old_one(duck):
    query = f"""WITH a AS ({pair("DECIMAL(3, 1)", ["1.2"])}), b AS ({pair("DECIMAL(3, 2)", ["1.15"])}),
        m AS (FROM nb_train('a', 'y')) FROM nb_update('m', 'b')"""
    with pytest.raises(duckdb.Error, match="1.15 does not fit"):
        duck.sql(query).fetchall()


@pytest.mark.parametrize("codes", [("1.1", "1.10"), ("1e3", "1000"), ("0.1", "0.10000000000000000001")])
def test_codes_in_a_file_stay_as_typed(duck, tmp_path, codes):
    path = write(tmp_path / "t.csv", "code,shop,y", *(f"{code},{code},{code}" for code in codes))
    with pytest.warns(nbsql.NbsqlWarning, match="is read as text"):
        model = nbsql.train(path, "y", con=duck, kinds={"code": "categorical"}, exclude="shop")
    assert [(row["prediction"], row["probability"]) for row in dicts(model.predict(path))] == [
        (code, pytest.approx(2 / 3)) for code in codes
    ]
    assert "2 groups" in repr(nbsql.train(path, "y", con=duck, by="shop"))
    model.save("coded")
    for query in (call("train", path, "y"), call("predict", "coded", path)):
        with pytest.raises(duckdb.Error, match="nbsql: Column .* which DuckDB reads as"):
            duck.sql(query).fetchall()


def test_one_number_in_a_file_is_still_one_class(duck, tmp_path):
    path = write(tmp_path / "t.csv", "x,y", "1.10,1", "1.1,1.0", "2,1.00", "3,2.50", "4,-0.0", "5,0")
    model = nbsql.train(path, "y", con=duck)
    assert (model.classes, model.features) == ([0, 1, 2.5], {"x": "gaussian"})
    assert duck.sql(call("train", path, "y")).filter("part = 'class'").shape[0] == 3
    with pytest.warns(nbsql.NbsqlWarning, match='"2.5" and "2.50", which count as one'):
        model.update(write(tmp_path / "u.csv", "x,y", "1,2.5", "2,2.50"))


@pytest.mark.parametrize(
    "values", [[1, 2, 3], [2**60, 2**60 + 1, 2**60 + 2], [0.5, 1.5, 2.5], pd.date_range("2026-01-01", periods=3)]
)
def test_a_categorical_is_categorical_whatever_its_values(con, values):
    frame = pd.DataFrame({"shop": pd.Categorical([*values, None]), "y": pd.Categorical([7, 8, 7, 8])})
    table = pa.Table.from_pandas(frame)
    for source in (frame, table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        model = nbsql.train(source, "y", con=con)
        assert (model.features, model.classes) == ({"shop": "categorical"}, [7, 8])
        scored = model.predict(pd.DataFrame({"shop": values}), keep=[]).fetchall()
        assert scored == [(7, pytest.approx(8 / 13)), (8, pytest.approx(5 / 7)), (7, pytest.approx(8 / 13))]
    assert nbsql.train(frame, "y", con=con, kinds={"shop": "gaussian"}).features == {"shop": "gaussian"}


def test_tune_does_not_order_a_categorical(con):
    frame = pd.DataFrame({"shop": pd.Categorical([1, 2, 3] * 20), "y": list("aba") * 20})
    assert set(nbsql.tune(frame, "y", con=con).features.values()) == {"categorical"}


YES_NO, Y_N = (f"SELECT * FROM (VALUES ('x', '{y}'), ('z', '{n}')) AS v(f, y)" for y, n in (("Yes", "No"), "YN"))
BOTH_SPELLINGS = 'labels such as "N" and "Y", and the model has classes such as "No" and "Yes"'


@pytest.mark.parametrize("verb", ["evaluate", "confusion_matrix", "roc_curve", "calibration_curve"])
def test_labels_that_are_no_class_cannot_be_measured(engine, verb):
    model = nbsql.train(YES_NO, "y", con=engine)
    with pytest.raises(nbsql.NbsqlError, match=BOTH_SPELLINGS):
        getattr(model, verb)(Y_N)
    if isinstance(engine, duckdb.DuckDBPyConnection):
        model.save("spelled")
        with pytest.raises(duckdb.Error, match=BOTH_SPELLINGS):
            engine.sql(f"WITH s AS ({Y_N}) {call(verb, 'spelled', 's')}").fetchall()


def test_one_known_label_late_in_the_rows_is_enough(con):
    rows = "SELECT 'x' AS f, if(i < 1999, 'Y', 'Yes') AS y FROM range(2000) r(i)"
    with pytest.warns(nbsql.NbsqlWarning, match='no class "Y"'):
        assert dicts(nbsql.train(YES_NO, "y", con=con).evaluate(rows))[0]["accuracy"] == 1 / 2000


DAYS = [datetime.datetime(2026, 1, 1), datetime.datetime(2026, 1, 2)]


@pytest.mark.parametrize(
    ("kind", "in_sql", "in_python"),
    [
        ("DOUBLE", ["0.0", "1.0"], [0.0, 1.0]),
        ("DOUBLE", ["1e-7", "1e22"], [1e-7, 1e22]),
        ("DOUBLE", ["0.00001", "2.50"], [1e-5, "2.50"]),
        ("INTEGER", ["0.0", "10.0"], ["0.0", "10.0"]),
        ("DECIMAL(4, 2)", ["0.50", "10.00"], [Decimal("0.50"), Decimal("10.00")]),
        ("TIMESTAMP", [f"TIMESTAMP '{day}'" for day in DAYS], DAYS),
    ],
)
@pytest.mark.slow
def test_a_class_is_found_by_its_value(duck, kind, in_sql, in_python):
    first, second = in_sql
    duck.execute(f"""CREATE OR REPLACE TABLE valued AS
        SELECT 'x' AS f, CAST({first} AS {kind}) AS y UNION ALL SELECT 'z', CAST({second} AS {kind})""")
    priors, sql_priors = dict(zip(in_python, [0.25, 0.75], strict=True)), f"MAP {{{first}: 0.25, {second}: 0.75}}"
    nbsql.train("valued", "y", con=duck, priors=priors).save("with_priors")
    trained = duck.sql(f"FROM nb_train('valued', 'y', priors := {sql_priors})")
    assert_same(dicts(trained), dicts(duck.table("with_priors")))
    model = nbsql.train("valued", "y", con=duck)
    model.save("plain")
    for verb, text, options in [
        ("predict", f"threshold := 0.2, positive := {second}", {"threshold": 0.2, "positive": in_python[1]}),
        ("predict", f"costs := MAP {{{first}: MAP {{{second}: 9}}}}", {"costs": {in_python[0]: {in_python[1]: 9}}}),
        ("roc_curve", f"positive := {first}, priors := {sql_priors}", {"positive": in_python[0], "priors": priors}),
    ]:
        found = dicts(duck.sql(f"FROM nb_{verb}('plain', 'valued', {text})"))
        assert_same(found, dicts(getattr(model, verb)("valued", **options)))
        assert len({row.get("prediction", row.get("class_label")) for row in found}) == 1


WORDS = "SELECT 'a' AS y, 'naïve привет_1 ٣٤ 東京' AS doc"


def tokens(con, pattern):
    model = nbsql.train(WORDS, "y", con=con, kinds={"doc": "multinomial"}, token_pattern=pattern)
    return {row["value"] for row in dicts(model.tables()) if row["feature"] == "doc"}


@pytest.mark.parametrize(
    ("letter", "spelling", "expected"),
    [
        ("w", r"[\p{L}\p{M}\p{N}_]", {"naïve", "привет_1", "٣٤", "東京"}),
        ("d", r"[\p{Nd}]", {"1", "٣٤"}),
        ("S", r"[^\p{Z}\t\n\r]", {"naïve", "привет_1", "٣٤", "東京"}),
    ],
)
def test_an_ascii_class_gets_a_warning_whose_spelling_works(engine, letter, spelling, expected):
    with pytest.warns(nbsql.NbsqlWarning) as heard:
        tokens(engine, rf"\{letter}+")
    assert any(f"{spelling} for \\{letter}" in str(each.message) for each in heard)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*ASCII")
        assert tokens(engine, f"{spelling}+") == expected


def test_a_unicode_class_outside_brackets(engine):
    assert tokens(engine, r"[_]\p{N}") == {"_1"}


def test_folds_that_differ_as_typed_stay_apart(con, tmp_path):
    path = write(tmp_path / "t.csv", "f,y,fold", *(f"{y},{y},{fold}" for fold in ("1.1", "1.10", "1.2") for y in "ab"))
    with pytest.warns(nbsql.NbsqlWarning, match="read as text"):
        assert len(nbsql.cross_validate(path, "y", folds="fold", con=con).fetchall()) == 3


def test_classes_too_long_for_parquet_are_not_rounded(con, tmp_path):
    model = nbsql.train(f"FROM (VALUES ('x', {2**127 - 1}), ('z', 1)) AS v(f, y)", "y", con=con)
    with pytest.raises(nbsql.NbsqlError, match="up to 38 digits"):
        model.save(tmp_path / "m.parquet")
    model.save("m")
    assert nbsql.load("m", con=con).classes == [1, 2**127 - 1]
