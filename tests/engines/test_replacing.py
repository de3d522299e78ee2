"""On Spark and Trino, whichever statement fails, the old rows keep their name or the error says where they are."""

import re

import pytest
from drivers import dialect_of, execute, run

import nbsql
from nbsql.engines import connect, destination

pytestmark = pytest.mark.engines

OLD, NEW = [{"old": 1}], [{"fresh": "x"}]
EVERY_RENAME, RENAME_OF_NEW = "RENAME", r"nbsql_new\w+. RENAME"


class Refusing:
    """A connection or cursor on which some statements fail, as they do in catalogs that are not installed here."""

    def __init__(self, real, pattern, interrupt=False):
        self._real, self._pattern, self._interrupt = real, pattern, interrupt

    def __getattr__(self, name):
        return getattr(self._real, name)

    def cursor(self):
        return Refusing(self._real.cursor(), self._pattern, self._interrupt)

    def execute(self, sql):
        return self._run(self._real.execute, sql)

    def sql(self, sql):
        return self._run(self._real.sql, sql)

    def _run(self, method, sql):
        if not re.search(self._pattern, sql):
            return method(sql)
        if not self._interrupt:
            return method("SELECT refused_by_the_catalog")
        result = method(sql)
        if hasattr(result, "fetchall"):
            result.fetchall()
        raise KeyboardInterrupt


def write(con, sql, table, refusing="^$", interrupt=False):
    engine = type(connect(con))(Refusing(con, refusing, interrupt))
    engine.write_table(sql, {}, destination(engine, table).name)


def tables(con, stem):
    """The rows of every table whose name starts so."""
    column = "tableName" if dialect_of(con) == "spark" else "Table"
    names = [row[column] for row in run(con, "SHOW TABLES") if row[column].startswith(stem)]
    return {name: run(con, f"SELECT * FROM {name}") for name in names}


@pytest.fixture(scope="module", params=["spark", "trino"])
def server(request):
    """Neither catalog can replace a table in one step."""
    return request.getfixturevalue(request.param)


def test_a_catalog_that_refuses_renames_takes_a_new_table_and_keeps_an_old_one(server):
    write(server, "SELECT 1 AS old", "unmoved", refusing=EVERY_RENAME)
    for refusing in (EVERY_RENAME, RENAME_OF_NEW):
        with pytest.raises(nbsql.NbsqlError, match="is unchanged.*drop it first.*refused_by_the_catalog"):
            write(server, "SELECT 'x' AS fresh", "unmoved", refusing)
    with pytest.raises(KeyboardInterrupt):
        write(server, "SELECT 'x' AS fresh", "unmoved", "unmoved. RENAME", interrupt=True)
    assert tables(server, "unmoved") == {"unmoved": OLD}
    write(server, "SELECT 'x' AS fresh", "unmoved")
    assert tables(server, "unmoved") == {"unmoved": NEW}


def test_old_rows_that_cannot_be_moved_back_are_named(spark):
    write(spark, "SELECT 1 AS old", "stranded")
    with pytest.raises(nbsql.NbsqlError, match="Its old rows are in") as failed:
        write(spark, "SELECT 'x' AS fresh", "stranded", refusing=r"nbsql_\w+. RENAME")
    assert run(spark, f"SELECT * FROM {str(failed.value).partition('rows are in ')[2][:-1]}") == OLD


def test_an_old_table_that_cannot_be_dropped_is_pointed_out(spark):
    write(spark, "SELECT 1 AS old", "lingering")
    with pytest.warns(nbsql.NbsqlWarning, match="could not drop.*lingering_nbsql_old"):
        write(spark, "SELECT 'x' AS fresh", "lingering", refusing="DROP")
    assert run(spark, "SELECT * FROM lingering") == NEW


def test_a_view_is_not_replaced(server):
    execute(server, "CREATE VIEW viewed AS SELECT 1 AS old")
    with pytest.raises(nbsql.NbsqlError, match="(?i)view"):
        write(server, "SELECT 'x' AS fresh", "viewed")
    assert tables(server, "viewed") == {"viewed": OLD}


def test_iceberg_on_trino_is_replaced_in_one_step(lake):
    for sql in ("SELECT 1 AS old", "SELECT 'x' AS fresh"):
        write(lake, sql, "atomic", refusing="RENAME|DROP")
    with pytest.raises(nbsql.NbsqlError, match="Division by zero"):
        write(lake, "SELECT 1 / i AS broken FROM UNNEST(sequence(0, 1)) AS t(i)", "atomic")
    assert tables(lake, "atomic") == {"atomic": NEW}
