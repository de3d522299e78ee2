"""Spark through Spark Connect, where a DataFrame is a plan that the server analyses at each use."""

import gc

import pytest
from drivers import SCORING, TRAINING, assert_same, assert_scores, dicts, run, scores, train, trained
from scenarios import BY_NAME

import nbsql

pytestmark = pytest.mark.engines


@pytest.mark.parametrize("name", ["weighted", "awkward"])
def test_scores_equal_the_reference(spark_connect, name):
    assert_scores(BY_NAME[name], *scores(train(spark_connect, BY_NAME[name])))


@pytest.mark.thorough
def test_a_result_outlives_its_model_and_source(spark_connect, duck):
    options = {"label": "label", "features": ["colour", "size"]}
    expected = nbsql.train(TRAINING, con=duck, **options)
    model = nbsql.train(spark_connect.table(TRAINING), **options)
    assert_same(dicts(model.evaluate(SCORING)), dicts(expected.evaluate(SCORING)))
    scored = model.predict(spark_connect.table(SCORING).where("id >= 0"), keep="id")
    del model
    gc.collect()
    assert_same(dicts(scored.where("id < 9")), dicts(expected.predict(SCORING, keep="id").filter("id < 9")))


def test_tables_and_errors(spark_connect, duck, tmp_path):
    trained(duck, "awkward").save(tmp_path / "model.parquet")
    nbsql.load(tmp_path / "model.parquet", con=spark_connect).save("connected_model")
    model = nbsql.load("connected_model", con=spark_connect)
    model.predict(SCORING, keep="id", into="connected_scores")
    assert_same(run(spark_connect, "SELECT * FROM connected_scores"), scores(trained(duck, "awkward"))[1])
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict(spark_connect.table(SCORING), into=SCORING)
    with pytest.raises(nbsql.NbsqlError, match=r'^The weight column "minus" holds a negative number\.$'):
        nbsql.train(f"SELECT label, colour, -w AS minus FROM {TRAINING}", "label", weight="minus", con=spark_connect)
