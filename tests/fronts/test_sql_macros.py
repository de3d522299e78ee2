"""The plain SQL front."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from drivers import (
    SCORING,
    TRAINING,
    altered,
    assert_probabilities,
    assert_same,
    assert_scores,
    call,
    dicts,
    options_of,
    train,
    trained,
)
from scenarios import BY_NAME, SCENARIOS, TEST

import nbsql
from nbsql.engines.duck import OLD
from nbsql.render import literal, macros
from nbsql.render.deferred import script


def sparse(name, **arguments):
    """A macro's query, in which an entry is dense only if every class has met it."""
    share = macros().sparseness()
    query = altered(name, f"> {macros().dense_cells()} AND {share} * fewest", "> 0 AND fewest", **arguments)
    assert f"OR {share} * met" in query
    return query.replace(f"OR {share} * met", "OR met")


def macro(con, name, *args, **options):
    return dicts(con.execute(call(name, *args, **options)))


def compiled(con, *args, **options):
    con.execute(f"SET VARIABLE q = ({call('compile', *args, **options)})")
    return dicts(con.execute("FROM query(getvariable('q'))"))


def stored(con, name):
    """The scenario's model, trained in Python and kept in a table of its name."""
    model = train(con, BY_NAME[name])
    model.save(f"python_{name}")
    return model, f"python_{name}"


@pytest.mark.parametrize(
    "scenario", [pytest.param(s, id=s.name, marks=[] if s.name == "weighted" else pytest.mark.slow) for s in SCENARIOS]
)
def test_every_scenario(duck, scenario):
    _, table = stored(duck, scenario.name)
    duck.execute(f"CREATE OR REPLACE TABLE in_sql AS {call('train', TRAINING, scenario.label, **options_of(scenario))}")
    assert_same(dicts(duck.table("in_sql")), dicts(duck.table(table)))
    assert_scores(
        scenario,
        macro(duck, "predict_proba", table, SCORING, keep="id"),
        macro(duck, "predict", table, SCORING, keep="id"),
    )
    assert_scores(
        scenario, compiled(duck, table, SCORING, proba=True, keep="id"), compiled(duck, table, SCORING, keep="id")
    )
    assert "nbsql_constants" in duck.execute("SELECT getvariable('q')").fetchall()[0][0]
    loaded = nbsql.load("in_sql", con=duck)
    assert_scores(scenario, dicts(loaded.predict_proba(SCORING, keep="id")), dicts(loaded.predict(SCORING, keep="id")))


@pytest.mark.parametrize(
    ("name", "verb", "options"),
    [
        ("weighted", "evaluate", {}),
        (
            "weighted",
            "evaluate",
            {"per_class": True, "costs": {"a": {"b": 9}}, "priors": {"a": 0.2, "b": 0.3, "Z": 0.5}},
        ),
        ("binned", "evaluate", {"threshold": 0.3, "positive": False}),
        ("categorical", "confusion_matrix", {"costs": {10: {2: 0.1}}}),
        ("binned", "roc_curve", {}),
        ("defaults", "calibration_curve", {"bins": 4, "positive": "a"}),
        ("tuned", "check", {}),
        ("weighted", "check", {}),
        ("tuned", "explain", {"top": 3, "keep": ["id"], "prefix": "nb "}),
        ("bernoulli", "explain", {"keep": ["id"]}),
        ("binned", "predict", {"threshold": 0.2, "positive": True, "keep": ["id"]}),
        ("grouped", "predict", {"costs": {"a": {"b": 5, "Z": 5}}, "priors": "uniform", "keep": ["id"]}),
    ],
)
@pytest.mark.slow
def test_verbs_equal_pythons(duck, name, verb, options):
    model, table = stored(duck, name)
    assert_same(macro(duck, verb, table, SCORING, **options), dicts(getattr(model, verb)(SCORING, **options)), 1e-7)


@pytest.mark.slow
def test_listings_equal_pythons(duck):
    model, table = stored(duck, "tuned")
    assert_same(macro(duck, "tables", table), dicts(model.tables()))
    assert_same(macro(duck, "importance", table, top=2), dicts(model.importance(top=2)))
    assert macro(duck, "info", table) == dicts(model.info())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tuned", "folded", "grouped", "unsmoothed", "bernoulli"])
