"""What a team's CI does with dbt: --empty, unit tests and data tests. And tuning."""

import json
import shutil

import duckdb
import pytest
import yaml
from dbt_runs import DBT_2, ROOT, dbt, macro, outcomes, postgres_output, project, trino_output
from drivers import dicts

import nbsql

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("dbt pipelines")]
MODEL, ROWS, TEXT = "ref('model')", "ref('sparse')", {"message": "multinomial", "remark": "multinomial"}
SCORING = [
    "predict_proba",
    "explain",
    "confusion_matrix",
    "roc_curve",
    "calibration_curve",
    "check",
    "forget",
    "update_model",
]
MODELS = {
    "sparse": """SELECT *, CASE WHEN id % 10 = 0 THEN id % 7 END AS refund,
        CASE WHEN id % 5 = 0 THEN 'please call back' END AS remark FROM {{ ref('tickets') }}""",
    "emptier": "SELECT id, channel, NULLIF(plan, plan) AS plan, message, refund, remark FROM {{ ref('sparse') }}",
    "model": macro("train", ROWS, "'team'", exclude=["id"], kinds=TEXT),
    "batched": "{{ config(materialized='incremental', unique_key='batch', incremental_strategy='delete+insert') }}"
    + macro("train", ROWS, "'team'", "settings=this if is_incremental() else none", features="plan", batch="channel"),
    "scored": macro("predict", MODEL, ROWS, keep=["id"], prefix="nb_"),
    "metrics": macro("evaluate", MODEL, ROWS),
    "by_class": macro("evaluate", MODEL, ROWS, per_class=True),
    "pending": macro("evaluate", MODEL, ROWS, where="team IS NULL"),
    "ranked": macro("predict", MODEL, ROWS, keep=["id"], score="billing", reasons=2),
    "shortlists": macro("predict_proba", MODEL, ROWS, keep=["id"], top=2),
    "spread": macro("predict_proba", MODEL, ROWS, keep=["id"], wide=True),
    "by_plan": macro("evaluate", MODEL, ROWS, segment="plan", min_probability=0.9),
    "cuts": macro("thresholds", MODEL, ROWS, positive="billing"),
    "merged": macro("merge", MODEL, MODEL),
    **{f"of_{verb}": macro(verb, MODEL, ROWS, **{"where": "id < 9"} if verb == "forget" else {}) for verb in SCORING},
    **{f"of_{verb}": macro(verb, MODEL) for verb in ("importance", "tables", "info")},
    **{f"of_{verb}": macro(verb, ROWS, "'team'", f"settings={MODEL}") for verb in ("cross_validate", "cross_predict")},
}
TUNED = {
    "tuned": macro("tune", ROWS, "'team'", where="id <= 80", seed=1, split_time="id", exclude="id"),
    "tuned_info": macro("info", "ref('tuned')"),
}
TICKETS = [
    {"id": 1, "message": "I was charged twice on my invoice"},
    {"id": 2, "message": "the app crashes with an error"},
]


def small_model():
    with duckdb.connect() as con:
        nbsql.train("FROM (VALUES ('a', 'blue'), ('b', 'red')) AS v(y, colour)", "y", con=con).save("small")
        return dicts(con.table("small"))


UNIT_TESTS = [
    {
        "name": "built_model",
        "model": "scored",
        "given": [{"input": MODEL, "rows": []}, {"input": ROWS, "rows": TICKETS}],
        "expect": {"rows": [{"id": 1, "nb_prediction": "billing"}, {"id": 2, "nb_prediction": "technical"}]},
    },
    {
        "name": "own_model",
        "model": "scored",
        "given": [
            {"input": MODEL, "rows": small_model()},
            {"input": ROWS, "format": "sql", "rows": "SELECT 7 AS id, 'red' AS colour"},
        ],
        "expect": {"rows": [{"id": 7, "nb_prediction": "b"}]},
    },
    {
        "name": "counts",
        "model": "batched",
        "overrides": {"macros": {"is_incremental": False}},
        "given": [{"input": ROWS, "rows": [{"channel": "chat", "plan": "pro", "team": "t"}] * 2}],
        "expect": {
            "rows": [
                {"part": part, "n": n}
                for part, n in {
                    "class": 2,
                    "count": 2,
                    "format": 3,
                    "alpha": 1,
                    "prior_alpha": 0,
                    "var_smoothing": 1e-9,
                }.items()
            ]
            + [{"part": part, "n": None} for part in ("label", "batch_column", "kind", "column", "type", "type")]
        },
    },
]


def generic(name, **arguments):
    return {f"nbsql.{name}": {"arguments": arguments}}


def data_tests():
    """The tests, two of which must fail."""
    check = generic("check", against=MODEL)
    floors = [
        generic("metric", at_least=0.9),
        generic("metric", at_least=1.01),
        generic("metric", at_most=0.5, min_rows=91),
    ]
    few = generic("check", against=MODEL, max_drift=1)  # which have no value in refund
    few["nbsql.check"] |= {"name": "nbsql_check_few", "config": {"where": "id <= 5"}}
    return [
        {"name": "sparse", "data_tests": [check, few]},
        {"name": "emptier", "data_tests": [check]},
        {"name": "metrics", "columns": [{"name": "accuracy", "data_tests": floors}]},
        {"name": "pending", "columns": [{"name": "accuracy", "data_tests": floors[1:2]}]},
    ]


