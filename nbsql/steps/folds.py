"""Cross-validation by counting once and subtracting."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nbsql.engines import Source
from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.steps.counts import Counts
from nbsql.steps.supply import over

FOLD: dict[str, Any] = macros().dealt_fold()


def dealt(planned: Counting, options: Mapping[str, Any]) -> Source:
    """The source with a column nbsql__fold."""
    rows = planned.engine.sql.dealt_source(planned.source, options, planned.engine.keeps_order)
    return replace(planned.source, sql=rows, row_id=None)


def held_out(planned: Counting, fold: dict[str, Any], forward: bool = False) -> tuple[Counts, str]:
    """One grouped model, whose group for each fold has counted every other fold, and SQL for a row's group in it."""
    duck, sql = planned.engine.local, planned.engine.sql
    counted = planned.run(batch=sql.fold_batch(fold))
    table = duck.table(*over(duck, macros().held_out_models("nbsql_counted", forward), nbsql_counted=counted))
    group = sql.fold_group(sql.key(fold), sql.group_key(planned.source, planned.outline))
    return Counts(replace(table, native_type=counted.native_type), duck, planned.outline), group
