"""Numbers and dates that a frame or a table holds as text."""

import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest
from dbt_runs import dbt, macro, project, table
from drivers import assert_same, call, dicts, run

import nbsql


def orders(seed, size=400):
    rng = np.random.default_rng(seed)
    amount, day = (
        rng.normal(50, 20, size).round(2),
        pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, size), "D"),
    )
    amount[3::50], label = np.nan, (amount > 70) | (day.day_of_week > 4)
    return pd.DataFrame({"amount": amount, "day": day.where(np.arange(size) != 9), "label": label})


def as_text(rows):
    amount = rows.amount.map(str).where(rows.amount.notna(), np.resize(["n/a", " ", "?"], len(rows)))
    return rows.assign(amount=amount, day=rows.day.dt.strftime("%Y-%m-%d").fillna("-"))


def test_train_warns_unless_categories_are_meant(con):
    with pytest.warns(nbsql.NbsqlWarning) as caught:
        nbsql.train(as_text(orders(0)), "label", con=con)
    assert [str(w.message).split(" held as text")[0] for w in caught] == [
        'Column "amount" is numbers',
        'Column "day" is dates',
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        repeated = as_text(orders(0)).iloc[np.arange(400) % 40 + 60].replace(" ", "?")
        nbsql.train(repeated, "label", con=con, kinds={"amount": "categorical", "DAY": "categorical"})


def test_check_says_so_in_sql(duck):
    duck.from_df(as_text(orders(0)).iloc[np.arange(900) % 300]).to_view("disguised")
    duck.execute(f"CREATE OR REPLACE TABLE plain AS {call('train', 'disguised', 'label')}")
    advice = [row["near_miss"] for row in dicts(duck.sql(call("check", "plain", "disguised")))]
    assert "numbers held as text" in advice[0] and "dates held as text" in advice[1]


@pytest.mark.slow
def test_tune_reads_them_as_what_they_are(tune, duck):
    model, new = tune(as_text(orders(0)))[0], orders(1)
    assert model.evaluate(new).df().accuracy[0] > 0.95
    expected = dicts(model.predict(new, keep=[]))
    assert_same(dicts(model.predict(as_text(new), keep=[])), expected)
    model.save("seen_through")
    duck.from_df(as_text(new)).to_view("disguised")
    assert_same(dicts(duck.sql(call("predict", "seen_through", "disguised", keep=[]))), expected)


@pytest.mark.thorough
def test_tune_counts_the_markers(con):
    with pytest.warns(nbsql.NbsqlWarning, match='"amount" is read as numbers. It has 8 cell'):
        nbsql.tune(as_text(orders(0)), "label", con=con)


def test_what_cannot_be_read_or_may_be_a_code_stays_text(tune):
    rows = as_text(orders(0, 2500))
    rows.loc[2400, "amount"], rows.loc[2401, "day"] = "about 5", "2023-02-29"
    codes = [str(10000 + i % 40) for i in range(2500)]
    rows = rows.assign(shop=codes, zip=["n/a", *codes[1:]], label=[i % 40 < 9 for i in range(2500)])
    model, _ = tune(rows)
    assert len(model.predict(rows[:1].assign(amount="x", day="x", shop="x", zip="x")).fetchall()) == 1


def test_on_a_server(remote):
    rows = as_text(orders(0, 120)).assign(label=orders(0, 120).amount > 50)
    values = ", ".join(f"('{amount}', '{day}', {label})" for amount, day, label in rows.itertuples(index=False))
    with pytest.warns(nbsql.NbsqlWarning, match='"day" is read as dates'):
        model = nbsql.tune(f"SELECT * FROM (VALUES {values}) AS v(amount, day, label)", "label", con=remote)
    new = "SELECT * FROM (VALUES ('20.5', '2021-01-01'), ('80.5', '?'), ('n/a', '-')) AS v(amount, day)"
    model.predict(new, keep="amount", into="seen_through")
    found = {row["amount"]: row["prediction"] for row in run(remote, "SELECT * FROM seen_through")}
    assert (len(found), found["20.5"], found["80.5"]) == (3, False, True)


@pytest.mark.thorough
def test_in_dbt(tmp_path):
    path, models = str(tmp_path / "shop.duckdb"), {v: macro(v, table("orders"), "'label'") for v in ("train", "tune")}
    with duckdb.connect(path) as con:
        con.from_df(as_text(orders(0))).create("orders")
    said = " ".join(dbt(project(tmp_path, {"type": "duckdb", "path": path}, models), "run").split())
    assert '"day" is dates held as text' in said and '"amount" is read as numbers' in said
    with duckdb.connect(path) as con:
        assert nbsql.load("tune", con=con).evaluate(orders(1)).df().accuracy[0] > 0.95
