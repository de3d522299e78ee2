"""nbsql's side of the benchmarks, through its public interface. Each job returns the work to time."""

import warnings
from pathlib import Path

import duckdb
from workloads import FOLDER

import nbsql

warnings.simplefilter("ignore", nbsql.NbsqlWarning)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def connect(memory: str | None = None):
    """Also imports what nbsql would import on first use, as the peer has done before its clock starts."""
    assert nbsql.train and nbsql.load
    config = {"temp_directory": str(FOLDER / "spill")} | ({"memory_limit": memory} if memory else {})
    con = duckdb.connect(config=config)
    con.execute("SET enable_progress_bar = false")
    return con


def _kinds(con, path: Path) -> dict[str, str]:
    return {"text": "multinomial"} if "text" in con.read_parquet(str(path)).columns else {}


def train(path: Path, model: Path, memory: str | None = None, ngrams: int = 1):
    con = connect(memory)
    options = {"kinds": _kinds(con, path), "ngrams": ngrams} if _kinds(con, path) else {}
    return lambda: nbsql.train(path, "label", exclude="id", con=con, **options).save(model)


def tune(path: Path, model: Path):
    con = connect()
    return lambda: nbsql.tune(path, "label", con=con, progress=False).save(model)


def score(path: Path, model: Path, out: Path, verb: str = "predict", memory: str | None = None, ordered: bool = True):
    con = connect(memory)
    return lambda: getattr(nbsql.load(model, con=con), verb)(path, keep="id", into=out, ordered=ordered)


def loaded(path: Path, model: Path, out: Path, verb: str = "predict", options: dict | None = None):
    """By a model that has made the same call once."""
    con, given = connect(), options or {}
    method = getattr(nbsql.load(model, con=con), verb)
    given |= {"into": out.with_suffix(".html") if verb == "report" else out}
    given |= {"keep": "id"} if verb in ("predict", "explain") else {}
    method(path, **given)
    return lambda: method(path, **given)


def one_row(path: Path, model: Path):
    """Fifty calls, each on a new Arrow table."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    fitted = nbsql.load(model, con=connect())
    first, *rows = next(pq.ParquetFile(path).iter_batches(51)).to_pylist()
    fitted.predict(pa.Table.from_pylist([first])).fetchall()
    return lambda: [fitted.predict(pa.Table.from_pylist([row])).fetchall() for row in rows]


def first_row(path: Path, model: Path, in_sql: bool):
    """Loads the model too."""
    con = _with_macros() if in_sql else connect()
    con.read_parquet(str(path)).limit(1).to_table("one")
    if in_sql:
        return lambda: con.execute(f"FROM nb_predict({literal(str(model))}, 'one')").fetchall()
    row = dict(zip(con.table("one").columns, con.table("one").fetchall()[0], strict=True))
    return lambda: nbsql.load(model, con=con).predict(row).fetchall()


def _with_macros(memory: str | None = None):
    con = connect(memory)
    nbsql.install(con)
    return con


def sql_train(path: Path, model: Path):
    con = _with_macros()
    kinds = ", kinds := MAP {'text': 'multinomial'}" if _kinds(con, path) else ""
    call = f"nb_train({literal(str(path))}, 'label', exclude := ['id']{kinds})"
    return lambda: con.execute(f"COPY (FROM {call}) TO {literal(str(model))}").fetchall()


def sql_tune(path: Path, model: Path):
    con = _with_macros()
    call = f"nb_tune({literal(str(path))}, 'label')"
    return lambda: con.execute(f"COPY (FROM {call}) TO {literal(str(model))}").fetchall()


def sql_score(path: Path, model: Path, out: Path, compiled: bool, memory: str = "1GB"):
    con = _with_macros(None if compiled else memory)
    arguments = f"{literal(str(model))}, {literal(str(path))}, keep := ['id'], ordered := true"

    def work():
        if compiled:
            con.execute(f"SET VARIABLE q = (FROM nb_compile({arguments}))")
        query = "query(getvariable('q'))" if compiled else f"nb_predict({arguments})"
        con.execute(f"COPY (FROM {query}) TO {literal(str(out))}").fetchall()

    return work