def test_a_model_too_large_to_hold_densely_scores_the_same(duck, name):
    query = sparse("predict_proba", model=stored(duck, name)[1], source=SCORING, keep="id")
    assert_probabilities(BY_NAME[name], dicts(duck.execute(query)))


@pytest.fixture
def wordy(duck):
    """A model of enough tokens that a few rows are scored from their own."""
    duck.execute("""CREATE OR REPLACE TABLE wordy AS
        SELECT i AS id, i % 20 AS y, i % 3 AS shop, 'c' || hash(i) % 9 AS colour, ['t' || hash(i, 1) % 50] AS tags,
            array_to_string(['w' || hash(i, j) % (9 + j ** 4)::INT FOR j IN range(12)], ' ') AS note
        FROM range(1200) t(i)""")
    kinds = {"note": "multinomial", "tags": "bernoulli"}
    model = nbsql.train("wordy", "y", exclude="id", kinds=kinds, ngrams=2, by="shop", con=duck)
    model = model.override(
        model.scorecard().filter("band = 'w3' AND class_label = 1").select("* REPLACE (2 AS points)")
    )
    model.save("wordy_model")
    assert duck.table("wordy_model").shape[0] > macros().narrowing_limits()["counts"]
    return model


@pytest.mark.slow
@pytest.mark.parametrize("rows", [0, 1, 1000, 1001])
def test_a_few_rows_are_scored_from_their_own_tokens(duck, wordy, rows):
    duck.execute(f"CREATE OR REPLACE TABLE few AS FROM wordy ORDER BY id LIMIT {rows}")
    expected = [pytest.approx(row, abs=1e-9) for row in dicts(wordy.predict("few", keep="id"))]
    assert macro(duck, "predict", "wordy_model", "few", keep="id") == expected


@pytest.mark.slow
def test_a_source_that_draws_other_rows_each_time_has_all_the_tokens(duck, wordy):
    duck.execute("CREATE OR REPLACE VIEW drawn AS FROM wordy ORDER BY random() LIMIT 50")
    expected = {row["id"]: row for row in dicts(wordy.predict("wordy", keep="id"))}
    for ordered in (True, False):
        found = macro(duck, "predict", "wordy_model", "drawn", keep="id", ordered=ordered)
        assert_same(found, [expected[row["id"]] for row in found])


@pytest.mark.slow
def test_a_stream_is_read_once(duck, wordy):
    rows = duck.sql("FROM wordy LIMIT 50").to_arrow_table()
    for ordered in (True, False):
        duck.register("stream", rows.to_reader(10))
        found = macro(duck, "predict", "wordy_model", "stream", keep="id", ordered=ordered)
        assert_same(found, dicts(wordy.predict(rows, keep="id")))
    duck.unregister("stream")


@pytest.mark.slow
def test_many_classes_and_values_that_share_a_bucket(duck):
    duck.execute("""CREATE OR REPLACE TABLE crowded AS
        SELECT i % 130 AS y, 'v' || hash(i) % 900 AS a, 'v' || i % 260 AS b,
            i % 130 * 1e3 + i % 3 AS sharp, i AS id FROM range(2000) t(i)""")
    model = nbsql.train("crowded", "y", exclude="id", con=duck)
    model.save("crowded_model")
    duck.execute(
        "CREATE OR REPLACE TABLE probe AS SELECT * REPLACE (if(id % 2 = 0, sharp + 500, NULL) AS sharp) FROM crowded"
    )
    given = {"model": "crowded_model", "source": "probe", "keep": "id"}
    for query in (call("predict", *list(given.values())[:2], keep="id"), sparse("predict", **given)):
        assert_same(dicts(duck.execute(query)), dicts(model.predict("probe", keep="id")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("cross_validate", {"folds": 3, "seed": 7, "features": ["colour", "size"], "kinds": {"size": "binned"}}),
        ("cross_validate", {"folds": "fold", "settings": "settings_tuned"}),
        ("cross_predict", {"features": ["colour", "size"], "weight": "w", "keep": ["id"], "prefix": "cv_"}),
        ("cross_predict", {"folds": "fold", "settings": "settings_tuned", "keep": ["fold", "id"]}),
    ],
)
def test_cross_validation_equals_pythons(duck, verb, options):
    duck.execute(f"CREATE OR REPLACE TABLE dealt AS SELECT *, 'f' || id % 3 AS fold FROM {TRAINING}")
    expected = dicts(getattr(nbsql, verb)("dealt", "label", con=duck, **options))
    assert macro(duck, verb, "dealt", "label", **options) == [pytest.approx(row) for row in expected]


