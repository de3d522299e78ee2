"""Every engine and every way of counting gives the same model, and says what looks wrong."""

import warnings

import pyarrow as pa
import pytest
from drivers import FOUR_ROWS, SCORING, TRAINING, assert_same, dicts, each_scenario, probabilities, trained
from scenarios import BY_NAME

import nbsql
from nbsql.model import printed


def test_counting_columns_in_bundles_agrees(con):
    columns = ", ".join(f"nullif('v' || hash(i, {size}) % {size}, 'v1') AS c{size}" for size in (2, 3, 7, 40, 3000))
    con.execute(f"CREATE TABLE t AS SELECT {columns}, i % 3 AS y, i % 2 AS g, i % 5 AS w FROM range(1000000) r(i)")
    for source, name in (("t", "bundled"), ("FROM t", "plain")):
        nbsql.train(source, "y", con=con, by="g", weight="w").save(name)
    assert "_combinations" in printed.train(con, "t", "y", {})
    assert_same(dicts(con.table("bundled")), dicts(con.table("plain")))


@each_scenario
def test_every_engine_writes_the_same_model_table(remote, duck, scenario, tmp_path):
    def stored(con, name):
        trained(con, scenario.name).save(tmp_path / name)
        return dicts(duck.read_parquet(str(tmp_path / name)))

    assert_same(stored(remote, "own.parquet"), stored(duck, "duck.parquet"))


@pytest.mark.parametrize("name", ["weighted", "tuned"])
@pytest.mark.slow
def test_update_forget_and_merge(engine, name):
    scenario, whole = BY_NAME[name], trained(engine, name)
    early, late = (f"SELECT * FROM {TRAINING} WHERE id {side} 40" for side in ("<", ">="))
    shard = nbsql.train(early, scenario.label, con=engine, settings=whole)
    for model in (shard.update(late), nbsql.merge(whole.forget(early), shard)):
        assert probabilities(dicts(model.predict_proba(SCORING, keep="id"))) == pytest.approx(
            scenario.expected, abs=1e-9
        )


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


def test_clean_input_gives_no_warning(con):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        nbsql.train(pa.table(FOUR_ROWS), "y", con=con).evaluate(pa.table(FOUR_ROWS))
    assert caught == []
