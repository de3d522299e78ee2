"""The labelled rows of a report, opened so that every measurement can read them again."""

import os
import secrets
from collections.abc import Mapping
from typing import Any

from nbsql.render import identifier, macros
from nbsql.steps.options import reading
from nbsql.steps.sources import as_learnt
from nbsql.steps.verbs import Classifier

Record = dict[str, Any]


class Rows:
    def __init__(self, model: Classifier, source: object, options: Mapping[str, Any]) -> None:
        self.model, self.outline, self.engine = model, model.counts.outline, model.engine.near(source)
        self._options = reading(options)
        self.opened = as_learnt(self.engine, source, self.outline, self._options, labelled=True)
        self.file_name = None
        self.prefix = f"report_{secrets.token_hex(4)}_"  # which none of the user's columns has
        self.classes: list[str] = model.counts.labels("CAST(class_label AS VARCHAR)")
        self.columns = list(
            dict.fromkeys([*self.outline.by, *(f.column for f in self.outline.features if not f.members)])
        )
        if not isinstance(source, str | os.PathLike):  # it may be a stream, which has now been read
            source = self.engine.result(f"SELECT * FROM {self.opened.sql}", self.opened.objects)
        elif self.opened.is_file:
            self.file_name = os.path.basename(os.fspath(source).partition("?")[0].rstrip("/"))
        self._source = source

    def apply(self, verb: str, **options: Any) -> Any:
        """The relation that one of the model's verbs gives for these rows."""
        return self.model.apply(verb, self._source, {**options, **self._options})

    def key(self, name: str) -> str:
        """One of `classes`, as an option names it."""
        return self.outline.classes[self.classes.index(name)]

    def sample(self, size: int) -> Any:
        """The columns that the model reads, of so many rows, as Arrow data."""
        read = f"SELECT {', '.join(map(identifier, self.columns))} FROM {self.opened.sql} AS nbsql_source"
        sql = f"FROM ({read}) USING SAMPLE reservoir({size} ROWS) REPEATABLE (1)"
        return self.engine.table(sql, self.opened.objects).arrow

    def held(self, sql: str, relation: Any) -> Any:
        """As `fetch`, but as Arrow data, which more queries can read without scoring again."""
        return self.model.engine.near(relation).table(sql, {"nbsql_result": relation}).arrow

    def fetch(self, sql: str, relation: Any) -> list[Record]:
        """The rows of a query on a verb's relation, which it names nbsql_result."""
        engine, objects = self.model.engine.near(relation), {"nbsql_result": relation}
        names = engine.result(sql, objects).columns
        return [dict(zip(names, row, strict=True)) for row in engine.rows(sql, objects)]


def among(column: str, texts: list[str]) -> str:
    """SQL for whether a column, as text, is one of these."""
    return f"CAST({column} AS VARCHAR) IN ({macros().literals(texts)})" if texts else "false"
