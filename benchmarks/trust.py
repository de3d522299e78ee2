"""What tuning claims beside what its model scores on new rows, where rows are not independent, as Markdown.

    python benchmarks/trust.py [SEEDS]

Each figure is a mean over the seeds, and ± is the standard error of the gap between the two.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import nbsql

Rows = tuple[pd.DataFrame, pd.DataFrame]  # to tune on, and new


def labelled(rng: np.random.Generator, rows: pd.DataFrame, odds: Any) -> pd.DataFrame:
    return rows.assign(label=rng.random(len(rows)) < 1 / (1 + np.exp(-np.asarray(odds))))


def independent(rng: np.random.Generator, size: int) -> Rows:
    rows = pd.DataFrame(rng.normal(size=(size + 5000, 5))).add_prefix("x")
    rows = labelled(rng, rows.assign(kind=rng.choice(list("abcdef"), len(rows))), 1.5 * rows.x0 + rows.x1 * rows.x2)
    return rows[:size], rows[size:]


def copied(rng: np.random.Generator, size: int) -> Rows:
    rows, new = independent(rng, size // 4)
    return pd.concat([rows] * 4), new


def visits(rng: np.random.Generator, size: int) -> Rows:
    """A patient's measurements hardly change, and neither does a risk that no column shows."""
    patient = np.arange(size + 5000) // 8
    own = rng.normal(size=(patient[-1] + 1, 5))[patient]
    rows = pd.DataFrame(own[:, :4] + rng.normal(size=(len(own), 4)) / 50).add_prefix("x").assign(patient=patient)
    rows = labelled(rng, rows, 2 * own[:, 0] + 2.5 * own[:, 4])
    return rows[:size], rows[size:]


def dated(odds: Callable[[pd.DataFrame, Any], Any]) -> Callable[[np.random.Generator, int], Rows]:
    """Nine months, and the next three. Each campaign runs for ten days."""

    def make(rng: np.random.Generator, size: int) -> Rows:
        day = np.concatenate([rng.integers(0, 270, size), rng.integers(270, 360, 5000)])
        rows = pd.DataFrame(rng.normal(size=(len(day), 3))).add_prefix("x")
        rows = rows.assign(
            at=pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D"), campaign=[f"c{d // 10}" for d in day]
        )
        rows = labelled(rng, rows, odds(rows, day) + (rows["at"].dt.day_of_week >= 5) - 1.5)
        return rows[:size], rows[size:]

    return make


CASES: dict[str, tuple[Callable[[np.random.Generator, int], Rows], dict[str, Any]]] = {
    "Independent rows": (independent, {}),
    "Each row four times": (copied, {}),
    "Eight visits a patient, `split_by`": (visits, {"split_by": "patient"}),
    "The same without, which warns": (visits, {}),
    "Dated, with a bad week": (dated(lambda rows, day: rows.x0 + 4 * (day // 7 == 20)), {}),
    "Dated, and a column stops working": (dated(lambda rows, day: rows.x0 + 2 * rows.x1 * (day < 200)), {}),
}


def figures(rows: Rows, options: dict[str, Any]) -> list[float]:
    model = nbsql.tune(rows[0], "label", **options)
    claimed = model.info().select("validated_accuracy, validated_log_loss").fetchall()[0]
    return [*claimed, *model.evaluate(rows[1]).select("accuracy, log_loss").fetchall()[0]]


def cells(found: Any) -> str:
    errors = (found[:, :2] - found[:, 2:]).std(0, ddof=1) / np.sqrt(len(found))
    means = found.mean(0)
    return " | ".join(f"{means[i]:.3f}, {means[i + 2]:.3f} ± {errors[i]:.3f}" for i in (0, 1))


def main() -> None:
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 4)
    warnings.simplefilter("ignore", nbsql.NbsqlWarning)
    print("Each cell is claimed, real ± error. Half the seeds have 1,600 rows, and half 6,400.\n")
    print("| Rows | Accuracy | Log loss |\n|---|---|---|")
    for name, (make, options) in CASES.items():
        sets = [make(np.random.default_rng(seed), 6400 if seed % 2 else 1600) for seed in seeds]
        print(f"| {name} | {cells(np.array([figures(rows, options) for rows in sets]))} |", flush=True)


if __name__ == "__main__":
    main()
