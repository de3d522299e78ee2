import glob
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from hypothesis import settings

import nbsql

pytest.register_assert_rewrite("drivers")
import drivers  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=15)
settings.load_profile("seeded")


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def model(con):
    return nbsql.train(pa.table(drivers.FOUR_ROWS), "y", con=con)


@pytest.fixture(scope="session")
def duck():
    """DuckDB with the scenarios' tables and the SQL macros."""
    with drivers.duckdb_with_inputs() as connection:
        connection.execute("SET TimeZone = 'Asia/Kolkata'")
        nbsql.install(connection)
        yield connection


@pytest.fixture(scope="session")
def postgres_socket():
    """The socket folder of a throwaway server, in the C locale, whose user `analyst` is no superuser."""
    found = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")) or [shutil.which("initdb")]
    assert found[-1], "PostgreSQL's server programs are not installed."
    with tempfile.TemporaryDirectory(prefix="nbsql-pg-") as folder:
        owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if owner:
            shutil.chown(folder, owner)

        def run(program, *args):
            subprocess.run(
                [Path(found[-1]).resolve().parent / program, *args],
                user=owner,
                cwd=folder,
                check=True,
                capture_output=True,
            )

        run("initdb", "-D", "data", "-U", "boss", "-E", "UTF8", "--locale=C", "--auth=trust", "--no-sync")
        run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", f"-k {folder} -h '' -F", "start")
        try:
            run("createuser", "-h", folder, "-U", "boss", "analyst")
            run("createdb", "-h", folder, "-U", "boss", "-O", "analyst", "analyst")
            yield folder
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def postgres(postgres_socket):
    import psycopg

    with psycopg.connect(host=postgres_socket, user="analyst", autocommit=True) as connection:
        connection.execute("SET TimeZone = 'America/Lima'")
        for name, table in drivers.inputs().items():
            drivers.load_postgres(connection, name, table)
        yield connection


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    config = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",  # on tables this small, replanning takes most of the time
        # The quick compiler alone gets a 48 MB code cache by default, which Spark's generated classes overflow.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = SparkSession.builder.config(map=config).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    for name, table in drivers.inputs().items():
        drivers.spark_frame(session, table).write.saveAsTable(name)
    yield session
    session.stop()


@pytest.fixture(
    scope="session",
    params=[
        "duck",
        pytest.param("postgres", marks=pytest.mark.engines),
        pytest.param("spark", marks=pytest.mark.engines),
    ],
)
def engine(request):
    """A connection to each engine, with the scenarios' tables."""
    return request.getfixturevalue(request.param)


@pytest.fixture(
    scope="session", params=[pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "spark")]
)
def remote(request):
    """The engines that are compared with DuckDB."""
    return request.getfixturevalue(request.param)
