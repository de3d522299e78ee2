"""What the model relies on, in terms of the user's own columns, and where that misleads it most."""

from typing import Any, NamedTuple

from nbsql.render import macros
from nbsql.report.outcomes import Outcomes, scored, scoring_job
from nbsql.report.rows import Record, Rows

EFFECTS = 6
SAMPLE = 2000  # rows, from which the effects and reasons come
CURVED_CLASSES = 4
TERMS = 8  # of each mistake


class Effect(NamedTuple):
    column: str
    shape: str  # number, time or category
    points: list[Record]  # class_label, x (a number) or value (text), and y, the median contribution


class Evidence:
    def __init__(self, rows: Rows, commonest: list[str], focus: str | None, rare: bool) -> None:
        """`commonest` are the classes to give reasons for."""
        self._rows = rows = rows.for_evidence(SAMPLE)
        self.columns = rows.fetch(macros().report_columns(), rows.model.inspect("importance", {"per": "column"}))
        self.classes = commonest[:CURVED_CLASSES] if focus is None else [focus]  # those that the effects are for
        sample = rows.sample(SAMPLE) if self.columns else None
        self.effects = self._effects(sample)
        self.reasons = self._reasons(sample, self.classes if rare else commonest, rare) if self.columns else {}

    def _effects(self, sample: Any) -> list[Effect]:
        rows, points = self._rows, []
        shapeless = {*rows.texts, *rows.outline.dimensions}
        columns = [row["feature"] for row in self.columns if row["feature"] not in shapeless][:EFFECTS]
        numbers = [name for name in columns if name in rows.numbers]
        options = {"per": "column", "keep": numbers, "prefix": rows.prefix, "ordered": False}
        for name in self.classes if columns else ():
            query = macros().report_effects(rows.opened, rows.outline, name, columns, numbers, rows.prefix)
            points += rows.fetch(query, rows.model.apply("explain", sample, options | {"positive": rows.key(name)}))
        shapes = {name: "time" if rows.outline.types[name] == "time" else "number" for name in numbers}
        own = {name: [point for point in points if point["name"] == name] for name in columns}
        return [Effect(name, shapes.get(name, "category"), own[name]) for name in columns if own[name]]

    def _reasons(self, sample: Any, classes: list[str], rare: bool) -> dict[str, list[Record]]:
        rows = self._rows
        # Unless it has landmarks, a curve gives each row's own number as the reason.
        curved = {feature.column for feature in rows.outline.features if feature.reads == "number"}
        curved -= set(rows.outline.dimensions)
        exact = sorted(curved - {row.feature for row in rows.outline.settings if row.part == "landmark"})
        options = {"reasons": 3, "keep": exact, "prefix": rows.prefix, "ordered": False}
        options |= {"score": rows.key(classes[0])} if rare else {}
        query = macros().report_reasons(rows.opened, rows.outline, classes, exact, rare, rows.prefix)
        found = rows.fetch(query, rows.model.apply("predict", sample, options))
        reasons = {name: [row for row in found if row["class_label"] == name] for name in classes}
        return {name: own for name, own in reasons.items() if own}


def confident_mistakes(rows: Rows, outcomes: Outcomes) -> list[Record]:
    """The few wrong predictions that the model was surest of: the rows of nbsql.report_mistake_cells, explained.

    Each gains its `terms`, the runner-up as `versus`, and `reasons` where a term is a whole column and so hides its
    words. Its `cells` become a dict, with the weightiest column first.
    """
    sql, own, columns = macros(), rows.prefix, rows.columns
    if not outcomes.are_held:
        return _among_fetched(rows)
    query = sql.report_mistakes(outcomes.ctes, rows.opened, columns, own)
    chosen = rows.engine.table(query, rows.opened.objects)
    if not (mistakes := rows.fetch(sql.report_mistake_cells(columns, own), chosen.arrow)):
        return []
    if not all(mistake.pop("is_found") for mistake in mistakes):  # the last digits of a view's sums may vary
        return _among_fetched(rows)
    per = "feature" if all(feature.name == feature.column for feature in rows.outline.features) else "column"
    explained = rows.model.apply("explain", chosen.arrow, {"top": TERMS, "per": per, "keep": f"{own}place"})
    terms, reasons = rows.fetch(sql.report_mistake_terms(own), explained), {}
    if per == "column" and rows.texts:
        predicted = rows.model.apply("predict", chosen.arrow, {"reasons": 5, "keep": f"{own}place"})
        reasons = dict(predicted.select("#1, reasons").fetchall())
    for mistake in mistakes:
        its = [term for term in terms if term["place"] == mistake["place"]]
        cells = dict(zip(columns, mistake["cells"], strict=True))
        first = [*rows.outline.by, *(term["feature"] for term in its if term["feature"] in columns)]
        mistake |= {"terms": its, "versus": its[0]["versus"], "reasons": reasons.get(mistake["place"], [])}
        mistake["cells"] = {name: cells[name] for name in [*first, *columns]}
    return mistakes


def _among_fetched(rows: Rows) -> list[Record]:
    fetched = rows.for_mistakes()
    with scored(fetched, scoring_job(fetched, looking=False)) as outcomes:
        return confident_mistakes(fetched, outcomes)
