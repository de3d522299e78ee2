"""What a report says of a model's accuracy. sql/engines/duckdb_report.sql gives the columns of each list of records."""

import warnings
from typing import Any

from nbsql.errors import NbsqlWarning, warn
from nbsql.render import macros
from nbsql.report.evidence import Evidence, confident_mistakes
from nbsql.report.rows import Record, Rows
from nbsql.report.scorecard import Scorecard

DRAWN_CLASSES = 24
LISTED_CLASSES = 100
RARE = 0.2  # below this share of the rows, accuracy says little about a class


class Ranking:
    """How well the model ranks one class: all from `cuts`, the rows of `thresholds`."""

    def __init__(self, rows: Rows, cuts: Any, prevalence: float, average_precision: float) -> None:
        self.prevalence, self.average_precision = prevalence, average_precision
        self.tops = rows.fetch(macros().report_tops(prevalence), cuts)
        self.points = rows.fetch(macros().report_ranking_points(), cuts)
        self.calibration = rows.fetch(macros().report_quantile_calibration(), cuts)
        # The smallest of the usual lists that has room for every case.
        self.headline = next((row for row in self.tops if row["top"] >= max(prevalence, 0.05)), self.tops[-1])

    @classmethod
    def of(cls, rows: Rows, positive: str) -> "Ranking | None":
        """None if the rows are all in the class, or none is."""
        cuts = rows.held("FROM nbsql_result", rows.apply("thresholds", positive=positive))
        [whole] = rows.fetch(macros().report_ranking(), cuts)
        return cls(rows, cuts, **whole) if 0 < (whole["prevalence"] or 0) < 1 - 1e-12 else None


class Findings:
    """The page's templates see each attribute by its name. `per_class` has the classes that occur or are predicted."""

    def __init__(self, rows: Rows, positive: str | None, per_class: list[Record], cautions: list[str]) -> None:
        sql, outline, key = macros(), rows.outline, None if positive is None else rows.key(positive)
        self.label, self.kinds, self.by, self.classes = outline.label, outline.kinds, outline.by, rows.classes
        self.file_name, self.positive, self.cautions = rows.file_name, positive, cautions
        # Rows count by the model's weight column if the source has it.
        self.weight = outline.weight_column if outline.weight_column and rows.has(outline.weight_column) else None

        [self.metrics] = rows.fetch("FROM nbsql_result", rows.apply("evaluate", positive=key))
        self.ranking = None if key is None else Ranking.of(rows, key)
        self.rare = self.ranking is not None and self.ranking.prevalence < RARE
        if self.ranking and self.rare:
            self.calibration = self.ranking.calibration
        else:
            self.calibration = rows.fetch(sql.report_calibration(), rows.apply("calibration_curve", positive=key))

        self.per_class, self.seen_classes = _most_missed(per_class, LISTED_CLASSES), len(per_class)
        self.drawn = [row["class_label"] for row in _most_missed(per_class, DRAWN_CLASSES)]  # in the charts
        cells = rows.fetch(sql.report_confusion(self.drawn), rows.apply("confusion_matrix"))
        self.confusion = [cell for cell in cells if cell["drawn"]]
        self.mix_ups = [cell for cell in cells if not cell["drawn"]]
        curved = self.drawn if positive is None else [positive]
        among = [k for k, name in enumerate(rows.classes, 1) if name in curved] or [0]
        self.roc = rows.fetch(sql.report_roc(len(curved)), rows.apply("roc_curve", among=among))

        sizes = {row["class_label"]: row["n"] for row in per_class}
        described = [name for name in rows.classes if name in self.drawn or len(rows.classes) <= DRAWN_CLASSES]
        commonest = sorted(described, key=lambda name: -sizes.get(name, 0))
        self.evidence = Evidence(rows, commonest, positive, self.rare)
        self.scorecard = Scorecard(rows, positive)
        self.mistakes = confident_mistakes(rows.for_mistakes())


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
        return Findings(rows, _focus(rows, positive, per_class), per_class, rows.outline.cautions + cautions)


def _focus(rows: Rows, positive: Any, per_class: list[Record]) -> str | None:
    """The class that was asked for. Of two it is otherwise the second, unless the first is rare."""
    if positive is not None:
        choices, _ = rows.model.counts.choices("roc_curve", {"positive": positive})
        return rows.classes[int(macros().chosen(choices)["positive"]) - 1]
    if len(rows.classes) != 2:
        return None
    first = sum(row["n"] for row in per_class if row["class_label"] == rows.classes[0])
    return rows.classes[0 if 0 < first < RARE * sum(row["n"] for row in per_class) else 1]


def _most_missed(per_class: list[Record], limit: int) -> list[Record]:
    """The classes with the most rows predicted wrongly, in their own order."""
    ranked = sorted(range(len(per_class)), key=lambda i: -round(per_class[i]["n"] * (1 - per_class[i]["recall"]), 6))
    return [per_class[i] for i in sorted(ranked[:limit])]
