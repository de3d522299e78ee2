"""The dbt package, through real dbt builds."""

import re
import subprocess
from collections import Counter

import duckdb
import pytest
import yaml
from dbt_runs import DBT_2, dbt, macro, outcomes, postgres_output, project, table, trino_output
from drivers import (
    SCORING,
    TRAINING,
    assert_predictions,
    assert_probabilities,
    assert_same,
    dated_rows,
    dialect_of,
    dicts,
    duckdb_with_inputs,
    run,
    train,
)
from scenarios import BY_NAME, SCENARIOS

import nbsql

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("dbt")]
VERBS = {
    "explain": {"top": 3, "keep": ["id"]},
    "evaluate": {"costs": {"a": {"b": 4}}},
    "confusion_matrix": {"priors": {"a": 0.0, "b": 0.5, "Z": 0.5}},
    "roc_curve": {"positive": "a"},
    "calibration_curve": {"bins": 4},
    "check": {},
}
DECISIONS = {
    "predict": {"score": "a", "min_probability": 0.9, "reasons": 2, "keep": ["id"]},
    "predict_proba": {"top": 2, "keep": ["id"]},
    "predict_proba__wide": {"wide": True, "keep": ["id"]},
    "explain": {"per": "column", "positive": "b", "keep": ["id"]},
    "evaluate": {"segment": "flag", "min_probability": 0.9},
    "thresholds": {"positive": "a"},
}
FOLDED = {
    "cross_validate": {"folds": "flag", "features": ["colour", "size"], "where": "flag IS NOT NULL"},
    "cross_predict": {"folds": 3, "features": ["colour", "size"], "keep": ["id", "label"]},
}
SPLIT = {"features": ["colour", "size"], "split_by": "select", "split_time": "id", "folds": 2}
DECAY = {"features": ["x", "hue"], "decay_by": "paid_on", "half_life": 45}
MONTHLY = DECAY | {"split_time": "paid_on", "period": "month", "gap": 45}
SPARK = {"type": "spark", "method": "session", "host": "NA", "schema": "default"}
CORRECTIONS = """SELECT * FROM (VALUES ('colour', 'red', 'a', 0.5), ('colour', '(other)', 'Z', NULL),
    ('count', 'count > 3', 'a', 9)) AS v(term, band, class_label, points)"""
LOOKALIKES = "SELECT * FROM (VALUES ('x', 'p', 'a'), ('y', 'q', 'b')) AS v(aa, bb, y)"


def models(scenarios):
    made = {}
    for s in scenarios:
        settings = [f"settings={table('settings_' + s.name)}"] if s.custom else []
        made[f"model_{s.name}"] = macro("train", table(TRAINING), repr(s.label), *settings, **s.options)
        made[f"proba_{s.name}"] = macro("predict_proba", f"ref('model_{s.name}')", table(SCORING), keep=["id"])
        made[f"predict_{s.name}"] = macro("predict", table(f"python_{s.name}"), table(SCORING), keep=["id"])
    whole = "ref('model_weighted')"
    made |= {f"verb_{verb}": macro(verb, whole, table(SCORING), **options) for verb, options in VERBS.items()}
    made |= {f"verb_{verb}": macro(verb, whole) for verb in ("tables", "importance", "info")}
    for name, options in DECISIONS.items():
        made[f"deciding_{name}"] = macro(name.partition("__")[0], whole, table(SCORING), **options)
    made["shaped"] = macro("train", table(TRAINING), "'label'", f"settings={table('settings_shaped')}")
    made["corrections"] = CORRECTIONS
    made["overridden"] = macro("override", "ref('shaped')", "ref('corrections')")
    made["card"] = macro("scorecard", "ref('overridden')")
    made["joints"] = macro("scorecard", "ref('model_tuned')")
    made["rescored"] = macro("predict", "ref('overridden')", table(SCORING), keep=["id"], reasons=2)
    made["leaning"] = macro("importance", whole, per="column")
    for verb, options in FOLDED.items():
        made[f"folded_{verb}"] = macro(verb, table(TRAINING), "'label'", **options)
    made["folded_by_splits"] = macro("cross_validate", table(TRAINING), "'label'", **SPLIT)
    made["unlabelled"] = macro("evaluate", whole, table(SCORING), where="label IS NULL")
    made["chosen"] = macro("predict", whole, table(SCORING), keep=["id"], where="id < 3")
    made["early"] = macro("train", table(TRAINING), "'label'", f"settings={whole}", where="id < 40")
    made["late"] = macro("forget", whole, table(TRAINING), where="id < 40")
    made["updated"] = macro("update_model", "ref('early')", table(TRAINING), where="id >= 40")
    made["viewed"] = "{{ config(materialized='view') }}" + macro("predict", whole, table(SCORING), keep=["id"])
    made["lookalikes"] = LOOKALIKES
    made["stale"] = "{{ config(materialized='view') }}" + macro("predict", table("lookalike"), "ref('lookalikes')")
    made["merged"] = macro("merge", "ref('early')", "ref('late')")
    return made


