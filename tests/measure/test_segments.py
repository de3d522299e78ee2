"""check and thresholds by segment, and check by column."""

import warnings

import numpy as np
import pandas as pd
import pytest
from drivers import SCORING, assert_same, call, dated_rows, dicts, trained

import nbsql


@pytest.mark.parametrize("verb", ["check", "thresholds"])
def test_each_segment_gets_what_its_rows_would_alone(verb, engine):
    model = nbsql.train(dated_rows(engine, "night < 7"), "label", features=["x", "hue"], con=engine)
    rows = f"SELECT *, nullif(id % 2, 0) AS parity FROM ({dated_rows(engine)}) AS whole"
    expected = [
        {"segment": segment} | row
        for segment, where in ((1, "id % 2 = 1"), (None, "id % 2 = 0"))
        for row in dicts(getattr(model, verb)(dated_rows(engine, where)))
    ]
    assert_same(dicts(getattr(model, verb)(rows, segment="parity")), expected, 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verb", "options"), [("check", {"per": "column"}), ("check", {}), ("thresholds", {"positive": "a"})]
)
def test_the_sql_macros_agree(verb, options, duck):
    model = trained(duck, "tuned")
    model.save("to_segment")
    found = duck.execute(call(verb, "to_segment", SCORING, segment="flag", **options))
    assert_same(dicts(found), dicts(getattr(model, verb)(SCORING, segment="flag", **options)), 1e-7)


@pytest.mark.slow
def test_a_new_value_of_a_number_that_is_also_a_category_is_not_unseen():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 100, 2000) * 2
    rows = pd.DataFrame({"code": code, "y": rng.random(2000) < code / 400 + rng.random(200)[code] / 2})
    model, odd = nbsql.tune(rows, "y"), rows.assign(code=code + 1)
    views = model.check(odd).df()
    assert len(views) > 1 and views.unseen.max() == 1
    [column] = dicts(model.check(odd, per="column"))
    assert (column["feature"], column["kind"], column["unseen"]) == ("code", "several", 0) and column["drift"] < 0.05
    with warnings.catch_warnings():
        warnings.simplefilter("error", nbsql.NbsqlWarning)
        model.predict(odd)
