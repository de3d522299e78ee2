"""An option means the same however it is written."""

import datetime
import enum

import numpy as np
import pandas as pd
import pytest
from drivers import assert_same, call, dicts

import nbsql

ROWS = """FROM (VALUES ('a', 'red', 1, 'p q'), ('a', 'red', 2, 'p'), ('b', 'blue', 8, 'q'), ('b', 'red', 5, 'r'))
    AS v(y, colour, "ΟΔΟΣ", doc)"""
Word = enum.Enum("Word", {word: word for word in ("y", "a", "b", "colour", "doc", "presence")}, type=str)
KINDS = {"colour": "categorical", "doc": "presence"}


@pytest.mark.parametrize(
    "options",
    [
        {"label": Word.y, "features": [Word.colour, Word.doc], "kinds": {Word.doc: Word.presence}},
        {"features": KINDS},
        {"features": np.array(["COLOUR", "doc"]), "kinds": {"DOC": "Presence"}},
        {"features": pd.Index(["colour", "doc"]), "alpha": np.float32(1), "ngrams": 1.0},
        {"exclude": {"οδος"}, "kinds": {"doc": "presence", "colour": None}},
    ],
)
def test_training_options(con, options):
    expected = nbsql.train(ROWS, "y", con=con, features=list(KINDS), kinds=KINDS).tables()
    assert_same(dicts(nbsql.train(ROWS, con=con, **{"label": "y", "kinds": KINDS} | options).tables()), dicts(expected))


@pytest.mark.parametrize(
    ("label", "given"),
    [("b", Word.b), ("2024-01-01", datetime.datetime(2024, 1, 1)), ("10000000000000000", 1e16)],
)
def test_a_text_class_named_by_another_type(con, label, given):
    rows = pd.DataFrame({"y": [label, "other"], "x": ["p", "q"]})
    predicted = nbsql.train(rows, "y", con=con).predict(rows, keep=[], priors={given: 1, "other": 0})
    assert predicted.fetchall() == [(label, 1)] * 2


def test_priors_may_name_a_class_that_the_model_lacks(duck):
    duck.execute(f"CREATE OR REPLACE TABLE spelt AS {ROWS}")
    model, priors = nbsql.train("spelt", "y", con=duck), {"a": 0.1, "b": 0.4, "c": 0.5}
    model.save("spelt_model")
    expected = dicts(model.predict("spelt", priors={"a": 0.2, "b": 0.8}))
    assert_same(dicts(model.predict("spelt", priors=priors)), expected)
    assert_same(dicts(duck.execute(call("predict", "spelt_model", "spelt", priors=priors))), expected)


def test_a_fold_column_leaves_the_excluded_names_as_they_are(con):
    rows = f'SELECT y, colour, "ΟΔΟΣ" % 2 AS part, doc AS "İl" {ROWS}'
    assert len(dicts(nbsql.cross_validate(rows, "y", con=con, folds="part", exclude=["İl"], seed=None))) == 2
