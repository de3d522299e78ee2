"""The package works when it is installed outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # by way of the source distribution
    (built,) = (source / "dist").glob("*.whl")
    return built


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", ".", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("publish", [wheel, git_url])
@pytest.mark.slow
def test_an_installed_copy_trains_and_predicts(publish, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    for name in ("nbsql", "sql"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "-t", target, publish(source))
    shutil.rmtree(source)

    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    assert run(sys.executable, "-c", "import nbsql; print(nbsql.__file__)", **elsewhere).startswith(str(target))
    command, rows = target / "bin" / "nbsql", ROOT / "data" / "iris.csv"
    run(command, "train", rows, "--label", "species", "--out", "iris.parquet", **elsewhere)
    predicted = run(command, "predict", "iris.parquet", rows, "--keep", "species", **elsewhere).splitlines()[1:]
    assert sum(line.split(",")[0] == line.split(",")[1] for line in predicted) == 144
    run(command, "report", "iris.parquet", rows, "--out", "report.html", **elsewhere)
    assert "96.0%" in (tmp_path / "report.html").read_text(encoding="utf-8")
