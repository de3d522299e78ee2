"""Trains and scores inside PostgreSQL, beside fetching the rows for scikit-learn and writing back. Prints Markdown.

python benchmarks/postgres.py "dbname=scratch" [--rows 1000000] [--runs 1]

It makes and drops the tables nbsql_bench_rows, nbsql_bench_ours and nbsql_bench_theirs.
"""

import argparse
import io
from collections.abc import Callable

import peer
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import workloads
from measure import machine, median_seconds, print_table
from pyarrow import csv

import nbsql

ROWS, OURS, THEIRS = (f"nbsql_bench_{name}" for name in ("rows", "ours", "theirs"))
TYPES = {pa.int64(): "bigint", pa.float64(): "float8"}


def store(con: psycopg.Connection, name: str, table: pa.Table) -> None:
    columns = [f"{field.name} {TYPES.get(field.type, 'text')}" for field in table.schema]
    con.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
    with con.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv, HEADER)") as copy:
        csv.write_csv(table, data := io.BytesIO())
        copy.write(data.getbuffer())


def by_cursor(con: psycopg.Connection) -> pa.Table:
    """As `pandas.read_sql` does it."""
    import pandas as pd

    cursor = con.execute(f"SELECT * FROM {ROWS}")
    frame = pd.DataFrame.from_records(cursor.fetchall(), columns=[column.name for column in cursor.description])
    texts = frame.select_dtypes(exclude="number").columns
    return pa.Table.from_pandas(frame.astype(dict.fromkeys(texts, "category")))


def by_copy(con: psycopg.Connection) -> pa.Table:
    """The quickest way that we know."""
    data = io.BytesIO()
    with con.cursor().copy(f"COPY {ROWS} TO STDOUT (FORMAT csv, HEADER)") as copy:
        data.writelines(copy)
    coding = csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=100_000)
    return csv.read_csv(pa.py_buffer(data.getbuffer()), convert_options=coding).unify_dictionaries()


def timings(con: psycopg.Connection, runs: int) -> tuple[list[float], list[float]]:
    """Of training and of scoring: by nbsql, and then by each way to fetch."""
    models = {}

    def train(fetch: Callable | None) -> None:
        ours = fetch is None
        models[fetch] = nbsql.train(ROWS, "label", exclude="id", con=con) if ours else peer.fit(fetch(con).drop("id"))

    def score(fetch: Callable | None) -> None:
        con.execute(f"DROP TABLE IF EXISTS {THEIRS if fetch else OURS}")
        if fetch:
            store(con, THEIRS, peer.scored(models[fetch], fetch(con)))
        else:
            models[fetch].predict(ROWS, keep="id", into=OURS)

    ways = None, by_cursor, by_copy
    return tuple([median_seconds(step, runs, way) for way in ways] for step in (train, score))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("database", help="a connection string")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=1)
    given = parser.parse_args()
    lines = []
    with psycopg.connect(given.database, autocommit=True) as con:
        print(f"{machine()}, PostgreSQL {con.info.server_version // 10000}")
        for classes in (2, 10):
            store(con, ROWS, pq.read_table(workloads.table(given.rows, classes)))
            try:
                con.execute(f"VACUUM ANALYZE {ROWS}")
                for step, (own, *others) in zip(("train", "predict"), timings(con, given.runs), strict=True):
                    pairs = [cell for other in others for cell in (f"{other:.1f} s", f"{other / own:.1f}")]
                    lines.append([f"{given.rows:,} rows, {classes} classes", step, f"{own:.1f} s", *pairs])
                differ = (
                    f"SELECT avg(CAST(a.prediction <> b.prediction AS INT)) FROM {OURS} a JOIN {THEIRS} b USING (id)"
                )
                if (share := con.execute(differ).fetchone()[0]) > 2e-4:
                    raise SystemExit(f"{share:%} of the predictions differ.")
            finally:
                con.execute(f"DROP TABLE IF EXISTS {ROWS}, {OURS}, {THEIRS}")
    print_table(
        ["Workload", "Step", "nbsql", "Through a cursor", "Times faster", "Through COPY", "Times faster"], lines
    )


if __name__ == "__main__":
    main()
