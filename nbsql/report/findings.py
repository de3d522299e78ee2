"""What a report says. The model's verbs measure, and the queries here cut their results down to a page's worth.

Classes are fetched as text, which is how the page shows them.
"""

import warnings
from dataclasses import dataclass
from typing import Any

from nbsql.errors import NbsqlWarning, warn
from nbsql.render import macros
from nbsql.report.evidence import Evidence, evidence
from nbsql.report.mistakes import Mistake, confident_mistakes
from nbsql.report.ranking import Ranking, ranking
from nbsql.report.rows import Record, Rows, among

DRAWN_CLASSES = 24
LISTED_CLASSES = 100
MIX_UPS = 12
RARE = 0.2  # below this share of the rows, accuracy says little about a class


@dataclass(frozen=True)
class Findings:
    label: str
    file_name: str | None
    classes: list[str]  # the model's
    positive: str | None
    rare: bool
    ranking: Ranking | None
    kinds: dict[str, str]
    by: list[str]
    weight: str | None
    cautions: list[str]
    metrics: Record
    per_class: list[Record]  # the classes that occur or are predicted, up to LISTED_CLASSES of them
    seen_classes: int
    drawn: list[str]  # the classes that the charts show
    confusion: list[Record]  # a prediction of None stands for all the classes that are not drawn
    mix_ups: list[Record]
    roc: list[Record]
    calibration: list[Record]
    evidence: Evidence
    mistakes: list[Mistake]


def gather(rows: Rows, positive: Any) -> Findings:
    # Every verb looks at its input and warns of the same things, so only the first is heard.
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", NbsqlWarning)
        per_class = rows.fetch(
            "SELECT * REPLACE (CAST(class_label AS VARCHAR) AS class_label) FROM nbsql_result",
            rows.apply("evaluate", per_class=True),
        )
    cautions = list(dict.fromkeys(str(each.message) for each in heard if each.category is NbsqlWarning))
    if rows.opened.is_file and rows.opened.files & rows.model.trained_on:
        cautions.append("The model was trained on rows of this file, so it will probably do worse on new rows.")
    for message in cautions:
        warn(message)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NbsqlWarning)
        return _findings(rows, _focus(rows, positive, per_class), per_class, cautions)


def _focus(rows: Rows, positive: Any, per_class: list[Record]) -> str | None:
    """The class that was asked for. Of two it is otherwise the second, unless the first is rare."""
    if positive is not None:
        choices, _ = rows.model.counts.choices("roc_curve", {"positive": positive})
        return rows.classes[int(macros().chosen(choices)["positive"]) - 1]
    if len(rows.classes) != 2:
        return None
    first = sum(row["n"] for row in per_class if row["class_label"] == rows.classes[0])
    return rows.classes[0 if 0 < first < RARE * sum(row["n"] for row in per_class) else 1]


def _findings(rows: Rows, focus: str | None, per_class: list[Record], cautions: list[str]) -> Findings:
    outline, classes, positive = rows.outline, rows.classes, None if focus is None else rows.key(focus)
    [metrics] = rows.fetch("FROM nbsql_result", rows.apply("evaluate", positive=positive))
    ranked = None if positive is None else ranking(rows, positive)
    rare = ranked is not None and ranked.prevalence < RARE
    sizes = {row["class_label"]: row["n"] for row in per_class}
    drawn = [row["class_label"] for row in _most_missed(per_class, DRAWN_CLASSES)]
    described = [name for name in classes if name in drawn or len(classes) <= DRAWN_CLASSES]
    confusion, mix_ups = _confusion(rows, drawn)
    return Findings(
        label=outline.label,
        file_name=rows.file_name,
        classes=classes,
        positive=focus,
        rare=rare,
        ranking=ranked,
        kinds=outline.kinds,
        by=outline.by,
        weight=_weight(rows),
        cautions=cautions,
        metrics=metrics,
        per_class=_most_missed(per_class, LISTED_CLASSES),
        seen_classes=len(per_class),
        drawn=drawn,
        confusion=confusion,
        mix_ups=mix_ups,
        roc=_roc(rows, drawn if focus is None else [focus]),
        calibration=ranked.calibration if ranked and rare else _calibration(rows, positive),
        evidence=evidence(rows, sorted(described, key=lambda name: -sizes.get(name, 0)), focus, rare),
        mistakes=confident_mistakes(rows),
    )


def _weight(rows: Rows) -> str | None:
    """Rows count by the model's weight column if the source has it."""
    column = rows.opened.columns.get((rows.outline.weight_column or "").lower())
    return column.name if column else None


def _most_missed(per_class: list[Record], limit: int) -> list[Record]:
    """The classes with the most rows predicted wrongly, in their own order."""
    ranked = sorted(range(len(per_class)), key=lambda i: -round(per_class[i]["n"] * (1 - per_class[i]["recall"]), 6))
    return [per_class[i] for i in sorted(ranked[:limit])]


def _confusion(rows: Rows, drawn: list[str]) -> tuple[list[Record], list[Record]]:
    """The cells to draw, and the largest cells off the diagonal."""
    cells = rows.fetch(
        f"""
        WITH nbsql_cells AS MATERIALIZED (
            SELECT CAST(actual AS VARCHAR) AS actual, CAST(prediction AS VARCHAR) AS prediction, n,
                n / nullif(sum(n) OVER (PARTITION BY actual), 0) AS share
            FROM nbsql_result
        )
        SELECT true AS drawn, actual, CASE WHEN {among("prediction", drawn)} THEN prediction END AS prediction,
            sum(n) AS n, coalesce(sum(share), 0) AS share
        FROM nbsql_cells WHERE {among("actual", drawn)} GROUP BY ALL
        UNION ALL (
            SELECT false, * FROM nbsql_cells WHERE actual <> prediction AND n > 0
            ORDER BY n DESC, actual, prediction LIMIT {min(len(drawn) + 1, MIX_UPS)}
        )
        ORDER BY n DESC, actual, prediction
        """,
        rows.apply("confusion_matrix"),
    )
    return [cell for cell in cells if cell["drawn"]], [cell for cell in cells if not cell["drawn"]]


def _roc(rows: Rows, classes: list[str]) -> list[Record]:
    """One point for each square of a grid that a curve crosses. Both rates only rise, so their maxima are a point."""
    grid = 300 if len(classes) <= 3 else 100
    return rows.fetch(
        f"""
        SELECT CAST(class_label AS VARCHAR) AS class_label, max(false_positive_rate) AS x, max(true_positive_rate) AS y
        FROM nbsql_result GROUP BY 1, ceil(false_positive_rate * {grid}), ceil(true_positive_rate * {grid})
        ORDER BY ALL
        """,
        rows.apply("roc_curve", among=[k for k, name in enumerate(rows.classes, 1) if name in classes] or [0]),
    )


def _calibration(rows: Rows, positive: Any) -> list[Record]:
    """The positive class's curve, or else all the classes' bins pooled."""
    return rows.fetch(
        """
        SELECT sum(n * mean_probability) / sum(n) AS x, sum(n * observed_rate) / sum(n) AS y, sum(n) AS n
        FROM nbsql_result GROUP BY bin ORDER BY bin
        """,
        rows.apply("calibration_curve", positive=positive),
    )
