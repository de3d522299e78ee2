"""The rules in docs/mathematics.md, and the messages that users get."""

import datetime
import decimal
import gc
import pickle
import subprocess
import sys
import unicodedata
import warnings

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fronts import dicts, force_long_plan
from reference import words

import nbsql

ROWS = {"y": ["a", "a", "b", "b"], "colour": ["red", "red", "blue", "red"], "size": [1.0, 2.0, 8.0, 9.0]}


def predictions(model, rows, **options):
    return [row["prediction"] for row in dicts(model.predict(rows, **options))]


@pytest.fixture
def model(con):
    return nbsql.train(pa.table(ROWS), "y", con=con)


@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize("kind", ["categorical", "multinomial"])
def test_every_row_comes_back_in_order(con, tmp_path, monkeypatch, kind, general):
    if general:
        force_long_plan(monkeypatch)
    con.execute(
        "CREATE TABLE t AS SELECT i, i % 2 AS y, if(i % 7 > 0, 'v' || hash(i) % 9, NULL) AS x FROM range(260000) r(i)"
    )
    model = nbsql.train("FROM t WHERE x IS DISTINCT FROM 'v3'", "y", con=con, features="x", kinds={"x": kind})
    for part in (0, 1):
        con.sql(f"FROM t WHERE i // 130000 = {part}").write_parquet(
            str(tmp_path / f"{part}.parquet"), row_group_size=20000
        )
    for source in ("t", str(tmp_path / "*.parquet"), con.sql("FROM t WHERE true")):
        assert model.predict(source).fetchnumpy()["i"].tolist() == list(range(260000))


def test_every_kind_of_source(con, model, tmp_path):
    frame = pd.DataFrame(ROWS)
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
        lambda: pl.DataFrame(ROWS),
        lambda: pl.LazyFrame(ROWS),
        lambda: pa.table(ROWS).to_reader(),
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


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ("10, 2", "TINYINT"),
        ("true, false", "BOOLEAN"),
        ("'2024-02-01', '2023-12-31'", "DATE"),
        ("10.50, 2.25", "DECIMAL(4,2)"),
        ("'a', 'Z'", "VARCHAR"),
        ("'high', 'low'", "ENUM('low', 'high')"),
        ("'10000000000000000000000000000000000000001'[:30], '2'", "HUGEINT"),
        ("'ffffffff-0000-0000-0000-000000000000', '00000000-0000-0000-0000-000000000001'", "UUID"),
    ],
)
def test_labels_keep_their_type_and_ties_go_to_the_first(con, values, kind):
    con.execute(f"CREATE TABLE t AS SELECT CAST(unnest([{values}]) AS {kind}) AS y, 'same' AS x")
    model = nbsql.train("t", "y", con=con).update("t")
    result = model.predict("t", keep=[])
    assert str(result.types[0]) == kind
    assert result.fetchall() == [(con.execute("SELECT y FROM t").fetchall()[1][0], 0.5)] * 2


def test_a_category_is_the_same_in_any_spelling(con):
    composed, apart = "é", unicodedata.normalize("NFD", "é")
    rows = pa.table({"y": [composed, apart, "z"], "n": [1, 1, 2], "s": [composed, apart, "q"]})
    model = nbsql.train(rows, "y", con=con, kinds={"n": "categorical"})
    assert model.classes == ["z", composed]
    for one in (1, 1.0, decimal.Decimal("1.00"), "1.0"):
        assert model.predict(pa.table({"n": [one], "s": [apart]})).fetchall()[0][-1] == pytest.approx(81 / 89)
    plain = nbsql.train(pa.table({"y": ["a", "b"], "s": ["x", "K"]}), "y", con=con)
    assert predictions(plain, pa.table({"s": ["\u212a"]})) == ["b"]  # the Kelvin sign's normal form is ASCII


