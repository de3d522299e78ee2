"""What only Trino must do. The session's time zone is not UTC."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from dbt_runs import dbt, macro, project, table, trino_output
from drivers import SCORING, TRAINING, assert_same, dicts, execute, load_trino, numbers, run
from scenarios import TEST

import nbsql

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::nbsql.NbsqlWarning")]
DATA = Path(__file__).parents[2] / "data"


def scratch_tables(con):
    return [row["Table"] for row in run(con, "SHOW TABLES") if row["Table"].startswith("nbsql_")]


@pytest.mark.parametrize(("name", "label"), [("tickets", "team"), ("penguins", "species")])
@pytest.mark.thorough
def test_a_tuned_export_equals_predict(trino, name, label):
    rows = duckdb.sql(f"SELECT row_number() OVER () AS nth, * FROM read_csv('{DATA / name}.csv', nullstr = ['', 'NA'])")
    rows = rows.to_arrow_table()
    load_trino(trino, name, rows)
    model = nbsql.tune(rows, label, exclude="nth")
    assert_same(run(trino, model.to_sql(name, dialect="trino", keep="nth")), dicts(model.predict(rows, keep="nth")))


@pytest.mark.thorough
def test_a_model_too_long_for_one_query(trino, con):
    rows = "SELECT i, i % 3 AS y, lpad(CAST(i AS VARCHAR), 200, 'x') AS x FROM {}"
    model = nbsql.train(rows.format(numbers(trino, 6000)), "y", con=trino, features="x")
    expected = nbsql.train(rows.format(numbers(con, 6000)), "y", con=con, features="x")
    found = dicts(model.predict(rows.format(numbers(trino, 6000)) + " WHERE i % 500 = 1", keep="i"))
    assert_same(found, dicts(expected.predict(rows.format(numbers(con, 6000)) + " WHERE i % 500 = 1", keep="i")))
    assert scratch_tables(trino) == []
    with pytest.warns(nbsql.NbsqlWarning, match="query.max-length"):
        model.to_sql("t")


@pytest.mark.thorough
def test_more_columns_than_a_function_takes_arguments(trino, con):
    cells = [f"(i * {j + 2}) % 7 + 0e0 AS x{j}, CAST((i + {j}) % 3 AS VARCHAR) AS c{j}" for j in range(140)]
    rows = f"SELECT i, i % 2 AS y, {', '.join(cells)} FROM "
    execute(trino, f"CREATE TABLE broad AS {rows}{numbers(trino, 12)}")
    con.execute(f"CREATE TABLE broad AS {rows}{numbers(con, 12)}")
    found, expected = (nbsql.train("broad", "y", con=own, exclude="i") for own in (trino, con))
    assert_same(dicts(found.predict_proba("broad", keep="i")), dicts(expected.predict_proba("broad", keep="i")))


@pytest.mark.thorough
def test_a_query_of_too_many_stages_is_run_in_steps(trino, duck):
    models = [nbsql.train(TRAINING, "label", con=own, features=["colour", "size"]) for own in (trino, duck)]
    parts = " UNION ALL ".join(f"SELECT * FROM {SCORING} WHERE id % 20 = {i}" for i in range(20))
    models[0].evaluate(parts, into="stepped")
    assert_same(run(trino, "SELECT * FROM stepped"), dicts(models[1].evaluate(SCORING)))
    assert scratch_tables(trino) == []


def test_dbt_trains_and_scores(trino, duck, tmp_path):
    """A group's key has a backslash, and a name a semicolon, for dbt-trino's splitter of statements."""
    options = {
        "features": ["size", "text", "instant", 'odd "name"; --'],
        "kinds": {"text": "multinomial"},
        "by": "shop",
    }
    models = {
        "built_model": macro("train", repr(f"(SELECT * FROM {TRAINING})"), "'label'", **options),
        "built_scores": macro("predict", "ref('built_model')", table(SCORING), keep=["id"]),
    }
    dbt(project(tmp_path, trino_output(trino), models), "build")
    expected = nbsql.train(TRAINING, "label", con=duck, **options).predict(SCORING, keep="id")
    assert_same(run(trino, "SELECT * FROM built_scores"), dicts(expected))


@pytest.mark.thorough
def test_a_model_and_its_scores_are_iceberg_tables(lake):
    rows = "SELECT * FROM (VALUES ('a', 'x', 1.5), ('b', 'y', 9.5)) AS v(y, f, n)"
    for _ in range(2):  # the second replaces the first
        nbsql.train(rows, "y", con=lake).save("kept")
        nbsql.load("kept", con=lake).predict(rows, keep="y", into="scored")
    assert sorted((row["y"], row["prediction"]) for row in run(lake, "SELECT * FROM scored")) == [
        ("a", "a"),
        ("b", "b"),
    ]


@pytest.mark.thorough
def test_the_command_line(trino, tmp_path):
    def command(*args, place=f"analyst@127.0.0.1:{trino.port}/memory/shop"):
        line = [sys.executable, "-m", "nbsql", *args, "--db", f"trino://{place}"]
        done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
        assert "s3cr3t" not in done.stdout + done.stderr and "Traceback" not in done.stderr
        return done

    assert command("train", TRAINING, "--label", "label", "--features", "size", "--out", "from_cli").returncode == 0
    assert len(command("predict", "from_cli", SCORING).stdout.splitlines()) > len(TEST)
    assert "trino://user@host" in command("show", "from_cli", place="127.0.0.1/memory").stderr
    # A password means HTTPS, which this server does not speak.
    assert command("show", "from_cli", place=f"analyst:s3cr3t@127.0.0.1:{trino.port}/memory/shop").returncode == 1
