"""Models stored by earlier releases open whole, and score as they did. The files in fixtures/ are never made again."""

from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from drivers import assert_same, call, dicts

import nbsql

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDER = FIXTURES / "format-1"
ROWS, TRAINING = str(FOLDER / "rows.parquet"), str(FOLDER / "training.parquet")
KINDS = ["categorical", "gaussian", "binned", "multinomial", "presence", "bernoulli", "complement"]
# Kinds and readings that format 1 never stored. Their scores lie beside their models.
NEWER_KINDS = sorted(path.name.partition(".")[0] for path in (FIXTURES / "format-2").glob("*.scores.parquet"))
STORED = [(1, name) for name in [*KINDS, "unsmoothed", "weighted", "grouped", "tuned", "searched"]]
STORED += [(2, name) for name in ["binned", "weighted", "grouped", "tuned", *NEWER_KINDS]]
ROUNDED, EXACT = (str(FIXTURES / folder / "decimals.model.parquet") for folder in ("format-1-decimals", "format-2"))
DECIMALS = """SELECT CAST(x AS DECIMAL(38, 20)) AS share, CAST(10000000000000000000000 + i AS DECIMAL(38, 0)) AS y
    FROM (VALUES ('0.33333333333333333333', 0), ('0.66666666666666666667', 1)) t(x, i)"""


def rows_of(path):
    """All but the format row, which moves on to the current format when the counts change."""
    return dicts(duckdb.read_parquet(str(path)).filter("part <> 'format'"))


def scores_of(name):
    folder = FIXTURES / "format-2" if name in NEWER_KINDS else FIXTURES / "corrected" if name == "grouped" else FOLDER
    return dicts(duckdb.read_parquet(str(folder / f"{name}.scores.parquet")))


@pytest.mark.slow
@pytest.mark.parametrize(("version", "name"), STORED)
def test_a_stored_model_scores_as_it_did_in_sql(version, name, duck):
    path = str(FIXTURES / f"format-{version}" / f"{name}.model.parquet")
    assert_same(dicts(duck.execute(call("predict_proba", path, ROWS, keep=["id"]))), scores_of(name))


@pytest.mark.parametrize(("version", "name"), STORED)
@pytest.mark.slow
def test_a_stored_model_scores_as_it_did(version, name, duck, tmp_path):
    path = str(FIXTURES / f"format-{version}" / f"{name}.model.parquet")
    assert duck.read_parquet(path).filter("part = 'format'").select("n").fetchall() == [(version,)]
    model = nbsql.load(path)
    assert_same(dicts(model.predict_proba(ROWS, keep="id")), scores_of(name))
    assert name not in KINDS + NEWER_KINDS or name == "readings" or set(model.features.values()) == {name}

    nbsql.merge(model, model).forget(TRAINING).save(tmp_path / "again.parquet")
    assert_same(rows_of(tmp_path / "again.parquet"), rows_of(path))


def test_only_groups_with_a_class_of_no_spread_score_otherwise_than_they_did(con):
    moved = con.sql(f"""SELECT DISTINCT id FROM '{FOLDER}/grouped.scores.parquet' AS old
        JOIN '{FIXTURES}/corrected/grouped.scores.parquet' AS new USING (id, class_label)
        WHERE abs(old.probability - new.probability) > 1e-9""")
    flat = f"FROM '{TRAINING}' GROUP BY shop, flag, label HAVING count(DISTINCT size) FILTER (isfinite(size)) = 1"
    affected = con.sql(f"SELECT id FROM '{ROWS}' WHERE [shop, flag::TEXT] IN (SELECT [shop, flag::TEXT] {flat})")
    assert set() < set(moved.fetchall()) <= set(affected.fetchall())


@pytest.mark.parametrize("name", ["weighted", "tuned"])
@pytest.mark.slow
def test_the_formats_stack_and_merge(name, duck):
    old, new = (str(FIXTURES / f"format-{version}" / f"{name}.model.parquet") for version in (1, 2))
    expected = dicts(nbsql.load(old, con=duck).update(TRAINING).predict_proba(ROWS, keep="id"))
    duck.execute(f"CREATE OR REPLACE TABLE stack AS FROM '{old}' UNION ALL FROM '{new}'")
    duck.execute(f"CREATE OR REPLACE TABLE folded AS {call('merge', old, new)}")
    for model in (nbsql.load("stack", con=duck), nbsql.load("folded", con=duck), nbsql.merge(old, new)):
        assert_same(dicts(model.predict_proba(ROWS, keep="id")), expected)
    assert_same(dicts(duck.execute(call("predict_proba", "stack", ROWS, keep="id"))), expected)


@pytest.mark.thorough
def test_format_1_goes_on_rounding_the_decimals_that_it_rounded(duck):
    duck.execute(f"CREATE OR REPLACE TABLE shares AS {DECIMALS}")
    classes = [Decimal(10**22), Decimal(10**22 + 1)]
    for path in (ROUNDED, EXACT):
        model = nbsql.load(path, con=duck)
        model.update("shares").save("updated")
        nbsql.train("shares", "y", con=duck, settings=path).save("recounted")
        for table, probability in ((path, 2 / 3), ("updated", 3 / 4), ("recounted", 2 / 3)):
            expected = [(label, pytest.approx(probability)) for label in classes]
            assert nbsql.load(table, con=duck).predict("shares", keep=[]).fetchall() == expected
            assert duck.sql(call("predict", table, "shares", keep=[])).fetchall() == expected


