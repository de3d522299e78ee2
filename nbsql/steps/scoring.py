"""Puts a model's scorecard and a user's source together into a job for the macros in sql/score."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nbsql.engines import Engine, Objects, Source, Table
from nbsql.engines.duck.prepared import Prepared
from nbsql.errors import NbsqlError, warn
from nbsql.render import Outline, Row, macros, nearest
from nbsql.steps.counts import Counts
from nbsql.steps.supply import supplied

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 100_000
COPIED_CELLS = 200_000
# With more terms than the first and fewer rows than the second, DuckDB is quicker by the long plan.
FEW_TERMS = 60
MANY_ROWS = 100_000
# An explanation by the wide plan repays its planning from so many rows for each class.
EXPLAINED_ROWS = 10_000


def reads_labels(verb: str) -> bool:
    return verb not in ("predict", "predict_proba", "explain", "check")


@dataclass(frozen=True)
class Job:
    """As sql/score/queries.sql describes it, with the Python objects that its text names."""

    source: Source
    outline: Outline
    tables: str = ""
    objects: Mapping[str, Any] = field(default_factory=dict)
    wide: bool = False
    try_without_coalesce: bool = False
    keep: object = None
    prefix: str = ""
    ordered: bool = False
    costs: Sequence[Row] = ()
    positive: int | None = None
    score: int | None = None
    group: str | None = None
    stored: bool = False
    owners: Sequence[Row] = ()

    def using(self, engine: Engine, tables: Mapping[str, Table]) -> "Job":
        selects, objects = supplied(engine, tables)
        small = [name for name, table in tables.items() if len(table.arrow) * table.arrow.n_children <= COPIED_CELLS]
        return replace(self, tables=engine.sql.ctes(selects, small=small), objects={**self.source.objects, **objects})


class Scoring:
    """One call on one source. With `origin`, the SQL that reads the model, its queries only read it there."""

    def __init__(self, engine: Engine, counts: Counts, source: Source, origin: str | None = None) -> None:
        if not counts.outline.classes:
            raise NbsqlError("The model holds no rows.")
        self.engine, self.counts, self.source, self.origin = engine, counts, source, origin

    def query(self, verb: str, options: Mapping[str, Any]) -> tuple[str, Objects]:
        sql = self.engine.sql
        if verb == "check":
            self.counts.choices(verb, options)
            job = self._check_job()
            return sql.check_query(job, options), job.objects
        job = self.job(verb, options)
        return self._rendered((verb, repr(options)), lambda: sql.scoring_query(job, verb, options)), job.objects

    def _rendered(self, key: Hashable, render: Callable[[], str]) -> str:
        if isinstance(self.engine, Prepared):
            return self.counts.remembered((key, self.engine.layout), render)
        return render()

    def job(self, verb: str, options: Mapping[str, Any], looking: bool = True) -> Job:
        """`looking` says to look at the input first, and warn of what seems wrong with it."""
        labelled = reads_labels(verb)
        engine, sql, folded = self.engine, self.engine.sql, not macros().explains(verb, options)
        choices, counts = self.counts.choices(verb, options)
        job = Job(
            self.source,
            counts.outline,
            wide=not isinstance(engine, Prepared) and counts.allows(lambda own: sql.may_be_wide(own, verb, options)),
            keep=options.get("keep"),
            prefix=options.get("prefix", ""),
            ordered=not labelled and bool(options.get("ordered", engine.keeps_order)),
            **sql.chosen(choices),
        )
        if job.ordered and sql.copies_ctes():
            name = engine.dialect.title()
            raise NbsqlError(f"{name} rows have no order to keep. Drop ordered, and sort the result by a column.")
        if looking and not sql.can_store() and sql.rescans(counts.outline, job.wide, verb):
            sql.must_be_steady(engine.examined(self.source), counts.outline, engine.asking(self.source))
        if self.origin:
            priors = [row for row in choices if row.part in ("prior", "priors")]
            tables = sql.tables_from(self.origin, self.source, counts.guarded, job.wide, folded, priors)
            job = job if folded else self._with_owners(job)
            return replace(job, tables=tables, try_without_coalesce=sql.vectorised(), stored=True)

        # A result that is computed later may be of other rows.
        at_once = isinstance(engine, Prepared) or "into" in options
        if at_once and self._may_narrow(counts) and self._rows() < MANY_ROWS and not self._differs():
            counts = self._narrowed(counts, self.source)
        if looking:
            self.warn_of_groups("are left out" if labelled else "get a NULL prediction")
            # One row says little, and its caller is usually in a hurry.
            if self.source.size not in (0, 1) or self.source.is_file:
                self._warn_of_input(counts)
            if labelled:
                self._check_labels("are left out" if verb == "recalibrate" else "count as mistakes")
        wide = job.wide and self._is_quicker_wide(folded)
        plan = counts.remembered((wide, folded), lambda: macros().plan_tables(counts.outline, wide, folded))
        own = ["nbsql_labels"] if folded else ["nbsql_labels", "nbsql_settings", "nbsql_readings"]
        try_without_coalesce = wide and (
            self._rows() >= MANY_ROWS if engine.dialect == "duckdb" else engine.dialect == "postgres"
        )
        job = replace(job, wide=wide, try_without_coalesce=try_without_coalesce)
        job = job if folded else self._with_owners(job)
        return job.using(engine, counts.relations(*own, plan=plan, folded=folded))

    def _is_quicker_wide(self, folded: bool) -> bool:
        outline = self.counts.outline
        if self.engine.dialect != "duckdb":
            return True
        if not folded:
            return self._rows() >= min(EXPLAINED_ROWS * len(outline.classes), MANY_ROWS)
        terms = len(outline.folded) * len(outline.classes)
        return terms <= FEW_TERMS or bool(outline.embedded) or self._rows() >= MANY_ROWS

    def _with_owners(self, job: Job) -> Job:
        """The wide plan must know which features speak for which, before it can explain."""
        if not job.wide:
            return job
        rows = self.counts.remembered("owners", lambda: self.counts.rows(macros().owners_query("nbsql_model")))
        return replace(job, owners=[Row(*row) for row in rows])

    def _may_narrow(self, counts: Counts) -> bool:
        return self.engine.dialect == "duckdb" and counts.pays_to_narrow(self._rows)

    def _differs(self) -> bool:
        engine = self.engine
        return bool(engine.sql.differs(engine.examined(self.source), self.counts.outline, engine.asking(self.source)))

    def _narrowed(self, counts: Counts, source: Source) -> Counts:
        tokens = self.engine.sql.shown_tokens(Job(source, counts.outline))
        return counts.narrowed(self.engine.table(tokens, source.objects))

    def _head(self, rows: int) -> Source:
        return replace(self.source, sql=f"(SELECT * FROM {self.source.sql} AS nbsql_head LIMIT {rows})", row_id=None)

    def _rows(self) -> int:
        """How many the source has, or at least MANY_ROWS."""
        if self.source.size is None:
            [(size,)] = self.engine.rows(
                f"SELECT count(*) FROM {self._head(MANY_ROWS).sql} AS nbsql_rows", self.source.objects
            )
            self.source = replace(self.source, size=size)
        return self.source.size or 0

    def _check_job(self) -> Job:
        job = Job(self.source, self.counts.outline)
        if self.origin:
            return replace(job, tables=self.engine.sql.check_tables_from(self.origin, self.counts.guarded))
        self.warn_of_groups("would get a NULL prediction")
        return job.using(self.engine, self.counts.relations("nbsql_reference"))

    def _ask(self, macro: str, name: str) -> tuple[Any, ...]:
        job = Job(self.source, self.counts.outline).using(self.engine, self.counts.relations(name))
        return self.engine.rows(getattr(self.engine.sql, macro)(job), job.objects)[0]

    def warn_of_groups(self, fate: str) -> None:
        rows, example = self._ask("strangers", "nbsql_groups") if self.counts.outline.by else (0, None)
        if rows:
            warn(f'{rows} rows belong to groups that the model does not have, such as "{example}"; they {fate}.')

    def _check_labels(self, fate: str) -> None:
        """Refuses labels of which none is a class, and warns if some are not."""
        new, _ = self._ask("new_label", "nbsql_labels")
        if new is not None:
            hint = nearest(new, self.counts.outline.classes)
            warn(f'The model has no class "{new}", so those rows {fate}.{hint}')

    def _warn_of_input(self, counts: Counts) -> None:
        """A misread column still gets an answer, so look at the first rows."""
        most = min(max(SAMPLE_CELLS // len(counts.outline.features), 100), SAMPLE_ROWS)
        head = self._head(most)
        if self._may_narrow(counts) and self.source.in_fixed_order:
            counts = self._narrowed(counts, head)
        job = Job(head, counts.outline).using(self.engine, counts.relations("nbsql_reference"))
        look = self._rendered("look", lambda: self.engine.sql.check_query(job, {"per": "column"}, drift=False))
        found = self.engine.rows(look, job.objects)
        if (size := int(found[0][4])) < most:
            self.source = replace(self.source, size=size)
        if size <= 1 and not self.source.is_file:
            return
        rows = f"the first {size:,} rows" if size == most else "the rows"
        for name, _, missing, unseen, _, trained_missing, example, near_miss in found:
            if near_miss is not None:
                note = f'holds "{near_miss}", which the model knows only in another case, spacing or padding'
            elif (unseen or 0) > 0.5 and counts.outline.types[name] != "time":
                note = f'is new to the model in {unseen:.0%} of {rows} (such as "{example}")'
            elif (missing or 0) > max(0.5, (1 + (trained_missing or 0)) / 2) and (trained_missing or 0) < 0.99:
                note = f"is missing in {missing:.0%} of {rows}"
            else:
                continue
            effect = "may mislead the model" if _always_counts(counts.outline, name) else "contribute nothing"
            warn(f'Column "{name}" {note}. Such values {effect}; nbsql check gives details.')


def _always_counts(outline: Outline, column: str) -> bool:
    """Whether an odd value can move a score: it may be "missing" as a category, answer a grid, or be overridden."""
    asked = [member for feature in outline.features if feature.questions for member in feature.members]
    overridden = {row.feature for row in outline.settings if row.part == "override"}
    own = (feature for feature in outline.features if feature.column == column)
    return any(feature.missing or feature in asked or feature.name in overridden for feature in own)
