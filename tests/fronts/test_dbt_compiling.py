"""dbt compile and dbt docs generate run no search and no fit, and what they write never passes for a model."""

import duckdb
import pytest
from dbt_runs import ROOT, dbt, macro, project

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("dbt compiling")]
ROWS, LABEL = "ref('flowers')", "'species'"
FITTED = {
    "tuned": macro("tune", ROWS, LABEL, features=["petal_width"], plain=True),
    "validated": macro("cross_validate", ROWS, LABEL, "settings=ref('tuned')", folds=2),
    "held_out": macro("cross_predict", ROWS, LABEL, "settings=ref('tuned')", folds=2),
    "calibrated": macro("recalibrate", "ref('textbook')", ROWS),
}
OTHERS = {
    "flowers": f"FROM '{ROOT / 'data' / 'iris.csv'}'",
    "textbook": macro("train", ROWS, LABEL),
    "textbook_validated": macro("cross_validate", ROWS, LABEL, "settings=ref('textbook')"),
}
SEARCH, FIT = "nbsql_candidates AS", "nbsql_calibration_cells"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dbt")
    home = project(folder, {"type": "duckdb", "path": str(folder / "warehouse.duckdb")}, FITTED | OTHERS)
    log = logged(home, "run", "--exclude", "validated", "held_out")
    assert SEARCH in log and FIT in log
    return home


def logged(home, *args):
    """The log of one command, which has each statement that it sent."""
    log = home / "logs" / "dbt.log"
    log.unlink(missing_ok=True)
    dbt(home, *args, "--log-file-max-bytes", "0")
    return log.read_text(encoding="utf-8")


def by_hand(home, name, query="SELECT count(*) FROM ({})"):
    compiled = (home / "target" / "compiled" / "trial" / "models" / f"{name}.sql").read_text(encoding="utf-8")
    with duckdb.connect(str(home.parent / "warehouse.duckdb")) as con:
        return con.execute(query.format(compiled)).fetchall()


@pytest.mark.parametrize("command", ["compile", "docs generate"])
def test_compiling_fits_nothing_and_the_sql_says_so(home, command):
    log = logged(home, *command.split())
    assert SEARCH not in log and FIT not in log
    for name in FITTED:
        with pytest.raises(duckdb.CatalogException, match="in_dbt_run_but_not_in_dbt_compile"):
            by_hand(home, name, "SELECT * FROM ({}) WHERE false")
    assert by_hand(home, "textbook_validated") == [(5,)]


def test_compiling_in_full_gives_the_model_that_was_built(home):
    dbt(home, "compile", "--select", "tuned", "calibrated", "--vars", "{nbsql_compile_in_full: true}")
    cells = "SELECT part, feature, value, class_label, round(n, 6) FROM ({}) ORDER BY ALL"
    for name in ("tuned", "calibrated"):
        assert by_hand(home, name, cells) == by_hand(home, name, cells.format(f"FROM {name}"))


@pytest.mark.thorough
def test_compiling_still_checks_the_options(home):
    misspelt = macro("tune", ROWS, LABEL, exclude=["petal_widht"])
    assert 'no column "petal_widht"' in dbt(home, "compile", "--inline", misspelt, succeeds=False)


@pytest.mark.thorough
def test_show_searches(home):
    assert SEARCH in logged(home, "show", "--select", "validated")
