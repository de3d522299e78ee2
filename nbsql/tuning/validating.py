"""Scores each row by a model that never saw it."""

from dataclasses import replace
from typing import Any, Unpack

from nbsql.engines import connect
from nbsql.model.making import reused
from nbsql.steps import counting
from nbsql.steps.folds import dealt, held_out
from nbsql.steps.options import CrossPredictOptions, ValidationOptions, checked
from nbsql.steps.scoring import Scoring
from nbsql.steps.verbs import finish
from nbsql.tuning.within_folds import searched_within_folds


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

    `folds` is their number, or the name of a column that assigns rows to them. Rows that share a value of
    `split_by` stay in one fold. With `split_time`, the folds are periods, each scored by the model of all earlier
    rows whose labels were known, which takes `gap` days. `period` makes them calendar months, say. The other
    options are `train`'s. If `settings` is a tuned model, it is tuned again without each fold.
    """
    given = checked(options, ValidationOptions, label=label, folds=folds, seed=seed, positive=positive, con=None)
    return _across_folds("evaluate", source, con, given)


def cross_predict(
    source: object,
    label: str,
    *,
    folds: int | str = 5,
    seed: int = 0,
    con: Any = None,
    **options: Unpack[CrossPredictOptions],
) -> Any:
    """Each input row with its `fold`, and the `prediction` and `probability` of the model of the other folds.

    It takes the options of `cross_validate`, and `predict`'s `keep`, `prefix` and `ordered`.
    """
    given = checked(options, CrossPredictOptions, label=label, folds=folds, seed=seed, con=None)
    return _across_folds("predict", source, con, given)


def _across_folds(verb: str, source: object, con: Any, given: dict[str, Any]) -> Any:
    folds = given.get("folds", 5)
    if isinstance(folds, str):
        given |= {"folds": None, "fold_column": folds}
    home = connect(con, source)
    base = reused(home, given)
    planned = counting.plan(home, source, given | {"positive": None, "into": None}, base)
    planned, searches = searched_within_folds(planned, source, given)
    engine, (by_fold, fold) = planned.engine, dealt(planned, given)
    by_fold.must_be_steady(fold)
    counts, group = held_out(by_fold, fold, given, searches)
    own: dict[str, Any] = {name: given[name] for name in ("positive", "keep", "prefix", "ordered") if name in given}
    job = replace(Scoring(engine, counts, by_fold.source).job(verb, own, looking=False), group=group)
    if verb == "predict":
        query = engine.sql.cross_predict_query(job, fold)
    else:
        query = engine.sql.validation_query(job, fold, given.get("period"))
    return finish(engine, query, job.objects, given, base.stored_in if base else frozenset(), planned.source)
