"""The package works in an environment of its own, installed with no extras from a wheel and from a git URL."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import nbsql

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("packaging")]
ROOT = Path(__file__).parents[2]
IRIS = ROOT / "data" / "iris.csv"


def run(*command, succeeds=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else " ".join(done.stderr.split())


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # by way of the source distribution
    (built,) = (source / "dist").glob("*.whl")
    return built


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", ".", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, pytest.param(git_url, marks=pytest.mark.thorough)])
def programs(request, tmp_path_factory):
    """The environment's bin folder."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    for name in ("nbsql", "sql"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    venv.create(home)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    run(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", request.param(source))
    shutil.rmtree(source)
    yield home / "bin"
    shutil.rmtree(home)


@pytest.mark.parametrize("verb", ["train", "tune"])
def test_it_learns_and_predicts(programs, tmp_path, verb):
    run(programs / "nbsql", verb, IRIS, "--label", "species", "--out", "iris.parquet", cwd=tmp_path)
    predicted = run(programs / "nbsql", "predict", "iris.parquet", IRIS, "--keep", "species", cwd=tmp_path)
    assert sum(line.split(",")[0] == line.split(",")[1] for line in predicted.splitlines()) >= 144


def test_it_has_the_metadata_for_an_index(programs, tmp_path):
    shown = run(programs / "python", "-c", "import importlib.metadata as m; print(m.metadata('nbsql'))", cwd=tmp_path)
    for line in (f"Version: {nbsql.__version__}", "License-Expression: MIT", "License-File: LICENSE", "Keywords: "):
        assert line in shown
    assert f"## {nbsql.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_a_missing_extra_names_its_install_command(programs, tmp_path):
    run(programs / "nbsql", "train", IRIS, "--label", "species", "--out", "iris.parquet", cwd=tmp_path)
    commands = {
        "report": ["nbsql", "report", "iris.parquet", IRIS, "--out", "report.html"],
        "postgres": ["nbsql", "show", "model", "--db", "postgresql:///shop"],
        "trino": ["nbsql", "show", "model", "--db", "trino://analyst@127.0.0.1/memory/default"],
        "sklearn": ["python", "-c", "import nbsql.sklearn"],
    }
    for extra, (program, *arguments) in commands.items():
        assert f'pip install ".[{extra}]"' in run(programs / program, *arguments, succeeds=False, cwd=tmp_path)
