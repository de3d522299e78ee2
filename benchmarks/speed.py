"""Times nbsql and scikit-learn side by side, and then nbsql's other fronts. Prints Markdown.

python benchmarks/speed.py [--runs 3] [--scale 1] [--no-fronts] [--chart docs/speed.svg]
"""

import argparse
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import workloads
from measure import Cost, alone, cost, machine, print_table

OURS, THEIRS, OTHER = (workloads.FOLDER / f"{name}.model.parquet" for name in ("ours", "theirs", "other"))
OUT, REFERENCE = workloads.FOLDER / "scored.parquet", workloads.FOLDER / "reference.parquet"


def job(name: str, *arguments: object):
    """Imported only in the process that is measured."""
    module, function = name.split(".")
    return getattr(import_module(module), function)(*arguments)


def disagreements() -> int:
    import duckdb

    both = f"FROM '{OUT}' AS a POSITIONAL JOIN '{REFERENCE}' AS b"
    differ = "a.id IS DISTINCT FROM b.id OR a.prediction IS DISTINCT FROM b.prediction"
    return duckdb.sql(f"SELECT count(*) {both} WHERE {differ}").fetchall()[0][0]


def check_agreement(rows: int) -> int:
    """The peers floor variances differently, so a row in a million may fall on the other side of a near tie."""
    found = alone(disagreements)
    if found > rows / 1e5:
        raise SystemExit(f"The predictions differ in {found:,} rows.")
    return found


def beside_the_peer(name: str, path: Path, rows: int, runs: int, ratios: list[dict]) -> Iterator[list[object]]:
    floor = f"{cost(job, 'jobs.floor', path, runs=runs).seconds:.2f} s"
    for step, ours, theirs in (
        ("train", ("jobs.train", path, OURS), ("peer.train", path, THEIRS)),
        ("predict", ("jobs.score", path, OURS, OUT), ("peer.predict", path, THEIRS, REFERENCE)),
    ):
        own, other = cost(job, *ours, runs=runs), cost(job, *theirs, runs=runs)
        ratios += [{"job": f"{name}: {step}", "nbsql": own.seconds, "scikit-learn": other.seconds}]
        differing = check_agreement(rows) if step == "predict" else ""
        yield [name, step, own, other, f"{other.seconds / own.seconds:.1f}", floor, differing]


def fronts(path: Path, rows: int) -> dict[str, Cost]:
    costs = {"`train`": cost(job, "jobs.train", path, OURS), "`nb_train`": cost(job, "jobs.sql_train", path, OTHER)}
    costs["`predict`"] = cost(job, "jobs.score", path, OURS, REFERENCE, runs=3)
    for name, compiled in (("`nb_compile`, then its query", True), ("`nb_predict`", False)):
        costs[name] = cost(job, "jobs.sql_score", path, OTHER, OUT, compiled, runs=3 if compiled else 1)
        check_agreement(rows)
    costs["`predict_proba`"] = cost(job, "jobs.score", path, OURS, OUT, "predict_proba")
    costs["`nb_tune`"] = cost(job, "jobs.sql_tune", path, OTHER)
    costs["`tune`"] = cost(job, "jobs.tune", path, OTHER)
    costs["`predict`, tuned"] = cost(job, "jobs.score", path, OTHER, REFERENCE)
    costs["`nb_predict`, tuned"] = cost(job, "jobs.sql_score", path, OTHER, OUT, False, "3GB")
    check_agreement(rows)
    return costs


def chart(ratios: list[dict], path: Path) -> None:
    import altair as alt

    tools = ["nbsql", "scikit-learn"]
    bars = (
        alt.Chart(alt.Data(values=ratios), width=420, height=alt.Step(13))
        .transform_fold(tools, as_=["tool", "seconds"])
        .encode(
            alt.X("seconds:Q", title="Seconds"),
            alt.Y("job:N", sort=None, title=None, axis=alt.Axis(labelLimit=300)),
            alt.YOffset("tool:N"),
        )
    )
    colour = alt.Color("tool:N", title=None, scale=alt.Scale(domain=tools, range=["#1f6feb", "#b0b7c0"]))
    labels = bars.mark_text(align="left", dx=3, fontSize=10).encode(alt.Text("seconds:Q", format=".1f"))
    room_for_wider_fonts = {"left": 40, "right": 20, "top": 5, "bottom": 5}
    (bars.mark_bar().encode(colour) + labels).properties(padding=room_for_wider_fonts).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--no-fronts", action="store_true")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the comparison in")
    given = parser.parse_args()
    rows, documents = int(3_000_000 * given.scale), int(300_000 * given.scale)
    loads = {f"{rows:,} rows, {k} classes": (alone(workloads.table, rows, k), rows) for k in (2, 10)}
    loads[f"{documents:,} documents"] = alone(workloads.text, documents), documents
    print(alone(machine))
    ratios: list[dict] = []
    print_table(
        ["Workload", "Step", "nbsql", "scikit-learn", "Times faster", "Floor", "Rows that differ"],
        (row for name, load in loads.items() for row in beside_the_peer(name, *load, given.runs, ratios)),
    )
    if given.chart:
        alone(chart, ratios, given.chart)
    if not given.no_fronts:
        costs = [fronts(*load) for load in loads.values()]
        print_table(["Call", *loads], ([name, *(own[name] for own in costs)] for name in costs[0]))


if __name__ == "__main__":
    main()
