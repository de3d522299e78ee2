"""Cross-validation by counting once and subtracting."""

from dataclasses import replace
from typing import Any

from nbsql.engines import Engine, Source
from nbsql.errors import NbsqlError
from nbsql.render import macros
from nbsql.steps.counting import Counting
from nbsql.steps.counts import Counts, over

FOLD = {"sql": "nbsql_source.nbsql__fold", "type": "integer", "wanted": "number"}  # as nbsql.readable would give it


def dealt(engine: Engine, source: Source, folds: int, seed: int) -> Source:
    """The source with a column nbsql__fold."""
    if not engine.keeps_order:
        raise NbsqlError("This engine's rows have no order to deal folds by. Give folds the name of a column.")
    return replace(source, sql=macros().with_folds(source, folds, seed), row_id=None)


def held_out(planned: Counting, fold: dict[str, Any]) -> tuple[Counts, str]:
    """One grouped model, whose group for each fold has counted every other fold, and SQL for a row's group in it."""
    duck, sql = planned.engine.local, planned.engine.sql
    counted = planned.run(batch=f"coalesce({sql.key(fold)}, {sql.missing_key()})")
    summary = f"SELECT count(DISTINCT batch), bool_or(batch = {macros().missing_key()}) FROM nbsql_counted"
    found, unassigned = duck.rows(*over(duck, summary, nbsql_counted=counted))[0]
    if unassigned or not 2 <= found <= 1000:
        raise NbsqlError("Cross-validation needs 2 to 1,000 folds with labelled rows, and a fold for every row.")
    table = duck.table(*over(duck, macros().held_out_models("nbsql_counted"), nbsql_counted=counted))
    group = sql.fold_group(sql.key(fold), sql.group_key(planned.source, planned.outline))
    return Counts(replace(table, native_type=counted.native_type), duck, planned.outline), group
