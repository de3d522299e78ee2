"""Tunes again without each fold, so that a tuned model can be cross-validated (see sql/tune/within_folds.sql)."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nbsql.errors import NbsqlWarning
from nbsql.render import Outline, Row, macros
from nbsql.steps import sources
from nbsql.steps.counting import Counting, plan
from nbsql.steps.folds import dealt
from nbsql.steps.options import reading
from nbsql.steps.supply import over
from nbsql.tuning.api import search
from nbsql.tuning.workspace import Workspace
from nbsql.tuning.zones import localised


def searched_within_folds(asked: Counting, source: object, given: Mapping[str, Any]) -> tuple[Counting, str | None]:
    """The plan that counts every search's features, and SQL for the folds of each. Untuned settings stay as `asked`."""
    sql, engine, duck = macros(), asked.engine, asked.engine.local
    recorded = [Row(*row) for row in duck.figures(sql.search_options_query(asked.outline.settings, given), {})]
    if not recorded:
        return asked, None
    options = sql.options_within_fold(recorded, asked.source, given, asked.outline) | reading(given)
    textbook, zones = _textbook(asked, source, options, given)
    by_fold, fold = dealt(textbook, given)
    by_fold.must_be_steady(fold)
    batch = engine.sql.fold_batch(fold, given)
    batches = engine.table(engine.sql.distinct_batches(by_fold.source, batch), by_fold.source.objects)
    searches = duck.figures(*over(duck, sql.fold_searches("nbsql_keys", "split_time" in given), nbsql_keys=batches))
    if all(is_scored for _, _, is_scored in searches):  # the folds are too few or too many, and will be refused
        return asked, None
    found = {}
    for prefix, rows in engine.sql.searched_rows(by_fold.source, batch, searches).items():
        with duck.con.cursor() as cursor:
            part = replace(by_fold, source=replace(by_fold.source, sql=rows))
            found[prefix] = search(part, options, zones, Workspace(cursor), lambda _: None)[0].settings
    settings = sql.settings_of_searches_query(found, asked.outline.settings)
    outline = Outline.of(duck.figures(sql.outline_query(settings), {}))
    return replace(textbook, outline=outline), sql.searches_table(searches)


def _textbook(
    asked: Counting, source: object, options: Mapping[str, Any], given: Mapping[str, Any]
) -> tuple[Counting, dict[str, str]]:
    """The plan that tuning starts from, and its time zones. A file is read with the columns that `given` name too."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NbsqlWarning)  # the plan that was asked for has given them
        planned = plan(asked.engine, source, options, None, tuning=True)
    rows = planned.engine.examined(sources.as_learnt(planned.engine, source, planned.outline, given, labelled=True))
    return localised(replace(planned, source=rows), source, given)