@pytest.fixture(
    scope="module",
    params=[
        "duckdb",
        pytest.param("postgres", marks=[pytest.mark.engines, pytest.mark.thorough]),
        pytest.param("trino", marks=[pytest.mark.engines, pytest.mark.thorough]),
    ],
)
def warehouse(request, tmp_path_factory):
    """A project's folder, and a function that gives a query's rows."""
    folder = tmp_path_factory.mktemp("dbt")
    if request.param == "duckdb":
        output, models = {"type": "duckdb", "path": str(folder / "warehouse.duckdb"), "schema": "ci"}, MODELS | TUNED
    elif request.param == "postgres":
        output, models = postgres_output(request.getfixturevalue("postgres_socket"), "ci"), MODELS
        server = request.getfixturevalue("postgres")
    else:
        server = request.getfixturevalue("lake")
        output, models = trino_output(server) | {"schema": "ci"}, MODELS

    def ask(query):
        if request.param != "duckdb":
            return list(map(tuple, server.cursor().execute(query).fetchall()))
        with duckdb.connect(output["path"]) as con:
            return con.execute(query).fetchall()

    home = project(folder, output, models)
    (home / "seeds").mkdir()
    shutil.copy(ROOT / "data" / "tickets.csv", home / "seeds")
    # Unit tests that score need more stages than Trino allows.
    units = [test for test in UNIT_TESTS if request.param != "trino" or test["model"] != "scored"]
    (home / "models" / "schema.yml").write_text(yaml.dump({"models": data_tests(), "unit_tests": units}))
    return home, ask, models, units


def test_an_empty_build_then_a_real_one_then_its_tests(warehouse):
    home, ask, models, units = warehouse
    columns = """SELECT table_name, column_name, data_type FROM information_schema.columns
        WHERE table_schema = 'ci' AND table_name <> 'spread' ORDER BY 1, ordinal_position"""
    dbt(home, "build", "--empty", "--exclude-resource-type", "unit_test")
    promised = ask(columns)
    assert ask(" UNION ".join(f"SELECT count(*) FROM ci.{name}" for name in models)) == [(0,)]
    dbt(home, "build", "--exclude-resource-type", "unit_test", "test")
    assert ask(columns) == promised
    assert ask("SELECT sum(n) FROM ci.batched WHERE part = 'class'") == [(90,)]
    dbt(home, "run", "--empty", "--select", "spread")  # whose columns need the classes
    assert ask("SELECT count(probability_billing) FROM ci.spread") == [(0,)]

    dbt(home, "test", succeeds=False)
    found = outcomes(home)
    failed = {
        name.split(".")[2].split("_")[2]: (result["status"], result["failures"])
        for name, result in found.items()
        if result["status"] not in ("pass", "success")
    }
    assert len(found) == 7 + len(units) and failed == {"emptier": ("fail", 1), "metrics": ("fail", 1)}, found
    if "tuned" in models:
        assert ask("SELECT n, validation FROM ci.tuned_info") == [(80, "the latest 16 rows by id")]
        assert ask("SELECT DISTINCT value FROM ci.tuned WHERE part = 'column' AND value IN ('id', 'message')") == [
            ("message",)
        ]
        rows = [json.loads(row) for (row,) in ask("SELECT to_json(s) FROM ci.sparse AS s WHERE id <= 80")]
        pythons = nbsql.tune(rows, "team", seed=1, split_time="id", exclude="id")
        assert ask("SELECT model_id FROM ci.tuned_info") == pythons.info().select("model_id").fetchall()


@pytest.mark.engines
@pytest.mark.thorough
def test_tune_elsewhere_gives_the_two_steps(postgres_socket, tmp_path):
    home = project(tmp_path, postgres_output(postgres_socket), {"sparse": "SELECT 1 AS team", "tuned": TUNED["tuned"]})
    output = dbt(home, "compile", succeeds=False)
    assert "nbsql tune TABLE --label team" in output and "settings=" in output


@pytest.mark.engines
@pytest.mark.parametrize("model", [MODELS["model"], TUNED["tuned"]], ids=["train", "tune"])
@pytest.mark.thorough
def test_an_adapter_built_on_the_postgres_one_is_refused(tmp_path, model):
    """Before any query is sent, so no server is needed."""
    output = postgres_output(str(tmp_path)) | {"type": "redshift"}
    home = project(tmp_path, output, {"sparse": "SELECT 1 AS team", "model": model})
    assert "nbsql does not support dbt-redshift" in dbt(home, "compile", "--no-populate-cache", succeeds=False)


@pytest.mark.skipif(not DBT_2, reason="dbt 1 reads such a fixture")
def test_dbt_2_names_a_fixture_that_it_cannot_read(tmp_path):
    models = {"sparse": "SELECT 'a' AS y, 1 AS x", "model": macro("train", ROWS, "'y'")}
    home = project(tmp_path, {"type": "duckdb", "path": str(tmp_path / "warehouse.duckdb")}, models)
    given = [{"input": ROWS, "format": "csv", "rows": "y,x\nb,2"}]
    unit = {"name": "in_csv", "model": "model", "given": given, "expect": {"rows": []}}
    (home / "models" / "schema.yml").write_text(yaml.dump({"unit_tests": [unit]}))
    assert "cannot read a fixture in CSV" in dbt(home, "build", succeeds=False)
