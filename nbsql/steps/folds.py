"""Cross-validation by counting once and subtracting."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.steps.counts import Counts
from nbsql.steps.supply import over


def dealt(planned: Counting, options: Mapping[str, Any]) -> tuple[Counting, dict[str, Any]]:
    """The plan for rows that each have a fold, and that column, as nbsql.readable gives it."""
    sql, source = planned.engine.sql, planned.source
    if "fold_column" in options:
        column = sql.column(source, options["fold_column"], "named as folds")
        return planned, sql.readable(column, column.family)
    rows = sql.dealt_source(source, options, planned.engine.keeps_order)
    return replace(planned, source=replace(source, sql=rows, row_id=None)), sql.dealt_fold()


def held_out(
    planned: Counting, fold: dict[str, Any], options: Mapping[str, Any], searches: str | None
) -> tuple[Counts, str]:
    """One grouped model, whose group for each fold has counted the rows that it may, and SQL for a row's group in it.

    `searches` is for nbsql.held_out_models.
    """
    duck, sql = planned.engine.local, planned.engine.sql
    counted = planned.run(batch=sql.fold_batch(fold, options))
    query = macros().held_out_models("nbsql_counted", "split_time" in options, bool(planned.outline.decay), searches)
    table = duck.table(*over(duck, query, nbsql_counted=counted))
    group = sql.fold_group(sql.key(fold), sql.group_key(planned.source, planned.outline))
    return Counts(replace(table, native_type=counted.native_type), duck, planned.outline), group