def ageing_models(con):
    dated, made = "ref('dated')", {"dated": f"SELECT *, id % 2 AS odd FROM ({dated_rows(con)}) AS whole"}
    made["young"] = macro("train", dated, "'label'", where="night <= 7", **DECAY)
    made["aged"] = macro("update_model", "ref('young')", dated, where="night > 7")
    made["renewed"] = macro("forget", "ref('aged')", dated, where="night > 7")
    made["doubled"] = macro("merge", "ref('young')", "ref('aged')")
    made["calibrated"] = macro("recalibrate", "ref('young')", dated, where="night > 7")
    made["backtest"] = macro("cross_validate", dated, "'label'", **MONTHLY)
    made["drift_by_night"] = macro("check", "ref('young')", dated, segment="night", per="column")
    made["cuts_by_hue"] = macro("thresholds", "ref('young')", dated, segment="hue")
    made["tuned_folds"] = macro("cross_validate", dated, "'label'", f"settings={table('tuned_on_dated')}", folds="odd")
    return made


# Spark plans each model for about half a minute, so there one model stands for those that are built the same way.
ON_SPARK = re.compile(
    r"model_.*|proba_(tuned|awkward)|predict_weighted|verb_(explain|check|importance|info)|folded_cross_predict"
    r"|(?!chosen)[a-z]+"
)


def build(folder, output, made, con):
    try:
        dbt(project(folder, output, made), "build", in_process=output is SPARK)
    finally:
        if output is SPARK:  # dbt-spark turns ANSI mode off in the session that other tests share
            con.conf.unset("spark.sql.ansi.enabled")


@pytest.fixture(
    scope="module",
    params=[
        "duckdb",
        pytest.param("duckdb-all", marks=pytest.mark.thorough),
        pytest.param("postgres", marks=pytest.mark.engines),
        pytest.param("postgres-all", marks=[pytest.mark.engines, pytest.mark.thorough]),
        pytest.param("spark", marks=[pytest.mark.engines, pytest.mark.thorough]),
        pytest.param("trino", marks=[pytest.mark.engines, pytest.mark.thorough]),
    ],
)
def built(request, tmp_path_factory):
    """A connection to a warehouse after `dbt build`, and the models that were built."""
    folder, (adapter, _, takes_all) = tmp_path_factory.mktemp("dbt"), request.param.partition("-")
    scenarios = SCENARIOS if takes_all else [BY_NAME[name] for name in ("weighted", "awkward", "tuned")]
    if adapter == "duckdb":
        output = {"type": "duckdb", "path": str(folder / "warehouse.duckdb"), "threads": 1}
        con = duckdb_with_inputs(output["path"])
    elif adapter == "postgres":
        con, host = request.getfixturevalue("postgres"), request.getfixturevalue("postgres_socket")
        output = postgres_output(host)
    elif adapter == "trino":
        con = request.getfixturevalue("trino")
        output = trino_output(con)
    else:
        con, output = request.getfixturevalue("spark"), SPARK
    for scenario in scenarios:
        train(con, scenario).save(f"python_{scenario.name}")
    nbsql.train(LOOKALIKES, "y", con=con, features="aa").save("lookalike")
    nbsql.tune(dated_rows(con), "label", con=con, features=["x", "hue"]).save("tuned_on_dated")
    made = models(scenarios) | ageing_models(con)
    if adapter == "duckdb":
        con.close()
    made = {name: sql for name, sql in made.items() if adapter != "spark" or ON_SPARK.fullmatch(name)}
    build(folder, output, made, con)
    return duckdb.connect(output["path"]) if adapter == "duckdb" else con, made