@pytest.mark.thorough
def test_columns_may_have_the_names_of_the_macros_own(duck):
    aliases = set(re.findall(r"(?:\bAS|lambda|FOR) ([a-z][a-z_0-9]*)", script()))
    names = sorted(name for name in aliases - {"prediction", "probability", "fold"} if not name.startswith("nbsql"))
    others = ", ".join(f'NULL::BOOLEAN AS "{name}"' for name in names)
    duck.execute(f"""CREATE OR REPLACE TABLE plain AS
            SELECT i AS key_, i % 2 = 0 AS y_, i % 4 AS n_, 'it is ' || i % 2 || ' of ' || i AS t_ FROM range(60) t(i);
        CREATE OR REPLACE TABLE namesakes AS SELECT *, {others} FROM plain""")
    assert {"name", "place", "value", "weight", "x"} < set(names)
    duck.execute(f"CREATE OR REPLACE TABLE m AS {call('tune', 'namesakes', 'y_', features=['n_', 't_'])}")
    for verb, args, options in [
        ("predict", ["m"], {"keep": "key_", "threshold": 0.4, "positive": True}),
        ("predict_proba", ["m"], {"keep": "key_"}),
        ("evaluate", ["m"], {}),
        ("cross_predict", [], {"keep": "key_", "settings": "m", "folds": 2}),
    ]:
        found = (macro(duck, verb, *args, rows, *["y_"] * (not args), **options) for rows in ("namesakes", "plain"))
        assert_same(*found)


@pytest.mark.thorough
def test_macros_work_from_an_attached_database_and_in_a_view(with_macros):
    path = str(with_macros())
    with duckdb.connect(path) as con:
        con.execute("""CREATE TABLE t AS SELECT i % 2 AS y, i % 4 AS x FROM range(12) t(i);
            CREATE TABLE m AS FROM nb_train('t', 'y', kinds := MAP {'x': 'categorical'});
            CREATE VIEW scored AS FROM nb_predict('m', 't')""")
    with duckdb.connect() as con:
        con.execute(f"ATTACH {literal(path)} AS elsewhere (READ_ONLY); CREATE TABLE here AS FROM elsewhere.t")
        assert con.sql("SELECT bool_and(y = prediction) FROM elsewhere.scored").fetchall() == [(True,)]
        for verb in macros().verbs():
            tables = {"source": "here", "label": "y", "model": "elsewhere.m", "models": "elsewhere.m"}
            tables["source"] = {"forget": "one", "override": "line"}.get(verb, "here")
            query = call(verb, *map(tables.get, macros().required(verb))).replace("nb_", "elsewhere.nb_")
            line = "SELECT 'x' AS term, '1' AS band, 1 AS class_label, 0.5 AS points"
            found = con.execute(f"WITH one AS (FROM here LIMIT 1), line AS ({line}) {query}").fetchall()
            assert len(con.execute(found[0][0]).fetchall()) == 12 if verb == "compile" else found, verb
    with duckdb.connect(path) as con:  # the view follows a model of another shape
        con.execute("CREATE OR REPLACE TABLE m AS WITH u AS (SELECT 'one' AS y, 1 AS x) FROM nb_train('u', 'y')")
        assert con.sql("SELECT DISTINCT prediction FROM scored").fetchall() == [("one",)]


