"""The labelled rows of a report, opened so that they can be read again."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nbsql.engines import Engine, Objects, Table
from nbsql.render import macros
from nbsql.steps.options import reading
from nbsql.steps.scoring import Scoring
from nbsql.steps.sources import as_learnt
from nbsql.steps.verbs import Classifier

Record = dict[str, Any]


class Rows:
    """In DuckDB."""

    def __init__(self, model: Classifier, source: object, options: Mapping[str, Any]) -> None:
        self.model, self.outline, self.engine = model, model.counts.outline, model.engine.near(source)
        self.opened = as_learnt(self.engine, source, self.outline, reading(options), labelled=True)
        self.engine.sql.must_be_steady(self.engine.examined(self.opened), self.outline, self.engine.asking(self.opened))
        self.file_name = None
        self.prefix = f"report_{secrets.token_hex(4)}_"  # which none of the user's columns has
        self.classes: list[str] = model.counts.labels("CAST(class_label AS VARCHAR)")
        features = self.outline.features
        self.columns = list(dict.fromkeys([*self.outline.by, *(f.column for f in features if not f.members)]))
        self.numbers = {feature.column for feature in features if feature.reads in ("number", "bin")}
        self.texts = {feature.column for feature in features if feature.reads == "tokens"}
        if isinstance(source, str | os.PathLike) and self.opened.is_file:
            self.file_name = os.path.basename(os.fspath(source).partition("?")[0].rstrip("/"))

    @property
    def labels(self) -> Table:
        return self.model.counts.relations("nbsql_labels")["nbsql_labels"]

    def has(self, column: str) -> bool:
        return self.engine.sql.column_or_none(self.opened, column) is not None

    def key(self, name: str) -> str:
        """One of `classes`, as an option names it."""
        return self.outline.classes[self.classes.index(name)]

    def for_evidence(self, size: int) -> "Rows":
        """Rows in DuckDB that stand for these, and are at least so many if there are that many."""
        return self

    def for_mistakes(self) -> "Rows":
        """Rows that are held in Python, and include the surest mistakes."""
        scoring = Scoring(self.engine, self.model.counts, self.opened)
        job = scoring.job("predict", {"keep": self._needed(), "ordered": False}, looking=False)
        return self._fetched(self.engine.sql.surest_mistakes(job, 1000), job.objects)

    def sample(self, size: int) -> Any:
        """The columns that the model reads, of so many rows, as Arrow data."""
        return self.engine.table(macros().report_sample(self.opened, self.columns, size), self.opened.objects).arrow

    def fetch(self, sql: str, relation: Any) -> list[Record]:
        """The rows of a query on a verb's relation, which it names nbsql_result."""
        return records(self.model.engine.local, sql, {"nbsql_result": relation})

    def _needed(self) -> list[str]:
        return [name for name in self.outline.types if self.has(name)]

    def _fetched(self, sql: str, objects: Objects) -> "Rows":
        return Rows(replace(self.model, engine=self.engine.local), self.engine.table(sql, objects).arrow, {})


class RemoteRows(Rows):
    """On a server, which measures them. Only the results, a sample and some mistakes come to Python's DuckDB."""

    def for_evidence(self, size: int) -> Rows:
        return self._fetched(self.engine.sql.some_rows(self.opened, self._needed(), size), self.opened.objects)


def open_rows(model: Classifier, source: object, options: Mapping[str, Any]) -> Rows:
    if model.engine.near(source).dialect != "duckdb":
        return RemoteRows(model, source, options)
    return Rows(replace(model, engine=model.engine.local), source, options)


def records(duck: Engine, sql: str, objects: Objects) -> list[Record]:
    return [record for (record,) in duck.rows(f"SELECT nbsql_record FROM ({sql}) AS nbsql_record", objects)]
