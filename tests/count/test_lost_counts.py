"""A model table that has lost rows of counts is refused, however the model was made."""

import duckdb
import pytest
from drivers import TRAINING, call, dicts

import nbsql

ROWS = "SELECT 'v' || i % 7 AS f, i % 5 AS x, 'w' || i % 3 || ' all' AS t, i % 2 AS y FROM range(100) r(i)"
KINDS = {"t": "bernoulli"}


def made_in_python(make):
    return lambda duck: make(nbsql.train(ROWS, "y", con=duck, kinds=KINDS), duck).save("whole")


def made_in_sql(query):
    def make(duck):
        steps = f"WITH s AS ({ROWS}), few AS (FROM s LIMIT 9), m AS ({call('train', 's', 'y', kinds=KINDS)})"
        duck.execute(f"CREATE OR REPLACE TABLE whole AS {steps} {query}")

    return make


MAKERS = {
    "train": made_in_python(lambda model, _: model),
    "update": made_in_python(lambda model, _: model.update(ROWS)),
    "forget": made_in_python(lambda model, _: model.forget(f"{ROWS} LIMIT 9")),
    "merge": made_in_python(lambda model, _: nbsql.merge(model, model)),
    "tune": made_in_python(lambda _, duck: nbsql.tune(ROWS, "y", con=duck)),
    "nb_train": made_in_sql("FROM m"),
    "nb_update": made_in_sql(call("update", "m", "few")),
    "nb_forget": made_in_sql(call("forget", "m", "few")),
    "nb_merge": made_in_sql(call("merge", "m", "m")),
    "stack": made_in_sql("FROM m UNION ALL FROM m"),
}


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.slow
def test_any_one_lost_row_is_noticed(duck, maker):
    MAKERS[maker](duck)
    assert nbsql.load("whole", con=duck).classes == [0, 1]
    places = duck.sql("SELECT min(rowid) FROM whole WHERE class_label IS NOT NULL GROUP BY part").fetchall()
    assert len(places) >= 2
    for (place,) in places:
        duck.execute(f"CREATE OR REPLACE TABLE torn AS FROM whole WHERE rowid <> {place}")
        with pytest.raises(nbsql.NbsqlError, match="damaged"):
            nbsql.load("torn", con=duck)
    with pytest.raises(duckdb.Error, match="nbsql: This model is damaged"):
        duck.sql(call("tables", "torn")).fetchall()


def test_every_engine_refuses_it(engine):
    nbsql.train(TRAINING, "label", features=["colour", "size"], con=engine).save("entire")
    with pytest.raises(nbsql.NbsqlError, match=r"lost some of its rows of counts. It has \d+ of \d+"):
        nbsql.load("SELECT * FROM entire WHERE part <> 'moments'", con=engine)


def test_settings_alone_still_serve_as_settings(duck):
    MAKERS["train"](duck)
    duck.execute(f"CREATE OR REPLACE TABLE bare AS FROM whole WHERE class_label IS NULL; CREATE VIEW again AS {ROWS}")
    expected = dicts(nbsql.load("whole", con=duck).tables())
    duck.execute(f"CREATE OR REPLACE TABLE in_sql AS {call('train', 'again', 'y', settings='bare')}")
    for model in (nbsql.train("again", "y", con=duck, settings="bare"), nbsql.load("in_sql", con=duck)):
        assert dicts(model.tables()) == [pytest.approx(row) for row in expected]
    with pytest.raises(nbsql.NbsqlError, match="lost some"):
        nbsql.load("bare", con=duck)
