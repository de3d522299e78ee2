"""Commands that make a model, or install the SQL macros."""

import os
from collections.abc import Callable
from typing import Any

import click

import nbsql
from nbsql.cli import flags
from nbsql.cli.session import open_duckdb, session
from nbsql.errors import NbsqlError, warn


def _finish(model: Any, out: str | None) -> str:
    if out is None:
        warn("The model was not saved. Pass --out to keep it.")
    else:
        model.save(out)
    return repr(model)


@click.command()
@click.argument("source")
@flags.group(flags.TRAINING, flags.MODEL_OUT, flags.SQL, flags.READING, flags.DATABASE)
def train(source: str, label: str, sql: bool, **options: Any) -> None:
    """Count SOURCE into a textbook model.

    SOURCE is a file, a glob, a SELECT, or a table of --db.

    \b
    Example:
      nbsql train tickets.csv --label team --exclude id --kind message=multinomial --out tickets.model.parquet
    """
    from nbsql.model import printed

    with session(options) as con:
        out = options.pop("out")
        if sql:
            text = f"{printed.train(con, source, label, options)};"
        else:
            text = _finish(nbsql.train(source, label, con=con, **options), out)
    print(text)


@click.command()
@click.argument("source")
@flags.group(flags.TRAINING, flags.SEED, flags.MODEL_OUT, flags.READING, flags.DATABASE)
def tune(source: str, label: str, **options: Any) -> None:
    """Search for a more accurate model of SOURCE.

    \b
    Example:
      nbsql tune penguins.csv --label species --out penguins.model.parquet
    """
    with session(options, progress=False) as con:
        out = options.pop("out")
        print(_finish(nbsql.tune(source, label, con=con, **options), out))


def _recounting(verb: str, summary: str) -> Callable[..., Any]:
    text = f"{summary}\n\n\b\nExample:\n  nbsql {verb} churn.model.parquet may.parquet --out churn.model.parquet"

    @click.command(verb, help=text)
    @click.argument("model")
    @click.argument("rows")
    @flags.group(flags.MODEL_OUT, flags.SQL, flags.READING, flags.DATABASE)
    def command(model: str, rows: str, sql: bool, **options: Any) -> None:
        from nbsql.model import printed

        with session(options) as con:
            out = options.pop("out")
            if sql:
                text = f"{printed.recount(con, verb, model, rows, options)};"
            else:
                text = _finish(getattr(nbsql.load(model, con=con), verb)(rows, **options), out)
        print(text)

    return command


@click.command()
@click.argument("models", nargs=-1, required=True)
@flags.group(flags.MODEL_OUT, flags.SQL, flags.DATABASE)
def merge(models: tuple[str, ...], sql: bool, **options: Any) -> None:
    """Add up models that have equal settings.

    \b
    Example:
      nbsql merge north.model.parquet south.model.parquet --out all.model.parquet
    """
    from nbsql.model import printed

    with session(options) as con:
        merged = nbsql.merge(*(nbsql.load(model, con=con) for model in models))
        text = f"{printed.merge(con, models)};" if sql else _finish(merged, options["out"])
    print(text)


@click.command()
def macros() -> None:
    """Print the script that defines the DuckDB macros.

    \b
    Example:
      nbsql macros > nbsql.sql
    """
    from nbsql.model.script import script

    print(script())


@click.command()
@click.argument("database")
def install(database: str) -> None:
    """Store the SQL macros in a DuckDB file.

    \b
    Example:
      nbsql install warehouse.duckdb
    """
    if "://" in database:
        raise NbsqlError("The SQL macros are for DuckDB files. On PostgreSQL, use dbt, --db or nbsql export.")
    # Left to itself, DuckDB 2.0 makes a file that 1.5 cannot open.
    config = {} if os.path.exists(database) else {"storage_compatibility_version": "v1.5.0"}
    with open_duckdb(database, False, config) as con:
        nbsql.install(con)
        [(tags,)] = con.sql("SELECT tags FROM duckdb_databases() WHERE database_name = current_database()").fetchall()
    print(f"Installed nb_train, nb_predict and the other macros in {database}.")
    if not (version := tags.get("storage_version", "v1.")).startswith("v1."):
        print(f"The file is in storage format {version}, which DuckDB 1.5 cannot open.")


COMMANDS: list[Any] = [
    train,
    tune,
    _recounting("update", "Add ROWS to a model's counts."),
    _recounting("forget", "Take ROWS out of a model's counts."),
    merge,
    macros,
    install,
]
