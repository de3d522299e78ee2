"""Small inputs with answers worked out by exact arithmetic."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from drivers import call, dicts

import nbsql

CASES = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))


def frame(columns, rows):
    return pa.table(dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True)))


def in_python(con, case, rows):
    model = nbsql.train(frame(case["columns"], case["train"]), "label", con=con, **case["options"])
    for verb in ("update", "forget"):
        if verb in case:
            model = getattr(model, verb)(frame(case["columns"], case[verb]))
    return dicts(model.predict(rows)), dicts(model.predict_proba(rows))


def in_sql(con, case, rows):
    con.register("case_rows", rows)
    for verb in ("train", "update", "forget"):
        if verb in case:
            con.register("case_batch", frame(case["columns"], case[verb]))
            query = (
                call("train", "case_batch", "label", **case["options"])
                if verb == "train"
                else call(verb, "case_model", "case_batch")
            )
            con.execute(f"CREATE OR REPLACE TABLE case_model AS {query}")
    return [dicts(con.execute(call(verb, "case_model", "case_rows"))) for verb in ("predict", "predict_proba")]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
@pytest.mark.parametrize("front", [in_python, pytest.param(in_sql, marks=pytest.mark.slow)])
def test_case(duck, front, case):
    rows = frame(["i", *case["columns"][1:]], [[i, *score["row"]] for i, score in enumerate(case["score"])])
    predicted, proba = front(duck, case, rows)
    assert [row["prediction"] for row in predicted] == [score["prediction"] for score in case["score"]]
    found = {(row["i"], row["class_label"]): row["probability"] for row in proba}
    for i, score in enumerate(case["score"]):
        for label, probability in score.get("probabilities", []):
            assert found[i, label] == pytest.approx(probability, abs=1e-6)
