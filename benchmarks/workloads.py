"""Seeded synthetic data for the benchmarks. Each function returns a Parquet file, made once under benchmarks/work."""

import os
from pathlib import Path

import duckdb

FOLDER = Path(os.environ.get("NBSQL_BENCH_FOLDER", Path(__file__).parent / "work"))
SIZES = [2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 1000, 5000]


def _uniform(salt: int) -> str:
    return f"((hash(i, {salt}) % 1000003 + 0.5) / 1000003.0)"


def _category(j: int, size: int) -> str:
    """Skewed over `size` values. In a quarter of the rows the class shifts the value."""
    shift = f"if({_uniform(40 + j)} < 0.25, y, 0)"
    return f"'v' || (floor({size} * pow({_uniform(10 + j)}, 2))::INT + {shift}) % {size}"


def _measure(j: int) -> str:
    """A Box-Muller normal whose mean depends on the class."""
    normal = f"sqrt(-2 * ln({_uniform(70 + j)})) * cos(2 * pi() * {_uniform(90 + j)})"
    return f"round({normal} * {j + 1} + 0.3 * (y * {j + 1} % 5), 3)"


def _words(count: str) -> str:
    """Zipf-like over 100,000 words. The class shifts a fifth of them."""
    rank = "floor(pow(100000, (hash(i * 64 + j) % 1000003) / 1000003.0))::INT + if(hash(j, i, 7) % 5 = 0, y * 17, 0)"
    return f"array_to_string(list_transform(range({count}), lambda j: 'w' || to_base({rank}, 36) || 'ab'), ' ') || '.'"


def _made(name: str, rows: int, label: str, columns: dict[str, str]) -> Path:
    path = FOLDER / f"{name}.parquet"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        listed = ", ".join(f"{sql} AS {column}" for column, sql in columns.items())
        query = f"SELECT i AS id, {listed}, 'k' || y AS label FROM (SELECT i, {label} AS y FROM range({rows}) t(i))"
        with duckdb.connect() as con:
            con.execute("SET enable_progress_bar = false")
            con.sql(query).write_parquet(f"{path}.partial")
        os.replace(f"{path}.partial", path)
    return path


def _skewed(classes: int) -> str:
    return f"floor({classes} * pow({_uniform(1)}, 1.5))::INT"


def table(rows: int, classes: int) -> Path:
    """12 string columns of 2 to 5,000 values, and 8 numbers."""
    columns = {f"c{j}": _category(j, size) for j, size in enumerate(SIZES)} | {f"x{j}": _measure(j) for j in range(8)}
    return _made(f"table_{rows}_{classes}", rows, _skewed(classes), columns)


def text(rows: int, classes: int = 4) -> Path:
    """Documents of 10 to 50 words."""
    columns = {"text": _words("10 + (hash(i) % 41)::INT")}
    return _made(f"text_{rows}_{classes}", rows, f"(hash(i, 3) % {classes})::INT", columns)


def wide(rows: int, columns: int) -> Path:
    """Half strings, half numbers, and two classes."""
    made = {f"c{j}": _category(200 + j, 20) if j % 2 else _measure(2000 + j) for j in range(columns)}
    return _made(f"wide_{rows}_{columns}", rows, _skewed(2), made)


def spectra(rows: int, columns: int) -> Path:
    """Numbers that share a factor, as the channels of an instrument do, and two classes."""
    made = {f"x{j}": f"round({_uniform(3000 + j)} + {_uniform(2)} + 0.04 * y * {j % 3 - 1}, 4)" for j in range(columns)}
    return _made(f"spectra_{rows}_{columns}", rows, _skewed(2), made)


def entangled(rows: int) -> Path:
    """A table whose class follows from pairs of columns, so that tuning makes many features."""
    columns = {f"c{j}": f"'v' || hash(i, {j}) % 4" for j in range(10)} | {f"x{j}": _uniform(50 + j) for j in range(10)}
    pairs = [f"(hash(i, {j}) % 4 < 2) = ({_uniform(50 + j)} < 0.4)" for j in range(10)]
    votes = " + ".join(f"CAST({pair} AS INT) + {_uniform(50 + j)}" for j, pair in enumerate(pairs))
    return _made(f"entangled_{rows}", rows, f"CAST({votes} + 2 * {_uniform(1)} > 11 AS INT)", columns)


def repeated(path: Path, times: int) -> Path:
    """A pattern for a folder of links to one file, which is read as so many files."""
    folder = path.with_name(f"{path.stem}_x{times}")
    folder.mkdir(exist_ok=True)
    for link in (folder / f"{i:04}.parquet" for i in range(times)):
        if not link.exists():
            os.link(path, link)
    return folder / "*.parquet"


def many_categories(rows: int, categories: int) -> Path:
    columns = {"c": f"'v' || (hash(i) + y) % {categories}", "x": _measure(0)}
    return _made(f"categories_{rows}_{categories}", rows, _skewed(2), columns)


def long_document(words: int) -> Path:
    """One document of that many words, among a thousand short ones."""
    return _made(f"document_{words}", 1000, "(i % 4)::INT", {"text": _words(f"if(i = 0, {words}, 20)")})
