"""decay_by and half_life, against rows that were weighted by hand."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from drivers import assert_same, call, dated_rows, dicts

import nbsql
from nbsql.tuning.workspace import Workspace

DECAY = {"features": ["x", "hue"], "decay_by": "paid_on", "half_life": 45}
EARLY, LATE = "night <= 7", "night > 7"


def scores(model, con):
    return dicts(model.predict_proba(f"SELECT id, x, hue FROM ({dated_rows(con)}) AS undated", keep="id"))


def weighed_by_hand(con, where="true", half_life=45):
    rows = con.sql(dated_rows(con, where)).df()
    rows["weight"] = 0.5 ** ((rows.paid_on.max() - rows.paid_on).dt.days / half_life)
    return nbsql.train(rows, "label", features=["x", "hue"], weight="weight", con=con)


def test_every_way_to_the_same_rows_gives_the_same_model(engine, con):
    def trained(where="true", **options):
        return nbsql.train(dated_rows(engine, where), "label", con=engine, **DECAY, **options)

    whole, early = trained(), trained(EARLY)
    for model in (whole, early.update(dated_rows(engine, LATE)), nbsql.merge(trained(LATE), early)):
        assert_same(scores(model, engine), scores(weighed_by_hand(con), con))
    nightly = trained(batch="night").forget(dated_rows(engine, LATE))
    for model in (whole.forget(dated_rows(engine, LATE)), nightly):
        assert_same(scores(model, engine), scores(weighed_by_hand(con, EARLY), con))


def test_replacing_the_newest_batch_moves_the_present_back(con):
    nightly = nbsql.train(dated_rows(con), "label", con=con, batch="night", **DECAY)
    kept = "day(paid_on) < 10"
    replaced = nightly.update(dated_rows(con, f"night = 12 AND {kept}"), batch="night")
    assert_same(scores(replaced, con), scores(weighed_by_hand(con, f"night < 12 OR {kept}"), con))


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_updates_equals_a_retrain(seed, con):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"t": rng.uniform(0, 50, 90), "x": rng.normal(size=90), "y": rng.integers(0, 3, 90)})
    rows = rows.assign(w=rng.uniform(0.1, 3, 90), g=rng.integers(0, 2, 90), text=rng.choice(["a b", "b c c"], 90))
    options = {"weight": "w", "by": "g", "kinds": {"text": "bernoulli"}, "con": con}
    decay = {"decay_by": "t", "half_life": rng.uniform(3, 30)}
    first, *parts = (rows.iloc[places] for places in np.array_split(rng.permutation(90), 4))
    model = nbsql.train(first, "y", **options, **decay)
    for part in parts:
        model = model.update(part)
    left = rows.drop(parts[0].index)
    left = left.assign(w=left.w * 0.5 ** ((left.t.max() - left.t) / decay["half_life"])).drop(columns="t")
    expected = nbsql.train(left, "y", **options)
    assert_same(dicts(model.forget(parts[0]).predict_proba(rows)), dicts(expected.predict_proba(rows)))


@pytest.mark.slow
def test_the_sql_macros_agree(installed):
    for name, where in {"whole": "true", "early": EARLY, "late": LATE}.items():
        installed.execute(f"CREATE TABLE {name} AS {dated_rows(installed, where)}")
        installed.execute(f"CREATE TABLE of_{name} AS {call('train', name, 'label', **DECAY)}")
    nbsql.train("whole", "label", con=installed, **DECAY).save("in_python")
    for made, expected in {
        "FROM of_whole": "in_python",
        call("update", "of_early", "late"): "in_python",
        call("merge", "of_late", "of_early"): "in_python",
        call("forget", "in_python", "late"): "of_early",
    }.items():
        assert_same(dicts(installed.execute(made)), dicts(installed.table(expected)))


def test_a_merchant_follows_its_corrections(con):
    rows = """SELECT DATE '2025-01-01' + CAST(i AS INT) AS paid_at, 'acme' AS merchant,
        CASE WHEN i < 300 THEN 'office' ELSE 'travel' END AS y FROM range(360) AS r(i)"""
    found = [
        nbsql.train(rows, "y", con=con, **options).predict({"merchant": "acme"}).fetchall()[0][1]
        for options in ({"exclude": "paid_at"}, {"decay_by": "paid_at", "half_life": 30})
    ]
    assert found == ["office", "travel"]


@pytest.mark.filterwarnings("error")
def test_a_category_whose_counts_have_faded_is_no_id(con):
    rows = "SELECT i AS t, 'shop ' || i % 50 AS shop, i % 2 AS y FROM range(1000) AS r(i)"
    model = nbsql.train(rows, "y", con=con, decay_by="t", half_life=10)
    assert model.check(rows).select("near_miss").fetchall() == [(None,)]


def test_thousands_of_half_lives_neither_overflow_nor_lose_a_value(engine, con):
    options = DECAY | {"half_life": 0.1, "con": engine}
    updated = nbsql.train(dated_rows(engine, EARLY), "label", **options).update(dated_rows(engine, LATE))
    whole = nbsql.train(dated_rows(engine), "label", **options)
    assert_same(*(dicts(model.tables()) for model in (updated, whole)))
    assert "old" in {row["value"] for row in dicts(updated.tables())}


def test_what_cannot_be_undone_is_refused(con):
    fast = nbsql.train(dated_rows(con), "label", con=con, **DECAY | {"half_life": 5})
    with pytest.raises(nbsql.NbsqlError, match="20 half-lives older|not kept the digits"):
        fast.forget(dated_rows(con, LATE))
    faster = nbsql.train(dated_rows(con), "label", con=con, batch="night", **DECAY | {"half_life": 0.1})
    with pytest.raises(nbsql.NbsqlError, match="faded away"):
        faster.forget(dated_rows(con, LATE))


def test_models_of_different_times_are_merged_and_not_stacked(con):
    for name, where in {"early": EARLY, "late": LATE}.items():
        nbsql.train(dated_rows(con, where), "label", con=con, **DECAY).save(name)
    con.execute("CREATE TABLE stack AS FROM early UNION ALL FROM late")
    with pytest.raises(nbsql.NbsqlError, match="Use merge"):
        nbsql.load("stack", con=con)
    with pytest.raises(nbsql.NbsqlError, match="half_life is 45 in one and 90"):
        nbsql.merge(nbsql.train(dated_rows(con), "label", con=con, **DECAY | {"half_life": 90}), "early")


def test_a_file_may_spell_its_dates_another_way(con, tmp_path):
    rows = con.sql(dated_rows(con)).df()
    rows.assign(paid_on=rows.paid_on.dt.strftime("%d.%m.%Y")).to_csv(tmp_path / "rows.csv", sep=";", index=False)
    model = nbsql.train(tmp_path / "rows.csv", "label", con=con, **DECAY)
    assert_same(scores(model, con), scores(weighed_by_hand(con), con))
    assert_same(scores(model.update(tmp_path / "rows.csv").forget(rows), con), scores(model, con))


@pytest.mark.slow
def test_a_row_with_no_time_is_refused(installed):
    installed.execute(f"CREATE TABLE rows AS {dated_rows(installed)}; UPDATE rows SET paid_on = NULL WHERE id = 7")
    with pytest.raises(nbsql.NbsqlError, match='"paid_on" is missing in some labelled rows'):
        nbsql.train("rows", "label", con=installed, **DECAY)
    with pytest.raises(Exception, match='"paid_on" is missing in some labelled rows'):
        installed.execute(call("train", "rows", "label", **DECAY)).fetchall()


def with_one_date(con, day):
    return f"""SELECT x, hue, label, CASE WHEN id = 7 THEN DATE '{day}' ELSE paid_on END AS paid_on
        FROM ({dated_rows(con)}) AS good"""


STRAY_DATES = ["9999-12-31", f"{date.today().year + 2}-06-01"]


def test_a_stray_future_date_is_refused(engine):
    model = nbsql.train(dated_rows(engine), "label", con=engine, **DECAY)
    for day in STRAY_DATES:
        with pytest.raises(nbsql.NbsqlError, match='"paid_on" has dates far in the future'):
            model.update(with_one_date(engine, day))


@pytest.mark.slow
@pytest.mark.parametrize("day", STRAY_DATES, ids=["placeholder", "mistyped"])
def test_a_stray_future_date_is_refused_by_tuning_and_in_sql(installed, day):
    installed.execute(f"CREATE TABLE rows AS {with_one_date(installed, day)}")
    with pytest.raises(nbsql.NbsqlError, match='"paid_on" has dates far in the future'):
        nbsql.tune("rows", "label", con=installed, **DECAY)
    with pytest.raises(Exception, match='"paid_on" has dates far in the future'):
        installed.execute(call("train", "rows", "label", **DECAY)).fetchall()


@pytest.mark.parametrize(
    "paid_on",
    ["current_date - CAST(i AS INT) + 110", "current_date + 3000 + CAST(i AS INT)", "current_date - 900 * sign(i)"],
    ids=["reaching into the future", "all in the future", "after a long pause"],
)
def test_other_late_dates_are_counted(con, paid_on):
    rows = f"SELECT {paid_on} AS paid_on, i AS x, 'red' AS hue, i % 2 AS label FROM range(200) AS r(i)"
    weights = f"SELECT sum(0.5 ** (((SELECT max(paid_on) FROM ({rows})) - paid_on) / 45)) FROM ({rows})"
    [info] = dicts(nbsql.train(rows, "label", con=con, **DECAY).info())
    assert info["n"] == pytest.approx(con.sql(weights).fetchall()[0][0])


def long_history(con):
    """200 half-lives of 400 rows each, in which the class is whether two numbers are on the same side."""
    con.execute("""CREATE TABLE long_history AS
        SELECT i * 7919 % 101 AS a, i * 104729 % 103 AS b, i // 400 AS week, (a > 50) = (b > 50) AS y
        FROM range(80000) AS r(i)""")
    return "long_history"


@pytest.mark.slow
def test_tuning_draws_every_recent_row_before_the_faded_ones(con, monkeypatch):
    drawn, fetch = [], Workspace.fetched

    def counted(work, name, table):
        rows = fetch(work, name, table)
        drawn.extend(work.ask(f"SELECT count(*) FILTER (week >= 189), count(*) FROM {rows.sql}"))
        return rows

    monkeypatch.setattr(Workspace, "fetched", counted)
    nbsql.tune(long_history(con), "y", con=con, decay_by="week", half_life=1, plain=True)
    assert drawn == [(11 * 400, pytest.approx(50_000, rel=0.02))]


@pytest.mark.thorough
def test_the_sql_macros_draw_the_same_recent_rows(installed):
    options = {"decay_by": "week", "half_life": 1}
    pythons = nbsql.tune(long_history(installed), "y", con=installed, **options)
    installed.execute(f"CREATE TABLE tuned AS {call('tune', 'long_history', 'y', **options)}")
    assert_same(dicts(installed.sql(call("scorecard", "tuned"))), dicts(pythons.scorecard()), 1e-6)


@pytest.mark.thorough
def test_each_engine_draws_the_faded_rows_of_a_small_source_too(remote, con):
    options = {"features": ["x", "hue"], "decay_by": "night", "half_life": 0.5}
    theirs, ours = (nbsql.tune(dated_rows(own), "label", con=own, **options) for own in (remote, con))
    assert_same(dicts(theirs.tables()), dicts(ours.tables()), 1e-6)