@pytest.mark.slow
def test_scoring_holds_no_rows(duck, with_macros, tmp_path):
    # DuckDB 1.5 needs 300 MB for the plan alone, and it sorts the result, so it takes more rows to tell.
    count, limit = (3_000_000, "1GB") if OLD else (1_000_000, "300MB")
    rows = duck.sql(f"SELECT i % 20 AS y, 'v' || i % 7 AS c, i % 11 AS x FROM range({count}) t(i)")
    rows.write_parquet(str(tmp_path / "rows.parquet"))
    nbsql.train(tmp_path / "rows.parquet", "y", con=duck).save(tmp_path / "model.parquet")
    with duckdb.connect(str(with_macros()), config={"memory_limit": limit, "temp_directory": "", "threads": 2}) as con:
        query = call("predict", f"{tmp_path}/model.parquet", f"{tmp_path}/rows.parquet")
        assert con.execute(f"SELECT count(prediction) {query}").fetchall() == [(count,)]


@pytest.mark.slow
def test_groups_with_classes_of_their_own_take_little_memory(with_macros):
    limit = "500MB" if OLD else "300MB"
    with duckdb.connect(str(with_macros()), config={"memory_limit": limit, "temp_directory": ""}) as con:
        con.execute("""CREATE TABLE t AS
            SELECT i % 3000 AS g, g * 3 + hash(i) % (2 + g % 2) AS y, i % 11 AS x FROM range(30000) r(i);
            CREATE TABLE few AS FROM t WHERE g IN (0, 7) UNION ALL SELECT -1, 0, 0""")
        model = nbsql.train("t", "y", by="g", con=con)
        model.save("m")
        for verb, options in [("predict", {"score": 22, "costs": {22: {21: 9, 23: 9}}}), ("predict_proba", {})]:
            assert_same(macro(con, verb, "m", "few", **options), dicts(getattr(model, verb)("few", **options)))


@pytest.mark.slow
def test_update_forget_and_merge(duck):
    _, whole = stored(duck, "weighted")
    duck.execute(f"""
        CREATE OR REPLACE VIEW early AS FROM {TRAINING} WHERE id < 40 AND label <> 'a';
        CREATE OR REPLACE VIEW late AS FROM {TRAINING} ANTI JOIN early USING (id);
        CREATE OR REPLACE TABLE shard AS {call("train", "early", "label", settings=whole)};
        CREATE OR REPLACE TABLE rest AS {call("forget", whole, "early")}""")
    for result in (call("update", "shard", "late"), call("merge", ["shard", "rest"]), call("merge", "rest", "shard")):
        assert_same(dicts(duck.execute(result)), dicts(duck.table(whole)))
    stacked = (
        f"WITH both_models AS (FROM shard UNION ALL FROM rest) {call('predict', 'both_models', SCORING, keep='id')}"
    )
    assert_same(dicts(duck.execute(stacked)), macro(duck, "predict", whole, SCORING, keep="id"))


@pytest.mark.slow
def test_all_columns_come_back_in_order_from_paths_and_ctes(duck, tmp_path):
    model, _ = stored(duck, "awkward")
    model.save(tmp_path / "model.parquet")
    duck.table(SCORING).write_parquet(str(tmp_path / "rows.parquet"))
    rows = macro(duck, "predict", str(tmp_path / "model.parquet"), str(tmp_path / "rows.parquet"))
    assert list(rows[0]) == [*TEST[0], "prediction", "probability"]
    assert [row["id"] for row in rows] == [row["id"] for row in TEST]
    assert list(compiled(duck, "python_awkward", SCORING)[0]) == list(rows[0])
    query = """WITH source(label, model) AS (VALUES (1, 'x'), (2, 'y')), m AS (FROM nb_train('source', 'LABEL'))
        SELECT prediction FROM nb_predict('m', 'source')"""
    assert duck.execute(query).fetchall() == [(1,), (2,)]


def test_a_sniffed_boolean_still_matches_yes_and_no(duck):
    duck.execute(
        "CREATE OR REPLACE TABLE yes_no AS WITH t(y, x) AS (VALUES (1, 'Yes'), (2, 'No')) FROM nb_train('t', 'y')"
    )
    query = "WITH t(x) AS (VALUES (false), (true)) SELECT prediction FROM nb_predict('yes_no', 't')"
    assert duck.execute(query).fetchall() == [(2,), (1,)]


def test_enum_labels_keep_their_order(duck):
    duck.execute("CREATE OR REPLACE TABLE graded AS SELECT unnest(['high', 'low'])::ENUM('low', 'high') AS y, 1 AS x")
    query = "WITH m AS (FROM nb_train('graded', 'y')) SELECT DISTINCT prediction FROM nb_predict('m', 'graded')"
    assert duck.execute(query).fetchall() == [("low",)]