def rows(con, name):
    return run(con, f"SELECT * FROM {name}")


def test_scenarios(built):
    con, made = built
    for name, scenario in BY_NAME.items():
        if f"model_{name}" in made:
            assert_same(rows(con, f"model_{name}"), rows(con, f"python_{name}"))
        if f"proba_{name}" in made:
            assert_probabilities(scenario, rows(con, f"proba_{name}"))
        if f"predict_{name}" in made:
            assert_predictions(scenario, rows(con, f"predict_{name}"))


@pytest.mark.engines
def test_spark_trains_scores_and_leaves_nothing_behind(spark, duck, tmp_path):
    options = {"features": ["size", "text", "instant", 'odd "name"; --'], "kinds": {"text": "multinomial"}}
    made = {
        "brief_model": macro("train", table(TRAINING), "'label'", **options),
        "brief_scores": macro("predict", "ref('brief_model')", table(SCORING), keep=["id"]),
    }
    build(tmp_path, SPARK, made, spark)
    expected = nbsql.train(TRAINING, "label", con=duck, **options).predict(SCORING, keep="id")
    assert_same(rows(spark, "brief_scores"), dicts(expected))
    assert {row["tableName"] for row in run(spark, "SHOW TABLES LIKE 'brief*'")} == set(made)


def test_verbs_equal_pythons(built):
    con, made = built
    model = nbsql.load("model_weighted", con=con)
    for verb in (name.removeprefix("verb_") for name in made if name.startswith("verb_")):
        expected = getattr(model, verb)(SCORING, **VERBS[verb]) if verb in VERBS else getattr(model, verb)()
        assert_same(rows(con, f"verb_{verb}"), dicts(expected), 1e-7)


def test_decisions_equal_pythons(built):
    con, made = built
    model = nbsql.load("model_weighted", con=con)
    assert_same(rows(con, "leaning"), dicts(model.importance(per="column")), 1e-7)
    for name in (name for name in DECISIONS if f"deciding_{name}" in made):
        expected = dicts(getattr(model, name.partition("__")[0])(SCORING, **DECISIONS[name]))
        if dialect_of(con) == "trino":  # whose tables have lower-case columns
            expected = [{column.lower(): cell for column, cell in row.items()} for row in expected]
        assert_same(rows(con, f"deciding_{name}"), expected, 1e-7)


def test_cross_validation_equals_pythons(built):
    con, made = built
    found = rows(con, "folded_cross_predict")
    sizes = Counter((row["label"], row["fold"]) for row in found)
    assert all(max(n := [sizes[label, fold] for fold in (1, 2, 3)]) - min(n) <= 2 for label in "abZ")
    dealt = " ".join(f"WHEN {row['id']} THEN {row['fold']}" for row in found)
    options = FOLDED["cross_predict"] | {"folds": "fold", "keep": ["id", "label"]}
    with duckdb_with_inputs() as own:
        source = f"SELECT *, CASE id {dealt} END AS fold FROM {TRAINING}"
        assert_same(found, dicts(nbsql.cross_predict(source, "label", con=own, **options)))
        if "folded_cross_validate" in made:
            source = f"SELECT * FROM {TRAINING} WHERE flag IS NOT NULL"
            expected = nbsql.cross_validate(source, "label", con=own, folds="flag", features=["colour", "size"])
            assert_same(rows(con, "folded_cross_validate"), dicts(expected))
            assert_same(rows(con, "folded_by_splits"), dicts(nbsql.cross_validate(TRAINING, "label", con=own, **SPLIT)))


