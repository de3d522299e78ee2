"""Shapes that break naive SQL, tuned models, the other verbs, small work and large data. Prints Markdown.

python benchmarks/scale.py [shapes] [tuned] [verbs] [small] [large] [billion]
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import contest
import workloads
from contest import HEAD, MODEL, OUT, cells, job
from measure import alone, cost, machine, median_seconds, print_table

PENGUINS = Path(__file__).parent.parent / "data" / "penguins.csv"


def count_rows(path: Path) -> int:
    import duckdb

    return duckdb.read_parquet(str(path)).shape[0]


def limited(name: str, path: Path, ordered: bool = True) -> list[object]:
    trained = cost(job, "jobs.train", path, MODEL, "1GB")
    predicted = cost(job, "jobs.score", path, MODEL, OUT, "predict", "1GB", ordered)
    assert alone(count_rows, OUT) == alone(count_rows, path)
    OUT.unlink()
    return [name, trained, predicted]


def large() -> Iterator[list[object]]:
    yield limited("100,000,000 rows", workloads.repeated(alone(workloads.table, 10_000_000, 2), 10))
    yield limited("10,000,000 documents", workloads.repeated(alone(workloads.text, 1_000_000), 10))


def billion() -> Iterator[list[object]]:
    yield limited(
        "1,000,000,000 rows, unordered", workloads.repeated(alone(workloads.table, 10_000_000, 2), 100), False
    )


def shapes() -> Iterator[list[object]]:
    """Each has the rows to train on, those to predict if they are others, and its ngrams."""
    loads = {
        "1,000 columns, 20,000 rows": [(workloads.wide, 20_000, 1000), None, 1],
        "1,000 classes": [(workloads.table, 1_000_000, 1000), (workloads.table, 10_000, 1000), 1],
        "Bigrams, 77 classes": [(workloads.text, 250_000, 77), (workloads.text, 25_000, 77), 2],
        "1,000,000 categories": [(workloads.many_categories, 3_000_000, 1_000_000), None, 1],
        "One document of 10 MB": [(workloads.long_document, 1_600_000), None, 1],
    }
    for name, (training, scored, ngrams) in loads.items():
        yield [name, "train", *cells(*contest.training(alone(*training), 1, ngrams))]
        yield [name, "predict", *cells(*contest.predicting(alone(*scored or training), 1))]


def one_row(name: str, path: Path) -> list[object]:
    return [name, f"{1000 * cost(job, 'jobs.one_row', path, MODEL, runs=3).seconds / 50:.0f} ms"]


def tuned() -> Iterator[list[object]]:
    loads = {
        "300,000 documents": [(workloads.text, 300_000)] * 2,
        "76 rows of 750 columns": [(workloads.spectra, 700, 750), (workloads.spectra, 76, 750)],
    }
    for name, (training, scored) in loads.items():
        yield [f"{name}: tune", cost(job, "jobs.tune", alone(*training), MODEL)]
        yield [f"{name}: predict", cost(job, "jobs.score", alone(*scored), MODEL, OUT, runs=3)]
    cost(job, "jobs.tune", path := alone(workloads.text, 10_000, 77), MODEL)
    for name, in_sql in (("`predict`", False), ("`nb_predict`", True)):
        loading = f"Load a model of {alone(count_rows, MODEL):,} rows and score one document: {name}"
        yield [loading, cost(job, "jobs.first_row", path, MODEL, in_sql, runs=3)]
    cost(job, "jobs.train", path := alone(workloads.table, 100_000, 2), MODEL)
    yield one_row("One row of 20 columns, textbook", path)
    cost(job, "jobs.tune", path := alone(workloads.entangled, 30_000), MODEL)
    yield one_row("One row of 20 columns, tuned", path)


def verbs() -> Iterator[list[object]]:
    """By a loaded model, and as multiples of `predict`."""
    loads = [[(workloads.table, 2_000_000, 2)] * 2, [(workloads.table, rows, 1000) for rows in (1_000_000, 10_000)]]
    calls = {
        "`predict`": ("predict", {}),
        "`evaluate`": ("evaluate", {}),
        "`predict(reasons=3)`": ("predict", {"reasons": 3}),
        "`explain(top=3)`": ("explain", {"top": 3}),
        "`explain`": ("explain", {}),
        "`report`": ("report", {}),
    }
    columns = []
    for training, scored in loads:
        cost(job, "jobs.train", alone(*training), MODEL)
        costs = [cost(job, "jobs.loaded", alone(*scored), MODEL, OUT, *call) for call in calls.values()]
        columns += [costs, [f"{own.seconds / costs[0].seconds:.1f}" for own in costs]]
    yield from map(list, zip(calls, *columns, strict=True))


def small_macros() -> dict[str, float]:
    import jobs

    import nbsql

    con = jobs.connect()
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
        "`nbsql train` on penguins.csv": ["train", PENGUINS, "--label", "species", "--out", MODEL],
        "`nbsql predict` on penguins.csv": ["predict", MODEL, PENGUINS, "--out", OUT],
    }.items():
        command = [sys.executable, "-m", "nbsql", *arguments]
        seconds = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)  # noqa: B023
        yield [name, f"{seconds:.2f} s"]
    for verb, seconds in alone(small_macros).items():
        yield [f"`nb_{verb}` on the same 344 rows", f"{seconds:.2f} s"]


def main() -> None:
    parts = {
        "shapes": (["Workload", "Step", *HEAD], shapes),
        "tuned": (["Workload", "nbsql"], tuned),
        "verbs": (["Call", "2,000,000 rows, 2 classes", "Ratio", "10,000 rows, 1,000 classes", "Ratio"], verbs),
        "small": (["Work", "Median time"], small),
        "large": (["Workload", "Train", "Predict"], large),
        "billion": (["Workload", "Train", "Predict"], billion),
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
