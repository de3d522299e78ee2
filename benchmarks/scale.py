"""Large data under a memory limit, shapes that break naive SQL, and small work. Prints Markdown.

python benchmarks/scale.py [large] [shapes] [small] [plans]
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import workloads
from measure import alone, cost, machine, print_table
from speed import OURS, OUT, job

HEAD = ["Workload", "Train", "Predict", "Rows in the model"]
PENGUINS = Path(__file__).parent.parent / "data" / "penguins.csv"


def count_rows(path: Path) -> int:
    import duckdb

    return duckdb.read_parquet(str(path)).shape[0]


def both(name: str, path: Path, memory: str | None = None, ngrams: int = 1, scored: Path | None = None) -> list[object]:
    trained = cost(job, "jobs.train", path, OURS, memory, ngrams)
    predicted = cost(job, "jobs.score", scored or path, OURS, OUT, "predict", memory)
    assert alone(count_rows, OUT) == alone(count_rows, scored or path)
    return [name, trained, predicted, f"{alone(count_rows, OURS):,}"]


def large() -> Iterator[list[object]]:
    for rows in (10_000_000, 100_000_000):
        yield both(f"{rows:,} rows", alone(workloads.table, rows, 2), "1GB")
    for rows in (1_000_000, 10_000_000):
        yield both(f"{rows:,} documents", alone(workloads.text, rows), "1GB")


def shapes() -> Iterator[list[object]]:
    """Each at a tenth of its size too, to show how the cost grows."""
    for n in (100, 1000):
        yield both(f"{n:,} columns, 20,000 rows", alone(workloads.wide, 20_000, n))
    for n in (100, 1000):
        path, scored = alone(workloads.table, 1_000_000, n), alone(workloads.table, 10_000, n)
        yield both(f"{n:,} classes, 1,000,000 rows (10,000 predicted)", path, scored=scored)
    for n in (100_000, 1_000_000):
        yield both(f"{n:,} categories, {3 * n:,} rows", alone(workloads.many_categories, 3 * n, n))
    for n in (25_000, 250_000):
        path, scored = alone(workloads.text, n, 77), alone(workloads.text, n // 10, 77)
        yield both(f"Bigrams, 77 classes, {n:,} documents (a tenth predicted)", path, ngrams=2, scored=scored)
    for megabytes in (1, 10):
        yield both(f"One document of {megabytes} MB", alone(workloads.long_document, 160_000 * megabytes))


def median_seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def one_row() -> float:
    import pyarrow as pa

    import nbsql

    model = nbsql.load(OURS)
    row = {"island": "Dream", "bill_length_mm": 40.1, "bill_depth_mm": 18.0, "flipper_length_mm": 190}
    row |= {"body_mass_g": 3700, "sex": "male", "year": 2008}
    return median_seconds(lambda: model.predict(pa.Table.from_pylist([row])).fetchall(), 51)


def small_macros() -> dict[str, float]:
    import duckdb

    import nbsql

    con = duckdb.connect()
    nbsql.install(con)
    con.read_csv(str(PENGUINS)).to_table("penguins")
    con.execute("CREATE TABLE model AS FROM nb_train('penguins', 'species')")
    calls = {"train": "'penguins', 'species'", "predict": "'model', 'penguins'", "tune": "'penguins', 'species'"}
    return {
        verb: median_seconds(lambda: con.execute(f"FROM nb_{verb}({arguments})").fetchall(), 5)  # noqa: B023
        for verb, arguments in calls.items()
    }


def small() -> Iterator[list[object]]:
    workloads.FOLDER.mkdir(exist_ok=True)
    for name, arguments in {
        "`nbsql --help`": ["--help"],
        "`nbsql train` on penguins.csv": ["train", PENGUINS, "--label", "species", "--out", OURS],
        "`nbsql predict` on penguins.csv": ["predict", OURS, PENGUINS, "--out", OUT],
    }.items():
        command = [sys.executable, "-m", "nbsql", *arguments]
        seconds = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)  # noqa: B023
        yield [name, f"{seconds:.2f} s"]
    yield ["One row, by a loaded model", f"{1000 * alone(one_row):.0f} ms"]
    for verb, seconds in alone(small_macros).items():
        yield [f"`nb_{verb}` on the same 344 rows", f"{seconds:.2f} s"]


def with_plan(wide: bool, path: Path):
    from nbsql.render import macros
    from nbsql.steps.scoring import Scoring

    macros().fits_wide = lambda _: wide
    Scoring._too_few_for_wide = lambda _: False
    return job("jobs.score", path, OURS, OUT)


def plans() -> Iterator[list[object]]:
    """Both scoring plans on each side of the limits that choose between them."""
    loads = {
        f"{n} columns, {rows:,} rows": (workloads.wide, rows, n) for n in (30, 100, 300) for rows in (1000, 20_000)
    }
    loads |= {
        f"{k} classes, {rows:,} rows": (workloads.table, rows, k) for k in (10, 50, 200) for rows in (1000, 20_000)
    }
    for name, load in loads.items():
        path = alone(*load)
        cost(job, "jobs.train", path, OURS)
        yield [name, *(cost(with_plan, wide, path) for wide in (True, False))]


def main() -> None:
    parts = {
        "large": (HEAD, large),
        "shapes": (HEAD, shapes),
        "small": (["Work", "Median time"], small),
        "plans": (["Workload", "Wide plan", "Long plan"], plans),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="which to run (default: all)")
    names = parser.parse_args().parts or list(parts)
    if not set(names) <= set(parts):
        parser.error(f"choose from {', '.join(parts)}")
    print(alone(machine))
    for name in names:
        head, measure = parts[name]
        print_table(head, measure())


if __name__ == "__main__":
    main()
