"""The verbs that give rows, by name."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from nbsql.engines import Engine, Objects, Source, deliver, names_file
from nbsql.engines.base import Spreadsheet
from nbsql.engines.duck.prepared import Prepared
from nbsql.engines.output import text_format
from nbsql.errors import NbsqlError
from nbsql.render import macros
from nbsql.steps.counts import Counts
from nbsql.steps.history import History
from nbsql.steps.scoring import Scoring, reads_labels
from nbsql.steps.sources import as_learnt
from nbsql.steps.supply import over


@dataclass(frozen=True)
class Classifier:
    """A model's counts, and where they work. With `origin`, the SQL that reads the model, a verb gives query text."""

    engine: Engine
    counts: Counts
    trained_on: frozenset[str] = frozenset()  # what `save` must not replace
    stored_in: frozenset[str] = frozenset()  # what a result must not replace
    history: History = field(default_factory=History)
    origin: str | None = None

    def apply(self, verb: str, rows: object, options: Mapping[str, Any]) -> Any:
        engine, labelled = self.engine.near(rows), reads_labels(verb)
        source = as_learnt(engine, rows, self.counts.outline, options, labelled)
        gives_scores = not (labelled or self.origin or verb == "check" or "into" in options)
        # A model can be narrowed only to rows that have been read.
        if engine is self.counts.duck and gives_scores and (not source.is_file or self.counts.is_narrowable):
            with suppress(NbsqlError):  # the usual way raises it again, or leaves that to whoever reads the result
                if quick := Prepared.taking(self.counts.duck, source, self.counts.token):
                    return self._applied(verb, *quick, options)
        return self._applied(verb, engine, source, options)

    def _applied(self, verb: str, engine: Engine, source: Source, options: Mapping[str, Any]) -> Any:
        query, objects = Scoring(engine, self.counts, source, self.origin).query(verb, options)
        return query if self.origin else finish(engine, query, objects, options, self.stored_in, source)

    def inspect(self, verb: str, options: Mapping[str, Any]) -> Any:
        self.counts.choices(verb, options)
        asked = verb, int(options.get("top", 0)), options.get("per")
        if self.origin:
            return self.engine.sql.inspect_query(self.origin, *asked)
        query = macros().inspect_query("nbsql_model", *asked)
        objects: Objects
        if self.engine is self.counts.duck:
            query, objects = over(self.counts.duck, query, nbsql_model=self.counts.table)
        else:
            query, objects = self.engine.supply("nbsql_listing", self.counts.derive(query))
        return finish(self.engine, query, objects, options, self.stored_in)


def finish(
    engine: Engine,
    sql: str,
    objects: Objects,
    options: Mapping[str, Any],
    kept: frozenset[str],
    source: Source | None = None,
) -> Any:
    """Delivers a query's result, but not over the source or the places `kept`."""
    into = options.get("into")
    inputs = kept | engine.places(source) if source and into is not None else kept
    return deliver(engine, sql, objects, into, _spreadsheet(into, options.get("spreadsheet"), source), inputs)


def _spreadsheet(into: object, asked: bool | None, source: Source | None) -> Spreadsheet | None:
    """How to guard the result's text, if it goes to a CSV or TSV file."""
    is_csv = names_file(into) and text_format(into) == "CSV"
    if asked and not is_csv:
        raise NbsqlError("spreadsheet applies to CSV and TSV files only.")
    if not is_csv or (asked is not None and not asked):
        return None
    copied = [source.columns[name.lower()] for name in source.as_typed] if source else []
    return Spreadsheet(bool(asked), frozenset(column.name for column in copied if column.type != "text"))
