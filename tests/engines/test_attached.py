"""Tables in DuckLake and SQLite. Their extensions are installed only beside DuckDB 1.5 (make test-old-duckdb)."""

from importlib.resources import files

import pytest
from drivers import assert_same, call, dicts

import nbsql

pytestmark = pytest.mark.extensions
ROWS = "SELECT i % 2 AS y, i % 5 + i % 2 AS x, 'c' || i % 3 AS c, 'word' || i % 4 AS t FROM range(40) AS r(i)"
KINDS = {"t": "multinomial"}


@pytest.fixture(params=["ducklake", "sqlite"])
def attached(request, installed, tmp_path):
    """Two databases of that kind, `far` and `other`, each with a table t."""
    for name in ("ducklake", "sqlite_scanner"):
        [extension] = files(f"duckdb_extension_{name}").glob("**/*.duckdb_extension")
        installed.load_extension(str(extension))
    for name in ("far", "other"):
        installed.execute(f"ATTACH '{request.param}:{tmp_path / name}.db' AS {name}; CREATE TABLE {name}.t AS {ROWS}")
    installed.execute(f"CREATE TABLE t AS {ROWS}; CREATE VIEW near AS FROM far.t")
    return installed


def test_an_input_is_never_replaced(attached, tmp_path):
    model = nbsql.train("t", "y", con=attached)
    attached.execute(f"COPY t TO '{tmp_path}/t.csv'; CREATE MACRO listed() AS TABLE FROM far.t")
    sources = ["far.t", "near", "FROM far.main.t WHERE false", "FROM query_table('far.t')", "FROM listed()"]
    for source in [*sources, attached.table("far.t"), f"FROM near UNION ALL FROM '{tmp_path}/t.csv'"]:
        with pytest.raises(nbsql.NbsqlError, match="is also an input"):
            model.predict(source, keep=[], into="far.t")
    with pytest.raises(nbsql.NbsqlError, match="is also an input"):
        nbsql.train("far.t", "y", con=attached).save("far.t")
    attached.execute("USE far")
    with pytest.raises(nbsql.NbsqlError, match="is also an input"):
        model.predict("t", keep=[], into="T")
    assert attached.table("far.t").shape == (40, 4)


@pytest.mark.filterwarnings("error::nbsql.NbsqlWarning")
def test_a_namesake_elsewhere_may_be_replaced(attached):
    model = nbsql.train("t", "y", con=attached)
    for source in ("t", "far.t", "near"):
        model.predict(source, keep=[], into="other.t")
        assert attached.table("other.t").columns == ["prediction", "probability"]


def test_python_gives_what_it_gives_on_duckdbs_own_table(attached):
    expected = nbsql.train("t", "y", con=attached, kinds=KINDS)
    narrow = nbsql.train("t", "y", con=attached, features="x")
    for source in ("far.t", "near", attached.table("far.t")):
        nbsql.train(source, "y", con=attached, kinds=KINDS).save("far.m")
        model = nbsql.load("far.m", con=attached)
        for verb in ("predict", "explain", "evaluate", "check"):
            assert_same(dicts(getattr(model, verb)(source)), dicts(getattr(expected, verb)("t")))
        assert_same(dicts(narrow.roc_curve(source)), dicts(narrow.roc_curve("t")))
    assert_same(*(dicts(nbsql.cross_validate(source, "y", con=attached)) for source in ("far.t", "t")))
    assert nbsql.tune("far.t", "y", con=attached).info().select("n").fetchall() == [(40,)]


def test_so_do_the_macros(attached):
    attached.execute(f"CREATE TABLE far.m AS {call('train', 'near', 'y', kinds=KINDS)}")
    expected = nbsql.train("t", "y", con=attached, kinds=KINDS).predict("t")
    assert_same(dicts(attached.execute(call("predict", "far.m", "far.t"))), dicts(expected))
