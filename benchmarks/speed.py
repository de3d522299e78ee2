"""Times nbsql beside scikit-learn and a bare query, and then nbsql's other fronts. Prints Markdown.

python benchmarks/speed.py [--runs 3] [--scale 1] [--no-fronts] [--chart docs/speed.svg]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import contest
import workloads
from contest import HEAD, MODEL, OUT, cells, check_equal, job
from measure import Cost, alone, cost, machine, print_table

SQL_MODEL, SQL_OUT = workloads.FOLDER / "sql.model.parquet", workloads.FOLDER / "sql.scored.parquet"


def beside_the_others(name: str, path: Path, runs: int, ratios: list[dict]) -> Iterator[list[object]]:
    for step, measure, bare in (("train", contest.training, (path,)), ("predict", contest.predicting, (path, OUT))):
        costs = measure(path, runs)
        ratios += [{"job": f"{name}: {step}", "nbsql": costs[0].seconds, "scikit-learn": costs[1].seconds}]
        again = f"{cost(job, 'jobs.loaded', path, MODEL, OUT, runs=runs).seconds:.2f} s" if step == "predict" else ""
        yield [name, step, *cells(*costs), again, f"{cost(job, f'bare.{step}', *bare, runs=runs).seconds:.2f} s"]


def fronts(path: Path) -> dict[str, Cost]:
    costs = {
        "`train`": cost(job, "jobs.train", path, MODEL),
        "`nb_train`": cost(job, "jobs.sql_train", path, SQL_MODEL),
    }
    costs["`predict`"] = cost(job, "jobs.score", path, MODEL, OUT, runs=3)
    for name, compiled in (("`nb_compile`, then its query", True), ("`nb_predict`", False)):
        costs[name] = cost(job, "jobs.sql_score", path, SQL_MODEL, SQL_OUT, compiled, runs=3 if compiled else 1)
        check_equal(OUT, SQL_OUT)
    costs["`nb_tune`"] = cost(job, "jobs.sql_tune", path, MODEL)
    costs["`tune`"] = cost(job, "jobs.tune", path, MODEL)
    costs["`predict`, tuned"] = cost(job, "jobs.score", path, MODEL, OUT)
    costs["`nb_predict`, tuned"] = cost(job, "jobs.sql_score", path, MODEL, SQL_OUT, False)
    check_equal(OUT, SQL_OUT)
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
    loads = {f"{rows:,} rows, {k} classes": alone(workloads.table, rows, k) for k in (2, 10)}
    loads[f"{documents:,} documents"] = alone(workloads.text, documents)
    print(alone(machine))
    ratios: list[dict] = []
    print_table(
        ["Workload", "Step", *HEAD, "Model loaded", "Bare query"],
        (row for name, load in loads.items() for row in beside_the_others(name, load, given.runs, ratios)),
    )
    if given.chart:
        alone(chart, ratios, given.chart)
    if not given.no_fronts:
        costs = [fronts(load) for load in loads.values()]
        print_table(["Call", *loads], ([name, *(own[name] for own in costs)] for name in costs[0]))


if __name__ == "__main__":
    main()
