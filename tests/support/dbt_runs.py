"""Scratch dbt projects that install this checkout as a package.

NBSQL_DBT_2 may name a folder with dbt 2.0 in bin/ and DuckDB's library in lib/, which then runs in place of dbt 1.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb

ROOT = Path(__file__).parents[2]
DBT_2 = os.environ.get("NBSQL_DBT_2")


def copy_package(folder):
    shutil.copytree(ROOT / "sql", folder / "sql")
    for name in ("dbt_project.yml", ".dbtignore"):
        shutil.copy(ROOT / name, folder)


def project(folder, output, models):
    """A project whose models are tables. JSON is valid YAML."""
    copy_package(folder / "package")
    home = folder / "project"
    (home / "models").mkdir(parents=True)
    files = {
        "dbt_project.yml": {"name": "trial", "profile": "trial", "models": {"+materialized": "table"}},
        "packages.yml": {"packages": [{"local": "../package"}]},
        "profiles.yml": {"trial": {"target": "it", "outputs": {"it": output}}},
    }
    for name, content in files.items():
        (home / name).write_text(json.dumps(content))
    for name, sql in models.items():
        (home / "models" / f"{name}.sql").write_text(sql, encoding="utf-8")
    dbt(home, "deps")
    return home


def postgres_output(socket, schema="public"):
    login = {"user": "analyst", "password": "", "dbname": "analyst"}
    return {"type": "postgres", "host": socket, "port": 5432, "schema": schema, **login}


def warehouse(adapter, request, folder):
    """dbt's output for DuckDB or PostgreSQL, and a function that connects to it."""
    if adapter == "postgres":
        return postgres_output(request.getfixturevalue("postgres_socket")), lambda: request.getfixturevalue("postgres")
    path = str(folder / "warehouse.duckdb")
    return {"type": "duckdb", "path": path}, lambda: duckdb.connect(path)


def trino_output(con):
    place = {"host": con.host, "port": con.port, "database": con.catalog, "schema": con.schema}
    return {"type": "trino", "user": "analyst", "timezone": "Asia/Kathmandu", "threads": 2, **place}


def dbt(home, *args, succeeds=True, in_process=False):
    """dbt's output. In this process, dbt-spark's session method finds the tests' SparkSession."""
    args = [
        *args,
        "--project-dir",
        str(home),
        "--profiles-dir",
        str(home),
        "--no-send-anonymous-usage-stats",
    ]
    if in_process:
        from dbt.cli.main import dbtRunner

        done = dbtRunner().invoke(args)
        assert done.success, done.exception or [result.message for result in done.result if result.status != "success"]
        return ""
    command = [shutil.which("dbt", path=Path(sys.executable).parent), *args, "--no-use-colors"]
    env = os.environ | {"DO_NOT_TRACK": "1"}
    if DBT_2:
        command = [f"{DBT_2}/bin/dbt", *args]
        env |= {"LD_LIBRARY_PATH": f"{DBT_2}/lib", "DBT_DISABLE_VERSION_CHECK": "1", "RUST_BACKTRACE": "0"}
    done = subprocess.run(command, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env)
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


def outcomes(home):
    """What the last command made of each node."""
    results = json.loads((home / "target" / "run_results.json").read_text(encoding="utf-8"))["results"]
    return {result["unique_id"]: result for result in results}


def macro(name, *args, **options):
    """A model's text. Arguments are Jinja expressions; options are Python values."""
    named = [f"{option}={value!r}" for option, value in options.items()]
    return f"{{{{ nbsql.{name}({', '.join([*args, *named])}) }}}}"


def table(name):
    """A relation that the test made itself."""
    return f"api.Relation.create(database=this.database, schema=this.schema, identifier={name!r})"
