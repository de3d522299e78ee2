"""The project in examples/dbt."""

import re
import shutil

import duckdb
import pytest
import yaml
from dbt_runs import DBT_2, ROOT, copy_package, dbt

EXAMPLE = ROOT / "examples" / "dbt"
MADE_BY_DBT = shutil.ignore_patterns("dbt_packages", "target", "*.duckdb", "package-lock.yml")


def test_the_package_does_not_hold_the_project():
    """Where symbolic links are refused, dbt copies the package into the project, which would then never end."""
    [package] = yaml.safe_load((EXAMPLE / "packages.yml").read_text(encoding="utf-8"))["packages"]
    assert not EXAMPLE.is_relative_to((EXAMPLE / package["local"]).resolve())


def test_its_seed_is_the_sample_data():
    assert (EXAMPLE / "seeds" / "tickets.csv").read_bytes() == (ROOT / "data" / "tickets.csv").read_bytes()


def test_both_folders_declare_the_same_package():
    whole, macros = (yaml.safe_load((f / "dbt_project.yml").read_text(encoding="utf-8")) for f in (ROOT, ROOT / "sql"))
    assert whole | macros == whole | {"macro-paths": ["."]}


@(pytest.mark.slow if DBT_2 else pytest.mark.thorough)
def test_it_builds_for_two_weeks(tmp_path):
    copy_package(tmp_path)
    home = shutil.copytree(EXAMPLE, tmp_path / "examples" / "dbt", ignore=MADE_BY_DBT)
    dbt(home, "deps")
    dbt(home, "compile")  # parses too, and the warehouse is still empty
    assert not re.search("deprecat|compatib", dbt(home, "build"), re.IGNORECASE)
    dbt(home, "build", "--vars", "{last_week: 4}")
    with duckdb.connect(str(home / "warehouse.duckdb")) as con:
        assert con.execute("SELECT sum(n) FROM team_model_incremental WHERE part = 'class'").fetchall() == [(80,)]
        stamps = "SELECT count(*), min(id), model_id IN (SELECT model_id FROM team_model_info) FROM scored_tickets"
        assert con.execute(f"{stamps} GROUP BY model_id ORDER BY 2").fetchall() == [(5, 81, False), (5, 86, True)]
