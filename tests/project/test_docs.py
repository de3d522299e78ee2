"""Runs the examples in the README and docs/, each page in a folder of its own, and follows their links.

Blocks marked `console` or `pycon` need a server or an installation, and are not run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from dbt_runs import ROOT, dbt, project

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {
    "python": "python -W error::DeprecationWarning:__main__ -",
    "sh": "bash -euo pipefail",
    "sql": "nbsql install warehouse.duckdb && duckdb -bail warehouse.duckdb",
}


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, *RUNNERS)], ids=lambda page: page.name.removesuffix(".md")
)
@pytest.mark.slow
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, runner in RUNNERS.items():
        if code := "\n".join(blocks(page, language)):
            done = subprocess.run(runner, shell=True, input=code, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            assert "warning" not in done.stderr.lower()


@pytest.mark.thorough
def test_the_dbt_page_builds(tmp_path):
    database = str(tmp_path / "warehouse.duckdb")
    home = project(tmp_path, {"type": "duckdb", "path": database}, {})
    (home / "seeds").mkdir()
    shutil.copy(ROOT / "data" / "tickets.csv", home / "seeds")
    for code in blocks(ROOT / "docs" / "dbt.md", "jinja", "yaml"):
        if named := re.match(r"(?:--|#) (models/\S+)", code):
            (home / named[1]).write_text(code)
    dbt(home, "build")
    assert "PASS=8" in dbt(home, "build", "--exclude", "team_model", "--indirect-selection", "cautious")
    with duckdb.connect(database) as con:
        assert con.sql("SELECT sum(n) FROM team_model_incremental WHERE part = 'class'").fetchall() == [(90,)]
        assert con.table("suggested_teams").shape == (20, 4)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.thorough
def test_a_night_that_fails_keeps_its_history_and_its_model(installed, monkeypatch):
    monkeypatch.chdir(ROOT)
    steps = blocks(ROOT / "docs" / "sql.md", "sql")
    installed.execute(steps[0] + steps[1] + "UPDATE tickets SET team = 'billing' WHERE id > 70")
    before = installed.table("team_model").fetchall()
    with pytest.raises(duckdb.Error, match="Accuracy fell"):
        installed.execute(next(step for step in steps if "BEGIN" in step))
    installed.execute("ROLLBACK")
    assert len(installed.table("history").fetchall()) == 1 and installed.table("team_model").fetchall() == before


@pytest.mark.slow
def test_the_scorecard_page_shows_its_real_output(installed, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "scorecard.md").read_text(encoding="utf-8")
    steps = re.findall(r"^```sql\n(.*?)^```\n\n(.*?)\n\n", page, re.DOTALL | re.MULTILINE)
    assert len(steps) == 6
    for query, shown in steps:
        assert as_markdown(installed.sql(query)) == shown


def as_markdown(result):
    lines = [result.columns, ["---"] * len(result.columns), *result.select("COLUMNS(*)::VARCHAR").fetchall()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
