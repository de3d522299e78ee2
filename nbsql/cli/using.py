"""Commands that use a model."""

from typing import Any

import click

import nbsql
from nbsql.cli import flags
from nbsql.cli.printing import emit
from nbsql.cli.session import session


def _verb(method: str, summary: str, example: str, *own: flags.Decorator, reads: bool = True) -> Any:
    """The command for a Model method that gives rows."""

    def run(con: Any, model: str, sql: bool, source: str | None = None, **options: Any) -> Any:
        from nbsql.model import printed

        if options.pop("unordered", False):
            options["ordered"] = False
        opened = printed.model(con, model) if sql else nbsql.load(model, con=con)
        return getattr(opened, method)(*([source] if reads else []), **options)

    name = method.replace("_", "-")
    reading = [click.argument("source"), *own, flags.READING] if reads else own
    command = click.command(name, help=f"{summary}\n\n\b\nExample:\n  nbsql {name} churn.model.parquet {example}")
    decorate = flags.group(command, click.argument("model"), flags.OUTPUT, flags.SQL, *reading, flags.DATABASE)
    return decorate(lambda **options: emit(options, run))


@click.command("cross-validate")
@click.argument("source")
@click.option("--folds", default="5", metavar="N|COLUMN", help="A number of folds, or a column that assigns them.")
@flags.group(flags.TRAINING, flags.SEED, flags.POSITIVE, flags.OUTPUT, flags.READING, flags.DATABASE)
def cross_validate(folds: str, **options: Any) -> None:
    """Measure a model of SOURCE on each held-out fold.

    \b
    Example:
      nbsql cross-validate penguins.csv --label species --folds 10
    """
    count = int(folds) if folds.lstrip("-").isdecimal() else folds
    emit(options, lambda con, **given: nbsql.cross_validate(con=con, folds=count, **given))


@click.command()
@click.argument("model")
@flags.DATABASE
def show(model: str, **options: Any) -> None:
    """Summarise a model.

    \b
    Example:
      nbsql show churn.model.parquet
    """
    with session(options) as con:
        print(repr(nbsql.load(model, con=con)))


@click.command()
@click.argument("model")
@click.argument("source")
@click.option("--out", default="report.html", show_default=True, metavar="FILE", help="The page to write.")
@flags.group(flags.POSITIVE, flags.READING, flags.DATABASE)
def report(model: str, source: str, out: str, **options: Any) -> None:
    """Write one offline HTML page on how a model does on labelled rows.

    \b
    Example:
      nbsql report churn.model.parquet test.parquet --out report.html
    """
    with session(options) as con:
        nbsql.load(model, con=con).report(source, out, **options)
    print(f"Wrote {out}.")


@click.command()
@click.argument("model")
@click.argument("table")
@click.option("--dialect", help="duckdb, postgres, spark, snowflake, bigquery or trino.  [default: that of --db]")
@flags.group(flags.NAMING, flags.DATABASE)
def export(model: str, table: str, **options: Any) -> None:
    """Print one standalone query that predicts for TABLE.

    \b
    Example:
      nbsql export churn.model.parquet analytics.customers --dialect postgres > churn.sql
    """
    with session(options) as con:
        print(nbsql.load(model, con=con).to_sql(table, **options))


COMMANDS: list[Any] = [
    _verb(
        "predict",
        "Add a prediction and its probability to each row.",
        "new.csv --out scored.parquet",
        flags.ROWS,
        flags.DECISION,
    ),
    _verb("predict_proba", "Give each row's probability of each class.", "new.csv --keep id", flags.ROWS),
    _verb(
        "explain",
        "Give each term's share of each prediction.",
        "new.csv --keep id --top 3",
        click.option("--top", type=int, help="Keep this many terms, and fold the rest into one."),
        flags.ROWS,
    ),
    _verb(
        "evaluate",
        "Measure a model on labelled rows.",
        "test.csv",
        click.option("--per-class", is_flag=True, help="A row for each class."),
        flags.DECISION,
        flags.PRIORS,
    ),
    _verb("confusion_matrix", "Count rows by actual and predicted class.", "test.csv", flags.DECISION, flags.PRIORS),
    _verb("roc_curve", "Give the points of the ROC curve.", "test.csv --out roc.csv", flags.POSITIVE, flags.PRIORS),
    _verb(
        "calibration_curve",
        "Compare probabilities with observed rates.",
        "test.csv --bins 5",
        click.option("--bins", type=int, default=10, show_default=True, help="Number of bins."),
        flags.POSITIVE,
        flags.PRIORS,
    ),
    cross_validate,
    _verb("check", "Report missing values, unseen values and drift.", "new.csv"),
    report,
    show,
    _verb(
        "importance",
        "Rank the features, and each class's most telling values.",
        "--top 5",
        click.option("--top", type=int, default=10, show_default=True, help="Values for each class."),
        reads=False,
    ),
    _verb("tables", "List the priors and conditional probabilities.", "--out tables.csv", reads=False),
    export,
]