@pytest.mark.thorough
def test_compile_falls_back_for_wide_models_and_notices_a_new_model(duck):
    duck.execute("CREATE OR REPLACE TABLE many AS SELECT i AS y, 'v' || i AS x FROM range(2500) t(i)")
    duck.execute(
        "CREATE OR REPLACE TABLE few AS FROM many LIMIT 3; CREATE OR REPLACE TABLE m AS FROM nb_train('many', 'y')"
    )
    assert [row["prediction"] for row in compiled(duck, "m", "few", keep=["x"], ordered=True)] == [0, 1, 2]
    duck.execute("CREATE OR REPLACE TABLE m AS FROM nb_train('few', 'y')")
    assert len(compiled(duck, "m", "few")) == 3
    duck.execute("CREATE OR REPLACE TABLE m AS FROM nb_train('many', 'y')")
    with pytest.raises(duckdb.Error, match="model has changed"):
        duck.execute("FROM query(getvariable('q'))").fetchall()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (", e AS (FROM t LIMIT 0) FROM nb_train('e', 'y')", "no rows"),
        (", e AS (FROM t LIMIT 0) FROM nb_tune('e', 'y')", "no rows"),
        ("FROM nb_tune('t', 'y', alpha := 0)", "alpha above 0"),
        ("FROM nb_tune('t', 'z', seed := -1)", "seed must be"),
        ("FROM nb_cross_validate('t', 'y', folds := 1)", "folds must be"),
        (", e AS (SELECT *, 1 AS f FROM t) FROM nb_cross_predict('e', 'y', folds := 'f')", "needs 2 to 1,000 folds"),
        (", e AS (SELECT *, 1 AS fold FROM t) FROM nb_cross_predict('e', 'y')", "prefix"),
        ("FROM nb_predict('t', 't')", "not an nbsql model"),
        ("SELECT count(*) FROM nb_predict('t', 't')", "not an nbsql model"),
        (", e AS (SELECT x FROM t) FROM nb_predict('small', 'e')", 'no column "colour"'),
        (", e AS (SELECT *, 1 AS Probability FROM t) FROM nb_predict('small', 'e')", "prefix"),
        (", e AS (FROM t UNION ALL FROM t) FROM nb_forget('small', 'e')", "below zero"),
        (
            ", m AS (FROM small UNION ALL FROM nb_train('t', 'y', alpha := 2)) FROM nb_predict('m', 't')",
            "alpha is 1 in one and 2",
        ),
        (", m AS (SELECT * REPLACE (if(part = 'count', -n, n) AS n) FROM small) FROM nb_predict('m', 't')", "negative"),
    ],
)
@pytest.mark.slow
def test_mistakes_have_readable_messages(duck, query, message):
    rows = "WITH t(y, x, colour) AS (VALUES ('a', -1, 'red'), ('b', 2, 'blue'))"
    duck.execute(f"CREATE TABLE IF NOT EXISTS small AS {rows} FROM nb_train('t', 'y')")
    with pytest.raises(duckdb.Error, match=f"nbsql: .*{message}"):
        duck.execute(f"{rows} {query}").fetchall()


def test_a_quoted_number_is_a_number_as_elsewhere_in_sql(duck):
    query = "WITH t(y, x) AS (VALUES ('a', 'p')) SELECT n FROM nb_train('t', 'y', alpha := '0.5') WHERE part = 'alpha'"
    assert duck.execute(query).fetchall() == [(0.5,)]


