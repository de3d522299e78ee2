"""The scripts in examples/ run from any folder, on the base install, and print the right answers."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
EXPECTED = {
    "lihang": ["y = -1, with probability 0.7500", "y = -1, with probability 0.6512"],
    "iris": ["from 150 rows", "versicolor: 0.751", "virginica: 0.249"],
    "penguins": ["Accuracy in 2009: 0.983", "commonest species: 0.433"],
    "tickets": ["billing (99.1%): You charged", "technical (99.6%): The app", "shipping (99.8%): Tracking"],
}
WITHOUT_EXTRAS = """
import runpy, sys

class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in ("pandas", "polars", "pyarrow", "sklearn", "altair", "vl_convert"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Absent())
runpy.run_path(sys.argv[1], run_name="__main__")
"""


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_example_prints_its_answer(name, tmp_path):
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT_EXTRAS, str(EXAMPLES / f"{name}.py")]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
    for line in EXPECTED[name]:
        assert line in run.stdout
    assert list(tmp_path.iterdir()) == []
