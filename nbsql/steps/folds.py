"""Cross-validation by counting once and subtracting."""

from dataclasses import replace
from typing import Any

from nbsql.engines import Source
from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.steps.counts import Counts, over

FOLD: dict[str, Any] = macros().dealt_fold()


def dealt(planned: Counting, folds: int, seed: int) -> Source:
    """The source with a column nbsql__fold."""
    sql, source = planned.engine.sql, planned.source
    if planned.engine.keeps_order:
        return replace(source, sql=sql.with_folds(source, folds, seed), row_id=None)
    return replace(source, sql=sql.with_unordered_folds(source, planned.outline.label, folds, seed), row_id=None)


def held_out(planned: Counting, fold: dict[str, Any]) -> tuple[Counts, str]:
    """One grouped model, whose group for each fold has counted every other fold, and SQL for a row's group in it."""
    duck, sql = planned.engine.local, planned.engine.sql
    counted = planned.run(batch=sql.fold_batch(fold))
    table = duck.table(*over(duck, macros().held_out_models("nbsql_counted"), nbsql_counted=counted))
    group = sql.fold_group(sql.key(fold), sql.group_key(planned.source, planned.outline))
    return Counts(replace(table, native_type=counted.native_type), duck, planned.outline), group
