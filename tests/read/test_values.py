"""How cells become categories, numbers, times and tokens."""

import datetime
import decimal
import unicodedata

import pandas as pd
import pyarrow as pa
import pytest
from drivers import (
    assert_same,
    dialect_of,
    dicts,
    predictions,
)
from reference import words

import nbsql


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


@pytest.mark.thorough
def test_times_held_as_text_keep_their_offset_or_are_refused(engine):
    hours = ", ".join(f"('{y}', TIMESTAMP_NTZ '2024-01-01 {h}:00:00')" for y, h in ("a7", "a8", ("b", 12), ("b", 13)))
    hours = hours if dialect_of(engine) == "spark" else hours.replace("_NTZ", "")
    model = nbsql.train(f"SELECT * FROM (VALUES {hours}) AS v(y, t)", "y", con=engine)
    model.save("hours")
    sources = {"'2024-01-01 07:30:00-05:00'": "b", "'2024-01-01T07:30:00Z'": "a", "'2024-01-01 12:30'": "b"}
    for cell, expected in (sources | {"'13/02/24'": None, "20240101": None}).items():
        scorers = [lambda: model.predict(f"SELECT {cell} AS t")]  # noqa: B023
        if hasattr(engine, "from_arrow"):
            scorers += [lambda: engine.sql(f"WITH s AS (SELECT {cell} AS t) FROM nb_predict('hours', 's')")]  # noqa: B023
        for score in scorers:
            if expected:
                assert dicts(score())[0]["prediction"] == expected
            else:
                with pytest.raises(Exception, match="must hold times like|learnt it as time"):
                    dicts(score())


def test_a_features_bins_do_not_depend_on_how_many_are_beside_it(con):
    columns = ", ".join(f"nullif((i * {j + 1}) % 23, 5) AS x{j}" for j in range(70))
    con.execute(f"CREATE TABLE wide AS SELECT i % 2 AS y, i % 3 AS w, {columns} FROM range(60) r(i)")

    def tables(names):
        kinds = dict.fromkeys(names, "binned")
        rows = dicts(nbsql.train("wide", "y", con=con, features=names, kinds=kinds, weight="w", bins=4).tables())
        return [row for row in rows if row["feature"] in ("x0", "x69")]

    assert_same(tables([f"x{j}" for j in range(70)]), tables(["x0", "x69"]))
