"""Times `tune` against HistGradientBoostingClassifier on a large table, each in a process of its own.

python benchmarks/tune_speed.py [--rows 10000000] [--classes 2]
"""

import argparse
import time
from pathlib import Path

import duckdb
import workloads
from measure import alone, peak_gigabytes

TEST_ROWS = 200_000


def run_nbsql(verb: str, train: Path, test: str) -> tuple[float, ...]:
    import nbsql

    duckdb.execute("SET enable_progress_bar = false")
    fit = getattr(nbsql, verb)
    start = time.perf_counter()
    model = fit(train, "label", **({"exclude": "id"} if verb == "train" else {}))
    seconds, peak = time.perf_counter() - start, peak_gigabytes()
    return seconds, seconds, peak, *model.evaluate(test).select("accuracy, log_loss").fetchall()[0]


def run_trees(train: Path, test: str) -> tuple[float, ...]:
    """The trees take at most 255 values in a category, so larger ones go in as their numbers."""
    import numpy as np
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import log_loss

    def read(rows: str) -> tuple[np.ndarray, np.ndarray]:
        codes = "CAST(substr(COLUMNS('^(c[0-9]+|label)$'), 2) AS FLOAT), CAST(COLUMNS('^x[0-9]+$') AS FLOAT)"
        columns = duckdb.sql(f"SELECT {codes} FROM {rows}").fetchnumpy()
        label = columns.pop("label")
        return np.column_stack(list(columns.values())), label

    duckdb.execute("SET enable_progress_bar = false")
    start = time.perf_counter()
    x, y = read(f"'{train}'")
    loaded = time.perf_counter()
    categories = [j for j, size in enumerate(workloads.SIZES) if size <= 255]
    model = HistGradientBoostingClassifier(categorical_features=categories, random_state=0).fit(x, y)
    end, peak = time.perf_counter(), peak_gigabytes()
    x, y = read(f"({test})")
    return end - start, end - loaded, peak, model.score(x, y), log_loss(y, model.predict_proba(x))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--classes", type=int, default=2)
    arguments = parser.parse_args()
    train = alone(workloads.table, arguments.rows, arguments.classes)
    longer = alone(workloads.table, arguments.rows + TEST_ROWS, arguments.classes)
    test = f"FROM '{longer}' WHERE id >= {arguments.rows}"
    print(
        "| | Seconds | Without loading | Peak memory, GB | Test accuracy | Test log loss |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, job in {
        "`nbsql.train`": (run_nbsql, "train"),
        "`nbsql.tune`": (run_nbsql, "tune"),
        "`HistGradientBoostingClassifier`": (run_trees,),
    }.items():
        seconds, fitting, peak, accuracy, loss = alone(*job, train, test)
        print(f"| {name} | {seconds:.1f} | {fitting:.1f} | {peak:.2f} | {accuracy:.4f} | {loss:.4f} |", flush=True)


if __name__ == "__main__":
    main()
