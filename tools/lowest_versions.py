"""Prints a pin for the lowest version of each library that pyproject.toml lets a user install."""

import tomllib
from pathlib import Path


def lowest() -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [needs for extra, needs in project["optional-dependencies"].items() if not extra.startswith("test")]
    return sorted({need.replace(">=", "==") for needs in (project["dependencies"], *extras) for need in needs})


if __name__ == "__main__":
    print(*lowest(), sep="\n")