@pytest.mark.slow
def test_the_stock_shell_needs_only_the_script(tmp_path):
    shell = shutil.which("duckdb", path=Path(sys.executable).parent)
    database = str(tmp_path / "warehouse.duckdb")
    for _ in range(2):
        subprocess.run([shell, "-bail", database], input=script(), encoding="utf-8", check=True)
    query = """WITH t(y, x) AS (VALUES ('a', 'p'), ('b', 'q')), m AS (FROM nb_tune('t', 'y'))
        SELECT prediction FROM nb_predict('m', 't')"""
    done = subprocess.run([shell, "-csv", "-readonly", database, query], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["prediction", "a", "b"]


@pytest.mark.thorough
def test_nan_that_parquet_statistics_hide_is_missing(duck, tmp_path):
    """Arrow leaves NaN out of a column's least and greatest value, and DuckDB's optimiser trusts those."""
    steps = {"y": (2, 11), "normal": (7, 5), "cut": (5, 4), "code": (3, 7), "zero": (1, 3), "w": (4, 9), "g": (2, 13)}
    paths = {}
    for name, gap in (("nan", float("nan")), ("null", None)):
        columns = {
            c: [gap if i % skip == 1 else float(i % size) for i in range(80)] for c, (size, skip) in steps.items()
        }
        paths[name] = str(tmp_path / f"{name}.parquet")
        pq.write_table(pa.table(columns | {"id": range(80)}), paths[name])
    kinds = {"cut": "binned", "code": "categorical", "zero": "categorical"}
    options = {"exclude": ["id"], "kinds": kinds, "weight": "w", "by": ["g"]}
    clean = nbsql.train(paths["null"], "y", con=duck, **options)
    clean.save("clean")
    nbsql.train(paths["nan"], "y", con=duck, **options).save("gappy")
    for model in ("FROM gappy", call("train", paths["nan"], "y", **options)):
        assert_same(dicts(duck.execute(model)), dicts(duck.table("clean")))
    expected = dicts(clean.predict(paths["null"], keep="id"))
    duck.execute(f"SET VARIABLE q = ({call('compile', 'clean', paths['nan'], keep=['id'])})")
    assert_same(dicts(clean.predict(paths["nan"], keep="id")), expected)
    for query in ("FROM query(getvariable('q'))", call("predict", "clean", paths["nan"], keep=["id"])):
        assert_same(dicts(duck.execute(query)), expected)
    assert_same(dicts(clean.check(paths["nan"])), dicts(clean.check(paths["null"])))
    tuned = [nbsql.tune(path, "y", con=duck, weight="w") for path in paths.values()]
    assert_same(*(dicts(model.predict(paths["nan"], keep="id")) for model in tuned))


@pytest.mark.thorough
def test_compile_keeps_the_order_of_files_tables_and_views(duck, tmp_path):
    _, model = stored(duck, "weighted")
    duck.execute(f"CREATE OR REPLACE TABLE backwards AS FROM {SCORING} ORDER BY id DESC")
    duck.execute("CREATE OR REPLACE TABLE shadowing AS SELECT *, 0 AS rowid FROM backwards")
    duck.execute("CREATE OR REPLACE VIEW viewed AS FROM backwards")
    for name, part in (("a", "id >= 5"), ("b", "id < 5")):
        duck.sql(f"FROM backwards WHERE {part}").write_parquet(str(tmp_path / f"{name}.parquet"))
    expected = macro(duck, "predict", model, "backwards", keep=["id"])
    assert [row["id"] for row in expected] == [row["id"] for row in reversed(TEST)]
    for source in ("backwards", "shadowing", "viewed", str(tmp_path / "*.parquet")):
        assert compiled(duck, model, source, keep=["id"], ordered=True) == [pytest.approx(row) for row in expected]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verb", "options"), [("predict", {"ordered": False}), ("evaluate", {}), ("thresholds", {"positive": "a"})]
)
def test_scoring_streams_its_source(verb, options, duck, tmp_path):
    """DuckDB holds the right side of a join in memory, and loses track of sizes in a long chain of steps."""
    trained(duck, "weighted").save("streaming")
    duck.execute(f"COPY (SELECT s.* FROM {SCORING} AS s, range(5000)) TO '{tmp_path}/many.parquet'")
    query = call(verb, "streaming", str(tmp_path / "many.parquet"), **options)
    [plan] = json.loads(duck.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1])

    def held(node, is_held=False):
        if "LIMIT" in node["name"]:
            return []
        is_join = "JOIN" in node["name"] or "CROSS" in node["name"]
        found = [each for i, child in enumerate(node["children"]) for each in held(child, is_held or (is_join and i))]
        return [bool(is_held)] if "PARQUET" in node["name"] else found

    assert held(plan) == [False]
