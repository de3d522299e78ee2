"""Commands that make a model, or install the SQL macros."""

import os
from functools import partial
from typing import Any

import click

import nbsql
from nbsql.cli.commands import command
from nbsql.cli.flags import BATCH, DATABASE, MODEL, MODEL_OUT, READING, SEED, SHAPING, SOURCE, SPLITS, SQL, TRAINING
from nbsql.cli.session import open_duckdb
from nbsql.errors import NbsqlError, warn


def _finish(model: Any, out: str | None) -> str:
    if out is None:
        warn("The model was not saved. Pass --out to keep it.")
    else:
        model.save(out)
    return repr(model)


@command(
    "tickets.csv --label team --exclude id --kind message=multinomial --out tickets.model.parquet",
    [SOURCE, *TRAINING, BATCH, MODEL_OUT, SQL, *READING, *DATABASE],
)
def train(con: Any, source: str, label: str, out: str | None, sql: bool, **options: Any) -> str:
    """Count SOURCE into a textbook model.

    SOURCE is a file, a glob, a SELECT, or a table of --db.
    """
    from nbsql.model import printed

    if sql:
        return printed.train(con, source, label, options)
    return _finish(nbsql.train(source, label, con=con, **options), out)


@command(
    "penguins.csv --label species --out penguins.model.parquet",
    [SOURCE, *TRAINING, SEED, *SPLITS, *SHAPING, MODEL_OUT, *READING, *DATABASE],
    progress=False,  # the search shows its own
)
def tune(con: Any, source: str, label: str, out: str | None, **options: Any) -> str:
    """Search for a more accurate model of SOURCE."""
    return _finish(nbsql.tune(source, label, con=con, **options), out)


def _recount(verb: str, con: Any, model: str, rows: str, out: str | None, sql: bool, **options: Any) -> str:
    from nbsql.model import printed

    if sql:
        return printed.recount(con, verb, model, rows, options)
    return _finish(getattr(nbsql.load(model, con=con), verb)(rows, **options), out)


for _verb, _summary in ("update", "Add ROWS to a model's counts."), ("forget", "Take ROWS out of a model's counts."):
    _parameters = [MODEL, click.Argument(["rows"]), BATCH, MODEL_OUT, SQL, *READING, *DATABASE]
    _example = "churn.model.parquet may.parquet --out churn.model.parquet"
    command(_example, _parameters, _verb, _summary)(partial(_recount, _verb))


def _adjust(verb: str, con: Any, model: str, rows: str, out: str | None, **options: Any) -> str:
    return _finish(getattr(nbsql.load(model, con=con), verb)(rows, **options), out)


for _verb, _rows, _summary in [
    ("recalibrate", "may.parquet", "Fit a model's probabilities to labelled ROWS."),
    ("override", "overrides.csv", "Give some lines of a model's scorecard the points in ROWS."),
]:
    _parameters = [MODEL, click.Argument(["rows"]), MODEL_OUT, *READING, *DATABASE]
    _example = f"churn.model.parquet {_rows} --out churn.model.parquet"
    command(_example, _parameters, _verb, _summary)(partial(_adjust, _verb))


@command(
    "north.model.parquet south.model.parquet --out all.model.parquet",
    [click.Argument(["models"], nargs=-1, required=True), MODEL_OUT, SQL, *DATABASE],
)
def merge(con: Any, models: tuple[str, ...], out: str | None, sql: bool) -> str:
    """Add up models that have equal settings."""
    from nbsql.model import printed

    merged = nbsql.merge(*(nbsql.load(model, con=con) for model in models))
    return printed.merge(con, models) if sql else _finish(merged, out)


@command("> nbsql.sql")
def macros() -> None:
    """Print the script that defines the DuckDB macros."""
    from nbsql.render.deferred import script

    print(script())


@command("warehouse.duckdb", [click.Argument(["database"])])
def install(database: str) -> None:
    """Store the SQL macros in a DuckDB file."""
    if "://" in database:
        raise NbsqlError("The SQL macros are for DuckDB files. On PostgreSQL, use dbt, --db or nbsql export.")
    # Left to itself, DuckDB 2.0 makes a file that 1.5 cannot open.
    config = {} if os.path.exists(database) else {"storage_compatibility_version": "v1.5.0"}
    with open_duckdb(database, False, config) as con:
        nbsql.install(con)
        [(tags,)] = con.sql("SELECT tags FROM duckdb_databases() WHERE database_name = current_database()").fetchall()
    print(f"Installed nb_tune, nb_predict and the other macros in {database}.")
    if not (version := tags.get("storage_version", "v1.")).startswith("v1."):
        print(f"The file is in storage format {version}, which DuckDB 1.5 cannot open.")
