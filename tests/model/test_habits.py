"""What Python users expect: dicts as sources, a table in a notebook, and clean logs."""

import datetime
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from drivers import FOUR_ROWS, assert_same, dicts, trained

import nbsql

ESCAPE = "\x1b[2J"


def test_dicts_give_what_a_frame_gives(con):
    frame = pd.DataFrame(FOUR_ROWS | {"at": pd.to_datetime(["2024-01-01", None, "2024-03-01", "2024-03-02"])})
    frame.loc[0, "colour"], frame.loc[1, "size"], frame["n"] = None, np.nan, pd.array([1, None, 3, 4], "Int64")
    wanted = dicts(nbsql.train(frame, "y", con=con).predict(frame, keep="y"))
    for source in (
        frame.to_dict("records"),
        frame.to_dict("list"),
        dict(frame.items()),
        {n: frame[n].to_numpy() for n in frame},
    ):
        assert_same(dicts(nbsql.train(source, "y", con=con).predict(source, keep="y")), wanted)


def test_a_dict_of_cells_is_one_row_and_an_absent_key_is_missing(model):
    row = {"colour": "blue", "size": np.float32(5), "day": datetime.date(2024, 1, 1)}
    [one], (first, second) = dicts(model.predict(row)), dicts(model.predict([row, {"colour": "red"}]))
    assert one == first and one["day"] == row["day"]
    assert (second["size"], second["probability"]) == (None, pytest.approx(0.6))


def test_a_list_is_a_cell_where_the_model_learnt_lists(con):
    rows = [{"y": "a", "tags": ["p"], "bag": {"u": 1}}, {"y": "b", "tags": ["q", "r"], "bag": {"v": 2.5}}]
    model = nbsql.train(rows, "y", con=con)
    assert model.features == {"tags": "multinomial", "bag": "multinomial"}
    tags = nbsql.train(rows, "y", features="tags", con=con)
    assert tags.predict({"tags": ["q", "r"]}).select("prediction").fetchall() == [("b",)]
    assert tags.predict({"tags": [["p"], ["q"]]}).select("prediction").fetchall() == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no columns"),
        ([["red", 1]], "a dict for each row, not list"),
        ({"colour": ["red"], "size": [1, 2]}, '"colour" has 1 values, but "size" has 2'),
        ({"colour": "red", "sise": 1}, 'no column "size"'),
        ({"colour": "red", "COLOUR": "red", "size": 1}, "Two columns"),
        ([{"colour": "red", "size": 1}, {"size": "big"}], 'must hold numbers, but holds "big"'),
    ],
)
def test_bad_dicts(model, source, message):
    with pytest.raises(nbsql.NbsqlError, match=message):
        model.predict(source)


def test_a_model_on_a_server_scores_a_dict(remote, duck):
    row = {"colour": "red", "size": 1.5, "tags": ["x"], "shop": "north", "flag": True}
    assert_same(*(dicts(trained(con, "grouped").predict(row)) for con in (remote, duck)))


def test_a_notebook_gets_a_table_in_which_data_stays_text(con):
    html = nbsql.train({"<b>y": ["<script>", "b"], "<i>x": ["p", "q"]}, "<b>y", con=con)._repr_html_()
    assert "<table>" in html and "&lt;script&gt; (50.0%)" in html and "&lt;i&gt;x" in html
    assert not [tag for tag in ("<script", "<b>", "<i>") if tag in html]


def test_escape_codes_in_data_reach_no_message(con):
    model = nbsql.train({"y": [ESCAPE, "b"], "x": ["p", "q"]}, "y", con=con)
    with pytest.raises(nbsql.NbsqlError) as error:
        model.predict({"x": "p"}, score=ESCAPE + "?")
    with pytest.warns(nbsql.NbsqlWarning) as heard:
        model.predict({"x": [ESCAPE] * 3})
    for text in (repr(model), str(error.value), str(heard[0].message)):
        assert "\x1b" not in text and r"\x1b[2J" in text


@pytest.mark.thorough
def test_progress_in_a_pipe_is_plain_lines():
    script = """import duckdb, nbsql
duckdb.sql("SET progress_bar_time = 100")
nbsql.tune("SELECT i % 2 AS y, hash(i) % 9 + i % 2 AS x FROM range(3000000) AS t(i)", "y", progress=True)"""
    env = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=env, check=True)
    assert b"Reading the source\n" in done.stderr
    assert done.stdout == b"" and not {*b"\x1b\r"} & {*done.stderr}
