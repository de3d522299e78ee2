"""Cross-validation by counting once and subtracting."""

from dataclasses import replace
from typing import Any, Unpack

from nbsql.engines import Engine, Source, connect
from nbsql.errors import NbsqlError
from nbsql.model import making
from nbsql.render import macros
from nbsql.steps import counting
from nbsql.steps.counts import Counts, over
from nbsql.steps.options import Output, TrainOptions, checked, plain, plain_class
from nbsql.steps.scoring import Scoring

_FOLD = "nbsql fold"


class ValidationOptions(TrainOptions, Output, total=False):
    pass


def cross_validate(
    source: object,
    label: str,
    *,
    folds: int | str = 5,
    seed: int = 0,
    positive: Any = None,
    con: Any = None,
    **options: Unpack[ValidationOptions],
) -> Any:
    """The metrics of `Model.evaluate` for each fold, scored by the model of the other folds.

    `folds` is their number, or the name of a column that assigns rows to them. The other options are `train`'s.
    """
    given = checked(options, ValidationOptions, "folds", "seed", "positive", "con")
    home = connect(con, source)
    engine = home.near(source)
    reused = making.settings_model(home, given)
    base = reused._counts.spec if reused else None
    rows = counting.open_source(engine, source, label, given, base, folds)
    if rows.random:
        raise NbsqlError("This source is drawn at random, so its rows would change folds. Store it in a table first.")
    if not isinstance(folds, str):
        rows, folds = with_folds(engine, rows, plain(folds), plain(seed)), _FOLD
    planned = counting.plan(engine, rows, label, given | {"exclude": [*given.get("exclude", ()), folds]}, base)
    fold = fold_column(engine, rows, folds)
    scoring = Scoring(engine, held_out(planned, fold), rows, {k: v for k, v in given.items() if k != "priors"})
    query = engine.sql.validation_query(scoring.job(), fold, plain_class(positive))
    return scoring.finish(query, reused._stored_in if reused else frozenset())


def with_folds(engine: Engine, source: Source, folds: int, seed: int) -> Source:
    macros().check_number("folds", folds, 2, 1000, whole=True)
    macros().check_number("seed", seed, 0, 2**63, whole=True)
    if not engine.keeps_order:
        raise NbsqlError("This engine's rows have no order to deal folds by. Give folds the name of a column.")
    fold = macros().fold_of("nbsql__position", int(folds), seed)
    # Counting and scoring must deal the same folds, but a query with a join or a GROUP BY has no fixed order.
    order = "" if source.in_fixed_order else "ORDER BY hash(nbsql_dealt)"
    numbered = f"SELECT *, row_number() OVER ({order}) - 1 AS nbsql__position FROM {source.sql} AS nbsql_dealt"
    sql = f'(SELECT * EXCLUDE (nbsql__position), {fold} AS "{_FOLD}" FROM ({numbered}))'
    return replace(source, sql=sql, columns=[*source.columns, (_FOLD, "INTEGER")], row_id=None)


def fold_column(engine: Engine, source: Source, name: str) -> dict[str, Any]:
    column: dict[str, Any] = engine.sql.column(engine.describe(source), name, "named as folds")
    return column | {"wanted": engine.sql.families()[column["type"]], "words": {}}


def held_out(planned: counting.Counting, fold: dict[str, Any]) -> Counts:
    """One grouped model, whose group for each fold has counted every other fold."""
    duck = planned.engine.local
    counted = planned.run(batch=f"coalesce({planned.engine.sql.key(fold)}, {planned.engine.sql.missing_key()})")
    summary = f"SELECT count(DISTINCT batch), bool_or(batch = {macros().missing_key()}) FROM nbsql_counted"
    found, unassigned = duck.rows(*over(duck, summary, nbsql_counted=counted))[0]
    if unassigned or not 2 <= found <= 1000:
        raise NbsqlError("Cross-validation needs 2 to 1,000 folds with labelled rows, and a fold for every row.")
    table = duck.table(*over(duck, macros().held_out_models("nbsql_counted"), nbsql_counted=counted))
    return Counts(replace(table, native_type=counted.native_type), duck)
