import os
import shutil
import sys

import duckdb
import pyarrow as pa
import pytest
import servers
from hypothesis import settings

import nbsql

pytest.register_assert_rewrite("drivers")
import drivers  # noqa: E402
import tiers  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=15)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    tiers.mark(items)


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def model(con):
    return nbsql.train(pa.table(drivers.FOUR_ROWS), "y", con=con)


@pytest.fixture(scope="session")
def with_macros(tmp_path_factory):
    """Gives the path of a new database that holds the SQL macros. Copying is quicker than installing."""
    original = tmp_path_factory.mktemp("macros") / "macros.duckdb"
    with duckdb.connect(str(original)) as connection:
        nbsql.install(connection)
    return lambda: shutil.copy(original, tmp_path_factory.mktemp("macros") / "warehouse.duckdb")


@pytest.fixture
def installed(with_macros):
    """As `con`, with the SQL macros."""
    with duckdb.connect(str(with_macros())) as connection:
        yield connection


@pytest.fixture(scope="session")
def duck():
    """DuckDB with the scenarios' tables and the SQL macros."""
    with drivers.duckdb_with_inputs() as connection:
        connection.execute("SET TimeZone = 'Asia/Kolkata'")
        nbsql.install(connection)
        yield connection


@pytest.fixture(scope="session")
def postgres_socket():
    import psycopg

    with servers.postgres(os.environ.get("NBSQL_POSTGRES", "18")) as socket:
        with psycopg.connect(host=socket, user="analyst") as con:
            if not con.execute(
                "SELECT FROM pg_collation WHERE collprovider = 'i'"
            ).rowcount:  # conda-forge's, before 17
                con.execute("""CREATE COLLATION "und-x-icu" (locale = 'C.UTF-8')""")
        yield socket


@pytest.fixture(scope="session")
def postgres(postgres_socket):
    import psycopg

    with psycopg.connect(host=postgres_socket, user="analyst", autocommit=True) as connection:
        connection.execute("SET TimeZone = 'America/Lima'")
        for name, table in drivers.inputs().items():
            drivers.load_postgres(connection, name, table)
        yield connection


@pytest.fixture(scope="session")
def trino_port():
    with servers.trino() as port:
        yield port


@pytest.fixture(scope="session")
def trino(trino_port):
    from trino.dbapi import connect

    with connect("127.0.0.1", trino_port, "analyst", catalog="memory", schema="shop", timezone="Asia/Kathmandu") as con:
        drivers.execute(con, "CREATE SCHEMA shop")
        for name, table in drivers.inputs().items():
            drivers.load_trino(con, name, table)
        yield con


@pytest.fixture(scope="session")
def lake(trino_port):
    """Trino's Iceberg catalog, with no tables."""
    from trino.dbapi import connect

    with connect("127.0.0.1", trino_port, "analyst", catalog="lake", schema="shop") as con:
        drivers.execute(con, "CREATE SCHEMA IF NOT EXISTS shop")
        yield con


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
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(servers.free_port()),
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = SparkSession.builder.config(map=config).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    for name, table in drivers.inputs().items():
        drivers.spark_frame(session, table).write.saveAsTable(name)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def spark_connect(spark):
    """A client of the same Spark, which reaches it as one would a remote cluster."""
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession(f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}")
    yield session
    session.client.close()


SERVERS = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "spark", "trino")]


@pytest.fixture(scope="session", params=["duck", *SERVERS])
def engine(request):
    """A connection to each engine, with the scenarios' tables."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=SERVERS)
def remote(request):
    """The engines that are compared with DuckDB."""
    return request.getfixturevalue(request.param)
