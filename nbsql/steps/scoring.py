"""Puts a model's small tables and a user's source together into a job for the scoring macros."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any

from nbsql.engines import Engine, Source, Table, deliver
from nbsql.engines.base import Spreadsheet
from nbsql.engines.output import text_format
from nbsql.errors import NbsqlError, nearest, warn
from nbsql.steps.counting import as_learnt
from nbsql.steps.counts import Counts
from nbsql.steps.options import plain, plain_class, reading

SAMPLE_ROWS = 1000
MANY_ROWS = 100_000
PLAIN = {"costs": plain, "threshold": plain, "positive": plain_class}


class Scoring:
    """One call on one source. With `origin`, the SQL that reads the model, it gives query text and runs nothing."""

    def __init__(
        self, engine: Engine, counts: Counts, source: Source, options: Mapping[str, Any], origin: str | None = None
    ) -> None:
        self.engine, self.source, self.options, self.origin = engine, source, options, origin
        family = counts.spec["types"][counts.spec["label"]]
        self.priors = engine.sql.prior_settings(options["priors"], family) if "priors" in options else None
        self.counts = self._with_priors(counts) if self.priors else counts
        self.objects = dict(source.objects)
        if not counts.spec["classes"]:
            raise NbsqlError("The model holds no rows.")

    @classmethod
    def open(
        cls,
        engine: Engine,
        counts: Counts,
        source: object,
        options: Mapping[str, Any],
        labelled: bool,
        origin: str | None,
    ) -> "Scoring":
        engine = engine.near(source)
        wanted = replace(as_learnt(counts.spec, reading(options), labelled), copied_to=text_format(options.get("into")))
        return cls(engine, counts, engine.source(source, wanted), options, origin)

    def _with_priors(self, counts: Counts) -> Counts:
        if counts.spec["kinds"] == ["complement"]:
            warn("priors has no effect: a model whose only kind is complement leaves the prior out.")
        for part, _, key, _ in self.priors or ():
            if part == "prior":
                self.engine.sql.class_position(counts.spec, key, "priors")
        return counts.with_priors(self.priors or [])

    def _job(self, tables: Mapping[str, Table] | str, source: Source | None = None, **more: Any) -> dict[str, Any]:
        if not isinstance(tables, str):
            selects = {}
            for name, table in tables.items():
                selects[name], objects = self.engine.supply(name, table)
                self.objects.update(objects)
            tables = self.engine.sql.ctes(selects)
        return {
            "source": self.engine.describe(source or self.source),
            "spec": self.counts.spec,
            "tables": tables,
            "keep": self.options.get("keep"),
            "prefix": self.options.get("prefix", ""),
            "ordered": False,
            "rule": None,
        } | more

    def _head(self, rows: int) -> Source:
        return replace(self.source, sql=f"(SELECT * FROM {self.source.sql} AS nbsql_head LIMIT {rows})", row_id=None)

    @cached_property
    def _rows(self) -> int:
        """How many the source has, up to MANY_ROWS."""
        sql = f"SELECT count(*) FROM {self._head(MANY_ROWS).sql} AS nbsql_sample"
        return int(self.engine.rows(sql, self.source.objects)[0][0])

    def job(
        self, *, explaining: bool = False, per_row: bool = False, labelled: bool | None = None, **decision: Any
    ) -> dict[str, Any]:
        """`labelled` says whether the rows' labels will be read. It is None to skip the look at the input."""
        sql, spec = self.engine.sql, self.counts.spec
        ordered = per_row and self.options.get("ordered", self.engine.keeps_order)
        if ordered and self.engine.dialect == "spark":
            raise NbsqlError("Spark rows have no order to keep. Drop ordered, and sort the result by a column.")
        rule = sql.decision(spec, **{name: PLAIN[name](value) for name, value in decision.items()})
        compiled = not explaining and sql.compiles(spec)
        if self.origin:
            tables = sql.tables_from(self.origin, self.counts.guarded_spec(), compiled, self.priors)
            return self._job(tables, compiled=compiled, ordered=ordered, rule=rule)
        if compiled and self.engine.dialect == "duckdb" and self._rows < MANY_ROWS:
            compiled = not sql.too_few_to_compile(spec, self._rows)
        with ThreadPoolExecutor(1) as pool:  # both are chains of small queries, which keep only one core busy
            smoothed = pool.submit(self.counts.scoring, compiled)
            if labelled is not None:
                self.warn_of_input(labelled)
            if labelled:
                self.check_labels()
        tables = smoothed.result() | (self.counts.settings() if explaining else {})
        return self._job(
            tables, compiled=compiled, ordered=ordered, rule=rule, few=self._rows < MANY_ROWS, stored=False
        )

    def check_query(self, source: Source | None = None) -> str:
        sql = self.engine.sql
        if self.origin:
            tables = sql.check_tables_from(self.origin, self.counts.guarded_spec())
        else:
            tables = self.counts.reference() | self.counts.settings()
        return str(sql.check_query(self._job(tables, source)))

    def warn_of_groups(self, fate: str) -> None:
        if self.counts.spec["by"] and not self.origin:
            query = self.engine.sql.strangers(self._job(self.counts.groups()))
            rows, example = self.engine.rows(query, self.objects)[0]
            if rows:
                warn(f'{rows} rows belong to groups that the model does not have, such as "{example}"; they {fate}.')

    def warn_of_input(self, labelled: bool) -> None:
        """A misread column still gets an answer, so look at the first rows, and at every row's group."""
        engine, spec = self.engine, self.counts.spec
        self.warn_of_groups("are left out" if labelled else "get a NULL prediction")
        sample, count = self._head(SAMPLE_ROWS), min(self._rows, SAMPLE_ROWS)
        if count <= 1 and not self.source.is_file:  # one row says little, and its caller is usually in a hurry
            return
        rows = f"the first {count:,} rows" if count == SAMPLE_ROWS else "the rows"
        columns = {feature["name"]: feature["column"] for feature in spec["features"]}
        notes: dict[str, str] = {}
        for name, _, missing, unseen, _, trained_missing, example, near_miss in engine.rows(
            self.check_query(sample), self.objects
        ):
            if near_miss is not None:
                notes[columns[name]] = (
                    f'holds "{near_miss}", which the model knows only in another case, spacing or padding'
                )
            elif (unseen or 0) > 0.5:
                notes[columns[name]] = f'is new to the model in {unseen:.0%} of {rows} (such as "{example}")'
            elif (missing or 0) > max(0.5, (1 + (trained_missing or 0)) / 2) and (trained_missing or 0) < 0.99:
                notes[columns[name]] = f"is missing in {missing:.0%} of {rows}"
        for name, note in notes.items():
            warn(f'Column "{name}" {note}. Such values contribute nothing; nbsql check gives details.')

    def check_labels(self) -> None:
        """Refuses labels of which none is a class, and warns if some are not."""
        new, _ = self.engine.rows(self.engine.sql.new_label(self._job(self.counts.labels())), self.objects)[0]
        if new is not None:
            hint = nearest(new, self.counts.spec["classes"])
            warn(f'The model has no class "{new}", so those rows count as mistakes.{hint}')

    def finish(self, sql: str, protected: frozenset[str]) -> Any:
        """Deliver the query's result."""
        if self.origin:
            return sql
        numbers = frozenset(
            name for name, kind in self.source.columns if name in self.source.as_typed and kind != "VARCHAR"
        )
        into, spreadsheet = self.options.get("into"), Spreadsheet(numbers) if self.options.get("spreadsheet") else None
        inputs = protected if into is None else protected | self.engine.places(self.source)
        return deliver(self.engine, sql, self.objects, into, spreadsheet, inputs)
