"""Groups of flags that several commands share. Each has the name of the Python option that it sets."""

import csv
import json
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _names(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return [name for row in csv.reader(values, skipinitialspace=True) for name in row] if values else None


def _pairs(values: list[str], shape: str) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter(f"write it as {shape}.")
    return {key: item for key, _, item in (value.rpartition("=") for value in values)}


def _kinds(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    return _pairs(list(values), "COLUMN=KIND") or None


def _json(_ctx: click.Context, _param: click.Parameter, value: str | None) -> Any:
    try:
        return value and json.loads(value)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON ({error}).") from error


def _priors(ctx: click.Context, param: click.Parameter, value: str | None) -> Any:
    if value in (None, "uniform") or value.startswith("{"):
        return value if value == "uniform" else _json(ctx, param, value)
    shape = "uniform, or CLASS=P,CLASS=P"
    try:
        return {key: float(share) for key, share in _pairs(value.split(","), shape).items()}
    except ValueError as error:
        raise click.BadParameter(f"write it as {shape}.") from error


def _columns(flag: str, text: str) -> Decorator:
    return click.option(flag, multiple=True, callback=_names, metavar="COLUMNS", help=text)


def group(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


PRIORS = click.option("--priors", callback=_priors, help="uniform, or CLASS=P,CLASS=P (or the same as JSON).")
POSITIVE = click.option("--positive", metavar="CLASS", help="The positive class of two.  [default: the second]")
SEED = click.option("--seed", type=int, default=0, help="Seed for sampling and folds.")
SQL = click.option("--sql", is_flag=True, help="Print the query instead of running it.")
MODEL_OUT = click.option("--out", metavar="FILE|TABLE", help="Where to save the model.")
NAMING = group(
    _columns("--keep", "Input columns to return.  [default: all]"),
    click.option("--prefix", default="", help="Prefix for the new columns."),
)
ROWS = group(NAMING, PRIORS, click.option("--unordered", is_flag=True, help="Drop the input's order, for speed."))
DECISION = group(
    click.option("--costs", callback=_json, metavar="JSON", help='Costs of mistakes: {"actual": {"predicted": 5}}.'),
    click.option("--threshold", type=float, help="Predict --positive where its probability is at least this."),
    POSITIVE,
)
OUTPUT = group(
    click.option("--out", metavar="FILE|TABLE", help="A .parquet, .csv, .tsv or .jsonl file, or a table of --db."),
    click.option("--spreadsheet", is_flag=True, help="In CSV, keep cells that start with = + - @ as text."),
)
TRAINING = group(
    click.option("--label", required=True, metavar="COLUMN", help="The column to predict."),
    _columns("--features", "Columns to use.  [default: all]"),
    _columns("--exclude", "Columns to leave out."),
    click.option(
        "--kind",
        "kinds",
        multiple=True,
        callback=_kinds,
        metavar="COLUMN=KIND",
        help="categorical, gaussian, binned, multinomial, presence, bernoulli or complement. Repeatable.",
    ),
    click.option("--alpha", type=float, help="Laplace smoothing.  [default: 1]"),
    click.option("--prior-alpha", type=float, help="Smoothing of the class priors.  [default: 0]"),
    PRIORS,
    click.option("--var-smoothing", type=float, help="Share of a feature's variance to add.  [default: 1e-9]"),
    click.option("--ngrams", type=int, help="Longest run of tokens to count.  [default: 1]"),
    click.option("--token-pattern", metavar="REGEX", help="What a token is."),
    click.option("--bins", type=int, help="Number of quantile bins.  [default: from the rows]"),
    click.option("--weight", metavar="COLUMN", help="A column of row weights."),
    _columns("--by", "Train one model for each group."),
    click.option("--settings", metavar="MODEL", help="Reuse this model's kinds, bin edges and weights."),
)
READING = group(
    click.option("--encoding", help="A text file's encoding.  [default: utf-8]"),
    _columns("--names", "Column names, for a file with no header."),
    click.option("--missing", multiple=True, callback=lambda *args: args[2] or None, help="Marks a missing value."),
    click.option("--delimiter", help="The separator between cells."),
    click.option("--quote", help="The quote character, or '' for none."),
    click.option("--skip", type=int, help="Lines above the header."),
    click.option("--decimal", help="The decimal mark."),
    click.option("--thousands", help="The thousands separator."),
    click.option("--date-format", help="Such as %d/%m/%Y."),
)
DATABASE = group(
    click.option("--db", metavar="FILE|URL", help="A DuckDB file, or a postgresql:// URL."),
    click.option("--memory-limit", metavar="SIZE", help="DuckDB's memory limit, such as 1GB."),
    click.option("--threads", type=click.IntRange(min=1), help="DuckDB's number of threads."),
)
