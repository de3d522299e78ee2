"""Commands that use a model."""

from typing import Any

from click import Argument, Option

import nbsql
from nbsql.cli import flags
from nbsql.cli.commands import command
from nbsql.cli.flags import DATABASE, DECISION, MODEL, OUTPUT, POSITIVE, PRIORS, READING, ROWS, SOURCE, SQL


def _verb(method: str, summary: str, example: str, own: list[Option], reads: bool = True) -> None:
    """Adds the command for a Model method that gives rows."""
    reading = [SOURCE, *own, *READING] if reads else own

    @command(f"churn.model.parquet {example}", [MODEL, *OUTPUT, SQL, *reading, *DATABASE], method, summary)
    def run(con: Any, model: str, out: str | None, sql: bool, source: str | None = None, **options: Any) -> Any:
        from nbsql.model import printed

        if options.pop("unordered", False):
            options["ordered"] = False
        opened = printed.model(con, model) if sql else nbsql.load(model, con=con)
        return getattr(opened, method)(*([source] if reads else []), into=out, **options)


_TOP_TERMS = Option(["--top"], type=int, help="Keep this many terms, and fold the rest into one.")
_TOP_VALUES = Option(["--top"], type=int, default=10, show_default=True, help="Values for each class.")
_PER_CLASS = Option(["--per-class"], is_flag=True, help="A row for each class.")
_BINS = Option(["--bins"], type=int, default=10, show_default=True, help="Number of bins.")
_FOLDS = [
    Option(["--folds"], default="5", metavar="N|COLUMN", help="A number of folds, or a column that assigns them."),
    flags.SEED,
    *flags.SPLITS,
]
_PAGE = Option(["--out", "page"], default="report.html", show_default=True, metavar="FILE", help="The page to write.")
_DIALECT = Option(["--dialect"], help="duckdb, postgres, spark, snowflake, bigquery or trino.  [default: that of --db]")
_PER = Option(["--per"], metavar="feature|column", help="With column, one row for each input column.")
_LEAST = Option(["--min-probability"], type=float, help="Give no prediction below this probability.")
_PREDICTING = [
    Option(["--score"], metavar="CLASS", help="Add the probability of this class, as score."),
    Option(["--reasons"], type=int, help="Add this many reasons: for --score, or else for the prediction."),
    _LEAST,
    *ROWS,
    *DECISION,
]
_SHAPES = [
    Option(["--top"], type=int, help="Keep this many of the likeliest classes, with their rank."),
    Option(["--wide"], is_flag=True, help="A column for each class, in place of a row."),
]
_SUBJECT = Option(["--positive"], metavar="CLASS", help="The class to explain.  [default: the prediction]")
_SEGMENT = Option(["--segment"], metavar="COLUMN", help="A row for each value of this column.")
_EXPLAINING, _EVALUATING = [_TOP_TERMS, _PER, _SUBJECT, *ROWS], [_PER_CLASS, _SEGMENT, _LEAST, *DECISION, PRIORS]
_CUTTING = [POSITIVE, flags.COSTS, PRIORS, _SEGMENT]

_verb("predict", "Add a prediction and its probability to each row.", "new.csv --out scored.parquet", _PREDICTING)
_verb("predict_proba", "Give each row's probability of each class.", "new.csv --keep id", [*_SHAPES, *ROWS])
_verb("explain", "Give each term's share of each prediction.", "new.csv --keep id --top 3", _EXPLAINING)
_verb("evaluate", "Measure a model on labelled rows.", "test.csv", _EVALUATING)
_verb("thresholds", "Give each cut's precision, recall, lift and cost.", "test.csv", _CUTTING)
_verb("confusion_matrix", "Count rows by actual and predicted class.", "test.csv", [*DECISION, PRIORS])
_verb("roc_curve", "Give the points of the ROC curve.", "test.csv --out roc.csv", [POSITIVE, PRIORS])
_verb("calibration_curve", "Compare probabilities with observed rates.", "test.csv --bins 5", [_BINS, POSITIVE, PRIORS])


@command(
    "penguins.csv --label species --folds 10",
    [SOURCE, *_FOLDS, *flags.TRAINING, POSITIVE, *OUTPUT, *READING, *DATABASE],
)
def cross_validate(con: Any, folds: str, out: str | None, **options: Any) -> None:
    """Measure a model of SOURCE on each held-out fold."""
    nbsql.cross_validate(con=con, folds=_folds(folds), into=out, **options)


@command(
    "tickets.csv --label team --settings tickets.model.parquet --out scored.csv",
    [SOURCE, *_FOLDS, *flags.TRAINING, *flags.NAMING, flags.UNORDERED, *OUTPUT, *READING, *DATABASE],
)
def cross_predict(con: Any, folds: str, out: str | None, unordered: bool, **options: Any) -> None:
    """Predict each row of SOURCE by a model that never saw it."""
    options |= {"ordered": False} if unordered else {}
    nbsql.cross_predict(con=con, folds=_folds(folds), into=out, **options)


def _folds(text: str) -> int | str:
    return int(text) if text.lstrip("-").isdecimal() else text


_verb("check", "Report missing values, unseen values and drift.", "new.csv --per column", [_SEGMENT, _PER])


@command("churn.model.parquet test.parquet --out report.html", [MODEL, SOURCE, _PAGE, POSITIVE, *READING, *DATABASE])
def report(con: Any, model: str, source: str, page: str, **options: Any) -> str:
    """Write one offline HTML page on how a model does on labelled rows."""
    nbsql.load(model, con=con).report(source, page, **options)
    return f"Wrote {page}."


@command("churn.model.parquet", [MODEL, *DATABASE])
def show(con: Any, model: str) -> str:
    """Summarise a model."""
    return repr(nbsql.load(model, con=con))


_verb("info", "Give a model's ID, size and validated scores.", "--out info.csv", [], reads=False)
_verb("importance", "Rank the features or columns, and telling values.", "--top 5", [_TOP_VALUES, _PER], reads=False)
_verb("scorecard", "List the points that each band adds to each class.", "--out scorecard.csv", [], reads=False)
_verb("tables", "List the priors and conditional probabilities.", "--out tables.csv", [], reads=False)


@command(
    "churn.model.parquet analytics.customers --dialect postgres > churn.sql",
    [MODEL, Argument(["table"]), _DIALECT, *flags.NAMING, *DATABASE],
)
def export(con: Any, model: str, table: str, **options: Any) -> Any:
    """Print one standalone query that predicts for TABLE."""
    return nbsql.load(model, con=con).to_sql(table, **options)
