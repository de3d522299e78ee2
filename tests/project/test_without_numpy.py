"""nbsql needs neither NumPy nor SciPy, unless it is given their data."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest


def run(folder, *arguments):
    command = [sys.executable, "-X", "utf8", Path(__file__).with_name("without_numpy.py"), *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.old_duckdb
def test_on_duckdb(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "y"), (1, "a"), (2, "a"), (6, "b"), (7, "b")]:
        book.active.append(row)
    book.save(tmp_path / "rows.xlsx")
    run(tmp_path, "duckdb")


@pytest.mark.engines
def test_on_postgres(tmp_path, postgres_socket):
    run(tmp_path, "postgres", postgres_socket)


@pytest.mark.engines
@pytest.mark.thorough
def test_on_trino(tmp_path, trino_port):
    run(tmp_path, "trino", trino_port)