def test_a_date_equals_its_midnight(con):
    days = [datetime.date(2024, 1, 1), datetime.date(2024, 6, 1)]
    for kind in ("categorical", "gaussian", "binned"):
        model = nbsql.train(pa.table({"y": ["a", "b"], "d": days}), "y", con=con, kinds={"d": kind})
        assert predictions(model, pd.DataFrame({"d": pd.to_datetime(days)})) == ["a", "b"]


def test_tokens(con):
    text = "Don't STOP_me, x 3.14 Cafe\u0301 猫好きabc ไทย हिन्दी"
    model = nbsql.train(pa.table({"y": [1], "t": [text]}), "y", con=con, kinds={"t": "multinomial"})
    found = {row["value"] for row in dicts(model.tables())} - {None}
    assert found == {"don", "t", "stop", "me", "x", "3", "14", "café", *"猫好き", "abc", *"ไทย", "हिन्दी"}
    assert found == set(words(text))


def test_no_smoothing_is_a_limit_that_no_evidence_outweighs(con):
    rows = pa.table({"y": ["a", "b"], "t": ["p " * 99 + "r", "p " + "q " * 99]})
    model = nbsql.train(rows, "y", con=con, kinds={"t": "multinomial"}, alpha=0)
    assert model.predict(pa.table({"t": ["p " * 50000 + "q"]}), keep=[]).fetchall() == [("b", 1.0)]