@pytest.mark.slow
def test_batches_are_kept_in_format_3_which_merges_with_older_models(con):
    path, rows = str(FIXTURES / "format-3" / "batched.model.parquet"), f"SELECT *, id % 3 AS night FROM '{TRAINING}'"
    model = nbsql.load(path, con=con)
    assert_same(dicts(model.predict_proba(ROWS, keep="id")), scores_of("weighted"))
    for version in (1, 2):
        merged = nbsql.merge(model, str(FIXTURES / f"format-{version}" / "weighted.model.parquet"))
        again = merged.update(rows, batch="night").forget(rows)
        assert_same(dicts(again.predict_proba(ROWS, keep="id")), scores_of("weighted"))


@pytest.mark.parametrize("name", ["decayed", "recalibrated", "shaped", "searched", "signed"])
def test_the_settings_of_format_3_score_as_they_did(name, con):
    path = str(FIXTURES / "format-3" / f"{name}.model.parquet")
    expected = dicts(duckdb.read_parquet(path.replace(".model.", ".scores.")))
    for model in (nbsql.load(path, con=con), nbsql.merge(path, path).forget(TRAINING)):
        assert_same(dicts(model.predict_proba(ROWS, keep="id")), expected)


def test_the_notes_of_format_3_merge_with_an_older_model(con):
    path = str(FIXTURES / "format-3" / "validated.model.parquet")
    model = nbsql.load(path, con=con)
    notes = "'validated_roc_auc', 'majority_accuracy', 'considered', 'tuned_with'"
    con.execute(f"CREATE TABLE older AS FROM '{path}' WHERE part NOT IN ({notes})")
    con.execute("UPDATE older SET n = 2 WHERE part = 'format'")
    merged = nbsql.merge(model, "older")
    assert_same(dicts(merged.predict(ROWS, keep="id")), dicts(model.update(TRAINING).predict(ROWS, keep="id")))
    assert None not in merged.info().fetchall()[0]


def test_a_model_with_batches_in_format_2_goes_on_replacing_them(con):
    rows = f"SELECT *, id % 3 AS night FROM '{TRAINING}'"
    model = nbsql.load(FIXTURES / "format-2" / "batched.model.parquet", con=con)
    with pytest.raises(nbsql.NbsqlError, match="name that column as batch"):
        model.forget(rows)
    again = model.forget(f"{rows} LIMIT 9", batch="night").update(rows, batch="night")
    assert_same(dicts(again.predict_proba(ROWS, keep="id")), scores_of("weighted"))


def test_rounded_classes_are_not_measured_or_mixed_with_exact_ones(con):
    with pytest.raises(nbsql.NbsqlError, match="Train it again"):
        nbsql.load(ROUNDED, con=con).evaluate(DECIMALS)
    with pytest.raises(nbsql.NbsqlError, match="another rounds such numbers"):
        nbsql.merge(ROUNDED, EXACT)


def test_long_integers_were_never_rounded_and_so_merge(con):
    rows = f"FROM (VALUES ({10**22}, 'a'), (5, 'b')) AS v(code, y)"
    model = nbsql.train(rows, "y", con=con, kinds={"code": "categorical"})
    model.save("older")
    con.execute("UPDATE older SET n = 1, mean = NULL WHERE part = 'format'")
    assert_same(dicts(nbsql.merge(model, "older").predict(rows)), dicts(model.update(rows).predict(rows)))


def test_a_stored_model_keeps_its_id_and_its_scores_and_merges_with_format_1(con):
    path = str(FIXTURES / "format-2" / "validated.model.parquet")
    model = nbsql.load(path, con=con)
    claims = "5-fold cross-validation on 77 rows", 0.7922, 0.4908, 38 / 77, None
    assert model.info().fetchall() == [("916e6cb34dd2e0251a206f8e7126d8a0", "label", 3, 7, 77.0, *claims)]
    con.execute(f"CREATE TABLE older AS FROM '{path}' WHERE part NOT LIKE 'validated%'")
    con.execute("UPDATE older SET n = 1, mean = NULL WHERE part = 'format'")
    merged = nbsql.merge(model, "older")
    assert_same(dicts(merged.predict(ROWS, keep="id")), dicts(model.update(TRAINING).predict(ROWS, keep="id")))
    assert merged.info().fetchall()[0][-5:] == claims


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("grid", "DELETE FROM m WHERE part = 'level' AND n = 2"),
        ("grid", "UPDATE m SET n = 9 WHERE part IN ('level', 'member') AND n = 1"),
        ("grid", "UPDATE m SET value = 'interaction' WHERE value = 'grid'"),
        ("projection", "DELETE FROM m WHERE part = 'edge' AND n > 0"),
        ("projection", "UPDATE m SET n = 1e99 WHERE part = 'loading'"),
        ("readings", "UPDATE m SET value = 'middle' WHERE value = 'ends' AND part = 'reading'"),
    ],
)
def test_damage_to_the_newer_settings_is_refused(name, damage, con):
    con.execute(f"CREATE TABLE m AS FROM '{FIXTURES}/format-2/{name}.model.parquet'; {damage}")
    with pytest.raises(nbsql.NbsqlError, match="damaged"):
        nbsql.load("m", con=con)
