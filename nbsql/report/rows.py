"""The labelled rows of a report, opened so that every measurement can read them again."""

import os
from collections.abc import Mapping
from typing import Any

from nbsql.render import macros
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
        if not isinstance(source, str | os.PathLike):  # it may be a stream, which has now been read
            source = self.engine.result(f"SELECT * FROM {self.opened.sql}", self.opened.objects)
        elif self.opened.is_file:
            self.file_name = os.path.basename(os.fspath(source).partition("?")[0].rstrip("/"))
        self._source = source

    def apply(self, verb: str, **options: Any) -> Any:
        """The relation that one of the model's verbs gives for these rows."""
        return self.model.apply(verb, self._source, {**options, **self._options})

    def fetch(self, sql: str, relation: Any) -> list[Record]:
        """The rows of a query on a verb's relation, which it names nbsql_result."""
        engine, objects = self.model.engine.near(relation), {"nbsql_result": relation}
        names = engine.result(sql, objects).columns
        return [dict(zip(names, row, strict=True)) for row in engine.rows(sql, objects)]


def among(column: str, texts: list[str]) -> str:
    """SQL for whether a column, as text, is one of these."""
    return f"CAST({column} AS VARCHAR) IN ({macros().literals(texts) or 'NULL'})"
