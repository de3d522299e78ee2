"""Sets the points of some lines of a model's scorecard (see sql/scorecard/overriding.sql)."""

from collections.abc import Mapping
from typing import Any

from nbsql.engines import Wanted
from nbsql.render import Row, macros
from nbsql.steps.counts import Counts, heeded
from nbsql.steps.options import reading
from nbsql.steps.verbs import Classifier


def overridden(model: Classifier, rows: object, options: Mapping[str, Any]) -> tuple[Counts, frozenset[str]]:
    """The new counts, and the places that were read."""
    sql, counts, engine = macros(), model.counts, model.engine.near(rows)
    names = sql.override_columns()
    texts = {name: "text" for name in names if name != "points"}
    source = engine.source(rows, Wanted(reading(options), texts, lambda name: name.lower() in names))
    asked = engine.table(engine.sql.asked_overrides(source), source.objects)
    found = heeded(counts.rows(sql.override_changes("nbsql_model", "FROM nbsql_given_rows"), nbsql_given_rows=asked))
    if found:
        changes = sql.settings_table([Row(*row) for row in found])
        counts = Counts(counts.derive(sql.overridden("nbsql_model", changes, counts.batch)), counts.duck)
    return counts, engine.places(source)
