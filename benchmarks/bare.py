"""The least SQL that does a job's arithmetic, as a bound. It checks nothing, and its model is in tables already.

The numbers in that model are made up, since they do not change the time.
"""

from pathlib import Path

import duckdb
from jobs import connect, literal


def _opened(path: Path) -> tuple[duckdb.DuckDBPyConnection, list[str], list[str]]:
    """A connection with the view `source`, and the columns of strings and of numbers."""
    con = connect()
    con.execute(f"CREATE VIEW source AS SELECT *, file_row_number AS place FROM read_parquet({literal(str(path))})")
    names = con.table("source").columns
    return con, [name for name in names if name[0] == "c"], [name for name in names if name[0] == "x"]


def train(path: Path):
    con, strings, numbers = _opened(path)
    counts = [f"SELECT label, {name}, count(*) AS n FROM source GROUP BY ALL" for name in strings]
    moments = ", ".join(f"avg({name}) + var_pop({name})" for name in numbers)
    query = " UNION ALL ".join([*counts, f"SELECT label, '', list_sum([{moments}]) FROM source GROUP BY ALL"])
    if not numbers:
        words = "(SELECT label, string_split(text, ' ') AS words FROM source)"
        query = f"SELECT label, word, count(*) FROM (SELECT label, unnest(words) AS word FROM {words}) GROUP BY ALL"
    return lambda: con.execute(f"CREATE TABLE model AS {query}")


def predict(path: Path, out: Path):
    con, strings, numbers = _opened(path)
    [(count,)] = con.sql("SELECT count(DISTINCT label) FROM source").fetchall()
    classes, points = range(count), ", ".join(f"random() AS p{k}" for k in range(1, count))
    if numbers:
        for name in strings:
            con.execute(f"CREATE TABLE of_{name} AS SELECT *, {points} FROM (SELECT DISTINCT {name} FROM source)")
        curves = ["".join(f" - 0.5e0 * ({x} - {k}.5e0) * ({x} - {k}.5e0)" for x in numbers) for k in classes]
        terms = [curves[k] + "".join(f" + of_{name}.p{k}" for name in strings if k) for k in classes]
        joins = " ".join(f"LEFT JOIN of_{name} USING ({name})" for name in strings)
        sums = f"SELECT id, place, {', '.join(f'0{terms[k]} AS s{k}' for k in classes)} FROM source {joins}"
    else:
        split = "SELECT id, string_split(regexp_replace(lower(text), '[^a-z0-9 ]+', ' ', 'g'), ' ') AS words"
        tokens = f"(SELECT id, unnest(words) AS word FROM ({split} FROM source))"
        con.execute(f"CREATE TABLE of_word AS SELECT *, {points} FROM (SELECT DISTINCT word FROM {tokens})")
        summed = ", ".join(f"sum(p{k}) AS s{k}" for k in classes if k)
        sums = f"SELECT id, id AS place, 0 AS s0, {summed} FROM {tokens} JOIN of_word USING (word) GROUP BY id"
    chosen = "".join(f" WHEN s{k} THEN 'k{k}'" for k in classes)
    query = f"""SELECT id, CASE top{chosen} END AS prediction, 1 / ({" + ".join(f"exp(s{k} - top)" for k in classes)})
        FROM (SELECT *, greatest({", ".join(f"s{k}" for k in classes)}) AS top FROM ({sums})) ORDER BY place"""
    return lambda: con.execute(f"COPY ({query}) TO {literal(str(out))}")
