"""Groups of flags that several commands share. Each has the name of the Python option that it sets."""

import csv
import json
from collections.abc import Sequence
from typing import Any

import click
from click import Option


def _names(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return [name for row in csv.reader(values, skipinitialspace=True) for name in row] if values else None


def _pairs(values: Sequence[str], shape: str) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter(f"write it as {shape}.")
    return {key: item for key, _, item in (value.rpartition("=") for value in values)}


def _kinds(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    return _pairs(values, "COLUMN=KIND") or None


def _directions(_ctx: click.Context, _param: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    """The first = ends the column, since a class such as <=50K may hold one."""
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as COLUMN=CLASS.")
    return dict(value.split("=", 1) for value in values) or None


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


def _columns(flag: str, text: str) -> Option:
    return Option([flag], multiple=True, callback=_names, metavar="COLUMNS", help=text)


SOURCE = click.Argument(["source"])
MODEL = click.Argument(["model"])
PRIORS = Option(["--priors"], callback=_priors, help="uniform, or CLASS=P,CLASS=P (or the same as JSON).")
POSITIVE = Option(["--positive"], metavar="CLASS", help="The positive class.  [default: the second of two]")
SEED = Option(["--seed"], type=int, default=0, help="Seed for sampling and folds.")
SPLITS = [
    Option(["--split-by"], metavar="COLUMN", help="Keep rows that share its value in one fold."),
    Option(["--split-time"], metavar="COLUMN", help="Validate on rows later than those counted."),
    Option(["--gap"], type=float, metavar="DAYS", help="How long after --split-time a row's label is known."),
    Option(["--period"], help="With --split-time, make folds of each day, week, month, quarter or year."),
]
SHAPING = [
    Option(["--plain"], is_flag=True, help="One term for each column, in at most --bins bands (8)."),
    Option(
        ["--monotone"],
        multiple=True,
        callback=_directions,
        metavar="COLUMN=CLASS",
        help="More of the column never makes the class less likely. Repeatable.",
    ),
]
BATCH = Option(["--batch"], metavar="COLUMN", help="A column, such as a load date, whose values are counted apart.")
SQL = Option(["--sql"], is_flag=True, help="Print the query instead of running it.")
MODEL_OUT = Option(["--out"], metavar="FILE|TABLE", help="Where to save the model.")
NAMING = [
    _columns("--keep", "Input columns to return.  [default: all]"),
    Option(["--prefix"], default="", help="Prefix for the new columns."),
]
UNORDERED = Option(["--unordered"], is_flag=True, help="Drop the input's order, for speed.")
ROWS = [*NAMING, PRIORS, UNORDERED]
COSTS = Option(["--costs"], callback=_json, metavar="JSON", help='Costs of mistakes: {"actual": {"predicted": 5}}.')
DECISION = [
    COSTS,
    Option(["--threshold"], type=float, help="Predict --positive where its probability is at least this."),
    POSITIVE,
]
OUTPUT = [
    Option(["--out"], metavar="FILE|TABLE", help="A .parquet, .csv, .tsv or .jsonl file, or a table of --db."),
    Option(
        ["--spreadsheet/--no-spreadsheet"],
        default=None,
        help="In CSV, put ' before all text that starts with = + - @, or before none.  [default: before formulas]",
    ),
]
TRAINING = [
    Option(["--label"], required=True, metavar="COLUMN", help="The column to predict."),
    _columns("--features", "Columns to use.  [default: all]"),
    _columns("--exclude", "Columns to leave out."),
    Option(
        ["--kind", "kinds"],
        multiple=True,
        callback=_kinds,
        metavar="COLUMN=KIND",
        help="Such as categorical, gaussian or multinomial. Repeatable.",
    ),
    Option(["--alpha"], type=float, help="Laplace smoothing.  [default: 1]"),
    Option(["--prior-alpha"], type=float, help="Smoothing of the class priors.  [default: 0]"),
    PRIORS,
    Option(["--var-smoothing"], type=float, help="Share of a feature's variance to add.  [default: 1e-9]"),
    Option(["--ngrams"], type=int, help="Longest run of tokens to count.  [default: 1]"),
    Option(["--token-pattern"], metavar="REGEX", help="What a token is."),
    Option(["--bins"], type=int, help="Number of quantile bins.  [default: from the rows]"),
    Option(["--weight"], metavar="COLUMN", help="A column of row weights."),
    _columns("--by", "Train one model for each group."),
    Option(["--decay-by"], metavar="COLUMN", help="A column of times, by which older rows count for less."),
    Option(["--half-life"], type=float, metavar="DAYS", help="The age at which a row counts for half."),
    Option(["--settings"], metavar="MODEL", help="Reuse this model's kinds, bin edges and weights. Not for tune."),
]
READING = [
    Option(["--encoding"], help="A text file's encoding.  [default: detected]"),
    Option(["--sheet"], metavar="NAME", help="A workbook's sheet.  [default: the one with data]"),
    _columns("--names", "Column names, for a file with no header."),
    Option(["--missing"], multiple=True, callback=lambda *args: args[2] or None, help="Marks a missing value."),
    Option(["--delimiter"], help="The separator between cells."),
    Option(["--quote"], help="The quote character, or '' for none."),
    Option(["--skip"], type=int, help="Lines above the header."),
    Option(["--decimal"], help="The decimal mark."),
    Option(["--thousands"], help="The thousands separator."),
    Option(["--date-format"], help="Such as %d/%m/%Y."),
]
DB = Option(["--db"], metavar="FILE|URL", help="A DuckDB file, or a postgresql:// or trino:// URL.")
DATABASE = [
    DB,
    Option(["--memory-limit"], metavar="SIZE", help="DuckDB's memory limit, such as 1GB."),
    Option(["--threads"], type=click.IntRange(min=1), help="DuckDB's number of threads."),
]