def test_a_constant_that_binary_cannot_spell_contributes_nothing(con):
    con.execute("CREATE TABLE t AS SELECT i % 3 = 0 AS y, 0.1::DOUBLE AS x, 0.3 AS w FROM range(30000) r(i)")
    for weight in (None, "w"):
        model = nbsql.train("t", "y", con=con, features="x", weight=weight)
        assert model.predict("SELECT 7 AS x").fetchall() == [(7, False, pytest.approx(2 / 3))]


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
    assert predictions(copy, pa.table(ROWS)) == ROWS["y"]
    assert (copy.label, copy.classes, copy.features) == ("y", ["a", "b"], {"colour": "categorical", "size": "gaussian"})
    assert "from 4 rows" in repr(copy) and "a (50.0%)" in repr(copy)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "yy"}, 'no column "yy".*Did you mean "y"'),
        ({"exclude": ["color"]}, 'Did you mean "colour"'),
        ({"kinds": {"size": "gausian"}}, 'Did you mean "gaussian"'),
        ({"kinds": {"size": "multinomial"}}, "cannot be multinomial"),
        ({"kinds": {"colour": "gaussian"}}, '"colour" must hold numbers, but holds "red"'),
        ({"alhpa": 1}, 'Did you mean "alpha"'),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"alpha": "1"}, "alpha must be"),
        ({"ngrams": 9}, "from 1 to 8"),
        ({"bins": 1001}, "from 2 to 1000"),
        ({"priors": {"a": 0.5, "b": 0.6}}, "add up to 1"),
        ({"priors": {"a": 0.5, "B": 0.5}}, 'no probability for class "b"'),
        ({"features": ["y"]}, "both label and a feature"),
        ({"exclude": ["colour", "size"]}, "No feature"),
        ({"kinds": {"colour": "presence"}, "token_pattern": "("}, "missing"),
        ({"encoding": "utf-8"}, "files only"),
    ],
)
def test_mistakes_in_training(con, options, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.train(pa.table(ROWS), **{"label": "y", "con": con} | options)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("SELECT 1 AS size, 'x' AS color", {}, 'no column "colour".*"color"'),
        ("SELECT 1 AS size, 'x' AS colour, 1 AS Prediction", {}, "prefix"),
        ("SELECT DATE '2020-01-01' AS size, 'x' AS colour", {}, '"size" is DATE'),
        ("SELECT 1 AS size, ['x'] AS colour", {}, "several values"),
        ("SELECT 1 AS size, 'x' AS colour", {"threshold": 0.5}, "go together"),
        ("SELECT 1 AS size, 'x' AS colour", {"costs": {"c": {"a": 1}}}, "not a class"),
        ("SELECT 1; DROP TABLE t", {}, "single SELECT"),
        ([1, 2], {}, "not list"),
    ],
)
def test_mistakes_in_scoring(model, source, options, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        model.predict(source, **options)


def test_prefix_resolves_a_clash(model):
    assert model.predict(model.predict(pa.table(ROWS)), prefix="new_").columns[-3:] == [
        "probability",
        "new_prediction",
        "new_probability",
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("SELECT 1 AS y, 1 AS x WHERE false", "no rows to train on"),
        ("SELECT NULL::INT AS y, 1 AS x", '"y" is missing in all 1'),
        ("SELECT sqrt(i) AS y, i AS x FROM range(3000000) t(i)", "10,000 classes"),
        ("SELECT i AS y, 1 AS x FROM range(10001) t(i)", "10,000 classes"),
    ],
)
def test_hopeless_input_is_refused_within_a_memory_cap(con, rows, message):
    con.execute("SET memory_limit = '100MB'; SET temp_directory = ''")
    with pytest.raises(nbsql.NbsqlError, match=message):
        nbsql.train(rows, "y", con=con)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("i % 2 AS y, 'id' || i AS x", '"x" is nearly unique.*exclude.*multinomial'),
        ("CASE WHEN i > 2 THEN i % 2 WHEN i = 0 THEN 'nan'::DOUBLE END AS y, i AS x", "Skipped 3 rows with no label"),
        ("1 AS y, i AS x", "only one class"),
        ("i / 7 AS y, i AS x", "continuous"),
        ("['Yes', 'yes', 'no'][i % 3 + 1] AS y, i AS x", '"y" has values that differ only in case.*"Yes" and "yes"'),
        ("i % 2 AS y, ['M', 'm '][i % 2 + 1] AS x", '"x" has values that differ only in case'),
    ],
)
def test_warnings_in_training(con, columns, message):
    with pytest.warns(nbsql.NbsqlWarning, match=message):
        nbsql.train(f"SELECT {columns} FROM range(40) t(i)", "y", con=con)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("'green' AS colour, 1 AS size", '"colour" is new to the model in 100%.*"green"'),
        ("if(i = 0, 'RED', 'red') AS colour, 1 AS size", '"RED".*another case'),
        ("'red' AS colour, if(i < 3, 1, NULL) AS size", '"size" is missing in 70%'),
    ],
)
def test_warnings_in_scoring(model, columns, message):
    with pytest.warns(nbsql.NbsqlWarning, match=message):
        model.predict(f"SELECT {columns} FROM range(10) t(i)")


def test_clean_input_gives_no_warning(con):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        nbsql.train(pa.table(ROWS), "y", con=con).evaluate(pa.table(ROWS))
    assert caught == []


def test_check_measures_missing_unseen_and_drift(model):
    same = {row["feature"]: row for row in dicts(model.check(pa.table(ROWS)))}
    assert [row["drift"] for row in same.values()] == pytest.approx([0, 0], abs=1e-7)
    colour, size = dicts(
        model.check(pa.table({"colour": ["red", "green", "green", None], "size": [101, 102, 108, 109]}))
    )
    assert (colour["missing"], colour["unseen"], colour["unseen_example"]) == (0.25, 0.5, "green")
    assert (colour["drift"], size["drift"]) == pytest.approx(((1 - (3 / 4 / 3) ** 0.5) ** 0.5, 1))


def test_top_folds_the_smallest_terms(model):
    row = pa.table({"colour": ["blue"], "size": [5.2]})
    every, folded = (
        [(r["feature"], r["contribution"]) for r in dicts(model.explain(row, top=top))] for top in (None, 1)
    )
    assert [name for name, _ in every] == ["size", "colour", "(prior)"]
    assert folded == [every[0], ("(other)", pytest.approx(every[1][1] + every[2][1]))]
