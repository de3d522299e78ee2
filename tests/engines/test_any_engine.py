"""What every engine does alike with tables, models and exported queries."""

import pytest
from drivers import SCORING, TRAINING, assert_same, assert_scores, dialect_of, run, scores, trained
from scenarios import BY_NAME, TEST

import nbsql
from nbsql.engines import connect


@pytest.mark.parametrize("name", ["categorical", "binned", "awkward"])
def test_models_move_between_engines(remote, duck, name, tmp_path):
    trained(duck, name).save(tmp_path / "model.parquet")
    nbsql.load(tmp_path / "model.parquet", con=remote).save(f"moved_{name}")
    assert_scores(BY_NAME[name], *scores(nbsql.load(f"moved_{name}", con=remote)))


@pytest.mark.parametrize("name", ["weighted", "tuned", "grouped", "awkward", "categorical", "unsmoothed", "deep"])
def test_exported_queries_run(engine, name, tmp_path):
    """Exported from a connection that cannot see the table, so from the model's types alone."""
    model = trained(engine, name)
    model.save(tmp_path / "model.parquet")
    query = nbsql.load(tmp_path / "model.parquet").to_sql(SCORING, dialect=model._classifier.engine.dialect)
    rows = run(engine, query)
    assert list(rows[0]) == [*TEST[0], "prediction", "probability"]
    assert_same([{k: row[k] for k in ("id", "prediction", "probability")} for row in rows], scores(model)[1])


def test_into_replaces_a_table_only_on_success(engine):
    model = trained(engine, "awkward")
    for _ in range(2):
        assert model.predict(SCORING, keep="id", into="scored") is None
    failing = f"SELECT *, CAST(colour AS INT) AS broken FROM {SCORING}"
    with pytest.raises(nbsql.NbsqlError):
        model.predict(failing, keep="broken", into="scored")
    assert len(run(engine, "SELECT * FROM scored")) == len(TEST)
    with pytest.raises(nbsql.NbsqlError, match="also an input"):
        model.predict(SCORING, into=SCORING)


def test_mistakes_are_errors(engine):
    with pytest.raises(nbsql.NbsqlError, match=r'^The weight column "minus" holds a negative number\.$'):
        nbsql.train(f"SELECT label, colour, -w AS minus FROM {TRAINING}", "label", weight="minus", con=engine)
    with pytest.raises(nbsql.NbsqlError, match="not an nbsql model"):
        nbsql.load(TRAINING, con=engine)
    with pytest.raises(nbsql.NbsqlError, match="no_such_table"):
        nbsql.train("no_such_table", "label", con=engine)


def test_a_values_escape_codes_are_spelt_out_in_a_query(engine):
    codes = ["\x1b[2J\\", "\x9b31m'", "\r\x07"]
    sql = connect(engine).sql
    query = " UNION ALL ".join(f"SELECT {sql.literal(code)} AS c" for code in codes)
    exported = nbsql.train({"c": codes, "y": [1, 2, 3]}, "y").to_sql(query, dialect=dialect_of(engine))
    assert exported.replace("\n", "").isprintable()
    assert {row["c"]: row["prediction"] for row in run(engine, exported)} == dict(zip(codes, [1, 2, 3], strict=True))
