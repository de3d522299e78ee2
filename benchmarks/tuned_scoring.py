"""Seconds to score a million rows with a tuned model and with boosted trees, as Markdown.

    python benchmarks/tuned_scoring.py FOLDER NAME ...

The files are tables of accuracy.py, whose rows are drawn again and again. nbsql reads and writes Parquet. The trees
are timed on an array that is already encoded and in memory.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
from accuracy import boosted, prepared

import nbsql

ROWS = 1_000_000


def seconds(path: Path, folder: Path) -> tuple[float, float]:
    rows = pd.read_parquet(path)
    rows = rows[~rows.pop("is_test")].reset_index(drop=True)
    model = nbsql.tune(rows, "label", progress=False)
    x, categories, numbers = prepared(rows.drop(columns="label"))
    coder, trees = boosted(categories, numbers).fit(x, rows.label)
    many = rows.sample(ROWS, replace=True, random_state=0)
    many.to_parquet(folder / "many.parquet", index=False, row_group_size=100_000)
    coded = coder.transform(x)[many.index]
    start = time.perf_counter()
    model.predict(folder / "many.parquet", keep=[], into=folder / "scored.parquet")
    middle = time.perf_counter()
    trees.predict(coded)
    return middle - start, time.perf_counter() - middle


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", nbsql.NbsqlWarning)
    print("| Table | `predict` | Boosted trees | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:]:
            ours, theirs = seconds(Path(sys.argv[1]) / f"{name}.parquet", Path(folder))
            print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
