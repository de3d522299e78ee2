"""Runs each page's examples in a folder of its own, and follows its links. `make docs` rewrites the output shown."""

import os
import re
import shutil

import duckdb
import pytest
from dbt_runs import ROOT, copy_package, dbt, outcomes, project
from manual import PAGES, RUNNERS, blocks, with_real_output


def name_of(page):
    return page.relative_to(ROOT).with_suffix("").as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, *RUNNERS)], ids=name_of)
@pytest.mark.slow
def test_examples_print_what_is_shown(page, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    text = with_real_output(page, tmp_path)
    if os.environ.get("NBSQL_WRITE_SNAPSHOTS"):
        page.write_text(text, encoding="utf-8")
    assert text == page.read_text(encoding="utf-8")


def test_the_demo_is_the_readmes_example():
    assert blocks(ROOT / "README.md", "sql") == [(ROOT / "examples" / "demo.sql").read_text(encoding="utf-8")]


@pytest.mark.thorough
def test_the_dbt_page_builds(tmp_path):
    database = str(tmp_path / "warehouse.duckdb")
    home = project(tmp_path, {"type": "duckdb", "path": database}, {})
    copy_package(tmp_path / "nbsql")
    (home / "seeds").mkdir()
    shutil.copy(ROOT / "data" / "tickets.csv", home / "seeds")
    for code in blocks(ROOT / "docs" / "dbt.md", "jinja", "yaml"):
        if named := re.match(r"(?:--|#) (\S+\.(?:sql|yml))\n", code):
            (home / named[1]).write_text(code)
    dbt(home, "deps")
    assert (home / "dbt_packages" / "nbsql").resolve() == tmp_path / "nbsql" / "sql"
    dbt(home, "build", "--exclude-resource-type", "unit_test")
    dbt(home, "run", "--exclude", "team_model")
    dbt(home, "test")
    assert sorted(name.split(".")[0] for name in outcomes(home)) == ["test", "test", "unit_test"]
    with duckdb.connect(database) as con:
        assert con.sql("SELECT sum(n) FROM team_model_incremental WHERE part = 'class'").fetchall() == [(90,)]
        assert con.table("suggested_teams").shape == (20, 4)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.thorough
def test_a_night_that_fails_keeps_its_history_and_its_model(installed, monkeypatch):
    monkeypatch.chdir(ROOT)
    steps = blocks(ROOT / "docs" / "guides" / "route-text.md", "sql")
    installed.execute(steps[0] + steps[1] + "UPDATE tickets SET team = 'billing' WHERE id > 70")
    before = installed.table("team_model").fetchall()
    with pytest.raises(duckdb.Error, match="Accuracy fell"):
        installed.execute("".join(step for step in steps if "history" in step))
    installed.execute("ROLLBACK")
    assert len(installed.table("history").fetchall()) == 1 and installed.table("team_model").fetchall() == before