def test_where_picks_rows_and_none_with_a_label_is_no_error(built):
    con, made = built
    assert [(row["n"], row["accuracy"]) for row in rows(con, "unlabelled")] == [(0, None)]
    if "chosen" in made:
        assert_same(rows(con, "chosen"), [row for row in rows(con, "predict_weighted") if row["id"] < 3])


def test_a_view_scores_and_tables_leave_nothing_behind(built):
    con, _ = built
    assert_same(rows(con, "viewed"), rows(con, "predict_weighted"))
    if dialect_of(con) in ("spark", "trino"):
        tables = [row.get("tableName") or row["Table"] for row in run(con, "SHOW TABLES")]
        assert {name.partition("__")[0] for name in tables if "__nbsql" in name} == {"stale", "viewed"}


def test_a_view_stops_when_its_model_is_retrained_on_a_lookalike(built):
    con, _ = built
    assert rows(con, "stale")
    nbsql.train(LOOKALIKES, "y", con=con, features="bb").save("lookalike")
    with pytest.raises(Exception, match="The model has changed"):
        rows(con, "stale")


def test_update_forget_and_merge(built):
    con, _ = built
    for name in ("updated", "merged"):
        assert_same(rows(con, name), rows(con, "model_weighted"))


def test_overrides_and_scorecards_equal_pythons(built):
    con, _ = built
    model = train(con, BY_NAME["shaped"]).override("corrections")
    assert_same(rows(con, "card"), dicts(model.scorecard()))
    assert_same(rows(con, "joints"), dicts(train(con, BY_NAME["tuned"]).scorecard()))
    assert_same(rows(con, "rescored"), dicts(model.predict(SCORING, keep="id", reasons=2)))


def test_decay_recalibration_and_backtests_equal_pythons(built):
    con, made = built
    young = nbsql.train("SELECT * FROM dated WHERE night <= 7", "label", con=con, **DECAY)
    later = "SELECT * FROM dated WHERE night > 7"
    for name, expected in {
        "aged": young.update(later),
        "renewed": young,
        "doubled": nbsql.merge(young, young.update(later)),
        "calibrated": young.recalibrate(later),
    }.items():
        expected.save("from_python")
        assert_same(rows(con, name), rows(con, "from_python"), 1e-6)
    assert_same(rows(con, "backtest"), dicts(nbsql.cross_validate("dated", "label", con=con, **MONTHLY)))
    if "drift_by_night" in made:
        assert_same(rows(con, "drift_by_night"), dicts(young.check("dated", segment="night", per="column")), 1e-7)
        assert_same(rows(con, "cuts_by_hue"), dicts(young.thresholds("dated", segment="hue")))


def test_tuned_settings_are_tuned_again_or_else_set_aside(built):
    con, made = built
    options = {"settings": "tuned_on_dated"} if dialect_of(con) == "duckdb" else {"features": ["x", "hue"]}
    if "tuned_folds" in made:
        assert_same(
            rows(con, "tuned_folds"), dicts(nbsql.cross_validate("dated", "label", folds="odd", con=con, **options))
        )


def test_mistakes_and_the_generic_test_stop_a_build(tmp_path):
    database = str(tmp_path / "warehouse.duckdb")
    duckdb_with_inputs(database).close()
    made = {
        "option": macro("predict", "ref('model')", table(SCORING), prefx="p"),
        "foreign": macro("predict", table(TRAINING), table(SCORING)),
        "model": macro("train", table(TRAINING), "'label'", features=["colour"]),
        "claims": macro("info", "ref('model')"),
        "shifted": "SELECT 'mauve' AS colour",
        "respelt": "SELECT 'red' AS colour, 'A' AS label",
        "measured": macro("evaluate", "ref('model')", "ref('respelt')"),
        "ascii": macro(
            "train", table(TRAINING), "'label'", features="text", kinds={"text": "presence"}, token_pattern=r"\w+"
        ),
    }
    home = project(tmp_path, {"type": "duckdb", "path": database}, made)
    tests = [{"nbsql.check": {"arguments": {"against": "ref('model')"}}}]
    claim = {"name": "validated_accuracy", "data_tests": [{"nbsql.metric": {"arguments": {"at_least": 0.1}}}]}
    described = [{"name": "shifted", "data_tests": tests}, {"name": "claims", "columns": [claim]}]
    (home / "models" / "schema.yml").write_text(yaml.dump({"models": described}))
    output = dbt(home, "build", succeeds=False)
    assert 'Did you mean "prefix"?' in output and "is not an nbsql model" in output
    assert [result["status"] for name, result in outcomes(home).items() if name.startswith("test.")] == ["fail"] * 2
    assert 'labels such as "A"' in output and "know only ASCII" in output


@pytest.mark.thorough
@pytest.mark.skipif(bool(DBT_2), reason="dbt 2.0 has no Python models on DuckDB")
def test_a_python_model_passes_its_session_as_con(tmp_path):
    database = str(tmp_path / "warehouse.duckdb")
    home = project(tmp_path, {"type": "duckdb", "path": database}, {"lookalikes": LOOKALIKES})
    (home / "models" / "scored.py").write_text("""import nbsql
def model(dbt, session):
    rows = dbt.ref("lookalikes")
    return nbsql.train(rows, "y", con=session).predict(rows)
""")
    dbt(home, "run")
    with duckdb.connect(database) as con:
        assert con.sql("SELECT y, prediction FROM scored ORDER BY y").fetchall() == [("a", "a"), ("b", "b")]


@pytest.mark.thorough
def test_a_git_url_installs_the_package(tmp_path):
    models = {"rows": LOOKALIKES, "model": macro("train", "ref('rows')", "'y'")}
    home = project(tmp_path, {"type": "duckdb", "path": str(tmp_path / "warehouse.duckdb")}, models)
    package = tmp_path / "package"
    for command in (
        ["init", "-b", "main"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "."],
    ):
        subprocess.run(["git", *command], cwd=package, check=True, capture_output=True)
    (home / "packages.yml").write_text(yaml.dump({"packages": [{"git": package.as_uri(), "revision": "main"}]}))
    (home / "package-lock.yml").unlink()
    dbt(home, "deps")
    assert not (home / "dbt_packages" / "nbsql").is_symlink()
    assert not re.search("deprecat|compatib", dbt(home, "run"), re.IGNORECASE)


@pytest.mark.thorough
def test_control_characters_and_extreme_numbers_reach_the_query_whole(tmp_path):
    """dbt 2.0 formats both otherwise than Python does."""
    source = """SELECT * FROM (VALUES
        (chr(27) || '27', 1e-90, 1), (chr(133) || chr(10) || '0', 3e-90, 2), ('1', 1e90, 3), ('1', 3e90, 4)
    ) AS v(y, x, id)"""
    options = {"exclude": ["id"], "kinds": {"x": "binned"}, "alpha": 1e-150}
    models = {
        "extremes": source,
        "model": macro("train", "ref('extremes')", "'y'", **options),
        "scored": macro("predict_proba", "ref('model')", "ref('extremes')", keep=["id"]),
    }
    database = str(tmp_path / "warehouse.duckdb")
    dbt(project(tmp_path, {"type": "duckdb", "path": database}, models), "run")
    with duckdb.connect(database) as con:
        model = nbsql.train("extremes", "y", con=con, **options)
        assert_same(rows(con, "scored"), dicts(model.predict_proba("extremes", keep="id")))
